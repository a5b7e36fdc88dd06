//! Time, fuel and depth.
//!
//! All work counts down one counter, `ticks`. When it goes negative, [`Vm::poll`] moves a new slice
//! of fuel into it and looks at the interrupt flag and the clock. So the hot check is one subtraction,
//! in every tier, and fuel is repeatable.

use core::cell::Cell;
use core::ops::Range;
use core::sync::atomic::{AtomicBool, Ordering};

use ferrite_js_arena::sync::Arc;
use ferrite_js_arena::{Job, JobAllocator, Reach, Scratch, Stop};

use super::yielding::Yielding;
use crate::{Result, Root, Scope, StackTrace, Termination, Throw, Value, Vm, range_error};

/// A compiler builds its state on the native stack before it first checks its depth, which takes this much more than is kept
/// back between two checks.
const STACK_TO_START_JOB: usize = 640 * size_of::<usize>();
/// The most fuel that is spent between two looks at the clock.
const SLICE: i64 = 20_000;

pub(crate) struct Limits {
    /// Fuel that is not in `ticks`; negative once overdrawn.
    fuel: Cell<Option<i64>>,
    /// If set, running out of fuel pauses, and native frames may overdraw by this much first.
    overdraft: Cell<Option<u32>>,
    /// If set, the run pauses after this much more fuel, or as soon after that as it can.
    pub until_yield: Cell<Option<i64>>,
    deadline_ns: Cell<Option<u64>>,
    /// Whether it was the deadline, and not the flag, that last interrupted a run.
    was_late: Cell<bool>,
    pub yielding: Yielding,
    pub interrupt: Arc<AtomicBool>,
    /// Set by a long collection: the next check also looks at the clock.
    clock_is_due: Cell<bool>,
    /// All that has ever been put in `ticks`, less what was taken out unspent.
    issued: Cell<i64>,
}

impl Limits {
    /// It does not swap, which some processors do under a lock that an interrupt handler cannot take. A second request that
    /// comes in between is one with the first.
    #[inline]
    fn take_interrupt(&self) -> bool {
        let is_requested = self.interrupt.load(Ordering::Relaxed);
        if is_requested {
            self.interrupt.store(false, Ordering::Relaxed);
        }
        is_requested
    }

    pub fn new(interrupt: Arc<AtomicBool>) -> Self {
        let (fuel, overdraft, until_yield, deadline_ns, clock_is_due, issued) = Default::default();
        let (was_late, yielding) = Default::default();
        Self {
            fuel,
            overdraft,
            until_yield,
            deadline_ns,
            was_late,
            yielding,
            interrupt,
            clock_is_due,
            issued,
        }
    }
}

/// What `poll` found.
#[derive(PartialEq, Eq)]
pub(crate) enum Poll {
    Continue,
    /// The fuel is spent, and no native frame is in the way.
    Pause,
}

impl Vm {
    /// Sets the fuel. With an `overdraft`, a run that spends it pauses; otherwise it ends.
    pub fn set_fuel(&self, fuel: Option<u64>, overdraft: Option<u32>) {
        self.limits.fuel.set(fuel.map(|fuel| fuel.min(i64::MAX as u64) as i64));
        self.limits.overdraft.set(overdraft);
        self.replace_ticks(0);
    }

    /// Changes `ticks` by something other than work.
    fn replace_ticks(&self, ticks: i32) {
        self.limits.issued.update(|issued| issued + i64::from(ticks) - i64::from(self.ticks.replace(ticks)));
    }

    /// The fuel that all runs so far have used, whether or not it was limited.
    #[inline]
    pub fn work_done(&self) -> u64 {
        (self.limits.issued.get() - i64::from(self.ticks.get())).max(0) as u64
    }

    /// Undoes the last `units` of work.
    pub(crate) fn give_back(&self, units: u64) {
        self.ticks.update(|ticks| ticks.saturating_add_unsigned(units.min(i32::MAX as u64) as u32));
    }

