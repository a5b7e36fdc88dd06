//! Weak lists and weak tables in a full collection. A minor one treats them as strong.
//!
//! Those that marking meets are linked: the lists through a field, and the tables through their first slots, which hold
//! no integer otherwise.

use core::ops::Range;

use super::{Age, Marker};
use crate::heap::ephemeron::Ephemerons;
use crate::heap::{Handle, Kind, List, RawCell, WeakList};
use crate::{Object, Value};

const HAS_WEAK_TABLES: bool = cfg!(feature = "weak");
/// How often the tables' values may lead to more work than a slice has left, before the rest is done at once.
const MAX_TABLE_PASSES: u8 = 8;

/// Where both an object and a symbol have a reference, whose low bits are therefore clear.
const LINK: u32 = Object::SHAPE;
const _: () = assert!(LINK == crate::Symbol::DESCRIPTION);
const IS_ENTRY: u32 = 1;
const IS_WAITING: u32 = 2;
/// Tells the last weak list from one that has not been met.
const IS_LINKED: u32 = 1;

#[derive(Clone, Copy, Default)]
pub(super) struct Found {
    lists: u32,
    tables: u32,
    table_passes: u8,
    /// Set in the last slice, when entries may wait for their keys.
    is_settling: bool,
}

impl Marker<'_> {
    pub(super) fn note_weak_list(&mut self, set: WeakList<'_>) {
        if set.link(self.vm) == 0 {
            set.set_link(self.vm, core::mem::replace(&mut self.state.weak.lists, set.offset()) | IS_LINKED);
        }
    }

    pub(super) fn note_weak_table(&mut self, cell: u32) {
        if self.word::<Value>(cell + List::ITEMS).as_int().is_none() {
            let next = core::mem::replace(&mut self.state.weak.tables, cell);
            // SAFETY: the first slot of a weak table is the collector's.
            unsafe { self.vm.store(cell + List::ITEMS, Value::int(next as i32)) };
            self.trace_table(cell);
        }
    }

    pub(super) fn is_settling(&self) -> bool {
        self.state.weak.is_settling
    }

    fn trace_tables(&mut self) {
        self.trace_handles();
        let mut table = self.state.weak.tables;
        while HAS_WEAK_TABLES && table != 0 {
            self.trace_table(table);
            table = self.word::<Value>(table + List::ITEMS).payload();
        }
    }

    /// When all else is marked: marks what the tables keep, clears what is dead, and says whether that is done.
    pub(super) fn settle_weak_cells(&mut self) -> bool {
        if self.state.weak.table_passes < MAX_TABLE_PASSES {
            self.state.weak.table_passes += 1;
            self.trace_tables();
            if !self.drain() {
                return false;
            }
        }
        let budget = self.budget;
        self.state.weak.is_settling = true;
        self.trace_tables();
        while !self.drain() {
            self.budget = isize::MAX;
        }
        self.budget = self.budget.min(budget);
        self.unlink_weak_cells(true);
        self.vm.embedding.persistents.clear_dead(self.vm);
        true
    }

    pub(super) fn unlink_weak_cells(&self, clears_dead: bool) {
        let Found { mut lists, mut tables, .. } = self.state.weak;
        while lists != 0 {
            // SAFETY: only live weak lists are linked.
            let set = unsafe { WeakList::from_offset(lists) };
            if clears_dead {
                set.clear_dead_items(self.vm);
            }
            lists = set.link(self.vm) & !IS_LINKED;
            set.set_link(self.vm, 0);
        }
        while HAS_WEAK_TABLES && tables != 0 {
            if clears_dead {
                self.clear_dead_entries(tables);
            }
            let link = tables + List::ITEMS;
            tables = self.word::<Value>(link).payload();
            // SAFETY: the first slot of a weak table is the collector's.
            unsafe { self.vm.store(link, Value::UNDEFINED) };
        }
    }

    fn weak_slots(&self, cell: u32) -> Range<u32> {
        cell + List::ITEMS + 8..self.values_of(cell).end
    }

    /// Marks the values whose keys are marked, and in the last slice makes the other entries wait for their keys.
    ///
    /// A key's waiting entries form a list, so the work is linear however many tables share it. The
    /// key's [`LINK`] word points to the first, each entry's key to the next, and the last holds what
    /// that word was. The words' low bits say which are links.
    fn trace_table(&mut self, table: u32) {
        for entry in self.weak_slots(table).step_by(16) {
            let (key, value): (Value, Value) = (self.word(entry), self.word(entry + 8));
            if !key.is_reference() || !value.is_reference() || self.vm.is_live(value.payload()) {
                continue;
            }
            if self.vm.is_live(key.payload()) {
                self.mark(value.payload());
                continue;
            } else if !self.state.weak.is_settling {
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
    pub(super) fn wake_entries(&mut self, key: RawCell<'_>) {
        let can_be_key = matches!(key.kind(self.vm), None | Some(Kind::Symbol));
        if !(HAS_WEAK_TABLES && self.state.weak.is_settling && can_be_key) {
            return;
        }
        let key = key.offset();
        let mut link: u32 = self.word(key + LINK);
        while link & IS_ENTRY != 0 {
            let entry = link & !IS_ENTRY;
            link = self.word::<Value>(entry).payload() & !IS_WAITING;
            // SAFETY: this puts back what `trace_table` changed.
            unsafe { self.set_key(entry, key) };
            self.mark_value(self.word(entry + 8));
        }
        // SAFETY: as above.
        unsafe { self.vm.store(key + LINK, link) };
    }

    fn clear_dead_entries(&self, table: u32) {
        for entry in self.weak_slots(table).step_by(16) {
            let key: Value = self.word(entry);
            if key.is_reference() && (key.payload() & IS_WAITING != 0 || !self.vm.is_live(key.payload())) {
                // SAFETY: the entry is in a live weak table.
                unsafe { self.vm.store(entry, [Ephemerons::CLEARED; 2]) };
            }
        }
    }
}
