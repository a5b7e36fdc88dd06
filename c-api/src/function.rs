//! C functions as JavaScript functions.

use core::ffi::{c_char, c_void};
use core::mem::MaybeUninit;

use ferrite_js_core::c_support::{Args, Untyped};
use ferrite_js_core::{Context, Error, FromArgs, IntoFunction, Result, This, Value};

use crate::engine::{FerriteEngine, enter};
use crate::handles::{FERRITE_UNDEFINED, FerriteValue};
use crate::heap;
use crate::pointers::{self, required};
use crate::status::{FERRITE_BAD_ARGUMENT, FERRITE_OK, Fallible, Fault, FerriteStatus};

/// The most parameters that a callback can have.
pub const FERRITE_MAX_PARAMETERS: usize = 7;

/// More than a function takes from the heap, apart from its name.
pub(crate) const HEAP_PER_FUNCTION: usize = 256;

/// A function that scripts can call, and that may call the engine in turn.
///
/// `this_value` and the arguments are released when it returns. So is `*result`, which starts undefined:
/// to return a value that you keep, use `ferrite_duplicate`. To throw, return what `ferrite_throw` or any
/// other failed call gave.
pub type FerriteCallback = Option<
    unsafe extern "C" fn(
        engine: *mut FerriteEngine,
        user: *mut c_void,
        this_value: FerriteValue,
        arguments: *const FerriteValue,
        result: *mut FerriteValue,
    ) -> FerriteStatus,
>;

/// One of a table of functions. The fields are as the parameters of `ferrite_new_function`.
#[repr(C)]
pub struct FerriteFunction {
    pub name: *const c_char,
    pub parameter_count: usize,
    pub callback: FerriteCallback,
}

/// What each hook that may call the engine is given.
#[derive(Clone, Copy)]
pub(crate) struct Caller {
    pub engine: *mut FerriteEngine,
    pub user: *mut c_void,
}

// SAFETY: it moves only with its engine, and the host moves what `user` points to with that.
unsafe impl Send for Caller {}
// SAFETY: only its engine uses it.
unsafe impl Sync for Caller {}

impl Caller {
    /// Lets `hook` use the engine, and gives what it leaves in its argument.
    pub(crate) fn call(
        self,
        cx: &mut Context,
        hook: impl FnOnce(&mut FerriteValue) -> FerriteStatus,
    ) -> Result<Value> {
        let (engine, mut result) = (self.engine()?, FERRITE_UNDEFINED);
        engine.last_error.take();
        let status = engine.lend(cx, || hook(&mut result));
        let result = engine.handles.remove(result);
        match engine.last_error.take().map(Fault::Engine) {
            _ if status == FERRITE_OK => result,
            Some(fault) if fault.status() == status => Err(fault),
            _ => Err(status.into()),
        }
        .map_err(thrown)
    }

    /// It fails while the engine is still being made.
    pub(crate) fn engine<'e>(self) -> Result<&'e FerriteEngine> {
        // SAFETY: a hook lasts no longer than its engine.
        unsafe { FerriteEngine::at(self.engine) }.map_err(thrown)
    }

    /// A fixed count keeps a script from filling the handles with arguments.
    pub(crate) fn function(
        self,
        callback: FerriteCallback,
        parameter_count: usize,
    ) -> Fallible<impl IntoFunction<()> + use<>> {
        let callback = required(callback)?;
        if parameter_count > FERRITE_MAX_PARAMETERS {
            return Err(FERRITE_BAD_ARGUMENT.into());
        }
        let body = move |cx: &mut Context, args: &mut Args<'_>| {
            let engine = self.engine()?;
            let mut handles = [FERRITE_UNDEFINED; 1 + FERRITE_MAX_PARAMETERS];
            let result = (0..=parameter_count).try_for_each(|index| {
                let value = if index == 0 { This::take(args, cx)?.0 } else { Value::take(args, cx)? };
                engine.handles.add(value).map(|handle| handles[index] = handle).map_err(thrown)
            });
            let [this, arguments @ ..] = &handles;
            // SAFETY: the host gave the function and `user` together.
            let call = |result: &mut _| unsafe {
                callback(self.engine, self.user, *this, arguments.as_ptr(), result)
            };
            let result = result.and_then(|()| self.call(cx, call));
            // The callback may have released or returned some of them.
            handles.into_iter().for_each(|handle| drop(engine.handles.remove(handle)));
            result
        };
        Ok(Untyped { length: parameter_count as u8, body })
    }
}

/// What a script sees of a failure.
fn thrown(fault: Fault) -> Error {
    match fault {
        Fault::Engine(error) => error,
        Fault::Refused(_) if heap::check_room(crate::error::HEAP_PER_ERROR).is_err() => Error::OutOfMemory,
        Fault::Refused(status) => Error::new(alloc::format!("a host function failed with status {status}")),
    }
}

/// Makes a function, which `ferrite_set` can then put in the global object or any other. The callback
/// gets exactly `parameter_count` arguments: extra ones are dropped, and missing ones are undefined.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferrite_new_function(
    engine: *mut FerriteEngine,
    name: *const c_char,
    parameter_count: usize,
    callback: FerriteCallback,
    user: *mut c_void,
    result: Option<&mut MaybeUninit<FerriteValue>>,
) -> FerriteStatus {
    let caller = Caller { engine, user };
    // SAFETY: the header's contract.
    unsafe {
        enter(engine, |engine| {
            let (name, function) = (pointers::name(name)?, caller.function(callback, parameter_count)?);
            engine.produce(result, |cx| Ok(cx.function(name, function)?.into()))
        })
    }
}
