//! Stack traces. Capturing one only copies functions and code offsets; names, lines and columns are
//! worked out when somebody looks.

use crate::{
    Class, Closure, Frame, FunctionInfo, JsString, List, NativeFunction, Object, Result, Root, Scope, Script,
    ScriptNote, Value, Vm,
};

/// What a script sees as `stack`, which is empty until it is read, and then pairs of a function and a code offset,
/// innermost first. A syntax error's frames start with a script and a source offset.
#[derive(Clone, Copy)]
pub struct StackTrace<'a>(List<'a>);

const TEXT: u32 = 0;
const FIRST_FRAME: u32 = 1;

// Each offset is shifted, to make room for these.
const IS_ASYNC: u32 = 1;
const IS_CONSTRUCTION: u32 = 2;
const FLAG_BITS: u32 = 2;

/// One line of a stack trace.
pub struct StackFrame<'a> {
    /// Empty for top-level code and anonymous functions.
    pub function_name: JsString<'a>,
    /// `None` unless it is written in JavaScript.
    pub function: Option<FunctionInfo<'a>>,
    /// The code offset after its current instruction.
    pub pc: u32,
    /// `None` for a built-in.
    pub place: Option<SourcePlace<'a>>,
    /// Whether it is not on the stack, but awaits the frame before it.
    pub is_async: bool,
    pub is_construction: bool,
}

/// A place in a script. Lines and columns count from one; columns count UTF-16 code units.
#[derive(Clone, Copy)]
pub struct SourcePlace<'a> {
    pub script: Script<'a>,
    pub offset: u32,
    pub line: u32,
    pub column: u32,
}

impl<'a> StackTrace<'a> {
    pub const DEFAULT_LIMIT: u32 = 10;

    /// How many frames `Error.stackTraceLimit` asks for. It runs no script.
    pub fn limit(cx: &mut Scope<'_>) -> Result<u32> {
        let Some(error) = cx.root(cx.current_realm().existing(cx, crate::Intrinsic::Error)) else {
            return Ok(Self::DEFAULT_LIMIT);
        };
        let key = crate::PropertyKey::from_text(cx, b"stackTraceLimit")?;
        let limit = error.get_own_property(cx, key)?.and_then(|property| property.value.as_number());
        Ok(limit.map_or(0, |limit| limit as u32))
    }

    /// The trace for an error that is made now.
    pub fn here(cx: &mut Scope<'a>) -> Result<Self> {
        let limit = Self::limit(cx)?;
        Self::capture(cx, limit, None)
    }

    /// The innermost `limit` frames; with `below`, only those under that function's latest call. After those on the
    /// stack come the async functions that wait for it.
    pub fn capture(cx: &mut Scope<'a>, limit: u32, below: Option<Object<'_>>) -> Result<Self> {
        let vm = cx.vm();
        let is_above =
            |&(frame, _): &(Frame, u32)| below.is_some_and(|below| frame.callee(vm) != below.into());
        let for_each_frame = |visit: &mut dyn FnMut(u32, Value<'_>, u32)| {
            let (mut frames, mut count) = (Frame::walk(vm).skip_while(is_above), 0);
            if below.is_some() && frames.next().is_none() {
                return 0;
            }
            for (frame, pc) in frames.take(limit as usize) {
                let flags = if frame.new_target(vm).is_some() { IS_CONSTRUCTION } else { 0 };
                visit(count, frame.callee(vm), pc << FLAG_BITS | flags);
                count += 1;
            }
            if count < limit && !vm.root_value(Root::RunningReaction).is_undefined() {
                vm.library.for_each_waiter(vm, &mut |waiter| {
                    visit(count, waiter.function(vm), waiter.pc(vm) << FLAG_BITS | IS_ASYNC);
                    count += 1;
                    count < limit
                });
            }
            count
        };
        let count = for_each_frame(&mut |_, _, _| {});
        let trace = Self(List::new(cx, FIRST_FRAME + 2 * count, Value::EMPTY)?);
        for_each_frame(&mut |index, function, word| trace.set_frame(vm, index, function, word));
        Ok(trace)
    }

    fn set_frame(self, vm: &Vm, index: u32, subject: Value<'_>, word: u32) {
        self.0.set(vm, FIRST_FRAME + 2 * index, subject);
        self.0.set(vm, FIRST_FRAME + 2 * index + 1, word as i32);
    }

    fn raw_frame(self, vm: &Vm, index: u32) -> (Value<'_>, u32) {
        (self.0.peek(vm, FIRST_FRAME + 2 * index), self.0.peek(vm, FIRST_FRAME + 2 * index + 1).payload())
    }

