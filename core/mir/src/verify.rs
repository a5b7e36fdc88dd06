//! The verifier. Emitters run it in debug builds, and rely on what it checks.

use alloc::vec::Vec;
use core::fmt;

use crate::live_sets::LiveSets;
use crate::{Address, Block, Condition, Function, Instruction, Schedule, Terminator, Type, Value};

/// The first rule that a function breaks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum VerifyError {
    /// This block or instruction names a value or a block of some other function.
    Foreign(Block),
    /// This reachable block has no terminator.
    Unterminated(Block),
    /// This instruction has operands of the wrong type, or too many.
    BadOperands(Value),
    /// This block's terminator has operands of the wrong type or number.
    BadTerminator(Block),
    /// This block has parameters but is not entered by a jump, or is the entry and is jumped to.
    BadTarget(Block),
    /// Some path reaches a use of this value without passing its definition.
    NotDominated(Value),
}

impl fmt::Display for VerifyError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Foreign(block) => write!(out, "{block} refers to another function"),
            Self::Unterminated(block) => write!(out, "{block} has no terminator"),
            Self::BadOperands(value) => write!(out, "{value} has the wrong operands"),
            Self::BadTerminator(block) => write!(out, "the terminator of {block} has the wrong operands"),
            Self::BadTarget(block) => write!(out, "{block} cannot be entered in this way"),
            Self::NotDominated(value) => write!(out, "{value} can be used before it is defined"),
        }
    }
}

impl core::error::Error for VerifyError {}

fn require(holds: bool, error: VerifyError) -> Result<(), VerifyError> {
    if holds { Ok(()) } else { Err(error) }
}

impl Function {
    /// Checks the types, the edges and the dominance of definitions in all reachable blocks.
    pub fn verify(&self) -> Result<(), VerifyError> {
        for block in self.blocks() {
            require(self.refers_to_itself(block), VerifyError::Foreign(block))?;
        }
        require(self.parameters(Block::ENTRY).is_empty(), VerifyError::BadTarget(Block::ENTRY))?;
        let mut schedule = Schedule::default();
        schedule.order_blocks(self);
        for &block in schedule.blocks() {
            self.verify_block(block)?;
        }
        self.verify_dominance(schedule.blocks())
    }

    /// In a debug build, panics with the error and the function's text unless it is valid.
    #[track_caller]
    pub fn debug_verify(&self) {
        if cfg!(debug_assertions)
            && let Err(error) = self.verify()
        {
            panic!("invalid machine IR: {error}\n{self}");
        }
    }

    fn refers_to_itself(&self, block: Block) -> bool {
        let (mut values_exist, mut blocks_exist) = (true, true);
        let mut check_value = |value: Value| {
            values_exist &= self.nodes.get(value.index()).is_some_and(|node| node.result.is_some());
        };
        let mut check_block = |block: Block| blocks_exist &= block.index() < self.block_count();
        for instruction in self.instructions(block).map(|value| self.instruction(value)) {
            instruction.for_each_operand(self, &mut check_value);
            instruction.side_block().into_iter().for_each(&mut check_block);
        }
        if let Some(terminator) = self.terminator(block) {
            terminator.for_each_operand(self, check_value);
            terminator.for_each_successor(self, check_block);
        }
        values_exist && blocks_exist
    }

    fn verify_block(&self, block: Block) -> Result<(), VerifyError> {
        let verify_target = |target: Block, passes_arguments: bool| {
            let is_valid = target != Block::ENTRY && (passes_arguments || self.parameters(target).is_empty());
            require(is_valid, VerifyError::BadTarget(target))
        };
        for value in self.instructions(block) {
            let instruction = self.instruction(value);
            require(self.is_well_typed(instruction), VerifyError::BadOperands(value))?;
            instruction.side_block().map_or(Ok(()), |side| verify_target(side, false))?;
        }
        let terminator = self.terminator(block).ok_or(VerifyError::Unterminated(block))?;
        require(self.is_well_typed_terminator(terminator), VerifyError::BadTerminator(block))?;
        let mut outcome = Ok(());
        terminator.for_each_successor(self, |target| {
            outcome = outcome.and(verify_target(target, matches!(terminator, Terminator::Jump { .. })));
        });
        outcome
    }

