//! The meaning of each integer operation. Every `None` here declines the function, which is also what
//! happens to an operation that a later version of the IR adds.
//!
//! Steps run only under [`run`], whose contract makes their addresses and calls valid.

use std::cell::Cell;
use std::ptr;

use ferrite_js_mir::{
    Access, Address, BinaryOp, Block, Comparison, Condition, EXIT_FRAME_OFFSET, EXIT_TOKEN_OFFSET, EXITED,
    Function, Instruction, Schedule, Space, Terminator, Type, UnaryOp, Value,
};

use crate::{Activation, Code, Leave, run};

pub type Step = Box<dyn Fn(&mut Activation<'_>) -> Option<Leave>>;

impl Activation<'_> {
    fn get(&self, value: Value) -> u64 {
        self.values[value.index()]
    }

    fn frame_offset(&self) -> u64 {
        self.frame.addr().wrapping_sub(self.heap.addr()) as u64
    }

    fn pointer(&self, address: Address) -> *mut u8 {
        let space = match address.space {
            Space::Heap => self.heap,
            Space::Frame => self.frame,
            Space::Context => self.context,
        };
        let base = address.base.map_or(0, |base| self.get(base));
        let index = address.index.map_or(0, |(index, scale)| self.get(index) * scale as u64);
        space.wrapping_add((base + index) as usize).wrapping_offset(address.offset as isize)
    }

    fn load<T>(&self, address: Address) -> T {
        // SAFETY: the caller of `run` vouches for every address.
        unsafe { self.pointer(address).cast::<T>().read_unaligned() }
    }

    fn store<T>(&self, address: Address, item: T) {
        // SAFETY: the caller of `run` vouches for every address.
        unsafe { self.pointer(address).cast::<T>().write_unaligned(item) }
    }
}

pub fn translate(function: &Function) -> Option<Code> {
    let mut schedule = Schedule::default();
    schedule.compute(function);
    let mut values = vec![0; function.value_count()];
    let mut blocks: Vec<Vec<Step>> = function.blocks().map(|_| Vec::new()).collect();
    let mut has_double = false;
    let mut note = |operand: Value| {
        has_double |= function.type_of(operand) == Type::F64;
        values[operand.index()] = function.as_constant(operand).map_or(0, |constant| constant.bits);
    };
    for &block in schedule.blocks() {
        for value in function.instructions(block).filter(|&value| schedule.is_needed(function, value)) {
            function.instruction(value).for_each_operand(function, &mut note);
            blocks[block.index()].push(instruction(function, value)?);
        }
        let end = function.terminator(block)?;
        end.for_each_operand(function, &mut note);
        blocks[block.index()].push(terminator(function, end)?);
    }
    (!has_double).then_some(Code { blocks, values, is_invalid: Cell::new(false) })
}

/// Sign-extends a value of this type.
fn signed(ty: Type, bits: u64) -> i64 {
    if ty == Type::I32 { i64::from(bits as i32) } else { bits as i64 }
}

fn width(ty: Type) -> u32 {
    if ty == Type::I32 { 32 } else { 64 }
}

