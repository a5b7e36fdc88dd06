//! Which instructions are sure to have run before another. A side block leaves in the middle of its predecessor, and
//! can lead back, so this goes by instructions and not by whole blocks.

use alloc::vec::Vec;

use ferrite_js_mir::{Block, Function, Schedule};

/// A query gives up after this many blocks, which keeps selection linear.
const MAX_DISTANCE: usize = 64;

/// The place before an instruction.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Point {
    /// The block's position in the schedule.
    pub block: u32,
    /// The instruction's position in the block.
    pub instruction: u32,
}

#[derive(Default)]
pub struct Dominators {
    /// For each position, the last point that every path to that block passes. It is in an earlier block.
    immediate: Vec<Option<Point>>,
    positions: Vec<u32>,
    edges: Vec<(Point, Block)>,
    has_successors: Vec<bool>,
}

impl Dominators {
    pub fn compute(&mut self, function: &Function, schedule: &Schedule) {
        self.find_edges(function, schedule);
        self.immediate.clear();
        self.immediate.resize(schedule.blocks().len(), None);
        let mut has_changed = true;
        while core::mem::take(&mut has_changed) {
            for &(from, target) in &self.edges {
                let position = self.positions[target.index()] as usize;
                let known = self.immediate[position];
                let common = Some(known.map_or(from, |known| self.common(known, from)));
                has_changed |= common != known;
                self.immediate[position] = common;
            }
        }
    }

    /// Whether every path to `later`, which is hot, passes `earlier`. It may fail to see that it does.
    pub fn dominates(&self, earlier: Point, later: Point) -> bool {
        core::iter::successors(Some(later), |point| self.immediate[point.block as usize])
            .take(MAX_DISTANCE)
            .find(|point| point.block <= earlier.block)
            .is_some_and(|point| point.block == earlier.block && earlier.instruction <= point.instruction)
    }

    /// They come in the order of the schedule, so the first to each block is from an earlier one.
    fn find_edges(&mut self, function: &Function, schedule: &Schedule) {
        self.edges.clear();
        self.positions.resize(function.block_count(), 0);
        self.has_successors.resize(function.block_count(), false);
        for (position, &block) in (0..).zip(schedule.blocks()) {
            let before = self.edges.len();
            for (instruction, value) in (0..).zip(function.instructions(block)) {
                let side = function.instruction(value).side_block();
                self.edges.extend(side.map(|side| (Point { block: position, instruction }, side)));
            }
            if let Some(terminator) = function.terminator(block) {
                let end = Point { block: position, instruction: u32::MAX };
                terminator.for_each_successor(function, |successor| self.edges.push((end, successor)));
            }
            self.positions[block.index()] = position;
            self.has_successors[block.index()] = self.edges.len() > before;
        }
        // Most edges lead to exits, which nothing asks about.
        self.edges.retain(|&(_, target)| !schedule.is_cold(target) || self.has_successors[target.index()]);
    }

    fn common(&self, mut first: Point, mut second: Point) -> Point {
        while first.block != second.block {
            let later = if first.block > second.block { &mut first } else { &mut second };
            *later = self.immediate[later.block as usize].expect("a block follows one of its predecessors");
        }
        Point { block: first.block, instruction: first.instruction.min(second.instruction) }
    }
}
