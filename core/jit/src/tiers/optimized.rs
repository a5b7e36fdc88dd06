//! The optimising tier's policy: when to compile, and what to learn when its code is left.
//!
//! Every deoptimisation makes progress. A failed guard gives its instruction a new case or else opens it, and
//! code that is reached is marked as such; so a function is compiled only so often, and each time waits longer.

use ferrite_js_bytecode::Instruction;
use ferrite_js_mir::{CodeId, Declined, Tier};
use ferrite_js_vm::helpers::{self, Stepped};
use ferrite_js_vm::{Closure, Code, Frame, Handoff, Result, Scope, Vm};

use super::background::CompileJob;
use super::budget::BYTES_PER_WEIGHT;
use super::tables::{EXIT_BITS, first_token};
use super::{DISTRUSTFUL_AFTER, Kept, Resume, Tiers};
use crate::ir::ExitReason;
use crate::lazy::step;
use crate::optimizer::{Compiled, Job, Output, Refusal, Request, build, rebuild_frames};
use crate::profile::{Observed, observe};
use crate::select::Departure;
use crate::settings::{Deopt, DeoptReason};

pub const CONSERVATIVE_AFTER: u32 = 5;
/// Code that reaches new ground this often is compiled again. After so many such compilations, nothing is left out.
const MAX_UNREACHED_EXITS: u32 = 8;
const MAX_OUTGROWN: u32 = 6;
/// After this many invalidations a function is left to the lazy tier.
const MAX_INVALIDATIONS: u32 = 12;
/// How many instructions one study of a frame may take.
const STUDY_LENGTH: u32 = 400;
/// With no lazy tier: how many runs are studied in a row, and how much heat passes between later ones.
const FIRST_STUDIES: u32 = 16;
const HEAT_BETWEEN_STUDIES: i32 = 200;
/// How many calls or turns pass between looks at a job that is under way.
const JOB_POLL: i32 = 200;
/// A function with a hot loop is optimised after this many more calls, which profile what is around the loop.
const CALLS_AFTER_HOT_LOOP: i32 = 2;
const MAX_LOGGED_DEOPTS: usize = 16;

impl Tiers {
    /// Starts counting down to optimisation, for longer after each of `setbacks`.
    pub(super) fn restart_countdown(&self, vm: &Vm, code: Code<'_>, setbacks: u32) {
        let scaled = |count: u32| (u64::from(count) << setbacks.min(10)).min(i32::MAX as u64) as i32;
        code.reset_countdown(
            vm,
            scaled(self.settings.optimize_after_calls),
            scaled(self.settings.optimize_after_turns / 2),
        );
    }

    /// Counts calls and turns, and says whether each has run out.
    pub(super) fn count(&self, vm: &Vm, code: Code<'_>, calls: i32, turns: i32) -> (bool, bool) {
        code.reset_countdown(
            vm,
            code.calls_left(vm).saturating_sub(calls),
            code.turns_left(vm).saturating_sub(turns),
        );
        (code.calls_left(vm) < 0, code.turns_left(vm) < 0)
    }

    #[inline]
    pub(super) fn enter_optimized(
        &self,
        cx: &mut Scope<'_>,
        frame: Frame,
        code: Code<'_>,
        pc: Option<u32>,
    ) -> Option<CodeId> {
        let (unit, size) = self.tables.borrow_mut().optimized(cx, code, pc)?;
        // An entry's prologue checks the stacks for itself.
        if pc.is_some() && (helpers::is_native_stack_short(cx) || !helpers::reserve_stack(cx, frame, size)) {
            return None;
        }
        let stats = &mut self.tables.borrow_mut().stats;
        stats.optimized_entries += 1;
        stats.osr_entries += u64::from(pc.is_some());
        Some(unit)
    }

