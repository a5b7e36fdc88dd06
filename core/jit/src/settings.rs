//! What a host can set, and what it can learn.

use alloc::string::String;
use alloc::vec::Vec;
use core::fmt;

use ferrite_js_mir::Declined;

/// Why a function was not optimised.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Refusal {
    /// It has too much code, too many registers or too many paths.
    TooLarge,
    /// The engine was short of memory or of native stack.
    OutOfResources,
    /// What it relies on kept changing.
    Unstable,
    /// The deadline passed, or the run was interrupted.
    Interrupted,
    /// The emitter declined it.
    Emitter(Declined),
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::TooLarge => f.write_str("the function is too large"),
            Self::OutOfResources => f.write_str("memory or native stack was short"),
            Self::Unstable => f.write_str("what it relies on keeps changing"),
            Self::Interrupted => f.write_str("the run was interrupted"),
            Self::Emitter(declined) => declined.fmt(f),
        }
    }
}

/// The ways in which a function can run, slowest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum JitTier {
    /// No compiled code.
    Interpreter,
    /// Code that is compiled a block at a time, as it is reached.
    Lazy,
    /// Code for a whole function and those that it calls, from its profile.
    Optimizing,
}

/// When to compile, and what to show.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct JitSettings {
    /// No function goes beyond this tier.
    pub highest_tier: JitTier,
    /// How many calls make a function warm: it is then profiled, and compiled by the lazy tier. Eight turns
    /// of a loop count as one call.
    pub lazy_threshold: u32,
    /// How many more calls of a warm function have it optimised.
    pub optimize_after_calls: u32,
    /// How many turns of its loops do, in which case a running loop goes on in the optimised code.
    pub optimize_after_turns: u32,
    /// How much work each compiler may do on the engine's thread, as a percentage of the program's own, after
    /// a first few milliseconds. Functions that are due wait until that allows, so a short run cannot lose much
    /// by compiling. With `None` they never wait.
    pub compile_percent: Option<u32>,
    /// The most memory that compiling, code and the JIT's records may take, apart from the engine's limit. That
    /// suits an engine in a fixed buffer. With `None`, the default, they count against the engine's limit, and
    /// may take a quarter of it.
    pub memory_limit: Option<usize>,
    /// For tests: makes optimised code deoptimise now and then for no reason, at places that this seeds.
    pub deopt_seed: Option<u64>,
    /// Show the typed IR and the machine IR through the host. A `compact` build has no printer for them.
    pub dump_ir: bool,
    /// Show the machine code through the host.
    pub dump_asm: bool,
}

impl Default for JitSettings {
    fn default() -> Self {
        Self {
            highest_tier: JitTier::Optimizing,
            lazy_threshold: 30,
            optimize_after_calls: 8000,
            optimize_after_turns: 40_000,
            compile_percent: Some(10),
            memory_limit: None,
            deopt_seed: None,
            dump_ir: false,
            dump_asm: false,
        }
    }
}

impl JitSettings {
    /// For tests: the lazy tier at once, and the optimising tier after two profiled runs.
    pub fn eager() -> Self {
        Self {
            lazy_threshold: 0,
            optimize_after_calls: 1,
            optimize_after_turns: 2,
            compile_percent: None,
            ..Self::default()
        }
    }
}

/// What the JIT has done so far.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct JitStats {
    /// Fragments compiled.
    pub lazy_blocks: u64,
    /// Compilations by the optimising tier, for a function's entry or for a place inside it.
    pub optimized_functions: u64,
    /// Compilations of regular expressions.
    pub compiled_regexps: u64,
    /// Times that the engine entered optimised code. Calls from compiled code are not counted.
    pub optimized_entries: u64,
    /// Times that a running frame went on in compiled code of a higher tier.
    pub osr_entries: u64,
    /// Times that optimised code handed its frames to the interpreter.
    pub deopts: u64,
    /// Times that compiled code of either tier did.
    pub side_exits: u64,
    /// Times that a function's code was thrown away because an assumption changed.
    pub invalidations: u64,
    /// The size of the code that is live.
    pub code_bytes: u64,
    /// The time that the engine's own thread has spent compiling, by the host's clock.
    pub compile_ns: u64,
    /// The longest that one compilation has held that thread.
    pub longest_compile_ns: u64,
}

impl JitStats {
    pub(crate) fn note_compilation(&mut self, duration_ns: u64) {
        self.compile_ns += duration_ns;
        self.longest_compile_ns = self.longest_compile_ns.max(duration_ns);
    }
}

/// Why optimised code was left.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DeoptReason {
    /// An instruction met a type, a shape, a callee or a result that it had not before.
    Speculation,
    /// It reached code that had never run.
    Unreached,
    /// A prototype, a global or a built-in that it relied on was changed.
    Invalidated,
    /// The interpreter had to run one instruction, as when memory had to be collected first.
    Interrupted,
}

impl fmt::Display for DeoptReason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Speculation => "failed speculation",
            Self::Unreached => "new code reached",
            Self::Invalidated => "invalidated",
            Self::Interrupted => "interrupted",
        })
    }
}

/// Deoptimisations for one reason at one instruction.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Deopt {
    /// Why.
    pub reason: DeoptReason,
    /// The instruction's byte offset in its script, which may be that of an inlined function.
    pub source_offset: u32,
    /// The instruction's name.
    pub instruction: String,
    /// How often.
    pub count: u32,
}

/// What has become of one warm function.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct FunctionReport {
    /// Its name in the source; empty if it has none.
    pub name: String,
    /// The highest tier that has code for it now.
    pub tier: JitTier,
    /// The lazy tier's fragments that are live.
    pub lazy_blocks: u32,
    /// How often it has been optimised.
    pub optimizations: u32,
    /// How often its optimised code has been thrown away after a failed speculation.
    pub failed_speculations: u32,
    /// Whether it has failed so often that it is compiled with no speculation.
    pub is_conservative: bool,
    /// How often its code has been thrown away because an assumption changed.
    pub invalidations: u32,
    /// The first few places where it was deoptimised.
    pub deopts: Vec<Deopt>,
    /// Why it was last not optimised.
    pub declined: Option<Refusal>,
}

impl fmt::Display for FunctionReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = if self.name.is_empty() { "<anonymous>" } else { &self.name };
        write!(
            f,
            "{}: {:?}, {} lazy blocks, optimised {} times",
            name.escape_debug(),
            self.tier,
            self.lazy_blocks,
            self.optimizations
        )?;
        write!(
            f,
            ", {} failed speculations, {} invalidations",
            self.failed_speculations, self.invalidations
        )?;
        f.write_str(if self.is_conservative { ", conservative" } else { "" })?;
        self.declined.map_or(Ok(()), |refusal| write!(f, "\n  declined: {refusal}"))?;
        self.deopts.iter().try_for_each(|deopt| {
            write!(
                f,
                "\n  {} x {}: {} at byte {}",
                deopt.count, deopt.reason, deopt.instruction, deopt.source_offset
            )
        })
    }
}

impl JitSettings {
    pub(crate) fn shows_ir(&self) -> bool {
        self.dump_ir && !ferrite_js_vm::IS_COMPACT
    }
}
