//! Integer and float arithmetic, and conversions. Products are never fused with sums, which would round differently.

use ferrite_js_emit_native::Assembler as _;
use ferrite_js_mir::regalloc::Register;
use ferrite_js_mir::{BinaryOp, Block, CheckedOp, Declined, UnaryOp, Value};

use super::Lowering;
use crate::assembler::Arithmetic::{Add, AddSettingFlags, Sub, SubSettingFlags};
use crate::assembler::Width::{W, X};
use crate::assembler::{
    Cond, Extend, Flag, FloatBinary, FloatUnary, Logic, Operand, Shift, Undo, fits_logic,
};
use crate::convention::{SCRATCH, ZERO};

impl Lowering<'_> {
    pub(super) fn unary(&mut self, op: UnaryOp, operand: Value) -> Result<(), Declined> {
        let (result, width, source) = (self.result(), self.width_of(operand), self.register(operand));
        let asm = &mut *self.asm;
        match op {
            UnaryOp::Neg => asm.arithmetic(Sub, width, result, ZERO, source),
            UnaryOp::Not => asm.complement(width, result, source),
            UnaryOp::CountLeadingZeros => asm.count_leading_zeros(width, result, source),
            UnaryOp::ZeroExtend | UnaryOp::FloatToBits | UnaryOp::BitsToFloat => asm.copy(result, source),
            UnaryOp::SignExtend => asm.sign_extend(result, source),
            UnaryOp::Low => asm.mov(W, result, source),
            UnaryOp::High => asm.shift(Shift::Right, X, result, source, 32),
            UnaryOp::FloatNeg => asm.float_unary(FloatUnary::Neg, result, source),
            UnaryOp::FloatAbs => asm.float_unary(FloatUnary::Abs, result, source),
            UnaryOp::FloatSqrt => asm.float_unary(FloatUnary::Sqrt, result, source),
            UnaryOp::FloatFloor => asm.float_unary(FloatUnary::RoundDown, result, source),
            UnaryOp::FloatCeil => asm.float_unary(FloatUnary::RoundUp, result, source),
            UnaryOp::FloatTrunc => asm.float_unary(FloatUnary::RoundTowardsZero, result, source),
            UnaryOp::IntToFloat if width == W => asm.float_unary(FloatUnary::FromInt32, result, source),
            UnaryOp::IntToFloat => asm.float_unary(FloatUnary::FromInt64, result, source),
            UnaryOp::Truncate => asm.float_unary(FloatUnary::ToInt64, result, source),
            UnaryOp::ToInt32 if self.processor.has_jsconv => {
                asm.float_unary(FloatUnary::WrapToInt32, result, source)
            }
            UnaryOp::ToInt32 => self.wrap_to_int32(result, source),
            _ => return Err(Declined::Unsupported),
        }
        Ok(())
    }

    fn wrap_to_int32(&mut self, result: Register, source: Register) {
        let routine = self.asm.placed_label(self.input.runtime.wrap_large);
        self.asm.float_unary(FloatUnary::ToInt64, SCRATCH, source);
        // Doubling overflows if the conversion has saturated at either end.
        self.asm.arithmetic(AddSettingFlags, X, ZERO, SCRATCH, SCRATCH);
        self.asm.rarely(Flag::Holds(Cond::Overflow), |asm| {
            asm.mov(X, SCRATCH, source);
            asm.call_label(routine);
        });
        self.asm.mov(W, result, SCRATCH);
    }

    pub(super) fn binary(&mut self, op: BinaryOp, lhs: Value, rhs: Value) -> Result<(), Declined> {
        let (result, width, left) = (self.result(), self.width_of(lhs), self.register(lhs));
        match op {
            BinaryOp::Add | BinaryOp::Sub => {
                self.asm.arithmetic(
                    if op == BinaryOp::Add { Add } else { Sub },
                    width,
                    result,
                    left,
                    self.operand(rhs),
                );
                self.latest_sum = Some((result, width, self.asm.here()));
            }
            BinaryOp::And => self.asm.logic(Logic::And, width, result, left, self.operand(rhs)),
            BinaryOp::Or => self.asm.logic(Logic::Or, width, result, left, self.operand(rhs)),
            BinaryOp::Xor => self.asm.logic(Logic::Xor, width, result, left, self.operand(rhs)),
            BinaryOp::Shl => self.asm.shift(Shift::Left, width, result, left, self.operand(rhs)),
            BinaryOp::Shr => self.asm.shift(Shift::Right, width, result, left, self.operand(rhs)),
            BinaryOp::Sar => self.asm.shift(Shift::RightSigned, width, result, left, self.operand(rhs)),
            BinaryOp::Mul => self.asm.multiply(width, result, left, self.register(rhs)),
            BinaryOp::Div => self.asm.divide(width, result, left, self.register(rhs)),
            BinaryOp::Rem => {
                self.asm.divide(width, SCRATCH, left, self.register(rhs));
                self.asm.subtract_product(width, result, left, [SCRATCH, self.register(rhs)]);
            }
            BinaryOp::FloatAdd => self.asm.float_binary(FloatBinary::Add, result, left, self.register(rhs)),
            BinaryOp::FloatSub => self.asm.float_binary(FloatBinary::Sub, result, left, self.register(rhs)),
            BinaryOp::FloatMul => self.asm.float_binary(FloatBinary::Mul, result, left, self.register(rhs)),
            BinaryOp::FloatDiv => self.asm.float_binary(FloatBinary::Div, result, left, self.register(rhs)),
            _ => return Err(Declined::Unsupported),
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
        let result = self.result();
        let (forwards, backwards) = match op {
            CheckedOp::Add => (AddSettingFlags, Sub),
            CheckedOp::Sub => (SubSettingFlags, Add),
            CheckedOp::Mul => {
                self.asm.multiply_long(result, self.register(lhs), self.register(rhs));
                self.asm.arithmetic_extended(SubSettingFlags, ZERO, result, (result, Extend::Sign, 0));
                self.leave_if(Flag::Holds(Cond::NotEqual), None);
                self.asm.mov(W, result, result);
                return Ok(());
            }
            _ => return Err(Declined::Unsupported),
        };
        // The allocator may give a sum the right operand's register.
        let (lhs, rhs) =
            if op == CheckedOp::Add && self.allocated(rhs) == Some(result) { (rhs, lhs) } else { (lhs, rhs) };
        let (left, right) = (self.register(lhs), self.operand(rhs));
        self.asm.arithmetic(forwards, W, result, left, right);
        let must_undo = left == result && self.allocator.is_live_in(overflow, lhs);
        let undo = must_undo.then_some(Undo { op: backwards, destination: result, source: right });
        self.leave_if(Flag::Holds(Cond::Overflow), undo);
        Ok(())
    }

    /// Most tags are either a run of ones, or differ from all ones only in their lower 16 bits.
    pub(super) fn pack(&mut self, high: u32, low: Value) {
        let (result, low) = (self.result(), self.register(low));
        let upper = |half: u32| (u64::from(half) << 32).cast_signed();
        let start = if high == 0 || fits_logic(X, upper(high)) { high } else { u32::MAX };
        match start {
            0 => self.asm.copy(result, low),
            _ => self.asm.logic(Logic::Or, X, result, low, Operand::Immediate(upper(start))),
        }
        for nth in 0..2 {
            let [wanted, present] = [high, start].map(|half| (half >> (16 * nth)) as u16);
            if wanted != present {
                self.asm.insert_16_bits(X, result, 2 + nth, wanted);
            }
        }
    }
}
