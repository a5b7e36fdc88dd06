//! What a debugger can ask of an engine.

use alloc::string::String;
use alloc::vec::Vec;
use core::ops::Range;

use ferrite_js_builtins::{read_comments, source_map_text, source_map_url};
use ferrite_js_bytecode::{Constant, ConstantId};
use ferrite_js_vm::{self as vm, Code, Scope, ScriptNote, global_heap};

use super::session::{Attachment, Breakpoint, Session, Step};
use super::{BreakpointId, Location, PauseOnExceptions, ScriptId, ScriptInfo};
use crate::convert::copy_string;
use crate::failure::Fallible;
use crate::{Context, Error, Result, Value};

/// The controls of an engine's [`Debugger`](super::Debugger). Most fail unless that is attached.
pub struct Debugging<'a>(pub(super) &'a mut Context);

impl Context {
    /// The controls for this engine's debugger.
    pub fn debugging(&mut self) -> Debugging<'_> {
        Debugging(self)
    }
}

impl Debugging<'_> {
    pub(super) fn with<T>(
        &mut self,
        work: impl FnOnce(&mut Scope<'_>, &Session) -> Fallible<T>,
    ) -> Result<T> {
        self.0.enter(|cx| {
            let session = Session::of(cx).filter(|_| cx.debugging.is_attached());
            let session = session.ok_or_else(|| Error::new("no debugger is attached"))?;
            let result = work(cx, session);
            session.update_tracing(cx);
            result
        })
    }

    /// Begins to debug. The engine drops its compiled code and only interprets, until the debugger detaches. It
    /// gives the scripts that are in use already.
    pub fn attach(&mut self) -> Result<Vec<ScriptInfo>> {
        let count = self.0.enter(|cx| {
            let session = Session::of(cx).ok_or_else(|| Error::new("the engine has no debugger"))?;
            if !cx.debugging.is_attached() {
                cx.set_debugger_attached(true);
                let found = cx.live_top_levels()?;
                for index in 0..found.len(cx) {
                    let cx = &mut cx.nested();
                    found.get(cx, index).as_cell(cx).map_or(Ok(()), |code| session.add_script(cx, code))?;
                }
            }
            let state = &mut *session.state.borrow_mut();
            state.announced = state.scripts.len() as u32;
            Ok(state.announced)
        })?;
        (0..count).map(|index| self.script(ScriptId(index))).collect()
    }

    /// Forgets all scripts and breakpoints, and lets code be compiled again.
    pub fn detach(&mut self) {
        let cx = &mut self.0.scope();
        cx.set_debugger_attached(false);
        if let Some(session) = Session::of(cx) {
            session.state.replace(Attachment::default());
            session.update_tracing(cx);
        }
    }

    /// Makes the script stop at the next statement.
    pub fn pause(&mut self) -> Result<()> {
        self.with(|_, session| {
            session.state.borrow_mut().step = Step::Anywhere;
            Ok(())
        })
    }

    /// Says which exceptions stop the script. At first none does.
    pub fn pause_on_exceptions(&mut self, which: PauseOnExceptions) -> Result<()> {
        self.with(|_, session| {
            session.state.borrow_mut().exceptions = which;
            Ok(())
        })
    }

    /// Describes a script.
    pub fn script(&mut self, id: ScriptId) -> Result<ScriptInfo> {
        self.with(|cx, session| {
            let (_, script) = session.top_level(cx, id).ok_or_else(no_such_script)?;
            read_comments(cx, script)?;
            let own_name = Some(script.name(cx)).filter(|_| !script.is_dynamic(cx));
            let name = cx.root(script.note(cx, ScriptNote::Url).as_string().or(own_name));
            Ok(ScriptInfo {
                id,
                name: name.map_or(Ok(String::new()), |name| copy_string(cx, name))?,
                is_module: script.module(cx).is_some(),
                end: session.locate(cx, id, script, u32::MAX),
                source_map_url: source_map_url(cx, script)
                    .map(|url| global_heap::concat(&[url]))
                    .transpose()?,
            })
        })
    }

    /// A script's text, as its author wrote it. TypeScript has its types.
    pub fn source(&mut self, id: ScriptId) -> Result<String> {
        self.with(|cx, session| {
            let (_, script) = session.top_level(cx, id).ok_or_else(no_such_script)?;
            let body = session.state.borrow().scripts[id.0 as usize].lines.body.clone();
            Ok(String::from_utf8_lossy(&script.written_text(cx)[body]).into_owned())
        })
    }

    /// A script's source map, from its own text or from the loader.
    pub fn source_map(&mut self, id: ScriptId) -> Result<Option<String>> {
        self.with(|cx, session| {
            let (_, script) = session.top_level(cx, id).ok_or_else(no_such_script)?;
            source_map_text(cx, script)?.map(|text| copy_string(cx, text)).transpose()
        })
    }

    /// The places from `start` and before `end` at which a script can stop, in order.
    pub fn statements(&mut self, start: Location, end: Location) -> Result<Vec<Location>> {
        self.with(|cx, session| {
            let (code, script) = session.top_level(cx, start.script).ok_or_else(no_such_script)?;
            let range = offset_of(cx, session, start)?
                ..offset_of(cx, session, Location { script: start.script, ..end })?;
            let offsets = statements_in(cx, session, code, range)?;
            Ok(offsets.into_iter().map(|offset| session.locate(cx, start.script, script, offset)).collect())
        })
    }

    /// Sets a breakpoint at the first statement from `location` on, and gives where that is; or `None` if there is no
    /// such statement. With a `condition`, the script stops only when that expression is truthy there.
    pub fn set_breakpoint(
        &mut self,
        location: Location,
        condition: Option<&str>,
    ) -> Result<Option<(BreakpointId, Location)>> {
        self.with(|cx, session| {
            let (code, script) = session.top_level(cx, location.script).ok_or_else(no_such_script)?;
            let (start, len) = (offset_of(cx, session, location)?, script.text(cx).len() as u32);
            // Looking only nearby at first spares compiling the rest of a large script.
            let mut distance = 256u32;
            let offset = loop {
                let end = start.saturating_add(distance);
                match statements_in(cx, session, code, start..end)?.first() {
                    Some(&offset) => break offset,
                    None if end > len => return Ok(None),
                    None => distance = distance.saturating_mul(4),
                }
            };
            let id = BreakpointId(
                session.breakpoint_count.replace(session.breakpoint_count.get().wrapping_add(1)),
            );
            let mut state = session.state.borrow_mut();
            let breakpoint = Breakpoint { id, condition: condition.map(String::from) };
            state.breakpoints.entry((location.script, offset)).or_default().push(breakpoint);
            state.marks = Value::UNDEFINED;
            drop(state);
            Ok(Some((id, session.locate(cx, location.script, script, offset))))
        })
    }

    /// Removes a breakpoint, if it is still there.
    pub fn remove_breakpoint(&mut self, id: BreakpointId) -> Result<()> {
        self.with(|_, session| {
            let state = &mut *session.state.borrow_mut();
            state.breakpoints.values_mut().for_each(|here| here.retain(|breakpoint| breakpoint.id != id));
            state.breakpoints.retain(|_, here| !here.is_empty());
            state.marks = Value::UNDEFINED;
            Ok(())
        })
    }
}

