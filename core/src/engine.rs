//! The engine, and the limits that can change between its runs.

use alloc::boxed::Box;
use alloc::sync::Arc;
use core::sync::atomic::{AtomicBool, Ordering};
use core::time::Duration;

use ferrite_js_builtins::discard_jobs;
use ferrite_js_vm::Vm;

use crate::run::{Run, Step, Stop, forget};
use crate::{Builder, Error, Output, Progress, Source};

/// A JavaScript engine: a heap and a global scope that last from one run to the next. It is `Send`.
///
/// A *run* evaluates some source, and then promise jobs until none is left. If it ends with an
/// exception, the remaining jobs stay queued for the next run; if a limit ends it, they are dropped.
pub struct Engine {
    pub(crate) vm: Box<Vm>,
    timeout: Option<Duration>,
    overdraft: u32,
    reports_rejections: bool,
    paused: Option<Step<'static>>,
}

/// Ends an engine's run, from any thread or from an interrupt handler.
#[derive(Clone, Debug)]
pub struct InterruptHandle(Arc<AtomicBool>);

impl InterruptHandle {
    /// Makes the current run end with [`Error::Interrupted`], or the next one if there is none.
    pub fn interrupt(&self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

impl Engine {
    /// Starts to configure an engine.
    pub fn builder() -> Builder {
        Builder::new()
    }

    pub(crate) fn new(vm: Box<Vm>, reports_rejections: bool) -> Self {
        Self { vm, timeout: None, overdraft: 1_000_000, reports_rejections, paused: None }
    }

    /// Runs `source`, and gives a copy of its completion value. A paused run is abandoned first.
    pub fn eval(&mut self, source: Source<'_>) -> Result<Output, Error> {
        self.finish(Step::Begin(source), true)
    }

    /// As [`eval`](Self::eval), for source that is run only for its effects.
    pub fn run(&mut self, source: Source<'_>) -> Result<(), Error> {
        self.finish(Step::Begin(source), false).map(drop)
    }

    /// Runs the jobs that an exception left queued. A paused run is abandoned first.
    pub fn run_jobs(&mut self) -> Result<(), Error> {
        self.finish(Step::RunJobs(Output::Undefined), false).map(drop)
    }

    /// As [`eval`](Self::eval), but the run pauses when its fuel is spent.
    ///
    /// It cannot pause under a native function, in an async generator, or in a module's body before
    /// its first `await`. There it goes on, up to the [overdraft](Self::set_overdraft).
    ///
    /// ```
    /// use ferrite_js_core::{Engine, Output, Progress, Source};
    ///
    /// let mut engine = Engine::builder().build()?;
    /// engine.set_fuel(Some(1000));
    /// let mut progress = engine.start(Source::script("count.js", "var n = 0; while (n < 1e5) n++; n"))?;
    /// while progress == Progress::Paused {
    ///     engine.set_fuel(Some(1000));
    ///     progress = engine.resume()?;
    /// }
    /// assert_eq!(progress, Progress::Finished(Output::Number(1e5)));
    /// # Ok::<(), ferrite_js_core::Error>(())
    /// ```
    pub fn start(&mut self, source: Source<'_>) -> Result<Progress, Error> {
        self.abandon();
        self.advance(Step::Begin(source), true, Some(self.overdraft))
    }

    /// Goes on with the paused run.
    pub fn resume(&mut self) -> Result<Progress, Error> {
        let step = self.paused.take().ok_or(Error::NotPaused)?;
        self.advance(step, true, Some(self.overdraft))
    }

    /// Ends the paused run, if there is one, as a limit would: no `finally` block and no job runs.
    pub fn abandon(&mut self) {
        if self.paused.take().is_some() {
            self.vm.enter(|cx| cx.abandon_paused());
            forget(&self.vm);
            discard_jobs(&self.vm);
        }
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
        self.overdraft = fuel;
    }

    /// Limits the time of each later call that runs code; `None`, the default, lifts the limit. It
    /// needs a host that implements [`Host::monotonic_ns`](crate::Host::monotonic_ns).
    pub fn set_timeout(&mut self, timeout: Option<Duration>) {
        self.timeout = timeout;
    }

    /// A way to end this engine's runs from elsewhere.
    pub fn interrupt_handle(&self) -> InterruptHandle {
        InterruptHandle(Arc::clone(self.vm.interrupt_flag()))
    }

    fn finish(&mut self, step: Step<'_>, wants_output: bool) -> Result<Output, Error> {
        self.abandon();
        match self.advance(step, wants_output, None)? {
            Progress::Finished(output) => Ok(output),
            Progress::Paused => unreachable!("a run with no overdraft does not pause"),
        }
    }

    fn advance(
        &mut self,
        step: Step<'_>,
        wants_output: bool,
        overdraft: Option<u32>,
    ) -> Result<Progress, Error> {
        let timeout_ns = self.timeout.map(|timeout| u64::try_from(timeout.as_nanos()).unwrap_or(u64::MAX));
        self.vm
            .set_deadline_ns(timeout_ns.map(|timeout| self.vm.host.monotonic_ns().saturating_add(timeout)));
        self.vm.set_fuel(self.vm.remaining_fuel(), overdraft);
        let run = Run { wants_output, reports_rejections: self.reports_rejections };
        let stop = self.vm.enter(|cx| run.advance(cx, step));
        self.vm.host.flush_console();
        Ok(match stop? {
            Stop::Finished(output) => Progress::Finished(output),
            Stop::Paused(step) => {
                self.paused = Some(step);
                Progress::Paused
            }
        })
    }
}
