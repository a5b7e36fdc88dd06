//! Finding a step's operands, making constants, and the allocator's moves.

use ferrite_js_mir::regalloc::{Class, Location, Move, Register};
use ferrite_js_mir::{Address, Constant, Space, Value};

use super::Lowering;
use crate::assembler::{Memory, Operand, Width};
use crate::convention::{CONTEXT, FLOAT_SCRATCH, FRAME, HEAP, RSP, SCRATCH, SLOT_BYTES, is_float};
use crate::select::{immediate, simplify};

/// A stream of keys that hide a script's constants (SplitMix64).
pub struct Blinder(pub u64);

impl Blinder {
    /// Another stream, for another thread.
    pub fn split(&mut self) -> Self {
        Self(u64::from(self.key().cast_unsigned()) << 32 | u64::from(self.key().cast_unsigned()))
    }

    fn key(&mut self) -> i32 {
        self.0 = self.0.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        ((mixed ^ mixed >> 27).wrapping_mul(0x94D0_49BB_1331_11EB) >> 32) as i32
    }
}

impl Lowering<'_> {
    pub(super) fn result(&self) -> Register {
        self.allocator.result(self.step).expect("this step has a result")
    }

    pub(super) fn width_of(&self, value: Value) -> Width {
        Width::of(self.function.type_of(value))
    }

    /// Where an operand that selection gave to the allocator is.
    pub(super) fn location(&self, value: Value) -> Location {
        self.allocator.operand(self.step, value).expect("selection made this an operand")
    }

    pub(super) fn register(&self, value: Value) -> Register {
        match self.location(value) {
            Location::Register(register) => register,
            _ => unreachable!("selection asked for a register"),
        }
    }

    /// An operand, which may be a folded load whose address is left in [`SCRATCH`].
    pub(super) fn operand(&mut self, value: Value) -> Operand {
        if let Some(location) = self.allocator.operand(self.step, value) {
            self.place(location, Class::Integer)
        } else if let Some((_, address)) = self.selection.folded_load(self.function, value) {
            self.memory(address).into()
        } else {
            immediate(self.function, value).expect("selection left this to be an immediate").into()
        }
    }

    /// In the heap, a base and a scaled index are added in 32 bits, so no address is more than 6 GiB past its start.
    pub(super) fn memory(&mut self, address: Address) -> Memory {
        let Address { space, base, index, offset } = simplify(self.function, address);
        let space = match space {
            Space::Heap => HEAP,
            Space::Frame => FRAME,
            Space::Context => CONTEXT,
        };
        let index = index.map(|(index, scale)| (self.register(index), scale as u8));
        match (base.map(|base| self.register(base)), index) {
            (Some(base), None) => Memory::at(space, offset).indexed(base, 1),
            (None, index) if space != HEAP || index.is_none_or(|(_, scale)| scale == 1) => {
                Memory { index, ..Memory::at(space, offset) }
            }
            (base, index) => {
                let base = base.unwrap_or_else(|| {
                    self.asm.mov(Width::Dword, SCRATCH, Operand::Immediate(0));
                    SCRATCH
                });
                self.asm.lea(Width::Dword, SCRATCH, Memory { index, ..Memory::at(base, 0) });
                Memory::at(space, offset).indexed(SCRATCH, 1)
            }
        }
    }

    /// Brings an integer operand to a register from wherever it is.
    pub(super) fn fetch(&mut self, destination: Register, value: Value) {
        let to = Location::Register(destination);
        self.make_move(Move { from: self.location(value), to, class: Class::Integer });
    }

    pub(super) fn make_moves(&mut self, moves: &[Move]) {
        moves.iter().for_each(|&step| self.make_move(step));
    }

    pub(super) fn make_move(&mut self, Move { from, to, class }: Move) {
        let to = self.place(to, class);
        if let Location::Constant(value) = from {
            return self
                .make_constant(to, self.function.as_constant(value).expect("this value is a constant"));
        }
        match (to, self.place(from, class)) {
            (Operand::Register(to), from) => self.asm.copy(Width::Qword, to, from),
            (Operand::Memory(to), from @ Operand::Memory(_)) => {
                // The scratch register of this class may be holding part of a cycle.
                let carrier = if class == Class::Integer { FLOAT_SCRATCH } else { SCRATCH };
                self.asm.mov(Width::Qword, carrier, from);
                self.asm.store(Width::Qword, to, carrier);
            }
            (Operand::Memory(to), from) => self.asm.store(Width::Qword, to, from),
            (Operand::Immediate(_), _) => unreachable!("a location is a register or memory"),
        }
    }

    fn place(&self, location: Location, class: Class) -> Operand {
        match location {
            Location::Register(register) => register.into(),
            Location::Slot(slot) => Memory::at(RSP, (self.pushed_bytes + slot * SLOT_BYTES) as i32).into(),
            Location::Scratch if class == Class::Integer => SCRATCH.into(),
            Location::Scratch => FLOAT_SCRATCH.into(),
            Location::Constant(_) => unreachable!("a constant is made, not read"),
        }
    }

    fn make_constant(&mut self, destination: Operand, constant: Constant) {
        match destination {
            Operand::Register(register) if constant.bits == 0 => self.asm.zero(register),
            Operand::Register(register) if !is_float(register) => self.make_integer(register, constant),
            Operand::Register(register) => {
                self.make_integer(SCRATCH, constant);
                self.asm.mov(Width::Qword, register, SCRATCH);
            }
            Operand::Memory(slot) => {
                self.make_integer(SCRATCH, constant);
                self.asm.store(Width::Qword, slot, SCRATCH);
            }
            Operand::Immediate(_) => unreachable!("a location is a register or memory"),
        }
    }

    fn make_integer(&mut self, destination: Register, constant: Constant) {
        if !constant.needs_blinding() {
            return self.asm.mov_bits(destination, constant.bits);
        }
        let low_key = self.blinder.key();
        if let Ok(bits) = u32::try_from(constant.bits) {
            self.asm.mov(Width::Dword, destination, (bits as i32).wrapping_sub(low_key));
            self.asm.lea(Width::Dword, destination, Memory::at(destination, low_key));
        } else {
            // A key covers only the low half, so the halves take turns there.
            let high_key = self.blinder.key();
            let hidden =
                constant.bits.wrapping_sub(low_key as u64).swap_bytes().wrapping_sub(high_key as u64);
            self.asm.mov_bits(destination, hidden);
            self.asm.lea(Width::Qword, destination, Memory::at(destination, high_key));
            self.asm.swap_bytes(destination);
            self.asm.lea(Width::Qword, destination, Memory::at(destination, low_key));
        }
    }
}