    /// Changes only whether a run that spends its fuel pauses.
    #[inline]
    pub fn set_overdraft(&self, overdraft: Option<u32>) {
        self.set_fuel(self.remaining_fuel(), overdraft);
    }

    /// Whether no limit is set and no interrupt is waiting, so that a new run need not look at them first.
    #[inline]
    pub fn is_unlimited(&self) -> bool {
        let limits = &self.limits;
        limits.fuel.get().or(limits.until_yield.get()).is_none()
            && limits.overdraft.get().is_none()
            && limits.deadline_ns.get().is_none()
            && !limits.interrupt.load(Ordering::Relaxed)
    }

    pub fn remaining_fuel(&self) -> Option<u64> {
        self.limits.fuel.get().map(|fuel| (fuel + i64::from(self.ticks.get())).max(0) as u64)
    }

    /// Goes back to an earlier `remaining_fuel`, after work that a cache could have saved.
    pub(crate) fn refund_fuel(&self, earlier: Option<u64>) {
        // An overdraft is not forgiven.
        if earlier.is_some_and(|fuel| fuel > 0) {
            self.set_fuel(earlier, self.limits.overdraft.get());
        }
    }

    /// Whether a run that may pause has spent its fuel. The job loop asks between jobs.
    pub fn should_pause(&self) -> bool {
        (self.limits.overdraft.get().is_some() && self.remaining_fuel() == Some(0))
            || self.limits.until_yield.get().is_some_and(|left| left + i64::from(self.ticks.get()) <= 0)
    }

    /// Sets the deadline, on the host's monotonic clock.
    pub fn set_deadline_ns(&self, deadline: Option<u64>) {
        self.limits.deadline_ns.set(deadline);
    }

    /// Whether it was the deadline that last interrupted a run.
    pub fn was_late(&self) -> bool {
        self.limits.was_late.get()
    }

    /// Setting this flag ends the current run, which clears it.
    pub fn interrupt_flag(&self) -> &Arc<AtomicBool> {
        &self.limits.interrupt
    }

    /// Accounts for work, in units of roughly ten nanoseconds, and ends the run if a limit says so.
    #[inline]
    pub fn charge(&self, units: u32) -> Result<()> {
        self.spend_later(units);
        if self.ticks.get() < 0 { self.poll(false).map(|_| ()) } else { Ok(()) }
    }

    /// Charges for going over `count` bytes, code units or elements in a tight loop.
    #[inline]
    pub fn charge_bulk(&self, count: usize) -> Result<()> {
        self.charge((count / 16).min(1 << 30) as u32)
    }

    /// Shows `work` the stretches of a range of items in order, and between them ends the run if it is interrupted.
    #[inline]
    pub fn in_stretches(
        &self,
        items: Range<u32>,
        item_size: u32,
        mut work: impl FnMut(Range<u32>),
    ) -> Result<()> {
        const STRETCH_BYTES: u32 = 4 << 20;
        let mut start = items.start;
        loop {
            let end = items.end.min(start.saturating_add(STRETCH_BYTES / item_size));
            work(start..end);
            if end == items.end {
                return Ok(());
            }
            self.yield_if_due();
            self.check_interrupt_unless_held_off()?;
            start = end;
        }
    }

    /// Accounts for work, and leaves acting on it to the next check.
    #[inline]
    pub fn spend_later(&self, units: u32) {
        self.ticks.set(self.ticks.get().saturating_sub_unsigned(units).max(i32::MIN / 2));
    }

    /// For collecting and compiling, which take time but no fuel, since they depend on the tier.
    pub fn check_clock_soon(&self) {
        if !self.limits.clock_is_due.replace(true) {
            let unspent = self.ticks.get().max(0);
            self.replace_ticks(self.ticks.get() - unspent);
            for budget in [&self.limits.fuel, &self.limits.until_yield] {
                budget.set(budget.get().map(|fuel| fuel.saturating_add(i64::from(unspent))));
            }
        }
    }

