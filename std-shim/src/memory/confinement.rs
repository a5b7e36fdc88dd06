//! The address space that keeps compiled code to its own arena.
//!
//! An address is the arena's base, plus an unsigned 32-bit sum, plus a constant. That constant is below 2 GiB, and
//! negative only by the size of a header. So a wrong offset can reach nothing but the arena and pages that fault.

use std::sync::atomic::{AtomicUsize, Ordering};

use super::system;

static TAKEN: AtomicUsize = AtomicUsize::new(0);

/// The right to one such reservation. A quarter of the address space is left for all else.
pub struct Share(());

impl Share {
    /// How much is reserved before the base, and from it on.
    pub const BEFORE: usize = 1 << 20;
    pub const AFTER: usize = ((6 << 30) + (1u64 << 20)) as usize;

    pub fn take() -> Option<Self> {
        let most = system::address_space()? / 4 * 3 / (Self::BEFORE + Self::AFTER) as u64;
        let add_one = |taken: usize| (usize::BITS >= 64 && (taken as u64) < most).then_some(taken + 1);
        TAKEN.fetch_update(Ordering::Relaxed, Ordering::Relaxed, add_one).ok().map(|_| Self(()))
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        TAKEN.fetch_sub(1, Ordering::Relaxed);
    }
}
