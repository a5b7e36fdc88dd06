//! A *rehearsal* is a run that must be repeatable, because an image is made from it. The clock and
//! randomness give recorded values, and any effect on the host ends the run.

use core::cell::Cell;

use crate::{Result, Root, Scope, StackTrace, Termination, Vm};

/// All that a rehearsal learns from outside.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Recording {
    pub now_ms: f64,
    pub time_zone_offset_ms: f64,
    pub random_seed: u64,
}

/// Which parts of the recording a rehearsal used.
#[derive(Clone, Copy, Debug, Default)]
pub struct Readings {
    pub clock: bool,
    pub randomness: bool,
}

#[derive(Default)]
pub(crate) struct Rehearsal {
    recording: Cell<Option<Recording>>,
    has_read_clock: Cell<bool>,
    pub compiles_eagerly: bool,
}

impl Vm {
    pub fn begin_rehearsal(&self, recording: Recording) {
        self.rehearsal.recording.set(Some(recording));
        self.random_state.set(recording.random_seed);
    }

    /// `None` suspends a rehearsal, for the module loader, and its recording resumes it.
    pub fn set_recording(&self, recording: Option<Recording>) {
        self.rehearsal.recording.set(recording);
    }

    /// From now on, inner functions are compiled with their top level.
    pub fn compile_eagerly(&mut self) {
        self.rehearsal.compiles_eagerly = true;
    }

    /// Goes back to the host's clock, and to fresh randomness.
    pub fn end_rehearsal(&self) -> Readings {
        let (recording, state) =
            (self.rehearsal.recording.take(), self.random_state.replace(self.host.random_seed()));
        let randomness = recording.is_some_and(|recording| recording.random_seed != state);
        Readings { clock: self.rehearsal.has_read_clock.take(), randomness }
    }

    #[inline]
    pub fn is_rehearsing(&self) -> bool {
        self.rehearsal.recording.get().is_some()
    }

    fn recorded_clock(&self) -> Option<Recording> {
        self.rehearsal.recording.get().inspect(|_| self.rehearsal.has_read_clock.set(true))
    }

    /// The date as scripts see it.
    pub fn now_ms(&self) -> f64 {
        self.recorded_clock().map_or_else(|| self.host.now_ms(), |recording| recording.now_ms)
    }

    /// The time zone as scripts see it.
    pub fn time_zone_offset_ms(&self, utc_ms: f64) -> f64 {
        self.recorded_clock()
            .map_or_else(|| self.host.time_zone_offset_ms(utc_ms), |it| it.time_zone_offset_ms)
    }

    /// The monotonic clock as scripts see it.
    pub fn monotonic_ms(&self) -> f64 {
        self.recorded_clock().map_or_else(|| self.host.monotonic_ns() as f64 / 1e6, |_| 0.0)
    }
}

impl Scope<'_> {
    /// To be called before any effect on the host. It ends a rehearsal, and leaves the trace of the call
    /// in `Root::RefusedCall`.
    #[inline]
    pub fn check_effect(&mut self) -> Result<()> {
        if self.is_rehearsing() { self.refuse_effect() } else { Ok(()) }
    }

    #[cold]
    fn refuse_effect(&mut self) -> Result<()> {
        let trace = StackTrace::capture(self, 20, None)?;
        self.set_root_value(Root::RefusedCall, trace.into());
        Err(self.terminate(Termination::Interrupted))
    }
}
