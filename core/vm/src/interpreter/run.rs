//! The loop around the handlers: everything that moves between frames or between tiers.

use ferrite_js_bytecode::{FunctionKind, Reg, ResumeMode};

use super::call::{argument_or_undefined, call_native, cover};
use super::dispatch::{self, execute_at, return_to_caller, take_back_edge};
use super::resume::begin_resumption;
use super::{Flow, Machine};
use crate::engine::limits::Poll;
use crate::library::Conduct;
use crate::{
    Class, Closure, Code, Coroutine, CoroutineState, Frame, Handoff, NativeFunction, Object, Result, Scope,
    Start, Value, Vm,
};

/// What to do next. Where it names no frame, the engine's `frame` and `pc` say where.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Action {
    Interpret,
    Slow,
    /// Look at the limits, and go on in the best tier: after a loop's turn, or at a handler.
    BackEdge,
    /// A coroutine's frame has been put back.
    Resume,
    /// Call whatever is in this newly written frame.
    Call(Frame),
    /// The frame returns these bits, which nothing roots.
    Return(Frame, u64),
    Throw,
    Pause,
}

/// Runs until the frame at `entry` returns the bits of its result, or throws. `None` is a pause, after
/// which the engine's `frame` and `pc` say where to go on; otherwise the caller restores them.
#[cfg_attr(not(feature = "compact"), inline(always))]
pub(super) fn run(cx: &mut Scope<'_>, entry: Frame, action: Action) -> Result<Option<u64>> {
    let outer_entry = cx.running.entry_frame.replace(entry.offset());
    cx.running.call_count.update(|count| count.wrapping_add(1));
    // Compiled code nearly always returns with no need of the loop.
    let action = match action {
        _ if crate::IS_COMPACT => action,
        Action::Call(frame) => call_directly(&mut cx.nested(), frame).unwrap_or(action),
        Action::Resume => resume(&mut cx.nested()).unwrap_or(Action::Throw),
        _ => action,
    };
    let result = match action {
        Action::Return(frame, bits) if frame == entry => Ok(Some(bits)),
        _ => take_actions(cx, entry, action),
    };
    cx.running.entry_frame.set(outer_entry);
    result
}

/// Goes on with a run that began in compiled code, which has not simply returned. It gives what `run` does.
#[cold]
pub(super) fn finish_run(cx: &mut Scope<'_>, entry: Frame, handoff: Handoff) -> Result<Option<u64>> {
    let action = follow(&mut cx.nested(), handoff).unwrap_or(Action::Call(entry));
    take_actions(cx, entry, action)
}

/// Runs the handlers, and the calls out of them that come straight back. While a program warms up, those are most of
/// its calls.
#[inline(always)]
fn interpret(cx: &mut Scope<'_>) -> Action {
    let mut machine = Machine::at(cx.vm(), running(cx), cx.running.pc.get());
    loop {
        let action = dispatch::interpret(machine);
        let Action::Call(callee) = action else { return action };
        let action = call_directly(&mut cx.nested(), callee).unwrap_or(action);
        let (Action::Return(frame, bits), false) = (action, is_debugged(cx)) else { return action };
        // SAFETY: nothing has been collected since the frame made this value.
        let Some(caller) = return_to_caller(cx.vm(), frame, unsafe { Value::from_bits(bits) }) else {
            return action;
        };
        machine = caller;
    }
}

#[inline(always)]
pub(super) fn is_debugged(_vm: &Vm) -> bool {
    #[cfg(feature = "debug")]
    return _vm.debugging.is_attached();
    #[cfg(not(feature = "debug"))]
    false
}

/// Makes a call that needs no preparing.
#[inline(always)]
fn call_directly(cx: &mut Scope<'_>, frame: Frame) -> Option<Action> {
    let Some(code) = cx.root(frame.code(cx)) else { return call_native_directly(cx, frame) };
    let start = match frame.new_target(cx) {
        None if code.entry(cx) | u64::from(code.shared_entry(cx)) != 0 => Start::Call,
        None if is_debugged(cx) => return None,
        None => {
            cover(cx, frame);
            cx.collect_if_waiting();
            dispatch::enter(cx, frame, frame.argument_count(cx))?;
            cx.move_to(frame, 0);
            return Some(Action::Interpret);
        }
        Some(_) if Coroutine::resumed_by(cx, frame).is_some() => Start::Resumption,
        Some(new_target) => {
            let shape = Closure::of(cx, new_target)?.instance_shape(cx).filter(|_| code.entry(cx) != 0)?;
            let is_derived = code.info(cx).kind(cx) == FunctionKind::DerivedConstructor;
            if !is_derived && frame.get(cx, Reg::THIS).is_empty() {
                frame.set(cx, Reg::THIS, Object::try_with_shape(cx, shape)?.into());
            }
            Start::Call
        }
    };
    cover(cx, frame);
    offer_to_jit(cx, frame, code, start)
}

