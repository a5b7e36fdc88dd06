//! Times calls, serde and start-up in Ferrite and in rquickjs, in one run. Its one argument is the path
//! of `lodash.js`. With `--requests` and the paths of handlers, it times a fresh engine for each request.

mod calls;
mod requests;
mod start;

use std::time::{Duration, Instant};
use std::{env, fs};

use anyhow::{Context, Result};

const ROUNDS: u32 = 9;
const ROUND_TIME: Duration = Duration::from_millis(60);

/// The time of one call of `work`, over one round.
fn round(work: &mut impl FnMut() -> Result<()>) -> Result<f64> {
    let (start, mut calls, mut batch) = (Instant::now(), 0, 1);
    while start.elapsed() < ROUND_TIME {
        (0..batch).try_for_each(|_| work())?;
        calls += batch;
        batch = (2 * batch).min(256);
    }
    Ok(start.elapsed().as_secs_f64() / f64::from(calls))
}

/// Prints a row with each side's best round. They take turns, so that both meet the same noise. One call
/// of either does the task `count` times.
fn compare(
    task: &str,
    count: u32,
    mut ferrite: impl FnMut() -> Result<()>,
    mut rquickjs: impl FnMut() -> Result<()>,
) -> Result<()> {
    let mut best = [f64::INFINITY; 2];
    for _ in 0..ROUNDS {
        best = [best[0].min(round(&mut ferrite)?), best[1].min(round(&mut rquickjs)?)];
    }
    let [ours, theirs] = best.map(|seconds| Duration::from_secs_f64(seconds / f64::from(count)));
    println!("| {task} | {ours:.1?} | {theirs:.1?} | {:.1} |", best[1] / best[0]);
    Ok(())
}

fn main() -> Result<()> {
    if env::args().nth(1).is_some_and(|flag| flag == "--requests") {
        return requests::measure(&env::args().skip(2).collect::<Vec<_>>());
    }
    let path = env::args_os().nth(1).context("give the path of lodash.js")?;
    let lodash = fs::read_to_string(&path).with_context(|| format!("cannot read {}", path.display()))?;
    println!("| Task | Ferrite | rquickjs | Times as fast |\n|---|--:|--:|--:|");
    calls::measure()?;
    start::measure(&lodash)?;
    start::weigh()
}
