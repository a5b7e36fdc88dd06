//! When a warm function is optimised, as a state machine that touches no heap and no code.
//!
//! ```text
//!              turns run out                 calls run out, or turns again
//! Profiling ─────────────────> LoopIsHot ─────────────────────────────────> Optimizing
//!   ^  │                  calls run out                                      ^   │   │
//!   │  └─────────────────────────────────────────────────────────────────────┘   │   │ refused twice
//!   └──────── setback, invalidation, or no compile time to spare ────────────────┘   v
//!                                                                                 Declined
//! ```
//!
//! Compiled code counts calls and loop turns down. While a function is profiled, the counters hold only the
//! distance to the next sample, and the rest of each count waits here. Each setback makes progress, since it
//! teaches the profile something, and doubles the next wait; so a function is compiled only so often.

use ferrite_js_vm::Start;

use super::pace::Claim;
use crate::settings::{DeoptReason, JitSettings};

/// After this many failed speculations, no guard of the function's code may leave.
const CONSERVATIVE_AFTER: u32 = 5;
/// Code that reaches new ground this often is compiled again. After so many such compilations, nothing is left out.
const MAX_UNREACHED_EXITS: u32 = 8;
const MAX_OUTGROWN: u32 = 6;
/// How many calls or turns pass between looks at a job that is under way.
const JOB_POLL: i32 = 200;
/// A function with a hot loop is optimised after this many more calls, which profile what is around the loop.
const CALLS_AFTER_HOT_LOOP: i32 = 2;
/// A function that has waited through this many quarters of its count has lost about what optimising it costs.
const OVERDUE_AFTER: u8 = 24;
/// How many of the calls that lead to optimising are sampled. Turns are sampled as often as calls.
const SAMPLES_OF_CALLS: u32 = 24;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Counter {
    Calls,
    Turns,
}

impl Counter {
    /// A coroutine's entry takes its resumptions, so they count as calls. A handler counts as a turn.
    pub fn of(start: Start) -> Self {
        if let Start::At(_) = start { Self::Turns } else { Self::Calls }
    }
}

/// What is left of each counter in the function's `Code`, by `Counter`. One runs out below zero.
pub type Counters = [i32; 2];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Stage {
    #[default]
    Profiling,
    /// A loop has used up half of its turns. If the function is called again soon, its entry is all that needs
    /// compiling.
    LoopIsHot,
    /// It has optimised code, or a job for some.
    Optimizing,
    Declined,
}

/// How long the optimised code for a function's entry is meant to last.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Entry {
    #[default]
    Final,
    /// It is compiled because of a loop, before its calls have run out.
    Early,
    /// It is early, and calls functions that had no profile. It counts calls, and is replaced when they run out.
    Provisional,
}

/// What to do when a counter has run out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    GoOn,
    /// Run this call or turn in the interpreter, and count what it does.
    Sample,
    Optimize,
}

/// The optimised code that a function has, or has a job for.
#[derive(Clone, Copy)]
pub struct Compiled {
    pub has_entry: bool,
    /// For the place where the counter ran out.
    pub has_unit: bool,
}

#[derive(Default)]
pub struct Policy {
    stage: Stage,
    entry: Entry,
    /// What is left of each count beyond its counter.
    held_back: [i32; 2],
    /// Varies the distance between samples, so that they do not fall in step with the program.
    dither: u8,
    pub optimizations: u32,
    pub failures: u32,
    /// It was optimised in the run that made the engine's image.
    pub is_proven: bool,
    /// How often its present code has reached new code, and how often that has had it thrown away.
    unreached_exits: u32,
    outgrown: u32,
    has_been_refused: bool,
    /// How long it has waited for compile time, in quarters of a count.
    waited: u8,
}

/// One function's policy, with the counters and the settings that it works on.
pub struct Transition<'a> {
    pub policy: &'a mut Policy,
    pub counters: &'a mut Counters,
    pub settings: &'a JitSettings,
    /// With no lazy tier, the interpreter's own heat spaces the samples.
    pub takes_samples: bool,
}

impl Policy {
    pub fn is_conservative(&self) -> bool {
        self.failures >= CONSERVATIVE_AFTER
    }

    /// Whether to compile code that has never run, too.
    pub fn compiles_everything(&self) -> bool {
        self.is_conservative() || self.outgrown >= MAX_OUTGROWN
    }

