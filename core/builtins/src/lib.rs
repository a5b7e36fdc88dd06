//! The standard library: a module for each global, described by static tables.

#![no_std]
#![forbid(unsafe_code)]

extern crate alloc;

#[cfg(feature = "date")]
mod date;
mod standard_library;

pub use standard_library::StandardLibrary;
