//! The JIT's memory: its code, its records, and the compilers' working space.
//!
//! All of it comes from the emitter or the global allocator, and the compilers cannot stop half way. So it is
//! estimated, from above, and work is declined before it starts unless both the budget and the allocator have
//! that much. Unless the JIT has a limit of its own, the estimate is counted against the engine's.

use ferrite_js_vm::{Code, Vm, global_heap};

use super::Tiers;
use crate::ir::{BYTES_PER_WEIGHT, SLACK};

/// The JIT may take this part of the engine's limit.
const SHARE: usize = 4;
/// A function's analysis and profile, for each byte of its bytecode and besides.
const BYTES_PER_BYTECODE: usize = 16;
const BYTES_PER_FUNCTION: usize = 128 * size_of::<usize>();
/// Analysing a function, or lowering one of its switches, takes this many times what its records do.
const PEAK_OF_RECORDS: usize = 4;

pub fn size_of_records(vm: &Vm, code: Code<'_>) -> usize {
    BYTES_PER_FUNCTION + BYTES_PER_BYTECODE * code.unit(vm).code().len()
}

impl Tiers {
    fn held_bytes(&self) -> usize {
        self.tables.borrow().size() + self.regexp_bytes.get()
    }

    pub(super) fn budget(&self, vm: &Vm) -> usize {
        self.settings.memory_limit.unwrap_or(vm.cells().blocks().capacity_bytes() as usize / SHARE)
    }

    /// How many more bytes the JIT may take.
    pub(super) fn room(&self, vm: &Vm) -> usize {
        let (left, blocks) = (self.budget(vm).saturating_sub(self.held_bytes()), vm.cells().blocks());
        match self.settings.memory_limit {
            Some(_) => left,
            None => left.min((blocks.capacity_bytes() - blocks.used_bytes()) as usize / 2),
        }
    }

    pub(super) fn has_room_for_records(&self, vm: &Vm, code: Code<'_>) -> bool {
        self.can_take(vm, PEAK_OF_RECORDS * size_of_records(vm, code))
    }

    pub(super) fn can_take(&self, vm: &Vm, bytes: usize) -> bool {
        bytes <= self.room(vm) && self.can_allocate(bytes)
    }

    pub(super) fn can_trace(&self) -> bool {
        self.can_allocate(0)
    }

    /// Whether the global heap has room for an emitter that has kept no working space from earlier code.
    pub(super) fn can_emit(&self, function: &ferrite_js_mir::Function) -> bool {
        const BYTES_PER_VALUE: usize = 128 + 16 * size_of::<usize>();
        self.can_allocate(BYTES_PER_VALUE * function.value_count())
    }

    fn can_allocate(&self, bytes: usize) -> bool {
        global_heap::probe(bytes + SLACK + self.tables.borrow().next_growth()).is_ok()
    }

    /// The weight of the largest graph that can be compiled now. The working space of earlier ones is used again,
    /// and some of the budget is always left for code.
    pub(super) fn most_weight(&self, vm: &Vm) -> usize {
        let space = self.room(vm) + self.tables.borrow().working_bytes;
        space.min(self.budget(vm) / 4 * 3).saturating_sub(SLACK) / BYTES_PER_WEIGHT
    }

    /// After anything that has changed what the JIT holds.
    pub(super) fn charge_memory(&self, vm: &Vm) {
        if self.settings.memory_limit.is_none() {
            vm.cells().blocks().hold_elsewhere(self.held_bytes());
        }
    }
}
