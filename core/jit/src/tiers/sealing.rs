//! Makes what an image [keeps](super::shared) for the JIT.
//!
//! An engine's own code is patched as it runs, so none of it can be shared. A JIT of its own, in the copy of the heap
//! that becomes the image, takes over the profiles and optimises every warm function afresh.

use alloc::boxed::Box;
use alloc::collections::{BTreeMap, BTreeSet};
use alloc::vec::Vec;

use ferrite_js_bytecode::FunctionKind;
use ferrite_js_mir::{CodeId, Declined, Emitter, Function, Runner, Tier};
use ferrite_js_vm::{Closure, Code, Handle, Root, Scope, Value, Vector, Vm, helpers};

use super::Tiers;
use super::shared::{PATIENCE, Shared, SharedFunction, SharedUnit};
use crate::lower::is_small_coroutine;
use crate::profile::Profile;
use crate::settings::JitSettings;

/// Compiling one function can change what an earlier one relied on, so those that lose their code get more turns.
const ROUNDS: usize = 3;
/// A function gets code for no more places than this, besides its entry.
const MAX_CONTINUATIONS: usize = 16;
/// Engines start with twice the stack that the original has used, since the frames of new code differ, within these.
const MIN_STACK: u32 = 8 << 10;
const MAX_STACK: u32 = 64 << 10;

/// What is known of a warm function.
struct Warm {
    /// The offset of its `Code`.
    code: u32,
    profile: Profile,
    failures: u32,
    was_optimized: bool,
    entered_at: BTreeSet<u32>,
}

