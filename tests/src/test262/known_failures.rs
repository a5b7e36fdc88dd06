//! The list of tests that are expected to fail: one name on each line, sorted.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::verdict::Verdict;

pub struct KnownFailures {
    path: PathBuf,
    names: BTreeSet<String>,
}

pub struct Differences {
    pub new_failures: BTreeSet<String>,
    /// Listed tests that pass, are excluded, or no longer exist.
    pub stale: BTreeSet<String>,
}

impl Differences {
    pub fn is_empty(&self) -> bool {
        self.new_failures.is_empty() && self.stale.is_empty()
    }
}

impl KnownFailures {
    pub fn read(path: &Path) -> Result<Self> {
        let text = fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))?;
        let names = text.trim_start_matches('\u{FEFF}').split_whitespace().map(str::to_owned).collect();
        Ok(Self { path: path.to_owned(), names })
    }

    /// A crash is neither a new failure nor a reason to drop an entry.
    pub fn compare(&self, results: &[(String, Verdict)], is_selected: impl Fn(&str) -> bool) -> Differences {
        let mut stale: BTreeSet<_> = self.names.iter().filter(|name| is_selected(name)).cloned().collect();
        let mut new_failures = BTreeSet::new();
        for (name, verdict) in results.iter().filter(|(_, verdict)| *verdict != Verdict::Pass) {
            if !stale.remove(name) && matches!(verdict, Verdict::Fail(_)) {
                new_failures.insert(name.clone());
            }
        }
        Differences { new_failures, stale }
    }

    pub fn update(&mut self, differences: &Differences) -> Result<()> {
        self.names = &(&self.names - &differences.stale) | &differences.new_failures;
        let text: String = self.names.iter().flat_map(|name| [name, "\n"]).collect();
        fs::write(&self.path, text).with_context(|| format!("cannot write {}", self.path.display()))
    }
}
