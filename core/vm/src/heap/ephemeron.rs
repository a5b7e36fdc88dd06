//! A hash table whose entries live only as long as their keys: the store behind WeakMap, WeakSet,
//! WeakRef and FinalizationRegistry. Keys are objects or symbols, hashed by their offsets.

use super::weak_list::rehash_in_place;
use super::{Handle, List, RawCell, handle, layout};
use crate::values::hash::hash_offset;
use crate::{Result, Scope, Tag, Value, Vm};

handle! {
    /// The collector's slot, then open-addressed pairs of key and value.
    pub(crate) struct Ephemerons: Cell, Ephemerons
}

impl Ephemerons<'_> {
    /// Both halves of an entry that has been removed.
    pub const CLEARED: Value<'static> = Value::NULL;

    fn capacity(self, vm: &Vm) -> u32 {
        List::view(self).len(vm) / 2
    }

    /// The index of `key`'s entry, or of the unused one where its probe sequence ends.
    fn search(self, vm: &Vm, key: u32) -> u32 {
        let mask = self.capacity(vm) - 1;
        let mut entry = hash_offset(key) & mask;
        loop {
            let found = List::view(self).peek(vm, 1 + 2 * entry);
            if found.is_empty() || (found.is_reference() && found.payload() == key) {
                return 1 + 2 * entry;
            }
            entry = (entry + 1) & mask;
        }
    }

    /// The value for `key`, or empty.
    fn value_for(self, vm: &Vm, key: u32) -> Value<'_> {
        List::view(self).peek(vm, self.search(vm, key) + 1)
    }

    fn entries(self, vm: &Vm) -> impl Iterator<Item = (Value<'_>, Value<'_>)> {
        // SAFETY: nothing is freed while `vm` is borrowed.
        let list = unsafe { List::from_offset(self.offset()) };
        let pairs = (0..self.capacity(vm)).map(move |n| (list.peek(vm, 1 + 2 * n), list.peek(vm, 2 + 2 * n)));
        pairs.filter(|(key, _)| key.is_reference())
    }

    /// After cells have moved.
    pub(super) fn rehash(self, vm: &Vm) {
        let list = List::view(self);
        let (places, count) = (list.places(vm), (list.len(vm) - 1) / 2);
        let unused = [0, Tag::Empty as u32, 0, Tag::Empty as u32];
        let has_key = |&[_, tag, ..]: &[u32; 4]| tag >= Tag::Cell as u32;
        // SAFETY: its entries follow the collector's slot, and each is a key and a value.
        unsafe {
            rehash_in_place(vm, places.start + 8..places.end, unused, has_key, |key| hash_offset(key) % count)
        };
    }

    /// Returns whether the entry is new.
    fn put(self, vm: &Vm, key: Value<'_>, value: Value<'_>) -> bool {
        let (list, index) = (List::view(self), self.search(vm, key.payload()));
        let is_new = list.peek(vm, index).is_empty();
        list.set(vm, index, key);
        list.set(vm, index + 1, value);
        is_new
    }
}

handle! {
    /// A table with weak keys.
    pub struct WeakTable: Cell, WeakTable
}

layout! { WeakTable after RawCell {
    STORAGE: storage, set_storage: Ephemerons<'h>;
    /// Entries in use or cleared. One always stays unused, to end a search.
    USED: used, set_used: u32;
} }

impl<'a> WeakTable<'a> {
    pub fn new(cx: &mut Scope<'a>) -> Result<Self> {
        let storage = List::new_as(cx, 1 + 2 * 2, Value::EMPTY)?;
        let table: Self = cx.allocate(Self::LAYOUT.size)?;
        table.set_storage(cx, storage);
        Ok(table)
    }

    pub fn get<'s>(self, cx: &Scope<'s>, key: Value<'_>) -> Option<Value<'s>> {
        cx.root(self.peek(cx, key))
    }

    /// As `get`, without rooting.
    #[inline]
    pub fn peek<'h>(self, vm: &'h Vm, key: Value<'_>) -> Option<Value<'h>> {
        let value = key.is_reference().then(|| self.storage(vm).value_for(vm, key.payload()));
        value.filter(|value| !value.is_empty())
    }

    /// `key` is an object or a symbol.
    pub fn set(self, cx: &mut Scope<'_>, key: Value<'_>, value: Value<'_>) -> Result<()> {
        debug_assert!(key.is_reference());
        if (self.used(cx) + 1) * 4 > self.storage(cx).capacity(cx) * 3 {
            let capacity = (self.entries(cx).count() as u32 * 2 + 2).next_power_of_two();
            let storage: Ephemerons = List::new_as(cx, 1 + 2 * capacity, Value::EMPTY)?;
            self.set_used(
                cx,
                self.entries(cx).filter(|&(key, value)| storage.put(cx, key, value)).count() as u32,
            );
            self.set_storage(cx, storage);
        }
        self.set_used(cx, self.used(cx) + u32::from(self.storage(cx).put(cx, key, value)));
        Ok(())
    }

    /// Returns whether the key was there.
    pub fn remove(self, vm: &Vm, key: Value<'_>) -> bool {
        let (list, index) = (List::view(self.storage(vm)), self.storage(vm).search(vm, key.payload()));
        let is_present = key.is_reference() && !list.peek(vm, index).is_empty();
        if is_present {
            list.set(vm, index, Ephemerons::CLEARED);
            list.set(vm, index + 1, Ephemerons::CLEARED);
        }
        is_present
    }

    /// The entries whose keys are still alive, in no particular order.
    pub fn entries<'h>(self, vm: &'h Vm) -> impl Iterator<Item = (Value<'h>, Value<'h>)> + use<'h, 'a> {
        self.storage(vm).entries(vm)
    }
}
