//! The JIT.
//!
//! ```text
//! bytecode ──lower──> typed IR ──passes──> typed IR ──select──> machine IR ──Emitter──> code
//! ```
//!
//! [`lower`] holds each opcode's inline code for each case of the [`profile`], and falls back on the
//! interpreter's own paths for the rest. [`lazy`] drives it along one path and [`optimizer`] over a whole
//! function; only the latter runs passes. [`tiers`] decides what to compile and when.

#![no_std]

extern crate alloc;

mod analysis;
mod context;
mod dominators;
mod ir;
mod lazy;
mod lower;
mod optimizer;
mod profile;
#[cfg(feature = "regexp")]
mod regexp;
mod runtime;
mod select;
mod settings;
mod tiers;
mod types;

pub use optimizer::Refusal;
pub use settings::{Deopt, DeoptReason, FunctionReport, JitSettings, JitStats, JitTier};
pub use tiers::{CompileJob, Tiers};

/// Its keys are bounded in number by the size of one compilation, so the hash needs no seed.
type Map<K, V> = hashbrown::HashMap<K, V, rustc_hash::FxBuildHasher>;

pub static TUNE: [core::sync::atomic::AtomicU64; 16] =
    [const { core::sync::atomic::AtomicU64::new(u64::MAX) }; 16];
fn tune(k: usize, default: u64) -> u64 {
    match TUNE[k].load(core::sync::atomic::Ordering::Relaxed) {
        u64::MAX => default,
        v => v,
    }
}
