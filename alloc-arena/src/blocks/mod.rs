//! Runs of blocks, and the side tables that describe them.
//!
//! Blocks below the *frontier* are committed and have initialised tables; the rest are untouched.
//!
//! The last blocks are a [reserve](Reach). Scratch memory may always use it, and cells only once the rest is full.
//!
//! The *capacity* is how many blocks may be in use at once. Where the memory's span allows, more lie beyond it, for a
//! run that fits nowhere else.

mod taking;

use alloc::boxed::Box;
use core::cell::Cell;
use core::ops::Range;
use core::ptr::NonNull;
use core::slice;

use crate::Memory;
use crate::bits::{Bits, WORD_BITS};
use crate::descriptor::Descriptor;

/// A multiple of any system's page size. Where the span allows, each table starts on a multiple of it.
pub(crate) const PAGE_SIZE: usize = 1 << 16;

/// How an arena's memory is divided.
#[derive(Clone, Copy, Debug)]
pub struct ArenaLayout {
    /// Bytes at offset 0 that are never handed out.
    pub reserved: u32,
    /// The size of the region after the blocks, which the owner commits and uses as it likes.
    pub fixed: u32,
    /// How much of that the owner [pays for](Blocks::pay_for_fixed) only as it uses it, where the span allows.
    pub fixed_on_demand: u32,
    /// The bytes of a tiny arena that are kept for compiling, after it has been filled.
    pub tiny_reserve: u32,
    /// The logarithm of the block size, if it is not to follow the memory's size.
    pub block_shift: Option<u32>,
}

/// How far cells may go into the reserve, which lets a host free a heap that a script has filled.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    /// Not at all.
    Normal,
    /// Into its first part. This lasts from running out of memory until there is room again.
    Recovering,
    /// To the end. It is for compiling the host's own source while recovering, so no script can use it up.
    Whole,
}

/// The block-level allocator over one [`Memory`].
pub struct Blocks {
    base: NonNull<u8>,
    block_shift: u32,
    capacity: u32,
    /// How many blocks have a place.
    extent: u32,
    reach: Cell<Reach>,
    /// How many blocks the layout has reserved at the start, and how many at the end are for compiling.
    reserved: u32,
    for_compiling: u32,
    pub(crate) frontier: Cell<u32>,
    /// Where it was when the arena was thawed. It grows in proportion to what is beyond that.
    pub(crate) thawed_frontier: Cell<u32>,
    pub(crate) in_use: Cell<u32>,
    /// The part of `in_use` that is scratch memory.
    lent: Cell<u32>,
    pub(crate) peak_in_use: Cell<u32>,
    pub(crate) peaks: Cell<crate::release::Peaks>,
    /// The blocks among which free ones are still to be discarded.
    pub(crate) releasing: Cell<(u32, u32)>,
    /// Blocks' worth of memory that counts against the capacity, but lies outside the arena, or in the fixed region.
    held_outside: Cell<u32>,
    held_in_fixed: Cell<u32>,
    prepaid_fixed: u32,
    /// For tests: how many more allocations succeed.
    allowance: Cell<Option<u32>>,
    /// Where the search begins for the place of small cells, for a longer run, and for a tiny arena's roomy stretch.
    pub(crate) search_start: [Cell<u32>; 3],
    fixed: Range<u32>,
    descriptors: usize,
    marks: usize,
    free_bits: usize,
    pub(crate) memory: Box<dyn Memory>,
}

/// The bytes of a table with `bits` for each of `count` blocks.
fn table_size(count: usize, bits: usize) -> usize {
    (count * bits).div_ceil(64) * 8
}

/// The words of such a table that some blocks have, but for one that they share with earlier blocks.
fn entries_in(table: usize, bits: usize, indices: &Range<u32>) -> Range<usize> {
    table + table_size(indices.start as usize, bits)..table + table_size(indices.end as usize, bits)
}

// SAFETY: `base` points into `memory`, which is `Send` and moves with it.
unsafe impl Send for Blocks {}

impl Blocks {
    /// Offsets, and the sum of an offset and a small displacement, stay below 2^32.
    const MAX_SIZE: usize = 0xF000_0000;
    const TINY_SHIFT: u32 = 3;
    /// A short script takes about this many blocks, for its scratch and for a cell of each of several sizes.
    const BLOCKS_PER_SCRIPT: u32 = 16;

    /// The bits that describe a block: in a tiny arena, just whether it is in a cell's tail.
    fn descriptor_bits(block_shift: u32) -> usize {
        if block_shift == Self::TINY_SHIFT { 1 } else { 8 * size_of::<Descriptor>() }
    }

