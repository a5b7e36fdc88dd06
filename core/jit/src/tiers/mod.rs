//! Moves frames between the interpreter and the two compilers' code.
//!
//! Compiled code comes back here whenever it takes an exit that is not linked. Compiling allocates and
//! stepping runs scripts, so either may collect, invalidate or come back here: the tables are never
//! borrowed across them.

mod background;
mod budget;
mod control;
mod fragments;
mod optimized;
mod pace;
mod policy;
#[cfg(feature = "regexp")]
mod regexps;
mod sampling;
mod sealing;
mod shared;
mod tables;

use alloc::boxed::Box;
use alloc::string::String;
use alloc::vec::Vec;
use core::cell::{Cell, RefCell};
use core::ops::Range;

use ferrite_js_arena::sync::Arc;
use ferrite_js_mir::{CodeId, Declined, EXITED, Emitter, Runner, Tier};
use ferrite_js_vm::{Code, Frame, Handle, Handoff, Jit, Result, Scope, Start, Value, Vector, Vm, helpers};

pub use background::CompileJob;
pub use shared::Shared;

use crate::lower::{Dependencies, is_small_coroutine};
use crate::profile::Profile;
use crate::runtime::{TOKEN_CALL, TOKEN_PENDING};
use crate::settings::{JitSettings, JitTier};
use pace::{Claim, Pace};
use policy::Counter;
use tables::{Tables, split_token};

/// Is told the name and the addresses of each piece of machine code.
pub type CodeListener = Box<dyn FnMut(&str, Range<usize>) + Send>;

/// The JIT's own memory grows with a function's size, so larger ones are only interpreted.
const MAX_FUNCTION_BYTES: usize = 1 << 20;
/// After this many invalidations a function stops treating globals as constants.
const DISTRUSTFUL_AFTER: u32 = 4;
/// A warm function that has to wait for compile time asks again after this many times its first heat.
const WAITS_WHEN_DEFERRED: i32 = 8;
/// Fuel says little of how long straight-line code takes. A function that has waited this often has lost about
/// what its fragments cost, and waits no longer.
const MAX_DEFERRALS: u8 = 3;

/// The JIT.
pub struct Tiers {
    tables: RefCell<Tables>,
    /// In the order of the functions' records.
    profiles: RefCell<Vec<Profile>>,
    #[cfg(feature = "regexp")]
    regexps: RefCell<regexps::Regexps>,
    /// The memory that they take, besides their code.
    regexp_bytes: Cell<usize>,
    /// What the engine's image has kept.
    shared: Option<Arc<Shared>>,
    pace: Pace,
    /// The last fragment's graph, whose memory serves for the next.
    spare_graph: Cell<crate::ir::Graph>,
    settings: JitSettings,
    has_lazy_tier: bool,
    optimizes: bool,
    /// How many runs of compiled code, or of the compilers, are on the native stack.
    depth: Cell<u32>,
}

/// The items of a function's `embedded`: for each tier, a vector of the cells that its code needs.
#[derive(Clone, Copy)]
enum Kept {
    Lazy,
    Optimized,
}

/// What to do next.
enum Resume {
    Run(Frame, CodeId),
    /// Act on the exit that was just taken.
    Exit,
    /// Compile what a stub of the lazy tier leads to.
    Stub(Frame, u32),
    /// Profile a frame from this instruction on.
    Profile(Frame, u32),
    /// The same, and count it as a sample.
    Sample(Frame, u32),
    Done(Handoff),
}

impl From<Handoff> for Resume {
    fn from(handoff: Handoff) -> Self {
        Self::Done(handoff)
    }
}

/// The code offset from which a frame goes on, unless its caller has only just written it.
fn place_of(start: Start) -> Option<u32> {
    match start {
        Start::Call | Start::Resumption => None,
        Start::At(pc) | Start::Restored(pc) => Some(pc),
    }
}

