//! The collector: precise, generational through sticky mark bits, and incremental.
//!
//! ```text
//! Idle ──> Marking ──(minor)──> Idle
//!             └──(full)──> Sweeping ──> Releasing ──> Idle
//! ```
//!
//! Allocation pays for a collection in *slices*, and the program runs between them. Nothing moves in a slice. Cells
//! move only when an allocation fails or the host asks, and then all at once: see [`compactor`](super::compactor).

use core::cell::Cell;
use core::ops::Range;

use super::compactor::Movement;
use super::marker::{Marker, Marking};
use super::schedule::Schedule;
use crate::{Config, Result, Scope, Termination, Vm, names};

/// What the collector has done so far.
#[derive(Clone, Copy, Debug, Default)]
pub struct CollectorStats {
    pub collections: u64,
    pub full_collections: u64,
    pub longest_pause_ns: u64,
}

#[derive(Clone, Copy)]
enum Phase {
    Idle,
    Marking(Marking),
    /// With the live bytes that it has found so far.
    Sweeping(u32),
    Releasing,
}

pub(crate) struct Collector {
    pub is_stressed: bool,
    pub stats: Cell<CollectorStats>,
    /// Set while there are references that the collector cannot see; it then only asks for a turn.
    pub is_held_off: Cell<bool>,
    pub is_waiting: Cell<bool>,
    /// The size of the cell for which memory has run out, until that is reported.
    pub(super) refused_size: Cell<u32>,
    pub(super) mark_stack: Range<u32>,
    phase: Cell<Phase>,
    schedule: Cell<Schedule>,
    /// The bytes that were live when marking last ended, and all that had been allocated by then.
    live_bytes: Cell<u32>,
    allocated_by_then: Cell<u64>,
}

/// Sweeping a block is as much work as tracing this many bytes.
const WORK_PER_BLOCK: u32 = 64;
/// The system takes back this many bytes in the time that it takes to trace one.
const RELEASED_PER_WORK: u32 = 8;

impl Collector {
    pub fn new(config: &Config, mark_stack: Range<u32>, capacity: u32) -> Self {
        Self {
            is_stressed: config.gc_stress,
            stats: Cell::default(),
            is_held_off: Cell::new(false),
            is_waiting: Cell::new(false),
            refused_size: Cell::new(0),
            mark_stack,
            phase: Cell::new(Phase::Idle),
            schedule: Cell::new(Schedule::new(capacity, config.gc_slice)),
            live_bytes: Cell::new(0),
            allocated_by_then: Cell::new(0),
        }
    }

    fn is_idle(&self) -> bool {
        matches!(self.phase.get(), Phase::Idle)
    }

    fn reschedule<T>(&self, change: impl FnOnce(&mut Schedule) -> T) -> T {
        let mut schedule = self.schedule.get();
        let result = change(&mut schedule);
        self.schedule.set(schedule);
        result
    }
}

impl Vm {
    /// After marking: whether the cell at `offset` survives.
    pub fn is_live(&self, offset: u32) -> bool {
        offset < names::END || self.cells.is_marked(offset)
    }

    /// The bytes in cells that no collection has found dead.
    pub fn live_bytes(&self) -> u64 {
        let since = self.cells.allocated_bytes() - self.collector.allocated_by_then.get();
        (u64::from(names::END + self.collector.live_bytes.get()) + since)
            .min(self.cells.blocks().occupied_bytes().into())
    }

    /// The bytes that the limit leaves for more cells.
    pub fn free_bytes(&self) -> u64 {
        let blocks = self.cells.blocks();
        u64::from(blocks.capacity_bytes() - blocks.used_bytes() + blocks.occupied_bytes()) - self.live_bytes()
    }

    /// Plans as after a full collection, for a heap that has come from an image.
    pub(crate) fn note_adopted(&self, live_bytes: u32) {
        self.note_live_bytes(live_bytes);
        self.collector.reschedule(|schedule| schedule.end(&self.cells, true, 0));
    }

    /// After a whole sweep that was not the collector's own.
    pub(crate) fn note_live_bytes(&self, bytes: u32) {
        self.collector.live_bytes.set(bytes);
    }
}

