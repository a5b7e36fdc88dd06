//! Finding a step's operands.

use ferrite_js_emit_native::selection::simplify;
use ferrite_js_mir::regalloc::{Class, Location, Register};
use ferrite_js_mir::{Address, Space, Value};

use super::Lowering;
use crate::assembler::{Memory, Operand, Width, place};
use crate::convention::{CONTEXT, FRAME, HEAP, SCRATCH};
use crate::select::immediate;

impl Lowering<'_> {
    pub(super) fn result(&self) -> Register {
        self.allocator.result(self.step).expect("this step has a result")
    }

    pub(super) fn width_of(&self, value: Value) -> Width {
        Width::of(self.function.type_of(value))
    }

    pub(super) fn register(&self, value: Value) -> Register {
        match self.allocator.operand(self.step, value) {
            Some(Location::Register(register)) => register,
            _ => unreachable!("selection asked for a register"),
        }
    }

    /// An operand, which may be a folded load whose address is left in [`SCRATCH`].
    pub(super) fn operand(&mut self, value: Value) -> Operand {
        if let Some(location) = self.allocator.operand(self.step, value) {
            place(location, Class::Integer, 0)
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
        let parts = match (base.map(|base| self.register(base)), index) {
            (None, Some((index, 2))) if space == HEAP => (Some(index), Some((index, 1))),
            parts => parts,
        };
        match parts {
            (Some(base), None) => Memory::at(space, offset).indexed(base, 1),
            (None, index) if space != HEAP || index.is_none_or(|(_, scale)| scale == 1) => {
                Memory { index, ..Memory::at(space, offset) }
            }
            (Some(base), index) => {
                let sum = Memory { index, ..Memory::at(base, 0) };
                if self.sum != Some((sum, self.asm.here())) {
                    self.asm.lea(Width::Dword, SCRATCH, sum);
                    self.sum = Some((sum, self.asm.here()));
                }
                Memory::at(space, offset).indexed(SCRATCH, 1)
            }
            (None, index) => {
                self.sum = None;
                self.asm.mov(Width::Dword, SCRATCH, Operand::Immediate(0));
                self.asm.lea(Width::Dword, SCRATCH, Memory { index, ..Memory::at(SCRATCH, 0) });
                Memory::at(space, offset).indexed(SCRATCH, 1)
            }
        }
    }

    /// Brings an integer operand to a register from wherever it is.
    pub(super) fn fetch(&mut self, destination: Register, value: Value) {
        let step = self.step;
        self.control().fetch(step, &[value], &[destination], 0);
    }
}
