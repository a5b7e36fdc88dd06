//! `$262.agent`, through which test262 shares a `SharedArrayBuffer` between engines. A realm only has
//! it if the host has a [`Test262Agent`].

use alloc::string::{String, ToString};

use ferrite_js_arena::sync::Arc;
use ferrite_js_vm::library::{ObjectSpec, method};
use ferrite_js_vm::{
    ArrayBuffer, BigInt, Broadcast, Bytes, Call, Class, Intrinsic, Result, Scope, SharedMemory, Test262Agent,
    Value, Vm, range_error, type_error,
};

use super::wait::{now_ns, wait_a_while};
use super::waiters;

pub static AGENT: ObjectSpec = ObjectSpec::plain(&[
    method("broadcast", 2, broadcast),
    method("getReport", 0, |cx, _| {
        agent(cx).take_report().map_or(Ok(Value::NULL), |report| cx.string(&report))
    }),
    // An agent ends by itself once it has nothing left to do.
    method("leaving", 0, |_, _| Ok(Value::UNDEFINED)),
    method("monotonicNow", 0, |cx, _| Ok((now_ns(cx) / 1e6).into())),
    method("receiveBroadcast", 1, receive_broadcast),
    method("report", 1, report),
    method("sleep", 1, sleep),
    method("start", 1, start),
]);

fn agent(vm: &Vm) -> &dyn Test262Agent {
    vm.host.test262_agent().expect("the host had an agent when this object was installed")
}

fn to_host_string(cx: &mut Scope<'_>, value: Value<'_>) -> Result<String> {
    let text = value.to_flat_string(cx)?;
    cx.charge(text.len(cx))?;
    Ok(text.chars(cx).to_string())
}

fn start<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let source = to_host_string(cx, call.arg(0))?;
    agent(cx).start(source).map_err(|reason| range_error!(cx, "{reason}"))?;
    Ok(Value::UNDEFINED)
}

/// The memory of a `SharedArrayBuffer`. The first time, its bytes move out of the heap.
fn share(cx: &mut Scope<'_>, value: Value<'_>) -> Result<Arc<dyn SharedMemory>> {
    let buffer =
        value.as_instance(cx, Class::SharedArrayBuffer).and_then(|object| ArrayBuffer::of(cx, object));
    let buffer = buffer.ok_or_else(|| type_error!(cx, "{} is not a SharedArrayBuffer", value.show(cx)))?;
    if let Some(memory) = buffer.shared_memory(cx) {
        return Ok(memory);
    }
    let bytes = buffer.data(cx).map_or(&[][..], |data| &data.as_slice(cx)[..buffer.byte_length(cx) as usize]);
    let memory = agent(cx)
        .allocate(bytes, buffer.max_byte_length(cx))
        .map_err(|reason| range_error!(cx, "{reason}"))?;
    buffer.set_shared_memory(cx, memory.clone());
    waiters::move_to_shared_memory(cx, buffer);
    Ok(memory)
}

/// A new `SharedArrayBuffer` over a memory that another engine has shared.
fn adopt<'s>(cx: &mut Scope<'s>, memory: Arc<dyn SharedMemory>) -> Result<Value<'s>> {
    let (prototype, no_bytes) = (cx.intrinsic(Intrinsic::SharedArrayBufferPrototype)?, Bytes::new(cx, 0)?);
    let buffer =
        ArrayBuffer::new(cx, Class::SharedArrayBuffer, prototype, no_bytes, 0, memory.max_byte_length())?;
    buffer.set_shared_memory(cx, memory);
    Ok(buffer.object().into())
}

fn broadcast<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let (memory, bigint) = (share(cx, call.arg(0))?, call.arg(1).as_bigint());
    let number = match bigint {
        Some(bigint) => bigint.to_u64_wrapping(cx).cast_signed(),
        None => call.arg(1).to_int32(cx)?.into(),
    };
    agent(cx).broadcast(Broadcast { memory, number, is_bigint: bigint.is_some() });
    while !agent(cx).is_broadcast_received() {
        wait_a_while(cx, f64::INFINITY)?;
    }
    Ok(Value::UNDEFINED)
}

fn receive_broadcast<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let Broadcast { memory, number, is_bigint } = loop {
        match agent(cx).take_broadcast() {
            Some(broadcast) => break broadcast,
            None => wait_a_while(cx, f64::INFINITY)?,
        }
    };
    let number = if is_bigint { BigInt::from_i128(cx, number.into())?.into() } else { Value::from(number) };
    let buffer = adopt(cx, memory)?;
    call.arg(0).call(cx, Value::UNDEFINED, &[buffer, number]).map(|_| Value::UNDEFINED)
}

fn report<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let report = to_host_string(cx, call.arg(0))?;
    agent(cx).report(report).map_err(|reason| range_error!(cx, "{reason}"))?;
    Ok(Value::UNDEFINED)
}

fn sleep<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let deadline_ns = 1e6 * call.arg(0).to_number(cx)? + now_ns(cx);
    while now_ns(cx) < deadline_ns {
        wait_a_while(cx, deadline_ns)?;
    }
    Ok(Value::UNDEFINED)
}
