//! Why a run gave no result.

use alloc::boxed::Box;
use alloc::string::String;
use alloc::vec::Vec;
use core::fmt;

use ferrite_js_vm::global_heap::{self, Exhausted, Reserved};

use crate::Value;

/// The most bytes of a message that the engine makes of a script's data.
const MAX_MESSAGE_LEN: usize = 1024;

/// The result of anything that can run a script.
pub type Result<T> = core::result::Result<T, Error>;

/// Why a run gave no result. After any of these the engine can be used again.
///
/// When a host function returns one, a limit or a panic ends the run, and anything else is thrown.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// The source is not valid, so none of it ran.
    Syntax(Box<Exception>),
    /// Something was thrown and not caught.
    Exception(Box<Exception>),
    /// A promise was rejected, and had no handler by the time that no job was left. Of several, it is the first.
    /// See [`Engine::on_unhandled_rejection`](crate::Engine::on_unhandled_rejection) for which runs fail so.
    UnhandledRejection(Box<Exception>),
    /// The run is waiting for a promise, and nothing is left that could settle it.
    UnsettledAwait,
    /// The memory limit was reached, or the global allocator refused what a script needed of it.
    OutOfMemory,
    /// A limit on time passed, or an [`InterruptHandle`](crate::InterruptHandle) was used.
    /// [`Engine::last_stop`](crate::Engine::last_stop) says which.
    Interrupted,
    /// The fuel was spent.
    OutOfFuel,
    /// A timeout is set, but there is no operating system and the [`Host`](crate::Host) has no
    /// [clock](crate::Host::monotonic_ns) to measure it on. Nothing ran.
    NoClock,
    /// [`resume`](crate::Engine::resume) was called, but no run is paused.
    NotPaused,
    /// A value is not of the type that Rust asked for. A script sees a `TypeError`.
    Conversion(String),
    /// A [`Value`] was given to an engine that it does not belong to, or that has collected it. A script sees a `TypeError`.
    ForeignValue,
    /// The host's code panicked with this message. That ends the run, and no script can catch it.
    Panic(String),
    /// An image or a precompiled script cannot be made or opened, or does not suit the engine.
    Image(String),
    /// The future that was serving an engine's calls has been dropped.
    EngineGone,
}

/// A thrown value and its description. It displays as `name: message`, and equality looks only at its name,
/// message, place and frames.
///
/// The description takes at most a quarter of the engine's memory limit. To fit that, or a global heap that is
/// nearly full, it loses its outer frames and then the end of its message.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Exception {
    /// An object's `name`, or else its constructor's. It is empty for other values.
    pub name: String,
    /// An object's `message`, or its properties if it has none, or any other value as text. At most 65,536 code units are kept.
    pub message: String,
    /// Where it came from, if that is known.
    pub place: Option<Place>,
    /// The calls that were in progress, innermost first; only the innermost for what is not an `Error`.
    pub frames: Vec<Frame>,
    /// What was thrown; `None` for an error that the host has made and not thrown.
    pub value: Option<Value>,
    /// The own, enumerable properties of what has a message, such as a `code`, each with its value in brief.
    #[cfg(feature = "extras")]
    pub properties: Vec<(String, String)>,
    /// What it holds of other failures, each under its property's name: a `cause`, the `errors[0]` and so on of an
    /// `AggregateError`, and the `error` and `suppressed` of a `SuppressedError`. There are at most 32 in all.
    #[cfg(feature = "extras")]
    pub causes: Vec<(String, Exception)>,
}

impl PartialEq for Exception {
    fn eq(&self, other: &Self) -> bool {
        (&self.name, &self.message, &self.place, &self.frames)
            == (&other.name, &other.message, &other.place, &other.frames)
    }
}

impl Eq for Exception {}

/// A place in some source. It displays as `file:line:column`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Place {
    /// The source's name, with ` > eval` after it for text that the source gave to `eval` or `Function`.
    pub file: String,
    /// Counts from one.
    pub line: u32,
    /// Counts UTF-16 code units, as source maps and editors do, from one.
    pub column: u32,
    /// The end of the line's text before the place; at most 120 bytes.
    pub text_before: String,
    /// The start of the line's text from the place on; at most 120 bytes.
    pub text_after: String,
}