    /// Returns `None` if the memory is too small for the layout.
    pub fn new(memory: Box<dyn Memory>, layout: ArenaLayout) -> Option<Self> {
        let size = memory.size().min(Self::MAX_SIZE);
        let block_shift = layout.block_shift.unwrap_or(match size {
            ..0x2_0000 => Self::TINY_SHIFT,
            0x2_0000..0x10_0000 => 9,
            0x10_0000..0x40_0000 => 10,
            _ => 12,
        });
        let block_size = 1usize << block_shift;
        let fixed_size = (layout.fixed as usize).next_multiple_of(8);
        // A block has a descriptor, a mark bit for each word, and a free bit.
        let (is_tiny, descriptor_bits) =
            (block_shift == Self::TINY_SHIFT, Self::descriptor_bits(block_shift));
        let bits_per_block = 8 * block_size + descriptor_bits + block_size / 8 + 1;
        let count_in = |bytes: usize, fixed: usize| {
            // Each table ends on a whole word.
            let bytes = bytes.checked_sub(fixed + 3 * 8)?;
            Some(bytes / bits_per_block * 8 + bytes % bits_per_block * 8 / bits_per_block)
        };
        let span = if is_tiny { size } else { memory.span().clamp(size, Self::MAX_SIZE) };
        let (alignment, padding) =
            if span > size + 4 * PAGE_SIZE { (PAGE_SIZE, 3 * PAGE_SIZE) } else { (8, 0) };
        let extent = count_in(span - padding, fixed_size)?;
        let prepaid_fixed = fixed_size - layout.fixed_on_demand as usize;
        let (capacity, prepaid_fixed) = match count_in(size, prepaid_fixed)? {
            capacity if capacity <= extent => (capacity, prepaid_fixed),
            _ => (count_in(size, fixed_size)?, fixed_size),
        };
        let fixed = extent * block_size..extent * block_size + fixed_size;
        let descriptors = fixed.end.next_multiple_of(alignment);
        let marks = (descriptors + table_size(extent, descriptor_bits)).next_multiple_of(alignment);
        let blocks = Self {
            base: memory.base(),
            block_shift,
            capacity: capacity as u32,
            extent: extent as u32,
            reach: Cell::new(Reach::Normal),
            reserved: layout.reserved.max(1).div_ceil(block_size as u32),
            for_compiling: (capacity as u32 / 12).min(match is_tiny {
                true => layout.tiny_reserve / 8,
                false => Self::BLOCKS_PER_SCRIPT,
            }),
            frontier: Cell::new(0),
            thawed_frontier: Cell::new(0),
            in_use: Cell::new(0),
            lent: Cell::new(0),
            peak_in_use: Cell::new(0),
            peaks: Cell::default(),
            releasing: Cell::default(),
            held_outside: Cell::new(0),
            held_in_fixed: Cell::new(0),
            prepaid_fixed: prepaid_fixed as u32,
            allowance: Cell::new(None),
            search_start: Default::default(),
            fixed: fixed.start as u32..fixed.end as u32,
            descriptors,
            marks,
            free_bits: (marks + table_size(extent, block_size / 8)).next_multiple_of(alignment),
            memory,
        };
        blocks.take(blocks.reserved)?;
        Some(blocks)
    }

    #[inline(always)]
    pub fn base(&self) -> NonNull<u8> {
        self.base
    }

    #[inline]
    pub fn block_size(&self) -> u32 {
        1 << self.block_shift
    }

    /// Whether the arena is under 128 KiB, where space matters more than time.
    #[inline(always)]
    pub fn is_tiny(&self) -> bool {
        self.block_shift == Self::TINY_SHIFT
    }

    /// The offsets of the fixed region.
    pub fn fixed_region(&self) -> Range<u32> {
        self.fixed.clone()
    }

    /// Makes part of the fixed region usable.
    pub fn commit_fixed(&self, range: Range<u32>) -> bool {
        assert!(self.fixed.start <= range.start && range.end <= self.fixed.end);
        self.memory.commit(range.start as usize..range.end as usize)
    }

    /// Counts the first `bytes` of the fixed region against the capacity, unless there is no room for them.
    pub fn pay_for_fixed(&self, bytes: u32) -> bool {
        let (old, new) = (self.held_in_fixed.get(), self.count_for(bytes.saturating_sub(self.prepaid_fixed)));
        let has_room = new <= old || self.counted() + new - old <= self.cell_limit();
        self.held_in_fixed.set(if has_room { new } else { old });
        has_room
    }

