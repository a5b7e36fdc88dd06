//! Decides where a script stops, and calls the debugger.
//!
//! Whatever can allocate or run a script can come back here, so the state is never borrowed across such work. While
//! the debugger is being called it is out of its cell, and nothing stops.

use alloc::boxed::Box;
use alloc::collections::{BTreeMap, VecDeque};
use alloc::string::String;
use alloc::vec::Vec;
use core::any::Any;
use core::cell::{Cell, RefCell};
use core::sync::atomic::Ordering;

use ferrite_js_bytecode::outline::Stretch;
use ferrite_js_bytecode::{Opcode, Reg};
use ferrite_js_vm::debug::{Hooks, Tracing};
use ferrite_js_vm::{
    self as vm, Bytes, Code, Frame, OrderedMap, Result, Scope, Script, StackTrace, global_heap,
};

use super::lines::Lines;
use super::{BreakpointId, Debugger, Location, Pause, PauseOnExceptions, Resume, ScriptId};
use crate::failure::raise;
use crate::panic::{Contained, contain};
use crate::{Context, Value};

/// How many frames are searched for a `catch`.
const MAX_PREDICTED_FRAMES: u32 = 1000;
const MAX_RECENT_EXCEPTIONS: usize = 64;

pub(super) struct Breakpoint {
    pub id: BreakpointId,
    pub condition: Option<String>,
}

pub(super) struct KnownScript {
    /// The code of its top level.
    pub top_level: Value,
    pub lines: Lines,
}

/// Where a step ends.
#[derive(Clone, Default)]
pub(super) enum Step {
    #[default]
    Nowhere,
    Anywhere,
    /// In a frame that is no deeper than this one.
    Within(Frame),
    Outside(Frame),
    /// In the call of `code` that has `coroutine` in `register`, once that is resumed.
    Resumed {
        code: Value,
        register: Reg,
        coroutine: Value,
    },
}

/// Where a script has stopped.
#[derive(Clone, Copy)]
pub(super) struct Stop {
    pub frame: Frame,
    /// Whether the frame is about to run an instruction. Otherwise it is in the middle of one, as its callers are.
    pub is_before_instruction: bool,
}

/// All that is forgotten on detaching.
#[derive(Default)]
pub(super) struct Attachment {
    pub scripts: Vec<KnownScript>,
    /// How many of them the debugger has been told of.
    pub announced: u32,
    /// Maps each script to its id, and each code to the index of its outline.
    indices: Value,
    /// Maps each code to its marks, until the breakpoints change.
    pub marks: Value,
    outlines: Vec<Vec<Stretch>>,
    /// By script and offset.
    pub breakpoints: BTreeMap<(ScriptId, u32), Vec<Breakpoint>>,
    pub exceptions: PauseOnExceptions,
    /// The latest exceptions that have been considered. Each unwinds again at every `finally` and `await`.
    recent_exceptions: VecDeque<Value>,
    pub step: Step,
    /// Whether the script has just stopped before a `debugger` statement, which must not stop it again.
    skips_debugger_statement: bool,
}

#[derive(Default)]
pub(super) struct Session {
    debugger: Cell<Option<Contained<Box<dyn Debugger>>>>,
    pub state: RefCell<Attachment>,
    pub stop: Cell<Option<Stop>>,
    pub breakpoint_count: Cell<u32>,
    is_busy: Cell<bool>,
    has_missed_request: Cell<bool>,
}

pub(super) fn keep<'v>(cx: &Scope<'_>, value: impl Into<vm::Value<'v>>) -> Result<Value> {
    cx.or_out_of_memory(Value::keep(cx, value.into()))
}

fn is(cx: &Scope<'_>, kept: &Value, value: vm::Value<'_>) -> bool {
    kept.peek(cx).is_ok_and(|kept| kept == value)
}

