//! The conformance kit: it runs machine IR on an emitter and on the reference evaluator, and compares
//! the results and all memory.
//!
//! ```
//! # use ferrite_js_mir::evaluator::Evaluator as MyEmitter;
//! let report = ferrite_js_emitter_kit::check(&mut MyEmitter::new(), 20)?;
//! assert_eq!(report.declined, 0);
//! # Ok::<(), ferrite_js_emitter_kit::Failure>(())
//! ```

#![deny(missing_docs)]

mod generator;
mod lifecycle;
mod operations;
mod programs;
mod trial;

use std::fmt;

use ferrite_js_mir::evaluator::Evaluator;
use ferrite_js_mir::{Emitter, Tier};

pub use trial::World;
use trial::{Stop, Trial};

/// How the cases went. An emitter may decline any of them, so check that it took what it should.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Report {
    /// The cases that it compiled and got right.
    pub passed: u32,
    /// The cases in which it declined a function.
    pub declined: u32,
}

/// What an emitter got wrong, with the machine IR and its own listing of the code.
pub struct Failure(String);

impl fmt::Display for Failure {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.0)
    }
}

/// As `Display`, so that `unwrap` prints readable listings.
impl fmt::Debug for Failure {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.0)
    }
}

impl std::error::Error for Failure {}

/// Checks each operation on its edge cases, the life cycle of code, and `programs` random programs,
/// in each tier that the emitter serves. The same call always runs the same cases.
///
/// # Errors
/// At the first difference, or if the emitter takes no case at all.
pub fn check(emitter: &mut dyn Emitter, programs: u64) -> Result<Report, Failure> {
    let tiers: Vec<Tier> =
        [Tier::Lazy, Tier::Optimizing].into_iter().filter(|&tier| emitter.serves(tier)).collect();
    let mut kit = Kit { emitter, reference: Evaluator::new(), report: Report::default() };
    for &tier in &tiers {
        operations::check(&mut kit, tier)?;
        lifecycle::check(&mut kit, tier)?;
    }
    for seed in (0..programs).filter(|_| !tiers.is_empty()) {
        kit.case(format_args!("random program {seed}"), |trial| programs::check(trial, seed, &tiers))?;
    }
    if kit.report.passed == 0 { Err(Failure("the emitter took no case".into())) } else { Ok(kit.report) }
}

struct Kit<'a> {
    emitter: &'a mut dyn Emitter,
    reference: Evaluator,
    report: Report,
}

impl Kit<'_> {
    /// Runs one case, and releases its code.
    fn case(
        &mut self,
        name: fmt::Arguments<'_>,
        run: impl FnOnce(&mut Trial<'_>) -> Result<(), Stop>,
    ) -> Result<(), Failure> {
        let bytes = self.emitter.code_bytes();
        let mut trial = Trial::new([self.emitter, &mut self.reference]);
        match run(&mut trial) {
            Ok(()) => self.report.passed += 1,
            Err(Stop::Declined) => self.report.declined += 1,
            Err(Stop::Wrong(what)) => return Err(Failure(format!("{name}: {what}\n{}", trial.listing()))),
        }
        trial.release();
        if self.emitter.code_bytes() != bytes {
            return Err(Failure(format!("{name}: code_bytes counts code that was released or declined")));
        }
        Ok(())
    }
}
