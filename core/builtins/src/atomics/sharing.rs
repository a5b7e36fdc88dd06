//! How a `SharedArrayBuffer` gets from one engine to another.

use alloc::sync::Arc;

use ferrite_js_vm::{
    ArrayBuffer, Bytes, Class, Intrinsic, Result, Scope, SharedMemory, Value, range_error, type_error,
};

use super::waiters;

/// Makes a memory with these bytes and, if it is growable, this maximum length.
type Allocate = fn(&[u8], Option<u32>) -> Arc<dyn SharedMemory>;

/// The memory of a `SharedArrayBuffer`, for another engine to adopt. The first time, the bytes move
/// out of the heap to what `allocate` makes, which may be no larger than the heap.
pub fn share_memory(
    cx: &mut Scope<'_>,
    value: Value<'_>,
    allocate: Allocate,
) -> Result<Arc<dyn SharedMemory>> {
    let buffer =
        value.as_instance(cx, Class::SharedArrayBuffer).and_then(|object| ArrayBuffer::of(cx, object));
    let buffer = buffer.ok_or_else(|| type_error!(cx, "{} is not a SharedArrayBuffer", value.show(cx)))?;
    if let Some(memory) = buffer.shared_memory(cx) {
        return Ok(memory);
    }
    let (len, max_len) = (buffer.byte_length(cx), buffer.max_byte_length(cx));
    if max_len > Some(cx.cells().blocks().capacity_bytes()) {
        return Err(range_error!(cx, "cannot share a buffer whose maximum length is over the memory limit"));
    }
    cx.charge_bulk(max_len.unwrap_or(len) as usize)?;
    let memory = allocate(buffer.data(cx).map_or(&[], |data| &data.as_slice(cx)[..len as usize]), max_len);
    buffer.set_shared_memory(cx, memory.clone());
    waiters::move_to_shared_memory(cx, buffer);
    Ok(memory)
}

/// A new `SharedArrayBuffer` over a memory that an engine has shared.
pub fn adopt_shared_memory<'s>(cx: &mut Scope<'s>, memory: Arc<dyn SharedMemory>) -> Result<Value<'s>> {
    let (prototype, no_bytes) = (cx.intrinsic(Intrinsic::SharedArrayBufferPrototype)?, Bytes::new(cx, 0)?);
    let buffer =
        ArrayBuffer::new(cx, Class::SharedArrayBuffer, prototype, no_bytes, 0, memory.max_byte_length())?;
    buffer.set_shared_memory(cx, memory);
    Ok(buffer.object().into())
}
