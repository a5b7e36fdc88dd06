//! Slices of strings let go of their owners, just after a full collection, where that saves memory.
//!
//! A *candidate* is a long owner of which slices cover less than half. While they are weighed, it has a flag, and its
//! `data`, which can be worked out again, holds the units that its slices have.

use core::ops::Range;

use super::{Handle, Kind, Visitor};
use crate::values::string::StringFlags;
use crate::{JsString, Object, Scope, Value, Vm};

/// A shorter owner is not worth a walk over the heap.
const LEAST_OWNER_LEN: u32 = 256;

impl Scope<'_> {
    /// Gives each slice of a candidate that nothing else refers to a copy of its units. Says whether there was one.
    pub(super) fn detach_slices(&mut self) -> bool {
        let vm: &Vm = self;
        let strings = || vm.live_cells().filter_map(|cell| cell.downcast::<JsString>(vm));
        let slices = || strings().filter_map(|slice| Some((slice, slice.owner(vm)?)));
        let mut has_candidates = false;
        for (slice, owner) in slices().filter(|(_, owner)| owner.capacity(vm) >= LEAST_OWNER_LEN) {
            let used = if is_candidate(vm, owner) { owner.data(vm) } else { 0 };
            owner.set_flags(vm, owner.flags(vm) | StringFlags::CANDIDATE);
            owner.set_data(vm, used.saturating_add(slice.len(vm) + JsString::CHARS));
            has_candidates = true;
        }
        if !core::mem::take(&mut has_candidates) {
            return false;
        }
        for owner in strings().filter(|&string| is_candidate(vm, string)) {
            let is_little_used = owner.data(vm) < owner.capacity(vm) / 2;
            owner.set_data(vm, owner.offset() + JsString::CHARS);
            has_candidates |= is_little_used;
            if !is_little_used {
                Keeper(vm).keep(owner.offset());
            }
        }
        if !has_candidates {
            return false;
        }
        vm.stacks().into_iter().for_each(|stack| Keeper(vm).values(stack));
        vm.update_roots(&mut |root| Keeper(vm).keep(root));
        let is_slice = |string: JsString<'_>| string.owner(vm).is_some();
        let others = vm.live_cells().filter(|cell| !cell.downcast(vm).is_some_and(is_slice));
        others.for_each(|cell| cell.visit_references(vm, &mut Keeper(vm)));
        for atom in slices().filter_map(|(slice, _)| slice.known_atom(vm)) {
            Keeper(vm).keep(atom.offset());
        }
        let detached =
            slices().filter(|&(slice, owner)| is_candidate(vm, owner) && slice.try_detach(vm)).count();
        strings().for_each(|string| _ = Keeper(vm).keep(string.offset()));
        detached > 0
    }
}

fn is_candidate(vm: &Vm, string: JsString<'_>) -> bool {
    string.flags(vm).contains(StringFlags::CANDIDATE)
}

/// Takes the flag from each candidate that it is shown.
struct Keeper<'v>(&'v Vm);

impl Keeper<'_> {
    fn keep(&self, cell: u32) -> u32 {
        let vm = self.0;
        // SAFETY: it is a live cell, or zero, where the arena's first bytes are of no kind.
        if unsafe { vm.load::<u8>(cell) } == Kind::String as u8 {
            // SAFETY: the header says so.
            let string = unsafe { JsString::from_offset(cell) };
            string.set_flags(vm, string.flags(vm) - StringFlags::CANDIDATE);
        }
        cell
    }
}

impl Visitor for Keeper<'_> {
    fn reference(&mut self, place: u32) {
        // SAFETY: the place holds an offset.
        self.keep(unsafe { self.0.load(place) });
    }

    fn values(&mut self, places: Range<u32>) {
        // SAFETY: each place holds a value.
        let values = places.step_by(8).map(|place| unsafe { self.0.load::<Value>(place) });
        values.filter_map(Value::as_string).for_each(|string| _ = self.keep(string.offset()));
    }

    fn storage(&mut self, _: Object<'_>) {}
}
