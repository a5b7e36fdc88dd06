//! Hash sets that do not keep their items alive: the atoms, a shape's transitions and a watchpoint's dependents.

use core::ops::Range;

use super::{Handle, List, handle};
use crate::values::hash::hash_offset;
use crate::{Result, Scope, Shape, Value, Vm};

handle! {
    /// Values that a full collection replaces with `CLEARED` once nothing else keeps them alive.
    /// Its first slot is the collector's.
    pub(crate) struct WeakList: Cell, WeakList
}

impl<'a> WeakList<'a> {
    pub const CLEARED: Value<'static> = Value::NULL;
    const UNUSED: Value<'static> = Value::UNDEFINED;
    /// The item that says how many places have ever been filled.
    const USED: u32 = 1;
    const FIRST: u32 = 2;

    fn with_capacity(cx: &mut Scope<'a>, capacity: u32) -> Result<Self> {
        let list: Self = List::new_as(cx, Self::FIRST + capacity, Self::UNUSED)?;
        List::view(list).set(cx, Self::USED, 0);
        Ok(list)
    }

    fn used(self, vm: &Vm) -> u32 {
        List::view(self).peek(vm, Self::USED).payload()
    }

    #[inline]
    fn capacity(self, vm: &Vm) -> u32 {
        List::view(self).len(vm) - Self::FIRST
    }

    pub fn items(self, vm: &Vm) -> impl Iterator<Item = Value<'_>> {
        // SAFETY: nothing is freed while `vm` is borrowed.
        let list = unsafe { List::from_offset(self.offset()) };
        (Self::FIRST..list.len(vm)).map(move |index| list.peek(vm, index)).filter(|item| item.is_reference())
    }

    /// The open-addressed probe sequence for `hash`; capacities are powers of two.
    #[inline]
    fn probe(self, vm: &Vm, hash: u32) -> impl Iterator<Item = u32> {
        let mask = self.capacity(vm) - 1;
        (0..mask + 1).map(move |step| Self::FIRST + (hash.wrapping_add(step) & mask))
    }

    #[inline]
    pub fn find<'h>(self, vm: &'h Vm, hash: u32, matches: impl Fn(Value<'h>) -> bool) -> Option<Value<'h>> {
        for index in self.probe(vm, hash) {
            match List::view(self).peek(vm, index) {
                Self::UNUSED => break,
                item if item.is_reference() && matches(item) => return Some(item),
                _ => {}
            }
        }
        None
    }

    /// An atom is found by its text, a shape by the edge that leads to it, and anything else by its offset.
    pub fn hash_of(vm: &Vm, item: Value<'_>) -> u32 {
        match (item.as_string(), item.as_cell::<Shape>(vm)) {
            (Some(atom), _) => atom.atom_hash(vm),
            (_, Some(shape)) => shape.edge_hash(vm),
            _ => hash_offset(item.payload()),
        }
    }

    /// After cells have moved.
    pub(super) fn rehash(self, vm: &Vm) {
        if self.items(vm).next().is_some_and(|item| item.as_string().is_none()) {
            let list = List::view(self);
            list.rehash::<1>(vm, Self::FIRST..list.len(vm), Self::UNUSED, Self::hash_of);
        }
    }

    fn place(self, vm: &Vm, item: Value<'_>) {
        let (list, hash) = (List::view(self), Self::hash_of(vm, item));
        if let Some(index) = self.probe(vm, hash).find(|&index| !list.peek(vm, index).is_reference()) {
            let is_new = list.peek(vm, index) == Self::UNUSED;
            list.set(vm, Self::USED, self.used(vm) + u32::from(is_new));
            list.set(vm, index, item);
        }
    }

    /// Adds `item` to `set` as to a hash set, and returns the set, which may be a new one.
    pub fn insert(set: Option<Self>, cx: &mut Scope<'a>, item: Value<'_>) -> Result<Self> {
        let set = match set {
            Some(set) if set.used(cx) * 4 < set.capacity(cx) * 3 => set,
            Some(full) => {
                let live = full.items(cx).count() as u32;
                let set = Self::with_capacity(cx, (live * 2 + 1).next_power_of_two())?;
                full.items(cx).for_each(|item| set.place(cx, item));
                set
            }
            None => Self::with_capacity(cx, 1)?,
        };
        set.place(cx, item);
        Ok(set)
    }

    pub fn with_room_for(cx: &mut Scope<'a>, count: u32) -> Result<Self> {
        Self::with_capacity(cx, (count * 3 / 2).next_power_of_two())
    }

    /// Puts items, each with its hash, in a new set that has room for them.
    pub fn fill<'i>(self, vm: &Vm, items: impl Iterator<Item = (u32, Value<'i>)>) {
        let (list, mut count) = (List::view(self), 0u32);
        for (hash, item) in items {
            let free = self.probe(vm, hash).find(|&index| list.peek(vm, index) == Self::UNUSED);
            list.set(vm, free.expect("the set has room"), item);
            count += 1;
        }
        list.set(vm, Self::USED, count);
    }
}

impl List<'_> {
    /// Puts the entries of an open-addressed table where their keys' hashes now say, in place. They lie in `slots`,
    /// and each is a key and `WIDTH - 1` more values.
    pub(super) fn rehash<const WIDTH: usize>(
        self,
        vm: &Vm,
        slots: Range<u32>,
        unused: Value<'_>,
        hash: fn(&Vm, Value<'_>) -> u32,
    ) {
        /// Set in the offset of a key that has yet to be placed.
        const IS_WAITING: u64 = 1;
        let (first, count) = (self.places(vm).start + 8 * slots.start, slots.len() / WIDTH);
        // SAFETY: the entries are in the list, and nothing else looks at them meanwhile.
        let entries =
            unsafe { core::slice::from_raw_parts_mut(vm.pointer(first).cast::<[u64; WIDTH]>(), count) };
        // SAFETY: these are the bits of the table's own keys.
        let key_of = |entry: &[u64; WIDTH]| unsafe { Value::from_bits(entry[0]) };
        let is_waiting = |entry: &[u64; WIDTH]| key_of(entry).is_reference() && entry[0] & IS_WAITING != 0;
        for entry in entries.iter_mut() {
            match key_of(entry).is_reference() {
                true => entry[0] |= IS_WAITING,
                false => *entry = [unused.bits(); WIDTH],
            }
        }
        for index in 0..count {
            while is_waiting(&entries[index]) {
                let mut entry = core::mem::replace(&mut entries[index], [unused.bits(); WIDTH]);
                entry[0] &= !IS_WAITING;
                let mut place = hash(vm, key_of(&entry)) as usize % count;
                while key_of(&entries[place]).is_reference() && !is_waiting(&entries[place]) {
                    place = (place + 1) % count;
                }
                entries[index] = entries[place];
                entries[place] = entry;
            }
        }
    }
}