    fn is_late(&self) -> bool {
        self.limits.deadline_ns.get().is_some_and(|deadline| self.host.monotonic_ns() >= deadline)
    }

    /// Whether the next check will end the run. Work that the run can do without, such as compiling, then stops.
    pub fn is_interrupt_due(&self) -> bool {
        self.limits.interrupt.load(Ordering::Relaxed) || self.is_late()
    }

    /// Ends the run if the interrupt flag or the deadline says so.
    pub fn check_interrupt(&self) -> Result<()> {
        let limits = &self.limits;
        limits.clock_is_due.set(false);
        let is_late = self.is_late();
        if is_late || limits.take_interrupt() {
            limits.was_late.set(is_late);
            return Err(self.terminate(Termination::Interrupted));
        }
        Ok(())
    }

    /// Work that is held off is given up, and the interrupt waits for whoever does it again.
    #[cold]
    fn check_interrupt_unless_held_off(&self) -> Result<()> {
        match self.collector.is_held_off.get() {
            true if self.is_interrupt_due() => {
                self.check_clock_soon();
                Err(self.terminate(Termination::Interrupted))
            }
            true => Ok(()),
            false => self.check_interrupt(),
        }
    }

    #[cold]
    pub(crate) fn poll(&self, can_pause: bool) -> Result<Poll> {
        #[cfg(feature = "debug")]
        self.offer_sample();
        self.poll_limits(can_pause)
    }

    /// As `poll`, where the engine may not know which frame is running.
    #[cold]
    pub(crate) fn poll_limits(&self, can_pause: bool) -> Result<Poll> {
        self.yield_if_due();
        if self.running.isolated_until.get().is_some_and(|least| self.ticks.get() < least) {
            return Err(self.terminate(Termination::Interrupted));
        } else if self.collector.is_held_off.get() {
            return Ok(Poll::Continue);
        }
        self.check_interrupt()?;
        let left = |budget: &Cell<Option<i64>>| budget.get().map(|fuel| fuel + i64::from(self.ticks.get()));
        let (fuel, until_yield) = (left(&self.limits.fuel), left(&self.limits.until_yield));
        // With no stack of its own, a yield that is due waits for the next place that can pause, if there is one.
        let pauses_to_yield = !self.limits.yielding.has_own_stack();
        let before_yield =
            until_yield.filter(|&left| left >= 0 || (pauses_to_yield && self.running.can_pause.get()));
        let slice = fuel.unwrap_or(SLICE).min(before_yield.unwrap_or(SLICE)).clamp(0, SLICE);
        // Until the debugger has had its turn, every check polls.
        #[cfg(feature = "debug")]
        let slice = if self.debugging.take_request() { 0 } else { slice.min(SLICE - self.sampling.jitter()) };
        self.replace_ticks(slice as i32);
        self.limits.fuel.set(fuel.map(|fuel| fuel - slice));
        self.limits.until_yield.set(until_yield.map(|left| left - slice));
        let fuel = fuel.unwrap_or(0);
        match self.limits.overdraft.get() {
            _ if fuel >= 0 && can_pause && pauses_to_yield && until_yield.is_some_and(|left| left < 0) => {
                Ok(Poll::Pause)
            }
            _ if fuel >= 0 => Ok(Poll::Continue),
            Some(_) if can_pause => Ok(Poll::Pause),
            Some(overdraft) if -fuel <= i64::from(overdraft) => Ok(Poll::Continue),
            _ => Err(self.terminate(Termination::OutOfFuel)),
        }
    }
}

impl<'s> Scope<'s> {
    /// To be called at each level of any native recursion whose depth a script controls.
    #[inline]
    pub fn check_depth(&mut self) -> Result<()> {
        if self.is_native_stack_short() || self.roots.is_nearly_full() {
            Err(self.stack_overflow())
        } else {
            Ok(())
        }
    }

