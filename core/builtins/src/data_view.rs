//! `DataView`. Each getter and setter has its element type for its variant.

use ferrite_js_vm::internal_slots::data_view::{BUFFER, BYTE_LENGTH, BYTE_OFFSET};
use ferrite_js_vm::library::{
    NativeSpec, ObjectSpec, StaticProperty, getter, intrinsic, method, prototype, to_string_tag,
};
use ferrite_js_vm::{
    ArrayBuffer, Call, Class, ElementType, Intrinsic, Object, Result, Scope, Value, Vm, range_error,
    type_error,
};

use crate::array_buffer::attached_length;

pub static CONSTRUCTOR: ObjectSpec = ObjectSpec::function(
    NativeSpec::constructor("DataView", 1, construct),
    &[prototype(Intrinsic::DataViewPrototype)],
);

pub static PROTOTYPE: ObjectSpec = ObjectSpec::plain(&[
    intrinsic("constructor", Intrinsic::DataView),
    getter("buffer", |cx, call| Ok(this_view(cx, call)?.internal(cx, BUFFER))),
    getter("byteLength", |cx, call| Ok(this_window(cx, call)?.len.into())).pure(),
    getter("byteOffset", |cx, call| Ok(this_window(cx, call)?.offset.into())),
    reader("getInt8", ElementType::Int8),
    writer("setInt8", ElementType::Int8),
    reader("getUint8", ElementType::Uint8),
    writer("setUint8", ElementType::Uint8),
    reader("getInt16", ElementType::Int16),
    writer("setInt16", ElementType::Int16),
    reader("getUint16", ElementType::Uint16),
    writer("setUint16", ElementType::Uint16),
    reader("getInt32", ElementType::Int32),
    writer("setInt32", ElementType::Int32),
    reader("getUint32", ElementType::Uint32),
    writer("setUint32", ElementType::Uint32),
    reader("getFloat16", ElementType::Float16),
    writer("setFloat16", ElementType::Float16),
    reader("getFloat32", ElementType::Float32),
    writer("setFloat32", ElementType::Float32),
    reader("getFloat64", ElementType::Float64),
    writer("setFloat64", ElementType::Float64),
    reader("getBigInt64", ElementType::BigInt64),
    writer("setBigInt64", ElementType::BigInt64),
    reader("getBigUint64", ElementType::BigUint64),
    writer("setBigUint64", ElementType::BigUint64),
    to_string_tag("DataView"),
]);

const fn reader(name: &'static str, element_type: ElementType) -> StaticProperty {
    method(name, 1, get).variant(element_type as u8)
}

const fn writer(name: &'static str, element_type: ElementType) -> StaticProperty {
    method(name, 2, set).variant(element_type as u8)
}

/// The bytes that a view covers, until a script next runs.
struct Window<'s> {
    buffer: ArrayBuffer<'s>,
    offset: u32,
    len: u32,
}

impl Window<'_> {
    /// Where in the buffer `size` bytes at `index` are.
    fn locate(&self, cx: &mut Scope<'_>, index: u64, size: u32) -> Result<u32> {
        if index + u64::from(size) > self.len.into() {
            return Err(range_error!(cx, "the offset {index} is outside the bounds of the DataView"));
        }
        Ok(self.offset + index as u32)
    }
}

fn this_view<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Object<'s>> {
    let view = call.this().as_instance(cx, Class::DataView);
    view.ok_or_else(|| type_error!(cx, "{} is not a DataView", call.this().show(cx)))
}

/// The buffer of a `DataView`, and the offset and length of the view, unless that is out of bounds.
#[inline]
pub fn window<'h>(vm: &'h Vm, view: Object<'_>) -> Option<(ArrayBuffer<'h>, u32, u32)> {
    let buffer = ArrayBuffer::of(vm, view.peek_internal(vm, BUFFER).as_object()?)?;
    let offset = view.peek_internal(vm, BYTE_OFFSET).payload();
    let room = buffer.byte_length(vm).checked_sub(offset).filter(|_| !buffer.is_detached(vm))?;
    let len = view.peek_internal(vm, BYTE_LENGTH).as_int().map_or(room, |len| len as u32);
    (len <= room).then_some((buffer, offset, len))
}

#[inline]
fn this_window<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Window<'s>> {
    let view = this_view(cx, call)?;
    let buffer = view.internal(cx, BUFFER).as_object().and_then(|buffer| ArrayBuffer::of(cx, buffer));
    let buffer = buffer.expect("a DataView has a buffer");
    match window(cx, view) {
        Some((_, offset, len)) => Ok(Window { buffer, offset, len }),
        None => {
            attached_length(cx, buffer)?;
            Err(type_error!(cx, "the DataView is outside the bounds of its buffer"))
        }
    }
}

fn check_fit(cx: &mut Scope<'_>, end: u64, buffer_len: u32) -> Result<()> {
    if end > buffer_len.into() {
        return Err(range_error!(cx, "the DataView does not fit in a buffer of {buffer_len} bytes"));
    }
    Ok(())
}

fn construct<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let new_target =
        call.new_target().ok_or_else(|| type_error!(cx, "a DataView must be made with 'new'"))?;
    let buffer = call.arg(0).as_object().and_then(|object| ArrayBuffer::of(cx, object));
    let buffer = buffer.ok_or_else(|| type_error!(cx, "{} is not an ArrayBuffer", call.arg(0).show(cx)))?;
    let (offset, buffer_len) = (call.arg(1).to_index(cx, "byte offset")?, attached_length(cx, buffer)?);
    check_fit(cx, offset, buffer_len)?;
    let len = if call.arg(2).is_undefined() { None } else { Some(call.arg(2).to_index(cx, "byte length")?) };
    let end = offset + len.unwrap_or(0);
    check_fit(cx, end, buffer_len)?;
    let slots = [call.arg(0), offset.into(), len.map_or(Value::UNDEFINED, Value::from)];
    let view =
        Object::from_constructor(cx, new_target, Class::DataView, Intrinsic::DataViewPrototype, &slots)?;
    // Reading the prototype may have run a script.
    let buffer_len = attached_length(cx, buffer)?;
    check_fit(cx, end, buffer_len)?;
    Ok(view.into())
}

/// Converts `size` bytes between little-endian order and the order that was asked for.
fn reorder(bits: u64, size: u32, is_little_endian: bool) -> u64 {
    if is_little_endian { bits } else { bits.swap_bytes() >> (64 - 8 * size) }
}

/// GetViewValue.
fn get<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    this_view(cx, call)?;
    let element_type = ElementType::ALL[usize::from(call.variant(cx))];
    let (index, size) = (call.arg(0).to_index(cx, "byte offset")?, element_type.size());
    let window = this_window(cx, call)?;
    let at = window.locate(cx, index, size)?;
    let bits = reorder(window.buffer.read(cx, at, size), size, call.arg(1).to_boolean(cx));
    element_type.decode(cx, bits)
}

/// SetViewValue.
fn set<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    this_view(cx, call)?;
    let element_type = ElementType::ALL[usize::from(call.variant(cx))];
    let (index, size) = (call.arg(0).to_index(cx, "byte offset")?, element_type.size());
    let numeric = element_type.convert(cx, call.arg(1))?;
    let window = this_window(cx, call)?;
    let at = window.locate(cx, index, size)?;
    let bits = reorder(element_type.encode(cx, numeric), size, call.arg(2).to_boolean(cx));
    window.buffer.write(cx, at, size, bits);
    Ok(Value::UNDEFINED)
}
