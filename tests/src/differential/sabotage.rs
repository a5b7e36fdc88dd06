//! An emitter with a deliberate fault, to show that the fuzzer can find one.

use std::fmt;

use ferrite_js_mir::evaluator::Evaluator;
use ferrite_js_mir::{CodeId, Comparison, Declined, Emitter, Function, Instruction, Runner, Tier};

/// Evaluates machine IR after `damage` has been done to each instruction.
pub struct Saboteur {
    inner: Evaluator,
    damage: fn(&mut Instruction),
}

impl Saboteur {
    /// Integer arithmetic wraps where it should leave.
    pub fn without_overflow_checks() -> Self {
        let damage = |instruction: &mut Instruction| {
            if let Instruction::Checked { op, lhs, rhs, .. } = *instruction {
                *instruction = Instruction::Binary { op: op.wrapping(), lhs, rhs };
            }
        };
        Self { inner: Evaluator::new(), damage }
    }

    /// An index that equals the length passes a bounds check.
    pub fn with_loose_bounds() -> Self {
        let damage = |instruction: &mut Instruction| {
            if let Instruction::Guard { condition, .. } = instruction
                && condition.kind == Comparison::Below
            {
                condition.kind = Comparison::BelowOrEqual;
            }
        };
        Self { inner: Evaluator::new(), damage }
    }
}

// SAFETY: it breaks the contract on purpose, and runs only in a worker, whose crash is a finding.
unsafe impl Emitter for Saboteur {
    fn serves(&self, tier: Tier) -> bool {
        self.inner.serves(tier)
    }

    fn emit(&mut self, function: &Function, follows: Option<(CodeId, u32)>) -> Result<CodeId, Declined> {
        let mut damaged = function.clone();
        damaged.instructions_mut().for_each(self.damage);
        self.inner.emit(&damaged, follows)
    }

    fn entry(&self, code: CodeId) -> u64 {
        self.inner.entry(code)
    }

    fn runner(&self, code: CodeId) -> Runner {
        self.inner.runner(code)
    }

    fn link(&mut self, code: CodeId, token: u32, target: CodeId) {
        self.inner.link(code, token, target);
    }

    fn invalidate(&mut self, code: CodeId) {
        self.inner.invalidate(code);
    }

    fn release(&mut self, code: CodeId) {
        self.inner.release(code);
    }

    fn code_bytes(&self) -> usize {
        self.inner.code_bytes()
    }

    fn disassemble(&self, code: CodeId, out: &mut dyn fmt::Write) -> fmt::Result {
        self.inner.disassemble(code, out)
    }
}
