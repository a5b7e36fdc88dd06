//! The table through which all code is called, at the start of the code space.
//!
//! A call's target is an index into it, and is masked before it is used. So whoever keeps targets holds no address
//! of code, and a wrong one can only lead to some entry, or fault.

use alloc::vec::Vec;
use core::num::NonZeroU32;

use crate::assembler::{Assembler, Placement};
use crate::code_space::CodeSpace;

pub const GATE_BYTES: u32 = 8;
/// The table takes at most this part of the code space.
const SHARE: u32 = 32;

pub struct Gates {
    count: u32,
    /// The first that has never been used.
    next: u32,
    free: Vec<NonZeroU32>,
}

impl Gates {
    /// Takes the table's room from a space that is still empty.
    pub fn new(space: &mut CodeSpace) -> Option<Self> {
        let count = 1 << (space.capacity() / SHARE / GATE_BYTES).checked_ilog2()?;
        space.allocate_hot(count * GATE_BYTES, GATE_BYTES, Some(0))?;
        Some(Self { count, next: 1, free: Vec::new() })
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
pub fn point(gate: NonZeroU32, offset: u32, asm: &mut Assembler, space: &mut CodeSpace) {
    asm.clear();
    let target = asm.placed_label(offset);
    asm.table_entry(target);
    space.write(asm, Placement { hot: gate.get() * GATE_BYTES, cold: 0 });
}
