//! The YAML comment that tells how to run a test. test262's INTERPRETING.md defines it.

use anyhow::{Context, Result};
use yaml_rust2::{Yaml, YamlLoader};

#[derive(Debug, PartialEq, Eq)]
pub struct FrontMatter {
    pub flags: Vec<String>,
    pub features: Vec<String>,
    pub includes: Vec<String>,
    /// The name of the error that a negative test must end with.
    pub expected_error: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Sloppy,
    Strict,
    Module,
}

impl FrontMatter {
    pub fn parse(source: &str) -> Result<Self> {
        let (_, rest) = source.split_once("/*---").context("it has no front matter")?;
        let (yaml, _) = rest.split_once("---*/").context("its front matter does not end")?;
        let documents = YamlLoader::load_from_str(yaml).context("its front matter is not YAML")?;
        let fields = documents.first().context("its front matter is empty")?;
        let list = |key: &str| {
            fields[key].as_vec().into_iter().flatten().filter_map(Yaml::as_str).map(str::to_owned).collect()
        };
        Ok(Self {
            flags: list("flags"),
            features: list("features"),
            includes: list("includes"),
            expected_error: fields["negative"]["type"].as_str().map(str::to_owned),
        })
    }

    pub fn has_flag(&self, flag: &str) -> bool {
        self.flags.iter().any(|other| other == flag)
    }

    pub fn modes(&self) -> &'static [Mode] {
        if self.has_flag("module") {
            &[Mode::Module]
        } else if self.has_flag("onlyStrict") {
            &[Mode::Strict]
        } else if self.has_flag("noStrict") || self.has_flag("raw") {
            &[Mode::Sloppy]
        } else {
            &[Mode::Sloppy, Mode::Strict]
        }
    }

    /// The harness files to run first, in order.
    pub fn harness(&self) -> Vec<&str> {
        if self.has_flag("raw") {
            return Vec::new();
        }
        let done = self.has_flag("async").then_some("doneprintHandle.js");
        ["assert.js", "sta.js"]
            .into_iter()
            .chain(done)
            .chain(self.includes.iter().map(String::as_str))
            .collect()
    }
}
