//! The test262 runner: it runs a checkout's tests and compares the results with a list of known
//! failures. Tests are named by their path under the checkout's `test/`.

mod engine;
mod front_matter;
mod known_failures;
mod options;
mod report;
mod suite;
mod verdict;

use std::io::Write;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{panic, thread};

use anyhow::{Result, ensure};

pub use options::{Options, Tier};

use engine::Engine;
use known_failures::KnownFailures;
use suite::Suite;
use verdict::Verdict;

/// Runs the selected tests, writes the report to `out`, and says whether all went as expected.
pub fn run(options: &Options, out: &mut dyn Write) -> Result<bool> {
    let suite = Suite::open(&options.checkout, &options.filters)?;
    let engine = Engine::new(options)?;
    let mut known = KnownFailures::read(&options.known_failures)?;
    let results = run_all(&suite, &engine, options.jobs.get())?;
    ensure!(!results.is_empty(), "every selected test is excluded");

    let differences = known.compare(&results, |name| suite.selects(name));
    report::write(out, &results, &differences, options.verbose)?;
    writeln!(out, "Tests that executed optimised code: {}.", engine.optimized_tests.into_inner())?;
    if options.update {
        known.update(&differences)?;
        writeln!(out, "Updated {}", options.known_failures.display())?;
    }
    let crashed = results.iter().any(|(_, verdict)| matches!(verdict, Verdict::Crash(_)));
    Ok(!crashed && (options.update || differences.is_empty()))
}

/// The verdict on each test that is not excluded, by name.
fn run_all(suite: &Suite, engine: &Engine, jobs: usize) -> Result<Vec<(String, Verdict)>> {
    let names = suite.names()?;
    let next = AtomicUsize::new(0);
    let work = || -> Result<Vec<_>> {
        let mut results = Vec::new();
        while let Some(name) = names.get(next.fetch_add(1, Ordering::Relaxed)) {
            if let Some(test) = suite.load(name)? {
                results.push((name.clone(), verdict::judge(&test, engine)?));
            }
        }
        Ok(results)
    };
    let mut results = Vec::new();
    thread::scope(|scope| -> Result<()> {
        let work_or_stop_all = || work().inspect_err(|_| next.store(names.len(), Ordering::Relaxed));
        let workers: Vec<_> = (0..jobs).map(|_| scope.spawn(work_or_stop_all)).collect();
        for worker in workers {
            results.extend(worker.join().unwrap_or_else(|payload| panic::resume_unwind(payload))?);
        }
        Ok(())
    })?;
    results.sort_by(|(a, _), (b, _)| a.cmp(b));
    Ok(results)
}
