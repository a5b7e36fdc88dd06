//! Comparisons.

use ferrite_js_mir::{Comparison, Condition, Declined};

use super::Lowering;
use crate::assembler::{Cond, Flag, Logic, Operand};
use crate::convention::ZERO;

impl Lowering<'_> {
    /// A condition for a jump, which can test for zero by itself.
    pub(super) fn test(&mut self, condition: Condition) -> Result<Flag, Declined> {
        let Condition { kind, lhs, rhs } = condition;
        if matches!(kind, Comparison::Equal | Comparison::NotEqual)
            && self.operand(rhs) == Operand::Immediate(0)
        {
            let is_zero = Flag::Zero(self.width_of(lhs), self.register(lhs));
            return Ok(if kind == Comparison::Equal { is_zero } else { !is_zero });
        }
        self.compare(condition).map(Flag::Holds)
    }

    /// Sets the flags, and says how to read the answer from them.
    pub(super) fn compare(&mut self, Condition { kind, lhs, rhs }: Condition) -> Result<Cond, Declined> {
        use Comparison::*;
        let (width, left) = (self.width_of(lhs), self.register(lhs));
        match kind {
            FloatLessOrGreater | FloatEqualOrUnordered => {
                self.asm.float_compare(left, self.allocated(rhs));
                self.asm.float_compare_if(Cond::NoOverflow, left, self.register(rhs));
            }
            _ if kind.is_float() => self.asm.float_compare(left, self.allocated(rhs)),
            NoBits | AnyBits => self.asm.logic(Logic::AndSettingFlags, width, ZERO, left, self.operand(rhs)),
            Less | GreaterOrEqual
                if self.operand(rhs) == Operand::Immediate(0)
                    && self.latest_sum == Some((left, width, self.asm.here())) =>
            {
                self.asm.set_flags_by_latest();
                return Ok(if kind == Less { Cond::Minus } else { Cond::Plus });
            }
            _ => self.asm.compare(width, left, self.operand(rhs)),
        }
        // An unordered comparison sets only Carry and Overflow, so it reads as higher, and as less.
        Ok(match kind {
            Equal | NoBits | FloatEqual | FloatEqualOrUnordered => Cond::Equal,
            NotEqual | AnyBits | FloatNotEqual | FloatLessOrGreater => Cond::NotEqual,
            Less | FloatNotGreaterOrEqual => Cond::Less,
            GreaterOrEqual | FloatGreaterOrEqual => Cond::GreaterOrEqual,
            Greater | FloatGreater => Cond::Greater,
            LessOrEqual | FloatNotGreater => Cond::LessOrEqual,
            Below => Cond::Lower,
            AboveOrEqual => Cond::HigherOrSame,
            Above | FloatNotLessOrEqual => Cond::Higher,
            BelowOrEqual | FloatLessOrEqual => Cond::LowerOrSame,
            FloatLess => Cond::Minus,
            FloatNotLess => Cond::Plus,
            FloatOrdered => Cond::NoOverflow,
            FloatUnordered => Cond::Overflow,
            _ => return Err(Declined::Unsupported),
        })
    }
}
