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
    /// The bytes of heap in use now. It is exact after [`Engine::collect_garbage`], and otherwise includes the garbage
    /// that no collection has found yet.
    pub live_bytes: u64,
    /// The bytes that the memory limit leaves for more.
    pub free_bytes: u64,
    /// Garbage collections, minor and full.
    pub collections: u64,
    /// Those collections that traced the whole heap.
    pub full_collections: u64,
    /// The longest that the collector has held a script up, on the host's clock.
    pub longest_pause: Duration,
    /// Fragments that the lazy tier has compiled. The JIT's counters start again with each emitter.
    pub lazy_blocks: u64,
    /// Compilations by the optimising tier, each for a function's entry or for a place inside it.
    pub optimized_functions: u64,
    /// Regular expressions compiled to machine code.
    pub compiled_regexps: u64,
    /// Times that the engine entered optimised code. Calls from compiled code are not counted.
    pub optimized_entries: u64,
    /// Times that optimised code handed its frames back to the interpreter.
    pub deopts: u64,
    /// Times that a running frame went on in compiled code, at a loop's header or on resuming.
    pub osr_entries: u64,
    /// Times that compiled code handed a frame back to the interpreter.
    pub side_exits: u64,
    /// Times that a function's code was thrown away because an assumption changed.
    pub invalidations: u64,
    /// The size of the compiled code that is live.
    pub code_bytes: u64,
    /// The time spent compiling to machine code, on the host's clock.
    pub compile_time: Duration,
    /// The longest that one compilation has held the engine's thread.
    pub longest_compile: Duration,
}

impl<Threads> Engine<Threads> {
    /// Collects all garbage, and says what the rest is.
    pub fn memory_use(&mut self) -> crate::MemoryUse {
        self.collect_garbage();
        self.vm.memory_use()
    }

    /// The counters, as they are now.
    pub fn stats(&self) -> Stats {
        let (cells, collector) = (self.vm.cells(), self.vm.collector_stats());
        let stats = Stats {
            allocated_bytes: cells.allocated_bytes(),
            peak_heap_bytes: cells.blocks().peak_bytes().into(),
            live_bytes: self.vm.live_bytes(),
            free_bytes: self.vm.free_bytes(),
            collections: collector.collections,
            full_collections: collector.full_collections,
            longest_pause: Duration::from_nanos(collector.longest_pause_ns),
            ..Stats::default()
        };
        #[cfg(feature = "jit")]
        let stats = stats.with_jit(
            ferrite_js_jit::Tiers::of(&self.vm).map(ferrite_js_jit::Tiers::stats).unwrap_or_default(),
        );
        stats
    }
}

#[cfg(feature = "jit")]
impl Stats {
    fn with_jit(self, jit: ferrite_js_jit::JitStats) -> Self {
        Self {
            lazy_blocks: jit.lazy_blocks,
            optimized_functions: jit.optimized_functions,
            compiled_regexps: jit.compiled_regexps,
            optimized_entries: jit.optimized_entries,
            deopts: jit.deopts,
            osr_entries: jit.osr_entries,
            side_exits: jit.side_exits,
            invalidations: jit.invalidations,
            code_bytes: jit.code_bytes,
            compile_time: Duration::from_nanos(jit.compile_ns),
            longest_compile: Duration::from_nanos(jit.longest_compile_ns),
            ..self
        }
    }
}
