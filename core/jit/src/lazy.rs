//! The lazy tier's compiler: it lowers one fragment along the path that a frame is taking.
//!
//! Each instruction is observed, lowered for that case, and then run by the interpreter's path, so every
//! case is compiled for the very values that it met, and the profile learns of it. A fragment ends at a
//! loop's header, at a join that has been compiled before, and after a call, which is left to run later.

use alloc::vec::Vec;
use core::cell::RefCell;

use ferrite_js_bytecode::{Instruction, Reg, Usage};
use ferrite_js_vm::helpers::{self, Stepped};
use ferrite_js_vm::{Frame, Scope, Throw};

use crate::analysis::{Live, decode};
use crate::context::Context;
use crate::feedback::{Feedback, Property, Rank, Record};
use crate::ir::{ExitReason, Op, Terminator, Test};
use crate::lower::{Failure, Lowering, Next, Unlowered};
use crate::observe::observe;
use crate::profile::{Observed, Profile};

/// More writes than this are not held back, since every exit has to repeat them.
const MAX_UNSTORED: usize = 3;
/// After this many failed guesses about one instruction, it is left to the interpreter's path.
const MAX_ATTEMPTS: u8 = Profile::MAX_CASES as u8 + 2;
/// How often a stub lets the interpreter run an instruction that is not ready to be compiled, or that seems to
/// need the interpreter's path.
const MAX_WAITS: u8 = 8;
const MAX_WAITS_FOR_BETTER: u8 = 2;

/// Where a fragment starts, and what it may assume.
pub struct Goal {
    pub pc: u32,
    pub context: Context,
    /// How many guesses about the first instruction have failed.
    pub attempt: u8,
    /// How often it has been put off.
    pub waits: u8,
}

/// Where the frame is once a fragment has been lowered.
#[derive(Clone, Copy)]
pub enum Progress {
    /// Nothing was lowered or run.
    NotReady,
    /// The fragment's last instruction, at this offset, has yet to run.
    Before(u32),
    After(Stepped),
}

pub struct Tracer<'t, 'a, 's> {
    pub lower: Lowering<'a, 's>,
    pub frame: Frame,
    pub profiles: &'t RefCell<Vec<Profile>>,
    /// Whether some fragment already covers the join at a code offset.
    pub is_compiled: &'t dyn Fn(u32) -> bool,
    /// Whether to count down to optimisation.
    pub counts: bool,
    /// The joins that the fragment runs through.
    pub joins: Vec<u32>,
}

/// Runs the instruction at `pc` of a frame that is wholly on the stack, and spends the fuel for a back edge. The
/// profile learns whether it could have run in isolation.
pub fn step(cx: &mut Scope<'_>, profiles: &RefCell<Vec<Profile>>, frame: Frame, pc: u32) -> Stepped {
    let code = cx.root(frame.code(cx)).expect("only a closure's frame is stepped");
    let mut expected_calls = helpers::call_count(cx);
    decode(code.unit(cx), pc).for_each_operand(&mut |usage| {
        if matches!(usage, Usage::Call(_) | Usage::CallWithoutThis(_)) {
            expected_calls = expected_calls.wrapping_add(1);
        }
    });
    // SAFETY: the frame is an interpreter's, and whatever its callers hold is rooted.
    let stepped = unsafe { helpers::step(cx, frame, pc) };
    if helpers::call_count(cx) != expected_calls || stepped == Stepped::Pending {
        profiles.borrow_mut()[code.jit_id(cx) as usize - 1].note_call_from_slow_path(pc);
    }
    if let Stepped::To(next) = stepped
        && next <= pc
    {
        cx.spend_later(helpers::back_edge_cost(pc - next));
    }
    stepped
}

impl<'s> Tracer<'_, '_, 's> {
    /// Lowers the fragment that takes over a frame from its caller.
    pub fn entry(&mut self) {
        self.lower.enter();
        self.count_down(0, true);
        self.lower.leave(0, ExitReason::Continue);
    }

    fn count_down(&mut self, pc: u32, is_call: bool) {
        if self.counts {
            self.lower.count_down(pc, is_call);
        }
    }

