//! Marking, a slice at a time.
//!
//! It needs no memory. Its stack has a fixed size, and a cell that does not fit is remembered just as the write barrier
//! would remember it. So is a long list, which is then traced a block at a time.
//!
//! The barrier remembers any traced cell that is written to between slices, and new cells are unmarked. So marking is
//! complete once the roots have been marked and nothing is left to trace, within one slice.

mod handles;
mod weak;

use core::ops::Range;

use ferrite_js_arena::Remembered;

use super::{Handle, Kind, List, RawCell, Visitor, WeakList};
use crate::{ElementsKind, Object, Value, Vm, names};

/// A cell's standing with the write barrier.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Age {
    Young = 0,
    /// Traced, and not written to since.
    Old,
    /// To be traced again.
    Remembered,
    /// At the end of a full collection: unmarked, and the key of a weak table's entry or an object of the host's.
    AwaitedKey,
}

const PREFETCH_DISTANCE: usize =
    if cfg!(all(target_arch = "x86_64", target_feature = "sse")) { 16 } else { 1 };

impl Vm {
    /// Hints that the bytes at `offset`, which may be anywhere, will soon be read.
    #[inline(always)]
    pub fn prefetch(&self, offset: u32) {
        let address = self.base.0.as_ptr().wrapping_add(offset as usize);
        #[cfg(all(target_arch = "x86_64", target_feature = "sse"))]
        // SAFETY: it is only a hint, and the feature is there.
        unsafe {
            core::arch::x86_64::_mm_prefetch::<{ core::arch::x86_64::_MM_HINT_T0 }>(address.cast());
        }
        _ = address;
    }
}

/// The work of tracing a cell, besides the bytes of its values.
const WORK_PER_CELL: isize = 32;
/// More bytes of values than this are only ever in a large cell, and are traced through its cards if it has any.
const LONG_LIST: u32 = 4096;

/// What lasts from one slice to the next.
#[derive(Clone, Copy)]
pub(super) struct Marking {
    top: u32,
    pub is_full: bool,
    weak: weak::Found,
}

impl Marking {
    pub fn new(vm: &Vm, is_full: bool) -> Self {
        Self { top: vm.collector.mark_stack.start, is_full, weak: weak::Found::default() }
    }

    /// Gives up, so that a full collection can start again.
    pub fn abandon(self, vm: &Vm) {
        Marker::resume(vm, self, 0).unlink_weak_cells(false);
    }
}

pub(super) struct Marker<'v> {
    vm: &'v Vm,
    pub state: Marking,
    budget: isize,
}

impl<'v> Marker<'v> {
    pub fn resume(vm: &'v Vm, state: Marking, budget: u32) -> Self {
        Self { vm, state, budget: budget.try_into().unwrap_or(isize::MAX) }
    }

    pub fn budget_left(&self) -> u32 {
        self.budget.max(0) as u32
    }

    /// Marks until the budget is spent, and says whether marking is complete.
    pub fn run(&mut self) -> bool {
        if !self.drain() {
            return false;
        }
        let vm = self.vm;
        vm.stacks().into_iter().for_each(|stack| self.mark_values(stack));
        if self.state.is_full {
            vm.for_each_strong_root(&mut |root| self.mark_value(root));
        } else {
            vm.update_roots(&mut |root| self.mark_root(root));
        }
        vm.clear_unused_stack();
        self.drain() && (!self.state.is_full || self.settle_weak_cells())
    }

    fn mark_root(&mut self, root: u32) -> u32 {
        self.mark(root);
        root
    }

    /// Reads a word of a cell that is being traced.
    #[inline(always)]
    fn word<T: Copy>(&self, offset: u32) -> T {
        // SAFETY: the marker reads only fields that the cell's kind says it has.
        unsafe { self.vm.load(offset) }
    }

    #[cfg_attr(not(feature = "compact"), inline(always))]
    fn mark(&mut self, cell: u32) {
        if cell < names::END || !self.vm.cells.mark(cell) {
            return;
        }
        if self.state.top < self.vm.collector.mark_stack.end {
            // SAFETY: the mark stack is committed, and has room.
            unsafe { self.vm.store(self.state.top, cell) };
            self.state.top += 4;
        } else {
            self.defer(cell);
        }
    }

    #[cold]
    fn defer(&mut self, cell: u32) {
        // SAFETY: the cell was just marked.
        self.vm.remember_cell(unsafe { RawCell::from_offset(cell) });
    }

    #[cfg_attr(not(feature = "compact"), inline(always))]
    fn mark_value(&mut self, value: Value<'_>) {
        if value.is_reference() {
            self.mark(value.payload());
        }
    }

    /// Marks the values in a range of the arena, whatever the budget.
    #[inline]
    fn mark_values(&mut self, slots: Range<u32>) {
        let mut slot = slots.start;
        while slot < slots.end {
            self.mark_value(self.word(slot));
            slot += 8;
        }
    }

