//! The interpreter.
//!
//! Each opcode implements [`Execute`] once: an inlined fast path that neither allocates nor throws, and
//! a slow path that can do anything. [`dispatch`] strings fast paths together. When one gives up,
//! [`run`] takes over: it calls the slow path, makes calls and returns that are not plain, unwinds,
//! polls the limits and talks to the JIT. Compiled code reaches the same paths through [`helpers`].

mod call;
mod compact;
mod dispatch;
mod from_native;
pub mod helpers;
mod isolation;
mod machine;
mod ops;
mod pause;
mod resume;
mod run;
mod running;
mod stack;
#[cfg(feature = "debug")]
mod tracing;

pub use from_native::Outcome;
use machine::{Execute, Flow, Machine, Site, Step};
pub use pause::Continuation;
pub(crate) use run::Action;
pub(crate) use running::Running;