fn condition(
    function: &Function,
    Condition { kind, lhs, rhs }: Condition,
) -> Option<impl Fn(&Activation<'_>) -> bool + use<>> {
    let test = |kind| -> Option<fn(i64, i64) -> bool> {
        Some(match kind {
            Comparison::Equal => |a, b| a == b,
            Comparison::Less => |a, b| a < b,
            Comparison::Greater => |a, b| a > b,
            Comparison::Below => |a, b| (a as u64) < b as u64,
            Comparison::Above => |a, b| a as u64 > b as u64,
            Comparison::NoBits => |a, b| a & b == 0,
            _ => return None,
        })
    };
    let (test, wanted) = test(kind).zip(Some(true)).or(test(kind.negated()).zip(Some(false)))?;
    let ty = function.type_of(lhs);
    Some(move |it: &Activation<'_>| test(signed(ty, it.get(lhs)), signed(ty, it.get(rhs))) == wanted)
}

fn unary(op: UnaryOp) -> Option<fn(Type, u64) -> u64> {
    Some(match op {
        UnaryOp::Neg => |_, a| a.wrapping_neg(),
        UnaryOp::Not => |_, a| !a,
        UnaryOp::CountLeadingZeros => |ty, a| (a.leading_zeros() + width(ty) - 64).into(),
        UnaryOp::ZeroExtend | UnaryOp::Low => |_, a| a,
        UnaryOp::SignExtend => |ty, a| signed(ty, a) as u64,
        UnaryOp::High => |_, a| a >> 32,
        _ => return None,
    })
}

fn binary(op: BinaryOp) -> Option<fn(Type, u64, u64) -> u64> {
    Some(match op {
        BinaryOp::Add => |_, a, b| a.wrapping_add(b),
        BinaryOp::Sub => |_, a, b| a.wrapping_sub(b),
        BinaryOp::Mul => |_, a, b| a.wrapping_mul(b),
        BinaryOp::Div => |ty, a, b| (signed(ty, a) / signed(ty, b)) as u64,
        BinaryOp::Rem => |ty, a, b| (signed(ty, a) % signed(ty, b)) as u64,
        BinaryOp::And => |_, a, b| a & b,
        BinaryOp::Or => |_, a, b| a | b,
        BinaryOp::Xor => |_, a, b| a ^ b,
        BinaryOp::Shl => |ty, a, b| a << (b as u32 % width(ty)),
        BinaryOp::Shr => |ty, a, b| a >> (b as u32 % width(ty)),
        BinaryOp::Sar => |ty, a, b| (signed(ty, a) >> (b as u32 % width(ty))) as u64,
        _ => return None,
    })
}

/// A step that gives `value` its bits, or leaves for a side block.
fn step(
    function: &Function,
    value: Value,
    compute: impl Fn(&mut Activation<'_>) -> Result<u64, Block> + 'static,
) -> Step {
    let mask = if function.result_type(value) == Some(Type::I32) { u32::MAX.into() } else { u64::MAX };
    Box::new(move |it| compute(it).map(|bits| it.values[value.index()] = bits & mask).err().map(Leave::To))
}

fn instruction(f: &Function, value: Value) -> Option<Step> {
    let stay_if = |stays: bool, side: Block| if stays { Ok(0) } else { Err(side) };
    Some(match *f.instruction(value) {
        Instruction::Unary { op, operand } => {
            let (apply, ty) = (unary(op)?, f.type_of(operand));
            step(f, value, move |it| Ok(apply(ty, it.get(operand))))
        }
        Instruction::Binary { op, lhs, rhs } => {
            let (apply, ty) = (binary(op)?, f.type_of(lhs));
            step(f, value, move |it| Ok(apply(ty, it.get(lhs), it.get(rhs))))
        }
        Instruction::Checked { op, lhs, rhs, overflow } => {
            let apply = binary(op.wrapping())?;
            step(f, value, move |it| {
                let [lhs, rhs] = [lhs, rhs].map(|operand| signed(Type::I32, it.get(operand)) as u64);
                let exact = apply(Type::I64, lhs, rhs);
                i32::try_from(exact as i64).map(|_| exact).or(Err(overflow))
            })
        }
        Instruction::Pack { high, low } => step(f, value, move |it| Ok(u64::from(high) << 32 | it.get(low))),
        Instruction::Load { access, address } => {
            let load: fn(&Activation<'_>, Address) -> u64 = match access {
                Access::U8 => |it, at| it.load::<u8>(at).into(),
                Access::I8 => |it, at| it.load::<i8>(at) as u64,
                Access::U16 => |it, at| it.load::<u16>(at).into(),
                Access::I16 => |it, at| it.load::<i16>(at) as u64,
                Access::I32 => |it, at| it.load::<u32>(at).into(),
                Access::I64 => |it, at| it.load(at),
                _ => return None,
            };
            step(f, value, move |it| Ok(load(it, address)))
        }
        Instruction::Store { access, address, value: stored } => {
            let store: fn(&Activation<'_>, Address, u64) = match access {
                Access::U8 | Access::I8 => |it, at, bits| it.store(at, bits as u8),
                Access::U16 | Access::I16 => |it, at, bits| it.store(at, bits as u16),
                Access::I32 => |it, at, bits| it.store(at, bits as u32),
                Access::I64 => |it, at, bits| it.store(at, bits),
                _ => return None,
            };
            Box::new(move |it| {
                store(it, address, it.get(stored));
                None
            })
        }
        Instruction::SetIf(test) => {
            let holds = condition(f, test)?;
            step(f, value, move |it| Ok(holds(it).into()))
        }
        Instruction::Select { condition: test, if_true, if_false } => {
            let holds = condition(f, test)?;
            step(f, value, move |it| Ok(it.get(if holds(it) { if_true } else { if_false })))
        }
        Instruction::Guard { condition: test, otherwise } => {
            let holds = condition(f, test)?;
            step(f, value, move |it| stay_if(holds(it), otherwise))
        }
        Instruction::CountDown { offset, amount, otherwise } => step(f, value, move |it| {
            let left = it.load::<i32>(Address::context(offset)).wrapping_sub(amount);
            it.store(Address::context(offset), left);
            stay_if(left >= 0, otherwise)
        }),
        Instruction::InvalidationPoint { otherwise } => {
            step(f, value, move |it| stay_if(!it.code.is_invalid.get(), otherwise))
        }
        Instruction::FrameOffset => step(f, value, |it| Ok(it.frame_offset())),
        Instruction::MoveFrame(bytes) => Box::new(move |it| {
            it.frame = it.frame.wrapping_offset(it.get(bytes) as i32 as isize);
            None
        }),
        Instruction::StackPointer => step(f, value, |it| Ok(ptr::from_mut(it).addr() as u64)),
        Instruction::CallHelper { helper, arguments } => {
            let arguments = f.values(arguments).to_vec();
            step(f, value, move |it| {
                let [a, b, c, d] =
                    [0, 1, 2, 3].map(|index| arguments.get(index).map_or(0, |&arg| it.get(arg)));
                // SAFETY: the caller of `run` vouches for the code's helpers.
                Ok(unsafe { helper(it.context, it.frame, a, b, c, d) })
            })
        }
        Instruction::CallCode { target, frame_delta } => step(f, value, move |it| {
            // SAFETY: the target came from `entry`, and the caller of `run` keeps it alive.
            Ok(unsafe {
                run(it.get(target), it.heap, it.frame.wrapping_offset(frame_delta as isize), it.context)
            })
        }),
        _ => return None,
    })
}

fn terminator(f: &Function, terminator: &Terminator) -> Option<Step> {
    Some(match *terminator {
        Terminator::Jump { target, arguments } => {
            let (arguments, parameters) = (f.values(arguments).to_vec(), f.parameters(target).to_vec());
            Box::new(move |it| {
                // The parameters all change at once.
                let passed: Vec<u64> = arguments.iter().map(|&argument| it.get(argument)).collect();
                parameters
                    .iter()
                    .zip(passed)
                    .for_each(|(parameter, bits)| it.values[parameter.index()] = bits);
                Some(Leave::To(target))
            })
        }
        Terminator::Branch { condition: test, if_true, if_false } => {
            let holds = condition(f, test)?;
            Box::new(move |it| Some(Leave::To(if holds(it) { if_true } else { if_false })))
        }
        Terminator::Switch { index, table, default } => {
            let table = f.table(table).to_vec();
            Box::new(move |it| Some(Leave::To(table.get(it.get(index) as usize).copied().unwrap_or(default))))
        }
        Terminator::Return(value) => Box::new(move |it| Some(Leave::Return(it.get(value)))),
        Terminator::Exit(token) => Box::new(move |it| {
            it.store(Address::context(EXIT_TOKEN_OFFSET), token);
            it.store(Address::context(EXIT_FRAME_OFFSET), it.frame_offset() as u32);
            Some(Leave::Return(EXITED))
        }),
        _ => return None,
    })
}
