//! Inlining. The callee's frame is already in the state, so its bytecode is simply followed there, with
//! all that is known of its arguments: a call whose target that reveals is inlined in turn.

use alloc::vec::Vec;

use ferrite_js_arena::sync::Arc;
use ferrite_js_bytecode::{FunctionFlags, FunctionKind, Reg};
use ferrite_js_vm::{Code, Handle, Value};

use super::build::{Builder, Built};
use crate::analysis::Analysis;
use crate::ir::{ExitReason, Op};
use crate::lower::{Activation, CallSite, InlinedCall, Path, Target, is_small_coroutine};
use crate::profile::{Frequency, Profile};

/// Sizes are in bytes of bytecode, of which an instruction takes about eight.
const TINY: usize = 130;
const LARGEST: usize = 700;
const LARGEST_IN_LOOP: usize = 1400;
/// How many turns a loop takes for each call, if it is where its function's time goes.
const HOT_LOOP_TURNS: u32 = 16;
const BUDGET: usize = 4500;
/// What tiny functions, and those that are handed a virtual object, may bring the total to.
const GENEROUS_BUDGET: usize = 9000;
/// The same two budgets for the graph's weight: one call can bring many cases, and exits with many values.
const WEIGHT_BUDGET: usize = 6000;
/// Nothing more is inlined once this much has been built, counting the attempts at loops that were thrown away.
const MAX_EFFORT: usize = 24_000;
const MAX_DEPTH: usize = 9;
/// How often a function may be on the stack of inlined frames.
const MAX_RECURSION: usize = 3;
const MAX_ARGUMENTS: u32 = 16;
const MAX_SLOTS: u32 = 1024;

