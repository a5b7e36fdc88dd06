//! Hash sets that do not keep their items alive: the atoms, a shape's transitions and a watchpoint's dependents.
//!
//! A set is open-addressed, and its places hold offsets. The one transition that most shapes have takes
//! the smallest cell that there is.

use core::ops::Range;

use super::{Handle, RawCell, handle, layout};
use crate::values::hash::hash_offset;
use crate::{JsString, Result, Scope, Shape, Vm};

handle! {
    /// Cells that a full collection takes out once nothing else keeps them alive.
    pub(crate) struct WeakList: Cell, WeakList
}

layout! { WeakList after RawCell {
    /// The size of the cell is the first, shifted left by the second.
    SIZE_UNITS: size_units, set_size_units: u8;
    SIZE_SHIFT: size_shift, set_size_shift: u8;
    /// The collector's. It is zero between collections.
    LINK: pub link, set_link: u32;
    /// How many places have ever been filled.
    USED: used, set_used: u32;
} }

const UNUSED: u32 = 0;
/// Like `UNUSED`, it is among the permanent bytes, where the collector leaves it alone.
const CLEARED: u32 = 4;

fn is_item(word: u32) -> bool {
    word > CLEARED
}

/// Which of `count` places the search for `hash` starts at.
#[inline(always)]
fn home(hash: u32, count: u32) -> u32 {
    ((u64::from(hash) * u64::from(count)) >> 32) as u32
}

impl<'a> WeakList<'a> {
    const FIRST: u32 = Self::LAYOUT.size;

    pub fn with_capacity(cx: &mut Scope<'a>, at_least: u32) -> Result<Self> {
        let size = Self::FIRST + 4 * at_least;
        let size = if cx.cells.blocks().is_tiny() { size } else { size.next_power_of_two() };
        let shift = size.ilog2().max(8) - 5;
        let units = size.div_ceil(1 << shift);
        let set: Self = cx.allocate(units << shift)?;
        set.set_size_units(cx, units as u8);
        set.set_size_shift(cx, shift as u8);
        Ok(set)
    }

    #[inline(always)]
    fn size(self, vm: &Vm) -> u32 {
        u32::from(self.size_units(vm)) << self.size_shift(vm)
    }

    /// Where its places are in the arena.
    #[inline(always)]
    pub(super) fn places(self, vm: &Vm) -> Range<u32> {
        self.offset() + Self::FIRST..self.offset() + self.size(vm)
    }

    #[inline(always)]
    fn capacity(self, vm: &Vm) -> u32 {
        (self.size(vm) - Self::FIRST) / 4
    }

    #[inline(always)]
    fn word(self, vm: &Vm, index: u32) -> u32 {
        debug_assert!(index < self.capacity(vm));
        // SAFETY: callers pass indices below the capacity.
        unsafe { vm.load(self.offset() + Self::FIRST + 4 * index) }
    }

