//! Every kind of call that the handlers do not make by themselves.
//!
//! A frame that is being called is at the top of the stack, so it can be rewritten in place. That is
//! how bound functions, `call`, `apply` and a generator's `next` use no native stack.

use core::fmt;

use ferrite_js_bytecode::{FunctionKind, Reg, ResumeMode};

use super::Action;
use super::resume::begin_resumption;
use super::run::{offer_to_jit, poll_then};
use crate::library::Conduct;
use crate::{
    BoundFunction, Call, Capacity, Class, Closure, Code, Coroutine, CoroutineState, Frame, Intrinsic,
    NativeFn, NativeFunction, Object, Result, Scope, Shape, Start, Throw, Value, Vector, Vm, names,
    type_error,
};

/// Begins the call that `frame` describes. The running frame is still its caller.
pub(super) fn begin(cx: &mut Scope<'_>, frame: Frame) -> Result<Action> {
    cover(cx, frame);
    cx.collect_if_waiting();
    loop {
        let Some(callee) = cx.root(frame.callee(cx).as_object().filter(|callee| callee.is_callable(cx)))
        else {
            let callee = cx.root(frame.callee(cx));
            return Err(not_a(cx, callee, "a function"));
        };
        if let Some(closure) = Closure::of(cx, callee) {
            return begin_closure(cx, frame, closure);
        } else if let Some(bound) = BoundFunction::of(cx, callee) {
            unbind(cx, frame, bound)?;
        } else if let Some(native) = NativeFunction::of(cx, callee) {
            let this = cx.root(frame.get(cx, Reg::THIS));
            let mode = match native.conduct(cx) {
                Conduct::Call if this.is_callable(cx) => {
                    shift_into_callee(cx, frame);
                    continue;
                }
                Conduct::Apply if this.is_callable(cx) => {
                    let list = cx.root(argument_or_undefined(cx, frame, 1));
                    if !list.is_nullish() && !list.is_object() {
                        // The native throws, in its own realm.
                        return call_native(cx, frame, native.target(cx))
                            .map(|bits| Action::Return(frame, bits));
                    }
                    frame.set_call(cx, frame.argument_count(cx).min(1), None);
                    let arguments =
                        if list.is_nullish() { None } else { Some(ArgumentSource::of(cx, list)?) };
                    shift_into_callee(cx, frame);
                    arguments.map_or(Ok(()), |arguments| arguments.spread_into(cx, frame))?;
                    continue;
                }
                Conduct::ReflectApply if cfg!(feature = "exotic") && redirect_reflect_apply(cx, frame)? => {
                    continue;
                }
                Conduct::GeneratorNext => Some(ResumeMode::Next),
                Conduct::GeneratorThrow => Some(ResumeMode::Throw),
                Conduct::GeneratorReturn => Some(ResumeMode::Return),
                _ => None,
            };
            let generator =
                Coroutine::of(cx, this).filter(|generator| generator.object().is(cx, Class::Generator));
            if let (Some(mode), Some(generator)) = (mode, generator) {
                let state = generator.state(cx);
                if state == CoroutineState::SuspendedYield
                    || (state, mode) == (CoroutineState::SuspendedStart, ResumeMode::Next)
                {
                    let value = cx.root(argument_or_undefined(cx, frame, 0));
                    return generator.resume_in(cx, frame, mode, value);
                }
            }
            let target = native.target(cx);
            return call_native(cx, frame, target).map(|bits| Action::Return(frame, bits));
        } else if callee.is_proxy(cx) {
            cx.check_depth()?;
            return call_native(cx, frame, |cx, call| cx.library.call_proxy(cx, call))
                .map(|bits| Action::Return(frame, bits));
        } else {
            return Ok(Action::Return(frame, Value::NULL.bits()));
        }
    }
}

/// Makes the top of the stack the end of a frame that is about to be called.
#[inline]
pub(super) fn cover(vm: &Vm, frame: Frame) {
    vm.running.top.set(frame.offset() + Frame::HEADER_SIZE + 8 * frame.argument_count(vm));
}

pub(super) fn argument_or_undefined(vm: &Vm, frame: Frame, index: u32) -> Value<'_> {
    if index < frame.argument_count(vm) { frame.argument(vm, index) } else { Value::UNDEFINED }
}

