//! Typed arrays: their layout, and access to their elements.
//!
//! Compiled code reads their slots and their buffer's directly. It takes the fast path when `FIXED_END` is within
//! the buffer's `HEAP_BYTE_LENGTH` and the index is below `FIXED_LENGTH`, so a detached or shrunken buffer only has to
//! keep its length small. Once any view tracks its buffer's length, new code works that length out too.

use super::array_buffer::ArrayBuffer;
use crate::convert::{NumberText, string_to_number, to_int32};
use crate::heap::Handle;
use crate::{BigInt, Bytes, Class, Descriptor, ElementsKind, Object, PropertyKey, Result, Scope, Value, Vm};

/// The element types, which are also the kinds of typed array.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum ElementType {
    Int8,
    Uint8,
    Uint8Clamped,
    Int16,
    Uint16,
    Int32,
    Uint32,
    Float16,
    Float32,
    Float64,
    BigInt64,
    BigUint64,
}

impl ElementType {
    pub const ALL: [Self; 12] = {
        use ElementType::*;
        [
            Int8,
            Uint8,
            Uint8Clamped,
            Int16,
            Uint16,
            Int32,
            Uint32,
            Float16,
            Float32,
            Float64,
            BigInt64,
            BigUint64,
        ]
    };

    #[inline]
    pub const fn size(self) -> u32 {
        const SIZES: &[u8] = &[1, 1, 1, 2, 2, 4, 4, 2, 4, 8, 8, 8];
        SIZES[self as usize] as u32
    }

    /// The bits that an element has.
    pub const fn mask(self) -> u64 {
        u64::MAX >> (64 - 8 * self.size())
    }

    pub fn is_bigint(self) -> bool {
        cfg!(feature = "bigint") && matches!(self, Self::BigInt64 | Self::BigUint64)
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::Float16 | Self::Float32 | Self::Float64)
    }

    /// ToNumber or ToBigInt, as the type needs.
    #[inline]
    pub fn convert<'s>(self, cx: &mut Scope<'s>, value: Value<'_>) -> Result<Value<'s>> {
        if self.is_bigint() {
            value.to_bigint(cx).map(Value::from)
        } else if value.is_number() {
            Ok(cx.root(value))
        } else {
            value.to_number(cx).map(Value::number)
        }
    }

    /// The elements kind of typed arrays of this type.
    pub const fn elements_kind(self) -> ElementsKind {
        ElementsKind(ElementsKind::SPARSE.0 | (self as u8 + 2) << 2)
    }

    #[inline]
    pub fn of_kind(kind: ElementsKind) -> Option<Self> {
        Self::ALL.get(usize::from(kind.0 >> 2).wrapping_sub(2)).copied()
    }

    /// RawBytesToNumeric, for a type that is not a BigInt; `bits` are zero-extended.
    #[inline]
    pub fn decode_number(self, bits: u64) -> Value<'static> {
        match self {
            Self::Int8 => Value::int((bits as i8).into()),
            Self::Int16 => Value::int((bits as i16).into()),
            Self::Uint8 | Self::Uint8Clamped | Self::Uint16 | Self::Int32 => Value::int(bits as i32),
            Self::Float16 => Value::double(half::f16::from_bits(bits as u16).to_f64()),
            Self::Float32 => Value::double(f32::from_bits(bits as u32).into()),
            Self::Float64 => Value::double(f64::from_bits(bits)),
            Self::Uint32 | Self::BigInt64 | Self::BigUint64 => Value::from(bits),
        }
    }

    /// RawBytesToNumeric.
    pub fn decode<'s>(self, cx: &mut Scope<'s>, bits: u64) -> Result<Value<'s>> {
        match self {
            Self::BigInt64 => BigInt::from_i128(cx, (bits as i64).into()).map(Value::from),
            Self::BigUint64 => BigInt::from_i128(cx, bits.into()).map(Value::from),
            _ => Ok(self.decode_number(bits)),
        }
    }

    /// NumericToRawBytes, for a number or a BigInt as the type needs.
    #[inline]
    pub fn encode(self, vm: &Vm, numeric: Value<'_>) -> u64 {
        if let Some(int) = numeric.as_int().filter(|_| self != Self::Uint8Clamped && !self.is_float()) {
            return int as u64;
        }
        let number = numeric.as_number().unwrap_or(0.0);
        match self {
            Self::Uint8Clamped => u64::from(libm::rint(number) as u8),
            Self::Float16 => half::f16::from_f32(round_to_odd(number)).to_bits().into(),
            Self::Float32 => (number as f32).to_bits().into(),
            Self::Float64 => number.to_bits(),
            Self::BigInt64 | Self::BigUint64 => {
                numeric.as_bigint().map_or(0, |bigint| bigint.to_u64_wrapping(vm))
            }
            _ => to_int32(number) as u64,
        }
    }
}

/// Narrows so that a second rounding, to half precision, gives what a single one would.
fn round_to_odd(number: f64) -> f32 {
    let nearest = number as f32;
    if f64::from(nearest) == number || !nearest.is_finite() {
        return nearest;
    }
    let truncated = nearest.to_bits() - u32::from(f64::from(nearest).abs() > number.abs());
    f32::from_bits(truncated | 1)
}

