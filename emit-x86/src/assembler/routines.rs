//! What the code that all processors share asks of this one.

use ferrite_js_emit_native::{self as native, Label, MoveContext, Runtime};
use ferrite_js_mir::regalloc::{Move, Register};
use ferrite_js_mir::{EXIT_FRAME_OFFSET, EXIT_TOKEN_OFFSET, EXITED};

use super::Width::{Dword, Qword};
use super::{Alu, Assembler, Flag, Memory, Operand, Shift, absolute64, relative32};
use crate::convention::{CONTEXT, FRAME, HEAP, R8, R12, R13, RAX, RBX, RCX, RDI, RDX, RSI, RSP, SCRATCH};

/// The no-op of each length from one byte to eight.
const NO_OPS: [&[u8]; 8] = [
    &[0x90],
    &[0x66, 0x90],
    &[0x0F, 0x1F, 0],
    &[0x0F, 0x1F, 0x40, 0],
    &[0x0F, 0x1F, 0x44, 0, 0],
    &[0x66, 0x0F, 0x1F, 0x44, 0, 0],
    &[0x0F, 0x1F, 0x80, 0, 0, 0, 0],
    &[0x0F, 0x1F, 0x84, 0, 0, 0, 0, 0],
];

#[derive(Clone, Copy)]
pub struct Undo {
    pub op: Alu,
    pub destination: Register,
    pub source: Operand,
}

impl native::Assembler for Assembler {
    type Flag = Flag;
    type Undo = Undo;

    const INSTRUCTION_ALIGNMENT: u32 = 1;
    const LOOP_ALIGNMENT: u32 = 64;
    const JUMP_BYTES: u32 = 5;
    const CONDITIONAL_JUMP_BYTES: u32 = 6;
    const TABLE_ENTRY_BYTES: u32 = 8;
    const JUMP_REACH: u32 = i32::MAX as u32;
    const CONDITIONAL_REACH: u32 = Self::JUMP_REACH;

    fn long_jump(&mut self, flag: Option<Flag>, label: Label) {
        match flag {
            Some(flag) => self.write(&[0x0F, 0x80 | flag as u8, 0, 0, 0, 0]),
            None => self.write(&[0xE9, 0, 0, 0, 0]),
        }
        self.refer_to(label, relative32);
    }

    fn jump(&mut self, flag: Option<Flag>, label: Label) {
        if self.is_just_behind(label) {
            self.two_byte_jump(flag, label);
        } else {
            self.long_jump(flag, label);
        }
    }

    fn short_jump(&mut self, flag: Flag, label: Label) {
        self.two_byte_jump(Some(flag), label);
    }

    fn jump_sized_nop(&mut self) {
        self.write(NO_OPS[Self::JUMP_BYTES as usize - 1]);
    }

    fn align(&mut self, alignment: u32) {
        while let missing @ 1.. = self.here().offset.wrapping_neg() % alignment {
            self.write(NO_OPS[NO_OPS.len().min(missing as usize) - 1]);
        }
    }

    /// The label's address, as data.
    fn table_entry(&mut self, label: Label) {
        self.write(&[0; size_of::<u64>()]);
        self.refer_to(label, absolute64);
    }

    fn push_header(&mut self) {
        self.push(FRAME);
        self.mov(Qword, FRAME, RDI);
    }

    fn pop_header_and_return(&mut self) {
        self.pop(FRAME);
        self.ret();
    }

    fn adjust_stack(&mut self, bytes: i32) {
        if bytes != 0 {
            self.alu(if bytes > 0 { Alu::Add } else { Alu::Sub }, Qword, RSP, bytes.abs());
        }
    }

    fn make_move(&mut self, step: Move, context: &mut MoveContext<'_>) {
        self.write_move(step, context);
    }

    fn undo(&mut self, Undo { op, destination, source }: Undo) {
        self.alu(op, Dword, destination, source);
    }

    fn set_token(&mut self, token: u32) {
        self.mov(Dword, RAX, token as i32);
    }

    fn record_exit(&mut self) {
        self.store(Dword, Memory::at(CONTEXT, EXIT_TOKEN_OFFSET), RAX);
        self.alu(Alu::Sub, Dword, FRAME, HEAP);
        self.store(Dword, Memory::at(CONTEXT, EXIT_FRAME_OFFSET), FRAME);
        self.mov_bits(RAX, EXITED);
    }

    /// Code finds the gates by their distance from itself.
    fn write_enter(&mut self, _gates: u64) {
        // With the return address these are an even number of words, so the stack is aligned.
        const PRESERVED_FOR_RUST: [Register; 5] = [RBX, R12, R13, CONTEXT, HEAP];
        PRESERVED_FOR_RUST.into_iter().for_each(|register| self.push(register));
        self.mov(Qword, CONTEXT, RDI);
        self.mov(Qword, HEAP, RDX);
        self.mov(Qword, RDI, RSI);
        self.call(RCX);
        PRESERVED_FOR_RUST.into_iter().rev().for_each(|register| self.pop(register));
        self.ret();
    }

    fn jump_to_body(&mut self) {
        self.jump_indirect(R8);
    }

    /// Shifts the significand into place. Only its low bits can stay within 32.
    fn write_wrap_large(&mut self) {
        self.push(RCX);
        self.mov(Qword, RCX, SCRATCH);
        self.shift(Shift::Right, Qword, RCX, 52);
        self.alu(Alu::And, Dword, RCX, 0x7FF);
        self.alu(Alu::Sub, Dword, RCX, Runtime::WHOLE_EXPONENT);
        self.test(Qword, SCRATCH.into(), SCRATCH.into());
        let is_positive = self.skip_if(Flag::NoSign);
        self.negate(Dword, SCRATCH);
        self.land(is_positive);
        self.shift(Shift::Left, Dword, SCRATCH, RCX);
        self.alu(Alu::Compare, Dword, RCX, 32);
        let has_bits_left = self.skip_if(Flag::Below);
        self.zero(SCRATCH);
        self.land(has_bits_left);
        self.pop(RCX);
        self.ret();
    }
}
