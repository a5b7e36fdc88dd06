//! The configurations that are compared, and all that the fuzzer asks of the engine.

use clap::ValueEnum;
use fastrand::Rng;
use ferrite_js::{
    Engine, Error, JitSettings, JitTier, Output, Progress, ReservedMemory, Source, ThreadedEmitter,
    compile_thread,
};
use ferrite_js_mir::evaluator::Evaluator;

use super::sabotage::Saboteur;

const MEMORY_SIZE: usize = 32 << 20;
const CODE_SIZE: usize = 16 << 20;
/// A program that needs more in the interpreter is set aside.
pub(super) const FUEL: u64 = 60_000;

/// A way to run a program. Its thresholds and other details vary with the program's seed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Configuration {
    /// No compiler: what the others are compared with.
    Interpreter,
    /// The lazy tier on the native emitter.
    Lazy,
    /// Both tiers on the native emitter.
    Optimized,
    /// Both tiers, with deoptimisations forced at random places.
    Deoptimized,
    /// Both tiers, with a worker thread.
    Background,
    /// The optimising tier on the portable emitter.
    Threaded,
    /// Both tiers on the emitter that evaluates machine IR.
    Evaluated,
    /// The native emitter, with a collection at every allocation.
    GcStress,
    /// The native emitter, pausing every few units of fuel.
    Paused,
    /// No compiler, and a collection at every allocation. It must also spend the same fuel.
    Collecting,
    /// Engines on several threads, which go on from a snapshot in mid-program and share its code.
    Shared,
    /// A deliberate fault: no overflow checks.
    BrokenOverflow,
    /// A deliberate fault: bounds checks that are off by one.
    BrokenBounds,
}

impl Configuration {
    /// One program in this many is run in a configuration; the slow ones get fewer.
    pub fn period(self) -> Option<u64> {
        match self {
            Self::Optimized => Some(1),
            Self::Lazy | Self::Deoptimized | Self::Threaded => Some(2),
            Self::Paused | Self::Evaluated | Self::Background => Some(4),
            Self::GcStress | Self::Collecting | Self::Shared => Some(8),
            Self::Interpreter | Self::BrokenOverflow | Self::BrokenBounds => None,
        }
    }
}

/// What a program did.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Observation {
    /// How it ended and what it logged, or `None` if it met a limit.
    pub transcript: Option<String>,
    pub fuel_spent: u64,
    pub was_compiled: bool,
    pub was_optimized: bool,
    pub was_deoptimized: bool,
}

impl Observation {
    /// Whether the program was valid and kept within the limits.
    pub fn is_comparable(&self) -> bool {
        self.transcript.as_ref().is_some_and(|text| !text.starts_with("invalid"))
    }
}

pub(super) fn builder() -> ferrite_js::Builder {
    Engine::builder().memory(ReservedMemory::new(MEMORY_SIZE).expect("address space for an engine"))
}

pub fn observe(program: &str, configuration: Configuration, seed: u64) -> Observation {
    let mut random = Rng::with_seed(seed);
    if configuration == Configuration::Shared {
        return super::sharing::observe(program, &mut random);
    }
    let mut engine = builder()
        .gc_stress(matches!(configuration, Configuration::GcStress | Configuration::Collecting))
        .build()
        .expect("an engine");
    engine.run(Source::script("report.js", include_str!("report.js"))).expect("report.js runs");
    set_emitter(&mut engine, configuration, &mut random);

    let source = Source::script("program.js", program);
    // The margin keeps a program that is near the limit from passing it in one tier only.
    let fuel = if configuration == Configuration::Interpreter { FUEL } else { 4 * FUEL };
    let ending = if configuration == Configuration::Paused {
        run_with_pauses(&mut engine, source, fuel, random.u64(5..200))
    } else {
        engine.set_fuel(Some(fuel));
        engine.run(source)
    };
    conclude(&mut engine, ending, fuel)
}

/// Describes a run that began with `fuel`.
pub(super) fn conclude(engine: &mut Engine, ending: Result<(), Error>, fuel: u64) -> Observation {
    let (stats, fuel_spent) = (engine.stats(), fuel.saturating_sub(engine.fuel().unwrap_or(0)));
    engine.clear_emitter();
    engine.set_fuel(Some(100 * FUEL));
    Observation {
        transcript: transcript(engine, ending),
        fuel_spent,
        was_compiled: stats.lazy_blocks > 0,
        was_optimized: stats.optimized_entries > 0,
        was_deoptimized: stats.deopts > 0,
    }
}

pub(super) fn set_emitter(engine: &mut Engine, configuration: Configuration, random: &mut Rng) {
    let mut settings = JitSettings::default();
    settings.lazy_threshold = [0, 0, 2, 8][random.usize(..4)];
    (settings.optimize_after_calls, settings.optimize_after_turns) =
        [(1, 2), (2, 8), (6, 24)][random.usize(..3)];
    settings.deopt_seed = (configuration == Configuration::Deoptimized).then(|| random.u64(..));
    if configuration == Configuration::Lazy {
        settings.highest_tier = JitTier::Lazy;
    }
    match configuration {
        Configuration::Interpreter | Configuration::Collecting => {}
        Configuration::BrokenOverflow => engine.set_emitter(Saboteur::without_overflow_checks(), settings),
        Configuration::BrokenBounds => engine.set_emitter(Saboteur::with_loose_bounds(), settings),
        Configuration::Threaded => engine.set_emitter(ThreadedEmitter::new(CODE_SIZE), settings),
        Configuration::Evaluated => engine.set_emitter(Evaluator::new(), settings),
        _ => crate::Backend::DEFAULT.install(engine, CODE_SIZE, settings),
    }
    if configuration == Configuration::Background {
        engine.set_compile_worker(compile_thread().expect("a thread"));
    }
}

fn run_with_pauses(engine: &mut Engine, source: Source<'_>, fuel: u64, slice: u64) -> Result<(), Error> {
    engine.set_fuel(Some(slice));
    let mut progress = engine.start::<()>(source)?;
    for _ in 0..fuel / slice {
        if !matches!(progress, Progress::Paused) {
            return Ok(());
        }
        engine.set_fuel(Some(slice));
        progress = engine.resume()?;
    }
    Err(Error::OutOfFuel)
}

fn transcript(engine: &mut Engine, ending: Result<(), Error>) -> Option<String> {
    let ending = match ending {
        Ok(()) => "finished".into(),
        Err(Error::Syntax(exception)) => format!("invalid: {exception}"),
        Err(error) => error.exception()?.to_string(),
    };
    match engine.eval(Source::script("end.js", "report()")) {
        // How deep the stack goes is the one thing that tiers may differ in.
        Ok(Output::String(log)) if !log.contains("too much recursion") => Some(format!("{ending}\n{log}")),
        _ => None,
    }
}
