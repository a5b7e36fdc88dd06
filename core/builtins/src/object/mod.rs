//! `Object` and its own functions.

pub mod descriptor;
pub mod enumerable;
#[cfg(feature = "extras")]
mod legacy;
mod prototype;

pub use prototype::{PROTOTYPE, describe};

use ferrite_js_vm::library::{NativeSpec, ObjectSpec, method, prototype};
use ferrite_js_vm::{
    Call, Class, IntegrityLevel, Intrinsic, IteratorRecord, Object, PropertyKey, Result, Scope, Value,
    Vector, type_error,
};

pub static CONSTRUCTOR: ObjectSpec = ObjectSpec::function(
    NativeSpec::constructor("Object", 1, object),
    &[
        prototype(Intrinsic::ObjectPrototype),
        method("assign", 2, enumerable::assign),
        method("create", 2, create),
        method("defineProperties", 2, define_properties),
        method("defineProperty", 3, define_property),
        method("entries", 1, enumerable::entries).pure(),
        method("freeze", 1, |cx, call| restrict(cx, call.arg(0), IntegrityLevel::Frozen)),
        method("fromEntries", 1, from_entries),
        method("getOwnPropertyDescriptor", 2, get_own_property_descriptor).pure(),
        method("getOwnPropertyDescriptors", 1, get_own_property_descriptors),
        method("getOwnPropertyNames", 1, |cx, call| {
            own_keys(cx, call.arg(0), |key| key.as_symbol().is_none())
        })
        .pure(),
        method("getOwnPropertySymbols", 1, |cx, call| {
            own_keys(cx, call.arg(0), |key| key.as_symbol().is_some())
        })
        .pure(),
        method("getPrototypeOf", 1, |cx, call| prototype_of(cx, call.arg(0))).pure(),
        method("groupBy", 2, group_by),
        method("hasOwn", 2, has_own).pure(),
        method("is", 2, |cx, call| call.arg(0).same_value(cx, call.arg(1)).map(Value::from)).pure(),
        method("isExtensible", 1, is_extensible).pure(),
        method("isFrozen", 1, |cx, call| is_restricted(cx, call.arg(0), IntegrityLevel::Frozen)).pure(),
        method("isSealed", 1, |cx, call| is_restricted(cx, call.arg(0), IntegrityLevel::Sealed)).pure(),
        method("keys", 1, enumerable::keys).pure(),
        method("preventExtensions", 1, prevent_extensions),
        method("seal", 1, |cx, call| restrict(cx, call.arg(0), IntegrityLevel::Sealed)),
        method("setPrototypeOf", 2, set_prototype_of),
        method("values", 1, enumerable::values).pure(),
    ],
);

/// Throws unless `value` is an object; `what` names it in the error.
pub fn require_object<'a>(cx: &mut Scope<'_>, value: Value<'a>, what: &str) -> Result<Object<'a>> {
    value.as_object().ok_or_else(|| type_error!(cx, "{what} must be an object, not {}", value.show(cx)))
}

/// Throws unless `value` is an object or null.
pub fn require_prototype<'a>(cx: &mut Scope<'_>, value: Value<'a>) -> Result<Option<Object<'a>>> {
    if value.is_object() || value.is_null() {
        return Ok(value.as_object());
    }
    Err(type_error!(cx, "a prototype must be an object or null, not {}", value.show(cx)))
}

/// RequireObjectCoercible.
fn require_coercible(cx: &mut Scope<'_>, value: Value<'_>) -> Result<()> {
    if value.is_nullish() { value.to_object(cx).map(|_| ()) } else { Ok(()) }
}

fn object<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    match call.new_target().filter(|&new_target| new_target != call.callee()) {
        Some(subclass) => {
            Object::from_constructor(cx, subclass, Class::Ordinary, Intrinsic::ObjectPrototype, &[])
        }
        None if call.arg(0).is_nullish() => Object::plain(cx),
        None => call.arg(0).to_object(cx),
    }
    .map(Value::from)
}

fn create<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let prototype = require_prototype(cx, call.arg(0))?;
    let object = Object::new(cx, Class::Ordinary, prototype, &[])?;
    if !call.arg(1).is_undefined() {
        descriptor::define_all(cx, object, call.arg(1))?;
    }
    Ok(object.into())
}

fn define_properties<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let object = require_object(cx, call.arg(0), "the target")?;
    descriptor::define_all(cx, object, call.arg(1))?;
    Ok(object.into())
}

fn define_property<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let object = require_object(cx, call.arg(0), "the target")?;
    let (key, descriptor) = (call.arg(1).to_property_key(cx)?, descriptor::parse(cx, call.arg(2))?);
    object.define(cx, key, &descriptor)?;
    Ok(object.into())
}

fn from_entries<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let result = Object::plain(cx)?;
    IteratorRecord::get(cx, call.arg(0))?.for_each(cx, &mut |cx, entry| {
        let entry = require_object(cx, entry, "an entry")?;
        let (key, value) = (entry.get(cx, 0u32)?, entry.get(cx, 1u32)?);
        let key = key.to_property_key(cx)?;
        result.create(cx, key, value)
    })?;
    Ok(result.into())
}

