//! Programs run in a child process, so that a crash or a hang is a finding like any other.
//!
//! A request is a line with the configuration, the seed and the program's length, and then the
//! program. The reply is a line with three flags, the fuel spent and the transcript's length, and then the transcript.

use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use std::{env, panic, process, thread};

use anyhow::{Context, Result, anyhow, bail};
use clap::ValueEnum;

use super::engines::{Configuration, Observation, observe};

/// Programs take milliseconds, so one that takes this long has escaped its fuel.
const HANG: Duration = Duration::from_secs(60);

/// The parent's end. It starts a new child after each crash.
pub struct Worker {
    emulator: Option<PathBuf>,
    child: Option<(Child, BufReader<ChildStdout>)>,
}

/// What a program did, or how it brought the child down.
pub type Outcome = std::result::Result<Observation, String>;

impl Worker {
    pub fn new(emulator: Option<PathBuf>) -> Self {
        Self { emulator, child: None }
    }

    pub fn run(&mut self, program: &str, configuration: Configuration, seed: u64) -> Result<Outcome> {
        let (mut child, mut replies) =
            self.child.take().map_or_else(|| spawn(self.emulator.as_deref()), Ok)?;
        let name = configuration.to_possible_value().context("a configuration has a name")?;
        let request = format!("{} {seed} {}\n{program}", name.get_name(), program.len());
        child.stdin.as_mut().context("the worker's input")?.write_all(request.as_bytes())?;

        let mut header = String::new();
        replies.read_line(&mut header)?;
        let Some(fields) = header.strip_prefix("ran ") else {
            let status = child.wait()?;
            return Ok(Err(format!("{} ({status})", header.trim_end())));
        };
        let fields: Vec<usize> = fields.split_whitespace().map(str::parse).collect::<Result<_, _>>()?;
        let [compiled, optimized, deoptimized, fuel, length] = fields[..] else { bail!("a malformed reply") };
        let transcript = read_text(&mut replies, length)?;
        self.child = Some((child, replies));
        Ok(Ok(Observation {
            transcript: (length > 0).then_some(transcript),
            fuel_spent: fuel as u64,
            was_compiled: compiled != 0,
            was_optimized: optimized != 0,
            was_deoptimized: deoptimized != 0,
        }))
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        if let Some((mut child, _)) = self.child.take() {
            // Waiting closes its input, which ends it. Nothing depends on how it ends.
            let _ = child.wait();
        }
    }
}

fn spawn(emulator: Option<&Path>) -> Result<(Child, BufReader<ChildStdout>)> {
    let program = env::current_exe()?;
    let mut command = Command::new(emulator.unwrap_or(&program));
    command.args(emulator.map(|_| &program));
    let mut child = command.arg("--worker").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    let replies = BufReader::new(child.stdout.take().context("the worker's output")?);
    Ok((child, replies))
}

fn read_text(input: &mut impl BufRead, length: usize) -> Result<String> {
    let mut bytes = vec![0; length];
    input.read_exact(&mut bytes)?;
    Ok(String::from_utf8(bytes)?)
}

fn give_up(reason: &str) -> ! {
    println!("{}", reason.replace('\n', " "));
    process::exit(1)
}

/// The child's end: answers requests until its input is closed.
pub fn serve() -> Result<()> {
    panic::set_hook(Box::new(|panic| give_up(&panic.to_string())));
    let (is_busy, changes) = mpsc::channel();
    thread::spawn(move || {
        while changes.recv().is_ok() {
            if changes.recv_timeout(HANG) == Err(RecvTimeoutError::Timeout) {
                give_up("hung");
            }
        }
    });
    let mut input = io::stdin().lock();
    loop {
        let mut header = String::new();
        if input.read_line(&mut header)? == 0 {
            return Ok(());
        }
        let [name, seed, length] = header.split_whitespace().collect::<Vec<_>>()[..] else {
            bail!("a malformed request")
        };
        let configuration = Configuration::from_str(name, false).map_err(|error| anyhow!(error))?;
        let program = read_text(&mut input, length.parse()?)?;
        is_busy.send(true)?;
        let seen = observe(&program, configuration, seed.parse()?);
        is_busy.send(false)?;
        let [compiled, optimized, deoptimized] =
            [seen.was_compiled, seen.was_optimized, seen.was_deoptimized].map(u8::from);
        let transcript = seen.transcript.unwrap_or_default();
        let reply = format!(
            "ran {compiled} {optimized} {deoptimized} {} {}\n{transcript}",
            seen.fuel_spent,
            transcript.len()
        );
        io::stdout().write_all(reply.as_bytes())?;
        io::stdout().flush()?;
    }
}
