//! The methods that move elements in bulk. Where the types allow, they move bytes.

use ferrite_js_vm::{Call, ElementType, Object, Result, Scope, TypedArray, Value, range_error};

use super::kinds;
use super::view::{self, View, charge_by_batch};
use crate::array_buffer::has_same_bytes;

/// How many numbers are converted between writes to a buffer.
const BATCH: u32 = 32;

/// Whether converting an element from one type to the other leaves its bits as they are.
fn keeps_bits(from: ElementType, to: ElementType) -> bool {
    let clamps = (from, to) == (ElementType::Int8, ElementType::Uint8Clamped);
    from == to || (from.size() == to.size() && !from.is_float() && !to.is_float() && !clamps)
}

/// Converts `count` elements that are in range, first to last. Both types hold numbers, or both BigInts.
fn convert(
    cx: &mut Scope<'_>,
    target: View<'_>,
    to: u32,
    source: View<'_>,
    from: u32,
    count: u32,
) -> Result<()> {
    let is_same = keeps_bits(source.element_type, target.element_type);
    for index in 0..count {
        charge_by_batch(cx, index, count)?;
        let bits = source.read(cx, from + index);
        let bits = if is_same {
            bits
        } else {
            target.element_type.encode(cx, source.element_type.decode_number(bits))
        };
        target.write(cx, to + index, bits);
    }
    Ok(())
}

/// Copies all of `source` to where it fits in `target`. The two may overlap.
pub fn from_typed_array(cx: &mut Scope<'_>, target: View<'_>, to: u32, source: View<'_>) -> Result<()> {
    if keeps_bits(source.element_type, target.element_type) {
        return target.copy_bytes(cx, to, source, 0, source.len);
    }
    let overlaps = has_same_bytes(cx, source.buffer, target.buffer)
        && source.byte_index(0) < target.byte_index(to + source.len)
        && target.byte_index(to) < source.byte_index(source.len);
    let source = if overlaps { source.duplicate(cx)? } else { source };
    convert(cx, target, to, source, 0, source.len)
}

/// Gets, converts and sets `count` elements, any of which may run a script.
pub fn from_array_like(
    cx: &mut Scope<'_>,
    target: View<'_>,
    to: u32,
    source: Object<'_>,
    count: u32,
) -> Result<()> {
    // While the elements are plain numbers, no script runs and so the target keeps its length.
    let takes_bytes = !target.element_type.is_bigint() && target.buffer.data(cx).is_some();
    let plain_count = if takes_bytes { count.min(target.live_len(cx).saturating_sub(to)) } else { 0 };
    let mut done = 0;
    while !ferrite_js_vm::IS_COMPACT && done < plain_count {
        let mut bytes = [0; 8 * BATCH as usize + 8];
        let (size, mut copied) = (target.size() as usize, 0);
        for index in done..plain_count.min(done + BATCH) {
            let Some(number) = source.dense_element(cx, index).filter(|element| element.is_number()) else {
                break;
            };
            // A store of fixed size is quickest, and the next element overwrites its excess.
            bytes[size * copied..][..8]
                .copy_from_slice(&target.element_type.encode(cx, number).to_le_bytes());
            copied += 1;
        }
        cx.charge(1 + copied as u32 / 4)?;
        target.write_bytes(cx, to + done, &bytes[..size * copied]);
        done += copied as u32;
        if copied < BATCH as usize {
            break;
        }
    }
    for index in done..count {
        let cx = &mut cx.turn()?;
        let value = source.get(cx, index)?;
        target.set(cx, to + index, value)?;
    }
    Ok(())
}

pub fn set<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let (target, offset) = (view::require(cx, call.this())?, call.arg(1).to_integer(cx)?);
    if offset < 0.0 {
        return Err(range_error!(cx, "the offset cannot be negative"));
    }
    let (target, source) = (View::of_array(cx, target)?, call.arg(0).to_object(cx)?);
    let check_fit = |cx: &mut Scope<'_>, count: u64| match u32::try_from(count.saturating_add(offset as u64))
    {
        Ok(end) if end <= target.len => Ok(()),
        _ => Err(range_error!(cx, "the source does not fit in a typed array of length {}", target.len)),
    };
    if let Some(source) = TypedArray::of(cx, source) {
        let source = View::of_array(cx, source)?;
        check_fit(cx, source.len.into())?;
        target.check_content_type(cx, source.element_type)?;
        from_typed_array(cx, target, offset as u32, source)?;
    } else {
        let count = source.length_of_array_like(cx)?;
        check_fit(cx, count)?;
        from_array_like(cx, target, offset as u32, source, count as u32)?;
    }
    Ok(Value::UNDEFINED)
}

/// The start and the end that the arguments from `first` on name, in an array of `len` elements.
#[inline]
fn relative_range(cx: &mut Scope<'_>, call: Call<'_>, first: usize, len: u32) -> Result<(u32, u32)> {
    let start = call.arg(first).to_relative_index(cx, len.into(), 0)?;
    let end = call.arg(first + 1).to_relative_index(cx, len.into(), len.into())?;
    Ok((start as u32, end as u32))
}

