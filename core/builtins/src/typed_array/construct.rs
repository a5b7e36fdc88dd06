//! Making typed arrays: the constructors, `from` and `of`.

use ferrite_js_vm::{
    ArrayBuffer, Call, ElementType, IteratorRecord, Object, Result, Scope, TypedArray, Value, Vm, WellKnown,
    range_error, type_error,
};

use super::view::View;
use super::{copy, kinds};
use crate::array_buffer::attached_length;

pub fn construct<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let element_type = ElementType::ALL[usize::from(call.variant(cx))];
    let Some(new_target) = call.new_target() else {
        return Err(type_error!(cx, "{} must be called with 'new'", kinds::name_of(element_type)));
    };
    let source = call.arg(0).as_object();
    let len = if source.is_some() { 0 } else { call.arg(0).to_index(cx, "typed array length")? };
    let prototype = new_target.prototype_for_instances(cx, kinds::prototype_of(element_type))?;
    let Some(source) = source else {
        return View::allocate(cx, prototype, element_type, len).map(Value::from);
    };
    if let Some(buffer) = ArrayBuffer::of(cx, source) {
        let (offset, len) = place_in_buffer(cx, element_type.size(), buffer, call.arg(1), call.arg(2))?;
        Ok(TypedArray::new(cx, prototype, element_type, buffer, offset, len)?.object().into())
    } else if let Some(source) = TypedArray::of(cx, source) {
        let source = View::of_array(cx, source)?;
        let view = View::allocate(cx, prototype, element_type, source.len.into())?;
        view.check_content_type(cx, source.element_type)?;
        copy::from_typed_array(cx, view, 0, source)?;
        Ok(view.into())
    } else {
        let source = if is_list_of_numbers(cx, source) { source } else { to_array_like(cx, source.into())? };
        let len = source.length_of_array_like(cx)?;
        let view = View::allocate(cx, prototype, element_type, len)?;
        copy::from_array_like(cx, view, 0, source, view.len)?;
        Ok(view.into())
    }
}

/// The checks of InitializeTypedArrayFromArrayBuffer. It gives the byte offset, and the length
/// unless that tracks the buffer's.
fn place_in_buffer(
    cx: &mut Scope<'_>,
    size: u32,
    buffer: ArrayBuffer<'_>,
    offset: Value<'_>,
    len: Value<'_>,
) -> Result<(u32, Option<u32>)> {
    let (offset, size) = (offset.to_index(cx, "byte offset")?, u64::from(size));
    if !offset.is_multiple_of(size) {
        return Err(range_error!(cx, "the byte offset {offset} is not a multiple of {size}"));
    }
    let len = if len.is_undefined() { None } else { Some(len.to_index(cx, "typed array length")?) };
    let buffer_len = u64::from(attached_length(cx, buffer)?);
    if offset + len.unwrap_or(0) * size > buffer_len {
        return Err(range_error!(cx, "the typed array does not fit in a buffer of {buffer_len} bytes"));
    }
    let takes_the_rest = len.is_none() && buffer.max_byte_length(cx).is_none();
    if takes_the_rest && !buffer_len.is_multiple_of(size) {
        return Err(range_error!(cx, "the buffer's length {buffer_len} is not a multiple of {size}"));
    }
    let len = if takes_the_rest { Some((buffer_len - offset) / size) } else { len };
    Ok((offset as u32, len.map(|len| len as u32)))
}

/// Whether `source` is an array that can be iterated and converted with no script running.
fn is_list_of_numbers(vm: &Vm, source: Object<'_>) -> bool {
    let is_plain = vm.current_realm().iterates_by_index(vm, source.into()) && source.has_plain_elements(vm);
    !ferrite_js_vm::IS_COMPACT
        && is_plain
        && (0..source.dense_len(vm)).all(|index| source.dense_element(vm, index).is_none_or(Value::is_number))
}

/// An array of what `source` yields if it is iterable, or else `source` as an object.
fn to_array_like<'s>(cx: &mut Scope<'s>, source: Value<'_>) -> Result<Object<'s>> {
    let iterator = if cx.current_realm().iterates_by_index(cx, source) {
        IteratorRecord::get(cx, source)?
    } else if let Some(method) = source.get_method(cx, WellKnown::Iterator)? {
        IteratorRecord::from_method(cx, source, method)?
    } else {
        return source.to_object(cx);
    };
    let values = Object::new_array(cx, 0)?;
    iterator.append_to(cx, values)?;
    Ok(values)
}

fn this_constructor<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Object<'s>> {
    call.this()
        .as_constructor(cx)
        .ok_or_else(|| type_error!(cx, "{} is not a constructor", call.this().show(cx)))
}

pub fn from<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let (constructor, mapper) = (this_constructor(cx, call)?, call.arg(1));
    if !mapper.is_undefined() {
        mapper.require_callable(cx)?;
    }
    let source = to_array_like(cx, call.arg(0))?;
    let len = source.length_of_array_like(cx)?;
    let view = View::construct(cx, constructor, &[len.into()])?;
    if mapper.is_undefined() {
        return copy::from_array_like(cx, view, 0, source, len as u32).map(|()| view.into());
    }
    for index in 0..len as u32 {
        let cx = &mut cx.turn()?;
        let value = source.get(cx, index)?;
        let mapped = mapper.call(cx, call.arg(2), &[value, index.into()])?;
        view.set(cx, index, mapped)?;
    }
    Ok(view.into())
}

pub fn of<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let constructor = this_constructor(cx, call)?;
    let view = View::construct(cx, constructor, &[call.args().len().into()])?;
    for (&value, index) in call.args().iter().zip(0..) {
        view.set(&mut cx.turn()?, index, value)?;
    }
    Ok(view.into())
}
