//! A borrowed run of code units, in either width.

use alloc::string::String;
use core::cmp::Ordering;
use core::fmt::{self, Write};
use core::ops::Range;

use crate::global_heap::{self, Reserved};

/// Code units. Equality and order are by unit, whatever the width.
#[derive(Clone, Copy, Debug)]
pub enum Chars<'a> {
    Latin1(&'a [u8]),
    Utf16(&'a [u16]),
}

impl<'a> Chars<'a> {
    #[inline]
    pub fn len(self) -> usize {
        match self {
            Self::Latin1(units) => units.len(),
            Self::Utf16(units) => units.len(),
        }
    }

    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    #[inline]
    pub fn get(self, index: usize) -> Option<u16> {
        match self {
            Self::Latin1(units) => units.get(index).map(|&unit| unit.into()),
            Self::Utf16(units) => units.get(index).copied(),
        }
    }

    /// The unit at an index that is in range.
    #[inline]
    pub fn at(self, index: usize) -> u16 {
        match self {
            Self::Latin1(units) => units[index].into(),
            Self::Utf16(units) => units[index],
        }
    }

    #[inline]
    pub fn slice(self, range: Range<usize>) -> Self {
        match self {
            Self::Latin1(units) => Self::Latin1(&units[range]),
            Self::Utf16(units) => Self::Utf16(&units[range]),
        }
    }

    pub fn units(self) -> impl DoubleEndedIterator<Item = u16> + ExactSizeIterator + Clone + 'a {
        (0..self.len()).map(move |index| self.at(index))
    }

    /// CodePointAt, for an index that is in range. A lone surrogate is itself.
    #[inline]
    pub fn code_point_at(self, index: usize) -> u32 {
        match (self.at(index), self.get(index + 1)) {
            (lead @ 0xD800..0xDC00, Some(trail @ 0xDC00..0xE000)) => {
                0x10000 + ((u32::from(lead) - 0xD800) << 10) + (u32::from(trail) - 0xDC00)
            }
            (unit, _) => unit.into(),
        }
    }

    pub fn code_points(self) -> impl Iterator<Item = u32> + Clone + 'a {
        char::decode_utf16(self.units()).map(|decoded| match decoded {
            Ok(character) => character.into(),
            Err(lone) => lone.unpaired_surrogate().into(),
        })
    }

    #[inline]
    pub fn fits_latin1(self) -> bool {
        match self {
            Self::Latin1(_) => true,
            Self::Utf16(units) => units.iter().all(|&unit| unit <= 0xFF),
        }
    }

    /// Whether these are the units of `ascii`.
    #[cfg_attr(not(feature = "compact"), inline(always))]
    pub fn is(self, ascii: &str) -> bool {
        self.len() == ascii.len()
            && match self {
                Self::Latin1(units) if !crate::IS_COMPACT => are_equal(ascii.as_bytes(), units),
                _ => self == Chars::Latin1(ascii.as_bytes()),
            }
    }

    /// The array index that these units are the canonical spelling of.
    #[inline]
    pub fn to_array_index(self) -> Option<u32> {
        let first = self.get(0).filter(|unit| (0x30..=0x39).contains(unit))?;
        if self.len() > 10 || (first == 0x30 && self.len() > 1) {
            return None;
        }
        let digit = |unit: u16| char::from_u32(unit.into())?.to_digit(10);
        let index =
            self.units().try_fold(0u32, |index, unit| index.checked_mul(10)?.checked_add(digit(unit)?));
        index.filter(|&index| index != u32::MAX)
    }

    /// Whether a unit is WhiteSpace or a LineTerminator.
    pub fn is_white_space(unit: u16) -> bool {
        matches!(unit, 9..=13 | 0x20 | 0xA0 | 0x1680 | 0x2000..=0x200A | 0x2028 | 0x2029 | 0x202F | 0x205F | 0x3000 | 0xFEFF)
    }

    /// The range that is left without white space at either end.
    pub fn trimmed_range(self) -> Range<usize> {
        let is_text = |unit| !Self::is_white_space(unit);
        let start = self.units().position(is_text).unwrap_or(self.len());
        start..self.units().rposition(is_text).map_or(start, |last| last + 1)
    }
}

