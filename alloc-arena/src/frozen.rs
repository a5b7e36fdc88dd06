//! An arena's state as pages, which other arenas map in place of copying it. Starting from it then costs what the
//! arena's last user dirtied, whatever its size.

use alloc::vec::Vec;
use core::slice;

use crate::blocks::PAGE_SIZE;
use crate::{Blocks, Cells, FrozenPages};

/// What [`Cells::freeze`] made.
pub struct FrozenArena {
    pages: FrozenPages,
    block_size: u32,
    /// The first block after those that are in use.
    end: u32,
    frontier: u32,
    in_use: u32,
    parity: bool,
    /// They are few enough to copy.
    free_bits: Vec<usize>,
}

impl Blocks {
    /// Whether its memory is of the sort that may share pages, and holds enough for that to matter.
    pub fn may_freeze(&self) -> bool {
        !self.is_tiny()
            && self.memory.span() > self.memory.size()
            && self.occupied_bytes() as usize > 2 * PAGE_SIZE
    }
}

impl Cells {
    /// Freezes this arena through the memory of `provider`, if that can be done.
    ///
    /// # Safety
    /// It has been filled by [`read_copy`](Self::read_copy) and has handed out nothing since, and its memory was
    /// zeroed before that.
    pub unsafe fn freeze(&self, provider: &Blocks) -> Option<FrozenArena> {
        let (blocks, frontier) = (self.blocks(), self.blocks().frontier.get());
        let end = (0..frontier).rfind(|&index| !blocks.is_free(index))? + 1;
        let ([contents, ..], [_, descriptors, marks]) =
            (blocks.places_of(0..end), blocks.places_of(0..frontier));
        let parts = [contents, descriptors, marks].map(|place| {
            // SAFETY: it is below the frontier, and the caller's promise.
            unsafe { slice::from_raw_parts(blocks.base().as_ptr().add(place.start), place.len()) }
        });
        Some(FrozenArena {
            pages: provider.memory.freeze(parts)?,
            block_size: blocks.block_size(),
            end,
            frontier,
            in_use: blocks.in_use.get(),
            parity: self.parity.get(),
            free_bits: blocks.free_bits().0.iter().map(|word| word.get()).collect(),
        })
    }

    /// Gives an arena that has handed out nothing the state of `frozen`, and says whether its memory could do that.
    /// New cells go in new blocks, so that the frozen ones stay shared.
    ///
    /// # Safety
    /// Both arenas have the same reserved bytes.
    pub unsafe fn thaw(&self, frozen: &FrozenArena) -> bool {
        let blocks = self.blocks();
        let places = blocks.places_of(0..frozen.frontier).map(|place| place.start);
        let suits = blocks.block_size() == frozen.block_size
            && places.iter().all(|place| place.is_multiple_of(PAGE_SIZE))
            && blocks.has_pages_for(frozen.frontier);
        if !suits || !blocks.commit(0..frozen.frontier) {
            return false;
        }
        // SAFETY: the arena has those pages for its blocks and their entries alone, and has handed out nothing.
        if !unsafe { blocks.memory.thaw(&frozen.pages, places) } {
            // SAFETY: they are below the frontier. Thawing may have got half way.
            unsafe { blocks.clear_tables(0..blocks.frontier.get()) };
            blocks.set_free(blocks.in_use.get()..blocks.frontier.get(), true);
            return false;
        }
        blocks.frontier.set(frozen.frontier);
        blocks.thawed_frontier.set(frozen.frontier);
        blocks.free_bits().0.iter().zip(&frozen.free_bits).for_each(|(word, &bits)| word.set(bits));
        blocks.in_use.set(frozen.in_use);
        blocks.peak_in_use.set(frozen.in_use);
        blocks.search_start.iter().for_each(|start| start.set(frozen.end));
        self.parity.set(frozen.parity);
        true
    }
}
