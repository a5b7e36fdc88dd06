//! The table through which all code is called, at the start of the code space.
//!
//! A call's target is an index into it, and is masked before it is used. So whoever keeps targets holds no address
//! of code, and a wrong one can only lead to some entry, or fault.

use alloc::vec::Vec;
use core::num::NonZeroU32;

use crate::code_space::CodeSpace;
use crate::{Assembler, Placement};

/// The code space has a gate for at most every so many bytes.
const BYTES_PER_GATE: u32 = 256;

pub struct Gates {
    count: u32,
    /// The first that has never been used.
    next: u32,
    free: Vec<NonZeroU32>,
}

impl Gates {
    /// The table for a code space of `capacity` bytes.
    pub fn new(capacity: u32) -> Option<Self> {
        let count = 1 << (capacity / BYTES_PER_GATE).checked_ilog2()?;
        Some(Self { count, next: 1, free: Vec::new() })
    }

    pub fn bytes<A: Assembler>(&self) -> u32 {
        self.count * A::TABLE_ENTRY_BYTES
    }

    pub fn mask(&self) -> u32 {
        self.count - 1
    }

    pub fn take(&mut self) -> Option<NonZeroU32> {
        self.free.pop().or_else(|| {
            let gate = NonZeroU32::new(self.next).filter(|gate| gate.get() < self.count)?;
            self.next += 1;
            Some(gate)
        })
    }

    pub fn give_back(&mut self, gate: NonZeroU32) {
        self.free.push(gate);
    }
}

/// Makes `gate` lead to the code at `offset`.
pub fn point<A: Assembler>(gate: NonZeroU32, offset: u32, asm: &mut A, space: &mut CodeSpace) {
    asm.clear();
    let target = asm.placed_label(offset);
    asm.table_entry(target);
    space.write(asm, Placement { hot: gate.get() * A::TABLE_ENTRY_BYTES, cold: 0 });
}
