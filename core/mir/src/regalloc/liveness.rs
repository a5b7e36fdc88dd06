//! What the scan must know in advance: where values are live, where they die, where they are next
//! used, and what each loop demands.

use alloc::vec::Vec;

use super::program::BlockSteps;
use super::{Class, Program, RegisterSet};
use crate::bits::refill;
use crate::live_sets::LiveSets;
use crate::operand::Span;
use crate::{Block, Function, Value};

/// A longer loop has no register to spare for a constant, and its many constants would be in every block's set.
const MAX_STEPS_FOR_CONSTANTS: usize = 400;

/// One operand, as a link in the chain of its value's uses.
#[derive(Clone, Copy, Debug)]
pub(super) struct Use {
    pub step: u32,
    pub next: Option<u32>,
}

/// A count of values for each class. Constants are left out, since they need no room.
pub(super) type Pressure = [u32; 2];

/// The hot blocks from a header to the last one that jumps back to it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Loop {
    pub header: Block,
    pub steps: Span,
    /// The most values that are live at once.
    pub pressure: Pressure,
    pub clobbers: RegisterSet,
}

#[derive(Debug, Default)]
pub(super) struct Liveness {
    pub sets: LiveSets,
    /// Parallel to the program's operands.
    pub uses: Vec<Use>,
    pub first_use: Vec<Option<u32>>,
    /// The steps from here on are cold.
    pub first_cold_step: u32,
    /// The loop that each of the program's blocks heads.
    pub loops: Vec<Option<Loop>>,
    deaths: Vec<Value>,
    step_deaths: Vec<Span>,
    is_reentered: Vec<bool>,
    is_in_short_loop: Vec<bool>,
}

impl Liveness {
    pub fn compute(&mut self, function: &Function, program: &Program) {
        self.chain_uses(function, program);
        self.find_loops(program);
        self.sets.reset(function);
        refill(&mut self.step_deaths, program.steps.len(), Span::default());
        while self.propagate(function, program) {}
        for position in 0..self.loops.len() {
            if let Some(mut found) = self.loops[position] {
                let end = found.steps.end;
                let body = program.blocks[position..].iter().take_while(|block| block.steps.start < end);
                body.for_each(|block| self.measure(function, program, block, &mut found));
                self.loops[position] = Some(found);
            }
        }
    }

    /// The values that the rest of the block no longer needs once a step is done. They can include
    /// its result, and values that its edge needs.
    pub fn deaths(&self, step: usize) -> &[Value] {
        &self.deaths[self.step_deaths[step].range()]
    }

    pub fn is_used(&self, value: Value) -> bool {
        self.first_use[value.index()].is_some()
    }

    /// The values that are live at the top of a block: those from before it, and its parameters.
    pub fn live_at_top(&self, function: &Function, block: Block) -> impl Iterator<Item = Value> {
        let parameters = function.parameters(block).iter().copied().filter(|&value| self.is_used(value));
        self.sets.live_in(block).chain(parameters).filter(|&value| function.as_constant(value).is_none())
    }

    pub fn pressure_at_top(&self, function: &Function, block: Block) -> Pressure {
        let mut pressure = Pressure::default();
        for value in self.live_at_top(function, block) {
            pressure[Class::of(function.type_of(value)) as usize] += 1;
        }
        pressure
    }

    fn chain_uses(&mut self, function: &Function, program: &Program) {
        refill(&mut self.first_use, function.value_count(), None);
        refill(&mut self.uses, program.operands.len(), Use { step: 0, next: None });
        for (step, data) in program.steps.iter().enumerate().rev() {
            for operand in data.operands.range().rev() {
                let next = self.first_use[program.operands[operand].value.index()].replace(operand as u32);
                self.uses[operand] = Use { step: step as u32, next };
            }
        }
        let first_cold = program.blocks.iter().find(|block| block.cold);
        self.first_cold_step = first_cold.map_or(program.steps.len() as u32, |block| block.steps.start);
    }

    fn find_loops(&mut self, program: &Program) {
        refill(&mut self.loops, program.blocks.len(), None);
        refill(&mut self.is_reentered, program.blocks.len(), false);
        for (position, block) in program.blocks.iter().enumerate() {
            let steps = &program.steps[block.steps.range()];
            let edges = steps[0].edges.range().start..steps[steps.len() - 1].edges.range().end;
            for &header in program.edges[edges].iter().filter(|&&target| program.position(target) <= position)
            {
                let top = program.position(header);
                self.is_reentered[top] = true;
                if !block.cold {
                    let steps = Span { start: program.blocks[top].steps.start, end: block.steps.end };
                    self.loops[top] =
                        Some(Loop { header, steps, pressure: [0; 2], clobbers: RegisterSet::EMPTY });
                }
            }
        }
        let mut loops_end = 0;
        self.is_in_short_loop.clear();
        self.is_in_short_loop.extend(program.blocks.iter().zip(&self.loops).map(|(block, headed)| {
            let short = headed.filter(|found| found.steps.range().len() <= MAX_STEPS_FOR_CONSTANTS);
            loops_end = short.map_or(0, |found| found.steps.end).max(loops_end);
            block.steps.start < loops_end
        }));
    }

    /// One backward pass. Says whether a set changed after this pass had already read it.
    fn propagate(&mut self, function: &Function, program: &Program) -> bool {
        let mut is_stale = false;
        self.deaths.clear();
        for (position, block) in program.blocks.iter().enumerate().rev() {
            for step in block.steps.range().rev() {
                let (data, start) = (&program.steps[step], self.deaths.len());
                self.deaths.extend(data.output.result.filter(|&result| !self.sets.remove(result)));
                for &target in &program.edges[data.edges.range()] {
                    self.sets.include(target, |value| self.deaths.push(value));
                }
                let operands = program.operands[data.operands.range()].iter().map(|operand| operand.value);
                self.deaths.extend(operands.filter(|&value| self.sets.insert(value)));
                if step + 1 == block.steps.range().end {
                    // The next block starts from its own state, so nothing need be freed here.
                    self.deaths.truncate(start);
                }
                self.step_deaths[step] = Span::new(start, self.deaths.len());
            }
            for &parameter in function.parameters(block.block) {
                self.sets.remove(parameter);
            }
            // Only in a short loop is a constant worth keeping in a register from one block to the next.
            let is_kept = |value| self.is_in_short_loop[position] || function.as_constant(value).is_none();
            is_stale |= self.sets.commit(block.block, is_kept) && self.is_reentered[position];
        }
        is_stale
    }

    fn measure(&self, function: &Function, program: &Program, block: &BlockSteps, around: &mut Loop) {
        let class = |value| Class::of(function.type_of(value)) as usize;
        let mut live = self.pressure_at_top(function, block.block);
        for step in block.steps.range() {
            let output = program.steps[step].output;
            around.clobbers = around.clobbers | output.clobbers;
            if let Some(result) = output.result {
                live[class(result)] += 1;
            }
            around.pressure = [0, 1].map(|class| around.pressure[class].max(live[class]));
            for &value in self.deaths(step).iter().filter(|&&value| function.as_constant(value).is_none()) {
                live[class(value)] -= 1;
            }
        }
    }
}