/// Runs a native function in its frame, and leaves that the running one.
#[inline]
pub(super) fn call_native(cx: &mut Scope<'_>, frame: Frame, target: NativeFn) -> Result<u64> {
    cover(cx, frame);
    cx.running.frame.set(frame.offset());
    let cx = &mut cx.nested();
    // SAFETY: the frame is complete, and is below the top of the stack until the native returns.
    let call = unsafe { Call::of(cx, frame) };
    target(cx, call).map(Value::bits)
}

/// Turns `f.call(x, ...rest)` into a call of `f` on `x`.
fn shift_into_callee(vm: &Vm, frame: Frame) {
    let count = frame.argument_count(vm);
    frame.set(vm, Reg::CALLEE, frame.get(vm, Reg::THIS));
    frame.set(vm, Reg::THIS, argument_or_undefined(vm, frame, 0));
    (1..count).for_each(|index| frame.set_argument(vm, index - 1, frame.argument(vm, index)));
    frame.set_call(vm, count.saturating_sub(1), None);
    vm.spend_later(1 + count / 16);
}

/// Turns `Reflect.apply(f, x, list)` into a call of `f` on `x`, unless it is to throw.
fn redirect_reflect_apply(cx: &mut Scope<'_>, frame: Frame) -> Result<bool> {
    let [function, this, list] = [0, 1, 2].map(|index| cx.root(argument_or_undefined(cx, frame, index)));
    if !function.is_callable(cx) || !list.is_object() {
        return Ok(false);
    }
    ArgumentSource::of(cx, list)?.spread_into(cx, frame)?;
    frame.set(cx, Reg::CALLEE, function);
    frame.set(cx, Reg::THIS, this);
    cover(cx, frame);
    Ok(true)
}

fn unbind(cx: &mut Scope<'_>, frame: Frame, bound: BoundFunction<'_>) -> Result<()> {
    let (count, bound_count) = (frame.argument_count(cx), bound.arguments(cx).len(cx));
    let total = Value::check_argument_count(cx, u64::from(count) + u64::from(bound_count))?;
    cx.charge(1 + total / 16)?;
    cx.reserve_stack(frame, Frame::HEADER_SIZE + 8 * total)?;
    (0..count).rev().for_each(|index| frame.set_argument(cx, index + bound_count, frame.argument(cx, index)));
    (0..bound_count).for_each(|index| frame.set_argument(cx, index, bound.arguments(cx).peek(cx, index)));
    let new_target =
        frame.new_target(cx).map(|target| if target == bound.object() { bound.target(cx) } else { target });
    frame.set_call(cx, total, new_target);
    frame.set(cx, Reg::CALLEE, bound.target(cx).into());
    if new_target.is_none() {
        frame.set(cx, Reg::THIS, bound.this(cx));
    }
    Ok(())
}

