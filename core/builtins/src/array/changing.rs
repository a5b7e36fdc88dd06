//! The methods that change an array in place.

use core::ops::Range;

use ferrite_js_vm::{Call, Object, Result, Scope, Value};

use super::elements::{self, Holes, as_plain_array, is_plain_array, this_and_length};

pub fn push<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    if let Some(array) = as_plain_array(cx, call.this()) {
        array.make_room_for(cx, array.dense_len(cx) + call.args().len() as u32)?;
        array.extend_dense(cx, call.args().iter().copied());
        return Ok(array.dense_len(cx).into());
    }
    let (object, len) = this_and_length(cx, call)?;
    replace(cx, object, len, len..len, call.args()).map(Value::from)
}

pub fn unshift<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let (object, len) = this_and_length(cx, call)?;
    replace(cx, object, len, 0..0, call.args()).map(Value::from)
}

pub fn pop<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    if let Some(array) = as_plain_array(cx, call.this()) {
        let last = array.dense_len(cx).saturating_sub(1);
        let value = cx.root(array.dense_element(cx, last).unwrap_or(Value::UNDEFINED));
        array.resize_dense(cx, last)?;
        return Ok(value);
    }
    let (object, len) = this_and_length(cx, call)?;
    remove_one(cx, object, len, len.saturating_sub(1))
}

pub fn shift<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    if let Some(array) = as_plain_array(cx, call.this()).filter(|array| array.dense_len(cx) > 0) {
        let value = cx.root(array.dense_element(cx, 0).unwrap_or(Value::UNDEFINED));
        array.shift_dense(cx, 1);
        return Ok(value);
    }
    let (object, len) = this_and_length(cx, call)?;
    remove_one(cx, object, len, 0)
}

/// Removes and gives the element at `index`, unless the length is zero.
fn remove_one<'s>(cx: &mut Scope<'s>, object: Object<'_>, len: u64, index: u64) -> Result<Value<'s>> {
    let value = if len > 0 { elements::get(cx, object, index)? } else { Value::UNDEFINED };
    replace(cx, object, len, index..len.min(index + 1), &[])?;
    Ok(value)
}

/// The range that the arguments of `splice` or `toSpliced` remove.
pub fn spliced_range(cx: &mut Scope<'_>, call: Call<'_>, len: u64) -> Result<Range<u64>> {
    let start = call.arg(0).to_relative_index(cx, len, 0)?;
    let count = if call.args().len() == 1 { u64::MAX } else { call.arg(1).to_length(cx)? };
    Ok(start..start + count.min(len - start))
}

pub fn splice<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let (object, len) = this_and_length(cx, call)?;
    let (removed, items) = (spliced_range(cx, call, len)?, call.args_from(2));
    length_after(cx, len, &removed, items)?;
    let result = elements::species_slice(cx, object, removed.clone())?;
    replace(cx, object, len, removed, items)?;
    Ok(result.into())
}

/// The length once `items` have replaced the elements in `removed`. It throws if that is too long.
pub fn length_after(cx: &mut Scope<'_>, len: u64, removed: &Range<u64>, items: &[Value<'_>]) -> Result<u64> {
    elements::check_length(cx, len - (removed.end - removed.start) + items.len() as u64)
}

/// Replaces the elements in `removed` with `items`, and gives the new length. These steps of `splice`
/// are also those of `push`, `pop`, `shift` and `unshift`.
fn replace(
    cx: &mut Scope<'_>,
    object: Object<'_>,
    len: u64,
    removed: Range<u64>,
    items: &[Value<'_>],
) -> Result<u64> {
    let new_len = length_after(cx, len, &removed, items)?;
    if is_plain_array(cx, object, len) {
        object.splice_dense(cx, removed.start as u32..removed.end as u32, items)?;
        return Ok(new_len);
    }
    if new_len != len {
        let to = removed.start + items.len() as u64;
        elements::move_within(cx, object, to, removed.end..len, new_len > len)?;
    }
    for index in (new_len..len).rev() {
        elements::write(&mut cx.turn()?, object, index, None)?;
    }
    for (&item, index) in items.iter().zip(removed.start..) {
        elements::write(&mut cx.turn()?, object, index, Some(item))?;
    }
    elements::set_length(cx, object, new_len)?;
    Ok(new_len)
}

pub fn copy_within<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let (object, len) = this_and_length(cx, call)?;
    let to = call.arg(0).to_relative_index(cx, len, 0)?;
    let from = call.arg(1).to_relative_index(cx, len, 0)?;
    let end = call.arg(2).to_relative_index(cx, len, len)?.clamp(from, from + (len - to));
    if is_plain_array(cx, object, len) {
        object.copy_dense_interruptibly(cx, to as u32, object, from as u32..end as u32)?;
    } else {
        elements::move_within(cx, object, to, from..end, from < to && to < end)?;
    }
    Ok(object.into())
}

pub fn fill<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let (object, len) = this_and_length(cx, call)?;
    let start = call.arg(1).to_relative_index(cx, len, 0)?;
    let end = call.arg(2).to_relative_index(cx, len, len)?.max(start);
    object.return_to_dense(cx, (end - start).min(u32::MAX.into()) as u32)?;
    if is_plain_array(cx, object, len) {
        object.fill_dense(cx, start as u32..end as u32, call.arg(0))?;
    } else {
        for index in start..end {
            elements::write(&mut cx.turn()?, object, index, Some(call.arg(0)))?;
        }
    }
    Ok(object.into())
}

pub fn reverse<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let (object, len) = this_and_length(cx, call)?;
    if is_plain_array(cx, object, len) {
        cx.charge(len as u32 / 4)?;
        object.reverse_dense(cx);
        return Ok(object.into());
    }
    for (lower, upper) in (0..len / 2).zip((0..len).rev()) {
        let cx = &mut cx.turn()?;
        let lower_value = elements::read(cx, object, lower, Holes::Skip)?;
        let upper_value = elements::read(cx, object, upper, Holes::Skip)?;
        if lower_value.is_some() || upper_value.is_some() {
            elements::write(cx, object, lower, upper_value)?;
            elements::write(cx, object, upper, lower_value)?;
        }
    }
    Ok(object.into())
}
