//! The methods that put a string together from pieces.

use ferrite_js_vm::{Call, Chars, FlatString, JsString, Result, Scope, StringBuilder, Value, range_error};

use super::units::find_lone_surrogate;
use super::{coercible_this, this_string};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Side {
    Start,
    End,
}

pub(super) fn concat<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let first = coercible_this(cx, call)?.to_string(cx)?;
    let joined = cx.local(first)?;
    for argument in call.args() {
        let cx = &mut cx.turn()?;
        let (left, right) = (joined.get(cx).to_string(cx)?, argument.to_string(cx)?);
        let longer = left.concat(cx, right)?;
        joined.set(cx, longer);
    }
    Ok(joined.get(cx))
}

/// The first `len` units of `pattern` repeated without end. A long result is a rope made by
/// doubling, so its units are written only if something reads them.
fn cycled<'s>(cx: &mut Scope<'s>, pattern: FlatString<'_>, len: u32) -> Result<JsString<'s>> {
    let pattern_len = pattern.len(cx);
    if let Some(short) = [0; 32].get_mut(..len as usize) {
        short.iter_mut().zip(pattern.chars(cx).units().cycle()).for_each(|(place, unit)| *place = unit);
        return JsString::from_chars(cx, Chars::Utf16(short));
    }
    // In a tiny arena, the parts of a rope would take more than the text.
    if cx.cells().blocks().is_tiny() && len < 4096 {
        let mut text = StringBuilder::new(cx)?;
        text.reserve(cx, len.into(), false)?;
        while text.len() < len {
            text.push_slice(cx, pattern, 0..pattern_len.min(len - text.len()))?;
        }
        return text.finish(cx);
    }
    let (mut count, mut power) = (len / pattern_len, cx.root(pattern.string()));
    let mut result = pattern.substring(cx, 0..len % pattern_len)?;
    while count != 0 {
        if count % 2 == 1 {
            result = power.concat(cx, result)?;
        }
        count /= 2;
        if count != 0 {
            power = power.concat(cx, power)?;
            // Long leaves let the rope be flattened at the speed of copying.
            if power.len(cx) <= 512 {
                power.flatten(cx)?;
            }
        }
    }
    Ok(result)
}

pub(super) fn repeat<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let (string, count) = (this_string(cx, call)?, call.arg(0).to_integer(cx)?);
    if count < 0.0 || count.is_infinite() {
        return Err(range_error!(cx, "cannot repeat a string {} times", Value::number(count).show(cx)));
    } else if string.is_empty(cx) {
        return Ok(string.into());
    }
    let len = (count as u64).saturating_mul(string.len(cx).into());
    let len = JsString::check_len(cx, len)?;
    cycled(cx, string, len).map(Value::from)
}

/// StringPaddingBuiltinsImpl.
pub(super) fn pad<'s>(cx: &mut Scope<'s>, call: Call<'s>, side: Side) -> Result<Value<'s>> {
    let (string, wanted) = (coercible_this(cx, call)?.to_string(cx)?, call.arg(0).to_length(cx)?);
    if wanted <= string.len(cx).into() {
        return Ok(string.into());
    }
    let filler = if call.arg(1).is_undefined() { cx.string(" ")? } else { call.arg(1) }.to_flat_string(cx)?;
    if filler.is_empty(cx) {
        return Ok(string.into());
    }
    let missing = JsString::check_len(cx, wanted)? - string.len(cx);
    let padding = cycled(cx, filler, missing)?;
    if side == Side::Start { padding.concat(cx, string) } else { string.concat(cx, padding) }.map(Value::from)
}

pub(super) fn is_well_formed<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let string = this_string(cx, call)?;
    cx.charge_bulk(string.len(cx) as usize)?;
    Ok(find_lone_surrogate(string.chars(cx), 0).is_none().into())
}

pub(super) fn to_well_formed<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let (string, mut text) = (this_string(cx, call)?, StringBuilder::new(cx)?);
    let len = string.len(cx);
    cx.charge_bulk(len as usize)?;
    while let Some(lone) = find_lone_surrogate(string.chars(cx), text.len() as usize) {
        cx.charge(1)?;
        text.push_slice(cx, string, text.len()..lone as u32)?;
        text.push_code_point(cx, char::REPLACEMENT_CHARACTER.into())?;
    }
    if text.is_empty() {
        return Ok(string.into());
    }
    text.push_slice(cx, string, text.len()..len)?;
    text.finish(cx).map(Value::from)
}
