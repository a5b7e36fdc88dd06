//! Reactions: what waits for a promise. A reaction is one value, of one of these sorts.
//!
//! - A coroutine, which is resumed. So `await` allocates nothing of its own.
//! - A promise, which is settled alike.
//! - A list of the two handlers of a `then`, and the capability that gets their result, if any.
//! - Such a list with a combinator's tally and an element's index in place of handlers.
//! - Undefined, for the host, which is waiting for the result of a call.

use ferrite_js_bytecode::ResumeMode;
use ferrite_js_vm::{Class, Coroutine, List, Outcome, Result, Root, Scope, Value, Vm};

use super::capability::promise_resolved_by;
use super::combinators::{Tally, finisher_of};
use super::{Capability, JobOutcome, Promise, Settlement};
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

/// The promise that only `reaction` can settle, if there is one.
pub(super) fn own_promise<'h>(vm: &'h Vm, reaction: Value<'h>) -> Option<Promise<'h>> {
    let promise = match (reaction.as_instance(vm, Class::AsyncActivation), reaction.as_cell::<List>(vm)) {
        (Some(activation), _) => activation.peek_internal(vm, Coroutine::PROMISE),
        (_, Some(handlers)) => handlers.peek(vm, CAPABILITY),
        _ => reaction,
    };
    Promise::of(vm, promise)
}

/// The promises that are plainly waiting for `reaction` to run. The last is the one that it is there for.
pub(super) fn promises_after<'h>(vm: &'h Vm, reaction: Value<'h>) -> impl Iterator<Item = Promise<'h>> {
    let resolved = reaction.as_cell::<List>(vm).and_then(|handlers| {
        let handler = handlers.peek(vm, ON_FULFILLED);
        promise_resolved_by(vm, finisher_of(vm, handler).unwrap_or(handler))
    });
    [own_promise(vm, reaction), resolved, async_generator::next_answer(vm, reaction)].into_iter().flatten()
}

/// Hints that `reaction` will soon run.
#[inline]
pub(super) fn prefetch_parts(vm: &Vm, reaction: Value<'_>) {
    if let Some(coroutine) = Coroutine::of(vm, reaction) {
        let registers = coroutine.object().peek_internal(vm, Coroutine::REGISTERS).payload();
        [0, 64, 128].into_iter().for_each(|line| vm.prefetch(registers.wrapping_add(line)));
    } else if let Some(handlers) = reaction.as_cell::<List>(vm) {
        [ON_FULFILLED, CAPABILITY]
            .into_iter()
            .for_each(|part| vm.prefetch(handlers.peek(vm, part).payload()));
    }
}

#[inline]
pub(super) fn run<'s>(
    cx: &mut Scope<'s>,
    reaction: Value<'s>,
    settlement: Settlement<'s>,
) -> Result<JobOutcome> {
    let (Ok(argument) | Err(argument)) = settlement;
    if let Some(coroutine) = Coroutine::of(cx, reaction) {
        if coroutine.object().is(cx, Class::AsyncGenerator) {
            let outcome =
                cx.allowing_pauses(|cx| async_generator::continue_after_await(cx, coroutine, settlement));
            return outcome.map(|outcome| conclude_alone(cx, outcome));
        }
        let mode = if settlement.is_ok() { ResumeMode::Next } else { ResumeMode::Throw };
        let outcome = coroutine.resume_outermost(cx, mode, argument);
        return outcome.map(|outcome| conclude_alone(cx, outcome));
    }
    let Some(handlers) = reaction.as_cell::<List>(cx) else {
        let Some(follower) = Promise::of(cx, reaction) else { return Ok(JobOutcome::Settled) };
        return follower.complete(cx, settlement).map(|()| JobOutcome::Done);
    };
    if let Some(tally) = Tally::of(cx, handlers.get(cx, ON_FULFILLED)).filter(|_| !ferrite_js_vm::IS_COMPACT)
    {
        return tally
            .tell(cx, handlers.peek(cx, ON_REJECTED).payload(), settlement)
            .map(|_| JobOutcome::Done);
    }
    let handler = handlers.get(cx, if settlement.is_ok() { ON_FULFILLED } else { ON_REJECTED });
    let outcome = match settlement {
        _ if handler.is_callable(cx) => handler.start(cx, Value::UNDEFINED, &[argument]),
        Ok(value) => Ok(Outcome::Returned(value)),
        Err(reason) => Err(cx.throw(reason)),
    };
    conclude(cx, outcome, handlers.get(cx, CAPABILITY))
}

/// As `conclude`, with no capability.
#[inline]
fn conclude_alone(vm: &Vm, outcome: Outcome<'_>) -> JobOutcome {
    let Outcome::Paused = outcome else { return JobOutcome::Done };
    vm.set_root_value(Root::PausedJob, Value::UNDEFINED);
    JobOutcome::Paused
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
