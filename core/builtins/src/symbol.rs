//! `Symbol`, and the registry that all realms of an engine share.

use ferrite_js_vm::library::{
    NativeSpec, ObjectSpec, StaticProperty, StaticValue, getter, intrinsic, method, property, prototype,
    to_string_tag,
};
use ferrite_js_vm::{
    Call, Class, Intrinsic, JsString, OrderedMap, Result, Root, Scope, StringBuilder, Symbol, SymbolKind,
    Value, WellKnown, type_error,
};

const fn well_known(symbol: WellKnown) -> StaticProperty {
    property(symbol.description().split_at("Symbol.".len()).1, StaticValue::Symbol(symbol)).frozen()
}

pub static CONSTRUCTOR: ObjectSpec = ObjectSpec::function(
    NativeSpec::constructor("Symbol", 0, symbol),
    &[
        prototype(Intrinsic::SymbolPrototype),
        method("for", 1, registered),
        method("keyFor", 1, key_for),
        well_known(WellKnown::AsyncDispose),
        well_known(WellKnown::AsyncIterator),
        well_known(WellKnown::Dispose),
        well_known(WellKnown::HasInstance),
        well_known(WellKnown::IsConcatSpreadable),
        well_known(WellKnown::Iterator),
        well_known(WellKnown::Match),
        well_known(WellKnown::MatchAll),
        well_known(WellKnown::Replace),
        well_known(WellKnown::Search),
        well_known(WellKnown::Species),
        well_known(WellKnown::Split),
        well_known(WellKnown::ToPrimitive),
        well_known(WellKnown::ToStringTag),
        well_known(WellKnown::Unscopables),
    ],
);

pub static PROTOTYPE: ObjectSpec = ObjectSpec::plain(&[
    intrinsic("constructor", Intrinsic::Symbol),
    getter("description", description),
    method("toString", 0, to_string),
    method("valueOf", 0, value_of),
    method("", 1, value_of).keyed(WellKnown::ToPrimitive).read_only(),
    to_string_tag("Symbol"),
]);

fn symbol<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    if call.new_target().is_some() {
        return Err(type_error!(cx, "Symbol cannot be called with 'new'"));
    }
    let description = if call.arg(0).is_undefined() { None } else { Some(call.arg(0).to_string(cx)?) };
    Symbol::new(cx, SymbolKind::Unique, description).map(Value::from)
}

fn registered<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let key = call.arg(0).to_string(cx)?;
    let registry = match cx.root(cx.root_value(Root::SymbolRegistry).as_cell::<OrderedMap>(cx)) {
        Some(registry) => registry,
        None => OrderedMap::new(cx)?,
    };
    cx.set_root_value(Root::SymbolRegistry, registry.into());
    if let Some(symbol) = registry.get(cx, key.into())? {
        return Ok(symbol);
    }
    let symbol = Symbol::new(cx, SymbolKind::Registered, Some(key))?.into();
    registry.set(cx, key.into(), symbol)?;
    Ok(symbol)
}

fn key_for<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let symbol = require_symbol(cx, call.arg(0))?;
    let key = if symbol.kind(cx) == SymbolKind::Registered { symbol.description(cx)? } else { None };
    Ok(key.map_or(Value::UNDEFINED, Value::from))
}

fn require_symbol<'a>(cx: &mut Scope<'_>, value: Value<'a>) -> Result<Symbol<'a>> {
    value.as_symbol().ok_or_else(|| type_error!(cx, "{} is not a symbol", value.show(cx)))
}

/// ThisSymbolValue.
fn this_symbol<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Symbol<'s>> {
    let wrapper = call.this().as_instance(cx, Class::SymbolWrapper);
    let value = wrapper.map_or(call.this(), |wrapper| wrapper.internal(cx, 0));
    require_symbol(cx, value)
}

fn description<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    Ok(this_symbol(cx, call)?.description(cx)?.map_or(Value::UNDEFINED, Value::from))
}

fn to_string<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let symbol = this_symbol(cx, call)?;
    descriptive_string(cx, symbol).map(Value::from)
}

fn value_of<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    this_symbol(cx, call).map(Value::from)
}

/// SymbolDescriptiveString.
pub fn descriptive_string<'s>(cx: &mut Scope<'s>, symbol: Symbol<'_>) -> Result<JsString<'s>> {
    let description = symbol.description(cx)?.unwrap_or(JsString::empty());
    let mut text = StringBuilder::new(cx)?;
    text.push_str(cx, "Symbol(")?;
    text.push_string(cx, description)?;
    text.push_str(cx, ")")?;
    text.finish(cx)
}
