//! The limits on time, and what is known of a run that a limit has stopped.

use alloc::vec::Vec;
use core::cell::Cell;
use core::time::Duration;

use ferrite_js_vm::{Root, Scope, StackTrace, Termination, Value, Vm, unanswered};

use crate::report::describe_trace;
use crate::state::State;
use crate::{Engine, Error, Exception, Frame, MemoryUse, Result};

/// Why a limit ended a run, and where the script was.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stop {
    /// Which limit it was.
    pub limit: Limit,
    /// The calls that were in progress, innermost first. There are none if the run was waiting.
    pub frames: Vec<Frame>,
    /// For [`Limit::Memory`], what held the memory.
    pub memory: Option<MemoryUse>,
}

/// What can end a run from outside.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Limit {
    /// [`Engine::set_timeout`]. The error is [`Error::Interrupted`].
    Timeout,
    /// [`Engine::set_running_limit`]. The error is [`Error::Interrupted`].
    RunningTime,
    /// An [`InterruptHandle`](crate::InterruptHandle). The error is [`Error::Interrupted`].
    Interrupt,
    /// [`Engine::set_fuel`].
    Fuel,
    /// The memory limit.
    Memory,
}

/// An engine's limits on time, and the time that it has used.
#[derive(Default)]
pub(crate) struct Timing {
    pub timeout_ns: Cell<Option<u64>>,
    pub running_limit_ns: Cell<Option<u64>>,
    /// Whether the deadline that is set is for running time.
    is_deadline_for_running: Cell<bool>,
    /// While time is measured: the total, and when the engine last began to run.
    used_ns: Cell<Option<u64>>,
    since_ns: Cell<u64>,
}

pub(crate) fn nanoseconds(duration: Duration) -> u64 {
    u64::try_from(duration.as_nanos()).unwrap_or(u64::MAX)
}

pub(crate) fn now_ns(vm: &Vm) -> Result<u64> {
    Some(vm.host.monotonic_ns()).filter(|&now_ns| now_ns != unanswered::CLOCK).ok_or(Error::NoClock)
}

impl Timing {
    #[inline]
    pub fn needs_clock(&self) -> bool {
        self.timeout_ns.get().is_some() | self.running_limit_ns.get().is_some() | self.used_ns.get().is_some()
    }

    /// Starts the limits of a call from outside that does not wait.
    pub fn begin(&self, vm: &Vm) -> Result<()> {
        let now_ns = if self.needs_clock() { now_ns(vm)? } else { 0 };
        let after = |limit: &Cell<Option<u64>>| limit.get().map(|limit_ns| now_ns.saturating_add(limit_ns));
        self.since_ns.set(now_ns);
        self.set_deadlines(vm, after(&self.timeout_ns), after(&self.running_limit_ns));
        Ok(())
    }

    pub fn set_deadlines(&self, vm: &Vm, timeout_ns: Option<u64>, running_ns: Option<u64>) {
        let first_ns = timeout_ns.into_iter().chain(running_ns).min();
        self.is_deadline_for_running.set(first_ns != timeout_ns);
        vm.set_deadline_ns(first_ns);
    }

    /// The engine runs again, after it has yielded.
    #[cfg(has_fibers)]
    pub fn restart_meter(&self, vm: &Vm) {
        self.since_ns.set(vm.host.monotonic_ns());
    }

    #[inline]
    pub fn stop_meter(&self, vm: &Vm) {
        if let Some(used_ns) = self.used_ns.get() {
            self.used_ns.set(Some(used_ns + vm.host.monotonic_ns().saturating_sub(self.since_ns.get())));
        }
    }

    #[cfg(feature = "image")]
    pub fn copy_settings(&self, other: &Self) {
        self.timeout_ns.set(other.timeout_ns.get());
        self.running_limit_ns.set(other.running_limit_ns.get());
        self.used_ns.set(other.used_ns.get());
    }
}

impl Stop {
    #[cfg(feature = "async")]
    pub(crate) fn while_waiting(limit: Limit) -> Self {
        Self { limit, frames: Vec::new(), memory: None }
    }

    /// Describes the limit that is ending the run.
    #[cold]
    pub(crate) fn describe(cx: &mut Scope<'_>) -> Self {
        let limit = match cx.termination() {
            Some(Termination::OutOfMemory) => Limit::Memory,
            Some(Termination::OutOfFuel) => Limit::Fuel,
            _ if !cx.was_late() => Limit::Interrupt,
            _ if State::of(cx).timing.is_deadline_for_running.get() => Limit::RunningTime,
            _ => Limit::Timeout,
        };
        let memory = (limit == Limit::Memory).then(|| cx.memory_use());
        let cx = &mut cx.nested();
        let (trace, mut exception) = (cx.root(cx.root_value(Root::TraceAtLimit)), Exception::default());
        cx.set_root_value(Root::TraceAtLimit, Value::UNDEFINED);
        if let Some(trace) = StackTrace::from_value(cx, trace) {
            cx.past_limits(|cx| describe_trace(cx, trace, &mut exception));
        }
        // It is kept and then cloned, so a small global heap cannot spare the excerpts.
        for place in exception.frames.iter_mut().filter_map(|frame| frame.place.as_mut()) {
            if ferrite_js_vm::IS_COMPACT {
                (place.text_before, place.text_after) = Default::default();
            }
        }
        Self { limit, frames: exception.frames, memory }
    }
}

impl<Threads> Engine<Threads> {
    /// Limits the time of each later call that runs code, waiting included; `None`, the default, lifts the limit. With
    /// no operating system, the host has to implement [`Host::monotonic_ns`](crate::Host::monotonic_ns), or each
    /// such call fails with [`Error::NoClock`].
    pub fn set_timeout(&mut self, timeout: Option<Duration>) {
        State::of(&self.vm).timing.timeout_ns.set(timeout.map(nanoseconds));
    }

    /// As [`set_timeout`](Self::set_timeout), but only the time that a call's own code runs counts: not its waiting
    /// for futures, timers, its executor or other calls.
    pub fn set_running_limit(&mut self, limit: Option<Duration>) {
        State::of(&self.vm).timing.running_limit_ns.set(limit.map(nanoseconds));
    }

    /// Starts to add up [`time_used`](crate::Context::time_used), from zero. Each call from outside then reads the
    /// clock twice.
    pub fn measure_time(&mut self) {
        State::of(&self.vm).timing.used_ns.set(Some(0));
    }

    /// The latest time that a limit ended a run: which limit it was, and the script's stack.
    pub fn last_stop(&self) -> Option<Stop> {
        State::of(&self.vm).last_stop.borrow().clone()
    }
}

impl crate::Context {
    /// How long this engine has run since [`Engine::measure_time`], if that was called. Waiting does not count, and
    /// neither does the call in progress.
    pub fn time_used(&self) -> Option<Duration> {
        State::of(self.vm()).timing.used_ns.get().map(Duration::from_nanos)
    }
}
