//! The programs that are built into the kernel, and the checks on what they do.

use alloc::format;
use alloc::string::String;
use alloc::sync::Arc;
use alloc::vec::Vec;

use ferrite_js_core::{Error, Source};

use crate::options::Options;
use crate::run::{Console, Outcome, Tier, run};

struct Program {
    name: &'static str,
    source: &'static str,
    /// The line that it prints on a hosted engine.
    expected: &'static str,
}

include!(concat!(env!("OUT_DIR"), "/programs.rs"));

const RUNAWAY: &str = "let x = 0.5; for (;;) try { x = x * 0.999 + 1; } finally { continue; }";
const RUNAWAY_TIMEOUT_MS: u64 = 500;

/// Runs what the options select, and gives the number of failures.
pub fn run_selected(options: &Options<'_>) -> Result<usize, String> {
    let is_known = |name: &&str| {
        ["cases", "kernels", "runaway"].contains(name)
            || CASES.iter().chain(KERNELS).any(|it| it.name == *name)
    };
    if let Some(unknown) = options.only.iter().flatten().find(|name| !is_known(name)) {
        return Err(format!("there is no program or group '{unknown}'"));
    }
    let wants = |name| options.only.as_ref().is_none_or(|only| only.contains(&name));
    let select = |group, all: &'static [Program]| -> Vec<_> {
        all.iter().filter(|program| wants(group) || wants(program.name)).collect()
    };
    let mut suite = Suite { options, failures: 0 };
    suite.cases(&select("cases", CASES));
    suite.kernels(&select("kernels", KERNELS));
    if wants("runaway") {
        options.tiers.iter().for_each(|&tier| suite.runaway(tier));
    }
    Ok(suite.failures)
}

struct Suite<'a> {
    options: &'a Options<'a>,
    failures: usize,
}

impl Suite<'_> {
    fn fail(&mut self, name: &str, tier: Tier, fault: &str) {
        println!("FAILURE: {name} at tier {}: {fault}", tier.name());
        self.failures += 1;
    }

    /// Runs a program, and checks its output.
    fn check(&mut self, program: &Program, tier: Tier) -> (Outcome, String) {
        let (source, output) = (Source::script(program.name, program.source), Arc::default());
        let outcome = run(source, tier, Console::Kept(Arc::clone(&output)), self.options.timeout_ms);
        let output = String::from(output.lock().trim_end());
        if let Err(error) = &outcome.result {
            self.fail(program.name, tier, &format!("{error}"));
        } else if output != program.expected {
            self.fail(program.name, tier, &format!("printed {output:?}, not {:?}", program.expected));
        }
        (outcome, output)
    }

    fn cases(&mut self, cases: &[&Program]) {
        for &tier in self.options.tiers.iter().filter(|_| !cases.is_empty()) {
            let (earlier_failures, mut compiled) = (self.failures, 0);
            for case in cases {
                compiled += usize::from(has_reached(tier, &self.check(case, tier).0));
            }
            let (count, name) = (cases.len(), tier.name());
            let passed = count - (self.failures - earlier_failures);
            println!("cases at tier {name}: {passed} of {count} pass; {compiled} reached that tier");
        }
    }

    fn kernels(&mut self, kernels: &[&Program]) {
        if !kernels.is_empty() {
            println!("kernel       tier  Mcycles  speed-up  lazy blocks  optimised  ticks in code  result");
        }
        for kernel in kernels {
            let mut slowest = None;
            for &tier in &self.options.tiers {
                let (outcome, output) = self.check(kernel, tier);
                let speed_up = *slowest.get_or_insert(outcome.cycles) as f64 / outcome.cycles as f64;
                println!(
                    "{:12} {:4} {:8} {speed_up:9.1} {:12} {:10} {:14}  {output}",
                    kernel.name,
                    tier.name(),
                    outcome.cycles / 1_000_000,
                    outcome.stats.lazy_blocks,
                    outcome.stats.optimized_functions,
                    outcome.ticks_in_compiled_code,
                );
                if !has_reached(tier, &outcome) {
                    self.fail(kernel.name, tier, "no code of that tier ran");
                }
            }
        }
    }

    fn runaway(&mut self, tier: Tier) {
        let outcome = run(Source::script("runaway", RUNAWAY), tier, Console::Serial, RUNAWAY_TIMEOUT_MS);
        if outcome.result != Err(Error::Interrupted) {
            self.fail("runaway", tier, &format!("ended with {:?}", outcome.result));
        } else if !has_reached(tier, &outcome)
            || (tier != Tier::Interpreter && outcome.ticks_in_compiled_code == 0)
        {
            self.fail("runaway", tier, "no code of that tier ran");
        } else {
            let (name, ticks) = (tier.name(), outcome.ticks_in_compiled_code);
            println!("runaway at tier {name}: stopped by the timer, after {ticks} ticks in compiled code");
        }
    }
}

fn has_reached(tier: Tier, outcome: &Outcome) -> bool {
    match tier {
        Tier::Interpreter => outcome.ticks_in_compiled_code == 0,
        Tier::Lazy => outcome.stats.lazy_blocks > 0 && outcome.stats.optimized_functions == 0,
        Tier::Optimizing => outcome.stats.optimized_entries > 0,
    }
}
