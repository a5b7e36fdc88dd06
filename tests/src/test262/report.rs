//! What the runner prints.

use std::collections::BTreeMap;
use std::io::{self, Write};

use super::known_failures::Differences;
use super::verdict::Verdict;

/// How many new failures, and how many stale entries, are listed without `--verbose`.
const BRIEF_LIMIT: usize = 50;

#[derive(Default)]
struct Tally {
    passed: usize,
    failed: usize,
    crashed: usize,
}

impl Tally {
    fn count(&mut self, verdict: &Verdict) {
        match verdict {
            Verdict::Pass => self.passed += 1,
            Verdict::Fail(_) => self.failed += 1,
            Verdict::Crash(_) => self.crashed += 1,
        }
    }

    fn write(&self, out: &mut dyn Write, label: &str) -> io::Result<()> {
        let Self { passed, failed, crashed } = self;
        let percent = 100.0 * *passed as f64 / (passed + failed + crashed) as f64;
        writeln!(out, "{label:<12}{passed:>8}{failed:>8}{crashed:>9}{percent:>9.2}%")
    }
}

pub fn write(
    out: &mut dyn Write,
    results: &[(String, Verdict)],
    Differences { new_failures, stale }: &Differences,
    verbose: bool,
) -> io::Result<()> {
    let mut directories: BTreeMap<&str, Tally> = BTreeMap::new();
    let mut total = Tally::default();
    for (name, verdict) in results {
        directories.entry(name.split('/').next().unwrap_or(name)).or_default().count(verdict);
        total.count(verdict);
        match verdict {
            Verdict::Crash(message) => writeln!(out, "CRASH {name}: {message}")?,
            Verdict::Fail(message) if verbose => {
                writeln!(
                    out,
                    "{} {name}: {message}",
                    if new_failures.contains(name) { "FAIL" } else { "KNOWN" }
                )?;
            }
            _ => {}
        }
    }
    if !verbose {
        new_failures.iter().take(BRIEF_LIMIT).try_for_each(|name| writeln!(out, "FAIL {name}"))?;
    }
    let stale_limit = if verbose { usize::MAX } else { BRIEF_LIMIT };
    stale.iter().take(stale_limit).try_for_each(|name| writeln!(out, "STALE {name}"))?;
    if !verbose && new_failures.len().max(stale.len()) > BRIEF_LIMIT {
        writeln!(out, "... and more, which --verbose lists")?;
    }

    writeln!(out, "\n{:<12}{:>8}{:>8}{:>9}{:>10}", "", "passed", "failed", "crashed", "rate")?;
    directories.iter().try_for_each(|(directory, tally)| tally.write(out, directory))?;
    total.write(out, "total")?;
    writeln!(out, "\nNew failures: {}. Stale entries: {}.", new_failures.len(), stale.len())
}
