//! The Ferrite JavaScript engine, with no need of an operating system. Programs that have one use
//! `ferrite-js`, which re-exports all of this.
//!
//! ```
//! use ferrite_js_core::{Engine, Error, Function};
//!
//! let mut engine = Engine::builder().function("double", |n: i32| 2 * n).build()?;
//! let next: Function = engine.eval("n => double(n) + 2")?;
//! assert_eq!(next.call::<i32>(&mut engine, (20,))?, 42);
//!
//! engine.set_fuel(Some(10_000));
//! assert_eq!(engine.run("for (;;);"), Err(Error::OutOfFuel));
//! # Ok::<(), Error>(())
//! ```
//!
//! A script can reach only what its [`Host`] offers, which by default is nothing.

#![no_std]
#![deny(missing_docs, unsafe_code)]

extern crate alloc;
#[cfg(feature = "std")]
extern crate std;

mod bindings;
mod builder;
#[cfg(feature = "typed-arrays")]
mod bytes;
#[doc(hidden)]
pub mod c_support;
mod class;
mod compile;
mod context;
mod convert;
#[cfg(feature = "debug")]
pub mod debug;
mod declarations;
mod engine;
mod error;
#[cfg(feature = "async")]
mod event_loop;
mod export;
mod failure;
mod function;
#[cfg(feature = "std")]
mod guarded_host;
#[cfg(feature = "image")]
mod image;
mod instance;
mod iter;
#[cfg(feature = "jit")]
mod jit;
mod layered_host;
mod library;
mod local;
mod module;
mod output;
mod panic;
mod plan;
mod precompiled;
#[cfg(feature = "std")]
mod profile;
mod report;
mod run;
#[cfg(feature = "serde")]
mod serde;
mod source;
mod state;
mod stats;
mod stop;
mod strays;
#[cfg(feature = "std")]
mod thread_stack;
mod timers;
mod trace;
#[cfg(feature = "web")]
mod transport;
mod value;
mod weak;

pub use builder::Builder;
#[cfg(feature = "typed-arrays")]
pub use bytes::{Bytes, HostBuffer};
pub use class::Class;
pub use context::Context;
pub use convert::{FromJs, IntoArgs, IntoJs, Rest};
pub use declarations::Declarations;
pub use engine::{AnyThread, Engine, InterruptHandle};
pub use error::{Error, Exception, Frame, Place, Result};
#[cfg(feature = "async")]
pub use event_loop::Async;
#[cfg(all(feature = "async", feature = "std"))]
pub use event_loop::{CallError, EngineHandle, Request};
pub use export::Export;
pub use ferrite_js_arena::{Buffer, Memory};
#[cfg(feature = "jit")]
pub use ferrite_js_jit::{CompileJob, Deopt, DeoptReason, FunctionReport, JitSettings, JitTier, Refusal};
#[cfg(feature = "macros")]
pub use ferrite_js_macros::{FromJs, IntoJs, Trace, class, function, module};
/// The machine IR and the [`Emitter`](mir::Emitter) trait, for those who write an emitter.
#[cfg(feature = "jit")]
pub use ferrite_js_mir as mir;
pub use ferrite_js_vm::{ConsoleStream, Host, MemoryUse};
pub use function::{FromArgs, IntoFunction, IntoLocalFunction, IntoMethod, This};
#[cfg(feature = "image")]
pub use image::{Image, Preinitialized};
pub use instance::{Instance, Shared};
pub use iter::Iter;
#[cfg(feature = "async")]
pub use local::LocalAsync;
pub use local::{LocalBuilder, LocalEngine, OneThread};
pub use module::{ModuleLoader, ModuleSource, NativeModule};
pub use output::{Output, Progress};
pub use precompiled::{Precompiled, SourceText};
#[cfg(feature = "std")]
pub use profile::Profile;
#[cfg(feature = "serde")]
pub use serde::Serde;
pub use source::{Program, Source, SourceKind};
pub use stats::Stats;
pub use stop::{Limit, Stop};
pub use trace::{Trace, Tracer};
#[cfg(feature = "web")]
pub use transport::{FetchRequest, FetchResponse, Transport};
pub use value::{Function, Key, Type, Value};
pub use weak::WeakValue;

#[doc(hidden)]
pub use {ferrite_js_arena::FrozenPages, plan::Platform};

/// What the macros expand to. It is not part of the stable API.
#[doc(hidden)]
pub mod macro_support {
    pub use alloc::borrow::ToOwned;
    pub use alloc::string::String;

    pub use crate::declarations::Described;
    pub use crate::export::{Definition, define_field, field, variant_of};
}

/// What the `ferrite` command needs for `$262.agent`. It is not part of the stable API.
#[doc(hidden)]
pub mod test262 {
    pub use ferrite_js_vm::{Broadcast, SharedMemory, Test262Agent, WaitTicket};
}
