//! The lazy tier's policy: basic-block versioning, one fragment at a time, as the program reaches it.
//!
//! A fragment's exits start as stubs. Taking one comes back here with the frame in hand, the next fragment
//! is compiled as the frame runs on, and the stub is linked to it.

use alloc::string::String;
use alloc::vec::Vec;

use ferrite_js_mir::{CodeId, Declined, Tier};
use ferrite_js_vm::helpers::{self, Stepped};
use ferrite_js_vm::{Code, Frame, Handoff, Result, Scope, Start};

use super::pace::Effort;
use super::tables::Stub;
use super::{DISTRUSTFUL_AFTER, Kept, Resume, Tiers};
use crate::context::{Choice, Context, choose_version};
use crate::ir::BYTES_PER_WEIGHT;
use crate::ir::ExitReason;
use crate::lazy::{Goal, Progress, Tracer, step};
use crate::lower::Lowering;

/// The bytecode instructions in one fragment, at most.
const MAX_INSTRUCTIONS: usize = 64;
/// What starting and linking a fragment costs, as weight.
const WEIGHT_OF_ANY_FRAGMENT: usize = 10;

/// A fragment and the tokens of its exits.
type Emitted = (CodeId, Vec<u32>);

impl Tiers {
    pub(super) fn enter_lazily(&self, cx: &mut Scope<'_>, frame: Frame, code: Code<'_>) -> Result<Resume> {
        if self.tables.borrow_mut().function(cx, code).lazy_entry.is_none() {
            let (_, emitted) = self.compile_fragment(cx, frame, code, None, None)?;
            let mut tables = self.tables.borrow_mut();
            tables.function(cx, code).lazy_entry = emitted.map(|(entry, _)| entry);
            tables.publish_entry(cx, code);
        }
        let entry = self.tables.borrow_mut().function(cx, code).lazy_entry;
        Ok(entry.map_or(Handoff::Declined.into(), |entry| Resume::Run(frame, entry)))
    }

    /// Takes an interpreted frame into the version at `pc` that knows most about it.
    pub(super) fn continue_lazily(
        &self,
        cx: &mut Scope<'_>,
        frame: Frame,
        code: Code<'_>,
        pc: u32,
    ) -> Result<Resume> {
        let mut tables = self.tables.borrow_mut();
        tables.stats.osr_entries += 1;
        let versions = tables.function(cx, code).versions.get(&pc).into_iter().flatten();
        let best = versions
            .filter(|(context, _)| context.holds_in(cx, frame))
            .max_by_key(|(context, _)| context.types().len());
        if let Some(&(_, version)) = best {
            return Ok(Resume::Run(frame, version));
        }
        tables.function(cx, code).entered_at.insert(pc);
        drop(tables);
        self.extend(
            cx,
            frame,
            code,
            &Goal { pc, context: Context::default(), attempt: 0, waits: u8::MAX },
            None,
        )
    }

    pub(super) fn take_stub(&self, cx: &mut Scope<'_>, frame: Frame, token: u32) -> Result<Resume> {
        let Stub { departure, source, waits, is_live } = {
            let mut tables = self.tables.borrow_mut();
            let (stub, taken) = (tables.stub(token).clone(), tables.stub(token));
            taken.waits = taken.waits.saturating_add(1);
            stub
        };
        let (pc, code) =
            (departure.pc, cx.root(frame.code(cx)).expect("compiled code runs in a closure's frame"));
        let interpret = Ok(Handoff::Interpret(frame, pc).into());
        helpers::stop_at(cx, frame, pc);
        let attempt = match departure.reason {
            ExitReason::InvalidatedByStep => {
                return Ok(Handoff::Interpret(frame, helpers::pc_after_step(cx)).into());
            }
            ExitReason::Limit => return Ok(Handoff::Pending.into()),
            _ if !is_live || !helpers::has_native_stack_to_compile(cx) => return interpret,
            ExitReason::Hot { is_call } => {
                let start = if is_call { Start::Call } else { Start::At(pc) };
                return self.heat_up(cx, frame, code, start).map_or(interpret, Ok);
            }
            ExitReason::Retry { attempt } => attempt,
            ExitReason::Continue => 0,
            _ => return interpret,
        };
        let mut goal = Goal { pc, context: departure.context, attempt, waits };
        if attempt == 0 {
            let mut tables = self.tables.borrow_mut();
            let versions = tables.function(cx, code).versions.get(&pc).map_or(&[][..], Vec::as_slice);
            match choose_version(versions.iter().map(|(context, _)| context), &goal.context) {
                Choice::Compile(context) => goal.context = context,
                Choice::Reuse(index) => {
                    // If the interpreter's path brought the frame here, a number may be held in another form.
                    let (target, may_run) = (versions[index].1, versions[index].0.holds_in(cx, frame));
                    tables.emitter.link(source, token, target);
                    return if may_run { Ok(Resume::Run(frame, target)) } else { interpret };
                }
            }
        }
        self.extend(cx, frame, code, &goal, Some((source, token)))
    }