impl Tiers {
    /// Registers a JIT that compiles through `emitter`, in place of any other.
    pub fn install(vm: &mut Vm, emitter: Box<dyn Emitter>, settings: JitSettings) {
        let has_lazy_tier = emitter.serves(Tier::Lazy) && settings.highest_tier >= JitTier::Lazy;
        let optimizes = emitter.serves(Tier::Optimizing) && settings.highest_tier >= JitTier::Optimizing;
        let shared: Option<Arc<Shared>> =
            vm.shared_code().filter(|_| optimizes).and_then(|shared| Arc::clone(shared).downcast().ok());
        if let Some(shared) = shared.as_ref().filter(|shared| shared.stack_size > 0) {
            vm.enter(|cx| cx.prepare_stack(shared.stack_size));
        }
        let jit = Self {
            shared,
            tables: RefCell::new(Tables::new(emitter)),
            profiles: RefCell::default(),
            #[cfg(feature = "regexp")]
            regexps: RefCell::default(),
            regexp_bytes: Cell::new(0),
            pace: Pace::default(),
            spare_graph: Cell::default(),
            settings,
            has_lazy_tier,
            optimizes,
            depth: Cell::new(0),
        };
        vm.set_jit(
            (has_lazy_tier || optimizes).then(|| Box::new(jit) as Box<dyn Jit>),
            settings.lazy_threshold,
        );
    }

    /// The engine's JIT, if it has one.
    pub fn of(vm: &Vm) -> Option<&Self> {
        (vm.jit()? as &dyn core::any::Any).downcast_ref()
    }

