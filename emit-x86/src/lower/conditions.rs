//! Comparisons, and the instructions that turn one into a value.

use ferrite_js_mir::{Access, Comparison, Condition, Declined, Value};

use super::{Lowering, Test};
use crate::assembler::{Alu, Flag, FloatOp, Operand, Width};
use crate::convention::{SCRATCH, is_float};

impl Lowering<'_> {
    pub(super) fn compare(&mut self, Condition { kind, lhs, rhs }: Condition) -> Result<Test, Declined> {
        use Comparison::*;
        let is_byte = matches!(self.selection.folded_load(self.function, lhs), Some((Access::U8, _)));
        let width = if is_byte { Width::Byte } else { self.width_of(lhs) };
        match (self.operand(lhs), self.operand(rhs)) {
            (_, right) if kind.is_float() => self.asm.float(FloatOp::Compare, self.register(lhs), right),
            (left, right) if matches!(kind, NoBits | AnyBits) => self.asm.test(width, left, right),
            (Operand::Register(left), Operand::Immediate(0))
                if matches!(kind, Less | GreaterOrEqual)
                    && self.flags == Some((left, width, self.asm.here())) =>
            {
                return Ok(Test::Flag(if kind == Less { Flag::Sign } else { Flag::NoSign }));
            }
            (left @ Operand::Register(_), Operand::Immediate(0)) => self.asm.test(width, left, left),
            (left, right) => self.asm.alu(Alu::Compare, width, left, right),
        }
        Ok(Test::Flag(match kind {
            // An unordered comparison sets both Equal and Parity, so equality takes two flags.
            FloatEqual if lhs != rhs => return Ok(Test::Both(Flag::NoParity, Flag::Equal)),
            FloatNotEqual if lhs != rhs => return Ok(Test::Either(Flag::Parity, Flag::NotEqual)),
            Equal | NoBits | FloatEqualOrUnordered => Flag::Equal,
            NotEqual | AnyBits | FloatLessOrGreater => Flag::NotEqual,
            Less => Flag::Less,
            LessOrEqual => Flag::LessOrEqual,
            Greater => Flag::Greater,
            GreaterOrEqual => Flag::GreaterOrEqual,
            Below | FloatNotGreaterOrEqual => Flag::Below,
            BelowOrEqual | FloatNotGreater => Flag::BelowOrEqual,
            Above | FloatGreater => Flag::Above,
            AboveOrEqual | FloatGreaterOrEqual => Flag::AboveOrEqual,
            FloatOrdered | FloatEqual => Flag::NoParity,
            FloatUnordered | FloatNotEqual => Flag::Parity,
            _ => return Err(Declined::Unsupported),
        }))
    }

    pub(super) fn set_if(&mut self, condition: Condition) -> Result<(), Declined> {
        let result = self.result();
        let flag = self.compare_to_one_flag(condition)?;
        self.asm.set_if(flag, result);
        self.asm.zero_extend(Width::Byte, result, result);
        Ok(())
    }

    pub(super) fn select(
        &mut self,
        condition: Condition,
        if_true: Value,
        if_false: Value,
    ) -> Result<(), Declined> {
        let flag = self.compare_to_one_flag(condition)?;
        let (result, if_true, if_false) = (self.result(), self.operand(if_true), self.operand(if_false));
        self.asm.copy(Width::Qword, result, if_false);
        if is_float(result) {
            let skip = self.asm.skip_if(!flag);
            self.asm.mov(Width::Qword, result, if_true);
            self.asm.land(skip);
        } else {
            self.asm.mov_if(flag, result, if_true);
        }
        Ok(())
    }

    fn compare_to_one_flag(&mut self, condition: Condition) -> Result<Flag, Declined> {
        let flag = match self.compare(condition)? {
            Test::Flag(flag) => return Ok(flag),
            Test::Both(_, equality) | Test::Either(_, equality) => equality,
        };
        // When unordered, clear Equal by testing something that is not zero.
        let ordered = self.asm.skip_if(Flag::NoParity);
        self.asm.alu(Alu::Or, Width::Dword, SCRATCH, 1);
        self.asm.land(ordered);
        Ok(flag)
    }
}