pub fn get_own_property_descriptor<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let (object, key) = (call.arg(0).to_object(cx)?, call.arg(1).to_property_key(cx)?);
    let Some(property) = object.get_own_property(cx, key)? else { return Ok(Value::UNDEFINED) };
    descriptor::of_property(cx, property).map(Value::from)
}

fn get_own_property_descriptors<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let object = call.arg(0).to_object(cx)?;
    let (keys, result) = (object.own_keys(cx)?, Object::plain(cx)?);
    for index in 0..keys.len(cx) {
        let cx = &mut cx.turn()?;
        let key = keys.key(cx, index);
        if let Some(property) = object.get_own_property(cx, key)? {
            let descriptor = descriptor::of_property(cx, property)?;
            result.create(cx, key, descriptor)?;
        }
    }
    Ok(result.into())
}

/// An array of those own keys of `value` that are wanted.
pub fn own_keys<'s>(
    cx: &mut Scope<'s>,
    value: Value<'_>,
    is_wanted: fn(PropertyKey<'_>) -> bool,
) -> Result<Value<'s>> {
    let keys = value.to_object(cx)?.own_keys(cx)?;
    array_of_keys(cx, keys, is_wanted)
}

fn array_of_keys<'s>(
    cx: &mut Scope<'s>,
    keys: Vector<'_>,
    is_wanted: fn(PropertyKey<'_>) -> bool,
) -> Result<Value<'s>> {
    let len = keys.len(cx);
    let result = Object::new_array(cx, len)?;
    for index in 0..len {
        let cx = &mut cx.turn()?;
        let key = keys.key(cx, index);
        if is_wanted(key) {
            let key = key.to_value(cx)?;
            result.push_dense(cx, key)?;
        }
    }
    Ok(result.into())
}

pub fn prototype_of<'s>(cx: &mut Scope<'s>, value: Value<'_>) -> Result<Value<'s>> {
    Ok(value.to_object(cx)?.get_prototype_of(cx)?.map_or(Value::NULL, Value::from))
}

fn set_prototype_of<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    require_coercible(cx, call.arg(0))?;
    let prototype = require_prototype(cx, call.arg(1))?;
    change_prototype(cx, call.arg(0), prototype)?;
    Ok(call.arg(0))
}

/// Sets an object's prototype or throws, and leaves a primitive alone.
fn change_prototype(cx: &mut Scope<'_>, value: Value<'_>, prototype: Option<Object<'_>>) -> Result<()> {
    if value.as_object().map_or(Ok(true), |object| object.set_prototype_of(cx, prototype))? {
        return Ok(());
    }
    Err(type_error!(cx, "cannot set the prototype: it is fixed, or the chain would be a cycle"))
}

fn group_by<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    require_coercible(cx, call.arg(0))?;
    let callback = Value::from(call.arg(1).require_callable(cx)?);
    let (groups, mut index) = (Object::new(cx, Class::Ordinary, None, &[])?, 0u64);
    IteratorRecord::get(cx, call.arg(0))?.for_each(cx, &mut |cx, item| {
        let key = callback.call(cx, Value::UNDEFINED, &[item, index.into()])?.to_property_key(cx)?;
        index += 1;
        if let Some(group) = groups.get(cx, key)?.as_object() {
            return group.push_dense(cx, item);
        }
        let group = Object::array_from(cx, &[item])?;
        groups.create(cx, key, group)
    })?;
    Ok(groups.into())
}

fn has_own<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let (object, key) = (call.arg(0).to_object(cx)?, call.arg(1).to_property_key(cx)?);
    object.has_own_property(cx, key).map(Value::from)
}

fn is_extensible<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    call.arg(0).as_object().map_or(Ok(false), |object| object.is_extensible(cx)).map(Value::from)
}

fn prevent_extensions<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let is_done = call.arg(0).as_object().map_or(Ok(true), |object| object.prevent_extensions(cx))?;
    keep_if_closed(cx, call.arg(0), is_done)
}

fn restrict<'s>(cx: &mut Scope<'s>, value: Value<'s>, level: IntegrityLevel) -> Result<Value<'s>> {
    let is_done = value.as_object().map_or(Ok(true), |object| object.set_integrity_level(cx, level))?;
    keep_if_closed(cx, value, is_done)
}

fn keep_if_closed<'s>(cx: &mut Scope<'s>, value: Value<'s>, is_closed: bool) -> Result<Value<'s>> {
    if is_closed { Ok(value) } else { Err(type_error!(cx, "cannot prevent extensions of this object")) }
}

/// TestIntegrityLevel.
fn is_restricted<'s>(cx: &mut Scope<'s>, value: Value<'_>, level: IntegrityLevel) -> Result<Value<'s>> {
    let Some(object) = value.as_object() else { return Ok(Value::TRUE) };
    if object.is_extensible(cx)? {
        return Ok(Value::FALSE);
    } else if !ferrite_js_vm::IS_COMPACT && object.is_known_to_be(cx, level) {
        return Ok(Value::TRUE);
    }
    let keys = object.own_keys(cx)?;
    for index in 0..keys.len(cx) {
        let cx = &mut cx.turn()?;
        let key = keys.key(cx, index);
        let Some(property) = object.get_own_property(cx, key)? else { continue };
        if property.is_configurable() || (level == IntegrityLevel::Frozen && property.is_writable()) {
            return Ok(Value::FALSE);
        }
    }
    Ok(Value::TRUE)
}
