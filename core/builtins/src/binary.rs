//! Buffers and their views as plain bytes, for the host.

use core::ops::Range;

use ferrite_js_vm::{
    ArrayBuffer, Bytes, Class, ElementType, Intrinsic, Result, Scope, TypedArray, Value, Vm,
};

/// The cell that has the bytes of a buffer or a view, and where they are in it.
pub fn locate_bytes<'h>(vm: &'h Vm, value: Value<'h>) -> Option<(Bytes<'h>, Range<usize>)> {
    let object = value.as_object()?;
    let (buffer, start, len) = if let Some(array) = TypedArray::of(vm, object) {
        (array.buffer(vm), array.byte_offset(vm), array.len(vm)? * array.element_type(vm).size())
    } else if object.is(vm, Class::DataView) {
        crate::data_view::window(vm, object)?
    } else {
        ArrayBuffer::of(vm, object).map(|buffer| (buffer, 0, buffer.byte_length(vm)))?
    };
    Some((buffer.data(vm)?, start as usize..(start + len) as usize))
}

/// A `Uint8Array` of `len` zeros, and the cell that has them.
pub fn new_uint8_array<'s>(cx: &mut Scope<'s>, len: usize) -> Result<(Value<'s>, Bytes<'s>)> {
    let buffer = crate::array_buffer::allocate(cx, len as u64)?;
    let prototype = cx.intrinsic(Intrinsic::Uint8ArrayPrototype)?;
    let array = TypedArray::new(cx, prototype, ElementType::Uint8, buffer, 0, Some(len as u32))?;
    Ok((array.object().into(), cx.root(buffer.data(cx)).expect("a new buffer is in the heap")))
}
