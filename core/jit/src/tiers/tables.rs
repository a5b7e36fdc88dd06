//! The JIT's records: each function's code in both tiers, what each exit token means, and code that is
//! waiting to be released. Code is *retired* when it may still be on the native stack, and released once
//! none is, or once its function has died: a frame keeps its function alive.

use alloc::boxed::Box;
use alloc::collections::{BTreeMap, BTreeSet};
use alloc::vec::Vec;
use core::num::NonZeroU32;

use ferrite_js_arena::sync::Arc;
use ferrite_js_mir::{CodeId, Declined, Emitter, Function, Runner, Tier};
use ferrite_js_vm::{Code, Handle, Value, Vm};

use super::background::{Mailbox, Worker};
use super::budget::size_of_records;
use super::policy::Policy;
use super::{CodeListener, Kept};
use crate::context::Context;
use crate::ir::Graph;
use crate::lower::is_small_coroutine;
use crate::runtime::FIRST_TOKEN;
use crate::select::{Departure, exits_in_use, select, select_uncompiled_entry};
use crate::settings::Refusal;
use crate::settings::{Deopt, JitStats};

/// An optimised unit's tokens have the top bit, the unit's index, and then this many bits for the exit.
pub const EXIT_BITS: u32 = 15;
const OPTIMIZED: u32 = 1 << 31;
/// The indices from this one on are those of a snapshot's units.
pub const MAX_UNITS: usize = 1 << (30 - EXIT_BITS);
/// What a function's versions and the emitter keep of a fragment, besides its code.
const BYTES_PER_FRAGMENT: usize = 512;

/// What an exit of the lazy tier that has not been linked leads to.
#[derive(Clone)]
pub struct Stub {
    pub departure: Departure,
    pub source: CodeId,
    /// How often it has been taken.
    pub waits: u8,
    /// False once its code is retired.
    pub is_live: bool,
}

/// One compilation by the optimising tier.
#[derive(Default)]
pub struct Unit {
    /// `None` until its job is done.
    pub code: Option<CodeId>,
    pub mailbox: Option<Mailbox>,
    pub departures: Arc<[Departure]>,
    pub frame_size: u32,
    pub is_live: bool,
    /// The memory of its job, and then of its departures.
    size: usize,
}

/// Fragments, with the tokens of their exits.
#[derive(Default)]
struct Fragments {
    code: Vec<CodeId>,
    tokens: Vec<u32>,
}

#[derive(Default)]
pub struct FunctionRecord {
    /// The offset of its `Code`; zero in a free record.
    code: u32,
    /// The memory of this record, and of the function's analysis and profile.
    size: usize,
    /// How often its code has been thrown away, and how often that would have been done had there been any.
    pub invalidations: u32,
    pub epoch: u32,
    pub lazy_entry: Option<CodeId>,
    /// The best entry that it has, and whether that is optimised.
    pub best_entry: Option<(Runner, bool)>,
    /// What leads to that entry, or to the interpreter while there is none.
    gate: Option<NonZeroU32>,
    pub versions: BTreeMap<u32, Vec<(Context, CodeId)>>,
    pub compiled_joins: BTreeSet<u32>,
    /// Where lazy code has been made for a frame that came from the interpreter.
    pub entered_at: BTreeSet<u32>,
    /// How often a fragment has needed too many registers.
    pub complex_fragments: u32,
    fragments: Fragments,
    /// Its units, by where they start; `None` is the entry.
    pub units: BTreeMap<Option<u32>, usize>,
    /// Whether a unit has been installed since the stack was last cleared for one.
    pub has_new_code: bool,
    pub policy: Policy,
    /// With no lazy tier: how many runs have been sampled since its last setback.
    pub samples: u32,
    pub history: History,
    retired: Fragments,
    retired_units: Vec<usize>,
}

/// What is kept only to be reported.
#[derive(Default)]
pub struct History {
    pub declined: Option<Refusal>,
    pub deopts: Vec<Deopt>,
}

impl FunctionRecord {
    pub fn fragment_count(&self) -> usize {
        self.fragments.code.len()
    }
}

