//! Values and the primitives among them: their forms, their conversions and the operators on them.

pub mod convert;
pub mod digits;
pub(crate) mod hash;
pub(crate) mod key;
pub mod names;
pub mod operators;
pub(crate) mod power;
pub(crate) mod string;
pub(crate) mod symbol;
pub(crate) mod value;
