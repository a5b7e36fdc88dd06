//! Generators and async functions. A suspended frame is a list of registers, so suspending is some stores, and resuming
//! is some loads followed by the function's own bytecode. Only live registers are copied, and of those only the ones that
//! have changed since they were loaded are stored again.

use alloc::vec::Vec;

use ferrite_js_bytecode::{FunctionFlags, Instruction, Reg, ResumeMode, opcodes};
use ferrite_js_mir::{Access, Comparison};
use ferrite_js_vm::internal_slots::promise;
use ferrite_js_vm::{
    Class, Closure, Code, Coroutine, CoroutineState, Frame, List, Object, RealmSlot, Value, Vm, names,
};

use super::properties::Found;
use super::{Invocation, Target};
use crate::analysis::{Analysis, Live, Suspension};
use crate::feedback::{NewGenerator, Operands, Resumption};
use crate::ir::{Node, Op, Origin, Place, Prologue, Test, Type};
use crate::leaves::Leaf;
use crate::lower::{Lowered, Lowering, Next, Operand, Path, Unlowered};
use crate::regions::Region;
use crate::types::Types;

/// A coroutine with more registers than this is left to the interpreter's paths.
const MAX_REGISTERS: u32 = 96;

/// Whether `code` is a coroutine's that compiled code can suspend and resume.
pub fn is_small_coroutine(vm: &Vm, code: Code<'_>) -> bool {
    let flags = code.info(vm).flags(vm);
    flags.intersects(FunctionFlags::GENERATOR | FunctionFlags::ASYNC)
        && code.frame_size(vm) / 8 <= MAX_REGISTERS
}

/// Where a register is in a coroutine's list.
fn saved(list: Node, reg: Reg) -> (Place, Region) {
    let index = reg.0 - Reg::CALLEE.0;
    (Place::field(list, List::ITEMS + 8 * u32::from(index)), Region::Variable(index as u8))
}

