//! Finds the async functions that wait for the job in progress, for stack traces. It follows each promise's first
//! reaction to the promise that this settles in turn. Nothing is recorded until a trace is wanted.

use ferrite_js_vm::{Coroutine, CoroutineState, Root, Vm};

use super::reaction::promises_after;

/// Promises can wait for each other in a ring, and a long chain of `then`s is not worth following.
const MAX_STEPS: u32 = 256;

pub(crate) fn for_each_waiter(vm: &Vm, visit: &mut dyn FnMut(Coroutine<'_>) -> bool) {
    let mut reaction = vm.root_value(Root::RunningReaction);
    for _ in 0..MAX_STEPS {
        let Some((next, _)) =
            promises_after(vm, reaction).last().and_then(|promise| promise.reactions(vm).next())
        else {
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
