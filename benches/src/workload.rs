//! The programs to run, and what each must print.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use crate::engine::Output;
use crate::table::Cell;

#[derive(Clone, Copy)]
pub enum Measure {
    Nothing,
    ProcessTime,
    /// The program prints `score N`, where higher is faster.
    Score,
}

pub struct Workload {
    pub group: &'static str,
    pub name: String,
    /// The script is `prologue`, the `files` and `epilogue`, joined.
    pub prologue: &'static str,
    pub files: Vec<PathBuf>,
    pub epilogue: &'static str,
    /// All that it prints, apart from a score.
    pub expected: String,
    pub measure: Measure,
    pub only_when_named: bool,
}

impl Workload {
    fn timed(group: &'static str, name: &str, files: Vec<PathBuf>, expected: &str) -> Self {
        Self {
            group,
            name: name.to_owned(),
            prologue: "",
            files,
            epilogue: "",
            expected: expected.to_owned(),
            measure: Measure::ProcessTime,
            only_when_named: false,
        }
    }

    pub fn answers_to(&self, name: &str) -> bool {
        self.name == name || self.group == name && !self.only_when_named
    }

    /// It streams the files, since Linux counts this process's peak memory in that of its children.
    pub fn write_script(&self, path: &Path) -> Result<()> {
        let mut script = File::create(path)?;
        script.write_all(self.prologue.as_bytes())?;
        for file in &self.files {
            io::copy(
                &mut File::open(file).with_context(|| format!("cannot read {}", file.display()))?,
                &mut script,
            )?;
            writeln!(script)?;
        }
        Ok(script.write_all(self.epilogue.as_bytes())?)
    }

    pub fn judge(&self, output: &Output) -> Result<Cell> {
        let (scores, lines): (Vec<_>, Vec<_>) =
            output.stdout.lines().partition(|line| line.starts_with("score "));
        ensure!(lines == [&self.expected], "expected {:?}, got {:?}", self.expected, output.stdout);
        Ok(match (self.measure, &scores[..]) {
            (Measure::Nothing, _) => Cell::Right,
            (Measure::ProcessTime, _) => Cell::Seconds(output.elapsed.as_secs_f64()),
            (Measure::Score, [line]) => Cell::Score(line["score ".len()..].parse()?),
            (Measure::Score, _) => bail!("expected one score, got {:?}", output.stdout),
        })
    }
}

fn read(path: &Path) -> Result<String> {
    fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))
}

fn shipped(directory: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(directory)
}

fn columns<const COUNT: usize>(line: &str) -> Result<[&str; COUNT]> {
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
