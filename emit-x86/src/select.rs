//! Instruction selection: which constants become immediates, which loads become memory operands,
//! and what each remaining instruction asks of the register allocator.
//!
//! `lower` follows these decisions: a value that is not given to the allocator as an operand is an
//! immediate or a folded load.

use alloc::vec::Vec;

use ferrite_js_emit_native::selection::{SelectedBlock, plain_integer, simplify};
use ferrite_js_mir::regalloc::{Need, Output, Program, RegisterSet, Reuse, Step};
use ferrite_js_mir::{
    Access, Address, BinaryOp, Block, CheckedOp, Comparison, Condition, Declined, Function, Instruction,
    Schedule, Terminator, Type, Value,
};

use crate::convention::{CALLS, RAX, RCX, RDX};

/// An instruction with its operands in the order that x86 wants.
pub struct Selected {
    pub instruction: Instruction,
    pub step: Step,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Folding {
    Impossible,
    /// A load with one use, which can move down to that use while this epoch lasts.
    Possible {
        epoch: u32,
    },
    Folded,
}

#[derive(Default)]
pub struct Selection {
    pub blocks: Vec<SelectedBlock>,
    pub instructions: Vec<Selected>,
    folding: Vec<Folding>,
    unfolded: Vec<(Value, Instruction)>,
}

impl Selection {
    pub fn compute(
        &mut self,
        function: &Function,
        schedule: &Schedule,
        program: &mut Program,
    ) -> Result<(), Declined> {
        self.blocks.clear();
        self.instructions.clear();
        self.folding.clear();
        self.folding.resize(function.value_count(), Folding::Impossible);
        program.clear(function);
        let mut selector = Selector { function, schedule, program, selection: self, epoch: 0 };
        schedule.blocks().iter().try_for_each(|&block| selector.select_block(block))
    }

    /// What a value loads, if its user is to read it straight from memory.
    pub fn folded_load(&self, function: &Function, value: Value) -> Option<(Access, Address)> {
        match *function.instruction(value) {
            Instruction::Load { access, address } if self.folding[value.index()] == Folding::Folded => {
                Some((access, address))
            }
            _ => None,
        }
    }
}

/// A value as the immediate of an instruction of its own width, if it can be one.
pub fn immediate(function: &Function, value: Value) -> Option<i32> {
    i32::try_from(plain_integer(function, value)?).ok()
}

/// A divisor for which a multiplication can stand in.
pub fn constant_divisor(function: &Function, value: Value) -> Option<i32> {
    immediate(function, value).filter(|&divisor| divisor >= 2 && function.type_of(value) == Type::I32)
}

struct Selector<'a> {
    function: &'a Function,
    schedule: &'a Schedule,
    program: &'a mut Program,
    selection: &'a mut Selection,
    /// Changes wherever a load could not be moved past.
    epoch: u32,
}

impl Selector<'_> {
    fn select_block(&mut self, block: Block) -> Result<(), Declined> {
        let (function, schedule) = (self.function, self.schedule);
        self.epoch += 1;
        self.selection.unfolded.clear();
        for value in function.instructions(block).filter(|&value| schedule.is_needed(function, value)) {
            let instruction = self.fold_instruction(value);
            self.selection.unfolded.push((value, instruction));
            self.epoch += u32::from(instruction.changes_state());
        }
        let mut terminator = *function.terminator(block).ok_or(Declined::Unsupported)?;
        if let Terminator::Branch { condition, .. } = &mut terminator {
            self.fold_condition(condition);
        }

        let cold = schedule.is_cold(block);
        self.program.start_block(block, cold);
        let start = self.selection.instructions.len();
        for position in 0..self.selection.unfolded.len() {
            let (value, instruction) = self.selection.unfolded[position];
            if !self.is_folded(value) {
                let output = self.describe(value, &instruction, cold)?;
                let step = self.program.finish_step(output);
                self.selection.instructions.push(Selected { instruction, step });
            }
        }
        if let Terminator::Branch { condition, .. } = terminator {
            self.condition(condition);
        }
        let terminator_step = CALLS.finish_terminator(self.program, function, &terminator)?;
        let instructions = start..self.selection.instructions.len();
        self.selection.blocks.push(SelectedBlock { block, instructions, terminator, terminator_step });
        Ok(())
    }
}

