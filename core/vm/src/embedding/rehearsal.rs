//! A *rehearsal* is a run that must be repeatable, because an image is made from it. The clock and
//! randomness give recorded values, and any effect on the host ends the run.

use alloc::vec::Vec;
use core::cell::{Cell, RefCell};

use crate::{Result, Root, Scope, StackTrace, Termination, Vm, global_heap};

/// All that a rehearsal learns from outside.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Recording {
    pub now_ms: f64,
    pub random_seed: u64,
    pub time_zone: RecordedZone,
    /// Whether the sources first ran in a release that ignored locales, as they then must again.
    pub ignores_locales: bool,
}

/// As much of a time zone as a rehearsal asked about. All is in milliseconds.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct RecordedZone {
    /// The offset before the first change.
    pub first_offset: f64,
    /// In order: an instant, and the offset from then on.
    pub changes: Vec<[f64; 2]>,
}

impl RecordedZone {
    fn offset_at(&self, utc_ms: f64) -> f64 {
        let earlier = &self.changes[..self.changes.partition_point(|&[instant, _]| instant <= utc_ms)];
        earlier.last().map_or(self.first_offset, |&[_, offset]| offset)
    }
}

/// What a rehearsal used.
#[derive(Clone, Debug, Default)]
pub struct Readings {
    pub clock: bool,
    pub randomness: bool,
    /// The recording, with what the host said of its time zone; `None` if that was too much to keep.
    pub recording: Option<Recording>,
}

#[derive(Default)]
pub(crate) struct Rehearsal {
    is_on: Cell<bool>,
    recording: RefCell<Option<Recording>>,
    /// The first time, the host is asked about the time zone, and its answers join the recording.
    is_first: Cell<bool>,
    has_lost_answers: Cell<bool>,
    has_read_clock: Cell<bool>,
    pub has_stack_overflowed: Cell<bool>,
    pub compiles_eagerly: bool,
}

impl Vm {
    pub fn begin_rehearsal(&self, recording: Recording, is_first: bool) {
        self.random_state.set(recording.random_seed);
        self.embedding.rehearsal.recording.replace(Some(recording));
        self.embedding.rehearsal.is_first.set(is_first);
        self.embedding.rehearsal.is_on.set(true);
    }

    /// Suspends and resumes a rehearsal, for the module loader.
    pub fn set_rehearsing(&self, is_on: bool) {
        self.embedding.rehearsal.is_on.set(is_on);
    }

    /// Whether any script has run out of stack, which it may have caught. What it did next depends on the
    /// size of the stacks.
    pub fn has_stack_overflowed(&self) -> bool {
        self.embedding.rehearsal.has_stack_overflowed.get()
    }

    /// From now on, inner functions are compiled with their top level.
    pub fn compile_eagerly(&mut self) {
        self.embedding.rehearsal.compiles_eagerly = true;
    }

    /// Goes back to the host's clock, and to fresh randomness.
    pub fn end_rehearsal(&self) -> Readings {
        self.embedding.rehearsal.is_on.set(false);
        let state = self.random_state.replace(self.host.random_seed());
        let mut recording = self.embedding.rehearsal.recording.take().unwrap_or_default();
        let changes = &mut recording.time_zone.changes;
        ferrite_js_arena::sort_by(changes, |left, right| left[0].total_cmp(&right[0]));
        changes.dedup_by_key(|&mut [_, offset]| offset);
        Readings {
            clock: self.embedding.rehearsal.has_read_clock.take(),
            randomness: recording.random_seed != state,
            recording: (!self.embedding.rehearsal.has_lost_answers.take()).then_some(recording),
        }
    }

    #[inline]
    pub fn is_rehearsing(&self) -> bool {
        self.embedding.rehearsal.is_on.get()
    }

    /// See [`Recording::ignores_locales`].
    pub(crate) fn ignores_locales(&self) -> bool {
        let recording = &self.embedding.rehearsal.recording;
        self.is_rehearsing() && recording.borrow().as_ref().is_some_and(|recording| recording.ignores_locales)
    }

    /// What does the methods that depend on a locale, if this build has `Intl`.
    #[cfg(feature = "temporal")]
    pub fn localizer(&self) -> Option<crate::library::Localizer> {
        self.library.localizer().filter(|_| !self.ignores_locales())
    }

    fn read_recorded_clock(&self, read: impl FnOnce(&mut Recording) -> f64) -> Option<f64> {
        let mut recording = self.is_rehearsing().then(|| self.embedding.rehearsal.recording.borrow_mut())?;
        self.embedding.rehearsal.has_read_clock.set(true);
        recording.as_mut().map(read)
    }

    /// The date as scripts see it.
    pub fn now_ms(&self) -> f64 {
        self.read_recorded_clock(|recording| recording.now_ms).unwrap_or_else(|| self.host.now_ms())
    }

    /// The time zone as scripts see it.
    pub fn time_zone_offset_ms(&self, utc_ms: f64) -> f64 {
        let read = |Recording { time_zone, .. }: &mut Recording| {
            if !self.embedding.rehearsal.is_first.get() {
                return time_zone.offset_at(utc_ms);
            }
            let (answer, answers) = ([utc_ms, self.host.time_zone_offset_ms(utc_ms)], &mut time_zone.changes);
            let has_room = size_of_val(&answers[..]) < self.cells.blocks().capacity_bytes() as usize;
            if answers.last() != Some(&answer) && !(has_room && global_heap::push(answers, answer).is_ok()) {
                self.embedding.rehearsal.has_lost_answers.set(true);
            }
            answer[1]
        };
        self.read_recorded_clock(read).unwrap_or_else(|| self.host.time_zone_offset_ms(utc_ms))
    }

    /// The monotonic clock as scripts see it.
    pub fn monotonic_ms(&self) -> f64 {
        self.read_recorded_clock(|_| 0.0).unwrap_or_else(|| match self.host.monotonic_ns() {
            crate::unanswered::CLOCK => 0.0,
            now_ns => now_ns as f64 / 1e6,
        })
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
