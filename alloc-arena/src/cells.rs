//! Collectable cells: size classes, bump allocation, mark bits and cards.
//!
//! Mark bits stay set between minor collections, so a marked cell is an old one. Nothing is swept
//! eagerly: the allocator bumps through the gaps between a block's marks when it reaches that block.
//! New cells are uninitialised.

use core::cell::Cell;
use core::ops::Range;

use crate::Blocks;
use crate::blocks::{Descriptor, NO_BLOCK, Reach, Use};

pub const CLASS_COUNT: usize = CLASS_SIZES.len();
const CLASS_SIZES: [u16; 23] = [
    16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 168, 208, 256, 312, 368, 448, 512, 680, 816, 1024, 1360,
    2048,
];
const POISON: u8 = 0xFF;

/// One of the sizes that small cells come in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SizeClass(u8);

impl SizeClass {
    /// The smallest class that holds `size` bytes.
    #[inline(always)]
    pub const fn of(size: u32) -> Option<Self> {
        const BY_WORDS: [u8; 257] = {
            let (mut table, mut words, mut class) = ([0; 257], 0, 0);
            while words < table.len() {
                if words * 8 > CLASS_SIZES[class] as usize {
                    class += 1;
                }
                table[words] = class as u8;
                words += 1;
            }
            table
        };
        if size <= 2048 { Some(Self(BY_WORDS[size.div_ceil(8) as usize])) } else { None }
    }

    #[inline(always)]
    pub const fn size(self) -> u32 {
        CLASS_SIZES[self.index()] as u32
    }

    #[inline(always)]
    pub const fn index(self) -> usize {
        // SAFETY: a class is only ever made from an index into `CLASS_SIZES`.
        unsafe { core::hint::assert_unchecked((self.0 as usize) < CLASS_COUNT) };
        self.0 as usize
    }
}

/// The free cells that a size class is bumping through. Compiled code allocates from it inline.
#[derive(Default)]
#[repr(C)]
pub struct Run {
    pub cursor: Cell<u32>,
    pub limit: Cell<u32>,
}

/// Something that was remembered since the last collection.
pub enum Remembered {
    /// A marked small cell on a remembered card.
    Small(u32),
    /// A marked large cell, and a stretch of it that was written to.
    Large(u32, Range<u32>),
}

/// The cell-level allocator.
#[repr(C)]
pub struct Cells {
    /// First, so that compiled code finds a class's run by its index.
    runs: [Run; CLASS_COUNT],
    with_room: [Cell<u32>; CLASS_COUNT],
    /// Blocks that were allocated from since the last collection.
    young: Cell<u32>,
    remembered: Cell<u32>,
    handed_out: Cell<u64>,
    blocks: Blocks,
}

impl Cells {
    pub fn new(blocks: Blocks) -> Self {
        Self {
            runs: Default::default(),
            with_room: Default::default(),
            young: Cell::new(NO_BLOCK),
            remembered: Cell::new(NO_BLOCK),
            handed_out: Cell::new(0),
            blocks,
        }
    }

    #[inline(always)]
    pub fn blocks(&self) -> &Blocks {
        &self.blocks
    }

    pub fn into_blocks(self) -> Blocks {
        self.blocks
    }

    /// Allocates from the class's current run, if it has room.
    #[inline(always)]
    pub fn bump(&self, class: SizeClass) -> Option<u32> {
        let run = &self.runs[class.index()];
        let cell = run.cursor.get();
        (cell != run.limit.get()).then(|| {
            run.cursor.set(cell + class.size());
            cell
        })
    }

    /// Allocates `size` bytes, if that can be done without a collection.
    pub fn allocate(&self, size: u32) -> Option<u32> {
        self.blocks.spend_allowance()?;
        match self.class_for(size) {
            Some(class) => self.bump(class).or_else(|| self.refill(class).and_then(|()| self.bump(class))),
            None => self.allocate_large(size),
        }
    }

    /// The bytes that a request for `size` really gets.
    #[inline]
    pub fn rounded_size(&self, size: u32) -> u32 {
        let large = || size.checked_next_multiple_of(self.blocks.block_size()).unwrap_or(size);
        self.class_for(size).map_or_else(large, SizeClass::size)
    }

    #[inline]
    fn class_for(&self, size: u32) -> Option<SizeClass> {
        SizeClass::of(size).filter(|class| class.size() <= self.blocks.block_size() / 2)
    }

    /// All bytes handed out so far, counting whole runs. It is cheap and only grows between collections.
    pub fn handed_out_bytes(&self) -> u64 {
        self.handed_out.get()
    }

