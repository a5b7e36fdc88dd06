//! The names and attributes of an object's slots, in order, with a hash index once there are many.
//!
//! ```text
//! | header | len | capacity | removed | keys: u32 ... | attributes: u8 ... | index: u32 ... |
//! ```
//!
//! Shapes along a chain of transitions share one table, and each sees a prefix of it. A dictionary
//! has its own, in which a removed key is zero.

use crate::heap::{Handle, RawCell, handle, layout};
use crate::values::hash::hash_offset;
use crate::{Attributes, Result, Scope, Vm};

handle! {
    pub(crate) struct PropertyTable: Cell, PropertyTable
}

layout! { PropertyTable after RawCell {
    HAS_INDEX: has_index, set_has_index: bool;
    LEN: pub len, set_len: u32;
    CAPACITY: pub capacity, set_capacity: u32;
    REMOVED: pub removed, set_removed: u32;
} }

/// Up to this capacity a table is searched in order and has no index; in a tiny arena, up to the second.
const SMALL: u32 = 8;
const SMALL_IN_TINY_ARENA: u32 = 48;

impl<'a> PropertyTable<'a> {
    const KEYS: u32 = Self::LAYOUT.size;

    pub fn new(cx: &mut Scope<'a>, at_least: u32) -> Result<Self> {
        let is_tiny = cx.cells.blocks().is_tiny();
        let has_index = at_least > if is_tiny { SMALL_IN_TINY_ARENA } else { SMALL };
        let capacity = match is_tiny && !has_index {
            true => (cx.cells.rounded_size(Self::KEYS + 5 * (at_least + at_least / 16)) - Self::KEYS) / 5,
            false => at_least.max(4).next_power_of_two(),
        };
        let table: Self = cx.allocate_array(Self::KEYS, capacity, if has_index { 13 } else { 5 })?;
        table.set_has_index(cx, has_index);
        table.set_capacity(cx, capacity);
        Ok(table)
    }

    /// A copy of the first `len` entries of `source`, with room for one more.
    pub fn copy_of(cx: &mut Scope<'a>, source: Option<PropertyTable<'_>>, len: u32) -> Result<Self> {
        Self::copy_with_room(cx, source, len, len + 1)
    }

    pub fn copy_with_room(
        cx: &mut Scope<'a>,
        source: Option<PropertyTable<'_>>,
        len: u32,
        capacity: u32,
    ) -> Result<Self> {
        let copy = Self::new(cx, capacity)?;
        if let Some(source) = source {
            (0..len).for_each(|slot| copy.push(cx, source.key(cx, slot), source.attributes(cx, slot)));
            copy.set_removed(cx, source.removed(cx));
        }
        Ok(copy)
    }

    /// Where its keys are in the arena.
    pub fn key_places(self, vm: &Vm) -> impl Iterator<Item = u32> + use<> {
        let first = self.offset() + Self::KEYS;
        (0..self.len(vm)).map(move |slot| first + 4 * slot)
    }

    #[inline(always)]
    fn key_offset(self, vm: &Vm, slot: u32) -> u32 {
        debug_assert!(slot < self.capacity(vm));
        self.offset() + Self::KEYS + 4 * slot
    }

    #[inline(always)]
    fn attributes_offset(self, vm: &Vm, slot: u32) -> u32 {
        assert!(slot < self.capacity(vm));
        self.offset() + Self::KEYS + 4 * self.capacity(vm) + slot
    }

    /// The index entries to try for `key`. Each holds a slot plus one, and half of them stay zero.
    #[inline(always)]
    fn probe(self, vm: &Vm, key: RawCell<'_>) -> impl Iterator<Item = u32> + use<> {
        let (capacity, hash) = (self.capacity(vm), hash_offset(key.offset()));
        let index = self.offset() + Self::KEYS + 5 * capacity;
        (0..).map(move |step: u32| index + 4 * (hash.wrapping_add(step) & (2 * capacity - 1)))
    }

    #[inline(always)]
    pub fn key(self, vm: &Vm, slot: u32) -> Option<RawCell<'_>> {
        // SAFETY: callers pass slots below `len`.
        unsafe { vm.load(self.key_offset(vm, slot)) }
    }

    #[inline(always)]
    pub fn attributes(self, vm: &Vm, slot: u32) -> Attributes {
        // SAFETY: the offset was checked.
        unsafe { vm.load(self.attributes_offset(vm, slot)) }
    }

    pub fn set_attributes(self, vm: &Vm, slot: u32, attributes: Attributes) {
        // SAFETY: the offset was checked.
        unsafe { vm.store(self.attributes_offset(vm, slot), attributes) }
    }

    /// The slot of `key`, if it is among the first `len`.
    #[inline]
    pub fn find(self, vm: &Vm, key: RawCell<'_>, len: u32) -> Option<u32> {
        if !self.has_index(vm) {
            return (0..len).find(|&slot| self.key(vm, slot) == Some(key));
        }
        // SAFETY: `probe` stays inside the index.
        let mut slots =
            self.probe(vm, key).map_while(|entry| unsafe { vm.load::<u32>(entry) }.checked_sub(1));
        slots.find(|&slot| self.key(vm, slot) == Some(key)).filter(|&slot| slot < len)
    }

    /// The table has room.
    pub fn push(self, vm: &Vm, key: Option<RawCell<'_>>, attributes: Attributes) {
        let slot = self.len(vm);
        self.set_attributes(vm, slot, attributes);
        // SAFETY: `set_attributes` checked the slot.
        unsafe { vm.store(self.key_offset(vm, slot), key) };
        self.add_to_index(vm, slot);
        self.set_len(vm, slot + 1);
        vm.barrier(self);
    }

    /// The entry of a key that was removed is used again, so that chains stay short when keys come and go.
    fn add_to_index(self, vm: &Vm, slot: u32) {
        let Some(key) = self.key(vm, slot).filter(|_| self.has_index(vm)) else { return };
        // SAFETY: `probe` stays inside the index.
        let slot_in = |entry: u32| unsafe { vm.load::<u32>(entry) }.checked_sub(1);
        let is_free = |&entry: &u32| slot_in(entry).is_none_or(|slot| self.key(vm, slot).is_none());
        // SAFETY: as above.
        self.probe(vm, key).find(is_free).inspect(|&entry| unsafe { vm.store(entry, slot + 1) });
    }

    /// After cells have moved.
    pub fn rehash(self, vm: &Vm) {
        let capacity = self.capacity(vm);
        if self.has_index(vm) {
            // SAFETY: that is the index.
            unsafe {
                vm.pointer(self.offset() + Self::KEYS + 5 * capacity).write_bytes(0, 8 * capacity as usize)
            };
            (0..self.len(vm)).for_each(|slot| self.add_to_index(vm, slot));
        }
    }

    pub fn remove(self, vm: &Vm, slot: u32) {
        self.set_attributes(vm, slot, Attributes::empty());
        // SAFETY: `set_attributes` checked the slot.
        unsafe { vm.store(self.key_offset(vm, slot), 0u32) };
        self.set_removed(vm, self.removed(vm) + 1);
    }
}
