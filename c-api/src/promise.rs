//! Promises that C settles, and those that it waits for.

use core::mem::MaybeUninit;

use crate::engine::{FerriteEngine, enter};
use crate::handles::FerriteValue;
use crate::pointers::required;
use crate::status::{FERRITE_PENDING, FerriteStatus};

/// A pending promise, and the two functions that settle it. A callback can return the promise, and keep the functions.
/// When the answer has come, `ferrite_call` one with it, which also runs the code that was waiting.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferrite_new_promise(
    engine: *mut FerriteEngine,
    promise: Option<&mut MaybeUninit<FerriteValue>>,
    resolve: Option<&mut MaybeUninit<FerriteValue>>,
    reject: Option<&mut MaybeUninit<FerriteValue>>,
) -> FerriteStatus {
    let make = |engine: &FerriteEngine| {
        let places = [required(promise)?, required(resolve)?, required(reject)?];
        let (promise, resolve, reject) = engine.with_context(|cx| Ok(cx.promise()?))?;
        engine.handles.check_room_for(places.len())?;
        for (place, value) in places.into_iter().zip([promise, resolve.into(), reject.into()]) {
            place.write(engine.handles.add(value)?);
        }
        Ok(())
    };
    // SAFETY: the header's contract.
    unsafe { enter(engine, make) }
}

/// The value that a promise is fulfilled with, or `FERRITE_PENDING`. A rejection is `FERRITE_EXCEPTION`, with its reason
/// as the last error. A value that is not a promise gives itself.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferrite_promise_result(
    engine: *mut FerriteEngine,
    promise: FerriteValue,
    result: Option<&mut MaybeUninit<FerriteValue>>,
) -> FerriteStatus {
    let read = |engine: &FerriteEngine| {
        engine.produce(result, |cx| Ok(engine.handles.get(promise)?.settled(cx)?.ok_or(FERRITE_PENDING)?))
    };
    // SAFETY: the header's contract.
    unsafe { enter(engine, read) }
}

/// Runs the promise jobs that an exception left queued. A paused run is abandoned first.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferrite_run_jobs(engine: *mut FerriteEngine) -> FerriteStatus {
    // SAFETY: the header's contract.
    unsafe { enter(engine, |engine| engine.with_engine(|engine| Ok(engine.run_jobs()?))) }
}