/// A call in a stack trace. It displays as `function (file:line:column)`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Frame {
    /// Empty for top-level code and anonymous functions.
    pub function: String,
    /// `None` for a built-in.
    pub place: Option<Place>,
    /// Whether it was not on the stack, but was awaiting the call before it. It then displays after `async`.
    pub is_async: bool,
}

impl Error {
    /// For a host function to throw an `Error`.
    pub fn new(message: impl Into<String>) -> Self {
        Self::named("Error", message)
    }

    /// For a host function to throw an error with this name, such as `TypeError` or `RangeError`.
    /// A name that the language lacks gives an `Error` with that `name`.
    pub fn named(name: &str, message: impl Into<String>) -> Self {
        let exception = Exception { name: name.into(), message: message.into(), ..Exception::default() };
        Self::Exception(Box::new(exception))
    }

    /// For a host function to throw any value.
    pub fn throw(value: Value) -> Self {
        Self::Exception(Box::new(Exception { value: Some(value), ..Exception::default() }))
    }

    /// As [`named`](Self::named), for an error that a script can cause.
    #[cold]
    pub(crate) fn try_named(name: &str, message: Reserved<String>) -> Self {
        let make = |message| {
            global_heap::boxed(Exception {
                name: global_heap::concat(&[name])?,
                message,
                ..Exception::default()
            })
        };
        message.and_then(make).map_or(Self::OutOfMemory, Self::Exception)
    }

    pub(crate) fn range(message: &str) -> Self {
        Self::try_named("RangeError", global_heap::concat(&[message]))
    }

    #[cold]
    pub(crate) fn conversion(message: fmt::Arguments<'_>) -> Self {
        global_heap::format(message, MAX_MESSAGE_LEN).map_or(Self::OutOfMemory, Self::Conversion)
    }

    /// What was thrown, if anything was.
    pub fn exception(&self) -> Option<&Exception> {
        match self {
            Self::Syntax(exception) | Self::Exception(exception) | Self::UnhandledRejection(exception) => {
                Some(exception)
            }
            _ => None,
        }
    }
}

#[doc(hidden)]
impl From<Exhausted> for Error {
    fn from(_: Exhausted) -> Self {
        Self::OutOfMemory
    }
}

// SAFETY: it has no lifetime parameter.
#[allow(unsafe_code)]
unsafe impl castaway::LifetimeFree for Error {}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Syntax(exception) | Self::Exception(exception) => exception.fmt(f),
            Self::UnhandledRejection(exception) => write!(f, "unhandled rejection: {exception}"),
            Self::UnsettledAwait => {
                f.write_str("a top-level 'await' waits for a promise that can never settle")
            }
            Self::OutOfMemory => f.write_str("out of memory"),
            Self::Interrupted => f.write_str("out of time, or interrupted"),
            Self::OutOfFuel => f.write_str("out of fuel"),
            Self::NoClock => f.write_str("a timeout is set, but the host has no monotonic clock"),
            Self::EngineGone => f.write_str("the engine is no longer serving calls"),
            Self::NotPaused => f.write_str("no run is paused"),
            Self::Conversion(message) | Self::Image(message) => f.write_str(message),
            Self::ForeignValue => f.write_str("the value belongs to another engine"),
            Self::Panic(message) => write!(f, "the host panicked: {message}"),
        }
    }
}

impl core::error::Error for Error {}

impl fmt::Display for Exception {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if self.name.is_empty() { "Uncaught" } else { &self.name })?;
        if self.message.is_empty() { Ok(()) } else { write!(f, ": {}", self.message) }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.file, self.line, self.column)
    }
}

impl fmt::Display for Frame {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if self.is_async { "async " } else { "" })?;
        let place = self.place.as_ref().map_or(&"<anonymous>" as &dyn fmt::Display, |place| place);
        if self.function.is_empty() { place.fmt(f) } else { write!(f, "{} ({place})", self.function) }
    }
}
