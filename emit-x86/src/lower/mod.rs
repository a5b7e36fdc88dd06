//! From selected instructions with their registers to assembler operations.
//!
//! An I32 is kept zero-extended, in registers and in slots. The flags never carry anything along an
//! edge, and from one step to the next only for a test of the sum that was just made.

mod arithmetic;
mod calls;
mod conditions;
mod control;
mod operands;

use alloc::vec::Vec;
use core::ops::Range;

use ferrite_js_mir::regalloc::{Allocator, Move, Register, Step};
use ferrite_js_mir::{
    Access, Address, Declined, Function, Instruction, Kind, Schedule, Terminator, Tier, Value,
};

use crate::assembler::{Alu, Assembler, Flag, FloatOp, Label, Memory, Operand, Position, Section, Width};
use crate::convention::{
    CONTEXT, FLOAT_SCRATCH, FRAME, FRAME_HEADER_BYTES, HEAP, LAZY_SPILL_BYTES, MAX_FRAME_BYTES, RSP, SCRATCH,
    SLOT_BYTES,
};
use crate::runtime::{self, Runtime};
use crate::select::{Selected, Selection};
use conditions::Test;
use control::{Destination, Detour, Edge};
pub use operands::Blinder;

/// A short loop that lies within one line of the instruction cache can turn twice as fast.
pub const LOOP_ALIGNMENT: u32 = 64;
const SHORT_LOOP_INSTRUCTIONS: usize = 32;

/// An instruction to patch when its token is linked.
pub struct ExitJump {
    pub token: u32,
    pub at: Position,
    pub flag: Option<Flag>,
    /// Where it goes until then.
    pub stub: Label,
}

/// What the emitter needs to know of lowered code, and buffers that lowering reuses.
#[derive(Default)]
pub struct Lowered {
    /// The length of the prologue.
    pub body_offset: u32,
    /// The length of the cold section without the switch tables at its end.
    pub cold_code_bytes: u32,
    pub exit_jumps: Vec<ExitJump>,
    /// Each no-op that invalidation turns into a jump, and where to.
    pub invalidation_points: Vec<(Position, Label)>,
    /// What a jump to each block really goes to.
    destinations: Vec<Destination>,
    /// Each block's label, once something has asked for it. That of a lone exit is its stub.
    labels: Vec<Option<Label>>,
    detours: Vec<Detour>,
    stubs: Vec<(Label, u32)>,
    tables: Vec<(Label, Range<usize>)>,
    table_entries: Vec<Label>,
    moves: Vec<Move>,
}

/// The results of the earlier stages.
#[derive(Clone, Copy)]
pub struct Input<'a> {
    pub function: &'a Function,
    pub schedule: &'a Schedule,
    pub selection: &'a Selection,
    pub allocator: &'a Allocator,
    pub runtime: &'a Runtime,
}

struct Lowering<'a> {
    runtime: &'a Runtime,
    function: &'a Function,
    schedule: &'a Schedule,
    selection: &'a Selection,
    allocator: &'a Allocator,
    asm: &'a mut Assembler,
    blinder: &'a mut Blinder,
    out: &'a mut Lowered,
    spill_bytes: u32,
    /// How far a call has moved `rsp` below the slots.
    pushed_bytes: u32,
    /// Where a stub goes with its token in `eax`.
    exit: Label,
    step: Step,
    /// The register whose sign the flags show, and the place where they last did.
    flags: Option<(Register, Width, Position)>,
}

/// Whether a function sets up its own native frame.
fn has_prologue(function: &Function) -> bool {
    function.kind() == Kind::Entry || function.tier() != Tier::Lazy
}

pub fn lower(
    input: Input<'_>,
    asm: &mut Assembler,
    blinder: &mut Blinder,
    out: &mut Lowered,
) -> Result<(), Declined> {
    let Input { function, schedule, selection, allocator, runtime } = input;
    let is_lazy = function.tier() == Tier::Lazy;
    let needed = (allocator.slot_count() * SLOT_BYTES).next_multiple_of(16);
    if needed > if is_lazy { LAZY_SPILL_BYTES } else { MAX_FRAME_BYTES - FRAME_HEADER_BYTES } {
        return Err(Declined::TooComplex);
    }
    let spill_bytes = if is_lazy { LAZY_SPILL_BYTES } else { needed };

    asm.clear();
    let exit = runtime.exit_label(asm, spill_bytes);
    if has_prologue(function) {
        runtime::prologue(asm, spill_bytes);
    }
    out.body_offset = asm.length(Section::Hot);
    let step = Step::default();
    Lowering {
        runtime,
        function,
        schedule,
        selection,
        allocator,
        asm,
        blinder,
        out,
        spill_bytes,
        pushed_bytes: 0,
        exit,
        step,
        flags: None,
    }
    .lower_blocks()?;
    if asm.failed() { Err(Declined::Unsupported) } else { Ok(()) }
}

impl Lowering<'_> {
    fn lower_blocks(&mut self) -> Result<(), Declined> {
        self.find_destinations();
        let selection = self.selection;
        for (position, block) in selection.blocks.iter().enumerate() {
            if !self.has_code(block.block) {
                continue;
            }
            let cold = self.schedule.is_cold(block.block);
            self.asm.switch_to(if cold { Section::Cold } else { Section::Hot });
            if !cold && self.function.tier() != Tier::Lazy && self.starts_short_loop(position) {
                self.asm.align(LOOP_ALIGNMENT);
            }
            let label = self.label_of(block.block);
            self.asm.bind(label);
            self.flags = None;
            for selected in &selection.instructions[block.instructions.clone()] {
                self.begin_step(selected.step);
                self.lower_instruction(selected)?;
            }
            let next = selection.blocks[position + 1..]
                .iter()
                .map(|next| next.block)
                .find(|&next| self.has_code(next));
            self.begin_step(block.terminator_step);
            self.lower_terminator(
                &block.terminator,
                next.filter(|&next| self.schedule.is_cold(next) == cold),
            )?;
        }
        self.lower_out_of_line();
        Ok(())
    }

    /// Whether one of the next few blocks jumps back to the block at `position`.
    fn starts_short_loop(&self, position: usize) -> bool {
        let blocks = &self.selection.blocks[position..];
        let (header, start) = (blocks[0].block, blocks[0].instructions.start);
        let near = blocks
            .iter()
            .take(SHORT_LOOP_INSTRUCTIONS)
            .take_while(|block| block.instructions.end - start <= SHORT_LOOP_INSTRUCTIONS);
        let mut hot = near.filter(|block| !self.schedule.is_cold(block.block));
        hot.any(|block| matches!(block.terminator, Terminator::Jump { target, .. } if target == header))
    }

    fn begin_step(&mut self, step: Step) {
        self.step = step;
        self.make_moves(self.allocator.moves_before(step));
    }

    fn lower_instruction(&mut self, selected: &Selected) -> Result<(), Declined> {
        let side = Edge { step: self.step, nth: 0 };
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
                self.leave_if(test.negated(), side, None);
            }
            Instruction::CountDown { offset, amount, .. } => {
                self.asm.alu(Alu::Sub, Width::Dword, Memory::at(CONTEXT, offset), amount);
                self.leave_if(Test::Flag(Flag::Sign), side, None);
            }
            Instruction::InvalidationPoint { .. } => {
                let target = self.unpatched_label(side);
                self.out.invalidation_points.push((self.asm.here(), target));
                self.asm.jump_sized_nop();
            }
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
