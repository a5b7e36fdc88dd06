//! Compaction, which needs no memory of its own.
//!
//! *Evacuating* fills some blocks of each size class from the others, and leaves a forwarding offset in each cell's old
//! place. *Sliding* moves whole blocks and large cells towards the start, so that the free blocks join. Either way a
//! block's descriptor says what became of it, until the [`Mover`] is finished.
//!
//! A tiny arena has only one way, which slides single cells and may take several rounds.

use core::ops::Range;

use crate::descriptor::{Descriptor, NO_BLOCK, Use};
use crate::tiny::Slide;
use crate::{CLASS_COUNT, Cells, Reach};

/// In a descriptor's link: its unmarked cells hold their new offsets. Any other link but zero is the block's new index.
const EVACUATED: u32 = u32::MAX;

/// One round of moving: pin, move in one way, update each reference once, and finish.
pub struct Mover<'c> {
    cells: &'c Cells,
    /// Only in a tiny arena.
    slide: Option<Slide>,
}

impl<'c> Mover<'c> {
    /// # Safety
    /// A full collection has just ended. Until `finish`, nothing is allocated, and a cell that is not pinned is only
    /// reached through [`forwarded`](Self::forwarded) once it may have moved.
    pub unsafe fn new(cells: &'c Cells) -> Self {
        let slide = cells.blocks.is_tiny().then(Slide::default);
        if slide.is_none() {
            cells.blocks.descriptors().iter().for_each(|descriptor| descriptor.link.set(NO_BLOCK));
        }
        cells.forget_room();
        Self { cells, slide }
    }

    /// Whether another round would move more.
    pub fn is_unfinished(&self) -> bool {
        self.slide.as_ref().is_some_and(|slide| slide.is_unfinished)
    }

    /// Keeps the cell at `offset` where it is, if one starts there, and says whether one does.
    pub fn pin(&self, offset: u32) -> bool {
        let (cells, index) = (self.cells, self.cells.blocks.index_of(offset));
        let is_cell = offset.is_multiple_of(8) && self.indices().contains(&index) && cells.is_marked(offset);
        if is_cell && self.slide.is_some() {
            return Slide::pin(cells, offset);
        } else if is_cell {
            cells.descriptor(index).cards.update(|pins| pins | cells.card_of(offset));
        }
        is_cell
    }

    fn indices(&self) -> Range<u32> {
        0..self.cells.blocks.frontier.get()
    }

    /// The blocks of small cells that are not full, with their size classes and how many cells they have.
    fn partial_blocks(&self) -> impl DoubleEndedIterator<Item = (u32, &Descriptor, usize, u32)> {
        let cells = self.cells;
        self.indices().filter_map(move |index| {
            let descriptor = Some(cells.descriptor(index)).filter(|it| it.usage() == Use::Small)?;
            let (size, count) = (descriptor.size(), cells.blocks.count_marks(index));
            let class = cells.class_for(size).filter(|_| (count + 1) * size <= cells.blocks.block_size())?;
            Some((index, descriptor, class.index(), count))
        })
    }

    /// Empties as many blocks as it can, the last first, and says whether any cell has moved.
    pub fn evacuate(&mut self) -> bool {
        if self.slide.is_some() {
            return self.slide();
        }
        let cells = self.cells;
        let cells_in = |descriptor: &Descriptor| cells.blocks.block_size() / descriptor.size();
        let mut free_cells = [0; CLASS_COUNT];
        for (_, descriptor, class, count) in self.partial_blocks() {
            free_cells[class] += cells_in(descriptor) - count;
        }
        for (index, descriptor, class, _) in self.partial_blocks().rev() {
            if descriptor.cards.get() == 0 && free_cells[class] >= cells_in(descriptor) {
                free_cells[class] -= cells_in(descriptor);
                descriptor.link.set(EVACUATED);
            } else {
                descriptor.next.set(cells.with_room[class].replace(index));
            }
        }
        let reach = cells.blocks.reach_of_cells();
        cells.set_reach(Reach::Whole);
        let has_moved = self.move_cells();
        cells.set_reach(reach);
        has_moved
    }

    /// For testing: moves every cell that is not pinned, as far as there are free blocks.
    pub fn scatter(&mut self) -> bool {
        if self.slide.is_some() {
            return self.slide();
        }
        let descriptors = self.cells.blocks.descriptors().iter();
        descriptors.filter(|it| it.usage() != Use::Other).for_each(|it| it.link.set(EVACUATED));
        self.move_cells()
    }

