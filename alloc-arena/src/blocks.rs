//! Runs of blocks, and the side tables that describe them.
//!
//! Blocks below the *frontier* are committed and have initialised tables; the rest are untouched.
//!
//! The last blocks are a [reserve](Reach). Scratch memory may always use it, and cells only once the rest is full.
//!
//! The *capacity* is how many blocks may be in use at once. Where the memory's span allows, more lie beyond it, for a
//! run that fits nowhere else.

use alloc::boxed::Box;
use core::cell::Cell;
use core::ops::Range;
use core::ptr::NonNull;
use core::slice;

use crate::Memory;
use crate::descriptor::{Descriptor, Use};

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
    pub(crate) frontier: Cell<u32>,
    /// Where it was when the arena was thawed. It grows in proportion to what is beyond that.
    pub(crate) thawed_frontier: Cell<u32>,
    pub(crate) in_use: Cell<u32>,
    /// The part of `in_use` that is scratch memory.
    lent: Cell<u32>,
    pub(crate) peak_in_use: Cell<u32>,
    /// The most that has been in use since free blocks were last discarded.
    pub(crate) recent_peak: Cell<u32>,
    /// The blocks among which free ones are still to be discarded.
    pub(crate) releasing: Cell<(u32, u32)>,
    /// Blocks' worth of memory that counts against the capacity, but lies outside the arena, or in the fixed region.
    held_outside: Cell<u32>,
    held_in_fixed: Cell<u32>,
    prepaid_fixed: u32,
    /// For tests: how many more allocations succeed.
    allowance: Cell<Option<u32>>,
    /// Where the search for a single block, and for a longer run, begins.
    pub(crate) search_start: [Cell<u32>; 2],
    fixed: Range<u32>,
    descriptors: usize,
    marks: usize,
    free_bits: usize,
    pub(crate) memory: Box<dyn Memory>,
}

// SAFETY: `base` points into `memory`, which is `Send` and moves with it.
unsafe impl Send for Blocks {}

impl Blocks {
    /// Offsets, and the sum of an offset and a small displacement, stay below 2^32.
    const MAX_SIZE: usize = 0xF000_0000;
    /// Two such blocks share a word of mark bits, so blocks are committed in pairs.
    const TINY_SHIFT: u32 = 8;

