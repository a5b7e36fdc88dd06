//! Operands and condition flags.

use ferrite_js_mir::Type;
use ferrite_js_mir::regalloc::Register;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Width {
    Byte,
    Word,
    Dword,
    Qword,
}

impl Width {
    pub fn of(ty: Type) -> Self {
        if ty == Type::I32 { Self::Dword } else { Self::Qword }
    }

    pub fn bits(self) -> i32 {
        8 << self as u32
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Memory {
    pub base: Register,
    pub index: Option<(Register, u8)>,
    pub offset: i64,
}

impl Memory {
    pub fn at(base: Register, offset: i32) -> Self {
        Self { base, index: None, offset: offset.into() }
    }

    pub fn indexed(self, index: Register, scale: u8) -> Self {
        Self { index: Some((index, scale)), ..self }
    }

    pub fn uses(self, register: Register) -> bool {
        self.base == register || self.index.is_some_and(|(index, _)| index == register)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operand {
    Register(Register),
    Memory(Memory),
    /// Sign-extended to the operation's width.
    Immediate(i32),
}

impl From<Register> for Operand {
    fn from(register: Register) -> Self {
        Self::Register(register)
    }
}

impl From<Memory> for Operand {
    fn from(memory: Memory) -> Self {
        Self::Memory(memory)
    }
}

impl From<i32> for Operand {
    fn from(immediate: i32) -> Self {
        Self::Immediate(immediate)
    }
}

/// Declares each flag beside its negation, with the processor's number for the pair.
macro_rules! flags {
    ($($name:ident $not:ident = $number:literal,)*) => {
        /// A condition on the processor's flags.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Flag {
            $($name = 2 * $number, $not = 2 * $number + 1,)*
        }

        impl core::ops::Not for Flag {
            type Output = Self;

            fn not(self) -> Self {
                match self {
                    $(Self::$name => Self::$not, Self::$not => Self::$name,)*
                }
            }
        }
    };
}

flags! {
    Overflow NoOverflow = 0,
    Below AboveOrEqual = 1,
    Equal NotEqual = 2,
    BelowOrEqual Above = 3,
    Sign NoSign = 4,
    Parity NoParity = 5,
    Less GreaterOrEqual = 6,
    LessOrEqual Greater = 7,
}
