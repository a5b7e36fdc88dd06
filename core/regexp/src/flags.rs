//! The flags of a regular expression.

use crate::{SyntaxError, Text};

bitflags::bitflags! {
    /// The flags `dgimsuvy`.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Flags: u8 {
        const HAS_INDICES = 1 << 0;
        const GLOBAL = 1 << 1;
        const IGNORE_CASE = 1 << 2;
        const MULTILINE = 1 << 3;
        const DOT_ALL = 1 << 4;
        const UNICODE = 1 << 5;
        const UNICODE_SETS = 1 << 6;
        const STICKY = 1 << 7;
    }
}

/// Each flag's letter, in the order of the bits.
const LETTERS: &[u8; 8] = b"dgimsuvy";

impl Flags {
    /// The property of `RegExp.prototype` for each flag, in the order of the bits.
    pub const PROPERTIES: [&str; 8] =
        ["hasIndices", "global", "ignoreCase", "multiline", "dotAll", "unicode", "unicodeSets", "sticky"];

    /// Reads flags as they follow a literal.
    pub fn parse(text: Text<'_>) -> Result<Self, SyntaxError> {
        let mut flags = Self::empty();
        for (offset, unit) in text.units().enumerate() {
            let error = |message| SyntaxError { message, offset };
            let flag = Self::from_letter(unit.into()).ok_or(error("unknown flag"))?;
            if flags.contains(flag) {
                return Err(error("repeated flag"));
            }
            flags |= flag;
            if flags.contains(Self::UNICODE | Self::UNICODE_SETS) {
                return Err(error("the flags u and v exclude each other"));
            }
        }
        Ok(flags)
    }

    /// The letters of the flags, in the order of `RegExp.prototype.flags`.
    pub fn letters(self) -> impl Iterator<Item = u8> {
        self.iter().map(|flag| LETTERS[flag.bits().trailing_zeros() as usize])
    }

    /// Whether pattern and input are read as code points, not code units.
    #[inline]
    pub fn either_unicode(self) -> bool {
        self.intersects(Self::UNICODE | Self::UNICODE_SETS)
    }

    pub(crate) fn from_letter(letter: u32) -> Option<Self> {
        LETTERS
            .iter()
            .position(|&known| u32::from(known) == letter)
            .map(|bit| Self::from_bits_retain(1 << bit))
    }
}
