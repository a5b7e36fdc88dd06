//! Resuming coroutines. Where their function has compiled code for it, that is a call like any other: see
//! [`Coroutine::resumed_by`]. Otherwise all the registers are put back, and the frame goes on in the middle.

use ferrite_js_bytecode::{Op, Opcode, Reg, ResumeMode, opcodes};

use super::call::cover;
use super::run::offer_to_jit;
use super::{Action, Outcome};
use crate::{Coroutine, CoroutineState, Frame, Result, Scope, Start, Value, Vm, type_error};

impl Coroutine<'_> {
    /// Runs a suspended coroutine until it next stops; its state then says why it did.
    pub fn resume<'s>(self, cx: &mut Scope<'s>, mode: ResumeMode, value: Value<'_>) -> Result<Value<'s>> {
        self.resume_from_native(cx, mode, value, false).map(Outcome::value)
    }

    /// As `resume`, in the way of [`Value::call_pausably`].
    #[inline]
    pub fn resume_pausably<'s>(
        self,
        cx: &mut Scope<'s>,
        mode: ResumeMode,
        value: Value<'_>,
    ) -> Result<Value<'s>> {
        let outcome = self.resume_from_native(cx, mode, value, cx.running.can_pause.get())?;
        cx.pass_on_pause(outcome)
    }

    /// As `resume`, with no frame under it, so that it may pause as [`Value::start`] may.
    #[inline]
    pub fn resume_outermost<'s>(
        self,
        cx: &mut Scope<'s>,
        mode: ResumeMode,
        value: Value<'_>,
    ) -> Result<Outcome<'s>> {
        self.resume_from_native(cx, mode, value, true)
    }

    fn resume_from_native<'s>(
        self,
        cx: &mut Scope<'s>,
        mode: ResumeMode,
        value: Value<'_>,
        can_pause: bool,
    ) -> Result<Outcome<'s>> {
        let vm = cx.vm();
        if let Some(code) = self.code(vm).filter(|code| !crate::IS_COMPACT && code.entry_resumes(vm))
            && self.goes_on(vm, mode)
            && let Some(jit) = cx.ready_jit(RESUMPTION_ARGUMENTS as usize)
        {
            let (callee, arguments) =
                ([self.function(vm), self.object().into()], [value, Value::int(mode as i32)]);
            return cx.run_compiled(jit, code, callee, &arguments, Some(self.object()), can_pause);
        }
        self.resume_slowly(cx, mode, value, can_pause)
    }

    #[inline(never)]
    fn resume_slowly<'s>(
        self,
        cx: &mut Scope<'s>,
        mode: ResumeMode,
        value: Value<'_>,
        can_pause: bool,
    ) -> Result<Outcome<'s>> {
        cx.run_from_native(can_pause, |cx| {
            let frame = cx.push_frame(Value::UNDEFINED, Value::UNDEFINED, RESUMPTION_ARGUMENTS, None)?;
            Ok((frame, self.resume_in(cx, frame, mode, value)?))
        })
    }

    /// Has `frame`, which has its link, go on with the coroutine.
    #[cfg_attr(not(feature = "compact"), inline(always))]
    pub(super) fn resume_in(
        self,
        cx: &mut Scope<'_>,
        frame: Frame,
        mode: ResumeMode,
        value: Value<'_>,
    ) -> Result<Action> {
        if crate::IS_COMPACT || !self.may_resume_by_call(cx, mode) {
            return self.restore_into(cx, frame, mode, value);
        }
        cx.reserve_stack(frame, Frame::HEADER_SIZE + 8 * RESUMPTION_ARGUMENTS)?;
        frame.set_call(cx, RESUMPTION_ARGUMENTS, Some(self.object()));
        frame.set(cx, Reg::CALLEE, self.function(cx));
        frame.set(cx, Reg::THIS, self.object().into());
        frame.set_argument(cx, 0, value);
        frame.set_argument(cx, 1, Value::int(mode as i32));
        Ok(Action::Call(frame))
    }

    /// Whether its next instruction is the one after where it is suspended.
    #[inline(always)]
    fn goes_on(self, vm: &Vm, mode: ResumeMode) -> bool {
        let state = self.state(vm);
        state == CoroutineState::SuspendedYield
            || (state < CoroutineState::Running && mode == ResumeMode::Next)
    }

    #[inline(always)]
    fn may_resume_by_call(self, vm: &Vm, mode: ResumeMode) -> bool {
        self.goes_on(vm, mode)
            && self.code(vm).is_some_and(|code| code.entry_resumes(vm) || code.shared_entry(vm) != 0)
    }

    /// If an async generator is awaiting the operand of a `yield`, suspends it after that without running it. What it
    /// has saved for the `await` includes all that it needs there.
    #[inline]
    pub fn try_yield_awaited(self, vm: &Vm) -> bool {
        let pc = self.pc(vm);
        let is_at_yield = |code: crate::Code<'_>| code.unit(vm).code()[pc as usize] == Opcode::Yield as u8;
        let yields = self.state(vm) == CoroutineState::Awaiting && self.code(vm).is_some_and(is_at_yield);
        if yields {
            self.object().set_internal(vm, Self::PC, (pc + opcodes::Yield::SIZE as u32) as i32);
            self.set_state(vm, CoroutineState::SuspendedYield);
        }
        yields
    }

    /// Puts the coroutine's registers back in `frame`.
    fn restore_into(
        self,
        cx: &mut Scope<'_>,
        frame: Frame,
        mode: ResumeMode,
        value: Value<'_>,
    ) -> Result<Action> {
        let state = self.state(cx);
        let Some(code) = cx.root(self.code(cx)).filter(|_| state != CoroutineState::Running) else {
            return Err(type_error!(cx, "the generator is not suspended"));
        };
        cx.reserve_stack(frame, code.frame_size(cx))?;
        let (pc, bytecode) = (self.pc(cx), code.unit(cx).code());
        frame.set_call(cx, 0, None);
        self.restore(cx, frame);
        cx.move_to(frame, pc);
        let before = |size: usize| &bytecode[pc as usize - size..];
        match state {
            CoroutineState::SuspendedYield => {
                let op = opcodes::Yield::decode(before(opcodes::Yield::SIZE));
                frame.set(cx, op.coroutine, self.object().into());
                frame.set(cx, op.dst, value);
                frame.set(cx, op.dst.plus(1), Value::int(mode as i32));
            }
            CoroutineState::Awaiting => {
                let op = opcodes::Await::decode(before(opcodes::Await::SIZE));
                frame.set(cx, op.coroutine, self.object().into());
                if mode != ResumeMode::Next {
                    let _pending = cx.throw(value);
                    return Ok(Action::Throw);
                }
                frame.set(cx, op.dst, value);
            }
            _ => {
                let op = opcodes::StartGenerator::decode(before(opcodes::StartGenerator::SIZE));
                frame.set(cx, op.coroutine, self.object().into());
            }
        }
        Ok(Action::Resume)
    }
}

const RESUMPTION_ARGUMENTS: u32 = 2;

/// Begins `frame` if it is a resumption: in compiled code if it `may_compile`, or else in the interpreter.
#[inline]
pub(super) fn begin_resumption(
    cx: &mut Scope<'_>,
    frame: Frame,
    may_compile: bool,
) -> Option<Result<Action>> {
    let coroutine = Coroutine::resumed_by(cx, frame).filter(|_| !crate::IS_COMPACT)?.object();
    let coroutine = Coroutine::of(cx, cx.root(coroutine).into())?;
    cover(cx, frame);
    let code = cx.root(frame.code(cx)).filter(|_| may_compile);
    if let Some(action) = code.and_then(|code| offer_to_jit(cx, frame, code, Start::Resumption)) {
        return Some(Ok(action));
    }
    let (value, mode) = (cx.root(frame.argument(cx, 0)), ResumeMode::of(frame.argument(cx, 1).payload()));
    Some(coroutine.restore_into(cx, frame, mode, value))
}
