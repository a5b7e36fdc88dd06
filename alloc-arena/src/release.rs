//! Giving free blocks back to the system. That takes time, so it can be done a little at a time.

use core::ops::Range;

use crate::Blocks;

impl Blocks {
    /// After a peak, plans to discard the free blocks, but for the first `kept_bytes` of them.
    pub fn begin_release(&self, kept_bytes: u32) {
        let (kept, frontier) = (self.count_for(kept_bytes), self.frontier.get());
        if !self.is_tiny() && self.recent_peak.get() / 2 >= self.in_use.get() + kept {
            self.recent_peak.set(0);
            let first = (0..frontier).filter(|&index| self.is_free(index)).nth(kept as usize);
            self.releasing.set((first.unwrap_or(frontier), frontier));
        }
    }

    /// Discards about `bytes` of what was planned, and says whether that was the last.
    pub fn continue_release(&self, bytes: u32) -> bool {
        let (start, end) = self.releasing.get();
        let start = self.discard_free(start..end, self.count_for(bytes));
        self.releasing.set((start, end));
        start == end
    }

    /// Discards every free block, and the tables of those that come after the last in use.
    pub fn release_all(&self) {
        if self.is_tiny() {
            return;
        }
        let frontier = self.frontier.get();
        self.discard_free(0..frontier, u32::MAX);
        let last = (0..frontier).rfind(|&index| !self.is_free(index)).unwrap_or(0);
        let end = last + 1;
        self.set_free(end..frontier, false);
        self.frontier.set(end);
        self.places_of(end..frontier).into_iter().skip(1).for_each(|table| self.memory.discard(table));
        self.search_start.iter().for_each(|start| start.set(0));
        self.releasing.take();
        self.recent_peak.set(0);
    }

    /// Whether over three quarters of the blocks that have been used are free.
    pub fn is_mostly_free(&self) -> bool {
        self.in_use.get() < self.frontier.get() / 4
    }

    /// Discards at most `most` free blocks among `indices`, and returns the index at which it stopped.
    pub(crate) fn discard_free(&self, indices: Range<u32>, mut most: u32) -> u32 {
        let mut end = indices.start;
        while most > 0 {
            let Some(first) = (end..indices.end).find(|&index| self.is_free(index)) else {
                return indices.end;
            };
            let bound = indices.end.min(first.saturating_add(most));
            end = (first..bound).find(|&index| !self.is_free(index)).unwrap_or(bound);
            self.memory.discard(self.offset_of(first) as usize..self.offset_of(end) as usize);
            /// The system call itself takes as long as discarding this many blocks.
            const CALL_COST: u32 = 8;
            most = most.saturating_sub(end - first + CALL_COST);
        }
        end
    }
}
