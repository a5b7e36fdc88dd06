//! Buffers and their views as plain bytes, for the host.

use core::ops::Range;

use ferrite_js_vm::{
    ArrayBuffer, Bytes, Class, ElementType, Intrinsic, Result, Scope, TypedArray, Value, Vm,
};

/// The bytes of a buffer or a view, unless it is detached or another engine can reach them.
pub fn bytes_of<'h>(vm: &'h Vm, value: Value<'h>) -> Option<&'h [u8]> {
    let (buffer, range) = window_of(vm, value)?;
    buffer.as_slice(vm)?.get(range)
}

/// The buffer of a view, or a buffer itself, and the part of it that is in view.
pub fn window_of<'h>(vm: &'h Vm, value: Value<'h>) -> Option<(ArrayBuffer<'h>, Range<usize>)> {
    let object = value.as_object()?;
    let (buffer, start, len) = if let Some(array) = TypedArray::of(vm, object) {
        (array.buffer(vm), array.byte_offset(vm), array.len(vm)? * array.element_type(vm).size())
    } else if object.is(vm, Class::DataView) {
        crate::data_view::window(vm, object)?
    } else {
        ArrayBuffer::of(vm, object).map(|buffer| (buffer, 0, buffer.byte_length(vm)))?
    };
    Some((buffer, start as usize..(start + len) as usize))
}

/// The buffer that `value` is or that it views. Only a `DataView` needs that not to be detached.
pub fn buffer_of<'h>(vm: &'h Vm, value: Value<'h>) -> Option<ArrayBuffer<'h>> {
    let object = value.as_object()?;
    match TypedArray::of(vm, object) {
        Some(array) => Some(array.buffer(vm)),
        None => ArrayBuffer::of(vm, object).or_else(|| window_of(vm, value).map(|(buffer, _)| buffer)),
    }
}

/// A `Uint8Array` of `len` zeros, and the cell that has them.
pub fn new_uint8_array<'s>(cx: &mut Scope<'s>, len: usize) -> Result<(Value<'s>, Bytes<'s>)> {
    let buffer = crate::array_buffer::allocate(cx, len as u64)?;
    Ok((uint8_array_over(cx, buffer)?, cx.root(buffer.data(cx)).expect("a new buffer is in the heap")))
}

/// A `Uint8Array` of the whole of `buffer`.
pub fn uint8_array_over<'s>(cx: &mut Scope<'s>, buffer: ArrayBuffer<'_>) -> Result<Value<'s>> {
    let (prototype, len) = (cx.intrinsic(Intrinsic::Uint8ArrayPrototype)?, buffer.byte_length(cx));
    TypedArray::new(cx, prototype, ElementType::Uint8, buffer, 0, Some(len))
        .map(|array| array.object().into())
}
