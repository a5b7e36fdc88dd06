//! JSON's tokens. Nothing here allocates: each function reads from a place in the text.

use ferrite_js_vm::convert::parse_decimal;
use ferrite_js_vm::{Chars, Value};

use super::{SHORT_ESCAPES, end_of_plain_text};
use crate::string::units::{digit_at, has_ascii_at, hex_at};

/// The index of a unit that cannot be where it is, or the length if the text ends too soon.
pub(super) struct Unexpected(pub usize);

/// What was read, and the index after it.
pub(super) type Scanned<T> = Result<(T, usize), Unexpected>;

/// A number, a boolean or null.
#[inline]
pub(super) fn constant(chars: Chars<'_>, start: usize) -> Scanned<Value<'static>> {
    let (spelling, value) = match chars.get(start).and_then(|unit| u8::try_from(unit).ok()) {
        Some(b't') => ("true", Value::TRUE),
        Some(b'f') => ("false", Value::FALSE),
        Some(b'n') => ("null", Value::NULL),
        _ => return number(chars, start),
    };
    match (start..).zip(spelling.bytes()).find(|&(index, letter)| chars.get(index) != Some(letter.into())) {
        Some((index, _)) => Err(Unexpected(index)),
        None => Ok((value, start + spelling.len())),
    }
}

/// Checks a string from just after its opening quote, and says whether it has escapes.
#[inline]
pub(super) fn string(chars: Chars<'_>, mut index: usize) -> Scanned<bool> {
    let mut has_escapes = false;
    loop {
        index = end_of_plain_text(chars, index);
        match chars.get(index) {
            Some(0x22) => return Ok((has_escapes, index + 1)),
            Some(0x5C) => (has_escapes, index) = (true, escape(chars, index)?.1),
            Some(0x20..) => index += 1,
            _ => return Err(Unexpected(index)),
        }
    }
}

/// The unit that the escape at `backslash` stands for.
pub(super) fn escape(chars: Chars<'_>, backslash: usize) -> Scanned<u16> {
    let letter = backslash + 1;
    let escaped = if has_ascii_at(chars, letter, b"u") {
        hex_at(chars, letter + 1, 4).map(|unit| (unit, letter + 5))
    } else {
        let known = SHORT_ESCAPES.iter().find(|&&(known, _)| has_ascii_at(chars, letter, &[known]));
        known.map(|&(_, unit)| (unit.into(), letter + 1))
    };
    escaped.ok_or(Unexpected(letter))
}

/// Appends one or more digits to `value`, which may wrap around.
#[inline]
fn digits(chars: Chars<'_>, start: usize, mut value: u64) -> Scanned<u64> {
    let mut index = start;
    while let Some(digit) = digit_at(chars, index, 10) {
        value = value.wrapping_mul(10).wrapping_add(digit.into());
        index += 1;
    }
    if index == start { Err(Unexpected(start)) } else { Ok((value, index)) }
}

fn number(chars: Chars<'_>, start: usize) -> Scanned<Value<'static>> {
    /// This many digits, and ten to this power, are exact as doubles, so one division rounds rightly.
    const EXACT_DIGITS: usize = 15;
    let is_negative = has_ascii_at(chars, start, b"-");
    let first = start + usize::from(is_negative);
    let (mut mantissa, point) =
        if has_ascii_at(chars, first, b"0") { (0, first + 1) } else { digits(chars, first, 0)? };
    let mut end = point;
    if has_ascii_at(chars, point, b".") {
        (mantissa, end) = digits(chars, point + 1, mantissa)?;
    }
    let has_exponent = has_ascii_at(chars, end, b"eE");
    if has_exponent {
        end = digits(chars, end + 1 + usize::from(has_ascii_at(chars, end + 1, b"+-")), 0)?.1;
    }
    let number = if has_exponent || end - first > EXACT_DIGITS {
        parse_decimal(chars.slice(start..end)).ok_or(Unexpected(start))?
    } else {
        let magnitude = mantissa as i64 as f64 / 10i64.pow((end - point).saturating_sub(1) as u32) as f64;
        if is_negative { -magnitude } else { magnitude }
    };
    Ok((Value::number(number), end))
}
