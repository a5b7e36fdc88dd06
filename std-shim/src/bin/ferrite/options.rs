//! The command line's options.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use clap::{Parser, ValueEnum};
use ferrite_js::{FileLoader, ReservedMemory};
use jiff::SignedDuration;

const EXIT_STATUSES: &str = "Exit status: 0 for success, 1 for an uncaught error or an unhandled rejection, 2 for \
wrong usage or an unreadable file, 3 for the limit of memory, time or fuel.";

/// Runs JavaScript.
#[derive(Parser)]
#[command(name = "ferrite", version, after_help = EXIT_STATUSES)]
pub struct Options {
    /// The file to run, and its arguments. A .mjs file is a module, a .cjs file is CommonJS, and a .js file is what
    /// the "type" of its package says; .mts, .cts and .ts are the same, in TypeScript. Any other is a classic script
    /// unless it uses module syntax. With `-`, standard input is read. With no file,
    /// that is a REPL if it is a terminal
    #[arg(value_name = "FILE [ARGS]", trailing_var_arg = true)]
    pub command: Vec<OsString>,

    /// Run this code in place of a file
    #[arg(short = 'e', value_name = "CODE", allow_hyphen_values = true, conflicts_with = "command")]
    pub code: Option<String>,

    /// Run this classic script first; may be repeated
    #[arg(short = 'I', value_name = "FILE")]
    pub includes: Vec<PathBuf>,

    /// Run the file as a classic script
    #[arg(long, conflicts_with = "module")]
    pub script: bool,

    /// Run the file as a module
    #[arg(long)]
    pub module: bool,

    /// Run the file as if it began with "use strict"
    #[arg(long)]
    pub strict: bool,

    /// Let Chrome's DevTools or VS Code attach, on this port of 127.0.0.1; 0 takes any that is free
    #[arg(long, value_name = "PORT", num_args = 0..=1, require_equals = true, default_missing_value = "9229")]
    pub inspect: Option<u16>,

    /// As --inspect, but wait for a debugger, and stop at the first statement
    #[arg(long, value_name = "PORT", num_args = 0..=1, require_equals = true, default_missing_value = "9229")]
    pub inspect_brk: Option<u16>,

    /// Write a profile at the end [default: CPU.TIME.PID.cpuprofile]
    #[arg(long, value_name = "FILE", require_equals = true)]
    pub cpu_prof: Option<Option<PathBuf>>,

    /// The time between the profile's samples
    #[arg(long, value_name = "TIME", value_parser = parse_duration, default_value = "1ms", requires = "cpu_prof")]
    pub cpu_prof_interval: Duration,
    /// Put a variable in `process.env`; with no value, copy this process's own. May be repeated
    #[arg(long, value_name = "NAME[=VALUE]")]
    pub env: Vec<String>,

    /// The conditions under which packages choose their builds
    #[arg(long, value_name = "NAMES", value_delimiter = ',', default_values = FileLoader::DEFAULT_CONDITIONS)]
    pub conditions: Vec<String>,

    /// The highest tier of compiled code
    #[arg(long, value_name = "TIER", default_value = "full")]
    pub jit: Tier,

    /// What compiled code becomes [default: machine code where that can run, and otherwise threaded]
    #[arg(long, value_name = "EMITTER")]
    pub emitter: Option<EmitterName>,

    /// For tests: compile code as early as possible
    #[arg(long)]
    pub eager: bool,

    /// Optimise on a worker thread, while the script goes on. It is the default, unless fuel is limited or
    /// the JIT's work is shown
    #[arg(long)]
    pub background_jit: bool,

    /// Optimise on the script's own thread, so that each run compiles the same code
    #[arg(long, conflicts_with = "background_jit")]
    pub no_background_jit: bool,

    /// Print each warm function's tier and deoptimisations on standard error
    #[arg(long)]
    pub jit_report: bool,

    /// Write /tmp/perf-PID.map, so that `perf` can name compiled functions
    #[arg(long)]
    pub perf_map: bool,

    /// Print what was compiled
    #[arg(long, value_name = "STAGE")]
    pub dump: Option<Dump>,

    /// Print counters as one line of JSON, last on standard error
    #[arg(long)]
    pub stats: bool,

    /// For tests: collect garbage at every allocation
    #[arg(long)]
    pub gc_stress: bool,

    /// Limit the engine's memory, as in 64M [default: 3G, or what `ulimit -v` leaves room for]
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    pub memory_limit: Option<usize>,

    /// Limit the running time, as in 1s or 250ms
    #[arg(long, value_name = "TIME", value_parser = parse_duration)]
    pub timeout: Option<Duration>,

    /// Limit the work; a unit is about one call or one turn of a loop
    #[arg(long, value_name = "UNITS")]
    pub fuel: Option<u64>,

    /// The size of the JavaScript stack; it takes at most an eighth of the memory limit
    #[arg(long, value_name = "SIZE", value_parser = parse_size, default_value = "2M")]
    pub stack_size: usize,

    /// Run the code ahead of time, with no effects, and save the result as an image
    #[arg(long, value_name = "FILE", conflicts_with_all = ["image", "test262", "stats", "inspect", "inspect_brk", "cpu_prof"])]
    pub save_image: Option<PathBuf>,

    /// Start from an image, which is trusted as an executable is
    #[arg(long, value_name = "FILE")]
    pub image: Option<PathBuf>,

    /// Compile the file, run none of it, and save its bytecode, for any processor and profile of this version
    #[arg(long, value_name = "FILE", conflicts_with_all = ["includes", "image", "save_image", "precompiled", "stats", "inspect", "inspect_brk", "cpu_prof"])]
    pub precompile: Option<PathBuf>,

    /// Leave the source out of what --precompile saves; errors still give the file and the line
    #[arg(long, requires = "precompile")]
    pub omit_source: bool,

    /// The file is one that --precompile saved, which is trusted as an executable is
    #[arg(long, requires = "command", conflicts_with_all = ["save_image", "script", "module", "strict"])]
    pub precompiled: bool,

    /// Run as a device would: with only this profile's library, and with --memory-limit as the size of its arena
    #[arg(long, value_name = "NAME", conflicts_with_all = ["image", "save_image", "test262", "jit", "emitter", "eager", "inspect", "inspect_brk"])]
    pub profile: Option<ProfileName>,

    /// For test262 harnesses: define $262 and ignore unhandled rejections
    #[arg(long)]
    pub test262: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum ProfileName {
    Precompiled,
    Minimal,
    Full,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Tier {
    Off,
    Lazy,
    Full,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum EmitterName {
    #[cfg(target_arch = "x86_64")]
    X86,
    #[cfg(all(target_arch = "aarch64", unix))]
    Arm64,
    Threaded,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Dump {
    Bytecode,
    Ir,
    Asm,
}

fn parse_size(text: &str) -> Result<usize, String> {
    let size = parse_size::Config::new().with_binary().parse_size(text);
    let size = size.map_err(|_| "expected a size such as 4096, 256K, 64M or 2G")?;
    let size = usize::try_from(size).ok().filter(|size| (1..=ReservedMemory::MAX_SIZE).contains(size));
    size.ok_or_else(|| "a size must be from 1 to 3840M".into())
}

fn parse_duration(text: &str) -> Result<Duration, String> {
    let duration = text.parse::<SignedDuration>().ok().and_then(|duration| Duration::try_from(duration).ok());
    duration.ok_or_else(|| "expected a time with its unit, such as 250ms, 1.5s or 2m".into())
}
