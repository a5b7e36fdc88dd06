//! Times Ferrite's tiers beside other engines, and checks every result.

mod chart;
mod engine;
mod octane;
mod table;
mod workload;

use std::fs;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use clap::Parser;

use engine::{Engine, Kind};
use table::{Cell, Row};
use workload::{Measure, Workload};

/// Runs the kernels, and optionally Octane and npm libraries, in each engine.
#[derive(Parser)]
#[command(name = "bench")]
struct Options {
    /// A checkout of chromium/octane
    #[arg(long, value_name = "DIR")]
    octane: Option<PathBuf>,
    /// A directory where the npm packages of libraries/INDEX.tsv are installed
    #[arg(long, value_name = "DIR")]
    libraries: Option<PathBuf>,
    /// Run only these programs or groups (kernels, octane, libraries); zlib runs only when named
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    only: Vec<String>,
    /// The engines [default: off, lazy, full, and the peers on PATH]
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    engines: Vec<Kind>,
    /// Take the best of this many runs
    #[arg(long, value_name = "N", default_value = "1")]
    runs: NonZeroUsize,
    /// Only check results, running each Octane program as briefly as its checks allow
    #[arg(long)]
    check: bool,
    /// Also draw the speeds, as ratios to QuickJS's, in this SVG file
    #[arg(long, value_name = "PATH", conflicts_with = "check")]
    chart: Option<PathBuf>,
    /// The ferrite binary [default: build it in release]
    #[arg(long, value_name = "PATH")]
    ferrite: Option<PathBuf>,
}

fn main() -> ExitCode {
    match run(&Options::parse()) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => {
            eprintln!("bench: {error:#}");
            ExitCode::from(2)
        }
    }
}

/// Says whether every result was right.
fn run(options: &Options) -> Result<bool> {
    let workloads = select_workloads(options)?;
    let scratch = tempfile::tempdir()?;
    let engines = engine::find(&options.engines, options.ferrite.as_deref())?;
    let kinds: Vec<_> = engines.iter().map(|engine| engine.kind).collect();

    ensure!(options.chart.is_none() || kinds.contains(&Kind::Qjs), "a chart needs qjs among the engines");

    let (mut all_right, mut all_rows) = (true, Vec::new());
    for group in workloads.chunk_by(|a, b| a.group == b.group) {
        let mut rows = Vec::new();
        println!("\n{}", table::heading(group[0].group, &kinds));
        for workload in group {
            let script = scratch.path().join(format!("{}.js", workload.name));
            workload.write_script(&script)?;
            let row = measure(workload, &script, &engines, options.runs.get());
            println!("{}", row.render(&kinds));
            all_right &= !row.cells.contains(&Cell::Wrong);
            rows.push(row);
        }
        if let Some(means) = table::geometric_means(&rows, &kinds) {
            println!("{means}");
        }
        if !options.check {
            println!("\n{}", table::heading("peak memory", &kinds));
            rows.iter().for_each(|row| println!("{}", row.render_memory()));
        }
        all_rows.extend(rows.into_iter().map(|row| (group[0].group, row)));
    }
    if let Some(path) = &options.chart {
        fs::write(path, chart::draw(&all_rows, &kinds)?)
            .with_context(|| format!("cannot write {}", path.display()))?;
    }
    if !options.check && kinds.contains(&Kind::Qjs) {
        println!("\nA ratio is speed relative to QuickJS; higher is faster.");
    }
    Ok(all_right)
}

fn select_workloads(options: &Options) -> Result<Vec<Workload>> {
    let mut workloads = workload::kernels()?;
    if let Some(checkout) = &options.octane {
        workloads.extend(octane::workloads(checkout, options.check)?);
    }
    if let Some(directory) = &options.libraries {
        workloads.extend(workload::libraries(directory)?);
    }
    for name in &options.only {
        let known = workloads.iter().any(|workload| workload.answers_to(name));
        ensure!(known, "no program is called {name}; does it need --octane or --libraries?");
    }
    workloads.retain(|workload| match &options.only[..] {
        [] => !workload.only_when_named,
        names => names.iter().any(|name| workload.answers_to(name)),
    });
    if options.check {
        workloads.iter_mut().for_each(|workload| workload.measure = Measure::Nothing);
    }
    Ok(workloads)
}

/// The engines take turns within each round, so that a slow spell of the machine hits them alike.
fn measure(workload: &Workload, script: &Path, engines: &[Engine], runs: usize) -> Row {
    let (mut cells, mut peak_resident_bytes) = (vec![Cell::Right; engines.len()], vec![0; engines.len()]);
    for _ in 0..runs {
        let columns = engines.iter().zip(&mut cells).zip(&mut peak_resident_bytes);
        for ((engine, cell), peak) in columns.filter(|((_, cell), _)| **cell != Cell::Wrong) {
            let output = engine.run(script).inspect(|output| *peak = output.peak_resident_bytes.max(*peak));
            *cell = match output.and_then(|output| workload.judge(&output)) {
                Ok(result) => cell.best(result),
                Err(error) => {
                    eprintln!("{} in {}: {error:#}", workload.name, engine.kind);
                    Cell::Wrong
                }
            };
        }
    }
    Row { name: workload.name.clone(), cells, peak_resident_bytes }
}