    /// The calls of a function have run out, or with a `pc` its turns. It gives a way into optimised code there.
    pub(super) fn heat_up(
        &self,
        cx: &mut Scope<'_>,
        frame: Frame,
        code: Code<'_>,
        pc: Option<u32>,
    ) -> Option<Resume> {
        let (calls, turns) = (code.calls_left(cx), code.turns_left(cx));
        let has_unit = self.tables.borrow_mut().function(cx, code).units.contains_key(&pc);
        let has_entry = self.tables.borrow_mut().function(cx, code).units.contains_key(&None);
        if pc.is_some() && !has_unit {
            let mut tables = self.tables.borrow_mut();
            let history = &mut tables.function(cx, code).history;
            history.has_hot_loop = !history.has_hot_loop;
            // If the function is called again soon, its entry is all that needs compiling.
            if history.has_hot_loop {
                history.is_early |= calls > CALLS_AFTER_HOT_LOOP && history.optimizations == 0;
                code.reset_countdown(
                    cx,
                    if has_entry { calls } else { calls.min(CALLS_AFTER_HOT_LOOP) },
                    countdown(self.settings.optimize_after_turns / 2),
                );
                return None;
            }
        }
        let callee = cx.root(frame.callee(cx).as_object().and_then(|callee| Closure::of(cx, callee)))?;
        let outcome =
            if has_unit { self.collect_job(cx, code, pc) } else { self.optimize(cx, callee, code, pc, true) };
        let wait = match outcome {
            Ok(true) => 0,
            Ok(false) => JOB_POLL,
            Err(refusal) => {
                self.note_refusal(cx, code, refusal);
                return None;
            }
        };
        match pc {
            Some(_) => code.reset_countdown(cx, calls, wait),
            None if wait > 0 => code.reset_countdown(cx, wait, turns),
            None if self.tables.borrow_mut().function(cx, code).history.awaits_profiles => {
                code.reset_countdown(cx, countdown(self.settings.optimize_after_calls / 4), turns);
            }
            None => code.reset_countdown(cx, i32::MAX, turns),
        }
        Some(Resume::Run(frame, self.enter_optimized(cx, frame, code, Some(pc?))?))
    }

    pub(super) fn note_refusal(&self, vm: &Vm, code: Code<'_>, refusal: Refusal) {
        if let Refusal::Emitter(declined) = refusal {
            self.make_room(vm, declined);
        }
        let mut tables = self.tables.borrow_mut();
        tables.discard_optimized(vm, code);
        let function = tables.function(vm, code);
        let is_passing =
            matches!(refusal, Refusal::OutOfResources | Refusal::Emitter(Declined::CodeSpaceFull));
        if function.history.declined.replace(refusal).is_none() && is_passing {
            self.restart_countdown(vm, code, 3);
        } else {
            code.reset_countdown(vm, i32::MAX, i32::MAX);
        }
    }

    /// Compiles the code that starts at `pc`, and says whether it is ready or has been handed to a worker.
    pub(super) fn optimize(
        &self,
        cx: &mut Scope<'_>,
        callee: Closure<'_>,
        code: Code<'_>,
        pc: Option<u32>,
        may_hand_out: bool,
    ) -> core::result::Result<bool, Refusal> {
        self.timed(cx, |cx| {
            let mut may_inline = true;
            loop {
                let result = self.prepare(cx, callee, code, pc, may_inline).and_then(|(unit, job)| {
                    let (mut tables, bytes) =
                        (self.tables.borrow_mut(), job.graph.weight() * BYTES_PER_WEIGHT);
                    tables.working_bytes = tables.working_bytes.max(bytes);
                    if let Some(worker) = tables.worker.as_mut().filter(|_| may_hand_out) {
                        let (job, mailbox) = CompileJob::new(job);
                        worker(job);
                        tables.units[unit].mailbox = Some(mailbox);
                        tables.resize_unit(unit, bytes);
                        return Ok(false);
                    }
                    drop(tables);
                    self.install_unit(cx, code, pc, unit, job.run()).map(|()| true)
                });
                let is_too_large =
                    matches!(result, Err(Refusal::TooLarge | Refusal::Emitter(Declined::TooComplex)));
                if !is_too_large || !core::mem::take(&mut may_inline) {
                    return result;
                }
                self.tables.borrow_mut().discard_optimized(cx, code);
            }
        })
    }

