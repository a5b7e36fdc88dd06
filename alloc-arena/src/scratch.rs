//! Scratch memory: free blocks borrowed for the length of one job.
//!
//! Small requests are bumped from single blocks, which are linked through their first word and go
//! back when the scratch is dropped. Large ones get a run of their own, which goes back when freed. In a
//! tiny arena, whose blocks are words, they all do.

use core::alloc::Layout;
use core::cell::Cell;
use core::ptr::NonNull;

use allocator_api2::alloc::{AllocError, Allocator};

use crate::Blocks;
use crate::descriptor::NO_BLOCK;

const LINK_SIZE: u32 = 8;

/// A fallible allocator over an arena's free blocks.
pub struct Scratch<'arena> {
    blocks: &'arena Blocks,
    latest_block: Cell<u32>,
    cursor: Cell<u32>,
    limit: Cell<u32>,
}

impl<'arena> Scratch<'arena> {
    pub fn new(blocks: &'arena Blocks) -> Self {
        Self { blocks, latest_block: Cell::new(NO_BLOCK), cursor: Cell::new(0), limit: Cell::new(0) }
    }

    fn is_large(&self, size: u32) -> bool {
        self.blocks.is_tiny() || size >= self.blocks.block_size() / 2
    }

    fn pointer(&self, offset: u32) -> NonNull<u8> {
        // SAFETY: every offset here is inside a block that was taken from the arena.
        unsafe { self.blocks.base().add(offset as usize) }
    }

    fn bump(&self, size: u32, align: usize) -> Option<u32> {
        loop {
            let cursor = self.cursor.get();
            let start = cursor + self.pointer(cursor).align_offset(align) as u32;
            if cursor != 0 && start + size <= self.limit.get() {
                self.cursor.set(start + size);
                return Some(start);
            }
            let index = self.blocks.lend(1)?;
            let block = self.blocks.offset_of(index);
            // SAFETY: the block is ours, and aligned.
            unsafe { self.pointer(block).cast::<u32>().write(self.latest_block.replace(index)) };
            self.cursor.set(block + LINK_SIZE);
            self.limit.set(block + self.blocks.block_size());
        }
    }
}

// SAFETY: blocks taken from the arena are nobody else's until they are given back, which happens only
// when their allocation is freed or the scratch is dropped. They do not move with the scratch.
unsafe impl Allocator for Scratch<'_> {
    fn allocate(&self, layout: Layout) -> Result<NonNull<[u8]>, AllocError> {
        let size = u32::try_from(layout.size().max(1)).map_err(|_| AllocError)?;
        self.blocks.spend_allowance().ok_or(AllocError)?;
        let offset = if layout.align() > 16 {
            None
        } else if self.blocks.is_tiny() {
            self.lend_words(self.blocks.count_for(size), layout.align())
        } else if self.is_large(size) {
            // A run is only as aligned as the arena's base, so leave room to align within it.
            let run = self.blocks.lend(self.blocks.count_for(size.saturating_add(self.slack(layout))));
            run.map(|index| self.blocks.offset_of(index) + self.slack(layout))
        } else {
            self.bump(size, layout.align())
        };
        Ok(NonNull::slice_from_raw_parts(self.pointer(offset.ok_or(AllocError)?), layout.size()))
    }

    unsafe fn deallocate(&self, pointer: NonNull<u8>, layout: Layout) {
        let offset = (pointer.addr().get() - self.blocks.base().addr().get()) as u32;
        let size = layout.size().max(1) as u32;
        if self.is_large(size) {
            let count = self.blocks.count_for(size + self.slack(layout));
            self.blocks.end_loan(self.blocks.index_of(offset), count);
        } else if offset + size == self.cursor.get() {
            self.cursor.set(offset);
        }
    }
}

impl Scratch<'_> {
    fn slack(&self, layout: Layout) -> u32 {
        if self.blocks.is_tiny() { 0 } else { self.blocks.base().align_offset(layout.align()) as u32 }
    }

    /// In a tiny arena. For an alignment of two words, it takes one more and gives back the first or the last.
    fn lend_words(&self, count: u32, align: usize) -> Option<u32> {
        if align <= 8 {
            return self.blocks.lend(count).map(|first| 8 * first);
        }
        let first = self.blocks.lend(count + 1)?;
        let is_aligned = self.pointer(8 * first).addr().get().is_multiple_of(align);
        self.blocks.end_loan(if is_aligned { first + count } else { first }, 1);
        Some(8 * (first + u32::from(!is_aligned)))
    }
}

impl Drop for Scratch<'_> {
    fn drop(&mut self) {
        let mut index = self.latest_block.get();
        while index != NO_BLOCK {
            // SAFETY: `bump` wrote the link.
            let next = unsafe { self.pointer(self.blocks.offset_of(index)).cast::<u32>().read() };
            self.blocks.end_loan(index, 1);
            index = next;
        }
    }
}