    /// Traces until the budget is spent, and says whether nothing is left.
    fn drain(&mut self) -> bool {
        loop {
            self.drain_stack();
            let is_done =
                self.state.top == self.vm.collector.mark_stack.start && !self.vm.cells.has_remembered();
            if is_done || self.budget <= 0 {
                return is_done;
            }
            self.budget -= WORK_PER_CELL;
            self.vm.cells.take_remembered(|remembered| match remembered {
                Remembered::Small(cell) if self.is_remembered(cell) => self.trace_again(cell),
                Remembered::Small(_) => {}
                Remembered::Large(cell, cards) => self.trace_cards(cell, cards),
            });
        }
    }

    fn drain_stack(&mut self) {
        // Cells wait in a short queue while the processor fetches them.
        let (mut queue, mut next, mut waiting) = ([0u32; PREFETCH_DISTANCE], 0, 0);
        let bottom = self.vm.collector.mark_stack.start;
        loop {
            while waiting < PREFETCH_DISTANCE && self.state.top > bottom && self.budget > 0 {
                self.state.top -= 4;
                let cell = self.word(self.state.top);
                self.vm.prefetch(cell);
                queue[(next + waiting) % PREFETCH_DISTANCE] = cell;
                waiting += 1;
            }
            if waiting == 0 {
                return;
            }
            self.trace(queue[next]);
            (next, waiting) = ((next + 1) % PREFETCH_DISTANCE, waiting - 1);
        }
    }

    fn is_remembered(&self, cell: u32) -> bool {
        self.word::<Age>(cell + RawCell::AGE) == Age::Remembered
    }

    fn values_of(&self, list: u32) -> Range<u32> {
        list + List::ITEMS..list + List::ITEMS + 8 * self.word::<u32>(list + List::LEN)
    }

    fn trace_cards(&mut self, cell: u32, cards: Range<u32>) {
        // SAFETY: only live cells are marked.
        let raw = unsafe { RawCell::from_offset(cell) };
        let (set, kind) = (raw.downcast::<WeakList>(self.vm), raw.kind(self.vm));
        let within = |places: Range<u32>| cards.start.max(places.start)..cards.end.min(places.end);
        if !(set.is_some() || kind.is_some_and(Kind::is_list)) || self.is_remembered(cell) {
            self.trace_again(cell);
        } else if !(self.state.is_full && matches!(kind, Some(Kind::WeakList | Kind::Ephemerons))) {
            self.budget -= cards.len() as isize;
            match set {
                Some(set) => self.mark_references(within(set.places(self.vm))),
                None => self.mark_values(within(self.values_of(cell))),
            }
        }
    }

    fn mark_references(&mut self, places: Range<u32>) {
        places.step_by(4).for_each(|place| self.reference(place));
    }

    #[inline(never)]
    fn trace_again(&mut self, cell: u32) {
        self.trace(cell);
    }

    #[cfg_attr(not(feature = "compact"), inline(always))]
    fn trace(&mut self, offset: u32) {
        // SAFETY: only live cells are marked.
        let cell = unsafe { RawCell::from_offset(offset) };
        // An awaited key that was deferred has become a remembered one.
        if cell.age(self.vm) as u8 >= Age::Remembered as u8 {
            self.wake_entries(cell);
            self.wake_handles(cell);
        }
        // A page of a snapshot stays shared until it is written.
        if cell.age(self.vm) != Age::Old {
            cell.set_age(self.vm, Age::Old);
        }
        self.budget -= WORK_PER_CELL;
        cell.visit_references(self.vm, self);
    }

    /// The barrier looks only at the object, and ignores stores once that is remembered. So storage is
    /// traced with its object even if it is marked; large storage has cards to make that rare.
    #[cfg_attr(not(feature = "compact"), inline(always))]
    fn trace_storage(&mut self, list: u32, has_references: bool) {
        self.vm.cells.mark(list);
        if has_references {
            self.values(self.values_of(list));
        }
    }
}

impl Visitor for Marker<'_> {
    #[inline(always)]
    fn reference(&mut self, place: u32) {
        self.mark(self.word(place));
    }

    #[inline(always)]
    fn values(&mut self, places: Range<u32>) {
        let size = places.end.saturating_sub(places.start);
        if size > LONG_LIST && !self.vm.cells.blocks().is_tiny() {
            return self.vm.cells.remember_all(places);
        }
        self.budget -= size as isize;
        self.mark_values(places);
    }

    fn weak_list(&mut self, set: WeakList<'_>) {
        match set.places(self.vm) {
            _ if self.state.is_full => self.note_weak_list(set),
            places if places.len() > LONG_LIST as usize && !self.vm.cells.blocks().is_tiny() => {
                self.vm.cells.remember_all(places)
            }
            places => self.mark_references(places),
        }
    }

    fn weak_table(&mut self, cell: u32, places: Range<u32>) {
        if self.state.is_full { self.note_weak_table(cell) } else { self.values(places) }
    }

    #[inline(always)]
    fn storage(&mut self, object: Object<'_>) {
        if let Some(overflow) = object.overflow(self.vm) {
            self.trace_storage(overflow.offset(), true);
        }
        let elements = object.elements(self.vm);
        if elements != crate::objects::object::NO_ELEMENTS {
            let kind = object.elements_kind(self.vm).storage();
            let has_only_numbers = kind == ElementsKind::INT32 || kind == ElementsKind::DOUBLE;
            self.trace_storage(self.vm.cells.cell_containing(elements - 8), !has_only_numbers);
        }
    }
}
