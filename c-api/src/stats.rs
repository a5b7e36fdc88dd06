//! The collector, and an engine's counters.

use ferrite_js_core::Engine;

use crate::engine::{FerriteEngine, enter};
use crate::pointers::write_sized;
use crate::status::FerriteStatus;

/// What an engine has done since it was made. Set `size` before you ask.
#[repr(C)]
pub struct FerriteStats {
    /// `sizeof(FerriteStats)`.
    pub size: usize,
    /// The bytes in use. It is exact after `ferrite_collect_garbage`, and otherwise includes some garbage.
    pub live_bytes: u64,
    /// The bytes that the engine's buffer leaves for more.
    pub free_bytes: u64,
    /// The most that values and the compiler's scratch have taken at once.
    pub peak_bytes: u64,
    /// All that has ever been allocated for values.
    pub allocated_bytes: u64,
    /// Collections, minor and full.
    pub collections: u64,
    pub full_collections: u64,
    /// The longest that the collector has held a script up. It needs `monotonic_ns`.
    pub longest_pause_ns: u64,
    /// The fuel that is left, or `FERRITE_UNLIMITED`.
    pub fuel: u64,
}

/// Fills `stats`. Not inside a callback.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferrite_stats(
    engine: *mut FerriteEngine,
    stats: *mut FerriteStats,
) -> FerriteStatus {
    let measure = |engine: &mut Engine| {
        let counters = engine.stats();
        Ok(FerriteStats {
            size: 0,
            live_bytes: counters.live_bytes,
            free_bytes: counters.free_bytes,
            peak_bytes: counters.peak_heap_bytes,
            allocated_bytes: counters.allocated_bytes,
            collections: counters.collections,
            full_collections: counters.full_collections,
            longest_pause_ns: counters.longest_pause.as_nanos() as u64,
            fuel: engine.fuel().unwrap_or(crate::limits::FERRITE_UNLIMITED),
        })
    };
    // SAFETY: the header's contract.
    unsafe { enter(engine, |engine| write_sized(stats, engine.with_engine(measure)?)) }
}

/// Frees all garbage now, finalises what is among it, and compacts the heap. Not inside a callback.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferrite_collect_garbage(engine: *mut FerriteEngine) -> FerriteStatus {
    let collect = |engine: &mut Engine| {
        engine.collect_garbage();
        Ok(())
    };
    // SAFETY: the header's contract.
    unsafe { enter(engine, |engine| engine.with_engine(collect)) }
}
