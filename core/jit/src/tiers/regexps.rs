//! When a regular expression is compiled, and how long its code is kept.
//!
//! No script runs during a search, so this code is never on the native stack when it is released.

use alloc::vec::Vec;

use ferrite_js_arena::Stop;
use ferrite_js_mir::{CodeId, Emitter, Runner};
use ferrite_js_regexp::{Program, Text};
use ferrite_js_vm::{Bytes, Chars, Handle, Vm, global_heap, helpers};
use hashbrown::HashMap;
use rustc_hash::FxBuildHasher;

use super::Tiers;
use crate::ir::SLACK;
use crate::regexp::{Width, Workspace, translate};

/// With more live programs than this, all are forgotten, and those that are still hot warm up again.
const MAX_RECORDS: usize = 4096;
/// A search gives a program this much heat, and one more for each start position that it may try.
const HEAT_PER_SEARCH: u32 = 32;
const MAX_HEAT_PER_SEARCH: u32 = 1024;
/// The heat that counts as one call of a function.
const HEAT_PER_CALL: u32 = 256;
/// A long program takes longer to compile, so it waits once more for each so many bytes.
const BYTES_PER_WAIT: u32 = 128;
/// What compiling takes at its peak.
const BYTES_PER_PROGRAM_BYTE: usize = 512;

#[derive(Clone, Copy)]
enum Status {
    Warming(u32),
    Compiled(CodeId, Runner),
    Declined,
}

/// Code that was searched with lately. Finding it here takes no more than a comparison.
#[derive(Clone, Copy)]
struct Recent {
    /// The offset of the program's cell, plus its width.
    key: u32,
    is_shared: bool,
    runner: Runner,
}

const RECENT_SETS: usize = 256;
/// A lexer takes turns with many patterns, so each set has room for a few.
type RecentSet = [Option<Recent>; 2];

fn recent_index(key: u32) -> usize {
    (key.wrapping_mul(0x9E37_79B1) >> (u32::BITS - RECENT_SETS.ilog2())) as usize
}

#[inline(always)]
fn find_recent(sets: &[RecentSet], key: u32) -> Option<usize> {
    sets.get(recent_index(key))?
        .iter()
        .position(|recent| recent.as_ref().is_some_and(|recent| recent.key == key))
}

#[derive(Default)]
pub struct Regexps {
    /// Empty, or of `RECENT_SETS` items.
    recent: Vec<RecentSet>,
    /// By the offset of the program's cell, for each width.
    records: HashMap<u32, [Status; 2], FxBuildHasher>,
    workspace: Option<Workspace>,
    /// For the code of the engine's snapshot.
    shared_workspace: Option<Workspace>,
}

impl Regexps {
    fn runner(&self, cell: u32, width: Width) -> Option<Runner> {
        if let Status::Compiled(_, runner) = self.records.get(&cell)?[width as usize] {
            Some(runner)
        } else {
            None
        }
    }

    /// The programs that have code, each with the width that it is for.
    pub fn compiled(&self) -> impl Iterator<Item = (u32, Width)> {
        let all = self.programs().flat_map(|cell| [(cell, Width::Latin1), (cell, Width::Utf16)]);
        all.filter(|&(cell, width)| self.runner(cell, width).is_some())
    }

    pub fn programs(&self) -> impl Iterator<Item = u32> {
        self.records.keys().copied()
    }

    /// Releases the code of each program whose cell is not wanted.
    pub fn retain(&mut self, emitter: &mut dyn Emitter, is_wanted: impl Fn(u32) -> bool) {
        for status in self.records.extract_if(|&cell, _| !is_wanted(cell)).flat_map(|(_, record)| record) {
            if let Status::Compiled(code, _) = status {
                emitter.release(code);
                self.recent.clear();
            }
        }
        if self.records.is_empty() {
            self.workspace = None;
        }
    }
}

impl Tiers {
    #[inline(always)]
    pub(super) fn search_compiled(
        &self,
        vm: &Vm,
        cell: Bytes<'_>,
        input: Chars<'_>,
        start: u32,
        captures: &mut [u32],
    ) -> Result<Option<bool>, Stop> {
        let (text, width) = match input {
            Chars::Latin1(units) => (Text::Latin1(units), Width::Latin1),
            Chars::Utf16(units) => (Text::Utf16(units), Width::Utf16),
        };
        let (key, regexps) = (cell.offset() + width as u32, &mut *self.regexps.borrow_mut());
        let way = match find_recent(&regexps.recent, key) {
            Some(way) => way,
            None if self.make_recent(vm, regexps, cell, width, input.len(), start) => 0,
            None => return Ok(None),
        };
        let Some(recent) = &regexps.recent[recent_index(key)][way] else { return Ok(None) };
        let workspace = if recent.is_shared { &mut regexps.shared_workspace } else { &mut regexps.workspace };
        let (Some(workspace), program) = (workspace, Program::new(cell.as_slice(vm))) else {
            return Ok(None);
        };
        // SAFETY: a record dies with its cell, which never changes, and its workspace outlives it. Shared cells last as
        // long as the engine. No code is recent once any has been released.
        unsafe { workspace.search(vm, &recent.runner, program, text, start as usize, captures) }
    }

