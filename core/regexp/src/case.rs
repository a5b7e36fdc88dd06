//! Case-insensitive equality. The characters that the specification's `Canonicalize` makes equal
//! form a cycle, and a table gives each one's successor. Sets are closed over these cycles when
//! they are built, so only back references compare cases while matching.

use core::iter;

use ferrite_js_arena::Stop;

use crate::Flags;
use crate::char_set::{CharRange, CharSet};

/// Consecutive characters whose successors lie `delta` away. A `delta` of zero stands for pairs of
/// neighbours that are each other's successor.
struct Run {
    first: u32,
    last: u32,
    delta: i32,
}

include!(concat!(env!("OUT_DIR"), "/case_cycles.rs"));

const LONGEST_CYCLE: usize = 4;

impl Run {
    fn successor(&self, c: u32) -> u32 {
        match self.delta {
            0 => self.first + ((c - self.first) ^ 1),
            delta => c.wrapping_add_signed(delta),
        }
    }

    /// The successors of the part of `range` in this run, and possibly that part itself.
    fn successors(&self, range: CharRange) -> CharRange {
        let (first, last) = (range.first.max(self.first), range.last.min(self.last));
        match self.delta {
            0 => CharRange { first: first.min(self.successor(first)), last: last.max(self.successor(last)) },
            _ => CharRange { first: self.successor(first), last: self.successor(last) },
        }
    }
}

/// One of the two modes of `Canonicalize`.
#[derive(Clone, Copy)]
pub(crate) struct CaseCycles(&'static [Run]);

impl CaseCycles {
    pub fn of(flags: Flags) -> Self {
        Self(if flags.either_unicode() { FOLD_CYCLES } else { UPPERCASE_CYCLES })
    }

    fn runs_over(self, range: CharRange) -> impl Iterator<Item = &'static Run> {
        let start = self.0.partition_point(|run| run.last < range.first);
        self.0[start..].iter().take_while(move |run| run.first <= range.last)
    }

    /// `c` and then the other characters that equal it.
    pub fn equivalents(self, c: u32) -> impl Iterator<Item = u32> {
        iter::successors(Some(c), move |&current| {
            let run = self.runs_over(CharRange::single(current)).next()?;
            Some(run.successor(current)).filter(|&next| next != c)
        })
    }

    /// Adds every character that equals a member of `set`.
    pub fn close(self, set: &mut CharSet<'_>) -> Result<(), Stop> {
        let mut visited = 0;
        for _ in 1..LONGEST_CYCLE {
            let known = set.ranges().len();
            for index in visited..known {
                let range = set.ranges()[index];
                for run in self.runs_over(range) {
                    set.add(run.successors(range))?;
                }
            }
            visited = known;
        }
        set.normalize();
        Ok(())
    }
}
