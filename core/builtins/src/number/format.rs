//! The methods that turn a number into text.

use core::ops::{Range, RangeInclusive};

use ferrite_js_vm::digits::{Digits, Precision, decompose};
use ferrite_js_vm::library::refuse_locales;
use ferrite_js_vm::{Call, Chars, JsString, Result, Scope, StringBuilder, Value, range_error};

use super::{is_safe_integer, this_number};
use crate::locale::defer_to_intl;

const DIGITS: &[u8; 36] = b"0123456789abcdefghijklmnopqrstuvwxyz";

/// An integer in some radix, on the stack.
struct IntegerText {
    bytes: [u8; 65],
    start: usize,
}

impl IntegerText {
    #[inline]
    pub fn new(integer: i64, radix: u32) -> Self {
        let (mut bytes, mut rest) = ([b'-'; 65], integer.unsigned_abs());
        let mut start = bytes.len();
        loop {
            start -= 1;
            bytes[start] = DIGITS[(rest % u64::from(radix)) as usize];
            rest /= u64::from(radix);
            if rest == 0 {
                return Self { bytes, start: start - usize::from(integer < 0) };
            }
        }
    }

    #[inline]
    pub fn chars(&self) -> Chars<'_> {
        Chars::Latin1(&self.bytes[self.start..])
    }
}

/// Checks an integer argument; `what` names it in the error.
fn require_within(cx: &mut Scope<'_>, integer: f64, range: RangeInclusive<u8>, what: &str) -> Result<u8> {
    let (least, most) = range.into_inner();
    if integer < least.into() || integer > most.into() {
        let given = Value::number(integer);
        return Err(range_error!(cx, "{what} must be from {least} to {most}, not {}", given.show(cx)));
    }
    Ok(integer as u8)
}

fn in_base_ten<'s>(cx: &mut Scope<'s>, number: f64) -> Result<Value<'s>> {
    Value::number(number).to_string(cx).map(Value::from)
}

/// Writes the digits with these indices, a point before the one at `point`, and any exponent.
fn write<'s>(
    cx: &mut Scope<'s>,
    number: f64,
    digits: &Digits,
    indices: Range<i32>,
    point: i32,
    exponent: Option<i32>,
) -> Result<Value<'s>> {
    cx.charge(decompose(number).1.unsigned_abs())?;
    let mut text = StringBuilder::new(cx)?;
    if number < 0.0 {
        text.push_str(cx, "-")?;
    }
    for index in indices {
        if index == point {
            text.push_str(cx, ".")?;
        }
        text.push_unit(cx, DIGITS[usize::from(digits.at(index))].into())?;
    }
    if let Some(exponent) = exponent {
        text.push_fmt(cx, format_args!("e{exponent:+}"))?;
    }
    text.finish(cx).map(Value::from)
}

fn positional<'s>(cx: &mut Scope<'s>, number: f64, digits: &Digits, fraction_len: i32) -> Result<Value<'s>> {
    let point = digits.point;
    write(cx, number, digits, (point - 1).min(0)..point + fraction_len, point, None)
}

fn exponential<'s>(cx: &mut Scope<'s>, number: f64, digits: &Digits, len: i32) -> Result<Value<'s>> {
    write(cx, number, digits, 0..len, 1, Some(digits.point - 1))
}

pub(super) fn to_string<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let number = this_number(cx, call)?;
    let radix = if call.arg(0).is_undefined() { 10.0 } else { call.arg(0).to_integer(cx)? };
    let radix = u32::from(require_within(cx, radix, 2..=36, "the radix")?);
    if radix == 10 || !number.is_finite() {
        in_base_ten(cx, number)
    } else if !ferrite_js_vm::IS_COMPACT && is_safe_integer(number) {
        JsString::from_chars(cx, IntegerText::new(number as i64, radix).chars()).map(Value::from)
    } else {
        let digits = Digits::shortest(number, radix);
        positional(cx, number, &digits, (digits.count() - digits.point).max(0))
    }
}

pub(super) fn to_locale_string<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let number = this_number(cx, call)?;
    defer_to_intl!(cx, Number, number, call.args());
    refuse_locales(cx, call.args(), false)?;
    in_base_ten(cx, number)
}

pub(super) fn to_fixed<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let (number, fraction_len) = (this_number(cx, call)?, call.arg(0).to_integer(cx)?);
    let fraction_len = require_within(cx, fraction_len, 0..=100, "the number of digits")?;
    if number.is_nan() || number.abs() >= 1e21 {
        return in_base_ten(cx, number);
    }
    positional(cx, number, &Digits::rounded(number, Precision::AfterPoint(fraction_len)), fraction_len.into())
}

pub(super) fn to_exponential<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let (number, fraction_len) = (this_number(cx, call)?, call.arg(0).to_integer(cx)?);
    if !number.is_finite() {
        return in_base_ten(cx, number);
    } else if call.arg(0).is_undefined() {
        let digits = Digits::shortest(number, 10);
        return exponential(cx, number, &digits, digits.count().max(1));
    }
    let len = require_within(cx, fraction_len, 0..=100, "the number of digits")? + 1;
    exponential(cx, number, &Digits::rounded(number, Precision::Significant(len)), len.into())
}

pub(super) fn to_precision<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let (number, len) = (this_number(cx, call)?, call.arg(0).to_integer(cx)?);
    if call.arg(0).is_undefined() || !number.is_finite() {
        return in_base_ten(cx, number);
    }
    let len = require_within(cx, len, 1..=100, "the precision")?;
    let (digits, len) = (Digits::rounded(number, Precision::Significant(len)), i32::from(len));
    if (-6..len).contains(&(digits.point - 1)) {
        positional(cx, number, &digits, len - digits.point)
    } else {
        exponential(cx, number, &digits, len)
    }
}
