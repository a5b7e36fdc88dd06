//! A stack of its own for each poll, so that a run can yield under native frames.
//!
//! A poll that ends between two jobs gives its stack back. Otherwise the stack is *suspended*, and the engine keeps it:
//! the next poll goes on with it, and any other use of the engine first has it unwind. It refers to nothing but the
//! engine, so that is safe even if the run's future was leaked.

#![allow(unsafe_code)]

use core::cell::{Cell, RefCell};
use core::ptr::NonNull;
use std::vec::Vec;

use corosensei::stack::{DefaultStack, Stack};
use corosensei::{Coroutine, CoroutineResult, Yielder};
use ferrite_js_vm::Vm;

use super::calls::{Calls, Payer};
use super::turns::{self, Pause};
use super::{EventLoop, with_calls};
use crate::context::OwnedVm;
use crate::state::State;
use crate::{Context, thread_stack};

/// As much as a main thread has. Only the pages that are touched take memory.
const STACK_SIZE: usize = 8 << 20;
/// More than any system's guard pages, which lie inside the stack's limit.
const GUARD_SIZE: usize = 128 << 10;
const MAX_SPARE_STACKS: usize = 4;

std::thread_local! {
    static SPARE_STACKS: RefCell<Vec<DefaultStack>> = const { RefCell::new(Vec::new()) };
}

pub(crate) struct Fiber {
    coroutine: Coroutine<(), (), Pause, DefaultStack>,
    bounds: (usize, usize),
}

// SAFETY: the engine's frames refer only to the engine, which is `Send`, and hold no address of a thread's own data.
// Those of a host function are suspended only as `Context::without_yielding` describes.
unsafe impl Send for Fiber {}

/// What the engine needs to leave its stack.
#[derive(Default)]
pub(crate) struct Switch {
    yielder: Cell<Option<NonNull<Yielder<(), ()>>>>,
    /// Under a host function: the engine's work when that was called, or `u64::MAX` if it must not be suspended.
    held_since: Cell<Option<u64>>,
    /// Set when a yield has been put off until a host function returns.
    is_owed: Cell<bool>,
}

// SAFETY: the pointer is into the fiber, which moves with the engine.
unsafe impl Send for Switch {}

impl Context {
    /// Calls a host function. It is suspended only once it has itself taken a whole slice.
    #[inline]
    pub(crate) fn as_host_call<T>(&mut self, call: impl FnOnce(&mut Self) -> T) -> T {
        let switch = &EventLoop::of(self.vm()).switch;
        // Only the outermost counts, or one that called short ones for ever would never yield.
        let is_outermost = switch.yielder.get().is_some() && switch.held_since.get().is_none();
        if is_outermost {
            switch.held_since.set(Some(self.vm().work_done()));
        }
        let result = call(self);
        if is_outermost {
            Switch::restore(self.vm(), None);
        }
        result
    }

    /// Does `work` with no yielding to the executor, whatever it calls.
    ///
    /// In an asynchronous run, a host function whose calls into the engine take more than a slice of fuel is suspended
    /// there as at an `.await`, and may go on on another thread. One that holds a lock or a thread's own data across
    /// such calls has to make them in here. The limits still apply.
    pub fn without_yielding<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let held_since = EventLoop::of(self.vm()).switch.held_since.replace(Some(u64::MAX));
        let result = std::panic::catch_unwind(core::panic::AssertUnwindSafe(|| work(self)));
        Switch::restore(self.vm(), held_since);
        result.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }
}

impl Switch {
    fn restore(vm: &Vm, held_since: Option<u64>) {
        let this = &EventLoop::of(vm).switch;
        this.held_since.set(held_since);
        if this.is_owed.take() {
            vm.check_clock_soon();
        }
    }
}

fn suspend(vm: &Vm) {
    let (this, timing) = (EventLoop::of(vm), &State::of(vm).timing);
    let slice = this.fuel_slice.get();
    let is_brief = |since: u64| vm.work_done().saturating_sub(since) < slice.map_or(0, u64::from);
    let is_held = this.switch.held_since.get().is_some_and(is_brief);
    // The count of panics belongs to the thread.
    if is_held || std::thread::panicking() {
        return this.switch.is_owed.set(true);
    }
    let Some(yielder) = this.switch.yielder.get() else { return };
    if with_calls(vm, |calls| calls.payer()) != Payer::Cancelled {
        vm.host.flush_console();
        timing.stop_meter(vm);
        with_calls(vm, |calls| calls.stop_clock(vm));
        // SAFETY: it is set only while its coroutine is running, which is the one that this is called on.
        unsafe { yielder.as_ref() }.suspend(());
        vm.discard_fetched_instructions();
        timing.restart_meter(vm);
        with_calls(vm, |calls| calls.start_clock(vm));
    }
    vm.set_yield(slice);
}

impl Fiber {
    /// `None` if the system has no stack to give.
    fn new(vm: &OwnedVm) -> Option<Self> {
        let spare = SPARE_STACKS.try_with(|stacks| stacks.borrow_mut().pop()).ok().flatten();
        let stack = spare.or_else(|| DefaultStack::new(STACK_SIZE).ok())?;
        let (bounds, vm) = ((stack.limit().get() + GUARD_SIZE, stack.base().get()), vm.as_pointer());
        let body = move |yielder: &Yielder<(), ()>, ()| {
            // SAFETY: the engine runs the fiber only under an exclusive borrow, and ends it before any other such use.
            unsafe {
                Context::outermost(vm, |cx| {
                    let set_yielder = |vm: &Vm, yielder: Option<NonNull<Yielder<(), ()>>>| {
                        EventLoop::of(vm).switch.yielder.set(yielder);
                        vm.set_yielder(yielder.map(|_| suspend as _));
                    };
                    set_yielder(cx.vm(), Some(yielder.into()));
                    let pause = turns::take(cx);
                    set_yielder(cx.vm(), None);
                    pause
                })
            }
        };
        Some(Self { coroutine: Coroutine::with_stack(stack, body), bounds })
    }

    /// Gives itself back if it is suspended again.
    fn resume(mut self) -> Result<Pause, Self> {
        let CoroutineResult::Return(pause) =
            thread_stack::on_other_stack(self.bounds, || self.coroutine.resume(()))
        else {
            return Err(self);
        };
        let stack = self.coroutine.into_stack();
        _ = SPARE_STACKS.try_with(|stacks| {
            let stacks = &mut *stacks.borrow_mut();
            if stacks.len() < MAX_SPARE_STACKS {
                stacks.push(stack);
            }
        });
        Ok(pause)
    }

    /// Ends the code that is suspended, as a limit would, and every call of its run.
    #[cold]
    pub(crate) fn unwind(mut self, vm: &Vm) {
        with_calls(vm, Calls::cancel_all);
        while let Err(suspended) = self.resume() {
            self = suspended;
        }
    }
}

/// As [`turns::take`], on a stack of its own if the run is to yield.
pub(super) fn take_turns(vm: &mut OwnedVm) -> Pause {
    let new = |vm: &OwnedVm| EventLoop::of(vm).fuel_slice.get().and_then(|_| Fiber::new(vm));
    match vm.suspended.take().or_else(|| new(vm)).map(Fiber::resume) {
        Some(Ok(pause)) => pause,
        Some(Err(suspended)) => {
            vm.suspended = Some(suspended);
            Pause::Yield
        }
        None => turns::take(vm.context_mut()),
    }
}
