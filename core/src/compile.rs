//! Turns the host's source into a script's function or a module.

use ferrite_js_arena::Reach;
use ferrite_js_arena::sync::Arc;
use ferrite_js_builtins::{Module, trace_of, typescript};
use ferrite_js_vm::{Bytes, Closure, JsString, Origin, Result, Scope, Script, Throw, Value, Vm, global_heap};

use crate::failure::{Failure, Fallible};
use crate::source::{self, InPlace};
use crate::{Context, Error, Program, Source, SourceKind};

/// The name under which the module for [`Source::import`] exports the namespace that it imports.
pub(crate) const IMPORTED: &str = "imported";

pub(crate) enum Compiled<'s> {
    Script(Closure<'s>),
    Module(Module<'s>),
}

pub(crate) fn compile<'s>(cx: &mut Scope<'s>, source: Source<'_>) -> Fallible<Compiled<'s>> {
    compile_from(cx, source, Origin::Lazy)
}

/// As `compile`, for source that starts a run. After running out of memory, that may be the code that frees it.
pub(crate) fn compile_outermost<'s>(cx: &mut Scope<'s>, source: Source<'_>) -> Fallible<Compiled<'s>> {
    let change_reach = |cx: &Scope<'_>, from, to| {
        if cx.cells().blocks().reach_of_cells() == from {
            cx.cells().set_reach(to);
        }
    };
    change_reach(cx, Reach::Recovering, Reach::Whole);
    let compiled = compile(cx, source);
    change_reach(cx, Reach::Whole, Reach::Recovering);
    compiled
}

fn compile_from<'s>(cx: &mut Scope<'s>, source: Source<'_>, origin: Origin<'_>) -> Fallible<Compiled<'s>> {
    let name = JsString::new(cx, source.name)?;
    let (script, origin) = match (source.in_place, source.program) {
        (Some(InPlace::File(file)), _) => (file.new_script(cx, name), Origin::InPlace(file.unit())),
        _ if let Err(throw) = cx.require_compiler() => return Err(throw.into()),
        (Some(InPlace::Text(text)), _) => (typescript::new_script_in_place(cx, name, text), origin),
        (None, program) => {
            let text = Bytes::from_slice(cx, source.code()?.as_bytes())?;
            match program {
                Some(program) => (Script::new(cx, cx.realm(), name, text), Origin::Copy(&program.0.bytecode)),
                None => (typescript::new_script(cx, name, text), origin),
            }
        }
    };
    let script = script.map_err(|throw| syntax_failure(cx, throw))?;
    // Of two failed readings, the one that got further is the one that was meant.
    let mut furthest = None;
    for kind in [SourceKind::Script, SourceKind::Module] {
        let compiled = match kind {
            _ if source.kind != kind && source.kind != SourceKind::Detect => continue,
            SourceKind::Module => Module::of_script(cx, script, origin).map(Compiled::Module),
            _ => Closure::top_level(cx, script, source.script_goal(), origin).map(Compiled::Script),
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

fn syntax_failure(cx: &mut Scope<'_>, throw: Throw) -> Failure {
    cx.catch(throw).map_or_else(Failure::Pending, |error| Failure::thrown(cx, Error::Syntax, error))
}

impl Context {
    /// Gives TypeScript with spaces in place of its types, so that each line and column is as it was. Errors call it
    /// `name`. Source whose name ends in `.ts`, `.mts` or `.cts` has this done to it without asking.
    ///
    /// # Errors
    /// [`Error::Syntax`] for syntax that cannot be erased, such as an `enum`.
    #[cfg(feature = "typescript")]
    pub fn erase_types(&mut self, name: &str, text: &str) -> crate::Result<alloc::string::String> {
        self.enter(|cx| {
            let (name, text) = (JsString::new(cx, name)?, Bytes::from_slice(cx, text.as_bytes())?);
            let typed = Script::new(cx, cx.realm(), name, text)?;
            let script = typescript::erase_types(cx, typed).map_err(|throw| syntax_failure(cx, throw))?;
            Ok(copy_text(cx, script)?)
        })
    }

    /// Compiles `source` under this engine's limits, and runs none of it.
    pub fn compile<'a>(&mut self, source: impl Into<Source<'a>>) -> crate::Result<Program> {
        let source = source.into().with_text()?;
        self.enter(|cx| {
            let (kind, code) = match compile_from(cx, source, Origin::Eager)? {
                Compiled::Script(function) => (SourceKind::Script, function.ensure_code(cx)?),
                Compiled::Module(module) => (SourceKind::Module, module.code(cx).expect("it has source")),
            };
            Ok(Program(Arc::new(source::Compiled {
                kind,
                name: source.name.into(),
                text: copy_text(cx, code.info(cx).script(cx))?,
                is_strict: source.is_strict,
                purpose: source.purpose,
                bytecode: code.copy_unit(cx)?,
            })))
        })
    }
}

fn copy_text(vm: &Vm, script: Script<'_>) -> global_heap::Reserved<alloc::string::String> {
    global_heap::concat(&[script.text(vm).utf8_chunks().next().map_or("", |chunk| chunk.valid())])
}

fn offset_of(cx: &mut Scope<'_>, error: Value<'_>) -> Result<Option<u32>> {
    let Some(trace) = trace_of(cx, error).filter(|trace| trace.frame_count(cx) > 0) else { return Ok(None) };
    Ok(trace.frame(cx, 0)?.place.map(|place| place.offset))
}