#[inline(never)]
fn call_native_directly(cx: &mut Scope<'_>, frame: Frame) -> Option<Action> {
    let native = cx.root(NativeFunction::of(cx, frame.callee(cx).as_object()?))?;
    cover(cx, frame);
    let action = match native.conduct(cx) {
        Conduct::Any | Conduct::Pure | Conduct::IteratorNext | Conduct::Identity => {
            cx.collect_if_waiting();
            call_native(cx, frame, native.target(cx)).map(|bits| Action::Return(frame, bits))
        }
        Conduct::GeneratorNext => {
            let this = cx.root(frame.get(cx, Reg::THIS).as_instance(cx, Class::Generator))?;
            let generator = Coroutine::of(cx, this.into())?;
            if generator.state(cx) != CoroutineState::SuspendedYield {
                return None;
            }
            let value = cx.root(argument_or_undefined(cx, frame, 0));
            match generator.resume_in(cx, frame, ResumeMode::Next, value) {
                Ok(Action::Resume) => resume(cx),
                Ok(_) => {
                    return begin_resumption(cx, frame, true).map(|action| action.unwrap_or(Action::Throw));
                }
                failed => failed,
            }
        }
        _ => return None,
    };
    Some(action.unwrap_or(Action::Throw))
}

fn take_actions(cx: &mut Scope<'_>, entry: Frame, mut action: Action) -> Result<Option<u64>> {
    loop {
        let cx = &mut cx.nested();
        let next = match action {
            #[cfg(feature = "debug")]
            Action::Interpret if cx.debugging.is_tracing() => super::tracing::interpret(cx, running(cx)),
            Action::Interpret if crate::IS_COMPACT => Ok(super::compact::interpret(cx, running(cx))),
            Action::Interpret => Ok(interpret(cx)),
            Action::Slow if !crate::HAS_JIT && !cfg!(feature = "debug") => {
                unreachable!("the compact loop runs them")
            }
            Action::Slow => slow_path(cx),
            Action::BackEdge => poll_then(cx, |cx| go_on_in_best_tier(cx, Start::At)),
            Action::Resume => resume(cx),
            Action::Call(frame) => super::call::begin(cx, frame),
            Action::Return(frame, bits) => {
                // SAFETY: nothing has been collected since the frame made this value.
                let Some(caller) = return_to_caller(cx, frame, unsafe { Value::from_bits(bits) }) else {
                    break Ok(Some(bits));
                };
                cx.move_to(caller.frame(), caller.pc_offset());
                Ok(Action::Interpret)
            }
            Action::Throw if cx.catch_pause() => break Ok(None),
            Action::Throw => match unwind(cx, entry) {
                Ok(()) => Ok(Action::BackEdge),
                Err(throw) => break Err(throw),
            },
            Action::Pause => break Ok(None),
        };
        action = next.unwrap_or(Action::Throw);
    }
}

fn running(vm: &Vm) -> Frame {
    Frame::running(vm).expect("a frame is running")
}

impl Vm {
    /// Makes `frame`, which runs bytecode, the running one.
    #[inline]
    pub(super) fn move_to(&self, frame: Frame, pc: u32) {
        self.running.frame.set(frame.offset());
        self.running.pc.set(pc);
        self.running.top.set(frame.offset() + Machine::at(self, frame, 0).code.frame_size(self));
    }
}

fn slow_path(cx: &mut Scope<'_>) -> Result<Action> {
    let (frame, pc) = (running(cx), cx.running.pc.get());
    execute_at::<false>(cx, frame, pc).map(|flow| action_after(cx, frame, pc, flow))
}

