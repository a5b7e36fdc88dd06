//! Turns Ferrite's machine IR into x86-64 code. It needs nothing newer than SSE2.
//!
//! A function goes through four stages: `select` folds operands and describes each instruction to
//! the register allocator, the allocator runs, `lower` writes operations to the `assembler`, and
//! `emitter` places the bytes in the `code_space`, where it later patches them.

#![no_std]
#![deny(missing_docs)]

extern crate alloc;

mod assembler;
mod code_space;
mod convention;
#[cfg(feature = "disassemble")]
mod disassemble;
mod emitter;
mod exits;
mod gates;
mod lower;
mod runtime;
mod select;

pub use convention::{LAZY_FRAME_BYTES, MAX_FRAME_BYTES};
pub use emitter::X86Emitter;
