//! `Boolean`.

use ferrite_js_vm::library::{NativeSpec, ObjectKind, ObjectSpec, intrinsic, method, prototype};
use ferrite_js_vm::{Call, Class, Intrinsic, Object, Result, Scope, Value, type_error};

pub static CONSTRUCTOR: ObjectSpec = ObjectSpec::function(
    NativeSpec::constructor("Boolean", 1, boolean).pure(),
    &[prototype(Intrinsic::BooleanPrototype)],
);

pub static PROTOTYPE: ObjectSpec = ObjectSpec::plain(&[
    intrinsic("constructor", Intrinsic::Boolean),
    method("toString", 0, |cx, call| value_of(cx, call)?.to_string(cx).map(Value::from)),
    method("valueOf", 0, value_of),
])
.kind(ObjectKind::Boolean);

fn boolean<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let truth = Value::bool(call.arg(0).to_boolean(cx));
    let Some(new_target) = call.new_target() else { return Ok(truth) };
    Object::from_constructor(cx, new_target, Class::BooleanWrapper, Intrinsic::BooleanPrototype, &[truth])
        .map(Value::from)
}

fn value_of<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let this = call.this();
    let truth =
        this.as_instance(cx, Class::BooleanWrapper).map_or(this, |wrapper| wrapper.internal(cx, 0)).as_bool();
    truth.map(Value::bool).ok_or_else(|| type_error!(cx, "{} is not a boolean", this.show(cx)))
}
