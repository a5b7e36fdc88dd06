//! When an asynchronous run lets its executor do other work.
//!
//! A run on a stack of its own is switched away from at any poll, and nothing touches the engine until it is back.
//! Any other run pauses, at the next place that can.

use core::cell::Cell;

use crate::Vm;

/// A run also yields after this long for each unit of its slice, since collecting and compiling take no fuel.
const MOST_NS_PER_UNIT: u64 = 20;
const LEAST_SLICE_NS: u64 = 1_000_000;

/// Leaves the run's own stack, and returns when the run goes on. Where that is not safe, it returns at once.
pub type Yielder = fn(&Vm);

#[derive(Default)]
pub(crate) struct Yielding {
    yielder: Cell<Option<Yielder>>,
    due_ns: Cell<u64>,
}

impl Yielding {
    pub fn has_own_stack(&self) -> bool {
        !crate::IS_COMPACT && self.yielder.get().is_some()
    }
}

impl Vm {
    /// Makes the run yield after `fuel` more, with no limit to its overdraft.
    #[inline]
    pub fn set_yield(&self, fuel: Option<u32>) {
        let unspent = i64::from(self.ticks.get());
        self.limits.until_yield.set(fuel.map(|fuel| i64::from(fuel) - unspent));
        if let Some(fuel) = fuel {
            let slice_ns = (u64::from(fuel) * MOST_NS_PER_UNIT).max(LEAST_SLICE_NS);
            self.limits.yielding.due_ns.set(self.host.monotonic_ns().saturating_add(slice_ns));
        }
    }

    /// Says how the run leaves its stack, while it has one of its own. The yielder calls `set_yield` when it is back.
    pub fn set_yielder(&self, yielder: Option<Yielder>) {
        self.limits.yielding.yielder.set(yielder);
    }

    pub(crate) fn yield_if_due(&self) {
        let (until_yield, yielding) = (&self.limits.until_yield, &self.limits.yielding);
        let Some(left) = until_yield.get().filter(|_| !crate::IS_COMPACT) else { return };
        let ticks = i64::from(self.ticks.get());
        // The clock is not read at each check of work that is held off.
        if !self.collector.is_held_off.get() && self.host.monotonic_ns() > yielding.due_ns.get() {
            until_yield.set(Some(left.min(-1 - ticks)));
        } else if left + ticks >= 0 {
            return;
        }
        if let Some(yielder) = yielding.yielder.get() {
            yielder(self);
        }
    }
}
