//! Times Ferrite's tiers beside other engines, and checks every result.

mod chart;
mod engine;
mod jetstream;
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

/// Runs the kernels, and optionally the idioms, Octane, JetStream and npm libraries, in each engine.
#[derive(Parser)]
#[command(name = "bench")]
struct Options {
    /// A checkout of chromium/octane
    #[arg(long, value_name = "DIR")]
    octane: Option<PathBuf>,
    /// A checkout of WebKit/JetStream
    #[arg(long, value_name = "DIR")]
    jetstream: Option<PathBuf>,
    /// A directory where the npm packages of libraries/INDEX.tsv are installed
    #[arg(long, value_name = "DIR")]
    libraries: Option<PathBuf>,
    /// Run only these programs or groups (kernels, idioms, octane, jetstream, libraries); the idioms
    /// and zlib run only when named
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
    /// Keep the scripts that were run in this directory, for a profiler
    #[arg(long, value_name = "DIR")]
    keep: Option<PathBuf>,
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
            let script =
                options.keep.as_deref().unwrap_or(scratch.path()).join(format!("{}.js", workload.name));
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
            println!("\n{}", table::heading("compiling: share, longest", &kinds));
            rows.iter().for_each(|row| println!("{}", row.render_compiling()));
        }
        all_rows.extend(rows.into_iter().map(|row| (group[0].group, row)));
    }
    if let Some(path) = &options.chart {
        fs::write(path, chart::draw(&all_rows, &kinds)?)
            .with_context(|| format!("cannot write {}", path.display()))?;
    }
    if !options.check {
        println!("\nA ratio is speed relative to {}; higher is faster.", kinds[table::baseline(&kinds)]);
    }
    Ok(all_right)
}

fn select_workloads(options: &Options) -> Result<Vec<Workload>> {
    let mut workloads = workload::kernels()?;
    if let Some(checkout) = &options.octane {
        workloads.extend(octane::workloads(checkout, options.check)?);
    }
    if let Some(checkout) = &options.jetstream {
        workloads.extend(jetstream::workloads(checkout)?);
    }
    if !options.only.is_empty() {
        workloads.extend(workload::idioms()?);
    }
    if let Some(directory) = &options.libraries {
        workloads.extend(workload::libraries(directory)?);
    }
    for name in &options.only {
        let known = workloads.iter().any(|workload| workload.answers_to(name));
        ensure!(known, "no program is called {name}; does it need --octane, --jetstream or --libraries?");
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
    let count = engines.len();
    let mut row = Row {
        name: workload.name.clone(),
        cells: vec![Cell::Right; count],
        peak_resident_bytes: vec![0; count],
        compiling: vec![None; count],
    };
    for (column, engine) in (0..runs).flat_map(|_| engines.iter().enumerate()) {
        if row.cells[column] == Cell::Wrong {
            continue;
        }
        match engine.run(script).and_then(|output| Ok((workload.judge(&output)?, output))) {
            Ok((result, output)) => {
                row.cells[column] = row.cells[column].best(result);
                row.peak_resident_bytes[column] =
                    row.peak_resident_bytes[column].max(output.peak_resident_bytes);
                if row.cells[column] == result {
                    row.compiling[column] = output.compiling;
                }
            }
            Err(error) => {
                eprintln!("{} in {}: {error:#}", workload.name, engine.kind);
                row.cells[column] = Cell::Wrong;
            }
        }
    }
    row
}
