//! A view of a side table as bits, which are read a machine word at a time.

use core::cell::Cell;
use core::ops::Range;

pub(crate) const WORD_BITS: u32 = usize::BITS;

#[derive(Clone, Copy)]
pub(crate) struct Bits<'a>(pub &'a [Cell<usize>]);

impl<'a> Bits<'a> {
    /// The word that has a bit, and that bit alone.
    #[inline(always)]
    pub fn locate(self, index: u32) -> (&'a Cell<usize>, usize) {
        (&self.0[(index / WORD_BITS) as usize], 1 << (index % WORD_BITS))
    }

    #[inline(always)]
    pub fn get(self, index: u32) -> bool {
        let (word, bit) = self.locate(index);
        word.get() & bit != 0
    }

    pub fn fill(self, Range { mut start, end }: Range<u32>, value: bool) {
        while start < end {
            let count = (end - start).min(WORD_BITS - start % WORD_BITS);
            let (word, mask) =
                (self.locate(start).0, usize::MAX >> (WORD_BITS - count) << (start % WORD_BITS));
            word.set(if value { word.get() | mask } else { word.get() & !mask });
            start += count;
        }
    }

    /// The first index in a range whose bit is `value`, or else the range's end.
    #[inline]
    pub fn find(self, Range { mut start, end }: Range<u32>, value: bool) -> u32 {
        while start < end {
            let word = self.locate(start).0.get();
            let found = if value { word } else { !word } >> (start % WORD_BITS);
            if found != 0 {
                return end.min(start + found.trailing_zeros());
            }
            start = (start | (WORD_BITS - 1)) + 1;
        }
        end
    }

    /// The last index up to `last` whose bit is clear. There is one.
    pub fn last_clear(self, mut last: u32) -> u32 {
        loop {
            let found = !self.locate(last).0.get() << (WORD_BITS - 1 - last % WORD_BITS);
            if found != 0 {
                return last - found.leading_zeros();
            }
            last = last / WORD_BITS * WORD_BITS - 1;
        }
    }
}
