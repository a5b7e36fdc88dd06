//! Generators. A suspended frame is a list of registers, so yielding is some stores, and resuming is some loads
//! followed by the generator's own bytecode, which the optimising tier can inline. A yield stores only the
//! registers that are live and that have changed since they were loaded.

use alloc::vec::Vec;

use ferrite_js_bytecode::{FunctionFlags, Instruction, Op as _, Reg, ResumeMode, opcodes};
use ferrite_js_mir::{Access, Comparison};
use ferrite_js_vm::{Class, Closure, Code, Coroutine, CoroutineState, List, Value};

use super::{CallSite, Target};
use crate::analysis::Live;
use crate::feedback::Resumption;
use crate::ir::{Node, Place, Test};
use crate::lower::{Lowered, Lowering, Next, Operand, Unlowered};
use crate::regions::Region;
use crate::types::Types;

/// A generator with more registers than this is left to the interpreter's paths.
const MAX_REGISTERS: u32 = 96;

/// Where a register is in a generator's list.
fn saved(list: Node, reg: Reg) -> (Place, Region) {
    let index = reg.0 - Reg::CALLEE.0;
    (Place::field(list, List::ITEMS + 8 * u32::from(index)), Region::Variable(index as u8))
}

impl<'s> Lowering<'_, 's> {
    pub(super) fn generator_instruction(&mut self, instruction: Instruction) -> Option<Lowered<'s>> {
        match instruction {
            Instruction::Yield(op) if self.is_small_generator(self.frame.code) => Some(self.suspend(op)),
            Instruction::FinishCoroutine(op)
                if !op.threw && self.is_small_generator(self.frame.code) && !self.is_async() =>
            {
                Some(self.finish_generator(op))
            }
            _ => None,
        }
    }

    fn is_small_generator(&self, code: Code<'_>) -> bool {
        let flags = code.info(self.cx).flags(self.cx);
        flags.contains(FunctionFlags::GENERATOR) && code.frame_size(self.cx) / 8 <= MAX_REGISTERS
    }

    fn is_async(&self) -> bool {
        self.frame.code.info(self.cx).flags(self.cx).contains(FunctionFlags::ASYNC)
    }

    /// The registers after the callee that are in `live`.
    fn registers_in(&self, code: Code<'_>, live: Live) -> Vec<Reg> {
        (Reg::THIS.0..(code.frame_size(self.cx) / 8) as u16)
            .map(Reg)
            .filter(|&reg| live.contains(reg))
            .collect()
    }

    fn saved_registers(&mut self, generator: Operand) -> Operand {
        let list = self.internal_slot(generator, Coroutine::REGISTERS);
        self.refine(list, Types::CELL);
        list
    }

    fn set_state(&mut self, generator: Operand, state: CoroutineState) {
        let state = self.constant(Value::int(state as i32));
        self.set_internal(generator, Coroutine::STATE, state);
    }

    /// What the frame returns. Unless the frame is inlined, it is allocated now, before any effect.
    fn prepare_result(&mut self, result: Operand) -> Operand {
        if self.frame.inlined.is_none() {
            self.materialize(result);
        }
        result
    }

    fn suspend(&mut self, op: opcodes::Yield) -> Lowered<'s> {
        let (generator, value) = (self.read(op.coroutine), self.read(op.src));
        let result =
            if op.is_result || self.is_async() { value } else { self.iterator_result(value, false)? };
        let result = self.prepare_result(result);
        let live = self.frame.analysis.live_at(self.current.next_pc).without(op.dst).without(op.dst.plus(1));
        let mut changed = Vec::new();
        for reg in self.registers_in(self.frame.code, live) {
            let id = self.state.slot(self.slot_of(reg)).map(|known| self.state[known.operand].id);
            if id.is_none_or(|id| !self.frame.restored.contains(&(reg, id))) {
                let value = self.read(reg);
                self.materialize(value);
                changed.push((reg, value));
            }
        }
        let list = self.saved_registers(generator);
        for (reg, value) in changed {
            let (place, region) = saved(self.payload(list), reg);
            self.store_in_heap(list, place, region, value);
        }
        let pc = self.constant(Value::int(self.current.next_pc as i32));
        self.set_internal(generator, Coroutine::PC, pc);
        self.set_state(generator, CoroutineState::SuspendedYield);
        Ok(Next::Return(result))
    }

    fn finish_generator(&mut self, op: opcodes::FinishCoroutine) -> Lowered<'s> {
        let (generator, value) = (self.read(op.coroutine), self.read(op.src));
        let result = self.iterator_result(value, true)?;
        let (result, undefined) = (self.prepare_result(result), self.constant(Value::UNDEFINED));
        self.set_internal(generator, Coroutine::REGISTERS, undefined);
        self.set_state(generator, CoroutineState::Completed);
        Ok(Next::Return(result))
    }

    /// For a call of `next`: guards that the generator is suspended where the case says.
    pub(in crate::lower) fn resumption(
        &mut self,
        generator: Operand,
        seen: Resumption<'s>,
    ) -> Result<Target<'s>, Unlowered> {
        let code = seen.code;
        if !self.is_small_generator(code) {
            return Ok(Target::Unknown);
        }
        self.current.failure.needs_object = false;
        let [state, list, pc] = self.internal_slots(
            generator,
            Class::Generator,
            [Coroutine::STATE, Coroutine::REGISTERS, Coroutine::PC],
        )?;
        let [state, list, pc] = [state, list, pc].map(|slot| self.payload(slot));
        self.require(state, Comparison::BelowOrEqual, CoroutineState::SuspendedYield as u32);
        self.require(pc, Comparison::Equal, seen.pc);
        let closure = self.field(Access::I32, list, List::ITEMS, Region::Settled);
        let (actual, expected) =
            (self.field(Access::I32, closure, Closure::CODE, Region::Settled), self.embed(code));
        self.guard(Test(Comparison::Equal, actual, expected));
        Ok(Target::Generator(seen))
    }

    /// Turns the frame of a call of `next` into the generator's, of whose registers `live` are needed. It gives
    /// the ids of the values that the generator's list still holds.
    pub fn restore_generator(
        &mut self,
        site: &CallSite<'s>,
        at: Resumption<'s>,
        live: Live,
    ) -> Vec<(Reg, u32)> {
        let slot_of = |reg: Reg| site.base + u32::from(reg.0);
        let generator = self.read_slot(slot_of(Reg::THIS));
        let received = match site.argument_count {
            0 => self.constant(Value::UNDEFINED),
            _ => self.read_slot(slot_of(Reg::FIRST_PARAMETER)),
        };
        let bytecode = at.code.unit(self.cx).code();
        let before = |size: usize| &bytecode[at.pc as usize - size..];
        let (own, dst) = if at.has_started {
            let op = opcodes::Yield::decode(before(opcodes::Yield::SIZE));
            (op.coroutine, Some(op.dst))
        } else {
            (opcodes::StartGenerator::decode(before(opcodes::StartGenerator::SIZE)).coroutine, None)
        };
        let live = dst.map_or(live, |dst| live.without(dst).without(dst.plus(1)));
        self.state.slots.truncate(slot_of(Reg::CALLEE) as usize);
        let (list, mut restored) = (self.saved_registers(generator), Vec::new());
        for reg in [Reg::CALLEE].into_iter().chain(self.registers_in(at.code, live)) {
            let (place, region) = saved(self.payload(list), reg);
            let value = if reg == own { generator } else { self.load(place, region) };
            if reg == Reg::CALLEE {
                self.refine(value, Types::OBJECT);
            }
            self.write_slot(slot_of(reg), value);
            restored.push((reg, self.state[value].id));
        }
        if let Some(dst) = dst {
            let mode = self.constant(Value::int(ResumeMode::Next as i32));
            self.write_slot(slot_of(dst), received);
            self.write_slot(slot_of(dst.plus(1)), mode);
        }
        self.set_state(generator, CoroutineState::Running);
        restored
    }
}
