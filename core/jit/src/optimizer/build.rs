//! Drives the lowering over a whole function, in the order of its bytecode.
//!
//! Paths wait at the instruction that they have reached until every path that can join them has come.
//! An instruction's cases become a chain of guards. What fails them all leaves, and so does what reaches
//! an instruction that has never run.

use alloc::collections::BTreeMap;
use alloc::vec::Vec;
use core::cell::Cell;
use core::cmp::Reverse;

use ferrite_js_bytecode::{Instruction, Reg};
use ferrite_js_mir::{Access, BinaryOp, Comparison, Tier};
use ferrite_js_vm::{Closure, Code, Scope, global_heap, helpers};

use super::loops::Plan;
use crate::Map;
use crate::analysis::Loop;
use crate::feedback::Record;
use crate::ir::{BYTES_PER_WEIGHT, SLACK};
use crate::ir::{ExitReason, Graph, Node, Op, Place, Terminator, Test};
use crate::lower::{Dependencies, Failure, Lowering, Next, Operand, Path, State, Unlowered};
use crate::profile::{Frequency, Profile, Profiles, Site};
use crate::regions::Region;
use crate::settings::Refusal;

/// Limits on one compilation, which bound its time and memory.
const MAX_BYTECODE: usize = 60_000;
const MAX_REGISTERS: u32 = 512;
const MAX_WEIGHT: usize = 400_000;
const MAX_STEPS: usize = 60_000;
const STEPS_BETWEEN_POLLS: usize = 512;
/// So many slots in the state of a path weigh as much as one node.
const SLOTS_PER_WEIGHT: usize = 4;

/// What to compile.
#[derive(Clone, Copy)]
pub struct Request<'a, 's> {
    pub code: Code<'s>,
    /// `None` for the function's entry.
    pub pc: Option<u32>,
    /// One of the function's closures, if any is known.
    pub callee: Option<Closure<'s>>,
    pub profiles: Profiles<'a>,
    /// The most that the graph may [weigh](Graph::weight).
    pub most_weight: usize,
    /// How much of the space for compiling earlier graphs is held still, to be used again.
    pub reusable_bytes: usize,
    /// With fewer samples than this, it says nothing that a path has none.
    pub telling_samples: u32,
    pub trusts_globals: bool,
    pub may_inline: bool,
    /// No guard may leave.
    pub is_conservative: bool,
    /// Code that has never run is compiled too.
    pub compiles_everything: bool,
    /// It has had few calls, so the code counts them: what it calls may not have a profile yet.
    pub is_provisional: bool,
    /// Seeds the choice of instructions before which the code now and then leaves for no reason.
    pub stress_seed: Option<u64>,
}

pub struct Output<'s> {
    pub graph: Graph,
    pub dependencies: Dependencies<'s>,
    pub has_cold_callee: bool,
}

pub type Built<T = ()> = Result<T, Refusal>;

/// Where a path that leaves a loop or a function goes. A result is in the frame's first slot.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Destination {
    At(u32),
    Return,
}

/// The paths within one loop's body, or one function.
pub struct Worklist<'s> {
    /// A path that jumps back to a loop that was entered in its middle waits until the loop's end.
    waiting: BTreeMap<(u32, Option<Reverse<u32>>), Vec<Path<'s>>>,
    within: Option<Loop>,
    pub leaving: Vec<(Destination, Path<'s>)>,
}

/// What has been spent on code that is still in the graph.
#[derive(Clone, Copy, Default)]
pub struct Spent {
    pub inlined_bytes: usize,
    pub duplicated_nodes: usize,
    pub loops: usize,
    /// The weight of that code, when this was last brought up to date.
    weight: usize,
}

pub struct Builder<'a, 's> {
    pub lower: Lowering<'a, 's>,
    pub request: Request<'a, 's>,
    pub plans: Map<(u32, u32, u32), Plan>,
    /// The functions whose frames are on the stack, outermost first.
    pub callers: Vec<Code<'s>>,
    pub loop_depth: u32,
    pub spent: Spent,
    /// Some callee could not be inlined for lack of a profile.
    pub has_cold_callee: bool,
    /// How often the current function runs, for each run of the outermost.
    pub frequency: Frequency,
    /// The part of the current instruction's runs that the current case has.
    pub case_share: f32,
    /// The weight of the attempts at loops that were thrown away.
    dropped_weight: usize,
    steps: usize,
    /// The global heap has been found to have room for compiling a graph of this weight.
    probed_weight: Cell<usize>,
}

