//! Finding, building and running the engines.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, fmt};

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use wait4::Wait4;

/// Runs a file as a classic script. `node -e` defines CommonJS globals, which libraries would take
/// as a sign to export themselves there.
const NODE_LAUNCHER: &str = "{
    const file = process.argv[1], source = require('fs').readFileSync(file, 'utf8');
    const script = new (require('vm').Script)(source, { filename: file });
    for (const name of ['require', 'module', 'exports', '__filename', '__dirname']) delete globalThis[name];
    script.runInThisContext();
}";

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Kind {
    /// ferrite --jit=off
    Off,
    /// ferrite --jit=lazy
    Lazy,
    /// ferrite --jit=full
    Full,
    /// ferrite --emitter=threaded
    Threaded,
    /// ferrite --eager
    Eager,
    Qjs,
    Node,
}

impl Kind {
    fn is_peer(self) -> bool {
        matches!(self, Self::Qjs | Self::Node)
    }

    fn arguments(self) -> &'static [&'static str] {
        match self {
            Self::Off => &["--jit=off", "--script"],
            Self::Lazy => &["--jit=lazy", "--script"],
            Self::Full => &["--jit=full", "--script"],
            Self::Threaded => &["--emitter=threaded", "--script"],
            Self::Eager => &["--eager", "--script"],
            Self::Qjs => &["--script"],
            Self::Node => &["-e", NODE_LAUNCHER],
        }
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.to_possible_value().expect("every kind has a name").get_name())
    }
}

pub struct Engine {
    pub kind: Kind,
    program: PathBuf,
}

/// What a successful process printed, and what it took.
pub struct Output {
    pub stdout: String,
    pub elapsed: Duration,
    pub peak_resident_bytes: u64,
    /// Only Ferrite tells.
    pub compiling: Option<Compiling>,
}

/// What compiling took on the engine's own thread.
#[derive(Clone, Copy)]
pub struct Compiling {
    /// As a part of the process's time.
    pub share: f64,
    pub longest: Duration,
}

impl Compiling {
    /// From what `--stats` prints.
    fn parse(stderr: &str, elapsed: Duration) -> Option<Self> {
        let stats: serde_json::Value = serde_json::from_str(stderr.lines().last()?).ok()?;
        let time = |key| stats[key].as_u64().map(Duration::from_micros).unwrap_or_default();
        Some(Self {
            share: time("compile_us").div_duration_f64(elapsed),
            longest: time("longest_compile_us"),
        })
    }
}

impl Engine {
    pub fn run(&self, script: &Path) -> Result<Output> {
        let (stdout, stderr) = (script.with_extension("out"), script.with_extension("err"));
        let mut command = Command::new(&self.program);
        command.args((!self.kind.is_peer()).then_some("--stats")).args(self.kind.arguments()).arg(script);
        command.stdin(Stdio::null()).stdout(File::create(&stdout)?).stderr(File::create(&stderr)?);
        let start = Instant::now();
        let child = command.spawn().with_context(|| format!("cannot start {}", self.program.display()))?;
        let (usage, elapsed) = (child.wait4()?, start.elapsed());
        let text = |path| fs::read(path).map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        ensure!(usage.status.success(), "{}\n{:.1000}", usage.status, text(&stderr)?);
        let compiling = Compiling::parse(&text(&stderr)?, elapsed);
        Ok(Output { stdout: text(&stdout)?, elapsed, compiling, peak_resident_bytes: usage.rusage.maxrss })
    }
}

/// A missing peer is an error only if it was asked for by name.
pub fn find(wanted: &[Kind], ferrite: Option<&Path>) -> Result<Vec<Engine>> {
    let kinds =
        if wanted.is_empty() { &[Kind::Off, Kind::Lazy, Kind::Full, Kind::Qjs, Kind::Node] } else { wanted };
    let mut ferrite = ferrite.map(Path::to_owned);
    let mut engines = Vec::new();
    for &kind in kinds {
        if !kind.is_peer() {
            let program = ferrite.take().map_or_else(build_ferrite, Ok)?;
            println!("{kind}: {}", program.display());
            ferrite = Some(program.clone());
            engines.push(Engine { kind, program });
        } else if let Some(version) = peer_version(kind) {
            println!("{kind}: {version}");
            engines.push(Engine { kind, program: kind.to_string().into() });
        } else {
            ensure!(wanted.is_empty(), "{kind} is not on PATH");
            println!("{kind}: not on PATH");
        }
    }
    Ok(engines)
}

fn peer_version(peer: Kind) -> Option<String> {
    let flag = if peer == Kind::Qjs { "--help" } else { "--version" };
    let output = Command::new(peer.to_string()).arg(flag).output().ok()?;
    Some(String::from_utf8_lossy(&output.stdout).lines().next().unwrap_or("unknown version").to_owned())
}

/// Builds into this runner's target directory, whichever profile the runner itself was built with.
fn build_ferrite() -> Result<PathBuf> {
    let runner = env::current_exe()?;
    let target =
        runner.ancestors().nth(2).context("this runner is in no target directory; pass --ferrite")?;
    let status = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()))
        .args(["build", "--release", "--package", "ferrite-js", "--bin", "ferrite", "--target-dir"])
        .arg(target)
        .current_dir(env!("CARGO_MANIFEST_DIR"))
        .status()
        .context("cannot start cargo; pass --ferrite")?;
    ensure!(status.success(), "cannot build ferrite");
    Ok(target.join("release").join(format!("ferrite{}", env::consts::EXE_SUFFIX)))
}
