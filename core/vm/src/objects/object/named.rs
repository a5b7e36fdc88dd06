//! The storage of named properties. Nothing here runs a script or checks attributes.

use crate::heap::{Handle, RawCell};
use crate::objects::shape::{PropertyTable, ShapeFlags};
use crate::{
    Attributes, Binding, Class, Closure, List, Object, Property, Result, Scope, SlotLocation, Value, Vm,
    Watchpoint,
};

/// Longer prototype chains are not watched, and so not cached.
const MAX_WATCHED_DEPTH: u32 = 24;
/// A dictionary that keeps changing, and is no prototype, is not watched again.
const MAX_TIMES_FIRED: u8 = 16;

impl Object<'_> {
    #[inline(always)]
    pub(crate) fn slot_offset(self, vm: &Vm, location: SlotLocation) -> u32 {
        match location {
            SlotLocation::Inline(offset) => self.offset() + offset,
            SlotLocation::Overflow(offset) => self.overflow(vm).map_or(0, Handle::offset) + offset,
        }
    }

    /// # Safety
    /// `location` is one of this object's slots.
    pub unsafe fn read_at(self, vm: &Vm, location: SlotLocation) -> Value<'_> {
        // SAFETY: the caller's promise.
        unsafe { vm.load(self.slot_offset(vm, location)) }
    }

    /// What a named slot holds: a value, a binding, or an accessor's pair.
    #[inline]
    pub fn slot(self, vm: &Vm, slot: u32) -> Value<'_> {
        assert!(slot < self.shape(vm).len(vm));
        // SAFETY: an object has storage for every slot of its shape.
        unsafe { vm.load(self.slot_offset(vm, self.shape(vm).location(vm, slot))) }
    }

    /// Writes a slot of an object whose shared shape says that it holds a plain value.
    #[inline]
    pub fn set_slot<'v>(self, vm: &Vm, slot: u32, value: impl Into<Value<'v>>) {
        assert!(slot < self.shape(vm).len(vm));
        let (location, value) = (self.shape(vm).location(vm, slot), value.into());
        self.shape(vm).admit(vm, location, value);
        // SAFETY: as for `slot`.
        unsafe { vm.store_value(self, self.slot_offset(vm, location), value) }
    }

    #[inline]
    pub(crate) fn property_at<'s>(self, cx: &Scope<'s>, slot: u32, attributes: Attributes) -> Property<'s> {
        let stored = self.slot(cx, slot);
        if !attributes.intersects(Attributes::ACCESSOR | Attributes::BOXED) {
            return Property::data(cx.root(stored), attributes);
        }
        match stored.as_cell::<List>(cx) {
            Some(pair) => Property::accessor(pair.get(cx, 0), pair.get(cx, 1), attributes),
            None => Property::data(
                cx.root(stored.as_cell::<Binding>(cx).map_or(stored, |b| b.value(cx))),
                attributes,
            ),
        }
    }

    #[inline]
    pub fn is_prototype(self, vm: &Vm) -> bool {
        self.shape(vm).flags(vm).contains(ShapeFlags::PROTOTYPE)
    }

    /// Finds an own named property, making it first if it is a lazy one.
    #[inline]
    pub(crate) fn find_named(
        self,
        cx: &mut Scope<'_>,
        name: RawCell<'_>,
    ) -> Result<Option<(u32, Attributes)>> {
        match self.shape(cx).find(cx, name) {
            None if self.has_lazy_properties(cx) => self.find_lazy(cx, name),
            found => Ok(found),
        }
    }

    /// Replaces the value of an existing data property.
    #[inline]
    pub(crate) fn write_named(self, vm: &Vm, slot: u32, attributes: Attributes, value: Value<'_>) {
        if let Some(closure) = Closure::of(vm, self) {
            closure.forget_instance_shape(vm);
        }
        let shape = self.shape(vm);
        if shape.is_dictionary(vm) {
            if attributes.contains(Attributes::ACCESSOR) {
                self.fire_watchpoint(vm);
            }
            if !attributes.contains(Attributes::MUTATED) {
                self.note_change_of(vm, slot);
                self.set_attributes(vm, slot, (attributes | Attributes::MUTATED) - Attributes::WATCHED);
                if attributes.contains(Attributes::WATCHED) {
                    self.fire_watchpoint(vm);
                }
            }
            if let Some(binding) = self.slot(vm, slot).as_cell::<Binding>(vm) {
                return binding.set(vm, value);
            }
        }
        self.set_slot(vm, slot, value);
    }

    /// Changes a dictionary's own record of a slot.
    pub(crate) fn set_attributes(self, vm: &Vm, slot: u32, attributes: Attributes) {
        debug_assert!(self.shape(vm).is_dictionary(vm));
        if let Some(table) = self.shape(vm).table(vm) {
            table.set_attributes(vm, slot, attributes);
        }
    }

    /// Adds or replaces a property.
    pub(crate) fn put_named(
        self,
        cx: &mut Scope<'_>,
        name: RawCell<'_>,
        property: Property<'_>,
    ) -> Result<()> {
        let stored = Self::stored_form(cx, property)?;
        match self.find_named(cx, name)? {
            None => self.add_named(cx, name, stored, property.attributes),
            Some((slot, old)) => {
                let is_same_kind = old & (Attributes::PLAIN | Attributes::ACCESSOR) == property.attributes;
                if is_same_kind {
                    self.write_named(cx, slot, old, stored);
                    return Ok(());
                }
                self.prepare_layout_change(cx)?;
                let slot = self.shape(cx).find(cx, name).map_or(slot, |(slot, _)| slot);
                self.clear_slot(cx, slot);
                self.set_attributes(cx, slot, property.attributes | (old & Attributes::MUTATED));
                self.set_slot(cx, slot, stored);
                Ok(())
            }
        }
    }

    pub(super) fn stored_form<'v>(cx: &mut Scope<'v>, property: Property<'_>) -> Result<Value<'v>> {
        if property.is_accessor() {
            return List::from_slice(cx, &[property.value, property.setter]).map(Value::from);
        }
        Ok(cx.root(property.value))
    }

    fn clear_slot(self, vm: &Vm, slot: u32) {
        self.note_change_of(vm, slot);
        if let Some(binding) = self.slot(vm, slot).as_cell::<Binding>(vm) {
            binding.retire(vm);
        }
        if let Some(closure) = Closure::of(vm, self) {
            closure.forget_instance_shape(vm);
        }
        self.set_slot(vm, slot, Value::UNDEFINED);
    }

    /// Adds a property that the object does not have.
    pub(crate) fn add_named(
        self,
        cx: &mut Scope<'_>,
        name: RawCell<'_>,
        stored: Value<'_>,
        attributes: Attributes,
    ) -> Result<()> {
        self.make_function_properties(cx)?;
        self.append_slot(cx, name, stored, attributes)?;
        self.fire_watchpoint(cx);
        Ok(())
    }

    /// Adds a configurable accessor that the object does not have. Objects can share the list of its getter and setter.
    pub fn add_accessor(self, cx: &mut Scope<'_>, key: crate::PropertyKey<'_>, pair: List<'_>) -> Result<()> {
        let attributes = Attributes::ACCESSOR | Attributes::CONFIGURABLE;
        key.as_name().map_or(Ok(()), |name| self.add_named(cx, name, pair.into(), attributes))
    }

    /// As `add_named`, for a property that scripts could already have seen.
    pub(crate) fn append_slot(
        self,
        cx: &mut Scope<'_>,
        name: RawCell<'_>,
        stored: Value<'_>,
        attributes: Attributes,
    ) -> Result<()> {
        let cx = &mut cx.nested();
        if self.shape(cx).is_full(cx) {
            self.become_dictionary(cx)?;
        }
        let shape = cx.root(self.shape(cx));
        let slot = shape.len(cx);
        if let SlotLocation::Overflow(offset) = shape.location(cx, slot) {
            self.reserve_overflow(cx, (offset - List::ITEMS) / 8 + 1)?;
        }
        if shape.is_dictionary(cx) {
            let table = cx.root(shape.table(cx));
            let with_room = table.filter(|table| slot < table.capacity(cx));
            let table = with_room.map_or_else(|| PropertyTable::copy_of(cx, table, slot), Ok)?;
            table.push(cx, Some(name), attributes);
            shape.set_table(cx, Some(table));
            shape.set_len(cx, slot + 1);
        } else {
            let next = shape.with_property(cx, name, attributes)?;
            self.set_shape(cx, next);
        }
        self.set_slot(cx, slot, stored);
        Ok(())
    }

    pub fn reserve_overflow(self, cx: &mut Scope<'_>, len: u32) -> Result<()> {
        let grown = match cx.root(self.overflow(cx)) {
            Some(overflow) if overflow.len(cx) >= len => return Ok(()),
            Some(overflow) if cx.cells.blocks().is_tiny() => {
                let size = cx.cells.rounded_size(List::ITEMS + 8 * (len + len / 8));
                overflow.resized(cx, (size - List::ITEMS) / 8, Value::UNDEFINED)?
            }
            Some(overflow) => overflow.resized(cx, len * 2 - 1, Value::UNDEFINED)?,
            None => {
                List::new(cx, if cx.cells.blocks().is_tiny() { len } else { len.max(3) }, Value::UNDEFINED)?
            }
        };
        self.set_overflow(cx, Some(grown));
        Ok(())
    }

    pub(super) fn remove_named(self, cx: &mut Scope<'_>, name: RawCell<'_>) -> Result<()> {
        let Some((slot, _)) = self.find_named(cx, name)? else { return Ok(()) };
        let shape = self.shape(cx);
        let is_last = slot + 1 == shape.len(cx) && shape.is_extensible(cx) && !self.is_callable(cx);
        if let Some(parent) = shape.parent(cx).filter(|_| is_last) {
            self.clear_slot(cx, slot);
            self.set_shape(cx, parent);
            return Ok(());
        }
        // A static property that was deleted must not come back at the next lookup.
        self.make_all_properties(cx)?;
        self.prepare_layout_change(cx)?;
        let shape = cx.root(self.shape(cx));
        let (Some(table), Some((slot, _))) = (cx.root(shape.table(cx)), shape.find(cx, name)) else {
            return Ok(());
        };
        self.clear_slot(cx, slot);
        table.remove(cx, slot);
        if table.removed(cx) > 4 && table.removed(cx) > shape.len(cx) / 2 {
            let compact = PropertyTable::new(cx, (shape.len(cx) - table.removed(cx)) * 3 / 2)?;
            for slot in 0..shape.len(cx) {
                let stored = self.slot(cx, slot);
                self.set_slot(cx, slot, Value::UNDEFINED);
                if let Some((name, attributes)) = shape.entry(cx, slot) {
                    self.set_slot(cx, compact.len(cx), stored);
                    compact.push(cx, Some(name), attributes);
                }
            }
            shape.set_table(cx, Some(compact));
            shape.set_len(cx, compact.len(cx));
        }
        Ok(())
    }

    /// Gives the object a shape of its own. Do this first for an object that will be used as a map.
    pub fn become_dictionary(self, cx: &mut Scope<'_>) -> Result<()> {
        if !self.shape(cx).is_dictionary(cx) {
            self.make_function_properties(cx)?;
            let dictionary = cx.root(self.shape(cx)).to_dictionary(cx)?;
            self.set_shape(cx, dictionary);
        }
        Ok(())
    }

    /// Leaves the object with a dictionary shape that no cache relies on.
    pub(crate) fn prepare_layout_change(self, cx: &mut Scope<'_>) -> Result<()> {
        self.become_dictionary(cx)?;
        if self.shape(cx).flags(cx).contains(ShapeFlags::CACHED) {
            let fresh = cx.root(self.shape(cx)).to_dictionary(cx)?;
            self.set_shape(cx, fresh);
        }
        self.fire_watchpoint(cx);
        Ok(())
    }

    #[inline]
    pub fn become_prototype(self, cx: &mut Scope<'_>) -> Result<()> {
        if self.is_prototype(cx) {
            return Ok(());
        }
        self.become_dictionary(cx)?;
        // Sparse elements send every later indexed store through the check below.
        self.make_elements_sparse(cx)?;
        let is_blank_string = self.is(cx, Class::StringWrapper) && self.wrapped_string_len(cx) == 0;
        let is_exotic = self.class(cx).has_exotic_elements() || self.is(cx, Class::MappedArguments);
        if self.has_sparse_entries(cx) || (is_exotic && !is_blank_string) {
            cx.note_indexed_prototype();
        }
        self.shape(cx).add_flags(cx, ShapeFlags::PROTOTYPE);
        Ok(())
    }

    #[inline]
    pub(crate) fn fire_watchpoint(self, vm: &Vm) {
        let shape = self.shape(vm);
        if let Some(watchpoint) = shape.watchpoint(vm).filter(|_| shape.is_dictionary(vm)) {
            shape.set_watchpoint(vm, None);
            shape.update_notes(vm, |notes| notes.times_fired = notes.times_fired.saturating_add(1));
            watchpoint.fire(vm);
        }
    }

    /// A watchpoint on the layout of this dictionary and of its whole prototype chain, if they are
    /// ordinary and steady enough to have one.
    pub fn chain_watchpoint<'s>(self, cx: &mut Scope<'s>) -> Result<Option<Watchpoint<'s>>> {
        let chain = core::iter::successors(Some(self), |object| object.shape(cx).prototype(cx));
        let is_too_long = chain.take(MAX_WATCHED_DEPTH as usize + 1).count() > MAX_WATCHED_DEPTH as usize;
        if is_too_long { Ok(None) } else { self.watch_chain(cx) }
    }

    fn watch_chain<'s>(self, cx: &mut Scope<'s>) -> Result<Option<Watchpoint<'s>>> {
        let shape = cx.root(self.shape(cx));
        if let Some(watchpoint) =
            shape.watchpoint(cx).filter(|watchpoint| shape.is_dictionary(cx) && watchpoint.is_valid(cx))
        {
            return Ok(Some(cx.root(watchpoint)));
        }
        let is_restless =
            shape.notes(cx).times_fired > MAX_TIMES_FIRED && !shape.flags(cx).contains(ShapeFlags::PROTOTYPE);
        if !shape.is_dictionary(cx) || is_restless || self.exotic(cx).is_some() {
            return Ok(None);
        }
        let watchpoint = Watchpoint::new(cx)?;
        if let Some(prototype) = cx.root(shape.prototype(cx)) {
            let Some(outer) = prototype.watch_chain(cx)? else { return Ok(None) };
            outer.add_dependent(cx, watchpoint.into())?;
        }
        shape.set_watchpoint(cx, Some(watchpoint));
        Ok(Some(watchpoint))
    }
}