/// A typed array. Its element type is in its elements kind.
#[derive(Clone, Copy)]
pub struct TypedArray<'a>(Object<'a>);

impl<'a> TypedArray<'a> {
    crate::slots! {
        pub BUFFER,
        pub BYTE_OFFSET,
        /// An int32, or undefined (whose low half is zero) if the length tracks the buffer's.
        pub FIXED_LENGTH,
        /// The byte offset where a fixed length ends.
        pub FIXED_END,
    }

    /// A view of `buffer`. The offset and the length, in bytes, are below 2^31.
    pub fn new(
        cx: &mut Scope<'a>,
        prototype: Object<'_>,
        element_type: ElementType,
        buffer: ArrayBuffer<'_>,
        byte_offset: u32,
        len: Option<u32>,
    ) -> Result<Self> {
        let end = byte_offset + len.unwrap_or(0) * element_type.size();
        let slots = [
            buffer.object().into(),
            byte_offset.into(),
            len.map_or(Value::UNDEFINED, Value::from),
            end.into(),
        ];
        let object = Object::new(cx, Class::TypedArray, Some(prototype), &slots)?;
        object.set_elements_kind(cx, element_type.elements_kind());
        if len.is_none() {
            cx.set_root_value(crate::Root::HasTrackingViews, Value::TRUE);
        }
        Ok(Self(object))
    }

    #[inline]
    pub fn of(vm: &Vm, object: Object<'a>) -> Option<Self> {
        object.is(vm, Class::TypedArray).then_some(Self(object))
    }

    /// The typed array, if `key` is a canonical numeric string and so never an ordinary property of it.
    #[inline]
    pub(crate) fn claiming(vm: &Vm, object: Object<'a>, key: PropertyKey<'_>) -> Option<Self> {
        Self::of(vm, object).filter(|_| key.as_index().is_some() || is_canonical_numeric(vm, key))
    }

