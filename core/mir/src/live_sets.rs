//! Sets of live values. Few of a function's values are live at once, so the sets are lists.

use alloc::vec::Vec;

use crate::bits::refill;
use crate::operand::Span;
use crate::{Block, Function, Value};

const ABSENT: u32 = u32::MAX;

/// The values live on entry to each block, and a working set for walking a block backwards.
#[derive(Debug, Default)]
pub(crate) struct LiveSets {
    /// Each block's part of `members`, which is sorted.
    rows: Vec<Span>,
    members: Vec<Value>,
    working: Vec<Value>,
    /// Where each value is in `working`.
    positions: Vec<u32>,
}

impl LiveSets {
    pub fn reset(&mut self, function: &Function) {
        refill(&mut self.rows, function.block_count(), Span::default());
        refill(&mut self.positions, function.value_count(), ABSENT);
        self.members.clear();
        self.working.clear();
    }

    fn row(&self, block: Block) -> &[Value] {
        &self.members[self.rows[block.index()].range()]
    }

    pub fn is_live_in(&self, block: Block, value: Value) -> bool {
        self.row(block).binary_search_by_key(&value.0, |member| member.0).is_ok()
    }

    pub fn live_in(&self, block: Block) -> impl Iterator<Item = Value> {
        self.row(block).iter().copied()
    }

    /// Adds a value to the working set, and says whether it is new there.
    #[inline]
    pub fn insert(&mut self, value: Value) -> bool {
        let position = &mut self.positions[value.index()];
        let is_new = *position == ABSENT;
        if is_new {
            *position = self.working.len() as u32;
            self.working.push(value);
        }
        is_new
    }

    /// Takes a value out of the working set, and says whether it was there.
    #[inline]
    pub fn remove(&mut self, value: Value) -> bool {
        let position = core::mem::replace(&mut self.positions[value.index()], ABSENT);
        if position != ABSENT {
            self.working.swap_remove(position as usize);
            if let Some(moved) = self.working.get(position as usize) {
                self.positions[moved.index()] = position;
            }
        }
        position != ABSENT
    }

    /// Adds what is live into `block` to the working set, and visits the values that are new there.
    pub fn include(&mut self, block: Block, mut visit: impl FnMut(Value)) {
        for index in self.rows[block.index()].range() {
            let value = self.members[index];
            if self.insert(value) {
                visit(value);
            }
        }
    }

    /// Empties the working set, and makes the part that `is_kept` picks `block`'s set. That may only grow;
    /// the result says whether it did.
    pub fn commit(&mut self, block: Block, is_kept: impl Fn(Value) -> bool) -> bool {
        let start = self.members.len();
        for value in self.working.drain(..) {
            self.positions[value.index()] = ABSENT;
            if is_kept(value) {
                self.members.push(value);
            }
        }
        let has_grown = self.members.len() - start != self.row(block).len();
        if has_grown {
            self.members[start..].sort_unstable_by_key(|value| value.0);
            self.rows[block.index()] = Span::new(start, self.members.len());
        } else {
            self.members.truncate(start);
        }
        has_grown
    }
}