    /// All bytes allocated so far.
    pub fn allocated_bytes(&self) -> u64 {
        let unused = self.runs.iter().map(|run| u64::from(run.limit.get() - run.cursor.get()));
        self.handed_out.get() - unused.sum::<u64>()
    }

    /// Gives up every current run, so that the next allocation takes the slow path.
    pub fn drop_runs(&self) {
        self.handed_out.set(self.allocated_bytes());
        for run in &self.runs {
            run.cursor.set(0);
            run.limit.set(0);
        }
    }

    /// Lets cells go further into the reserve, or less far.
    pub fn set_reach(&self, reach: Reach) {
        self.drop_runs();
        self.blocks.set_reach_of_cells(reach);
    }

    /// As `drop_runs`, but that allocation goes on in the same block.
    pub fn end_runs(&self) {
        self.handed_out.set(self.allocated_bytes());
        self.runs.iter().for_each(|run| run.limit.set(run.cursor.get()));
    }

    #[inline]
    fn descriptor(&self, index: u32) -> &Descriptor {
        &self.blocks.descriptors()[index as usize]
    }

    /// Allocates from the next gap in the block of a class's spent run, if there is one.
    #[inline]
    pub fn allocate_nearby(&self, class: SizeClass) -> Option<u32> {
        self.begin_run(class, self.next_gap(class).filter(|_| !self.blocks.has_allowance())?);
        self.bump(class)
    }

    #[inline]
    fn next_gap(&self, class: SizeClass) -> Option<Range<u32>> {
        let limit = self.runs[class.index()].limit.get();
        self.free_cells(self.blocks.index_of(limit.checked_sub(1)?), limit, class.size())
    }

    #[inline]
    fn begin_run(&self, class: SizeClass, free: Range<u32>) {
        let run = &self.runs[class.index()];
        run.cursor.set(free.start);
        run.limit.set(free.end);
        self.handed_out.set(self.handed_out.get() + free.len() as u64);
    }

    fn refill(&self, class: SizeClass) -> Option<()> {
        let (mut free, size) = (self.next_gap(class), class.size());
        while free.is_none() {
            let with_room = &self.with_room[class.index()];
            let (index, is_empty) = match with_room.get() {
                NO_BLOCK => (self.blocks.take(1)?, true),
                index => {
                    with_room.set(self.descriptor(index).next.get());
                    if !self.blocks.is_open_to_cells(index) {
                        continue;
                    }
                    (index, false)
                }
            };
            self.make_young(index, Use::Small, size);
            let start = self.blocks.offset_of(index);
            free = match is_empty {
                true => Some(start..self.end_of_cells(index, size)),
                false => self.free_cells(index, start, size),
            };
        }
        free.map(|free| self.begin_run(class, free))
    }

    #[inline]
    fn end_of_cells(&self, index: u32, size: u32) -> u32 {
        let block_size = self.blocks.block_size();
        self.blocks.offset_of(index) + block_size - block_size % size
    }

    /// The first stretch of unmarked cells in a block, from `start` on.
    fn free_cells(&self, index: u32, mut start: u32, size: u32) -> Option<Range<u32>> {
        let end = self.end_of_cells(index, size);
        while start < end && self.is_marked(start) {
            start += size;
        }
        (start < end).then(|| start..self.next_mark(start..end).unwrap_or(end))
    }

    fn next_mark(&self, Range { mut start, end }: Range<u32>) -> Option<u32> {
        while start < end {
            let word = self.blocks.marks()[start as usize / 512].get() >> (start / 8 % 64);
            if word != 0 {
                return Some(start + word.trailing_zeros() * 8).filter(|&cell| cell < end);
            }
            start = (start | 511) + 1;
        }
        None
    }

    fn allocate_large(&self, size: u32) -> Option<u32> {
        let count = self.blocks.count_for(size);
        let first = self.blocks.take(count)?;
        self.make_young(first, Use::Large, self.blocks.offset_of(count));
        for tail in first + 1..first + count {
            self.descriptor(tail).usage.set(Use::Tail);
            self.descriptor(tail).size.set(first);
        }
        self.handed_out.set(self.handed_out.get() + u64::from(self.blocks.offset_of(count)));
        Some(self.blocks.offset_of(first))
    }

    fn make_young(&self, index: u32, usage: Use, size: u32) {
        let descriptor = self.descriptor(index);
        descriptor.usage.set(usage);
        descriptor.size.set(size);
        descriptor.next.set(self.young.replace(index));
    }

    #[inline]
    pub fn is_marked(&self, cell: u32) -> bool {
        self.blocks.marks()[cell as usize / 512].get() & (1 << (cell / 8 % 64)) != 0
    }

