//! A hash table of values in insertion order: the store behind Map, Set and sparse elements.
//!
//! Its storage is one list: `[successor][buckets ...][key, value, link] ...`. A link reads as a double: its low half is
//! the slot of the next key in the chain or zero, and its high half is the entry's hash. A removed entry keeps
//! its place, with an empty key, until the table is rebuilt. The old storage then points at the new,
//! which is how a cursor that is still in it finds its place again.

use crate::heap::{RawCell, handle, layout};
use crate::values::hash::{hash_int, hash_offset, hash_units, mix};
use crate::{BigInt, List, Result, Scope, Value, Vm};

handle! {
    /// Keys compare by SameValueZero.
    pub struct OrderedMap: Cell, OrderedMap
}

layout! { OrderedMap after RawCell {
    STORAGE: pub storage_list, set_storage_list: List<'h>;
    LEN: pub len, set_len: u32;
    /// Entries in use or removed.
    USED: used, set_used: u32;
    /// Every entry before this one is removed, so a map that serves as a queue finds its oldest at once.
    FIRST: pub first, set_first: u32;
} }

/// A place in a map that survives changes to it. Both parts are values, so a script's iterator can
/// keep them in its slots.
#[derive(Clone, Copy)]
pub struct MapCursor<'a> {
    pub storage: List<'a>,
    pub index: u32,
}

#[derive(Clone, Copy)]
struct Storage<'a> {
    list: List<'a>,
    buckets: u32,
}

/// Each step along a chain is a branch that the processor cannot predict.
const ENTRIES_PER_BUCKET: u32 = if crate::IS_COMPACT { 2 } else { 1 };
const SLOTS_PER_BUCKET: u32 = 1 + 3 * ENTRIES_PER_BUCKET;
const LEAST_BUCKETS: u32 = 4 / ENTRIES_PER_BUCKET;
const SUCCESSOR: u32 = 0;
const END_OF_CHAIN: Value<'static> = Value::EMPTY;
/// Hashes are below this, so that a link is never a NaN.
const HASHES: u32 = 1 << 30;

impl<'a> Storage<'a> {
    fn allocate(cx: &mut Scope<'a>, buckets: u32) -> Result<Self> {
        Ok(Self {
            list: List::new(cx, buckets.saturating_mul(SLOTS_PER_BUCKET).saturating_add(1), Value::EMPTY)?,
            buckets,
        })
    }

    #[inline]
    fn of(vm: &Vm, list: List<'a>) -> Self {
        Self { list, buckets: list.len(vm) / SLOTS_PER_BUCKET }
    }

    #[inline]
    fn key_slot(self, entry: u32) -> u32 {
        1 + self.buckets + 3 * entry
    }

    #[inline]
    fn bucket_slot(self, hash: u32) -> u32 {
        1 + (hash & (self.buckets - 1))
    }

    #[inline]
    fn is_present(self, vm: &Vm, entry: u32) -> bool {
        !self.list.peek(vm, self.key_slot(entry)).is_empty()
    }

    /// The hash of the entry whose key is in `slot`, and the slot of the next.
    #[inline(always)]
    fn link_of(self, vm: &Vm, slot: u32) -> (u32, u32) {
        let bits = self.list.peek(vm, slot + 2).bits();
        ((bits >> 32) as u32, bits as u32)
    }

    /// Makes the link or the bucket in `slot` lead to `next`.
    #[inline(always)]
    fn set_link(self, vm: &Vm, slot: u32, hash: u32, next: u32) {
        self.list.set(
            vm,
            slot,
            Value::arithmetic(f64::from_bits(u64::from(hash % HASHES) << 32 | u64::from(next))),
        );
    }

    /// The slot of the entry's key, which has this hash.
    #[cfg_attr(not(feature = "compact"), inline(always))]
    fn find(self, vm: &Vm, key: Value<'_>, hash: u32) -> Option<u32> {
        let mut slot = self.list.peek(vm, self.bucket_slot(hash)).payload();
        while slot != 0 {
            let [stored, _, link] = self.list.peek_all(vm, slot);
            if stored == key || ((link.bits() >> 32) as u32 == hash && has_same_content(vm, stored, key)) {
                return Some(slot);
            }
            slot = link.payload();
        }
        None
    }

    #[inline(always)]
    fn put(self, vm: &Vm, entry: u32, (key, value): (Value<'_>, Value<'_>), hash: u32) {
        self.list.set_all(vm, self.key_slot(entry), [key, value]);
        self.link(vm, entry, hash);
    }

