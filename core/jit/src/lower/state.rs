//! What the lowering knows about the frame at a point in a fragment.
//!
//! Each register holds an [`Operand`], which has whichever forms have been computed so far. A write
//! stays out of the frame until something needs it there, so a dead temporary is never stored.
//! An operand may have a *sample*: the value that it is expected to have when the fragment first
//! runs. Samples only choose what to compile; guards make it right.

use alloc::vec::Vec;

use ferrite_js_bytecode::Reg;
use ferrite_js_mir::{Access, BinaryOp, Comparison};
use ferrite_js_vm::{Rootable, Shape, Tag, Value};

use super::{Lowering, Unlowered};
use crate::context::{Context, ValueType};
use crate::ir::{Exit, ExitId, ExitReason, Node, Op, Pending, Place, Test, Type};

/// More writes than this are not held back, since every exit has to repeat them.
const MAX_UNSTORED: usize = 3;

/// A value in the fragment.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Operand(u32);

#[derive(Clone, Copy, Default)]
pub struct Facts<'s> {
    pub ty: Option<ValueType>,
    pub sample: Option<Value<'s>>,
    /// Whether it is always its sample.
    pub is_constant: bool,
    /// An object's shape, until anything runs that could change it.
    pub shape: Option<Shape<'s>>,
    /// Allocated since the last point that could collect, so it needs no barrier.
    pub is_young: bool,
    /// A register whose slot in the frame holds it.
    home: Option<Reg>,
    tagged: Option<Node>,
    payload: Option<Node>,
    /// Its numeric value; for an int32, a conversion.
    double: Option<Node>,
}

#[derive(Clone, Copy)]
struct Slot {
    reg: Reg,
    operand: Operand,
    is_stored: bool,
}

#[derive(Default)]
pub struct State<'s> {
    operands: Vec<Facts<'s>>,
    /// The registers that the fragment has touched or knows the type of, oldest write first.
    slots: Vec<Slot>,
    /// Whether the frame is no longer what it was when the fragment was compiled.
    has_run_unknown_code: bool,
}

