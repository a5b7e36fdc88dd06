//! Instruction selection, in two passes: `rewrite` chooses each instruction's operands and address, and `describe`
//! tells the register allocator what it needs.
//!
//! `lower` follows these decisions: a value that is not given to the allocator as an operand is an immediate, or zero.

mod describe;
mod dominators;
mod rewrite;

use alloc::vec::Vec;

use ferrite_js_emit_native::selection::SelectedBlock;
use ferrite_js_mir::regalloc::{Program, Step};
use ferrite_js_mir::{Access, Address, Declined, Function, Instruction, Schedule, Value};

use crate::assembler::Format;

/// Where a load or a store goes.
#[derive(Clone, Copy)]
pub enum Place {
    /// With its constants already in its offset.
    Address(Address),
    /// The result of an [`Operation::Pointer`], and an offset from it.
    Pointer(Value, i32),
}

#[derive(Clone, Copy)]
pub enum Operation {
    /// Any instruction but a load or a store.
    Plain(Instruction),
    /// All 64 bits of an address.
    Pointer(Address),
    Load(Access, Place),
    Store(Access, Place, Value),
}

pub struct Selected {
    pub operation: Operation,
    /// The value that it defines, if it has a result.
    value: Value,
    pub step: Step,
}

#[derive(Default)]
pub struct Selection {
    pub blocks: Vec<SelectedBlock>,
    pub instructions: Vec<Selected>,
    dominators: dominators::Dominators,
}

impl Selection {
    /// It adds values to `function`, and changes nothing else of it.
    pub fn compute(
        &mut self,
        function: &mut Function,
        schedule: &Schedule,
        program: &mut Program,
    ) -> Result<(), Declined> {
        rewrite::rewrite(self, function, schedule)?;
        describe::describe(self, function, schedule, program)
    }
}

pub fn format_of(access: Access) -> Result<Format, Declined> {
    Ok(match access {
        Access::U8 => Format::U8,
        Access::I8 => Format::I8,
        Access::U16 => Format::U16,
        Access::I16 => Format::I16,
        Access::I32 | Access::F32 => Format::Bits32,
        Access::I64 | Access::F64 => Format::Bits64,
        _ => return Err(Declined::Unsupported),
    })
}