    /// Builds the graph, and reserves a unit for it.
    fn prepare(
        &self,
        cx: &mut Scope<'_>,
        callee: Closure<'_>,
        code: Code<'_>,
        pc: Option<u32>,
        may_inline: bool,
    ) -> core::result::Result<(usize, Job), Refusal> {
        if !self.can_trace() {
            return Err(Refusal::OutOfResources);
        }
        // Building can itself change what it relies on, by making a lazy property or by giving up on a constant.
        for _ in 0..3 {
            let (invalidations, failures, outgrown, is_provisional) = {
                let mut tables = self.tables.borrow_mut();
                let function = tables.function(cx, code);
                (
                    function.invalidations,
                    function.history.failures,
                    function.history.outgrown,
                    function.history.is_early,
                )
            };
            if invalidations > MAX_INVALIDATIONS {
                break;
            }
            let (cx, profiles, is_conservative) =
                (&mut cx.nested(), self.profiles.borrow(), failures >= CONSERVATIVE_AFTER);
            let request = Request {
                code: cx.root(code),
                pc,
                callee: cx.root(callee),
                profiles: &profiles,
                most_weight: self.most_weight(cx),
                // The graph itself is dropped; the emitter keeps its part.
                reusable_bytes: self.tables.borrow().working_bytes / 4,
                trusts_globals: invalidations < DISTRUSTFUL_AFTER,
                may_inline: may_inline && !is_conservative,
                is_conservative,
                is_provisional,
                compiles_everything: is_conservative || outgrown >= MAX_OUTGROWN,
                stress_seed: self
                    .settings
                    .deopt_seed
                    .map(|seed| seed ^ self.tables.borrow().stats.optimized_functions),
            };
            let built = helpers::without_collecting(cx, |cx| Ok(build(cx, request)));
            let Output { graph, dependencies, has_cold_callee } =
                built.unwrap_or(Err(Refusal::OutOfResources))?;
            if pc.is_none() {
                self.tables.borrow_mut().function(cx, code).history.awaits_profiles =
                    is_provisional && has_cold_callee;
            }
            if dependencies.watchpoints.iter().all(|watchpoint| watchpoint.is_valid(cx)) {
                let unit = self
                    .register(cx, code, Kept::Optimized, &dependencies)
                    .then(|| self.tables.borrow_mut().add_unit(cx, code, pc));
                let unit = unit.flatten().ok_or(Refusal::OutOfResources)?;
                return Ok((
                    unit,
                    Job { graph, first_token: first_token(unit), dumps_ir: self.settings.dump_ir },
                ));
            }
        }
        Err(Refusal::Unstable)
    }

    /// Installs a worker's result if there is one, and says whether the code is ready.
    fn collect_job(
        &self,
        cx: &mut Scope<'_>,
        code: Code<'_>,
        pc: Option<u32>,
    ) -> core::result::Result<bool, Refusal> {
        let mut tables = self.tables.borrow_mut();
        let unit = tables.function(cx, code).units[&pc];
        let Some(compiled) = tables.units[unit].mailbox.as_ref().and_then(|mailbox| mailbox.take()) else {
            return Ok(tables.units[unit].code.is_some());
        };
        drop(tables);
        // Had an assumption changed meanwhile, the unit would have been discarded.
        self.timed(cx, |cx| self.install_unit(cx, code, pc, unit, compiled)).map(|()| true)
    }

