//! Taking runs of blocks, and giving them back.

use core::ops::Range;

use super::Blocks;
use crate::descriptor::Use;

impl Blocks {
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
        self.take_below(self.limit_for_taking(), count)
    }

    /// Scratch memory counts against the reserve first, wherever it lies.
    fn limit_for_taking(&self) -> u32 {
        self.capacity.min(self.cell_limit() + self.lent.get())
    }

    /// As `take`, and goes on to `most` blocks as far as the same hole does.
    pub(crate) fn take_at_least(&self, count: u32, most: u32) -> Option<Range<u32>> {
        let limit = self.limit_for_taking();
        let first = self.take_below(limit, count)?;
        let (end, wanted) = (first + count, most.saturating_sub(count).min(limit - self.counted()));
        let bound = (end + wanted).min(limit).min(self.frontier.get()).max(end);
        let more = self.free_bits().find(end..bound, false) - end;
        self.occupy(end, more);
        Some(first..end + more)
    }

    /// As `take_at_least`, for a long run, but looks only past the last such run. So it is quick to fail.
    pub(crate) fn take_roomy_stretch(&self, count: u32, most: u32) -> Option<Range<u32>> {
        let [_, long_start, start] = &self.search_start;
        let (Ok(first) | Err(first)) = self.find_run(start.get(), count);
        start.set(first);
        if first + count > self.limit_for_taking() {
            return None;
        }
        let earlier = long_start.replace(first);
        let stretch = self.take_at_least(count, most);
        long_start.set(earlier);
        stretch
    }

    /// Frees blocks of a tiny arena that are too few to go back for.
    pub(crate) fn give_back_behind(&self, blocks: Range<u32>) {
        self.in_use.set(self.in_use.get() - blocks.len() as u32);
        self.set_free(blocks, true);
    }

    /// The blocks that hold cells.
    pub(crate) fn count_in_cells(&self) -> u32 {
        self.in_use.get() - self.lent.get() - self.reserved
    }

    fn take_below(&self, limit: u32, count: u32) -> Option<u32> {
        if count > limit.saturating_sub(self.counted()) {
            return None;
        }
        let is_long = count > 1 && self.offset_of(count) > crate::tiny::LARGEST_CLASS;
        let (start, fits) = (&self.search_start[usize::from(is_long)], |first: u32| first + count <= limit);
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
        self.note_peak();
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
        for index in (first..first + count).take_while(|_| !self.is_tiny()) {
            self.descriptors()[index as usize].set_usage(Use::Other);
        }
        self.set_free(first..first + count, true);
        self.note_freed(first, count);
        if first >= self.capacity {
            self.memory.discard(self.offset_of(first) as usize..self.offset_of(first + count) as usize);
        }
    }

    /// After `count` blocks, none of them before `first`, have been set free.
    pub(crate) fn note_freed(&self, first: u32, count: u32) {
        self.in_use.set(self.in_use.get() - count);
        for start in &self.search_start {
            start.set(start.get().min(first));
        }
    }

    pub(crate) fn is_free(&self, index: u32) -> bool {
        self.free_bits().get(index)
    }

    /// Makes sure that the frontier is at least `end`.
    pub(crate) fn reach(&self, end: u32) -> Option<()> {
        (end <= self.frontier.get() || self.advance_frontier(end)).then_some(())
    }

    /// Takes particular blocks, unless they are reserved.
    pub(crate) fn claim(&self, first: u32, count: u32) {
        if self.is_free(first) {
            self.occupy(first, count);
            self.peak_in_use.set(self.in_use.get());
        }
    }
}
