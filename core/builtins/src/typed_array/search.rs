//! `includes`, `indexOf` and `lastIndexOf`. They turn the value into bits once, and compare those.

use core::ops::Range;

use ferrite_js_vm::{Call, ElementType, Result, Scope, Value};

use super::view::{View, charge_by_batch};

/// More bytes than this are searched by the loop that can be interrupted.
const LONGEST_SCAN: u32 = 16 << 20;

/// The elements whose bits, under `mask`, are from `least` to `least + span`.
#[derive(Clone, Copy)]
struct Pattern {
    mask: u64,
    least: u64,
    span: u64,
}

impl Pattern {
    /// The elements that are the same value as `wanted`, with the zeros alike; `None` if none can be.
    fn of(cx: &mut Scope<'_>, element_type: ElementType, wanted: Value<'_>) -> Result<Option<Self>> {
        let mask = element_type.mask();
        let (bits, without_sign) = (element_type.encode(cx, wanted) & mask, mask >> 1);
        if !element_type.decode(cx, bits)?.same_value_zero(cx, wanted)? {
            return Ok(None);
        }
        Ok(Some(match wanted.as_number().filter(|_| element_type.is_float()) {
            Some(0.0) => Self { mask: without_sign, least: 0, span: 0 },
            Some(number) if number.is_nan() => {
                let least = element_type.encode(cx, f64::INFINITY.into()) + 1;
                Self { mask: without_sign, least, span: without_sign - least }
            }
            _ => Self { mask, least: bits, span: 0 },
        }))
    }
}

/// The first index in `range` whose element is `wanted`, or the last.
fn find(
    cx: &mut Scope<'_>,
    view: View<'_>,
    wanted: Value<'_>,
    range: Range<u32>,
    is_backward: bool,
) -> Result<Option<u32>> {
    let Some(Pattern { mask, least, span }) = Pattern::of(cx, view.element_type, wanted)? else {
        return Ok(None);
    };
    let count = range.len() as u32;
    if view.size() == 1
        && !is_backward
        && !ferrite_js_vm::IS_COMPACT
        && (1..=LONGEST_SCAN).contains(&count)
        && let Some(bytes) = view.buffer.as_slice(cx)
    {
        let found =
            memchr::memchr(least as u8, &bytes[view.byte_index(range.start) as usize..][..count as usize]);
        cx.charge_bulk(found.unwrap_or(count as usize))?;
        return Ok(found.map(|index| range.start + index as u32));
    }
    for turn in 0..count {
        charge_by_batch(cx, turn, count)?;
        let index = if is_backward { range.end - 1 - turn } else { range.start + turn };
        if (view.read(cx, index) & mask).wrapping_sub(least) <= span {
            return Ok(Some(index));
        }
    }
    Ok(None)
}

/// As `find`, by strict equality, and with the result as a script sees it.
fn position<'s>(
    cx: &mut Scope<'s>,
    view: View<'_>,
    wanted: Value<'_>,
    range: Range<u32>,
    is_backward: bool,
) -> Result<Value<'s>> {
    let is_nan = wanted.as_number().is_some_and(f64::is_nan);
    let index = if is_nan { None } else { find(cx, view, wanted, range, is_backward)? };
    Ok(index.map_or(Value::int(-1), Value::from))
}

fn start_index(cx: &mut Scope<'_>, view: View<'_>, from: Value<'_>) -> Result<u32> {
    if view.len == 0 { Ok(0) } else { Ok(from.to_relative_index(cx, view.len.into(), 0)? as u32) }
}

pub fn includes<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let view = View::of_this(cx, call)?;
    let (start, end) = (start_index(cx, view, call.arg(1))?, view.live_len(cx));
    if call.arg(0).is_undefined() {
        return Ok((start.max(end) < view.len).into());
    }
    Ok(find(cx, view, call.arg(0), start..end, false)?.is_some().into())
}

pub fn index_of<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let view = View::of_this(cx, call)?;
    let range = start_index(cx, view, call.arg(1))?..view.live_len(cx);
    position(cx, view, call.arg(0), range, false)
}

pub fn last_index_of<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let view = View::of_this(cx, call)?;
    let from = call.args().get(1).filter(|_| view.len > 0).map_or(Ok(-1.0), |from| from.to_integer(cx))?;
    let last = if from < 0.0 { f64::from(view.len) + from } else { from };
    let end = ((last + 1.0) as u32).min(view.live_len(cx));
    position(cx, view, call.arg(0), 0..end, true)
}
