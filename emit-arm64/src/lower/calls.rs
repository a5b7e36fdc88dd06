//! Calls. The allocator has emptied the caller-saved registers for a hot one; a cold one saves
//! those that are live on the stack, so that the hot path keeps its registers.

use ferrite_js_emit_native::{Assembler as _, SLOT_BYTES};
use ferrite_js_mir::regalloc::RegisterSet;
use ferrite_js_mir::{Helper, Value};

use super::{ENTRY_SHIFT, Lowering};
use crate::assembler::Arithmetic::Add;
use crate::assembler::Width::{W, X};
use crate::assembler::{Extend, Logic};
use crate::convention::{CALLS, CONTEXT, FRAME, GATES, SCRATCH, x};

fn pushed_bytes(saved: RegisterSet) -> u32 {
    (saved.count() * SLOT_BYTES).next_multiple_of(16)
}

impl Lowering<'_> {
    pub(super) fn call_helper(&mut self, helper: Helper, arguments: &[Value]) {
        let step = self.step;
        let saved = self.save(CALLS.clobbered_by_helper);
        self.control().fetch(step, arguments, &CALLS.helper_arguments, pushed_bytes(saved));
        self.asm.mov(X, x(0), CONTEXT);
        self.asm.mov(X, x(1), FRAME);
        self.asm.mov_bits(SCRATCH, helper as usize as u64);
        self.asm.call(SCRATCH);
        self.finish_call(saved);
    }

    pub(super) fn call_code(&mut self, target: Value, frame_delta: i32) {
        let step = self.step;
        let saved = self.save(CALLS.clobbered_by_code);
        let mask = self.input.runtime.gate_mask;
        if let Some(gate) = self.function.as_constant(target) {
            let gate = self.asm.placed_label((gate.bits as u32 & mask) << ENTRY_SHIFT);
            self.asm.arithmetic(Add, X, x(0), FRAME, frame_delta);
            self.asm.call_label(gate);
        } else {
            self.control().fetch(step, &[target], &[x(0)], pushed_bytes(saved));
            self.asm.logic(Logic::And, W, SCRATCH, x(0), mask.cast_signed());
            self.asm.arithmetic_extended(Add, SCRATCH, GATES, (SCRATCH, Extend::Zero, ENTRY_SHIFT));
            self.asm.arithmetic(Add, X, x(0), FRAME, frame_delta);
            self.asm.call(SCRATCH);
        }
        self.finish_call(saved);
    }

    fn save(&mut self, clobbered: RegisterSet) -> RegisterSet {
        let saved = self.allocator.surviving(self.step) & clobbered;
        self.asm.adjust_stack(-pushed_bytes(saved).cast_signed());
        self.asm.save(saved, 0);
        saved
    }

    fn finish_call(&mut self, saved: RegisterSet) {
        self.asm.copy(self.result(), CALLS.result);
        self.asm.restore(saved, 0);
        self.asm.adjust_stack(pushed_bytes(saved).cast_signed());
    }
}
