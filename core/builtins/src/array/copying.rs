//! The methods that make a new array from an old one.

use ferrite_js_vm::{Call, Object, Result, Scope, Value, Vm, WellKnown, range_error};

use super::changing::{length_after, spliced_range};
use super::elements::{self, Holes, this_and_length};
use super::searching::absolute_index;

pub fn slice<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let (object, len) = this_and_length(cx, call)?;
    let start = call.arg(0).to_relative_index(cx, len, 0)?;
    let end = call.arg(1).to_relative_index(cx, len, len)?.max(start);
    elements::species_slice(cx, object, start..end).map(Value::from)
}

pub fn concat<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let this = call.this().to_object(cx)?;
    let result = elements::species_create(cx, this, 0)?;
    let items = || core::iter::once(this.into()).chain(call.args().iter().copied());
    if elements::is_plain_array(cx, result, 0) {
        let likely_len = |item| elements::as_plain_array(cx, item).map_or(1, |array| array.dense_len(cx));
        let capacity = items().map(likely_len).fold(0, u32::saturating_add);
        result.reserve_elements(cx, capacity.min(Object::MAX_DENSE_LEN))?;
    }
    let mut len = 0;
    for item in items() {
        let cx = &mut cx.turn()?;
        if let Some(source) =
            as_plainly_spread(cx, item).filter(|_| elements::is_plain_array(cx, result, len))
        {
            let count = source.dense_len(cx);
            result.append_dense(cx, source, 0..count)?;
            len += u64::from(count);
            continue;
        }
        let spread = as_spreadable(cx, item)?;
        let count = spread.map_or(Ok(1), |source| source.length_of_array_like(cx))?;
        elements::check_length(cx, len + count)?;
        match spread {
            Some(source) => elements::copy(cx, result, len, source, 0..count, Holes::Skip)?,
            None => elements::define(cx, result, len, item)?,
        }
        len += count;
    }
    elements::set_length(cx, result, len)?;
    Ok(result.into())
}

/// A plain array that is known at a glance to have no `Symbol.isConcatSpreadable`.
#[inline]
fn as_plainly_spread<'a>(vm: &Vm, value: Value<'a>) -> Option<Object<'a>> {
    let key = WellKnown::IsConcatSpreadable.key();
    elements::as_plain_array(vm, value)
        .filter(|array| array.try_get_cached(vm, key) == Some(Value::UNDEFINED))
}

/// IsConcatSpreadable.
fn as_spreadable<'a>(cx: &mut Scope<'_>, value: Value<'a>) -> Result<Option<Object<'a>>> {
    let Some(object) = value.as_object() else { return Ok(None) };
    let choice = object.get(cx, WellKnown::IsConcatSpreadable)?;
    let is_spreadable = if choice.is_undefined() { value.is_array(cx)? } else { choice.to_boolean(cx) };
    Ok(is_spreadable.then_some(object))
}

pub fn flat<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let (object, len) = this_and_length(cx, call)?;
    let depth = if call.arg(0).is_undefined() { 1 } else { call.arg(0).to_length(cx)? };
    let result = elements::species_create(cx, object, 0)?;
    flatten_into(cx, result, 0, object, len, depth)?;
    Ok(result.into())
}

/// FlattenIntoArray. It gives the index after the last one that it wrote.
fn flatten_into(
    cx: &mut Scope<'_>,
    target: Object<'_>,
    mut to: u64,
    source: Object<'_>,
    len: u64,
    depth: u64,
) -> Result<u64> {
    cx.check_depth()?;
    for index in 0..len {
        let cx = &mut cx.turn()?;
        let Some(element) = elements::read(cx, source, index, Holes::Skip)? else { continue };
        match element.as_object() {
            Some(inner) if depth > 0 && element.is_array(cx)? => {
                let inner_len = inner.length_of_array_like(cx)?;
                to = flatten_into(cx, target, to, inner, inner_len, depth - 1)?;
            }
            _ => {
                elements::define(cx, target, to, element)?;
                to += 1;
            }
        }
    }
    Ok(to)
}

pub fn to_reversed<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let (object, len) = this_and_length(cx, call)?;
    if elements::can_copy_at_once(cx, object, &(0..len)) && object.elements_kind(cx).is_packed() {
        let result = Object::array_of_dense(cx, object, 0..len as u32)?;
        result.reverse_dense(cx);
        return Ok(result.into());
    }
    let result = elements::create_to_fill(cx, len)?;
    for index in (0..len).rev() {
        let cx = &mut cx.turn()?;
        let value = elements::get(cx, object, index)?;
        result.push_dense(cx, value)?;
    }
    Ok(result.into())
}

pub fn to_spliced<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let (object, len) = this_and_length(cx, call)?;
    let removed = spliced_range(cx, call, len)?;
    copy_replacing(cx, object, len, removed, call.args_from(2))
}

pub fn with<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let (object, len) = this_and_length(cx, call)?;
    let Some(index) = absolute_index(cx, call.arg(0), len)? else {
        return Err(range_error!(cx, "index {} is out of range", call.arg(0).show(cx)));
    };
    copy_replacing(cx, object, len, index..index + 1, &[call.arg(1)])
}

/// A copy with no holes, which has `items` in place of the elements in `removed`.
fn copy_replacing<'s>(
    cx: &mut Scope<'s>,
    source: Object<'_>,
    len: u64,
    removed: core::ops::Range<u64>,
    items: &[Value<'_>],
) -> Result<Value<'s>> {
    let new_len = length_after(cx, len, &removed, items)?;
    let result = elements::create_to_fill(cx, new_len)?;
    elements::copy(cx, result, 0, source, 0..removed.start, Holes::ReadThrough)?;
    items.iter().try_for_each(|&item| result.push_dense(cx, item))?;
    let to = removed.start + items.len() as u64;
    elements::copy(cx, result, to, source, removed.end..len, Holes::ReadThrough)?;
    Ok(result.into())
}