    fn install_unit(
        &self,
        cx: &mut Scope<'_>,
        code: Code<'_>,
        pc: Option<u32>,
        unit: usize,
        compiled: Compiled,
    ) -> core::result::Result<(), Refusal> {
        if compiled.departures.len() > 1 << EXIT_BITS {
            return Err(Refusal::TooLarge);
        }
        let mut tables = self.tables.borrow_mut();
        let emitted = tables.emitter.emit(&compiled.function, None).map_err(Refusal::Emitter)?;
        tables.resize_unit(unit, compiled.departures.iter().map(Departure::size).sum());
        let record = &mut tables.units[unit];
        (record.code, record.mailbox) = (Some(emitted), None);
        (record.departures, record.frame_size) = (compiled.departures.into(), compiled.frame_size);
        tables.publish_entry(cx, code);
        tables.stats.optimized_functions += 1;
        let history = &mut tables.function(cx, code).history;
        (history.optimizations, history.declined) = (history.optimizations + 1, None);
        drop(tables);
        code.reset_heat(cx, -1);
        self.announce(cx, code, emitted, Tier::Optimizing, pc, &compiled.dump);
        Ok(())
    }

    /// Acts on an exit of optimised code, whose outermost frame is `outermost`.
    pub(super) fn deoptimize(
        &self,
        cx: &mut Scope<'_>,
        outermost: Frame,
        unit: usize,
        exit: usize,
    ) -> Result<Resume> {
        let (departures, frame_size, is_live) = {
            let unit = &self.tables.borrow().units[unit];
            (unit.departures.clone(), unit.frame_size, unit.is_live)
        };
        let departure = &departures[exit];
        // SAFETY: that exit has just been taken, and nothing is released while `depth` counts this run.
        let frame = unsafe { rebuild_frames(cx, outermost, frame_size, departure) }?;
        let pc = if departure.reason == ExitReason::InvalidatedByStep {
            helpers::pc_after_step(cx)
        } else {
            departure.pc
        };
        helpers::stop_at(cx, frame, pc);
        let [root, code] = [outermost, frame]
            .map(|frame| cx.root(frame.code(cx)).expect("compiled code runs in a closure's frame"));
        let reason = match departure.reason {
            ExitReason::Limit => return Ok(Handoff::Pending.into()),
            ExitReason::Hot { .. } => {
                let mut tables = self.tables.borrow_mut();
                tables.function(cx, root).history.is_early = false;
                tables.discard_optimized(cx, root);
                root.reset_countdown(cx, 0, countdown(self.settings.optimize_after_turns / 2));
                return Ok(Handoff::Interpret(frame, pc).into());
            }
            ExitReason::Speculation { .. } | ExitReason::LoopEntry | ExitReason::OtherClosure => {
                DeoptReason::Speculation
            }
            ExitReason::Unreached => DeoptReason::Unreached,
            ExitReason::Invalidated | ExitReason::InvalidatedByStep => DeoptReason::Invalidated,
            _ => DeoptReason::Interrupted,
        };
        self.log(cx, root, code, departure, reason);
        if !matches!(reason, DeoptReason::Speculation | DeoptReason::Unreached) {
            return Ok(Handoff::Interpret(frame, pc).into());
        }
        let is_ready = self.observe_at(cx, frame, code, pc);
        let profile = &mut self.profiles.borrow_mut()[code.jit_id(cx) as usize - 1];
        match departure.reason {
            ExitReason::Speculation { revision } if is_ready => profile.note_failure(pc, revision),
            ExitReason::LoopEntry => profile.has_mixed_loop_entry = true,
            _ => {}
        }
        if is_live {
            self.note_setback(cx, root, reason);
        }
        Ok(Resume::Study(frame, pc))
    }

    fn note_setback(&self, vm: &Vm, code: Code<'_>, reason: DeoptReason) {
        let mut tables = self.tables.borrow_mut();
        let history = &mut tables.function(vm, code).history;
        if reason == DeoptReason::Speculation {
            history.failures += 1;
        } else if history.unreached_exits < MAX_UNREACHED_EXITS {
            history.unreached_exits += 1;
            return;
        } else {
            history.outgrown += 1;
        }
        // The lazy tier gets time to learn what else has changed.
        self.restart_countdown(vm, code, (history.failures + history.outgrown / 2).saturating_sub(1));
        (history.has_hot_loop, history.studies) = (false, 0);
        tables.discard_optimized(vm, code);
    }