/// What follows the instruction at `pc`.
#[inline(always)]
pub(super) fn action_after(cx: &Scope<'_>, frame: Frame, pc: u32, flow: Flow<'_>) -> Action {
    match flow {
        Flow::Next => Action::Interpret,
        Flow::Jump(offset) => {
            cx.running.pc.set(offset.from(pc));
            let may_go_on =
                offset.0 > 0 || take_back_edge(Machine::at(cx, frame, 0), offset.0.unsigned_abs());
            if may_go_on { Action::Interpret } else { Action::BackEdge }
        }
        Flow::Call(callee) => Action::Call(callee),
        Flow::Return(value) => Action::Return(frame, value.bits()),
    }
}

/// At a place where the run could pause: looks at the limits if that is due, and then goes on.
#[inline]
pub(super) fn poll_then(cx: &mut Scope<'_>, go_on: fn(&mut Scope<'_>) -> Action) -> Result<Action> {
    cx.move_to(running(cx), cx.running.pc.get());
    cx.collect_if_waiting();
    if cx.ticks.get() < 0 && cx.poll(cx.running.can_pause.get())? == Poll::Pause {
        return Ok(Action::Pause);
    }
    #[cfg(feature = "debug")]
    if cx.debugging.is_due() {
        cx.attend_debugger()?;
    }
    Ok(go_on(cx))
}

#[inline]
fn resume(cx: &mut Scope<'_>) -> Result<Action> {
    let code = Machine::at(cx, running(cx), 0).code;
    code.set_heat(cx, code.heat(cx) - Code::HEAT_PER_CALL);
    cx.spend_later(code.call_cost(cx));
    poll_then(cx, |cx| go_on_in_best_tier(cx, Start::Restored))
}

#[inline]
fn go_on_in_best_tier(cx: &mut Scope<'_>, start: fn(u32) -> Start) -> Action {
    let (frame, pc) = (running(cx), cx.running.pc.get());
    let code = cx.root(Machine::at(cx, frame, 0).code);
    offer_to_jit(cx, frame, code, start(pc)).unwrap_or(Action::Interpret)
}

/// If the function is hot and the JIT runs the frame, says what follows.
#[cfg_attr(not(feature = "compact"), inline(always))]
pub(super) fn offer_to_jit(cx: &mut Scope<'_>, frame: Frame, code: Code<'_>, start: Start) -> Option<Action> {
    if !crate::HAS_JIT || code.heat(cx) >= 0 {
        return None;
    }
    let Some(jit) = cx.vm().jit() else {
        code.set_heat(cx, Code::COLDEST);
        return None;
    };
    if is_debugged(cx) {
        code.set_heat(cx, cx.initial_heat());
        return None;
    }
    code.set_heat(cx, -1);
    cx.collect_if_waiting();
    match jit.run(cx, frame, code, start) {
        Handoff::Returned(frame, bits) => Some(Action::Return(frame, bits)),
        handoff => follow(cx, handoff),
    }
}

/// What the interpreter does once compiled code has stopped.
pub(super) fn follow(cx: &mut Scope<'_>, handoff: Handoff) -> Option<Action> {
    Some(match handoff {
        Handoff::Declined => return None,
        Handoff::Returned(frame, bits) => Action::Return(frame, bits),
        Handoff::Interpret(frame, pc) => {
            cx.move_to(frame, pc);
            Action::Interpret
        }
        Handoff::Call(callee) => {
            if let Some(caller) = callee.caller(cx).filter(|caller| caller.code(cx).is_some()) {
                cx.move_to(caller, callee.return_pc(cx));
            }
            super::call::begin_in_interpreter(cx, callee).unwrap_or(Action::Throw)
        }
        Handoff::Pending => cx.running.pending_action.get(),
    })
}

/// Finds the handler for the pending exception in the frames from `entry` up.
fn unwind(cx: &mut Scope<'_>, entry: Frame) -> Result<()> {
    #[cfg(feature = "debug")]
    if cx.debugging.is_attached() {
        cx.announce_exception()?;
    }
    if cx.termination().is_some() {
        cx.note_trace_at_limit();
    }
    let vm = cx.vm();
    let frames = Frame::walk(vm).take_while(|&(frame, _)| frame >= entry && vm.termination().is_none());
    let mut handlers = frames
        .filter_map(|(frame, pc)| Some((frame, frame.code(vm)?.unit(vm).handler_at(pc.checked_sub(1)?)?)));
    let Some((frame, handler)) = handlers.next() else { return Err(vm.rethrow()) };
    let exception = cx.catch(vm.rethrow())?;
    frame.set(cx, handler.register, exception);
    cx.move_to(frame, handler.target);
    cx.spend_later(16);
    Ok(())
}
