//! Giving free blocks back to the system. That takes time, so it can be done a little at a time.

use core::ops::Range;

use crate::Blocks;

/// The most blocks that were in use. A cycle ends with each [`Blocks::begin_release`].
#[derive(Clone, Copy, Default)]
pub(crate) struct Peaks {
    /// In the cycles that have ended since blocks were last discarded.
    since_release: u32,
    this_cycle: u32,
    /// In the last cycle that ended far below its peak, less a quarter for each since.
    fading: u32,
}

impl Blocks {
    /// After a peak, plans to discard the free blocks, but for the first `kept_bytes` of them. A program whose peaks
    /// follow each other closely keeps what they need, since it would only have to be given that again.
    pub fn begin_release(&self, kept_bytes: u32) {
        let (in_use, frontier) = (self.in_use.get(), self.frontier.get());
        let Peaks { since_release, this_cycle, fading } = self.peaks.get();
        let (kept, peak) = (self.count_for(kept_bytes), since_release.max(this_cycle));
        let has_fallen = this_cycle / 2 >= in_use + kept;
        let kept = kept.max(this_cycle.min(fading).saturating_sub(in_use));
        let is_worthwhile = !self.is_tiny() && peak / 2 >= in_use + kept;
        self.peaks.set(Peaks {
            since_release: if is_worthwhile { 0 } else { peak },
            this_cycle: 0,
            fading: if has_fallen { this_cycle } else { fading - fading / 4 },
        });
        if is_worthwhile {
            let first = (0..frontier).filter(|&index| self.is_free(index)).nth(kept as usize);
            self.releasing.set((first.unwrap_or(frontier), frontier));
        }
    }

    pub(crate) fn note_peak(&self) {
        self.peaks.update(|peaks| Peaks { this_cycle: peaks.this_cycle.max(self.in_use.get()), ..peaks });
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
        self.peaks.take();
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
