//! Carries out the [policy](super::policy) of the optimising tier: compiles, installs, and learns when the code
//! is left. Every deoptimisation makes progress. A failed guard gives its instruction a new case or else a
//! fallback, and code that is reached is marked as such.

use ferrite_js_bytecode::Reg;
use ferrite_js_mir::{CodeId, Declined, Tier};
use ferrite_js_vm::helpers;
use ferrite_js_vm::{Closure, Code, Frame, Handoff, Result, Scope, Start, Vm};

use super::background::CompileJob;
use super::pace::Effort;
use super::policy::{self, Action, Counter, Transition};
use super::tables::{EXIT_BITS, FunctionRecord, MAX_UNITS, first_token};
use super::{DISTRUSTFUL_AFTER, Kept, Resume, Tiers, place_of};
use crate::analysis::decode;
use crate::ir::BYTES_PER_WEIGHT;
use crate::ir::ExitReason;
use crate::optimizer::{Compiled, Job, Output, Product, Request, build, rebuild_frames};
use crate::profile::Observed;
use crate::select::Departure;
use crate::settings::{Deopt, DeoptReason, Refusal};

/// After this many invalidations a function is left to the lazy tier.
const MAX_INVALIDATIONS: u32 = 12;
/// A heavier graph that has to be built again waits for the function's next turn, so that the script is not held twice.
const MAX_REBUILT_WEIGHT: usize = 6000;
const MAX_LOGGED_DEOPTS: usize = 16;
/// A path that none of this many samples took is taken to be rare.
const TELLING_SAMPLES: u32 = 16;

