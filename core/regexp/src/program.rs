//! The layout of a compiled pattern: a [`Header`], then these tables in order.
//!
//! ```text
//! instructions | guards | sets | ranges | units | names
//! ```

use ferrite_js_arena::{Job, Stop};

use crate::bytecode::{
    EncodedInstruction, EncodedName, EncodedRange, EncodedSet, EncodedUnit, Guard, Word, word,
};
use crate::{Flags, Text, matcher};

/// Both bounds of a group that took no part in the match.
pub const UNSET: u32 = u32::MAX;

/// The words of the header. One that does not apply is [`UNSET`].
#[derive(Clone, Copy)]
pub(crate) enum Field {
    Flags,
    GroupCount,
    RegisterCount,
    MinLength,
    /// 1 if a match can start only at the start of the input.
    Anchored,
    /// 1 if the start of the input is to be tried whatever the guard and the landmark say.
    FavoursStart,
    /// The guard that holds where a match starts.
    StartGuard,
    /// That guard's offset in the program.
    StartGuardOffset,
    /// With no more input than this left, a search tries one position at most, and that guard has to hold there.
    DecidedLength,
    LandmarkUnit,
    LandmarkDistance,
    /// The set of the repeat that the pattern begins with.
    LeadingSet,
    InstructionCount,
    GuardCount,
    SetCount,
    RangeCount,
    UnitCount,
}

pub(crate) const FIELD_COUNT: usize = Field::UnitCount as usize + 1;

pub(crate) type Header = [Word; FIELD_COUNT];

/// A view of the bytes that [`compile`](crate::compile) made. It is cheap enough to make for each match.
#[derive(Clone, Copy, Debug)]
pub struct Program<'a> {
    header: &'a Header,
    pub(crate) tables: &'a [u8],
}

pub(crate) struct Tables<'a> {
    pub instructions: &'a [EncodedInstruction],
    pub guards: &'a [Guard],
    pub sets: &'a [EncodedSet],
    pub ranges: &'a [EncodedRange],
    pub units: &'a [EncodedUnit],
    pub names: &'a [EncodedName],
}

impl<'a> Program<'a> {
    /// `bytes` must be exactly what this version of [`compile`](crate::compile) returned. With other
    /// bytes, this and the other methods may panic.
    #[inline]
    pub fn new(bytes: &'a [u8]) -> Self {
        let header = bytes.as_chunks().0.first_chunk().expect("a program starts with its header");
        Self { header, tables: &bytes[size_of::<Header>()..] }
    }

    #[inline]
    pub fn flags(&self) -> Flags {
        Flags::from_bits_retain(self.field(Field::Flags) as u8)
    }

    /// The number of capture groups, including group 0, the whole match.
    #[inline]
    pub fn capture_count(&self) -> usize {
        self.field(Field::GroupCount) as usize
    }

    /// The named groups, by rising index. Groups in different alternatives can share a name.
    pub fn group_names(&self) -> impl ExactSizeIterator<Item = GroupName<'a>> + use<'a> {
        let Tables { units, names, .. } = self.tables();
        names.iter().map(|name| GroupName {
            index: word(name, 0) as usize,
            units: &units[word(name, 1) as usize..word(name, 2) as usize],
        })
    }

    /// Finds the first match at or after `start`; with the sticky flag, only at `start`. In a Unicode
    /// mode, a `start` inside a surrogate pair means the start of that pair.
    ///
    /// On a match, `captures[2 * n]` and `captures[2 * n + 1]` become the start and end of group `n`,
    /// or [`UNSET`]. A shorter slice than `2 * capture_count()` gets the groups that fit. Without a
    /// match it is left as it was. An input of `u32::MAX` units or more is refused as out of memory.
    pub fn exec(
        &self,
        input: Text<'_>,
        start: usize,
        captures: &mut [u32],
        job: &dyn Job,
    ) -> Result<bool, Stop> {
        match input {
            Text::Latin1(input) => matcher::exec(self, input, start, captures, job),
            Text::Utf16(input) => matcher::exec(self, input, start, captures, job),
        }
    }

    /// The last position at which a search from `start` could find a match to start, if there is any.
    #[inline]
    pub fn last_start(&self, input_length: usize, start: usize) -> Option<usize> {
        let mut last = input_length.checked_sub(self.field(Field::MinLength) as usize)?;
        if self.field(Field::Anchored) != 0 {
            last = 0;
        } else if self.flags().contains(Flags::STICKY) {
            last = last.min(start);
        }
        (start <= last).then_some(last)
    }

    #[inline]
    pub(crate) fn field(&self, field: Field) -> u32 {
        u32::from_le_bytes(self.header[field as usize])
    }

    #[inline]
    pub(crate) fn tables(&self) -> Tables<'a> {
        let mut rest = self.tables;
        Tables {
            instructions: take(&mut rest, self.field(Field::InstructionCount)),
            guards: take(&mut rest, self.field(Field::GuardCount)),
            sets: take(&mut rest, self.field(Field::SetCount)),
            ranges: take(&mut rest, self.field(Field::RangeCount)),
            units: take(&mut rest, self.field(Field::UnitCount)),
            names: rest.as_chunks().0,
        }
    }
}

#[inline]
fn take<'a, const BYTES: usize>(rest: &mut &'a [u8], count: u32) -> &'a [[u8; BYTES]] {
    let table;
    (table, *rest) = rest.split_at(count as usize * BYTES);
    table.as_chunks().0
}

/// A named capture group.
#[derive(Clone, Copy, Debug)]
pub struct GroupName<'a> {
    /// The group's number.
    pub index: usize,
    units: &'a [EncodedUnit],
}

impl<'a> GroupName<'a> {
    /// The name in UTF-16, with its escapes resolved.
    pub fn units(&self) -> impl ExactSizeIterator<Item = u16> + Clone + use<'a> {
        self.units.iter().map(|&unit| u16::from_le_bytes(unit))
    }
}