    pub fn object(self) -> Object<'a> {
        self.0
    }

    #[inline]
    pub fn element_type(self, vm: &Vm) -> ElementType {
        ElementType::of_kind(self.0.elements_kind(vm)).unwrap_or(ElementType::Uint8)
    }

    #[inline]
    pub fn buffer(self, vm: &Vm) -> ArrayBuffer<'a> {
        let buffer = self.0.peek_internal(vm, Self::BUFFER).as_object().expect("a typed array has a buffer");
        // SAFETY: a typed array keeps its one buffer alive, and a pinned one keeps it in place.
        ArrayBuffer(unsafe { crate::heap::Rootable::extend(buffer) })
    }

    #[inline]
    pub fn byte_offset(self, vm: &Vm) -> u32 {
        self.0.peek_internal(vm, Self::BYTE_OFFSET).payload()
    }

    /// TypedArrayLength, or `None` if IsTypedArrayOutOfBounds.
    #[inline]
    pub fn len(self, vm: &Vm) -> Option<u32> {
        let heap_len = self.slot_of(vm, self.slot(vm, Self::BUFFER).payload(), ArrayBuffer::HEAP_BYTE_LENGTH);
        let is_plainly_within = (1..=heap_len.payload()).contains(&self.slot(vm, Self::FIXED_END).payload());
        match self.slot(vm, Self::FIXED_LENGTH).as_int() {
            Some(len) if is_plainly_within && !crate::IS_COMPACT => Some(len as u32),
            _ => self.any_len(vm),
        }
    }

    #[inline(always)]
    fn slot(self, vm: &Vm, slot: u8) -> Value<'_> {
        self.slot_of(vm, self.0.offset(), slot)
    }

    /// A slot of this array or of its buffer, with no check. An interpreter reads several for every element.
    #[inline(always)]
    fn slot_of(self, vm: &Vm, object: u32, slot: u8) -> Value<'_> {
        // SAFETY: callers name one of the two objects, and a slot that its class has.
        unsafe { vm.load_field(object, Object::SLOTS + 8 * u32::from(slot)) }
    }

    fn any_len(self, vm: &Vm) -> Option<u32> {
        let (buffer, end) = (self.buffer(vm), self.0.peek_internal(vm, Self::FIXED_END).payload());
        let spare = buffer.byte_length(vm).checked_sub(end).filter(|_| !buffer.is_detached(vm))?;
        let fixed = self.0.peek_internal(vm, Self::FIXED_LENGTH).as_int();
        Some(fixed.map_or_else(|| spare / self.element_type(vm).size(), |len| len as u32))
    }

    /// Whether it has no elements, which includes being out of bounds.
    pub fn is_empty(self, vm: &Vm) -> bool {
        self.len(vm).unwrap_or(0) == 0
    }

    /// Whether its length follows its buffer's.
    pub fn tracks_length(self, vm: &Vm) -> bool {
        self.0.peek_internal(vm, Self::FIXED_LENGTH).is_undefined()
    }

    /// IsTypedArrayFixedLength.
    pub fn is_fixed_length(self, vm: &Vm) -> bool {
        let buffer = self.buffer(vm);
        let can_shrink = !buffer.is_shared(vm) && buffer.max_byte_length(vm).is_some();
        !can_shrink && !self.tracks_length(vm)
    }

    #[inline]
    fn byte_index(self, vm: &Vm, index: u32) -> Option<u32> {
        (index < self.len(vm)?).then(|| self.byte_offset(vm) + index * self.element_type(vm).size())
    }

    /// The place of an element whose bytes are in the heap, if it is in range and is a number.
    #[cfg_attr(not(feature = "compact"), inline(always))]
    fn heap_element(self, vm: &Vm, index: u32) -> Option<(u32, ElementType)> {
        let slot_of = |object, slot| self.slot_of(vm, object, slot);
        let (slot, element_type) = (|slot| slot_of(self.0.offset(), slot).payload(), self.element_type(vm));
        let buffer = slot_of(self.0.offset(), Self::BUFFER).as_object()?.offset();
        let spare =
            slot_of(buffer, ArrayBuffer::HEAP_BYTE_LENGTH).payload().checked_sub(slot(Self::FIXED_END))?;
        let is_in_range = index < slot(Self::FIXED_LENGTH)
            || (!crate::IS_COMPACT && self.tracks_length(vm) && index < spare / element_type.size());
        let data = slot_of(buffer, ArrayBuffer::DATA).as_cell::<Bytes>(vm);
        let data = data.filter(|_| is_in_range && !element_type.is_bigint())?;
        Some((
            data.offset() + Bytes::DATA + slot(Self::BYTE_OFFSET) + index * element_type.size(),
            element_type,
        ))
    }

    /// `get`, where that needs no allocation.
    #[inline]
    pub fn try_get(self, vm: &Vm, index: u32) -> Option<Value<'static>> {
        let (place, element_type) = self.heap_element(vm, index)?;
        // SAFETY: the element is in range, and aligned to its size.
        let bits = unsafe {
            match element_type.size() {
                1 => vm.load::<u8>(place).into(),
                2 => vm.load::<u16>(place).into(),
                4 => vm.load::<u32>(place).into(),
                _ => vm.load::<u64>(place),
            }
        };
        Some(element_type.decode_number(bits))
    }

    /// `set` of a number, for the interpreter, under which no native code holds a slice of the heap.
    #[inline]
    pub(crate) fn try_set(self, vm: &Vm, index: u32, value: Value<'_>) -> bool {
        let Some((place, element_type)) = self.heap_element(vm, index).filter(|_| value.is_number()) else {
            return false;
        };
        let bits = element_type.encode(vm, value);
        // SAFETY: as for `try_get`.
        unsafe {
            match element_type.size() {
                1 => vm.store(place, bits as u8),
                2 => vm.store(place, bits as u16),
                4 => vm.store(place, bits as u32),
                _ => vm.store(place, bits),
            }
        }
        true
    }

    /// TypedArrayGetElement; `None` out of range.
    #[inline]
    pub fn get<'s>(self, cx: &mut Scope<'s>, index: u32) -> Result<Option<Value<'s>>> {
        let element_type = self.element_type(cx);
        let bits = self.byte_index(cx, index).map(|at| self.buffer(cx).read(cx, at, element_type.size()));
        bits.map(|bits| element_type.decode(cx, bits)).transpose()
    }

    /// ToNumber or ToBigInt, as the element type needs.
    #[inline]
    pub fn convert<'s>(self, cx: &mut Scope<'s>, value: Value<'_>) -> Result<Value<'s>> {
        self.element_type(cx).convert(cx, value)
    }

    /// Stores a converted value, unless the index is out of range.
    #[inline]
    pub fn set(self, cx: &mut Scope<'_>, index: u32, numeric: Value<'_>) -> Result<()> {
        if let Some(at) = self.byte_index(cx, index) {
            let element_type = self.element_type(cx);
            let bits = element_type.encode(cx, numeric);
            self.buffer(cx).write(cx, at, element_type.size(), bits);
        }
        Ok(())
    }

    pub(super) fn define(
        self,
        cx: &mut Scope<'_>,
        key: PropertyKey<'_>,
        descriptor: &Descriptor<'_>,
    ) -> Result<bool> {
        let index = key.as_index().filter(|&index| self.byte_index(cx, index).is_some());
        let restricts =
            [descriptor.configurable, descriptor.enumerable, descriptor.writable].contains(&Some(false));
        let Some(index) = index.filter(|_| !restricts && !descriptor.is_accessor()) else { return Ok(false) };
        if let Some(value) = descriptor.value {
            let numeric = self.convert(cx, value)?;
            self.set(cx, index, numeric)?;
        }
        Ok(true)
    }
}

/// CanonicalNumericIndexString, for a key that is not an array index.
fn is_canonical_numeric(vm: &Vm, key: PropertyKey<'_>) -> bool {
    let Some(chars) = key.as_string().and_then(|atom| atom.try_chars(vm)) else { return false };
    let may_be =
        chars.len() < 32 && chars.get(0).is_some_and(|first| b"-0123456789IN".contains(&(first as u8)));
    may_be && (chars.is("-0") || chars.is(NumberText::new().format(string_to_number(chars))))
}
