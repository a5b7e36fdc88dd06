//! Calls. The allocator has emptied the caller-saved registers for a hot one; a cold one saves
//! those that are live on the stack, so that the hot path keeps its registers.

use ferrite_js_emit_native::{Assembler as _, SLOT_BYTES};
use ferrite_js_mir::regalloc::{Register, RegisterSet};
use ferrite_js_mir::{Helper, Value};

use super::Lowering;
use crate::assembler::Width::{Dword, Qword};
use crate::assembler::{Alu, Assembler, Memory};
use crate::convention::{ALLOCATABLE, CALLS, CONTEXT, FRAME, RAX, RDI, RSI, RSP, SCRATCH, XMM0};

const GATE_BYTES: u32 = Assembler::TABLE_ENTRY_BYTES;

fn pushed_bytes(saved: RegisterSet) -> u32 {
    (saved.count() * SLOT_BYTES).next_multiple_of(16)
}

/// The room for the saved floats, with the padding that keeps the stack aligned.
fn float_area_bytes(saved: RegisterSet) -> i32 {
    (pushed_bytes(saved) - (saved & ALLOCATABLE.integer).count() * SLOT_BYTES).cast_signed()
}

impl Lowering<'_> {
    pub(super) fn call_helper(&mut self, helper: Helper, arguments: &[Value]) {
        let step = self.step;
        let saved = self.save(CALLS.clobbered_by_helper);
        self.control().fetch(step, arguments, &CALLS.helper_arguments, pushed_bytes(saved));
        self.asm.mov(Qword, RDI, CONTEXT);
        self.asm.mov(Qword, RSI, FRAME);
        self.asm.mov_bits(RAX, helper as usize as u64);
        self.asm.call(RAX);
        self.finish_call(saved);
    }

    pub(super) fn call_code(&mut self, target: Value, frame_delta: i32) {
        let step = self.step;
        let saved = self.save(CALLS.clobbered_by_code);
        let mask = self.input.runtime.gate_mask;
        if let Some(gate) = self.function.as_constant(target) {
            let slot = self.asm.placed_label((gate.bits as u32 & mask) * GATE_BYTES);
            self.asm.lea(Qword, RDI, Memory::at(FRAME, frame_delta));
            self.asm.call_through(slot);
        } else {
            let table = self.asm.placed_label(0);
            self.control().fetch(step, &[target], &[RAX], pushed_bytes(saved));
            self.asm.alu(Alu::And, Dword, RAX, mask as i32);
            self.asm.load_label_address(SCRATCH, table);
            self.asm.lea(Qword, RDI, Memory::at(FRAME, frame_delta));
            self.asm.call(Memory::at(SCRATCH, 0).indexed(RAX, GATE_BYTES as u8));
        }
        self.finish_call(saved);
    }

    fn save(&mut self, clobbered: RegisterSet) -> RegisterSet {
        let saved = self.allocator.surviving(self.step) & clobbered;
        (saved & ALLOCATABLE.integer).iter().for_each(|register| self.asm.push(register));
        self.asm.adjust_stack(-float_area_bytes(saved));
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
        self.asm.adjust_stack(float_area_bytes(saved));
        for register in (0..XMM0.0).rev().map(Register).filter(|&register| saved.contains(register)) {
            self.asm.pop(register);
        }
    }
}
