//! What the code that all processors share asks of this one.

use ferrite_js_emit_native::{self as native, Label, MoveContext, Runtime, SLOT_BYTES};
use ferrite_js_mir::regalloc::{Move, Register};
use ferrite_js_mir::{EXIT_FRAME_OFFSET, EXIT_TOKEN_OFFSET, EXITED};

use super::Arithmetic::{Add, Sub};
use super::Width::{W, X};
use super::{Arithmetic, Assembler, Cond, Flag, Format, INSTRUCTION_BYTES, Memory, Operand, Shift};
use crate::convention::{
    CONTEXT, FRAME, FRAME_POINTER, GATES, HEAP, LINK, PRESERVED, SCRATCH, STACK_POINTER, TEMPORARY, ZERO, x,
};

const PAIR_BYTES: u32 = 2 * SLOT_BYTES;

#[derive(Clone, Copy)]
pub struct Undo {
    pub op: Arithmetic,
    pub destination: Register,
    pub source: Operand,
}

impl native::Assembler for Assembler {
    type Flag = Flag;
    type Undo = Undo;

    const INSTRUCTION_ALIGNMENT: u32 = INSTRUCTION_BYTES;
    const LOOP_ALIGNMENT: u32 = 32;
    const JUMP_BYTES: u32 = INSTRUCTION_BYTES;
    const CONDITIONAL_JUMP_BYTES: u32 = INSTRUCTION_BYTES;
    const TABLE_ENTRY_BYTES: u32 = INSTRUCTION_BYTES;
    const JUMP_REACH: u32 = 128 << 20;
    const CONDITIONAL_REACH: u32 = 1 << 20;

    fn long_jump(&mut self, flag: Option<Flag>, label: Label) {
        self.branch(flag, label);
    }

    fn jump_sized_nop(&mut self) {
        self.nop();
    }

    fn align(&mut self, alignment: u32) {
        while !self.here().offset.is_multiple_of(alignment) {
            self.nop();
        }
    }

    /// A jump, so that a call to a known gate is direct, and there is no data among the code.
    fn table_entry(&mut self, label: Label) {
        self.branch(None, label);
    }

    fn push_header(&mut self) {
        self.push_pair([FRAME, LINK], PAIR_BYTES.cast_signed());
        self.mov(X, FRAME, x(0));
    }

    fn pop_header_and_return(&mut self) {
        self.pop_pair([FRAME, LINK], PAIR_BYTES.cast_signed());
        self.ret();
    }

    /// No frame is too large for the immediate.
    fn adjust_stack(&mut self, bytes: i32) {
        if bytes != 0 {
            self.arithmetic(Add, X, STACK_POINTER, STACK_POINTER, bytes);
        }
    }

    fn make_move(&mut self, step: Move, context: &mut MoveContext<'_>) {
        self.write_move(step, context);
    }

    fn undo(&mut self, Undo { op, destination, source }: Undo) {
        self.arithmetic(op, W, destination, destination, source);
    }

    fn set_token(&mut self, token: u32) {
        self.mov_bits(x(0), token.into());
    }

    fn record_exit(&mut self) {
        self.arithmetic(Sub, W, SCRATCH, FRAME, HEAP);
        self.store(Format::Bits32, Memory::Offset(CONTEXT, EXIT_TOKEN_OFFSET), x(0));
        self.store(Format::Bits32, Memory::Offset(CONTEXT, EXIT_FRAME_OFFSET), SCRATCH);
        self.mov_bits(x(0), EXITED);
    }

    fn write_enter(&mut self, gates: u64) {
        let bytes = (PAIR_BYTES + PRESERVED.count() * SLOT_BYTES).next_multiple_of(16).cast_signed();
        self.push_pair([FRAME_POINTER, LINK], bytes);
        self.arithmetic(Add, X, FRAME_POINTER, STACK_POINTER, 0);
        self.save(PRESERVED, PAIR_BYTES);
        self.mov(X, CONTEXT, x(0));
        self.mov(X, HEAP, x(2));
        self.mov_bits(GATES, gates);
        self.mov(X, x(0), x(1));
        self.call(x(3));
        self.restore(PRESERVED, PAIR_BYTES);
        self.pop_pair([FRAME_POINTER, LINK], bytes);
        self.ret();
    }

    fn jump_to_body(&mut self) {
        self.jump_indirect(x(4));
    }

    /// Shifts the significand into place. Only its low bits can stay within 32.
    fn write_wrap_large(&mut self) {
        self.move_field(false, X, TEMPORARY, SCRATCH, 52, 62);
        self.arithmetic(Sub, W, TEMPORARY, TEMPORARY, Runtime::WHOLE_EXPONENT);
        self.compare(W, TEMPORARY, 32);
        self.shift(Shift::Left, W, TEMPORARY, SCRATCH, TEMPORARY);
        self.select(Cond::Lower, TEMPORARY, TEMPORARY, ZERO);
        self.compare(X, SCRATCH, 0);
        self.negate_if(Cond::Less, SCRATCH, TEMPORARY);
        self.ret();
    }
}
