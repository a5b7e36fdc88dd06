//! What each instruction asks of the register allocator. Every operand is read before the result is written, so the
//! result may take the register of any.

use ferrite_js_emit_native::selection::plain_integer;
use ferrite_js_mir::regalloc::{Need, Output, Program, Reuse};
use ferrite_js_mir::{
    BinaryOp, CheckedOp, Comparison, Condition, Declined, Function, Instruction, Schedule, Terminator, Value,
};

use super::{Operation, Place, Selection};
use crate::assembler::{Width, fits_arithmetic, fits_logic};
use crate::convention::CALLS;

struct Describer<'a> {
    function: &'a Function,
    program: &'a mut Program,
}

pub fn describe(
    selection: &mut Selection,
    function: &Function,
    schedule: &Schedule,
    program: &mut Program,
) -> Result<(), Declined> {
    program.clear(function);
    let mut describer = Describer { function, program };
    for block in &mut selection.blocks {
        let cold = schedule.is_cold(block.block);
        describer.program.start_block(block.block, cold);
        for selected in &mut selection.instructions[block.instructions.clone()] {
            let output = describer.operation(&selected.operation, selected.value, cold)?;
            selected.step = describer.program.finish_step(output);
        }
        if let Terminator::Branch { condition, .. } = block.terminator {
            describer.condition(condition);
        }
        block.terminator_step = CALLS.finish_terminator(describer.program, function, &block.terminator)?;
    }
    Ok(())
}

impl Describer<'_> {
    fn operation(&mut self, operation: &Operation, value: Value, cold: bool) -> Result<Output, Declined> {
        match *operation {
            Operation::Pointer(address) => self.place(Place::Address(address)),
            Operation::Load(_, place) => self.place(place),
            Operation::Store(_, place, stored) => {
                self.place(place);
                self.register_or_zero(stored);
            }
            Operation::Plain(Instruction::CallHelper { arguments, .. }) => {
                return Ok(CALLS.describe_helper_call(
                    self.program,
                    value,
                    self.function.values(arguments),
                    cold,
                ));
            }
            Operation::Plain(Instruction::CallCode { target, .. }) => {
                return Ok(CALLS.describe_code_call(self.program, value, target, cold));
            }
            Operation::Plain(ref instruction) => self.instruction(instruction)?,
        }
        Ok(Output { result: self.function.result_type(value).map(|_| value), ..Output::default() })
    }

    fn instruction(&mut self, instruction: &Instruction) -> Result<(), Declined> {
        match *instruction {
            Instruction::Unary { operand, .. } | Instruction::Pack { low: operand, .. } => {
                self.register(operand)
            }
            Instruction::Binary { op, lhs, rhs } => self.binary(op, lhs, rhs, Reuse::IfDead),
            Instruction::Checked { op, lhs, rhs, .. } => {
                let can_undo = matches!(op, CheckedOp::Add | CheckedOp::Sub) && lhs != rhs;
                self.binary(
                    op.wrapping(),
                    lhs,
                    rhs,
                    if can_undo { Reuse::IfRestored } else { Reuse::IfDead },
                );
            }
            Instruction::SetIf(condition) | Instruction::Guard { condition, .. } => self.condition(condition),
            Instruction::Select { condition, if_true, if_false } => {
                self.register_or_zero(if_false);
                self.register_or_zero(if_true);
                self.condition(condition);
            }
            Instruction::MoveFrame(bytes) if plain_integer(self.function, bytes).is_none() => {
                self.register(bytes)
            }
            Instruction::MoveFrame(_)
            | Instruction::CountDown { .. }
            | Instruction::InvalidationPoint { .. }
            | Instruction::FrameOffset
            | Instruction::StackPointer => {}
            _ => return Err(Declined::Unsupported),
        }
        if let Some(side) = instruction.side_block() {
            self.program.edge(side);
        }
        Ok(())
    }

    fn binary(&mut self, op: BinaryOp, lhs: Value, rhs: Value, reuse: Reuse) {
        let is_immediate = plain_integer(self.function, rhs).is_some_and(|immediate| match op {
            BinaryOp::Add | BinaryOp::Sub => fits_arithmetic(immediate),
            BinaryOp::And | BinaryOp::Or | BinaryOp::Xor => fits_logic(self.width_of(lhs), immediate),
            _ => op.is_shift(),
        });
        // Beside an immediate, the zero register's number would mean the stack pointer.
        let is_negation = op == BinaryOp::Sub && !is_immediate && self.is_zero(lhs);
        if !is_negation {
            self.program.operand(lhs, Need::Register, reuse);
        }
        if !is_immediate {
            self.program.operand(
                rhs,
                Need::Register,
                if op.is_commutative() { reuse } else { Reuse::IfDead },
            );
        }
    }

    fn condition(&mut self, Condition { kind, lhs, rhs }: Condition) {
        let is_immediate = match kind {
            // These take a second comparison, which has no form for zero.
            Comparison::FloatLessOrGreater | Comparison::FloatEqualOrUnordered => false,
            _ if kind.is_float() => self.function.as_constant(rhs).is_some_and(|constant| constant.bits == 0),
            Comparison::NoBits | Comparison::AnyBits => {
                plain_integer(self.function, rhs).is_some_and(|mask| fits_logic(self.width_of(lhs), mask))
            }
            _ => plain_integer(self.function, rhs).is_some_and(fits_arithmetic),
        };
        self.register(lhs);
        if !is_immediate {
            self.register(rhs);
        }
    }

    fn place(&mut self, place: Place) {
        match place {
            Place::Address(address) => address.operands().for_each(|value| self.register(value)),
            Place::Pointer(pointer, _) => self.register(pointer),
        }
    }

    fn register(&mut self, value: Value) {
        self.program.operand(value, Need::Register, Reuse::IfDead);
    }

    fn register_or_zero(&mut self, value: Value) {
        if !self.is_zero(value) {
            self.register(value);
        }
    }

    /// Whether it is an integer that the zero register can stand for.
    fn is_zero(&self, value: Value) -> bool {
        plain_integer(self.function, value) == Some(0)
    }

    fn width_of(&self, value: Value) -> Width {
        Width::of(self.function.type_of(value))
    }
}
