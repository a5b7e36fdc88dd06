//! Register bytecode: the opcode table, the byte format of a compiled function, and the compiler.

#![no_std]

mod compiler;
mod instruction;
pub mod opcodes;
mod operand;
mod request;
mod unit;
mod unit_print;
mod unit_verify;
mod unit_write;

pub use compiler::compile;
#[cfg(feature = "debug")]
pub use compiler::outline;
pub use ferrite_js_syntax::{Datum, DigestTable, Digests, parse_decimal, parse_decimal_units};
pub use instruction::{Encoded, Instructions, Op};
pub use opcodes::{Instruction, Opcode};
pub use operand::*;
pub use request::*;
pub use unit::*;
pub use unit_verify::{InvalidUnit, verify};
pub use unit_write::{ConstantPool, PositionTable, UnitParts};