fn no_such_script() -> Error {
    Error::new("there is no such script")
}

fn offset_of(cx: &Scope<'_>, session: &Session, location: Location) -> Result<u32> {
    let (_, script) = session.top_level(cx, location.script).ok_or_else(no_such_script)?;
    let lines = &session.state.borrow().scripts[location.script.0 as usize].lines;
    Ok(lines.offset_of(script.text(cx), location.line, location.column))
}

/// The offsets in `range` of the statements of a script, in order. It compiles the functions that are there.
fn statements_in(
    cx: &mut Scope<'_>,
    session: &Session,
    top_level: Code<'_>,
    range: Range<u32>,
) -> vm::Result<Vec<u32>> {
    let (mut offsets, pending) = (Vec::new(), vm::Vector::new(cx)?);
    pending.push(cx, top_level)?;
    loop {
        let cx = &mut cx.nested();
        let Some(code) = pending.pop(cx).and_then(|code| code.as_cell::<Code>(cx)) else { break };
        session.with_outline(cx, code, |outline| {
            offsets.extend(
                outline.iter().filter_map(|stretch| stretch.statement).filter(|it| range.contains(it)),
            );
        })?;
        let unit = code.unit(cx);
        for id in (0..unit.constant_count()).map(ConstantId) {
            if let Constant::Function(summary) = unit.constant(id)
                && summary.source_start < range.end
                && range.start < summary.source_end
            {
                let cx = &mut cx.nested();
                let inner = code.function(cx, id)?.ensure_code(cx)?;
                pending.push(cx, inner)?;
            }
        }
    }
    offsets.sort_unstable();
    offsets.dedup();
    Ok(offsets)
}
