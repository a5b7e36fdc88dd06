//! Checking a typed array, and making a new one like it.

use ferrite_js_vm::{
    ArrayBuffer, Call, ElementType, Object, Result, Scope, TypedArray, Value, Vm, type_error,
};

use super::kinds;
use crate::array_buffer;

/// A typed array that was within its buffer when this was made: the specification's TypedArray With
/// Buffer Witness Record. Once a script has run, only [`View::live_len`] says what is in range.
#[derive(Clone, Copy)]
pub struct View<'s> {
    pub array: TypedArray<'s>,
    pub buffer: ArrayBuffer<'s>,
    pub element_type: ElementType,
    byte_offset: u32,
    pub len: u32,
}

/// The typed array that `value` is, whatever has become of its buffer.
pub fn require<'v>(cx: &mut Scope<'_>, value: Value<'v>) -> Result<TypedArray<'v>> {
    let array = value.as_object().and_then(|object| TypedArray::of(cx, object));
    array.ok_or_else(|| type_error!(cx, "{} is not a typed array", value.show(cx)))
}

impl<'s> View<'s> {
    /// ValidateTypedArray.
    pub fn of(cx: &mut Scope<'_>, value: Value<'s>) -> Result<Self> {
        require(cx, value).and_then(|array| Self::of_array(cx, array))
    }

    pub fn of_this(cx: &mut Scope<'_>, call: Call<'s>) -> Result<Self> {
        Self::of(cx, call.this())
    }

    #[cfg_attr(not(feature = "compact"), inline(always))]
    pub fn of_array(cx: &mut Scope<'_>, array: TypedArray<'s>) -> Result<Self> {
        let buffer = array.buffer(cx);
        let Some(len) = array.len(cx) else {
            array_buffer::attached_length(cx, buffer)?;
            return Err(type_error!(cx, "the typed array is outside the bounds of its buffer"));
        };
        Ok(Self {
            array,
            buffer,
            element_type: array.element_type(cx),
            byte_offset: array.byte_offset(cx),
            len,
        })
    }

    /// Checks the array again, after a script may have run.
    pub fn renewed(self, cx: &mut Scope<'_>) -> Result<Self> {
        Self::of_array(cx, self.array)
    }

    /// How many of the `len` elements are still there.
    pub fn live_len(self, vm: &Vm) -> u32 {
        self.array.len(vm).unwrap_or(0).min(self.len)
    }

    /// AllocateTypedArray, with a buffer of its own.
    pub fn allocate(
        cx: &mut Scope<'s>,
        prototype: Object<'_>,
        element_type: ElementType,
        len: u64,
    ) -> Result<Self> {
        let buffer = array_buffer::allocate(cx, len * u64::from(element_type.size()))?;
        let array = TypedArray::new(cx, prototype, element_type, buffer, 0, Some(len as u32))?;
        Ok(Self { array, buffer, element_type, byte_offset: 0, len: len as u32 })
    }

    /// A new array of zeros, with the current realm's prototype.
    pub fn new(cx: &mut Scope<'s>, element_type: ElementType, len: u64) -> Result<Self> {
        let prototype = cx.intrinsic(kinds::prototype_of(element_type))?;
        Self::allocate(cx, prototype, element_type, len)
    }

