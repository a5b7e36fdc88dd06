//! The lazy tier: basic-block versioning, one fragment at a time, as the program reaches it.
//!
//! A fragment's exits start as stubs. Taking one comes back here with the frame in hand, so the next
//! fragment is compiled for the very values that it is about to see, and the stub is linked to it.
//! Lowering allocates, and so may collect or invalidate: the tables are never borrowed across it.

mod tables;

use alloc::boxed::Box;
use alloc::string::String;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::cell::{Cell, RefCell};

use ferrite_js_mir::{CodeId, Declined, EXITED, Emitter, Tier};
use ferrite_js_vm::{Code, Frame, Handoff, Jit, Scope, Start, Throw, Value, Vector, Vm, helpers};

use crate::analysis::Analysis;
use crate::context::{Choice, Context};
use crate::ir::{ExitReason, TOKEN_CALL, TOKEN_PENDING};
use crate::lower::{Output, Request, lower};
use tables::{Stub, Tables};

/// When to compile, and what to show.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct JitSettings {
    /// How many calls make a function hot. Eight turns of a loop count as one call.
    pub lazy_threshold: u32,
    /// Show each fragment's typed IR and machine IR through the host.
    pub dump_ir: bool,
    /// Show each fragment's machine code through the host.
    pub dump_asm: bool,
}

impl Default for JitSettings {
    fn default() -> Self {
        Self { lazy_threshold: 30, dump_ir: false, dump_asm: false }
    }
}

/// What the JIT has done so far.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct JitStats {
    /// Fragments compiled.
    pub lazy_blocks: u64,
    /// Times that an interpreted frame went on in compiled code.
    pub osr_entries: u64,
    /// Times that compiled code handed a frame to the interpreter.
    pub side_exits: u64,
    /// Times that a function's code was thrown away because an assumption changed.
    pub invalidations: u64,
    /// The size of the code that is live.
    pub code_bytes: u64,
    /// The time spent compiling, by the host's clock.
    pub compile_ns: u64,
}

/// The bytecode instructions in one fragment, at most.
const MAX_INSTRUCTIONS: usize = 64;
/// The JIT's own memory grows with a function's size, so larger ones are only interpreted.
const MAX_FUNCTION_BYTES: usize = 1 << 20;
/// How often a stub lets the interpreter run an instruction that is not ready to be compiled.
const MAX_WAITS: u8 = 8;
/// After this many invalidations a function stops treating globals as constants.
const DISTRUSTFUL_AFTER: u32 = 4;

/// The JIT with its lazy tier.
pub struct LazyJit {
    tables: RefCell<Tables>,
    settings: JitSettings,
    /// How many runs of compiled code are on the native stack.
    depth: Cell<u32>,
}

/// Where a fragment starts, and what it may assume.
struct Goal {
    pc: Option<u32>,
    context: Context,
    attempt: u8,
    /// The exit to link to it.
    from: Option<(CodeId, u32)>,
    may_wait: bool,
}

impl LazyJit {
    /// Registers a JIT that compiles through `emitter`, in place of any other.
    pub fn install(vm: &mut Vm, emitter: Box<dyn Emitter>, settings: JitSettings) {
        let serves = emitter.serves(Tier::Lazy);
        let jit = Self { tables: RefCell::new(Tables::new(emitter)), settings, depth: Cell::new(0) };
        vm.set_jit(serves.then(|| Box::new(jit) as Box<dyn Jit>), settings.lazy_threshold);
    }

    /// The counters of the engine's JIT; all zero if it has none.
    pub fn stats(vm: &Vm) -> JitStats {
        let jit = vm.jit().and_then(|jit| (jit as &dyn core::any::Any).downcast_ref::<Self>());
        jit.map(|jit| jit.tables.borrow()).map_or(JitStats::default(), |tables| JitStats {
            code_bytes: tables.emitter.code_bytes() as u64,
            ..tables.stats
        })
    }