pub struct Tables {
    pub emitter: Box<dyn Emitter>,
    /// Whether the code is for a snapshot to share. It is then not called through entries or gates of its own.
    pub is_for_sharing: bool,
    pub worker: Option<Worker>,
    pub listener: Option<CodeListener>,
    /// The latest fragment's machine IR, whose buffers are used again.
    pub machine_ir: Function,
    /// Where a gate leads while its function has no code.
    uncompiled_entry: Option<CodeId>,
    pub stats: JitStats,
    pub live_fragments: usize,
    /// The most that one compilation has needed. Buffers are kept for the next.
    pub working_bytes: usize,
    /// The sizes of all functions' records and all units.
    record_bytes: usize,
    /// A function's `jit_id` is its index plus one.
    pub functions: Vec<FunctionRecord>,
    pub units: Vec<Unit>,
    stubs: Vec<Stub>,
    free_functions: Vec<usize>,
    free_tokens: Vec<u32>,
    free_units: Vec<usize>,
    /// The functions that have retired code.
    retiring: BTreeSet<usize>,
}

/// The unit and the exit that a token names, if it is an optimised one.
pub fn split_token(token: u32) -> Option<(usize, usize)> {
    let rest = token.checked_sub(OPTIMIZED)?;
    Some(((rest >> EXIT_BITS) as usize, (rest % (1 << EXIT_BITS)) as usize))
}

pub fn first_token(unit: usize) -> u32 {
    OPTIMIZED | (unit as u32) << EXIT_BITS
}

impl Tables {
    pub fn new(emitter: Box<dyn Emitter>) -> Self {
        Self {
            emitter,
            is_for_sharing: false,
            worker: None,
            listener: None,
            machine_ir: Function::default(),
            uncompiled_entry: None,
            stats: JitStats::default(),
            live_fragments: 0,
            working_bytes: 0,
            record_bytes: 0,
            functions: Vec::new(),
            units: Vec::new(),
            stubs: Vec::new(),
            free_functions: Vec::new(),
            free_tokens: Vec::new(),
            free_units: Vec::new(),
            retiring: BTreeSet::new(),
        }
    }

    /// An estimate of all the memory that this and the emitter hold.
    pub fn size(&self) -> usize {
        let slots = self.stubs.capacity() * size_of::<Stub>() + self.units.capacity() * size_of::<Unit>();
        let fragments = self.live_fragments * BYTES_PER_FRAGMENT;
        self.emitter.code_bytes() + self.working_bytes + self.record_bytes + slots + fragments
    }

    /// What the tables that are nearly full will ask the allocator for when they double.
    pub fn next_growth(&self) -> usize {
        fn growth<T>(table: &Vec<T>, wanted: usize) -> usize {
            if table.len() + wanted > table.capacity() { 2 * table.capacity() * size_of::<T>() } else { 0 }
        }
        // Each function has a profile as well, in a table of its own.
        growth(&self.stubs, 64) + growth(&self.units, 1) + 2 * growth(&self.functions, 1)
    }

    pub fn resize_unit(&mut self, unit: usize, size: usize) {
        self.record_bytes = self.record_bytes + size - core::mem::replace(&mut self.units[unit].size, size);
    }

    /// Makes a record for a function that has none, and gives its index.
    pub fn add_function(&mut self, vm: &Vm, code: Code<'_>) -> usize {
        let index = self.free_functions.pop().unwrap_or_else(|| {
            self.functions.push(FunctionRecord::default());
            self.functions.len() - 1
        });
        let function = &mut self.functions[index];
        (function.code, function.size) = (code.offset(), size_of_records(vm, code));
        self.record_bytes += function.size;
        code.attach_jit(vm, index as u32 + 1, None);
        index
    }

    /// The record of a function that has one.
    pub fn function(&mut self, vm: &Vm, code: Code<'_>) -> &mut FunctionRecord {
        &mut self.functions[code.jit_id(vm) as usize - 1]
    }