/// The arguments of `apply`, or of a call with a spread.
#[derive(Clone, Copy)]
pub(super) enum ArgumentSource<'a> {
    Dense(Object<'a>),
    List(Vector<'a>),
}

impl<'a> ArgumentSource<'a> {
    pub fn of(cx: &mut Scope<'a>, list: Value<'a>) -> Result<Self> {
        let Some(object) = list.as_object().filter(|object| object.has_plain_elements(cx)) else {
            return list.to_argument_list(cx).map(Self::List);
        };
        let is_whole = object.is(cx, Class::Array) || {
            let length = object.get_own_property(cx, names::LENGTH)?;
            length.is_some_and(|length| length.value == object.dense_len(cx).into())
        };
        if is_whole { Ok(Self::Dense(object)) } else { list.to_argument_list(cx).map(Self::List) }
    }

    /// Makes these all the arguments of `frame`.
    pub fn spread_into(self, cx: &mut Scope<'_>, frame: Frame) -> Result<()> {
        let count = match self {
            Self::Dense(object) => object.dense_len(cx),
            Self::List(list) => list.len(cx),
        };
        Value::check_argument_count(cx, count.into())?;
        cx.charge(1 + count / 16)?;
        cx.reserve_stack(frame, Frame::HEADER_SIZE + 8 * count)?;
        for index in 0..count {
            let argument = match self {
                Self::Dense(object) => object.dense_element(cx, index).unwrap_or(Value::UNDEFINED),
                Self::List(list) => list.peek(cx, index),
            };
            frame.set_argument(cx, index, argument);
        }
        frame.set_call(cx, count, frame.new_target(cx));
        Ok(())
    }
}

fn begin_closure(cx: &mut Scope<'_>, frame: Frame, closure: Closure<'_>) -> Result<Action> {
    let code = closure.ensure_code(cx)?;
    if let Some(new_target) = cx.root(frame.new_target(cx)) {
        if let Some(action) = begin_resumption(cx, frame, true) {
            return action;
        }
        let is_derived = closure.info(cx).kind(cx) == FunctionKind::DerivedConstructor;
        if !is_derived && frame.get(cx, Reg::THIS).is_empty() {
            let this = create_this(cx, new_target)?;
            frame.set(cx, Reg::THIS, this.into());
        }
    }
    code.set_heat(cx, code.heat(cx) - Code::HEAT_PER_CALL);
    offer_to_jit(cx, frame, code, Start::Call).map_or_else(|| begin_in_interpreter(cx, frame), Ok)
}

/// OrdinaryCreateFromConstructor, for a base constructor.
fn create_this<'s>(cx: &mut Scope<'s>, new_target: Object<'_>) -> Result<Object<'s>> {
    let closure = Closure::of(cx, new_target);
    if let Some(shape) = cx.root(closure.and_then(|closure| closure.instance_shape(cx))) {
        return Object::with_shape(cx, shape);
    }
    let prototype = new_target.prototype_for_instances(cx, Intrinsic::ObjectPrototype)?;
    let shape = Shape::initial(cx, Class::Ordinary, Some(prototype), 0, Capacity::Learned)?;
    let is_final = shape.count_construction(cx);
    if let Some(closure) = closure.filter(|_| is_final) {
        closure.set_instance_shape(cx, Some(shape));
    }
    Object::with_shape(cx, shape)
}

/// Sets up a closure's frame for the interpreter. For a construction, `this` has been made.
pub(super) fn begin_in_interpreter(cx: &mut Scope<'_>, mut frame: Frame) -> Result<Action> {
    if let Some(action) = begin_resumption(cx, frame, false) {
        return action;
    }
    cover(cx, frame);
    let Some(code) = cx.root(frame.code(cx)) else { return begin(cx, frame) };
    let info = cx.root(code.info(cx));
    if info.is_class_constructor(cx) && frame.new_target(cx).is_none() {
        let name = Value::from(info.name(cx)?);
        cx.set_message(format_args!("the class '{}' must be called with 'new'", name.show_bare(cx)));
        return Err(cx.throw_message_in(cx.root(code.realm(cx)), crate::ErrorKind::Type));
    }
    let (count, parameter_count) = (frame.argument_count(cx), code.parameter_count(cx));
    let shift = if code.is_variadic(cx) { Frame::HEADER_SIZE + 8 * count } else { 0 };
    cx.reserve_stack(frame, shift + code.frame_size(cx))?;
    if shift != 0 {
        // SAFETY: the stack was just reserved for it.
        let moved = unsafe { Frame::at(frame.offset() + shift) };
        let distance = frame.distance(cx);
        moved.set_link(cx, frame.return_pc(cx), if distance == 0 { 0 } else { distance + shift });
        moved.set_call(cx, count, frame.new_target(cx));
        (Reg::CALLEE.0..Reg::FIRST_PARAMETER.0 + count.min(parameter_count) as u16)
            .for_each(|reg| moved.set(cx, Reg(reg), frame.get(cx, Reg(reg))));
        frame = moved;
    }
    (count..parameter_count).for_each(|index| frame.set_argument(cx, index, Value::UNDEFINED));
    cx.move_to(frame, 0);
    cx.spend_later(code.call_cost(cx));
    poll_then(cx, |_| Action::Interpret)
}

/// The source text that the running instruction is about, or failing that a value.
struct Subject<'a>(&'a Vm, Value<'a>);

impl fmt::Display for Subject<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self(vm, value) = *self;
        let text = Frame::running(vm).and_then(|frame| frame.code(vm)).and_then(|code| {
            let range = code.unit(vm).position_at(vm.running.pc.get().saturating_sub(1)).subject;
            let bytes = code.info(vm).script(vm).text(vm).get(range.start as usize..range.end as usize)?;
            str::from_utf8(bytes).ok().filter(|text| (1..100).contains(&text.len()))
        });
        match text {
            Some(text) => text.split('\n').try_for_each(|line| f.write_str(line.trim_ascii())),
            None => write!(f, "{}", value.show(vm)),
        }
    }
}

/// Throws "`subject` is not `what`".
#[cold]
pub(super) fn not_a(cx: &mut Scope<'_>, value: Value<'_>, what: &str) -> Throw {
    type_error!(cx, "{} is not {what}", Subject(cx, value))
}
