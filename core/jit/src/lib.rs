//! The JIT.
//!
//! ```text
//! bytecode ──lower──> typed IR ──select──> machine IR ──Emitter──> code
//! ```
//!
//! [`lower`] holds each opcode's inline code, and falls back on the interpreter's own paths for the
//! rest. [`lazy`] decides what to compile and when, and links the pieces.

#![no_std]

extern crate alloc;

mod analysis;
mod context;
mod ir;
mod lazy;
mod lower;
mod runtime;

pub use lazy::{JitSettings, JitStats, LazyJit};
