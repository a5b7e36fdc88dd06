//! Turns Ferrite's machine IR into x86-64 code. It needs nothing newer than SSE2.
//!
//! `select` folds operands and describes each instruction to the register allocator, and `lower` writes
//! operations to the `assembler`. All the rest is in [`ferrite_js_emit_native`].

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

/// The x86-64 [`Emitter`](ferrite_js_mir::Emitter). It uses the first 2 GiB of its memory.
pub type X86Emitter = NativeEmitter<X86>;

/// An x86-64 processor.
#[derive(Clone, Copy, Debug)]
pub struct X86 {
    has_sse4_1: bool,
}

impl X86 {
    /// Only what every such processor has, for [`X86Emitter::for_processor`].
    pub const BASELINE: Self = Self { has_sse4_1: false };
}

// SAFETY: the code is tested against the evaluator, and only `detect` allows more than the baseline.
unsafe impl Architecture for X86 {
    type Assembler = assembler::Assembler;
    type Workspace = select::Selection;

    const IS_HOST: bool = cfg!(target_arch = "x86_64");

    fn detect() -> Self {
        #[cfg(target_arch = "x86_64")]
        return Self { has_sse4_1: core::arch::x86_64::__cpuid(1).ecx & 1 << 19 != 0 };
        #[cfg(not(target_arch = "x86_64"))]
        Self::BASELINE
    }

    fn assemble(
        self,
        selection: &mut Self::Workspace,
        job: Job<'_, Self::Assembler>,
    ) -> Result<(), Declined> {
        selection.compute(job.function, job.schedule, &mut job.allocator.program)?;
        job.allocator.run(job.function, convention::ALLOCATABLE);
        lower::lower(self, selection, job)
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
