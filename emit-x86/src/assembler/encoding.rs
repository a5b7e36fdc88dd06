//! The format of an instruction: a prefix, REX, an opcode, ModRM, SIB and a displacement. The tests read
//! what this writes with an independent decoder.

use ferrite_js_mir::regalloc::Register;

use super::{Assembler, Memory, Operand, Width};
use crate::convention::{RBP, RSP, XMM0, is_float};

const REX: u8 = 0x40;
const REX_WIDE: u8 = 8;
const OPERAND_SIZE_PREFIX: u8 = 0x66;
/// Starts an opcode of two bytes.
const ESCAPE: u8 = 0x0F;

/// ModRM's two high bits.
const NO_DISPLACEMENT: u8 = 0x00;
const BYTE_DISPLACEMENT: u8 = 0x40;
const DWORD_DISPLACEMENT: u8 = 0x80;
const DIRECT: u8 = 0xC0;

/// All of an instruction that comes before its operands.
#[derive(Clone, Copy)]
pub(super) struct Opcode {
    prefix: Option<u8>,
    /// The REX bits that it needs whatever its registers are.
    rex: u8,
    is_escaped: bool,
    byte: u8,
    /// The last of an opcode's three bytes.
    third_byte: Option<u8>,
    /// Whether its operands are bytes, of which those of `rsp`, `rbp`, `rsi` and `rdi` need a REX prefix.
    has_byte_operands: bool,
}

impl Opcode {
    pub const fn of(byte: u8) -> Self {
        Self { prefix: None, rex: 0, is_escaped: false, byte, third_byte: None, has_byte_operands: false }
    }

    pub const fn escaped(byte: u8) -> Self {
        Self { is_escaped: true, ..Self::of(byte) }
    }

    /// One of SSE's, where a prefix chooses the type.
    pub const fn sse(prefix: u8, byte: u8) -> Self {
        Self { prefix: Some(prefix), ..Self::escaped(byte) }
    }

    pub const fn followed_by(self, byte: u8) -> Self {
        Self { third_byte: Some(byte), ..self }
    }

    /// For operands of this width, by prefixes alone.
    pub const fn at(self, width: Width) -> Self {
        match width {
            Width::Byte => Self { has_byte_operands: true, ..self },
            Width::Word => Self { prefix: Some(OPERAND_SIZE_PREFIX), ..self },
            Width::Dword => self,
            Width::Qword => Self { rex: REX | REX_WIDE, ..self },
        }
    }

    /// One of the pairs whose low bit is clear for bytes. `byte` is the wide one.
    pub const fn sized(byte: u8, width: Width) -> Self {
        Self::of(if matches!(width, Width::Byte) { byte - 1 } else { byte }).at(width)
    }
}

/// What ModRM's middle field holds.
#[derive(Clone, Copy)]
pub(super) enum RegField {
    Register(Register),
    /// Three more bits of the opcode.
    Extension(u8),
}

impl From<Register> for RegField {
    fn from(register: Register) -> Self {
        Self::Register(register)
    }
}

fn number(register: Register) -> u8 {
    if is_float(register) { register.0 - XMM0.0 } else { register.0 }
}

impl Assembler {
    /// `high_bits` are the fourth bits of the register, the index and the base, as REX has them.
    #[inline]
    fn write_opcode(&mut self, opcode: Opcode, high_bits: u8, needs_rex: bool) {
        let out = self.bytes();
        out.extend(opcode.prefix);
        if opcode.rex | high_bits != 0 || needs_rex {
            out.push(REX | opcode.rex | high_bits);
        }
        out.extend(opcode.is_escaped.then_some(ESCAPE));
        out.push(opcode.byte);
        out.extend(opcode.third_byte);
    }

    /// An instruction with no operand, or with only immediate ones.
    pub(super) fn encode_alone(&mut self, opcode: Opcode) {
        self.write_opcode(opcode, 0, false);
    }

    /// An instruction whose register is in the low bits of its opcode.
    pub(super) fn encode_short(&mut self, opcode: Opcode, register: Register) {
        self.write_opcode(Opcode { byte: opcode.byte | register.0 & 7, ..opcode }, register.0 >> 3, false);
    }

    /// An instruction with a ModRM byte. Any immediate is written after it.
    #[inline]
    pub(super) fn encode(&mut self, opcode: Opcode, reg: impl Into<RegField>, operand: impl Into<Operand>) {
        self.encode_fields(opcode, reg.into(), operand.into());
    }

    fn encode_fields(&mut self, opcode: Opcode, reg: RegField, operand: Operand) {
        let needs_rex = |register: Register| opcode.has_byte_operands && register.0 >= RSP.0;
        let (reg, reg_needs_rex) = match reg {
            RegField::Register(register) => (number(register), needs_rex(register)),
            RegField::Extension(bits) => (bits, false),
        };
        let (reg_high, reg_field) = (reg >> 3 << 2, (reg & 7) << 3);
        match operand {
            Operand::Register(register) => {
                self.write_opcode(
                    opcode,
                    reg_high | number(register) >> 3,
                    reg_needs_rex || needs_rex(register),
                );
                self.write(&[DIRECT | reg_field | number(register) & 7]);
            }
            Operand::Memory(memory) => {
                let index_high = memory.index.map_or(0, |(index, _)| index.0 >> 3 << 1);
                self.write_opcode(opcode, reg_high | index_high | memory.base.0 >> 3, reg_needs_rex);
                self.write_address(reg_field, memory);
            }
            Operand::Immediate(_) => self.fail(),
        }
    }

    #[inline]
    fn write_address(&mut self, reg_field: u8, Memory { base, index, offset }: Memory) {
        // The number of `rsp` as a base says that a SIB byte follows, and as an index that there is none. That
        // of `rbp` with no displacement says that there is no base.
        let Some(offset) = i32::try_from(offset).ok().filter(|_| index.is_none_or(|(index, _)| index != RSP))
        else {
            return self.fail();
        };
        let (base, out) = (base.0 & 7, self.bytes());
        let mode = match i8::try_from(offset) {
            Ok(0) if base != RBP.0 => NO_DISPLACEMENT,
            Ok(_) => BYTE_DISPLACEMENT,
            Err(_) => DWORD_DISPLACEMENT,
        };
        match index.or((base == RSP.0).then_some((RSP, 1))) {
            Some((index, scale)) => {
                out.extend([
                    mode | reg_field | RSP.0,
                    (scale.ilog2() as u8) << 6 | (index.0 & 7) << 3 | base,
                ]);
            }
            None => out.push(mode | reg_field | base),
        }
        match mode {
            BYTE_DISPLACEMENT => out.push(offset as u8),
            DWORD_DISPLACEMENT => out.extend(offset.to_le_bytes()),
            _ => {}
        }
    }

    /// An instruction whose operand is four bytes of distance from its own end, which are left zero.
    pub(super) fn encode_relative(&mut self, opcode: Opcode, register: Register) {
        self.write_opcode(opcode, register.0 >> 3 << 2, false);
        self.write(&[NO_DISPLACEMENT | (register.0 & 7) << 3 | RBP.0, 0, 0, 0, 0]);
    }

    /// Writes an immediate for an operation of `width`. It has at most four bytes.
    #[inline]
    pub(super) fn write_immediate(&mut self, width: Width, value: i32) {
        match width {
            Width::Byte => self.write(&[value as u8]),
            Width::Word => self.write(&(value as u16).to_le_bytes()),
            Width::Dword | Width::Qword => self.write(&value.to_le_bytes()),
        }
    }
}
