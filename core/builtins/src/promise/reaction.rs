//! Reactions: what waits for a promise. A reaction is one value, of one of these sorts.
//!
//! - A coroutine, which is resumed. So `await` allocates nothing of its own.
//! - A promise, which is settled alike.
//! - A list of the two handlers of a `then`, and the capability that gets their result, if any.

use ferrite_js_bytecode::ResumeMode;
use ferrite_js_vm::{Class, Coroutine, List, Result, Scope, Value};

use super::{Capability, Promise, Settlement, attempt};
use crate::async_generator;

const ON_FULFILLED: u32 = 0;
const ON_REJECTED: u32 = 1;
const CAPABILITY: u32 = 2;

/// PerformPromiseThen. A handler that cannot be called passes the outcome on.
pub(crate) fn perform_then(
    cx: &mut Scope<'_>,
    promise: Promise<'_>,
    on_fulfilled: Value<'_>,
    on_rejected: Value<'_>,
    result: Option<Capability<'_>>,
) -> Result<()> {
    let capability = result.map_or(Value::UNDEFINED, Capability::to_value);
    let reaction = List::from_slice(cx, &[on_fulfilled, on_rejected, capability])?;
    promise.add_reaction(cx, reaction.into())
}

pub(super) fn run<'s>(cx: &mut Scope<'s>, reaction: Value<'s>, settlement: Settlement<'s>) -> Result<()> {
    let (Ok(argument) | Err(argument)) = settlement;
    if let Some(coroutine) = Coroutine::of(cx, reaction) {
        if coroutine.object().is(cx, Class::AsyncGenerator) {
            return async_generator::continue_after_await(cx, coroutine, settlement);
        }
        let mode = if settlement.is_ok() { ResumeMode::Next } else { ResumeMode::Throw };
        return coroutine.resume(cx, mode, argument).map(drop);
    }
    let Some(handlers) = reaction.as_cell::<List>(cx) else {
        return Promise::of(cx, reaction).expect("the last sort of reaction").complete(cx, settlement);
    };
    let handler = handlers.get(cx, if settlement.is_ok() { ON_FULFILLED } else { ON_REJECTED });
    let outcome = match handler.is_callable(cx) {
        true => attempt(cx, |cx| handler.call(cx, Value::UNDEFINED, &[argument]))?,
        false => settlement,
    };
    match Capability::from_value(cx, handlers.get(cx, CAPABILITY)) {
        Some(capability) => capability.complete(cx, outcome),
        None => Ok(()),
    }
}