    fn is_well_typed(&self, instruction: &Instruction) -> bool {
        let is = |value, ty| self.type_of(value) == ty;
        let is_address = |address: Address| address.operands().all(|value| is(value, Type::I32));
        match *instruction {
            Instruction::Constant(_)
            | Instruction::Parameter(_)
            | Instruction::CountDown { .. }
            | Instruction::InvalidationPoint { .. }
            | Instruction::FrameOffset
            | Instruction::StackPointer => true,
            Instruction::Unary { op, operand } => op.accepts(self.type_of(operand)),
            Instruction::Binary { op, lhs, rhs } => {
                op.is_float() == is(lhs, Type::F64)
                    && is(rhs, if op.is_shift() { Type::I32 } else { self.type_of(lhs) })
            }
            Instruction::Checked { lhs, rhs, .. } => is(lhs, Type::I32) && is(rhs, Type::I32),
            Instruction::Pack { low: operand, .. } | Instruction::MoveFrame(operand) => {
                is(operand, Type::I32)
            }
            Instruction::Load { address, .. } => is_address(address),
            Instruction::Store { access, address, value } => {
                is_address(address) && is(value, access.value_type())
            }
            Instruction::SetIf(condition) | Instruction::Guard { condition, .. } => {
                self.is_condition(condition)
            }
            Instruction::Select { condition, if_true, if_false } => {
                self.is_condition(condition) && is(if_true, self.type_of(if_false))
            }
            Instruction::CallHelper { arguments, .. } => {
                let arguments = self.values(arguments);
                arguments.len() <= 4 && arguments.iter().all(|&argument| !is(argument, Type::F64))
            }
            Instruction::CallCode { target, .. } => is(target, Type::I64),
        }
    }

    fn is_well_typed_terminator(&self, terminator: &Terminator) -> bool {
        match *terminator {
            Terminator::Jump { target, arguments } => {
                let type_of = |&value| self.type_of(value);
                self.values(arguments).iter().map(type_of).eq(self.parameters(target).iter().map(type_of))
            }
            Terminator::Branch { condition, .. } => self.is_condition(condition),
            Terminator::Switch { index, .. } => self.type_of(index) == Type::I32,
            Terminator::Return(value) => self.type_of(value) == Type::I64,
            Terminator::Exit(_) => true,
        }
    }

    fn is_condition(&self, condition: Condition) -> bool {
        let ty = self.type_of(condition.lhs);
        ty == self.type_of(condition.rhs) && condition.kind.is_float() == (ty == Type::F64)
    }

    /// A definition dominates all its uses exactly when its value is not live into the entry.
    fn verify_dominance(&self, blocks: &[Block]) -> Result<(), VerifyError> {
        let mut live = LiveSets::default();
        live.reset(self);
        let mut instructions = Vec::new();
        let mut changed = true;
        while changed {
            changed = false;
            for &block in blocks.iter().rev() {
                if let Some(terminator) = self.terminator(block) {
                    terminator.for_each_successor(self, |successor| live.include(successor, |_| {}));
                    terminator.for_each_operand(self, |operand| _ = live.insert(operand));
                }
                instructions.extend(self.instructions(block));
                while let Some(value) = instructions.pop() {
                    let instruction = self.instruction(value);
                    live.remove(value);
                    instruction.side_block().into_iter().for_each(|side| live.include(side, |_| {}));
                    instruction.for_each_operand(self, |operand| _ = live.insert(operand));
                }
                for &parameter in self.parameters(block) {
                    live.remove(parameter);
                }
                changed |= live.commit(block, |value| self.as_constant(value).is_none());
            }
        }
        live.live_in(Block::ENTRY).next().map_or(Ok(()), |value| Err(VerifyError::NotDominated(value)))
    }
}
