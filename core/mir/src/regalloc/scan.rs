//! The scan through the steps of each block.

use alloc::vec::Vec;

use super::edges::Held;
use super::liveness::{Liveness, Loop};
use super::program::{Hint, Operand, StepData};
use super::slots::Slots;
use super::{
    Allocation, Class, Location, Move, Need, Program, Register, RegisterFile, RegisterSet, Reuse,
    StepAllocation,
};
use crate::bits::refill;
use crate::operand::Span;
use crate::{Function, Value};

/// Added to the distance of a use that comes after the current loop.
const BEYOND_LOOP: u32 = 1 << 24;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct ValueState {
    pub register: Option<Register>,
    /// For a parameter, its register at the top of its block.
    pub register_at_top: Option<Register>,
    /// The next operand that is this value.
    pub next_use: Option<u32>,
    last_step: u32,
}

#[derive(Debug, Default)]
pub(super) struct State {
    pub values: Vec<ValueState>,
    /// The value in each occupied register.
    holders: Vec<Value>,
    pub occupied: RegisterSet,
    /// The occupied registers whose value is nowhere else.
    pub dirty: RegisterSet,
    pub slots: Slots,
    /// For each block that an edge has reached, the part of `held` that is in registers at its top.
    pub entries: Vec<Option<Span>>,
    pub held: Vec<Held>,
    pub pending: Vec<Move>,
    enclosing_loops: Vec<Loop>,
    step: usize,
}

pub(super) struct Scan<'a> {
    pub function: &'a Function,
    pub file: RegisterFile,
    pub program: &'a Program,
    pub liveness: &'a Liveness,
    pub state: &'a mut State,
    pub allocation: &'a mut Allocation,
}

impl<'a> Scan<'a> {
    pub fn run(&mut self) {
        self.reset();
        for (position, block) in self.program.blocks.iter().enumerate() {
            self.enter_block(position);
            for step in block.steps.range() {
                self.state.step = step;
                self.allocate_step(&self.program.steps[step]);
            }
        }
    }

    fn reset(&mut self) {
        let state = &mut *self.state;
        state.values.clear();
        let unplaced = |&next_use| ValueState { next_use, ..ValueState::default() };
        state.values.extend(self.liveness.first_use.iter().map(unplaced));
        state.holders.resize(64, Value(0));
        state.occupied = RegisterSet::EMPTY;
        state.dirty = RegisterSet::EMPTY;
        state.slots.reset(self.function.value_count());
        refill(&mut state.entries, self.program.blocks.len(), None);
        state.entries[0] = Some(Span::default());
        state.held.clear();
        state.enclosing_loops.clear();
        self.allocation.steps.clear();
        self.allocation.edges.clear();
        self.allocation.moves.clear();
        refill(&mut self.allocation.operands, self.program.operands.len(), Location::Scratch);
    }

    fn enter_block(&mut self, position: usize) {
        let block = self.program.blocks[position];
        for register in self.state.occupied.iter() {
            self.release(register);
        }
        for index in self.state.entries[position].expect("a block follows one of its predecessors").range() {
            let Held { register, value, dirty } = self.state.held[index];
            self.assign(register, value, dirty);
        }
        self.state.slots.set_live(self.liveness.live_at_top(self.function, block.block));
        self.state.enclosing_loops.retain(|around| block.steps.start < around.steps.end);
        self.state.enclosing_loops.extend(self.liveness.loops[position]);
    }

    fn allocate_step(&mut self, step: &StepData) {
        let first_move = self.allocation.moves.len();
        let locked = self.place_operands(step);
        let result = step.output.result.map(|value| (value, self.choose_result(step, value, locked)));
        let moves = Span::new(first_move, self.allocation.moves.len());
        for &target in &self.program.edges[step.edges.range()] {
            let moves = self.resolve_edge(target, self.operands(step));
            self.allocation.edges.push(moves);
        }

        let deaths = self.liveness.deaths(self.state.step);
        for &value in deaths.iter().filter(|&&value| Some(value) != step.output.result) {
            if let Some(register) = self.register_of(value) {
                self.release(register);
            }
            if !self.is_constant(value) {
                self.state.slots.free(value);
            }
        }
        let surviving = self.state.occupied;
        if let Some((value, register)) = result.filter(|(value, _)| !deaths.contains(value)) {
            self.assign(register, value, true);
            self.state.slots.define(value, self.class_of(value));
        }
        self.allocation.steps.push(StepAllocation {
            moves,
            result: result.map(|result| result.1),
            surviving,
        });
    }