    /// The fragment for `goal`, compiled now if need be; `None` if the interpreter must go on for now.
    fn reach(
        &self,
        cx: &mut Scope<'_>,
        frame: Frame,
        code: Code<'_>,
        mut goal: Goal,
    ) -> Result<Option<CodeId>, Throw> {
        let is_version = goal.attempt == 0;
        {
            let mut tables = self.tables.borrow_mut();
            match tables.function(cx, code).choose(goal.pc, &goal.context) {
                _ if !is_version => {}
                (Choice::Compile(context), _) => goal.context = context,
                (Choice::Reuse(index), versions) => {
                    let target = versions[index].1;
                    goal.from.inspect(|&(source, token)| tables.emitter.link(source, token, target));
                    return Ok(Some(target));
                }
            }
        }
        if let Some(pc) = goal.pc {
            helpers::stop_at(cx, frame, pc);
        }
        let started = cx.host.monotonic_ns();
        let mut result = self.compile(cx, frame, code, &goal, MAX_INSTRUCTIONS);
        if let Ok(Err(Declined::TooComplex)) = result {
            result = self.compile(cx, frame, code, &goal, 1);
        }
        let mut tables = self.tables.borrow_mut();
        tables.stats.compile_ns += cx.host.monotonic_ns().saturating_sub(started);
        cx.check_clock_soon();
        Ok(result?.unwrap_or_else(|declined| {
            if declined == Declined::CodeSpaceFull {
                tables.invalidate_all(cx);
            }
            tables.invalidate(cx, code);
            code.reset_heat(cx, Code::COLDEST);
            None
        }))
    }

    fn compile(
        &self,
        cx: &mut Scope<'_>,
        frame: Frame,
        code: Code<'_>,
        goal: &Goal,
        max_instructions: usize,
    ) -> Result<Result<Option<CodeId>, Declined>, Throw> {
        let cx = &mut cx.nested();
        let code = cx.root(code);
        let (analysis, invalidations) = {
            let mut tables = self.tables.borrow_mut();
            let function = tables.function(cx, code);
            (
                function.analysis.get_or_insert_with(|| Arc::new(Analysis::new(code.unit(cx)))).clone(),
                function.invalidations,
            )
        };
        let id = code.jit_id(cx);
        let request = Request {
            frame,
            pc: goal.pc,
            context: &goal.context,
            attempt: goal.attempt,
            max_instructions,
            may_wait: goal.may_wait,
            trusts_globals: invalidations < DISTRUSTFUL_AFTER,
            is_compiled: &|pc| self.tables.borrow().has_compiled_join(id, pc),
        };
        let Some(output) = lower(cx, code, &analysis, &request)? else { return Ok(Ok(None)) };
        debug_assert_eq!(output.fragment.verify(), Ok(()), "{}", output.fragment);
        register_dependencies(cx, code, &output)?;
        let name = if self.settings.dump_ir || self.settings.dump_asm {
            Some(cx.root(code.info(cx)).name(cx)?)
        } else {
            None
        };

        let mut tables = self.tables.borrow_mut();
        let is_current = tables.function(cx, code).invalidations == invalidations;
        if !is_current || output.watchpoints.iter().any(|watchpoint| !watchpoint.is_valid(cx)) {
            return Ok(Ok(None));
        }
        let version = (goal.attempt == 0).then(|| (goal.pc, goal.context.clone()));
        let emitted = tables.emit(cx, code, &output, goal.from, version);
        if let (Some(name), Ok(fragment)) = (name, emitted) {
            cx.host.write_dump(format_args!(
                "fragment {} of {} at {:?}\n",
                fragment.0,
                Value::from(name).show(cx),
                goal.pc
            ));
            if self.settings.dump_ir {
                cx.host.write_dump(format_args!("{}{}", output.fragment, tables.machine_ir));
            }
            let mut text = String::new();
            if self.settings.dump_asm && tables.emitter.disassemble(fragment, &mut text).is_ok() {
                cx.host.write_dump(format_args!("{text}"));
            }
        }
        Ok(emitted.map(Some))
    }

