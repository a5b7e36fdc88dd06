//! Ferrite for C. The doc comments of what is exported become `include/ferrite.h`, whose opening rules
//! are the safety contract of every function here.

#![no_std]

extern crate alloc;

mod bytes;
mod class;
mod engine;
mod error;
mod function;
mod handles;
mod heap;
mod host;
mod jit;
mod limits;
mod module;
mod pointers;
mod promise;
mod run;
mod setup;
mod stats;
mod status;
mod timers;
mod value;

pub use status::FERRITE_UNSUPPORTED;
