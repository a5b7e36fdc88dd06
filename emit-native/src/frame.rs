//! The size of a native frame.

use ferrite_js_mir::{Declined, Tier};

/// The size of a spill slot.
pub const SLOT_BYTES: u32 = 8;

/// The return address and the caller's Frame.
const HEADER_BYTES: u32 = 16;

/// The native stack that each call of the lazy tier's code takes. It has room for ten spill slots.
pub const LAZY_FRAME_BYTES: u32 = HEADER_BYTES + LAZY_SPILL_BYTES;
pub const LAZY_SPILL_BYTES: u32 = 10 * SLOT_BYTES;

/// A fragment that extends its frame does so with no look at the stack's limit, so it may not take much.
const MAX_LAZY_FRAME_BYTES: u32 = 512;

/// The largest native frame. With the registers saved around a cold call it stays within a page,
/// so it cannot step over a guard page.
pub const MAX_FRAME_BYTES: u32 = 3584;

/// The room for one function's spill slots.
#[derive(Clone, Copy, Default)]
pub struct Frame {
    /// What the prologue makes. It is the same for all fragments, so that they can be linked.
    pub spill_bytes: u32,
    /// What a fragment with more slots adds at the start of its body, and takes away before each exit.
    pub extra_bytes: u32,
}

impl Frame {
    pub fn new(tier: Tier, slots: u32) -> Result<Self, Declined> {
        let needed = (slots * SLOT_BYTES).next_multiple_of(16);
        let (spill_bytes, limit) = match tier {
            Tier::Lazy => (LAZY_SPILL_BYTES, MAX_LAZY_FRAME_BYTES),
            _ => (needed, MAX_FRAME_BYTES),
        };
        if HEADER_BYTES + needed > limit {
            return Err(Declined::TooComplex);
        }
        Ok(Self { spill_bytes, extra_bytes: needed.saturating_sub(spill_bytes) })
    }
}