impl Tiers {
    /// Tells a function's policy of an event.
    pub(super) fn transition<T>(
        &self,
        vm: &Vm,
        code: Code<'_>,
        event: impl FnOnce(&mut Transition<'_>) -> T,
    ) -> T {
        let (mut tables, counters) =
            (self.tables.borrow_mut(), &mut [code.calls_left(vm), code.turns_left(vm)]);
        let (policy, settings) = (&mut tables.function(vm, code).policy, &self.settings);
        let result = event(&mut Transition { policy, counters, settings, takes_samples: self.has_lazy_tier });
        code.reset_countdown(vm, counters[Counter::Calls as usize], counters[Counter::Turns as usize]);
        result
    }

    pub(super) fn restart_countdown(&self, vm: &Vm, code: Code<'_>, setbacks: u32) {
        self.transition(vm, code, |function| function.restart(setbacks));
    }

    /// Counts calls or turns, and says whether they have run out.
    pub(super) fn count(&self, vm: &Vm, code: Code<'_>, counter: Counter, count: i32) -> bool {
        let mut left = [code.calls_left(vm), code.turns_left(vm)];
        left[counter as usize] = left[counter as usize].saturating_sub(count);
        code.reset_countdown(vm, left[Counter::Calls as usize], left[Counter::Turns as usize]);
        left[counter as usize] < 0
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

    /// The counter for `start` has run out. It gives a way into optimised code there.
    pub(super) fn heat_up(
        &self,
        cx: &mut Scope<'_>,
        frame: Frame,
        code: Code<'_>,
        start: Start,
    ) -> Option<Resume> {
        let (counter, place) = (Counter::of(start), place_of(start));
        let pc = place.filter(|_| counter == Counter::Turns);
        let [has_unit, has_entry] =
            [pc, None].map(|start| self.tables.borrow_mut().function(cx, code).units.contains_key(&start));
        let compiled = policy::Compiled { has_entry, has_unit };
        // Samples serve only the optimiser, so they wait too.
        let claim = self.tables.borrow_mut().function(cx, code).policy.claim();
        if !has_unit && !self.pace.allows(cx, Tier::Optimizing, self.settings.compile_percent, claim) {
            self.transition(cx, code, |function| function.on_deferred(counter));
            return None;
        }
        match self.transition(cx, code, |function| function.on_run_out(counter, compiled)) {
            Action::GoOn => return None,
            Action::Sample => return Some(Resume::Sample(frame, place.unwrap_or(0))),
            Action::Optimize => {}
        }
        let callee = cx.root(frame.callee(cx).as_object().and_then(|callee| Closure::of(cx, callee)))?;
        match if has_unit {
            self.collect_job(cx, code, pc)
        } else {
            self.optimize(cx, Some(callee), code, pc, true)
        } {
            Ok(true) => {
                self.transition(cx, code, |function| function.on_code_ready(counter));
                self.clear_dead_slots(cx, frame, code, place);
            }
            Ok(false) => self.transition(cx, code, |function| function.on_job_pending(counter)),
            Err(refusal) => self.note_refusal(cx, code, refusal),
        }
        // A variadic function's prologue cannot be run twice, and a coroutine cannot be restored twice.
        if pc.is_none() && (code.is_variadic(cx) || place.is_some()) {
            return None;
        }
        Some(Resume::Run(frame, self.enter_optimized(cx, frame, code, pc)?))
    }

    /// Optimised code leaves most of its slots as they are, and so would keep for ever what the tiers below put there.
    fn clear_dead_slots(&self, vm: &Vm, frame: Frame, code: Code<'_>, pc: Option<u32>) {
        let has_new_code = core::mem::take(&mut self.tables.borrow_mut().function(vm, code).has_new_code);
        if !has_new_code {
            return;
        }
        let analysis = self.profiles.borrow()[code.jit_id(vm) as usize - 1].analysis(code.unit(vm));
        let arguments = if pc.is_some() { 0 } else { frame.argument_count(vm) };
        let first = Frame::HEADER_SIZE / 8 + code.parameter_count(vm).max(arguments);
        let (live, end) = (analysis.live_at(pc.unwrap_or(0)), code.frame_size(vm) / 8);
        let is_live =
            |slot: u32| slot < first || (slot < end && pc.is_some() && live.contains(Reg(slot as u16)));
        // SAFETY: it is the innermost frame, and its code writes each of the other slots before reading it.
        unsafe { helpers::clear_slots(vm, frame, end.max(first), is_live) };
    }

    pub(super) fn note_refusal(&self, vm: &Vm, code: Code<'_>, refusal: Refusal) {
        if let Refusal::Emitter(declined) = refusal {
            self.make_room(vm, declined);
        }
        self.tables.borrow_mut().discard_optimized(vm, code);
        self.tables.borrow_mut().function(vm, code).history.declined = Some(refusal);
        self.transition(vm, code, |function| match refusal {
            Refusal::Interrupted => function.restart(0),
            Refusal::OutOfResources | Refusal::Emitter(Declined::CodeSpaceFull) => function.on_refusal(true),
            _ => function.on_refusal(false),
        });
    }

    /// Compiles the code that starts at `pc`, and says whether it is ready or has been handed to a worker. Unless the
    /// caller `may_wait`, it is all done now.
    pub(super) fn optimize(
        &self,
        cx: &mut Scope<'_>,
        callee: Option<Closure<'_>>,
        code: Code<'_>,
        pc: Option<u32>,
        may_wait: bool,
    ) -> core::result::Result<bool, Refusal> {
        self.timed(cx, |cx| {
            let mut may_inline = true;
            loop {
                let result =
                    self.prepare(cx, callee, code, pc, may_inline, may_wait).and_then(|(unit, mut job)| {
                        let (mut tables, weight) = (self.tables.borrow_mut(), job.graph.weight());
                        if may_wait && tables.worker.is_some() {
                            job.assembler = tables.emitter.assembler();
                            let (job, mailbox) = CompileJob::new(job);
                            tables.worker.as_mut().expect("there is a worker")(job);
                            tables.units[unit].mailbox = Some(mailbox);
                            tables.resize_unit(unit, weight * BYTES_PER_WEIGHT);
                            return Ok(false);
                        }
                        tables.working_bytes = tables.working_bytes.max(weight * BYTES_PER_WEIGHT);
                        drop(tables);
                        self.pace.spend(Effort::Finishing, weight);
                        let compiled = job.run(&|| cx.is_interrupt_due())?;
                        self.install_unit(cx, code, pc, unit, compiled).map(|()| true)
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
        callee: Option<Closure<'_>>,
        code: Code<'_>,
        pc: Option<u32>,
        may_inline: bool,
        may_wait: bool,
    ) -> core::result::Result<(usize, Job), Refusal> {
        if !self.can_trace() {
            return Err(Refusal::OutOfResources);
        }
        // Building can itself change what it relies on, by making a lazy property or by giving up on a constant.
        for _ in 0..3 {
            let (invalidations, is_conservative, compiles_everything, is_provisional) = {
                let mut tables = self.tables.borrow_mut();
                let FunctionRecord { invalidations, policy, .. } = &*tables.function(cx, code);
                (*invalidations, policy.is_conservative(), policy.compiles_everything(), policy.is_early())
            };
            if invalidations > MAX_INVALIDATIONS {
                break;
            }
            let (cx, profiles) = (&mut cx.nested(), self.profiles.borrow());
            let request = Request {
                code: cx.root(code),
                pc,
                callee: cx.root(callee),
                profiles: self.all_profiles(&profiles),
                most_weight: self.most_weight(cx),
                // The graph itself is dropped; the emitter keeps its part.
                reusable_bytes: self.tables.borrow().working_bytes / 4,
                trusts_globals: invalidations < DISTRUSTFUL_AFTER,
                may_inline: may_inline && !is_conservative,
                is_conservative,
                is_provisional,
                compiles_everything,
                telling_samples: TELLING_SAMPLES.min(self.settings.optimize_after_calls.max(1)),
                stress_seed: self
                    .settings
                    .deopt_seed
                    .map(|seed| seed ^ self.tables.borrow().stats.optimized_functions),
            };
            let built = helpers::without_collecting(cx, |cx| Ok(build(cx, request)));
            let Output { mut graph, dependencies, has_cold_callee } =
                built.unwrap_or(Err(Refusal::OutOfResources))?;
            self.pace.spend(Effort::Building, graph.weight());
            if pc.is_none() {
                self.tables.borrow_mut().function(cx, code).policy.note_entry_built(has_cold_callee);
            }
            if dependencies.watchpoints.iter().all(|watchpoint| watchpoint.is_valid(cx)) {
                let unit = self
                    .register(cx, code, Kept::Optimized, &dependencies)
                    .then(|| self.tables.borrow_mut().add_unit(cx, code, pc));
                let dump = self.settings.shows_ir().then(|| {
                    dependencies
                        .intrinsics
                        .iter()
                        .map(|intrinsic| alloc::format!("inlined {intrinsic}\n"))
                        .collect()
                });
                let unit = unit.flatten().ok_or(Refusal::OutOfResources)?;
                graph.shared_for =
                    self.tables.borrow().is_for_sharing.then(|| ferrite_js_vm::Handle::offset(code));
                let first_token = first_token(unit + graph.shared_for.map_or(0, |_| MAX_UNITS));
                return Ok((unit, Job { graph, first_token, dump, assembler: None }));
            } else if graph.weight() > MAX_REBUILT_WEIGHT && may_wait {
                return Err(Refusal::Interrupted);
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
        self.timed(cx, |cx| self.install_unit(cx, code, pc, unit, compiled?)).map(|()| true)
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
        } else if matches!(&compiled.code, Product::MachineIr(function) if !self.can_emit(function)) {
            return Err(Refusal::OutOfResources);
        }
        let mut tables = self.tables.borrow_mut();
        let emitted = match compiled.code {
            Product::MachineIr(function) => tables.emitter.emit(&function, None),
            Product::Assembled(assembled) => tables.emitter.install(assembled),
        };
        let emitted = emitted.map_err(Refusal::Emitter)?;
        tables.resize_unit(unit, compiled.departures.iter().map(Departure::size).sum());
        let record = &mut tables.units[unit];
        (record.code, record.mailbox) = (Some(emitted), None);
        (record.departures, record.frame_size) = (compiled.departures.into(), compiled.frame_size);
        tables.publish_entry(cx, code);
        tables.stats.optimized_functions += 1;
        let function = tables.function(cx, code);
        function.policy.note_installed();
        (function.history.declined, function.has_new_code) = (None, true);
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
        let shared = self.shared_unit(unit);
        let own = shared.is_none().then(|| {
            let unit = &self.tables.borrow().units[unit];
            (unit.departures.clone(), unit.frame_size, unit.is_live)
        });
        let (departure, frame_size, is_live) = match (&own, shared) {
            (Some((departures, frame_size, is_live)), _) => (&departures[exit], *frame_size, *is_live),
            (None, shared) => {
                shared.map(|unit| (&unit.departures[exit], unit.frame_size, false)).expect("it is either")
            }
        };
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
                self.tables.borrow_mut().discard_optimized(cx, root);
                self.transition(cx, root, |function| function.on_provisional_end());
                return Ok(Handoff::Interpret(frame, pc).into());
            }
            ExitReason::Speculation { .. } | ExitReason::LoopEntry | ExitReason::OtherClosure => {
                DeoptReason::Speculation
            }
            ExitReason::Isolation if !helpers::is_overdrawn(cx) => DeoptReason::Speculation,
            ExitReason::Unreached => DeoptReason::Unreached,
            ExitReason::Invalidated | ExitReason::InvalidatedByStep => DeoptReason::Invalidated,
            _ => DeoptReason::Interrupted,
        };
        let has_missed = matches!(reason, DeoptReason::Speculation | DeoptReason::Unreached);
        if shared.is_some() {
            self.note_shared_exit(cx, root, has_missed);
            return Ok(Handoff::Interpret(frame, pc).into());
        }
        self.log(cx, root, code, departure, reason);
        // An inlined function may have had only the snapshot's profile so far.
        if !has_missed || !self.admit(cx, code) {
            return Ok(Handoff::Interpret(frame, pc).into());
        }
        let is_ready = !matches!(self.observe_at(cx, frame, code, pc), Observed::NotReady);
        let profile = &mut self.profiles.borrow_mut()[code.jit_id(cx) as usize - 1];
        match departure.reason {
            ExitReason::Speculation { revision } if is_ready => profile.note_failure(pc, revision),
            ExitReason::Isolation => profile.defies_isolation = true,
            ExitReason::LoopEntry => profile.has_mixed_loop_entry = true,
            _ => {}
        }
        if is_live && self.transition(cx, root, |function| function.on_setback(reason)) {
            let mut tables = self.tables.borrow_mut();
            tables.function(cx, root).samples = 0;
            tables.discard_optimized(cx, root);
        }
        Ok(Resume::Profile(frame, pc))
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
            let instruction = alloc::format!("{:?}", decode(unit, departure.pc).opcode());
            deopts.push(Deopt { reason, source_offset, instruction, count: 1 });
        }
    }
}