/// Most strings are so short that a call would take longer than the comparison.
#[inline(always)]
fn are_equal(left: &[u8], right: &[u8]) -> bool {
    fn ends_agree<const SIZE: usize>(left: &[u8], right: &[u8]) -> bool {
        (left.first_chunk::<SIZE>() == right.first_chunk())
            & (left.last_chunk::<SIZE>() == right.last_chunk())
    }
    match left.len() {
        len if crate::IS_COMPACT || len > 16 || len != right.len() => left == right,
        8.. => ends_agree::<8>(left, right),
        4.. => ends_agree::<4>(left, right),
        2.. => ends_agree::<2>(left, right),
        _ => left.first() == right.first(),
    }
}

impl PartialEq for Chars<'_> {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        match (*self, *other) {
            (Self::Latin1(left), Self::Latin1(right)) => are_equal(left, right),
            (Self::Utf16(left), Self::Utf16(right)) => left == right,
            (left, right) => left.len() == right.len() && left.units().eq(right.units()),
        }
    }
}

impl Eq for Chars<'_> {}

impl Ord for Chars<'_> {
    fn cmp(&self, other: &Self) -> Ordering {
        match (*self, *other) {
            (Self::Latin1(left), Self::Latin1(right)) => left.cmp(right),
            (left, right) => left.units().cmp(right.units()),
        }
    }
}

impl PartialOrd for Chars<'_> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<'a> Chars<'a> {
    /// The first `max_len` units, or one fewer if that would split a pair of surrogates.
    pub fn prefix(self, max_len: usize) -> Self {
        let len = self.len().min(max_len);
        let splits_pair = len > 0 && self.code_point_at(len - 1) > 0xFFFF;
        self.slice(0..len - usize::from(splits_pair))
    }

    #[inline]
    pub fn as_ascii(self) -> Option<&'a str> {
        match self {
            Self::Latin1(units) if units.is_ascii() => str::from_utf8(units).ok(),
            _ => None,
        }
    }

    /// The characters, with U+FFFD for each lone surrogate.
    fn scalar_values(self) -> impl Iterator<Item = char> + 'a {
        char::decode_utf16(self.units()).map(|decoded| decoded.unwrap_or(char::REPLACEMENT_CHARACTER))
    }

    /// The length of what [`to_utf8`](Self::to_utf8) gives, and of the text as WTF-8.
    pub fn utf8_len(self) -> usize {
        match self {
            Self::Latin1(units) => {
                // Sums in bytes take sixteen units or more at a time.
                let high = |chunk: &[u8]| usize::from(chunk.iter().map(|unit| unit >> 7).sum::<u8>());
                units.len() + units.chunks(128).map(high).sum::<usize>()
            }
            Self::Utf16(units) => {
                let size_alone = |&unit: &u16| 1 + u32::from(unit >= 0x80) + u32::from(unit >= 0x800);
                let is_pair =
                    |(lead, trail): (&u16, &u16)| u32::from((lead >> 10 == 0x36) & (trail >> 10 == 0x37));
                let pairs: u32 = units.iter().zip(units.iter().skip(1)).map(is_pair).sum();
                (units.iter().map(size_alone).sum::<u32>() - 2 * pairs) as usize
            }
        }
    }

    /// The text as UTF-8, with U+FFFD for each lone surrogate.
    pub fn to_utf8(self) -> Reserved<String> {
        if let Some(text) = self.as_ascii() {
            return global_heap::concat(&[text]);
        }
        let mut text = String::new();
        text.try_reserve_exact(self.utf8_len())?;
        self.scalar_values().for_each(|character| text.push(character));
        Ok(text)
    }
}

/// Lone surrogates show as U+FFFD.
impl fmt::Display for Chars<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.scalar_values().try_for_each(|character| f.write_char(character))
    }
}

/// The code points of well-formed WTF-8.
pub fn decode_wtf8(mut text: &[u8]) -> impl Iterator<Item = u32> {
    core::iter::from_fn(move || {
        let lead = *text.split_off_first()?;
        let trailing = (lead.leading_ones() as usize).saturating_sub(1).min(text.len());
        let (rest, after) = text.split_at(trailing);
        text = after;
        let first = u32::from(lead) & (0x7F >> lead.leading_ones());
        Some(rest.iter().fold(first, |code_point, &byte| code_point << 6 | u32::from(byte & 0x3F)))
    })
}

/// A code point's WTF-8 bytes, and how many there are.
#[inline]
pub(super) fn encode_wtf8(code_point: u32) -> ([u8; 4], usize) {
    let mut bytes = [0; 4];
    match char::from_u32(code_point) {
        Some(character) => {
            let len = character.encode_utf8(&mut bytes).len();
            (bytes, len)
        }
        None => ([0xED, 0x80 | (code_point >> 6 & 0x3F) as u8, 0x80 | (code_point & 0x3F) as u8, 0], 3),
    }
}
