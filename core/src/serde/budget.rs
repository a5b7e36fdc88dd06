//! What a value costs once serde has made Rust data of it.
//!
//! The host's types allocate for themselves, unseen. So each piece that they are handed is charged the most
//! that the standard collections would take for it, and a conversion may take four times the memory limit.

use core::any::type_name;
use core::cell::Cell;

use ferrite_js_vm::{Scope, Vm, global_heap};

use super::Fault;
use crate::Error;
use crate::state::State;

/// What the allocator adds to each request.
const OVERHEAD: usize = 16;
/// A `Vec` starts with room for this many. While it doubles, it takes three times what it holds.
const FIRST_CAPACITY: u64 = 4;
/// The first node of a `BTreeMap` has room for eleven entries. Hash tables are worst as they grow.
const FIRST_ENTRY_FACTOR: usize = 12;
const LATER_ENTRY_FACTOR: usize = 4;
/// serde goes over what it has buffered by recursion, with no check of the stack. serde_json's bound is the same.
const MAX_BUFFERED_DEPTH: usize = 128;

/// Whether a `T` is serde's own copy of its input. It makes one for untagged and internally tagged enums
/// and for flattened fields, and converts that later. The type is private, so only its name tells.
#[inline]
pub(super) fn is_buffer<T>() -> bool {
    let name = type_name::<T>();
    name.starts_with("serde") && name.contains("::content::")
}

#[derive(Default)]
pub(super) struct Budget {
    spent: Cell<usize>,
    /// The part of that which is for buffers, and comes back when they are dropped.
    spent_on_buffers: Cell<usize>,
    /// How many of the objects around the one being read are being buffered.
    buffered_depth: Cell<usize>,
    probed_until: Cell<usize>,
}

impl Budget {
    pub fn is_buffering(&self) -> bool {
        self.buffered_depth.get() > 0
    }

    pub fn spend_on_allocation(&self, vm: &Vm, bytes: usize) -> Result<(), Fault> {
        self.spend(vm, bytes.saturating_add(OVERHEAD))
    }

    #[inline]
    pub fn spend_on_element<T>(&self, vm: &Vm, index: u64) -> Result<(), Fault> {
        let size = size_of::<T>().max(1);
        match index {
            0 => self.spend_on_allocation(vm, FIRST_CAPACITY as usize * size),
            1..FIRST_CAPACITY => Ok(()),
            FIRST_CAPACITY => self.spend(vm, 2 * FIRST_CAPACITY as usize * size),
            _ => self.spend(vm, 3 * size),
        }
    }

    /// For the key or the value of a map's entry.
    #[inline]
    pub fn spend_on_entry<T>(&self, vm: &Vm, is_first: bool) -> Result<(), Fault> {
        match is_first {
            true => self.spend_on_allocation(vm, FIRST_ENTRY_FACTOR * size_of::<T>()),
            false => self.spend(vm, LATER_ENTRY_FACTOR * size_of::<T>().max(1)),
        }
    }

    /// Reads the inside of an array or an object that becomes a `T`.
    pub fn inside<T>(&self, read: impl FnOnce() -> Result<T, Fault>) -> Result<T, Fault> {
        let outer_depth = self.buffered_depth.get();
        if outer_depth == MAX_BUFFERED_DEPTH {
            return Err(Error::range("the value is nested too deeply to copy").into());
        }
        self.buffered_depth.set(outer_depth + usize::from(outer_depth > 0 || is_buffer::<T>()));
        let result = read();
        self.buffered_depth.set(outer_depth);
        result
    }

    /// Reads an element or a property. Unless it is a buffer itself, the buffers that it took are gone by then.
    #[inline]
    pub fn item<'s, T>(
        &self,
        cx: &mut Scope<'s>,
        read: impl FnOnce(&mut Scope<'s>) -> Result<T, Fault>,
    ) -> Result<T, Fault> {
        let before = self.spent_on_buffers.get();
        let item = read(cx)?;
        if self.spent_on_buffers.get() != before && !self.is_buffering() && !is_buffer::<T>() {
            let freed = self.spent_on_buffers.replace(before) - before;
            self.spent.set(self.spent.get() - freed);
            State::of(cx).copy_budget.update(|left| left + freed / 2);
        }
        Ok(item)
    }

    #[inline]
    fn spend(&self, vm: &Vm, bytes: usize) -> Result<(), Fault> {
        // Each enum around a buffered piece may copy it once more.
        let on_buffers = bytes.saturating_mul(self.buffered_depth.get());
        let bytes = bytes.saturating_add(on_buffers);
        // The engine's budget is twice the limit, for copies whose size is exact.
        State::spend_on_copy(vm, bytes.div_ceil(2))?;
        self.spent_on_buffers.update(|spent| spent + on_buffers);
        self.spent.update(|spent| spent + bytes);
        if self.spent.get() > self.probed_until.get() { self.probe(vm, bytes) } else { Ok(()) }
    }

    /// The host's types abort when the allocator refuses them. So now and then, it is asked first for as much
    /// as they could want next.
    #[cold]
    fn probe(&self, vm: &Vm, next_bytes: usize) -> Result<(), Fault> {
        const LEAST_STEP: usize = 256;
        let spent = self.spent.get();
        let step = (spent / 4).max(LEAST_STEP);
        self.probed_until.set(spent + step);
        let left = State::of(vm).copy_budget.get().saturating_mul(2);
        Ok(global_heap::probe(next_bytes + (spent - next_bytes + step).min(left))?)
    }
}
