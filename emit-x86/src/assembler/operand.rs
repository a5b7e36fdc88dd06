//! Operands and condition flags, and their names in iced-x86.

use ferrite_js_mir::Type;
use ferrite_js_mir::regalloc::Register;
use iced_x86::{Code, MemoryOperand, Register as Iced};

use crate::convention::{XMM0, is_float};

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

    pub(super) fn to_iced(self) -> MemoryOperand {
        let (index, scale) =
            self.index.map_or((Iced::None, 1), |(index, scale)| (register(index, Width::Qword), scale));
        // The encoder widens a one-byte displacement that does not fit.
        let displacement_bytes = u32::from(self.offset != 0);
        let base = register(self.base, Width::Qword);
        MemoryOperand::new(base, index, scale.into(), self.offset, displacement_bytes, false, Iced::None)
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

pub(super) fn register(register: Register, width: Width) -> Iced {
    let number = u32::from(register.0);
    match width {
        _ if is_float(register) => Iced::XMM0 + (number - u32::from(XMM0.0)),
        Width::Byte if number < 4 => Iced::AL + number,
        Width::Byte => Iced::SPL + (number - 4),
        Width::Word => Iced::AX + number,
        Width::Dword => Iced::EAX + number,
        Width::Qword => Iced::RAX + number,
    }
}

/// Declares each flag beside its negation, with its jump, set and move instructions.
macro_rules! flags {
    ($($name:ident $jump:ident $set:ident $cmov:ident, $not:ident $not_jump:ident $not_set:ident $not_cmov:ident;)*) => {
        /// A condition on the processor's flags.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Flag {
            $($name, $not,)*
        }

        impl Flag {
            pub fn negated(self) -> Self {
                match self {
                    $(Self::$name => Self::$not, Self::$not => Self::$name,)*
                }
            }

            pub(super) fn jump_code(self) -> Code {
                [$(Code::$jump, Code::$not_jump,)*][self as usize]
            }

            pub(super) fn set_code(self) -> Code {
                [$(Code::$set, Code::$not_set,)*][self as usize]
            }

            pub(super) fn move_code(self) -> Code {
                [$(Code::$cmov, Code::$not_cmov,)*][self as usize]
            }
        }
    };
}

flags! {
    Overflow Jo_rel32_64 Seto_rm8 Cmovo_r64_rm64, NoOverflow Jno_rel32_64 Setno_rm8 Cmovno_r64_rm64;
    Below Jb_rel32_64 Setb_rm8 Cmovb_r64_rm64, AboveOrEqual Jae_rel32_64 Setae_rm8 Cmovae_r64_rm64;
    Equal Je_rel32_64 Sete_rm8 Cmove_r64_rm64, NotEqual Jne_rel32_64 Setne_rm8 Cmovne_r64_rm64;
    BelowOrEqual Jbe_rel32_64 Setbe_rm8 Cmovbe_r64_rm64, Above Ja_rel32_64 Seta_rm8 Cmova_r64_rm64;
    Sign Js_rel32_64 Sets_rm8 Cmovs_r64_rm64, NoSign Jns_rel32_64 Setns_rm8 Cmovns_r64_rm64;
    Parity Jp_rel32_64 Setp_rm8 Cmovp_r64_rm64, NoParity Jnp_rel32_64 Setnp_rm8 Cmovnp_r64_rm64;
    Less Jl_rel32_64 Setl_rm8 Cmovl_r64_rm64, GreaterOrEqual Jge_rel32_64 Setge_rm8 Cmovge_r64_rm64;
    LessOrEqual Jle_rel32_64 Setle_rm8 Cmovle_r64_rm64, Greater Jg_rel32_64 Setg_rm8 Cmovg_r64_rm64;
}
