//! `DisposableStack` and `AsyncDisposableStack`.
//!
//! A stack's only slot is an array that no script sees, or undefined once it is disposed. Each resource
//! takes three of its elements: a method (undefined for a bare await), a value, and whether that value
//! is the method's argument rather than its `this`.

use ferrite_js_vm::library::{
    NativeSpec, ObjectSpec, StaticProperty, StaticValue, getter, intrinsic, method, prototype, to_string_tag,
};
use ferrite_js_vm::{
    Call, Class, Intrinsic, Object, Result, Scope, Value, WellKnown, reference_error, type_error,
};

use super::dispose_method;
use crate::library_scope::{call_library, library_unit};

pub const DISPOSE: StaticValue = library_unit!("disposal/dispose.js");

ferrite_js_vm::slots! {
    RESOURCES,
}

/// The variant of the asynchronous stack's functions.
const ASYNC: u8 = 1;

pub static STACK: ObjectSpec = ObjectSpec::function(
    NativeSpec::constructor("DisposableStack", 0, construct),
    &[prototype(Intrinsic::DisposableStackPrototype)],
);

pub static ASYNC_STACK: ObjectSpec = ObjectSpec::function(
    NativeSpec::constructor("AsyncDisposableStack", 0, construct).variant(ASYNC),
    &[prototype(Intrinsic::AsyncDisposableStackPrototype)],
);

const fn prototype_properties(variant: u8) -> [StaticProperty; 9] {
    let (tag, constructor, name, symbol, dispose) = match variant {
        ASYNC => (
            "AsyncDisposableStack",
            Intrinsic::AsyncDisposableStack,
            "disposeAsync",
            WellKnown::AsyncDispose,
            Intrinsic::AsyncDisposableStackDispose,
        ),
        _ => (
            "DisposableStack",
            Intrinsic::DisposableStack,
            "dispose",
            WellKnown::Dispose,
            Intrinsic::DisposableStackDispose,
        ),
    };
    [
        intrinsic("constructor", constructor),
        method("adopt", 2, adopt).variant(variant),
        method("defer", 1, defer).variant(variant),
        intrinsic(name, dispose),
        getter("disposed", disposed).variant(variant),
        method("move", 0, move_resources).variant(variant),
        method("use", 1, use_resource).variant(variant),
        intrinsic("", dispose).keyed(symbol),
        to_string_tag(tag),
    ]
}

pub static STACK_PROTOTYPE: ObjectSpec = ObjectSpec::plain(&prototype_properties(0));
pub static ASYNC_STACK_PROTOTYPE: ObjectSpec = ObjectSpec::plain(&prototype_properties(ASYNC));

pub static STACK_DISPOSE: ObjectSpec = ObjectSpec::function(
    NativeSpec::new("dispose", 0, |cx, call| call_library(cx, "disposeStack", &[call.this()])),
    &[],
);

pub static ASYNC_STACK_DISPOSE: ObjectSpec = ObjectSpec::function(
    NativeSpec::new("disposeAsync", 0, |cx, call| call_library(cx, "disposeAsyncStack", &[call.this()])),
    &[],
);

#[derive(Clone, Copy)]
struct StackKind {
    name: &'static str,
    class: Class,
    prototype: Intrinsic,
}

impl StackKind {
    fn new(is_async: bool) -> Self {
        let (name, class, prototype) = match is_async {
            true => (
                "AsyncDisposableStack",
                Class::AsyncDisposableStack,
                Intrinsic::AsyncDisposableStackPrototype,
            ),
            false => ("DisposableStack", Class::DisposableStack, Intrinsic::DisposableStackPrototype),
        };
        Self { name, class, prototype }
    }

    fn of(cx: &Scope<'_>, call: Call<'_>) -> Self {
        Self::new(call.variant(cx) == ASYNC)
    }

    fn require<'v>(self, cx: &mut Scope<'_>, value: Value<'v>) -> Result<Object<'v>> {
        let stack = value.as_instance(cx, self.class);
        stack.ok_or_else(|| type_error!(cx, "{} is not an instance of {}", value.show(cx), self.name))
    }
}

fn construct<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let kind = StackKind::of(cx, call);
    let Some(new_target) = call.new_target() else {
        return Err(type_error!(cx, "{} must be called with 'new'", kind.name));
    };
    let slots = [Object::new_array(cx, 0)?.into()];
    Object::from_constructor(cx, new_target, kind.class, kind.prototype, &slots).map(Value::from)
}

/// The resources of `this`, which must not have been disposed.
fn pending_resources<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Object<'s>> {
    let resources = StackKind::of(cx, call).require(cx, call.this())?.internal(cx, RESOURCES).as_object();
    resources.ok_or_else(|| reference_error!(cx, "the stack has already been disposed"))
}

fn push(cx: &mut Scope<'_>, resources: Object<'_>, resource: [Value<'_>; 3]) -> Result<()> {
    resource.into_iter().try_for_each(|part| resources.push_dense(cx, part))
}

fn adopt<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let (resources, callback) = (pending_resources(cx, call)?, call.arg(1).require_callable(cx)?);
    push(cx, resources, [callback.into(), call.arg(0), Value::TRUE])?;
    Ok(call.arg(0))
}

fn defer<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let (resources, callback) = (pending_resources(cx, call)?, call.arg(0).require_callable(cx)?);
    push(cx, resources, [callback.into(), Value::UNDEFINED, Value::FALSE])?;
    Ok(Value::UNDEFINED)
}

fn use_resource<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let (resources, value, is_async) = (pending_resources(cx, call)?, call.arg(0), call.variant(cx) == ASYNC);
    if !value.is_nullish() {
        let method = dispose_method(cx, value, is_async)?;
        push(cx, resources, [method, value, Value::FALSE])?;
    } else if is_async {
        push(cx, resources, [Value::UNDEFINED, Value::UNDEFINED, Value::FALSE])?;
    }
    Ok(value)
}

fn disposed<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    Ok(StackKind::of(cx, call).require(cx, call.this())?.peek_internal(cx, RESOURCES).is_undefined().into())
}

fn move_resources<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let (kind, resources) = (StackKind::of(cx, call), pending_resources(cx, call)?);
    let successor = Object::of_intrinsic(cx, kind.class, kind.prototype, &[resources.into()])?;
    kind.require(cx, call.this())?.set_internal(cx, RESOURCES, Value::UNDEFINED);
    Ok(successor.into())
}

/// `takeResources(stack, isAsync)` marks the stack as disposed, and gives its slot as it was.
pub(crate) fn take_resources<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let stack = StackKind::new(call.arg(1) == Value::TRUE).require(cx, call.arg(0))?;
    let resources = stack.internal(cx, RESOURCES);
    stack.set_internal(cx, RESOURCES, Value::UNDEFINED);
    Ok(resources)
}
