//! From selected instructions with their registers to assembler operations.
//!
//! An I32 is kept zero-extended, in registers and in slots. The flags carry nothing from one step to the next, but
//! for a test of the sum that was just made.

mod arithmetic;
mod calls;
mod conditions;
mod memory;

use ferrite_js_emit_native::selection::plain_integer;
use ferrite_js_emit_native::{Assembler as _, Blinder, Control, Edge, Input, Job, Layout, Position, Test};
use ferrite_js_mir::regalloc::{Allocator, Location, Register, Step};
use ferrite_js_mir::{Declined, Function, Instruction, Terminator, Value};

use crate::Arm64;
use crate::assembler::Arithmetic::{Add, Sub};
use crate::assembler::Width::{W, X};
use crate::assembler::{Assembler, Cond, Extend, Flag, Operand, Undo, Width};
use crate::convention::{CALLS, FRAME, HEAP, SCRATCH, STACK_POINTER, ZERO};
use crate::select::{Operation, Selection};

/// What an index is shifted by to find its entry in a switch's table, or in the table of gates.
const ENTRY_SHIFT: u32 = Assembler::TABLE_ENTRY_BYTES.ilog2();

struct Lowering<'a> {
    processor: Arm64,
    input: &'a Input<'a>,
    function: &'a Function,
    allocator: &'a Allocator,
    asm: &'a mut Assembler,
    blinder: &'a mut Blinder,
    layout: &'a mut Layout<Assembler>,
    step: Step,
    /// The register of the latest sum or difference, and the place just after it was made.
    latest_sum: Option<(Register, Width, Position)>,
}

pub fn lower(processor: Arm64, selection: &Selection, job: Job<'_, Assembler>) -> Result<(), Declined> {
    let Job { function, schedule, allocator, runtime, asm, blinder, layout } = job;
    let input = &Input { function, schedule, blocks: &selection.blocks, allocator, runtime };
    let step = Step::default();
    Lowering { processor, input, function, allocator, asm, blinder, layout, step, latest_sum: None }
        .lower_blocks(selection)
}

impl Lowering<'_> {
    fn control(&mut self) -> Control<'_, Assembler> {
        Control { input: self.input, asm: self.asm, blinder: self.blinder, layout: self.layout }
    }

    fn lower_blocks(&mut self, selection: &Selection) -> Result<(), Declined> {
        self.control().begin()?;
        for (position, block) in selection.blocks.iter().enumerate() {
            if !self.control().start_block(position) {
                continue;
            }
            self.latest_sum = None;
            for selected in &selection.instructions[block.instructions.clone()] {
                self.begin_step(selected.step);
                match selected.operation {
                    Operation::Plain(instruction) => self.lower_instruction(instruction)?,
                    Operation::Pointer(address) => self.pointer(address),
                    Operation::Load(access, place) => self.load(access, place)?,
                    Operation::Store(access, place, value) => self.store(access, place, value)?,
                }
            }
            self.begin_step(block.terminator_step);
            self.lower_terminator(&block.terminator)?;
        }
        self.control().finish()
    }

    fn begin_step(&mut self, step: Step) {
        self.step = step;
        self.control().begin_step(step);
    }

    /// Goes to the instruction's side block if `flag` holds.
    fn leave_if(&mut self, flag: Flag, undo: Option<Undo>) {
        let side = Edge::of(self.step);
        self.control().leave_if(Test::Flag(flag), side, undo);
    }

    fn lower_instruction(&mut self, instruction: Instruction) -> Result<(), Declined> {
        let step = self.step;
        match instruction {
            Instruction::Unary { op, operand } => self.unary(op, operand)?,
            Instruction::Binary { op, lhs, rhs } => self.binary(op, lhs, rhs)?,
            Instruction::Checked { op, lhs, rhs, overflow } => self.checked(op, lhs, rhs, overflow)?,
            Instruction::Pack { high, low } => self.pack(high, low),
            Instruction::SetIf(condition) => {
                let cond = self.compare(condition)?;
                self.asm.set_if(cond, self.result());
            }
            Instruction::Select { condition, if_true, if_false } => {
                let cond = self.compare(condition)?;
                self.asm.select(cond, self.result(), self.register(if_true), self.register(if_false));
            }
            Instruction::Guard { condition, .. } => {
                let flag = self.test(condition)?;
                self.leave_if(!flag, None);
            }
            Instruction::CountDown { offset, amount, .. } => self.count_down(offset, amount),
            Instruction::InvalidationPoint { .. } => self.control().invalidation_point(step),
            Instruction::FrameOffset => self.asm.arithmetic(Sub, W, self.result(), FRAME, HEAP),
            Instruction::MoveFrame(bytes) => match self.operand(bytes) {
                Operand::Register(bytes) => {
                    self.asm.arithmetic_extended(Add, FRAME, FRAME, (bytes, Extend::Sign, 0))
                }
                bytes => self.asm.arithmetic(Add, X, FRAME, FRAME, bytes),
            },
            Instruction::StackPointer => self.asm.arithmetic(Add, X, self.result(), STACK_POINTER, 0),
            Instruction::CallHelper { helper, arguments } => {
                self.call_helper(helper, self.function.values(arguments))
            }
            Instruction::CallCode { target, frame_delta } => self.call_code(target, frame_delta),
            _ => return Err(Declined::Unsupported),
        }
        Ok(())
    }

    fn lower_terminator(&mut self, terminator: &Terminator) -> Result<(), Declined> {
        let step = self.step;
        match *terminator {
            Terminator::Jump { .. } => self.control().jump(step),
            Terminator::Branch { condition, .. } => {
                let flag = self.test(condition)?;
                self.control().branch(step, Test::Flag(flag));
            }
            Terminator::Switch { index, table, .. } => {
                let index = self.register(index);
                let cases = self.function.table(table).len();
                self.asm.compare(W, index, cases as i32);
                let table = self.control().switch_table(step, cases, Flag::Holds(Cond::HigherOrSame));
                self.asm.load_label_address(SCRATCH, table);
                self.asm.arithmetic_extended(Add, SCRATCH, SCRATCH, (index, Extend::Zero, ENTRY_SHIFT));
                self.asm.jump_indirect(SCRATCH);
            }
            Terminator::Return(value) => self.control().ret(step, value, CALLS.result),
            Terminator::Exit(token) => self.control().exit(token),
            _ => return Err(Declined::Unsupported),
        }
        Ok(())
    }
}

/// Finding a step's operands.
impl Lowering<'_> {
    fn result(&self) -> Register {
        self.allocator.result(self.step).expect("this step has a result")
    }

    fn width_of(&self, value: Value) -> Width {
        Width::of(self.function.type_of(value))
    }

    /// The register of an operand, if selection asked for one.
    fn allocated(&self, value: Value) -> Option<Register> {
        match self.allocator.operand(self.step, value)? {
            Location::Register(register) => Some(register),
            _ => unreachable!("selection asked for a register"),
        }
    }

    /// An operand that cannot be an immediate.
    fn register(&self, value: Value) -> Register {
        self.allocated(value).unwrap_or(ZERO)
    }

    fn operand(&self, value: Value) -> Operand {
        match self.allocated(value) {
            Some(register) => Operand::Register(register),
            None => Operand::Immediate(
                plain_integer(self.function, value).expect("selection left this to be an immediate"),
            ),
        }
    }
}