    fn move_cells(&self) -> bool {
        let (cells, base) = (self.cells, self.cells.blocks.base());
        let (handed_out, mut has_moved) = (cells.handed_out.get(), false);
        for index in self.indices().filter(|&index| cells.descriptor(index).link.get() == EVACUATED) {
            let (size, pins) = (cells.descriptor(index).size(), cells.descriptor(index).cards.get());
            for old in cells.marked_in(index).filter(|&cell| pins & cells.card_of(cell) == 0) {
                let Some(new) = cells.take(size) else { break };
                // SAFETY: both are cells of this size, and the old one is garbage from now on.
                unsafe {
                    base.add(new as usize).copy_from_nonoverlapping(base.add(old as usize), size as usize);
                    base.add(old as usize).cast::<u32>().write(new);
                }
                cells.mark(new);
                cells.blocks.mark_bits().fill(old / 8..old / 8 + 1, false);
                has_moved = true;
            }
        }
        cells.drop_runs();
        cells.handed_out.set(handed_out);
        has_moved
    }

    /// Moves each block or large cell that is not pinned as far down as it fits, and says whether any has moved.
    pub fn slide(&mut self) -> bool {
        if let Some(slide) = &mut self.slide {
            return slide.run(self.cells);
        }
        let (cells, blocks) = (self.cells, &self.cells.blocks);
        // Where to look for one block, and for a longer run. Neither goes back, so the search is linear.
        let (mut search_start, mut has_moved) = ([0; 2], false);
        for from in self.indices() {
            let descriptor = cells.descriptor(from);
            let (usage, size) = (descriptor.usage(), descriptor.size());
            if matches!(usage, Use::Other | Use::Tail) || descriptor.cards.get() != 0 {
                continue;
            }
            let count = blocks.count_for(size);
            let start = &mut search_start[usize::from(count > 1)];
            blocks.set_free(from..from + count, true);
            let to = blocks.find_run(*start, count).unwrap_or(from).min(from);
            blocks.set_free(from..from + count, false);
            *start = to + count;
            if to < from {
                self.move_blocks(from, to, count);
                cells.descriptor(to).set_usage(usage);
                cells.descriptor(to).set_size(size);
                cells.descriptor(to).set_parity(cells.parity.get());
                cells.describe_tail(to, count);
                has_moved = true;
            }
        }
        has_moved
    }

    fn move_blocks(&self, from: u32, to: u32, count: u32) {
        let blocks = &self.cells.blocks;
        let (old, new, base) = (blocks.offset_of(from), blocks.offset_of(to), blocks.base());
        // SAFETY: both runs are committed, and what the new one does not share with the old is free.
        unsafe { base.add(new as usize).copy_from(base.add(old as usize), blocks.offset_of(count) as usize) };
        // Only a large cell's first block has a mark.
        blocks.marks_of(to).iter().zip(blocks.marks_of(from)).for_each(|(new, old)| new.set(old.take()));
        let vacated = from.max(to + count);
        blocks.occupy(to, from + count - vacated);
        blocks.give_back(vacated, from + count - vacated);
        (0..count).for_each(|nth| self.cells.descriptor(from + nth).link.set(to + nth));
    }

    /// Where the byte is now that was at `offset`, in a live cell or in the reserved bytes.
    #[inline]
    pub fn forwarded(&self, offset: u32) -> u32 {
        if let Some(slide) = &self.slide {
            return slide.forwarded(offset);
        }
        let (cells, blocks) = (self.cells, &self.cells.blocks);
        match cells.descriptor(blocks.index_of(offset)).link.get() {
            NO_BLOCK => offset,
            EVACUATED => match cells.cell_containing(offset) {
                cell if cells.is_marked(cell) => offset,
                // SAFETY: a live cell that has lost its mark has its new offset there.
                cell => offset - cell + unsafe { blocks.base().add(cell as usize).cast::<u32>().read() },
            },
            index => blocks.offset_of(index) + (offset & (blocks.block_size() - 1)),
        }
    }

    /// Frees what has been emptied, and returns the live bytes.
    pub fn finish(self, poison: bool) -> u32 {
        if self.slide.is_none() {
            self.cells.blocks.descriptors().iter().for_each(|descriptor| descriptor.cards.set(0));
        }
        // SAFETY: each cell has taken its mark with it.
        unsafe { self.cells.sweep_all(poison) }
    }
}
