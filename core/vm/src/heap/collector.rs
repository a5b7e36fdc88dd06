//! The collector: precise, generational through sticky mark bits, and not moving.
//!
//! Marking needs no memory. Its stack has a fixed size, and a cell that does not fit is remembered
//! just as the write barrier would remember it. A minor collection treats weak references as strong.

use core::cell::Cell;
use core::ops::Range;

use ferrite_js_arena::Remembered;

use super::{Handle, Kind, List, RawCell, Visitor, WeakList};
use crate::{ElementsKind, Object, Scope, Value, Vm, names};

/// A cell's standing with the write barrier.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Age {
    Young = 0,
    /// Traced, and not written to since.
    Old,
    /// To be traced again.
    Remembered,
    /// During a full collection: unmarked, and the key of a weak table's entry.
    AwaitedKey,
}

/// What the collector has done so far.
#[derive(Clone, Copy, Debug, Default)]
pub struct CollectorStats {
    pub collections: u64,
    pub full_collections: u64,
    pub longest_pause_ns: u64,
}

pub(crate) struct Collector {
    pub is_stressed: bool,
    pub stats: Cell<CollectorStats>,
    /// Set while there are references that the collector cannot see; it then only asks for a turn.
    pub is_held_off: Cell<bool>,
    is_waiting: Cell<bool>,
    mark_stack: Range<u32>,
    /// The count of handed-out bytes at which the next collection is due.
    next_collection: Cell<u64>,
    /// The heap's size at which the next collection is a full one.
    full_threshold: Cell<u32>,
    /// The count of handed-out bytes at the last full collection.
    last_full: Cell<u64>,
}

const NURSERY_BYTES: u32 = 4 << 20;
const PREFETCH_DISTANCE: usize =
    if cfg!(all(target_arch = "x86_64", target_feature = "sse")) { 16 } else { 1 };

#[inline(always)]
fn prefetch(address: *const u8) {
    #[cfg(all(target_arch = "x86_64", target_feature = "sse"))]
    // SAFETY: it is only a hint, and the feature is there.
    unsafe {
        core::arch::x86_64::_mm_prefetch::<{ core::arch::x86_64::_MM_HINT_T0 }>(address.cast());
    }
    _ = address;
}
const HAS_WEAK_TABLES: bool = cfg!(feature = "weak");
/// Old garbage is looked for at the latest when this many times the heap's size has been allocated.
const FULL_COLLECTION_PERIOD: u64 = 32;

/// Where both an object and a symbol have a reference, whose low bits are therefore clear.
const LINK: u32 = Object::SHAPE;
const _: () = assert!(LINK == crate::Symbol::DESCRIPTION);
const IS_ENTRY: u32 = 1;
const IS_WAITING: u32 = 2;

/// A small nursery stays in the processor's cache, and a large one gives cells time to die. It grows where
/// much survives, once a program has allocated enough for that to matter.
fn nursery_for(survivors: u32, allocated: u64) -> u32 {
    (16 * u64::from(survivors)).min(allocated / 16).clamp(NURSERY_BYTES.into(), (4 * NURSERY_BYTES).into())
        as u32
}

impl Collector {
    pub fn new(is_stressed: bool, mark_stack: Range<u32>, capacity: u32) -> Self {
        Self {
            is_stressed,
            stats: Cell::default(),
            is_held_off: Cell::new(false),
            is_waiting: Cell::new(false),
            mark_stack,
            next_collection: Cell::new(u64::from((capacity / 4).min(NURSERY_BYTES))),
            full_threshold: Cell::new((capacity / 2).min(4 * NURSERY_BYTES)),
            last_full: Cell::new(0),
        }
    }
}

