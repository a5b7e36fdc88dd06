//! The operations, each of which picks its shortest encoding. The destination comes first.

use ferrite_js_mir::regalloc::Register;

use super::Width::{Byte, Dword, Qword};
use super::encoding::Opcode;
use super::encoding::RegField::Extension;
use super::{Assembler, Flag, Memory, Operand, Width};
use crate::convention::is_float;

/// SSE's prefixes.
const PACKED_INTEGER: u8 = 0x66;
const SCALAR_DOUBLE: u8 = 0xF2;
const SCALAR_SINGLE: u8 = 0xF3;

/// Each has its number in the processor's group of eight.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Alu {
    Add = 0,
    Or = 1,
    And = 4,
    Sub = 5,
    Xor = 6,
    Compare = 7,
}

/// As for [`Alu`].
#[derive(Clone, Copy, Debug)]
pub enum Shift {
    Left = 4,
    Right = 5,
    RightSigned = 7,
}

#[derive(Clone, Copy, Debug)]
pub enum FloatOp {
    Add,
    Sub,
    Mul,
    Div,
    Sqrt,
    Compare,
    /// On all the bits. The source must be a register.
    And,
    /// On all the bits. The source must be a register.
    Or,
    /// On all the bits. The source must be a register.
    Xor,
    /// From single precision to double.
    Widen,
    /// From double precision to single.
    Narrow,
}

/// Each has its number in `roundsd`'s immediate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rounding {
    Down = 1,
    Up = 2,
    TowardsZero = 3,
}

fn scalar(width: Width, byte: u8) -> Opcode {
    Opcode::sse(if width == Qword { SCALAR_DOUBLE } else { SCALAR_SINGLE }, byte)
}

/// Arithmetic on anything narrower than 64 bits is done in 32.
fn whole(width: Width) -> Width {
    if width == Qword { Qword } else { Dword }
}

/// Moves. None of them changes the flags.
impl Assembler {
    /// Copies into a register of either class. A `Dword` clears the upper bits.
    pub fn mov(&mut self, width: Width, destination: Register, source: impl Into<Operand>) {
        match (is_float(destination), source.into()) {
            (true, Operand::Register(source)) if is_float(source) => {
                self.encode(Opcode::escaped(0x28), destination, source)
            }
            (true, Operand::Register(source)) => {
                self.encode(Opcode::sse(PACKED_INTEGER, 0x6E).at(Qword), destination, source)
            }
            (true, source) => self.encode(scalar(width, 0x10), destination, source),
            (false, Operand::Register(source)) if is_float(source) => {
                self.encode(Opcode::sse(PACKED_INTEGER, 0x7E).at(Qword), source, destination);
            }
            (false, Operand::Immediate(value)) => {
                match width {
                    Qword => self.encode(Opcode::sized(0xC7, Qword), Extension(0), destination),
                    _ => self.encode_short(Opcode::of(0xB8), destination),
                }
                self.write_immediate(Dword, value);
            }
            (false, source) => self.encode(Opcode::sized(0x8B, whole(width)), destination, source),
        }
    }

    /// As [`mov`](Self::mov), unless the value is already there.
    pub fn copy(&mut self, width: Width, destination: Register, source: impl Into<Operand>) {
        let source = source.into();
        if source != destination.into() {
            self.mov(width, destination, source);
        }
    }

    pub fn mov_bits(&mut self, destination: Register, bits: u64) {
        if let Ok(bits) = u32::try_from(bits) {
            self.mov(Dword, destination, bits as i32);
        } else if let Ok(signed) = i32::try_from(bits as i64) {
            self.mov(Qword, destination, signed);
        } else {
            self.encode_short(Opcode::of(0xB8).at(Qword), destination);
            self.write(&bits.to_le_bytes());
        }
    }

    pub fn store(&mut self, width: Width, destination: Memory, source: impl Into<Operand>) {
        match source.into() {
            Operand::Immediate(value) => {
                self.encode(Opcode::sized(0xC7, width), Extension(0), destination);
                self.write_immediate(width, value);
            }
            Operand::Register(source) if is_float(source) => {
                self.encode(scalar(width, 0x11), source, destination)
            }
            Operand::Register(source) => self.encode(Opcode::sized(0x89, width), source, destination),
            Operand::Memory(_) => self.fail(),
        }
    }

