//! Sets of values as bits, for liveness.

use alloc::vec::Vec;
use core::iter;

use crate::{Block, Function, Value};

/// Empties a reused vector and fills it with `len` copies of `item`.
pub(crate) fn refill<T: Clone>(vector: &mut Vec<T>, len: usize, item: T) {
    vector.clear();
    vector.resize(len, item);
}

/// The positions of the bits that are set, lowest first.
#[inline]
pub(crate) fn ones(mut word: u64) -> impl Iterator<Item = u32> {
    iter::from_fn(move || {
        let position = (word != 0).then(|| word.trailing_zeros())?;
        word &= word - 1;
        Some(position)
    })
}

fn values_in(word_index: usize, word: u64) -> impl Iterator<Item = Value> {
    ones(word).map(move |bit| Value(word_index as u32 * 64 + bit))
}

/// The values live on entry to each block, and a working set for walking a block backwards.
#[derive(Debug, Default)]
pub(crate) struct LiveSets {
    rows: Vec<u64>,
    working: Vec<u64>,
}

impl LiveSets {
    pub fn reset(&mut self, function: &Function) {
        let words = function.value_count().div_ceil(64);
        refill(&mut self.rows, words * function.block_count(), 0);
        refill(&mut self.working, words, 0);
    }

    pub fn is_live_in(&self, block: Block, value: Value) -> bool {
        self.rows[block.index() * self.working.len() + value.index() / 64] >> (value.index() % 64) & 1 != 0
    }

    pub fn live_in(&self, block: Block) -> impl Iterator<Item = Value> {
        let row = &self.rows[block.index() * self.working.len()..][..self.working.len()];
        row.iter().enumerate().flat_map(|(index, &word)| values_in(index, word))
    }

    /// Adds a value to the working set, and says whether it is new there.
    pub fn insert(&mut self, value: Value) -> bool {
        let (word, bit) = (&mut self.working[value.index() / 64], 1 << (value.index() % 64));
        let is_new = *word & bit == 0;
        *word |= bit;
        is_new
    }

    /// Takes a value out of the working set, and says whether it was there.
    pub fn remove(&mut self, value: Value) -> bool {
        let (word, bit) = (&mut self.working[value.index() / 64], 1 << (value.index() % 64));
        let was_there = *word & bit != 0;
        *word &= !bit;
        was_there
    }

    /// Adds what is live into `block` to the working set, and visits the values that are new there.
    pub fn include(&mut self, block: Block, mut visit: impl FnMut(Value)) {
        let row = &self.rows[block.index() * self.working.len()..];
        for (index, (word, &live)) in self.working.iter_mut().zip(row).enumerate() {
            values_in(index, live & !*word).for_each(&mut visit);
            *word |= live;
        }
    }

    /// Moves the working set into `block`'s set, and says whether that changed it.
    pub fn commit(&mut self, block: Block) -> bool {
        let row = &mut self.rows[block.index() * self.working.len()..];
        let mut changed = false;
        for (word, live) in self.working.iter_mut().zip(row) {
            changed |= *live != *word;
            *live = core::mem::take(word);
        }
        changed
    }
}
