//! From selected instructions with their registers to assembler operations.
//!
//! An I32 is kept zero-extended, in registers and in slots. The flags never carry anything along an
//! edge, and from one step to the next only for a test of the sum that was just made.

mod arithmetic;
mod calls;
mod conditions;
mod operands;

use ferrite_js_emit_native::{Blinder, Control, Edge, Input, Job, Layout, Position};
use ferrite_js_mir::regalloc::{Allocator, Register, Step};
use ferrite_js_mir::{Access, Address, Declined, Function, Instruction, Terminator, Value};

use crate::X86;
use crate::assembler::{Alu, Assembler, Flag, FloatOp, Memory, Operand, Undo, Width};
use crate::convention::{CONTEXT, FLOAT_SCRATCH, FRAME, HEAP, RAX, RSP, SCRATCH};
use crate::select::{Selected, Selection};

type Test = ferrite_js_emit_native::Test<Flag>;

struct Lowering<'a> {
    processor: X86,
    input: &'a Input<'a>,
    function: &'a Function,
    allocator: &'a Allocator,
    selection: &'a Selection,
    asm: &'a mut Assembler,
    blinder: &'a mut Blinder,
    layout: &'a mut Layout<Assembler>,
    step: Step,
    /// The register whose sign the flags show, and the place where they last did.
    flags: Option<(Register, Width, Position)>,
    /// The base and scaled index whose sum is in [`SCRATCH`], and the place where it last was.
    sum: Option<(Memory, Position)>,
}

pub fn lower(processor: X86, selection: &Selection, job: Job<'_, Assembler>) -> Result<(), Declined> {
    let Job { function, schedule, allocator, runtime, asm, blinder, layout } = job;
    let input = &Input { function, schedule, blocks: &selection.blocks, allocator, runtime };
    let (step, flags, sum) = (Step::default(), None, None);
    Lowering { processor, input, function, allocator, selection, asm, blinder, layout, step, flags, sum }
        .lower_blocks()
}

