//! Finds the async functions that wait for the job in progress, for stack traces. It follows each promise's first
//! reaction to the promise that this settles in turn. Nothing is recorded until a trace is wanted.

use ferrite_js_vm::{Class, Coroutine, CoroutineState, List, Root, Value, Vector, Vm};

use super::{CONTENTS, PENDING, Promise, STATE, capability, combinators, reaction};

/// Promises can wait for each other in a ring, and a long chain of `then`s is not worth following.
const MAX_STEPS: u32 = 256;

pub(crate) fn for_each_waiter(vm: &Vm, visit: &mut dyn FnMut(Coroutine<'_>) -> bool) {
    let mut reaction = vm.root_value(Root::RunningReaction);
    for _ in 0..MAX_STEPS {
        let Some(next) = settled_by(vm, reaction).and_then(|promise| first_reaction(vm, promise)) else {
            return;
        };
        vm.spend_later(1);
        reaction = next;
        let waiter =
            Coroutine::of(vm, reaction).filter(|waiter| waiter.state(vm) == CoroutineState::Awaiting);
        if waiter.is_some_and(|waiter| !visit(waiter)) {
            return;
        }
    }
}

fn first_reaction<'h>(vm: &'h Vm, promise: Value<'h>) -> Option<Value<'h>> {
    let promise = Promise::of(vm, promise).filter(|promise| promise.0.peek_internal(vm, STATE) == PENDING)?;
    let contents = promise.0.peek_internal(vm, CONTENTS);
    contents.as_cell::<Vector>(vm).map_or(Some(contents), |reactions| reactions.values(vm).next())
}

/// The promise that running `reaction` leads to settling.
fn settled_by<'h>(vm: &'h Vm, reaction: Value<'h>) -> Option<Value<'h>> {
    if let Some(coroutine) = Coroutine::of(vm, reaction) {
        return match coroutine.object().class(vm) {
            Class::AsyncGenerator => crate::async_generator::promise_being_served(vm, coroutine),
            _ => Some(coroutine.object().peek_internal(vm, Coroutine::PROMISE)),
        };
    }
    let Some(handlers) = reaction.as_cell::<List>(vm) else { return Some(reaction) };
    let handler = handlers.peek(vm, reaction::ON_FULFILLED);
    let resolver = combinators::finisher_of(vm, handler).unwrap_or(handler);
    capability::promise_of_resolver(vm, resolver).or(Some(handlers.peek(vm, reaction::CAPABILITY)))
}
