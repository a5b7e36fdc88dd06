//! `ArrayBuffer` and `SharedArrayBuffer`. A function that serves both tells them apart by its variant.
//!
//! A resizable buffer takes memory for its length, not for its maximum, and moves when it outgrows it.

use ferrite_js_vm::library::{
    NativeSpec, ObjectSpec, getter, intrinsic, method, prototype, species, to_string_tag,
};
use ferrite_js_vm::{
    ArrayBuffer, Bytes, Call, Class, Intrinsic, Result, Scope, Value, Vm, range_error, type_error,
};

const SHARED: u8 = 1;
const KEEPS_RESIZABILITY: u8 = 2;

pub static CONSTRUCTOR: ObjectSpec = ObjectSpec::function(
    NativeSpec::constructor("ArrayBuffer", 1, construct),
    &[prototype(Intrinsic::ArrayBufferPrototype), method("isView", 1, is_view), species()],
);

pub static PROTOTYPE: ObjectSpec = ObjectSpec::plain(&[
    intrinsic("constructor", Intrinsic::ArrayBuffer),
    getter("byteLength", byte_length),
    getter("detached", |cx, call| Ok(this_buffer(cx, call)?.is_detached(cx).into())),
    getter("maxByteLength", max_byte_length),
    getter("resizable", is_resizable),
    method("resize", 1, resize),
    method("slice", 2, slice),
    method("transfer", 0, transfer).variant(KEEPS_RESIZABILITY),
    method("transferToFixedLength", 0, transfer),
    to_string_tag("ArrayBuffer"),
]);

#[cfg(feature = "atomics")]
pub static SHARED_CONSTRUCTOR: ObjectSpec = ObjectSpec::function(
    NativeSpec::constructor("SharedArrayBuffer", 1, construct).variant(SHARED),
    &[prototype(Intrinsic::SharedArrayBufferPrototype), species()],
);

#[cfg(feature = "atomics")]
pub static SHARED_PROTOTYPE: ObjectSpec = ObjectSpec::plain(&[
    intrinsic("constructor", Intrinsic::SharedArrayBuffer),
    getter("byteLength", byte_length).variant(SHARED),
    method("grow", 1, resize).variant(SHARED),
    getter("growable", is_resizable).variant(SHARED),
    getter("maxByteLength", max_byte_length).variant(SHARED),
    method("slice", 2, slice).variant(SHARED),
    to_string_tag("SharedArrayBuffer"),
]);

/// What differs between the two kinds of buffer.
struct Kind {
    name: &'static str,
    class: Class,
    constructor: Intrinsic,
    prototype: Intrinsic,
}

impl Kind {
    const UNSHARED: Self = Self {
        name: "an ArrayBuffer",
        class: Class::ArrayBuffer,
        constructor: Intrinsic::ArrayBuffer,
        prototype: Intrinsic::ArrayBufferPrototype,
    };
    const SHARED: Self = Self {
        name: "a SharedArrayBuffer",
        class: Class::SharedArrayBuffer,
        constructor: Intrinsic::SharedArrayBuffer,
        prototype: Intrinsic::SharedArrayBufferPrototype,
    };

    fn of(vm: &Vm, call: Call<'_>) -> &'static Self {
        if call.variant(vm) == SHARED { &Self::SHARED } else { &Self::UNSHARED }
    }

    fn require<'v>(&self, cx: &mut Scope<'_>, value: Value<'v>) -> Result<ArrayBuffer<'v>> {
        let buffer = value.as_instance(cx, self.class).and_then(|object| ArrayBuffer::of(cx, object));
        buffer.ok_or_else(|| type_error!(cx, "{} is not {}", value.show(cx), self.name))
    }
}

fn this_buffer<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<ArrayBuffer<'s>> {
    Kind::of(cx, call).require(cx, call.this())
}

/// The length of a buffer; it throws if the buffer is detached.
pub fn attached_length(cx: &mut Scope<'_>, buffer: ArrayBuffer<'_>) -> Result<u32> {
    if buffer.is_detached(cx) {
        return Err(type_error!(cx, "the ArrayBuffer is detached"));
    }
    Ok(buffer.byte_length(cx))
}

