//! The Ferrite JavaScript engine, with no need of an operating system. Programs that have one use
//! `ferrite-js`, which re-exports all of this.
//!
//! ```
//! use ferrite_js_core::{Engine, Error, Output, Source};
//!
//! let mut engine = Engine::builder().build()?;
//! assert_eq!(engine.eval(Source::script("sum.js", "40 + 2"))?, Output::Number(42.0));
//!
//! engine.set_fuel(Some(10_000));
//! assert_eq!(engine.eval(Source::script("spin.js", "for (;;);")), Err(Error::OutOfFuel));
//! # Ok::<(), Error>(())
//! ```
//!
//! A script can reach only what its [`Host`] offers, which by default is nothing.

#![no_std]
#![deny(missing_docs, unsafe_code)]

extern crate alloc;

mod builder;
mod engine;
mod error;
#[cfg(feature = "jit")]
mod jit;
mod output;
mod report;
mod run;
mod source;
mod stats;

pub use builder::Builder;
pub use engine::{Engine, InterruptHandle};
pub use error::{Error, Exception, Frame, Place};
pub use ferrite_js_arena::{Buffer, Memory};
#[cfg(feature = "jit")]
pub use ferrite_js_jit::JitSettings;
/// The machine IR and the [`Emitter`](mir::Emitter) trait, for those who write an emitter.
#[cfg(feature = "jit")]
pub use ferrite_js_mir as mir;
pub use ferrite_js_vm::{ConsoleStream, Host};
pub use output::{Output, Progress};
pub use source::{Source, SourceKind};
pub use stats::Stats;

/// What the `ferrite` command needs for `$262.agent`. It is not part of the stable API.
#[doc(hidden)]
pub mod test262 {
    pub use ferrite_js_vm::{Broadcast, SharedMemory, Test262Agent, WaitTicket};
}
