//! One native frame of evaluation. A [`Machine`] exists only inside [`run`], whose contract covers
//! every unsafe operation here.

use alloc::vec::Vec;
use core::ops::ControlFlow::{self, Break, Continue};
use core::ptr;

use super::{Code, arithmetic};
use crate::bits::refill;
use crate::{
    Access, Address, Block, Condition, EXIT_FRAME_OFFSET, EXIT_TOKEN_OFFSET, EXITED, Instruction, Space,
    Terminator, Type, Value,
};

#[derive(Clone, Copy)]
pub(super) struct Bases {
    pub heap: *mut u8,
    pub frame: *mut u8,
    pub context: *mut u8,
}

struct Machine<'code> {
    code: &'code Code,
    bases: Bases,
    values: Vec<u64>,
    arguments: Vec<u64>,
}

/// Runs the [`Code`] at an address, and all that it links to.
///
/// # Safety
/// As for [`Runner::run`](crate::Runner::run).
pub(super) unsafe fn run(address: u64, bases: Bases) -> u64 {
    // SAFETY: the caller keeps all reachable code alive.
    let code_at = |address: u64| unsafe { &*ptr::with_exposed_provenance::<Code>(address as usize) };
    let mut machine = Machine { code: code_at(address), bases, values: Vec::new(), arguments: Vec::new() };
    loop {
        let token = match machine.run_body() {
            Ending::Return(result) => return result,
            Ending::Exit(token) => token,
        };
        let Some(target) = machine.code.link_target(token) else {
            machine.store(Access::I32, Address::context(EXIT_TOKEN_OFFSET), token.into());
            machine.store(Access::I32, Address::context(EXIT_FRAME_OFFSET), machine.frame_offset());
            return EXITED;
        };
        machine.code = code_at(target);
    }
}

enum Ending {
    Return(u64),
    Exit(u32),
}