    /// Gives each operand its location, and returns the registers that the step reads.
    fn place_operands(&mut self, step: &StepData) -> RegisterSet {
        let mut locked = RegisterSet::EMPTY;
        for (position, operand) in step.operands.range().zip(self.operands(step)) {
            let value = &mut self.state.values[operand.value.index()];
            value.next_use = self.liveness.uses[position].next;
            value.last_step = self.state.step as u32;
            if let Some(register) = value.register {
                locked.insert(register);
            }
            if operand.need == Need::Anywhere {
                self.allocation.operands[position] = self.location_of(operand.value);
            }
        }
        self.vacate_clobbers(step, &mut locked);

        // Those that must have a register choose before those that would only like one.
        for is_optional in [false, true] {
            for (position, operand) in step.operands.range().zip(self.operands(step)) {
                let value = operand.value;
                let can_stay = operand.need == Need::RegisterOrSlot && !self.is_constant(value);
                if operand.need == Need::Anywhere || can_stay != is_optional {
                    continue;
                }
                let avoid = locked | step.output.clobbers;
                let is_worth_loading = || !self.dies(value) && self.free(value, avoid).count() > 1;
                if self.register_of(value).is_none() && (!can_stay || is_worth_loading()) {
                    let register = self.take_register(value, avoid);
                    self.copy(value, Location::Register(register));
                    self.assign(register, value, false);
                    locked.insert(register);
                }
                self.allocation.operands[position] = self.location_of(value);
            }
        }
        locked
    }

    /// Empties the registers that a step destroys, into other registers where there are any.
    fn vacate_clobbers(&mut self, step: &StepData, locked: &mut RegisterSet) {
        for register in (self.state.occupied & step.output.clobbers).iter() {
            let value = self.holder(register);
            let is_read_late = self
                .operands(step)
                .iter()
                .any(|operand| operand.value == value && operand.need != Need::Anywhere);
            if self.dies(value) && !is_read_late && !self.is_needed_on_edge(step, value) {
                self.release(register);
                continue;
            }
            match self.free(value, step.output.clobbers).pick(None).filter(|_| !self.is_constant(value)) {
                Some(refuge) => {
                    let dirty = self.state.dirty.contains(register);
                    self.copy(value, Location::Register(refuge));
                    self.release(register);
                    self.assign(refuge, value, dirty);
                    if locked.contains(register) {
                        locked.insert(refuge);
                    }
                }
                None => self.evict(register),
            }
        }
    }

    fn choose_result(&mut self, step: &StepData, result: Value, locked: RegisterSet) -> Register {
        if let Some(fixed) = step.output.fixed {
            return fixed;
        }
        let avoid = locked | step.output.clobbers;
        let wanted = self.hint(result);
        let mut reusable = None;
        for operand in self.operands(step) {
            let may_reuse = match operand.reuse {
                Reuse::Never => false,
                Reuse::IfDead => !self.is_needed_on_edge(step, operand.value),
                Reuse::IfRestored => true,
            };
            if may_reuse && self.dies(operand.value) && self.class_of(operand.value) == self.class_of(result)
            {
                let register = self.register_of(operand.value);
                reusable =
                    if register.is_some() && register == wanted { register } else { reusable.or(register) };
            }
        }
        let is_wanted_free = wanted.is_some_and(|register| self.free(result, avoid).contains(register));
        reusable.filter(|_| !is_wanted_free).unwrap_or_else(|| self.take_register(result, avoid))
    }

