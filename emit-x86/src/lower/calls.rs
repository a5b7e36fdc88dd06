//! Calls. The allocator has emptied the caller-saved registers for a hot one; a cold one saves
//! those that are live on the stack, so that the hot path keeps its registers.

use core::mem;

use ferrite_js_mir::regalloc::{Class, Location, Move, Register, RegisterSet, sequence_moves};
use ferrite_js_mir::{Helper, Value};

use super::Lowering;
use crate::assembler::Width::{Dword, Qword};
use crate::assembler::{Alu, Memory};
use crate::convention::{
    ALLOCATABLE, CLOBBERED_BY_CODE, CLOBBERED_BY_HELPER, CONTEXT, FRAME, HELPER_ARGUMENTS, RAX, RDI, RSI,
    RSP, SCRATCH, SLOT_BYTES, XMM0,
};
use crate::gates::GATE_BYTES;
use crate::runtime::adjust_stack;

impl Lowering<'_> {
    pub(super) fn call_helper(&mut self, helper: Helper, arguments: &[Value]) {
        let saved = self.save(CLOBBERED_BY_HELPER);
        let mut moves = mem::take(&mut self.out.moves);
        for (&argument, register) in arguments.iter().zip(HELPER_ARGUMENTS) {
            moves.push(Move {
                from: self.location(argument),
                to: Location::Register(register),
                class: Class::Integer,
            });
        }
        sequence_moves(&mut moves, |step| self.make_move(step));
        self.out.moves = moves;
        self.asm.mov(Qword, RDI, CONTEXT);
        self.asm.mov(Qword, RSI, FRAME);
        self.asm.mov_bits(RAX, helper as usize as u64);
        self.asm.call(RAX);
        self.finish_call(saved);
    }

    pub(super) fn call_code(&mut self, target: Value, frame_delta: i32) {
        let saved = self.save(CLOBBERED_BY_CODE);
        let mask = self.runtime.gate_mask;
        if let Some(gate) = self.function.as_constant(target) {
            let slot = self.asm.placed_label((gate.bits as u32 & mask) * GATE_BYTES);
            self.asm.lea(Qword, RDI, Memory::at(FRAME, frame_delta));
            self.asm.call_through(slot);
        } else {
            let table = self.asm.placed_label(0);
            self.fetch(RAX, target);
            self.asm.alu(Alu::And, Dword, RAX, mask as i32);
            self.asm.load_label_address(SCRATCH, table);
            self.asm.lea(Qword, RDI, Memory::at(FRAME, frame_delta));
            self.asm.call(Memory::at(SCRATCH, 0).indexed(RAX, GATE_BYTES as u8));
        }
        self.finish_call(saved);
    }

    fn save(&mut self, clobbered: RegisterSet) -> RegisterSet {
        let saved = self.allocator.surviving(self.step) & clobbered;
        self.pushed_bytes = (saved.count() * SLOT_BYTES).next_multiple_of(16);
        (saved & ALLOCATABLE.integer).iter().for_each(|register| self.asm.push(register));
        let float_bytes = self.float_area_bytes(saved);
        adjust_stack(self.asm, Alu::Sub, float_bytes);
        for (position, register) in (0..).zip((saved & ALLOCATABLE.float).iter()) {
            self.asm.store(Qword, Memory::at(RSP, position * SLOT_BYTES as i32), register);
        }
        saved
    }

    fn finish_call(&mut self, saved: RegisterSet) {
        self.asm.copy(Qword, self.result(), RAX);
        for (position, register) in (0..).zip((saved & ALLOCATABLE.float).iter()) {
            self.asm.mov(Qword, register, Memory::at(RSP, position * SLOT_BYTES as i32));
        }
        let float_bytes = self.float_area_bytes(saved);
        adjust_stack(self.asm, Alu::Add, float_bytes);
        for register in (0..XMM0.0).rev().map(Register).filter(|&register| saved.contains(register)) {
            self.asm.pop(register);
        }
        self.pushed_bytes = 0;
    }

    /// The room for the saved floats, with the padding that keeps the stack aligned.
    fn float_area_bytes(&self, saved: RegisterSet) -> u32 {
        self.pushed_bytes - (saved & ALLOCATABLE.integer).count() * SLOT_BYTES
    }
}