pub fn copy_within<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let view = View::of_this(cx, call)?;
    let to = call.arg(0).to_relative_index(cx, view.len.into(), 0)? as u32;
    let (from, end) = relative_range(cx, call, 1, view.len)?;
    let count = end.saturating_sub(from).min(view.len - to);
    if count > 0 {
        let view = view.renewed(cx)?;
        view.copy_bytes(cx, to, view, from, count.min(view.len.saturating_sub(to.max(from))))?;
    }
    Ok(view.into())
}

pub fn fill<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let view = View::of_this(cx, call)?;
    let numeric = view.element_type.convert(cx, call.arg(0))?;
    let ((start, end), view) = (relative_range(cx, call, 1, view.len)?, view.renewed(cx)?);
    let (count, bits) = (end.min(view.len).saturating_sub(start), view.element_type.encode(cx, numeric));
    view.buffer.fill(cx, view.byte_index(start), count * view.size(), view.size(), bits)?;
    Ok(view.into())
}

pub fn slice<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let view = View::of_this(cx, call)?;
    let (start, end) = relative_range(cx, call, 0, view.len)?;
    let copy = View::species_of(cx, view.array, &[end.saturating_sub(start).into()])?;
    if start < end {
        let count = end.min(view.renewed(cx)?.len).saturating_sub(start);
        // A species can make a view of the same buffer, and then the order of the copying shows.
        if keeps_bits(view.element_type, copy.element_type) && !has_same_bytes(cx, view.buffer, copy.buffer) {
            copy.copy_bytes(cx, 0, view, start, count)?;
        } else {
            convert(cx, copy, 0, view, start, count)?;
        }
    }
    Ok(copy.into())
}

pub fn subarray<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let array = view::require(cx, call.this())?;
    let len = array.len(cx).unwrap_or(0);
    let (start, end) = relative_range(cx, call, 0, len)?;
    let byte_offset = array.byte_offset(cx) + start * array.element_type(cx).size();
    let tracks_length = array.tracks_length(cx) && call.arg(1).is_undefined();
    let (element_type, buffer) = (array.element_type(cx), array.buffer(cx));
    let constructor = array.object().species_constructor(cx, kinds::constructor_of(element_type))?;
    let is_own_kind =
        cx.current_realm().existing(cx, kinds::constructor_of(element_type)) == Some(constructor);
    if !ferrite_js_vm::IS_COMPACT && is_own_kind && !tracks_length && array.len(cx) >= Some(start.max(end)) {
        let prototype = cx.intrinsic(kinds::prototype_of(element_type))?;
        let part = TypedArray::new(
            cx,
            prototype,
            element_type,
            buffer,
            byte_offset,
            Some(end.saturating_sub(start)),
        )?;
        return Ok(part.object().into());
    }
    let arguments = [buffer.object().into(), byte_offset.into(), end.saturating_sub(start).into()];
    let part = View::construct(cx, constructor, &arguments[..if tracks_length { 2 } else { 3 }])?;
    part.check_content_type(cx, element_type).map(|()| part.into())
}

fn reverse_in_place<'s>(cx: &mut Scope<'_>, view: View<'s>) -> Result<Value<'s>> {
    for low in 0..view.len / 2 {
        charge_by_batch(cx, low, view.len / 2)?;
        let high = view.len - 1 - low;
        let (low_bits, high_bits) = (view.read(cx, low), view.read(cx, high));
        view.write(cx, low, high_bits);
        view.write(cx, high, low_bits);
    }
    Ok(view.into())
}

pub fn reverse<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    View::of_this(cx, call).and_then(|view| reverse_in_place(cx, view))
}

pub fn to_reversed<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let copy = View::of_this(cx, call)?.duplicate(cx)?;
    reverse_in_place(cx, copy)
}

pub fn with<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let (view, index) = (View::of_this(cx, call)?, call.arg(0).to_integer(cx)?);
    let index = if index < 0.0 { f64::from(view.len) + index } else { index };
    let numeric = view.element_type.convert(cx, call.arg(1))?;
    if !(0.0..f64::from(view.array.len(cx).unwrap_or(0))).contains(&index) {
        return Err(range_error!(cx, "the index {} is outside the typed array", call.arg(0).show(cx)));
    }
    let (copy, live_len) = (View::new(cx, view.element_type, view.len.into())?, view.live_len(cx));
    copy.copy_bytes(cx, 0, view, 0, live_len)?;
    if live_len < view.len {
        // The elements that the conversions cut off read as undefined.
        let missing = view.element_type.convert(cx, Value::UNDEFINED)?;
        let (size, bits) = (view.size(), view.element_type.encode(cx, missing));
        copy.buffer.fill(cx, live_len * size, (view.len - live_len) * size, size, bits)?;
    }
    copy.array.set(cx, index as u32, numeric)?;
    Ok(copy.into())
}