    /// Compiles the fragment for `goal`, and goes on from wherever that has taken the frame.
    fn extend(
        &self,
        cx: &mut Scope<'_>,
        frame: Frame,
        code: Code<'_>,
        goal: &Goal,
        from: Option<(CodeId, u32)>,
    ) -> Result<Resume> {
        let (progress, emitted) = self.compile_fragment(cx, frame, code, Some(goal), from)?;
        let pc = match progress {
            Progress::NotReady => return Ok(Handoff::Interpret(frame, goal.pc).into()),
            Progress::Before(pc) => step(cx, &self.profiles, frame, pc),
            Progress::After(stepped) => stepped,
        };
        let pc = match pc {
            Stepped::To(pc) => pc,
            Stepped::Returned(bits) => return Ok(Handoff::Returned(frame, bits).into()),
            Stepped::Pending => return Ok(Handoff::Pending.into()),
        };
        let mut tables = self.tables.borrow_mut();
        let leads_there = |token: &u32| {
            let departure = &tables.stub(*token).departure;
            (departure.reason, departure.pc) == (ExitReason::Continue, pc)
        };
        let token = emitted.into_iter().flat_map(|(_, tokens)| tokens).rfind(leads_there);
        // A stub that the call just made has taken meanwhile may be linked already, but then it has a version.
        Ok(token.map_or(Handoff::Interpret(frame, pc).into(), |token| Resume::Stub(frame, token)))
    }

    /// With no `goal`, it compiles the function's entry.
    fn compile_fragment(
        &self,
        cx: &mut Scope<'_>,
        frame: Frame,
        code: Code<'_>,
        goal: Option<&Goal>,
        from: Option<(CodeId, u32)>,
    ) -> Result<(Progress, Option<Emitted>)> {
        if !self.can_trace() {
            self.give_up_fragment(cx, code, Declined::Unsupported);
            return Ok((Progress::NotReady, None));
        }
        self.timed(cx, |cx| {
            let (index, cx) = (code.jit_id(cx) as usize - 1, &mut cx.nested());
            let (code, analysis) = (cx.root(code), self.profiles.borrow()[index].analysis(code.unit(cx)));
            let (invalidations, epoch, budget) = {
                let function = &self.tables.borrow().functions[index];
                (
                    function.invalidations,
                    function.epoch,
                    MAX_INSTRUCTIONS >> (3 * function.complex_fragments.min(2)),
                )
            };
            let mut tracer = Tracer {
                lower: Lowering::new(
                    cx,
                    Tier::Lazy,
                    code,
                    analysis,
                    invalidations < DISTRUSTFUL_AFTER,
                    self.spare_graph.take(),
                ),
                frame,
                profiles: &self.profiles,
                is_compiled: &|pc| self.tables.borrow().functions[index].compiled_joins.contains(&pc),
                counts: self.optimizes,
                joins: Vec::new(),
            };
            let progress = match goal {
                Some(goal) => tracer.trace(goal, budget)?,
                None => {
                    tracer.entry();
                    Progress::Before(0)
                }
            };
            let Tracer { lower: Lowering { graph, dependencies, .. }, joins, .. } = tracer;
            debug_assert_eq!(graph.verify(), Ok(()), "{graph}");
            self.pace.spend(Effort::Fragment, graph.weight() + WEIGHT_OF_ANY_FRAGMENT);
            let is_wanted = !matches!(progress, Progress::NotReady)
                && self.tables.borrow().functions[index].epoch == epoch;
            if !is_wanted || !self.register(cx, code, Kept::Lazy, &dependencies) {
                return Ok((progress, None));
            }
            let emitted = match self.can_take(cx, graph.weight() * BYTES_PER_WEIGHT) {
                true => self.tables.borrow_mut().emit_fragment(cx, code, &graph, from),
                false => Err(Declined::CodeSpaceFull),
            };
            let Ok(emitted) = emitted.inspect_err(|&declined| self.give_up_fragment(cx, code, declined))
            else {
                return Ok((progress, None));
            };
            let mut ir = String::new();
            {
                let mut tables = self.tables.borrow_mut();
                let function = &mut tables.functions[index];
                function.compiled_joins.extend(joins);
                if let Some(goal) = goal.filter(|goal| goal.attempt == 0) {
                    function.versions.entry(goal.pc).or_default().push((goal.context.clone(), emitted.0));
                }
                if self.settings.shows_ir() {
                    ir = alloc::format!("{graph}{}", tables.machine_ir);
                }
            }
            self.spare_graph.set(graph);
            self.announce(cx, code, emitted.0, Tier::Lazy, goal.map(|goal| goal.pc), &ir);
            Ok((progress, Some(emitted)))
        })
    }

    /// A fragment that needs too many registers is tried again shorter.
    fn give_up_fragment(&self, vm: &ferrite_js_vm::Vm, code: Code<'_>, declined: Declined) {
        self.make_room(vm, declined);
        let mut tables = self.tables.borrow_mut();
        let function = tables.function(vm, code);
        function.complex_fragments += u32::from(declined == Declined::TooComplex);
        if declined != Declined::TooComplex || function.complex_fragments > 2 {
            tables.discard(vm, code);
            code.reset_heat(vm, Code::COLDEST);
        }
    }
}
