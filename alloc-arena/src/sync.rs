//! What the engine's crates need of compare-and-swap. On a processor that lacks it, such as a Cortex-M0+, it comes from
//! `portable-atomic`, which the program tells how to keep others out.
//!
//! That crate's `Arc` is not coerced to one of a trait object, so make those from a `Box`.

#[cfg(target_has_atomic = "ptr")]
pub use {
    alloc::sync::Arc,
    core::sync::atomic::{AtomicBool, AtomicUsize},
};
#[cfg(not(target_has_atomic = "ptr"))]
pub use {
    portable_atomic::{AtomicBool, AtomicUsize},
    portable_atomic_util::Arc,
};