/// DetachArrayBuffer. It throws unless `value` is an `ArrayBuffer`.
pub fn detach(cx: &mut Scope<'_>, value: Value<'_>) -> Result<()> {
    Kind::UNSHARED.require(cx, value).map(|buffer| buffer.detach(cx))
}

fn check_len(cx: &mut Scope<'_>, len: u64) -> Result<u32> {
    if len > ArrayBuffer::MAX_LEN.into() {
        return Err(range_error!(cx, "a buffer cannot be longer than {} bytes", ArrayBuffer::MAX_LEN));
    }
    Ok(len as u32)
}

fn check_within(cx: &mut Scope<'_>, len: u64, max_len: Option<u64>) -> Result<()> {
    match max_len {
        Some(max_len) if len > max_len => {
            Err(range_error!(cx, "the length {len} is over the buffer's maximum of {max_len}"))
        }
        _ => Ok(()),
    }
}

/// A new `ArrayBuffer` of zeros, whose length is fixed.
pub fn allocate<'s>(cx: &mut Scope<'s>, len: u64) -> Result<ArrayBuffer<'s>> {
    let (len, prototype) = (check_len(cx, len)?, cx.intrinsic(Intrinsic::ArrayBufferPrototype)?);
    let data = Bytes::new(cx, len)?;
    ArrayBuffer::new(cx, Class::ArrayBuffer, prototype, data, len, None)
}

fn construct<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let kind = Kind::of(cx, call);
    let new_target =
        call.new_target().ok_or_else(|| type_error!(cx, "{} must be made with 'new'", kind.name))?;
    let len = call.arg(0).to_index(cx, "buffer length")?;
    let max_len = call.arg(1).as_object().map(|options| options.get(cx, "maxByteLength")).transpose()?;
    let max_len = max_len
        .filter(|max| !max.is_undefined())
        .map(|max| max.to_index(cx, "maximum length"))
        .transpose()?;
    check_within(cx, len, max_len)?;
    let prototype = new_target.prototype_for_instances(cx, kind.prototype)?;
    let (len, max_len) = (check_len(cx, len)?, max_len.map(|max| check_len(cx, max)).transpose()?);
    let data = Bytes::new(cx, len)?;
    Ok(ArrayBuffer::new(cx, kind.class, prototype, data, len, max_len)?.object().into())
}

fn is_view<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let class = call.arg(0).as_object().map(|object| object.class(cx));
    Ok(matches!(class, Some(Class::TypedArray | Class::DataView)).into())
}

fn byte_length<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    Ok(this_buffer(cx, call)?.byte_length(cx).into())
}

fn max_byte_length<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let buffer = this_buffer(cx, call)?;
    Ok(buffer
        .max_byte_length(cx)
        .filter(|_| !buffer.is_detached(cx))
        .unwrap_or(buffer.byte_length(cx))
        .into())
}

fn is_resizable<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    Ok(this_buffer(cx, call)?.max_byte_length(cx).is_some().into())
}

/// Gives a buffer in the heap a new length. Growing by small steps takes linear time in all.
fn set_length(cx: &mut Scope<'_>, buffer: ArrayBuffer<'_>, len: u32, max_len: u32) -> Result<()> {
    let Some(data) = cx.root(buffer.data(cx)) else { return Ok(()) };
    let (old_len, capacity) = (buffer.byte_length(cx), data.len(cx));
    if (capacity / 4..=capacity).contains(&len) {
        buffer.set_data(cx, data, len);
        let zeroed = buffer.fill(cx, old_len, len.saturating_sub(old_len), 1, 0);
        // If a limit came between, the new bytes are not all zero.
        return zeroed.inspect_err(|_| buffer.set_data(cx, data, old_len));
    }
    let capacity = if len > capacity { (capacity + capacity / 2).clamp(len, max_len) } else { len };
    let moved = allocate(cx, capacity.into())?;
    moved.copy_from(cx, 0, buffer, 0, len.min(old_len))?;
    if let Some(data) = moved.data(cx) {
        buffer.set_data(cx, data, len);
    }
    Ok(())
}