    /// Runs a small piece of work whose timing depends on the caches, so that fuel does not.
    pub fn without_fuel<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let (fuel, ticks, issued) = (self.limits.fuel.take(), self.ticks.get(), self.limits.issued.get());
        let result = work(self);
        self.limits.fuel.set(fuel);
        self.ticks.set(ticks);
        self.limits.issued.set(issued);
        if self.limits.clock_is_due.take() {
            self.check_clock_soon();
        }
        result
    }

    /// Does a little work after a limit was met, from the memory that is held back, with nothing collected.
    pub fn past_limits<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Option<T> {
        let (termination, was_held_off) = (self.termination.take(), self.collector.is_held_off.replace(true));
        let (reach, until_yield) = (self.cells.blocks().reach_of_cells(), self.limits.until_yield.take());
        self.cells.set_reach(Reach::Whole);
        let result = self.without_fuel(work);
        self.cells.set_reach(reach);
        self.limits.until_yield.set(until_yield);
        self.collector.is_held_off.set(was_held_off);
        self.termination.set(termination);
        result.ok()
    }

    /// Fills `Root::TraceAtLimit`, before the first frame is unwound.
    #[cold]
    pub(crate) fn note_trace_at_limit(&mut self) {
        if self.root_value(Root::TraceAtLimit).is_undefined() {
            // The host keeps their description in the global heap, which is smaller still.
            let limit = if self.cells.blocks().is_tiny() { 3 } else { StackTrace::DEFAULT_LIMIT };
            let trace = self.past_limits(|cx| StackTrace::capture(cx, limit, None));
            self.set_root_value(Root::TraceAtLimit, trace.map_or(Value::NULL, Value::from));
        }
    }

    #[cold]
    pub fn stack_overflow(&mut self) -> Throw {
        self.embedding.rehearsal.has_stack_overflowed.set(true);
        range_error!(self, "too much recursion")
    }

    /// Scratch memory and limits for a piece of work. It does not borrow the scope.
    pub fn job(&self) -> EngineJob<'s> {
        EngineJob { vm: self.vm(), scratch: Scratch::new(self.vm().cells.blocks()) }
    }

    /// Turns the reason why a job stopped into the engine's own error.
    #[cold]
    pub fn stopped(&mut self, stop: Stop) -> Throw {
        match stop {
            Stop::OutOfMemory => self.terminate(Termination::OutOfMemory),
            Stop::TooDeep => self.stack_overflow(),
            // `charge` has already said which limit it was.
            Stop::Interrupted => self.rethrow(),
        }
    }

    /// Runs `work` as a job. If scratch memory runs short, it makes room and tries again.
    pub fn run_job<T>(
        &mut self,
        mut work: impl FnMut(&mut Self, &EngineJob<'s>) -> core::result::Result<T, Stop>,
    ) -> Result<T> {
        if !self.has_native_stack(STACK_TO_START_JOB) {
            return Err(self.stack_overflow());
        }
        let mut attempt = |cx: &mut Self| {
            let job = cx.job();
            work(cx, &job)
        };
        let mut unless_short =
            |cx: &mut Self| Some(attempt(cx)).filter(|it| !matches!(it, Err(Stop::OutOfMemory)));
        let result = unless_short(self).map_or_else(|| self.make_room_for(&mut unless_short), Ok)?;
        result.map_err(|stop| self.stopped(stop))
    }
}

/// A [`Job`] under an engine's limits.
pub struct EngineJob<'s> {
    vm: &'s Vm,
    scratch: Scratch<'s>,
}

impl Job for EngineJob<'_> {
    fn allocator(&self) -> JobAllocator<'_> {
        &self.scratch
    }

    fn check_depth(&self) -> core::result::Result<(), Stop> {
        if self.vm.is_native_stack_short() { Err(Stop::TooDeep) } else { Ok(()) }
    }

    fn charge(&self, units: u32) -> core::result::Result<(), Stop> {
        self.vm.charge(units).map_err(|_| Stop::Interrupted)
    }
}