    /// Runs `fragment` in `frame`, and compiles whatever it reaches, until it returns or must be left.
    fn execute(&self, cx: &mut Scope<'_>, mut frame: Frame, mut fragment: CodeId) -> Result<Handoff, Throw> {
        loop {
            let runner = self.tables.borrow().emitter.runner(fragment);
            let (vm, heap): (*const Vm, _) = (&**cx, cx.cells().blocks().base().as_ptr());
            self.depth.set(self.depth.get() + 1);
            // SAFETY: the fragment was lowered for this function at this place in its frame, no code is
            // released while `depth` counts it, and its helpers reach the engine only through its cells.
            let result = unsafe { runner.run(heap, heap.add(frame.offset() as usize), vm.cast_mut().cast()) };
            self.depth.set(self.depth.get() - 1);
            if result != EXITED {
                return Ok(Handoff::Returned(frame, result));
            }
            let (token, offset) = cx.last_exit();
            // SAFETY: an exit stores the frame that it left.
            frame = unsafe { Frame::at(offset) };
            let Stub { reason, pc, context, source, waits, is_live } = match token {
                TOKEN_PENDING => return Ok(Handoff::Pending),
                TOKEN_CALL => return Ok(Handoff::Call(frame)),
                _ => self.tables.borrow_mut().take_stub(token),
            };
            let attempt = match reason {
                ExitReason::InvalidatedByStep => {
                    return Ok(Handoff::Interpret(frame, helpers::pc_after_step(cx)));
                }
                ExitReason::Retry { attempt } if is_live => attempt,
                ExitReason::Continue if is_live => 0,
                _ => return Ok(Handoff::Interpret(frame, pc)),
            };
            let cx = &mut cx.nested();
            let code = cx.root(frame.code(cx)).expect("compiled code runs in a closure's frame");
            let goal = Goal {
                pc: Some(pc),
                context,
                attempt,
                from: Some((source, token)),
                may_wait: waits <= MAX_WAITS,
            };
            match self.reach(cx, frame, code, goal)? {
                Some(next) => fragment = next,
                None => return Ok(Handoff::Interpret(frame, pc)),
            }
        }
    }

    fn start(
        &self,
        cx: &mut Scope<'_>,
        frame: Frame,
        code: Code<'_>,
        pc: Option<u32>,
    ) -> Result<Handoff, Throw> {
        let goal = Goal { pc, context: Context::default(), attempt: 0, from: None, may_wait: false };
        let Some(fragment) = self.reach(cx, frame, code, goal)? else { return Ok(Handoff::Declined) };
        let handoff = self.execute(cx, frame, fragment)?;
        let stats = &mut self.tables.borrow_mut().stats;
        stats.osr_entries += u64::from(pc.is_some());
        stats.side_exits += u64::from(!matches!(handoff, Handoff::Returned(..)));
        Ok(handoff)
    }
}

fn register_dependencies(cx: &mut Scope<'_>, code: Code<'_>, output: &Output<'_>) -> Result<(), Throw> {
    output.watchpoints.iter().try_for_each(|watchpoint| watchpoint.add_dependent(cx, code.into()))?;
    let kept = cx.root(code.embedded(cx)).map_or_else(|| Vector::new(cx), Ok)?;
    code.attach_jit(cx, code.jit_id(cx), Some(kept));
    // A watchpoint that nothing else holds could not fire.
    let mut cells: Vec<Value> =
        output.embedded.iter().copied().chain(output.watchpoints.iter().map(|&w| w.into())).collect();
    cells.sort_unstable_by_key(|cell| cell.bits());
    cells.dedup();
    cells.into_iter().try_for_each(|cell| kept.push(cx, cell))
}

impl Jit for LazyJit {
    fn run(&self, cx: &mut Scope<'_>, frame: Frame, code: Code<'_>, start: Start) -> Handoff {
        if code.jit_id(cx) == 0 && code.unit(cx).code().len() > MAX_FUNCTION_BYTES {
            code.reset_heat(cx, Code::COLDEST);
            return Handoff::Declined;
        } else if !helpers::has_native_stack_to_compile(cx) {
            return Handoff::Declined;
        } else if self.depth.get() == 0 {
            self.tables.borrow_mut().release_retired();
        }
        let pc = match start {
            Start::Call => None,
            Start::At(pc) => Some(pc),
        };
        self.start(cx, frame, code, pc).unwrap_or_else(|throw| helpers::leave_after(cx, throw))
    }

    fn invalidate(&self, vm: &Vm, code: Code<'_>) {
        self.tables.borrow_mut().invalidate(vm, code);
    }

    fn release_dead_code(&self, vm: &Vm) {
        self.tables.borrow_mut().retire_dead_functions(vm);
    }

    fn detach(&self, vm: &Vm) {
        self.tables.borrow_mut().detach(vm);
    }
}