/// `resize` and `grow`.
fn resize<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let buffer = this_buffer(cx, call)?;
    let max_len =
        buffer.max_byte_length(cx).ok_or_else(|| type_error!(cx, "the buffer's length is fixed"))?;
    let (len, old_len) = (call.arg(0).to_index(cx, "buffer length")?, attached_length(cx, buffer)?);
    check_within(cx, len, Some(max_len.into()))?;
    let is_refused = match buffer.shared_memory(cx) {
        Some(memory) => !memory.grow(len as u32),
        None => buffer.is_shared(cx) && len < old_len.into(),
    };
    if is_refused {
        return Err(range_error!(cx, "a SharedArrayBuffer cannot shrink"));
    }
    set_length(cx, buffer, len as u32, max_len)?;
    Ok(Value::UNDEFINED)
}

fn slice<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let (kind, buffer) = (Kind::of(cx, call), this_buffer(cx, call)?);
    let len = attached_length(cx, buffer)?.into();
    let start = call.arg(0).to_relative_index(cx, len, 0)? as u32;
    let count = (call.arg(1).to_relative_index(cx, len, len)? as u32).saturating_sub(start);
    let constructor = buffer.object().species_constructor(cx, kind.constructor)?;
    let made = constructor.construct(cx, &[count.into()], constructor)?;
    let copy = kind.require(cx, made.into())?;
    if attached_length(cx, copy)? < count {
        return Err(type_error!(cx, "the species constructor made a buffer that is too short"));
    } else if has_same_bytes(cx, buffer, copy) {
        return Err(type_error!(cx, "the species constructor returned the buffer that is being sliced"));
    }
    let available = attached_length(cx, buffer)?.saturating_sub(start);
    copy.copy_from(cx, 0, buffer, start, count.min(available))?;
    Ok(made.into())
}

/// Whether two buffers, neither of them detached, have one data block.
pub fn has_same_bytes(vm: &Vm, left: ArrayBuffer<'_>, right: ArrayBuffer<'_>) -> bool {
    left.object().peek_internal(vm, ArrayBuffer::DATA) == right.object().peek_internal(vm, ArrayBuffer::DATA)
}

/// The cell with the bytes of a buffer that is not detached, or with a copy of them if they are outside the heap.
pub fn bytes_in_heap<'s>(cx: &mut Scope<'s>, buffer: ArrayBuffer<'_>) -> Result<Bytes<'s>> {
    if let Some(data) = buffer.data(cx) {
        return Ok(cx.root(data));
    }
    let copy = allocate(cx, buffer.byte_length(cx).into())?;
    copy.copy_from(cx, 0, buffer, 0, buffer.byte_length(cx))?;
    Ok(cx.root(copy.data(cx)).expect("a new buffer is in the heap"))
}

/// ArrayBufferCopyAndDetach. The bytes are only copied if their cell does not suit the new length.
fn transfer<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let buffer = this_buffer(cx, call)?;
    let len = Some(call.arg(0))
        .filter(|len| !len.is_undefined())
        .map(|len| len.to_index(cx, "buffer length"))
        .transpose()?;
    let old_len = attached_length(cx, buffer)?;
    let (len, max_len) = (len.unwrap_or(old_len.into()), buffer.max_byte_length(cx));
    let max_len = max_len.filter(|_| call.variant(cx) == KEEPS_RESIZABILITY);
    check_within(cx, len, max_len.map(u64::from))?;
    let (len, prototype) = (check_len(cx, len)?, cx.intrinsic(Intrinsic::ArrayBufferPrototype)?);
    let data = bytes_in_heap(cx, buffer)?;
    let heir = ArrayBuffer::new(cx, Class::ArrayBuffer, prototype, data, old_len, max_len)?;
    set_length(cx, heir, len, max_len.unwrap_or(len))?;
    buffer.detach(cx);
    Ok(heir.object().into())
}
