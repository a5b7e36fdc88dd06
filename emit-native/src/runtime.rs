//! The few routines that all of an emitter's code shares.

use ferrite_js_mir::Declined;

use crate::code_space::{CodeSpace, Request};
use crate::frame::LAZY_SPILL_BYTES;
use crate::{Assembler, Label, Placement, Section};

/// The offsets of the shared routines in the code space. They are reached only by jumps that have no flag.
#[derive(Clone, Copy)]
pub struct Runtime {
    /// See [`Assembler::write_enter`].
    pub(crate) enter: u32,
    /// Code to call that makes a lazy frame, and jumps to the body that `enter` was given.
    pub(crate) enter_body: u32,
    /// Exits from a lazy frame, once the token is set.
    exit_lazy_frame: u32,
    /// The same, once the spill slots have been popped.
    exit: u32,
    /// `ToInt32` of a double that is NaN or at least 2^62 in magnitude. It takes the bits in the scratch
    /// register, gives the result there, and changes no register that the allocator hands out.
    pub wrap_large: u32,
    /// What makes any number an index into the table of gates, which is at offset zero.
    pub gate_mask: u32,
}

impl Runtime {
    /// The biased exponent of a double whose last bit is worth one.
    pub const WHOLE_EXPONENT: i32 = 1075;

    pub(crate) fn install<A: Assembler>(
        asm: &mut A,
        space: &mut CodeSpace,
        gate_mask: u32,
    ) -> Result<Self, Declined> {
        asm.clear();
        asm.switch_to(Section::Cold);
        asm.write_enter(space.address(0));

        let enter_body = asm.here().offset;
        asm.push_header();
        asm.adjust_stack(-LAZY_SPILL_BYTES.cast_signed());
        asm.jump_to_body();

        let exit_lazy_frame = asm.here().offset;
        asm.adjust_stack(LAZY_SPILL_BYTES.cast_signed());
        let exit = asm.here().offset;
        asm.record_exit();
        asm.pop_header_and_return();

        let wrap_large = asm.here().offset;
        asm.write_wrap_large();

        let request =
            Request { hot_bytes: 0, cold_bytes: asm.length(Section::Cold), alignment: 1, wanted: None };
        let start = space.allocate(request)?.cold.start;
        space.write(asm, Placement { hot: 0, cold: start });
        Ok(Self {
            enter: start,
            enter_body: start + enter_body,
            exit_lazy_frame: start + exit_lazy_frame,
            exit: start + exit,
            wrap_large: start + wrap_large,
            gate_mask,
        })
    }

    /// Where the stubs of a function with this many bytes of slots go. It may write cold code.
    pub(crate) fn exit_label(&self, asm: &mut impl Assembler, spill_bytes: u32) -> Label {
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
        asm.adjust_stack(spill_bytes.cast_signed());
        asm.jump(None, exit);
        asm.switch_to(Section::Hot);
        label
    }
}