impl Scope<'_> {
    /// Runs a full collection.
    pub fn collect_garbage(&mut self) {
        self.collect(true);
    }

    /// Runs the collection that was held off, if there is one.
    #[inline]
    pub(crate) fn collect_if_waiting(&mut self) {
        if self.collector.is_waiting.get() {
            self.collector.is_waiting.set(false);
            self.collect_if_due();
        }
    }

    pub(crate) fn collect_if_due(&mut self) {
        let (collector, used) = (&self.collector, self.cells.blocks().used_bytes());
        if collector.is_stressed {
            // Full collections are spaced out as the heap grows, to keep stress runs linear.
            let period = u64::from(used / 4096).max(8);
            self.collect(collector.stats.get().collections.is_multiple_of(period));
        } else if self.cells.handed_out_bytes() >= collector.next_collection.get() {
            self.collect(collector.full_threshold.get() == 0);
        }
    }

    fn collect(&mut self, is_full: bool) {
        if self.collector.is_held_off.get() {
            self.collector.is_waiting.set(true);
            return self.check_clock_soon();
        } else if self.roots.has_overflowed() {
            return;
        }
        let vm: &Vm = self;
        let (collector, blocks) = (&vm.collector, vm.cells.blocks());
        let started = vm.host.monotonic_ns();
        if is_full {
            // SAFETY: everything that is alive is marked again before anything is allocated.
            unsafe { vm.cells.clear_marks() };
        }
        let mut marker =
            Marker { vm, top: collector.mark_stack.start, is_full, weak_lists: 0, ephemerons: 0 };
        vm.trace_roots(&mut marker);
        marker.finish();
        if is_full {
            marker.clear_weak_references();
        }
        vm.release_dead_code(is_full);
        vm.embedding.host_parts.drop_dead(vm, is_full);
        vm.clear_unrooted_caches();
        // SAFETY: marking has just ended.
        let survivors = unsafe { vm.cells.sweep(is_full, collector.is_stressed) };

        // Scratch memory cannot wait for a collection, so the heap never plans to use all the room.
        let (used, heap) = (blocks.used_bytes(), blocks.occupied_bytes());
        // In a tiny one, where each survivor may keep a block, any growth brings on a full collection.
        let room = blocks.capacity_bytes() - used;
        let (growth, nursery) = match blocks.is_tiny() {
            true => (1, blocks.capacity_bytes() / 32),
            false => {
                let nursery = (heap / 4).max(nursery_for(survivors, vm.cells.handed_out_bytes()));
                (heap.max(2 * NURSERY_BYTES).min(room / 2), nursery.min(room / 2))
            }
        };
        let since_full = vm.cells.handed_out_bytes().saturating_sub(collector.last_full.get());
        let is_overdue = used > 4 * NURSERY_BYTES && since_full > FULL_COLLECTION_PERIOD * u64::from(used);
        if is_full {
            collector.full_threshold.set(used + growth);
            collector.last_full.set(vm.cells.handed_out_bytes());
            blocks.discard_free(heap.max(2 * NURSERY_BYTES));
        } else if used >= collector.full_threshold.get() || is_overdue {
            collector.full_threshold.set(0);
        }
        let nursery = nursery.max(blocks.capacity_bytes().min(1 << 26) / 64);
        collector.next_collection.set(vm.cells.handed_out_bytes() + u64::from(nursery));
        if survivors > 1 << 16 {
            vm.check_clock_soon();
        }

        let mut stats = collector.stats.get();
        stats.collections += 1;
        stats.full_collections += u64::from(is_full);
        stats.longest_pause_ns = stats.longest_pause_ns.max(vm.host.monotonic_ns().saturating_sub(started));
        collector.stats.set(stats);
    }
}

impl Vm {
    /// After marking: whether the cell at `offset` survives.
    pub fn is_live(&self, offset: u32) -> bool {
        offset < names::END || self.cells.is_marked(offset)
    }
}

pub(crate) struct Marker<'v> {
    vm: &'v Vm,
    top: u32,
    is_full: bool,
    /// The weak cells that a full collection has met, linked through their first slots.
    weak_lists: u32,
    ephemerons: u32,
}

