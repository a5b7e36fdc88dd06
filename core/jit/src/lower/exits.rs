//! Making exits from the current state, and keeping count of fuel.

use alloc::vec::Vec;

use ferrite_js_bytecode::Reg;
use ferrite_js_mir::{Access, BinaryOp, Comparison};
use ferrite_js_vm::{Code, Handle};

use super::{Lowering, Operand, Path};
use crate::context::Context;
use crate::ir::{Exit, ExitId, ExitReason, Field, Op, Origin, Place, RemovedObject, Terminator, Test, Type};
use crate::regions::Region;
use crate::types::Types;

impl<'s> Lowering<'_, 's> {
    /// An exit to `pc` of the current frame, with the state as it is now.
    pub fn exit_to(&mut self, pc: u32, reason: ExitReason) -> ExitId {
        let (base, live) = (self.frame.base, self.frame.analysis.live_at(pc));
        let mut slots = Vec::with_capacity(self.state.slots.len());
        let is_needed = |slot: u32| slot < base || self.is_needed(slot - base, live);
        slots.extend(self.state.live_slots().filter(|&(slot, _)| is_needed(slot)));
        let mut exit = Exit {
            allowance: self.state.allowance,
            unpaid_fuel: self.state.unpaid_fuel,
            ..Exit::at(base, pc, reason)
        };
        let mut removed = Vec::new();
        exit.stores.reserve_exact(slots.iter().filter(|(_, known)| !known.is_stored).count());
        for &(slot, known) in slots.iter().filter(|(_, known)| !known.is_stored) {
            match self.state[known.operand].object {
                Some(_) => exit.references.push((slot, position_in(&mut removed, known.operand))),
                None => exit.stores.push((slot, self.pending(known.operand))),
            }
        }
        self.describe_objects(removed, &mut exit);
        if !self.is_optimizing() {
            let types =
                slots.iter().map(|&(slot, known)| (Reg(slot as u16), self.state[known.operand].types));
            let is_telling = |types: Types| types.tag().is_some() || types == Types::DOUBLE;
            exit.context =
                Context::new(types.filter(|&(reg, types)| reg != Reg::CALLEE && is_telling(types)));
        }
        self.graph.add_exit(exit)
    }

    /// The fields of removed objects go in the slots above the frames.
    fn describe_objects(&mut self, mut removed: Vec<Operand>, exit: &mut Exit) {
        let mut free_slot = self.frame_end().max(self.state.slots.len() as u32);
        while let Some(object) =
            removed.get(exit.objects.len()).and_then(|&next| self.state.object(next)).cloned()
        {
            let mut describe = |field: Operand| match self.state[field].object {
                Some(_) => Field::Object(position_in(&mut removed, field)),
                None => {
                    exit.stores.push((free_slot, self.pending(field)));
                    free_slot += 1;
                    Field::Slot(free_slot - 1)
                }
            };
            let fields = object.fields.into_iter().map(&mut describe).collect();
            exit.objects.push(RemovedObject { layout: object.layout, fields });
            self.graph.extent = self.graph.extent.max(free_slot);
        }
    }

    /// Where this instruction's guards go.
    pub(super) fn failure_exit(&mut self) -> ExitId {
        let exit = self
            .current
            .failure_exit
            .unwrap_or_else(|| self.exit_to(self.current.pc, self.current.failure.reason));
        *self.current.failure_exit.insert(exit)
    }

    /// Has the interpreter run this instruction. Ask for it before changing any register.
    pub(super) fn bail_exit(&mut self) -> ExitId {
        let exit = self.current.bail_exit.unwrap_or_else(|| self.exit_to(self.current.pc, ExitReason::Bail));
        *self.current.bail_exit.insert(exit)
    }

    /// Ends the block with an exit.
    pub fn leave(&mut self, pc: u32, reason: ExitReason) {
        let exit = self.exit_to(pc, reason);
        self.graph.finish(self.block, Terminator::Exit(exit));
    }

    /// Goes on if the test holds, and otherwise jumps forward to `target`.
    pub fn leave_unless(&mut self, test: Test, target: u32) {
        if self.is_optimizing() {
            let path = self.fork(test);
            self.side_paths.push((target, path));
        } else {
            let exit = self.exit_to(target, ExitReason::Continue);
            self.push(Op::Guard(test, exit));
        }
    }

    /// Goes on where the test holds, and gives the path where it does not.
    pub fn fork(&mut self, test: Test) -> Path<'s> {
        let (passed, failed) = (self.graph.new_block(), self.graph.new_block());
        self.graph.finish(self.block, Terminator::Branch(test, passed, failed));
        self.block = passed;
        Path { block: failed, state: self.state.clone() }
    }

    /// Spends fuel, and looks at the limits if that is due, before the instruction at `pc`.
    pub fn tick(&mut self, cost: u32, pc: u32) {
        let (cost, allowance) =
            (cost + core::mem::take(&mut self.state.unpaid_fuel), self.state.allowance.take());
        let exit = self.exit_to(pc, ExitReason::Limit);
        match allowance {
            Some(allowance) => self.state.allowance = Some(self.push(Op::Spend { allowance, cost, exit })),
            None => _ = self.push(Op::Tick { cost, exit }),
        }
        self.state.all_facts().for_each(|facts| facts.is_young = false);
    }

    /// Counts a call of the function or else a turn of a loop, and leaves for `pc` when those have run out.
    pub fn count_down(&mut self, pc: u32, is_call: bool) {
        let code = self.graph.constant(Type::Word, self.frame.code.offset().into(), Origin::Heap);
        let place = Place::field(code, if is_call { Code::CALLS_LEFT } else { Code::TURNS_LEFT });
        let left = self.push(Op::Load(Access::I32, place, Region::Volatile));
        let left = self.binary(BinaryOp::Sub, left, 1);
        self.push(Op::Store(Access::I32, place, Region::Volatile, left));
        let (test, exit) =
            (self.test(Comparison::GreaterOrEqual, left, 0), self.exit_to(pc, ExitReason::Hot { is_call }));
        self.push(Op::Guard(test, exit));
    }

    /// Pays what is owed beyond `remaining`, without looking at the limits.
    pub fn pay_fuel(&mut self, remaining: u32) {
        let amount = core::mem::replace(&mut self.state.unpaid_fuel, remaining) - remaining;
        match self.state.allowance {
            _ if amount == 0 => {}
            Some(allowance) => self.state.allowance = Some(self.binary(BinaryOp::Sub, allowance, amount)),
            None => {
                let negative = self.word(amount.wrapping_neg());
                self.push(Op::Deposit(negative));
            }
        }
    }

    /// Makes the engine's count of fuel the only one.
    pub fn settle_fuel(&mut self) {
        self.pay_fuel(0);
        self.return_allowance();
    }

    pub fn return_allowance(&mut self) {
        if let Some(allowance) = self.state.allowance.take() {
            self.push(Op::Deposit(allowance));
        }
    }

    /// Ends the block by returning from the outermost frame.
    pub fn return_value(&mut self, value: Operand) {
        let value = self.tagged(value);
        self.settle_fuel();
        self.graph.finish(self.block, Terminator::Return(value));
    }
}

fn position_in(list: &mut Vec<Operand>, operand: Operand) -> usize {
    list.iter().position(|&listed| listed == operand).unwrap_or_else(|| {
        list.push(operand);
        list.len() - 1
    })
}
