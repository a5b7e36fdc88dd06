//! Edges: fixing what a block expects in registers, and the moves that meet it.

use core::iter;

use super::liveness::Loop;
use super::program::Operand;
use super::scan::Scan;
use super::{Class, Location, Move, Need, Register, RegisterSet, sequence_moves};
use crate::operand::Span;
use crate::{Block, Value};

/// The most registers of a class that are kept free at a loop's header for its temporaries.
const MAX_LOOP_RESERVE: u32 = 4;

/// A value that is in a register at the top of a block.
#[derive(Clone, Copy, Debug)]
pub(super) struct Held {
    pub register: Register,
    pub value: Value,
    /// Whether it may be missing from its slot.
    pub dirty: bool,
}

impl Scan<'_> {
    /// Records the moves from the present state to what `target` expects. The operands are the
    /// arguments for its parameters, if it has any.
    pub fn resolve_edge(&mut self, target: Block, operands: &[Operand]) -> Span {
        let position = self.program.position(target);
        let entry = self.state.entries[position].unwrap_or_else(|| self.fix_entry(target, operands));
        self.state.entries[position] = Some(entry);

        let mut to_store = self.state.dirty;
        for index in entry.range() {
            let Held { register, value, dirty } = self.state.held[index];
            if self.liveness.sets.is_live_in(target, value) {
                self.move_on_edge(value, Location::Register(register));
                if let Some(present) = self.register_of(value).filter(|_| dirty) {
                    to_store.remove(present);
                }
            }
        }
        for register in to_store.iter() {
            let value = self.holder(register);
            if self.liveness.sets.is_live_in(target, value) {
                let home = self.home_of(value);
                self.move_on_edge(value, home);
            }
        }
        for (&parameter, argument) in self.function.parameters(target).iter().zip(operands) {
            if self.liveness.is_used(parameter) {
                let register = self.state.values[parameter.index()].register_at_top;
                let to = register.map_or_else(|| self.home_of(parameter), Location::Register);
                self.move_on_edge(argument.value, to);
            }
        }

        let start = self.allocation.moves.len();
        sequence_moves(&mut self.state.pending, |step| self.allocation.moves.push(step));
        Span::new(start, self.allocation.moves.len())
    }

    fn move_on_edge(&mut self, value: Value, to: Location) {
        let from = self.location_of(value);
        if from != to {
            self.state.pending.push(Move { from, to, class: self.class_of(value) });
        }
    }

    /// Decides what is in registers at the top of a block, changing as little as pays.
    fn fix_entry(&mut self, target: Block, operands: &[Operand]) -> Span {
        let position = self.program.position(target);
        let around = self.liveness.loops[position].as_ref();
        let start = self.state.held.len();
        let mut taken = RegisterSet::EMPTY;
        for register in self.state.occupied.iter() {
            let value = self.holder(register);
            if !self.liveness.sets.is_live_in(target, value) {
                continue;
            }
            let is_crowded = around.is_some_and(|around| self.is_crowded(around, self.class_of(value)));
            let stays = match around {
                Some(around) if around.clobbers.contains(register) => false,
                Some(around) if is_crowded || self.is_constant(value) => self.is_used_in(around, value),
                Some(_) => true,
                None => !(self.is_constant(value) && self.program.blocks[position].cold),
            };
            if stays {
                // What a crowded loop may evict is stored once before it, rather than at each turn.
                self.hold(&mut taken, register, value, self.state.dirty.contains(register) && !is_crowded);
            }
        }
        if !self.function.parameters(target).is_empty() {
            self.place_parameters(target, operands, start, &mut taken);
        }
        if let Some(around) = around {
            self.preload(around, start, &mut taken);
        }
        Span::new(start, self.state.held.len())
    }

    fn place_parameters(
        &mut self,
        target: Block,
        arguments: &[Operand],
        start: usize,
        taken: &mut RegisterSet,
    ) {
        let (function, liveness) = (self.function, self.liveness);
        let around = liveness.loops[self.program.position(target)];
        let clobbers = around.map_or(RegisterSet::EMPTY, |around| around.clobbers);
        let parameters = || {
            function.parameters(target).iter().zip(arguments).filter(|(value, _)| liveness.is_used(**value))
        };

        self.state
            .slots
            .set_live(liveness.sets.live_in(target).filter(|&v| function.as_constant(v).is_none()));
        for (&parameter, argument) in parameters() {
            self.state.slots.define(parameter, self.class_of(parameter));
            if let Some(register) =
                self.register_of(argument.value).filter(|&r| !(*taken | clobbers).contains(r))
            {
                self.hold_parameter(taken, register, parameter);
            }
        }
        for (&parameter, argument) in parameters() {
            if self.state.values[parameter.index()].register_at_top.is_some() {
                continue;
            }
            let class = self.file.of(self.class_of(parameter));
            let wanted = self.register_of(argument.value).or(self.hint(parameter));
            let free = (class - *taken - clobbers).pick(wanted).or((class - *taken).pick(wanted));
            // A loop's parameter is written at each turn, so it has more use for a register than
            // a value that is only read.
            let register = free.or_else(|| {
                let is_invariant = |held: &Held| {
                    class.contains(held.register) && liveness.sets.is_live_in(target, held.value)
                };
                let displaced = around.and(self.state.held[start..].iter().rposition(is_invariant))?;
                Some(self.state.held.swap_remove(start + displaced).register)
            });
            if let Some(register) = register {
                self.hold_parameter(taken, register, parameter);
            }
        }
    }

    /// Loads what a loop reads, constants last, into the registers that it can spare.
    fn preload(&mut self, around: &Loop, start: usize, taken: &mut RegisterSet) {
        let at_top = self.liveness.pressure_at_top(self.function, around.header);
        for constants in [false, true] {
            for value in self.liveness.sets.live_in(around.header) {
                let class = self.class_of(value);
                let temporaries = around.pressure[class as usize] - at_top[class as usize];
                let free = self.file.of(class) - *taken;
                if self.is_constant(value) == constants
                    && free.count() > temporaries.min(MAX_LOOP_RESERVE)
                    && self.is_used_in(around, value)
                    && self.state.held[start..].iter().all(|held| held.value != value)
                    && let Some(register) = (free - around.clobbers).pick(None)
                {
                    self.hold(taken, register, value, false);
                }
            }
        }
    }

    fn hold(&mut self, taken: &mut RegisterSet, register: Register, value: Value, dirty: bool) {
        taken.insert(register);
        self.state.held.push(Held { register, value, dirty });
    }

    fn hold_parameter(&mut self, taken: &mut RegisterSet, register: Register, parameter: Value) {
        self.hold(taken, register, parameter, true);
        self.state.values[parameter.index()].register_at_top = Some(register);
    }

    fn is_crowded(&self, around: &Loop, class: Class) -> bool {
        around.pressure[class as usize] >= (self.file.of(class) - around.clobbers).count()
    }

    /// Whether a loop that the scan has yet to reach does more with a value than pass it on.
    fn is_used_in(&self, around: &Loop, value: Value) -> bool {
        let uses = &self.liveness.uses;
        iter::successors(self.state.values[value.index()].next_use, |&operand| uses[operand as usize].next)
            .map(|operand| (uses[operand as usize].step, self.program.operands[operand as usize].need))
            .take_while(|&(step, _)| step < around.steps.end)
            .any(|(step, need)| step >= around.steps.start && need != Need::Anywhere)
    }
}
