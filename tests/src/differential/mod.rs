//! The differential fuzzer: generated programs must do the same in every configuration as in the
//! interpreter. A seed fixes both the program and the configurations' details.

mod engines;
mod generate;
mod grammar;
mod sabotage;
mod sharing;
mod shrink;
mod worker;

use std::fs;
use std::io::Write;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use clap::{Parser, ValueEnum};

use engines::{Configuration, Observation};
use generate::generate;
use grammar::Grammar;
use shrink::shrink;
use worker::{Outcome, Worker};

/// Compares every tier and emitter with the interpreter, on generated programs.
#[derive(Debug, Parser)]
pub struct Options {
    /// The first program's seed; the others follow it
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// How many programs to run
    #[arg(long, default_value_t = 1000)]
    count: u64,
    /// Stop early after this many seconds
    #[arg(long)]
    seconds: Option<u64>,
    /// Stop after this many findings
    #[arg(long, default_value_t = 1)]
    findings: u64,
    /// Run every program in these configurations, and in no others
    #[arg(long, value_delimiter = ',')]
    only: Vec<Configuration>,
    /// Run this file in place of a generated program, with the details that the seed gives
    #[arg(long)]
    replay: Option<PathBuf>,
    /// Print the programs and run nothing
    #[arg(long)]
    print: bool,
    /// Start the child process through this emulator, where the system cannot run it by itself
    #[arg(long, value_name = "PROGRAM")]
    emulator: Option<PathBuf>,
    #[arg(long, hide = true)]
    worker: bool,
}

#[derive(Debug, Default)]
struct Totals {
    compared: u64,
    set_aside: u64,
    compiled: u64,
    optimized: u64,
    deoptimized: u64,
    findings: u64,
}

struct Finding {
    configuration: Configuration,
    description: String,
}

/// Runs the fuzzer, and gives whether it found nothing.
pub fn run(options: &Options, out: &mut dyn Write) -> Result<bool> {
    if options.worker {
        return worker::serve().map(|()| true);
    }
    let (grammar, mut worker, mut totals) =
        (Grammar::programs(), Worker::new(options.emulator.clone()), Totals::default());
    if let Some(path) = &options.replay {
        let program = fs::read_to_string(path).with_context(|| path.display().to_string())?;
        let finding = compare(&mut worker, &program, options, options.seed, &mut totals)?;
        if totals.set_aside > 0 {
            bail!("the program meets a limit in the interpreter");
        }
        finding
            .iter()
            .try_for_each(|found| writeln!(out, "{:?}: {}", found.configuration, found.description))?;
        return Ok(finding.is_none());
    }
    let deadline = options.seconds.map(|seconds| Instant::now() + Duration::from_secs(seconds));
    for seed in (0..options.count).map(|index| options.seed.wrapping_add(index)) {
        let tree = generate(&grammar, seed);
        if options.print {
            writeln!(out, "{tree}")?;
            continue;
        }
        if let Some(finding) = compare(&mut worker, &tree.to_string(), options, seed, &mut totals)? {
            totals.findings += 1;
            report(&mut worker, tree, finding, seed, out)?;
        }
        if totals.findings >= options.findings || deadline.is_some_and(|end| Instant::now() > end) {
            break;
        }
    }
    let Totals { compared, set_aside, compiled, optimized, deoptimized, findings } = totals;
    writeln!(
        out,
        "// {compared} compared, {set_aside} set aside at a limit, {compiled} compiled, \
         {optimized} optimised, {deoptimized} deoptimised, {findings} findings"
    )?;
    Ok(findings == 0)
}

fn configurations(options: &Options, seed: u64) -> Vec<Configuration> {
    if !options.only.is_empty() {
        return options.only.clone();
    }
    let compilers = Configuration::value_variants().iter().copied().zip(0..);
    let is_due = |&(configuration, turn): &(Configuration, u64)| {
        let is_turn = |period| options.replay.is_some() || seed.wrapping_add(turn).is_multiple_of(period);
        configuration.period().is_some_and(is_turn)
    };
    compilers.filter(is_due).map(|(configuration, _)| configuration).collect()
}

fn compare(
    worker: &mut Worker,
    program: &str,
    options: &Options,
    seed: u64,
    totals: &mut Totals,
) -> Result<Option<Finding>> {
    let expected = match worker.run(program, Configuration::Interpreter, seed)? {
        Ok(reference) if reference.is_comparable() => reference,
        Ok(Observation { transcript: None, .. }) => {
            totals.set_aside += 1;
            return Ok(None);
        }
        Ok(Observation { transcript: Some(text), .. }) => {
            bail!("program {seed} is {}", text.lines().next().unwrap_or_default())
        }
        Err(description) => {
            return Ok(Some(Finding { configuration: Configuration::Interpreter, description }));
        }
    };
    let mut seen = Vec::new();
    for configuration in configurations(options, seed) {
        let outcome = worker.run(program, configuration, seed)?;
        if let Some(description) = difference(&expected, &outcome, configuration) {
            return Ok(Some(Finding { configuration, description }));
        }
        seen.extend(outcome);
    }
    totals.compared += 1;
    totals.compiled += u64::from(seen.iter().any(|run| run.was_compiled));
    totals.optimized += u64::from(seen.iter().any(|run| run.was_optimized));
    totals.deoptimized += u64::from(seen.iter().any(|run| run.was_deoptimized));
    Ok(None)
}

fn difference(reference: &Observation, outcome: &Outcome, configuration: Configuration) -> Option<String> {
    let expected = reference.transcript.as_deref()?;
    match outcome {
        Err(crash) => Some(format!("crashed: {crash}")),
        Ok(Observation { transcript: None, .. }) => Some("met a limit that the interpreter did not".into()),
        Ok(seen) if configuration == Configuration::Collecting && seen.fuel_spent != reference.fuel_spent => {
            Some(format!("spent {} fuel, not {}", seen.fuel_spent, reference.fuel_spent))
        }
        Ok(Observation { transcript: Some(actual), .. }) => {
            let ended = |text| str::lines(text).chain(["the end"]);
            let mut pairs = ended(expected).zip(ended(actual)).enumerate();
            let (line, (expected, actual)) = pairs.find(|(_, (expected, actual))| expected != actual)?;
            Some(format!("line {line} of the log is {actual}, not {expected}"))
        }
    }
}

/// Shrinks the program, and prints it with what is needed to replay it.
fn report(
    worker: &mut Worker,
    tree: generate::Tree,
    finding: Finding,
    seed: u64,
    out: &mut dyn Write,
) -> Result<()> {
    let Finding { configuration, mut description } = finding;
    let name = configuration.to_possible_value().context("a configuration has a name")?;
    writeln!(out, "// --seed={seed} --only={}: {description}", name.get_name())?;
    // Each attempt at a program that hangs would take a minute.
    let is_shrinkable = !description.contains("hung");
    let small = shrink(tree, |program| {
        if !is_shrinkable {
            return false;
        }
        let found = match worker.run(program, Configuration::Interpreter, seed) {
            Ok(Err(crash)) => Some(crash),
            Ok(Ok(expected)) if expected.is_comparable() => {
                let outcome = worker.run(program, configuration, seed);
                outcome.ok().and_then(|outcome| difference(&expected, &outcome, configuration))
            }
            _ => None,
        };
        found.map(|found| description = found).is_some()
    });
    let small = small.to_string();
    let lines: Vec<_> = small.lines().filter(|line| !line.trim().is_empty()).collect();
    writeln!(out, "// Shrunk: {description}\n{}\n", lines.join("\n"))?;
    Ok(())
}