/// Nothing may be collected while this runs.
pub fn build<'a, 's>(cx: &'a mut Scope<'s>, request: Request<'a, 's>) -> Built<Output<'s>> {
    let code = request.code;
    if code.unit(cx).code().len() > MAX_BYTECODE || code.frame_size(cx) / 8 > MAX_REGISTERS {
        return Err(Refusal::TooLarge);
    }
    let analysis = request.profiles.of(cx, code).expect("it has a profile").analysis(code.unit(cx));
    let lower = Lowering::new(cx, Tier::Optimizing, code, analysis, request.trusts_globals, Graph::default());
    let (plans, spent) = (Map::default(), Spent::default());
    let mut builder = Builder {
        lower,
        request,
        plans,
        callers: alloc::vec![code],
        loop_depth: 0,
        spent,
        has_cold_callee: false,
        frequency: Frequency::UNKNOWN,
        case_share: 1.0,
        dropped_weight: 0,
        steps: 0,
        probed_weight: Cell::new(0),
    };
    let starts = builder.start();
    builder.run(starts, None)?;
    let Builder { lower, has_cold_callee, .. } = builder;
    Ok(Output { graph: lower.graph, dependencies: lower.dependencies, has_cold_callee })
}

impl<'a, 's> Builder<'a, 's> {
    pub fn live_weight(&self) -> usize {
        self.lower.graph.weight() - self.dropped_weight
    }

    pub fn spent_so_far(&self) -> Spent {
        Spent { weight: self.live_weight(), ..self.spent }
    }

    pub fn roll_back_to(&mut self, earlier: Spent) {
        (self.spent, self.dropped_weight) = (earlier, self.lower.graph.weight() - earlier.weight);
    }

    pub fn profile_of(&self, code: Code<'_>) -> Option<&'a Profile> {
        self.request.profiles.of(self.lower.cx, code)
    }

    pub fn profile(&self) -> &'a Profile {
        self.profile_of(self.lower.frame.code).expect("only a function with a profile is compiled")
    }

    pub fn is_reachable(&self, pc: u32) -> bool {
        self.request.compiles_everything || self.profile().has_visited(pc)
    }

