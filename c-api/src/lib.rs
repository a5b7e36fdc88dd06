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
mod image;
mod jit;
mod limits;
mod module;
mod pointers;
mod precompiled;
mod promise;
mod run;
mod setup;
mod stats;
mod status;
mod timers;
mod value;

pub use jit::FERRITE_MIN_JIT_HEAP_SIZE;
