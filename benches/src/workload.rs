//! The programs to run, and what each must print.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use flate2::read::ZlibDecoder;

use crate::engine::Output;
use crate::table::Cell;

#[derive(Clone, Copy)]
pub enum Measure {
    Nothing,
    ProcessTime,
    /// The program prints `score N`, where higher is faster.
    Score,
    /// The program prints `seconds N`, for the part of it that counts.
    OwnTime,
}

/// A piece of a script.
pub enum Part {
    Text(String),
    /// A file of code, which is inflated if its name ends in `.z`.
    File(PathBuf),
    /// A file's text as a string literal that ends a statement.
    Literal(PathBuf),
}

pub struct Workload {
    pub group: &'static str,
    pub name: String,
    pub parts: Vec<Part>,
    /// All that it prints, apart from its measurement.
    pub expected: String,
    pub measure: Measure,
    pub only_when_named: bool,
}

impl Workload {
    pub fn new(group: &'static str, name: &str, parts: Vec<Part>, expected: &str, measure: Measure) -> Self {
        Self {
            group,
            name: name.to_owned(),
            parts,
            expected: expected.to_owned(),
            measure,
            only_when_named: false,
        }
    }

    fn timed(group: &'static str, name: &str, files: Vec<PathBuf>, expected: &str) -> Self {
        Self::new(group, name, files.into_iter().map(Part::File).collect(), expected, Measure::ProcessTime)
    }

    pub fn answers_to(&self, name: &str) -> bool {
        self.name == name || self.group == name && !self.only_when_named
    }

    /// It streams the files, since Linux counts this process's peak memory in that of its children.
    pub fn write_script(&self, path: &Path) -> Result<()> {
        let mut script = File::create(path)?;
        for part in &self.parts {
            match part {
                Part::Text(text) => script.write_all(text.as_bytes())?,
                Part::Literal(path) => write!(script, "{};", serde_json::Value::String(read(path)?))?,
                Part::File(path) => {
                    let mut file =
                        File::open(path).with_context(|| format!("cannot read {}", path.display()))?;
                    match path.extension().is_some_and(|extension| extension == "z") {
                        true => io::copy(&mut ZlibDecoder::new(file), &mut script)?,
                        false => io::copy(&mut file, &mut script)?,
                    };
                    script.write_all(b"\n;")?;
                }
            }
            writeln!(script)?;
        }
        Ok(())
    }

    pub fn judge(&self, output: &Output) -> Result<Cell> {
        let figure_of =
            |line: &str| line.strip_prefix("score ").or(line.strip_prefix("seconds "))?.parse().ok();
        let figures: Vec<f64> = output.stdout.lines().filter_map(figure_of).collect();
        let lines: Vec<_> = output.stdout.lines().filter(|line| figure_of(line).is_none()).collect();
        ensure!(lines == [&self.expected], "expected {:?}, got {:.1000}", self.expected, output.stdout);
        Ok(match (self.measure, &figures[..]) {
            (Measure::Nothing, _) => Cell::Right,
            (Measure::ProcessTime, _) => Cell::Seconds(output.elapsed.as_secs_f64()),
            (Measure::Score, &[score]) => Cell::Score(score),
            (Measure::OwnTime, &[seconds]) => Cell::Seconds(seconds),
            _ => bail!("expected one measurement, got {:?}", output.stdout),
        })
    }
}

pub fn read(path: &Path) -> Result<String> {
    fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))
}

pub fn shipped(directory: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(directory)
}

pub fn columns<const COUNT: usize>(line: &str) -> Result<[&str; COUNT]> {
    let columns: Vec<_> = line.split('\t').collect();
    columns.try_into().ok().with_context(|| format!("expected {COUNT} tab-separated columns: {line}"))
}

pub fn kernels() -> Result<Vec<Workload>> {
    let kernels = shipped("kernels");
    let workload = |line| {
        let [file, expected] = columns(line)?;
        Ok(Workload::timed("kernels", file.trim_end_matches(".js"), vec![kernels.join(file)], expected))
    };
    read(&kernels.join("expected.tsv"))?.lines().map(workload).collect()
}

/// Small programs that each use one feature of the language heavily. They run only when they are named.
pub fn idioms() -> Result<Vec<Workload>> {
    let idioms = shipped("idioms");
    let workload = |line| {
        let [file, expected] = columns(line)?;
        let parts = vec![
            Part::Text("const startOfIdiom = performance.now(), logOfIdiom = console.log;".into()),
            // Some end in a promise job, so the clock stops when the result is printed.
            Part::Text("console.log = (result) => logOfIdiom(`seconds ${(performance.now() - startOfIdiom) / 1000}\\n${result}`);".into()),
            Part::File(idioms.join(file)),
        ];
        Ok(Workload::new("idioms", file.trim_end_matches(".js"), parts, expected, Measure::OwnTime))
    };
    read(&idioms.join("expected.tsv"))?.lines().map(workload).collect()
}

pub fn libraries(installed: &Path) -> Result<Vec<Workload>> {
    let drivers = shipped("libraries");
    let workload = |line| {
        let [name, package, build, expected] = columns(line)?;
        let package_name = package.rsplit_once('@').map_or(package, |(name, _)| name);
        let build = installed.join("node_modules").join(package_name).join(build);
        ensure!(build.is_file(), "{} is missing; run `npm install {package}` there", build.display());
        Ok(Workload::timed("libraries", name, vec![build, drivers.join(format!("{name}.js"))], expected))
    };
    read(&drivers.join("INDEX.tsv"))?.lines().skip(1).map(workload).collect()
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn only_the_expected_output_is_measured() {
        let output = |stdout: &str| Output {
            stdout: stdout.to_owned(),
            elapsed: Duration::from_secs(2),
            peak_resident_bytes: 0,
            compiling: None,
        };
        let mut workload = Workload::timed("kernels", "answer", Vec::new(), "42");
        assert_eq!(workload.judge(&output("42\n")).unwrap(), Cell::Seconds(2.0));
        for wrong in ["", "41\n", "42\nerror\n"] {
            assert!(workload.judge(&output(wrong)).is_err(), "{wrong:?}");
        }
        workload.measure = Measure::Score;
        assert_eq!(workload.judge(&output("score 7.5\n42\n")).unwrap(), Cell::Score(7.5));
        assert!(workload.judge(&output("42\n")).is_err());
    }
}
