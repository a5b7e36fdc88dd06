//! The kernel's command line: words such as `only=fib,cases`, `tiers=off,full` and `timeout=30`.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use crate::run::Tier;

pub struct Options<'a> {
    /// Names of programs, or of their groups.
    pub only: Option<Vec<&'a str>>,
    /// In rising order, and not empty.
    pub tiers: Vec<Tier>,
    pub timeout_ms: u64,
}

impl<'a> Options<'a> {
    pub fn parse(line: &'a str) -> Result<Self, String> {
        let mut options = Self { only: None, tiers: Tier::ALL.into(), timeout_ms: 600_000 };
        // Some loaders put the kernel's path first.
        for (key, value) in line.split_whitespace().filter_map(|word| word.split_once('=')) {
            let wrong = || format!("cannot understand '{key}={value}' on the command line");
            match key {
                "only" => options.only = Some(value.split(',').collect()),
                "tiers" => {
                    options.tiers.retain(|tier| value.split(',').any(|name| name == tier.name()));
                    if options.tiers.len() != value.split(',').count() {
                        return Err(wrong());
                    }
                }
                "timeout" => {
                    options.timeout_ms = u64::from(value.parse::<u32>().map_err(|_| wrong())?) * 1000
                }
                _ => return Err(wrong()),
            }
        }
        Ok(options)
    }
}