    #[inline(always)]
    fn item(self, vm: &Vm, index: u32) -> Option<RawCell<'_>> {
        // SAFETY: an item is a cell, and nothing is freed while `vm` is borrowed.
        Some(self.word(vm, index))
            .filter(|&word| is_item(word))
            .map(|cell| unsafe { RawCell::from_offset(cell) })
    }

    pub fn items(self, vm: &Vm) -> impl Iterator<Item = RawCell<'_>> {
        (0..self.capacity(vm)).filter_map(move |index| self.item(vm, index))
    }

    /// The places to try for `hash`, in order.
    #[inline(always)]
    fn probe(self, vm: &Vm, hash: u32) -> impl Iterator<Item = u32> + use<> {
        let capacity = self.capacity(vm);
        let first = home(hash, capacity);
        (first..first + capacity).map(move |index| if index < capacity { index } else { index - capacity })
    }

    #[inline]
    pub fn find<'h>(
        self,
        vm: &'h Vm,
        hash: u32,
        matches: impl Fn(RawCell<'h>) -> bool,
    ) -> Option<RawCell<'h>> {
        for index in self.probe(vm, hash) {
            match self.item(vm, index) {
                Some(item) if matches(item) => return Some(item),
                None if self.word(vm, index) == UNUSED => break,
                _ => {}
            }
        }
        None
    }

    /// An atom is found by its text, a shape by the edge that leads to it, and anything else by its offset.
    pub fn hash_of(vm: &Vm, item: RawCell<'_>) -> u32 {
        match (item.downcast::<JsString>(vm), item.downcast::<Shape>(vm)) {
            (Some(atom), _) => atom.atom_hash(vm),
            (_, Some(shape)) => shape.edge_hash(vm),
            _ => hash_offset(item.offset()),
        }
    }

    /// After marking.
    pub(super) fn clear_dead_items(self, vm: &Vm) {
        for (place, index) in self.places(vm).step_by(4).zip(0..) {
            if !vm.is_live(self.word(vm, index)) {
                // SAFETY: it is one of this set's places.
                unsafe { vm.store(place, CLEARED) };
            }
        }
    }

    /// After cells have moved.
    pub(super) fn rehash(self, vm: &Vm) {
        if self.items(vm).next().is_some_and(|item| item.downcast::<JsString>(vm).is_none()) {
            // SAFETY: these are its places, and each item is a live cell.
            unsafe {
                let home_of = |cell| home(Self::hash_of(vm, RawCell::from_offset(cell)), self.capacity(vm));
                rehash_in_place(vm, self.places(vm), [UNUSED], |&[word]| is_item(word), home_of);
            }
        }
    }

    /// Adds an item for which there is room.
    #[inline]
    pub fn place(self, vm: &Vm, item: RawCell<'_>, hash: u32) {
        if let Some(index) = self.probe(vm, hash).find(|&index| !is_item(self.word(vm, index))) {
            self.set_used(vm, self.used(vm) + u32::from(self.word(vm, index) == UNUSED));
            let place = self.places(vm).start + 4 * index;
            // SAFETY: it is one of this set's places.
            unsafe { vm.store(place, item) };
            if vm.is_old(self) {
                vm.remember_slot(RawCell::of(self), place);
            }
        }
    }

    /// Adds `item` to `set` as to a hash set, and returns the set, which may be a new one.
    pub fn insert(set: Option<Self>, cx: &mut Scope<'a>, item: RawCell<'_>) -> Result<Self> {
        let (eighths_used, spare) = if cx.cells.blocks().is_tiny() { (7, 4) } else { (6, 2) };
        let set = match set {
            Some(set) if set.used(cx) * 8 < set.capacity(cx) * eighths_used => set,
            Some(full) => {
                let live = full.items(cx).count() as u32;
                let set = Self::with_capacity(cx, live + live / spare + 2)?;
                full.items(cx).for_each(|item| set.place(cx, item, Self::hash_of(cx, item)));
                set
            }
            None => Self::with_capacity(cx, 1)?,
        };
        set.place(cx, item, Self::hash_of(cx, item));
        Ok(set)
    }
}

/// Puts the entries of an open-addressed table where `home_of` now says, with no memory of its own.
///
/// # Safety
/// `places` are a live cell's entries, which nothing else looks at meanwhile. Each that `has_key` starts with the
/// offset of a cell, and still has one when its lowest bit is changed.
pub(super) unsafe fn rehash_in_place<const WORDS: usize>(
    vm: &Vm,
    places: Range<u32>,
    unused: [u32; WORDS],
    has_key: impl Fn(&[u32; WORDS]) -> bool,
    home_of: impl Fn(u32) -> u32,
) {
    /// Set in the offset of a key that has yet to be placed.
    const IS_WAITING: u32 = 1;
    let count = places.len() / (4 * WORDS);
    // SAFETY: the caller's promise.
    let entries =
        unsafe { core::slice::from_raw_parts_mut(vm.pointer(places.start).cast::<[u32; WORDS]>(), count) };
    let is_waiting = |entry: &[u32; WORDS]| has_key(entry) && entry[0] & IS_WAITING != 0;
    for entry in entries.iter_mut() {
        match has_key(entry) {
            true => entry[0] |= IS_WAITING,
            false => *entry = unused,
        }
    }
    for index in 0..count {
        while is_waiting(&entries[index]) {
            let mut entry = core::mem::replace(&mut entries[index], unused);
            entry[0] &= !IS_WAITING;
            let mut place = home_of(entry[0]) as usize;
            while has_key(&entries[place]) && !is_waiting(&entries[place]) {
                place = (place + 1) % count;
            }
            entries[index] = entries[place];
            entries[place] = entry;
        }
    }
}
