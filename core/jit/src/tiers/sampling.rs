//! Feedback from the interpreter's own paths. A *profile run* takes one call or one loop turn an instruction at a time,
//! and tells the profile what each meets. Such runs at even intervals are *samples*, and their counts stand for
//! frequencies. So counting costs running code nothing, and needs no compiler.

use ferrite_js_vm::helpers::{self, Stepped};
use ferrite_js_vm::{Code, Frame, Handoff, Scope, Start, Vm};

use super::policy::Counter;
use super::{Resume, Tiers, place_of};
use crate::analysis::decode;
use crate::lazy::step;
use crate::observe::observe;
use crate::profile::{Observed, Profile};

/// How many instructions one profile run may take.
const PROFILE_RUN_LENGTH: u32 = 400;
/// With no lazy tier: how many runs are sampled in a row, and how much heat passes between later ones.
const FIRST_SAMPLES: u32 = 16;
const HEAT_BETWEEN_SAMPLES: i32 = 200;

impl Tiers {
    fn with_profile<T>(&self, vm: &Vm, code: Code<'_>, work: impl FnOnce(&mut Profile) -> T) -> T {
        work(&mut self.profiles.borrow_mut()[code.jit_id(vm) as usize - 1])
    }

    /// Teaches the profile what a frame is about to do.
    pub(super) fn observe_at<'v>(&self, vm: &'v Vm, frame: Frame, code: Code<'v>, pc: u32) -> Observed<'v> {
        let observed = observe(vm, frame, code, decode(code.unit(vm), pc));
        self.with_profile(vm, code, |profile| profile.record(vm, pc, observed));
        observed
    }

    /// Runs a frame up to the end of a turn or of the call.
    pub(super) fn profile_run(
        &self,
        cx: &mut Scope<'_>,
        frame: Frame,
        mut pc: u32,
        is_sample: bool,
    ) -> Handoff {
        let code = cx.root(frame.code(cx)).expect("only a closure's frame is profiled");
        if is_sample {
            self.with_profile(cx, code, |profile| profile.begin_sample(code.unit(cx).code().len()));
        }
        for _ in 0..PROFILE_RUN_LENGTH {
            // The lazy tier meets each case by itself, and knows which are worth waiting for.
            let is_known =
                is_sample && self.has_lazy_tier && self.with_profile(cx, code, |it| it.has_visited(pc));
            let observed = match is_known {
                true => observe(cx, frame, code, decode(code.unit(cx), pc)),
                false => self.observe_at(cx, frame, code, pc),
            };
            if is_sample {
                self.with_profile(cx, code, |profile| profile.count(cx, pc, observed.case()));
            }
            match step(&mut cx.nested(), &self.profiles, frame, pc) {
                Stepped::To(next) if next > pc => pc = next,
                Stepped::To(header) => return Handoff::Interpret(frame, header),
                Stepped::Returned(bits) => return Handoff::Returned(frame, bits),
                Stepped::Pending => return Handoff::Pending,
            }
        }
        Handoff::Interpret(frame, pc)
    }

    /// With an emitter that does not serve the lazy tier, the profile comes from a sample of the runs.
    pub(super) fn sample(&self, cx: &mut Scope<'_>, frame: Frame, code: Code<'_>, start: Start) -> Resume {
        let (counter, pc) = (Counter::of(start), place_of(start));
        let samples = {
            let mut tables = self.tables.borrow_mut();
            let function = tables.function(cx, code);
            if function.policy.is_declined() {
                code.reset_heat(cx, Code::COLDEST);
                return Handoff::Declined.into();
            }
            function.samples = function.samples.saturating_add(1);
            function.samples
        };
        let heat = if samples > FIRST_SAMPLES { HEAT_BETWEEN_SAMPLES } else { 0 };
        let missed = if counter == Counter::Turns { heat } else { heat / Code::HEAT_PER_CALL };
        let is_due = self.count(cx, code, counter, 1 + missed);
        let has_units = !self.tables.borrow_mut().function(cx, code).units.is_empty();
        code.reset_heat(cx, if has_units { -1 } else { heat - 1 });
        if is_due && samples > 1 {
            let resume = self
                .heat_up(cx, frame, code, start)
                .or_else(|| Some(Resume::Run(frame, self.enter_optimized(cx, frame, code, pc)?)));
            if let Some(resume) = resume {
                return resume;
            }
        }
        match pc {
            Some(pc) => Resume::Sample(frame, pc),
            None => {
                helpers::begin_frame(cx, frame).map_or_else(Resume::Done, |frame| Resume::Sample(frame, 0))
            }
        }
    }
}