    /// A new array of the same type, with the same elements.
    pub fn duplicate<'r>(self, cx: &mut Scope<'r>) -> Result<View<'r>> {
        let copy = View::new(cx, self.element_type, self.len.into())?;
        copy.copy_bytes(cx, 0, self, 0, self.len)?;
        Ok(copy)
    }

    /// TypedArrayCreateFromCtor.
    pub fn construct(cx: &mut Scope<'s>, constructor: Object<'_>, arguments: &[Value<'_>]) -> Result<Self> {
        let made = constructor.construct(cx, arguments, constructor)?;
        let view = Self::of(cx, made.into())?;
        if matches!(arguments, [len] if len.as_number() > Some(view.len.into())) {
            return Err(type_error!(cx, "the constructor made a typed array that is too short"));
        }
        Ok(view)
    }

    /// TypedArraySpeciesCreate.
    pub fn species_of(cx: &mut Scope<'s>, exemplar: TypedArray<'_>, arguments: &[Value<'_>]) -> Result<Self> {
        let element_type = exemplar.element_type(cx);
        let default = kinds::constructor_of(element_type);
        let constructor = exemplar.object().species_constructor(cx, default)?;
        if let &[len] = arguments
            && let Some(len @ 0..) = len.as_int().filter(|_| !ferrite_js_vm::IS_COMPACT)
            && cx.current_realm().existing(cx, default) == Some(constructor)
        {
            return Self::new(cx, element_type, len as u64);
        }
        let view = Self::construct(cx, constructor, arguments)?;
        view.check_content_type(cx, element_type)?;
        Ok(view)
    }

    pub fn check_content_type(self, cx: &mut Scope<'_>, other: ElementType) -> Result<()> {
        if self.element_type.is_bigint() != other.is_bigint() {
            return Err(type_error!(cx, "cannot mix typed arrays of BigInts and of numbers"));
        }
        Ok(())
    }

    #[inline]
    pub fn size(self) -> u32 {
        self.element_type.size()
    }

    /// Where an element is in the buffer.
    #[inline]
    pub fn byte_index(self, index: u32) -> u32 {
        self.byte_offset + index * self.size()
    }

    /// The bits of an element that is in range.
    #[inline]
    pub fn read(self, vm: &Vm, index: u32) -> u64 {
        self.buffer.read(vm, self.byte_index(index), self.size())
    }

    /// Sets the bits of an element that is in range.
    #[inline]
    pub fn write(self, cx: &mut Scope<'_>, index: u32, bits: u64) {
        self.buffer.write(cx, self.byte_index(index), self.size(), bits);
    }

    /// Fills `bytes` from elements of one byte that are in range.
    pub fn read_bytes(self, vm: &Vm, from: u32, bytes: &mut [u8]) {
        match self.buffer.data(vm) {
            Some(data) => {
                bytes.copy_from_slice(&data.as_slice(vm)[self.byte_index(from) as usize..][..bytes.len()])
            }
            None => bytes.iter_mut().zip(from..).for_each(|(byte, index)| *byte = self.read(vm, index) as u8),
        }
    }

    /// Sets elements that are in range. Unless they are of one byte, the buffer has its data in the heap.
    pub fn write_bytes(self, cx: &mut Scope<'_>, to: u32, bytes: &[u8]) {
        let cx = &mut cx.nested();
        match cx.root(self.buffer.data(cx)) {
            Some(data) => {
                data.as_mut_slice(cx)[self.byte_index(to) as usize..][..bytes.len()].copy_from_slice(bytes)
            }
            None => bytes.iter().zip(to..).for_each(|(&byte, index)| self.write(cx, index, byte.into())),
        }
    }

    /// Copies `count` elements that are in range, and of the same size, bit for bit.
    pub fn copy_bytes(
        self,
        cx: &mut Scope<'_>,
        to: u32,
        source: View<'_>,
        from: u32,
        count: u32,
    ) -> Result<()> {
        self.buffer.copy_from(
            cx,
            self.byte_index(to),
            source.buffer,
            source.byte_index(from),
            count * self.size(),
        )
    }

    /// The element, or undefined if it is no longer in range.
    pub fn get<'r>(self, cx: &mut Scope<'r>, index: u32) -> Result<Value<'r>> {
        Ok(self.array.get(cx, index)?.unwrap_or(Value::UNDEFINED))
    }

    /// TypedArraySetElement.
    #[inline]
    pub fn set(self, cx: &mut Scope<'_>, index: u32, value: Value<'_>) -> Result<()> {
        let numeric = self.element_type.convert(cx, value)?;
        self.array.set(cx, index, numeric)
    }
}

impl<'s> From<View<'s>> for Value<'s> {
    fn from(view: View<'s>) -> Self {
        view.array.object().into()
    }
}

/// Charges for a tight loop over elements, on the turn when a batch of them begins.
#[inline]
pub fn charge_by_batch(vm: &Vm, turn: u32, turns: u32) -> Result<()> {
    const BATCH: u32 = 1 << 12;
    if turn.is_multiple_of(BATCH) { vm.charge(BATCH.min(turns - turn) / 4) } else { Ok(()) }
}