    fn log(&self, vm: &Vm, root: Code<'_>, code: Code<'_>, departure: &Departure, reason: DeoptReason) {
        let mut tables = self.tables.borrow_mut();
        tables.stats.deopts += 1;
        let (deopts, unit) = (&mut tables.function(vm, root).history.deopts, code.unit(vm));
        let source_offset = unit.position_at(departure.pc).offset;
        if let Some(known) =
            deopts.iter_mut().find(|known| (known.reason, known.source_offset) == (reason, source_offset))
        {
            known.count = known.count.saturating_add(1);
        } else if deopts.len() < MAX_LOGGED_DEOPTS {
            let instruction = alloc::format!("{:?}", decode(vm, code, departure.pc).opcode());
            deopts.push(Deopt { reason, source_offset, instruction, count: 1 });
        }
    }

    /// Teaches the profile what a frame is about to do, and says whether that could be told yet.
    fn observe_at(&self, vm: &Vm, frame: Frame, code: Code<'_>, pc: u32) -> bool {
        let profile = &mut self.profiles.borrow_mut()[code.jit_id(vm) as usize - 1];
        profile.visit(pc);
        match observe(vm, frame, code, decode(vm, code, pc)) {
            Observed::Case(case) => profile.record(vm, pc, case),
            Observed::NotReady => return false,
            Observed::Nothing => {}
        }
        true
    }

    /// Runs a frame one instruction at a time, for its profile, up to the end of a turn or of the call.
    pub(super) fn study(&self, cx: &mut Scope<'_>, frame: Frame, mut pc: u32) -> Handoff {
        let code = cx.root(frame.code(cx)).expect("only a closure's frame is studied");
        for _ in 0..STUDY_LENGTH {
            self.observe_at(cx, frame, code, pc);
            match step(cx, frame, pc) {
                Stepped::To(next) if next > pc => pc = next,
                Stepped::To(header) => return Handoff::Interpret(frame, header),
                Stepped::Returned(bits) => return Handoff::Returned(frame, bits),
                Stepped::Pending => return Handoff::Pending,
            }
        }
        Handoff::Interpret(frame, pc)
    }

    /// With an emitter that does not serve the lazy tier, the profile comes from a sample of the runs.
    pub(super) fn sample(&self, cx: &mut Scope<'_>, frame: Frame, code: Code<'_>, pc: Option<u32>) -> Resume {
        let studies = {
            let mut tables = self.tables.borrow_mut();
            let history = &mut tables.function(cx, code).history;
            if history.declined.is_some() && code.turns_left(cx) > i32::MAX / 2 {
                code.reset_heat(cx, Code::COLDEST);
                return Handoff::Declined.into();
            }
            history.studies = history.studies.saturating_add(1);
            history.studies
        };
        let heat = if studies > FIRST_STUDIES { HEAT_BETWEEN_STUDIES } else { 0 };
        let is_due = match pc {
            Some(_) => self.count(cx, code, 0, 1 + heat).1,
            None => self.count(cx, code, 1 + heat / Code::HEAT_PER_CALL, 0).0,
        };
        let has_units = !self.tables.borrow_mut().function(cx, code).units.is_empty();
        code.reset_heat(cx, if has_units { -1 } else { heat - 1 });
        if is_due && studies > 1 {
            let resume = self
                .heat_up(cx, frame, code, pc)
                .or_else(|| Some(Resume::Run(frame, self.enter_optimized(cx, frame, code, pc)?)));
            if let Some(resume) = resume {
                return resume;
            }
        }
        match pc {
            Some(pc) => Resume::Study(frame, pc),
            None => {
                helpers::begin_frame(cx, frame).map_or_else(Resume::Done, |frame| Resume::Study(frame, 0))
            }
        }
    }
}

fn decode(vm: &Vm, code: Code<'_>, pc: u32) -> Instruction {
    Instruction::decode(&code.unit(vm).code()[pc as usize..]).expect("the unit was verified")
}

fn countdown(count: u32) -> i32 {
    count.try_into().unwrap_or(i32::MAX)
}
