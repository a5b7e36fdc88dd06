//! Calls, constructions and accessors. Each works out its target and writes the callee's frame into the
//! state; whether that is then called or inlined is up to the driver.

use alloc::vec::Vec;

use ferrite_js_bytecode::{FunctionKind, Instruction, Reg, Window, opcodes};
use ferrite_js_mir::{Access, BinaryOp, Comparison};
use ferrite_js_vm::library::Conduct;
use ferrite_js_vm::{
    BoundFunction, Class, Closure, Code, Frame, FunctionInfo, Handle, List, NativeFunction, Object, Tag,
    Value, Vm,
};

use crate::feedback::{self, CallDetail, MAX_BOUND_ARGUMENTS, Resumption, Usage};
use crate::ir::{Callee, ExitReason, Layout, NativeAddress, Op, Place, Test};
use crate::lower::guards::Outcome;
use crate::lower::{IntrinsicFunction, Lowered, Lowering, Next, Operand, Unlowered};
use crate::regions::Region;
use crate::types::Types;

#[derive(Clone, Copy)]
pub enum Target<'s> {
    Code(Code<'s>),
    /// A native function that the engine does not redirect.
    Native(NativeAddress),
    /// `next` with the arguments of a resumption, and where the generator has been guarded to be suspended.
    Generator(Option<Resumption<'s>>),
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
        self.invoke(Invocation { function, this, arguments, base: window.base, dst: Some(dst) }, self.seen())
    }

    /// Guards that a callee is what was seen, unless more is known, and gives its code if it has any.
    fn resolve(
        &mut self,
        function: Operand,
        seen: feedback::Callee<'s>,
    ) -> Result<Option<Code<'s>>, Unlowered> {
        if let Some(object) = self.state.object(function) {
            let Layout::Closure { info, .. } = object.layout else { return Err(Unlowered::Generic) };
            return Ok(self.cx.root(self.kept::<FunctionInfo>(info).code(self.cx)));
        }
        let exact = match seen {
            feedback::Callee::OnlyClosure(closure, _) if self.is_optimizing() => {
                Some(closure.object()).filter(|_| closure.info(self.cx).closure_count(self.cx) == 1)
            }
            _ => seen.exact(),
        };
        if self.state[function].constant.is_some() || exact.is_some() {
            if self.state[function].constant.is_none() {
                self.expect_object(function)?;
            }
            let closure =
                self.exact(function, exact)?.as_object().and_then(|object| Closure::of(self.cx, object));
            return Ok(self.cx.root(closure.and_then(|closure| closure.code(self.cx))));
        }
        let code = seen.code();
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

    fn invoke(&mut self, call: Invocation, seen: feedback::Call<'s>) -> Lowered<'s> {
        if let (feedback::Callee::Bound(None, code, count), None) =
            (seen.callee, self.state[call.function].constant)
        {
            return self.invoke_any_bound(call, code, count);
        } else if let Some(code) = self.resolve(call.function, seen.callee)? {
            return self.write_frame(call, Target::Code(code), None);
        }
        let constant = self.state[call.function].constant.and_then(Value::as_object);
        if let Some(bound) = constant.and_then(|object| BoundFunction::of(self.cx, object)) {
            return self.invoke_bound(call, bound);
        }
        let Some(native) = constant.and_then(|object| NativeFunction::of(self.cx, object)) else {
            return self.write_frame(call, Target::Unknown, None);
        };
        // The case says nothing of a function that the profile has not seen here.
        let was_seen = seen.callee.exact() == Some(native.object());
        let detail = if was_seen { seen.detail } else { CallDetail::None };
        let (mut call, mut conduct) = (call, native.conduct(self.cx));
        if let (Conduct::ReflectApply, &[function, this, list]) = (conduct, &call.arguments[..])
            && self.virtual_elements(list).is_some()
        {
            (call.this, call.arguments, conduct) = (function, Vec::from([this, list]), Conduct::Apply);
        }
        let list = call.arguments.get(1).and_then(|&list| self.virtual_elements(list));
        let forwarded = match (conduct, list, detail) {
            (Conduct::Call, ..) => call.arguments.get(1..).unwrap_or(&[]).to_vec(),
            (Conduct::Apply, Some(list), _) => list.to_vec(),
            (Conduct::GeneratorNext, _, CallDetail::Resumes(place)) => {
                return self.call_next(call, Some(place));
            }
            (Conduct::GeneratorNext, ..) => return self.call_next(call, None),
            (Conduct::Any | Conduct::Pure | Conduct::IteratorNext | Conduct::Identity, ..) => {
                let failure = self.current.failure;
                if !was_seen && failure.has_next_case && !failure.has_fallback {
                    return Err(Unlowered::Impossible);
                }
                let usage = if let CallDetail::Intrinsic(usage) = detail { Some(usage) } else { None };
                let intrinsic = usage.and_then(|_| IntrinsicFunction::called_as(self.cx, native));
                return self.invoke_native(call, native, intrinsic.zip(usage), None);
            }
            _ => return self.write_frame(call, Target::Unknown, None),
        };
        let this = call.arguments.first().copied().unwrap_or_else(|| self.constant(Value::UNDEFINED));
        let function =
            if let CallDetail::Forwards(callee) = detail { callee } else { feedback::Callee::Unknown };
        self.invoke_indirectly(
            Invocation { function: call.this, this, arguments: forwarded, ..call },
            function,
        )
    }

    /// Calls a native function that the engine does not redirect, in the cheapest way that it has.
    fn invoke_native(
        &mut self,
        call: Invocation,
        native: NativeFunction<'s>,
        intrinsic: Option<(&'static IntrinsicFunction, Usage)>,
        new_target: Option<Object<'s>>,
    ) -> Lowered<'s> {
        let is_plain = native.realm(self.cx) == self.frame.code.realm(self.cx)
            && new_target.is_none_or(|target| target == native.object());
        if let Some((intrinsic, usage)) = intrinsic.filter(|_| is_plain) {
            match (self.intrinsic(intrinsic, call.this, &call.arguments, usage), call.dst) {
                (Err(Unlowered::Generic), _) => {}
                (result, Some(dst)) => return self.result(dst, result?),
                (result, None) => return result.and(self.fall_through()),
            }
        }
        let address = NativeAddress::of(native.target(self.cx));
        if is_plain && native.conduct(self.cx) == Conduct::Pure && self.may_isolate() {
            return self.call_in_isolation(call, address, new_target);
        }
        self.write_frame(call, Target::Native(address), new_target)
    }

    /// Makes a call that `call` or `apply` would.
    pub(in crate::lower) fn invoke_indirectly(
        &mut self,
        call: Invocation,
        seen: feedback::Callee<'s>,
    ) -> Lowered<'s> {
        self.current.failure.needs_object = false;
        if seen == feedback::Callee::Unknown && self.state[call.function].constant.is_none() {
            // What is not callable gets another message from them.
            self.guard_types(call.function, Types::OBJECT).map_err(|_| Unlowered::Generic)?;
            let is_callable = self.class_test(call.function, Comparison::AboveOrEqual, Class::CallableProxy);
            self.require_outcome(is_callable).map_err(|_| Unlowered::Generic)?;
        }
        let constant = self.state[call.function].constant;
        let is_callable = constant.is_none_or(|function| function.is_callable(self.cx));
        if !is_callable || seen.exact().is_some_and(|function| !function.is_callable(self.cx)) {
            return Err(Unlowered::Generic);
        }
        self.invoke(call, feedback::Call { callee: seen, detail: CallDetail::None })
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
        self.state.unpaid_fuel += 1;
        self.write_frame(Invocation { function, this, arguments, ..call }, Target::Code(code), None)
    }

    /// Calls a function that is guarded to be bound to a closure with this code, and to `count` arguments.
    fn invoke_any_bound(&mut self, call: Invocation, code: Code<'s>, count: u8) -> Lowered<'s> {
        let slots = [BoundFunction::TARGET, BoundFunction::THIS, BoundFunction::ARGUMENTS];
        let [function, this, list] = self.internal_slots(call.function, Class::BoundFunction, slots)?;
        self.refine(function, Types::OBJECT);
        self.resolve(function, feedback::Callee::Code(code))?;
        let list = self.payload(list);
        let len = self.field(Access::I32, list, List::LEN, Region::Settled);
        self.require(len, Comparison::Equal, count.into());
        let bound = |index| self.load(Place::field(list, List::ITEMS + 8 * index), Region::Settled);
        let arguments = (0..u32::from(count)).map(bound).chain(call.arguments.iter().copied()).collect();
        self.state.unpaid_fuel += 1;
        self.write_frame(Invocation { function, this, arguments, ..call }, Target::Code(code), None)
    }

    /// Calls a getter or a setter in a frame just above this one.
    pub(in crate::lower) fn call_accessor(
        &mut self,
        function: Operand,
        callee: feedback::Callee<'s>,
        this: Operand,
        argument: Option<Operand>,
        dst: Option<Reg>,
    ) -> Lowered<'s> {
        let base = Reg((self.frame_end() - self.frame.base) as u16);
        let arguments = argument.into_iter().collect();
        let call = Invocation { function, this, arguments, base, dst };
        self.current.failure.needs_object = false;
        let detail = CallDetail::Intrinsic(Usage::Nothing(()));
        self.invoke(call, feedback::Call { callee, detail })
    }

    pub(in crate::lower) fn construct(
        &mut self,
        window: Window,
        new_target: Reg,
        arguments: Vec<Operand>,
        dst: Reg,
    ) -> Lowered<'s> {
        let (function, target) = (self.read(window.callee()), self.read(new_target));
        let seen: feedback::Construct = self.seen();
        let (callee, new_target) = (self.exact(function, seen.callee)?, self.exact(target, seen.new_target)?);
        if let Some(native) =
            callee.as_constructor(self.cx).and_then(|object| NativeFunction::of(self.cx, object))
        {
            let new_target = new_target.as_object().ok_or(Unlowered::Generic)?;
            let this = self.constant(Value::EMPTY);
            let call = Invocation { function, this, arguments, base: window.base, dst: Some(dst) };
            let intrinsic = IntrinsicFunction::constructed_as(self.cx, native).zip(Some(Usage::Nothing(())));
            return self.invoke_native(call, native, intrinsic, Some(new_target));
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
    pub(in crate::lower) fn require_stack(&mut self, end: u32) -> Result<(), Unlowered> {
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
        let link = Frame::link(self.current.next_pc, (8 * (base - self.frame.base)) | flags);
        let call = Frame::call_word(argument_count, new_target.map_or(0, Handle::offset));
        for (bits, slot) in [link, call].into_iter().zip(base..) {
            let (constant, facts) = (Some(Frame::header_value(bits)), self.new_facts(Types::empty()));
            let word = self.state.add(crate::lower::Facts { constant, ..facts });
            self.write_slot(slot, word);
        }
    }

    pub(super) fn write_frame(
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
        let mut live = analysis.live_at(self.current.next_pc);
        live = call.dst.map_or(live, |dst| live.without(dst));
        live = unit
            .handler_at(self.current.pc)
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

    /// The object in a register of a callee's frame, or zero for a primitive.
    fn object_in(&mut self, site: &CallSite<'s>, reg: Reg) -> crate::ir::Node {
        let (value, none) = (self.read_slot(site.base + u32::from(reg.0)), self.word(0));
        match self.has_types(value, Types::OBJECT) {
            Outcome::Known(false) => none,
            Outcome::Known(true) => self.payload(value),
            Outcome::Tested(test) => {
                let object = self.payload(value);
                self.push(Op::Select(test, object, none))
            }
        }
    }

    /// Calls a frame for real, and goes on after the instruction.
    pub fn make_call(&mut self, site: &CallSite<'s>) {
        self.prepare_unknown_code();
        let callee = match site.target {
            Target::Code(code) if code.gate(self.cx) != 0 => {
                self.keep(code);
                Callee::Gate(code.gate(self.cx))
            }
            Target::Code(code) => Callee::Code(self.embed(code)),
            Target::Native(address) => Callee::Native(address),
            Target::Generator(_) => Callee::Generator(self.object_in(site, Reg::THIS)),
            Target::Unknown => Callee::Object(self.object_in(site, Reg::CALLEE)),
        };
        let result = self.push(Op::Call { callee, base: site.base });
        self.state.after_unknown_code(|slot| slot < site.base);
        if let Some(dst) = site.dst {
            let result = self.of_tagged(result, Types::ANY);
            self.write(dst, result);
            if !self.is_optimizing() && self.frame.analysis.live_at(self.current.next_pc).contains(dst) {
                // The fragment ends here, and each of its two exits would otherwise store it.
                self.store_where(|_| true);
            }
        }
        let exit = self.exit_to(self.current.next_pc, ExitReason::Invalidated);
        self.push(Op::InvalidationPoint(exit));
    }
}
