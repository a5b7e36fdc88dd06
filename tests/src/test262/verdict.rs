//! Decides whether a test passed.

use anyhow::Result;

use super::engine::{Ending, Engine, Execution};
use super::front_matter::FrontMatter;
use super::suite::Test;

#[derive(Debug, PartialEq, Eq)]
pub enum Verdict {
    Pass,
    Fail(String),
    /// Never a known failure.
    Crash(String),
}

/// A test passes when all its modes do. A failure in one mode does not hide a crash in another.
pub fn judge(test: &Test, engine: &Engine) -> Result<Verdict> {
    let (mut first_failure, mut is_counted) = (None, false);
    for &mode in test.front_matter.modes() {
        let execution = engine.execute(test, mode)?;
        if execution.ran_optimized_code() && !std::mem::replace(&mut is_counted, true) {
            engine.optimized_tests.fetch_add(1, std::sync::atomic::Ordering::Relaxed);
        }
        if let Ending::Crashed(how) = &execution.ending {
            // A panic's place and its message are on separate lines.
            let lines: Vec<_> = execution.stderr.trim().lines().take(2).collect();
            return Ok(Verdict::Crash(format!("{mode:?}: {how}: {}", lines.join(" "))));
        }
        first_failure =
            first_failure.or(fault(&test.front_matter, &execution).map(|why| format!("{mode:?}: {why}")));
    }
    Ok(first_failure.map_or(Verdict::Pass, Verdict::Fail))
}

/// A negative test's phase needs no check: if it gets past parsing or linking when it should not,
/// `$DONOTEVALUATE` throws something else.
fn fault(front_matter: &FrontMatter, execution: &Execution) -> Option<String> {
    let error = execution.stderr.lines().next().unwrap_or("no message");
    match (&execution.ending, &front_matter.expected_error) {
        (Ending::Completed, None) if front_matter.has_flag("async") => async_fault(&execution.stdout),
        (Ending::Completed, None) => None,
        (Ending::Completed, Some(expected)) => Some(format!("expected {expected}, but it completed")),
        (Ending::Threw, Some(expected)) if error.split(':').next() == Some(expected) => None,
        (_, Some(expected)) => Some(format!("expected {expected}, got {error}")),
        (_, None) => Some(error.to_owned()),
    }
}

fn async_fault(stdout: &str) -> Option<String> {
    if let Some(failure) = stdout.lines().find_map(|line| line.strip_prefix("Test262:AsyncTestFailure:")) {
        return Some(failure.to_owned());
    }
    let completed = stdout.lines().any(|line| line == "Test262:AsyncTestComplete");
    (!completed).then(|| "$DONE was never called".to_owned())
}
