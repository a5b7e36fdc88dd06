//! Reactions: what waits for a promise. A reaction is one value, of one of these sorts.
//!
//! - A coroutine, which is resumed. So `await` allocates nothing of its own.
//! - A promise, which is settled alike.
//! - A list of the two handlers of a `then`, and the capability that gets their result, if any.

use ferrite_js_bytecode::ResumeMode;
use ferrite_js_vm::{Class, Coroutine, List, Outcome, Result, Root, Scope, Value};

use super::{Capability, JobOutcome, Promise, Settlement};
use crate::async_generator;

pub(super) const ON_FULFILLED: u32 = 0;
const ON_REJECTED: u32 = 1;
pub(super) const CAPABILITY: u32 = 2;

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

pub(super) fn run<'s>(
    cx: &mut Scope<'s>,
    reaction: Value<'s>,
    settlement: Settlement<'s>,
) -> Result<JobOutcome> {
    let (Ok(argument) | Err(argument)) = settlement;
    if let Some(coroutine) = Coroutine::of(cx, reaction) {
        if coroutine.object().is(cx, Class::AsyncGenerator) {
            return async_generator::continue_after_await(cx, coroutine, settlement)
                .map(|()| JobOutcome::Done);
        }
        let mode = if settlement.is_ok() { ResumeMode::Next } else { ResumeMode::Throw };
        let outcome = coroutine.resume_outermost(cx, mode, argument);
        return conclude(cx, outcome, Value::UNDEFINED);
    }
    let Some(handlers) = reaction.as_cell::<List>(cx) else {
        let follower = Promise::of(cx, reaction).expect("the last sort of reaction");
        return follower.complete(cx, settlement).map(|()| JobOutcome::Done);
    };
    let handler = handlers.get(cx, if settlement.is_ok() { ON_FULFILLED } else { ON_REJECTED });
    let outcome = match settlement {
        _ if handler.is_callable(cx) => handler.start(cx, Value::UNDEFINED, &[argument]),
        Ok(value) => Ok(Outcome::Returned(value)),
        Err(reason) => Err(cx.throw(reason)),
    };
    conclude(cx, outcome, handlers.get(cx, CAPABILITY))
}

/// Gives the outcome of a job's script to `capability`. With none, an exception is uncaught.
pub(super) fn conclude<'s>(
    cx: &mut Scope<'s>,
    outcome: Result<Outcome<'s>>,
    capability: Value<'s>,
) -> Result<JobOutcome> {
    match (outcome, Capability::from_value(cx, capability)) {
        (Ok(Outcome::Paused), _) => {
            cx.set_root_value(Root::PausedJob, capability);
            return Ok(JobOutcome::Paused);
        }
        (Ok(Outcome::Returned(value)), Some(capability)) => capability.complete(cx, Ok(value))?,
        (Ok(Outcome::Returned(_)), None) => {}
        (Err(throw), Some(capability)) => {
            let exception = cx.catch(throw)?;
            capability.complete(cx, Err(exception))?;
        }
        (Err(throw), None) => return Err(throw),
    }
    Ok(JobOutcome::Done)
}
