//! The standard library: a module for each global, described by static tables.

#![no_std]
#![forbid(unsafe_code)]

extern crate alloc;

mod array;
mod boolean;
#[cfg(feature = "date")]
mod date;
mod iterator;
mod library_scope;
mod math;
mod number;
mod object;
mod proxy;
mod reflect;
mod standard_library;
mod string;
mod symbol;
pub mod uri;

pub use standard_library::StandardLibrary;
