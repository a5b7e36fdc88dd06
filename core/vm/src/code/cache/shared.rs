//! The cache that all sites share, keyed by shape and name. It keeps nothing alive: each collection
//! drops the entries that refer to a dead cell.

use core::cell::Cell;
use core::marker::PhantomData;
use core::ops::Range;

use super::{Access, Cache, encode};
use crate::heap::Handle;
use crate::values::hash::hash_offset;
use crate::{Shape, Vm};

/// An entry is a [`Cache`], then its name's offset with its use in the low bit.
const ENTRY_SIZE: u32 = Cache::SIZE + 4;

#[derive(Clone, Copy)]
pub(crate) enum Use {
    Load = 0,
    Store = 1,
}

pub(crate) struct SharedCache {
    region: Range<u32>,
    mask: u32,
    /// The region is cleared when it is first needed, to keep a new engine cheap.
    is_in_use: Cell<bool>,
}

impl SharedCache {
    pub fn size_for(arena_size: u32) -> u32 {
        (arena_size / 4096).next_power_of_two().clamp(16, 2048) * ENTRY_SIZE
    }

    pub fn new(region: Range<u32>) -> Self {
        Self { mask: region.len() as u32 / ENTRY_SIZE - 1, region, is_in_use: Cell::new(false) }
    }

    #[inline(always)]
    fn entry(&self, shape: Shape<'_>, tagged_name: u32) -> Cache<'static> {
        let index = hash_offset(shape.offset().rotate_left(13) ^ tagged_name) & self.mask;
        Cache(self.region.start + index * ENTRY_SIZE, PhantomData)
    }

    /// The entry that may be for this shape and name; the cache itself checks the shape.
    #[inline(always)]
    pub fn find<'h>(&self, vm: &'h Vm, shape: Shape<'_>, name: u32, usage: Use) -> Option<Cache<'h>> {
        let entry = self.entry(shape, name | usage as u32);
        (self.is_in_use.get() && entry.field::<u32>(vm, Cache::SIZE) == name | usage as u32).then_some(entry)
    }

    pub fn insert(&self, vm: &Vm, shape: Shape<'_>, name: u32, usage: Use, access: Access<'_>) {
        let Some(words) = encode(vm, shape, access, usage) else { return };
        let entry = self.entry(shape, name | usage as u32);
        // SAFETY: the region is committed and ours, and the entry is inside it.
        unsafe {
            if !self.is_in_use.replace(true) {
                vm.pointer(self.region.start).write_bytes(0, self.region.len());
            }
            vm.store(entry.0 + Cache::SIZE, name | usage as u32);
        }
        entry.write(vm, words);
    }

    pub fn clear(&self) {
        self.is_in_use.set(false);
    }

    pub fn forget_dead_entries(&self, vm: &Vm) {
        for offset in self.region.clone().step_by(ENTRY_SIZE as usize).filter(|_| self.is_in_use.get()) {
            let entry = Cache(offset, PhantomData);
            if entry.shape(vm).is_some()
                && !Cache::LAYOUT
                    .references()
                    .chain([Cache::SIZE])
                    .all(|at| vm.is_live(entry.field::<u32>(vm, at) & !1))
            {
                entry.write(vm, [0; 4]);
            }
        }
    }
}
