//! General-purpose cells: fixed and growable lists of values, and bytes.

use core::ops::Range;
use core::slice;

use super::{CellKind, Handle, Kind, RawCell, handle, layout};
use crate::{Result, Scope, Value, Vm};

handle! {
    /// A fixed number of values. It also serves as a record, with constants for its indices.
    pub struct List: Cell, List
}

layout! { List after RawCell {
    LEN: pub len: u32;
} }

impl<'a> List<'a> {
    pub const ITEMS: u32 = Self::LAYOUT.size;

    /// The first word of a list of `len` items.
    pub const fn header_word(len: u32) -> u64 {
        (len as u64) << 32 | Kind::List as u64
    }

    /// A list of `len` copies of `fill`.
    pub fn new(cx: &mut Scope<'a>, len: u32, fill: Value<'_>) -> Result<Self> {
        Self::new_as(cx, len, fill)
    }

    /// Makes any kind of cell that is laid out as a list.
    #[inline]
    pub(crate) fn new_as<H: CellKind<'a>>(cx: &mut Scope<'a>, len: u32, fill: Value<'_>) -> Result<H> {
        // SAFETY: it is filled at once, and its header says `H`.
        unsafe {
            let (list, items) = Self::unfilled(cx, H::KIND, len)?;
            (0..len as usize).for_each(|index| items.add(index).write(fill.bits()));
            Ok(H::from_offset(list.offset()))
        }
    }

    /// A new cell that is laid out as a list, and the address of its items, which need no barrier.
    ///
    /// # Safety
    /// Each item is given the bits of a value before the next allocation.
    #[cfg_attr(not(any(debug_assertions, feature = "compact")), inline(always))]
    pub(crate) unsafe fn unfilled(cx: &mut Scope<'a>, kind: Kind, len: u32) -> Result<(Self, *mut u64)> {
        let size = len.saturating_mul(8).saturating_add(Self::ITEMS);
        // SAFETY: the caller's promise.
        unsafe {
            let cell = cx.allocate_unfilled(u64::from(len) << 32 | kind as u64, size)?;
            Ok((Self::from_offset(cell.offset()), cx.pointer(cell.offset() + Self::ITEMS).cast()))
        }
    }

    /// Views a cell that `new_as` made.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn view(cell: impl CellKind<'a>) -> Self {
        // SAFETY: such a cell has a list's layout.
        unsafe { Self::from_offset(cell.offset()) }
    }

    #[cfg_attr(not(any(debug_assertions, feature = "compact")), inline(always))]
    pub fn from_slice(cx: &mut Scope<'a>, values: &[Value<'_>]) -> Result<Self> {
        // SAFETY: it is filled at once.
        unsafe {
            let (list, items) = Self::unfilled(cx, Kind::List, values.len() as u32)?;
            values.iter().enumerate().for_each(|(index, value)| items.add(index).write(value.bits()));
            Ok(list)
        }
    }

    /// A list of `len` values that starts with this one's.
    pub fn resized<'s>(self, cx: &mut Scope<'s>, len: u32, fill: Value<'_>) -> Result<List<'s>> {
        // SAFETY: it is filled at once, from as many items as this list has.
        unsafe {
            let (copy, items) = List::unfilled(cx, Kind::List, len)?;
            let kept = len.min(self.len(cx)) as usize;
            items.copy_from_nonoverlapping(cx.pointer(self.offset() + Self::ITEMS).cast(), kept);
            (kept..len as usize).for_each(|index| items.add(index).write(fill.bits()));
            Ok(copy)
        }
    }

    pub fn is_empty(self, vm: &Vm) -> bool {
        self.len(vm) == 0
    }

    /// Where its items are in the arena.
    #[inline(always)]
    pub(crate) fn places(self, vm: &Vm) -> Range<u32> {
        let first = self.offset() + Self::ITEMS;
        first..first + 8 * self.len(vm)
    }

    #[cfg_attr(not(feature = "compact"), inline(always))]
    fn slot(self, vm: &Vm, index: u32) -> u32 {
        assert!(index < self.len(vm));
        self.offset() + Self::ITEMS + 8 * index
    }

    /// Reads without rooting.
    #[cfg_attr(not(feature = "compact"), inline(always))]
    pub fn peek(self, vm: &Vm, index: u32) -> Value<'_> {
        // SAFETY: the slot is in the list.
        unsafe { vm.load(self.slot(vm, index)) }
    }

    /// As `peek`, for the items from `first` on.
    #[inline(always)]
    pub fn peek_all<const COUNT: usize>(self, vm: &Vm, first: u32) -> [Value<'_>; COUNT] {
        let last = self.slot(vm, first.saturating_add(COUNT as u32 - 1));
        // SAFETY: the slots up to the last are in the list.
        core::array::from_fn(|index| unsafe { vm.load(last - 8 * (COUNT - 1 - index) as u32) })
    }

    /// As `peek_all`, for `count` groups of items in a row.
    #[inline(always)]
    pub fn peek_groups<'h, const SIZE: usize>(
        self,
        vm: &'h Vm,
        first: u32,
        count: u32,
    ) -> impl Iterator<Item = [Value<'h>; SIZE]> + use<'h, SIZE> {
        assert!(u64::from(first) + u64::from(count) * SIZE as u64 <= self.len(vm).into());
        let groups = vm.pointer(self.offset() + Self::ITEMS + 8 * first).cast::<[Value<'h>; SIZE]>();
        // SAFETY: the groups are in the list, which cannot move or die while `vm` is borrowed.
        (0..count as usize).map(move |index| unsafe { groups.add(index).read() })
    }

    /// As `set`, for the items from `first` on.
    #[inline(always)]
    pub fn set_all<const COUNT: usize>(self, vm: &Vm, first: u32, values: [Value<'_>; COUNT]) {
        let last = self.slot(vm, first.saturating_add(COUNT as u32 - 1));
        let start = last - 8 * (COUNT as u32 - 1);
        // SAFETY: the slots up to the last are in the list.
        unsafe { vm.store(start, values) };
        if vm.is_old(self) {
            self.remember_references(vm, first..first + COUNT as u32);
        }
    }

    #[cold]
    fn remember_references(self, vm: &Vm, items: Range<u32>) {
        for index in items.filter(|&index| self.peek(vm, index).is_reference()) {
            vm.remember_slot(RawCell::of(self), self.slot(vm, index));
        }
    }

    #[inline]
    pub fn get<'s>(self, cx: &Scope<'s>, index: u32) -> Value<'s> {
        cx.root(self.peek(cx, index))
    }

    #[cfg_attr(not(feature = "compact"), inline(always))]
    pub fn set<'v>(self, vm: &Vm, index: u32, value: impl Into<Value<'v>>) {
        // SAFETY: the slot is in the list.
        unsafe { vm.store_value(self, self.slot(vm, index), value.into()) }
    }
}

