//! A register allocator for native emitters: one linear scan over the blocks in layout order.
//!
//! The emitter describes its code as a [`Program`] of steps, each a machine instruction or a short
//! sequence. The [`Allocator`] then says where each operand is, and which moves to make before each
//! step and on each edge.
//!
//! - A live value is in a register, in its stack slot, or in both. It is stored only when it is
//!   evicted, and reloaded only when it is needed. A constant has no slot: it is made again.
//! - The first edge into a block fixes where its values are, and later edges move them there. Hot
//!   blocks come first, so a cold path pays for its own spills and for rejoining.
//! - The value to evict is the one whose next hot use is farthest. On the way into a loop, what the
//!   loop has no room for is stored and what it uses is loaded.

#[cfg(any(debug_assertions, test))]
mod check;
mod edges;
mod liveness;
mod moves;
mod program;
mod registers;
mod scan;
mod slots;

use alloc::vec::Vec;

use crate::operand::Span;
use crate::{Block, Function, Value};
use liveness::Liveness;
pub use moves::{Location, Move, sequence_moves};
pub use program::{Need, Output, Program, Reuse, Step};
pub use registers::{Class, Register, RegisterFile, RegisterSet};
use scan::{Scan, State};

#[derive(Clone, Copy, Debug)]
struct StepAllocation {
    moves: Span,
    result: Option<Register>,
    surviving: RegisterSet,
}

/// The scan's decisions. The first three vectors parallel the program's.
#[derive(Debug, Default)]
struct Allocation {
    steps: Vec<StepAllocation>,
    operands: Vec<Location>,
    edges: Vec<Span>,
    moves: Vec<Move>,
}

/// Allocates registers for its [`program`](Self::program). Keep one, so that its memory is reused.
#[derive(Debug, Default)]
pub struct Allocator {
    /// The code to allocate for. Fill it before [`run`](Self::run), and leave it alone after.
    pub program: Program,
    liveness: Liveness,
    state: State,
    allocation: Allocation,
}

impl Allocator {
    /// Allocates.
    ///
    /// # Panics
    /// If one step needs more registers than the file has.
    pub fn run(&mut self, function: &Function, file: RegisterFile) {
        let Self { program, liveness, state, allocation } = self;
        liveness.compute(function, program);
        Scan { function, file, program, liveness, state, allocation }.run();
        #[cfg(debug_assertions)]
        if let Err(fault) = check::check(self, function, file) {
            panic!("bad register allocation: {fault}\n{function}");
        }
    }

    /// The number of eight-byte stack slots that the code uses.
    pub fn slot_count(&self) -> u32 {
        self.state.slots.count()
    }

    /// The moves to make before a step, in order.
    #[inline]
    pub fn moves_before(&self, step: Step) -> &[Move] {
        &self.allocation.moves[self.allocation.steps[step.index()].moves.range()]
    }

    /// Where a step reads a value, if that is one of its operands.
    #[inline]
    pub fn operand(&self, step: Step, value: Value) -> Option<Location> {
        let mut operands = self.program.steps[step.index()].operands.range();
        let position = operands.find(|&position| self.program.operands[position].value == value)?;
        Some(self.allocation.operands[position])
    }

    /// Where a step puts its result, if it has one.
    #[inline]
    pub fn result(&self, step: Step) -> Option<Register> {
        self.allocation.steps[step.index()].result
    }

    /// The registers whose values outlive a step. A call that declares no clobbers saves these.
    #[inline]
    pub fn surviving(&self, step: Step) -> RegisterSet {
        self.allocation.steps[step.index()].surviving
    }

    /// The target of a step's `nth` edge, and the moves to make on the way, in order. They assume
    /// that the step has not written its result.
    #[inline]
    pub fn edge(&self, step: Step, nth: usize) -> (Block, &[Move]) {
        let position = self.program.steps[step.index()].edges.range().start + nth;
        (self.program.edges[position], &self.allocation.moves[self.allocation.edges[position].range()])
    }

    /// Whether a block, or one after it, reads a value from before it.
    #[inline]
    pub fn is_live_in(&self, block: Block, value: Value) -> bool {
        self.liveness.sets.is_live_in(block, value)
    }
}
