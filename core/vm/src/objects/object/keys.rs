//! Listing an object's own keys, in the specification's order.

use ferrite_js_arena::{Job, JobVec};

use super::TypedArray;
use crate::internal_slots::for_in::FIRST_KEY;
use crate::{Attributes, Class, List, Object, PropertyKey, Result, Scope, Shape, Value, Vector, Vm, names};

/// Which keys to list.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum KeyFilter {
    All,
    /// Enumerable indices and strings.
    EnumerableStrings,
}

impl Vector<'_> {
    /// An item of a list of keys.
    pub fn key<'s>(self, cx: &Scope<'s>, index: u32) -> PropertyKey<'s> {
        let item = self.get(cx, index);
        item.as_number().map_or(PropertyKey::from_atom(item), |index| PropertyKey::from_index(index as u32))
    }
}

impl Shape<'_> {
    /// The key and the attributes of a named slot, unless it was deleted. The key may be a private name.
    #[inline]
    pub fn keyed_entry(self, vm: &Vm, slot: u32) -> Option<(PropertyKey<'_>, Attributes)> {
        self.entry(vm, slot).map(|(name, attributes)| (PropertyKey::from_name(vm, name), attributes))
    }
}

impl Object<'_> {
    /// Whether this object's shape lists all of its enumerable properties.
    pub fn has_only_named_properties(self, vm: &Vm) -> bool {
        self.is(vm, Class::Ordinary) && self.dense_len(vm) == 0 && !self.has_sparse_entries(vm)
    }

    /// `Object.keys`, of an object that [has only named properties](Self::has_only_named_properties).
    #[inline]
    pub fn array_of_names<'s>(self, cx: &mut Scope<'s>) -> Result<Object<'s>> {
        /// A shared shape keeps no more names than this for the next time.
        const MOST_KEPT: u32 = 64;
        let shape = cx.root(self.shape(cx));
        cx.charge(shape.len(cx))?;
        if let Some(keys) = cx.root(shape.for_in_keys(cx)).filter(|keys| keys.len(cx) > FIRST_KEY) {
            let array = Object::new_array(cx, 0)?;
            return array.copy_list(cx, keys, FIRST_KEY).map(|()| array);
        }
        let array = Object::new_array(cx, shape.len(cx))?;
        array.extend_dense(cx, shape.enumerable_names(cx).map(Value::from));
        let count = array.dense_len(cx);
        if (1..=MOST_KEPT).contains(&count) && !shape.is_dictionary(cx) && cx.has_room_for_caches() {
            // With no watchpoint, no `for-in` will use it.
            let keys = List::new(cx, FIRST_KEY + count, Value::UNDEFINED)?;
            array
                .dense_values(cx, 0..count)
                .zip(FIRST_KEY..)
                .for_each(|(name, index)| keys.set(cx, index, name));
            shape.set_for_in_keys(cx, keys);
        }
        Ok(array)
    }

    /// The indices of stored elements in order, each as the bits of an int32.
    pub(super) fn own_indices<'s>(self, cx: &mut Scope<'s>) -> Result<List<'s>> {
        let mapped = match self.class(cx) {
            Class::MappedArguments => {
                self.peek_internal(cx, 1).as_cell::<List>(cx).map_or(0, |map| map.len(cx))
            }
            _ => 0,
        };
        let sparse = cx.root(self.sparse_map(cx));
        let is_present = |cx: &Scope<'_>, index| {
            self.dense_element(cx, index).is_some() || self.mapped_argument(cx, index).is_some()
        };
        let span = self.dense_len(cx).max(mapped);
        cx.charge(span / 4 + sparse.map_or(0, |map| map.len(cx)))?;
        let count = (0..span).filter(|&index| is_present(cx, index)).count() as u32
            + sparse.map_or(0, |map| map.len(cx));
        let list = List::new(cx, count, Value::UNDEFINED)?;
        cx.run_job(|cx, job| {
            let mut indices = JobVec::new(job.allocator());
            indices.reserve(count as usize)?;
            let stored = sparse.into_iter().flat_map(|map| map.entries(cx)).map(|(index, _)| index.payload());
            (0..span)
                .filter(|&index| is_present(cx, index))
                .chain(stored)
                .try_for_each(|index| indices.push(index))?;
            ferrite_js_arena::sort_by(&mut indices, Ord::cmp);
            indices.iter().zip(0..).for_each(|(&index, position)| list.set(cx, position, index as i32));
            Ok(list)
        })
    }

    /// The keys of an object that is not a proxy or a module namespace.
    pub(crate) fn stored_keys<'s>(self, cx: &mut Scope<'s>, filter: KeyFilter) -> Result<Vector<'s>> {
        let wants_all = filter == KeyFilter::All;
        // No property that is still to be made is enumerable.
        if wants_all {
            self.make_all_properties(cx)?;
        }
        let capacity = self.shape(cx).len(cx);
        let keys = Vector::with_capacity(cx, capacity)?;
        let cx = &mut cx.nested();
        let virtual_len = match TypedArray::of(cx, self) {
            Some(array) => array.len(cx).unwrap_or(0),
            None if self.is(cx, Class::StringWrapper) => self.wrapped_string_len(cx),
            None => 0,
        };
        for index in 0..virtual_len {
            keys.push(&mut cx.turn()?, index)?;
        }
        if self.elements(cx) != super::NO_ELEMENTS || self.is(cx, Class::MappedArguments) {
            let indices = self.own_indices(cx)?;
            for position in 0..indices.len(cx) {
                let (index, cx) = (indices.peek(cx, position).payload(), &mut cx.turn()?);
                if wants_all || self.element(cx, index)?.is_some_and(|property| property.is_enumerable()) {
                    keys.push(cx, index)?;
                }
            }
        }
        if wants_all && matches!(self.class(cx), Class::Array | Class::StringWrapper) {
            keys.push(cx, names::LENGTH.to_raw_value())?;
        }
        let shape = cx.root(self.shape(cx));
        for wants_symbols in [false, true].into_iter().take(1 + usize::from(wants_all)) {
            for slot in 0..shape.len(cx) {
                let cx = &mut cx.nested();
                // Which of a built-in object's properties have been made depends on the caches.
                let is_static =
                    shape.entry(cx, slot).is_some_and(|(_, found)| found.contains(Attributes::STATIC));
                cx.charge((!is_static).into())?;
                let Some((name, attributes)) = shape.entry(cx, slot) else { continue };
                let key = cx.root(PropertyKey::from_name(cx, name));
                let is_listed = wants_all || attributes.contains(Attributes::ENUMERABLE);
                if is_listed && key.as_symbol().is_some() == wants_symbols && !key.is_private(cx) {
                    keys.push(cx, key.to_raw_value())?;
                }
            }
        }
        Ok(keys)
    }

    /// EnumerableOwnProperties(key). Read the keys with [`Vector::key`].
    pub fn enumerable_own_keys<'s>(self, cx: &mut Scope<'s>) -> Result<Vector<'s>> {
        if self.exotic(cx).is_none() {
            return self.stored_keys(cx, KeyFilter::EnumerableStrings);
        }
        let (all, keys) = (self.own_keys(cx)?, Vector::new(cx)?);
        for index in 0..all.len(cx) {
            let cx = &mut cx.turn()?;
            let key = all.key(cx, index);
            if key.as_symbol().is_none() && self.get_own_property(cx, key)?.is_some_and(|p| p.is_enumerable())
            {
                keys.push(cx, key.to_raw_value())?;
            }
        }
        Ok(keys)
    }
}
