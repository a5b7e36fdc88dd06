//! Source whose name says that it is TypeScript has its types erased as it becomes a script.

use ferrite_js_vm::{Bytes, JsString, Result, Scope, Script};

/// The script of some source from the host or its loader.
pub fn new_script<'s>(cx: &mut Scope<'s>, name: JsString<'_>, source: Bytes<'_>) -> Result<Script<'s>> {
    let script = Script::new(cx, cx.realm(), name, source)?;
    #[cfg(feature = "typescript")]
    if is_typescript(name.flatten(cx)?.chars(cx)) {
        return erase_types(cx, script);
    }
    Ok(script)
}

/// As `new_script`, but only TypeScript is copied.
pub fn new_script_in_place<'s>(
    cx: &mut Scope<'s>,
    name: JsString<'_>,
    source: &'static str,
) -> Result<Script<'s>> {
    #[cfg(feature = "typescript")]
    if is_typescript(name.flatten(cx)?.chars(cx)) {
        let source = Bytes::from_slice(cx, source.as_bytes())?;
        return new_script(cx, name, source);
    }
    Script::in_place(cx, cx.realm(), name, source.as_bytes(), false)
}

#[cfg(feature = "typescript")]
fn is_typescript(name: ferrite_js_vm::Chars<'_>) -> bool {
    // A module's URL may have a query or a fragment.
    let is_url = name.prefix("file:".len()).is("file:");
    let suffix = name.units().position(|unit| is_url && [b'?', b'#'].map(u16::from).contains(&unit));
    let len = suffix.unwrap_or(name.len());
    let ends_with = |end: &str| name.slice(len.saturating_sub(end.len())..len).is(end);
    [".ts", ".mts", ".cts"].into_iter().any(ends_with)
}

/// A script like `typed`, which has not been compiled, with its types erased.
#[cfg(feature = "typescript")]
pub fn erase_types<'s>(cx: &mut Scope<'s>, typed: Script<'_>) -> Result<Script<'s>> {
    use ferrite_js_typescript::{Error, erase};
    use ferrite_js_vm::{ScriptNote, StringBuilder};

    let erased = cx.run_job(|cx, job| match erase(typed.text(cx), job) {
        Ok(text) => Ok(Ok(Bytes::from_slice(cx, &text))),
        Err(Error::Syntax(error)) => Ok(Err(error)),
        Err(Error::Stopped(stop)) => Err(stop),
    })?;
    let text = match erased {
        Ok(text) => text?,
        Err(error) => {
            let mut message = StringBuilder::new(cx)?;
            message.push_fmt(cx, format_args!("{error}"))?;
            let message = message.finish(cx)?;
            return Err(typed.throw_syntax_error(cx, message, error.position)?);
        }
    };
    let (name, source) = (cx.root(typed.name(cx)), cx.root(typed.source(cx)));
    let script = Script::new(cx, cx.realm(), name, text)?;
    script.set_note(cx, ScriptNote::TypeScript, source.into()).map(|()| script)
}
