//! A variadic function's actual arguments. They end where its frame begins; if it is inlined, each is an operand.

use alloc::vec::Vec;

use ferrite_js_bytecode::{FunctionFlags, Instruction, Reg, opcodes};
use ferrite_js_mir::{Access, BinaryOp, Comparison, Scale};
use ferrite_js_vm::library::Conduct;
use ferrite_js_vm::{Frame, Intrinsic, NativeFunction, RealmSlot, Shape, Tag, Value};

use super::calls::Invocation;
use crate::feedback;
use crate::ir::{Node, Op, Place, Test};
use crate::lower::{Lowered, Lowering, Operand, Unlowered};
use crate::regions::Region;
use crate::types::Types;

impl<'s> Lowering<'_, 's> {
    pub(super) fn argument_instruction(&mut self, instruction: Instruction) -> Option<Lowered<'s>> {
        use Instruction::*;
        Some(match instruction {
            ArgumentCount(op) => self.require_no_object(op.arguments).and_then(|()| {
                let count = match self.frame.inlined {
                    Some(call) => self.constant(Value::int(call.argument_count as i32)),
                    None => {
                        let count = self.actual_count();
                        self.of_payload(Tag::Int, count)
                    }
                };
                self.result(op.dst, count)
            }),
            ArgumentAt(op) => self.argument_at(op),
            CreateRest(op) => {
                let count = self.case().map(|feedback::ArgumentCount(count)| count);
                self.require_count(count).and_then(|()| {
                    let (arguments, skipped) =
                        (self.actual_arguments(count), self.frame.code.parameter_count(self.cx) as usize);
                    let rest = arguments.get(skipped..).unwrap_or(&[]);
                    let array = self.new_array(self.kind_for(rest), rest)?;
                    self.result(op.dst, array)
                })
            }
            CreateArguments(op) => self.create_arguments(op.arguments),
            CallApplyArguments(op) => self.apply_arguments(op),
            ConstructForward(op) => {
                let forwarded = self.seen::<feedback::Construct>().forwarded;
                self.require_count(forwarded).and_then(|()| {
                    let arguments = self.actual_arguments(forwarded);
                    self.construct(op.window, op.window.this(), arguments, op.dst)
                })
            }
            _ => return None,
        })
    }

    /// Guards that `arguments` has not been made an object, which could have been changed.
    fn require_no_object(&mut self, arguments: Reg) -> Result<(), Unlowered> {
        let arguments = self.read(arguments);
        self.guard_types(arguments, Types::EMPTY).map_err(|_| Unlowered::Generic)
    }

    fn actual_count(&mut self) -> Node {
        self.push(Op::Load(Access::I32, Place::Frame(Frame::ARGUMENT_COUNT as i32), Region::Immutable))
    }

    /// Guards that the outermost frame has as many arguments as the case says.
    fn require_count(&mut self, seen: Option<u8>) -> Result<(), Unlowered> {
        if self.frame.inlined.is_none() {
            let expected = seen.ok_or(Unlowered::Generic)?;
            let count = self.actual_count();
            self.require(count, Comparison::Equal, expected.into());
        }
        Ok(())
    }

    /// The outermost frame's `count` has been guarded.
    fn actual_arguments(&mut self, count: Option<u8>) -> Vec<Operand> {
        match self.frame.inlined {
            Some(call) => (self.frame.base - call.argument_count..self.frame.base)
                .map(|slot| self.read_slot(slot))
                .collect(),
            None => (-i32::from(count.unwrap_or(0))..0)
                .map(|slot| self.load(Place::Frame(8 * slot), Region::Settled))
                .collect(),
        }
    }

    fn create_arguments(&mut self, dst: Reg) -> Lowered<'s> {
        let existing = self.read(dst);
        if self.state[existing].types == Types::OBJECT {
            return self.fall_through();
        }
        let feedback::ArgumentCount(count) = self.case().ok_or(Unlowered::Generic)?;
        let is_sloppy =
            self.frame.code.unit(self.cx).header().flags.contains(FunctionFlags::SLOPPY_ARGUMENTS);
        let realm = self.cx.root(self.frame.code.realm(self.cx));
        let slot = if is_sloppy { RealmSlot::SloppyArgumentsShape } else { RealmSlot::StrictArgumentsShape };
        let shape =
            self.cx.root(realm.slot(self.cx, slot).as_cell::<Shape>(self.cx)).ok_or(Unlowered::NotReady)?;
        self.require_no_object(dst)?;
        self.require_count(Some(count))?;
        let values = self.actual_arguments(Some(count));
        let callee = if is_sloppy {
            self.read(Reg::CALLEE)
        } else {
            let thrower = realm.intrinsic(self.cx, Intrinsic::ThrowTypeError)?;
            let thrower = self.constant(thrower.into());
            self.new_list(&[thrower; 2])
        };
        let iterate = realm.intrinsic(self.cx, Intrinsic::ArrayValues)?;
        let slots = [self.constant(Value::int(values.len() as i32)), callee, self.constant(iterate.into())];
        let object = self.new_with_elements(shape, &slots, &values);
        self.result(dst, object)
    }

    fn argument_at(&mut self, op: opcodes::ArgumentAt) -> Lowered<'s> {
        let key = self.read(op.key);
        self.require_no_object(op.arguments)?;
        let count = match self.frame.inlined.map(|call| call.argument_count) {
            Some(count) => {
                let constant =
                    self.state[key].constant.and_then(Value::as_int).filter(|&index| (index as u32) < count);
                if let Some(index) = constant {
                    let argument = self.read_slot(self.frame.base - count + index as u32);
                    return self.result(op.dst, argument);
                }
                self.word(count)
            }
            None => self.actual_count(),
        };
        let index = self.index(key, self.seen())?;
        self.guard(Test(Comparison::Below, index, count));
        let (base, stored) = (self.frame.base, self.frame.inlined.map_or(0, |call| call.argument_count));
        self.store_where(|slot| (base - stored..base).contains(&slot));
        let (outermost, size) = (self.push(Op::FrameOffset), self.binary(BinaryOp::Shl, count, 3));
        let frame = self.binary(BinaryOp::Add, outermost, 8 * base);
        let first = self.push(Op::Binary(BinaryOp::Sub, frame, size));
        let argument = self.load(Place::Indexed(first, index, Scale::Eight), Region::Volatile);
        self.result(op.dst, argument)
    }

    fn apply_arguments(&mut self, op: opcodes::CallApplyArguments) -> Lowered<'s> {
        let window = op.window;
        let [apply, function, this] =
            [window.callee(), window.this(), window.argument(0)].map(|reg| self.read(reg));
        let seen: feedback::ApplyArguments = self.seen();
        let native =
            self.exact(apply, seen.apply)?.as_object().and_then(|object| NativeFunction::of(self.cx, object));
        if native.is_none_or(|native| native.conduct(self.cx) != Conduct::Apply) {
            return Err(Unlowered::Generic);
        }
        self.require_no_object(op.arguments)?;
        self.require_count(seen.forwarded)?;
        let arguments = self.actual_arguments(seen.forwarded);
        self.invoke_indirectly(
            Invocation { function, this, arguments, base: window.base, dst: Some(op.dst) },
            seen.function,
        )
    }
}
