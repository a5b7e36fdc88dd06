//! Turns the host's source into a script's function or a module.

use ferrite_js_builtins::{Module, trace_of};
use ferrite_js_bytecode::Goal;
use ferrite_js_vm::{Bytes, Closure, JsString, Result, Scope, Script, Value};

use crate::failure::{Failure, Fallible};
use crate::{Error, Source, SourceKind};

pub(crate) enum Compiled<'s> {
    Script(Closure<'s>),
    Module(Module<'s>),
}

pub(crate) fn compile<'s>(cx: &mut Scope<'s>, source: Source<'_>) -> Fallible<Compiled<'s>> {
    let (name, text) = (JsString::new(cx, source.name)?, Bytes::from_slice(cx, source.text.as_bytes())?);
    // Of two failed readings, the one that got further is the one that was meant.
    let mut furthest = None;
    for kind in [SourceKind::Script, SourceKind::Module] {
        let compiled = match kind {
            _ if source.kind != kind && source.kind != SourceKind::Detect => continue,
            SourceKind::Module => Module::parse(cx, name, text).map(Compiled::Module),
            _ => Script::new(cx, cx.realm(), name, text)
                .and_then(|script| Closure::compile(cx, script, Goal::Script { strict: source.is_strict }))
                .map(Compiled::Script),
        };
        let error = match compiled {
            Ok(compiled) => return Ok(compiled),
            Err(throw) => cx.catch(throw)?,
        };
        let offset = offset_of(cx, error)?;
        furthest = furthest.filter(|&(earlier, _)| earlier >= offset).or(Some((offset, error)));
    }
    Err(Failure::thrown(cx, Error::Syntax, furthest.map_or(Value::UNDEFINED, |(_, error)| error)))
}

fn offset_of(cx: &mut Scope<'_>, error: Value<'_>) -> Result<Option<u32>> {
    let Some(trace) = trace_of(cx, error).filter(|trace| trace.frame_count(cx) > 0) else { return Ok(None) };
    Ok(trace.frame(cx, 0)?.place.map(|place| place.offset))
}
