//! Why a pattern was not compiled.

use core::fmt;

use ferrite_js_arena::Stop;

/// A fault in a pattern or its flags.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SyntaxError {
    pub message: &'static str,
    /// Where it was noticed, in code units.
    pub offset: usize,
}

impl SyntaxError {
    pub(crate) const TOO_LARGE: Self = Self { message: "pattern is too large", offset: 0 };
}

impl fmt::Display for SyntaxError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.message)
    }
}

impl core::error::Error for SyntaxError {}

/// The pattern is wrong, or the job ran into a limit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Error {
    Syntax(SyntaxError),
    Stop(Stop),
}

impl From<SyntaxError> for Error {
    fn from(error: SyntaxError) -> Self {
        Self::Syntax(error)
    }
}

impl From<Stop> for Error {
    fn from(stop: Stop) -> Self {
        Self::Stop(stop)
    }
}
