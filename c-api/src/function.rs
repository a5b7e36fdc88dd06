//! C functions as JavaScript functions.

use alloc::format;
use core::ffi::{c_char, c_void};
use core::mem::MaybeUninit;

use ferrite_js_core::{Context, Error, Result, This, Value};

use crate::engine::{FerriteEngine, enter};
use crate::handles::{FERRITE_UNDEFINED, FerriteValue};
use crate::heap;
use crate::pointers::{self, required};
use crate::status::{FERRITE_BAD_ARGUMENT, FERRITE_OK, Fallible, Fault, FerriteStatus};

/// The most parameters that a callback can have.
pub const FERRITE_MAX_PARAMETERS: usize = 7;

/// More than a function takes from the heap.
const HEAP_PER_FUNCTION: usize = 256;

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

struct Callback {
    engine: *mut FerriteEngine,
    function: FerriteCallback,
    user: *mut c_void,
}

// SAFETY: it moves only with its engine, and the host moves what `user` points to with that.
unsafe impl Send for Callback {}

impl Callback {
    /// `values` are `this` and then the arguments.
    fn call(&self, cx: &mut Context, values: &[Value]) -> Result<Value> {
        // SAFETY: a function lasts no longer than its engine.
        let engine = unsafe { &*self.engine };
        let mut handles = [FERRITE_UNDEFINED; 1 + FERRITE_MAX_PARAMETERS];
        let mut places = handles.iter_mut().zip(values);
        let result = places
            .try_for_each(|(handle, value)| engine.handles.add(value.clone()).map(|added| *handle = added))
            .and_then(|()| self.call_with_handles(engine, cx, &handles));
        // The callback may have released or returned some of them.
        handles.into_iter().for_each(|handle| drop(engine.handles.remove(handle)));
        result.map_err(|fault| match fault {
            Fault::Engine(error) => error,
            Fault::Refused(status) => Error::new(format!("a host function failed with status {status}")),
        })
    }

    fn call_with_handles(
        &self,
        engine: &FerriteEngine,
        cx: &mut Context,
        handles: &[FerriteValue],
    ) -> Fallible<Value> {
        let (function, mut result) = (required(self.function)?, FERRITE_UNDEFINED);
        engine.last_error.take();
        // SAFETY: the host gave the function and `user` together.
        let call =
            || unsafe { function(self.engine, self.user, handles[0], handles[1..].as_ptr(), &mut result) };
        let status = engine.lend(cx, call);
        let result = engine.handles.remove(result);
        match engine.last_error.take().map(Fault::Engine) {
            _ if status == FERRITE_OK => result,
            Some(fault) if fault.status() == status => Err(fault),
            _ => Err(status.into()),
        }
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
    let callback = Callback { engine, function: callback, user };
    // SAFETY: the header's contract.
    unsafe {
        enter(engine, |engine| {
            let name = pointers::name(name)?;
            required(callback.function)?;
            heap::check_room(HEAP_PER_FUNCTION)?;
            engine.produce(result, |cx| new_function(cx, name, parameter_count, callback))
        })
    }
}

/// A fixed count keeps a script from filling the heap or the handles with arguments.
fn new_function(cx: &mut Context, name: &str, parameter_count: usize, callback: Callback) -> Fallible<Value> {
    macro_rules! by_count {
        ($($count:literal: $($argument:ident)*;)*) => {
            match parameter_count {
                $($count => cx.function(name, move |cx: &mut Context, This(this): This<Value> $(, $argument: Value)*| {
                    callback.call(cx, &[this $(, $argument)*])
                }),)*
                _ => return Err(FERRITE_BAD_ARGUMENT.into()),
            }
        };
    }
    let function = by_count! {
        0: ; 1: a; 2: a b; 3: a b c; 4: a b c d; 5: a b c d e; 6: a b c d e f; 7: a b c d e f g;
    };
    Ok(function?.into())
}