    #[inline(always)]
    fn link(self, vm: &Vm, entry: u32, hash: u32) {
        let (slot, bucket) = (self.key_slot(entry), self.bucket_slot(hash));
        self.set_link(vm, slot + 2, hash, self.list.peek(vm, bucket).payload());
        self.set_link(vm, bucket, 0, slot);
    }
}

/// Comparing a string of this length costs one unit of fuel.
const UNITS_PER_FUEL: u32 = 64;

/// Gives a key the one form that equal keys share; strings are only flattened.
#[inline]
fn normalize<'k>(cx: &mut Scope<'_>, key: Value<'k>) -> Result<Value<'k>> {
    if let Some(string) = key.as_string() {
        // Finding it takes one comparison; the others nearly always end at a glance.
        string.flatten(cx)?;
        cx.spend_later(string.len(cx) / UNITS_PER_FUEL);
    }
    Ok(with_one_zero(key))
}

/// Whether finding a key takes no memory and no fuel but for hashing it: it is no rope, long string or BigInt.
#[inline(always)]
fn is_quick(vm: &Vm, key: Value<'_>) -> bool {
    match key.as_string() {
        Some(string) => string.as_flat(vm).is_some() && string.len(vm) < UNITS_PER_FUEL,
        None => key.as_bigint().is_none(),
    }
}

