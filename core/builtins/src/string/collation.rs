//! `localeCompare`. Without `Intl` it is a small model of Unicode's root collation: letters decide first, then
//! their accents, then their case. Only canonically equivalent strings are equal.

use core::cmp::Ordering;

use ferrite_js_vm::library::refuse_locales;
use ferrite_js_vm::{Call, Chars, Result, Scope, Value};

use super::case_map::LOWER;
use super::normalize::{Form, normalized};
use super::this_string;
use super::units::is_surrogate;
use crate::locale::defer_to_intl;

/// ASCII's spaces and signs in the root collation's order. They come before everything else.
const SIGNS: &[u8] = b"\t\n\x0B\x0C\r _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$";

/// The [`letter_weight`] of each ASCII character.
const ASCII_WEIGHTS: [u8; 128] = {
    let (mut weights, mut index) = ([0; 128], 0);
    while index < weights.len() {
        weights[index] = SIGNS.len() as u8 + (index as u8).to_ascii_lowercase();
        index += 1;
    }
    let mut rank = 0;
    while rank < SIGNS.len() {
        weights[SIGNS[rank] as usize] = rank as u8;
        rank += 1;
    }
    weights
};

pub(super) fn locale_compare<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    #[cfg(feature = "intl")]
    if let (Some(table), &[that]) = (cx.default_ascii_order(), call.args())
        && let [Some(Chars::Latin1(left)), Some(Chars::Latin1(right))] =
            [call.this(), that].map(|text| text.as_string()?.try_chars(cx))
        && let Some(order) = table.compare(left, right)
    {
        return cx.charge((left.len() + right.len()) as u32).map(|()| Value::int(order as i32));
    }
    compare_in_general(cx, call)
}

#[inline(never)]
fn compare_in_general<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let mut left = this_string(cx, call)?;
    defer_to_intl!(cx, Compare, left, call.args());
    let mut right = call.arg(0).to_flat_string(cx)?;
    refuse_locales(cx, call.args_from(1), true)?;
    let is_ascii = |chars| matches!(chars, Chars::Latin1(units) if units.is_ascii());
    if cfg!(feature = "unicode") && !(is_ascii(left.chars(cx)) && is_ascii(right.chars(cx))) {
        (left, right) = (normalized(cx, left, Form::D)?, normalized(cx, right, Form::D)?);
    }
    cx.charge(left.len(cx).max(right.len(cx)))?;
    Ok(Value::int(compare(left.chars(cx), right.chars(cx)) as i32))
}

fn compare(left: Chars<'_>, right: Chars<'_>) -> Ordering {
    // Each weight depends on one code point alone, so what the two share at the start cannot matter.
    let is_shared = |&(left, right): &(u16, u16)| left == right && !is_surrogate(left.into());
    let shared = left.units().zip(right.units()).take_while(is_shared).count();
    let (left, right) = (left.slice(shared..left.len()), right.slice(shared..right.len()));
    if let (Some(left @ ..0x80), Some(right @ ..0x80)) = (left.get(0), right.get(0))
        && let order @ (Ordering::Less | Ordering::Greater) =
            ASCII_WEIGHTS[usize::from(left)].cmp(&ASCII_WEIGHTS[usize::from(right)])
    {
        return order;
    }
    let levels: [fn(u32) -> Option<u32>; 3] = [letter_weight, accent_weight, case_weight];
    let compare_by =
        |weight| left.code_points().filter_map(weight).cmp(right.code_points().filter_map(weight));
    levels.into_iter().map(compare_by).find(|order| order.is_ne()).unwrap_or_else(|| left.cmp(&right))
}

fn is_accent(code_point: u32) -> bool {
    (0x300..0x370).contains(&code_point)
}

fn letter_weight(code_point: u32) -> Option<u32> {
    match ASCII_WEIGHTS.get(code_point as usize) {
        Some(&weight) => Some(weight.into()),
        None => (!is_accent(code_point)).then(|| SIGNS.len() as u32 + LOWER.first(code_point)),
    }
}

fn accent_weight(code_point: u32) -> Option<u32> {
    /// Acute, grave, breve, circumflex, caron, ring, diaeresis, double acute, tilde and dot.
    const COMMON: [u16; 10] = [0x301, 0x300, 0x306, 0x302, 0x30C, 0x30A, 0x308, 0x30B, 0x303, 0x307];
    let rank = COMMON.iter().position(|&accent| u32::from(accent) == code_point);
    Some(if is_accent(code_point) { rank.map_or(code_point, |rank| rank as u32 + 1) } else { 0 })
}

fn case_weight(code_point: u32) -> Option<u32> {
    let is_upper = match u8::try_from(code_point) {
        Ok(byte @ ..0x80) => byte.is_ascii_uppercase(),
        _ => LOWER.first(code_point) != code_point,
    };
    Some(is_upper.into())
}
