//! Why a run gave no result.

use alloc::boxed::Box;
use alloc::string::String;
use alloc::vec::Vec;
use core::fmt;

/// Why a run gave no result. After any of these the engine can be used again.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// The source is not valid, so none of it ran.
    Syntax(Box<Exception>),
    /// Something was thrown and not caught.
    Exception(Box<Exception>),
    /// A promise was rejected, and had no handler by the time that no job was left. Of several, it is the first.
    UnhandledRejection(Box<Exception>),
    /// A module's top-level `await` is still waiting, and no job is left that could end it.
    UnsettledAwait,
    /// The memory limit was reached.
    OutOfMemory,
    /// The timeout passed, or an [`InterruptHandle`](crate::InterruptHandle) was used.
    Interrupted,
    /// The fuel was spent.
    OutOfFuel,
    /// [`resume`](crate::Engine::resume) was called, but no run is paused.
    NotPaused,
}

/// A description of a thrown value. It displays as `name: message`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Exception {
    /// An object's `name`, or else its constructor's. It is empty for other values.
    pub name: String,
    /// An object's `message`, or any other value as text. At most 65,536 code units are kept.
    pub message: String,
    /// Where it came from, if that is known.
    pub place: Option<Place>,
    /// The calls that were in progress, innermost first; only the innermost for what is not an `Error`.
    pub frames: Vec<Frame>,
}

/// A place in some source. It displays as `file:line:column`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Place {
    /// The source's name, with ` > eval` after it for text that the source gave to `eval` or `Function`.
    pub file: String,
    /// Counts from one.
    pub line: u32,
    /// Counts characters, from one.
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
}

impl Error {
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
            Self::NotPaused => f.write_str("no run is paused"),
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
        let place = self.place.as_ref().map_or(&"<anonymous>" as &dyn fmt::Display, |place| place);
        if self.function.is_empty() { place.fmt(f) } else { write!(f, "{} ({place})", self.function) }
    }
}