impl Session {
    pub fn of<'s>(cx: &Scope<'s>) -> Option<&'s Self> {
        (cx.debug_hooks()? as &dyn Any).downcast_ref()
    }

    pub fn set_debugger(&self, debugger: Box<dyn Debugger>) {
        self.debugger.set(Some(Contained::new(debugger)));
    }

    /// Has the interpreter trace no more than it must.
    pub fn update_tracing(&self, cx: &Scope<'_>) {
        let state = self.state.borrow();
        cx.debugging.tracing.set(match state.step {
            _ if self.is_busy.get() => Tracing::Off,
            Step::Nowhere if state.breakpoints.is_empty() => Tracing::Off,
            Step::Nowhere => Tracing::Breakpoints,
            _ => Tracing::Statements,
        });
    }

    /// Does the debugger's own work, in which nothing stops.
    fn busily<T>(&self, cx: &mut Scope<'_>, work: impl FnOnce(&mut Scope<'_>) -> T) -> T {
        let was_busy = self.is_busy.replace(true);
        self.update_tracing(cx);
        let result = work(cx);
        self.is_busy.set(was_busy);
        self.update_tracing(cx);
        if !was_busy && self.has_missed_request.take() {
            cx.debugging.request_flag().store(true, Ordering::Relaxed);
        }
        result
    }

    fn call<T>(
        &self,
        cx: &mut Scope<'_>,
        call: impl FnOnce(&mut dyn Debugger, &mut Context) -> T,
    ) -> Result<Option<T>> {
        let Some(mut debugger) = self.debugger.take() else { return Ok(None) };
        let result =
            self.busily(cx, |cx| Context::within(cx, |cx| contain(|| call(&mut **debugger.get_mut(), cx))));
        self.debugger.set(Some(debugger));
        match (result, cx.termination()) {
            (_, Some(limit)) => Err(cx.terminate(limit)),
            (Err(panic), _) => Err(raise(cx, panic.into())),
            (Ok(result), None) => Ok(Some(result)),
        }
    }

    /// Tells the debugger of the scripts that it has not heard of, unless it is being called.
    fn announce_scripts(&self, cx: &mut Scope<'_>) -> Result<()> {
        while !self.is_busy.get()
            && let Some(id) = self.next_unannounced()
        {
            self.call(cx, |debugger, cx| cx.debugging().script(id).map(|it| debugger.script_added(cx, &it)))?;
        }
        Ok(())
    }

    fn next_unannounced(&self) -> Option<ScriptId> {
        let state = &mut *self.state.borrow_mut();
        let id = Some(ScriptId(state.announced)).filter(|id| (id.0 as usize) < state.scripts.len())?;
        state.announced += 1;
        Some(id)
    }

    fn map<'s>(
        &self,
        cx: &mut Scope<'s>,
        field: fn(&mut Attachment) -> &mut Value,
    ) -> Result<OrderedMap<'s>> {
        let existing = field(&mut self.state.borrow_mut()).open(cx).ok().and_then(|map| map.as_cell(cx));
        if let Some(map) = existing {
            return Ok(map);
        }
        let map = OrderedMap::new(cx)?;
        *field(&mut self.state.borrow_mut()) = keep(cx, map)?;
        Ok(map)
    }

    fn index_of(&self, cx: &mut Scope<'_>, cell: vm::Value<'_>) -> Result<Option<u32>> {
        Ok(self.map(cx, |state| &mut state.indices)?.get(cx, cell)?.map(vm::Value::payload))
    }

    fn set_index(&self, cx: &mut Scope<'_>, cell: vm::Value<'_>, index: usize) -> Result<()> {
        self.map(cx, |state| &mut state.indices)?.set(cx, cell, (index as u32).into())
    }

    /// Makes a script known, unless it is part of the engine or has no text.
    pub fn add_script(&self, cx: &mut Scope<'_>, top_level: Code<'_>) -> Result<()> {
        let script = cx.root(top_level.info(cx).script(cx));
        let name = cx.root(script.name(cx)).flatten(cx)?.chars(cx);
        if name.prefix("ferrite:".len()).is("ferrite:") || name.is("<import>") || script.has_only_lines(cx) {
            return Ok(());
        }
        let known = KnownScript {
            top_level: keep(cx, top_level)?,
            lines: cx.or_out_of_memory(Lines::of(script.text(cx)))?,
        };
        let index = self.state.borrow().scripts.len();
        cx.or_out_of_memory(global_heap::push(&mut self.state.borrow_mut().scripts, known))?;
        self.set_index(cx, script.into(), index)
    }

    /// The script that `code` is part of, if that is known.
    pub fn script_of(&self, cx: &mut Scope<'_>, code: Code<'_>) -> Result<Option<ScriptId>> {
        let script = cx.root(code.info(cx).script(cx));
        Ok(self.index_of(cx, script.into())?.map(ScriptId))
    }

    pub fn top_level<'s>(&self, cx: &Scope<'s>, id: ScriptId) -> Option<(Code<'s>, Script<'s>)> {
        let code: Code =
            self.state.borrow().scripts.get(id.0 as usize)?.top_level.open(cx).ok()?.as_cell(cx)?;
        Some((code, cx.root(code.info(cx).script(cx))))
    }

    pub fn locate(&self, cx: &Scope<'_>, id: ScriptId, script: Script<'_>, offset: u32) -> Location {
        let (line, column) =
            self.state.borrow().scripts[id.0 as usize].lines.place_of(script.text(cx), offset);
        Location { script: id, line, column }
    }

    /// Shows `read` the stretches of `code`. There are none if the stack is too short to work them out.
    pub fn with_outline<T>(
        &self,
        cx: &mut Scope<'_>,
        code: Code<'_>,
        read: impl FnOnce(&[Stretch]) -> T,
    ) -> Result<T> {
        let index = match self.index_of(cx, code.into())? {
            Some(index) => index as usize,
            None => {
                let outline = match cx.without_fuel(|cx| code.outline(cx, None, &mut |_| {})) {
                    Ok(outline) => outline,
                    Err(throw) => return cx.catch(throw).map(|_| read(&[])),
                };
                let index = self.state.borrow().outlines.len();
                cx.or_out_of_memory(global_heap::push(&mut self.state.borrow_mut().outlines, outline))?;
                self.set_index(cx, code.into(), index).map(|()| index)?
            }
        };
        Ok(read(&self.state.borrow().outlines[index]))
    }

    /// The stretch that has the instruction at `pc`.
    pub fn stretch_at(&self, cx: &mut Scope<'_>, code: Code<'_>, pc: u32) -> Result<Option<Stretch>> {
        self.with_outline(cx, code, |all| {
            all[..all.partition_point(|stretch| stretch.pc <= pc)].last().copied()
        })
    }

    fn pause(&self, cx: &mut Scope<'_>, stop: Stop, pause: Pause) -> Result<()> {
        self.state.borrow_mut().step = Step::Nowhere;
        self.stop.set(Some(stop));
        let resume = self.call(cx, |debugger, cx| debugger.paused(cx, pause));
        self.stop.set(None);
        let step = match resume? {
            _ if !cx.debugging.is_attached() => Step::Nowhere,
            Some(Resume::StepOver) => Step::Within(stop.frame),
            Some(Resume::StepOut) => Step::Outside(stop.frame),
            Some(Resume::StepInto) => Step::Anywhere,
            _ => Step::Nowhere,
        };
        self.state.borrow_mut().step = step;
        self.update_tracing(cx);
        self.announce_scripts(cx)
    }

    /// Whether the step in progress ends at a statement of `frame`.
    fn ends_step(&self, cx: &Scope<'_>, frame: Frame, running: Code<'_>) -> bool {
        match &self.state.borrow().step {
            Step::Nowhere => false,
            Step::Anywhere => true,
            Step::Within(deepest) => frame <= *deepest,
            Step::Outside(inner) => frame < *inner,
            Step::Resumed { code, register, coroutine } => {
                is(cx, code, running.into()) && is(cx, coroutine, frame.get(cx, *register))
            }
        }
    }

    /// The breakpoints at a statement whose conditions hold. One that throws does not.
    fn hits(&self, cx: &mut Scope<'_>, stop: Stop, place: (ScriptId, u32)) -> Vec<BreakpointId> {
        let copy = |breakpoint: &Breakpoint| (breakpoint.id, breakpoint.condition.clone());
        let here: Vec<_> =
            self.state.borrow().breakpoints.get(&place).into_iter().flatten().map(copy).collect();
        self.stop.set(Some(stop));
        let mut holds = |condition: &str| {
            self.busily(cx, |cx| {
                let cx = &mut cx.nested();
                let value = super::frames::evaluate(cx, self, 0, condition);
                value
                    .map(|it| it.is_some_and(|it| it.to_boolean(cx)))
                    .or_else(|throw| cx.catch(throw).map(|_| false))
            })
        };
        let hits = here
            .into_iter()
            .filter(|(_, condition)| condition.as_deref().is_none_or(|it| holds(it).unwrap_or(false)));
        let hits = hits.map(|(id, _)| id).collect();
        self.stop.set(None);
        hits
    }

    /// The running frame, if the script that it or its nearest caller runs is known.
    fn stop_here(&self, cx: &mut Scope<'_>) -> Result<Option<Stop>> {
        let mut scripted = cx.frames().filter_map(|(frame, _)| Some((frame, frame.code(cx)?)));
        let innermost = scripted.find(|(_, code)| !code.info(cx).is_builtin(cx));
        let Some((frame, code)) = innermost.map(|(frame, code)| (frame, cx.root(code))) else {
            return Ok(None);
        };
        drop(scripted);
        Ok(self.script_of(cx, code)?.map(|_| Stop { frame, is_before_instruction: false }))
    }

    fn will_be_caught(&self, cx: &mut Scope<'_>) -> Result<bool> {
        let trace = StackTrace::capture(cx, MAX_PREDICTED_FRAMES, None)?;
        for index in 0..trace.frame_count(cx) {
            let cx = &mut cx.nested();
            let frame = trace.frame(cx, index)?;
            if let Some(code) =
                cx.root(frame.function.filter(|_| frame.place.is_some()).and_then(|it| it.code(cx)))
                && self
                    .stretch_at(cx, code, frame.pc.saturating_sub(1))?
                    .is_some_and(|stretch| stretch.is_guarded)
            {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

impl Hooks for Session {
    fn attend(&self, cx: &mut Scope<'_>) -> Result<()> {
        if self.is_busy.get() {
            self.has_missed_request.set(true);
            return Ok(());
        }
        self.call(cx, |debugger, cx| debugger.attend(cx))?;
        self.announce_scripts(cx)
    }

    fn script_compiled(&self, cx: &mut Scope<'_>, top_level: Code<'_>) -> Result<()> {
        // The debugger's own expressions are of no interest to it.
        if !self.is_busy.get() || !top_level.info(cx).script(cx).is_dynamic(cx) {
            self.add_script(cx, top_level)?;
        }
        self.announce_scripts(cx)
    }

    fn marks<'s>(&self, cx: &mut Scope<'s>, code: Code<'_>) -> Result<Option<Bytes<'s>>> {
        let cache = self.map(cx, |state| &mut state.marks)?;
        if let Some(marks) = cache.get(cx, code.into())? {
            return Ok(marks.as_cell(cx));
        }
        let Some(script) = self.script_of(cx, code)? else {
            return cache.set(cx, code.into(), vm::Value::NULL).map(|()| None);
        };
        let outline = self.with_outline(cx, code, |all| global_heap::collect(all.iter().copied().map(Ok)))?;
        let outline = cx.or_out_of_memory(outline)?;
        let unit = code.unit(cx);
        let marks = Bytes::new(cx, unit.code().len() as u32)?;
        let bytes = marks.as_mut_slice(cx);
        bytes.fill(0);
        for stretch in outline {
            let Some(offset) = stretch.statement else { continue };
            let has_breakpoint = self.state.borrow().breakpoints.contains_key(&(script, offset));
            bytes[stretch.pc as usize] =
                if has_breakpoint { Tracing::Breakpoints } else { Tracing::Statements } as u8;
        }
        cache.set(cx, code.into(), marks.into()).map(|()| Some(marks))
    }

    fn reached(&self, cx: &mut Scope<'_>, frame: Frame, pc: u32) -> Result<()> {
        let Some(code) = cx.root(frame.code(cx)) else { return Ok(()) };
        let opcode = Opcode::ALL[usize::from(code.unit(cx).code()[pc as usize])];
        let statement =
            self.stretch_at(cx, code, pc)?.filter(|stretch| stretch.pc == pc).and_then(|it| it.statement);
        if let Some(place) = self.script_of(cx, code)?.zip(statement) {
            let stop = Stop { frame, is_before_instruction: true };
            let hits = self.hits(cx, stop, place);
            if let Some(limit) = cx.termination() {
                return Err(cx.terminate(limit));
            } else if !hits.is_empty() || self.ends_step(cx, frame, code) {
                self.pause(cx, stop, if hits.is_empty() { Pause::Step } else { Pause::Breakpoints(hits) })?;
                self.state.borrow_mut().skips_debugger_statement = opcode == Opcode::Debugger;
            }
        }
        Ok(())
    }

    fn awaiting(&self, cx: &mut Scope<'_>, frame: Frame, register: Reg) -> Result<()> {
        let is_stepped = matches!(self.state.borrow().step, Step::Within(stepped) if stepped == frame);
        if let Some(code) = frame.code(cx).filter(|_| is_stepped) {
            let (code, coroutine) = (keep(cx, code)?, keep(cx, frame.get(cx, register))?);
            self.state.borrow_mut().step = Step::Resumed { code, register, coroutine };
        }
        Ok(())
    }

    fn debugger_statement(&self, cx: &mut Scope<'_>) -> Result<()> {
        if self.is_busy.get() || core::mem::take(&mut self.state.borrow_mut().skips_debugger_statement) {
            return Ok(());
        }
        self.stop_here(cx)?.map_or(Ok(()), |stop| self.pause(cx, stop, Pause::DebuggerStatement))
    }

    fn unwinding(&self, cx: &mut Scope<'_>, exception: vm::Value<'_>, is_new: bool) -> Result<()> {
        let wanted = self.state.borrow().exceptions;
        if self.is_busy.get() || wanted == PauseOnExceptions::default() {
            return Ok(());
        }
        if !is_new && self.state.borrow().recent_exceptions.iter().any(|recent| is(cx, recent, exception)) {
            return Ok(());
        }
        let Some(stop) = self.stop_here(cx)? else { return Ok(()) };
        let value = keep(cx, exception)?;
        self.state.borrow_mut().recent_exceptions.truncate(MAX_RECENT_EXCEPTIONS - 1);
        self.state.borrow_mut().recent_exceptions.push_front(value.clone());
        let is_caught = self.will_be_caught(cx)?;
        let is_wanted = if is_caught { wanted.caught } else { wanted.uncaught };
        if is_wanted { self.pause(cx, stop, Pause::Exception { value, is_caught }) } else { Ok(()) }
    }
}
