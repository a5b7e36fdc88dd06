//! Running code.

use alloc::vec::Vec;
use core::ffi::c_char;
use core::mem::MaybeUninit;

use ferrite_js_core::{Engine, Function, Progress, Rest, Source, SourceKind, Value};

use crate::engine::{FerriteEngine, enter};
use crate::handles::FerriteValue;
use crate::heap;
use crate::pointers::{self, Out};
use crate::status::{FERRITE_BAD_ARGUMENT, FERRITE_PAUSED, Fallible, FerriteStatus};

/// The source is a module, and its result is its namespace. Its imports come from `load_module`.
pub const FERRITE_MODULE: u32 = 1;
/// When the fuel is spent, give `FERRITE_PAUSED` instead of ending the run. Not inside a callback.
pub const FERRITE_PAUSABLE: u32 = 2;
/// The source stays in place and unchanged until `ferrite_destroy`, in flash for one, so the engine makes no copy of it.
pub const FERRITE_IN_PLACE: u32 = 16;

pub(crate) fn finished<T>(progress: Progress<T>) -> Fallible<T> {
    match progress {
        Progress::Finished(value) => Ok(value),
        Progress::Paused => Err(FERRITE_PAUSED.into()),
    }
}

pub(crate) fn check_flags(flags: u32, allowed: u32) -> Fallible {
    if flags & !allowed == 0 { Ok(()) } else { Err(FERRITE_BAD_ARGUMENT.into()) }
}

/// # Safety
/// As for [`pointers::name`] and [`pointers::text`].
pub(crate) unsafe fn source_of<'a>(
    name: *const c_char,
    text: *const c_char,
    length: usize,
    flags: u32,
) -> Fallible<Source<'a>> {
    let kind = if flags & FERRITE_MODULE == 0 { SourceKind::Script } else { SourceKind::Module };
    // SAFETY: the caller's promise.
    Ok(unsafe { Source::new(kind, pointers::name(name)?, pointers::text(text, length)?) })
}

impl FerriteEngine {
    /// As `produce`, but the result may be unwanted.
    fn deliver(&self, result: Out<'_, FerriteValue>, run: impl FnOnce() -> Fallible<Value>) -> Fallible {
        let Some(result) = result else { return run().map(drop) };
        self.handles.check_room()?;
        result.write(self.handles.add(run()?)?);
        Ok(())
    }

    pub(crate) fn evaluate(&self, source: Source<'_>, flags: u32, result: Out<'_, FerriteValue>) -> Fallible {
        self.deliver(result, || match flags & FERRITE_PAUSABLE {
            0 => self.with_context(|cx| Ok(cx.eval(source)?)),
            _ => self.with_engine(|engine| finished(engine.start(source)?)),
        })
    }

    /// # Safety
    /// As for [`pointers::items`].
    unsafe fn callee_and_arguments(
        &self,
        function: FerriteValue,
        arguments: *const FerriteValue,
        count: usize,
    ) -> Fallible<(Function, Rest<Value>)> {
        // SAFETY: the caller's promise.
        let (function, handles) =
            (self.handles.get(function)?, unsafe { pointers::items(arguments, count) }?);
        let mut values: Vec<Value> = heap::with_capacity(count)?;
        for &handle in handles {
            values.push(self.handles.get(handle)?);
        }
        Ok((self.with_context(|cx| Ok(function.to(cx)?))?, Rest(values)))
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
            check_flags(flags, FERRITE_MODULE | FERRITE_PAUSABLE | FERRITE_IN_PLACE)?;
            let source = source_of(name, source, length, flags)?;
            engine.evaluate(
                if flags & FERRITE_IN_PLACE == 0 { source } else { source.in_place() },
                flags,
                result,
            )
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
            let (function, arguments) = engine.callee_and_arguments(function, arguments, count)?;
            let this = engine.handles.get(this_value)?;
            engine.deliver(result, || engine.with_context(|cx| Ok(function.call_on(cx, &this, arguments)?)))
        })
    }
}

/// As `ferrite_call`, with `new`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferrite_construct(
    engine: *mut FerriteEngine,
    constructor: FerriteValue,
    arguments: *const FerriteValue,
    count: usize,
    result: Option<&mut MaybeUninit<FerriteValue>>,
) -> FerriteStatus {
    // SAFETY: the header's contract.
    unsafe {
        enter(engine, |engine| {
            let (constructor, arguments) = engine.callee_and_arguments(constructor, arguments, count)?;
            engine.deliver(result, || engine.with_context(|cx| Ok(constructor.construct(cx, arguments)?)))
        })
    }
}

/// Calls a function as a run that gives `FERRITE_PAUSED` when the fuel is spent. `this` is undefined, so bind a method.
/// A paused run is abandoned first. `result` may be null. Not inside a callback.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferrite_start_call(
    engine: *mut FerriteEngine,
    function: FerriteValue,
    arguments: *const FerriteValue,
    count: usize,
    result: Option<&mut MaybeUninit<FerriteValue>>,
) -> FerriteStatus {
    // SAFETY: the header's contract.
    unsafe {
        enter(engine, |engine| {
            let (function, arguments) = engine.callee_and_arguments(function, arguments, count)?;
            let start = |engine: &mut Engine| finished(engine.start_call(&function, arguments)?);
            engine.deliver(result, || engine.with_engine(start))
        })
    }
}

/// Ends the paused run, if there is one, as a limit would: no `finally` block and no job runs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferrite_abandon(engine: *mut FerriteEngine) -> FerriteStatus {
    let abandon = |engine: &mut Engine| {
        engine.abandon();
        Ok(())
    };
    // SAFETY: the header's contract.
    unsafe { enter(engine, |engine| engine.with_engine(abandon)) }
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
