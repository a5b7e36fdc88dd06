//! Addresses, loads and stores.

use ferrite_js_mir::regalloc::Register;
use ferrite_js_mir::{Access, Address, Declined, Scale, Space, Value};

use super::Lowering;
use crate::assembler::Arithmetic::{Add, SubSettingFlags};
use crate::assembler::Width::{W, X};
use crate::assembler::{Cond, Extend, Flag, FloatUnary, Format, Memory};
use crate::convention::{CONTEXT, FLOAT_SCRATCH, FRAME, HEAP, SCRATCH, ZERO};
use crate::select::{Place, format_of};

fn pinned(space: Space) -> Register {
    match space {
        Space::Heap => HEAP,
        Space::Frame => FRAME,
        Space::Context => CONTEXT,
    }
}

impl Lowering<'_> {
    pub(super) fn pointer(&mut self, address: Address) {
        let (result, start) = (self.result(), pinned(address.space));
        match self.variable_part(address) {
            Some(sum) => {
                debug_assert_eq!(address.offset, 0, "the offset is left to each access");
                self.asm.arithmetic_extended(Add, result, start, (sum, Extend::Zero, 0));
            }
            None => self.asm.arithmetic(Add, X, result, start, address.offset),
        }
    }

    pub(super) fn load(&mut self, access: Access, place: Place) -> Result<(), Declined> {
        let result = self.result();
        let memory = self.memory(place);
        self.asm.load(format_of(access)?, result, memory);
        if access == Access::F32 {
            self.asm.float_unary(FloatUnary::Widen, result, result);
        }
        Ok(())
    }

    pub(super) fn store(&mut self, access: Access, place: Place, value: Value) -> Result<(), Declined> {
        let mut source = self.register(value);
        if access == Access::F32 {
            self.asm.float_unary(FloatUnary::Narrow, FLOAT_SCRATCH, source);
            source = FLOAT_SCRATCH;
        }
        let memory = self.memory(place);
        self.asm.store(format_of(access)?, memory, source);
        Ok(())
    }

    pub(super) fn count_down(&mut self, offset: i32, amount: i32) {
        let counter = Memory::Offset(CONTEXT, offset);
        self.asm.load(Format::Bits32, SCRATCH, counter);
        self.asm.arithmetic(SubSettingFlags, W, SCRATCH, SCRATCH, amount);
        self.asm.store(Format::Bits32, counter, SCRATCH);
        self.leave_if(Flag::Holds(Cond::Minus), None);
    }

    fn memory(&mut self, place: Place) -> Memory {
        let address = match place {
            Place::Pointer(pointer, offset) => return Memory::Offset(self.register(pointer), offset),
            Place::Address(address) => address,
        };
        let start = pinned(address.space);
        match self.variable_part(address) {
            None => Memory::Offset(start, address.offset),
            Some(sum) if address.offset == 0 => Memory::Indexed(start, sum),
            Some(sum) => {
                self.asm.arithmetic_extended(Add, SCRATCH, start, (sum, Extend::Zero, 0));
                Memory::Offset(SCRATCH, address.offset)
            }
        }
    }

    /// A base and a scaled index are added in 32 bits, so no address is more than 6 GiB past the start of the heap.
    fn variable_part(&mut self, Address { base, index, .. }: Address) -> Option<Register> {
        let base = base.map(|base| self.register(base));
        match (base, index) {
            (_, None) => base,
            (None, Some((index, Scale::One))) => Some(self.register(index)),
            (_, Some((index, scale))) => {
                self.asm.add_scaled(
                    SCRATCH,
                    base.unwrap_or(ZERO),
                    self.register(index),
                    (scale as u32).ilog2(),
                );
                Some(SCRATCH)
            }
        }
    }
}
