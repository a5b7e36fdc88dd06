//! Reading the input. In a Unicode mode a position never lies inside a surrogate pair.

use crate::analysis::NextSet;
use crate::bytecode::{EncodedRange, EncodedSet, EncodedUnit, Guard, SET_BITMAP_WORDS, bitmap_has, word};
use crate::case::CaseCycles;
use crate::text::{is_lead, is_trail, join_surrogates};

/// A Latin-1 or UTF-16 code unit.
pub(crate) trait Unit: Copy + Eq + Into<u32> {
    const IS_WIDE: bool;

    fn find(haystack: &[Self], unit: u32) -> Option<usize>;
}

impl Unit for u8 {
    const IS_WIDE: bool = false;

    #[inline]
    fn find(haystack: &[u8], unit: u32) -> Option<usize> {
        memchr::memchr(u8::try_from(unit).ok()?, haystack)
    }
}

impl Unit for u16 {
    const IS_WIDE: bool = true;

    fn find(haystack: &[u16], unit: u32) -> Option<usize> {
        const BLOCK: usize = 16;
        let unit = unit as u16;
        // Without an early exit, the test of a block compiles to vector instructions.
        let lacks_unit =
            |block: &&[u16; BLOCK]| !block.iter().fold(false, |found, &other| found | (other == unit));
        let skipped = BLOCK * haystack.as_chunks().0.iter().take_while(lacks_unit).count();
        haystack[skipped..].iter().position(|&other| other == unit).map(|index| skipped + index)
    }
}

/// A set, with the table that holds its members beyond Latin-1.
#[derive(Clone, Copy)]
pub(crate) struct Set<'a> {
    pub record: &'a EncodedSet,
    pub all_ranges: &'a [EncodedRange],
}

impl Set<'_> {
    #[inline(always)]
    fn contains(self, c: u32) -> bool {
        if c <= 0xFF { bitmap_has(self.record, c as usize) } else { self.contains_wide(c) }
    }

    fn contains_wide(self, c: u32) -> bool {
        let bound = |index| word(self.record, SET_BITMAP_WORDS + index) as usize;
        let ranges = &self.all_ranges[bound(0)..bound(1)];
        ranges
            .get(ranges.partition_point(|range| word(range, 1) < c))
            .is_some_and(|range| word(range, 0) <= c)
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Input<'a, U> {
    pub units: &'a [U],
    pub unicode: bool,
}

impl<U: Unit> Input<'_, U> {
    #[inline(always)]
    fn joins_surrogates(self) -> bool {
        U::IS_WIDE && self.unicode
    }

    #[inline(always)]
    pub fn unit_at(self, position: usize) -> Option<u32> {
        self.units.get(position).map(|&unit| unit.into())
    }

    #[inline(always)]
    pub fn unit_before(self, position: usize) -> Option<u32> {
        self.unit_at(position.wrapping_sub(1))
    }

    #[inline(always)]
    pub fn splits_pair(self, position: usize) -> bool {
        self.joins_surrogates()
            && self.unit_at(position).is_some_and(is_trail)
            && self.unit_before(position).is_some_and(is_lead)
    }

    /// The character at `position`, and the position after it.
    #[inline(always)]
    fn next(self, position: usize) -> Option<(u32, usize)> {
        let unit = self.unit_at(position)?;
        if self.joins_surrogates()
            && is_lead(unit)
            && let Some(trail) = self.unit_at(position + 1).filter(|&trail| is_trail(trail))
        {
            return Some((join_surrogates(unit, trail), position + 2));
        }
        Some((unit, position + 1))
    }

    /// The character before `position`, and its position.
    #[inline(always)]
    fn previous(self, position: usize) -> Option<(u32, usize)> {
        let start = position.checked_sub(1)?;
        let start = start - usize::from(self.splits_pair(start));
        Some((self.next(start)?.0, start))
    }

    /// What lies at `position`, as a member of a [`NextSet`].
    #[inline(always)]
    pub fn next_member(self, position: usize) -> usize {
        self.unit_at(position).map_or(NextSet::END, |unit| (unit as usize).min(NextSet::WIDE))
    }

    #[inline(always)]
    pub fn passes(self, guard: &Guard, position: usize) -> bool {
        bitmap_has(guard, self.next_member(position))
    }

    #[inline(always)]
    pub fn take(self, set: Set<'_>, position: usize) -> Option<usize> {
        self.next(position).filter(|&(c, _)| set.contains(c)).map(|(_, after)| after)
    }

    pub fn take_backward(self, set: Set<'_>, position: usize) -> Option<usize> {
        self.previous(position).filter(|&(c, _)| set.contains(c)).map(|(_, before)| before)
    }

    /// Takes up to `max` characters. Returns the position after them, and their number.
    #[inline(always)]
    pub fn take_run(self, set: Set<'_>, mut position: usize, max: u32) -> (usize, usize) {
        let max = max as usize;
        if self.joins_surrogates() {
            let mut count = 0;
            while count < max
                && let Some(after) = self.take(set, position)
            {
                (position, count) = (after, count + 1);
            }
            return (position, count);
        }
        let rest = &self.units[position..];
        let rest = &rest[..rest.len().min(max)];
        let count = rest.iter().position(|&unit| !set.contains(unit.into())).unwrap_or(rest.len());
        (position + count, count)
    }

    /// The last position in `floor..=position` that passes `guard`.
    #[inline(always)]
    pub fn retreat_to(self, guard: &Guard, floor: usize, mut position: usize) -> Option<usize> {
        while !self.passes(guard, position) || self.splits_pair(position) {
            if position == floor {
                return None;
            }
            position -= 1;
        }
        Some(position)
    }

    #[inline(always)]
    pub fn has_literal(self, literal: &[EncodedUnit], position: usize) -> bool {
        self.units.get(position..position + literal.len()).is_some_and(|units| {
            units
                .iter()
                .zip(literal)
                .all(|(&unit, &expected)| unit.into() == u16::from_le_bytes(expected).into())
        })
    }

    /// Whether the `length` units at `position` repeat those at `original`.
    pub fn repeats(self, original: usize, length: usize, position: usize, case: Option<CaseCycles>) -> bool {
        let Some(copy) = self.units.get(position..position + length) else { return false };
        if self.splits_pair(position) || self.splits_pair(position + length) {
            return false;
        }
        let original = &self.units[original..original + length];
        let Some(cycles) = case else { return original == copy };
        // Characters that differ only in case have the same width.
        let (original, copy) = (Input { units: original, ..self }, Input { units: copy, ..self });
        let mut offset = 0;
        while let (Some((expected, after)), Some((found, _))) = (original.next(offset), copy.next(offset)) {
            if !cycles.equivalents(expected).any(|c| c == found) {
                return false;
            }
            offset = after;
        }
        true
    }

    #[inline(always)]
    pub fn at_word_boundary(self, position: usize, folded: bool) -> bool {
        const ASCII_WORD: [u8; 16] = 0x07FF_FFFE_87FF_FFFE_03FF_0000_0000_0000_u128.to_le_bytes();
        let is_word = |unit: u32| match unit {
            0..0x80 => bitmap_has(&ASCII_WORD, unit as usize),
            _ => folded && matches!(unit, 0x17F | 0x212A),
        };
        self.unit_before(position).is_some_and(is_word) != self.unit_at(position).is_some_and(is_word)
    }
}

#[inline(always)]
pub(super) fn is_line_terminator(unit: u32) -> bool {
    matches!(unit, 0x0A | 0x0D | 0x2028 | 0x2029)
}
