//! Making and leaving native frames, and the few routines that all of an emitter's code shares.

use ferrite_js_mir::regalloc::Register;
use ferrite_js_mir::{Declined, EXIT_FRAME_OFFSET, EXIT_TOKEN_OFFSET, EXITED};

use crate::assembler::Width::{Dword, Qword};
use crate::assembler::{Alu, Assembler, Flag, Label, Memory, Placement, Section, Shift};
use crate::code_space::CodeSpace;
use crate::convention::{
    CONTEXT, FRAME, HEAP, LAZY_SPILL_BYTES, R8, R12, R13, RAX, RBX, RCX, RDI, RDX, RSI, RSP, SCRATCH,
};

/// The offsets of the shared routines in the code space.
#[derive(Clone, Copy)]
pub struct Runtime {
    /// A [`Helper`](ferrite_js_mir::Helper) of context, frame, heap, the code to call, and a word
    /// that it leaves in `r8`.
    pub enter: u32,
    /// Code to call that makes a lazy frame, and jumps to the body at `r8`.
    pub enter_body: u32,
    /// What makes any number an index into the table of gates.
    pub gate_mask: u32,
    /// ToInt32 of a double that is too large for an I64, from its bits, in the scratch register.
    pub wrap_large: u32,
    pub has_sse4_1: bool,
    /// Exits from a lazy frame, with the token in `eax`.
    exit_lazy_frame: u32,
    /// The same, once the spill slots have been popped.
    exit: u32,
}

impl Runtime {
    pub fn install(asm: &mut Assembler, space: &mut CodeSpace, gate_mask: u32) -> Result<Self, Declined> {
        // With the return address these are an even number of words, so the stack is aligned.
        const PRESERVED_FOR_RUST: [Register; 5] = [RBX, R12, R13, CONTEXT, HEAP];
        asm.clear();
        asm.switch_to(Section::Cold);
        PRESERVED_FOR_RUST.into_iter().for_each(|register| asm.push(register));
        asm.mov(Qword, CONTEXT, RDI);
        asm.mov(Qword, HEAP, RDX);
        asm.mov(Qword, RDI, RSI);
        asm.call(RCX);
        PRESERVED_FOR_RUST.into_iter().rev().for_each(|register| asm.pop(register));
        asm.ret();

        let enter_body = asm.here().offset;
        prologue(asm, LAZY_SPILL_BYTES);
        asm.jump_indirect(R8);

        let exit_lazy_frame = asm.here().offset;
        adjust_stack(asm, Alu::Add, LAZY_SPILL_BYTES);
        let exit = asm.here().offset;
        asm.store(Dword, Memory::at(CONTEXT, EXIT_TOKEN_OFFSET), RAX);
        asm.alu(Alu::Sub, Dword, FRAME, HEAP);
        asm.store(Dword, Memory::at(CONTEXT, EXIT_FRAME_OFFSET), FRAME);
        asm.mov_bits(RAX, EXITED);
        epilogue(asm, 0);

        let wrap_large = asm.here().offset;
        write_wrap_large(asm);

        let start = space.allocate_cold(asm.length(Section::Cold)).ok_or(Declined::CodeSpaceFull)?.start;
        space.write(asm, Placement { hot: 0, cold: start });
        Ok(Self {
            enter: start,
            gate_mask,
            wrap_large: start + wrap_large,
            has_sse4_1: has_sse4_1(),
            enter_body: start + enter_body,
            exit_lazy_frame: start + exit_lazy_frame,
            exit: start + exit,
        })
    }

    /// Where the stubs of a function with this many bytes of slots go. It may write cold code.
    pub fn exit_label(&self, asm: &mut Assembler, spill_bytes: u32) -> Label {
        if spill_bytes == LAZY_SPILL_BYTES {
            return asm.placed_label(self.exit_lazy_frame);
        }
        let exit = asm.placed_label(self.exit);
        if spill_bytes == 0 {
            return exit;
        }
        let label = asm.label();
        asm.switch_to(Section::Cold);
        asm.bind(label);
        adjust_stack(asm, Alu::Add, spill_bytes);
        asm.jump(None, exit);
        asm.switch_to(Section::Hot);
        label
    }
}

fn has_sse4_1() -> bool {
    #[cfg(target_arch = "x86_64")]
    return core::arch::x86_64::__cpuid(1).ecx & 1 << 19 != 0;
    #[cfg(not(target_arch = "x86_64"))]
    false
}

/// Shifts the significand into place. Only its low bits can stay within 32.
fn write_wrap_large(asm: &mut Assembler) {
    /// The biased exponent of a double whose last bit is worth one.
    const WHOLE_EXPONENT: i32 = 1075;
    asm.push(RCX);
    asm.mov(Qword, RCX, SCRATCH);
    asm.shift(Shift::Right, Qword, RCX, 52);
    asm.alu(Alu::And, Dword, RCX, 0x7FF);
    asm.alu(Alu::Sub, Dword, RCX, WHOLE_EXPONENT);
    asm.test(Qword, SCRATCH.into(), SCRATCH.into());
    let is_positive = asm.skip_if(Flag::NoSign);
    asm.negate(Dword, SCRATCH);
    asm.land(is_positive);
    asm.shift(Shift::Left, Dword, SCRATCH, RCX);
    asm.alu(Alu::Compare, Dword, RCX, 32);
    let has_bits_left = asm.skip_if(Flag::Below);
    asm.zero(SCRATCH);
    asm.land(has_bits_left);
    asm.pop(RCX);
    asm.ret();
}

pub fn prologue(asm: &mut Assembler, spill_bytes: u32) {
    asm.push(FRAME);
    asm.mov(Qword, FRAME, RDI);
    adjust_stack(asm, Alu::Sub, spill_bytes);
}

pub fn epilogue(asm: &mut Assembler, spill_bytes: u32) {
    adjust_stack(asm, Alu::Add, spill_bytes);
    asm.pop(FRAME);
    asm.ret();
}

pub fn adjust_stack(asm: &mut Assembler, op: Alu, bytes: u32) {
    if bytes > 0 {
        asm.alu(op, Qword, RSP, bytes as i32);
    }
}
