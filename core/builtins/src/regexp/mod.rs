//! `RegExp`, over the matcher in `ferrite-js-regexp`.
//!
//! Each symbol's method follows the specification in [`protocol`]. While neither the instance nor
//! `RegExp.prototype` has been patched, no script can see the steps between two matches, and
//! [`unpatched`] does the same work straight from the matcher's offsets.

mod constructor;
mod instance;
mod iterator;
mod legacy;
mod matcher;
mod pattern;
mod protocol;
mod source;
mod unpatched;

use ferrite_js_regexp::Flags;
use ferrite_js_vm::library::{
    NativeSpec, ObjectSpec, StaticProperty, accessor, getter, intrinsic, method, prototype, species,
};
use ferrite_js_vm::{Call, Intrinsic, Object, Result, Scope, StringBuilder, Value, WellKnown};

pub use constructor::{create, from_literal};
pub use iterator::ITERATOR_PROTOTYPE;
pub use pattern::check_literal;

use crate::string::wrong_this;
use instance::{RegExp, Wanted};
use legacy::Static;

pub static CONSTRUCTOR: ObjectSpec = ObjectSpec::function(
    NativeSpec::constructor("RegExp", 2, constructor::construct),
    &[
        prototype(Intrinsic::RegExpPrototype),
        method("escape", 1, source::escape),
        accessor("input", legacy::get, legacy::set_input).variant(Static::INPUT),
        accessor("$_", legacy::get, legacy::set_input).variant(Static::INPUT),
        getter("lastMatch", legacy::get).variant(0),
        getter("$&", legacy::get).variant(0),
        getter("lastParen", legacy::get).variant(Static::LAST_GROUP),
        getter("$+", legacy::get).variant(Static::LAST_GROUP),
        getter("leftContext", legacy::get).variant(Static::LEFT_CONTEXT),
        getter("$`", legacy::get).variant(Static::LEFT_CONTEXT),
        getter("rightContext", legacy::get).variant(Static::RIGHT_CONTEXT),
        getter("$'", legacy::get).variant(Static::RIGHT_CONTEXT),
        getter("$1", legacy::get).variant(1),
        getter("$2", legacy::get).variant(2),
        getter("$3", legacy::get).variant(3),
        getter("$4", legacy::get).variant(4),
        getter("$5", legacy::get).variant(5),
        getter("$6", legacy::get).variant(6),
        getter("$7", legacy::get).variant(7),
        getter("$8", legacy::get).variant(8),
        getter("$9", legacy::get).variant(9),
        species(),
    ],
);

pub static PROTOTYPE: ObjectSpec = ObjectSpec::plain(&[
    intrinsic("constructor", Intrinsic::RegExp),
    method("exec", 1, exec),
    method("test", 1, test),
    method("toString", 0, source::to_string),
    method("compile", 2, constructor::compile),
    getter("source", source::get),
    getter("flags", flags),
    flag_getter(0),
    flag_getter(1),
    flag_getter(2),
    flag_getter(3),
    flag_getter(4),
    flag_getter(5),
    flag_getter(6),
    flag_getter(7),
    symbol_method(WellKnown::Match, 1),
    symbol_method(WellKnown::MatchAll, 1),
    symbol_method(WellKnown::Replace, 2),
    symbol_method(WellKnown::Search, 1),
    symbol_method(WellKnown::Split, 2),
]);

const fn flag_getter(bit: u8) -> StaticProperty {
    getter(Flags::PROPERTIES[bit as usize], has_flag).variant(1 << bit)
}

const fn symbol_method(symbol: WellKnown, length: u8) -> StaticProperty {
    method("", length, call_symbol_method).keyed(symbol).variant(symbol as u8)
}

fn call_symbol_method<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let (object, symbol) = (this_object(cx, call)?, WellKnown::ALL[usize::from(call.variant(cx))]);
    protocol::run(cx, object, symbol, call.args())
}

/// Does what `pattern[symbol](...arguments)` does, if that is known to be the built-in method.
#[inline]
pub fn call_unpatched<'s>(
    cx: &mut Scope<'s>,
    pattern: Value<'s>,
    symbol: WellKnown,
    arguments: &[Value<'s>],
) -> Option<Result<Value<'s>>> {
    let regexp = RegExp::unpatched(cx, pattern.as_object()?)?;
    if !ferrite_js_vm::IS_COMPACT && symbol == WellKnown::Match {
        return Some(arguments[0].to_flat_string(cx).and_then(|input| unpatched::match_(cx, regexp, input)));
    }
    Some(protocol::run(cx, regexp.object(), symbol, arguments))
}

fn this_object<'s>(cx: &mut Scope<'_>, call: Call<'s>) -> Result<Object<'s>> {
    call.this().as_object().ok_or_else(|| wrong_this(cx, call, "an object"))
}

fn this_regexp<'s>(cx: &mut Scope<'_>, call: Call<'s>) -> Result<RegExp<'s>> {
    RegExp::of(cx, call.this()).ok_or_else(|| wrong_this(cx, call, "a regular expression"))
}

/// For the getters that also accept `RegExp.prototype`, for which this gives `None`.
fn this_regexp_or_prototype<'s>(cx: &mut Scope<'_>, call: Call<'s>) -> Result<Option<RegExp<'s>>> {
    let prototype = cx.intrinsic(Intrinsic::RegExpPrototype)?;
    if call.this() == prototype.into() { Ok(None) } else { this_regexp(cx, call).map(Some) }
}

fn exec<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let (regexp, input) = (this_regexp(cx, call)?, call.arg(0).to_flat_string(cx)?);
    regexp.exec(cx, input, Wanted::Array)
}

fn test<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let (object, input) = (this_object(cx, call)?, call.arg(0).to_flat_string(cx)?);
    Ok((!protocol::exec(cx, object, input, Wanted::Success)?.is_null()).into())
}

/// RegExpHasFlag.
fn has_flag<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let flag = Flags::from_bits_retain(call.variant(cx));
    Ok(this_regexp_or_prototype(cx, call)?
        .map_or(Value::UNDEFINED, |regexp| regexp.flags(cx).contains(flag).into()))
}

fn flags<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let object = this_object(cx, call)?;
    let mut flags = Flags::empty();
    if let Some(regexp) = RegExp::unpatched(cx, object) {
        flags = regexp.flags(cx);
    } else {
        for (name, flag) in Flags::PROPERTIES.into_iter().zip(Flags::all()) {
            flags.set(flag, object.get(cx, name)?.to_boolean(cx));
        }
    }
    let mut letters = StringBuilder::new(cx)?;
    flags.letters().try_for_each(|letter| letters.push_unit(cx, letter.into()))?;
    letters.finish(cx).map(Value::from)
}