    /// Zero-extends a byte or a word.
    pub fn zero_extend(&mut self, from: Width, destination: Register, source: impl Into<Operand>) {
        let opcode = if from == Byte { Opcode::escaped(0xB6).at(Byte) } else { Opcode::escaped(0xB7) };
        self.encode(opcode, destination, source);
    }

    /// Sign-extends a byte or a word to 32 bits, or 32 bits to 64.
    pub fn sign_extend(&mut self, from: Width, destination: Register, source: impl Into<Operand>) {
        let opcode = match from {
            Byte => Opcode::escaped(0xBE).at(Byte),
            Width::Word => Opcode::escaped(0xBF),
            _ => Opcode::of(0x63).at(Qword),
        };
        self.encode(opcode, destination, source);
    }

    pub fn lea(&mut self, width: Width, destination: Register, address: Memory) {
        self.encode(Opcode::of(0x8D).at(whole(width)), destination, address);
    }

    pub fn mov_if(&mut self, flag: Flag, destination: Register, source: impl Into<Operand>) {
        self.encode(Opcode::escaped(0x40 | flag as u8).at(Qword), destination, source);
    }

    /// Sets the low byte to 0 or 1.
    pub fn set_if(&mut self, flag: Flag, destination: Register) {
        self.encode(Opcode::escaped(0x90 | flag as u8).at(Byte), Extension(0), destination);
    }

    pub fn swap_bytes(&mut self, destination: Register) {
        self.encode_short(Opcode::escaped(0xC8).at(Qword), destination);
    }
}

/// Integer arithmetic.
impl Assembler {
    /// Only a comparison can be of bytes.
    pub fn alu(
        &mut self,
        op: Alu,
        width: Width,
        destination: impl Into<Operand>,
        source: impl Into<Operand>,
    ) {
        let (width, group) =
            (if (op, width) == (Alu::Compare, Byte) { Byte } else { whole(width) }, op as u8);
        match (destination.into(), source.into()) {
            (destination, Operand::Register(source)) => {
                self.encode(Opcode::sized(8 * group + 1, width), source, destination)
            }
            (Operand::Register(destination), source @ Operand::Memory(_)) => {
                self.encode(Opcode::sized(8 * group + 3, width), destination, source);
            }
            (destination, Operand::Immediate(value)) if width != Byte && i8::try_from(value).is_ok() => {
                self.encode(Opcode::of(0x83).at(width), Extension(group), destination);
                self.write_immediate(Byte, value);
            }
            (destination, Operand::Immediate(value)) => {
                self.encode(Opcode::sized(0x81, width), Extension(group), destination);
                self.write_immediate(width, value);
            }
            (_, Operand::Memory(_)) => self.fail(),
        }
    }

    /// Clears a register of either class. For an integer register this changes the flags.
    pub fn zero(&mut self, destination: Register) {
        match is_float(destination) {
            true => self.float(FloatOp::Xor, destination, destination),
            false => self.alu(Alu::Xor, Dword, destination, destination),
        }
    }

    pub fn test(&mut self, width: Width, lhs: Operand, rhs: Operand) {
        match if matches!(rhs, Operand::Memory(_)) { (rhs, lhs) } else { (lhs, rhs) } {
            (operand, Operand::Immediate(mask)) => {
                self.encode(Opcode::sized(0xF7, width), Extension(0), operand);
                self.write_immediate(width, mask);
            }
            (operand, Operand::Register(mask)) => self.encode(Opcode::sized(0x85, width), mask, operand),
            (_, Operand::Memory(_)) => self.fail(),
        }
    }

    pub fn multiply(&mut self, width: Width, destination: Register, source: impl Into<Operand>) {
        self.encode(Opcode::escaped(0xAF).at(whole(width)), destination, source);
    }

    pub fn multiply_by(&mut self, width: Width, destination: Register, source: Operand, factor: i32) {
        let (byte, factor_width) = if i8::try_from(factor).is_ok() { (0x6B, Byte) } else { (0x69, Dword) };
        self.encode(Opcode::of(byte).at(whole(width)), destination, source);
        self.write_immediate(factor_width, factor);
    }

    /// Divides `rax`, signed, leaving the quotient there and the remainder in `rdx`.
    pub fn divide(&mut self, width: Width, divisor: Operand) {
        self.encode_alone(Opcode::of(0x99).at(whole(width)));
        self.encode(Opcode::sized(0xF7, whole(width)), Extension(7), divisor);
    }