handle! {
    /// A growable list of values: how native code collects an unbounded number of them.
    pub struct Vector: Cell, Vector
}

layout! { Vector after RawCell {
    STORAGE: storage, set_storage: List<'h>;
    LEN: pub len, set_len: u32;
} }

impl<'a> Vector<'a> {
    pub fn new(cx: &mut Scope<'a>) -> Result<Self> {
        Self::with_capacity(cx, 3)
    }

    pub fn with_capacity(cx: &mut Scope<'a>, capacity: u32) -> Result<Self> {
        let storage = List::new(cx, capacity, Value::UNDEFINED)?;
        let vector: Self = cx.allocate(Self::LAYOUT.size)?;
        vector.set_storage(cx, storage);
        Ok(vector)
    }

    pub fn is_empty(self, vm: &Vm) -> bool {
        self.len(vm) == 0
    }

    pub fn push<'v>(self, cx: &mut Scope<'_>, value: impl Into<Value<'v>>) -> Result<()> {
        let len = self.len(cx);
        if len == self.storage(cx).len(cx) {
            let cx = &mut cx.nested();
            let storage =
                cx.root(self.storage(cx)).resized(cx, len.saturating_mul(2) + 1, Value::UNDEFINED)?;
            self.set_storage(cx, storage);
        }
        self.storage(cx).set(cx, len, value);
        self.set_len(cx, len + 1);
        Ok(())
    }

    pub fn pop<'s>(self, cx: &Scope<'s>) -> Option<Value<'s>> {
        let last = self.len(cx).checked_sub(1)?;
        let value = self.get(cx, last);
        self.truncate(cx, last);
        Some(value)
    }

    /// Its values, unrooted.
    pub fn values(self, vm: &Vm) -> impl Iterator<Item = Value<'_>> {
        let storage = self.storage(vm);
        (0..self.len(vm)).map(move |index| storage.peek(vm, index))
    }

    pub fn truncate(self, vm: &Vm, len: u32) {
        (len..self.len(vm)).for_each(|index| self.set(vm, index, Value::UNDEFINED));
        self.set_len(vm, len.min(self.len(vm)));
    }

    /// Reads without rooting.
    #[inline]
    pub fn peek(self, vm: &Vm, index: u32) -> Value<'_> {
        self.storage(vm).peek(vm, index)
    }

    #[inline]
    pub fn get<'s>(self, cx: &Scope<'s>, index: u32) -> Value<'s> {
        cx.root(self.peek(cx, index))
    }

    #[inline]
    pub fn set<'v>(self, vm: &Vm, index: u32, value: impl Into<Value<'v>>) {
        self.storage(vm).set(vm, index, value);
    }
}

