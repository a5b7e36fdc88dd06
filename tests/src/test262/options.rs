//! The runner's command line.

use std::num::{NonZeroU64, NonZeroUsize};
use std::path::PathBuf;
use std::thread;

use clap::{Parser, ValueEnum};

#[derive(Clone, Copy, Debug, ValueEnum)]
pub enum Tier {
    Off,
    Lazy,
    Full,
}

/// Runs test262 and compares the results with the known failures.
#[derive(Debug, Parser)]
#[command(name = "test262")]
pub struct Options {
    /// A checkout of tc39/test262
    pub checkout: PathBuf,
    /// Run only these files or directories under its test/, such as built-ins/Array
    pub filters: Vec<String>,
    /// The highest tier [default: the engine's]
    #[arg(long)]
    pub jit: Option<Tier>,
    /// Compile at once instead of when code is hot
    #[arg(long)]
    pub eager: bool,
    /// Optimise on a worker thread
    #[arg(long)]
    pub background_jit: bool,
    /// The emitter, by the name that the engine has for it [default: the engine's]
    #[arg(long)]
    pub emitter: Option<String>,
    /// Collect at every allocation
    #[arg(long)]
    pub gc_stress: bool,
    /// Rewrite the known failures within the filters
    #[arg(long)]
    pub update: bool,
    /// Print every failure with its message, known ones too
    #[arg(long, short)]
    pub verbose: bool,
    /// How many tests run at once
    #[arg(long, short, default_value_t = thread::available_parallelism().unwrap_or(NonZeroUsize::MIN))]
    pub jobs: NonZeroUsize,
    /// The time for each mode of each test
    #[arg(long, value_name = "SECONDS", default_value = "10", value_parser = seconds)]
    pub timeout: NonZeroU64,
    /// The ferrite binary [default: the one beside this runner]
    #[arg(long, value_name = "PATH")]
    pub engine: Option<PathBuf>,
    /// The list of known failures
    #[arg(long, value_name = "PATH", default_value = concat!(env!("CARGO_MANIFEST_DIR"), "/test262-known-failures.txt"))]
    pub known_failures: PathBuf,
}

/// Takes `10s` as well as `10`, since the engine's own option is spelt that way.
fn seconds(text: &str) -> Result<NonZeroU64, std::num::ParseIntError> {
    text.strip_suffix('s').unwrap_or(text).parse()
}
