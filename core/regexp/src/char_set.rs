//! Sets of code points as lists of ranges.

use ferrite_js_arena::{JobAllocator, JobVec, Stop};

use crate::text::MAX_CODE_POINT;

/// The code points `first..=last`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct CharRange {
    pub first: u32,
    pub last: u32,
}

impl CharRange {
    pub const fn single(c: u32) -> Self {
        Self { first: c, last: c }
    }

    const fn of(first: char, last: char) -> Self {
        Self { first: first as u32, last: last as u32 }
    }
}

pub(crate) const DIGITS: &[CharRange] = &[CharRange::of('0', '9')];
pub(crate) const WORD_CHARACTERS: &[CharRange] =
    &[CharRange::of('0', '9'), CharRange::of('A', 'Z'), CharRange::of('_', '_'), CharRange::of('a', 'z')];
pub(crate) const LINE_TERMINATORS: &[CharRange] =
    &[CharRange::of('\n', '\n'), CharRange::of('\r', '\r'), CharRange::of('\u{2028}', '\u{2029}')];
pub(crate) const WHITE_SPACE: &[CharRange] = &[
    CharRange::of('\t', '\r'),
    CharRange::single(0x20),
    CharRange::single(0xA0),
    CharRange::single(0x1680),
    CharRange::of('\u{2000}', '\u{200A}'),
    CharRange::of('\u{2028}', '\u{2029}'),
    CharRange::single(0x202F),
    CharRange::single(0x205F),
    CharRange::single(0x3000),
    CharRange::single(0xFEFF),
];

/// Ranges are added in any order; [`Self::normalize`] makes them sorted and disjoint.
pub(crate) struct CharSet<'job>(JobVec<'job, CharRange>);

impl<'job> CharSet<'job> {
    pub fn new(allocator: JobAllocator<'job>) -> Self {
        Self(JobVec::new(allocator))
    }

    pub fn ranges(&self) -> &[CharRange] {
        &self.0
    }

    pub fn add(&mut self, range: CharRange) -> Result<(), Stop> {
        self.0.push(range)
    }

    pub fn add_all(&mut self, ranges: &[CharRange]) -> Result<(), Stop> {
        self.0.extend_from_slice(ranges)
    }

    pub fn normalize(&mut self) {
        ferrite_js_arena::sort_by(&mut self.0, |left, right| left.first.cmp(&right.first));
        let mut kept = 0;
        for index in 0..self.0.len() {
            let range = self.0[index];
            match self.0[..kept].last_mut() {
                Some(previous) if range.first <= previous.last + 1 => {
                    previous.last = previous.last.max(range.last)
                }
                _ => {
                    self.0[kept] = range;
                    kept += 1;
                }
            }
        }
        self.0.truncate(kept);
    }

    pub fn complement(&mut self) -> Result<(), Stop> {
        self.normalize();
        let (mut kept, mut gap_start) = (0, 0);
        for index in 0..self.0.len() {
            let range = self.0[index];
            if range.first > gap_start {
                self.0[kept] = CharRange { first: gap_start, last: range.first - 1 };
                kept += 1;
            }
            gap_start = range.last + 1;
        }
        self.0.truncate(kept);
        if gap_start <= MAX_CODE_POINT {
            self.add(CharRange { first: gap_start, last: MAX_CODE_POINT })?;
        }
        Ok(())
    }

    pub fn subtract(&mut self, other: &Self) -> Result<(), Stop> {
        self.complement()?;
        self.add_all(other.ranges())?;
        self.complement()
    }
}