handle! {
    /// A fixed number of bytes, which start as zeros and are aligned to 8.
    pub struct Bytes: Cell, Bytes
}

layout! { Bytes after RawCell {
    LEN: pub len: u32;
} }

impl<'a> Bytes<'a> {
    pub const DATA: u32 = Self::LAYOUT.size;

    pub fn new(cx: &mut Scope<'a>, len: u32) -> Result<Self> {
        let header = u64::from(len) << 32 | Kind::Bytes as u64;
        // SAFETY: the collector reads only the header, and the bytes are cleared before anything has the cell.
        unsafe {
            let offset = cx.allocate_unfilled(header, len.saturating_add(Self::DATA))?.offset();
            let clear =
                |part: Range<u32>| cx.pointer(offset + Self::DATA + part.start).write_bytes(0, part.len());
            cx.in_stretches(0..len, 1, clear).map(|()| Self::from_offset(offset))
        }
    }

    pub fn from_slice(cx: &mut Scope<'a>, data: &[u8]) -> Result<Self> {
        let bytes = Self::new(cx, u32::try_from(data.len()).unwrap_or(u32::MAX))?;
        bytes.as_mut_slice(cx).copy_from_slice(data);
        Ok(bytes)
    }

    pub fn is_empty(self, vm: &Vm) -> bool {
        self.len(vm) == 0
    }

    #[inline]
    pub fn as_slice(self, vm: &Vm) -> &[u8] {
        // SAFETY: writing needs `&mut Scope`, as does collecting, so neither overlaps this borrow.
        unsafe { slice::from_raw_parts(vm.pointer(self.offset() + Self::DATA), self.len(vm) as usize) }
    }

    #[inline]
    pub fn as_mut_slice<'h>(self, cx: &'h mut Scope<'_>) -> &'h mut [u8] {
        // SAFETY: the exclusive borrow keeps every other slice of the heap from existing.
        unsafe { slice::from_raw_parts_mut(cx.pointer(self.offset() + Self::DATA), self.len(cx) as usize) }
    }

    /// Copies `len` bytes from `source`, which may be this very cell.
    pub fn copy_from(self, cx: &mut Scope<'_>, to: u32, source: Bytes<'_>, from: u32, len: u32) {
        let from = source.as_slice(cx)[from as usize..][..len as usize].as_ptr();
        let to = self.as_slice(cx)[to as usize..][..len as usize].as_ptr();
        let base = cx.pointer(0);
        // SAFETY: both ranges were just checked, and `cx` is borrowed exclusively.
        unsafe { base.with_addr(to.addr()).copy_from(base.with_addr(from.addr()), len as usize) };
    }
}
