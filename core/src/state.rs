//! What the API keeps for each engine, outside its heap.

use alloc::string::String;
use alloc::vec::Vec;
use core::cell::{Cell, RefCell};

use ferrite_js_arena::Reach;
use ferrite_js_vm::{Root, Scope, Value, Vm};

use crate::class::ClassRecord;
use crate::plan::Plan;
use crate::run::{self, Run};
use crate::stop::Timing;
use crate::{Error, Result, Stop, strays};

pub(crate) struct State {
    pub timing: Timing,
    pub last_stop: RefCell<Option<Stop>>,
    pub on_stray: RefCell<Option<strays::Hook>>,
    pub overdraft: Cell<u32>,
    pub reports_rejections: bool,
    pub paused: Cell<Option<Run>>,
    /// The message of the panic that is ending the run.
    pub panic: Cell<Option<String>>,
    /// How many more bytes may be copied out of the heap for the call in progress.
    pub copy_budget: Cell<usize>,
    pub classes: Vec<ClassRecord>,
    #[cfg(feature = "async")]
    pub event_loop: crate::event_loop::EventLoop,
    #[cfg(feature = "std")]
    pub host_panic: alloc::sync::Arc<crate::guarded_host::HostPanic>,
    #[cfg(feature = "image")]
    pub origin: crate::image::Origin,
}

impl State {
    pub fn new(plan: &Plan) -> Self {
        Self {
            timing: Timing::default(),
            last_stop: RefCell::new(None),
            on_stray: RefCell::new(None),
            overdraft: Cell::new(1_000_000),
            reports_rejections: plan.test262.is_none(),
            paused: Cell::new(None),
            panic: Cell::new(None),
            copy_budget: Cell::new(0),
            classes: plan.bindings.classes.clone(),
            #[cfg(feature = "async")]
            event_loop: crate::event_loop::EventLoop::default(),
            #[cfg(feature = "std")]
            host_panic: plan.host_panic.clone(),
            #[cfg(feature = "image")]
            origin: crate::image::Origin::default(),
        }
    }

    #[inline]
    #[allow(unsafe_code)]
    pub fn of(vm: &Vm) -> &Self {
        debug_assert!(vm.embedder.is::<Self>());
        // SAFETY: `Plan::assemble` gives each engine its state first of all, and only `Engine::reset` takes it
        // away, last of all.
        unsafe { &*core::ptr::from_ref(&*vm.embedder).cast() }
    }

    /// Copies what the host has set on `other`.
    #[cfg(feature = "image")]
    pub fn copy_settings(&self, other: &Self) {
        self.timing.copy_settings(&other.timing);
        self.on_stray.replace(other.on_stray.take());
        self.overdraft.set(other.overdraft.get());
        #[cfg(feature = "async")]
        self.event_loop.copy_settings(&other.event_loop);
    }

    /// Starts the limits of a call from outside.
    #[inline]
    pub fn begin_entry(vm: &Vm) -> Result<()> {
        let state = Self::of(vm);
        vm.begin_entry();
        #[cfg(feature = "image")]
        state.origin.is_fresh.set(false);
        if state.timing.needs_clock() || state.paused.get().is_some() || !vm.is_unlimited() {
            state.timing.begin(vm)?;
            // The fuel of a paused run is spent, yet the host may look at values.
            vm.set_overdraft(state.paused.get().map(|_| state.overdraft.get()));
            vm.set_yield(None);
        }
        state.copy_budget.set(Self::full_copy_budget(vm));
        Ok(())
    }

    /// Fails if a limit was met, even if the host's code ignored that.
    #[inline]
    pub fn end_entry(cx: &mut Scope<'_>) -> Result<()> {
        cx.host.flush_console();
        Self::of(cx).timing.stop_meter(cx);
        cx.set_root_value(Root::LastThrow, Value::UNDEFINED);
        #[cfg(feature = "std")]
        if Self::of(cx).host_panic.has_happened() {
            return Self::end_badly(cx);
        }
        if cx.termination().is_some() { Self::end_badly(cx) } else { Ok(()) }
    }

    #[cold]
    fn end_badly(cx: &mut Scope<'_>) -> Result<()> {
        #[cfg(feature = "std")]
        if let Some(error) = Self::of(cx).host_panic.take() {
            cx.set_root_value(Root::TraceAtLimit, Value::UNDEFINED);
            run::cancel(cx);
            return Err(error);
        }
        let Some(error) = Self::ending(cx) else { return Ok(()) };
        let stop = Stop::describe(cx);
        if Self::of(cx).panic.take().is_none() {
            Self::of(cx).last_stop.replace(Some(stop));
        }
        if error == Error::OutOfMemory {
            cx.cells().set_reach(Reach::Recovering);
        }
        run::cancel(cx);
        cx.clear_unused_stack();
        Err(error)
    }

    /// Why the run is ending, if it is.
    #[inline]
    pub fn ending(vm: &Vm) -> Option<Error> {
        use ferrite_js_vm::Termination;
        let limit = vm.termination()?;
        let panic = Self::of(vm).panic.take();
        Self::of(vm).panic.set(panic.clone());
        Some(match (panic, limit) {
            (Some(message), _) => Error::Panic(message),
            (None, Termination::OutOfMemory) => Error::OutOfMemory,
            (None, Termination::Interrupted | Termination::Pausing) => Error::Interrupted,
            (None, Termination::OutOfFuel) => Error::OutOfFuel,
        })
    }

    /// Shared parts and holes make a value's copy larger than the value, without bound. Twice the heap
    /// leaves room for text that grows as UTF-8.
    #[inline]
    pub fn full_copy_budget(vm: &Vm) -> usize {
        (vm.cells().blocks().capacity_bytes() as usize).saturating_mul(2)
    }

    /// Accounts for `bytes` that are about to be copied to the global heap.
    pub fn spend_on_copy(vm: &Vm, bytes: usize) -> Result<()> {
        let budget = &Self::of(vm).copy_budget;
        let left = budget.get().checked_sub(bytes);
        budget.set(left.ok_or_else(|| Error::range("the value is too large to copy"))?);
        Ok(())
    }
}
