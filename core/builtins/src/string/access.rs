//! The methods that read a unit or take a part of a string.

use ferrite_js_vm::{Call, Chars, FlatString, JsString, Result, Scope, Value};

use super::units::leading_space_len;
use super::{clamped_index, this_string};

/// The variants of [`trim`].
pub(super) const TRIM_START: u8 = 1;
pub(super) const TRIM_END: u8 = 2;

/// The string and the index in the first argument, unless that is out of range.
#[inline]
fn this_and_index<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Option<(FlatString<'s>, usize)>> {
    let (string, index) = (this_string(cx, call)?, call.arg(0).to_clamped_int(cx)? as u32);
    Ok((index < string.len(cx)).then_some((string, index as usize)))
}

fn unit_string<'s>(cx: &mut Scope<'s>, string: FlatString<'_>, index: usize) -> Result<Value<'s>> {
    let unit = string.chars(cx).at(index);
    JsString::from_unit(cx, unit).map(Value::from)
}

pub(super) fn at<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let (string, relative) = (this_string(cx, call)?, call.arg(0).to_clamped_int(cx)?);
    let index = if relative < 0 { string.len(cx).wrapping_add_signed(relative) } else { relative as u32 };
    if index < string.len(cx) { unit_string(cx, string, index as usize) } else { Ok(Value::UNDEFINED) }
}

pub(super) fn char_at<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    this_and_index(cx, call)?
        .map_or(Ok(JsString::empty().into()), |(string, index)| unit_string(cx, string, index))
}

pub(super) fn char_code_at<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    Ok(this_and_index(cx, call)?
        .map_or(Value::NAN, |(string, index)| Value::int(string.chars(cx).at(index).into())))
}

pub(super) fn code_point_at<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let place = this_and_index(cx, call)?;
    Ok(place.map_or(Value::UNDEFINED, |(string, index)| string.chars(cx).code_point_at(index).into()))
}

#[inline]
fn relative_index(cx: &mut Scope<'_>, value: Value<'_>, len: u32, if_undefined: u32) -> Result<u32> {
    match value.as_int() {
        Some(index @ 0..) => Ok(len.min(index as u32)),
        _ => value.to_relative_index(cx, len.into(), if_undefined.into()).map(|index| index as u32),
    }
}

pub(super) fn slice<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let string = this_string(cx, call)?;
    let len = string.len(cx);
    let (start, end) = (relative_index(cx, call.arg(0), len, 0)?, relative_index(cx, call.arg(1), len, len)?);
    string.substring(cx, start..end.max(start)).map(Value::from)
}

pub(super) fn substring<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let string = this_string(cx, call)?;
    let len = string.len(cx);
    let (start, end) = (clamped_index(cx, call.arg(0), len, 0)?, clamped_index(cx, call.arg(1), len, len)?);
    string.substring(cx, start.min(end)..start.max(end)).map(Value::from)
}

pub(super) fn substr<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let string = this_string(cx, call)?;
    let len = string.len(cx);
    let start = relative_index(cx, call.arg(0), len, 0)?;
    let count = clamped_index(cx, call.arg(1), len - start, len - start)?;
    string.substring(cx, start..start + count).map(Value::from)
}

pub(super) fn trim<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let (string, sides) = (this_string(cx, call)?, call.variant(cx));
    let chars = string.chars(cx);
    let start = if sides & TRIM_START != 0 { leading_space_len(chars) } else { 0 };
    let mut end = chars.len();
    while sides & TRIM_END != 0 && end > start && Chars::is_white_space(chars.at(end - 1)) {
        end -= 1;
    }
    cx.charge((chars.len() - (end - start)) as u32 / 4)?;
    string.substring(cx, start as u32..end as u32).map(Value::from)
}