    /// Lets the system have part of the fixed region back. It stays usable.
    pub fn discard_fixed(&self, range: Range<u32>) {
        assert!(self.fixed.start <= range.start && range.end <= self.fixed.end);
        self.memory.discard(range.start as usize..range.end as usize);
    }

    pub(crate) fn is_overfull(&self) -> bool {
        self.counted() > self.capacity
    }

    /// The blocks that count against the capacity.
    fn counted(&self) -> u32 {
        self.in_use.get() + self.held_outside.get() + self.held_in_fixed.get()
    }

    pub fn capacity_bytes(&self) -> u32 {
        self.capacity << self.block_shift
    }

    pub fn reach_of_cells(&self) -> Reach {
        self.reach.get()
    }

    pub(crate) fn set_reach_of_cells(&self, reach: Reach) {
        self.reach.set(reach);
    }

    /// How many of the last blocks cells may not use.
    fn closed_count(&self, reach: Reach) -> u32 {
        match reach {
            Reach::Normal if self.is_tiny() => self.for_compiling + self.for_compiling / 4,
            Reach::Normal => self.for_compiling + Self::BLOCKS_PER_SCRIPT.min(self.capacity / 32),
            Reach::Recovering => self.for_compiling,
            Reach::Whole => 0,
        }
    }

    /// The index of the first block that cells may not use.
    fn cell_limit(&self) -> u32 {
        self.capacity - self.closed_count(self.reach.get())
    }

    /// Whether more cells may go in a block that has some. A script would otherwise fill, and so keep, the blocks
    /// that compiling it took from the reserve.
    pub(crate) fn is_open_to_cells(&self, index: u32) -> bool {
        let is_overdrawn = self.counted() > self.cell_limit();
        let is_in_reserve = (self.cell_limit()..self.capacity).contains(&index);
        self.reach.get() != Reach::Recovering || !(is_in_reserve || is_overdrawn)
    }

    /// Whether the reserve's worth of blocks is free, besides the reserve.
    pub(crate) fn has_recovered(&self) -> bool {
        self.counted() + 2 * self.closed_count(Reach::Normal) <= self.capacity
    }

    /// What counts against the capacity, which it never passes.
    pub fn used_bytes(&self) -> u32 {
        (self.counted() + self.closed_count(self.reach.get())).min(self.capacity) << self.block_shift
    }

    /// The part of `used_bytes` that is in the arena.
    pub fn occupied_bytes(&self) -> u32 {
        self.in_use.get() << self.block_shift
    }

    /// Counts `bytes` of memory outside the arena against its capacity, in place of the last such amount.
    pub fn hold_elsewhere(&self, bytes: usize) {
        self.held_outside.set(self.count_for(bytes.min(self.capacity_bytes() as usize) as u32));
    }

    /// For tests: lets `count` more allocations of cells or scratch memory succeed, and no later ones.
    pub fn set_allowance(&self, count: Option<u32>) {
        self.allowance.set(count);
    }

    pub fn has_allowance(&self) -> bool {
        self.allowance.get().is_some()
    }

    pub(crate) fn spend_allowance(&self) -> Option<()> {
        if let Some(count) = self.allowance.get() {
            self.allowance.set(Some(count.checked_sub(1)?));
        }
        Some(())
    }

    pub fn peak_bytes(&self) -> u32 {
        self.peak_in_use.get() << self.block_shift
    }

    pub(crate) fn count_for(&self, bytes: u32) -> u32 {
        bytes.div_ceil(self.block_size())
    }

    #[inline]
    pub(crate) fn index_of(&self, offset: u32) -> u32 {
        offset >> self.block_shift
    }

    #[inline(always)]
    pub(crate) fn offset_of(&self, index: u32) -> u32 {
        index << self.block_shift
    }

    #[inline]
    pub(crate) fn descriptors(&self) -> &[Descriptor] {
        debug_assert!(!self.is_tiny());
        // SAFETY: `advance_frontier` committed and initialised this many, and all fields are cells.
        unsafe { self.table(self.descriptors, self.frontier.get() as usize) }
    }

