//! Stack traces. Capturing one only copies functions and code offsets; names, lines and columns are
//! worked out when somebody looks.

use crate::{
    Class, Closure, Frame, JsString, List, NativeFunction, Object, Result, Root, Scope, Script, Value, Vm,
};

/// Pairs of a function and a code offset, innermost first. A syntax error's trace starts with a
/// script and a source offset.
#[derive(Clone, Copy)]
pub struct StackTrace<'a>(List<'a>);

/// One line of a stack trace.
pub struct StackFrame<'a> {
    /// Empty for top-level code and anonymous functions.
    pub function_name: JsString<'a>,
    /// `None` for a built-in.
    pub place: Option<SourcePlace<'a>>,
}

/// A place in a script. Lines and columns count from one; columns count characters.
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

    /// The innermost `limit` frames; with `below`, only those under that function's latest call.
    pub fn capture(cx: &mut Scope<'a>, limit: u32, below: Option<Object<'_>>) -> Result<Self> {
        let vm = cx.vm();
        let is_above =
            |&(frame, _): &(Frame, u32)| below.is_some_and(|below| frame.callee(vm) != below.into());
        let frames =
            || Frame::walk(vm).skip_while(is_above).skip(usize::from(below.is_some())).take(limit as usize);
        let list = List::new(cx, 2 * frames().count() as u32, Value::UNDEFINED)?;
        for ((frame, pc), index) in frames().zip(0..) {
            list.set(cx, 2 * index, frame.callee(cx));
            list.set(cx, 2 * index + 1, pc);
        }
        Ok(Self(list))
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
        let list = List::new(cx, self.0.len(cx) + 2, script.into())?;
        list.set(cx, 1, offset);
        (0..self.0.len(cx)).for_each(|index| list.set(cx, index + 2, self.0.peek(cx, index)));
        Ok(StackTrace(list))
    }

    pub fn frame_count(self, vm: &Vm) -> u32 {
        self.0.len(vm) / 2
    }

    pub fn frame<'s>(self, cx: &mut Scope<'s>, index: u32) -> Result<StackFrame<'s>> {
        let (subject, position) = (self.0.get(cx, 2 * index), self.0.peek(cx, 2 * index + 1).payload());
        let mut frame = StackFrame { function_name: JsString::empty(), place: None };
        if let Some(script) = subject.as_cell::<Script>(cx) {
            frame.place = Some(SourcePlace::new(cx, script, position));
        } else if let Some(native) = subject.as_object().and_then(|object| NativeFunction::of(cx, object)) {
            frame.function_name = native.initial_name(cx)?;
        } else if let Some(closure) = subject.as_object().and_then(|object| Closure::of(cx, object)) {
            let info = cx.root(closure.info(cx));
            frame.function_name = info.name(cx)?;
            if let Some(code) = info.code(cx).filter(|_| !info.is_builtin(cx)) {
                let offset = code.unit(cx).position_at(position.saturating_sub(1)).offset;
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
        let name = cx.root(self.script.name(cx));
        if !self.script.is_dynamic(cx) {
            return Ok(name);
        }
        let suffix = JsString::new(cx, " > eval")?;
        name.concat(cx, suffix)
    }

    fn new(vm: &Vm, script: Script<'a>, offset: u32) -> Self {
        let source = script.text(vm);
        let before = &source[..source.len().min(offset as usize)];
        vm.spend_later(offset / 32);
        let ends_line = |at: &usize| match source[*at] {
            b'\r' => source.get(at + 1) != Some(&b'\n'),
            _ => source[..*at].ends_with(&[0xE2, 0x80]),
        };
        let (mut lines, mut start) = (
            memchr::memchr_iter(b'\n', before).count() as u32,
            memchr::memrchr(b'\n', before).map_or(0, |at| at + 1),
        );
        for at in memchr::memchr3_iter(b'\r', 0xA8, 0xA9, before).filter(ends_line) {
            (lines, start) = (lines + 1, start.max(at + 1));
        }
        let characters = before[start..].iter().filter(|&&byte| byte & 0xC0 != 0x80).count();
        let is_wrapped = source.starts_with(Script::WRAPPER_MARK.as_bytes());
        Self { script, offset, line: (lines + u32::from(!is_wrapped)).max(1), column: characters as u32 + 1 }
    }
}
