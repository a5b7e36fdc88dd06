//! Operations on registers.

use ferrite_js_mir::regalloc::Register;

use super::Width::{W, X};
use super::{Assembler, Cond, Operand, Width, immediates, rd, rm, rn};
use crate::convention::{TEMPORARY, ZERO, is_float};

const SUBTRACTS: u32 = 1 << 30;
const SETS_FLAGS: u32 = 1 << 29;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum Arithmetic {
    Add = 0,
    AddSettingFlags = SETS_FLAGS,
    Sub = SUBTRACTS,
    SubSettingFlags = SUBTRACTS | SETS_FLAGS,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum Logic {
    And = 0,
    Or = 1 << 29,
    Xor = 2 << 29,
    AndSettingFlags = 3 << 29,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shift {
    Left = 0,
    Right = 1,
    RightSigned = 2,
}

/// How the 32 bits of a second source become 64.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extend {
    Zero = 2,
    Sign = 6,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum FloatBinary {
    Mul = 0x1E60_0800,
    Div = 0x1E60_1800,
    Add = 0x1E60_2800,
    Sub = 0x1E60_3800,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum FloatUnary {
    Abs = 0x1E60_C000,
    Neg = 0x1E61_4000,
    Sqrt = 0x1E61_C000,
    RoundUp = 0x1E64_C000,
    RoundDown = 0x1E65_4000,
    RoundTowardsZero = 0x1E65_C000,
    /// From single precision to double.
    Widen = 0x1E22_C000,
    /// From double precision to single.
    Narrow = 0x1E62_4000,
    FromInt32 = 0x1E62_0000,
    FromInt64 = 0x9E62_0000,
    /// Towards zero. It saturates, and gives 0 for NaN.
    ToInt64 = 0x9E78_0000,
    /// JavaScript's conversion. It needs `jsconv`, and changes the flags.
    WrapToInt32 = 0x1E7E_0000,
}

/// Moves.
impl Assembler {
    /// Between registers of either class.
    pub fn mov(&mut self, width: Width, destination: Register, source: Register) {
        self.put(
            match (is_float(destination), is_float(source)) {
                (false, false) => 0x2A00_0000 | width as u32 | rn(ZERO) | rm(source),
                (false, true) => 0x9E66_0000 | rn(source),
                (true, false) => 0x9E67_0000 | rn(source),
                (true, true) => 0x1E60_4000 | rn(source),
            } | rd(destination),
        );
    }

    /// All 64 bits, unless they are there already.
    pub fn copy(&mut self, destination: Register, source: Register) {
        if destination != source {
            self.mov(X, destination, source);
        }
    }

    /// Makes an integer, 16 bits at a time unless it is a pattern.
    pub fn mov_bits(&mut self, destination: Register, bits: u64) {
        const INVERTED: u32 = 0x1280_0000;
        const ZEROING: u32 = 0x5280_0000;
        let width = if bits >> 32 == 0 { W } else { X };
        let parts = || (0..width.bits() / 16).map(|nth| (nth, (bits >> (16 * nth)) as u16));
        let count_besides = |filler: u16| parts().filter(|&(_, part)| part != filler).count();
        let (opcode, filler) =
            if count_besides(u16::MAX) < count_besides(0) { (INVERTED, u16::MAX) } else { (ZEROING, 0) };
        if count_besides(filler) > 1 && immediates::logic(width, bits).is_some() {
            return self.logic(Logic::Or, width, destination, ZERO, Operand::Immediate(bits as i64));
        }
        let mut needed = parts().filter(|&(_, part)| part != filler);
        let (nth, part) = needed.next().unwrap_or((0, filler));
        self.put(opcode | width as u32 | nth << 21 | u32::from(part ^ filler) << 5 | rd(destination));
        needed.for_each(|(nth, part)| self.insert_16_bits(width, destination, nth, part));
    }

    /// Replaces the `nth` 16 bits, counted from the lowest.
    pub fn insert_16_bits(&mut self, width: Width, destination: Register, nth: u32, part: u16) {
        self.put(0x7280_0000 | width as u32 | nth << 21 | u32::from(part) << 5 | rd(destination));
    }

    /// Makes a double in one instruction, and says whether it could.
    pub(super) fn try_float_immediate(&mut self, destination: Register, bits: u64) -> bool {
        const ZERO_VECTOR: u32 = 0x2F00_E400;
        let word = if bits == 0 {
            Some(ZERO_VECTOR)
        } else {
            immediates::float(bits).map(|field| 0x1E60_1000 | field)
        };
        if let Some(word) = word {
            self.put(word | rd(destination));
        }
        word.is_some()
    }

    /// Of either class.
    pub fn select(&mut self, cond: Cond, destination: Register, if_true: Register, if_false: Register) {
        let opcode = if is_float(destination) { 0x1E60_0C00 } else { 0x9A80_0000 };
        self.put(opcode | (cond as u32) << 12 | rd(destination) | rn(if_true) | rm(if_false));
    }

    pub fn set_if(&mut self, cond: Cond, destination: Register) {
        self.put(0x1A80_0400 | (!cond as u32) << 12 | rd(destination) | rn(ZERO) | rm(ZERO));
    }

    /// On 32 bits.
    pub(super) fn negate_if(&mut self, cond: Cond, destination: Register, source: Register) {
        self.put(0x5A80_0400 | (!cond as u32) << 12 | rd(destination) | rn(source) | rm(source));
    }

    fn temporary(&mut self, width: Width, value: i64) -> Register {
        self.mov_bits(TEMPORARY, if width == W { u64::from(value as u32) } else { value as u64 });
        TEMPORARY
    }
}

/// Integers.
impl Assembler {
    pub fn arithmetic(
        &mut self,
        op: Arithmetic,
        width: Width,
        destination: Register,
        lhs: Register,
        rhs: impl Into<Operand>,
    ) {
        let rhs = match rhs.into() {
            Operand::Register(register) => register,
            Operand::Immediate(value) => match immediates::arithmetic(value.unsigned_abs()) {
                Some(fields) => {
                    // The opposite operation on the magnitude gives the same flags too.
                    let op = op as u32 ^ if value < 0 { SUBTRACTS } else { 0 };
                    return self.put(0x1100_0000 | op | width as u32 | fields | rd(destination) | rn(lhs));
                }
                None => self.temporary(width, value),
            },
        };
        self.put(0x0B00_0000 | op as u32 | width as u32 | rd(destination) | rn(lhs) | rm(rhs));
    }

    pub fn compare(&mut self, width: Width, lhs: Register, rhs: impl Into<Operand>) {
        self.arithmetic(Arithmetic::SubSettingFlags, width, ZERO, lhs, rhs);
    }

    /// Makes the addition or subtraction that was just written set the flags.
    pub fn set_flags_by_latest(&mut self) {
        let word = self.latest().expect("an instruction was just written");
        self.replace_latest(word | SETS_FLAGS);
    }

    /// `base + (index << shift)`, in 32 bits.
    pub fn add_scaled(&mut self, destination: Register, base: Register, index: Register, shift: u32) {
        self.put(0x0B00_0000 | shift << 10 | rd(destination) | rn(base) | rm(index));
    }

    /// In 64 bits, with a second source of 32 that is extended and then shifted left.
    pub fn arithmetic_extended(
        &mut self,
        op: Arithmetic,
        destination: Register,
        lhs: Register,
        (rhs, extend, shift): (Register, Extend, u32),
    ) {
        let fields = (extend as u32) << 13 | shift << 10;
        self.put(0x8B20_0000 | op as u32 | fields | rd(destination) | rn(lhs) | rm(rhs));
    }

    pub fn logic(
        &mut self,
        op: Logic,
        width: Width,
        destination: Register,
        lhs: Register,
        rhs: impl Into<Operand>,
    ) {
        let common = op as u32 | width as u32 | rd(destination) | rn(lhs);
        let rhs = match rhs.into() {
            Operand::Register(register) => register,
            Operand::Immediate(value) => match immediates::logic(width, value as u64) {
                Some(fields) => return self.put(0x1200_0000 | fields | common),
                None => self.temporary(width, value),
            },
        };
        self.put(0x0A00_0000 | common | rm(rhs));
    }

    pub fn complement(&mut self, width: Width, destination: Register, source: Register) {
        self.put(0x2A20_0000 | width as u32 | rd(destination) | rn(ZERO) | rm(source));
    }

    /// By the count modulo the width.
    pub fn shift(
        &mut self,
        op: Shift,
        width: Width,
        destination: Register,
        source: Register,
        count: impl Into<Operand>,
    ) {
        let count = match count.into() {
            Operand::Immediate(count) => count as u32 % width.bits(),
            Operand::Register(count) => {
                return self.put(
                    0x1AC0_2000 | (op as u32) << 10 | width as u32 | rd(destination) | rn(source) | rm(count),
                );
            }
        };
        let top = width.bits() - 1;
        let (rotation, highest) =
            if op == Shift::Left { (count.wrapping_neg() & top, top - count) } else { (count, top) };
        self.move_field(op == Shift::RightSigned, width, destination, source, rotation, highest);
    }

    /// From 32 bits to 64.
    pub fn sign_extend(&mut self, destination: Register, source: Register) {
        self.move_field(true, X, destination, source, 0, 31);
    }

    /// Takes the bits of `source` up to `highest`, rotates them right, and extends the result.
    pub(super) fn move_field(
        &mut self,
        is_signed: bool,
        width: Width,
        destination: Register,
        source: Register,
        rotation: u32,
        highest: u32,
    ) {
        let opcode = if is_signed { 0x1300_0000 } else { 0x5300_0000 };
        let size = if width == X { X as u32 | 1 << 22 } else { 0 };
        self.put(opcode | size | rotation << 16 | highest << 10 | rd(destination) | rn(source));
    }

    pub fn count_leading_zeros(&mut self, width: Width, destination: Register, source: Register) {
        self.put(0x5AC0_1000 | width as u32 | rd(destination) | rn(source));
    }

    pub fn multiply(&mut self, width: Width, destination: Register, lhs: Register, rhs: Register) {
        self.put(0x1B00_7C00 | width as u32 | rd(destination) | rn(lhs) | rm(rhs));
    }

    /// Two signed integers of 32 bits, to one of 64.
    pub fn multiply_long(&mut self, destination: Register, lhs: Register, rhs: Register) {
        self.put(0x9B20_7C00 | rd(destination) | rn(lhs) | rm(rhs));
    }

    /// `minuend - lhs * rhs`.
    pub fn subtract_product(
        &mut self,
        width: Width,
        destination: Register,
        minuend: Register,
        [lhs, rhs]: [Register; 2],
    ) {
        self.put(0x1B00_8000 | width as u32 | rd(minuend) << 10 | rd(destination) | rn(lhs) | rm(rhs));
    }

    pub fn divide(&mut self, width: Width, destination: Register, lhs: Register, rhs: Register) {
        self.put(0x1AC0_0C00 | width as u32 | rd(destination) | rn(lhs) | rm(rhs));
    }
}

/// Doubles.
impl Assembler {
    pub fn float_binary(&mut self, op: FloatBinary, destination: Register, lhs: Register, rhs: Register) {
        self.put(op as u32 | rd(destination) | rn(lhs) | rm(rhs));
    }

    pub fn float_unary(&mut self, op: FloatUnary, destination: Register, source: Register) {
        self.put(op as u32 | rd(destination) | rn(source));
    }

    /// With zero, if there is no `rhs`.
    pub fn float_compare(&mut self, lhs: Register, rhs: Option<Register>) {
        const WITH_ZERO: u32 = 8;
        self.put(0x1E60_2000 | rn(lhs) | rhs.map_or(WITH_ZERO, rm));
    }

    /// Compares if `cond` holds, and otherwise sets the flags as for equal values.
    pub fn float_compare_if(&mut self, cond: Cond, lhs: Register, rhs: Register) {
        const ONLY_ZERO_FLAG: u32 = 4;
        self.put(0x1E60_0400 | (cond as u32) << 12 | ONLY_ZERO_FLAG | rn(lhs) | rm(rhs));
    }
}
