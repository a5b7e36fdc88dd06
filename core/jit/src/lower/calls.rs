//! Calls, constructions and accessors. Each works out its target and writes the callee's frame into the
//! state; whether that is then called or inlined is up to the driver.

use alloc::vec::Vec;

use ferrite_js_bytecode::{FunctionKind, Instruction, Reg, Window, opcodes};
use ferrite_js_mir::{Access, BinaryOp, Comparison};
use ferrite_js_vm::library::Known;
use ferrite_js_vm::{
    BoundFunction, Class, Closure, Code, Frame, FunctionInfo, Handle, NativeFunction, Object, Tag, Value, Vm,
};

use super::guards::Outcome;
use super::{Lowered, Lowering, Next, Operand, Resumption, Unlowered};
use crate::ir::{Callee, ExitReason, Layout, Op, Place, Region, Test};
use crate::profile::{Case, Detail, Hint, Way};
use crate::types::Types;

/// A bound function with more arguments than this is called by the interpreter's path.
const MAX_BOUND_ARGUMENTS: u32 = 8;

#[derive(Clone, Copy)]
pub enum Target<'s> {
    Code(Code<'s>),
    /// A native function that the engine does not redirect.
    Native,
    /// `next`, on a suspended generator.
    Generator(Resumption<'s>),
    Unknown,
}

/// A call whose frame has been written.
pub struct CallSite<'s> {
    pub target: Target<'s>,
    /// The frame's first slot.
    pub base: u32,
    pub argument_count: u32,
    pub new_target: Option<Object<'s>>,
    /// With none, the result is dropped.
    pub dst: Option<Reg>,
}

/// A call whose frame is yet to be written, at the register `base`.
pub struct Invocation {
    pub function: Operand,
    pub this: Operand,
    pub arguments: Vec<Operand>,
    pub base: Reg,
    pub dst: Option<Reg>,
}

