//! `Reflect`: the internal methods of objects, as functions.

use ferrite_js_vm::library::{ObjectSpec, method, to_string_tag};
use ferrite_js_vm::{Call, Object, PropertyKey, Result, Scope, Value, type_error};

use crate::object::{self, descriptor};

pub static REFLECT: ObjectSpec = ObjectSpec::plain(&[
    method("apply", 3, apply).conduct(ferrite_js_vm::library::Conduct::ReflectApply),
    method("construct", 2, construct),
    method("defineProperty", 3, define_property),
    method("deleteProperty", 2, delete_property),
    method("get", 2, get).pure(),
    method("getOwnPropertyDescriptor", 2, get_own_property_descriptor),
    method("getPrototypeOf", 1, get_prototype_of).pure(),
    method("has", 2, has).pure(),
    method("isExtensible", 1, |cx, call| target(cx, call)?.is_extensible(cx).map(Value::from)),
    method("ownKeys", 1, own_keys).pure(),
    method("preventExtensions", 1, |cx, call| target(cx, call)?.prevent_extensions(cx).map(Value::from)),
    method("set", 3, set),
    method("setPrototypeOf", 2, set_prototype_of),
    to_string_tag("Reflect"),
]);

fn target<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Object<'s>> {
    object::require_object(cx, call.arg(0), "the target")
}

fn target_and_key<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<(Object<'s>, PropertyKey<'s>)> {
    Ok((target(cx, call)?, call.arg(1).to_property_key(cx)?))
}

/// The argument at `index`, which stands for the target if it is absent.
fn arg_or_target(call: Call<'_>, index: usize) -> Value<'_> {
    call.args().get(index).copied().unwrap_or(call.arg(0))
}

fn apply<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    call.arg(0).apply(cx, call.arg(1), call.arg(2))
}

fn construct<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let mut require_constructor = |value: Value<'s>| {
        value.as_constructor(cx).ok_or_else(|| type_error!(cx, "{} is not a constructor", value.show(cx)))
    };
    let constructor = require_constructor(call.arg(0))?;
    let new_target = call.args().get(2).map_or(Ok(constructor), |&value| require_constructor(value))?;
    constructor.construct_with_array_like(cx, call.arg(1), new_target).map(Value::from)
}

fn define_property<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let (target, key) = target_and_key(cx, call)?;
    let descriptor = descriptor::parse(cx, call.arg(2))?;
    target.define_own_property(cx, key, &descriptor).map(Value::from)
}

fn delete_property<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let (target, key) = target_and_key(cx, call)?;
    target.delete(cx, key).map(Value::from)
}

fn get<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let (target, key) = target_and_key(cx, call)?;
    target.get_with_receiver(cx, key, arg_or_target(call, 2))
}

fn get_own_property_descriptor<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    target(cx, call)?;
    object::get_own_property_descriptor(cx, call)
}

fn get_prototype_of<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let target = target(cx, call)?;
    object::prototype_of(cx, target.into())
}

fn has<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let (target, key) = target_and_key(cx, call)?;
    target.has_property(cx, key).map(Value::from)
}

fn own_keys<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let target = target(cx, call)?;
    object::own_keys(cx, target.into(), |_| true)
}

fn set<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let (target, key) = target_and_key(cx, call)?;
    target.set_with_receiver(cx, key, call.arg(2), arg_or_target(call, 3)).map(Value::from)
}

fn set_prototype_of<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let (target, prototype) = (target(cx, call)?, object::require_prototype(cx, call.arg(1))?);
    target.set_prototype_of(cx, prototype).map(Value::from)
}
