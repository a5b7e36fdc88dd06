//! Timers, for a host that has a main loop and no executor. Each that fires is a run.

use core::time::Duration;

use ferrite_js_builtins::timers::queue;

use crate::run::Start;
use crate::state::State;
use crate::{Engine, Progress, Result};

impl<Threads> Engine<Threads> {
    /// How long it is until the next [timer](crate::Builder::timers) is due, which is zero if it is due now. `None` says
    /// that no timer is set. Ask again after any run, which may have set another.
    pub fn next_timer(&self) -> Option<Duration> {
        let due_ns = queue::next_due_ns(&self.vm)?;
        Some(Duration::from_nanos(due_ns.saturating_sub(self.vm.host.monotonic_ns())))
    }

    /// Fires the timers that are due, each as a run of its own. It stops at the first that fails, and the others stay due.
    /// While a run is paused, timers wait for it.
    ///
    /// A timer is work of the run that set it, so a limit that ends it also drops that run's other timers.
    ///
    /// ```no_run
    /// # let mut engine = ferrite_js_core::Engine::builder().timers(true).build()?;
    /// # let sleep = |_| {};
    /// engine.run("setInterval(() => toggleLed(), 500)")?;
    /// while let Some(delay) = engine.next_timer() {
    ///     sleep(delay);
    ///     engine.run_timers()?;
    /// }
    /// # Ok::<(), ferrite_js_core::Error>(())
    /// ```
    pub fn run_timers(&mut self) -> Result<()> {
        let now_ns = self.vm.host.monotonic_ns();
        // An interval with no delay is always due, and must not keep the host here.
        for _ in 0..queue::count(&self.vm) {
            if self.is_paused() || !queue::is_due(&self.vm, now_ns) {
                break;
            }
            self.run_to_end::<()>(Start::Timer)?;
        }
        Ok(())
    }

    /// Fires the next timer if it is due, as a run that can [pause](Self::start). If a run is paused already, it only
    /// says so.
    pub fn start_timer(&mut self) -> Result<Progress<()>> {
        if self.is_paused() {
            Ok(Progress::Paused)
        } else if queue::is_due(&self.vm, self.vm.host.monotonic_ns()) {
            self.run_to_pause(Some(Start::Timer))
        } else {
            Ok(Progress::Finished(()))
        }
    }

    fn is_paused(&self) -> bool {
        State::of(&self.vm).paused.get().is_some()
    }
}