    /// What the `stack` of its error has become, once that was read or assigned to.
    pub fn text<'s>(self, cx: &Scope<'s>) -> Option<Value<'s>> {
        Some(self.0.get(cx, TEXT)).filter(|text| !text.is_empty())
    }

    pub fn set_text(self, vm: &Vm, text: Value<'_>) {
        self.0.set(vm, TEXT, text);
    }

    /// Only errors carry a trace, so the engine remembers where the latest other value was thrown.
    pub(crate) fn note_throw(cx: &mut Scope<'a>, thrown: Value<'_>) -> Result<()> {
        if thrown.as_instance(cx, Class::Error).is_none() {
            let site = Self::capture(cx, 1, None)?;
            let note = List::from_slice(cx, &[thrown, site.into()])?;
            cx.set_root_value(Root::LastThrow, note.into());
        }
        Ok(())
    }

    /// The frame that threw `thrown`, if it is the latest value other than an error to be thrown.
    pub fn of_last_throw(cx: &Scope<'a>, thrown: Value<'_>) -> Option<Self> {
        let note = cx.root_value(Root::LastThrow).as_cell::<List>(cx)?;
        Self::from_value(cx, note.get(cx, 1)).filter(|_| note.peek(cx, 0) == thrown)
    }

    /// The trace in an error's first internal slot.
    pub fn from_value(vm: &Vm, value: Value<'a>) -> Option<Self> {
        value.as_cell(vm).map(Self)
    }

    /// This trace, under a place in a script.
    pub fn under<'s>(self, cx: &mut Scope<'s>, script: Script<'_>, offset: u32) -> Result<StackTrace<'s>> {
        let trace = StackTrace(List::new(cx, self.0.len(cx) + 2, Value::EMPTY)?);
        trace.set_frame(cx, 0, script.into(), offset << FLAG_BITS);
        (FIRST_FRAME..self.0.len(cx)).for_each(|index| trace.0.set(cx, index + 2, self.0.peek(cx, index)));
        Ok(trace)
    }

    pub fn frame_count(self, vm: &Vm) -> u32 {
        self.0.len(vm) / 2
    }

    pub fn frame<'s>(self, cx: &mut Scope<'s>, index: u32) -> Result<StackFrame<'s>> {
        let (subject, word) = self.raw_frame(cx, index);
        let (subject, position) = (cx.root(subject), word >> FLAG_BITS);
        let mut frame = StackFrame {
            function_name: JsString::empty(),
            function: None,
            pc: position,
            place: None,
            is_async: word & IS_ASYNC != 0,
            is_construction: word & IS_CONSTRUCTION != 0,
        };
        if let Some(script) = subject.as_cell::<Script>(cx) {
            frame.place = Some(SourcePlace::new(cx, script, position));
        } else if let Some(native) = subject.as_object().and_then(|object| NativeFunction::of(cx, object)) {
            frame.function_name = native.initial_name(cx)?;
        } else if let Some(closure) = subject.as_object().and_then(|object| Closure::of(cx, object)) {
            let info = cx.root(closure.info(cx));
            frame.function_name = info.name(cx)?;
            frame.function = Some(info);
            // It has run, so its code has been flushed if it has none.
            if position > 0
                && cx.cells.blocks().is_tiny()
                && info.summary(cx).is_some()
                && !info.is_builtin(cx)
            {
                info.ensure_code(cx)?;
            }
            if let Some(code) = info.code(cx).filter(|_| !info.is_builtin(cx)) {
                // Code that cannot throw may come before the first position. A limit stops it all the same.
                let start = info.source_range(cx).map_or(0, |range| range.start);
                let offset = match code.unit(cx).position_at(position.saturating_sub(1)).offset {
                    0 => start,
                    offset => offset,
                };
                frame.place = Some(SourcePlace::new(cx, cx.root(info.script(cx)), offset));
            }
        }
        Ok(frame)
    }
}

impl<'a> From<StackTrace<'a>> for Value<'a> {
    fn from(trace: StackTrace<'a>) -> Self {
        trace.0.into()
    }
}

impl<'a> SourcePlace<'a> {
    /// The name to show. Lines in evaluated text are not those of the file that evaluated it.
    pub fn file<'s>(&self, cx: &mut Scope<'s>) -> Result<JsString<'s>> {
        if let Some(url) = self.script.note(cx, ScriptNote::Url).as_string() {
            return Ok(cx.root(url));
        }
        let name = cx.root(self.script.name(cx));
        if !self.script.is_dynamic(cx) {
            return Ok(name);
        }
        let suffix = JsString::new(cx, " > eval")?;
        name.concat(cx, suffix)
    }

    pub fn new(vm: &Vm, script: Script<'a>, offset: u32) -> Self {
        vm.spend_later(offset / 32);
        let (line, column) = script.line_and_column(vm, offset);
        Self { script, offset, line, column }
    }
}
