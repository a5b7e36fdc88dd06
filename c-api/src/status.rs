//! The result of every function.

use ferrite_js_core::Error;

/// How a call ended. After any of these the engine can be used again. More may be added.
pub type FerriteStatus = i32;

pub const FERRITE_OK: FerriteStatus = 0;
/// The fuel is spent. Add some, and call `ferrite_resume`.
pub const FERRITE_PAUSED: FerriteStatus = 1;
/// The source is not valid, so none of it ran.
pub const FERRITE_SYNTAX_ERROR: FerriteStatus = 2;
/// Something was thrown and not caught, or a promise was rejected with no handler.
pub const FERRITE_EXCEPTION: FerriteStatus = 3;
pub const FERRITE_OUT_OF_MEMORY: FerriteStatus = 4;
/// The timeout passed, or `ferrite_interrupt` was called.
pub const FERRITE_INTERRUPTED: FerriteStatus = 5;
pub const FERRITE_OUT_OF_FUEL: FerriteStatus = 6;
/// A value is not of the type that the function needs.
pub const FERRITE_WRONG_TYPE: FerriteStatus = 7;
pub const FERRITE_NULL_POINTER: FerriteStatus = 8;
/// A value was released, belongs to another engine or was never given out; or the engine is destroyed.
pub const FERRITE_BAD_HANDLE: FerriteStatus = 9;
/// Text that is not UTF-8, an unknown flag, or a number that is out of range.
pub const FERRITE_BAD_ARGUMENT: FerriteStatus = 10;
/// All of the engine's handles are in use.
pub const FERRITE_TOO_MANY_HANDLES: FerriteStatus = 11;
pub const FERRITE_BUFFER_TOO_SMALL: FerriteStatus = 12;
/// The call is not allowed now: before `ferrite_init`, inside a callback, or with no paused run.
pub const FERRITE_WRONG_STATE: FerriteStatus = 13;
/// This build of the library leaves that out.
pub const FERRITE_UNSUPPORTED: FerriteStatus = 14;
/// The promise has not settled yet.
pub const FERRITE_PENDING: FerriteStatus = 15;
/// An image or a precompiled script is damaged, does not suit this engine, or cannot be made.
pub const FERRITE_BAD_FILE: FerriteStatus = 16;

/// Why a call failed.
pub(crate) enum Fault {
    /// It never reached the engine.
    Refused(FerriteStatus),
    Engine(Error),
}

pub(crate) type Fallible<T = ()> = Result<T, Fault>;

impl From<FerriteStatus> for Fault {
    fn from(status: FerriteStatus) -> Self {
        Self::Refused(status)
    }
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Self::Engine(error)
    }
}

impl Fault {
    pub(crate) fn status(&self) -> FerriteStatus {
        match self {
            Self::Refused(status) => *status,
            Self::Engine(Error::Syntax(_)) => FERRITE_SYNTAX_ERROR,
            Self::Engine(Error::OutOfMemory) => FERRITE_OUT_OF_MEMORY,
            Self::Engine(Error::Interrupted) => FERRITE_INTERRUPTED,
            Self::Engine(Error::OutOfFuel) => FERRITE_OUT_OF_FUEL,
            Self::Engine(Error::Conversion(_)) => FERRITE_WRONG_TYPE,
            Self::Engine(Error::NotPaused) => FERRITE_WRONG_STATE,
            Self::Engine(Error::Image(_)) => FERRITE_BAD_FILE,
            Self::Engine(_) => FERRITE_EXCEPTION,
        }
    }
}

pub(crate) fn status_of(work: impl FnOnce() -> Fallible) -> FerriteStatus {
    work().map_or_else(|fault| fault.status(), |()| FERRITE_OK)
}
