//! What to emit, and in which order.

use alloc::collections::BinaryHeap;
use alloc::vec::Vec;
use core::cmp::Reverse;

use crate::bits::refill;
use crate::{Block, Function, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Reached {
    Not,
    Cold,
    Hot,
}

/// The reachable blocks of a function in layout order, and the use count of each value.
///
/// A block is hot if terminators lead to it from the entry without passing a block that is marked
/// cold; so side blocks are cold without a mark. Hot blocks come first. Each block comes after one of
/// its predecessors, and therefore after its dominators. Otherwise the builder's order is kept.
#[derive(Debug, Default)]
pub struct Schedule {
    order: Vec<Block>,
    reached: Vec<Reached>,
    use_counts: Vec<u32>,
    ready: BinaryHeap<Reverse<(Option<u32>, Block)>>,
    instructions: Vec<Value>,
}

impl Schedule {
    /// Analyses a function, reusing the memory of the last analysis.
    pub fn compute(&mut self, function: &Function) {
        self.order_blocks(function);
        self.count_uses(function);
    }

    /// The reachable blocks, starting with the entry.
    #[inline]
    pub fn blocks(&self) -> &[Block] {
        &self.order
    }

    /// Whether a block belongs out of line.
    #[inline]
    pub fn is_cold(&self, block: Block) -> bool {
        self.reached[block.index()] != Reached::Hot
    }

    /// How many operands of needed instructions and of terminators are this value.
    #[inline]
    pub fn use_count(&self, value: Value) -> u32 {
        self.use_counts[value.index()]
    }

    /// Whether an instruction has an effect or a result that is used.
    #[inline]
    pub fn is_needed(&self, function: &Function, value: Value) -> bool {
        self.use_count(value) > 0 || !function.instruction(value).is_pure()
    }

    pub(crate) fn order_blocks(&mut self, function: &Function) {
        self.order.clear();
        refill(&mut self.reached, function.block_count(), Reached::Not);
        self.reach(function, Block::ENTRY, Reached::Hot);
        while let Some(Reverse((_, block))) = self.ready.pop() {
            self.order.push(block);
            let Some(terminator) = function.terminator(block) else { continue };
            terminator.for_each_successor(function, |successor| {
                if !function.is_marked_cold(successor) {
                    self.reach(function, successor, Reached::Hot);
                }
            });
        }
        for position in 0..self.order.len() {
            self.reach_cold_successors(function, self.order[position]);
        }
        while let Some(Reverse((_, block))) = self.ready.pop() {
            self.order.push(block);
            self.reach_cold_successors(function, block);
        }
    }

    fn reach_cold_successors(&mut self, function: &Function, block: Block) {
        for side in function.instructions(block).filter_map(|value| function.instruction(value).side_block())
        {
            self.reach(function, side, Reached::Cold);
        }
        if let Some(terminator) = function.terminator(block) {
            terminator
                .for_each_successor(function, |successor| self.reach(function, successor, Reached::Cold));
        }
    }

    fn reach(&mut self, function: &Function, block: Block, how: Reached) {
        if self.reached[block.index()] == Reached::Not {
            self.reached[block.index()] = how;
            self.ready.push(Reverse((function.blocks[block.index()].rank, block)));
        }
    }

    /// Going backwards meets all the uses of a value before its definition.
    fn count_uses(&mut self, function: &Function) {
        refill(&mut self.use_counts, function.value_count(), 0);
        for &block in self.order.iter().rev() {
            if let Some(terminator) = function.terminator(block) {
                terminator.for_each_operand(function, |operand| self.use_counts[operand.index()] += 1);
            }
            self.instructions.clear();
            self.instructions.extend(function.instructions(block));
            for &value in self.instructions.iter().rev() {
                if self.is_needed(function, value) {
                    let instruction = function.instruction(value);
                    instruction.for_each_operand(function, |operand| self.use_counts[operand.index()] += 1);
                }
            }
        }
    }
}
