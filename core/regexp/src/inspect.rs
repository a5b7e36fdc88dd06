//! A program's parts, for a compiler that turns it into machine code.

use core::ops::RangeInclusive;

use crate::analysis::NextSet;
use crate::bytecode::{SET_BITMAP_WORDS, bitmap_has, word};
use crate::matcher::{Input, Unit};
use crate::program::{Field, Header};
use crate::{Flags, Instruction, Landmark, Program, Text, UNSET};

/// One bit for each Latin-1 unit, lowest first.
pub type Bitmap = [u8; 4 * SET_BITMAP_WORDS];

/// What must lie at a position for a way on to be worth trying.
pub struct Guard {
    pub latin1: Bitmap,
    pub allows_other_units: bool,
    pub allows_end: bool,
}

impl<'a> Program<'a> {
    /// Where a program has the offset of the [`Bitmap`] that [`Self::fails_at_once`] tests.
    pub const START_GUARD_OFFSET: u32 = 4 * Field::StartGuardOffset as u32;
    /// Where it has the most units that may be left of the input for that test to decide.
    pub const DECIDED_LENGTH: u32 = 4 * Field::DecidedLength as u32;

    pub fn instructions(&self) -> impl ExactSizeIterator<Item = Instruction> + use<'a> {
        self.tables().instructions.iter().map(Instruction::decode)
    }

    pub fn register_count(&self) -> u32 {
        self.field(Field::RegisterCount)
    }

    /// No match has fewer code units.
    #[inline]
    pub fn min_length(&self) -> u32 {
        self.field(Field::MinLength)
    }

    /// Whether a search tries only one position.
    #[inline]
    pub fn has_one_start(&self) -> bool {
        self.field(Field::Anchored) != 0 || self.flags().contains(Flags::STICKY)
    }

    /// Where a search from `start` begins: in a Unicode mode, not inside a surrogate pair.
    #[inline]
    pub fn first_start(&self, input: Text<'_>, start: usize) -> usize {
        let Text::Utf16(units) = input else { return start };
        start - usize::from(Input { units, unicode: self.flags().either_unicode() }.splits_pair(start))
    }

    /// Whether a glance at one unit shows that a search from `start` fails. Most of a lexer's searches do.
    #[inline]
    pub fn fails_at_once(&self, input: Text<'_>, start: usize) -> bool {
        if input.len().saturating_sub(start) > self.field(Field::DecidedLength) as usize {
            return false;
        }
        let guard = self.field(Field::StartGuardOffset) as usize - size_of::<Header>();
        let unit = match input {
            Text::Latin1(units) => units.get(start).copied(),
            Text::Utf16(units) => units.get(start).and_then(|&unit| u8::try_from(unit).ok()),
        };
        unit.is_some_and(|unit| !bitmap_has(&self.tables[guard..], unit.into()))
    }

    /// The index of the guard that holds where a match starts.
    #[inline]
    pub fn start_guard(&self) -> u32 {
        self.field(Field::StartGuard)
    }

    /// Whether the start of the input is to be tried whatever the start guard and the landmark say.
    #[inline]
    pub fn favours_start(&self) -> bool {
        self.field(Field::FavoursStart) != 0
    }

    /// It lies within the minimum length.
    #[inline]
    pub fn landmark(&self) -> Option<Landmark> {
        let unit = self.field(Field::LandmarkUnit);
        (unit != UNSET).then(|| Landmark { unit: unit as u16, distance: self.field(Field::LandmarkDistance) })
    }

    /// The code unit that is all there is to the pattern, if it may be searched for as it is.
    #[inline]
    pub fn sole_unit(&self) -> Option<u16> {
        if self.field(Field::InstructionCount) != 2 || self.flags().contains(Flags::STICKY) {
            return None;
        }
        match Instruction::decode(self.tables().instructions.first()?) {
            Instruction::Unit { unit: unit @ ..0xD800 } => Some(unit as u16),
            _ => None,
        }
    }

    /// After an attempt has failed, so would those from later in the same run of this set's members.
    pub fn leading_set(&self) -> Option<u32> {
        Some(self.field(Field::LeadingSet)).filter(|&set| set != UNSET)
    }

    pub fn guard(&self, index: u32) -> Guard {
        let guard = &self.tables().guards[index as usize];
        Guard {
            latin1: core::array::from_fn(|byte| guard[byte]),
            allows_other_units: bitmap_has(guard, NextSet::WIDE),
            allows_end: bitmap_has(guard, NextSet::END),
        }
    }

    /// A set's Latin-1 members, and in order its ranges that reach beyond those.
    pub fn set(&self, index: u32) -> (Bitmap, impl Iterator<Item = RangeInclusive<u32>> + use<'a>) {
        let tables = self.tables();
        let set = &tables.sets[index as usize];
        let ranges = word(set, SET_BITMAP_WORDS) as usize..word(set, SET_BITMAP_WORDS + 1) as usize;
        let ranges = tables.ranges[ranges].iter().map(|range| word(range, 0)..=word(range, 1));
        (core::array::from_fn(|byte| set[byte]), ranges)
    }

    /// The units `start..end` of the unit table.
    pub fn literal(&self, start: u32, end: u32) -> impl Iterator<Item = u16> + use<'a> {
        self.tables().units[start as usize..end as usize].iter().map(|&unit| u16::from_le_bytes(unit))
    }
}

impl Landmark {
    /// How often `input` has this landmark's unit.
    pub fn count(self, input: Text<'_>) -> usize {
        match input {
            Text::Latin1(units) => {
                u8::try_from(self.unit).map_or(0, |unit| memchr::memchr_iter(unit, units).count())
            }
            Text::Utf16(units) => units.iter().filter(|&&unit| unit == self.unit).count(),
        }
    }

    /// The first of `starts` that has this landmark.
    #[inline]
    pub fn find(self, input: Text<'_>, starts: RangeInclusive<usize>) -> Option<usize> {
        let places = starts.start() + self.distance as usize..=starts.end() + self.distance as usize;
        let skipped = match input {
            Text::Latin1(units) => Unit::find(&units[places], self.unit.into()),
            Text::Utf16(units) => Unit::find(&units[places], self.unit.into()),
        };
        Some(starts.start() + skipped?)
    }
}
