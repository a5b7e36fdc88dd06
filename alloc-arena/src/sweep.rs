//! What comes before and after marking: forgetting marks, and finding the blocks that have room.
//!
//! The program may run, and allocate, between the steps of a full collection. While the marks are incomplete it gets
//! only empty blocks, and while the sweep goes on, only those and the blocks that have been swept.

use crate::descriptor::{NO_BLOCK, Use};
use crate::{Cells, Reach};

pub(crate) const POISON: u8 = 0xFF;

impl Cells {
    pub(crate) fn forget_room(&self) {
        self.drop_runs();
        self.with_room.iter().for_each(|list| list.set(NO_BLOCK));
    }

    /// Forgets all marks and cards, before a full collection.
    ///
    /// # Safety
    /// No sweep is under way, and the next is a full one.
    pub unsafe fn clear_marks(&self) {
        self.forget_room();
        self.blocks.mark_bits().0.iter().for_each(|word| word.set(0));
        while self.has_remembered() {
            self.take_remembered(|_| {});
        }
    }

    /// Sweeps the blocks that were allocated from since the last sweep, and returns the bytes that are newly marked.
    /// With `poison`, any sweep also overwrites every free cell.
    ///
    /// # Safety
    /// Each cell that is in use is marked, and no full sweep is under way.
    pub unsafe fn sweep_young(&self, poison: bool) -> u32 {
        if self.blocks.is_tiny() {
            let live = self.sweep_tiny(poison);
            return live - self.swept_bytes.replace(live);
        }
        self.drop_runs();
        let (mut index, mut live) = (self.young.replace(NO_BLOCK), 0);
        while index != NO_BLOCK {
            let next = self.descriptor(index).next.get();
            // Most of what is marked here soon dies, and the gaps between would be many and short.
            live += self.sweep_block(index, self.blocks.block_size() / 8, poison);
            index = next;
        }
        live - self.old_in_young.take()
    }

    /// Starts a sweep of all blocks. In a tiny arena it does all of that, and the next step only says so.
    ///
    /// # Safety
    /// As for `sweep_young`.
    pub unsafe fn begin_sweep(&self, poison: bool) {
        if self.blocks.is_tiny() {
            return self.swept_bytes.set(self.sweep_tiny(poison));
        }
        self.forget_room();
        self.young.set(NO_BLOCK);
        self.old_in_young.set(0);
        self.parity.set(!self.parity.get());
        self.unswept.set(self.blocks.descriptors().len() as u32);
    }

    /// Sweeps at most `count` more blocks, and returns the bytes that are marked in them.
    pub fn continue_sweep(&self, count: u32, poison: bool) -> u32 {
        let end = self.unswept.replace(self.unswept.get().saturating_sub(count));
        let parity = self.parity.get();
        let is_due = |&index: &u32| self.descriptor(index).set_parity(parity);
        let indices = (self.unswept.get()..end).rev().filter(is_due);
        let live: u32 =
            indices.map(|index| self.sweep_block(index, self.blocks.block_size() / 2, poison)).sum();
        if !self.is_sweeping() && self.blocks.reach_of_cells() != Reach::Normal && self.blocks.has_recovered()
        {
            self.set_reach(Reach::Normal);
        }
        live + self.swept_bytes.get()
    }

    pub fn is_sweeping(&self) -> bool {
        self.unswept.get() > 0
    }

    /// A whole sweep of all blocks.
    ///
    /// # Safety
    /// As for `sweep_young`.
    pub unsafe fn sweep_all(&self, poison: bool) -> u32 {
        // SAFETY: the caller's promise.
        unsafe { self.begin_sweep(poison) };
        self.continue_sweep(u32::MAX, poison)
    }

    /// Frees a block that is empty, or lists one with at most `most_live` bytes marked. Returns how many are.
    fn sweep_block(&self, index: u32, most_live: u32, poison: bool) -> u32 {
        let descriptor = self.descriptor(index);
        if matches!(descriptor.usage(), Use::Other | Use::Tail) {
            return 0;
        }
        let (size, start) = (descriptor.size(), self.blocks.offset_of(index));
        let span = size.max(self.blocks.block_size());
        let live = size * self.blocks.count_marks(index);
        if poison {
            for cell in (0..span / size).map(|n| start + n * size).filter(|&cell| !self.is_marked(cell)) {
                // SAFETY: the cell is in a committed block, and is garbage.
                unsafe { self.blocks.base().add(cell as usize).write_bytes(POISON, size as usize) };
            }
        }
        // Bumping through a few scattered gaps is slow, so those are used only when memory is short.
        let is_short = self.blocks.used_bytes() > self.blocks.capacity_bytes() / 2;
        let wanted_room = if is_short { size } else { size.max(span - most_live) };
        if live == 0 {
            self.blocks.give_back(index, self.blocks.count_for(span));
        } else if let Some(class) = self.class_for(size).filter(|_| span - live >= wanted_room) {
            descriptor.next.set(self.with_room[class.index()].replace(index));
        }
        live
    }
}