impl Tiers {
    fn warm_functions(&self, vm: &Vm) -> Vec<Warm> {
        let (mut tables, profiles) = (self.tables.borrow_mut(), self.profiles.borrow());
        let inherited =
            self.shared.iter().flat_map(|shared| shared.codes(vm)).filter(|code| code.jit_id(vm) == 0);
        let codes: Vec<Code> = tables.each_code(vm).chain(inherited).collect();
        let describe = |code: Code<'_>| {
            let profile = self.all_profiles(&profiles).of(vm, code)?.clone();
            let mut warm = Warm {
                code: code.offset(),
                profile,
                failures: 0,
                was_optimized: false,
                entered_at: BTreeSet::new(),
            };
            if let Some((function, _)) = self.inherited(vm, code) {
                warm.was_optimized = function.awaits_optimizing;
                warm.entered_at.extend(function.continuations.keys());
            }
            if code.jit_id(vm) != 0 {
                let function = tables.function(vm, code);
                warm.failures = function.policy.failures;
                warm.was_optimized |= function.policy.optimizations > 0;
                warm.entered_at.extend(function.units.keys().flatten().chain(&function.entered_at));
            }
            // Top-level code does not run again.
            Some(warm).filter(|_| code.info(vm).kind(vm) != FunctionKind::TopLevel)
        };
        codes.into_iter().filter_map(describe).take(u16::MAX.into()).collect()
    }

    /// Gives what the image of `vm` is to keep, and marks `copy` for it. With `has_code` that includes code, if the
    /// emitter can share that.
    ///
    /// # Safety
    /// `copy` has the cells of `vm` where they are, and no JIT.
    pub unsafe fn seal(vm: &Vm, copy: &mut Vm, has_code: bool) -> Option<Shared> {
        let original = Self::of(vm).filter(|tiers| tiers.optimizes)?;
        let warm = original.warm_functions(vm);
        #[cfg(feature = "regexp")]
        let programs: Vec<_> = {
            let own = original.regexps.borrow();
            own.compiled()
                .chain(original.shared.iter().flat_map(|shared| shared.regexps.compiled()))
                .collect()
        };
        let emitter = has_code.then(|| original.tables.borrow_mut().emitter.for_sharing()).flatten();
        let has_code = emitter.is_some();
        let settings = JitSettings {
            compile_percent: None,
            memory_limit: Some(original.budget(vm)),
            dump_ir: false,
            dump_asm: false,
            ..original.settings
        };
        Self::install(copy, emitter.unwrap_or_else(|| Box::new(NoEmitter)), settings);
        let shared = copy.enter(|cx| {
            let tiers = Self::of_scope(cx)?;
            tiers.tables.borrow_mut().is_for_sharing = true;
            let cells = helpers::without_collecting(cx, Vector::new)?;
            cx.set_root_value(Root::SharedCells, cells.into());
            #[cfg(feature = "regexp")]
            for &(program, width) in programs.iter().filter(|_| has_code) {
                // SAFETY: the caller's promise, and nothing has been collected since.
                let program = unsafe { ferrite_js_vm::Bytes::from_offset(program) };
                keep(cx, cells, &[program.into()])?;
                tiers.compile_regexp(cx, program, width);
            }
            // SAFETY: as above.
            let known = unsafe { tiers.take_over(cx, cells, warm) }?;
            let closures = cx.collect_for_closures();
            for _ in (0..ROUNDS).filter(|_| has_code) {
                tiers.optimize_all(cx, &known, &closures);
            }
            tiers.extract(cx, cells, &known)
        });
        copy.set_jit(None, 0);
        let stack_size =
            if has_code { vm.usable_stack_size().saturating_mul(2).clamp(MIN_STACK, MAX_STACK) } else { 0 };
        shared.map(|shared| Shared { stack_size, ..shared })
    }

    /// Gives each function a record and its profile.
    ///
    /// # Safety
    /// The cells that `warm` names are alive.
    unsafe fn take_over(
        &self,
        cx: &mut Scope<'_>,
        cells: Vector<'_>,
        warm: Vec<Warm>,
    ) -> Option<BTreeMap<u32, Warm>> {
        let mut known = BTreeMap::new();
        for mut function in warm {
            // SAFETY: the caller's promise.
            let code = unsafe { Code::from_offset(function.code) };
            if self.admit(cx, code) {
                // Shapes and code that only a request's own objects had are what the next request will need.
                let mut named = cells_of(cx, &function.profile);
                named.retain(|cell| !cell.is_object());
                keep(cx, cells, &named)?;
                self.tables.borrow_mut().function(cx, code).policy.failures = function.failures;
                self.profiles.borrow_mut()[code.jit_id(cx) as usize - 1] =
                    core::mem::take(&mut function.profile);
                known.insert(function.code, function);
            }
        }
        Some(known)
    }

    fn optimize_all(&self, cx: &mut Scope<'_>, known: &BTreeMap<u32, Warm>, closures: &BTreeMap<u32, u32>) {
        let offsets: Vec<u32> = self.tables.borrow().each_code(cx).map(Handle::offset).collect();
        for warm in offsets.iter().filter_map(|offset| known.get(offset)) {
            let cx = &mut cx.nested();
            // SAFETY: nothing has been collected since these were found.
            let (code, closure) = unsafe {
                (
                    Code::from_offset(warm.code),
                    closures.get(&warm.code).map(|&closure| Closure::from_offset(closure)),
                )
            };
            // A frame comes to a loop from the interpreter only after an exit, which is rare in a warm snapshot.
            let analysis = self.profiles.borrow()[code.jit_id(cx) as usize - 1].analysis(code.unit(cx));
            let entry_resumes = is_small_coroutine(cx, code);
            let is_needed = |&pc: &u32| match analysis.suspensions.iter().any(|it| it.next_pc == pc) {
                true => !entry_resumes,
                false => analysis.loop_at(pc).is_none(),
            };
            let places = warm.entered_at.iter().copied().filter(is_needed);
            for start in [None].into_iter().chain(places.take(MAX_CONTINUATIONS).map(Some)) {
                let is_due = {
                    let mut tables = self.tables.borrow_mut();
                    let function = tables.function(cx, code);
                    function.history.declined.is_none() && !function.units.contains_key(&start)
                };
                let has_run = (start.is_none() && entry_resumes)
                    || self.profiles.borrow()[code.jit_id(cx) as usize - 1].has_visited(start.unwrap_or(0));
                if is_due
                    && has_run
                    && let Err(refusal) = self.optimize(cx, closure, code, start, false)
                {
                    self.tables.borrow_mut().discard_optimized(cx, code);
                    self.tables.borrow_mut().function(cx, code).history.declined = Some(refusal);
                }
            }
        }
    }

    /// Takes the profiles and the code out of this JIT, and has the heap keep all that they name.
    fn extract(&self, cx: &mut Scope<'_>, cells: Vector<'_>, known: &BTreeMap<u32, Warm>) -> Option<Shared> {
        let mut named = Vec::new();
        ferrite_js_vm::Jit::for_each_held_cell(self, cx, &mut |cell| named.push(cell));
        named.sort_unstable();
        named.dedup();
        // SAFETY: the JIT holds them. A vector keeps a cell alive whatever tag it has there.
        let named: Vec<Value> =
            named.into_iter().map(|cell| unsafe { ferrite_js_vm::List::from_offset(cell) }.into()).collect();
        keep(cx, cells, &named)?;

        let (mut tables, mut shared) = (self.tables.borrow_mut(), Shared::default());
        let units = tables.units.iter().map(|unit| {
            let runner = tables.emitter.runner(unit.code.filter(|_| unit.is_live)?);
            Some(SharedUnit { runner, departures: unit.departures.clone(), frame_size: unit.frame_size })
        });
        shared.units = units.collect();
        for code in tables.codes(cx).into_iter().filter(|code| known.contains_key(&code.offset())) {
            let target = tables
                .optimized(cx, code, None)
                .and_then(|(entry, _)| u32::try_from(tables.emitter.entry(entry)).ok());
            let units = core::mem::take(&mut tables.function(cx, code).units);
            let continuations = units.iter().filter_map(|(&start, &unit)| Some((start?, unit as u32)));
            let awaits_optimizing = target.is_none() && known[&code.offset()].was_optimized;
            shared.functions.push(SharedFunction {
                code: code.offset(),
                awaits_optimizing,
                entry: units.get(&None).map(|&unit| unit as u32),
                continuations: continuations.collect(),
            });
            shared
                .profiles
                .push(core::mem::take(&mut self.profiles.borrow_mut()[code.jit_id(cx) as usize - 1]));
            // SAFETY: they are this function's.
            unsafe { code.share(cx, shared.functions.len() as u16, target.unwrap_or(0)) };
            code.reset_patience(cx, PATIENCE);
            let is_hot = target.is_some() || awaits_optimizing;
            code.reset_heat(cx, if is_hot { -1 } else { cx.initial_heat() });
        }
        shared.analyse(cx);
        #[cfg(feature = "regexp")]
        {
            shared.regexps = self.regexps.take();
        }
        tables.emitter.trim();
        shared._emitter = Some(core::mem::replace(&mut tables.emitter, Box::new(NoEmitter)));
        Some(shared)
    }
}

