//! The allocator's moves, and making constants.

use ferrite_js_emit_native::{Blinder, MoveContext, SLOT_BYTES};
use ferrite_js_mir::Constant;
use ferrite_js_mir::regalloc::{Class, Location, Move, Register};

use super::{Assembler, Memory, Operand, Width};
use crate::convention::{FLOAT_SCRATCH, RSP, SCRATCH, is_float};

/// A location as an operand, while `rsp` is `pushed_bytes` below the slots.
pub fn place(location: Location, class: Class, pushed_bytes: u32) -> Operand {
    match location {
        Location::Register(register) => register.into(),
        Location::Slot(slot) => Memory::at(RSP, (pushed_bytes + slot * SLOT_BYTES) as i32).into(),
        Location::Scratch if class == Class::Integer => SCRATCH.into(),
        Location::Scratch => FLOAT_SCRATCH.into(),
        Location::Constant(_) => unreachable!("a constant is made, not read"),
    }
}

impl Assembler {
    pub(super) fn write_move(&mut self, Move { from, to, class }: Move, context: &mut MoveContext<'_>) {
        let to = place(to, class, context.pushed_bytes);
        if let Location::Constant(value) = from {
            let constant = context.function.as_constant(value).expect("this value is a constant");
            return self.make_constant(to, constant, context.blinder);
        }
        match (to, place(from, class, context.pushed_bytes)) {
            (Operand::Register(to), from) => self.copy(Width::Qword, to, from),
            (Operand::Memory(to), from @ Operand::Memory(_)) => {
                // The scratch register of this class may be holding part of a cycle.
                let carrier = if class == Class::Integer { FLOAT_SCRATCH } else { SCRATCH };
                self.mov(Width::Qword, carrier, from);
                self.store(Width::Qword, to, carrier);
            }
            (Operand::Memory(to), from) => self.store(Width::Qword, to, from),
            (Operand::Immediate(_), _) => unreachable!("a location is a register or memory"),
        }
    }

    fn make_constant(&mut self, destination: Operand, constant: Constant, blinder: &mut Blinder) {
        match destination {
            Operand::Register(register) if constant.bits == 0 => self.zero(register),
            Operand::Register(register) if !is_float(register) => {
                self.make_integer(register, constant, blinder)
            }
            Operand::Register(register) => {
                self.make_integer(SCRATCH, constant, blinder);
                self.mov(Width::Qword, register, SCRATCH);
            }
            Operand::Memory(slot) => {
                self.make_integer(SCRATCH, constant, blinder);
                self.store(Width::Qword, slot, SCRATCH);
            }
            Operand::Immediate(_) => unreachable!("a location is a register or memory"),
        }
    }

    fn make_integer(&mut self, destination: Register, constant: Constant, blinder: &mut Blinder) {
        if !constant.needs_blinding() {
            return self.mov_bits(destination, constant.bits);
        }
        let low_key = blinder.key().cast_signed();
        if let Ok(bits) = u32::try_from(constant.bits) {
            self.mov(Width::Dword, destination, (bits as i32).wrapping_sub(low_key));
            self.lea(Width::Dword, destination, Memory::at(destination, low_key));
        } else {
            // A key covers only the low half, so the halves take turns there.
            let high_key = blinder.key().cast_signed();
            let hidden =
                constant.bits.wrapping_sub(low_key as u64).swap_bytes().wrapping_sub(high_key as u64);
            self.mov_bits(destination, hidden);
            self.lea(Width::Qword, destination, Memory::at(destination, high_key));
            self.swap_bytes(destination);
            self.lea(Width::Qword, destination, Memory::at(destination, low_key));
        }
    }
}
