//! An engine's counters.

use core::time::Duration;

use crate::Engine;

/// What an engine has done since it was made.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stats {
    /// All the bytes that have been allocated in the collected heap.
    pub allocated_bytes: u64,
    /// The most memory that the heap and scratch space have taken at once.
    pub peak_heap_bytes: u64,
    /// Garbage collections, minor and full.
    pub collections: u64,
    /// Those collections that traced the whole heap.
    pub full_collections: u64,
    /// The longest collection, on the host's clock.
    pub longest_pause: Duration,
}

impl Engine {
    /// The counters, as they are now.
    pub fn stats(&self) -> Stats {
        let (cells, collector) = (self.vm.cells(), self.vm.collector_stats());
        Stats {
            allocated_bytes: cells.allocated_bytes(),
            peak_heap_bytes: cells.blocks().peak_bytes().into(),
            collections: collector.collections,
            full_collections: collector.full_collections,
            longest_pause: Duration::from_nanos(collector.longest_pause_ns),
        }
    }
}
