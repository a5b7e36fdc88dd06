//! The standard library: a module for each global, described by static tables.

#![no_std]
#![forbid(unsafe_code)]

extern crate alloc;

#[cfg(feature = "date")]
mod date;
mod math;
mod number;
mod standard_library;
mod string;
pub mod uri;

pub use standard_library::StandardLibrary;
