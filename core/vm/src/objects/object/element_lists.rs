//! Making and growing the lists that hold [dense elements](super::elements).

use core::ops::Range;

use ferrite_js_arena::SizeClass;

use crate::heap::{Handle, Kind};
use crate::{ElementsKind, IS_COMPACT, List, Object, Result, Scope, Value, Vm};

/// Up to this many items, a plain loop is quicker than a call or vector instructions.
const FEW: u32 = 16;
/// Lists that are shorter than this double when they grow. Longer ones grow by half.
const DOUBLED_LEN: u32 = 64;
const LEAST_SPARE: u32 = 4;

/// The size of a list with room for `capacity` elements.
#[inline(always)]
fn list_size(capacity: u32) -> u32 {
    capacity.saturating_add(2).saturating_mul(8)
}

/// Fills a new list with `len` elements from the offset `source`, and holes after them. It gives the offset of the first.
///
/// # Safety
/// `list` has room for `capacity` elements, and `source` has `len` of them, which is no more.
#[cfg_attr(not(feature = "compact"), inline(always))]
unsafe fn fill_list(vm: &Vm, list: u32, capacity: u32, source: u32, len: u32) -> u32 {
    let first = list + List::ITEMS + Object::CAPACITY_BEFORE_ELEMENTS;
    let (from, to) = (vm.pointer(source).cast::<u64>(), vm.pointer(first).cast::<u64>());
    // SAFETY: the caller's promise. Volatile keeps a few stores from becoming a call.
    unsafe {
        vm.store(first - Object::CAPACITY_BEFORE_ELEMENTS, [capacity, len]);
        if IS_COMPACT || capacity > FEW {
            to.copy_from_nonoverlapping(from, len as usize);
            (len..capacity).for_each(|index| to.add(index as usize).write(Value::EMPTY.bits()));
        } else {
            (0..len as usize).for_each(|index| to.add(index).write_volatile(from.add(index).read()));
            (len..capacity).for_each(|index| to.add(index as usize).write_volatile(Value::EMPTY.bits()));
        }
    }
    first
}

