//! The storage of indexed properties.
//!
//! ```text
//! list: | header | ... shifted out ... | capacity, length | element 0 | element 1 | ... | empty ... |
//!                                                           ^ `Object::elements`
//! ```
//!
//! Every dense kind holds ordinary values, with empty for a hole, so a load is the same for all of
//! them; the kind only promises what is inside. Dense elements are always writable, enumerable and
//! configurable, and their object is extensible. Otherwise the kind is sparse, the dense length is
//! zero, and the list holds a map from index to property, an array's length, and whether that is writable.

use core::ops::Range;

use crate::heap::{Handle, Kind};
use crate::objects::shape::ShapeFlags;
use crate::{Attributes, Class, Env, List, Object, OrderedMap, Property, Result, Scope, Value, Vm};

/// The elements of an object that has none: the first bytes of the arena read as their header.
pub(crate) const NO_ELEMENTS: u32 = 8;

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

    /// One of the four kinds above. Typed arrays count as sparse.
    #[inline(always)]
    pub fn storage(self) -> Self {
        Self(self.0 & Self::STORAGE_MASK)
    }

    #[inline(always)]
    pub fn is_dense(self) -> bool {
        self.storage() != Self::SPARSE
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

/// A store this far past the end makes the elements sparse, so one store never costs much memory.
const MAX_DENSE_GAP: u32 = 1024;

const SPARSE_MAP: u32 = 1;
const SPARSE_LENGTH: u32 = 2;
const SPARSE_LENGTH_IS_WRITABLE: u32 = 3;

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

    /// Makes room for `capacity` dense elements.
    pub fn reserve_elements(self, cx: &mut Scope<'_>, capacity: u32) -> Result<()> {
        if capacity <= self.dense_capacity(cx) {
            return Ok(());
        }
        assert!(self.elements_kind(cx).is_dense());
        let cx = &mut cx.nested();
        let size = cx.cells.rounded_size(capacity.saturating_add(2).saturating_mul(8));
        let (len, capacity) = (self.dense_len(cx), (size / 8 - 2).max(capacity));
        // SAFETY: the new list has room for the header and `capacity` elements, and is filled at once.
        let first = unsafe {
            let (list, items) = List::unfilled(cx, Kind::List, capacity.saturating_add(1))?;
            items.cast::<[u32; 2]>().write([capacity, len]);
            if len > 0 {
                items.add(1).copy_from_nonoverlapping(cx.pointer(self.elements(cx)).cast(), len as usize);
            }
            (len..capacity).for_each(|index| items.add(1 + index as usize).write(Value::EMPTY.bits()));
            list.offset() + List::ITEMS + 8
        };
        self.set_elements(cx, first);
        Ok(())
    }

    /// Changes the kind of dense elements so that they also admit `other`'s.
    #[inline]
    pub fn widen_elements(self, vm: &Vm, other: ElementsKind) {
        let (old, new) = (self.elements_kind(vm), self.elements_kind(vm).join(other));
        if old.storage() == ElementsKind::INT32 && new.storage() == ElementsKind::DOUBLE {
            for index in 0..self.dense_len(vm) {
                if let Some(number) = self.dense_element(vm, index).and_then(Value::as_number) {
                    self.write_dense(vm, index, Value::arithmetic(number));
                }
            }
        }
        self.set_elements_kind(vm, new);
    }

    /// Stores a dense element or a hole below the length, widening the kind as needed.
    #[inline]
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
    fn grow_dense(self, cx: &mut Scope<'_>, len: u32) -> Result<()> {
        self.make_room_for(cx, len)?;
        self.write_dense_len(cx, len);
        Ok(())
    }

    /// As `reserve_elements`, with room to spare so that growth is amortised.
    #[inline]
    pub fn make_room_for(self, cx: &mut Scope<'_>, len: u32) -> Result<()> {
        if len > self.dense_capacity(cx) {
            if len > Self::MAX_DENSE_LEN {
                return Err(crate::range_error!(
                    cx,
                    "an array cannot hold more than {} elements",
                    Self::MAX_DENSE_LEN
                ));
            }
            let old_len = self.dense_len(cx);
            self.reserve_elements(cx, len.max(old_len + old_len / 2 + 4).min(Self::MAX_DENSE_LEN))?;
        }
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

    /// Appends dense elements, holes too, from `source`.
    pub fn append_dense(self, cx: &mut Scope<'_>, source: Object<'_>, from: Range<u32>) -> Result<()> {
        let to = self.dense_len(cx);
        self.grow_dense(cx, to + from.len() as u32)?;
        self.copy_dense(cx, to, source, from);
        Ok(())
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
    pub fn fill_dense(self, vm: &Vm, range: Range<u32>, value: Value<'_>) {
        assert!(range.end <= self.dense_len(vm));
        vm.spend_later(range.len() as u32 / 16);
        if range == (0..self.dense_len(vm)) {
            self.set_elements_kind(vm, ElementsKind::for_value(value));
        }
        self.widen_elements(vm, ElementsKind::for_value(value));
        let value = self.elements_kind(vm).admit(value).unwrap_or(value);
        range.for_each(|index| self.write_dense(vm, index, value));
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
        self.widen_elements(vm, source.elements_kind(vm));
        let target = self.elements(vm) + 8 * to;
        // SAFETY: both ranges were checked.
        unsafe {
            vm.pointer(target).copy_from(vm.pointer(source.elements(vm) + 8 * from.start), 8 * count as usize)
        };
        let kinds = (self.elements_kind(vm).storage(), source.elements_kind(vm).storage());
        let needs_barrier = kinds.1 == ElementsKind::ANY && vm.is_old(self);
        if needs_barrier || kinds == (ElementsKind::DOUBLE, ElementsKind::INT32) {
            // Storing again runs the barrier, or converts to doubles. Cards are at least 8 bytes.
            for index in to..to + count {
                if let Some(value) = self.dense_element(vm, index) {
                    self.write_dense(vm, index, kinds.0.admit(value).unwrap_or(value));
                }
            }
        }
    }

    fn sparse_list(self, vm: &Vm) -> Option<List<'_>> {
        let is_present = !self.elements_kind(vm).is_dense() && self.elements(vm) != NO_ELEMENTS;
        // SAFETY: sparse elements start one slot into their list.
        is_present.then(|| unsafe { List::from_offset(self.elements(vm) - List::ITEMS - 8) })
    }

    pub(super) fn sparse_map(self, vm: &Vm) -> Option<OrderedMap<'_>> {
        self.sparse_list(vm)?.peek(vm, SPARSE_MAP).as_cell(vm)
    }

    pub(super) fn has_sparse_entries(self, vm: &Vm) -> bool {
        self.sparse_map(vm).is_some_and(|map| !map.is_empty(vm))
    }

    /// An array's length, and whether it is writable.
    pub fn array_length(self, vm: &Vm) -> (u32, bool) {
        let Some(list) = self.sparse_list(vm) else { return (self.dense_len(vm), true) };
        (list.peek(vm, SPARSE_LENGTH).payload(), list.peek(vm, SPARSE_LENGTH_IS_WRITABLE) == Value::TRUE)
    }

    pub(super) fn set_sparse_length(self, cx: &mut Scope<'_>, len: u32, is_writable: bool) -> Result<()> {
        let list = self.allocate_sparse(cx)?;
        list.set(cx, SPARSE_LENGTH, len as i32);
        list.set(cx, SPARSE_LENGTH_IS_WRITABLE, is_writable);
        Ok(())
    }

    pub(crate) fn make_elements_sparse(self, cx: &mut Scope<'_>) -> Result<()> {
        if self.dense_len(cx) > 0 {
            self.allocate_sparse(cx)?;
        } else if self.elements_kind(cx).is_dense() {
            self.set_elements(cx, NO_ELEMENTS);
            self.set_elements_kind(cx, ElementsKind::SPARSE);
        }
        Ok(())
    }

    fn allocate_sparse<'s>(self, cx: &mut Scope<'s>) -> Result<List<'s>> {
        if let Some(list) = self.sparse_list(cx) {
            return Ok(cx.root(list));
        }
        let (map, len) = (OrderedMap::new(cx)?, self.dense_len(cx));
        let list =
            List::from_slice(cx, &[Value::arithmetic(0.0), map.into(), Value::int(len as i32), Value::TRUE])?;
        for index in 0..len {
            let cx = &mut cx.turn()?;
            if let Some(value) = cx.root(self.dense_element(cx, index)) {
                map.set(cx, Value::int(index as i32), value)?;
            }
        }
        self.set_elements(cx, list.offset() + List::ITEMS + 8);
        self.set_elements_kind(cx, ElementsKind::SPARSE);
        Ok(list)
    }

    /// For an index of an arguments object that is tied to a parameter: its environment and attributes.
    pub(super) fn mapped_argument(self, vm: &Vm, index: u32) -> Option<(Env<'_>, List<'_>, Attributes)> {
        let map =
            self.is(vm, Class::MappedArguments).then(|| self.peek_internal(vm, 1))?.as_cell::<List>(vm)?;
        let attributes = (index < map.len(vm)).then(|| map.peek(vm, index))?.as_int()?;
        Some((self.peek_internal(vm, 0).as_cell(vm)?, map, Attributes::from_bits_retain(attributes as u8)))
    }

    /// The stored property at `index`.
    #[inline]
    pub(super) fn element<'s>(self, cx: &mut Scope<'s>, index: u32) -> Result<Option<Property<'s>>> {
        if let Some(value) = self.dense_element(cx, index) {
            return Ok(Some(Property::data(cx.root(value), Attributes::PLAIN)));
        }
        if let Some((env, _, attributes)) = self.mapped_argument(cx, index) {
            return Ok(Some(Property::data(cx.root(env.get(cx, index)), attributes)));
        }
        let Some(map) = cx.root(self.sparse_map(cx)) else { return Ok(None) };
        Ok(map.get(cx, Value::int(index as i32))?.map(|stored| match stored.as_cell::<List>(cx) {
            None => Property::data(stored, Attributes::PLAIN),
            Some(record) => {
                let attributes = Attributes::from_bits_retain(record.peek(cx, 2).payload() as u8);
                Property { value: record.get(cx, 0), setter: record.get(cx, 1), attributes }
            }
        }))
    }

    /// Adds or replaces the property at `index`, and extends an array's length to cover it.
    pub(super) fn put_element(self, cx: &mut Scope<'_>, index: u32, property: Property<'_>) -> Result<()> {
        if let Some((env, map, _)) = self.mapped_argument(cx, index) {
            if !property.is_accessor() {
                env.set(cx, index, property.value);
            }
            if property.is_writable() {
                map.set(cx, index, i32::from(property.attributes.bits()));
                return Ok(());
            }
            map.set(cx, index, Value::EMPTY);
        }
        let len = self.dense_len(cx);
        let is_near = index < self.dense_capacity(cx).max(len + MAX_DENSE_GAP).min(Self::MAX_DENSE_LEN);
        if self.elements_kind(cx).is_dense() && property.attributes == Attributes::PLAIN && is_near {
            if index > len {
                self.resize_dense(cx, index)?;
            }
            self.grow_dense(cx, len.max(index + 1))?;
            self.put_dense(cx, index, property.value);
            return Ok(());
        }
        if self.shape(cx).flags(cx).contains(ShapeFlags::PROTOTYPE) {
            cx.note_indexed_prototype();
        }
        let list = self.allocate_sparse(cx)?;
        let stored = match property.attributes {
            Attributes::PLAIN => cx.root(property.value),
            other => {
                List::from_slice(cx, &[property.value, property.setter, Value::int(other.bits().into())])?
                    .into()
            }
        };
        let Some(map) = cx.root(self.sparse_map(cx)) else { return Ok(()) };
        let old_count = map.len(cx);
        map.set(cx, Value::int(index as i32), stored)?;
        list.set(cx, SPARSE_LENGTH, self.array_length(cx).0.max(index + 1) as i32);
        if map.len(cx) > old_count && old_count >= 64 && old_count.is_power_of_two() {
            self.return_to_dense(cx, map)?;
        }
        Ok(())
    }

    /// Goes back to dense elements if that is allowed and enough of them are filled.
    fn return_to_dense(self, cx: &mut Scope<'_>, map: OrderedMap<'_>) -> Result<()> {
        let (len, is_writable) = self.array_length(cx);
        let is_ordinary = self.class(cx) <= Class::Array
            && !self.shape(cx).flags(cx).intersects(ShapeFlags::PROTOTYPE | ShapeFlags::NOT_EXTENSIBLE);
        let is_worthwhile = is_ordinary && is_writable && len / 8 < map.len(cx) && len <= Self::MAX_DENSE_LEN;
        if is_worthwhile && map.entries(cx).all(|(_, stored)| stored.as_cell::<List>(cx).is_none()) {
            let dense = Object::new(cx, Class::Array, None, &[])?;
            dense.resize_dense(cx, len)?;
            map.entries(cx).for_each(|(index, value)| dense.put_dense(cx, index.payload(), value));
            self.set_elements(cx, dense.elements(cx));
            self.set_elements_kind(cx, dense.elements_kind(cx));
        }
        Ok(())
    }

    pub(super) fn remove_element(self, cx: &mut Scope<'_>, index: u32) -> Result<()> {
        if let Some((_, map, _)) = self.mapped_argument(cx, index) {
            map.set(cx, index, Value::EMPTY);
        } else if index < self.dense_len(cx) {
            self.put_dense(cx, index, Value::EMPTY);
        } else if let Some(map) = cx.root(self.sparse_map(cx)) {
            map.remove(cx, Value::int(index as i32))?;
        }
        Ok(())
    }
}