    fn with_profile<T>(&self, work: impl FnOnce(&mut Profile) -> T) -> T {
        work(&mut self.profiles.borrow_mut()[self.lower.frame.code.jit_id(self.lower.cx) as usize - 1])
    }

    pub fn trace(&mut self, goal: &Goal, mut budget: usize) -> Result<Progress, Throw> {
        goal.context.types().iter().for_each(|&(reg, types)| self.lower.assume(reg, types));
        let (mut pc, mut first) = (goal.pc, Some(goal));
        loop {
            let analysis = &self.lower.frame.analysis;
            let is_join = analysis.is_join(pc);
            let is_boundary =
                budget == 0 || analysis.is_loop_header(pc) || (is_join && (self.is_compiled)(pc));
            let instruction = self.lower.move_to(pc);
            let lowered =
                if is_boundary && first.is_none() { None } else { self.instruction(instruction, first)? };
            let Some(next) = lowered else {
                self.lower.leave(pc, ExitReason::Continue);
                return Ok(if first.is_some() {
                    Progress::NotReady
                } else {
                    Progress::After(Stepped::To(pc))
                });
            };
            self.joins.extend(is_join.then_some(pc));
            let mut is_deferred = matches!(next, Next::Call(_) | Next::Return(_) | Next::Ended);
            instruction.for_each_operand(&mut |usage| {
                is_deferred |=
                    matches!(usage, Usage::Call(_) | Usage::CallWithoutThis(_)) && self.has_stepped_last()
            });
            let progress = if is_deferred {
                Progress::Before(pc)
            } else {
                Progress::After(step(&mut self.lower.cx.nested(), self.profiles, self.frame, pc))
            };
            let actual = if let Progress::After(Stepped::To(next)) = progress { Some(next) } else { None };
            let Some(target) = self.follow(next, actual) else { return Ok(progress) };
            if Some(target) != actual {
                self.lower.leave(target, ExitReason::Continue);
                return Ok(progress);
            }
            // The other cases of an instruction share what follows it, unless that is a call of their result.
            let is_retry = first.take().is_some_and(|goal| goal.attempt > 0);
            budget =
                if is_retry && !matches!(instruction, Instruction::GetMethod(_)) { 0 } else { budget - 1 };
            pc = target;
        }
    }

    /// Whether the instruction was left to the interpreter's path, after which it checks for invalidation.
    fn has_stepped_last(&self) -> bool {
        let graph = &self.lower.graph;
        graph[self.lower.block]
            .nodes
            .last()
            .is_some_and(|&node| matches!(graph[node], Op::InvalidationPoint(_)))
    }

