//! Moving cells, just after a full collection, and updating all that refers to them.
//!
//! Native and compiled code hold offsets that cannot be updated, so their cells are *pinned*: those on the root stack
//! and the JavaScript stack, the few that a handle to one of those gives out, and those that the JIT names.

use core::ops::Range;

use ferrite_js_arena::Mover;

use super::ephemeron::Ephemerons;
use super::{Handle, Kind, RawCell, Visitor, WeakList};
use crate::objects::shape::PropertyTable;
use crate::{Closure, Code, JsString, Object, OrderedMap, Scope, TypedArray, Value, Vm};

#[derive(Clone, Copy)]
pub(super) enum Movement {
    /// Fill some blocks from others, to free those.
    Evacuate,
    /// Join the free blocks.
    Slide,
    /// For testing: move all that can move.
    Scatter,
}

impl Scope<'_> {
    /// Says whether anything moved. Nothing has been allocated or written since a full collection.
    pub(super) fn compact(&mut self, movement: Movement) -> bool {
        let (has_moved, mut is_unfinished) = self.compact_once(movement);
        // In a tiny arena, the first round often makes room enough.
        while is_unfinished && matches!(movement, Movement::Slide) && !self.is_interrupt_due() {
            (_, is_unfinished) = self.compact_once(movement);
        }
        has_moved
    }

    /// Also says whether another round would move more.
    fn compact_once(&mut self, movement: Movement) -> (bool, bool) {
        // SAFETY: the exclusive borrow shows that each handle in use is rooted, and so pinned.
        let mut mover = unsafe { Mover::new(&self.cells) };
        self.pin_held_cells(&mover);
        let has_moved = match movement {
            Movement::Evacuate => mover.evacuate(),
            Movement::Slide => mover.slide(),
            Movement::Scatter => mover.scatter(),
        };
        if has_moved {
            self.update_roots(&mut |root| mover.forwarded(root));
            self.embedding.host_parts.relocate(|object| mover.forwarded(object));
            self.shared_cache.clear();
            self.recent_roots.clear();
            self.live_cells().for_each(|cell| Relocator { vm: self, mover: &mover }.update(cell));
        }
        let is_unfinished = mover.is_unfinished();
        self.note_live_bytes(mover.finish(self.collector.is_stressed));
        if has_moved {
            self.without_fuel(|cx| cx.live_cells().for_each(|cell| rehash(cx, cell)));
        }
        (has_moved, is_unfinished)
    }
}

impl Vm {
    /// Valid only just after a full collection.
    pub(crate) fn live_cells(&self) -> impl Iterator<Item = RawCell<'_>> {
        // SAFETY: a marked cell is alive, and nothing is collected during the borrow.
        self.cells.marked().map(|offset| unsafe { RawCell::from_offset(offset) })
    }

    fn pin_held_cells(&self, mover: &Mover<'_>) {
        let mut pin = |offset: u32| {
            let mut next = Some(offset);
            while let Some(cell) = next.filter(|&offset| mover.pin(offset)) {
                // SAFETY: only a live cell can be pinned.
                next = self.dependent_of(unsafe { RawCell::from_offset(cell) });
            }
        };
        for slot in self.stacks().into_iter().flat_map(|stack| stack.step_by(8)) {
            // SAFETY: the slot is in use.
            let value: Value = unsafe { self.load(slot) };
            // A frame's `new.target` is the upper half of what reads as a double.
            pin(if value.is_reference() { value.payload() } else { (value.bits() >> 32) as u32 });
        }
        self.embedding.persistents.for_each_in_use(&mut pin);
        let shared = self.root_value(crate::Root::SharedCells).as_cell::<crate::Vector>(self);
        shared.into_iter().flat_map(|cells| cells.values(self)).for_each(|cell| pin(cell.payload()));
        self.jit().inspect(|jit| jit.for_each_held_cell(self, &mut pin));
    }

    /// The cell that a handle to `cell` gives out for its own lifetime, with no root of its own.
    fn dependent_of(&self, cell: RawCell<'_>) -> Option<u32> {
        match cell.kind(self) {
            Some(Kind::Code) => cell.downcast::<Code>(self)?.unit_owner(self).map(Handle::offset),
            Some(Kind::String) => {
                let atom = cell.downcast::<JsString>(self)?.known_atom(self)?;
                Some(atom.offset()).filter(|&atom| atom != cell.offset())
            }
            Some(_) => None,
            None => {
                // SAFETY: it has a class.
                let object = unsafe { Object::from_offset(cell.offset()) };
                match Closure::of(self, object) {
                    Some(closure) => closure.code(self).map(Handle::offset),
                    // The blank object that the JIT makes of a typed array's shape has no buffer.
                    None => TypedArray::of(self, object)
                        .and_then(|_| object.peek_internal(self, TypedArray::BUFFER).as_object())
                        .map(Handle::offset),
                }
            }
        }
    }
}

struct Relocator<'a> {
    vm: &'a Vm,
    mover: &'a Mover<'a>,
}

impl Relocator<'_> {
    /// `cell` is at its new place, and refers to others by their old ones.
    fn update(&mut self, cell: RawCell<'_>) {
        let vm = self.vm;
        if let Some(string) = cell.downcast::<JsString>(vm) {
            string.relocate_units(vm, |units| self.mover.forwarded(units));
        } else if let Some(code) = cell.downcast::<Code>(vm).filter(|code| code.unit_owner(vm).is_some()) {
            // In a heap that is being saved, bytecode is still read from the engine that it was copied from.
            let place = code.bytecode(vm).addr().wrapping_sub(vm.pointer(0).addr());
            if place < vm.cells.blocks().fixed_region().start as usize {
                code.set_bytecode(vm, vm.pointer(self.mover.forwarded(place as u32)));
            }
        }
        cell.visit_references(vm, self);
    }
}

impl Visitor for Relocator<'_> {
    #[inline]
    fn reference(&mut self, place: u32) {
        // SAFETY: the place holds an offset in a live cell, or in the reserved bytes.
        unsafe { self.vm.store(place, self.mover.forwarded(self.vm.load(place))) }
    }

    fn values(&mut self, places: Range<u32>) {
        for place in places.step_by(8) {
            // SAFETY: the place holds a value, whose payload comes first.
            if unsafe { self.vm.load::<Value>(place) }.is_reference() {
                self.reference(place);
            }
        }
    }

    fn weak_list(&mut self, set: WeakList<'_>) {
        set.places(self.vm).step_by(4).for_each(|place| self.reference(place));
    }

    /// The lists are cells of their own, and have their turn.
    fn storage(&mut self, object: Object<'_>) {
        self.reference(object.offset() + Object::OVERFLOW);
        // With no capacity left, the first element would be past the end of its list.
        let header = object.elements(self.vm) - Object::CAPACITY_BEFORE_ELEMENTS;
        object.store_elements(self.vm, self.mover.forwarded(header) + Object::CAPACITY_BEFORE_ELEMENTS);
    }
}

/// Mends a table whose keys are hashed by their offsets.
fn rehash(vm: &Vm, cell: RawCell<'_>) {
    if let Some(table) = cell.downcast::<PropertyTable>(vm) {
        table.rehash(vm);
    } else if let Some(map) = cell.downcast::<OrderedMap>(vm) {
        map.rehash(vm);
    } else if let Some(set) = cell.downcast::<WeakList>(vm) {
        set.rehash(vm);
    } else if let Some(table) = cell.downcast::<Ephemerons>(vm).filter(|_| cfg!(feature = "weak")) {
        table.rehash(vm);
    }
}