    pub fn take_path(&mut self) -> Path<'s> {
        Path { block: self.lower.block, state: core::mem::take(&mut self.lower.state) }
    }

    pub fn resume(&mut self, path: Path<'s>) {
        (self.lower.block, self.lower.state) = (path.block, path.state);
    }

    /// Follows paths, each from its offset, through the current function or through one turn of a loop in it.
    pub fn run(
        &mut self,
        starts: Vec<(u32, Path<'s>)>,
        within: Option<Loop>,
    ) -> Built<Vec<(Destination, Path<'s>)>> {
        if !helpers::has_native_stack_to_compile(self.lower.cx) {
            return Err(Refusal::OutOfResources);
        }
        let waiting = starts.into_iter().map(|(pc, path)| ((pc, None), alloc::vec![path])).collect();
        let mut work = Worklist { waiting, within, leaving: Vec::new() };
        while let Some(((position, header), paths)) = work.waiting.pop_first() {
            let pc = header.map_or(position, |header| header.0);
            if self.steps % STEPS_BETWEEN_POLLS + paths.len() >= STEPS_BETWEEN_POLLS
                && self.lower.cx.is_interrupt_due()
            {
                return Err(Refusal::Interrupted);
            }
            self.steps += paths.len();
            self.check_size(work.waiting.len() + paths.len(), &paths[0].state)?;
            for (index, path) in self.gather(pc, paths).into_iter().enumerate() {
                let before = self.lower.graph.node_count();
                self.resume(path);
                self.go_on(pc, &mut work)?;
                self.spent.duplicated_nodes +=
                    if index > 0 { self.lower.graph.node_count() - before } else { 0 };
            }
        }
        Ok(work.leaving)
    }

    /// Refuses to go on if there is no room for `path_count` paths with states like this one. Each block keeps
    /// some trace of what is live in it, too.
    fn check_size(&self, path_count: usize, state: &State<'_>) -> Built {
        let graph = &self.lower.graph;
        let slots = state.slots.len() * (path_count + graph.block_count() / 16);
        let (weight, most) =
            (graph.weight() + slots / SLOTS_PER_WEIGHT, self.request.most_weight.min(MAX_WEIGHT));
        if weight > most || self.steps > MAX_STEPS {
            return Err(Refusal::TooLarge);
        } else if weight >= self.probed_weight.get() {
            self.probed_weight.set(most.min(weight + weight / 4 + 64));
            // The graph so far has its memory already, which is over an eighth of what compiling it takes.
            let held = self.request.reusable_bytes + graph.weight() * BYTES_PER_WEIGHT / 8;
            let bytes = (self.probed_weight.get() * BYTES_PER_WEIGHT).saturating_sub(held);
            global_heap::probe(bytes + SLACK).map_err(|_| Refusal::OutOfResources)?;
        }
        Ok(())
    }

    fn go_on(&mut self, pc: u32, work: &mut Worklist<'s>) -> Built {
        let new_loop =
            self.lower.frame.analysis.loop_at(pc).filter(|_| work.within.is_none_or(|own| own.header != pc));
        if !self.is_reachable(pc) {
            self.leave(pc, ExitReason::Unreached);
        } else if let Some(new_loop) = new_loop {
            for (destination, path) in self.build_loop(new_loop)? {
                match destination {
                    Destination::At(target) => self.enqueue(work, new_loop.last, target, path),
                    Destination::Return => work.leaving.push((destination, path)),
                }
            }
        } else {
            self.instruction(pc, work)?;
        }
        Ok(())
    }

    fn leave(&mut self, pc: u32, reason: ExitReason) {
        let block = self.lower.block;
        self.lower.graph[block].is_cold = self.lower.graph[block].nodes.is_empty();
        self.lower.leave(pc, reason);
    }

    /// Sends a path from the instruction at `pc` to `target`.
    pub fn jump(&mut self, work: &mut Worklist<'s>, pc: u32, target: u32, mut path: Path<'s>) {
        if target <= pc {
            path.state.unpaid_fuel += helpers::back_edge_cost(pc - target);
        }
        self.enqueue(work, pc, target, path);
    }

    fn enqueue(&mut self, work: &mut Worklist<'s>, pc: u32, target: u32, path: Path<'s>) {
        if work.within.is_some_and(|own| target <= own.header || target > own.last) {
            return work.leaving.push((Destination::At(target), path));
        }
        let key = match self.lower.frame.analysis.loop_at(target).filter(|_| target <= pc) {
            Some(outer) => (outer.last, Some(Reverse(target))),
            None => (target, None),
        };
        work.waiting.entry(key).or_default().push(path);
    }

    fn instruction(&mut self, pc: u32, work: &mut Worklist<'s>) -> Built {
        let profile = self.profile();
        let site = profile.site(pc);
        let mut cases = heapless::Vec::<_, { Profile::MAX_CASES }>::new();
        match site {
            Some(site) => {
                let cx = &*self.lower.cx;
                cases.extend(
                    site.cases_to_try(cx).map(|(case, share)| (case.map(|case| case.rooted(cx)), share)),
                );
            }
            None => cases.extend([(None, 1.0)]),
        }
        let reason = ExitReason::Speculation { revision: site.map_or(0, |site| site.revision) };
        let mut has_fallback = self.request.is_conservative
            || !profile.has_visited(pc)
            || site.is_some_and(|site: &Site| site.needs_fallback);
        let may_isolate = !self.request.is_conservative
            && !profile.defies_isolation
            && site.is_none_or(|site| !site.defies_isolation);
        let instruction = self.lower.move_to(pc);
        self.lower.current.may_isolate = may_isolate;
        self.add_stress(pc);
        let mut has_inline_code = false;
        for (index, &(case, share)) in cases.iter().enumerate() {
            self.case_share = share;
            let later = &cases[index + 1..];
            let has_next_case = has_fallback || !later.is_empty();
            let needs_object =
                !has_fallback && later.iter().all(|(later, _)| later.is_some_and(Record::needs_object));
            let before = has_next_case.then(|| self.lower.state.clone());
            self.lower.on_failure(Failure {
                reason,
                has_next_case,
                next_block: None,
                has_fallback,
                needs_object,
            });
            let lowered = self.lower.specialize(instruction, case);
            let mut next_block = self.lower.current.failure.next_block;
            match lowered {
                Ok(next) => {
                    has_inline_code = true;
                    self.follow(next, work)?;
                }
                Err(Unlowered::Stopped(_)) => return Err(Refusal::OutOfResources),
                Err(unlowered) => {
                    has_fallback |= !matches!(unlowered, Unlowered::Impossible);
                    self.release_side_paths(work);
                    if let Some(target) = next_block {
                        self.lower.graph.finish(self.lower.block, Terminator::Jump(target, Vec::new()));
                    }
                    next_block.get_or_insert(self.lower.block);
                }
            }
            let Some(block) = next_block else { return Ok(()) };
            let state = before.unwrap_or_else(|| core::mem::take(&mut self.lower.state));
            self.resume(Path { block, state });
            self.lower.move_to(pc);
            self.lower.current.may_isolate = may_isolate;
        }
        self.fall_back(instruction, has_fallback.then_some(has_inline_code), reason, work)
    }

    /// After the last case. At a site with a fallback, `is_rare` says whether any case had code.
    fn fall_back(
        &mut self,
        instruction: Instruction,
        is_rare: Option<bool>,
        reason: ExitReason,
        work: &mut Worklist<'s>,
    ) -> Built {
        let Some(is_rare) = is_rare else {
            self.leave(self.lower.current.pc, reason);
            return Ok(());
        };
        self.lower.graph[self.lower.block].is_cold |= is_rare;
        let next = self.lower.generic(instruction);
        self.follow(next, work)
    }

    fn release_side_paths(&mut self, work: &mut Worklist<'s>) {
        for (target, path) in core::mem::take(&mut self.lower.side_paths) {
            self.jump(work, self.lower.current.pc, target, path);
        }
    }

    fn follow(&mut self, next: Next<'s>, work: &mut Worklist<'s>) -> Built {
        self.release_side_paths(work);
        let (pc, next_pc) = (self.lower.current.pc, self.lower.current.next_pc);
        let target = match next {
            Next::To(target) => target,
            Next::Branch { test, flag, if_true, if_false } => {
                self.branch(test, flag, [if_true, if_false], work)
            }
            Next::Switch { index, targets } => {
                self.check_size(targets.len(), &self.lower.state)?;
                self.switch(index, &targets, work);
                return Ok(());
            }
            Next::Return(value) if self.lower.frame.inlined.is_none() => {
                self.lower.return_value(value);
                return Ok(());
            }
            Next::Return(value) => {
                self.lower.write(Reg(0), value);
                work.leaving.push((Destination::Return, self.take_path()));
                return Ok(());
            }
            Next::Call(site) => {
                let paths = self.call(&site)?;
                paths.into_iter().for_each(|path| self.jump(work, pc, next_pc, path));
                return Ok(());
            }
            Next::Ended => return Ok(()),
        };
        let path = self.take_path();
        self.jump(work, pc, target, path);
        Ok(())
    }

    /// Sends one side of a branch on its way, and gives the target of the other.
    fn branch(
        &mut self,
        test: Test,
        flag: Option<(Operand, bool)>,
        [if_true, if_false]: [u32; 2],
        work: &mut Worklist<'s>,
    ) -> u32 {
        let holds = !self.is_reachable(if_false);
        let (test, near, far) =
            if holds { (test, if_true, if_false) } else { (test.holds_if(false), if_false, if_true) };
        let learn = |state: &mut State<'s>, holds: bool| {
            flag.inspect(|&(operand, truth)| state[operand].constant = Some((truth == holds).into()));
        };
        if self.is_reachable(far) {
            let mut path = self.lower.fork(test);
            for (block, target) in [(path.block, far), (self.lower.block, near)] {
                self.lower.graph[block].is_cold = self.is_rare_edge(target);
            }
            learn(&mut path.state, !holds);
            self.jump(work, self.lower.current.pc, far, path);
        } else {
            let exit = self.lower.exit_to(far, ExitReason::Unreached);
            self.lower.push(Op::Guard(test, exit));
        }
        learn(&mut self.lower.state, holds);
        near
    }

    /// Whether the current instruction has often been seen, and never to go to `target`. An edge that leads to a
    /// hot loop is not rare however seldom it is taken.
    fn is_rare_edge(&self, target: u32) -> bool {
        let (profile, pc) = (self.profile(), self.lower.current.pc);
        profile.samples_at(pc) >= self.request.telling_samples
            && profile.samples_at(target) == 0
            && self.lower.frame.analysis.loops_from(target).all(|later| profile.samples_at(later.header) == 0)
    }

    fn switch(&mut self, index: Node, targets: &[u32], work: &mut Worklist<'s>) {
        let (pc, source, unreached) = (self.lower.current.pc, self.take_path(), self.lower.graph.new_block());
        let mut table = Vec::new();
        for &target in targets {
            let block = if self.is_reachable(target) { self.lower.graph.new_block() } else { unreached };
            if block != unreached {
                self.jump(work, pc, target, Path { block, state: source.state.clone() });
            }
            table.push(block);
        }
        let has_unreached = table.contains(&unreached);
        self.lower.graph.finish(source.block, Terminator::Switch(index, table));
        if has_unreached {
            self.resume(Path { block: unreached, state: source.state });
            self.leave(pc, ExitReason::Unreached);
        }
    }

    /// For tests: before some instructions, leaves on every eighth pass.
    fn add_stress(&mut self, pc: u32) {
        let Some(seed) = &mut self.request.stress_seed else { return };
        *seed = seed.wrapping_mul(0x5851_F42D_4C95_7F2D).wrapping_add(1);
        if *seed >> 60 == 0 {
            let code = self.lower.embed(self.request.code);
            let count = self.lower.field(Access::I32, code, Code::TURNS_LEFT, Region::Volatile);
            let count = self.lower.binary(BinaryOp::Sub, count, 1);
            self.lower.push(Op::Store(
                Access::I32,
                Place::field(code, Code::TURNS_LEFT),
                Region::Volatile,
                count,
            ));
            let (test, exit) =
                (self.lower.test(Comparison::AnyBits, count, 7), self.lower.exit_to(pc, ExitReason::Bail));
            self.lower.push(Op::Guard(test, exit));
        }
    }
}