    /// What a tiny arena has in place of descriptors.
    #[inline(always)]
    pub(crate) fn tails(&self) -> Bits<'_> {
        self.bits(self.descriptors, self.frontier.get())
    }

    /// One bit for each 8 bytes below the frontier.
    #[inline(always)]
    pub(crate) fn mark_bits(&self) -> Bits<'_> {
        self.bits(self.marks, self.offset_of(self.frontier.get()) / 8)
    }

    /// The marks of one block of an arena that is not tiny.
    pub(crate) fn marks_of(&self, index: u32) -> &[Cell<u64>] {
        // SAFETY: as for the descriptors.
        let all = unsafe { self.table(self.marks, self.offset_of(self.frontier.get()) as usize / 512) };
        &all[self.offset_of(index) as usize / 512..][..self.block_size() as usize / 512]
    }

    /// The number of marks in a block.
    pub(crate) fn count_marks(&self, index: u32) -> u32 {
        let words = self.marks_of(index);
        if words.iter().fold(0, |any, word| any | word.get()) == 0 {
            return 0;
        }
        // No cell is smaller than two words, so a pair of bits has one mark at most, and two words fit in one.
        let halved = |word: &Cell<u64>| (word.get() | word.get() >> 1) & 0x5555_5555_5555_5555;
        words
            .chunks(2)
            .map(|pair| pair.iter().fold(0, |both, word| both << 1 | halved(word)).count_ones())
            .sum()
    }

    #[inline(always)]
    pub(crate) fn free_bits(&self) -> Bits<'_> {
        self.bits(self.free_bits, self.frontier.get())
    }

    #[inline(always)]
    fn bits(&self, start: usize, count: u32) -> Bits<'_> {
        // SAFETY: as for the descriptors; a table is cleared to the end of its last word.
        Bits(unsafe { self.table(start, count.div_ceil(WORD_BITS) as usize) })
    }

    #[inline(always)]
    unsafe fn table<T>(&self, start: usize, len: usize) -> &[T] {
        // SAFETY: the caller names an initialised table inside the memory.
        unsafe { slice::from_raw_parts(self.base.as_ptr().add(start).cast(), len) }
    }

    /// Gives the memory back.
    pub fn into_memory(self) -> Box<dyn Memory> {
        self.memory
    }

    pub(crate) fn set_free(&self, indices: Range<u32>, free: bool) {
        self.free_bits().fill(indices, free);
    }

    /// Finds `count` free blocks from `index` on; failing that, gives the start of the free blocks
    /// that end at the frontier.
    pub(crate) fn find_run(&self, mut index: u32, count: u32) -> Result<u32, u32> {
        let (bits, frontier) = (self.free_bits(), self.frontier.get());
        loop {
            let first = bits.find(index..frontier, true);
            let wanted_end = first.saturating_add(count);
            index = bits.find(first..wanted_end.min(frontier), false);
            if index == wanted_end {
                return Ok(first);
            } else if index == frontier {
                return Err(first);
            }
        }
    }

    /// Where the contents of some blocks are, and where their entries are in the descriptors and the marks.
    pub(crate) fn places_of(&self, indices: Range<u32>) -> [Range<usize>; 3] {
        [
            self.offset_of(indices.start) as usize..self.offset_of(indices.end) as usize,
            entries_in(self.descriptors, Self::descriptor_bits(self.block_shift), &indices),
            entries_in(self.marks, self.block_size() as usize / 8, &indices),
        ]
    }

    /// Whether the first `count` blocks and their entries are within the capacity, and end pages before anything else.
    pub(crate) fn has_pages_for(&self, count: u32) -> bool {
        (self.frontier.get()..=self.cell_limit()).contains(&count)
            && count + self.count_for(PAGE_SIZE as u32) <= self.extent
            && self.free_bits.is_multiple_of(PAGE_SIZE)
    }

    fn entries_of(&self, indices: Range<u32>) -> [Range<usize>; 3] {
        let [_, descriptors, marks] = self.places_of(indices.clone());
        [descriptors, marks, entries_in(self.free_bits, 1, &indices)]
    }

    /// Makes some blocks and their entries usable.
    pub(crate) fn commit(&self, indices: Range<u32>) -> bool {
        let [contents, ..] = self.places_of(indices.clone());
        self.memory.commit(contents)
            && self.entries_of(indices).into_iter().all(|table| self.memory.commit(table))
    }

    /// # Safety
    /// `commit` has accepted them.
    pub(crate) unsafe fn clear_tables(&self, indices: Range<u32>) {
        for table in self.entries_of(indices) {
            // SAFETY: the range is committed, and zero is valid for every entry.
            unsafe { self.base.add(table.start).write_bytes(0, table.len()) };
        }
    }

    fn advance_frontier(&self, needed: u32) -> bool {
        let old = self.frontier.get();
        if needed > self.extent {
            return false;
        }
        let step = ((old - self.thawed_frontier.get()) / 4).clamp(32, 1 << 14);
        let new = needed.max((old + step).min(self.capacity));
        if !self.commit(old..new) {
            return false;
        }
        // SAFETY: they have just been committed.
        unsafe { self.clear_tables(old..new) };
        self.frontier.set(new);
        self.set_free(old..new, true);
        true
    }
}
