//! The methods that find an element by its index or its value.

use core::ops::Range;

use ferrite_js_vm::{Call, ElementsKind, JsString, Object, Result, Scope, Value, Vm};

use super::elements::{self, Holes, is_plain_array, this_and_length};

/// Longer strings are compared one at a time, with a check of the limits for each.
const LONGEST_QUICK_STRING: u32 = 64;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Search {
    IndexOf,
    LastIndexOf,
    Includes,
}

/// An index that counts from the end if it is negative; `None` if it is out of range.
pub fn absolute_index(cx: &mut Scope<'_>, relative: Value<'_>, len: u64) -> Result<Option<u64>> {
    let relative = relative.to_integer(cx)?;
    let index = if relative < 0.0 { relative + len as f64 } else { relative };
    Ok((0.0..len as f64).contains(&index).then_some(index as u64))
}

pub fn at<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let (object, len) = this_and_length(cx, call)?;
    absolute_index(cx, call.arg(0), len)?
        .map_or(Ok(Value::UNDEFINED), |index| elements::get(cx, object, index))
}

pub fn index_of<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    Ok(search(cx, call, Search::IndexOf)?.map_or(Value::int(-1), Value::from))
}

pub fn last_index_of<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    Ok(search(cx, call, Search::LastIndexOf)?.map_or(Value::int(-1), Value::from))
}

pub fn includes<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    Ok(search(cx, call, Search::Includes)?.is_some().into())
}

#[cfg_attr(not(feature = "compact"), inline(always))]
fn search<'s>(cx: &mut Scope<'s>, call: Call<'s>, search: Search) -> Result<Option<u64>> {
    if let [wanted] = *call.args()
        && search != Search::LastIndexOf
        && let Some(found) = search_few(cx, call.this(), wanted)
    {
        return Ok(found.map(|index| index as u64));
    }
    search_any(cx, call, search)
}

/// The first place of an object or a short string in a short, plain array. Most searches are of this sort.
fn search_few(vm: &Vm, array: Value<'_>, wanted: Value<'_>) -> Option<Option<usize>> {
    const FEW: u32 = 64;
    let array = elements::as_plain_array(vm, array).filter(|_| !ferrite_js_vm::IS_COMPACT)?;
    let len = Some(array.dense_len(vm)).filter(|&len| len <= FEW)?;
    let mut values = array.dense_values(vm, 0..len);
    let found = if wanted.is_object() {
        values.position(|value| value == wanted)
    } else {
        let text = wanted.as_string()?;
        let text_len = text.len(vm);
        let mut candidates = values
            .enumerate()
            .filter_map(|(index, value)| Some((index, value.as_string()?)))
            .filter(|(_, other)| other.len(vm) == text_len);
        loop {
            let Some((index, other)) = candidates.next() else { break None };
            if other == text || text.try_equals(vm, other)? {
                break Some(index);
            }
        }
    };
    vm.spend_later(len / 8);
    Some(found)
}

#[inline(never)]
fn search_any<'s>(cx: &mut Scope<'s>, call: Call<'s>, search: Search) -> Result<Option<u64>> {
    let (object, len) = this_and_length(cx, call)?;
    let (wanted, is_backwards) = (call.arg(0), search == Search::LastIndexOf);
    let mut range = match call.args().get(1).filter(|_| len > 0) {
        None => 0..len,
        Some(from) if is_backwards => {
            let last = from.to_integer(cx)?;
            0..len.min((if last < 0.0 { last + len as f64 } else { last } + 1.0) as u64)
        }
        Some(from) => from.to_relative_index(cx, len, 0)?..len,
    };
    // `includes` also finds NaN, and finds undefined in a hole.
    let is_loose =
        search == Search::Includes && (wanted.is_undefined() || wanted.as_double().is_some_and(f64::is_nan));
    let can_skip = !is_loose && is_plain_array(cx, object, len);
    let holes = if search == Search::Includes { Holes::ReadThrough } else { Holes::Skip };
    loop {
        if can_skip {
            let before = range.end - range.start;
            range = skip_unequal(cx, object, range, wanted, is_backwards);
            cx.charge((before - (range.end - range.start)) as u32 / 8)?;
        }
        let Some(index) = (if is_backwards { range.next_back() } else { range.next() }) else {
            return Ok(None);
        };
        let cx = &mut cx.turn()?;
        let Some(element) = elements::read(cx, object, index, holes)? else { continue };
        if if is_loose {
            wanted.same_value_zero(cx, element)?
        } else {
            wanted.strictly_equals(cx, element)?
        } {
            return Ok(Some(index));
        }
    }
}

/// Drops from one end of `range` the elements of a plain array that are clearly not `wanted`.
fn skip_unequal(
    vm: &Vm,
    array: Object<'_>,
    range: Range<u64>,
    wanted: Value<'_>,
    is_backwards: bool,
) -> Range<u64> {
    let values = array.dense_values(vm, range.start as u32..range.end as u32);
    let is_int_among_ints =
        wanted.as_int().is_some() && array.elements_kind(vm).storage() == ElementsKind::INT32;
    let is_found_by_bits = is_int_among_ints || wanted.is_object();
    let skipped = if is_found_by_bits && !is_backwards {
        let found = array.position_of_bits(vm, range.start as u32..range.end as u32, wanted);
        found.map(|index| (index - range.start as u32) as usize)
    } else if is_found_by_bits {
        count_until(values, is_backwards, |value| value == wanted)
    } else if let Some(text) = wanted.as_string().filter(|text| text.len(vm) <= LONGEST_QUICK_STRING) {
        let len = text.len(vm);
        count_until(values, is_backwards, |value| {
            value.as_string().is_some_and(|other| other.len(vm) == len && may_be_equal(vm, text, other))
        })
    } else {
        count_until(values, is_backwards, |value| {
            value.strictly_equals_at_a_glance(vm, wanted) != Some(false)
        })
    };
    let skipped = skipped.map_or(range.end - range.start, |count| count as u64);
    if is_backwards { range.start..range.end - skipped } else { range.start + skipped..range.end }
}

#[inline(never)]
fn may_be_equal(vm: &Vm, left: JsString<'_>, right: JsString<'_>) -> bool {
    left.try_equals(vm, right) != Some(false)
}

#[inline]
fn count_until<'a>(
    mut values: impl DoubleEndedIterator<Item = Value<'a>>,
    is_backwards: bool,
    stops: impl Fn(Value<'a>) -> bool,
) -> Option<usize> {
    if is_backwards { values.rev().position(stops) } else { values.position(stops) }
}
