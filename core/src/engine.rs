//! The engine, and the limits that can change between its runs.

use alloc::boxed::Box;
use core::marker::PhantomData;
use core::ops::{Deref, DerefMut};
use core::sync::atomic::{AtomicBool, Ordering};

use ferrite_js_arena::sync::Arc;
use ferrite_js_vm::Vm;

use crate::context::OwnedVm;
use crate::run::{self, Start};
use crate::state::State;
use crate::{Builder, Context, FromJs, Function, IntoArgs, Progress, Result, Source};

/// A JavaScript engine: a heap and a global scope that last from one run to the next. It is `Send`.
///
/// Most of what it can do comes from [`Context`], which it dereferences to.
///
/// A *run* evaluates some source or calls a function, and then runs promise jobs until none is left.
/// If it ends with an exception, the remaining jobs stay queued for the next run; if a limit ends it,
/// they are dropped, with the futures and the timers that the run started.
pub struct Engine<Threads = AnyThread> {
    pub(crate) vm: OwnedVm,
    threads: PhantomData<Threads>,
}

/// Marks an [`Engine`] that can move between threads, as all can but a [`LocalEngine`](crate::LocalEngine).
#[derive(Debug)]
pub enum AnyThread {}

impl<Threads> Deref for Engine<Threads> {
    type Target = Context;

    #[inline]
    fn deref(&self) -> &Context {
        self.vm.context()
    }
}

impl<Threads> DerefMut for Engine<Threads> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Context {
        self.vm.context_mut()
    }
}

/// Ends an engine's run, from any thread or from an interrupt handler.
#[derive(Clone, Debug)]
pub struct InterruptHandle {
    flag: Arc<AtomicBool>,
    #[cfg(feature = "async")]
    waker: Arc<futures_util::task::AtomicWaker>,
}

impl InterruptHandle {
    /// Makes the current run end with [`Error::Interrupted`], or the next one if there is none.
    pub fn interrupt(&self) {
        self.flag.store(true, Ordering::Relaxed);
        #[cfg(feature = "async")]
        self.waker.wake();
    }
}

impl Engine {
    /// Starts to configure an engine that needs no operating system: it has no date, no randomness and no
    /// JIT until it is given them. `ferrite_js::builder` starts with all three.
    pub fn builder() -> Builder {
        Builder::new()
    }

    pub(crate) fn new(vm: Box<Vm>) -> Self {
        Self { vm: OwnedVm::new(vm), threads: PhantomData }
    }

    /// From now on it stays on this thread.
    pub(crate) fn into_local(self) -> crate::LocalEngine {
        #[cfg(feature = "async")]
        State::of(&self.vm).event_loop.is_local.set(true);
        Engine { vm: self.vm, threads: PhantomData }
    }
}

impl<Threads> Engine<Threads> {
    /// Runs the jobs that an exception left queued. A paused run is abandoned first.
    pub fn run_jobs(&mut self) -> Result<()> {
        self.run_to_end(Start::Value(&crate::Value::UNDEFINED))
    }

    /// As [`eval`](Context::eval), but the run pauses when its fuel is spent.
    ///
    /// It cannot pause under a host function, or in a callback of a native one such as `replace`. There it goes on,
    /// up to the [overdraft](Self::set_overdraft).
    ///
    /// ```
    /// use ferrite_js_core::{Engine, Progress};
    ///
    /// let mut engine = Engine::builder().build()?;
    /// engine.set_fuel(Some(1000));
    /// let mut progress = engine.start("var n = 0; while (n < 1e5) n++; n")?;
    /// while progress == Progress::Paused {
    ///     engine.set_fuel(Some(1000));
    ///     progress = engine.resume()?;
    /// }
    /// assert_eq!(progress, Progress::Finished(100_000));
    /// # Ok::<(), ferrite_js_core::Error>(())
    /// ```
    pub fn start<'a, T: FromJs>(&mut self, source: impl Into<Source<'a>>) -> Result<Progress<T>> {
        self.run_to_pause(Some(Start::Source(source.into())))
    }

    /// As [`start`](Self::start), for a call of `function`.
    pub fn start_call<T: FromJs>(&mut self, function: &Function, args: impl IntoArgs) -> Result<Progress<T>> {
        args.with_values(self, |cx, args| cx.run_to_pause(Some(Start::Call { function, args })))
    }

    /// Goes on with the paused run.
    pub fn resume<T: FromJs>(&mut self) -> Result<Progress<T>> {
        self.run_to_pause(None)
    }

    /// Ends the paused run, if there is one, as a limit would: no `finally` block and no job runs.
    pub fn abandon(&mut self) {
        self.vm.enter(run::abandon);
    }

    /// Frees all garbage now, and drops the Rust data of the host's objects that are among it. It also compacts the
    /// heap, and gives the free memory back to the system.
    pub fn collect_garbage(&mut self) {
        self.vm.enter(|cx| cx.collect_garbage());
    }

    /// For testing the engine: lets `count` more allocations succeed, and no later ones.
    #[doc(hidden)]
    pub fn allow_allocations(&mut self, count: Option<u32>) {
        self.vm.cells().end_runs();
        self.vm.cells().blocks().set_allowance(count);
    }

    /// Limits the work of all later runs together; `None`, the default, lifts the limit. A unit is
    /// about one call or one turn of a loop, and the same run always takes the same amount.
    pub fn set_fuel(&mut self, fuel: Option<u64>) {
        self.vm.set_fuel(fuel, None);
    }

    /// The fuel that is left, if it is limited.
    pub fn fuel(&self) -> Option<u64> {
        self.vm.remaining_fuel()
    }

    /// How much more fuel a run may take where it cannot pause, before it ends with
    /// [`Error::OutOfFuel`]. The default is a million.
    pub fn set_overdraft(&mut self, fuel: u32) {
        State::of(&self.vm).overdraft.set(fuel);
    }

    /// A way to end this engine's runs from elsewhere.
    pub fn interrupt_handle(&self) -> InterruptHandle {
        InterruptHandle {
            flag: Arc::clone(self.vm.interrupt_flag()),
            #[cfg(feature = "async")]
            waker: Arc::clone(State::of(&self.vm).event_loop.interrupt_waker()),
        }
    }
}
