//! How much compiling a program has earned.
//!
//! Nothing tells how long a function will stay hot, so compiling it may never pay. To bound the loss, each
//! compiler gets a first grant, and then a share of the work that the program has done. Both sides are counted
//! in fuel and not on a clock, so the same run always compiles the same code.

use core::cell::Cell;

use ferrite_js_mir::Tier;
use ferrite_js_vm::Vm;

/// The work that each tier may do before the program has earned any: a few milliseconds.
const LAZY_GRANT: u64 = 150_000;
const OPTIMIZING_GRANT: u64 = 60_000;
/// Without a [`Claim`], the optimiser earns nothing from a program's first work. That is a few tenths of a second of
/// ordinary code, which is over before optimising pays, and a moment of a tight loop.
const UNEARNING_WORK: u64 = 16_000_000;
/// An engine from an image often serves one request, and another like it will not get what it compiles. So it compiles
/// nothing for this much work, which is some milliseconds. It has no grant, and no function jumps the queue, until it has
/// done the second amount.
const BRIEF_WORK: u64 = 1_000_000;
const LASTING_WORK: u64 = 8_000_000;

/// For each tier, the work that it has done on the engine's thread.
#[derive(Default)]
pub struct Pace([Cell<u64>; 2]);

/// A part of compiling, which takes about this much work for each unit of a graph's weight.
#[derive(Clone, Copy)]
pub enum Effort {
    Fragment = 24,
    Building = 18,
    /// The passes and the emitter, where no worker takes them.
    Finishing = 22,
}

/// What speaks for compiling a function, besides its being warm or hot.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Claim {
    Ordinary,
    /// It has stayed hot through a long wait.
    Overdue,
    /// It was optimised in the run that made the engine's image.
    Proven,
}

impl Pace {
    fn account(&self, tier: Tier) -> &Cell<u64> {
        &self.0[usize::from(tier != Tier::Lazy)]
    }

    /// Whether the engine is too young to compile anything.
    pub fn is_too_early(&self, vm: &Vm, percent: Option<u32>) -> bool {
        percent.is_some() && vm.started_from_image() && vm.work_done() < BRIEF_WORK
    }

    /// Whether the engine may be expected to go on for long enough to repay a grant.
    pub fn is_lasting(&self, vm: &Vm) -> bool {
        !vm.started_from_image() || vm.work_done() >= LASTING_WORK
    }

    /// Whether `tier` may start on one more function, if it gets `percent` of the program's work.
    pub fn allows(&self, vm: &Vm, tier: Tier, percent: Option<u32>, claim: Claim) -> bool {
        let (grant, work) = match tier {
            Tier::Lazy => (LAZY_GRANT, vm.work_done()),
            _ if claim != Claim::Ordinary => (OPTIMIZING_GRANT, vm.work_done()),
            _ => (OPTIMIZING_GRANT, vm.work_done().saturating_sub(UNEARNING_WORK)),
        };
        let grant = if claim == Claim::Proven || self.is_lasting(vm) { grant } else { 0 };
        let earned = |percent| grant + work / 100 * u64::from(percent);
        percent.is_none_or(|percent| self.account(tier).get() < earned(percent))
    }

    pub fn spend(&self, effort: Effort, weight: usize) {
        let tier = if let Effort::Fragment = effort { Tier::Lazy } else { Tier::Optimizing };
        self.account(tier).update(|spent| spent + effort as u64 * weight as u64);
    }
}