impl<'s> Builder<'_, 's> {
    /// Makes or inlines a call, and gives the paths that come back from it.
    pub(super) fn call(&mut self, site: &CallSite<'s>) -> Built<Vec<Path<'s>>> {
        if let Target::Code(code) = site.target {
            self.has_cold_callee |= self.profile_of(code).is_none_or(|profile| !profile.has_visited(0));
        }
        match site.target {
            Target::Code(code) if self.is_plain_function(site, code) && self.should_inline(site, code, 0) => {
                let base = self.begin_frame(site, code);
                self.inline(site, code, base, 0, Vec::new())
            }
            Target::Generator(Some(at)) if self.should_inline(site, at.code, at.pc) => {
                let restored = self.lower.restore(site.base, at.code, &self.analysis_of(at.code), at.pc);
                self.inline(site, at.code, site.base, at.pc, restored)
            }
            _ => {
                self.lower.make_call(site);
                Ok(alloc::vec![self.take_path()])
            }
        }
    }

    /// Whether the call just runs the function's body.
    fn is_plain_function(&self, site: &CallSite<'s>, code: Code<'s>) -> bool {
        let (vm, info) = (&*self.lower.cx, code.info(self.lower.cx));
        let is_coroutine = info.flags(vm).intersects(FunctionFlags::ASYNC | FunctionFlags::GENERATOR);
        (!is_coroutine || is_small_coroutine(vm, code))
            && info.kind(vm) != FunctionKind::TopLevel
            && (site.new_target.is_some() || !info.is_class_constructor(vm))
    }

    fn should_inline(&self, site: &CallSite<'s>, code: Code<'s>, pc: u32) -> bool {
        self.request.may_inline
            && self.profile_of(code).is_some_and(|profile| profile.has_visited(pc))
            && site.argument_count <= MAX_ARGUMENTS
            && site.base + code.frame_size(self.lower.cx) / 8 <= MAX_SLOTS
            && self.is_worth_inlining(site, code)
    }

    fn analysis_of(&self, code: Code<'s>) -> Arc<Analysis> {
        self.profile_of(code)
            .expect("only a function with a profile is inlined")
            .analysis(code.unit(self.lower.cx))
    }

    /// How often the current case of the current instruction runs.
    fn frequency_here(&self) -> Frequency {
        let within = self.profile().frequency_at(self.lower.current.pc, self.request.telling_samples);
        self.frequency.then(within).times(self.case_share)
    }

    fn is_worth_inlining(&self, site: &CallSite<'s>, code: Code<'s>) -> bool {
        let (size, state) = (code.unit(self.lower.cx).code().len(), &self.lower.state);
        let takes_virtual = state
            .live_slots()
            .any(|(slot, known)| slot >= site.base && state[known.operand].object.is_some());
        let largest = if self.loop_depth > 0 || takes_virtual { LARGEST_IN_LOOP } else { LARGEST };
        let budget = if size <= TINY || takes_virtual { GENEROUS_BUDGET } else { BUDGET };
        let recursion = self.callers.iter().filter(|&&caller| caller == code).count();
        // The more of the budget has gone, the hotter a call has to be. So late, hot calls are not crowded out.
        let used = (self.spent.inlined_bytes as f32 / BUDGET as f32)
            .max(self.live_weight() as f32 / WEIGHT_BUDGET as f32);
        let is_hot_enough = match self.frequency_here().0 {
            None => used < 1.0 || size <= TINY,
            Some(_) if used < 1.0 && self.gives_loop_a_constant(site, code) => true,
            Some(0.0) => size <= TINY / 2 && used < 1.0,
            Some(_) if size <= TINY || takes_virtual => true,
            Some(frequency) => frequency >= used / 2.0 && used < 1.0,
        };
        is_hot_enough
            && self.live_weight() <= 2 * WEIGHT_BUDGET
            && self.lower.graph.weight() <= MAX_EFFORT
            && size <= largest
            && self.spent.inlined_bytes + size <= budget
            && self.callers.len() <= MAX_DEPTH
            && (recursion == 0 || takes_virtual || (recursion < MAX_RECURSION && size <= 2 * TINY))
    }

    /// Whether an argument is a known number, and the callee spends its time in a loop that may fold it in.
    fn gives_loop_a_constant(&self, site: &CallSite<'s>, code: Code<'s>) -> bool {
        let (state, first) = (&self.lower.state, site.base + u32::from(Reg::THIS.0) + 1);
        let is_number =
            |slot| state.slot(slot).and_then(|it| state[it.operand].constant).is_some_and(Value::is_number);
        let is_hot =
            |profile: &Profile, header| profile.samples_at(header) > HOT_LOOP_TURNS * profile.samples_at(0);
        (first..first + site.argument_count).any(is_number)
            && self.profile_of(code).is_some_and(|profile| {
                self.analysis_of(code).loops_from(0).any(|found| is_hot(profile, found.header))
            })
    }

    /// Follows `code` from `pc`, in its frame at slot `base`.
    fn inline(
        &mut self,
        site: &CallSite<'s>,
        code: Code<'s>,
        base: u32,
        pc: u32,
        restored: Vec<(Reg, u32)>,
    ) -> Built<Vec<Path<'s>>> {
        let frequency = self.frequency_here();
        let callers_frequency = core::mem::replace(&mut self.frequency, frequency);
        let (unit, next_pc) = (code.unit(self.lower.cx), self.lower.current.next_pc);
        let lower = &mut self.lower;
        lower.keep(code);
        lower.state.unpaid_fuel += code.call_cost(lower.cx);
        let id = [lower.current.pc, code.offset(), pc]
            .iter()
            .fold(lower.frame.id, |id, part| (id ^ part).wrapping_mul(0x9E37_79B1).rotate_left(15));
        let analysis = self.analysis_of(code);
        let inlined = Some(InlinedCall { argument_count: site.argument_count, new_target: site.new_target });
        let caller = core::mem::replace(
            &mut self.lower.frame,
            Activation { code, analysis, base, id, inlined, restored, may_be_invalidated: false },
        );
        self.lower.graph.extent = self.lower.graph.extent.max(self.lower.frame_end());
        self.spent.inlined_bytes += unit.code().len();

        self.callers.push(code);
        let path = self.take_path();
        let returning = self.run(Vec::from([(pc, path)]), None)?;
        self.callers.pop();
        let callee = core::mem::replace(&mut self.lower.frame, caller);
        self.frequency = callers_frequency;
        let come_back = |(_, path)| {
            self.end_frame(site, base, path);
            if callee.may_be_invalidated {
                let exit = self.lower.exit_to(next_pc, ExitReason::Invalidated);
                self.lower.push(Op::InvalidationPoint(exit));
            }
            self.take_path()
        };
        Ok(returning.into_iter().map(come_back).collect())
    }

    /// Does what a prologue would, and gives the slot where the function's own frame then starts.
    fn begin_frame(&mut self, site: &CallSite<'s>, code: Code<'s>) -> u32 {
        let (lower, first_parameter) = (&mut self.lower, u32::from(Reg::FIRST_PARAMETER.0));
        let (parameter_count, mut base) = (code.parameter_count(lower.cx), site.base);
        if code.is_variadic(lower.cx) {
            base += first_parameter + site.argument_count;
            lower.write_header(base, site.dst, site.argument_count, site.new_target);
            for reg in Reg::CALLEE.0.into()..first_parameter + site.argument_count.min(parameter_count) {
                let value = lower.read_slot(site.base + reg);
                lower.write_slot(base + reg, value);
            }
        }
        for index in site.argument_count..parameter_count {
            let undefined = lower.constant(Value::UNDEFINED);
            lower.write_slot(base + first_parameter + index, undefined);
        }
        lower.state.slots.truncate((base + first_parameter + parameter_count) as usize);
        base
    }

    fn end_frame(&mut self, site: &CallSite<'s>, base: u32, path: Path<'s>) {
        self.resume(path);
        let (lower, this) = (&mut self.lower, site.base + u32::from(Reg::THIS.0));
        let (result, constructed) =
            (lower.read_slot(base), lower.state.slot(this).filter(|_| site.new_target.is_some()));
        lower.state.slots.truncate(site.base as usize);
        constructed.inspect(|known| lower.state.set_slot(this, known.operand, known.is_stored));
        site.dst.inspect(|&dst| lower.write(dst, result));
    }
}
