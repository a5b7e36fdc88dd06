//! Running code.

use core::ffi::c_char;
use core::mem::MaybeUninit;

use ferrite_js_core::{Function, Progress, Rest, Source, SourceKind, Value};

use crate::engine::{FerriteEngine, enter};
use crate::handles::FerriteValue;
use crate::heap;
use crate::pointers::{self, Out};
use crate::status::{FERRITE_BAD_ARGUMENT, FERRITE_PAUSED, Fallible, FerriteStatus};

/// The source is a module, and its result is its namespace. It can import nothing.
pub const FERRITE_MODULE: u32 = 1;
/// When the fuel is spent, give `FERRITE_PAUSED` instead of ending the run. Not inside a callback.
pub const FERRITE_PAUSABLE: u32 = 2;

fn finished(progress: Progress<Value>) -> Fallible<Value> {
    match progress {
        Progress::Finished(value) => Ok(value),
        Progress::Paused => Err(FERRITE_PAUSED.into()),
    }
}

fn check_flags(flags: u32, allowed: u32) -> Fallible {
    if flags & !allowed == 0 { Ok(()) } else { Err(FERRITE_BAD_ARGUMENT.into()) }
}

impl FerriteEngine {
    /// As `produce`, but the result may be unwanted.
    fn deliver(&self, result: Out<'_, FerriteValue>, run: impl FnOnce() -> Fallible<Value>) -> Fallible {
        let Some(result) = result else { return run().map(drop) };
        self.handles.check_room()?;
        result.write(self.handles.add(run()?)?);
        Ok(())
    }
}

/// Runs source, and then promise jobs until none is left. A paused run is abandoned first. `name` is
/// for errors, and `result` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferrite_eval(
    engine: *mut FerriteEngine,
    name: *const c_char,
    source: *const c_char,
    length: usize,
    flags: u32,
    result: Option<&mut MaybeUninit<FerriteValue>>,
) -> FerriteStatus {
    // SAFETY: the header's contract.
    unsafe {
        enter(engine, |engine| {
            check_flags(flags, FERRITE_MODULE | FERRITE_PAUSABLE)?;
            let kind = if flags & FERRITE_MODULE == 0 { SourceKind::Script } else { SourceKind::Module };
            let source = Source::new(kind, pointers::name(name)?, pointers::text(source, length)?);
            engine.deliver(result, || match flags & FERRITE_PAUSABLE {
                0 => engine.with_context(|cx| Ok(cx.eval(source)?)),
                _ => engine.with_engine(|engine| finished(engine.start(source)?)),
            })
        })
    }
}

/// Calls a function, and then runs jobs as `ferrite_eval` does. A paused run stays paused, and the jobs wait
/// for it. `result` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferrite_call(
    engine: *mut FerriteEngine,
    function: FerriteValue,
    this_value: FerriteValue,
    arguments: *const FerriteValue,
    count: usize,
    result: Option<&mut MaybeUninit<FerriteValue>>,
) -> FerriteStatus {
    // SAFETY: the header's contract.
    unsafe {
        enter(engine, |engine| {
            let (function, this) = (engine.handles.get(function)?, engine.handles.get(this_value)?);
            let arguments = pointers::items(arguments, count)?;
            // The arguments are copied on their way in, and each vector may have doubled.
            heap::check_room(count.saturating_mul(6 * size_of::<Value>()))?;
            let arguments =
                arguments.iter().map(|&handle| engine.handles.get(handle)).collect::<Fallible<_>>()?;
            engine.deliver(result, || {
                engine.with_context(|cx| {
                    Ok(function.to::<Function>(cx)?.call_on(cx, &this, Rest(arguments))?)
                })
            })
        })
    }
}

/// Goes on with the run that gave `FERRITE_PAUSED`. `result` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferrite_resume(
    engine: *mut FerriteEngine,
    result: Option<&mut MaybeUninit<FerriteValue>>,
) -> FerriteStatus {
    // SAFETY: the header's contract.
    unsafe {
        enter(engine, |engine| {
            engine.deliver(result, || engine.with_engine(|engine| finished(engine.resume()?)))
        })
    }
}
