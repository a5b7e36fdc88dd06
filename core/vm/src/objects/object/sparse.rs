//! Indexed properties one at a time, and the change between dense and sparse storage.
//!
//! Sparse elements are a list that holds a map from index to property, an array's length, and whether that is writable.
//! Elements become sparse when under a sixteenth of them are filled, and dense again at an eighth.

use super::NO_ELEMENTS;
use crate::heap::Handle;
use crate::objects::shape::ShapeFlags;
use crate::{
    Attributes, Class, ElementsKind, Env, List, Object, OrderedMap, Property, Result, Scope, Value, Vm,
};

/// A store this far past the end makes the elements sparse, so one store never costs much memory.
const MAX_DENSE_GAP: u32 = 1024;
/// Fewer elements than this stay dense however many are holes.
const LEAST_SPARSE_LEN: u32 = if crate::IS_COMPACT { 64 } else { 1024 };

const SPARSE_MAP: u32 = 1;
const SPARSE_LENGTH: u32 = 2;
const SPARSE_LENGTH_IS_WRITABLE: u32 = 3;

/// A plain property is stored as its value, and any other as a record.
fn stored_form<'s>(cx: &mut Scope<'s>, property: Property<'_>) -> Result<Value<'s>> {
    if property.attributes == Attributes::PLAIN {
        return Ok(cx.root(property.value));
    }
    let attributes = Value::int(property.attributes.bits().into());
    List::from_slice(cx, &[property.value, property.setter, attributes]).map(Value::from)
}

impl Object<'_> {
    fn sparse_list(self, vm: &Vm) -> Option<List<'_>> {
        let is_present = self.elements_kind(vm) == ElementsKind::SPARSE && self.elements(vm) != NO_ELEMENTS;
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
        let Some(list) = self.sparse_list(vm) else {
            return (self.dense_len(vm), self.elements_kind(vm) != ElementsKind::FROZEN);
        };
        (list.peek(vm, SPARSE_LENGTH).payload(), list.peek(vm, SPARSE_LENGTH_IS_WRITABLE) == Value::TRUE)
    }

    pub(super) fn set_sparse_length(self, cx: &mut Scope<'_>, len: u32, is_writable: bool) -> Result<()> {
        if self.elements_kind(cx).is_locked() && self.array_length(cx) == (len, is_writable) {
            return Ok(());
        }
        let list = self.allocate_sparse(cx)?;
        list.set(cx, SPARSE_LENGTH, len as i32);
        list.set(cx, SPARSE_LENGTH_IS_WRITABLE, is_writable);
        Ok(())
    }

    /// Before the object stops being extensible.
    pub(super) fn close_elements(self, cx: &mut Scope<'_>) -> Result<()> {
        if self.class(cx) > Class::Array || self.dense_len(cx) == 0 {
            return self.make_elements_sparse(cx);
        }
        self.lock_elements(cx, ElementsKind::CLOSED);
        Ok(())
    }

    /// Makes elements that are laid out densely at least as restricted as a locked `kind` says.
    pub(super) fn lock_elements(self, vm: &Vm, kind: ElementsKind) {
        self.set_elements_kind(vm, ElementsKind(self.elements_kind(vm).0.max(kind.0)));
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
        let (map, (len, is_writable)) = (OrderedMap::new(cx)?, self.array_length(cx));
        let items = [Value::arithmetic(0.0), map.into(), Value::int(len as i32), is_writable.into()];
        let (list, attributes) = (List::from_slice(cx, &items)?, self.elements_kind(cx).attributes());
        for index in 0..len {
            let cx = &mut cx.turn()?;
            if let Some(value) = cx.root(self.dense_element(cx, index)) {
                let stored = stored_form(cx, Property::data(value, attributes))?;
                map.set(cx, Value::int(index as i32), stored)?;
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
            return Ok(Some(Property::data(cx.root(value), self.elements_kind(cx).attributes())));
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
        let (len, kind) = (self.dense_len(cx), self.elements_kind(cx));
        let is_like_the_rest = property.attributes == kind.attributes();
        if kind.is_locked() && is_like_the_rest && self.dense_element(cx, index).is_some() {
            self.write_dense(cx, index, property.value);
            return Ok(());
        } else if kind.is_dense() && is_like_the_rest && self.suits_dense(cx, index) {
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
        let stored = stored_form(cx, property)?;
        let Some(map) = cx.root(self.sparse_map(cx)) else { return Ok(()) };
        let old_count = map.len(cx);
        map.set(cx, Value::int(index as i32), stored)?;
        list.set(cx, SPARSE_LENGTH, self.array_length(cx).0.max(index + 1) as i32);
        if map.len(cx) > old_count && old_count >= 64 && old_count.is_power_of_two() {
            self.return_to_dense(cx, 0)?;
        }
        Ok(())
    }

    /// Whether dense elements should stay so when one is stored at `index`. They are counted only when they have to grow.
    fn suits_dense(self, vm: &Vm, index: u32) -> bool {
        let len = self.dense_len(vm);
        let may_be_thin = || index > len || !self.elements_kind(vm).is_packed();
        index < self.dense_capacity(vm)
            || (index < (len + MAX_DENSE_GAP).min(Self::MAX_DENSE_LEN)
                && !(may_be_thin() && self.is_thin(vm, index)))
    }

    /// Whether its dense elements would fill too little of `len`.
    fn is_thin(self, vm: &Vm, len: u32) -> bool {
        let mut filled = self.dense_values(vm, 0..self.dense_len(vm)).filter(|value| !value.is_empty());
        len >= LEAST_SPARSE_LEN && self.class(vm) <= Class::Array && filled.nth(len as usize / 16).is_none()
    }

    /// Makes sparse elements dense, if that is allowed and enough of them are filled once `coming` more are.
    pub fn return_to_dense(self, cx: &mut Scope<'_>, coming: u32) -> Result<()> {
        let Some(map) = cx.root(self.sparse_map(cx)) else { return Ok(()) };
        let (len, is_writable) = self.array_length(cx);
        let is_ordinary = self.class(cx) <= Class::Array
            && !self.shape(cx).flags(cx).intersects(ShapeFlags::PROTOTYPE | ShapeFlags::NOT_EXTENSIBLE);
        let is_worthwhile =
            is_ordinary && is_writable && len / 8 < map.len(cx).max(coming) && len <= Self::MAX_DENSE_LEN;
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
        } else if index < self.dense_len(cx) && self.elements_kind(cx).is_locked() {
            self.write_dense(cx, index, Value::EMPTY);
        } else if index < self.dense_len(cx) {
            self.put_dense(cx, index, Value::EMPTY);
            // Deletions from all objects pay for counting one's elements.
            let len = self.dense_len(cx);
            cx.deleted_elements.update(|count| count.saturating_add(1));
            if len >= LEAST_SPARSE_LEN && cx.deleted_elements.get() > len / 16 {
                cx.deleted_elements.set(0);
                self.is_thin(cx, len).then(|| self.allocate_sparse(cx)).transpose()?;
            }
        } else if let Some(map) = cx.root(self.sparse_map(cx)) {
            map.remove(cx, Value::int(index as i32))?;
        }
        Ok(())
    }
}