    /// Marks a cell, and says whether it was unmarked.
    #[inline]
    pub fn mark(&self, cell: u32) -> bool {
        let (word, bit) = (&self.blocks.marks()[cell as usize / 512], 1 << (cell / 8 % 64));
        word.replace(word.get() | bit) & bit == 0
    }

    #[inline]
    pub fn is_in_large_cell(&self, offset: u32) -> bool {
        matches!(self.descriptor(self.blocks.index_of(offset)).usage.get(), Use::Large | Use::Tail)
    }

    #[inline]
    fn first_block(&self, offset: u32) -> u32 {
        let index = self.blocks.index_of(offset);
        let descriptor = self.descriptor(index);
        if descriptor.usage.get() == Use::Tail { descriptor.size.get() } else { index }
    }

    /// The start of the cell that `offset` is in.
    pub fn cell_containing(&self, offset: u32) -> u32 {
        let index = self.first_block(offset);
        offset - (offset - self.blocks.offset_of(index)) % self.descriptor(index).size.get()
    }

    /// Cards are the smallest power of two of which 64 cover the block or large cell, and hold a word.
    #[inline]
    fn card_shift(&self, descriptor: &Descriptor) -> u32 {
        (descriptor.size.get().max(self.blocks.block_size()).max(512) - 1).ilog2() + 1 - 6
    }

    /// Remembers the card of `offset`: the start of a small cell, or any place in a large one.
    pub fn remember(&self, offset: u32) {
        let index = self.first_block(offset);
        let descriptor = self.descriptor(index);
        let card = (offset - self.blocks.offset_of(index)) >> self.card_shift(descriptor);
        if descriptor.cards.replace(descriptor.cards.get() | 1 << card) == 0 {
            descriptor.next_remembered.set(self.remembered.replace(index));
        }
    }

    /// Visits and forgets everything remembered, including what `visit` itself remembers.
    pub fn drain_remembered(&self, mut visit: impl FnMut(Remembered)) {
        while self.remembered.get() != NO_BLOCK {
            let index = self.remembered.get();
            let (descriptor, start) = (self.descriptor(index), self.blocks.offset_of(index));
            self.remembered.set(descriptor.next_remembered.get());
            let (mut cards, shift) = (descriptor.cards.take(), self.card_shift(descriptor));
            while cards != 0 {
                let card_start = start + (cards.trailing_zeros() << shift);
                let mut card = card_start..card_start.saturating_add(1 << shift);
                cards &= cards - 1;
                if descriptor.usage.get() == Use::Small {
                    while let Some(cell) = self.next_mark(card.clone()) {
                        visit(Remembered::Small(cell));
                        card.start = cell + 8;
                    }
                } else if self.is_marked(start) {
                    visit(Remembered::Large(start, card));
                }
            }
        }
    }

    /// Forgets all marks and cards, before a full collection.
    ///
    /// # Safety
    /// Each cell that is in use is marked again before anything is allocated.
    pub unsafe fn clear_marks(&self) {
        self.blocks.marks().iter().for_each(|word| word.set(0));
        self.drain_remembered(|_| {});
    }

    /// After marking: frees empty blocks and lists those with room. With `poison`, it also overwrites
    /// every free cell. Returns the bytes that are marked in the blocks that it looked at.
    ///
    /// # Safety
    /// Each cell that is in use is marked.
    pub unsafe fn sweep(&self, is_full: bool, poison: bool) -> u32 {
        self.drop_runs();
        let mut young = self.young.replace(NO_BLOCK);
        let mut live = 0;
        if is_full {
            self.with_room.iter().for_each(|list| list.set(NO_BLOCK));
            for index in (0..self.blocks.descriptors().len() as u32).rev() {
                live += self.sweep_block(index, poison);
            }
            if self.blocks.has_recovered() {
                self.set_reach(Reach::Normal);
            }
        } else {
            while young != NO_BLOCK {
                let next = self.descriptor(young).next.get();
                live += self.sweep_block(young, poison);
                young = next;
            }
        }
        live
    }

    fn sweep_block(&self, index: u32, poison: bool) -> u32 {
        let descriptor = self.descriptor(index);
        if matches!(descriptor.usage.get(), Use::Other | Use::Tail) {
            return 0;
        }
        let (size, start) = (descriptor.size.get(), self.blocks.offset_of(index));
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
        let wanted_room = if is_short { size } else { size.max(span / 2) };
        if live == 0 {
            self.blocks.give_back(index, self.blocks.count_for(span));
        } else if let Some(class) = self.class_for(size).filter(|_| span - live >= wanted_room) {
            descriptor.next.set(self.with_room[class.index()].replace(index));
        }
        live
    }
}