    /// Shifts by an immediate or by `rcx`.
    pub fn shift(&mut self, op: Shift, width: Width, destination: Register, count: impl Into<Operand>) {
        let Operand::Immediate(count) = count.into() else {
            return self.encode(Opcode::sized(0xD3, whole(width)), Extension(op as u8), destination);
        };
        self.encode(Opcode::sized(0xC1, whole(width)), Extension(op as u8), destination);
        self.write_immediate(Byte, count);
    }

    pub fn negate(&mut self, width: Width, destination: Register) {
        self.encode(Opcode::sized(0xF7, whole(width)), Extension(3), destination);
    }

    pub fn complement(&mut self, width: Width, destination: Register) {
        self.encode(Opcode::sized(0xF7, whole(width)), Extension(2), destination);
    }

    /// Finds the highest set bit. For zero it sets [`Flag::Equal`], and the result is undefined.
    pub fn highest_bit(&mut self, width: Width, destination: Register, source: Operand) {
        self.encode(Opcode::escaped(0xBD).at(whole(width)), destination, source);
    }
}

/// Floating point.
impl Assembler {
    pub fn float(&mut self, op: FloatOp, destination: Register, source: impl Into<Operand>) {
        let opcode = match op {
            FloatOp::Add => scalar(Qword, 0x58),
            FloatOp::Sub => scalar(Qword, 0x5C),
            FloatOp::Mul => scalar(Qword, 0x59),
            FloatOp::Div => scalar(Qword, 0x5E),
            FloatOp::Sqrt => scalar(Qword, 0x51),
            FloatOp::Compare => Opcode::sse(0x66, 0x2E),
            FloatOp::And => Opcode::escaped(0x54),
            FloatOp::Or => Opcode::escaped(0x56),
            FloatOp::Xor => Opcode::escaped(0x57),
            FloatOp::Widen => scalar(Dword, 0x5A),
            FloatOp::Narrow => scalar(Qword, 0x5A),
        };
        self.encode(opcode, destination, source);
    }

    /// It needs SSE4.1.
    pub fn round(&mut self, rounding: Rounding, destination: Register, source: Register) {
        const WITHOUT_EXCEPTION: i32 = 8;
        self.encode(Opcode::sse(PACKED_INTEGER, 0x3A).followed_by(0x0B), destination, source);
        self.write_immediate(Byte, rounding as i32 | WITHOUT_EXCEPTION);
    }

    /// Sets only a double's sign bit.
    pub fn sign_mask(&mut self, destination: Register) {
        const SHIFT_LEFT: u8 = 6;
        self.shifted_ones(destination, SHIFT_LEFT, 63);
    }

    /// Sets all but a double's sign bit.
    pub fn magnitude_mask(&mut self, destination: Register) {
        const SHIFT_RIGHT: u8 = 2;
        self.shifted_ones(destination, SHIFT_RIGHT, 1);
    }

    /// A register equals itself, so comparing sets all of its bits.
    fn shifted_ones(&mut self, destination: Register, direction: u8, count: i32) {
        self.encode(Opcode::sse(PACKED_INTEGER, 0x76), destination, destination);
        self.encode(Opcode::sse(PACKED_INTEGER, 0x73), Extension(direction), destination);
        self.write_immediate(Byte, count);
    }

    pub fn int_to_float(&mut self, width: Width, destination: Register, source: Operand) {
        self.encode(scalar(Qword, 0x2A).at(whole(width)), destination, source);
    }

    pub fn truncate(&mut self, destination: Register, source: Operand) {
        self.encode(scalar(Qword, 0x2C).at(Qword), destination, source);
    }
}

/// The stack and indirect control flow.
impl Assembler {
    pub fn push(&mut self, source: Register) {
        self.encode_short(Opcode::of(0x50), source);
    }

    pub fn pop(&mut self, destination: Register) {
        self.encode_short(Opcode::of(0x58), destination);
    }

    pub fn call(&mut self, target: impl Into<Operand>) {
        self.encode(Opcode::of(0xFF), Extension(2), target);
    }

    pub fn jump_indirect(&mut self, target: impl Into<Operand>) {
        self.encode(Opcode::of(0xFF), Extension(4), target);
    }

    pub fn ret(&mut self) {
        self.encode_alone(Opcode::of(0xC3));
    }
}
