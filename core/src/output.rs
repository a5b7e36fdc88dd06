//! Results, as values that the host owns.

use alloc::string::{String, ToString};

use ferrite_js_vm::{JsString, Result, Scope, Unpacked, Value};

/// A copy of a script's completion value. A module's is undefined.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Output {
    /// `undefined`.
    Undefined,
    /// `null`.
    Null,
    /// A boolean.
    Bool(bool),
    /// A number.
    Number(f64),
    /// A string, with U+FFFD for each lone surrogate.
    String(String),
    /// A BigInt, in decimal.
    BigInt(String),
    /// A symbol or an object, which cannot be copied.
    Opaque,
}

/// How far a run that may pause has come.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub enum Progress {
    /// The source and all jobs have run.
    Finished(Output),
    /// The fuel is spent. Add some, and [`resume`](crate::Engine::resume).
    Paused,
}

pub(crate) fn copy_string(cx: &mut Scope<'_>, string: JsString<'_>) -> Result<String> {
    Ok(string.flatten(cx)?.chars(cx).to_string())
}

impl Output {
    pub(crate) fn copy(cx: &mut Scope<'_>, value: Value<'_>) -> Result<Self> {
        Ok(match value.unpack() {
            Unpacked::Undefined => Self::Undefined,
            Unpacked::Null => Self::Null,
            Unpacked::Bool(truth) => Self::Bool(truth),
            Unpacked::Number(number) => Self::Number(number),
            Unpacked::String(string) => Self::String(copy_string(cx, string)?),
            Unpacked::BigInt(_) => {
                Self::BigInt(value.to_string(cx).and_then(|digits| copy_string(cx, digits))?)
            }
            Unpacked::Symbol(_) | Unpacked::Object(_) => Self::Opaque,
        })
    }
}
