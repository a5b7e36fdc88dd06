//! The storage of indexed properties.
//!
//! ```text
//! list: | header | ... shifted out ... | capacity, length | element 0 | element 1 | ... | empty ... |
//!                                                           ^ `Object::elements`
//! ```
//!
//! Every dense kind holds ordinary values, with empty for a hole, so a load is the same for all of
//! them; the kind only promises what is inside. Dense elements are always writable, enumerable and
//! configurable, and their object is extensible. Otherwise the kind counts as [sparse](super::sparse), which keeps every
//! fast path from writing. Then the dense length is zero, unless the elements are *locked*: still laid out densely, in an
//! object that has been closed, sealed or frozen.

use core::cmp::{max_by_key, min_by_key};
use core::ops::Range;

use crate::heap::Handle;
use crate::{Attributes, Class, Object, Result, Scope, Value, Vm};

/// The elements of an object that has none: the first bytes of the arena read as their header.
pub const NO_ELEMENTS: u32 = 8;

/// What an object's elements hold. The low two bits say how to store; the rest refine that.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct ElementsKind(pub u8);

impl ElementsKind {
    pub const INT32: Self = Self(0);
    /// Every element is held as a double.
    pub const DOUBLE: Self = Self(1);
    pub const ANY: Self = Self(2);
    pub const SPARSE: Self = Self(3);
    pub const STORAGE_MASK: u8 = 3;
    /// Set on a dense kind once there may be holes below the length.
    pub const HOLEY: u8 = 4;
    /// The locked kinds. Typed arrays use the bits between.
    pub const CLOSED: Self = Self(Self::SPARSE.0 | 1 << 6);
    pub const SEALED: Self = Self(Self::SPARSE.0 | 2 << 6);
    pub const FROZEN: Self = Self(Self::SPARSE.0 | 3 << 6);

    #[inline]
    pub fn is_locked(self) -> bool {
        self.0 >= Self::CLOSED.0
    }

    /// Those of each element that is laid out densely.
    #[inline]
    pub(super) fn attributes(self) -> Attributes {
        match self {
            Self::SEALED => Attributes::PLAIN - Attributes::CONFIGURABLE,
            Self::FROZEN => Attributes::ENUMERABLE,
            _ => Attributes::PLAIN,
        }
    }

    /// One of the first four kinds. Typed arrays and locked elements count as sparse.
    #[inline(always)]
    pub fn storage(self) -> Self {
        Self(self.0 & Self::STORAGE_MASK)
    }

    #[inline(always)]
    pub fn is_dense(self) -> bool {
        self.storage() != Self::SPARSE
    }

    /// Whether it is dense or locked. Then an array's dense length is its `length`.
    #[inline(always)]
    pub fn is_laid_out_densely(self) -> bool {
        self.is_dense() || self.is_locked()
    }

    /// Whether it is dense and has no holes.
    #[inline]
    pub fn is_packed(self) -> bool {
        self.0 < Self::SPARSE.0
    }

    /// The narrowest kind that holds `value`.
    #[inline]
    pub fn for_value(value: Value<'_>) -> Self {
        match value {
            _ if value.as_int().is_some() => Self::INT32,
            _ if value.is_empty() => Self(Self::HOLEY),
            _ if value.is_number() => Self::DOUBLE,
            _ => Self::ANY,
        }
    }

    /// The narrowest dense kind that holds all that either does.
    #[inline]
    pub fn join(self, other: Self) -> Self {
        Self(self.storage().0.max(other.storage().0) | ((self.0 | other.0) & Self::HOLEY))
    }

    /// `value` as this kind holds it, if it can.
    #[cfg_attr(not(feature = "compact"), inline(always))]
    pub(crate) fn admit(self, value: Value<'_>) -> Option<Value<'_>> {
        match self.storage() {
            Self::ANY => Some(value),
            Self::INT32 => value.as_int().map(|_| value),
            Self::DOUBLE => value.as_number().map(Value::arithmetic),
            _ => None,
        }
    }
}

impl Object<'_> {
    /// How far before the first element the dense length is.
    pub const LENGTH_BEFORE_ELEMENTS: u32 = 4;
    pub const CAPACITY_BEFORE_ELEMENTS: u32 = 8;
    /// The most dense elements that an object can have.
    pub const MAX_DENSE_LEN: u32 = 1 << 27;

