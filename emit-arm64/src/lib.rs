//! Turns Ferrite's machine IR into little-endian AArch64 code. It needs nothing newer than ARMv8.0 with floating
//! point, and memory that allows unaligned access.
//!
//! `select` chooses operands and addresses and describes each instruction to the register allocator, and `lower`
//! writes operations to the `assembler`. All the rest is in [`ferrite_js_emit_native`].

#![no_std]
#![deny(missing_docs)]

extern crate alloc;

mod assembler;
mod convention;
#[cfg(feature = "disassemble")]
mod disassemble;
mod lower;
mod select;

use core::fmt;

use ferrite_js_emit_native::{Architecture, Job, NativeEmitter};
pub use ferrite_js_emit_native::{LAZY_FRAME_BYTES, MAX_FRAME_BYTES};
use ferrite_js_mir::Declined;

/// The AArch64 [`Emitter`](ferrite_js_mir::Emitter). It uses the first 128 MiB of its memory, and declines a function
/// of over 1 MiB.
pub type Arm64Emitter = NativeEmitter<Arm64>;

/// An AArch64 processor.
#[derive(Clone, Copy, Debug)]
pub struct Arm64 {
    has_jsconv: bool,
}

impl Arm64 {
    /// Only what every such processor has, for [`Arm64Emitter::for_processor`].
    pub const BASELINE: Self = Self { has_jsconv: false };

    /// With `fjcvtzs`, which is `ToInt32` in one instruction. Only an operating system can say whether there is one,
    /// so [`Arm64Emitter::new`] uses it only if the program is compiled for it.
    ///
    /// # Safety
    /// Every processor that runs the code has the feature `jsconv`, which came with ARMv8.3.
    pub const unsafe fn with_jsconv() -> Self {
        Self { has_jsconv: true }
    }
}

// SAFETY: the code is tested against the evaluator, and goes beyond the baseline only where that is promised to work.
unsafe impl Architecture for Arm64 {
    type Assembler = assembler::Assembler;
    type Workspace = select::Selection;

    const IS_HOST: bool = cfg!(all(target_arch = "aarch64", target_endian = "little"));

    fn detect() -> Self {
        Self { has_jsconv: cfg!(target_feature = "jsconv") }
    }

    fn assemble(
        self,
        selection: &mut Self::Workspace,
        job: Job<'_, Self::Assembler>,
    ) -> Result<(), Declined> {
        // Selection adds values of its own, which the allocator has to know the types of.
        let mut function = job.function.clone();
        selection.compute(&mut function, job.schedule, &mut job.allocator.program)?;
        job.allocator.run(&function, convention::ALLOCATABLE);
        lower::lower(self, selection, Job { function: &function, ..job })
    }

    #[cfg(feature = "disassemble")]
    fn disassemble(bytes: &[u8], offset: u32, out: &mut dyn fmt::Write) -> fmt::Result {
        disassemble::write_instructions(bytes, offset, out)
    }

    #[cfg(not(feature = "disassemble"))]
    fn disassemble(_: &[u8], _: u32, _: &mut dyn fmt::Write) -> fmt::Result {
        Ok(())
    }
}