impl<'s> Lowering<'_, 's> {
    pub(super) fn call_instruction(&mut self, instruction: Instruction) -> Option<Lowered<'s>> {
        use Instruction::*;
        Some(match instruction {
            Call(op) => {
                let (this, arguments) = (self.read(op.window.this()), self.arguments_in(op.window));
                self.call(op.window, this, arguments, op.dst)
            }
            CallPlain(op) => {
                let (this, arguments) = (self.constant(Value::UNDEFINED), self.arguments_in(op.window));
                self.call(op.window, this, arguments, op.dst)
            }
            CallSpread(op) => {
                let (this, list) = (self.read(op.window.this()), self.read(op.window.argument(0)));
                let arguments = self.virtual_elements(list).map(<[_]>::to_vec).ok_or(Unlowered::Generic);
                arguments.and_then(|arguments| self.call(op.window, this, arguments, op.dst))
            }
            New(op) => {
                let arguments = self.arguments_in(op.window);
                self.construct(op.window, op.window.callee(), arguments, op.dst)
            }
            Construct(op) => {
                let arguments = self.arguments_in(op.window);
                self.construct(op.window, op.window.this(), arguments, op.dst)
            }
            ConstructResult(op) => self.construct_result(op),
            _ => return None,
        })
    }

    fn arguments_in(&mut self, window: Window) -> Vec<Operand> {
        (0..window.argument_count).map(|index| self.read(window.argument(index))).collect()
    }

    fn call(&mut self, window: Window, this: Operand, arguments: Vec<Operand>, dst: Reg) -> Lowered<'s> {
        let function = self.read(window.callee());
        self.invoke(Invocation { function, this, arguments, base: window.base, dst: Some(dst) })
    }

    /// Guards that a callee is what the first hint says, unless more is known, and gives its code if it has any.
    fn resolve(&mut self, function: Operand) -> Result<Option<Code<'s>>, Unlowered> {
        let hint = self.hint(0);
        if let Some(object) = self.state.object(function) {
            let Layout::Closure { info, .. } = object.layout else { return Err(Unlowered::Generic) };
            return Ok(self.cx.root(self.kept::<FunctionInfo>(info).code(self.cx)));
        }
        let closure = (hint.detail == Detail::OnlyClosure).then(|| self.hinted::<Closure>(hint));
        let is_only = closure
            .is_some_and(|closure| self.is_optimizing() && closure.info(self.cx).closure_count(self.cx) == 1);
        if self.state[function].constant.is_some() || hint.detail == Detail::Exact || is_only {
            if self.state[function].constant.is_none() {
                self.expect_object(function)?;
            }
            let closure =
                self.exact(function, 0)?.as_object().and_then(|object| Closure::of(self.cx, object));
            return Ok(self.cx.root(closure.and_then(|closure| closure.code(self.cx))));
        }
        let code = match hint.detail {
            Detail::Code => Some(self.hinted(hint)),
            _ => self.cx.root(closure.and_then(|closure| closure.code(self.cx))),
        };
        if let Some(code) = code {
            let object = self.require_closure(function)?;
            let (actual, expected) =
                (self.field(Access::I32, object, Closure::CODE, Region::Settled), self.embed(code));
            self.guard(Test(Comparison::Equal, actual, expected));
        }
        Ok(code)
    }

    fn require_closure(&mut self, function: Operand) -> Result<crate::ir::Node, Unlowered> {
        let (object, is_closure) =
            (self.expect_object(function)?, self.class_test(function, Comparison::Equal, Class::Closure));
        self.require_outcome(is_closure).map(|()| object)
    }

    fn invoke(&mut self, call: Invocation) -> Lowered<'s> {
        if let Some(code) = self.resolve(call.function)? {
            return self.write_frame(call, Target::Code(code), None);
        }
        let constant = self.state[call.function].constant.and_then(Value::as_object);
        if let Some(bound) = constant.and_then(|object| BoundFunction::of(self.cx, object)) {
            return self.invoke_bound(call, bound);
        }
        let Some(native) = constant.and_then(|object| NativeFunction::of(self.cx, object)) else {
            return self.write_frame(call, Target::Unknown, None);
        };
        let Invocation { this, ref arguments, .. } = call;
        let list = arguments.get(1).and_then(|&list| self.virtual_elements(list));
        let forwarded = match native.known(self.cx) {
            Known::Call => arguments.get(1..).unwrap_or(&[]).to_vec(),
            Known::Apply if list.is_some() => list.unwrap_or(&[]).to_vec(),
            Known::GeneratorNext
                if self.hint(0).cell == native.offset() && self.hint(1).detail == Detail::Code =>
            {
                let target = self.resumption(this)?;
                return self.write_frame(call, target, None);
            }
            Known::Apply | Known::GeneratorNext | Known::GeneratorThrow | Known::GeneratorReturn => {
                return self.write_frame(call, Target::Unknown, None);
            }
            known => {
                // The case is of this function only if the profile has seen it here.
                let has_case = self.hint(0).cell == native.offset() && self.case.way != Way::Other;
                if self.hint(0).cell != native.offset() && self.failure.has_next_case && !self.failure.is_open
                {
                    return Err(Unlowered::Impossible);
                }
                let is_own = native.object().own_realm(self.cx) == Some(self.frame.code.realm(self.cx));
                let inlined = if has_case && is_own {
                    self.intrinsic(known, this, arguments)
                } else {
                    Err(Unlowered::Generic)
                };
                return match (inlined, call.dst) {
                    (Err(Unlowered::Generic), _) => self.write_frame(call, Target::Native, None),
                    (result, Some(dst)) => self.result(dst, result?),
                    (result, None) => result.and(self.fall_through()),
                };
            }
        };
        let receiver = arguments.first().copied().unwrap_or_else(|| self.constant(Value::UNDEFINED));
        if self.hint(0).cell != native.offset() {
            self.case = Case::default();
        }
        self.invoke_indirectly(Invocation { function: this, this: receiver, arguments: forwarded, ..call })
    }

    /// Makes a call that `call` or `apply` would, of the function that the second hint is about.
    pub(super) fn invoke_indirectly(&mut self, call: Invocation) -> Lowered<'s> {
        self.case = Case {
            hints: [self.hint(1), Hint::default(), Hint::default()],
            way: Way::Other,
            ..Case::default()
        };
        self.failure.needs_object = false;
        if self.hint(0).detail == Detail::None && self.state[call.function].constant.is_none() {
            // What is not callable gets another message from them.
            self.guard_types(call.function, Types::OBJECT).map_err(|_| Unlowered::Generic)?;
            let is_callable = self.class_test(call.function, Comparison::AboveOrEqual, Class::CallableProxy);
            self.require_outcome(is_callable).map_err(|_| Unlowered::Generic)?;
        }
        let constant = self.state[call.function].constant;
        let is_callable = constant.is_none_or(|function| function.is_callable(self.cx));
        let hinted = (self.hint(0).detail == Detail::Exact).then(|| self.hinted::<Object>(self.hint(0)));
        if !is_callable || hinted.is_some_and(|function| !function.is_callable(self.cx)) {
            return Err(Unlowered::Generic);
        }
        self.invoke(call)
    }

    fn invoke_bound(&mut self, call: Invocation, bound: BoundFunction<'s>) -> Lowered<'s> {
        let (target, list) = (self.cx.root(bound.target(self.cx)), self.cx.root(bound.arguments(self.cx)));
        let code = self.cx.root(Closure::of(self.cx, target).and_then(|closure| closure.code(self.cx)));
        let Some(code) = code.filter(|_| list.len(self.cx) <= MAX_BOUND_ARGUMENTS) else {
            return self.write_frame(call, Target::Unknown, None);
        };
        let mut arguments: Vec<_> =
            (0..list.len(self.cx)).map(|index| self.constant(list.get(self.cx, index))).collect();
        arguments.extend(&call.arguments);
        let (function, this) =
            (self.constant(target.into()), self.constant(self.cx.root(bound.this(self.cx))));
        self.state.debt += 1;
        self.write_frame(Invocation { function, this, arguments, ..call }, Target::Code(code), None)
    }

    /// Calls a getter or a setter in a frame just above this one.
    pub(super) fn call_accessor(
        &mut self,
        function: Object<'s>,
        this: Operand,
        argument: Option<Operand>,
        dst: Option<Reg>,
    ) -> Lowered<'s> {
        let known = NativeFunction::of(self.cx, function).map(|native| native.known(self.cx));
        let is_typed = self.known_shape(this).is_some_and(|shape| shape.class(self.cx) == Class::TypedArray);
        if let (Some(Known::TypedArrayLength), Some(dst), true) = (known, dst, is_typed) {
            let array = self.payload(this);
            let len = self.typed_len(array);
            self.require(len, Comparison::NotEqual, 0);
            let len = self.of_payload(Tag::Int, len);
            return self.result(dst, len);
        }
        let (function, base) =
            (self.constant(function.into()), Reg((self.frame_end() - self.frame.base) as u16));
        self.case = Case::default();
        self.invoke(Invocation { function, this, arguments: argument.into_iter().collect(), base, dst })
    }

    pub(super) fn construct(
        &mut self,
        window: Window,
        new_target: Reg,
        arguments: Vec<Operand>,
        dst: Reg,
    ) -> Lowered<'s> {
        let (function, target) = (self.read(window.callee()), self.read(new_target));
        let (callee, new_target) = (self.exact(function, 0)?, self.exact(target, 1)?);
        if let Some(native) =
            callee.as_constructor(self.cx).and_then(|object| NativeFunction::of(self.cx, object))
        {
            let is_own = native.object().own_realm(self.cx) == Some(self.frame.code.realm(self.cx));
            if native.known(self.cx) == Known::ArrayConstructor
                && arguments.is_empty()
                && callee == new_target
                && is_own
            {
                return self
                    .new_array(ferrite_js_vm::ElementsKind::INT32, &[])
                    .and_then(|array| self.result(dst, array));
            }
            let call = Invocation {
                function,
                this: self.constant(Value::EMPTY),
                arguments,
                base: window.base,
                dst: Some(dst),
            };
            return self.write_frame(
                call,
                Target::Native,
                Some(new_target.as_object().ok_or(Unlowered::Generic)?),
            );
        }
        let as_closure = |value: Value<'s>| {
            value.as_object().and_then(|object| Closure::of(self.cx, object)).ok_or(Unlowered::Generic)
        };
        let (callee, new_target) = (as_closure(callee)?, as_closure(new_target)?);
        let info = callee.info(self.cx);
        let (is_constructor, kind) = (info.is_constructor(self.cx), info.kind(self.cx));
        let code =
            self.cx.root(callee.code(self.cx)).filter(|_| is_constructor).ok_or(Unlowered::NotReady)?;
        let this = if kind == FunctionKind::DerivedConstructor {
            self.constant(Value::EMPTY)
        } else {
            let shape = self.cx.root(new_target.instance_shape(self.cx)).ok_or(Unlowered::NotReady)?;
            let holder = self.payload(target);
            let actual = self.field(Access::I32, holder, Closure::INSTANCE_SHAPE, Region::Settled);
            let expected = self.embed(shape);
            self.guard(Test(Comparison::Equal, actual, expected));
            self.new_object(shape, Vec::new())?
        };
        let call = Invocation { function, this, arguments, base: window.base, dst: Some(dst) };
        self.write_frame(call, Target::Code(code), Some(new_target.object()))
    }

    fn construct_result(&mut self, op: opcodes::ConstructResult) -> Lowered<'s> {
        let (result, this) = (self.read(op.result), self.read(op.this));
        let object = match self.has_types(result, Types::OBJECT) {
            Outcome::Known(true) => result,
            Outcome::Known(false) if self.state[this].types == Types::OBJECT => this,
            Outcome::Known(false) => {
                let this = self.payload(this);
                self.of_payload(Tag::Object, this)
            }
            Outcome::Tested(test) => {
                let (result, this) = (self.payload(result), self.payload(this));
                let chosen = self.push(Op::Select(test, result, this));
                self.of_payload(Tag::Object, chosen)
            }
        };
        self.result(op.result, object)
    }

    /// Makes sure that the stack reaches to just before the slot `end`.
    fn require_stack(&mut self, end: u32) -> Result<(), Unlowered> {
        if end - self.frame.base > Reg::LIMIT {
            return Err(Unlowered::Generic);
        } else if self.is_optimizing() {
            self.graph.extent = self.graph.extent.max(end);
        } else if end > self.frame_end() {
            let (frame, exit) = (self.push(Op::FrameOffset), self.bail_exit());
            let end = self.binary(BinaryOp::Add, frame, 8 * end);
            let limit = self.push(Op::Load(Access::I32, Place::Engine(Vm::STACK_LIMIT), Region::Volatile));
            self.push(Op::Guard(Test(Comparison::BelowOrEqual, end, limit), exit));
        }
        Ok(())
    }

    /// Writes the two words that start the frame at slot `base`. They read as doubles, but have no type here.
    pub fn write_header(
        &mut self,
        base: u32,
        dst: Option<Reg>,
        argument_count: u32,
        new_target: Option<Object<'_>>,
    ) {
        let flags = if dst.is_some() { 0 } else { Frame::DISCARD_RESULT };
        let link = Frame::link(self.next_pc, (8 * (base - self.frame.base)) | flags);
        let call = u64::from(new_target.map_or(0, Handle::offset)) << 32 | u64::from(argument_count);
        for (bits, slot) in [link, call].into_iter().zip(base..) {
            let (constant, facts) = (Some(Frame::header_value(bits)), self.new_facts(Types::empty()));
            let word = self.state.add(super::Facts { constant, ..facts });
            self.write_slot(slot, word);
        }
    }

    fn write_frame(
        &mut self,
        call: Invocation,
        target: Target<'s>,
        new_target: Option<Object<'s>>,
    ) -> Lowered<'s> {
        let (base, argument_count) = (self.slot_of(call.base), call.arguments.len() as u32);
        self.require_stack(base + u32::from(Reg::FIRST_PARAMETER.0) + argument_count)?;
        if !self.state.objects.is_empty() {
            self.bail_exit();
        }
        let (analysis, unit) = (&self.frame.analysis, self.frame.code.unit(self.cx));
        let mut live = analysis.live_at(self.next_pc);
        live = call.dst.map_or(live, |dst| live.without(dst));
        live = unit
            .handler_at(self.pc)
            .map_or(live, |handler| live.union(analysis.live_at(handler.target).without(handler.register)));
        let values = [call.function, call.this].into_iter().chain(call.arguments);
        let callee = base + u32::from(Reg::CALLEE.0);
        for slot in self.frame.base..self.state.slots.len() as u32 {
            let is_kept = if slot < base {
                self.is_needed(slot - self.frame.base, live)
            } else {
                slot < callee + 2 + argument_count
            };
            self.state.slots[slot as usize].take_if(|_| !is_kept);
        }
        self.write_header(base, call.dst, argument_count, new_target);
        values.zip(callee..).for_each(|(value, slot)| self.write_slot(slot, value));
        Ok(Next::Call(CallSite { target, base, argument_count, new_target, dst: call.dst }))
    }

    /// Calls a frame for real, and goes on after the instruction.
    pub fn make_call(&mut self, site: &CallSite<'s>) {
        self.prepare_unknown_code();
        let callee = match site.target {
            Target::Code(code) => Callee::Code(self.embed(code)),
            Target::Native => Callee::Native,
            Target::Generator(_) | Target::Unknown => {
                let function = self.read_slot(site.base + u32::from(Reg::CALLEE.0));
                let none = self.word(0);
                Callee::Object(match self.has_types(function, Types::OBJECT) {
                    Outcome::Known(false) => none,
                    Outcome::Known(true) => self.payload(function),
                    Outcome::Tested(test) => {
                        let object = self.payload(function);
                        self.push(Op::Select(test, object, none))
                    }
                })
            }
        };
        let result = self.push(Op::Call { callee, base: site.base });
        self.state.after_unknown_code(|slot| slot < site.base);
        if let Some(dst) = site.dst {
            let result = self.of_tagged(result, Types::ANY);
            self.write(dst, result);
            if !self.is_optimizing() && self.frame.analysis.live_at(self.next_pc).contains(dst) {
                // The fragment ends here, and each of its two exits would otherwise store it.
                self.store_where(|_| true);
            }
        }
        let exit = self.exit_to(self.next_pc, ExitReason::Invalidated);
        self.push(Op::InvalidationPoint(exit));
    }
}
