//! The allocator's input: what each step reads, writes and destroys, and where it can go.

use alloc::vec::Vec;

use super::{Register, RegisterSet};
use crate::bits::refill;
use crate::operand::Span;
use crate::{Block, Function, Value};

/// Names a step of a [`Program`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Step(u32);

impl Step {
    #[inline]
    pub(super) fn index(self) -> usize {
        self.0 as usize
    }
}

/// Where a step can read an operand, from the least demanding to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Need {
    /// Wherever it is, even in a register that the step clobbers: the step reads it first.
    Anywhere,
    /// In a register that the step does not clobber, or in its slot.
    RegisterOrSlot,
    /// In a register that the step does not clobber.
    Register,
}

/// When the result may take an operand's register. Allowing it is what coalesces two-address code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reuse {
    /// The step writes its result before it has finished with this operand.
    Never,
    /// If nothing needs the operand afterwards.
    IfDead,
    /// Also if only the step's edge needs it: the emitter undoes the step on that edge.
    IfRestored,
}

/// What a step writes.
#[derive(Clone, Copy, Debug, Default)]
pub struct Output {
    /// The value that it defines.
    pub result: Option<Value>,
    /// The register that the result arrives in, which must be one of the clobbers.
    pub fixed: Option<Register>,
    /// The registers that it destroys: for a call, the caller-saved ones.
    pub clobbers: RegisterSet,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Operand {
    pub value: Value,
    pub need: Need,
    pub reuse: Reuse,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct StepData {
    pub operands: Span,
    pub edges: Span,
    pub output: Output,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct BlockSteps {
    pub block: Block,
    pub cold: bool,
    pub steps: Span,
}

/// Where a value would best be put.
#[derive(Clone, Copy, Debug)]
pub(super) enum Hint {
    Register(Register),
    /// In the register of the block parameter that it is passed to.
    Parameter(Value),
}

/// Code to allocate for: blocks in the order of a [`Schedule`](crate::Schedule), each a series of
/// steps that ends with its terminator. Give a step's operands and edges, then finish it.
#[derive(Debug, Default)]
pub struct Program {
    pub(super) blocks: Vec<BlockSteps>,
    pub(super) steps: Vec<StepData>,
    pub(super) operands: Vec<Operand>,
    pub(super) edges: Vec<Block>,
    pub(super) hints: Vec<Option<Hint>>,
    /// Each block's index in `blocks`.
    pub(super) positions: Vec<u32>,
    last_step: StepData,
    in_cold_block: bool,
}

impl Program {
    /// Starts an empty program for a function.
    pub fn clear(&mut self, function: &Function) {
        self.blocks.clear();
        self.steps.clear();
        self.operands.clear();
        self.edges.clear();
        refill(&mut self.hints, function.value_count(), None);
        refill(&mut self.positions, function.block_count(), 0);
        self.last_step = StepData::default();
    }

    /// Starts the next block.
    pub fn start_block(&mut self, block: Block, cold: bool) {
        self.positions[block.index()] = self.blocks.len() as u32;
        self.blocks.push(BlockSteps { block, cold, steps: Span::new(self.steps.len(), self.steps.len()) });
        self.in_cold_block = cold;
    }

    /// Adds an operand to the step. A value given twice gets one location, which meets both demands.
    #[inline]
    pub fn operand(&mut self, value: Value, need: Need, reuse: Reuse) {
        let so_far = &mut self.operands[self.last_step.operands.range().end..];
        match so_far.iter_mut().find(|operand| operand.value == value) {
            Some(same) => *same = Operand { value, need: need.max(same.need), reuse: reuse.min(same.reuse) },
            None => self.operands.push(Operand { value, need, reuse }),
        }
    }

    /// Notes the register that a value is wanted in. The first hint for a value counts.
    #[inline]
    pub fn prefer(&mut self, value: Value, register: Register) {
        self.hints[value.index()].get_or_insert(Hint::Register(register));
    }

    /// Adds an edge, to a block without parameters, to the step.
    #[inline]
    pub fn edge(&mut self, target: Block) {
        self.edges.push(target);
    }

    /// Finishes the step.
    #[inline]
    pub fn finish_step(&mut self, output: Output) -> Step {
        self.last_step = StepData {
            operands: Span::new(self.last_step.operands.range().end, self.operands.len()),
            edges: Span::new(self.last_step.edges.range().end, self.edges.len()),
            output,
        };
        self.steps.push(self.last_step);
        self.blocks.last_mut().expect("a step is in a block").steps.end += 1;
        Step(self.steps.len() as u32 - 1)
    }

    /// Adds a whole step that jumps. The moves on its one edge pass the arguments.
    pub fn jump(&mut self, function: &Function, target: Block, arguments: &[Value]) -> Step {
        for (&value, &parameter) in arguments.iter().zip(function.parameters(target)) {
            self.operands.push(Operand { value, need: Need::Anywhere, reuse: Reuse::Never });
            let hint = &mut self.hints[value.index()];
            if !self.in_cold_block || hint.is_none() {
                *hint = Some(Hint::Parameter(parameter));
            }
        }
        self.edge(target);
        self.finish_step(Output::default())
    }

    pub(super) fn position(&self, block: Block) -> usize {
        self.positions[block.index()] as usize
    }
}