impl Scope<'_> {
    /// Frees all garbage, compacts the heap, and gives free memory back to the system.
    pub fn collect_garbage(&mut self) {
        self.pause(|cx| {
            cx.jit().inspect(|jit| jit.trim());
            _ = cx.collect_fully(false);
            cx.compact(Movement::Evacuate);
            if cx.cells.blocks().is_mostly_free() {
                cx.compact(Movement::Slide);
            }
            cx.cells.blocks().release_all();
            cx.release_unused_stack();
        });
    }

    /// Collects sooner, for memory outside the heap that a new cell is about to keep.
    pub(crate) fn note_outside_bytes(&mut self, bytes: usize) {
        self.collector.reschedule(|schedule| schedule.add_outside_bytes(&self.cells, bytes as u64));
        self.collect_if_due(false);
    }

    /// As `collect_garbage`, and leaves no gaps between the blocks that are in use.
    pub(crate) fn pack_heap(&mut self) {
        self.pause(|cx| {
            _ = cx.collect_fully(false);
            cx.compact(Movement::Evacuate);
            cx.compact(Movement::Slide);
        });
    }

    /// Does more and more to free memory, until `attempt` succeeds. Otherwise it ends the run.
    #[cold]
    pub(crate) fn make_room_for<T>(&mut self, attempt: &mut dyn FnMut(&mut Self) -> Option<T>) -> Result<T> {
        let remedies: [fn(&mut Self) -> Result<bool>; _] = [
            |cx| Ok(!cx.collector.is_idle() && cx.finish_collection(true).map(|()| true)?),
            |cx| cx.collect_fully(true).map(|()| true),
            |cx| Ok(cx.compact(Movement::Evacuate)),
            |cx| Ok(cx.compact(Movement::Slide)),
            |cx| {
                let had_code = cx.flush_idle_code() || cx.jit().is_some_and(|jit| jit.release_memory(cx));
                cx.collect_fully(true)?;
                Ok(cx.compact(Movement::Evacuate) | cx.compact(Movement::Slide) | had_code)
            },
        ];
        let mut is_heap_as_collected = true;
        for (index, remedy) in remedies.into_iter().enumerate() {
            // Cells can move only just after a full collection, and a failed attempt may have allocated some.
            let recollect = index > 1 && !is_heap_as_collected;
            let helped = self.pause(|cx| {
                cx.check_interrupt()?;
                recollect.then(|| cx.collect_fully(true)).transpose()?;
                remedy(cx)
            });
            let allocated = self.cells.allocated_bytes();
            if helped.transpose()? == Some(true)
                && let Some(result) = attempt(self)
            {
                return Ok(result);
            }
            is_heap_as_collected = self.cells.allocated_bytes() == allocated
                && self.collector.is_idle()
                && !self.cells.has_remembered();
        }
        Err(self.terminate(Termination::OutOfMemory))
    }

    /// Runs the slice that was held off, if there is one.
    #[inline]
    pub(crate) fn collect_if_waiting(&mut self) {
        if self.collector.is_waiting.get() {
            self.collector.is_waiting.set(false);
            self.collect_if_due(false);
        }
    }

    /// Compiled code that polls still holds offsets in registers, so only an allocation `may_move` cells.
    pub(crate) fn collect_if_due(&mut self, may_move: bool) {
        if self.collector.is_stressed {
            self.pause(|cx| cx.stress(may_move));
        } else if self.cells.handed_out_bytes() >= self.collector.schedule.get().next_slice {
            self.pause(|cx| {
                if cx.collector.is_idle() {
                    cx.begin_collection(cx.collector.schedule.get().is_full_due);
                }
                cx.run_slice(cx.collector.reschedule(|schedule| schedule.next_budget(&cx.cells)));
            });
        }
    }

    /// Most collections are minor. Of the full ones, which are spaced out as the heap grows to keep a run linear, some
    /// take several slices and the others move cells.
    fn stress(&mut self, may_move: bool) {
        let (heap, stats) = (self.cells.blocks().occupied_bytes(), self.collector.stats.get());
        if !self.collector.is_idle() {
            return self.run_slice(heap / 3);
        }
        let is_full = stats.collections.is_multiple_of(u64::from(heap / 2048).max(8));
        self.begin_collection(is_full);
        if is_full && stats.full_collections % 4 == 3 {
            return self.run_slice(heap / 16);
        }
        _ = self.finish_collection(false);
        if is_full && may_move {
            let movements: &[_] = match stats.full_collections % 4 {
                1 => &[Movement::Evacuate, Movement::Slide],
                _ => &[Movement::Scatter],
            };
            movements.iter().for_each(|&movement| _ = self.compact(movement));
        }
    }

    /// Runs some of the collector's work and times it, unless that has to wait.
    fn pause<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> Option<T> {
        if self.collector.is_held_off.get() {
            self.collector.is_waiting.set(true);
            self.check_clock_soon();
            return None;
        } else if self.roots.has_overflowed() {
            return None;
        }
        let started = self.host.monotonic_ns();
        let result = work(self);
        let mut stats = self.collector.stats.get();
        stats.longest_pause_ns = stats.longest_pause_ns.max(self.host.monotonic_ns().saturating_sub(started));
        self.collector.stats.set(stats);
        self.check_clock_soon();
        Some(result)
    }

    /// Frees all that is garbage now, and what only slices of strings keep for little use.
    pub(crate) fn collect_fully(&mut self, is_interruptible: bool) -> Result<()> {
        loop {
            if let Phase::Marking(marking) = self.collector.phase.get() {
                marking.abandon(self);
                self.collector.phase.set(Phase::Idle);
            }
            self.finish_collection(is_interruptible)?;
            self.begin_collection(true);
            self.finish_collection(is_interruptible)?;
            if !self.detach_slices() {
                return Ok(());
            }
        }
    }

    fn finish_collection(&mut self, is_interruptible: bool) -> Result<()> {
        while !self.collector.is_idle() {
            self.run_slice(self.collector.schedule.get().slice.max(1 << 20));
            if is_interruptible && !self.collector.is_idle() {
                self.check_interrupt()?;
            }
        }
        Ok(())
    }

    fn begin_collection(&self, is_full: bool) {
        if is_full {
            // SAFETY: the collector is idle, and this collection ends in a full sweep or starts again.
            unsafe { self.cells.clear_marks() };
        }
        self.collector.reschedule(|schedule| schedule.begin(&self.cells));
        self.collector.phase.set(Phase::Marking(Marking::new(self, is_full)));
    }

    /// Does about `budget` of the collection that is under way.
    fn run_slice(&mut self, mut budget: u32) {
        let (collector, cells) = (&self.collector, &self.cells);
        if let Phase::Marking(marking) = collector.phase.get() {
            let mut marker = Marker::resume(self, marking, budget);
            let is_done = marker.run();
            budget = marker.budget_left();
            collector.phase.set(if is_done {
                self.end_marking(marking.is_full)
            } else {
                Phase::Marking(marker.state)
            });
        }
        if let Phase::Sweeping(live) = collector.phase.get() {
            let live = live + cells.continue_sweep(budget / WORK_PER_BLOCK, collector.is_stressed);
            if cells.is_sweeping() {
                return collector.phase.set(Phase::Sweeping(live));
            }
            collector.live_bytes.set(live);
            cells.blocks().begin_release(Schedule::worth_keeping(cells));
            collector.phase.set(Phase::Releasing);
            budget /= 2;
        }
        if let Phase::Releasing = collector.phase.get()
            && cells.blocks().continue_release(budget.saturating_mul(RELEASED_PER_WORK))
        {
            collector.reschedule(|schedule| schedule.end(cells, true, collector.live_bytes.get()));
            collector.phase.set(Phase::Idle);
        }
    }

    /// Lets go of what lives outside the heap for dead cells, and gives the next phase.
    fn end_marking(&self, is_full: bool) -> Phase {
        let (collector, cells) = (&self.collector, &self.cells);
        self.release_dead_code(is_full);
        self.embedding.host_parts.drop_dead(self, is_full);
        self.clear_unrooted_caches();
        let mut stats = collector.stats.get();
        stats.collections += 1;
        stats.full_collections += u64::from(is_full);
        collector.stats.set(stats);
        let live_bytes = self.live_bytes() as u32 - names::END;
        collector.allocated_by_then.set(cells.allocated_bytes());
        if is_full {
            collector.live_bytes.set(live_bytes);
            // SAFETY: marking has just ended.
            unsafe { cells.begin_sweep(collector.is_stressed) };
            return Phase::Sweeping(0);
        }
        // SAFETY: as above.
        let survivors = unsafe { cells.sweep_young(collector.is_stressed) };
        collector.live_bytes.update(|live| live + survivors);
        collector.reschedule(|schedule| schedule.end(cells, false, survivors));
        Phase::Idle
    }
}
