//! The cells of a tiny arena, which has no room for blocks that are partly empty or for sizes that are rounded up.
//!
//! Its blocks are single words, and have no descriptors. A cell is a run of them, and one bit says of each word whether
//! it is in the *tail* of a cell: any part but the first word. Scratch memory has no tails, so it is never taken for a
//! cell. Small cells are still bumped from runs, but a run is only a stretch of a hole.
//!
//! There are no cards, and a sweep is never left half done. With so few cells, neither would save anything.

use core::cell::Cell;
use core::ops::Range;

use crate::bits::WORD_BITS;
use crate::sweep::POISON;
use crate::{Cells, SizeClass};

/// A larger cell takes just the words that it needs, and not the size of a class.
pub(crate) const LARGEST_CLASS: u32 = 64;
/// A run has at most this many cells. What it does not use is lost until the next collection.
const CELLS_PER_RUN: u32 = 8;
/// Runs and larger cells are cut from the *stretch*: a part of a hole, of at most this many words. Until it is used up
/// it is a cell that nothing refers to.
const STRETCH: u32 = 128;
/// A smaller hole than this is used only when there is no other, since finding each takes as long as a large one.
const ROOMY: u32 = 24;

impl Cells {
    pub(crate) fn describe_tiny(&self, words: Range<u32>) {
        self.blocks.tails().fill(words.start + 1..words.end, true);
    }

    /// Takes up to `most` cells of `size` words, and gives their bytes.
    pub(crate) fn take_tiny(&self, size: u32, mut most: u32) -> Option<Range<u32>> {
        let (blocks, (mut next, mut end)) = (&self.blocks, self.stretch.get());
        if next + size > end {
            self.drop_stretch();
            Range { start: next, end } = blocks
                .take_roomy_stretch(size.max(ROOMY), STRETCH)
                .or_else(|| blocks.take_at_least(size, STRETCH))?;
            self.describe_tiny(next..end);
        }
        let (first, tails) = (next, blocks.tails());
        while most > 0 && next + size <= end {
            (next, most) = (next + size, most - 1);
            if next < end {
                let (word, bit) = tails.locate(next);
                word.set(word.get() & !bit);
            }
        }
        self.stretch.set((next, end));
        // One word would not be a cell, and so would never be swept.
        if next + 1 == end {
            self.drop_stretch();
        }
        Some(8 * first..8 * next)
    }

    pub(crate) fn drop_stretch(&self) {
        let (next, end) = self.stretch.take();
        if next < end {
            self.blocks.tails().fill(next..end, false);
            self.blocks.give_back_behind(next..end);
        }
    }

    pub(crate) fn take_tiny_run(&self, class: SizeClass) -> Option<Range<u32>> {
        self.take_tiny(class.size() / 8, CELLS_PER_RUN)
    }

    /// The words of the cell that starts at this one.
    pub(crate) fn tiny_cell_at(&self, first: u32) -> Range<u32> {
        first..self.blocks.tails().find(first + 1..self.blocks.frontier.get(), false)
    }

    /// Frees every cell that is not marked, and returns the bytes of the others.
    pub(crate) fn sweep_tiny(&self, poison: bool) -> u32 {
        self.drop_runs();
        let blocks = &self.blocks;
        let (tails, marks, free) = (blocks.tails().0, blocks.mark_bits().0, blocks.free_bits().0);
        let (mut carry, mut freed) = (0, 0);
        for (index, word) in tails.iter().enumerate() {
            let (tail, following) = (word.get(), tails.get(index + 1).map_or(0, Cell::get));
            let dead_heads = !tail & (tail >> 1 | following << (WORD_BITS - 1)) & !marks[index].get();
            // Adding one at the start of a tail carries through it, and so clears it.
            let (sum, has_overflowed) = tail.overflowing_add(dead_heads << 1 | carry);
            carry = usize::from(has_overflowed) | dead_heads >> (WORD_BITS - 1);
            let dead = dead_heads | tail & !sum;
            if dead != 0 {
                word.set(tail & sum);
                free[index].set(free[index].get() | dead);
                freed += dead.count_ones();
            }
        }
        blocks.note_freed(0, freed);
        for word in (0..if poison { blocks.frontier.get() } else { 0 }).filter(|&word| blocks.is_free(word)) {
            // SAFETY: the word is committed, and free.
            unsafe { blocks.base().add(8 * word as usize).write_bytes(POISON, 8) };
        }
        8 * blocks.count_in_cells()
    }
}

/// Some neighbouring cells have moved down by `distance`. All is in words.
#[derive(Clone, Copy, Default)]
struct Move {
    start: u32,
    end: u32,
    distance: u32,
}

/// One round of sliding. It ends early when its table is full, and the next round goes on from there.
#[derive(Default)]
pub(crate) struct Slide {
    moves: [Move; 24],
    len: usize,
    pub is_unfinished: bool,
}

impl Slide {
    /// A pinned cell has a mark on its second word, where no cell starts.
    pub fn pin(cells: &Cells, offset: u32) -> bool {
        let is_cell = !cells.blocks.tails().get(offset / 8);
        if is_cell {
            cells.mark(offset + 8);
        }
        is_cell
    }

    /// Moves each cell that is not pinned as far down as it fits, and says whether any has moved.
    pub fn run(&mut self, cells: &Cells) -> bool {
        let blocks = &cells.blocks;
        let (marks, tails, end) = (blocks.mark_bits(), blocks.tails(), blocks.frontier.get());
        let mut next = blocks.free_bits().find(0..end, true);
        // Where to look for a small cell's place, and for a large one's. Neither goes back, so the search is linear.
        let mut search_start = [next; 2];
        while let Some(cell) = cells.next_mark(8 * next..8 * end) {
            let old = cells.tiny_cell_at(cell / 8);
            next = old.end;
            if marks.get(old.start + 1) {
                continue;
            }
            let count = old.len() as u32;
            let start = &mut search_start[usize::from(8 * count > LARGEST_CLASS)];
            blocks.set_free(old.clone(), true);
            let to = blocks.find_run(*start, count).unwrap_or(old.start).min(old.start);
            *start = to + count;
            self.is_unfinished = to < old.start && !self.record(old.clone(), old.start - to);
            let to = if self.is_unfinished { old.start } else { to };
            blocks.set_free(to..to + count, false);
            if self.is_unfinished {
                break;
            } else if to < old.start {
                marks.fill(old.clone(), false);
                tails.fill(old, false);
                cells.describe_tiny(to..to + count);
                cells.mark(8 * to);
                let base = blocks.base().cast::<u64>();
                // SAFETY: both runs are committed, and what the new one does not share with the old was free.
                unsafe { base.add(to as usize).copy_from(base.add(cell as usize / 8), count as usize) };
            }
        }
        marks.0.iter().zip(tails.0).for_each(|(marks, tails)| marks.set(marks.get() & !tails.get()));
        self.len > 0
    }

    fn record(&mut self, Range { start, end }: Range<u32>, distance: u32) -> bool {
        match &mut self.moves[..self.len] {
            [.., last] if last.end == start && last.distance == distance => last.end = end,
            _ => {
                let Some(place) = self.moves.get_mut(self.len) else { return false };
                *place = Move { start, end, distance };
                self.len += 1;
            }
        }
        true
    }

    pub fn forwarded(&self, offset: u32) -> u32 {
        let (moves, word) = (&self.moves[..self.len], offset / 8);
        let mut before = moves.iter().take_while(|moved| moved.start <= word);
        offset - before.find(|moved| word < moved.end).map_or(0, |moved| 8 * moved.distance)
    }
}