/// Folding.
impl Selector<'_> {
    fn fold_instruction(&mut self, value: Value) -> Instruction {
        let mut instruction = *self.function.instruction(value);
        match &mut instruction {
            Instruction::Load { .. } if self.schedule.use_count(value) == 1 => {
                self.selection.folding[value.index()] = Folding::Possible { epoch: self.epoch };
            }
            Instruction::Unary { operand, .. } => _ = self.fold(*operand),
            Instruction::Binary { op, .. }
                if op.is_shift() || matches!(op, BinaryOp::Div | BinaryOp::Rem) => {}
            Instruction::Binary { op, lhs, rhs } => self.fold_arithmetic(*op, lhs, rhs),
            Instruction::Checked { op, lhs, rhs, .. } => self.fold_arithmetic(op.wrapping(), lhs, rhs),
            Instruction::SetIf(condition)
            | Instruction::Select { condition, .. }
            | Instruction::Guard { condition, .. } => self.fold_condition(condition),
            _ => {}
        }
        instruction
    }

    fn fold_arithmetic(&mut self, op: BinaryOp, lhs: &mut Value, rhs: &mut Value) {
        let can_swap = op.is_commutative() && !self.is_immediate(*rhs);
        if !self.fold(*rhs) && can_swap && (self.is_immediate(*lhs) || self.fold(*lhs)) {
            core::mem::swap(lhs, rhs);
        }
    }

    fn fold_condition(&mut self, condition: &mut Condition) {
        use Comparison::*;
        // Only "above" and its negation tell less from unordered, so floats compare that way round.
        let is_backwards =
            matches!(condition.kind, FloatLess | FloatNotLess | FloatLessOrEqual | FloatNotLessOrEqual);
        if is_backwards || self.is_immediate(condition.lhs) {
            *condition = condition.swapped();
        }
        if self.fold(condition.rhs) || condition.kind.is_float() || self.fold(condition.lhs) {
            return;
        }
        let is_signed = matches!(condition.kind, Less | LessOrEqual | Greater | GreaterOrEqual);
        let fits_byte =
            immediate(self.function, condition.rhs).is_some_and(|value| u8::try_from(value).is_ok());
        if fits_byte && !is_signed {
            self.fold_if(condition.lhs, |access| access == Access::U8);
        }
    }

    fn fold(&mut self, value: Value) -> bool {
        self.fold_if(value, |access| matches!(access, Access::I32 | Access::I64 | Access::F64))
    }

    fn fold_if(&mut self, value: Value, accepts: fn(Access) -> bool) -> bool {
        let folding = &mut self.selection.folding[value.index()];
        let folds = *folding == Folding::Possible { epoch: self.epoch }
            && matches!(*self.function.instruction(value), Instruction::Load { access, .. } if accepts(access));
        if folds {
            *folding = Folding::Folded;
        }
        folds
    }

    fn is_folded(&self, value: Value) -> bool {
        self.selection.folding[value.index()] == Folding::Folded
    }

    fn is_immediate(&self, value: Value) -> bool {
        immediate(self.function, value).is_some()
    }
}

