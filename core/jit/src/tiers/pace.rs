//! How much compiling a program has earned.
//!
//! Nothing tells how long a function will stay hot, so compiling it may never pay. To bound the loss, each
//! compiler gets a first grant, and then a share of the work that the program has done. Both sides are counted
//! in fuel and not on a clock, so the same run always compiles the same code.

use core::cell::Cell;

use ferrite_js_mir::Tier;
use ferrite_js_vm::Vm;

use crate::tune;

/// For each tier, the work that it has done on the engine's thread.
#[derive(Default)]
pub struct Pace([Cell<u64>; 2]);

/// A part of compiling, which takes about this much work for each unit of a graph's weight.
#[derive(Clone, Copy)]
pub enum Effort {
    Fragment = 24,
    Building = 10,
    /// The passes and the emitter, where no worker takes them.
    Finishing = 30,
}

impl Pace {
    fn account(&self, tier: Tier) -> &Cell<u64> {
        &self.0[usize::from(tier != Tier::Lazy)]
    }

    /// Whether `tier` may start on one more function, if it gets `percent` of the program's work.
    pub fn allows(&self, vm: &Vm, tier: Tier, percent: Option<u32>) -> bool {
        let k = usize::from(tier != Tier::Lazy);
        let earned =
            |percent| tune(k, [150_000, 100_000][k]) + vm.work_done() / 100 * tune(2 + k, u64::from(percent));
        percent.is_none_or(|percent| self.account(tier).get() < earned(percent))
    }

    pub fn spend(&self, effort: Effort, weight: usize) {
        let tier = if let Effort::Fragment = effort { Tier::Lazy } else { Tier::Optimizing };
        self.account(tier).update(|spent| spent + effort as u64 * weight as u64);
    }
    pub fn debug(&self) -> [u64; 2] {
        [self.0[0].get(), self.0[1].get()]
    }
}