impl Object<'_> {
    /// Makes room for `capacity` dense elements.
    #[inline]
    pub fn reserve_elements(self, cx: &mut Scope<'_>, capacity: u32) -> Result<()> {
        if capacity <= self.dense_capacity(cx) {
            return Ok(());
        }
        self.take_elements(cx, capacity, self, 0..self.dense_len(cx))
    }

    /// Lets go of the room that long dense elements no longer need.
    pub(super) fn trim_elements(self, cx: &mut Scope<'_>) -> Result<()> {
        let (len, capacity) = (self.dense_len(cx), self.dense_capacity(cx));
        if capacity > 1024 && len < capacity / 4 {
            self.take_elements(cx, 2 * len, self, 0..len)
        } else {
            Ok(())
        }
    }

    /// Replaces the list with one that has room for `capacity` elements, and has those of `source` in `range`. The
    /// kind is for the caller to keep right.
    #[cfg_attr(not(feature = "compact"), inline(always))]
    pub(super) fn take_elements(
        self,
        cx: &mut Scope<'_>,
        capacity: u32,
        source: Object<'_>,
        range: Range<u32>,
    ) -> Result<()> {
        if !IS_COMPACT && self.try_take_elements(cx, capacity, source, range.clone()) {
            return Ok(());
        }
        self.take_elements_slowly(cx, capacity, source, range)
    }

    /// As `take_elements`, if that takes no more than a bump.
    #[inline(always)]
    pub(super) fn try_take_elements(
        self,
        vm: &Vm,
        capacity: u32,
        source: Object<'_>,
        range: Range<u32>,
    ) -> bool {
        let len = range.len() as u32;
        assert!(self.elements_kind(vm).is_dense() && range.end <= source.dense_len(vm) && len <= capacity);
        // SAFETY: the range was checked.
        unsafe {
            self.try_take_values(vm, capacity, source.elements(vm) + 8 * range.start.min(range.end), len)
        }
    }

    /// # Safety
    /// `source` is the offset of `len` values, which is no more than `capacity`.
    #[inline(always)]
    unsafe fn try_take_values(self, vm: &Vm, capacity: u32, source: u32, len: u32) -> bool {
        let Some(class) = SizeClass::of(list_size(capacity)) else { return false };
        let Some(list) = vm.cells.bump(class) else { return false };
        let capacity = class.size() / 8 - 2;
        // SAFETY: the arena has just given us the cell, and the rest is the caller's promise.
        let first = unsafe {
            vm.store(list, List::header_word(capacity + 1));
            fill_list(vm, list, capacity, source, len)
        };
        self.set_elements(vm, first);
        true
    }

    #[inline(never)]
    fn take_elements_slowly(
        self,
        cx: &mut Scope<'_>,
        capacity: u32,
        source: Object<'_>,
        range: Range<u32>,
    ) -> Result<()> {
        let (cx, len) = (&mut cx.nested(), range.len() as u32);
        assert!(self.elements_kind(cx).is_dense() && range.end <= source.dense_len(cx) && len <= capacity);
        let capacity = (cx.cells.rounded_size(list_size(capacity)) / 8 - 2).max(capacity);
        // SAFETY: the new list has room for the header and `capacity` elements, and is filled at once.
        let first = unsafe {
            let (list, _) = List::unfilled(cx, Kind::List, capacity.saturating_add(1))?;
            fill_list(cx, list.offset(), capacity, source.elements(cx) + 8 * range.start.min(range.end), len)
        };
        self.set_elements(cx, first);
        Ok(())
    }

    /// Gives a new object its first elements. Empty values are holes.
    #[cfg_attr(not(feature = "compact"), inline)]
    pub(crate) fn give_elements(self, cx: &mut Scope<'_>, values: &[Value<'_>]) -> Result<()> {
        if values.is_empty() {
            return Ok(());
        }
        let len = values.len() as u32;
        let capacity = (cx.cells.rounded_size(list_size(len)) / 8 - 2).max(len);
        let kind = values.iter().fold(ElementsKind::INT32, |kind, &value| match value.as_int() {
            Some(_) if !IS_COMPACT => kind,
            _ => kind.join(ElementsKind::for_value(value)),
        });
        let is_double = kind.storage() == ElementsKind::DOUBLE;
        // SAFETY: the new list has room for the header and `capacity` elements, and is filled at once.
        let first = unsafe {
            let (list, items) = List::unfilled(&mut cx.nested(), Kind::List, capacity + 1)
                .map(|(list, items)| (list.offset(), items))?;
            items.cast::<[u32; 2]>().write([capacity, len]);
            for index in 0..capacity as usize {
                let value = values.get(index).copied().unwrap_or(Value::EMPTY);
                let value = if is_double { kind.admit(value).unwrap_or(value) } else { value };
                items.add(1 + index).write(value.bits());
            }
            list + List::ITEMS + 8
        };
        self.set_elements_kind(cx, kind);
        self.set_elements(cx, first);
        Ok(())
    }

    /// Gives an array that has no elements the items of `list` from `start` on, which are not holes.
    #[inline]
    pub(super) fn copy_list(self, cx: &mut Scope<'_>, list: List<'_>, start: u32) -> Result<()> {
        let len = list.len(cx).saturating_sub(start);
        let source = list.places(cx).end - 8 * len;
        // SAFETY: the list has that many values there.
        if IS_COMPACT || !unsafe { self.try_take_values(cx, len, source, len) } {
            let capacity = (cx.cells.rounded_size(list_size(len)) / 8 - 2).max(len);
            // SAFETY: the new list has room for the header and `capacity` elements, and is filled at once.
            let first = unsafe {
                let (copy, _) = List::unfilled(cx, Kind::List, capacity + 1)?;
                fill_list(cx, copy.offset(), capacity, source, len)
            };
            self.set_elements(cx, first);
        }
        self.set_elements_kind(cx, ElementsKind::ANY);
        Ok(())
    }

    /// The capacity to grow to for `len` elements, with room to spare so that growth is amortised.
    #[inline(always)]
    fn grown_capacity(self, vm: &Vm, len: u32) -> u32 {
        let old_len = self.dense_len(vm);
        let spare = match old_len {
            _ if vm.cells.blocks().is_tiny() => old_len.min(8).max(old_len / 4).max(2),
            ..DOUBLED_LEN if !IS_COMPACT => old_len + LEAST_SPARE,
            _ => old_len / 2 + LEAST_SPARE,
        };
        len.max(old_len + spare).min(Self::MAX_DENSE_LEN)
    }

    /// As `reserve_elements`, with room to spare.
    #[inline]
    pub fn make_room_for(self, cx: &mut Scope<'_>, len: u32) -> Result<()> {
        if len <= self.dense_capacity(cx) { Ok(()) } else { self.grow_list(cx, len) }
    }

    fn grow_list(self, cx: &mut Scope<'_>, len: u32) -> Result<()> {
        if len > Self::MAX_DENSE_LEN {
            return Err(crate::range_error!(
                cx,
                "an array cannot hold more than {} elements",
                Self::MAX_DENSE_LEN
            ));
        }
        self.take_elements(cx, self.grown_capacity(cx, len), self, 0..self.dense_len(cx))
    }

    /// Makes room for one more dense element in a list that is full, if that takes no more than a bump.
    #[inline(always)]
    pub fn try_grow_list(self, vm: &Vm) -> bool {
        match self.dense_len(vm) {
            // With constants, the first list takes no loop and no table.
            0 if !vm.cells.blocks().is_tiny() => self.try_take_elements(vm, LEAST_SPARE, self, 0..0),
            len => self.try_take_elements(vm, self.grown_capacity(vm, len + 1), self, 0..len),
        }
    }
}