    /// As `of`, for as long as a scope lasts.
    pub fn of_scope<'s>(cx: &Scope<'s>) -> Option<&'s Self> {
        (cx.registered_jit()? as &dyn core::any::Any).downcast_ref()
    }

    /// Gives a function its record and its profile, unless it has them or is too large.
    fn admit(&self, vm: &Vm, code: Code<'_>) -> bool {
        let is_small = code.unit(vm).code().len() <= MAX_FUNCTION_BYTES;
        if code.jit_id(vm) == 0 && is_small && self.has_room_for_records(vm, code) {
            let index = self.tables.borrow_mut().add_function(vm, code);
            let mut profiles = self.profiles.borrow_mut();
            let count = profiles.len().max(index + 1);
            profiles.resize_with(count, Profile::default);
            self.restart_countdown(vm, code, 0);
            if let Some((function, profile)) = self.inherited(vm, code) {
                profiles[index] = profile.clone();
                if function.awaits_optimizing {
                    self.transition(vm, code, |function| function.on_inherited());
                }
            }
            self.charge_memory(vm);
        }
        code.jit_id(vm) != 0
    }

    /// Whether to take on a function that has become warm. If not, it is offered again later.
    #[inline(never)]
    fn welcome(&self, vm: &Vm, code: Code<'_>) -> bool {
        let (pace, percent) = (&self.pace, self.settings.compile_percent);
        let is_proven = self.inherited(vm, code).is_some_and(|(function, _)| function.awaits_optimizing);
        let must_wait = self.has_lazy_tier
            && (code.deferrals(vm) < MAX_DEFERRALS || !pace.is_lasting(vm))
            && !pace.allows(vm, Tier::Lazy, percent, if is_proven { Claim::Proven } else { Claim::Ordinary });
        if must_wait || pace.is_too_early(vm, percent) {
            code.defer(vm, vm.initial_heat().max(Code::HEAT_PER_CALL).saturating_mul(WAITS_WHEN_DEFERRED));
        } else if !self.admit(vm, code) {
            code.reset_heat(vm, Code::COLDEST);
        }
        code.jit_id(vm) != 0
    }

    fn drive(&self, cx: &mut Scope<'_>, mut resume: Resume) -> Handoff {
        let handoff = loop {
            let cx = &mut cx.nested();
            let next = match resume {
                Resume::Run(frame, code) => Ok(match Self::execute(cx, frame, self.runner(code)) {
                    EXITED => Resume::Exit,
                    bits => Handoff::Returned(frame, bits).into(),
                }),
                Resume::Exit => self.take_exit(cx),
                Resume::Stub(frame, token) => self.take_stub(cx, frame, token),
                Resume::Profile(frame, pc) => Ok(self.profile_run(cx, frame, pc, false).into()),
                Resume::Sample(frame, pc) => Ok(self.profile_run(cx, frame, pc, true).into()),
                Resume::Done(handoff) => break handoff,
            };
            resume = next.unwrap_or_else(|throw| helpers::leave_after(cx, throw).into());
        };
        if !matches!(handoff, Handoff::Returned(..) | Handoff::Declined) {
            self.tables.borrow_mut().stats.side_exits += 1;
        }
        handoff
    }

    fn runner(&self, code: CodeId) -> Runner {
        self.tables.borrow().emitter.runner(code)
    }

    /// Gives the bits that the frame returns, or `EXITED`.
    #[inline]
    fn execute(cx: &mut Scope<'_>, frame: Frame, runner: Runner) -> u64 {
        let (vm, heap): (*const Vm, _) = (&**cx, cx.cells().blocks().base().as_ptr());
        // SAFETY: the code was compiled for this function at this place in its frame, a live function's code is not
        // released while `depth` counts it, and its helpers reach the engine only through its cells.
        unsafe { runner.run(heap, heap.add(frame.offset() as usize), vm.cast_mut().cast()) }
    }

    fn take_exit(&self, cx: &mut Scope<'_>) -> Result<Resume> {
        let (token, offset) = cx.last_exit();
        // SAFETY: an exit stores the frame that it left.
        let frame = unsafe { Frame::at(offset) };
        match (token, split_token(token)) {
            (TOKEN_PENDING, _) => Ok(Handoff::Pending.into()),
            (TOKEN_CALL, _) => {
                self.reserve_for_entry(cx, frame);
                Ok(Handoff::Call(frame).into())
            }
            (_, Some((unit, exit))) => self.deoptimize(cx, frame, unit, exit),
            _ => Ok(Resume::Stub(frame, token)),
        }
    }

    /// Optimised code needs more stack than the interpreter would ever commit for its function.
    fn reserve_for_entry(&self, cx: &mut Scope<'_>, frame: Frame) {
        let own = |code: Code<'_>| {
            (code.jit_id(cx) != 0).then(|| self.tables.borrow_mut().optimized(cx, code, None))?
        };
        let size_for = |code| {
            self.shared_start(cx, code, None).map(|unit| unit.frame_size).or_else(|| Some(own(code)?.1))
        };
        if let Some(size) = frame.code(cx).and_then(size_for) {
            helpers::reserve_stack(cx, frame, size + Frame::HEADER_SIZE + 8 * frame.argument_count(cx));
        }
    }

    /// The best entry that this engine has compiled for a function, unless code has to be released first.
    #[inline(always)]
    fn own_entry(&self, vm: &Vm, code: Code<'_>) -> Option<Runner> {
        let mut tables = self.tables.borrow_mut();
        let can_run = self.depth.get() > 0 || !tables.has_retired();
        let (runner, is_optimized) = tables.function(vm, code).best_entry.filter(|_| can_run)?;
        tables.stats.optimized_entries += u64::from(is_optimized);
        Some(runner)
    }

    /// No code is released during `work`.
    #[inline(always)]
    fn with_code_running(&self, work: impl FnOnce() -> Handoff) -> Handoff {
        self.depth.set(self.depth.get() + 1);
        let handoff = work();
        self.depth.set(self.depth.get() - 1);
        handoff
    }

    #[inline(always)]
    fn run_ready(&self, cx: &mut Scope<'_>, frame: Frame, runner: Runner) -> Handoff {
        match Self::execute(cx, frame, runner) {
            EXITED => self.follow_exit(cx),
            bits => Handoff::Returned(frame, bits),
        }
    }

    #[inline(never)]
    fn run_slowly(&self, cx: &mut Scope<'_>, frame: Frame, code: Code<'_>, start: Start) -> Handoff {
        let pc = place_of(start);
        let is_shared = code.shared_entry(cx) != 0 && self.shared.is_some();
        let may_resume = if is_shared { is_small_coroutine(cx, code) } else { code.entry_resumes(cx) };
        if start == Start::Resumption && !may_resume {
            return Handoff::Declined;
        }
        let shared = if is_shared { self.enter_shared(cx, frame, code, pc) } else { None };
        let can_run =
            if is_shared { shared.is_some() } else { code.jit_id(cx) != 0 || self.welcome(cx, code) };
        if !can_run {
            return Handoff::Declined;
        } else if self.depth.get() == 0 && self.tables.borrow().has_retired() {
            self.tables.borrow_mut().release_retired();
        }
        let own = |cx: &mut Scope<'_>| match pc {
            Some(_) => self.enter_optimized(cx, frame, code, pc).map(|unit| self.runner(unit)),
            None => self.own_entry(cx, code),
        };
        self.with_code_running(|| match shared.or_else(|| own(cx)) {
            Some(runner) => self.run_ready(cx, frame, runner),
            None => {
                let resume = self.start(cx, frame, code, start);
                let resume = resume.unwrap_or_else(|throw| helpers::leave_after(cx, throw).into());
                self.drive(cx, resume)
            }
        })
    }

    fn start(&self, cx: &mut Scope<'_>, frame: Frame, code: Code<'_>, start: Start) -> Result<Resume> {
        // Where the entry cannot take resumptions, each place gets code of its own, as a handler does.
        let start = match start {
            Start::Restored(pc) if !is_small_coroutine(cx, code) => Start::At(pc),
            _ => start,
        };
        if !helpers::has_native_stack_to_compile(cx) {
            return Ok(Handoff::Declined.into());
        } else if !self.has_lazy_tier {
            return Ok(self.sample(cx, frame, code, start));
        }
        let Some(pc) = place_of(start) else { return self.enter_lazily(cx, frame, code) };
        // No compiled code has counted this one.
        if self.optimizes
            && self.count(cx, code, Counter::of(start), 1)
            && let Some(resume) = self.heat_up(cx, frame, code, start)
        {
            return Ok(resume);
        }
        self.continue_lazily(cx, frame, code, pc)
    }

    /// Has the function's code watch and keep alive what it depends on. False if that has changed already,
    /// or if memory is short.
    fn register(
        &self,
        cx: &mut Scope<'_>,
        code: Code<'_>,
        tier: Kept,
        dependencies: &Dependencies<'_>,
    ) -> bool {
        let watchpoints = dependencies.watchpoints.iter().map(|&watchpoint| Value::from(watchpoint));
        // A watchpoint that nothing else holds could not fire.
        let mut cells: Vec<Value> = dependencies.cells.iter().copied().chain(watchpoints).collect();
        cells.sort_unstable_by_key(|cell| cell.bits());
        cells.dedup();
        let register = |cx: &mut Scope<'_>| {
            let both = cx.root(code.embedded(cx)).map_or_else(|| Vector::new(cx), Ok)?;
            (both.len(cx)..=Kept::Optimized as u32).try_for_each(|_| both.push(cx, Value::UNDEFINED))?;
            code.attach_jit(cx, code.jit_id(cx), Some(both));
            let kept = both.get(cx, tier as u32).as_cell(cx).map_or_else(|| Vector::new(cx), Ok)?;
            both.set(cx, tier as u32, kept);
            cells.iter().try_for_each(|&cell| {
                let watchpoint = cell.as_cell::<ferrite_js_vm::Watchpoint>(cx);
                watchpoint.map_or(Ok(()), |watchpoint| watchpoint.add_dependent(cx, code.into()))?;
                kept.push(cx, cell)
            })
        };
        dependencies.watchpoints.iter().all(|watchpoint| watchpoint.is_valid(cx))
            && helpers::without_collecting(&mut cx.nested(), register).is_some()
    }

    /// After an emitter has declined. A full code space is emptied; what is still hot will be compiled again.
    fn make_room(&self, vm: &Vm, declined: Declined) {
        if declined == Declined::CodeSpaceFull {
            self.discard_all(vm);
        }
    }

    fn discard_all(&self, vm: &Vm) {
        let count = self.tables.borrow().functions.len();
        (0..count)
            .filter_map(|index| self.tables.borrow().code_at(vm, index))
            .for_each(|code| self.invalidate(vm, code));
        #[cfg(feature = "regexp")]
        self.regexps.borrow_mut().retain(&mut *self.tables.borrow_mut().emitter, |_| false);
    }

    fn name_of(cx: &mut Scope<'_>, code: Code<'_>) -> String {
        let name = |cx: &mut Scope<'_>| {
            let name = Value::from(cx.root(code.info(cx)).name(cx)?);
            Ok(alloc::format!("{}", name.show_bare(cx)))
        };
        helpers::without_collecting(&mut cx.nested(), name).unwrap_or_default()
    }

    /// Tells the host of new code, if it has asked. `ir` is what to show of how it was made.
    fn announce(
        &self,
        cx: &mut Scope<'_>,
        code: Code<'_>,
        emitted: CodeId,
        tier: Tier,
        pc: Option<u32>,
        ir: &str,
    ) {
        if !self.settings.shows_ir() && !self.settings.dump_asm && self.tables.borrow().listener.is_none() {
            return;
        }
        let name = Self::name_of(cx, code);
        let name = if name.is_empty() { "<anonymous>" } else { &name };
        let place = pc.map(|pc| alloc::format!(" at {pc}")).unwrap_or_default();
        let title =
            alloc::format!("{} {name}{place}", if tier == Tier::Lazy { "fragment of" } else { "optimised" });
        self.show(cx, &mut self.tables.borrow_mut(), emitted, &title, ir);
    }

    fn show(&self, vm: &Vm, tables: &mut Tables, emitted: CodeId, title: &str, ir: &str) {
        let Tables { emitter, listener, .. } = tables;
        if let Some(listener) = listener {
            emitter.for_each_address_range(emitted, &mut |range| listener(title, range));
        }
        let mut text = String::from(ir);
        if self.settings.shows_ir()
            || (self.settings.dump_asm && emitter.disassemble(emitted, &mut text).is_ok())
        {
            vm.host.write_dump(format_args!("{title}\n{text}"));
        }
    }

    /// Runs `compile`, and counts its time.
    fn timed<T>(&self, cx: &mut Scope<'_>, compile: impl FnOnce(&mut Scope<'_>) -> T) -> T {
        let started = cx.host.monotonic_ns();
        let result = compile(cx);
        self.tables.borrow_mut().stats.note_compilation(cx.host.monotonic_ns().saturating_sub(started));
        cx.check_clock_soon();
        self.charge_memory(cx);
        result
    }
}