impl<'s> Lowering<'_, 's> {
    pub(super) fn coroutine_instruction(&mut self, instruction: Instruction) -> Option<Lowered<'s>> {
        use Instruction::*;
        let is_ours = matches!(instruction, StartGenerator(_) | Yield(_) | Await(_) | FinishCoroutine(_));
        Some(match instruction {
            _ if !is_ours || !is_small_coroutine(self.cx, self.frame.code) => return None,
            StartGenerator(_) => self.start_generator(),
            Yield(op) => self.yield_value(op),
            Await(op) => self.await_value(op),
            FinishCoroutine(op) if !op.threw => self.finish_coroutine(op),
            _ => return None,
        })
    }

    fn coroutine_class(&self) -> Class {
        let flags = self.frame.code.info(self.cx).flags(self.cx);
        match (flags.contains(FunctionFlags::ASYNC), flags.contains(FunctionFlags::GENERATOR)) {
            (true, true) => Class::AsyncGenerator,
            (true, false) => Class::AsyncActivation,
            (false, _) => Class::Generator,
        }
    }

    /// The registers after the callee that are in `live`.
    fn registers_in(&self, code: Code<'_>, live: Live) -> Vec<Reg> {
        (Reg::THIS.0..(code.frame_size(self.cx) / 8) as u16)
            .map(Reg)
            .filter(|&reg| live.contains(reg))
            .collect()
    }

    /// The registers that the current instruction has to save. A rejected `await` goes on at its handler.
    fn registers_to_save(&self) -> Vec<Reg> {
        let (analysis, unit) = (&self.frame.analysis, self.frame.code.unit(self.cx));
        let suspension = analysis.suspension_before(self.current.next_pc);
        let mut live = suspension.saved_of(analysis.live_at(suspension.next_pc));
        if let Some(handler) = unit.handler_at(self.current.pc) {
            live = live
                .union(analysis.live_at(handler.target).without(handler.register).without(suspension.own));
        }
        self.registers_in(self.frame.code, live)
    }

    fn saved_registers(&mut self, coroutine: Operand) -> Operand {
        let list = self.internal_slot(coroutine, Coroutine::REGISTERS);
        self.refine(list, Types::CELL);
        list
    }

    fn set_state(&mut self, coroutine: Operand, state: CoroutineState) {
        let state = self.constant(Value::int(state as i32));
        self.set_internal(coroutine, Coroutine::STATE, state);
    }

    /// What the frame returns. Unless the frame is inlined, it is allocated now, before any effect.
    fn prepare_result(&mut self, result: Operand) -> Operand {
        if self.frame.inlined.is_none() {
            self.materialize(result);
        }
        result
    }

    /// A coroutine that is suspended after the current instruction. `extra` fills the slots after its `PC`.
    fn new_coroutine(
        &mut self,
        prototype: Option<Object<'_>>,
        state: CoroutineState,
        extra: Operand,
    ) -> Result<Operand, Unlowered> {
        let (class, undefined) = (self.coroutine_class(), self.constant(Value::UNDEFINED));
        let shape = Object::initial_shape(self.cx, class, prototype, Coroutine::slot_count(class))?;
        let len = self.frame.code.frame_size(self.cx) / 8 - u32::from(Reg::CALLEE.0);
        let mut registers = alloc::vec![undefined; len as usize];
        for reg in [Reg::CALLEE].into_iter().chain(self.registers_to_save()) {
            registers[usize::from(reg.0 - Reg::CALLEE.0)] = self.read(reg);
        }
        let mut slots = alloc::vec![extra; Coroutine::slot_count(class).into()];
        slots[usize::from(Coroutine::STATE)] = self.constant(Value::int(state as i32));
        slots[usize::from(Coroutine::REGISTERS)] = self.new_list(&registers);
        slots[usize::from(Coroutine::PC)] = self.constant(Value::int(self.current.next_pc as i32));
        self.new_object(shape, slots)
    }

    fn start_generator(&mut self) -> Lowered<'s> {
        let NewGenerator { function, prototype } = self.case().ok_or(Unlowered::Generic)?;
        let callee = self.read(Reg::CALLEE);
        if self.state[callee].object.is_some() {
            return Err(Unlowered::Generic);
        }
        let Found::Value(actual) = self.load_property(callee, names::PROTOTYPE, function.into())? else {
            return Err(Unlowered::Generic);
        };
        let prototype = self.exact(actual, prototype)?.as_object().ok_or(Unlowered::Generic)?;
        let undefined = self.constant(Value::UNDEFINED);
        let generator = self.new_coroutine(Some(prototype), CoroutineState::SuspendedStart, undefined)?;
        Ok(Next::Return(self.prepare_result(generator)))
    }

    /// The registers that the list does not have yet. They are allocated now, before any effect.
    fn changed_registers(&mut self) -> Vec<(Reg, Operand)> {
        let mut changed = Vec::new();
        for reg in self.registers_to_save() {
            let id = self.state.slot(self.slot_of(reg)).map(|known| self.state[known.operand].id);
            if id.is_none_or(|id| !self.frame.restored.contains(&(reg, id))) {
                let value = self.read(reg);
                self.materialize(value);
                changed.push((reg, value));
            }
        }
        changed
    }

    fn suspend(&mut self, coroutine: Operand, changed: Vec<(Reg, Operand)>, state: CoroutineState) {
        let list = self.saved_registers(coroutine);
        for (reg, value) in changed {
            let (place, region) = saved(self.payload(list), reg);
            self.store_in_heap(list, place, region, value);
        }
        let pc = self.constant(Value::int(self.current.next_pc as i32));
        self.set_internal(coroutine, Coroutine::PC, pc);
        self.set_state(coroutine, state);
    }

    fn yield_value(&mut self, op: opcodes::Yield) -> Lowered<'s> {
        let (generator, value) = (self.read(op.coroutine), self.read(op.src));
        let is_bare = op.is_result || self.coroutine_class() == Class::AsyncGenerator;
        let result = if is_bare { value } else { self.iterator_result(value, false)? };
        let (result, changed) = (self.prepare_result(result), self.changed_registers());
        self.suspend(generator, changed, CoroutineState::SuspendedYield);
        Ok(Next::Return(result))
    }

    /// A promise that no script has seen.
    fn new_promise(&mut self, state: Value<'static>, contents: Operand) -> Result<Operand, Unlowered> {
        let shape = self
            .frame
            .code
            .realm(self.cx)
            .slot(self.cx, RealmSlot::PromiseShape)
            .as_cell::<ferrite_js_vm::Shape>(self.cx);
        let (shape, state) = (self.cx.root(shape).ok_or(Unlowered::NotReady)?, self.constant(state));
        self.new_object(shape, promise::slots(state, contents).into())
    }

    /// Calls a leaf that queues jobs. It may make lazy properties of `value`.
    fn promise_leaf(&mut self, leaf: Leaf, object: Operand, value: Operand) {
        let arguments = [self.payload(object), self.tagged(value)];
        self.leaf(leaf, &arguments, Types::ANY);
        self.state.forget_shapes();
        self.frame.may_be_invalidated = true;
    }

    /// The coroutine in `reg`, unless this is an async function that has not waited yet.
    fn running_coroutine(&mut self, reg: Reg, seen: Types) -> Result<Option<Operand>, Unlowered> {
        let coroutine = self.read(reg);
        if self.coroutine_class() != Class::AsyncActivation {
            return Ok(Some(coroutine));
        }
        Ok((self.specialize_types(coroutine, seen)? == Types::OBJECT).then_some(coroutine))
    }

    fn await_value(&mut self, op: opcodes::Await) -> Lowered<'s> {
        if !self.is_in_first_realm() {
            return Err(Unlowered::Generic);
        }
        let (value, undefined) = (self.read(op.src), self.constant(Value::UNDEFINED));
        let Some(coroutine) = self.running_coroutine(op.coroutine, self.seen())? else {
            let promise = self.new_promise(promise::PENDING, undefined)?;
            let activation = self.new_coroutine(None, CoroutineState::Awaiting, promise)?;
            self.promise_leaf(Leaf::Await, activation, value);
            return Ok(Next::Return(promise));
        };
        let changed = self.changed_registers();
        self.promise_leaf(Leaf::Await, coroutine, value);
        self.suspend(coroutine, changed, CoroutineState::Awaiting);
        let is_function = self.coroutine_class() == Class::AsyncActivation;
        Ok(Next::Return(if is_function {
            self.internal_slot(coroutine, Coroutine::PROMISE)
        } else {
            undefined
        }))
    }

    fn finish_coroutine(&mut self, op: opcodes::FinishCoroutine) -> Lowered<'s> {
        let (value, undefined, seen) =
            (self.read(op.src), self.constant(Value::UNDEFINED), self.seen::<Operands>());
        let coroutine = self.running_coroutine(op.coroutine, seen.left)?;
        let is_primitive = !self.state[value].types.contains(Types::OBJECT) || seen.right == !Types::OBJECT;
        let result = match (self.coroutine_class(), coroutine) {
            (Class::Generator, _) => self.iterator_result(value, true)?,
            (Class::AsyncGenerator, _) => value,
            _ if !self.is_in_first_realm() => return Err(Unlowered::Generic),
            (_, None) if is_primitive => {
                self.guard_types(value, !Types::OBJECT)?;
                self.new_promise(promise::FULFILLED, value)?
            }
            (_, activation) => {
                let promise = match activation {
                    Some(activation) => self.internal_slot(activation, Coroutine::PROMISE),
                    None => self.new_promise(promise::PENDING, undefined)?,
                };
                self.promise_leaf(Leaf::Resolve, promise, value);
                promise
            }
        };
        let result = self.prepare_result(result);
        if let Some(coroutine) = coroutine {
            self.set_internal(coroutine, Coroutine::REGISTERS, undefined);
            self.set_state(coroutine, CoroutineState::Completed);
        }
        Ok(Next::Return(result))
    }

    /// Makes a call of `next` into one with the arguments of a resumption. With a `place`, it guards that the generator
    /// is suspended there.
    pub(super) fn call_next(&mut self, mut call: Invocation, place: Option<Resumption<'s>>) -> Lowered<'s> {
        let place = place.filter(|place| is_small_coroutine(self.cx, place.code));
        if let Some(place) = place {
            self.require_suspended(call.this, place)?;
        }
        let sent = call.arguments.first().copied().unwrap_or_else(|| self.constant(Value::UNDEFINED));
        call.arguments = Vec::from([sent, self.constant(Value::int(ResumeMode::Next as i32))]);
        self.write_frame(call, Target::Generator(place), None)
    }

    fn require_suspended(&mut self, generator: Operand, place: Resumption<'s>) -> Result<(), Unlowered> {
        self.current.failure.needs_object = false;
        let [state, list, pc] = self.internal_slots(
            generator,
            Class::Generator,
            [Coroutine::STATE, Coroutine::REGISTERS, Coroutine::PC],
        )?;
        let [state, list, pc] = [state, list, pc].map(|slot| self.payload(slot));
        self.require_known(state, Comparison::BelowOrEqual, CoroutineState::SuspendedYield as u32)?;
        self.require_known(pc, Comparison::Equal, place.pc)?;
        let closure = self.field(Access::I32, list, List::ITEMS, Region::Settled);
        let (actual, expected) =
            (self.field(Access::I32, closure, Closure::CODE, Region::Settled), self.embed(place.code));
        self.guard(Test(Comparison::Equal, actual, expected));
        Ok(())
    }

    /// Turns the resumption at slot `base` into the frame of `code` that is suspended at `pc`. It gives the ids of the
    /// values that the coroutine's list still holds.
    pub fn restore(&mut self, base: u32, code: Code<'s>, analysis: &Analysis, pc: u32) -> Vec<(Reg, u32)> {
        let slot_of = |reg: Reg| base + u32::from(reg.0);
        let [coroutine, value, how] = [Reg::THIS, Reg::FIRST_PARAMETER, Reg::FIRST_PARAMETER.plus(1)]
            .map(|reg| self.read_slot(slot_of(reg)));
        self.refine(coroutine, Types::OBJECT);
        self.refine(how, Types::INT);
        let suspension @ Suspension { own, sent, mode, .. } = analysis.suspension_before(pc);
        self.state.slots.truncate(slot_of(Reg::THIS) as usize);
        let (list, mut restored) = (self.saved_registers(coroutine), Vec::new());
        // An inlined frame was written as a call of `next`.
        let callee = (base > 0).then_some(Reg::CALLEE);
        for reg in
            callee.into_iter().chain(self.registers_in(code, suspension.saved_of(analysis.live_at(pc))))
        {
            let (place, region) = saved(self.payload(list), reg);
            let value = self.load(place, region);
            if reg == Reg::CALLEE {
                self.refine(value, Types::OBJECT);
            }
            self.write_slot(slot_of(reg), value);
            restored.push((reg, self.state[value].id));
        }
        for (reg, value) in [(Some(own), coroutine), (sent, value), (mode, how)] {
            reg.inspect(|&reg| self.write_slot(slot_of(reg), value));
        }
        self.set_state(coroutine, CoroutineState::Running);
        restored
    }

    /// Begins an entry that takes resumptions. It goes on for those, and gives the offset at which the coroutine is
    /// suspended, and the path of any other call.
    pub fn enter_resumption(&mut self) -> (Node, Path<'s>) {
        self.push(Op::Prologue(Prologue { parameter_count: 0, is_variadic: false, needs_new: false }));
        self.graph.extent = self.graph.extent.max(u32::from(Reg::FIRST_PARAMETER.0) + 2);
        let coroutine =
            self.push(Op::Load(Access::I32, Place::Frame(Frame::NEW_TARGET as i32), Region::Volatile));
        let is_resumption = self.test(Comparison::NotEqual, coroutine, 0);
        let call = self.fork(is_resumption);
        let no_call = self.graph.constant(Type::Tagged, Frame::call_word(0, 0), Origin::Engine);
        self.push(Op::Store(
            Access::I64,
            Place::Frame(Frame::ARGUMENT_COUNT as i32),
            Region::Volatile,
            no_call,
        ));
        let coroutine = self.of_payload(ferrite_js_vm::Tag::Object, coroutine);
        self.state.set_slot(Reg::THIS.0.into(), coroutine, true);
        let pc = self.internal_slot(coroutine, Coroutine::PC);
        (self.payload(pc), call)
    }
}