    /// The function of a record that is in use.
    pub fn code_at<'v>(&self, _: &'v Vm, index: usize) -> Option<Code<'v>> {
        let offset = self.functions[index].code;
        // SAFETY: a record is freed by the collection that its function does not survive, and pins it until then.
        (offset != 0).then(|| unsafe { Code::from_offset(offset) })
    }

    /// The functions that have records.
    pub fn each_code<'v>(&self, vm: &'v Vm) -> impl Iterator<Item = Code<'v>> {
        (0..self.functions.len()).filter_map(|index| self.code_at(vm, index))
    }

    pub fn codes<'v>(&self, vm: &'v Vm) -> Vec<Code<'v>> {
        self.each_code(vm).collect()
    }

    pub fn stub(&mut self, token: u32) -> &mut Stub {
        &mut self.stubs[(token - FIRST_TOKEN) as usize]
    }

    /// Emits a fragment and links `from` to it. It gives the fragment and its exits' tokens.
    pub fn emit_fragment(
        &mut self,
        vm: &Vm,
        code: Code<'_>,
        graph: &Graph,
        from: Option<(CodeId, u32)>,
    ) -> Result<(CodeId, Vec<u32>), Declined> {
        let exits = exits_in_use(graph);
        let mut tokens = self.free_tokens.split_off(self.free_tokens.len().saturating_sub(exits.len()));
        let reused = tokens.len();
        tokens.extend((FIRST_TOKEN + self.stubs.len() as u32..).take(exits.len() - reused));
        let departures = select(graph, Tier::Lazy, &exits, &tokens, &mut self.machine_ir);
        debug_assert_eq!(self.machine_ir.verify(), Ok(()), "{graph}{}", self.machine_ir);
        let source = self
            .emitter
            .emit(&self.machine_ir, from)
            .inspect_err(|_| self.free_tokens.extend(&tokens[..reused]))?;
        for (departure, &token) in departures.into_iter().zip(&tokens) {
            let stub = Stub { departure, source, waits: 0, is_live: true };
            match self.stubs.get_mut((token - FIRST_TOKEN) as usize) {
                Some(place) => *place = stub,
                None => self.stubs.push(stub),
            }
        }
        self.stats.lazy_blocks += 1;
        self.live_fragments += 1;
        let fragments = &mut self.function(vm, code).fragments;
        fragments.code.push(source);
        fragments.tokens.extend(&tokens);
        Ok((source, tokens))
    }

    /// Reserves a unit for the code that starts at `pc`.
    pub fn add_unit(&mut self, vm: &Vm, code: Code<'_>, pc: Option<u32>) -> Option<usize> {
        let index = self.free_units.pop().or_else(|| {
            (self.units.len() < MAX_UNITS).then(|| self.units.push(Unit::default()))?;
            Some(self.units.len() - 1)
        })?;
        self.units[index] = Unit { is_live: true, ..Unit::default() };
        self.function(vm, code).units.insert(pc, index);
        Some(index)
    }

    /// The optimised code that starts at `pc`, and the stack that it needs.
    #[inline]
    pub fn optimized(&mut self, vm: &Vm, code: Code<'_>, pc: Option<u32>) -> Option<(CodeId, u32)> {
        let index = *self.function(vm, code).units.get(&pc)?;
        Some((self.units[index].code?, self.units[index].frame_size))
    }

    /// Has compiled code call the best entry that the function has.
    pub fn publish_entry(&mut self, vm: &Vm, code: Code<'_>) {
        if self.is_for_sharing {
            return;
        }
        let optimized = self.optimized(vm, code, None).map(|(entry, _)| entry);
        let best = optimized.or(self.function(vm, code).lazy_entry);
        self.function(vm, code).best_entry =
            best.map(|entry| (self.emitter.runner(entry), optimized.is_some()));
        let resumes = optimized.is_some() && is_small_coroutine(vm, code);
        // SAFETY: it is the function's entry, and is taken away when it is retired.
        unsafe { code.install_entry(vm, best.map_or(0, |entry| self.emitter.entry(entry)), resumes) };
        match (self.function(vm, code).gate, best.or(self.uncompiled_entry)) {
            (Some(gate), Some(target)) => self.emitter.redirect_gate(gate, target),
            (None, Some(target)) if best.is_some() => self.open_gate(vm, code, target),
            _ => {}
        }
    }

    fn open_gate(&mut self, vm: &Vm, code: Code<'_>, entry: CodeId) {
        let Some(gate) = self.emitter.new_gate(entry) else { return };
        if self.uncompiled_entry.is_none() {
            let mut function = Function::default();
            select_uncompiled_entry(&mut function, Tier::Optimizing);
            self.uncompiled_entry = self.emitter.emit(&function, None).ok();
        }
        if self.uncompiled_entry.is_none() {
            return self.emitter.release_gate(gate);
        }
        self.function(vm, code).gate = Some(gate);
        // SAFETY: `publish_entry` keeps it right, and it is released only when the function has died.
        unsafe { code.install_gate(vm, gate.get()) };
    }

    fn retire_units(&mut self, index: usize) {
        for unit in core::mem::take(&mut self.functions[index].units).into_values() {
            (self.units[unit].is_live, self.units[unit].mailbox) = (false, None);
            self.units[unit].code.inspect(|&code| self.emitter.invalidate(code));
            self.functions[index].retired_units.push(unit);
            self.retiring.insert(index);
        }
        self.functions[index].policy.note_discarded();
    }

    fn retire_fragments(&mut self, index: usize) {
        let function = &mut self.functions[index];
        function.versions.clear();
        function.compiled_joins.clear();
        function.lazy_entry = None;
        for &token in &function.fragments.tokens {
            self.stubs[(token - FIRST_TOKEN) as usize].is_live = false;
        }
        self.live_fragments -= function.fragments.code.len();
        function.retired.code.append(&mut function.fragments.code);
        function.retired.tokens.append(&mut function.fragments.tokens);
        self.retiring.insert(index);
    }

    /// Throws a function's optimised code away. Frames that are in it leave when they are next returned to.
    pub fn discard_optimized(&mut self, vm: &Vm, code: Code<'_>) {
        self.retire_units(code.jit_id(vm) as usize - 1);
        self.publish_entry(vm, code);
        code.embedded(vm).inspect(|kept| kept.set(vm, Kept::Optimized as u32, Value::UNDEFINED));
    }

    /// Throws away a function's code of both tiers, and says whether it had any.
    pub fn discard(&mut self, vm: &Vm, code: Code<'_>) -> bool {
        let Some(index) = (code.jit_id(vm) as usize).checked_sub(1) else { return false };
        let function = &mut self.functions[index];
        function.epoch = function.epoch.wrapping_add(1);
        let had_code = !function.fragments.code.is_empty() || !function.units.is_empty();
        function.fragments.code.iter().for_each(|&fragment| self.emitter.invalidate(fragment));
        self.retire_fragments(index);
        self.discard_optimized(vm, code);
        code.attach_jit(vm, code.jit_id(vm), None);
        had_code
    }

    /// Frees the record at `index` if its function has died, and says whether it did.
    pub fn retire_if_dead(&mut self, vm: &Vm, index: usize) -> bool {
        let code = self.functions[index].code;
        let is_dead = code != 0 && !vm.is_live(code);
        if is_dead {
            self.retire_fragments(index);
            self.retire_units(index);
            self.retiring.remove(&index);
            self.release_retired_of(index);
            let FunctionRecord { size, gate, .. } = core::mem::take(&mut self.functions[index]);
            gate.into_iter().for_each(|gate| self.emitter.release_gate(gate));
            self.record_bytes -= size;
            self.free_functions.push(index);
        }
        is_dead
    }

    pub fn has_retired(&self) -> bool {
        !self.retiring.is_empty()
    }

    /// No compiled code is on the native stack.
    #[cold]
    pub fn release_retired(&mut self) {
        while let Some(index) = self.retiring.pop_first() {
            self.release_retired_of(index);
        }
    }

    fn release_retired_of(&mut self, index: usize) {
        let function = &mut self.functions[index];
        let Fragments { code, tokens } = core::mem::take(&mut function.retired);
        code.into_iter().for_each(|fragment| self.emitter.release(fragment));
        self.free_tokens.extend(tokens);
        for unit in core::mem::take(&mut function.retired_units) {
            let Unit { code, size, .. } = core::mem::take(&mut self.units[unit]);
            code.inspect(|&code| self.emitter.release(code));
            self.record_bytes -= size;
            self.free_units.push(unit);
        }
    }
}