/// Constraints.
impl Selector<'_> {
    fn describe(&mut self, value: Value, instruction: &Instruction, cold: bool) -> Result<Output, Declined> {
        let mut output =
            Output { result: self.function.result_type(value).map(|_| value), ..Output::default() };
        match *instruction {
            Instruction::Unary { operand, .. } | Instruction::Pack { low: operand, .. } => {
                self.register_or_memory(operand, Reuse::IfDead);
            }
            Instruction::Binary { op, lhs, rhs } => self.describe_binary(op, lhs, rhs, &mut output),
            Instruction::Checked { op, lhs, rhs, .. } => {
                let can_undo = matches!(op, CheckedOp::Add | CheckedOp::Sub) && lhs != rhs;
                self.two_address(
                    op.wrapping(),
                    lhs,
                    rhs,
                    if can_undo { Reuse::IfRestored } else { Reuse::IfDead },
                );
            }
            Instruction::Load { address, .. } => self.address(address, Reuse::IfDead),
            Instruction::Store { address, value, .. } => {
                self.address(address, Reuse::Never);
                if !self.is_immediate(value) {
                    self.program.operand(value, Need::Register, Reuse::Never);
                }
            }
            Instruction::SetIf(condition) | Instruction::Guard { condition, .. } => self.condition(condition),
            Instruction::Select { condition, if_true, if_false } => {
                self.program.operand(if_false, Need::RegisterOrSlot, Reuse::IfDead);
                self.program.operand(if_true, Need::RegisterOrSlot, Reuse::Never);
                self.condition(condition);
            }
            Instruction::MoveFrame(bytes) => self.source(bytes, Reuse::Never),
            Instruction::CallHelper { arguments, .. } => {
                output =
                    CALLS.describe_helper_call(self.program, value, self.function.values(arguments), cold);
            }
            Instruction::CallCode { target, .. } => {
                output = CALLS.describe_code_call(self.program, value, target, cold)
            }
            Instruction::CountDown { .. }
            | Instruction::InvalidationPoint { .. }
            | Instruction::FrameOffset
            | Instruction::StackPointer => {}
            _ => return Err(Declined::Unsupported),
        }
        if let Some(side) = instruction.side_block() {
            self.program.edge(side);
        }
        Ok(output)
    }

    fn describe_binary(&mut self, op: BinaryOp, lhs: Value, rhs: Value, output: &mut Output) {
        match op {
            BinaryOp::Div | BinaryOp::Rem if constant_divisor(self.function, rhs).is_some() => {
                self.program.operand(lhs, Need::Register, Reuse::Never);
            }
            BinaryOp::Div | BinaryOp::Rem => {
                self.program.operand(lhs, Need::Anywhere, Reuse::Never);
                self.program.prefer(lhs, RAX);
                self.program.operand(rhs, Need::RegisterOrSlot, Reuse::Never);
                output.clobbers = RegisterSet::of(&[RAX, RDX]);
                output.fixed = Some(if op == BinaryOp::Div { RAX } else { RDX });
            }
            _ if op.is_shift() && !self.is_immediate(rhs) => {
                self.program.operand(lhs, Need::RegisterOrSlot, Reuse::IfDead);
                self.program.operand(rhs, Need::Anywhere, Reuse::Never);
                self.program.prefer(rhs, RCX);
                output.clobbers = RegisterSet::of(&[RCX]);
            }
            _ => self.two_address(op, lhs, rhs, Reuse::IfDead),
        }
    }

    fn two_address(&mut self, op: BinaryOp, lhs: Value, rhs: Value, reuse: Reuse) {
        self.program.operand(lhs, Need::RegisterOrSlot, reuse);
        self.source(rhs, if op.is_commutative() { reuse } else { Reuse::Never });
    }

    fn condition(&mut self, Condition { lhs, rhs, .. }: Condition) {
        if self.is_immediate(rhs) {
            self.register_or_memory(lhs, Reuse::IfDead);
        } else {
            let (register, other) = if self.is_folded(lhs) { (rhs, lhs) } else { (lhs, rhs) };
            self.program.operand(register, Need::Register, Reuse::IfDead);
            self.register_or_memory(other, Reuse::IfDead);
        }
    }

    /// An operand that can be an immediate, a register or memory.
    fn source(&mut self, value: Value, reuse: Reuse) {
        if !self.is_immediate(value) {
            self.register_or_memory(value, reuse);
        }
    }

    fn register_or_memory(&mut self, value: Value, reuse: Reuse) {
        match self.selection.folded_load(self.function, value) {
            Some((_, address)) => self.address(address, Reuse::Never),
            None => self.program.operand(value, Need::RegisterOrSlot, reuse),
        }
    }

    fn address(&mut self, address: Address, reuse: Reuse) {
        for value in simplify(self.function, address).operands() {
            self.program.operand(value, Need::Register, reuse);
        }
    }
}