// SAFETY: its code keeps the interpreter's frames, and each handoff comes from an exit or a step of one.
unsafe impl Jit for Tiers {
    #[inline(never)]
    fn follow_exit(&self, cx: &mut Scope<'_>) -> Handoff {
        self.drive(cx, Resume::Exit)
    }

    fn run(&self, cx: &mut Scope<'_>, frame: Frame, code: Code<'_>, start: Start) -> Handoff {
        let is_ready = match start {
            Start::Call => code.entry(cx) != 0,
            Start::Resumption => code.entry_resumes(cx),
            Start::At(_) | Start::Restored(_) => false,
        };
        match if is_ready && code.shared_entry(cx) == 0 { self.own_entry(cx, code) } else { None } {
            Some(entry) => self.with_code_running(|| self.run_ready(cx, frame, entry)),
            None => self.run_slowly(cx, frame, code, start),
        }
    }

    #[cfg(feature = "regexp")]
    fn search(
        &self,
        vm: &Vm,
        program: ferrite_js_vm::Bytes<'_>,
        input: ferrite_js_vm::FlatString<'_>,
        start: u32,
        captures: &mut [u32],
    ) -> core::result::Result<Option<bool>, ferrite_js_arena::Stop> {
        // Code that is not native would be no faster than the program's own matcher.
        if self.has_lazy_tier && self.optimizes {
            self.search_compiled(vm, program, input.chars(vm), start, captures)
        } else {
            Ok(None)
        }
    }

