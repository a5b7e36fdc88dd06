//! Integer and float arithmetic, and conversions.

use ferrite_js_emit_native::Assembler as _;
use ferrite_js_mir::regalloc::{Location, Register};
use ferrite_js_mir::{BinaryOp, Block, CheckedOp, Declined, UnaryOp, Value};

use super::{Lowering, Test};
use crate::assembler::Width::{Dword, Qword};
use crate::assembler::{Alu, Flag, FloatOp, Memory, Operand, Rounding, Shift, Undo, Width};
use crate::convention::{FLOAT_SCRATCH, RAX, RCX, SCRATCH};
use crate::select::{constant_divisor, immediate};

impl Lowering<'_> {
    pub(super) fn unary(&mut self, op: UnaryOp, operand: Value) -> Result<(), Declined> {
        let (result, width, source) = (self.result(), self.width_of(operand), self.operand(operand));
        match op {
            UnaryOp::Neg => {
                self.asm.copy(width, result, source);
                self.asm.negate(width, result);
            }
            UnaryOp::Not => {
                self.asm.copy(width, result, source);
                self.asm.complement(width, result);
            }
            UnaryOp::CountLeadingZeros => {
                self.asm.highest_bit(width, result, source);
                self.asm.mov(Dword, SCRATCH, 2 * width.bits() - 1);
                self.asm.mov_if(Flag::Equal, result, SCRATCH);
                self.asm.alu(Alu::Xor, Dword, result, width.bits() - 1);
            }
            UnaryOp::ZeroExtend | UnaryOp::FloatToBits | UnaryOp::BitsToFloat => {
                self.asm.copy(width, result, source)
            }
            UnaryOp::SignExtend => self.asm.sign_extend(Dword, result, source),
            UnaryOp::Low => self.asm.mov(Dword, result, source),
            UnaryOp::High => match source {
                Operand::Memory(memory) => {
                    self.asm.mov(Dword, result, Memory { offset: memory.offset + 4, ..memory })
                }
                _ => {
                    self.asm.copy(Qword, result, source);
                    self.asm.shift(Shift::Right, Qword, result, 32);
                }
            },
            UnaryOp::FloatNeg => {
                self.asm.copy(Qword, result, source);
                self.asm.sign_mask(FLOAT_SCRATCH);
                self.asm.float(FloatOp::Xor, result, FLOAT_SCRATCH);
            }
            UnaryOp::FloatAbs => {
                self.asm.copy(Qword, result, source);
                self.asm.magnitude_mask(FLOAT_SCRATCH);
                self.asm.float(FloatOp::And, result, FLOAT_SCRATCH);
            }
            // These two write only half a register, and would wait for whatever last wrote it.
            UnaryOp::FloatSqrt => {
                self.asm.copy(Qword, result, source);
                self.asm.float(FloatOp::Sqrt, result, result);
            }
            UnaryOp::IntToFloat => {
                self.asm.zero(result);
                self.asm.int_to_float(width, result, source);
            }
            UnaryOp::Truncate => self.asm.truncate(result, source),
            UnaryOp::ToInt32 => self.wrap_to_int32(source),
            UnaryOp::FloatFloor => self.round(Rounding::Down, source),
            UnaryOp::FloatCeil => self.round(Rounding::Up, source),
            UnaryOp::FloatTrunc => self.round(Rounding::TowardsZero, source),
            _ => return Err(Declined::Unsupported),
        }
        Ok(())
    }

    /// Sets Overflow if `source` is NaN or does not fit, as the result is then the least integer.
    fn truncate_and_test(&mut self, destination: Register, source: Operand) {
        self.asm.truncate(destination, source);
        self.asm.alu(Alu::Compare, Qword, destination, 1);
    }

    fn wrap_to_int32(&mut self, source: Operand) {
        let (result, routine) = (self.result(), self.asm.placed_label(self.input.runtime.wrap_large));
        self.truncate_and_test(result, source);
        self.asm.rarely(Flag::Overflow, |asm| {
            asm.mov(Qword, SCRATCH, source);
            asm.call_label(routine);
            asm.mov(Dword, result, SCRATCH);
        });
        self.asm.mov(Dword, result, result);
    }

    fn round(&mut self, rounding: Rounding, source: Operand) {
        let result = self.result();
        self.asm.copy(Qword, result, source);
        if self.processor.has_sse4_1 {
            return self.asm.round(rounding, result, result);
        }
        self.truncate_and_test(SCRATCH, result.into());
        let is_whole = self.asm.skip_if(Flag::Overflow);
        if rounding != Rounding::TowardsZero {
            let (overshot, correction) =
                if rounding == Rounding::Down { (Flag::Above, -1) } else { (Flag::Below, 1) };
            self.asm.int_to_float(Qword, FLOAT_SCRATCH, SCRATCH.into());
            self.asm.float(FloatOp::Compare, FLOAT_SCRATCH, result);
            let is_right = self.asm.skip_if(!overshot);
            self.asm.alu(Alu::Add, Qword, SCRATCH, correction);
            self.asm.land(is_right);
        }
        self.asm.sign_mask(FLOAT_SCRATCH);
        self.asm.float(FloatOp::And, result, FLOAT_SCRATCH);
        self.asm.int_to_float(Qword, FLOAT_SCRATCH, SCRATCH.into());
        self.asm.float(FloatOp::Or, result, FLOAT_SCRATCH);
        self.asm.land(is_whole);
    }

    pub(super) fn binary(&mut self, op: BinaryOp, lhs: Value, rhs: Value) -> Result<(), Declined> {
        match op {
            BinaryOp::Div | BinaryOp::Rem => self.divide(op, lhs, rhs),
            BinaryOp::Shl => self.shift(Shift::Left, lhs, rhs),
            BinaryOp::Shr => self.shift(Shift::Right, lhs, rhs),
            BinaryOp::Sar => self.shift(Shift::RightSigned, lhs, rhs),
            _ => {
                let (lhs, rhs) = self.result_first(lhs, rhs);
                let (width, left, right) = (self.width_of(lhs), self.operand(lhs), self.operand(rhs));
                match sum_as_address(op, left, right).filter(|_| left != self.result().into()) {
                    Some(sum) => self.asm.lea(width, self.result(), sum),
                    None => {
                        self.two_address(op, width, left, right)?;
                        let sets_flags = matches!(op, BinaryOp::Add | BinaryOp::Sub);
                        self.flags = sets_flags.then(|| (self.result(), width, self.asm.here()));
                    }
                }
            }
        }
        Ok(())
    }

    pub(super) fn checked(
        &mut self,
        op: CheckedOp,
        lhs: Value,
        rhs: Value,
        overflow: Block,
    ) -> Result<(), Declined> {
        let (lhs, rhs) = self.result_first(lhs, rhs);
        let (result, left, right) = (self.result(), self.operand(lhs), self.operand(rhs));
        self.two_address(op.wrapping(), Dword, left, right)?;
        // Selection lets only an addition or a subtraction overwrite what the side block needs.
        let must_undo = left == result.into() && self.allocator.is_live_in(overflow, lhs);
        let inverse = if op == CheckedOp::Add { Alu::Sub } else { Alu::Add };
        let undo = must_undo.then_some(Undo { op: inverse, destination: result, source: right });
        self.leave_if(Test::Flag(Flag::Overflow), undo);
        Ok(())
    }

    pub(super) fn pack(&mut self, high: u32, low: Value) {
        let (result, low) = (self.result(), self.operand(low));
        let (tag, other) = if low == result.into() { (SCRATCH, SCRATCH.into()) } else { (result, low) };
        self.asm.mov_bits(tag, u64::from(high) << 32);
        self.asm.alu(Alu::Or, Qword, result, other);
    }

    /// The allocator may give a commutative operation's result the right operand's register.
    fn result_first(&self, lhs: Value, rhs: Value) -> (Value, Value) {
        let result = Location::Register(self.result());
        if self.allocator.operand(self.step, rhs) == Some(result) { (rhs, lhs) } else { (lhs, rhs) }
    }

    fn two_address(
        &mut self,
        op: BinaryOp,
        width: Width,
        left: Operand,
        right: Operand,
    ) -> Result<(), Declined> {
        let result = self.result();
        if let (BinaryOp::Mul, Operand::Immediate(factor)) = (op, right) {
            self.asm.multiply_by(width, result, left, factor);
            return Ok(());
        }
        self.asm.copy(width, result, left);
        match op {
            BinaryOp::Add => self.asm.alu(Alu::Add, width, result, right),
            BinaryOp::Sub => self.asm.alu(Alu::Sub, width, result, right),
            BinaryOp::And => self.asm.alu(Alu::And, width, result, right),
            BinaryOp::Or => self.asm.alu(Alu::Or, width, result, right),
            BinaryOp::Xor => self.asm.alu(Alu::Xor, width, result, right),
            BinaryOp::Mul => self.asm.multiply(width, result, right),
            BinaryOp::FloatAdd => self.asm.float(FloatOp::Add, result, right),
            BinaryOp::FloatSub => self.asm.float(FloatOp::Sub, result, right),
            BinaryOp::FloatMul => self.asm.float(FloatOp::Mul, result, right),
            BinaryOp::FloatDiv => self.asm.float(FloatOp::Div, result, right),
            _ => return Err(Declined::Unsupported),
        }
        Ok(())
    }

    fn shift(&mut self, op: Shift, lhs: Value, rhs: Value) {
        let (result, width, source) = (self.result(), self.width_of(lhs), self.operand(lhs));
        let count = match immediate(self.function, rhs) {
            Some(count) => Operand::Immediate(count & (width.bits() - 1)),
            None => {
                self.fetch(RCX, rhs);
                RCX.into()
            }
        };
        self.asm.copy(width, result, source);
        if count != Operand::Immediate(0) {
            self.asm.shift(op, width, result, count);
        }
    }

    fn divide(&mut self, op: BinaryOp, lhs: Value, rhs: Value) {
        let Some(divisor) = constant_divisor(self.function, rhs) else {
            self.fetch(RAX, lhs);
            let (width, divisor) = (self.width_of(lhs), self.operand(rhs));
            return self.asm.divide(width, divisor);
        };
        // Granlund and Montgomery: with this reciprocal, the product rounds down to the quotient,
        // which for a negative dividend is one too low.
        let (result, dividend) = (self.result(), self.register(lhs));
        let precision = 31 + (divisor as u32).next_power_of_two().ilog2();
        self.asm.sign_extend(Dword, result, dividend);
        self.asm.mov_bits(SCRATCH, (1 << precision) / divisor as u64 + 1);
        self.asm.multiply(Qword, result, SCRATCH);
        self.asm.shift(Shift::RightSigned, Qword, result, precision as i32);
        self.asm.mov(Dword, SCRATCH, dividend);
        self.asm.shift(Shift::Right, Dword, SCRATCH, 31);
        self.asm.alu(Alu::Add, Dword, result, SCRATCH);
        if op == BinaryOp::Rem {
            self.asm.multiply_by(Dword, result, result.into(), -divisor);
            self.asm.alu(Alu::Add, Dword, result, dividend);
        }
    }
}

/// An operation that `lea` can do without first copying its left operand.
fn sum_as_address(op: BinaryOp, left: Operand, right: Operand) -> Option<Memory> {
    let Operand::Register(base) = left else { return None };
    match (op, right) {
        (BinaryOp::Add, Operand::Register(index)) => Some(Memory::at(base, 0).indexed(index, 1)),
        (BinaryOp::Add, Operand::Immediate(offset)) => Some(Memory::at(base, offset)),
        (BinaryOp::Sub, Operand::Immediate(offset)) => Some(Memory::at(base, offset.checked_neg()?)),
        _ => None,
    }
}