    /// `None` is an instruction that is better compiled after it has run again.
    fn instruction(
        &mut self,
        instruction: Instruction,
        goal: Option<&Goal>,
    ) -> Result<Option<Next<'s>>, Throw> {
        let (pc, (attempt, waits)) =
            (self.lower.current.pc, goal.map_or((0, 0), |goal| (goal.attempt, goal.waits)));
        helpers::stop_at(self.lower.cx, self.frame, pc);
        self.store_oldest();
        let (profiles, cx) = (self.profiles.borrow(), &*self.lower.cx);
        let profile = &profiles[self.lower.frame.code.jit_id(cx) as usize - 1];
        let observed = match observe(cx, self.frame, self.lower.frame.code, instruction) {
            Observed::NotReady if waits < MAX_WAITS => return Ok(None),
            Observed::Generic if attempt == 0 && waits < MAX_WAITS_FOR_BETTER => return Ok(None),
            // Lowering may collect.
            Observed::Case(case) if attempt < MAX_ATTEMPTS => {
                Observed::Case(profile.widened(cx, pc, case).rooted(cx))
            }
            Observed::Nothing if attempt == 0 => Observed::Nothing,
            _ => Observed::Generic,
        };
        let is_megamorphic = profile.site(pc).is_some_and(|site| site.is_megamorphic);
        let calls_getters = profile.site(pc).is_some_and(|site| site.calls_getters);
        drop(profiles);
        let is_last_guess = is_megamorphic && (2..MAX_ATTEMPTS).contains(&attempt);
        let calls_getter = observed.case().is_some_and(Feedback::calls_getter);
        let any_getter = calls_getter.then(|| Feedback::Property(Property::any_getter()));
        let case = if is_last_guess { any_getter } else { observed.case() };
        // A leaf that gives up would do so again, so a chain of them only wastes time.
        let ends_guessing =
            is_last_guess || (attempt >= 2 && case.is_some_and(|case| case.rank() == Rank::Leaf));
        let next_attempt = match ends_guessing {
            // A site that calls getters gets one guess for those, and one for values.
            true if is_last_guess && calls_getters => (attempt + 1).max(MAX_ATTEMPTS - 1),
            true => MAX_ATTEMPTS,
            false => attempt + 1,
        };
        self.lower.on_failure(Failure::leaving(ExitReason::Retry { attempt: next_attempt }));
        let lowered = match observed {
            Observed::Generic if !is_last_guess => Err(Unlowered::Generic),
            _ => self.lower.specialize(instruction, case),
        };
        let next = match lowered {
            Ok(next) => next,
            Err(Unlowered::NotReady) if waits < MAX_WAITS => return Ok(None),
            Err(Unlowered::Stopped(throw)) => return Err(throw),
            Err(_) => self.lower.generic(instruction),
        };
        self.with_profile(|profile| {
            profile.record(self.lower.cx, pc, observed);
            if self.lower.current.wants_fallback {
                profile.record(self.lower.cx, pc, Observed::Generic);
            }
        });
        Ok(Some(next))
    }

    fn store_oldest(&mut self) {
        let state = &self.lower.state;
        if state.live_slots().filter(|(_, known)| !known.is_stored).count() <= MAX_UNSTORED {
            return;
        }
        let mut unstored: Vec<_> = state
            .live_slots()
            .filter(|(_, known)| !known.is_stored)
            .map(|(slot, known)| (state[known.operand].id, slot))
            .collect();
        unstored.sort_unstable();
        unstored.truncate(unstored.len().saturating_sub(MAX_UNSTORED));
        self.lower.store_where(|slot| unstored.iter().any(|&(_, oldest)| oldest == slot));
    }

    fn store_live(&mut self, targets: &[u32]) {
        let live = targets
            .iter()
            .fold(Live::default(), |live, &pc| live.union(self.lower.frame.analysis.live_at(pc)));
        self.lower.store_where(|slot| live.contains(Reg(slot as u16)));
    }

    /// Gives the instruction that the fragment can go on to, unless it has ended. The frame went to `actual`.
    fn follow(&mut self, next: Next<'s>, actual: Option<u32>) -> Option<u32> {
        let pc = self.lower.current.pc;
        let target = match next {
            Next::To(target) => target,
            Next::Branch { test, if_true, if_false, .. } => {
                self.branch(test, if_true, if_false, if_true <= pc || actual == Some(if_true))
            }
            Next::Switch { index, targets } => {
                self.lower.store_where(|_| true);
                let (source, table) = (
                    self.lower.block,
                    targets.iter().map(|_| self.lower.graph.new_block()).collect::<Vec<_>>(),
                );
                self.lower.graph.finish(source, Terminator::Switch(index, table.clone()));
                for (block, target) in table.into_iter().zip(targets) {
                    self.lower.block = block;
                    self.lower.leave(target, ExitReason::Continue);
                }
                return None;
            }
            Next::Return(value) => {
                self.lower.return_value(value);
                return None;
            }
            Next::Call(site) => {
                self.lower.make_call(&site);
                self.lower.current.next_pc
            }
            Next::Ended => return None,
        };
        if target > pc {
            return Some(target);
        }
        self.store_live(&[target]);
        self.lower.tick(helpers::back_edge_cost(pc - target), target);
        self.count_down(target, false);
        self.lower.leave(target, ExitReason::Continue);
        None
    }

    /// A branch becomes a guard that one way is taken. What either way needs is stored first, since either may
    /// be common and an exit's stores are out of line.
    fn branch(&mut self, test: Test, if_true: u32, if_false: u32, is_taken: bool) -> u32 {
        self.store_live(&[if_true, if_false]);
        self.lower.leave_unless(test.holds_if(is_taken), if is_taken { if_false } else { if_true });
        if is_taken { if_true } else { if_false }
    }
}
