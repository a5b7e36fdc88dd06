//! Runs one mode of one test in a `ferrite` process, so that a crash takes nothing else down.

use std::io::{self, Read};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::atomic::AtomicUsize;
use std::time::Duration;
use std::{env, thread};

use anyhow::{Context, Result};
use wait_timeout::ChildExt;

use super::front_matter::Mode;
use super::suite::Test;
use super::{Options, Tier};

/// How long the engine may outlive its own time limit before it is killed.
const GRACE: Duration = Duration::from_secs(5);

/// How a run ended.
pub enum Ending {
    Completed,
    Threw,
    /// A limit or a usage error.
    Refused,
    /// A signal, a panic, an unknown status, or a missed time limit.
    Crashed(String),
}

pub struct Execution {
    pub ending: Ending,
    pub stdout: String,
    pub stderr: String,
}

impl Execution {
    /// Whether the counters, which end standard error, say that the engine entered optimised code.
    pub fn ran_optimized_code(&self) -> bool {
        let counters = self.stderr.lines().last().and_then(|line| line.split_once("\"optimized_entries\":"));
        counters.is_some_and(|(_, count)| !count.starts_with('0'))
    }
}

pub struct Engine {
    binary: PathBuf,
    arguments: Vec<String>,
    patience: Duration,
    /// How many tests have run optimised code, in any mode.
    pub optimized_tests: AtomicUsize,
}

impl Engine {
    pub fn new(options: &Options) -> Result<Self> {
        let binary = match &options.engine {
            Some(binary) => binary.clone(),
            None => env::current_exe()?.with_file_name(format!("ferrite{}", env::consts::EXE_SUFFIX)),
        };
        let tier = options.jit.map(|tier| match tier {
            Tier::Off => "--jit=off",
            Tier::Lazy => "--jit=lazy",
            Tier::Full => "--jit=full",
        });
        let switches = [
            tier,
            options.eager.then_some("--eager"),
            options.gc_stress.then_some("--gc-stress"),
            options.background_jit.then_some("--background-jit"),
            Some("--stats"),
        ];
        let mut arguments = vec!["--test262".to_owned(), format!("--timeout={}s", options.timeout)];
        arguments.extend(switches.into_iter().flatten().map(str::to_owned));
        arguments.extend(options.emitter.iter().map(|name| format!("--emitter={name}")));
        Ok(Self {
            optimized_tests: AtomicUsize::new(0),
            binary,
            arguments,
            patience: Duration::from_secs(options.timeout.get()).saturating_add(GRACE),
        })
    }

    pub fn execute(&self, test: &Test, mode: Mode) -> Result<Execution> {
        let mut command = Command::new(&self.binary);
        // Some tests assume the default locale and zone.
        command.args(&self.arguments).env("LANGUAGE", "en_US").env("TZ", "UTC");
        for file in &test.harness {
            command.arg("-I").arg(file);
        }
        command.args(match mode {
            Mode::Sloppy => &["--script"][..],
            Mode::Strict => &["--strict", "--script"],
            Mode::Module => &["--module"],
        });
        command.arg(&test.path).stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command
            .spawn()
            .with_context(|| format!("cannot start {}; build it or pass --engine", self.binary.display()))?;

        let (stdout, stderr) = (child.stdout.take(), child.stderr.take());
        let (stdout, stderr) = (thread::spawn(|| drain(stdout)), thread::spawn(|| drain(stderr)));
        let ending = match child.wait_timeout(self.patience)? {
            Some(status) => match status.code() {
                Some(0) => Ending::Completed,
                Some(1) => Ending::Threw,
                Some(2 | 3) => Ending::Refused,
                _ => Ending::Crashed(status.to_string()),
            },
            None => {
                child.kill()?;
                child.wait()?;
                Ending::Crashed("ignored its time limit".to_owned())
            }
        };
        let text = |reader: thread::JoinHandle<_>| reader.join().expect("reading a pipe does not panic");
        Ok(Execution { ending, stdout: text(stdout)?, stderr: text(stderr)? })
    }
}

fn drain(pipe: Option<impl Read>) -> io::Result<String> {
    let mut bytes = Vec::new();
    pipe.expect("the stream is piped").read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