impl<'s> Lowering<'_, 's> {
    pub fn facts(&mut self, operand: Operand) -> &mut Facts<'s> {
        &mut self.state.operands[operand.0 as usize]
    }

    fn operand(&mut self, facts: Facts<'s>) -> Operand {
        self.state.operands.push(facts);
        Operand(self.state.operands.len() as u32 - 1)
    }

    pub fn assume(&mut self, context: &Context) {
        for &(reg, ty) in context.types() {
            let operand = self.read(reg);
            self.facts(operand).ty = Some(ty);
        }
    }

    pub fn read(&mut self, reg: Reg) -> Operand {
        if let Some(slot) = self.state.slots.iter().find(|slot| slot.reg == reg) {
            return slot.operand;
        }
        let sample = (!self.state.has_run_unknown_code).then(|| self.cx.root(self.sample_in_frame(reg)));
        self.in_frame(reg, None, sample)
    }

    /// Notes that the frame holds a value in `reg` that the fragment did not compute.
    pub fn in_frame(&mut self, reg: Reg, ty: Option<ValueType>, sample: Option<Value<'s>>) -> Operand {
        self.forget(reg);
        let operand = self.operand(Facts { ty, sample, home: Some(reg), ..Facts::default() });
        self.state.slots.push(Slot { reg, operand, is_stored: true });
        operand
    }

    fn forget(&mut self, reg: Reg) {
        if let Some(index) = self.state.slots.iter().position(|slot| slot.reg == reg) {
            let old = self.state.slots.remove(index).operand;
            self.facts(old).home.take_if(|home| *home == reg);
        }
    }

    pub fn write(&mut self, reg: Reg, operand: Operand) {
        // It must not depend on a slot that may be overwritten before it is stored.
        self.pending(operand);
        self.forget(reg);
        self.state.slots.push(Slot { reg, operand, is_stored: false });
    }

    /// Between instructions: forgets dead registers, and stores the oldest writes if there are too many.
    pub fn retire_writes(&mut self) {
        let live = self.analysis.live_at(self.pc);
        self.state.slots.retain(|slot| live.contains(slot.reg));
        // A slot that is no longer tracked may be overwritten without anyone noticing.
        for slot in self.state.slots.clone() {
            self.facts(slot.operand).home.take_if(|home| !live.contains(*home));
        }
        let excess =
            self.state.slots.iter().filter(|slot| !slot.is_stored).count().saturating_sub(MAX_UNSTORED);
        let oldest: Vec<Reg> = self
            .state
            .slots
            .iter()
            .filter(|slot| !slot.is_stored)
            .take(excess)
            .map(|slot| slot.reg)
            .collect();
        self.store_where(|reg| oldest.contains(&reg));
    }

    /// Puts the registers that `is_wanted` picks in the frame.
    pub fn store_where(&mut self, is_wanted: impl Fn(Reg) -> bool) {
        for index in 0..self.state.slots.len() {
            let Slot { reg, operand, is_stored } = self.state.slots[index];
            if !is_stored && is_wanted(reg) {
                self.store(Place::register(reg), operand);
                self.state.slots[index].is_stored = true;
            }
        }
    }

    pub fn store_all(&mut self) {
        self.store_where(|_| true);
    }

    pub fn store(&mut self, place: Place, operand: Operand) {
        let (access, node) = match self.pending(operand) {
            Pending::Double(node) => (Access::F64, node),
            Pending::Tagged(node) => (Access::I64, node),
            Pending::Payload(tag, node) => (Access::I64, self.push(Op::Box(tag, node))),
        };
        self.push(Op::Store(access, place, node));
    }

    /// After a call out, with everything stored: values are read from the frame again, and only their
    /// types are still known. `is_kept` picks the registers that the call left alone.
    pub fn after_unknown_code(&mut self, is_kept: impl Fn(Reg) -> bool) {
        for slot in core::mem::take(&mut self.state.slots).into_iter().filter(|slot| is_kept(slot.reg)) {
            let Facts { ty, sample, is_constant, .. } = *self.facts(slot.operand);
            let operand = self.in_frame(slot.reg, ty, sample.filter(|_| is_constant));
            self.facts(operand).is_constant = is_constant;
        }
        self.state.has_run_unknown_code = true;
        self.outer_env = None;
    }

    /// What has just been read from the heap, unless the fragment may have changed it by then.
    pub fn sample_of_heap(&self, value: Value<'_>) -> Option<Value<'s>> {
        (!self.state.has_run_unknown_code).then(|| self.cx.root(value))
    }

    pub fn for_all_operands(&mut self, change: impl FnMut(&mut Facts<'s>)) {
        self.state.operands.iter_mut().for_each(change);
    }

    /// An exit to `pc`, with the state as it is now.
    pub fn exit_to(&mut self, pc: u32, reason: ExitReason) -> ExitId {
        let live = self.analysis.live_at(pc);
        let mut slots: Vec<Slot> =
            self.state.slots.iter().copied().filter(|slot| live.contains(slot.reg)).collect();
        slots.sort_unstable_by_key(|slot| slot.reg);
        let stores = slots
            .iter()
            .filter(|slot| !slot.is_stored)
            .map(|slot| (slot.reg, self.pending(slot.operand)))
            .collect();
        let types = slots
            .iter()
            .filter(|slot| slot.reg != Reg::CALLEE)
            .filter_map(|slot| Some((slot.reg, self.facts(slot.operand).ty?)));
        let context = Context::new(types);
        self.fragment.add_exit(Exit { reason, pc, context, stores })
    }

    /// Where this instruction's guards go. They all come before its effects.
    pub fn retry(&mut self) -> ExitId {
        let exit = self
            .retry_exit
            .unwrap_or_else(|| self.exit_to(self.pc, ExitReason::Retry { attempt: self.attempt + 1 }));
        *self.retry_exit.insert(exit)
    }

    pub fn push(&mut self, op: Op) -> Node {
        self.fragment.push(op)
    }

    pub fn word(&mut self, word: u32) -> Node {
        self.push(Op::Const(Type::Word, word.into(), false))
    }

    pub fn bits(&mut self, bits: u64) -> Node {
        self.push(Op::Const(Type::Tagged, bits, false))
    }

    pub fn float(&mut self, number: f64) -> Node {
        self.push(Op::Const(Type::Double, number.to_bits(), true))
    }

    pub fn field(&mut self, access: Access, cell: Node, offset: u32) -> Node {
        self.push(Op::Load(access, Place::Heap(cell, offset as i32)))
    }

    pub fn binary(&mut self, op: BinaryOp, word: Node, constant: u32) -> Node {
        let constant = self.word(constant);
        self.push(Op::Binary(op, word, constant))
    }

    pub fn test(&mut self, comparison: Comparison, word: Node, constant: u32) -> Test {
        Test(comparison, word, self.word(constant))
    }

    pub fn guard(&mut self, test: Test) {
        let exit = self.retry();
        self.push(Op::Guard(test, exit));
    }

    /// Guards a comparison of a word with a constant.
    pub fn require(&mut self, word: Node, comparison: Comparison, constant: u32) {
        let test = self.test(comparison, word, constant);
        self.guard(test);
    }

    /// The offset of a cell, which the function's code then keeps alive.
    pub fn embed<T: Rootable>(&mut self, cell: T) -> Node {
        let value = self.cx.root(cell.as_root());
        self.embedded.push(value);
        self.word(value.payload())
    }

    pub fn constant(&mut self, value: Value<'s>) -> Operand {
        if value.is_reference() {
            self.embedded.push(value);
        }
        self.operand(Facts {
            ty: Some(ValueType::of(value)),
            sample: Some(value),
            is_constant: true,
            ..Facts::default()
        })
    }

    pub fn of_tagged(&mut self, node: Node, sample: Option<Value<'s>>) -> Operand {
        self.operand(Facts { tagged: Some(node), sample, ..Facts::default() })
    }

    pub fn of_payload(&mut self, tag: Tag, node: Node, sample: Option<Value<'s>>) -> Operand {
        self.operand(Facts {
            ty: Some(ValueType::Tagged(tag)),
            payload: Some(node),
            sample,
            ..Facts::default()
        })
    }

    pub fn of_double(&mut self, node: Node, sample: Option<f64>) -> Operand {
        self.operand(Facts {
            ty: Some(ValueType::Double),
            double: Some(node),
            sample: sample.map(Value::double),
            ..Facts::default()
        })
    }

    /// Loads a value of a type that is known, or has just been tested, in the form that suits it.
    pub fn load_typed(&mut self, place: Place, ty: ValueType, sample: Option<Value<'s>>) -> Operand {
        match ty {
            ValueType::Double => {
                let node = self.push(Op::Load(Access::F64, place));
                self.of_double(node, sample.and_then(Value::as_number))
            }
            ValueType::Tagged(tag) => {
                let node = self.push(Op::Load(Access::I32, place));
                self.of_payload(tag, node, sample)
            }
        }
    }

    pub fn load(&mut self, place: Place, sample: Option<Value<'s>>) -> Operand {
        let node = self.push(Op::Load(Access::I64, place));
        self.of_tagged(node, sample)
    }

    /// The cheapest form from which the whole value can be stored.
    fn pending(&mut self, operand: Operand) -> Pending {
        match *self.facts(operand) {
            Facts { tagged: Some(node), .. } => Pending::Tagged(node),
            Facts { is_constant: false, ty: Some(ValueType::Double), double: Some(node), .. } => {
                Pending::Double(node)
            }
            Facts {
                is_constant: false,
                ty: Some(ValueType::Tagged(tag)),
                payload: Some(node),
                home: None,
                ..
            } => Pending::Payload(tag, node),
            _ => Pending::Tagged(self.tagged(operand)),
        }
    }

    pub fn tagged(&mut self, operand: Operand) -> Node {
        let op = match *self.facts(operand) {
            Facts { tagged: Some(node), .. } => return node,
            Facts { is_constant: true, sample: Some(value), .. } => {
                Op::Const(Type::Tagged, value.bits(), value.is_number())
            }
            Facts { home: Some(reg), .. } => Op::Load(Access::I64, Place::register(reg)),
            Facts { ty: Some(ValueType::Tagged(tag)), payload: Some(node), .. } => Op::Box(tag, node),
            Facts { double: Some(node), .. } => Op::BoxDouble(node),
            _ => unreachable!("an operand has some form"),
        };
        let node = self.push(op);
        *self.facts(operand).tagged.insert(node)
    }

    /// The low half.
    pub fn payload(&mut self, operand: Operand) -> Node {
        let op = match *self.facts(operand) {
            Facts { payload: Some(node), .. } => return node,
            Facts { is_constant: true, sample: Some(value), .. } => {
                Op::Const(Type::Word, value.payload().into(), value.is_number())
            }
            Facts { tagged: None, home: Some(reg), .. } => Op::Load(Access::I32, Place::register(reg)),
            _ => Op::Payload(self.tagged(operand)),
        };
        let node = self.push(op);
        *self.facts(operand).payload.insert(node)
    }

    /// The high half.
    pub fn tag(&mut self, operand: Operand) -> Node {
        let op = match *self.facts(operand) {
            Facts { home: Some(reg), .. } => Op::LoadTag(Place::register(reg)),
            _ => Op::TagOf(self.tagged(operand)),
        };
        self.push(op)
    }

    /// The value of a number. If its kind is not known, either is accepted and anything else leaves.
    pub fn double(&mut self, operand: Operand) -> Node {
        let op = match *self.facts(operand) {
            Facts { double: Some(node), .. } => return node,
            Facts { is_constant: true, sample: Some(value), .. } => {
                Op::Const(Type::Double, value.as_number().unwrap_or(0.0).to_bits(), true)
            }
            Facts { ty: Some(ValueType::INT), .. } => Op::IntToDouble(self.payload(operand)),
            Facts { ty: Some(ValueType::Double), home: Some(reg), .. } => {
                Op::Load(Access::F64, Place::register(reg))
            }
            Facts { ty: Some(ValueType::Double), .. } => Op::UnboxDouble(self.tagged(operand)),
            _ => Op::NumberToDouble(self.tagged(operand), self.retry()),
        };
        let node = self.push(op);
        *self.facts(operand).double.insert(node)
    }

    pub fn sample(&mut self, operand: Operand) -> Result<Value<'s>, Unlowered> {
        self.facts(operand).sample.ok_or(Unlowered::NeedsSample)
    }

    /// The type that it is known or expected to have.
    pub fn likely_type(&mut self, operand: Operand) -> Result<ValueType, Unlowered> {
        self.facts(operand).ty.map_or_else(|| self.sample(operand).map(ValueType::of), Ok)
    }

    pub fn type_test(&mut self, tag: Node, ty: ValueType) -> Test {
        match ty {
            ValueType::Double => self.test(Comparison::Below, tag, Tag::Int as u32),
            ValueType::Tagged(expected) => self.test(Comparison::Equal, tag, expected as u32),
        }
    }

    /// Guards that it has its likely type, and gives that.
    pub fn specialize(&mut self, operand: Operand) -> Result<ValueType, Unlowered> {
        let ty = self.likely_type(operand)?;
        if self.facts(operand).ty.is_none() {
            self.retry();
            let tag = self.tag(operand);
            let test = self.type_test(tag, ty);
            self.guard(test);
            self.facts(operand).ty = Some(ty);
        }
        Ok(ty)
    }

    /// The low half of an operand that is likely to have the type `ty`, which is guarded.
    pub fn expect(&mut self, operand: Operand, ty: ValueType) -> Result<Node, Unlowered> {
        if self.likely_type(operand)? != ty {
            return Err(Unlowered::Generic);
        }
        self.specialize(operand)?;
        Ok(self.payload(operand))
    }

    /// Guards that a reference is its sample, and gives that.
    pub fn pin(&mut self, operand: Operand) -> Result<Value<'s>, Unlowered> {
        let sample = self.sample(operand)?;
        if !self.facts(operand).is_constant {
            let (actual, expected) = (self.expect(operand, ValueType::of(sample))?, self.embed(sample));
            self.guard(Test(Comparison::Equal, actual, expected));
            self.facts(operand).is_constant = true;
        }
        Ok(sample)
    }
}