#[inline]
fn with_one_zero(key: Value<'_>) -> Value<'_> {
    key.as_double().map_or(key, |number| Value::number(number + 0.0))
}

#[cfg_attr(not(feature = "compact"), inline(always))]
fn hash(vm: &Vm, key: Value<'_>) -> u32 {
    let hash = if let Some(string) = key.as_string() {
        string.as_flat(vm).map_or(0, |flat| flat.hash(vm))
    } else if let Some(bigint) = key.as_bigint() {
        hash_bigint(vm, bigint)
    } else if let Some(int) = key.as_int() {
        hash_int(vm.hash_seed, int as u32)
    } else if key.is_reference() {
        hash_offset(key.payload())
    } else {
        mix(mix(vm.hash_seed, key.bits()), vm.hash_seed) as u32
    };
    hash % HASHES
}

#[inline(never)]
fn hash_bigint(vm: &Vm, bigint: BigInt<'_>) -> u32 {
    let digits = bigint.digits(vm).iter();
    vm.spend_later(digits.len() as u32 / 4);
    hash_units::<u8>(digits.fold(vm.hash_seed, |state, &digit| mix(state, digit.into())), &[])
}

/// Whether two cells are equal strings or equal BigInts.
#[inline(never)]
fn has_same_content(vm: &Vm, stored: Value<'_>, key: Value<'_>) -> bool {
    match (stored.as_string(), key.as_string()) {
        (Some(left), Some(right)) => left.try_chars(vm) == right.try_chars(vm),
        _ => stored.as_bigint().zip(key.as_bigint()).is_some_and(|(left, right)| left.equals(vm, right)),
    }
}

/// What compiled code needs to find a key by itself.
pub mod probing {
    use super::{List, SLOTS_PER_BUCKET, UNITS_PER_FUEL};
    pub use crate::values::hash::MULTIPLIER;

    /// The number of buckets is the storage's length shifted by this, if a shift will do.
    pub const BUCKET_SHIFT: Option<u32> =
        if SLOTS_PER_BUCKET.is_power_of_two() { Some(SLOTS_PER_BUCKET.ilog2()) } else { None };
    /// The offset of the first bucket in the storage.
    pub const BUCKETS: u32 = List::ITEMS + 8;
    /// Offsets from an entry's key.
    pub const VALUE: u32 = 8;
    pub const NEXT_SLOT: u32 = 16;
    pub const HASH: u32 = 20;
    /// The bits of a hash that an entry keeps.
    pub const HASH_MASK: u32 = super::HASHES - 1;
    /// Finding a string of this length costs fuel.
    pub const SHORTEST_PAID_STRING: u32 = UNITS_PER_FUEL;
}

impl<'a> OrderedMap<'a> {
    pub fn new(cx: &mut Scope<'a>) -> Result<Self> {
        let storage = Storage::allocate(cx, LEAST_BUCKETS)?;
        let map: Self = cx.allocate(Self::LAYOUT.size)?;
        map.set_storage_list(cx, storage.list);
        Ok(map)
    }

    pub fn is_empty(self, vm: &Vm) -> bool {
        self.len(vm) == 0
    }

    #[inline]
    fn storage(self, vm: &Vm) -> Storage<'_> {
        Storage::of(vm, self.storage_list(vm))
    }

    pub fn get<'s>(self, cx: &mut Scope<'s>, key: Value<'_>) -> Result<Option<Value<'s>>> {
        let key = normalize(cx, key)?;
        let storage = self.storage(cx);
        Ok(storage.find(cx, key, hash(cx, key)).map(|slot| storage.list.get(cx, slot + 1)))
    }

    /// `get`, if the key [is quick](is_quick).
    #[inline(always)]
    pub fn try_get<'h>(self, vm: &'h Vm, key: Value<'_>) -> Option<Option<Value<'h>>> {
        if !is_quick(vm, key) {
            return None;
        }
        let (storage, key) = (self.storage(vm), with_one_zero(key));
        Some(storage.find(vm, key, hash(vm, key)).map(|slot| storage.list.peek(vm, slot + 1)))
    }

    pub fn set(self, cx: &mut Scope<'_>, key: Value<'_>, value: Value<'_>) -> Result<()> {
        let key = normalize(cx, key)?;
        while !self.put(cx, key, value) {
            self.rebuild(cx, self.len(cx))?;
        }
        Ok(())
    }

    /// `set`, if the key [is quick](is_quick) and there is room.
    #[inline(always)]
    pub fn try_set(self, vm: &Vm, key: Value<'_>, value: Value<'_>) -> bool {
        is_quick(vm, key) && self.put(vm, with_one_zero(key), value)
    }

    /// Sets a key that has been normalised, unless it is new and there is no room.
    #[cfg_attr(not(feature = "compact"), inline(always))]
    fn put(self, vm: &Vm, key: Value<'_>, value: Value<'_>) -> bool {
        let (storage, hash, used) = (self.storage(vm), hash(vm, key), self.used(vm));
        match storage.find(vm, key, hash) {
            Some(slot) => storage.list.set(vm, slot + 1, value),
            None if used == ENTRIES_PER_BUCKET * storage.buckets => return false,
            None => {
                storage.put(vm, used, (key, value), hash);
                self.set_used(vm, used + 1);
                self.set_len(vm, self.len(vm) + 1);
            }
        }
        true
    }

    /// Whether it has had no entry since it was made or cleared. Then every cursor is at its start.
    pub fn is_unused(self, vm: &Vm) -> bool {
        self.used(vm) == 0
    }

    /// Gives a map that [is unused](Self::is_unused) the entries of `source`.
    pub fn copy_from(self, cx: &mut Scope<'_>, source: OrderedMap<'_>) -> Result<()> {
        cx.charge(source.used(cx) / 4)?;
        let (list, len) = (cx.root(source.storage_list(cx)), source.storage_list(cx).len(cx));
        let copy = list.resized(cx, len, Value::EMPTY)?;
        self.storage_list(cx).set(cx, SUCCESSOR, copy);
        self.set_storage_list(cx, copy);
        self.set_len(cx, source.len(cx));
        self.set_used(cx, source.used(cx));
        self.set_first(cx, source.first(cx));
        Ok(())
    }

    /// Returns whether the key was there.
    pub fn remove(self, cx: &mut Scope<'_>, key: Value<'_>) -> Result<bool> {
        let key = normalize(cx, key)?;
        let key_hash = hash(cx, key);
        let Some(slot) = self.storage(cx).find(cx, key, key_hash) else { return Ok(false) };
        let storage = self.storage(cx);
        // Unlinking keeps chains short when one key is added and removed again and again.
        let mut link = storage.bucket_slot(key_hash);
        while storage.list.peek(cx, link).payload() != slot {
            link = storage.list.peek(cx, link).payload() + 2;
        }
        let own_hash = (storage.list.peek(cx, link).bits() >> 32) as u32;
        storage.set_link(cx, link, own_hash, storage.link_of(cx, slot).1);
        (slot..slot + 3).for_each(|slot| storage.list.set(cx, slot, END_OF_CHAIN));
        self.set_len(cx, self.len(cx) - 1);
        let first = (self.first(cx)..self.used(cx)).find(|&entry| storage.is_present(cx, entry));
        self.set_first(cx, first.unwrap_or(self.used(cx)));
        if self.used(cx) > 32 && self.len(cx) < self.used(cx) / 4 {
            self.rebuild(cx, self.len(cx))?;
        }
        Ok(true)
    }

    pub fn clear(self, cx: &mut Scope<'_>) -> Result<()> {
        let storage = self.storage(cx);
        (1..storage.list.len(cx)).for_each(|slot| storage.list.set(cx, slot, Value::EMPTY));
        self.set_len(cx, 0);
        self.rebuild(cx, 0)
    }

    fn rebuild(self, cx: &mut Scope<'_>, len: u32) -> Result<()> {
        let cx = &mut cx.nested();
        cx.spend_later(self.used(cx));
        let new = Storage::allocate(
            cx,
            (len * 3 / 2 / ENTRIES_PER_BUCKET + 1).next_power_of_two().max(LEAST_BUCKETS),
        )?;
        let old = self.storage(cx);
        let present = (self.first(cx)..self.used(cx)).filter(|&entry| old.is_present(cx, entry));
        for (slot, entry) in present.map(|entry| old.key_slot(entry)).zip(0..) {
            let [key, value] = old.list.peek_all(cx, slot);
            new.put(cx, entry, (key, value), old.link_of(cx, slot).0);
        }
        self.storage_list(cx).set(cx, SUCCESSOR, new.list);
        self.set_storage_list(cx, new.list);
        self.set_used(cx, len);
        self.set_first(cx, 0);
        Ok(())
    }

    /// After cells have moved: links the entries anew, if any key is hashed by its offset.
    pub(crate) fn rehash(self, vm: &Vm) {
        if !self.entries(vm).any(|(key, _)| key.as_object().is_some() || key.as_symbol().is_some()) {
            return;
        }
        let storage = self.storage(vm);
        (0..storage.buckets)
            .for_each(|bucket| storage.list.set(vm, storage.bucket_slot(bucket), END_OF_CHAIN));
        (0..self.used(vm)).filter(|&entry| storage.is_present(vm, entry)).for_each(|entry| {
            storage.link(vm, entry, hash(vm, storage.list.peek(vm, storage.key_slot(entry))))
        });
    }

    /// The entries in order, for a loop that runs no script.
    #[inline]
    pub fn entries<'h>(self, vm: &'h Vm) -> impl Iterator<Item = (Value<'h>, Value<'h>)> + use<'h> {
        let storage = self.storage(vm);
        let entries =
            storage.list.peek_groups(vm, storage.key_slot(self.first(vm)), self.used(vm) - self.first(vm));
        entries.map(|[key, value, _link]| (key, value)).filter(|(key, _)| !key.is_empty())
    }

    /// Changes each value that is `old` to `new`.
    pub fn replace_values(self, vm: &Vm, old: Value<'_>, new: Value<'_>) {
        let storage = self.storage(vm);
        let slots = (0..self.used(vm)).map(|entry| storage.key_slot(entry) + 1);
        slots
            .filter(|&slot| storage.list.peek(vm, slot) == old)
            .for_each(|slot| storage.list.set(vm, slot, new));
    }

    /// A cursor before the first entry.
    pub fn start<'s>(self, cx: &Scope<'s>) -> MapCursor<'s> {
        MapCursor { storage: cx.root(self.storage_list(cx)), index: self.first(cx) }
    }

    /// For compiled code, a step that costs nothing: the index after the entry at `cursor` and the offset of
    /// its key, which its value follows. Both are zero at the end. `None` is a step that needs `next`.
    #[inline]
    pub fn try_next(self, vm: &Vm, cursor: MapCursor<'_>) -> Option<(u32, u32)> {
        let (storage, used) = (Storage::of(vm, cursor.storage), self.used(vm));
        if cursor.storage != self.storage_list(vm) {
            return None;
        }
        let entry = (cursor.index..cursor.index + 16)
            .find(|&entry| entry >= used || storage.is_present(vm, entry))?;
        let key = crate::Handle::offset(storage.list) + List::ITEMS + 8 * storage.key_slot(entry);
        Some(if entry < used { (entry + 1, key) } else { (0, 0) })
    }

    /// The key and value of the entry at `cursor`, and the cursor after it.
    pub fn next<'s>(
        self,
        cx: &Scope<'s>,
        cursor: MapCursor<'_>,
    ) -> Option<(Value<'s>, Value<'s>, MapCursor<'s>)> {
        let (mut storage, mut index) = (Storage::of(cx, cursor.storage), cursor.index);
        while let Some(successor) = storage.list.peek(cx, SUCCESSOR).as_cell(cx) {
            cx.spend_later(index / 16);
            index = (0..index).filter(|&entry| storage.is_present(cx, entry)).count() as u32;
            storage = Storage::of(cx, successor);
        }
        let entry = (index..self.used(cx)).find(|&entry| storage.is_present(cx, entry));
        cx.spend_later(entry.unwrap_or(self.used(cx)).saturating_sub(index) / 16);
        let entry = entry?;
        let slot = storage.key_slot(entry);
        let cursor = MapCursor { storage: cx.root(storage.list), index: entry + 1 };
        Some((storage.list.get(cx, slot), storage.list.get(cx, slot + 1), cursor))
    }
}