    /// The number of dense elements, holes included. For a dense array it is the `length`.
    #[inline(always)]
    pub fn dense_len(self, vm: &Vm) -> u32 {
        // SAFETY: elements always have a header.
        unsafe {
            vm.pointer(self.elements(vm)).sub(Self::LENGTH_BEFORE_ELEMENTS as usize).cast::<u32>().read()
        }
    }

    #[inline(always)]
    pub fn dense_capacity(self, vm: &Vm) -> u32 {
        // SAFETY: elements always have a header.
        unsafe {
            vm.pointer(self.elements(vm)).sub(Self::CAPACITY_BEFORE_ELEMENTS as usize).cast::<u32>().read()
        }
    }

    #[inline(always)]
    pub(super) fn write_dense_len(self, vm: &Vm, len: u32) {
        assert!(len <= self.dense_capacity(vm));
        // SAFETY: elements always have a header, and the shared empty one only gets its zero again.
        unsafe { vm.store(self.elements(vm) - Self::LENGTH_BEFORE_ELEMENTS, len) }
    }

    /// A dense element, unrooted; `None` for a hole or an index out of range.
    #[inline(always)]
    pub fn dense_element(self, vm: &Vm, index: u32) -> Option<Value<'_>> {
        // SAFETY: the index is below the length.
        let value: Option<Value> =
            (index < self.dense_len(vm)).then(|| unsafe { vm.load(self.elements(vm) + 8 * index) });
        value.filter(|value| !value.is_empty())
    }

    #[cfg_attr(not(feature = "compact"), inline(always))]
    pub(super) fn write_dense(self, vm: &Vm, index: u32, value: Value<'_>) {
        assert!(index < self.dense_capacity(vm));
        // SAFETY: the index is below the capacity.
        unsafe { vm.store_value(self, self.elements(vm) + 8 * index, value) }
    }

    /// Whether the dense elements are all the indexed properties that a script can see on this object
    /// and its prototypes, and adding one has no side effect.
    #[cfg_attr(not(feature = "compact"), inline(always))]
    pub fn has_plain_elements(self, vm: &Vm) -> bool {
        self.class(vm) <= Class::Arguments
            && self.elements_kind(vm).is_dense()
            && !vm.has_indexed_prototypes()
    }

    /// As `has_plain_elements`, for reading only, which locked elements allow too.
    #[inline]
    pub fn has_readable_elements(self, vm: &Vm) -> bool {
        self.class(vm) <= Class::Arguments
            && self.elements_kind(vm).is_laid_out_densely()
            && !vm.has_indexed_prototypes()
    }

    /// Whether none of the dense elements in `range` is a hole.
    pub fn has_no_holes_in(self, vm: &Vm, range: Range<u32>) -> bool {
        self.elements_kind(vm).is_packed() || self.dense_values(vm, range).all(|value| !value.is_empty())
    }

    /// Replaces an existing dense element with a value that its kind admits and that needs no barrier.
    #[inline(always)]
    pub(crate) fn try_replace_dense(self, vm: &Vm, index: u32, value: Value<'_>) -> bool {
        let admitted =
            self.elements_kind(vm).admit(value).filter(|_| self.dense_element(vm, index).is_some());
        // SAFETY: the element is there.
        admitted.inspect(|&value| unsafe { vm.store(self.elements(vm) + 8 * index, value) }).is_some()
    }

    /// `[[Set]]` of an index, if it needs no allocation and no change of kind.
    #[cfg_attr(not(feature = "compact"), inline(always))]
    pub fn try_set_dense(self, vm: &Vm, index: u32, value: Value<'_>) -> bool {
        let Some(value) = self.elements_kind(vm).admit(value) else { return false };
        if self.dense_element(vm, index).is_none() {
            let len = self.dense_len(vm);
            if index > len || index >= self.dense_capacity(vm) || !self.has_plain_elements(vm) {
                return false;
            }
            self.write_dense_len(vm, len.max(index + 1));
        }
        self.write_dense(vm, index, value);
        true
    }

    /// Changes the kind of dense elements so that they also admit `other`'s.
    #[inline]
    pub fn widen_elements(self, vm: &Vm, other: ElementsKind) {
        let (old, new) = (self.elements_kind(vm), self.elements_kind(vm).join(other));
        if old.storage() == ElementsKind::INT32 && new.storage() == ElementsKind::DOUBLE {
            self.hold_ints_as_doubles(vm);
        }
        self.set_elements_kind(vm, new);
    }

    fn hold_ints_as_doubles(self, vm: &Vm) {
        let (first, len) = (self.elements(vm), self.dense_len(vm));
        for (value, index) in self.dense_values(vm, 0..len).zip(0..) {
            if let Some(int) = value.as_int() {
                // SAFETY: the index is below the length, and a number needs no barrier.
                unsafe { vm.store(first + 8 * index, Value::arithmetic(int.into())) };
            }
        }
    }

    /// Stores a dense element or a hole below the length, widening the kind as needed.
    #[cfg_attr(not(feature = "compact"), inline(always))]
    pub fn put_dense<'v>(self, vm: &Vm, index: u32, value: impl Into<Value<'v>>) {
        let value = value.into();
        assert!(index < self.dense_len(vm));
        self.widen_elements(vm, ElementsKind::for_value(value));
        self.write_dense(vm, index, self.elements_kind(vm).admit(value).unwrap_or(value));
    }

    /// Sets the dense length, which drops elements or adds holes. Growth is amortised.
    pub fn resize_dense(self, cx: &mut Scope<'_>, len: u32) -> Result<()> {
        let old_len = self.dense_len(cx);
        if len > old_len {
            self.grow_dense(cx, len)?;
            self.widen_elements(cx, ElementsKind(ElementsKind::HOLEY));
        } else {
            cx.spend_later((old_len - len) / 16);
            (len..old_len).for_each(|index| self.write_dense(cx, index, Value::EMPTY));
            self.write_dense_len(cx, len);
        }
        Ok(())
    }

    #[inline]
    pub(super) fn grow_dense(self, cx: &mut Scope<'_>, len: u32) -> Result<()> {
        self.make_room_for(cx, len)?;
        self.write_dense_len(cx, len);
        Ok(())
    }

    /// Appends to dense elements; empty appends a hole.
    #[inline]
    pub fn push_dense<'v>(self, cx: &mut Scope<'_>, value: impl Into<Value<'v>>) -> Result<()> {
        let (index, value) = (self.dense_len(cx), value.into());
        self.grow_dense(cx, index + 1)?;
        match self.elements_kind(cx).admit(value).filter(|_| !crate::IS_COMPACT && !value.is_empty()) {
            Some(value) => self.write_dense(cx, index, value),
            None => self.put_dense(cx, index, value),
        }
        Ok(())
    }

    /// Appends values for which there is room. None is a hole.
    #[inline(never)]
    pub fn extend_dense<'v>(self, vm: &Vm, values: impl Iterator<Item = Value<'v>>) {
        let (start, capacity) = (self.dense_len(vm), self.dense_capacity(vm));
        let (first, mut len) = (vm.pointer(self.elements(vm)).cast::<Value<'v>>(), start);
        // Doubles have the lowest bits, then int32s, and then all else. So the extremes tell the kind.
        let mut extremes = [Value::int(0); 2];
        values.for_each(|value| {
            assert!(len < capacity && !value.is_empty());
            // SAFETY: the index is below the capacity, and the barrier and the kind follow.
            unsafe { first.add(len as usize).write(value) };
            len += 1;
            let [least, most] = extremes;
            extremes = [min_by_key(least, value, |it| it.bits()), max_by_key(most, value, |it| it.bits())];
        });
        let kind = extremes
            .map(ElementsKind::for_value)
            .into_iter()
            .fold(self.elements_kind(vm), ElementsKind::join);
        self.widen_elements(vm, kind);
        self.write_dense_len(vm, len);
        if kind.storage() == ElementsKind::DOUBLE || (kind.storage() == ElementsKind::ANY && vm.is_old(self))
        {
            self.store_again(vm, start..len);
        }
    }

    /// Runs the barrier for these elements, and has those of a list of doubles held as such.
    fn store_again(self, vm: &Vm, range: Range<u32>) {
        let kind = self.elements_kind(vm);
        for (value, index) in self.dense_values(vm, range.clone()).zip(range) {
            self.write_dense(vm, index, kind.admit(value).unwrap_or(value));
        }
    }

    /// Appends dense elements, holes too, from `source`.
    pub fn append_dense(self, cx: &mut Scope<'_>, source: Object<'_>, from: Range<u32>) -> Result<()> {
        self.make_room_for(cx, self.dense_len(cx) + from.len() as u32)?;
        cx.in_stretches(from, 8, |stretch| {
            let to = self.dense_len(cx);
            self.write_dense_len(cx, to + stretch.len() as u32);
            self.copy_dense(cx, to, source, stretch);
        })
    }

    /// Replaces the dense elements in `removed` with `items`, and moves the rest to fit.
    pub fn splice_dense(self, cx: &mut Scope<'_>, removed: Range<u32>, items: &[Value<'_>]) -> Result<()> {
        let (len, items_end) = (self.dense_len(cx), removed.start + items.len() as u32);
        let new_len = items_end + (len - removed.end);
        if removed.start == 0 && new_len < len {
            self.shift_dense(cx, len - new_len);
        } else if new_len != len {
            self.grow_dense(cx, len.max(new_len))?;
            self.copy_dense(cx, items_end, self, removed.end..len);
            self.resize_dense(cx, new_len)?;
        }
        items.iter().zip(removed.start..).for_each(|(&item, index)| self.put_dense(cx, index, item));
        Ok(())
    }

    /// Stores `value` throughout `range`, which is below the length. Filling it all resets the kind.
    pub fn fill_dense(self, vm: &Vm, range: Range<u32>, value: Value<'_>) -> Result<()> {
        assert!(range.end <= self.dense_len(vm));
        vm.spend_later(range.len() as u32 / 16);
        let (is_whole, own_kind) = (range == (0..self.dense_len(vm)), ElementsKind::for_value(value));
        // Until the last is stored, the kind has to be true of the old elements too.
        if is_whole {
            self.set_elements_kind(vm, ElementsKind::ANY.join(self.elements_kind(vm)))
        }
        self.widen_elements(vm, own_kind);
        let value = self.elements_kind(vm).admit(value).unwrap_or(value);
        vm.in_stretches(range, 8, |stretch| stretch.for_each(|index| self.write_dense(vm, index, value)))?;
        if is_whole {
            self.set_elements_kind(vm, own_kind);
        }
        Ok(())
    }

    /// As `copy_dense`, but the run can end part of the way through.
    pub fn copy_dense_interruptibly(
        self,
        vm: &Vm,
        to: u32,
        source: Object<'_>,
        from: Range<u32>,
    ) -> Result<()> {
        let count = from.len() as u32;
        vm.in_stretches(0..count, 8, |Range { start, end }| {
            let (start, end) = if to > from.start { (count - end, count - start) } else { (start, end) };
            self.copy_dense(vm, to + start, source, from.start + start..from.start + end);
        })
    }

    /// The dense elements in `range`, which is below the length; unrooted, and empty for a hole.
    #[inline]
    pub fn dense_values<'h>(
        self,
        vm: &'h Vm,
        range: Range<u32>,
    ) -> impl DoubleEndedIterator<Item = Value<'h>> + use<'h> {
        assert!(range.end <= self.dense_len(vm));
        let first = self.elements(vm);
        // SAFETY: the range was checked, and the list is not freed while `vm` is borrowed.
        range.map(move |index| unsafe { vm.load(first + 8 * index) })
    }

    /// The index of the first dense element in `range` that has the very bits of `wanted`.
    pub fn position_of_bits(self, vm: &Vm, range: Range<u32>, wanted: Value<'_>) -> Option<u32> {
        const BLOCK: u32 = 8;
        assert!(range.end <= self.dense_len(vm));
        let first = vm.pointer(self.elements(vm) + 8 * range.start).cast::<u32>();
        // SAFETY: the range was checked, and nothing is written while the slice is in use.
        let halves = unsafe { core::slice::from_raw_parts(first, 2 * range.len()) };
        // Without an early exit, the test of a block's halves compiles to vector instructions on any processor.
        let lacks_it = |block: &&[u32; 2 * BLOCK as usize]| {
            !block.iter().fold(false, |found, &half| found | (half == wanted.payload()))
        };
        let start = range.start + BLOCK * halves.as_chunks().0.iter().take_while(lacks_it).count() as u32;
        let position = self.dense_values(vm, start..range.end).position(|value| value == wanted)?;
        Some(start + position as u32)
    }

    /// Reverses the order of the dense elements, holes too.
    pub fn reverse_dense(self, vm: &Vm) {
        let (first, len) = (self.elements(vm), self.dense_len(vm));
        // SAFETY: these are the elements, and nothing else reads them while the slice is in use.
        unsafe { core::slice::from_raw_parts_mut(vm.pointer(first).cast::<u64>(), len as usize) }.reverse();
        if self.elements_kind(vm).storage() == ElementsKind::ANY && vm.is_old(self) {
            self.store_again(vm, 0..len);
        }
    }

    /// Drops the first `count` dense elements without moving the rest.
    pub fn shift_dense(self, vm: &Vm, count: u32) {
        let (len, capacity) = (self.dense_len(vm), self.dense_capacity(vm));
        assert!(count <= len);
        (0..count).for_each(|index| self.write_dense(vm, index, Value::EMPTY));
        let first = self.elements(vm) + 8 * count;
        // SAFETY: the header moves over dropped elements of the same list, where it reads as a double.
        unsafe { vm.store(first - 8, [capacity - count, len - count]) };
        // SAFETY: it is still the same list, so there is nothing for the barrier to do.
        unsafe { vm.store(self.offset() + Self::ELEMENTS, first) };
    }

    /// Copies dense elements, holes too, from `source` (which may be this object) to index `to`.
    /// Both ranges are below their lengths.
    pub fn copy_dense(self, vm: &Vm, to: u32, source: Object<'_>, from: Range<u32>) {
        let count = from.len() as u32;
        assert!(
            from.end <= source.dense_len(vm) && to <= self.dense_len(vm) && count <= self.dense_len(vm) - to
        );
        if count == 0 {
            return;
        }
        vm.spend_later(count / 16);
        let source_kind = match source.elements_kind(vm) {
            kind if kind.is_dense() => kind,
            // Locked elements have forgotten their kind.
            _ => source
                .dense_values(vm, from.clone())
                .map(ElementsKind::for_value)
                .fold(ElementsKind::INT32, ElementsKind::join),
        };
        self.widen_elements(vm, source_kind);
        let target = self.elements(vm) + 8 * to;
        // SAFETY: both ranges were checked.
        unsafe {
            vm.pointer(target).copy_from(vm.pointer(source.elements(vm) + 8 * from.start), 8 * count as usize)
        };
        let kinds = (self.elements_kind(vm).storage(), source_kind.storage());
        let may_have_ints = kinds.1 == ElementsKind::INT32 || source.elements_kind(vm).is_locked();
        let needs_barrier = kinds.1 == ElementsKind::ANY && vm.is_old(self);
        if needs_barrier || (kinds.0 == ElementsKind::DOUBLE && may_have_ints) {
            self.store_again(vm, to..to + count);
        }
    }
}
