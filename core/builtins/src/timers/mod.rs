//! `setTimeout` and its kin, which a realm has only if the host asks. They only fill a [queue], which the host empties.

pub mod queue;

use ferrite_js_vm::library::{ObjectSpec, StaticProperty, method};
use ferrite_js_vm::{BoundFunction, Call, Intrinsic, Result, Scope, Value};

use self::queue::Kind;
use crate::promise::enqueue_job;

const REPEATS: u8 = 1;
/// A longer delay counts as none, as on the web.
const MAX_DELAY_MS: f64 = i32::MAX as f64;

pub const FUNCTIONS: [StaticProperty; 5] = [
    method("setTimeout", 1, set_timer),
    method("setInterval", 1, set_timer).variant(REPEATS),
    method("clearTimeout", 1, clear_timer),
    method("clearInterval", 1, clear_timer),
    method("queueMicrotask", 1, queue_microtask),
];

pub(crate) static GLOBALS: ObjectSpec = ObjectSpec::plain(&FUNCTIONS);

/// Defines the functions in the current realm. Each costs nothing until it is touched.
pub fn install(cx: &mut Scope<'_>) -> Result<()> {
    cx.extend_global(Intrinsic::TimerGlobals)
}

fn set_timer<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let callback = call.arg(0).require_callable(cx)?;
    let delay_ms = call.arg(1).to_number(cx)?;
    let delay_ms = if (0.0..=MAX_DELAY_MS).contains(&delay_ms) { delay_ms } else { 0.0 };
    let callback = match call.args_from(2) {
        [] => callback,
        arguments => BoundFunction::create(cx, callback, Value::UNDEFINED, arguments)?,
    };
    let kind = if call.variant(cx) == REPEATS { Kind::Interval } else { Kind::Timeout };
    queue::add(cx, kind, callback.into(), delay_ms).map(Value::number)
}

fn clear_timer<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let id = call.arg(0).to_number(cx)?;
    queue::clear(cx, id);
    Ok(Value::UNDEFINED)
}

fn queue_microtask<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let callback = call.arg(0).require_callable(cx)?;
    enqueue_job(cx, callback.into(), Value::UNDEFINED).map(|()| Value::UNDEFINED)
}
