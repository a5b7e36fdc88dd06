//! Ferrite's portable emitter. It turns machine IR into *threaded code*: a series of pointers to Rust
//! functions, each followed by its operands. It needs no executable memory and runs on any processor.
//!
//! ```text
//! machine IR ──select──> operations ──regalloc──> slots ──assemble──> words ──fuse──> fewer dispatches
//! ```
//!
//! An operation is a type that is put together from parts, such as `Assign<Binary<Add32, Word, Imm>>`.
//! Its handler reads the parts' operands from the code in order, so each part is written once and the
//! Rust compiler makes the combinations.

#![no_std]
#![deny(missing_docs)]

extern crate alloc;

mod arithmetic;
mod assemble;
mod emitter;
mod fuse;
mod machine;
mod opcodes;
mod operands;
mod operations;
mod select;

pub use emitter::ThreadedEmitter;
