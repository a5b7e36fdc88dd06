//! Collectable cells: size classes, bump allocation and mark bits.
//!
//! Mark bits stay set between minor collections, so a marked cell is an old one. Nothing is swept
//! eagerly: the allocator bumps through the gaps between a block's marks when it reaches that block.
//! New cells are uninitialised.

use core::cell::Cell;
use core::ops::Range;

use crate::descriptor::{Descriptor, NO_BLOCK, Use};
use crate::tiny;
use crate::{Blocks, Reach};

pub const CLASS_COUNT: usize = CLASS_SIZES.len();
const CLASS_SIZES: [u16; 23] = [
    16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 168, 208, 256, 312, 368, 448, 512, 680, 816, 1024, 1360,
    2048,
];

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

/// The cell-level allocator.
#[repr(C)]
pub struct Cells {
    /// First, so that compiled code finds a class's run by its index.
    runs: [Run; CLASS_COUNT],
    pub(crate) with_room: [Cell<u32>; CLASS_COUNT],
    /// Blocks that were allocated from since the last collection, and the bytes that were marked in them already.
    pub(crate) young: Cell<u32>,
    pub(crate) old_in_young: Cell<u32>,
    pub(crate) remembered: Cell<u32>,
    /// In a tiny arena: the words that cells are being cut from.
    pub(crate) stretch: Cell<(u32, u32)>,
    /// In a tiny arena: the first and the last offset that have been remembered, and the bytes that the latest sweep left.
    pub(crate) remembered_span: Cell<Option<(u32, u32)>>,
    pub(crate) swept_bytes: Cell<u32>,
    /// A full sweep has yet to reach the blocks below this index.
    pub(crate) unswept: Cell<u32>,
    pub(crate) parity: Cell<bool>,
    pub(crate) handed_out: Cell<u64>,
    pub(crate) blocks: Blocks,
}

impl Cells {
    pub fn new(blocks: Blocks) -> Self {
        Self {
            runs: Default::default(),
            with_room: Default::default(),
            young: Cell::new(NO_BLOCK),
            old_in_young: Cell::new(0),
            remembered: Cell::new(NO_BLOCK),
            stretch: Cell::default(),
            remembered_span: Cell::new(None),
            swept_bytes: Cell::new(0),
            unswept: Cell::new(0),
            parity: Cell::new(false),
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
        self.take(size)
    }

    #[inline]
    pub(crate) fn take(&self, size: u32) -> Option<u32> {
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
    pub(crate) fn class_for(&self, size: u32) -> Option<SizeClass> {
        let largest = if self.blocks.is_tiny() { tiny::LARGEST_CLASS } else { self.blocks.block_size() / 2 };
        SizeClass::of(size).filter(|class| class.size() <= largest)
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
        self.drop_stretch();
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
    pub(crate) fn descriptor(&self, index: u32) -> &Descriptor {
        &self.blocks.descriptors()[index as usize]
    }

    /// Allocates from the next gap in the block of a class's spent run, if there is one.
    #[inline]
    pub fn allocate_nearby(&self, class: SizeClass) -> Option<u32> {
        if self.blocks.has_allowance() || self.blocks.is_tiny() {
            return None;
        }
        self.begin_run(class, self.next_gap(class)?);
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
        if self.blocks.is_tiny() {
            return self.take_tiny_run(class).map(|free| self.begin_run(class, free));
        }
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
                    self.old_in_young.update(|old| old + size * self.blocks.count_marks(index));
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

    #[inline]
    pub(crate) fn next_mark(&self, Range { start, end }: Range<u32>) -> Option<u32> {
        Some(8 * self.blocks.mark_bits().find(start / 8..end.div_ceil(8), true)).filter(|&cell| cell < end)
    }

    fn allocate_large(&self, size: u32) -> Option<u32> {
        let count = self.blocks.count_for(size);
        let first = if self.blocks.is_tiny() {
            self.take_tiny(count, 1)?.start / 8
        } else {
            self.blocks.take(count)?
        };
        if !self.blocks.is_tiny() {
            self.make_young(first, Use::Large, self.blocks.offset_of(count));
            self.describe_tail(first, count);
        }
        self.handed_out.set(self.handed_out.get() + u64::from(self.blocks.offset_of(count)));
        Some(self.blocks.offset_of(first))
    }

    pub(crate) fn describe_tail(&self, first: u32, count: u32) {
        for tail in first + 1..first + count {
            self.descriptor(tail).set_usage(Use::Tail);
            self.descriptor(tail).set_size(self.blocks.offset_of(first));
        }
    }

    fn make_young(&self, index: u32, usage: Use, size: u32) {
        let descriptor = self.descriptor(index);
        descriptor.set_usage(usage);
        descriptor.set_size(size);
        descriptor.set_parity(self.parity.get());
        descriptor.next.set(self.young.replace(index));
    }

    #[inline]
    pub fn is_marked(&self, cell: u32) -> bool {
        self.blocks.mark_bits().get(cell / 8)
    }

    /// Marks a cell, and says whether it was unmarked.
    #[inline]
    pub fn mark(&self, cell: u32) -> bool {
        let (word, bit) = self.blocks.mark_bits().locate(cell / 8);
        // Most references are to a few marked cells, and storing to their word each time would chain the loads.
        let is_new = word.get() & bit == 0;
        if is_new {
            word.set(word.get() | bit);
        }
        is_new
    }

    /// Whether a part of the cell that `offset` is in can be remembered by itself.
    #[inline]
    pub fn is_in_large_cell(&self, offset: u32) -> bool {
        !self.blocks.is_tiny()
            && matches!(self.descriptor(self.blocks.index_of(offset)).usage(), Use::Large | Use::Tail)
    }

    /// The bytes that a cell takes.
    pub fn size_of(&self, cell: u32) -> u32 {
        match self.blocks.is_tiny() {
            true => 8 * self.tiny_cell_at(cell / 8).len() as u32,
            false => self.descriptor(self.blocks.index_of(cell)).size(),
        }
    }

    /// The start of the cell that `offset` is in.
    #[inline]
    pub fn cell_containing(&self, offset: u32) -> u32 {
        if self.blocks.is_tiny() {
            return 8 * self.blocks.tails().last_clear(offset / 8);
        }
        let descriptor = self.descriptor(self.blocks.index_of(offset));
        match descriptor.usage() {
            Use::Tail => descriptor.size(),
            _ => offset - (offset & (self.blocks.block_size() - 1)) % descriptor.size(),
        }
    }

    /// The cells that are marked in one block.
    pub(crate) fn marked_in(&self, index: u32) -> impl Iterator<Item = u32> {
        self.marked_among(self.blocks.offset_of(index)..self.blocks.offset_of(index + 1))
    }

    pub(crate) fn marked_among(&self, mut rest: Range<u32>) -> impl Iterator<Item = u32> {
        core::iter::from_fn(move || self.next_mark(rest.clone()).inspect(|cell| rest.start = cell + 8))
    }

    /// All marked cells; just after a full collection, those are the live ones.
    pub fn marked(&self) -> impl Iterator<Item = u32> {
        self.marked_among(0..self.blocks.offset_of(self.blocks.frontier.get()))
    }
}
