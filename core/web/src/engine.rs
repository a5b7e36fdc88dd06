//! What the parts need to know of values and of the engine, and the language does not tell.

use ferrite_js_builtins::timers::queue;
use ferrite_js_builtins::{Promise, for_web};
use ferrite_js_vm::{
    Attributes, Call, Class, ConsoleStream, Object, Result, Root, Scope, StringBuilder, Value, range_error,
    type_error,
};

/// `classOf(object)` is the name of its `Class`, which no script can forge.
pub(crate) fn class_of<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let (class, mut name) = (call.arg(0).to_object(cx)?.class(cx), StringBuilder::new(cx)?);
    name.push_fmt(cx, format_args!("{class:?}"))?;
    name.finish(cx).map(Value::from)
}

/// `primitiveOf(wrapper)`, for an object whose class is one of the wrappers.
pub(crate) fn primitive_of<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    use Class::{BigIntWrapper, BooleanWrapper, NumberWrapper, StringWrapper, SymbolWrapper};
    let object = call.arg(0).to_object(cx)?;
    match object.class(cx) {
        BigIntWrapper | BooleanWrapper | NumberWrapper | StringWrapper | SymbolWrapper => {
            Ok(object.internal(cx, 0))
        }
        _ => Ok(Value::UNDEFINED),
    }
}

/// `namedKeys(array)` lists the enumerable keys that are not indices, however long the array is.
pub(crate) fn named_keys<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let (object, keys) = (call.arg(0).to_object(cx)?, Object::new_array(cx, 0)?);
    let shape = cx.root(object.shape(cx));
    for slot in 0..shape.len(cx) {
        let cx = &mut cx.turn()?;
        let entry = shape.keyed_entry(cx, slot).filter(|(key, _)| !key.is_private(cx));
        let listed = entry.filter(|(_, attributes)| attributes.contains(Attributes::ENUMERABLE));
        if let Some(key) = cx.root(listed.map(|(key, _)| key)) {
            keys.push_dense(cx, key.to_raw_value())?;
        }
    }
    Ok(keys.into())
}

/// `promiseState(promise)` is undefined while it is pending, and then `[isFulfilled, result]`.
pub(crate) fn promise_state<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let Some(settlement) = Promise::of(cx, call.arg(0)).and_then(|promise| promise.settlement(cx)) else {
        return Ok(Value::UNDEFINED);
    };
    let (Ok(result) | Err(result)) = settlement;
    Object::array_from(cx, &[settlement.is_ok().into(), result]).map(Value::from)
}

/// `react(promise, onFulfilled, onRejected)` is as `then`.
pub(crate) fn react<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let promise = Promise::of(cx, call.arg(0)).ok_or_else(|| type_error!(cx, "a promise was expected"))?;
    for_web::then(cx, promise, call.arg(1), call.arg(2)).map(Value::from)
}

/// `proxyTarget(proxy)` throws if the proxy is revoked.
pub(crate) fn proxy_target<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    match call.arg(0).as_object().filter(|object| object.is_proxy(cx)) {
        Some(proxy) => for_web::proxy_target(cx, proxy).map(Value::from),
        None => Ok(call.arg(0)),
    }
}

/// `writeLine(isError, line)`.
pub(crate) fn write_line<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let stream = if call.arg(0).to_boolean(cx) { ConsoleStream::Error } else { ConsoleStream::Output };
    for_web::write_line(cx, stream, call.args_from(1), |cx, line| line.to_string(cx))
}

/// `scheduleTask(callback, delay, isWeak)` sets a timer that no script can clear. A weak one keeps no program from ending.
pub(crate) fn schedule_task<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let kind = if call.arg(2).to_boolean(cx) { queue::Kind::WeakTask } else { queue::Kind::Task };
    let delay_ms = call.arg(1).to_number(cx)?;
    queue::add(cx, kind, call.arg(0), delay_ms).map(|_| Value::UNDEFINED)
}

/// `environment()` is the object that the host puts its variables in, now or when it opens an image.
pub(crate) fn environment<'s>(cx: &mut Scope<'s>, _: Call<'s>) -> Result<Value<'s>> {
    let (modules, name) = (cx.root_map(Root::NativeModules)?, cx.string(crate::ENVIRONMENT)?);
    if let Some(variables) = modules.get(cx, name)? {
        return Ok(variables);
    }
    let variables = Object::plain(cx)?.into();
    modules.set(cx, name, variables).map(|()| variables)
}

/// `transport()` is the object with the host's `send`, or undefined. An image must not depend on which.
pub(crate) fn transport<'s>(cx: &mut Scope<'s>, _: Call<'s>) -> Result<Value<'s>> {
    cx.check_effect()?;
    Ok(cx.root(cx.root_value(Root::Transport)))
}

/// Comes before a call into a crate that keeps large values on the stack, and cannot check its depth.
pub(crate) fn require_stack(cx: &mut Scope<'_>) -> Result<()> {
    const NEEDED: usize = if cfg!(debug_assertions) { 256 << 10 } else { 96 << 10 };
    if cx.has_native_stack(NEEDED) { Ok(()) } else { Err(cx.stack_overflow()) }
}

/// An argument that counts something.
pub(crate) fn count(cx: &mut Scope<'_>, value: Value<'_>) -> Result<usize> {
    let count = value.to_length(cx)?;
    u32::try_from(count).map(|count| count as usize).map_err(|_| range_error!(cx, "{count} is too many"))
}