impl Marker<'_> {
    /// Reads a word of a cell that is being traced.
    #[inline(always)]
    fn word<T: Copy>(&self, offset: u32) -> T {
        // SAFETY: the marker reads only fields that the cell's kind says it has.
        unsafe { self.vm.load(offset) }
    }

    #[cfg_attr(not(feature = "compact"), inline(always))]
    pub fn mark(&mut self, cell: u32) {
        if cell < names::END || !self.vm.cells.mark(cell) {
            return;
        }
        if self.top < self.vm.collector.mark_stack.end {
            // SAFETY: the mark stack is committed, and has room.
            unsafe { self.vm.store(self.top, cell) };
            self.top += 4;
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
    pub fn mark_value(&mut self, value: Value<'_>) {
        if value.is_reference() {
            self.mark(value.payload());
        }
    }

    /// Marks the values in a range of the arena.
    #[inline]
    pub fn mark_values(&mut self, slots: Range<u32>) {
        let mut slot = slots.start;
        while slot < slots.end {
            self.mark_value(self.word(slot));
            slot += 8;
        }
    }

    fn drain(&mut self) {
        // Cells wait in a short queue while the processor fetches them.
        let (mut queue, mut next, mut waiting) = ([0u32; PREFETCH_DISTANCE], 0, 0);
        loop {
            while waiting < PREFETCH_DISTANCE && self.top > self.vm.collector.mark_stack.start {
                self.top -= 4;
                let cell = self.word(self.top);
                prefetch(self.vm.pointer(cell));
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

    fn finish(&mut self) {
        self.drain();
        self.vm.cells.drain_remembered(|remembered| {
            let (Remembered::Small(cell) | Remembered::Large(cell, _)) = remembered;
            if self.word::<Age>(cell + RawCell::AGE) == Age::Remembered {
                self.trace(cell);
            } else if let Remembered::Large(_, card) = remembered {
                self.trace_card(cell, card);
            }
            self.drain();
        });
    }

    fn values_of(&self, list: u32) -> Range<u32> {
        list + List::ITEMS..list + List::ITEMS + 8 * self.word::<u32>(list + List::LEN)
    }

    fn trace_card(&mut self, cell: u32, card: Range<u32>) {
        // A full collection has cards only for cells that it deferred, and traces those whole.
        if self.is_full {
            return;
        }
        // SAFETY: only live cells are marked.
        if unsafe { RawCell::from_offset(cell) }.kind(self.vm).is_some_and(Kind::is_list) {
            let values = self.values_of(cell);
            self.mark_values(card.start.max(values.start)..card.end.min(values.end));
        } else {
            self.trace(cell);
        }
    }

    #[cfg_attr(not(feature = "compact"), inline(always))]
    fn trace(&mut self, offset: u32) {
        // SAFETY: only live cells are marked.
        let cell = unsafe { RawCell::from_offset(offset) };
        let (kind, age) = (cell.kind_byte(self.vm), cell.age(self.vm));
        cell.set_age(self.vm, Age::Old);
        // An awaited key that was deferred has become a remembered one.
        if age as u8 >= Age::Remembered as u8
            && HAS_WEAK_TABLES
            && self.is_full
            && (kind >= Kind::FIRST_CLASS || kind == Kind::Symbol as u8)
        {
            self.wake_entries(offset);
        }
        cell.visit_references(self.vm, self);
    }

    /// The barrier looks only at the object, and ignores stores once that is remembered. So storage is
    /// traced with its object even if it is marked; large storage has cards to make that rare.
    fn trace_storage(&mut self, list: u32) {
        if self.vm.cells.is_in_large_cell(list) && !self.vm.cells.is_marked(list) {
            self.mark(list);
        } else {
            self.vm.cells.mark(list);
            self.mark_values(self.values_of(list));
        }
    }

    fn link(&self, weak: u32, next: u32) -> u32 {
        // SAFETY: the first slot of a weak cell is the collector's.
        unsafe { self.vm.store(weak + List::ITEMS, Value::int(next as i32)) };
        weak
    }

    fn for_each_weak_cell(&mut self, mut cell: u32, mut visit: impl FnMut(&mut Self, u32)) {
        while cell != 0 {
            visit(self, cell);
            cell = self.word::<Value>(cell + List::ITEMS).payload();
        }
    }

    fn weak_slots(&self, cell: u32) -> Range<u32> {
        cell + List::ITEMS + 8..self.values_of(cell).end
    }

    /// Marks the values whose keys are marked, and makes the other entries wait for their keys.
    ///
    /// A key's waiting entries form a list, so the work is linear however many tables share it. The
    /// key's [`LINK`] word points to the first, each entry's key to the next, and the last holds what
    /// that word was. The words' low bits say which are links.
    fn trace_ephemerons(&mut self, table: u32) {
        for entry in self.weak_slots(table).step_by(16) {
            let (key, value): (Value, Value) = (self.word(entry), self.word(entry + 8));
            if !key.is_reference() || !value.is_reference() || self.vm.is_live(value.payload()) {
                continue;
            }
            if self.vm.is_live(key.payload()) {
                self.mark(value.payload());
                continue;
            }
            // SAFETY: the key has not been swept, and nothing reads these words until it is traced.
            unsafe {
                RawCell::from_offset(key.payload()).set_age(self.vm, Age::AwaitedKey);
                self.set_key(entry, self.word::<u32>(key.payload() + LINK) | IS_WAITING);
                self.vm.store(key.payload() + LINK, entry | IS_ENTRY);
            }
        }
    }

    /// # Safety
    /// `entry` is a weak table's, and its key is a key again before anything but the marker reads it.
    unsafe fn set_key(&self, entry: u32, payload: u32) {
        // SAFETY: the caller's promise.
        unsafe { self.vm.store(entry, self.word::<u64>(entry) >> 32 << 32 | u64::from(payload)) };
    }

    /// Undoes the list of the entries that wait for `key`, if it has one, and marks their values.
    #[cold]
    fn wake_entries(&mut self, key: u32) {
        let mut link: u32 = self.word(key + LINK);
        while link & IS_ENTRY != 0 {
            let entry = link & !IS_ENTRY;
            link = self.word::<Value>(entry).payload() & !IS_WAITING;
            // SAFETY: this puts back what `trace_ephemerons` changed.
            unsafe { self.set_key(entry, key) };
            self.mark_value(self.word(entry + 8));
        }
        // SAFETY: as above.
        unsafe { self.vm.store(key + LINK, link) };
    }

    fn clear_weak_references(&mut self) {
        for (list, entry_size) in [(self.weak_lists, 8), (self.ephemerons, 16)] {
            self.for_each_weak_cell(list, |marker, cell| {
                for entry in marker.weak_slots(cell).step_by(entry_size as usize) {
                    let key: Value = marker.word(entry);
                    let is_dead = || key.payload() & IS_WAITING != 0 || !marker.vm.is_live(key.payload());
                    if key.is_reference() && is_dead() {
                        for slot in (entry..entry + entry_size).step_by(8) {
                            // SAFETY: the slot is in a live weak cell.
                            unsafe { marker.vm.store(slot, WeakList::CLEARED) };
                        }
                    }
                }
            });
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
        self.mark_values(places);
    }

    fn weak_items(&mut self, cell: u32, kind: Kind) {
        if !self.is_full {
            self.mark_values(self.values_of(cell));
        } else if kind == Kind::WeakList {
            self.weak_lists = self.link(cell, self.weak_lists);
        } else if HAS_WEAK_TABLES {
            self.ephemerons = self.link(cell, self.ephemerons);
            self.trace_ephemerons(cell);
        }
    }

    #[inline(always)]
    fn storage(&mut self, object: Object<'_>) {
        if let Some(overflow) = object.overflow(self.vm) {
            self.trace_storage(overflow.offset());
        }
        let elements = object.elements(self.vm);
        if elements != crate::objects::object::NO_ELEMENTS {
            let list = self.vm.cells.cell_containing(elements - 8);
            let kind = object.elements_kind(self.vm).storage();
            let has_only_numbers = kind == ElementsKind::INT32 || kind == ElementsKind::DOUBLE;
            // A large list has an age of its own, for its cards.
            if has_only_numbers && !self.vm.cells.is_in_large_cell(list) {
                self.vm.cells.mark(list);
            } else {
                self.trace_storage(list);
            }
        }
    }
}
