//! Reading errors, and throwing them.

use core::ffi::c_char;
use core::mem::MaybeUninit;

use ferrite_js_core::{Error, Exception};

use crate::engine::{FerriteEngine, enter};
use crate::handles::FerriteValue;
use crate::heap;
use crate::pointers::{self, required};
use crate::status::{FERRITE_WRONG_STATE, FerriteStatus, status_of};

/// More than an error with a short message takes from the heap.
pub(crate) const HEAP_PER_ERROR: usize = size_of::<Exception>() + 192;

/// Text with no NUL after it.
#[repr(C)]
pub struct FerriteText {
    pub start: *const c_char,
    pub length: usize,
}

impl From<&str> for FerriteText {
    fn from(text: &str) -> Self {
        Self { start: text.as_ptr().cast(), length: text.len() }
    }
}

/// What is known of an error. The rest is empty or zero.
#[repr(C)]
pub struct FerriteError {
    /// Such as `TypeError`.
    pub name: FerriteText,
    pub message: FerriteText,
    pub file: FerriteText,
    /// These count from one.
    pub line: u32,
    pub column: u32,
}

/// Describes why the engine's last failed call failed, if its status does not say it all. The text lasts
/// until another call on the engine fails, or runs a script.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferrite_last_error(
    engine: *mut FerriteEngine,
    error: Option<&mut MaybeUninit<FerriteError>>,
) -> FerriteStatus {
    status_of(|| {
        // SAFETY: the header's contract.
        let last = unsafe { FerriteEngine::at(engine) }?.last_error.borrow();
        let (name, message, place) = match (last.as_ref().and_then(Error::exception), &*last) {
            (Some(exception), _) => (&*exception.name, &*exception.message, exception.place.as_ref()),
            (_, Some(Error::Conversion(message))) => ("TypeError", &**message, None),
            (_, Some(Error::Image(message))) => ("", &**message, None),
            (_, Some(Error::UnsettledAwait)) => ("", "a top-level 'await' can never finish", None),
            _ => ("", "", None),
        };
        let (file, line, column) = place.map_or(("", 0, 0), |place| (&place.file, place.line, place.column));
        required(error)?.write(FerriteError {
            name: name.into(),
            message: message.into(),
            file: file.into(),
            line,
            column,
        });
        Ok(())
    })
}

/// The value that the last failed call threw; `FERRITE_WRONG_STATE` if it threw none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferrite_last_thrown(
    engine: *mut FerriteEngine,
    thrown: Option<&mut MaybeUninit<FerriteValue>>,
) -> FerriteStatus {
    status_of(|| {
        // SAFETY: the header's contract.
        let engine = unsafe { FerriteEngine::at(engine) }?;
        let value = engine.last_error.borrow().as_ref().and_then(|error| error.exception()?.value.clone());
        engine.produce(thrown, |_| Ok(value.ok_or(FERRITE_WRONG_STATE)?))
    })
}

/// For a callback to return: throws a new error, whose `name` is `TypeError` or any other.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferrite_throw(
    engine: *mut FerriteEngine,
    name: *const c_char,
    message: *const c_char,
) -> FerriteStatus {
    // SAFETY: the header's contract.
    unsafe {
        enter(engine, |_| {
            let (name, message) = (pointers::name(name)?, pointers::name(message)?);
            heap::check_room(size_of::<Exception>() + name.len() + message.len())?;
            Err(Error::named(name, message).into())
        })
    }
}

/// For a callback to return: throws `value`, which stays yours.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferrite_throw_value(
    engine: *mut FerriteEngine,
    value: FerriteValue,
) -> FerriteStatus {
    // SAFETY: the header's contract.
    unsafe { enter(engine, |engine| Err(Error::throw(engine.handles.get(value)?).into())) }
}