    /// Finds a program's code, or counts a search towards compiling it. It says whether there is any, which
    /// is then first in its set.
    #[inline(never)]
    fn make_recent(
        &self,
        vm: &Vm,
        regexps: &mut Regexps,
        cell: Bytes<'_>,
        width: Width,
        len: usize,
        start: u32,
    ) -> bool {
        let shared = self.shared_runner(regexps, cell, width);
        let mut own = || match regexps.records.get(&cell.offset()).map(|record| record[width as usize]) {
            Some(status @ (Status::Compiled(..) | Status::Declined)) => Some(status),
            _ if self.pace.is_too_early(vm, self.settings.compile_percent) => None,
            _ => {
                let last = Program::new(cell.as_slice(vm)).last_start(len, start as usize);
                let heat = HEAT_PER_SEARCH + last.map_or(0, |last| last as u32 - start);
                Some(self.warm_up(vm, regexps, cell, width, heat.min(MAX_HEAT_PER_SEARCH)))
            }
        };
        let runner =
            shared.or_else(|| if let Status::Compiled(_, runner) = own()? { Some(runner) } else { None });
        let Some(runner) = runner else { return false };
        if regexps.recent.try_reserve_exact(RECENT_SETS - regexps.recent.len()).is_err() {
            return false;
        }
        let key = cell.offset() + width as u32;
        regexps.recent.resize(RECENT_SETS, RecentSet::default());
        let set = &mut regexps.recent[recent_index(key)];
        set.rotate_right(1);
        set[0] = Some(Recent { key, is_shared: shared.is_some(), runner });
        true
    }

    /// The code that the engine's snapshot has for a program.
    fn shared_runner(&self, regexps: &mut Regexps, cell: Bytes<'_>, width: Width) -> Option<Runner> {
        let shared = &self.shared.as_ref()?.regexps;
        let (runner, original) = shared.runner(cell.offset(), width).zip(shared.workspace.as_ref())?;
        if regexps.shared_workspace.is_none() {
            global_heap::probe(Workspace::SIZE).ok()?;
            regexps.shared_workspace = Some(original.twin());
        }
        Some(runner)
    }

    /// Compiles a program now, for a snapshot.
    pub(super) fn compile_regexp(&self, vm: &Vm, cell: Bytes<'_>, width: Width) {
        let regexps = &mut *self.regexps.borrow_mut();
        if regexps.records.len() < MAX_RECORDS
            && regexps.workspace.as_ref().is_none_or(Workspace::has_room_for_classes)
        {
            self.warm_up(vm, regexps, cell, width, u32::MAX);
        }
    }

    #[inline(never)]
    fn warm_up(&self, vm: &Vm, regexps: &mut Regexps, cell: Bytes<'_>, width: Width, heat: u32) -> Status {
        if regexps.records.len() >= MAX_RECORDS
            || regexps.workspace.as_ref().is_some_and(|it| !it.has_room_for_classes())
        {
            regexps.retain(&mut *self.tables.borrow_mut().emitter, |_| false);
        }
        if regexps.records.try_reserve(1).is_err() {
            return Status::Declined;
        }
        let status =
            &mut regexps.records.entry(cell.offset()).or_insert([Status::Warming(0); 2])[width as usize];
        let Status::Warming(warmth) = status else { return *status };
        *warmth = warmth.saturating_add(heat);
        let cost = HEAT_PER_CALL * (1 + cell.len(vm).min(1 << 16) / BYTES_PER_WAIT);
        if *warmth / cost < self.settings.lazy_threshold || !helpers::has_native_stack_to_compile(vm) {
            return *status;
        }
        let (room, mut tables) = (self.room(vm), self.tables.borrow_mut());
        let needed = SLACK + Workspace::SIZE + BYTES_PER_PROGRAM_BYTE * cell.as_slice(vm).len();
        if needed > room || global_heap::probe(needed).is_err() {
            *status = Status::Declined;
            return *status;
        }
        // The emitter keeps its part of the working space.
        tables.working_bytes = tables.working_bytes.max(needed / 4);
        let started = vm.host.monotonic_ns();
        let workspace = regexps.workspace.get_or_insert_with(Workspace::new);
        let emitted = translate(Program::new(cell.as_slice(vm)), width, workspace).and_then(|function| {
            debug_assert_eq!(function.verify(), Ok(()), "{function}");
            let code = tables.emitter.emit(&function, None).ok()?;
            let ir = if self.settings.shows_ir() { alloc::format!("{function}") } else { Default::default() };
            self.show(vm, &mut tables, code, "regular expression", &ir);
            tables.stats.compiled_regexps += 1;
            Some(Status::Compiled(code, tables.emitter.runner(code)))
        });
        let outcome = emitted.unwrap_or(Status::Declined);
        *status = outcome;
        tables.stats.note_compilation(vm.host.monotonic_ns().saturating_sub(started));
        drop(tables);
        self.regexp_bytes.set(Workspace::SIZE + regexps.records.allocation_size());
        self.charge_memory(vm);
        vm.check_clock_soon();
        outcome
    }
}
