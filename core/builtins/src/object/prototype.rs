//! `Object.prototype`.

use ferrite_js_vm::library::{ObjectSpec, accessor, intrinsic, method};
use ferrite_js_vm::{
    Call, Class, Intrinsic, JsString, Object, Result, Scope, StringBuilder, Value, WellKnown, names,
};

#[cfg(feature = "extras")]
use super::legacy::{GETTER, SETTER, define_accessor, look_up_accessor};
use super::{change_prototype, prototype_of, require_coercible};

pub static PROTOTYPE: ObjectSpec = ObjectSpec::plain(&[
    intrinsic("constructor", Intrinsic::Object),
    method("hasOwnProperty", 1, has_own_property).pure(),
    method("isPrototypeOf", 1, is_prototype_of).pure(),
    method("propertyIsEnumerable", 1, property_is_enumerable).pure(),
    method("toLocaleString", 0, |cx, call| call.this().invoke(cx, names::TO_STRING, &[])),
    method("toString", 0, |cx, call| describe(cx, call.this())).pure(),
    method("valueOf", 0, |cx, call| call.this().to_object(cx).map(Value::from)).pure(),
    accessor("__proto__", |cx, call| prototype_of(cx, call.this()), set_proto),
    #[cfg(feature = "extras")]
    method("__defineGetter__", 2, define_accessor).variant(GETTER),
    #[cfg(feature = "extras")]
    method("__defineSetter__", 2, define_accessor).variant(SETTER),
    #[cfg(feature = "extras")]
    method("__lookupGetter__", 1, look_up_accessor).variant(GETTER),
    #[cfg(feature = "extras")]
    method("__lookupSetter__", 1, look_up_accessor).variant(SETTER),
])
.inherits(None);

fn has_own_property<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let key = call.arg(0).to_property_key(cx)?;
    let object = call.this().as_object().map_or_else(|| call.this().to_object(cx), Ok)?;
    object.has_own_property(cx, key).map(Value::from)
}

fn is_prototype_of<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let Some(object) = call.arg(0).as_object() else { return Ok(Value::FALSE) };
    let prototype = call.this().to_object(cx)?;
    object.inherits_from(cx, prototype).map(Value::from)
}

fn property_is_enumerable<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let key = call.arg(0).to_property_key(cx)?;
    let property = call.this().to_object(cx)?.get_own_property(cx, key)?;
    Ok(property.is_some_and(|property| property.is_enumerable()).into())
}

/// What `Object.prototype.toString` gives for `value`.
pub fn describe<'s>(cx: &mut Scope<'s>, value: Value<'_>) -> Result<Value<'s>> {
    let is_untagged = |object: Object<'_>| {
        object.try_get_cached(cx, WellKnown::ToStringTag.key()) == Some(Value::UNDEFINED)
    };
    let text = match value.as_object().filter(|&object| is_untagged(object)).map(|object| object.class(cx)) {
        Some(Class::Ordinary) => JsString::literal(cx, "[object Object]"),
        Some(Class::Array) => JsString::literal(cx, "[object Array]"),
        _ if value.as_string().is_some() && lacks_tag(cx, Intrinsic::StringPrototype)? => {
            JsString::literal(cx, "[object String]")
        }
        _ if value.is_number() && lacks_tag(cx, Intrinsic::NumberPrototype)? => {
            JsString::literal(cx, "[object Number]")
        }
        _ => return describe_any(cx, value),
    };
    text.map(Value::from)
}

#[inline(never)]
fn describe_any<'s>(cx: &mut Scope<'s>, value: Value<'_>) -> Result<Value<'s>> {
    if value.is_nullish() {
        let text = if value.is_null() { "[object Null]" } else { "[object Undefined]" };
        return JsString::literal(cx, text).map(Value::from);
    }
    let object = value.to_object(cx)?;
    let untagged = match object.class(cx) {
        Class::Ordinary => "[object Object]",
        class if class == Class::Array || value.is_array(cx)? => "[object Array]",
        _ if object.is_callable(cx) => "[object Function]",
        Class::Arguments | Class::MappedArguments => "[object Arguments]",
        Class::Error => "[object Error]",
        Class::BooleanWrapper => "[object Boolean]",
        Class::NumberWrapper => "[object Number]",
        Class::StringWrapper => "[object String]",
        Class::Date => "[object Date]",
        Class::RegExp => "[object RegExp]",
        _ => "[object Object]",
    };
    let Some(tag) = object.get(cx, WellKnown::ToStringTag)?.as_string() else {
        // Scripts compare this with a literal, which is quickest between atoms.
        return JsString::literal(cx, untagged).map(Value::from);
    };
    let mut text = StringBuilder::new(cx)?;
    text.push_str(cx, "[object ")?;
    text.push_string(cx, tag)?;
    text.push_str(cx, "]")?;
    text.finish(cx).map(Value::from)
}

/// Whether the primitives that inherit from `prototype` plainly have no tag, and so need no wrapper.
#[inline(always)]
fn lacks_tag(cx: &mut Scope<'_>, prototype: Intrinsic) -> Result<bool> {
    if ferrite_js_vm::IS_COMPACT {
        return Ok(false);
    }
    let (prototype, key) = (cx.intrinsic(prototype)?, WellKnown::ToStringTag.key());
    match prototype.try_get_cached(cx, key) {
        Some(tag) => Ok(tag.is_undefined()),
        None => prototype.learn_to_get(cx, key).map(|()| false),
    }
}

fn set_proto<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    require_coercible(cx, call.this())?;
    if call.arg(0).is_object() || call.arg(0).is_null() {
        change_prototype(cx, call.this(), call.arg(0).as_object())?;
    }
    Ok(Value::UNDEFINED)
}
