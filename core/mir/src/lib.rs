//! The machine IR: what Ferrite's compilers hand to an [`Emitter`]. It knows nothing of JavaScript.
//!
//! A [`Function`] is SSA over a control-flow graph with block parameters. It runs with three pinned
//! bases (see [`Space`]) and reaches memory only through them.
//!
//! ```
//! use ferrite_js_mir::{Access, Address, BinaryOp, CheckedOp, Function, Kind, Tier};
//!
//! let mut function = Function::new(Kind::Entry, Tier::Lazy);
//! let overflow = function.exit_block(7);
//! let count = function.load(Access::I32, Address::frame(8));
//! let one = function.i32(1);
//! let sum = function.checked(CheckedOp::Add, count, one, overflow);
//! let boxed = function.pack(0xFFFF_FF81, sum);
//! function.ret(boxed);
//! assert_eq!(function.verify(), Ok(()));
//! ```
//!
//! An emitter can build on [`Schedule`] for block order and dead code, on [`regalloc`] for
//! registers, and on [`CodeTable`] for its handles.

#![no_std]
#![deny(missing_docs)]

extern crate alloc;

mod bits;
mod builder;
mod code_table;
mod condition;
mod emitter;
#[cfg(feature = "evaluator")]
pub mod evaluator;
mod function;
mod helper;
mod instruction;
mod live_sets;
mod memory;
mod operand;
mod print;
pub mod regalloc;
mod schedule;
mod verify;

pub use code_table::CodeTable;
pub use condition::{Comparison, Condition};
pub use emitter::{
    Assembled, Assembler, CodeId, Declined, EXIT_FRAME_OFFSET, EXIT_TOKEN_OFFSET, EXITED, Emitter, Runner,
};
pub use function::{Function, Kind, Tier};
pub use helper::Helper;
pub use instruction::{BinaryOp, CheckedOp, Instruction, Terminator, UnaryOp};
pub use memory::{ExecutableMemory, Mapping};
pub use operand::{Access, Address, Block, BlockList, Constant, Scale, Space, Type, Value, ValueList};
pub use schedule::Schedule;
pub use verify::VerifyError;