impl Machine<'_> {
    fn run_body(&mut self) -> Ending {
        refill(&mut self.values, self.code.function.value_count(), 0);
        let mut block = Block::ENTRY;
        loop {
            match self.run_block(block) {
                Continue(next) => block = next,
                Break(ending) => return ending,
            }
        }
    }

    fn run_block(&mut self, block: Block) -> ControlFlow<Ending, Block> {
        let function = &self.code.function;
        for value in function.instructions(block) {
            self.values[value.index()] = match self.execute(value) {
                Continue(bits) if function.result_type(value) == Some(Type::I32) => u64::from(bits as u32),
                Continue(bits) => bits,
                Break(side) => return Continue(side),
            };
        }
        match *function.terminator(block).expect("a reachable block has a terminator") {
            Terminator::Jump { target, arguments } => {
                self.arguments.clear();
                for &argument in function.values(arguments) {
                    self.arguments.push(self.get(argument));
                }
                for (parameter, &bits) in function.parameters(target).iter().zip(&self.arguments) {
                    self.values[parameter.index()] = bits;
                }
                Continue(target)
            }
            Terminator::Branch { condition, if_true, if_false } => {
                Continue(if self.holds(condition) { if_true } else { if_false })
            }
            Terminator::Switch { index, table, default } => {
                Continue(function.table(table).get(self.get(index) as usize).copied().unwrap_or(default))
            }
            Terminator::Return(value) => Break(Ending::Return(self.get(value))),
            Terminator::Exit(token) => Break(Ending::Exit(token)),
        }
    }

    /// Gives an instruction's result (zero if it has none), or the side block that it leaves for.
    fn execute(&mut self, value: Value) -> ControlFlow<Block, u64> {
        let function = &self.code.function;
        let stay_if = |stays: bool, side: Block| if stays { Continue(0) } else { Break(side) };
        Continue(match *function.instruction(value) {
            Instruction::Constant(_) | Instruction::Parameter(_) => self.get(value),
            Instruction::Unary { op, operand } => {
                arithmetic::unary(op, function.type_of(operand), self.get(operand))
            }
            Instruction::Binary { op, lhs, rhs } => {
                arithmetic::binary(op, function.type_of(lhs), self.get(lhs), self.get(rhs))
            }
            Instruction::Checked { op, lhs, rhs, overflow } => {
                let result = arithmetic::checked(op, self.get(lhs) as i32, self.get(rhs) as i32);
                result.map_or(Break(overflow), Continue)? as u64
            }
            Instruction::Pack { high, low } => u64::from(high) << 32 | self.get(low),
            Instruction::Load { access, address } => self.load(access, address),
            Instruction::Store { access, address, value } => {
                self.store(access, address, self.get(value));
                0
            }
            Instruction::SetIf(condition) => self.holds(condition).into(),
            Instruction::Select { condition, if_true, if_false } => {
                self.get(if self.holds(condition) { if_true } else { if_false })
            }
            Instruction::Guard { condition, otherwise } => stay_if(self.holds(condition), otherwise)?,
            Instruction::CountDown { offset, amount, otherwise } => {
                let left = (self.load(Access::I32, Address::context(offset)) as i32).wrapping_sub(amount);
                self.store(Access::I32, Address::context(offset), left as u64);
                stay_if(left >= 0, otherwise)?
            }
            Instruction::InvalidationPoint { otherwise } => stay_if(!self.code.invalidated.get(), otherwise)?,
            Instruction::FrameOffset => self.frame_offset(),
            Instruction::MoveFrame(bytes) => {
                self.bases.frame = self.bases.frame.wrapping_offset(self.get(bytes) as i32 as isize);
                0
            }
            Instruction::StackPointer => ptr::from_ref(self).addr() as u64,
            Instruction::CallHelper { helper, arguments } => {
                let argument =
                    |position| function.values(arguments).get(position).map_or(0, |&value| self.get(value));
                let [a, b, c, d] = [0, 1, 2, 3].map(argument);
                // SAFETY: the caller of `run` vouches for the code's helpers.
                unsafe { helper(self.bases.context, self.bases.frame, a, b, c, d) }
            }
            Instruction::CallCode { target, frame_delta } => {
                let frame = self.bases.frame.wrapping_offset(frame_delta as isize);
                // SAFETY: the target came from `entry`, and the caller of `run` keeps it alive.
                unsafe { run(self.get(target), Bases { frame, ..self.bases }) }
            }
        })
    }

    fn get(&self, value: Value) -> u64 {
        self.code.function.as_constant(value).map_or(self.values[value.index()], |constant| constant.bits)
    }

    fn holds(&self, Condition { kind, lhs, rhs }: Condition) -> bool {
        arithmetic::compare(kind, self.code.function.type_of(lhs), self.get(lhs), self.get(rhs))
    }

    fn frame_offset(&self) -> u64 {
        self.bases.frame.addr().wrapping_sub(self.bases.heap.addr()) as u64
    }

    fn pointer(&self, address: Address) -> *mut u8 {
        let space = match address.space {
            Space::Heap => self.bases.heap,
            Space::Frame => self.bases.frame,
            Space::Context => self.bases.context,
        };
        let base = address.base.map_or(0, |base| self.get(base));
        let index = address.index.map_or(0, |(index, scale)| {
            assert!(self.get(index) as i32 >= 0, "an address has a negative index");
            self.get(index) * scale as u64
        });
        space.wrapping_add((base + index) as usize).wrapping_offset(address.offset as isize)
    }

    fn load(&self, access: Access, address: Address) -> u64 {
        let pointer = self.pointer(address);
        // SAFETY: the caller of `run` vouches for every address.
        unsafe {
            match access {
                Access::U8 => pointer.read().into(),
                Access::I8 => pointer.cast::<i8>().read() as u64,
                Access::U16 => pointer.cast::<u16>().read_unaligned().into(),
                Access::I16 => pointer.cast::<i16>().read_unaligned() as u64,
                Access::I32 => pointer.cast::<u32>().read_unaligned().into(),
                Access::I64 | Access::F64 => pointer.cast::<u64>().read_unaligned(),
                Access::F32 => f64::from(pointer.cast::<f32>().read_unaligned()).to_bits(),
            }
        }
    }

    fn store(&self, access: Access, address: Address, bits: u64) {
        let pointer = self.pointer(address);
        // SAFETY: the caller of `run` vouches for every address.
        unsafe {
            match access {
                Access::U8 | Access::I8 => pointer.write(bits as u8),
                Access::U16 | Access::I16 => pointer.cast::<u16>().write_unaligned(bits as u16),
                Access::I32 => pointer.cast::<u32>().write_unaligned(bits as u32),
                Access::I64 | Access::F64 => pointer.cast::<u64>().write_unaligned(bits),
                Access::F32 => pointer.cast::<f32>().write_unaligned(f64::from_bits(bits) as f32),
            }
        }
    }
}
