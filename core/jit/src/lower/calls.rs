//! Calls, constructions, accessors and a variadic function's arguments.

use ferrite_js_bytecode::{FunctionKind, Instruction, Reg, Window, opcodes};
use ferrite_js_mir::{Access, BinaryOp, Comparison, Scale};
use ferrite_js_vm::library::Known;
use ferrite_js_vm::{Closure, Frame, Handle, NativeFunction, Object, Tag, Value, Vm};

use super::control::Outcome;
use super::{Lowered, Lowering, Next, Operand, Unlowered};
use crate::context::ValueType;
use crate::ir::{Callee, Node, Op, Place, Test};

/// A site that calls more native functions than this stops telling them apart.
const MAX_NATIVE_ATTEMPTS: u8 = 4;
/// More arguments than this are forwarded by the interpreter's path.
const MAX_FORWARDED: u32 = 8;

impl<'s> Lowering<'_, 's> {
    pub(super) fn call_instruction(&mut self, instruction: Instruction) -> Option<Lowered> {
        use Instruction::*;
        Some(match instruction {
            Call(op) => {
                let this = self.read(op.window.this());
                self.call(op.window, this, op.dst)
            }
            CallPlain(op) => {
                let this = self.constant(Value::UNDEFINED);
                self.call(op.window, this, op.dst)
            }
            New(op) => self.construct(op.window, op.window.callee(), op.dst),
            Construct(op) => self.construct(op.window, op.window.this(), op.dst),
            ConstructResult(op) => self.construct_result(op),
            CallApplyArguments(op) => self.apply_arguments(op),
            ArgumentCount(op) => self.actual_count(op.arguments).and_then(|count| {
                let sample = self.request.frame.argument_count(self.cx);
                let count = self.of_payload(Tag::Int, count, Some(sample.into()));
                self.result(op.dst, count)
            }),
            ArgumentAt(op) => self.argument_at(op),
            _ => return None,
        })
    }

    /// How to reach the callee. A constant closure's code is called with no check.
    fn callee(&mut self, callee: Operand) -> Result<Callee, Unlowered> {
        let facts = *self.facts(callee);
        let closure = facts.sample.and_then(Value::as_object).and_then(|object| Closure::of(self.cx, object));
        if let Some(code) = closure.filter(|_| facts.is_constant).and_then(|closure| closure.code(self.cx)) {
            return Ok(Callee::Code(code.offset()));
        }
        let is_object = self.likely_type(callee)? == ValueType::OBJECT;
        Ok(if is_object { Callee::Object(self.expect(callee, ValueType::OBJECT)?) } else { Callee::Unknown })
    }

    /// Completes the frame at `base` and calls it. With no `dst`, the result is dropped.
    fn finish_call(
        &mut self,
        callee: Callee,
        base: Reg,
        argument_count: u32,
        new_target: Option<Object<'_>>,
        dst: Option<Reg>,
    ) -> Lowered {
        self.store_all();
        let flags = if dst.is_some() { 0 } else { Frame::DISCARD_RESULT };
        let link = Frame::link(self.next_pc, (8 * u32::from(base.0)) | flags);
        let call = u64::from(new_target.map_or(0, Handle::offset)) << 32 | u64::from(argument_count);
        for (word, offset) in [(link, Frame::LINK), (call, Frame::ARGUMENT_COUNT)] {
            let word = self.bits(word);
            self.push(Op::Store(Access::I64, Place::Frame(8 * i32::from(base.0) + offset as i32), word));
        }
        let result = self.push(Op::Call { callee, base });
        self.after_unknown_code(|reg| reg < base);
        if let Some(dst) = dst {
            let result = self.of_tagged(result, None);
            self.write(dst, result);
        }
        self.check_validity(self.next_pc);
        Ok(Next::FallThrough)
    }

    fn call(&mut self, window: Window, this: Operand, dst: Reg) -> Lowered {
        let function = self.read(window.callee());
        let native =
            self.sample(function)?.as_object().and_then(|object| NativeFunction::of(self.cx, object));
        let mut count = window.argument_count;
        let callee =
            match native.filter(|_| self.attempt < MAX_NATIVE_ATTEMPTS).map(|native| native.known(self.cx)) {
                None => self.callee(function)?,
                Some(Known::Call)
                    if self
                        .sample(this)?
                        .as_object()
                        .is_some_and(|target| Closure::of(self.cx, target).is_some()) =>
                {
                    self.pin(function)?;
                    self.require_closure(this)?;
                    let callee = self.callee(this)?;
                    let mut values = alloc::vec![this];
                    values.extend((0..count).map(|index| self.read(window.argument(index))));
                    values.resize_with(values.len().max(2), || self.constant(Value::UNDEFINED));
                    values.iter().for_each(|&value| _ = self.tagged(value));
                    values
                        .into_iter()
                        .zip(0..)
                        .for_each(|(value, index)| self.write(window.callee().plus(index), value));
                    count = count.saturating_sub(1);
                    return self.finish_call(callee, window.base, count.into(), None, Some(dst));
                }
                Some(
                    Known::Call
                    | Known::Apply
                    | Known::GeneratorNext
                    | Known::GeneratorThrow
                    | Known::GeneratorReturn,
                ) => Callee::Unknown,
                Some(known) => {
                    self.pin(function)?;
                    match self.intrinsic(known, this, window) {
                        Err(Unlowered::Generic) => Callee::Native,
                        result => return self.result(dst, result?),
                    }
                }
            };
        self.write(window.this(), this);
        self.finish_call(callee, window.base, count.into(), None, Some(dst))
    }

    fn require_closure(&mut self, operand: Operand) -> Result<(), Unlowered> {
        let object = self.expect(operand, ValueType::OBJECT)?;
        if !self.facts(operand).is_constant {
            let class = self.field(Access::U8, object, Object::CLASS);
            self.require(class, Comparison::Equal, ferrite_js_vm::Class::Closure as u32);
        }
        Ok(())
    }

    /// Guards that the stack reaches the end of a frame at `base`, which may be past this one's own end.
    fn require_stack(&mut self, base: Reg, argument_count: u32) -> Result<(), Unlowered> {
        let size = 8 * (u32::from(base.0) + argument_count) + Frame::HEADER_SIZE;
        if size / 8 > Reg::LIMIT {
            return Err(Unlowered::Generic);
        } else if size > self.code.frame_size(self.cx) {
            let frame = self.push(Op::FrameOffset);
            let (end, limit) = (
                self.binary(BinaryOp::Add, frame, size),
                self.push(Op::Load(Access::I32, Place::Engine(Vm::STACK_LIMIT))),
            );
            self.guard(Test(Comparison::BelowOrEqual, end, limit));
        }
        Ok(())
    }

    /// Calls a getter or a setter in a frame just above this one.
    pub(super) fn call_accessor(
        &mut self,
        function: Object<'s>,
        this: Operand,
        argument: Option<Operand>,
        dst: Option<Reg>,
    ) -> Lowered {
        let base = Reg((self.code.frame_size(self.cx) / 8) as u16);
        self.require_stack(base, 1)?;
        let is_plain_native =
            NativeFunction::of(self.cx, function).is_some_and(|native| native.known(self.cx) == Known::None);
        let function = self.constant(function.into());
        let callee = if is_plain_native { Callee::Native } else { self.callee(function)? };
        for (value, reg) in [function, this].into_iter().chain(argument).zip(Reg::CALLEE.0..) {
            self.store(Place::register(base.plus(reg)), value);
        }
        self.finish_call(callee, base, argument.is_some().into(), None, dst)
    }

    fn construct(&mut self, window: Window, new_target: Reg, dst: Reg) -> Lowered {
        let (function, target) = (self.read(window.callee()), self.read(new_target));
        let (callee, new_target) = (self.sample(function)?.as_object(), self.sample(target)?.as_object());
        let as_closure = |object: Option<Object<'s>>| {
            object.and_then(|object| Closure::of(self.cx, object)).ok_or(Unlowered::Generic)
        };
        let (callee, new_target) = (as_closure(callee)?, as_closure(new_target)?);
        let info = callee.info(self.cx);
        let (is_constructor, is_derived) =
            (info.is_constructor(self.cx), info.kind(self.cx) == FunctionKind::DerivedConstructor);
        let shape = self.cx.root(new_target.instance_shape(self.cx));
        if !is_constructor || (shape.is_none() && !is_derived) {
            return Err(Unlowered::NotReady);
        }
        self.pin(function)?;
        self.pin(target)?;
        let callee = self.callee(function)?;
        let this = match shape.filter(|_| !is_derived) {
            Some(shape) => {
                let holder = self.payload(target);
                let (actual, expected) =
                    (self.field(Access::I32, holder, Closure::INSTANCE_SHAPE), self.embed(shape));
                self.guard(Test(Comparison::Equal, actual, expected));
                self.allocate_object(shape)?
            }
            None => self.constant(Value::EMPTY),
        };
        self.write(window.this(), this);
        self.finish_call(
            callee,
            window.base,
            window.argument_count.into(),
            Some(new_target.object()),
            Some(dst),
        )
    }

    fn construct_result(&mut self, op: opcodes::ConstructResult) -> Lowered {
        let (result, this) = (self.read(op.result), self.read(op.this));
        let object = match self.has_tag(result, Tag::Object, 1)? {
            Outcome::Known(is_object) => self.payload(if is_object { result } else { this }),
            Outcome::Tested(test, _) => {
                let (result, this) = (self.payload(result), self.payload(this));
                self.push(Op::Select(test, result, this))
            }
        };
        let object = self.of_payload(Tag::Object, object, None);
        self.result(op.result, object)
    }

    /// The number of actual arguments, once it is guarded that they have no object.
    fn actual_count(&mut self, arguments: Reg) -> Result<Node, Unlowered> {
        let arguments = self.read(arguments);
        self.expect(arguments, ValueType::EMPTY)?;
        Ok(self.push(Op::Load(Access::I32, Place::Frame(Frame::ARGUMENT_COUNT as i32))))
    }

    fn argument_at(&mut self, op: opcodes::ArgumentAt) -> Lowered {
        let (key, count) = (self.read(op.key), self.actual_count(op.arguments)?);
        let (index, position) = self.index(key)?;
        if position >= self.request.frame.argument_count(self.cx) {
            return Err(Unlowered::Generic);
        }
        self.guard(Test(Comparison::Below, index, count));
        // The actual arguments end where this frame begins.
        let (frame, size) = (self.push(Op::FrameOffset), self.binary(BinaryOp::Shl, count, 3));
        let first = self.push(Op::Binary(BinaryOp::Sub, frame, size));
        let argument = self.load(Place::Indexed(first, index, Scale::Eight), None);
        self.result(op.dst, argument)
    }

    fn apply_arguments(&mut self, op: opcodes::CallApplyArguments) -> Lowered {
        let window = op.window;
        let (apply, function, this) =
            (self.read(window.callee()), self.read(window.this()), self.read(window.argument(0)));
        let native = self.sample(apply)?.as_object().and_then(|object| NativeFunction::of(self.cx, object));
        let is_closure =
            self.sample(function)?.as_object().is_some_and(|target| Closure::of(self.cx, target).is_some());
        let count = self.request.frame.argument_count(self.cx);
        if native.is_none_or(|native| native.known(self.cx) != Known::Apply)
            || !is_closure
            || count > MAX_FORWARDED
        {
            return Err(Unlowered::Generic);
        }
        self.pin(apply)?;
        self.require_closure(function)?;
        let actual = self.actual_count(op.arguments)?;
        self.require(actual, Comparison::Equal, count);
        self.require_stack(window.base, count)?;
        let callee = self.callee(function)?;
        self.tagged(this);
        self.write(window.callee(), function);
        self.write(window.this(), this);
        self.store_all();
        for index in 0..count {
            let argument = self.load(Place::Frame(-8 * (count - index) as i32), None);
            self.store(Place::register(window.argument(index as u16)), argument);
        }
        self.finish_call(callee, window.base, count, None, Some(op.dst))
    }
}
