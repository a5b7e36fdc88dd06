//! Array exotic objects: making them, and their `length`.

use core::ops::Range;

use crate::heap::Handle;
use crate::{
    Attributes, Class, Descriptor, ElementsKind, Object, Property, PropertyKey, RealmShape, Result, Scope,
    Value, Vm, range_error,
};

impl<'a> Object<'a> {
    /// An empty array of the current realm, with room for `capacity` elements.
    #[cfg_attr(not(any(debug_assertions, feature = "compact")), inline(always))]
    pub fn new_array(cx: &mut Scope<'a>, capacity: u32) -> Result<Self> {
        let array = Self::empty_array(cx)?;
        if capacity > 0 {
            array.give_room(cx, capacity)?;
        }
        Ok(array)
    }

    #[inline]
    fn empty_array(cx: &mut Scope<'a>) -> Result<Self> {
        let shape = cx.current_realm().existing_shape(cx, RealmShape::Array).filter(|_| !crate::IS_COMPACT);
        let array = shape.and_then(|shape| Self::try_empty(cx, shape));
        cx.root(array).map_or_else(|| Self::empty_array_slowly(cx), Ok)
    }

    /// An array of the realm's own shape, which has no slots, if that takes no more than a bump.
    #[inline(always)]
    fn try_empty<'h>(vm: &'h Vm, shape: crate::Shape<'_>) -> Option<Object<'h>> {
        debug_assert_eq!(shape.object_slot_count(vm), 0);
        let offset = vm.try_allocate(u64::from(shape.offset()) << 32 | Class::Array as u64, Self::SLOTS)?;
        // SAFETY: the cell is new, and nothing is collected while `vm` is borrowed.
        Some(unsafe { Object::fill_new(vm, offset, Self::SLOTS) })
    }

    #[cold]
    fn empty_array_slowly(cx: &mut Scope<'a>) -> Result<Self> {
        let shape = cx.realm_shape(RealmShape::Array)?;
        Self::with_shape(cx, shape)
    }

    fn give_room(self, cx: &mut Scope<'_>, capacity: u32) -> Result<()> {
        self.take_elements(cx, capacity, self, 0..0)
    }

    /// An array of `len` holes, which are laid out densely.
    #[inline]
    pub fn array_of_holes(cx: &mut Scope<'a>, len: u32) -> Result<Self> {
        Self::new_array(cx, len).inspect(|array| array.take_room_as_holes(cx, len))
    }

    /// As `array_of_holes` in the first realm, if that takes no more than two bumps.
    #[inline(always)]
    pub fn try_array_of_holes(vm: &'a Vm, len: u32) -> Option<Self> {
        let array = Self::try_empty(vm, vm.first_realm().existing_shape(vm, RealmShape::Array)?)?;
        array.try_take_elements(vm, len, array, 0..0).then(|| array.take_room_as_holes(vm, len))?;
        Some(array)
    }

    #[inline(always)]
    fn take_room_as_holes(self, vm: &Vm, len: u32) {
        self.write_dense_len(vm, len);
        self.set_elements_kind(
            vm,
            if len == 0 { ElementsKind::INT32 } else { ElementsKind(ElementsKind::HOLEY) },
        );
    }

    /// An array of the elements and holes of `source` in `range`. Those are dense, and not locked.
    #[inline]
    pub fn array_of_dense(cx: &mut Scope<'a>, source: Object<'_>, range: Range<u32>) -> Result<Self> {
        let array = Self::empty_array(cx)?;
        assert!(source.elements_kind(cx).is_dense());
        if !range.is_empty() {
            cx.spend_later(range.len() as u32 / 16);
            array.take_elements(cx, range.len() as u32, source, range)?;
            array.set_elements_kind(cx, source.elements_kind(cx));
        }
        Ok(array)
    }

    /// CreateArrayFromList. Empty values are holes.
    pub fn array_from(cx: &mut Scope<'a>, values: &[Value<'_>]) -> Result<Self> {
        let array = Self::new_array(cx, 0)?;
        array.give_elements(cx, values).map(|()| array)
    }

    /// Gives an array that has no elements, and that no script has seen, `len` of any kind. None is a hole.
    #[inline]
    pub fn fill_with(
        self,
        cx: &mut Scope<'_>,
        len: u32,
        mut element: impl for<'i> FnMut(&mut Scope<'i>, u32) -> Result<Value<'i>>,
    ) -> Result<()> {
        self.give_room(cx, len)?;
        self.set_elements_kind(cx, ElementsKind::ANY);
        cx.charge(len)?;
        for index in 0..len {
            let cx = &mut cx.nested();
            let value = element(cx, index)?;
            self.write_dense(cx, index, value);
        }
        self.write_dense_len(cx, len);
        Ok(())
    }

    pub(super) fn length_property(self, vm: &Vm) -> Property<'static> {
        let (len, is_writable) = self.array_length(vm);
        Property::data(len, if is_writable { Attributes::WRITABLE } else { Attributes::FROZEN })
    }

    /// ArraySetLength.
    pub(super) fn define_array_length(self, cx: &mut Scope<'_>, descriptor: &Descriptor<'_>) -> Result<bool> {
        let mut new_len = None;
        if let Some(value) = descriptor.value {
            let len = value.to_uint32(cx)?;
            if f64::from(len) != value.to_number(cx)? {
                return Err(range_error!(cx, "invalid array length {}", value.show(cx)));
            }
            new_len = Some(len);
        }
        let current = self.length_property(cx);
        let descriptor = Descriptor { value: new_len.map(Value::from), ..*descriptor };
        if !descriptor.is_compatible(cx, true, Some(current))? {
            return Ok(false);
        }
        let is_whole = new_len.map_or(Ok(true), |len| self.set_array_length(cx, len))?;
        if descriptor.writable == Some(false) {
            let len = self.array_length(cx).0;
            self.set_sparse_length(cx, len, false)?;
        }
        Ok(is_whole)
    }

    /// Sets the length of an array. Returns false if an element that cannot be deleted stopped it.
    pub fn set_array_length(self, cx: &mut Scope<'_>, len: u32) -> Result<bool> {
        debug_assert!(self.is(cx, Class::Array));
        let (old_len, is_writable) = self.array_length(cx);
        let most_holes = cx.cells.blocks().capacity_bytes().min(1 << 31) / 64;
        if len == old_len {
            return Ok(true);
        } else if self.elements_kind(cx).is_dense() && (len < old_len || len <= most_holes) {
            self.resize_dense(cx, len)?;
            return self.trim_elements(cx).map(|()| true);
        } else if len > old_len {
            return self.set_sparse_length(cx, len, is_writable).map(|()| true);
        }
        let cx = &mut cx.nested();
        let mut reached = len;
        let few = (old_len - len <= 64).then_some(len..old_len);
        let indices = if few.is_some() { None } else { Some(self.own_indices(cx)?) };
        for position in few.unwrap_or(0..indices.map_or(0, |indices| indices.len(cx))).rev() {
            let cx = &mut cx.turn()?;
            let index = indices.map_or(position, |indices| indices.peek(cx, position).payload());
            if index < len {
                break;
            } else if !self.delete(cx, PropertyKey::from_index(index))? {
                reached = index + 1;
                break;
            }
        }
        self.set_sparse_length(cx, reached, is_writable)?;
        Ok(reached == len)
    }
}