fn cells_of(vm: &Vm, profile: &Profile) -> Vec<Value<'static>> {
    let mut cells = Vec::new();
    // SAFETY: the caller keeps them before anything is collected.
    profile.for_each_cell(vm, &mut |cell| cells.push(unsafe { Value::from_bits(cell.bits()) }));
    cells
}

fn keep(cx: &mut Scope<'_>, cells: Vector<'_>, more: &[Value<'_>]) -> Option<()> {
    helpers::without_collecting(cx, |cx| more.iter().try_for_each(|&cell| cells.push(&mut cx.nested(), cell)))
}

/// Stands in where there is no code to make.
struct NoEmitter;

// SAFETY: it makes no code.
unsafe impl Emitter for NoEmitter {
    fn serves(&self, _: Tier) -> bool {
        true
    }

    fn emit(&mut self, _: &Function, _: Option<(CodeId, u32)>) -> Result<CodeId, Declined> {
        Err(Declined::Unsupported)
    }

    fn entry(&self, _: CodeId) -> u64 {
        unreachable!("it has no code")
    }

    fn runner(&self, _: CodeId) -> Runner {
        unreachable!("it has no code")
    }

    fn link(&mut self, _: CodeId, _: u32, _: CodeId) {}

    fn invalidate(&mut self, _: CodeId) {}

    fn release(&mut self, _: CodeId) {}

    fn code_bytes(&self) -> usize {
        0
    }

    fn disassemble(&self, _: CodeId, _: &mut dyn core::fmt::Write) -> core::fmt::Result {
        Ok(())
    }
}