    #[cfg(feature = "debug")]
    unsafe fn take_sample(&self, vm: &Vm, frame: Frame, token: u32) {
        let tables = self.tables.borrow();
        let departure = split_token(token).map(|(unit, exit)| match self.shared_unit(unit) {
            Some(shared) => &shared.departures[exit],
            None => &tables.units[unit].departures[exit],
        });
        // SAFETY: the caller's promise.
        let inlined = departure.map(|it| unsafe { crate::optimizer::inlined_functions(vm, frame, it) });
        vm.take_sample(&mut inlined.into_iter().flatten(), Some(frame));
    }

    fn invalidate(&self, vm: &Vm, code: Code<'_>) {
        let mut tables = self.tables.borrow_mut();
        if tables.discard(vm, code) {
            tables.stats.invalidations += 1;
            // Each time it has to stay hot for twice as long before it is compiled again.
            let function = tables.function(vm, code);
            function.invalidations += 1;
            let invalidations = function.invalidations;
            code.reset_heat(vm, (Code::HEAT_PER_CALL << invalidations.min(16)).min(Code::COLDEST));
            drop(tables);
            self.restart_countdown(vm, code, invalidations - 1);
        }
    }

    fn release_dead_code(&self, vm: &Vm, is_full: bool) {
        let mut tables = self.tables.borrow_mut();
        for (index, profile) in self.profiles.borrow_mut().iter_mut().enumerate() {
            if tables.retire_if_dead(vm, index) {
                *profile = Profile::default();
            }
            profile.forget_dead_cells(vm, is_full);
        }
        #[cfg(feature = "regexp")]
        self.regexps.borrow_mut().retain(&mut *tables.emitter, |program| vm.is_live(program));
        if self.depth.get() == 0 {
            tables.release_retired();
        }
        drop(tables);
        self.charge_memory(vm);
    }