    pub fn claim(&self) -> Claim {
        match self.waited {
            _ if self.is_proven => Claim::Proven,
            OVERDUE_AFTER.. => Claim::Overdue,
            _ => Claim::Ordinary,
        }
    }

    pub fn is_early(&self) -> bool {
        self.entry != Entry::Final
    }

    pub fn is_declined(&self) -> bool {
        self.stage == Stage::Declined
    }

    pub fn note_entry_built(&mut self, has_unprofiled_callee: bool) {
        if self.is_early() {
            self.entry = if has_unprofiled_callee { Entry::Provisional } else { Entry::Early };
        }
    }

    pub fn note_installed(&mut self) {
        (self.optimizations, self.has_been_refused) = (self.optimizations + 1, false);
    }

    pub fn note_discarded(&mut self) {
        self.unreached_exits = 0;
    }
}

impl Transition<'_> {
    fn left(&self, counter: Counter) -> i32 {
        self.counters[counter as usize].saturating_add(self.policy.held_back[counter as usize])
    }

    fn wait(&mut self, counter: Counter, count: i32) {
        (self.counters[counter as usize], self.policy.held_back[counter as usize]) = (count, 0);
    }

    /// As `wait`, with samples on the way.
    fn profile_for(&mut self, counter: Counter, count: i32) {
        self.policy.dither = self.policy.dither.wrapping_mul(77).wrapping_add(41);
        let period = u64::from(self.settings.optimize_after_calls / SAMPLES_OF_CALLS);
        let distance = period * (384 + u64::from(self.policy.dither)) / 512;
        let next = if self.takes_samples { count.min(distance as i32) } else { count };
        (self.counters[counter as usize], self.policy.held_back[counter as usize]) = (next, count - next);
    }

    fn full_count(&self, counter: Counter, doublings: u32) -> i32 {
        let count = match counter {
            Counter::Calls => self.settings.optimize_after_calls,
            Counter::Turns => self.settings.optimize_after_turns / 2,
        };
        (u64::from(count) << doublings.min(10)).min(i32::MAX as u64) as i32
    }

    /// Starts profiling, for twice as long after each of `setbacks`.
    pub fn restart(&mut self, setbacks: u32) {
        self.policy.stage = Stage::Profiling;
        for counter in [Counter::Calls, Counter::Turns] {
            self.profile_for(counter, self.full_count(counter, setbacks));
        }
    }

    /// It comes with the profile of a run that optimised it, so there is nothing to wait for.
    pub fn on_inherited(&mut self) {
        (self.policy.stage, self.policy.is_proven) = (Stage::LoopIsHot, true);
        self.wait(Counter::Calls, 0);
        self.wait(Counter::Turns, 0);
    }

    pub fn on_run_out(&mut self, counter: Counter, compiled: Compiled) -> Action {
        if self.policy.held_back[counter as usize] > 0 && !compiled.has_unit {
            self.profile_for(counter, self.left(counter));
            return Action::Sample;
        } else if counter == Counter::Calls || compiled.has_unit || self.policy.stage == Stage::LoopIsHot {
            return Action::Optimize;
        }
        self.policy.stage = Stage::LoopIsHot;
        let calls = self.left(Counter::Calls);
        if calls > CALLS_AFTER_HOT_LOOP && self.policy.optimizations == 0 && !self.policy.is_early() {
            self.policy.entry = Entry::Early;
        }
        if !compiled.has_entry {
            self.wait(Counter::Calls, calls.min(CALLS_AFTER_HOT_LOOP));
        }
        self.profile_for(Counter::Turns, self.full_count(Counter::Turns, 0));
        Action::GoOn
    }

    /// There is no time to spare for compiling. The hotter a function is, the sooner it asks again.
    pub fn on_deferred(&mut self, counter: Counter) {
        let quarters = if self.policy.held_back[counter as usize] == 0 { 4 } else { 1 };
        self.policy.waited = self.policy.waited.saturating_add(quarters);
        self.counters[counter as usize] = self.full_count(counter, 0) / i32::from(4 / quarters);
    }

    pub fn on_job_pending(&mut self, counter: Counter) {
        self.wait(counter, JOB_POLL);
        // A loop that has a job goes on to its code. Any other has to become hot for itself.
        self.policy.stage = if counter == Counter::Turns { Stage::Optimizing } else { self.policy.stage };
    }

    pub fn on_code_ready(&mut self, counter: Counter) {
        let count = match (counter, self.policy.entry) {
            (Counter::Turns, _) => 0,
            (Counter::Calls, Entry::Provisional) => self.full_count(Counter::Calls, 0) / 4,
            (Counter::Calls, _) => i32::MAX,
        };
        self.wait(counter, count);
        if counter == Counter::Turns || self.policy.stage == Stage::Profiling {
            self.policy.stage = Stage::Optimizing;
        }
    }

    /// A refusal that may pass, such as for lack of memory, gets one more try.
    pub fn on_refusal(&mut self, may_pass: bool) {
        if !core::mem::replace(&mut self.policy.has_been_refused, true) && may_pass {
            return self.restart(3);
        }
        self.policy.stage = Stage::Declined;
        self.wait(Counter::Calls, i32::MAX);
        self.wait(Counter::Turns, i32::MAX);
    }

    /// Provisional code has counted its calls down, and is to be replaced at the next.
    pub fn on_provisional_end(&mut self) {
        self.policy.entry = Entry::Final;
        self.wait(Counter::Calls, 0);
        self.wait(Counter::Turns, self.full_count(Counter::Turns, 0));
    }

    /// Optimised code was left. Says whether to throw it away.
    pub fn on_setback(&mut self, reason: DeoptReason) -> bool {
        let policy = &mut *self.policy;
        if reason == DeoptReason::Speculation {
            policy.failures += 1;
        } else if policy.unreached_exits < MAX_UNREACHED_EXITS {
            policy.unreached_exits += 1;
            return false;
        } else {
            policy.outgrown += 1;
        }
        // The lazy tier gets time to learn what else has changed.
        self.restart((self.policy.failures + self.policy.outgrown / 2).saturating_sub(1));
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const NOTHING: Compiled = Compiled { has_entry: false, has_unit: false };

    fn with_warm_function(test: impl FnOnce(&mut Transition<'_>)) {
        let (policy, counters, settings) = (&mut Policy::default(), &mut [0; 2], &JitSettings::default());
        let mut transition = Transition { policy, counters, settings, takes_samples: true };
        transition.restart(0);
        test(&mut transition);
    }

    /// Counts until the function is to be optimised, and gives that count and the number of samples.
    fn heat(function: &mut Transition<'_>, counter: Counter) -> (u32, u32) {
        let mut samples = 0;
        for count in 0.. {
            function.counters[counter as usize] -= 1;
            if function.counters[counter as usize] < 0 {
                match function.on_run_out(counter, NOTHING) {
                    Action::Optimize => return (count, samples),
                    Action::Sample => samples += 1,
                    Action::GoOn => {}
                }
            }
        }
        unreachable!()
    }

    #[test]
    fn sampling_does_not_move_the_threshold() {
        with_warm_function(|function| {
            let (calls, samples) = heat(function, Counter::Calls);
            assert!(calls == 8000 && (20..28).contains(&samples), "{calls} calls, {samples} samples");
        });
    }

    #[test]
    fn a_function_that_keeps_asking_becomes_overdue() {
        with_warm_function(|function| {
            let mut calls = 0;
            while function.policy.claim() == Claim::Ordinary {
                function.on_deferred(Counter::Calls);
                calls += function.counters[Counter::Calls as usize];
            }
            assert_eq!((calls, function.policy.claim()), (48_000, Claim::Overdue));
        });
    }

    #[test]
    fn a_hot_loop_brings_the_entry_forward() {
        with_warm_function(|function| {
            assert_eq!(heat(function, Counter::Turns).0, 40_001);
            assert_eq!(heat(function, Counter::Calls), (2, 0));
            assert!(function.policy.is_early());
        });
    }

    #[test]
    fn each_failure_doubles_the_wait_until_nothing_is_speculated() {
        with_warm_function(|function| {
            for wait in [8000, 16_000, 32_000, 64_000, 128_000] {
                assert!(!function.policy.is_conservative() && function.on_setback(DeoptReason::Speculation));
                assert_eq!(heat(function, Counter::Calls).0, wait);
            }
            assert!(function.policy.is_conservative());
        });
    }
}
