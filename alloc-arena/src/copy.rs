//! An arena's live cells as bytes, which are the same on every little-endian CPU and fit an arena of
//! any size that is large enough.
//!
//! ```text
//! | block shift | end | then for each block in use: index | use | size | mark bits | contents |
//! | block shift | end | in a tiny arena, for the reserved bytes and then each cell: offset | size | contents |
//! ```

use alloc::vec::Vec;
use core::slice;

use crate::descriptor::Use;
use crate::{Blocks, Cells};

fn word(bytes: &[u8], index: usize) -> u32 {
    u32::from_le_bytes(bytes.as_chunks().0[index])
}

/// What [`Cells::write_copy`] wrote.
#[derive(Clone, Copy)]
pub struct ArenaCopy<'a>(pub &'a [u8]);

impl ArenaCopy<'_> {
    /// What the arena that takes it must have in its [`ArenaLayout`](crate::ArenaLayout).
    pub fn block_shift(self) -> u32 {
        word(self.0, 0)
    }

    /// The first offset past its last block.
    pub fn extent(self) -> u32 {
        word(self.0, 1) << self.block_shift()
    }
}

impl Blocks {
    fn used_indices(&self) -> impl DoubleEndedIterator<Item = u32> {
        (0..self.frontier.get()).filter(|&index| !self.is_free(index))
    }
}

impl Cells {
    /// Appends the marked cells, with zeros in place of the others, and the first `reserved` bytes.
    ///
    /// # Safety
    /// A full collection has just ended, and no scratch memory is lent.
    pub unsafe fn write_copy(&self, reserved: u32, out: &mut Vec<u8>) {
        let blocks = self.blocks();
        let (block_size, end) =
            (blocks.block_size(), blocks.used_indices().next_back().map_or(0, |last| last + 1));
        out.extend([block_size.ilog2(), end].map(u32::to_le_bytes).as_flattened());
        if blocks.is_tiny() {
            for (cell, size) in
                [(0, reserved)].into_iter().chain(self.marked().map(|cell| (cell, self.size_of(cell))))
            {
                out.extend([cell, size].map(u32::to_le_bytes).as_flattened());
                // SAFETY: the bytes are committed.
                out.extend(unsafe {
                    slice::from_raw_parts(blocks.base().as_ptr().add(cell as usize), size as usize)
                });
            }
            return;
        }
        for index in blocks.used_indices() {
            let (descriptor, start) = (&blocks.descriptors()[index as usize], blocks.offset_of(index));
            let (usage, size) = (descriptor.usage(), descriptor.size());
            out.extend([index, usage as u32, size].map(u32::to_le_bytes).as_flattened());
            out.extend(blocks.marks_of(index).iter().flat_map(|word| word.get().to_le_bytes()));
            let contents = out.len();
            out.resize(contents + block_size as usize, 0);
            let mut keep = |cell: u32, len: u32| {
                let to = &mut out[contents + (cell - start) as usize..][..len as usize];
                // SAFETY: the range is in a committed block.
                unsafe { to.as_mut_ptr().copy_from(blocks.base().as_ptr().add(cell as usize), to.len()) };
            };
            match usage {
                Use::Small => self.marked_in(index).for_each(|cell| keep(cell, size)),
                Use::Large | Use::Tail => keep(start, block_size),
                Use::Other => keep(start, reserved.saturating_sub(start).min(block_size)),
            }
        }
    }

    /// Fills an arena that has handed out nothing, unless it is too small, and returns the bytes of its cells.
    ///
    /// # Safety
    /// `write_copy` made `copy` in an arena with the same block size and reserved bytes.
    pub unsafe fn read_copy(&self, copy: ArenaCopy<'_>) -> Option<u32> {
        let blocks = self.blocks();
        blocks.reach(word(copy.0, 1))?;
        // SAFETY: the caller's promise, and the copy's marks are those of its cells.
        unsafe {
            if blocks.is_tiny() {
                self.read_cells(&copy.0[8..])
            } else {
                self.read_blocks(&copy.0[8..])
            }
            (!blocks.is_overfull()).then(|| self.sweep_all(false))
        }
    }

    unsafe fn read_cells(&self, mut records: &[u8]) {
        while let Some(head) = records.split_off(..8) {
            let (cell, size) = (word(head, 0), word(head, 1));
            let (contents, rest) = records.split_at(size as usize);
            records = rest;
            if cell != 0 {
                self.blocks.claim(cell / 8, size / 8);
                self.describe_tiny(cell / 8..(cell + size) / 8);
                self.mark(cell);
            }
            // SAFETY: the cell is below the frontier, so it is committed.
            unsafe {
                self.blocks.base().as_ptr().add(cell as usize).copy_from(contents.as_ptr(), contents.len())
            };
        }
    }

    unsafe fn read_blocks(&self, records: &[u8]) {
        let (blocks, block_size) = (self.blocks(), self.blocks.block_size() as usize);
        for record in records.chunks_exact(12 + block_size / 64 + block_size) {
            let (index, (marks, contents)) = (word(record, 0), record[12..].split_at(block_size / 64));
            blocks.claim(index, 1);
            let descriptor = &blocks.descriptors()[index as usize];
            descriptor.set_usage(Use::ALL[word(record, 1) as usize]);
            descriptor.set_size(word(record, 2));
            for (word, &bits) in blocks.marks_of(index).iter().zip(marks.as_chunks().0) {
                word.set(u64::from_le_bytes(bits));
            }
            // SAFETY: the block is below the frontier, so it is committed.
            unsafe {
                blocks
                    .base()
                    .as_ptr()
                    .add(blocks.offset_of(index) as usize)
                    .copy_from(contents.as_ptr(), block_size)
            };
        }
    }
}
