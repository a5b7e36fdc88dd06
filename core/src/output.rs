//! What a run gives back.

use alloc::string::String;

use crate::{Context, FromJs, Result, Type, Value};

/// A copy of a value of any type, which needs no engine to be read.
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
    /// A string, with U+FFFD in place of each lone surrogate.
    String(String),
    /// A BigInt, in decimal.
    BigInt(String),
    /// A symbol or an object, which cannot be copied.
    Opaque,
}

/// How far a run that may pause has come.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub enum Progress<T = Output> {
    /// The code and all jobs have run.
    Finished(T),
    /// The fuel is spent. Add some, and [`resume`](crate::Engine::resume).
    Paused,
}

impl FromJs for Output {
    fn from_js(value: Value, cx: &mut Context) -> Result<Self> {
        Ok(match value.type_of() {
            Type::Undefined => Self::Undefined,
            Type::Null => Self::Null,
            Type::Boolean => Self::Bool(bool::from_js(value, cx)?),
            Type::Number => Self::Number(f64::from_js(value, cx)?),
            Type::String => Self::String(value.to_text(cx)?),
            Type::BigInt => Self::BigInt(value.to_text(cx)?),
            Type::Symbol | Type::Object => Self::Opaque,
        })
    }
}
