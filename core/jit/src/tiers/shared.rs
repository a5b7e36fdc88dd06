//! What an image keeps for the JIT, and how an engine uses it.
//!
//! Every engine from one snapshot has the same cells at the same offsets, so optimised code that is right for one is
//! right for all. That code and the profiles are only ever read. What varies is in each engine's heap: whether it still
//! uses a function's shared code. An engine that stops goes on with its own tiers, from a copy of the profile.

use alloc::boxed::Box;
use alloc::collections::BTreeMap;
use alloc::vec::Vec;

use ferrite_js_arena::sync::Arc;
use ferrite_js_mir::{Emitter, Runner};
use ferrite_js_vm::{Code, Frame, Handle, Scope, Vm, helpers};

use super::Tiers;
use super::tables::MAX_UNITS;
use crate::profile::{Profile, Profiles};
use crate::select::Departure;
use crate::wire::{Wire, wire};

/// An engine leaves a function's shared code after this many loop turns that it had no way into. An exit for something
/// that the profile lacked counts as several: learning would cost a short-lived engine more than a few of those do.
pub(super) const PATIENCE: i32 = 4096;
const TURNS_PER_MISS: i32 = 64;

pub(super) struct SharedFunction {
    /// The offset of its `Code`.
    pub code: u32,
    /// It was optimised, but has no shared code.
    pub awaits_optimizing: bool,
    /// The units for its entry, and for other places where a frame can go on.
    pub entry: Option<u32>,
    pub continuations: BTreeMap<u32, u32>,
}

wire! { struct SharedFunction { code, awaits_optimizing, entry, continuations } }

pub(super) struct SharedUnit {
    pub runner: Runner,
    pub departures: Arc<[Departure]>,
    pub frame_size: u32,
}

/// The profiles and the code that go with an image's heap.
#[derive(Default)]
pub struct Shared {
    /// By `shared_id`, less one, as are the profiles.
    pub(super) functions: Vec<SharedFunction>,
    pub(super) profiles: Vec<Profile>,
    pub(super) units: Vec<Option<SharedUnit>>,
    #[cfg(feature = "regexp")]
    pub(super) regexps: super::regexps::Regexps,
    /// How much of the stack an engine starts with. A call that has to grow it leaves all compiled frames, and they go
    /// on in the interpreter.
    pub(super) stack_size: u32,
    /// It owns the code.
    pub(super) _emitter: Option<Box<dyn Emitter>>,
}

// SAFETY: nothing in it changes once it is made: each profile has its analysis by then, and the emitter is only
// dropped. The emitter has promised that its code can run on many threads.
unsafe impl Sync for Shared {}

impl Shared {
    /// The profiles, for an image file. It has no code.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        self.functions.write(&mut bytes);
        self.profiles.write(&mut bytes);
        bytes
    }

    /// # Safety
    /// `to_bytes` made them for the heap that `vm` has just adopted.
    pub unsafe fn from_bytes(vm: &Vm, mut bytes: &[u8]) -> Self {
        // SAFETY: the caller's promise.
        let (functions, profiles) = unsafe { (Wire::read(&mut bytes), Wire::read(&mut bytes)) };
        let shared = Self { functions, profiles, ..Self::default() };
        shared.analyse(vm);
        shared
    }

    pub(super) fn analyse(&self, vm: &Vm) {
        self.codes(vm).zip(&self.profiles).for_each(|(code, profile)| drop(profile.analysis(code.unit(vm))));
    }

    /// `vm` has the heap that this goes with.
    pub(super) fn codes<'v>(&self, _: &'v Vm) -> impl Iterator<Item = Code<'v>> {
        // SAFETY: they are among the shared cells, which stay alive and where they are.
        self.functions.iter().map(|function| unsafe { Code::from_offset(function.code) })
    }
}

impl Tiers {
    pub(super) fn all_profiles<'a>(&'a self, own: &'a [Profile]) -> Profiles<'a> {
        Profiles { own, shared: self.shared.as_ref().map_or(&[], |shared| &shared.profiles) }
    }

    #[inline]
    pub(super) fn inherited(&self, vm: &Vm, code: Code<'_>) -> Option<(&SharedFunction, &Profile)> {
        let (shared, index) = (self.shared.as_ref()?, usize::from(code.shared_id(vm)).checked_sub(1)?);
        shared.functions.get(index).zip(shared.profiles.get(index))
    }

    /// The unit with an index from a token, if it is a shared one.
    pub(super) fn shared_unit(&self, unit: usize) -> Option<&SharedUnit> {
        self.shared.as_ref()?.units[unit.checked_sub(MAX_UNITS)?].as_ref()
    }

    /// The shared code that starts at `pc`, if this engine still uses it.
    #[inline]
    pub(super) fn shared_start(&self, vm: &Vm, code: Code<'_>, pc: Option<u32>) -> Option<&SharedUnit> {
        let (function, _) = self.inherited(vm, code).filter(|_| code.shared_entry(vm) != 0)?;
        let unit = pc.map_or(function.entry, |pc| function.continuations.get(&pc).copied())?;
        self.shared_unit(MAX_UNITS + unit as usize)
    }

    /// With `None`, the frame goes on in the interpreter.
    #[inline]
    pub(super) fn enter_shared(
        &self,
        cx: &mut Scope<'_>,
        frame: Frame,
        code: Code<'_>,
        pc: Option<u32>,
    ) -> Option<Runner> {
        let Some(unit) = self.shared_start(cx, code, pc) else {
            lose_patience(cx, code, 1);
            return None;
        };
        // An entry's prologue checks the stacks for itself.
        if pc.is_some()
            && (helpers::is_native_stack_short(cx) || !helpers::reserve_stack(cx, frame, unit.frame_size))
        {
            return None;
        }
        self.tables.borrow_mut().stats.optimized_entries += 1;
        Some(unit.runner)
    }

    pub(super) fn note_shared_exit(&self, vm: &Vm, code: Code<'_>, has_missed: bool) {
        self.tables.borrow_mut().stats.deopts += 1;
        if has_missed {
            lose_patience(vm, code, TURNS_PER_MISS);
        }
    }

    pub(super) fn leave_all_shared_code(&self, vm: &Vm) {
        self.shared.iter().flat_map(|shared| shared.codes(vm)).for_each(|code| code.leave_shared_code(vm));
    }
}

fn lose_patience(vm: &Vm, code: Code<'_>, turns: i32) {
    code.reset_patience(vm, code.patience(vm).saturating_sub(turns));
    if code.patience(vm) < 0 {
        code.leave_shared_code(vm);
    }
}
