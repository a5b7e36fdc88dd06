//! The instruction set, and the records that instructions refer to. All numbers are little-endian.
//!
//! An instruction is four 32-bit words. The first holds the opcode in its low byte and the first
//! operand above it. A *guard* is the index of a [`NextSet`]; a *target* is the index of an
//! instruction. Registers `2n` and `2n + 1` hold the bounds of group `n`; loops and lookarounds use
//! those above.

use crate::analysis::NextSet;

pub(crate) type Word = [u8; 4];
pub(crate) type EncodedInstruction = [u8; 16];
pub(crate) type Guard = [u8; NextSet::BYTES];
/// A code unit of a literal or a name.
pub(crate) type EncodedUnit = [u8; 2];
/// The first and the last code point.
pub(crate) type EncodedRange = [u8; 8];
/// A bitmap of the Latin-1 members, then where the ranges of the others start and end.
pub(crate) type EncodedSet = [u8; 40];
/// The group, then where the units of its name start and end.
pub(crate) type EncodedName = [u8; 12];

/// Where the bitmap of an [`EncodedSet`] ends, in words.
pub(crate) const SET_BITMAP_WORDS: usize = 8;

/// No table has more entries, and no program more registers, so that an index fits any operand.
pub(crate) const MAX_INDEX: usize = (1 << 24) - 1;

#[inline(always)]
pub(crate) fn word(record: &[u8], index: usize) -> u32 {
    u32::from_le_bytes(record.as_chunks().0[index])
}

pub(crate) fn encode_words<const BYTES: usize>(words: &[u32]) -> [u8; BYTES] {
    let mut record = [0; BYTES];
    for (bytes, word) in record.as_chunks_mut().0.iter_mut().zip(words) {
        *bytes = word.to_le_bytes();
    }
    record
}

#[inline(always)]
pub(crate) fn bitmap_has(bitmap: &[u8], member: usize) -> bool {
    bitmap[member / 8] >> (member % 8) & 1 != 0
}

macro_rules! instructions {
    ($($(#[$doc:meta])* $opcode:literal $name:ident { $($operand:ident),* })*) => {
        #[derive(Clone, Copy, Debug)]
        pub enum Instruction {
            $($(#[$doc])* $name { $($operand: u32),* },)*
        }

        impl Instruction {
            pub(crate) fn encode(self) -> EncodedInstruction {
                let (opcode, operands): (u8, &[u32]) = match self {
                    $(Self::$name { $($operand),* } => ($opcode, &[$($operand),*]),)*
                };
                let mut words = [0; 4];
                words[..operands.len()].copy_from_slice(operands);
                words[0] = words[0] << 8 | u32::from(opcode);
                encode_words(&words)
            }

            #[inline(always)]
            pub(crate) fn decode(bytes: &EncodedInstruction) -> Self {
                let words = || [word(bytes, 0) >> 8, word(bytes, 1), word(bytes, 2), word(bytes, 3)];
                match bytes[0] {
                    $($opcode => {
                        let [$($operand,)* ..] = words();
                        Self::$name { $($operand),* }
                    })*
                    _ => Self::Fail {},
                }
            }
        }
    };
}

instructions! {
    0 Fail {}
    1 Match {}

    2 Unit { unit }
    /// The units `start..end` of the unit table.
    3 Literal { start, end }
    4 LiteralBackward { start, end }
    5 Set { set }
    6 SetBackward { set }
    7 BackReference { group, ignore_case, backward }

    /// Takes as many characters of a set as it can, and gives none back.
    8 RepeatPossessive { set, min, max }
    /// Takes as many as it can, and gives them back to each place where the guard `follow` holds.
    9 RepeatGreedy { set, min, max, follow }
    /// Takes as few as it can, and goes on from each place where the guard `follow` holds.
    10 RepeatLazy { set, min, max, follow }

    11 InputStart {}
    12 InputEnd {}
    13 LineStart {}
    14 LineEnd {}
    15 WordBoundary { negated, folded }

    16 Jump { target }
    /// Tries the next instruction and then the target, each only if its guard holds.
    17 PreferNext { target, next_guard, target_guard }
    /// The same in the other order.
    18 PreferTarget { target, next_guard, target_guard }

    19 SavePosition { register }
    /// Unsets the registers `start..end`.
    20 ClearRegisters { start, end }
    21 ResetCounter { counter }
    22 IncrementCounter { counter }
    /// Stands before the choice of a counted loop. Skips that choice while the counter is below
    /// `min`, and jumps to `target` once it has reached `max`.
    23 CountedLoop { target, counter, min, max }
    /// Fails if the position is still the saved one, unless the counter is below `min`.
    24 RequireProgress { register, counter, min }

    /// Saves the position in `register` and the depth of the backtracking stack in the next one.
    /// Backtracking past it restores the registers `start..end`, even after a `LeaveLookaround`.
    25 EnterLookaround { register, start, end }
    /// Returns to the saved position and forgets the choices made since.
    26 LeaveLookaround { register }
}
