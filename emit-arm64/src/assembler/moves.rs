//! The allocator's moves, and making constants.

use ferrite_js_emit_native::{Blinder, MoveContext, SLOT_BYTES};
use ferrite_js_mir::Constant;
use ferrite_js_mir::regalloc::{Class, Location, Move, Register, RegisterSet};

use super::Format::Bits64;
use super::{Assembler, Logic, Memory, Width};
use crate::convention::{FLOAT_SCRATCH, SCRATCH, STACK_POINTER, TEMPORARY, ZERO, is_float};

fn on_stack(offset: u32) -> Memory {
    Memory::Offset(STACK_POINTER, offset.cast_signed())
}

fn register_of(location: Location, class: Class) -> Option<Register> {
    match location {
        Location::Register(register) => Some(register),
        Location::Scratch => Some(if class == Class::Integer { SCRATCH } else { FLOAT_SCRATCH }),
        Location::Slot(_) | Location::Constant(_) => None,
    }
}

impl Assembler {
    /// Stores registers one after another, from `offset` bytes above the stack pointer.
    pub fn save(&mut self, registers: RegisterSet, offset: u32) {
        for (nth, register) in (0..).zip(registers.iter()) {
            self.store(Bits64, on_stack(offset + nth * SLOT_BYTES), register);
        }
    }

    pub fn restore(&mut self, registers: RegisterSet, offset: u32) {
        for (nth, register) in (0..).zip(registers.iter()) {
            self.load(Bits64, register, on_stack(offset + nth * SLOT_BYTES));
        }
    }

    pub(super) fn write_move(&mut self, Move { from, to, class }: Move, context: &mut MoveContext<'_>) {
        let slot = |slot: u32| on_stack(context.pushed_bytes + slot * SLOT_BYTES);
        let destination = register_of(to, class);
        let source = match from {
            Location::Constant(value) => {
                let constant = context.function.as_constant(value).expect("this value is a constant");
                self.make_constant(destination.unwrap_or(SCRATCH), constant, context.blinder)
            }
            Location::Slot(number) => {
                // The scratch register may be holding part of a cycle.
                let carrier = destination.unwrap_or(TEMPORARY);
                self.load(Bits64, carrier, slot(number));
                carrier
            }
            _ => register_of(from, class).expect("the other locations are registers"),
        };
        match to {
            Location::Slot(number) => self.store(Bits64, slot(number), source),
            _ => self.copy(destination.expect("a move does not write a constant"), source),
        }
    }

    /// Gives the register that has the bits, which is `wanted` if that is no more work.
    fn make_constant(&mut self, wanted: Register, constant: Constant, blinder: &mut Blinder) -> Register {
        if is_float(wanted) && self.try_float_immediate(wanted, constant.bits) {
            return wanted;
        } else if constant.bits == 0 && wanted == SCRATCH {
            return ZERO;
        }
        let destination = if is_float(wanted) { SCRATCH } else { wanted };
        if constant.needs_blinding() {
            let mut key = u64::from(blinder.key());
            if constant.bits >> 32 != 0 {
                key |= u64::from(blinder.key()) << 32;
            }
            self.mov_bits(TEMPORARY, key);
            self.mov_bits(destination, constant.bits ^ key);
            self.logic(Logic::Xor, Width::X, destination, destination, TEMPORARY);
        } else {
            self.mov_bits(destination, constant.bits);
        }
        destination
    }
}