    /// Returns `None` if the memory is too small for the layout.
    pub fn new(memory: Box<dyn Memory>, layout: ArenaLayout) -> Option<Self> {
        let size = memory.size().min(Self::MAX_SIZE);
        let block_shift = layout.block_shift.unwrap_or(match size {
            ..0x1_0000 => Self::TINY_SHIFT,
            0x1_0000..0x10_0000 => 9,
            0x10_0000..0x40_0000 => 10,
            _ => 12,
        });
        let block_size = 1usize << block_shift;
        let fixed_size = (layout.fixed as usize).next_multiple_of(8);
        // A block has a descriptor, a mark bit for each word, and a free bit.
        let bits_per_block = (8 * (block_size + size_of::<Descriptor>()) + block_size / 8 + 1) as u64;
        let count_in = |bytes: usize, fixed: usize| {
            Some((8 * bytes.checked_sub(fixed + 8)? as u64 / bits_per_block) as usize & !1)
        };
        let span = memory.span().clamp(size, Self::MAX_SIZE);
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
        let marks = (descriptors + extent * size_of::<Descriptor>()).next_multiple_of(alignment);
        let blocks = Self {
            base: memory.base(),
            block_shift,
            capacity: capacity as u32,
            extent: extent as u32,
            reach: Cell::new(Reach::Normal),
            frontier: Cell::new(0),
            thawed_frontier: Cell::new(0),
            in_use: Cell::new(0),
            lent: Cell::new(0),
            peak_in_use: Cell::new(0),
            recent_peak: Cell::new(0),
            releasing: Cell::default(),
            held_outside: Cell::new(0),
            held_in_fixed: Cell::new(0),
            prepaid_fixed: prepaid_fixed as u32,
            allowance: Cell::new(None),
            search_start: Default::default(),
            fixed: fixed.start as u32..fixed.end as u32,
            descriptors,
            marks,
            free_bits: (marks + extent * block_size / 64).next_multiple_of(alignment),
            memory,
        };
        blocks.take(blocks.count_for(layout.reserved.max(1)))?;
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

    /// Whether the arena is under 64 KiB, where space matters more than time.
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
        // A short script takes about this many, for its scratch and for a cell of each of several sizes.
        const PART: u32 = 16;
        let for_compiling = PART.min(self.capacity / 12);
        match reach {
            // A tiny arena has nothing to spare besides the scratch memory that it needs anyway.
            Reach::Normal if !self.is_tiny() => for_compiling + PART.min(self.capacity / 32),
            Reach::Normal | Reach::Recovering => for_compiling,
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

    #[inline]
    pub(crate) fn offset_of(&self, index: u32) -> u32 {
        index << self.block_shift
    }

    #[inline]
    pub(crate) fn descriptors(&self) -> &[Descriptor] {
        // SAFETY: `advance_frontier` committed and initialised this many, and all fields are cells.
        unsafe { self.table(self.descriptors, self.frontier.get() as usize) }
    }

    /// One bit for each 8 bytes below the frontier.
    #[inline]
    pub(crate) fn marks(&self) -> &[Cell<u64>] {
        // SAFETY: as for the descriptors.
        unsafe { self.table(self.marks, self.offset_of(self.frontier.get()) as usize / 512) }
    }

    /// The word that has the marks of a stretch of 256 bytes, and where they are in it.
    pub(crate) fn marks_at(&self, stretch: u32) -> (&Cell<u64>, u32) {
        (&self.marks()[stretch as usize / 512], stretch / 8 % 64)
    }

    /// The number of marks in a block.
    pub(crate) fn count_marks(&self, index: u32) -> u32 {
        let words = &self.marks()[self.offset_of(index) as usize / 512..];
        if self.is_tiny() {
            return ((words[0].get() >> (index % 2 * 32)) as u32).count_ones();
        }
        let words = &words[..self.block_size() as usize / 512];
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

    pub(crate) fn free_bits(&self) -> &[Cell<u64>] {
        // SAFETY: as for the descriptors.
        unsafe { self.table(self.free_bits, self.frontier.get().div_ceil(64) as usize) }
    }

    #[inline]
    unsafe fn table<T>(&self, start: usize, len: usize) -> &[T] {
        // SAFETY: the caller names an initialised table inside the memory.
        unsafe { slice::from_raw_parts(self.base.as_ptr().add(start).cast(), len) }
    }

    /// Takes `count` consecutive blocks for scratch memory, and returns the index of the first.
    pub(crate) fn lend(&self, count: u32) -> Option<u32> {
        self.take_below(self.capacity, count).inspect(|_| self.lent.update(|lent| lent + count))
    }

    pub(crate) fn end_loan(&self, first: u32, count: u32) {
        self.lent.update(|lent| lent - count);
        self.give_back(first, count);
    }

    /// Takes `count` consecutive blocks for cells, and returns the index of the first.
    pub(crate) fn take(&self, count: u32) -> Option<u32> {
        // Scratch memory counts against the reserve first, wherever it lies.
        self.take_below(self.capacity.min(self.cell_limit() + self.lent.get()), count)
    }

    fn take_below(&self, limit: u32, count: u32) -> Option<u32> {
        if count > limit.saturating_sub(self.counted()) {
            return None;
        }
        let (start, fits) = (&self.search_start[usize::from(count > 1)], |first: u32| first + count <= limit);
        let first = match self.find_run(start.get(), count) {
            Ok(first) if fits(first) => first,
            Err(trailing) if fits(trailing) && self.advance_frontier(trailing + count) => trailing,
            _ => match self.find_run(0, count) {
                Ok(first) if fits(first) => first,
                _ => self.find_run_beyond_capacity(count)?,
            },
        };
        start.set(if fits(first) { first + count } else { 0 });
        self.occupy(first, count);
        self.peak_in_use.set(self.peak_in_use.get().max(self.in_use.get()));
        self.recent_peak.set(self.recent_peak.get().max(self.in_use.get()));
        Some(first)
    }

    /// The free blocks that are passed over go back to the system, so that the arena stays within its size.
    fn find_run_beyond_capacity(&self, count: u32) -> Option<u32> {
        if self.capacity + count > self.extent {
            return None;
        }
        self.reach(self.capacity)?;
        let (Ok(first) | Err(first)) = self.find_run(self.capacity, count);
        self.reach(first + count)?;
        self.discard_free(0..self.frontier.get(), u32::MAX);
        Some(first)
    }

    pub(crate) fn occupy(&self, first: u32, count: u32) {
        self.set_free(first..first + count, false);
        self.in_use.set(self.in_use.get() + count);
    }

    pub(crate) fn give_back(&self, first: u32, count: u32) {
        for descriptor in &self.descriptors()[first as usize..][..count as usize] {
            descriptor.set_usage(Use::Other);
        }
        self.set_free(first..first + count, true);
        self.in_use.set(self.in_use.get() - count);
        for start in &self.search_start {
            start.set(start.get().min(first));
        }
        if first >= self.capacity {
            self.memory.discard(self.offset_of(first) as usize..self.offset_of(first + count) as usize);
        }
    }

    pub(crate) fn is_free(&self, index: u32) -> bool {
        self.free_bits()[index as usize / 64].get() & 1 << (index % 64) != 0
    }

    /// Makes sure that the frontier is at least `end`.
    pub(crate) fn reach(&self, end: u32) -> Option<()> {
        (end <= self.frontier.get() || self.advance_frontier(end)).then_some(())
    }

    /// Takes one particular block, unless it is reserved.
    pub(crate) fn claim(&self, index: u32) {
        if self.is_free(index) {
            self.occupy(index, 1);
            self.peak_in_use.set(self.in_use.get());
        }
    }

    /// Gives the memory back.
    pub fn into_memory(self) -> Box<dyn Memory> {
        self.memory
    }

    pub(crate) fn set_free(&self, indices: Range<u32>, free: bool) {
        let bits = self.free_bits();
        for index in indices {
            let (word, bit) = (&bits[index as usize / 64], 1 << (index % 64));
            word.set(if free { word.get() | bit } else { word.get() & !bit });
        }
    }

    /// Finds `count` free blocks from `index` on; failing that, gives the start of the free blocks
    /// that end at the frontier.
    pub(crate) fn find_run(&self, mut index: u32, count: u32) -> Result<u32, u32> {
        let (bits, frontier) = (self.free_bits(), self.frontier.get());
        let mut first = index;
        while index < frontier {
            let word = bits[index as usize / 64].get() >> (index % 64);
            if word & 1 == 0 {
                index = (index + word.trailing_zeros().min(64 - index % 64)).min(frontier);
                first = index;
            } else {
                index += word.trailing_ones();
                if index - first >= count {
                    return Ok(first);
                }
            }
        }
        Err(first)
    }

    /// Where the contents of some blocks are, and where their entries are in the descriptors and the marks.
    pub(crate) fn places_of(&self, indices: Range<u32>) -> [Range<usize>; 3] {
        let scaled = |start: usize, size: usize| {
            start + indices.start as usize * size..start + indices.end as usize * size
        };
        let block_size = self.block_size() as usize;
        [
            scaled(0, block_size),
            scaled(self.descriptors, size_of::<Descriptor>()),
            scaled(self.marks, block_size / 64),
        ]
    }

    /// Whether the first `count` blocks and their entries are within the capacity, and end pages before anything else.
    pub(crate) fn has_pages_for(&self, count: u32) -> bool {
        (self.frontier.get()..=self.cell_limit()).contains(&count)
            && count + self.count_for(PAGE_SIZE as u32) <= self.extent
            && self.free_bits.is_multiple_of(PAGE_SIZE)
    }

    fn entries_of(&self, indices: Range<u32>) -> [Range<usize>; 3] {
        let free_bits = |index: u32| self.free_bits + index.div_ceil(64) as usize * 8;
        let [_, descriptors, marks] = self.places_of(indices.clone());
        [descriptors, marks, free_bits(indices.start)..free_bits(indices.end)]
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
        let ahead = (old + ((old - self.thawed_frontier.get()) / 4).clamp(32, 1 << 14)).min(self.capacity);
        let new = needed.max(ahead).next_multiple_of(2);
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
