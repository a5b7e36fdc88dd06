//! A small assembler: jumps here, arithmetic in `operations`, loads and stores in `memory`, and frames, moves and the
//! shared routines in `routines`. Nothing outside this module names an encoding.
//!
//! Each operation takes any immediate or offset, and makes one that does not fit in `TEMPORARY`. The destination
//! comes first.

mod immediates;
mod memory;
mod moves;
mod operations;
mod routines;
#[cfg(test)]
mod tests;

use core::ops::{Deref, DerefMut, Not};

use ferrite_js_emit_native::{Label, Reference, Sections};
use ferrite_js_mir::Type;
use ferrite_js_mir::regalloc::Register;
pub use immediates::{fits_arithmetic, fits_logic};
pub use memory::{Format, Memory};
pub use operations::{Arithmetic, Extend, FloatBinary, FloatUnary, Logic, Shift};
pub use routines::Undo;

const INSTRUCTION_BYTES: u32 = 4;

/// Each has the bit that selects it in most instructions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum Width {
    /// 32 bits. Writing them clears the upper half.
    W = 0,
    X = 1 << 31,
}

impl Width {
    pub fn of(ty: Type) -> Self {
        if ty == Type::I32 { Self::W } else { Self::X }
    }

    pub fn bits(self) -> u32 {
        if self == Self::W { 32 } else { 64 }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operand {
    Register(Register),
    /// One of 32 bits is sign-extended.
    Immediate(i64),
}

impl From<Register> for Operand {
    fn from(register: Register) -> Self {
        Self::Register(register)
    }
}

impl From<i32> for Operand {
    fn from(immediate: i32) -> Self {
        Self::Immediate(immediate.into())
    }
}

/// Declares each condition beside its negation, with the processor's number for the pair.
macro_rules! conditions {
    ($($name:ident $not:ident = $number:literal,)*) => {
        /// A condition on the processor's flags.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Cond {
            $($name = 2 * $number, $not = 2 * $number + 1,)*
        }

        impl Not for Cond {
            type Output = Self;

            fn not(self) -> Self {
                match self {
                    $(Self::$name => Self::$not, Self::$not => Self::$name,)*
                }
            }
        }
    };
}

conditions! {
    Equal NotEqual = 0,
    HigherOrSame Lower = 1,
    Minus Plus = 2,
    Overflow NoOverflow = 3,
    Higher LowerOrSame = 4,
    GreaterOrEqual Less = 5,
    Greater LessOrEqual = 6,
}

/// What a conditional jump tests.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flag {
    Holds(Cond),
    Zero(Width, Register),
    NotZero(Width, Register),
}

impl Not for Flag {
    type Output = Self;

    fn not(self) -> Self {
        match self {
            Self::Holds(cond) => Self::Holds(!cond),
            Self::Zero(width, register) => Self::NotZero(width, register),
            Self::NotZero(width, register) => Self::Zero(width, register),
        }
    }
}

#[derive(Default)]
pub struct Assembler(Sections);

impl Deref for Assembler {
    type Target = Sections;

    fn deref(&self) -> &Sections {
        &self.0
    }
}

impl DerefMut for Assembler {
    fn deref_mut(&mut self) -> &mut Sections {
        &mut self.0
    }
}

/// The fields for registers, by the manual's names: the destination, and the first and the second source.
fn rd(register: Register) -> u32 {
    u32::from(register.0 & 31)
}

fn rn(register: Register) -> u32 {
    rd(register) << 5
}

fn rm(register: Register) -> u32 {
    rd(register) << 16
}

/// Puts the distance to a label, in instructions, in the field of `BITS` bits that starts at bit `LOWEST`.
fn relative<const BITS: u32, const LOWEST: u32>(bytes: &mut [u8], reference: Reference) {
    let distance = reference.distance / INSTRUCTION_BYTES.cast_signed() + 1;
    assert!(matches!(distance >> (BITS - 1), 0 | -1), "code is placed within the reach of its jumps");
    let word = bytes.last_chunk_mut().expect("the instruction has been written");
    let field = distance.cast_unsigned() & ((1 << BITS) - 1);
    *word = (u32::from_le_bytes(*word) | field << LOWEST).to_le_bytes();
}

impl Assembler {
    #[inline]
    fn put(&mut self, word: u32) {
        self.write(&word.to_le_bytes());
    }

    /// The latest instruction, unless a jump can land after it.
    fn latest(&mut self) -> Option<u32> {
        let word = *self.bytes().last_chunk()?;
        (!self.has_label_from(self.here())).then_some(u32::from_le_bytes(word))
    }

    fn replace_latest(&mut self, word: u32) {
        *self.bytes().last_chunk_mut().expect("there is a latest instruction") = word.to_le_bytes();
    }

    fn branch(&mut self, flag: Option<Flag>, label: Label) {
        let Some(flag) = flag else {
            self.put(0x1400_0000);
            return self.refer_to(label, relative::<26, 0>);
        };
        self.put(match flag {
            Flag::Holds(cond) => 0x5400_0000 | cond as u32,
            Flag::Zero(width, register) => 0x3400_0000 | width as u32 | rd(register),
            Flag::NotZero(width, register) => 0x3500_0000 | width as u32 | rd(register),
        });
        self.refer_to(label, relative::<19, 5>);
    }

    /// It reaches as far as a conditional jump.
    pub fn load_label_address(&mut self, destination: Register, label: Label) {
        self.put(0x1000_0000 | rd(destination));
        self.refer_to(label, relative::<19, 5>);
    }

    pub fn call_label(&mut self, label: Label) {
        self.put(0x9400_0000);
        self.refer_to(label, relative::<26, 0>);
    }

    pub fn call(&mut self, target: Register) {
        self.put(0xD63F_0000 | rn(target));
    }

    pub fn jump_indirect(&mut self, target: Register) {
        self.put(0xD61F_0000 | rn(target));
    }

    fn ret(&mut self) {
        self.put(0xD65F_03C0);
    }

    fn nop(&mut self) {
        self.put(0xD503_201F);
    }
}