    fn for_each_held_cell(&self, vm: &Vm, visit: &mut dyn FnMut(u32)) {
        for code in self.tables.borrow().each_code(vm) {
            visit(code.offset());
            let tiers = code.embedded(vm).into_iter().flat_map(|both| both.values(vm));
            let kept = tiers.filter_map(|tier| tier.as_cell::<Vector>(vm)).flat_map(|kept| kept.values(vm));
            kept.filter(|cell| cell.is_reference()).for_each(|cell| visit(cell.payload()));
        }
        for profile in self.profiles.borrow().iter() {
            profile.for_each_cell(vm, &mut |cell| visit(cell.payload()));
        }
        #[cfg(feature = "regexp")]
        self.regexps.borrow().programs().for_each(visit);
    }

    fn trim(&self) {
        let mut tables = self.tables.borrow_mut();
        tables.emitter.trim();
        (tables.machine_ir, tables.working_bytes) = Default::default();
        self.spare_graph.take();
    }

    fn release_memory(&self, vm: &Vm) -> bool {
        self.trim();
        let had_code = self.tables.borrow().size() > 0;
        self.leave_all_shared_code(vm);
        self.discard_all(vm);
        had_code
    }

    fn detach(&self, vm: &Vm) {
        let mut tables = self.tables.borrow_mut();
        for code in tables.codes(vm) {
            tables.discard(vm, code);
            code.attach_jit(vm, 0, None);
            // SAFETY: it is zero.
            unsafe { code.install_gate(vm, 0) };
        }
        vm.cells().blocks().hold_elsewhere(0);
    }
}