    /// A free register for a value, made by eviction if need be.
    fn take_register(&mut self, value: Value, avoid: RegisterSet) -> Register {
        self.free(value, avoid).pick(self.hint(value)).unwrap_or_else(|| {
            let candidates = self.file.of(self.class_of(value)) - avoid;
            let victim = candidates.iter().max_by_key(|&register| {
                let needs_no_store = !self.state.dirty.contains(register);
                u64::from(self.distance_to_use(self.holder(register))) << u32::from(needs_no_store)
            });
            let victim = victim.expect("a step needs no more registers than there are");
            self.evict(victim);
            victim
        })
    }

    /// The number of steps until a value is next read. From hot code, cold uses do not count.
    fn distance_to_use(&self, value: Value) -> u32 {
        let (here, state) = (self.state.step as u32, &self.state.values[value.index()]);
        let is_here_cold = here >= self.liveness.first_cold_step;
        let next = state.next_use.map(|operand| self.liveness.uses[operand as usize].step);
        let next = next.filter(|&next| is_here_cold || next < self.liveness.first_cold_step);
        let mut penalty = 0;
        for around in self.state.enclosing_loops.iter().rev() {
            if next.is_some_and(|next| next < around.steps.end) {
                break;
            }
            if state.last_step >= around.steps.start && self.liveness.sets.is_live_in(around.header, value) {
                return penalty + (around.steps.end - here) + (state.last_step - around.steps.start);
            }
            penalty = BEYOND_LOOP;
        }
        next.map_or(u32::MAX, |next| penalty + next - here)
    }

    fn evict(&mut self, register: Register) {
        if self.state.dirty.contains(register) {
            let value = self.holder(register);
            let home = self.home_of(value);
            self.copy(value, home);
        }
        self.release(register);
    }

    fn copy(&mut self, value: Value, to: Location) {
        let from = self.location_of(value);
        self.allocation.moves.push(Move { from, to, class: self.class_of(value) });
    }

    fn assign(&mut self, register: Register, value: Value, dirty: bool) {
        self.state.holders[register.0 as usize] = value;
        self.state.values[value.index()].register = Some(register);
        self.state.occupied.insert(register);
        if dirty {
            self.state.dirty.insert(register);
        }
    }

    fn release(&mut self, register: Register) {
        let value = self.holder(register);
        self.state.values[value.index()].register = None;
        self.state.occupied.remove(register);
        self.state.dirty.remove(register);
    }

    fn free(&self, value: Value, avoid: RegisterSet) -> RegisterSet {
        self.file.of(self.class_of(value)) - self.state.occupied - avoid
    }

    fn operands(&self, step: &StepData) -> &'a [Operand] {
        &self.program.operands[step.operands.range()]
    }

    fn dies(&self, value: Value) -> bool {
        self.liveness.deaths(self.state.step).contains(&value)
    }

    fn is_needed_on_edge(&self, step: &StepData, value: Value) -> bool {
        self.program.edges[step.edges.range()]
            .iter()
            .any(|&target| self.liveness.sets.is_live_in(target, value))
    }

    pub fn hint(&self, value: Value) -> Option<Register> {
        match self.program.hints[value.index()]? {
            Hint::Register(register) => Some(register),
            Hint::Parameter(parameter) => self.state.values[parameter.index()].register_at_top,
        }
    }

    pub fn holder(&self, register: Register) -> Value {
        self.state.holders[register.0 as usize]
    }

    pub fn register_of(&self, value: Value) -> Option<Register> {
        self.state.values[value.index()].register
    }

    pub fn location_of(&mut self, value: Value) -> Location {
        self.register_of(value).map_or_else(|| self.home_of(value), Location::Register)
    }

    /// Where a value is when it is in no register.
    pub fn home_of(&mut self, value: Value) -> Location {
        if self.is_constant(value) {
            Location::Constant(value)
        } else {
            Location::Slot(self.state.slots.slot(value))
        }
    }

    pub fn is_constant(&self, value: Value) -> bool {
        self.function.as_constant(value).is_some()
    }

    pub fn class_of(&self, value: Value) -> Class {
        Class::of(self.function.type_of(value))
    }
}
