//! Which tests of a checkout are run.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use walkdir::WalkDir;

use super::front_matter::FrontMatter;

const EXCLUDED_FEATURES: [&str; 1] = ["tail-call-optimization"];
/// The proposals that the engine has.
const INCLUDED_PROPOSALS: [&str; 4] =
    ["Intl.Era-monthcode", "Intl.Locale-info", "Intl.NumberFormat-v3", "Temporal"];

pub struct Test {
    pub path: PathBuf,
    pub harness: Vec<PathBuf>,
    pub front_matter: FrontMatter,
}

pub struct Suite {
    tests: PathBuf,
    harness: PathBuf,
    /// Paths under `tests`. The empty one selects everything.
    filters: Vec<PathBuf>,
    excluded_features: HashSet<String>,
}

impl Suite {
    pub fn open(checkout: &Path, filters: &[String]) -> Result<Self> {
        let features = fs::read_to_string(checkout.join("features.txt"))
            .with_context(|| format!("{} is not a test262 checkout: features.txt", checkout.display()))?;
        let tests = checkout.join("test").canonicalize().context("the checkout has no test/")?;
        let under_tests = |filter: &String| {
            let path = tests.join(filter.strip_prefix("test/").unwrap_or(filter)).canonicalize().ok();
            let relative = path.and_then(|path| Some(path.strip_prefix(&tests).ok()?.to_owned()));
            relative.with_context(|| format!("{filter} is no file or directory under {}", tests.display()))
        };
        let mut filters: Vec<_> = filters.iter().map(under_tests).collect::<Result<_>>()?;
        if filters.is_empty() {
            filters.push(PathBuf::new());
        }
        let excluded_features = proposals(&features)
            .filter(|name| !INCLUDED_PROPOSALS.contains(name))
            .chain(EXCLUDED_FEATURES)
            .map(str::to_owned)
            .collect();
        Ok(Self { tests, harness: checkout.join("harness"), filters, excluded_features })
    }

    pub fn selects(&self, name: &str) -> bool {
        self.filters.iter().any(|filter| Path::new(name).starts_with(filter))
    }

    /// The tests that the filters select.
    pub fn names(&self) -> Result<Vec<String>> {
        let mut names = Vec::new();
        for entry in self.filters.iter().flat_map(|filter| WalkDir::new(self.tests.join(filter))) {
            let entry = entry?;
            let path = entry.path().strip_prefix(&self.tests)?;
            let name = path.to_string_lossy().replace('\\', "/");
            let is_test = entry.file_type().is_file() && name.ends_with(".js") && !name.contains("_FIXTURE");
            if is_test {
                names.push(name);
            }
        }
        names.sort();
        names.dedup();
        ensure!(!names.is_empty(), "the filters select no test");
        Ok(names)
    }

    /// Reads a test, unless it is excluded.
    pub fn load(&self, name: &str) -> Result<Option<Test>> {
        let path = self.tests.join(name);
        let read = || FrontMatter::parse(&fs::read_to_string(&path)?);
        let front_matter = read().with_context(|| format!("cannot read {name}"))?;
        // The command line's agent can block, so tests for one that cannot do not apply.
        if front_matter.has_flag("CanBlockIsFalse")
            || front_matter.features.iter().any(|feature| self.excluded_features.contains(feature))
        {
            return Ok(None);
        }
        let harness = front_matter.harness().iter().map(|file| self.harness.join(file)).collect();
        Ok(Some(Test { path, harness, front_matter }))
    }
}

/// The features that features.txt lists before the standard ones.
fn proposals(features: &str) -> impl Iterator<Item = &str> {
    let proposed = features.split_once("## Standard language features").map_or("", |(before, _)| before);
    proposed.lines().filter_map(|line| line.split('#').next()?.split_whitespace().next())
}
