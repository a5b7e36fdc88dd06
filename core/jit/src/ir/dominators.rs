//! The dominator tree and the loops of a graph. Both follow from the order of its blocks.

use alloc::vec::Vec;

use super::{Block, Graph, Predecessors};

pub struct Dominators {
    pub predecessors: Vec<Predecessors>,
    /// Each block's place in the graph's order.
    positions: Vec<u32>,
    /// By position: the run of numbers that a block and all it dominates get in a walk of the tree.
    subtrees: Vec<(u32, u32)>,
}

impl Dominators {
    pub fn new(graph: &Graph) -> Self {
        let (predecessors, count) = (graph.predecessors(), graph.order.len());
        let mut positions = alloc::vec![u32::MAX; graph.block_count()];
        graph.order.iter().zip(0..).for_each(|(block, position)| positions[block.index()] = position);
        let mut parents = alloc::vec![0; count];
        for (position, block) in graph.order.iter().enumerate() {
            let sources = predecessors[block.index()].iter().map(|source| positions[source.index()] as usize);
            let common = sources.filter(|&source| source < position).reduce(|mut left, mut right| {
                while left != right {
                    (left, right) = (parents[left.max(right)], left.min(right));
                }
                left
            });
            parents[position] = common.unwrap_or(0);
        }
        let mut sizes = alloc::vec![1; count];
        (1..count).rev().for_each(|position| sizes[parents[position]] += sizes[position]);
        let mut subtrees = alloc::vec![(0, count as u32); count];
        let mut next_numbers = alloc::vec![1; count];
        for position in 1..count {
            let first = next_numbers[parents[position]];
            next_numbers[parents[position]] += sizes[position];
            (subtrees[position], next_numbers[position]) = ((first, first + sizes[position]), first + 1);
        }
        Self { predecessors, positions, subtrees }
    }

    pub fn position(&self, block: Block) -> usize {
        self.positions[block.index()] as usize
    }

    /// Whether every path to `block` passes through `above`.
    pub fn dominates(&self, above: Block, block: Block) -> bool {
        let (first, end) = self.subtrees[self.position(above)];
        (first..end).contains(&self.subtrees[self.position(block)].0)
    }

    /// If `header` starts a loop, the position of the loop's last block.
    pub fn loop_end(&self, header: Block) -> Option<usize> {
        let last = self.predecessors[header.index()].iter().map(|&source| self.position(source)).max();
        last.filter(|&last| last >= self.position(header))
    }
}
