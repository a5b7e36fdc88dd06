//! Instructions with no inline code, which the interpreter's own paths run, and calls of pure native functions.
//!
//! As a rule every frame is made whole first, and nearly all that was known is forgotten. Work that is declared
//! pure runs [in isolation](helpers::step_in_isolation) instead, which needs only its operands.

use alloc::vec::Vec;
use core::ops::Range;

use ferrite_js_bytecode::{Instruction, Opcode, Reg, Usage};
use ferrite_js_mir::{Access, Comparison};
use ferrite_js_vm::{Frame, Handle, Object, Realm, Root, Tag, helpers};

use super::{Invocation, Lowered, Lowering, Next};
use crate::analysis::switch_entry;
use crate::ir::{ExitId, ExitReason, NativeAddress, Node, Op, Origin, Place, Terminator, Type};
use crate::regions::Region;
use crate::types::Types;

/// The registers that an instruction reads and changes, and where it may jump.
#[derive(Default)]
struct Footprint {
    read: Vec<Range<u32>>,
    changed: Vec<Range<u32>>,
    targets: Vec<u32>,
}

impl Footprint {
    fn of(instruction: Instruction, pc: u32) -> Self {
        let mut footprint = Self::default();
        instruction.for_each_operand(&mut |usage| match usage {
            Usage::Read(range) => footprint.read.push(range),
            Usage::Write(range) => footprint.changed.push(range),
            Usage::Update(range) => {
                footprint.read.push(range.clone());
                footprint.changed.push(range);
            }
            Usage::Call(window) | Usage::CallWithoutThis(window) => {
                footprint.changed.push(window.base.0.into()..u32::MAX)
            }
            Usage::Jump(offset) | Usage::ForwardJump(offset) => footprint.targets.push(offset.from(pc)),
            _ => {}
        });
        if let Instruction::Switch(switch) = instruction {
            footprint.targets.extend((1..switch.count).map(|case| switch_entry(pc, case)));
        }
        footprint
    }
}

impl<'s> Lowering<'_, 's> {
    /// Has the interpreter's path run the instruction.
    pub fn generic(&mut self, instruction: Instruction) -> Next<'s> {
        let (opcode, base, pc) = (instruction.opcode(), self.frame.base, self.current.pc);
        if ends_frame(opcode) {
            self.prepare_unknown_code();
            let result = self.push(Op::StepOut { base, pc });
            if self.frame.inlined.is_some() && is_of_coroutine(opcode) {
                self.state.after_unknown_code(|_| true);
                self.frame.may_be_invalidated = true;
                return Next::Return(self.of_tagged(result, Types::ANY));
            }
            self.graph.finish(self.block, Terminator::Return(result));
            return Next::Ended;
        }
        let Footprint { read, changed, mut targets } = Footprint::of(instruction, pc);
        let is_among = |ranges: &[Range<u32>], slot: u32| {
            slot >= base && ranges.iter().any(|range| range.contains(&(slot - base)))
        };
        let next = if self.may_isolate() && helpers::can_isolate(opcode) {
            // An instruction that jumps may leave its destination as it was.
            self.store_where(|slot| is_among(&read, slot) || is_among(&changed, slot));
            let exit = self.exit_to(pc, ExitReason::Isolation);
            let code = self.embed(self.frame.code);
            let result = self.finish_isolated(Op::IsolatedStep { base, pc, code }, exit);
            self.state.forget_slots(|slot| is_among(&changed, slot));
            self.push(Op::Payload(result))
        } else {
            self.prepare_unknown_code();
            self.state.after_unknown_code(|slot| !is_among(&changed, slot));
            self.push(Op::Step { base, pc })
        };
        if let (Some(types), Some(dst)) = (result_types(opcode), changed.last()) {
            self.assume(Reg(dst.start as u16), types);
        }
        let invalidated = self.exit_to(pc, ExitReason::InvalidatedByStep);
        self.push(Op::InvalidationPoint(invalidated));
        let Some(last) = targets.pop() else { return Next::To(self.current.next_pc) };
        for target in targets {
            let test = self.test(Comparison::NotEqual, next, target);
            self.leave_unless(test, target);
        }
        let test = self.test(Comparison::Equal, next, last);
        Next::Branch { flag: None, test, if_true: last, if_false: self.current.next_pc }
    }

    pub(super) fn may_isolate(&self) -> bool {
        self.current.may_isolate && self.is_in_first_realm()
    }

    /// With no frame under it, a leaf or isolated work is in the engine's first realm.
    pub(super) fn is_in_first_realm(&self) -> bool {
        self.cx.root_value(Root::Realm).as_cell::<Realm>(self.cx) == Some(self.frame.code.realm(self.cx))
    }

    fn finish_isolated(&mut self, op: Op, exit: ExitId) -> Node {
        let result = self.push(op);
        let tag = self.push(Op::TagOf(result));
        let is_done = self.test(Comparison::NotEqual, tag, Tag::Exit as u32);
        self.push(Op::Guard(is_done, exit));
        // It may have made a lazy property.
        self.state.forget_shapes();
        result
    }

    /// Calls a pure native function. Its frame goes above this one, so that the instruction can still be run again.
    pub(super) fn call_in_isolation(
        &mut self,
        call: Invocation,
        target: NativeAddress,
        new_target: Option<Object<'s>>,
    ) -> Lowered<'s> {
        let base = self.frame_end();
        let count = call.arguments.len() as u32;
        self.require_stack(base + u32::from(Reg::FIRST_PARAMETER.0) + count)?;
        let operands = [call.function, call.this].into_iter().chain(call.arguments);
        let values: Vec<Node> = operands.map(|operand| self.tagged(operand)).collect();
        let exit = self.exit_to(self.current.pc, ExitReason::Isolation);
        let word = Frame::call_word(count, new_target.map_or(0, Handle::offset));
        let word = self.graph.constant(Type::Tagged, word, Origin::Heap);
        for (value, slot) in [word].into_iter().chain(values).zip(base + Frame::ARGUMENT_COUNT / 8..) {
            self.push(Op::Store(Access::I64, Place::slot(slot), Region::frame(slot), value));
        }
        let result = self.finish_isolated(Op::IsolatedCall { base, target }, exit);
        if let Some(dst) = call.dst {
            let result =
                self.of_tagged(result, if new_target.is_some() { Types::OBJECT } else { Types::ANY });
            self.write(dst, result);
        }
        let invalidated = self.exit_to(self.current.next_pc, ExitReason::Invalidated);
        self.push(Op::InvalidationPoint(invalidated));
        self.fall_through()
    }
}

/// Whether an instruction with no inline code throws, or returns from its frame.
fn ends_frame(opcode: Opcode) -> bool {
    (!opcode.falls_through() && opcode != Opcode::Jump) || is_of_coroutine(opcode)
}

fn is_of_coroutine(opcode: Opcode) -> bool {
    matches!(opcode, Opcode::StartGenerator | Opcode::Yield | Opcode::Await | Opcode::FinishCoroutine)
}

/// The types that an instruction's result always has.
fn result_types(opcode: Opcode) -> Option<Types> {
    use Opcode::*;
    match opcode {
        NewObject | NewArray | NewClosure | NewRegExp | CreateRest | ToObject => Some(Types::OBJECT),
        InstanceOf | In | Equal | StrictEqual | Less | LessEqual | Greater | GreaterEqual | Not => {
            Some(Types::BOOL)
        }
        Concat | ToString | TypeOf => Some(Types::STRING),
        NewEnv | RenewEnv => Some(Types::CELL),
        _ => None,
    }
}