impl Lowering<'_> {
    fn control(&mut self) -> Control<'_, Assembler> {
        Control { input: self.input, asm: self.asm, blinder: self.blinder, layout: self.layout }
    }

    fn lower_blocks(&mut self) -> Result<(), Declined> {
        self.control().begin()?;
        let selection = self.selection;
        for (position, block) in selection.blocks.iter().enumerate() {
            if !self.control().start_block(position) {
                continue;
            }
            (self.flags, self.sum) = (None, None);
            for selected in &selection.instructions[block.instructions.clone()] {
                self.begin_step(selected.step);
                self.sum.take_if(|(_, place)| *place != self.asm.here());
                self.lower_instruction(selected)?;
                self.keep_sum_after(selected.instruction);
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

    /// An element's tag and payload are read one after the other, and one sum serves for both.
    fn keep_sum_after(&mut self, instruction: Instruction) {
        let is_kept = |&(sum, _): &(Memory, Position)| match instruction {
            Instruction::Guard { .. } | Instruction::Store { .. } => true,
            Instruction::Load { .. } => !sum.uses(self.result()),
            _ => false,
        };
        self.sum = self.sum.filter(is_kept).map(|(sum, _)| (sum, self.asm.here()));
    }

    /// Goes to the instruction's side block if the test passes.
    fn leave_if(&mut self, test: Test, undo: Option<Undo>) {
        let side = Edge::of(self.step);
        self.control().leave_if(test, side, undo);
    }

    fn lower_terminator(&mut self, terminator: &Terminator) -> Result<(), Declined> {
        let step = self.step;
        match *terminator {
            Terminator::Jump { .. } => self.control().jump(step),
            Terminator::Branch { condition, .. } => {
                let test = self.compare(condition)?;
                self.control().branch(step, test);
            }
            Terminator::Switch { index, table, .. } => {
                let index = self.register(index);
                let cases = self.function.table(table).len();
                self.asm.alu(Alu::Compare, Width::Dword, index, cases as i32);
                let table = self.control().switch_table(step, cases, Flag::AboveOrEqual);
                self.asm.load_label_address(SCRATCH, table);
                self.asm.jump_indirect(Memory::at(SCRATCH, 0).indexed(index, 8));
            }
            Terminator::Return(value) => self.control().ret(step, value, RAX),
            Terminator::Exit(token) => self.control().exit(token),
            _ => return Err(Declined::Unsupported),
        }
        Ok(())
    }

    fn lower_instruction(&mut self, selected: &Selected) -> Result<(), Declined> {
        match selected.instruction {
            Instruction::Unary { op, operand } => self.unary(op, operand)?,
            Instruction::Binary { op, lhs, rhs } => self.binary(op, lhs, rhs)?,
            Instruction::Checked { op, lhs, rhs, overflow } => self.checked(op, lhs, rhs, overflow)?,
            Instruction::Pack { high, low } => self.pack(high, low),
            Instruction::Load { access, address } => self.load(access, address)?,
            Instruction::Store { access, address, value } => self.store(access, address, value)?,
            Instruction::SetIf(condition) => self.set_if(condition)?,
            Instruction::Select { condition, if_true, if_false } => {
                self.select(condition, if_true, if_false)?
            }
            Instruction::Guard { condition, .. } => {
                let test = self.compare(condition)?;
                self.leave_if(!test, None);
            }
            Instruction::CountDown { offset, amount, .. } => {
                self.asm.alu(Alu::Sub, Width::Dword, Memory::at(CONTEXT, offset), amount);
                self.leave_if(Test::Flag(Flag::Sign), None);
            }
            Instruction::InvalidationPoint { .. } => self.control().invalidation_point(selected.step),
            Instruction::FrameOffset => {
                self.asm.mov(Width::Dword, self.result(), FRAME);
                self.asm.alu(Alu::Sub, Width::Dword, self.result(), HEAP);
            }
            Instruction::MoveFrame(bytes) => {
                let mut bytes = self.operand(bytes);
                if !matches!(bytes, Operand::Immediate(_)) {
                    self.asm.sign_extend(Width::Dword, SCRATCH, bytes);
                    bytes = SCRATCH.into();
                }
                self.asm.alu(Alu::Add, Width::Qword, FRAME, bytes);
            }
            Instruction::StackPointer => self.asm.mov(Width::Qword, self.result(), RSP),
            Instruction::CallHelper { helper, arguments } => {
                self.call_helper(helper, self.function.values(arguments))
            }
            Instruction::CallCode { target, frame_delta } => self.call_code(target, frame_delta),
            _ => return Err(Declined::Unsupported),
        }
        Ok(())
    }

    fn load(&mut self, access: Access, address: Address) -> Result<(), Declined> {
        let (result, memory, width) = (self.result(), self.memory(address), access_width(access)?);
        match access {
            Access::U8 | Access::U16 => self.asm.zero_extend(width, result, memory),
            Access::I8 | Access::I16 => self.asm.sign_extend(width, result, memory),
            _ => self.asm.mov(width, result, memory),
        }
        if access == Access::F32 {
            self.asm.float(FloatOp::Widen, result, result);
        }
        Ok(())
    }

    fn store(&mut self, access: Access, address: Address, value: Value) -> Result<(), Declined> {
        let mut source = self.operand(value);
        if access == Access::F32 {
            self.asm.mov(Width::Qword, FLOAT_SCRATCH, source);
            self.asm.float(FloatOp::Narrow, FLOAT_SCRATCH, FLOAT_SCRATCH);
            source = FLOAT_SCRATCH.into();
        }
        let memory = self.memory(address);
        self.asm.store(access_width(access)?, memory, source);
        Ok(())
    }
}

fn access_width(access: Access) -> Result<Width, Declined> {
    Ok(match access {
        Access::U8 | Access::I8 => Width::Byte,
        Access::U16 | Access::I16 => Width::Word,
        Access::I32 | Access::F32 => Width::Dword,
        Access::I64 | Access::F64 => Width::Qword,
        _ => return Err(Declined::Unsupported),
    })
}
