//! The JIT.
//!
//! ```text
//! bytecode ──lower──> typed IR ──passes──> typed IR ──select──> machine IR ──Emitter──> code
//! ```
//!
//! `lower` holds each opcode's inline code for each case of its `feedback`, and falls back on the interpreter's own
//! paths for the rest. `lazy` drives it along one path and `optimizer` over a whole function; only the latter runs
//! passes. `tiers` decides what to compile and when.
//!
//! The modules are declared in layers, and each uses only those before it. A test sees to that.

#![no_std]

extern crate alloc;

mod analysis;
mod operation;
mod regions;
mod runtime;
mod settings;
mod types;

mod wire;

mod context;
mod feedback;
mod leaves;

mod ir;
mod profile;

mod lower;
#[cfg(feature = "regexp")]
mod regexp;
mod select;

mod observe;

mod lazy;
mod optimizer;

mod tiers;

pub use settings::{Deopt, DeoptReason, FunctionReport, JitSettings, JitStats, JitTier, Refusal};
pub use tiers::{CompileJob, Shared, Tiers};

/// For tests: the name of each built-in function that has inline code, and an expression that uses it.
pub fn intrinsic_examples() -> impl Iterator<Item = (alloc::string::String, &'static str)> {
    lower::IntrinsicFunction::all().map(|intrinsic| (alloc::format!("{intrinsic}"), intrinsic.example))
}

/// Its keys are bounded in number by the size of one compilation, so the hash needs no seed.
type Map<K, V> = hashbrown::HashMap<K, V, rustc_hash::FxBuildHasher>;
