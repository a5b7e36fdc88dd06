//! The operations, each of which picks its shortest encoding. The destination comes first.

// Named here because the encodings include one called `Into`.
use core::convert::Into;

use ferrite_js_mir::regalloc::Register;
use iced_x86::Code::{self, *};
use iced_x86::Instruction;

use super::Width::{Byte, Dword, Qword, Word};
use super::operand::register;
use super::{Assembler, Flag, Memory, Operand, Width};
use crate::convention::is_float;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Alu {
    Add,
    Sub,
    And,
    Or,
    Xor,
    Compare,
}

impl Alu {
    /// The encodings for a register, a memory, a one-byte and a four-byte source.
    fn codes(self, width: Width) -> [Code; 4] {
        match (self, width) {
            (Self::Compare, Byte) => [Cmp_rm8_r8, Cmp_r8_rm8, Cmp_rm8_imm8, Cmp_rm8_imm8],
            (Self::Compare, Qword) => [Cmp_rm64_r64, Cmp_r64_rm64, Cmp_rm64_imm8, Cmp_rm64_imm32],
            (Self::Compare, _) => [Cmp_rm32_r32, Cmp_r32_rm32, Cmp_rm32_imm8, Cmp_rm32_imm32],
            (Self::Add, Qword) => [Add_rm64_r64, Add_r64_rm64, Add_rm64_imm8, Add_rm64_imm32],
            (Self::Add, _) => [Add_rm32_r32, Add_r32_rm32, Add_rm32_imm8, Add_rm32_imm32],
            (Self::Sub, Qword) => [Sub_rm64_r64, Sub_r64_rm64, Sub_rm64_imm8, Sub_rm64_imm32],
            (Self::Sub, _) => [Sub_rm32_r32, Sub_r32_rm32, Sub_rm32_imm8, Sub_rm32_imm32],
            (Self::And, Qword) => [And_rm64_r64, And_r64_rm64, And_rm64_imm8, And_rm64_imm32],
            (Self::And, _) => [And_rm32_r32, And_r32_rm32, And_rm32_imm8, And_rm32_imm32],
            (Self::Or, Qword) => [Or_rm64_r64, Or_r64_rm64, Or_rm64_imm8, Or_rm64_imm32],
            (Self::Or, _) => [Or_rm32_r32, Or_r32_rm32, Or_rm32_imm8, Or_rm32_imm32],
            (Self::Xor, Qword) => [Xor_rm64_r64, Xor_r64_rm64, Xor_rm64_imm8, Xor_rm64_imm32],
            (Self::Xor, _) => [Xor_rm32_r32, Xor_r32_rm32, Xor_rm32_imm8, Xor_rm32_imm32],
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Shift {
    Left,
    Right,
    RightSigned,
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
    Xor,
    /// From single precision to double.
    Widen,
    /// From double precision to single.
    Narrow,
}

fn by_width(width: Width, dword: Code, qword: Code) -> Code {
    if width == Qword { qword } else { dword }
}

/// Moves. None of them changes the flags.
impl Assembler {
    /// Copies into a register of either class. A `Dword` clears the upper bits.
    pub fn mov(&mut self, width: Width, destination: Register, source: impl Into<Operand>) {
        let source = source.into();
        let code = match (is_float(destination), source) {
            (true, Operand::Register(source)) if is_float(source) => Movaps_xmm_xmmm128,
            (true, Operand::Register(_)) => Movq_xmm_rm64,
            (true, _) => by_width(width, Movss_xmm_xmmm32, Movsd_xmm_xmmm64),
            (false, Operand::Register(source)) if is_float(source) => Movq_rm64_xmm,
            (false, Operand::Immediate(_)) => by_width(width, Mov_r32_imm32, Mov_rm64_imm32),
            (false, _) => by_width(width, Mov_r32_rm32, Mov_r64_rm64),
        };
        self.two(code, width, destination, source);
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
            self.encode(Instruction::with2(Mov_r64_imm64, register(destination, Qword), bits));
        }
    }

    pub fn store(&mut self, width: Width, destination: Memory, source: impl Into<Operand>) {
        let (code, source) = match source.into() {
            Operand::Immediate(value) => match width {
                Byte => (Mov_rm8_imm8, i32::from(value as i8).into()),
                Word => (Mov_rm16_imm16, i32::from(value as i16).into()),
                _ => (by_width(width, Mov_rm32_imm32, Mov_rm64_imm32), value.into()),
            },
            Operand::Register(source) if is_float(source) => {
                (by_width(width, Movss_xmmm32_xmm, Movsd_xmmm64_xmm), source.into())
            }
            source => ([Mov_rm8_r8, Mov_rm16_r16, Mov_rm32_r32, Mov_rm64_r64][width as usize], source),
        };
        self.two::<_, Operand>(code, width, destination, source);
    }

    /// Zero-extends a byte or a word.
    pub fn zero_extend(&mut self, from: Width, destination: Register, source: impl Into<Operand>) {
        let code = if from == Byte { Movzx_r32_rm8 } else { Movzx_r32_rm16 };
        self.mixed(code, (Dword, destination.into()), (from, source.into()));
    }

    /// Sign-extends a byte or a word to 32 bits, or 32 bits to 64.
    pub fn sign_extend(&mut self, from: Width, destination: Register, source: impl Into<Operand>) {
        let (code, to) = match from {
            Byte => (Movsx_r32_rm8, Dword),
            Word => (Movsx_r32_rm16, Dword),
            _ => (Movsxd_r64_rm32, Qword),
        };
        self.mixed(code, (to, destination.into()), (from, source.into()));
    }

    pub fn lea(&mut self, width: Width, destination: Register, address: Memory) {
        self.two(by_width(width, Lea_r32_m, Lea_r64_m), width, destination, address);
    }

    pub fn mov_if(&mut self, flag: Flag, destination: Register, source: impl Into<Operand>) {
        self.two(flag.move_code(), Qword, destination, source);
    }

    /// Sets the low byte to 0 or 1.
    pub fn set_if(&mut self, flag: Flag, destination: Register) {
        self.one(flag.set_code(), Byte, destination);
    }

    pub fn swap_bytes(&mut self, destination: Register) {
        self.one(Bswap_r64, Qword, destination);
    }
}

/// Integer arithmetic.
impl Assembler {
    pub fn alu(
        &mut self,
        op: Alu,
        width: Width,
        destination: impl Into<Operand>,
        source: impl Into<Operand>,
    ) {
        let source = source.into();
        let form = match source {
            Operand::Register(_) => 0,
            Operand::Memory(_) => 1,
            Operand::Immediate(value) if i8::try_from(value).is_ok() => 2,
            Operand::Immediate(_) => 3,
        };
        self.two(op.codes(width)[form], width, destination, source);
    }

    /// Clears a register of either class. For an integer register this changes the flags.
    pub fn zero(&mut self, destination: Register) {
        let code = if is_float(destination) { Xorps_xmm_xmmm128 } else { Xor_rm32_r32 };
        self.two(code, Dword, destination, destination);
    }

    pub fn test(&mut self, width: Width, lhs: Operand, rhs: Operand) {
        let (lhs, rhs) = if matches!(rhs, Operand::Memory(_)) { (rhs, lhs) } else { (lhs, rhs) };
        let codes = match rhs {
            Operand::Immediate(_) => [Test_rm8_imm8, Test_rm16_imm16, Test_rm32_imm32, Test_rm64_imm32],
            _ => [Test_rm8_r8, Test_rm16_r16, Test_rm32_r32, Test_rm64_r64],
        };
        self.two(codes[width as usize], width, lhs, rhs);
    }

    pub fn multiply(&mut self, width: Width, destination: Register, source: impl Into<Operand>) {
        self.two(by_width(width, Imul_r32_rm32, Imul_r64_rm64), width, destination, source);
    }

    pub fn multiply_by(&mut self, width: Width, destination: Register, source: Operand, factor: i32) {
        let code = match i8::try_from(factor) {
            Ok(_) => by_width(width, Imul_r32_rm32_imm8, Imul_r64_rm64_imm8),
            Err(_) => by_width(width, Imul_r32_rm32_imm32, Imul_r64_rm64_imm32),
        };
        let destination = register(destination, width);
        self.encode(match source {
            Operand::Register(source) => {
                Instruction::with3(code, destination, register(source, width), factor)
            }
            Operand::Memory(source) => Instruction::with3(code, destination, source.to_iced(), factor),
            Operand::Immediate(source) => Instruction::with3(code, destination, source, factor),
        });
    }

    /// Divides `rax`, signed, leaving the quotient there and the remainder in `rdx`.
    pub fn divide(&mut self, width: Width, divisor: Operand) {
        self.encode(Ok(Instruction::with(by_width(width, Cdq, Cqo))));
        self.one(by_width(width, Idiv_rm32, Idiv_rm64), width, divisor);
    }

    /// Shifts by an immediate or by `rcx`.
    pub fn shift(&mut self, op: Shift, width: Width, destination: Register, count: impl Into<Operand>) {
        let count = count.into();
        let code = match (op, count) {
            (Shift::Left, Operand::Immediate(_)) => by_width(width, Shl_rm32_imm8, Shl_rm64_imm8),
            (Shift::Right, Operand::Immediate(_)) => by_width(width, Shr_rm32_imm8, Shr_rm64_imm8),
            (Shift::RightSigned, Operand::Immediate(_)) => by_width(width, Sar_rm32_imm8, Sar_rm64_imm8),
            (Shift::Left, _) => by_width(width, Shl_rm32_CL, Shl_rm64_CL),
            (Shift::Right, _) => by_width(width, Shr_rm32_CL, Shr_rm64_CL),
            (Shift::RightSigned, _) => by_width(width, Sar_rm32_CL, Sar_rm64_CL),
        };
        self.mixed(code, (width, destination.into()), (Byte, count));
    }

    pub fn negate(&mut self, width: Width, destination: Register) {
        self.one(by_width(width, Neg_rm32, Neg_rm64), width, destination);
    }

    pub fn complement(&mut self, width: Width, destination: Register) {
        self.one(by_width(width, Not_rm32, Not_rm64), width, destination);
    }

    /// Finds the highest set bit. For zero it sets [`Flag::Equal`], and the result is undefined.
    pub fn highest_bit(&mut self, width: Width, destination: Register, source: Operand) {
        self.two(by_width(width, Bsr_r32_rm32, Bsr_r64_rm64), width, destination, source);
    }
}

/// Floating point.
impl Assembler {
    pub fn float(&mut self, op: FloatOp, destination: Register, source: impl Into<Operand>) {
        let code = match op {
            FloatOp::Add => Addsd_xmm_xmmm64,
            FloatOp::Sub => Subsd_xmm_xmmm64,
            FloatOp::Mul => Mulsd_xmm_xmmm64,
            FloatOp::Div => Divsd_xmm_xmmm64,
            FloatOp::Sqrt => Sqrtsd_xmm_xmmm64,
            FloatOp::Compare => Ucomisd_xmm_xmmm64,
            FloatOp::And => Andps_xmm_xmmm128,
            FloatOp::Xor => Xorps_xmm_xmmm128,
            FloatOp::Widen => Cvtss2sd_xmm_xmmm32,
            FloatOp::Narrow => Cvtsd2ss_xmm_xmmm64,
        };
        self.two(code, Qword, destination, source);
    }

    /// Sets only a double's sign bit.
    pub fn sign_mask(&mut self, destination: Register) {
        self.two(Pcmpeqd_xmm_xmmm128, Qword, destination, destination);
        self.two(Psllq_xmm_imm8, Qword, destination, 63);
    }

    /// Sets all but a double's sign bit.
    pub fn magnitude_mask(&mut self, destination: Register) {
        self.two(Pcmpeqd_xmm_xmmm128, Qword, destination, destination);
        self.two(Psrlq_xmm_imm8, Qword, destination, 1);
    }

    pub fn int_to_float(&mut self, width: Width, destination: Register, source: Operand) {
        self.two(by_width(width, Cvtsi2sd_xmm_rm32, Cvtsi2sd_xmm_rm64), width, destination, source);
    }

    pub fn truncate(&mut self, destination: Register, source: Operand) {
        self.two(Cvttsd2si_r64_xmmm64, Qword, destination, source);
    }
}

/// The stack and indirect control flow.
impl Assembler {
    pub fn push(&mut self, source: Register) {
        self.one(Push_r64, Qword, source);
    }

    pub fn pop(&mut self, destination: Register) {
        self.one(Pop_r64, Qword, destination);
    }

    pub fn call(&mut self, target: Register) {
        self.one(Call_rm64, Qword, target);
    }

    pub fn jump_indirect(&mut self, target: impl Into<Operand>) {
        self.one(Jmp_rm64, Qword, target);
    }

    pub fn ret(&mut self) {
        self.encode(Ok(Instruction::with(Retnq)));
    }
}

impl Assembler {
    fn one(&mut self, code: Code, width: Width, operand: impl Into<Operand>) {
        self.encode(match operand.into() {
            Operand::Register(operand) => Instruction::with1(code, register(operand, width)),
            Operand::Memory(operand) => Instruction::with1(code, operand.to_iced()),
            Operand::Immediate(operand) => Instruction::with1(code, operand),
        });
    }

    fn two<A: Into<Operand>, B: Into<Operand>>(&mut self, code: Code, width: Width, first: A, second: B) {
        self.mixed(code, (width, first.into()), (width, second.into()));
    }

    fn mixed(
        &mut self,
        code: Code,
        (first_width, first): (Width, Operand),
        (width, second): (Width, Operand),
    ) {
        use Operand::{Immediate, Memory, Register};
        self.encode(match (first, second) {
            (Register(a), Register(b)) => {
                Instruction::with2(code, register(a, first_width), register(b, width))
            }
            (Register(a), Memory(b)) => Instruction::with2(code, register(a, first_width), b.to_iced()),
            (Register(a), Immediate(b)) => Instruction::with2(code, register(a, first_width), b),
            (Memory(a), Register(b)) => Instruction::with2(code, a.to_iced(), register(b, width)),
            (Memory(a), Immediate(b)) => Instruction::with2(code, a.to_iced(), b),
            (Memory(_), Memory(_)) | (Immediate(_), _) => Ok(Instruction::with(INVALID)),
        });
    }
}
