//! `parseInt` and `parseFloat`, which read the longest prefix that is a number.

use ferrite_js_vm::convert::{few_digits, parse_binary_radix, parse_decimal};
use ferrite_js_vm::library::{NativeSpec, ObjectSpec};
use ferrite_js_vm::{Call, Chars, Result, Scope, Value};

use crate::string::units::{digit_at, has_ascii_at, leading_space_len};

pub static PARSE_INT: ObjectSpec =
    ObjectSpec::function(NativeSpec::new("parseInt", 2, parse_int).pure(), &[]);
pub static PARSE_FLOAT: ObjectSpec =
    ObjectSpec::function(NativeSpec::new("parseFloat", 1, parse_float).pure(), &[]);

fn after_sign(chars: Chars<'_>, index: usize) -> usize {
    index + usize::from(has_ascii_at(chars, index, b"+-"))
}

fn after_digits(chars: Chars<'_>, index: usize, radix: u32) -> usize {
    (index..chars.len()).find(|&index| digit_at(chars, index, radix).is_none()).unwrap_or(chars.len())
}

fn parse_int<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let is_decimal = call.arg(1).is_undefined() || call.arg(1) == Value::int(10);
    // These numbers print with no exponent, so their digits before the point are their integer part.
    if let Some(number) = call
        .arg(0)
        .as_number()
        .filter(|number| !ferrite_js_vm::IS_COMPACT && is_decimal && (1.0..1e21).contains(&number.abs()))
    {
        return Ok(libm::trunc(number).into());
    }
    let (string, radix) = (call.arg(0).to_flat_string(cx)?, call.arg(1).to_uint32(cx)?);
    let chars = string.chars(cx);
    if let Some(int) = few_digits(chars).filter(|_| is_decimal) {
        return Ok(Value::int(int));
    }
    let sign = leading_space_len(chars);
    let start = after_sign(chars, sign);
    let has_prefix = has_ascii_at(chars, start, b"0") && has_ascii_at(chars, start + 1, b"xX");
    let (start, radix) = match radix {
        0 | 16 if has_prefix => (start + 2, 16),
        0 => (start, 10),
        2..=36 => (start, radix),
        _ => return Ok(Value::NAN),
    };
    let end = after_digits(chars, start, radix);
    cx.charge(end as u32 / 4)?;
    let magnitude = integer_value(chars.slice(start..end), radix);
    Ok(Value::number(if has_ascii_at(chars, sign, b"-") { -magnitude } else { magnitude }))
}

/// The specification asks for correct rounding only in base ten and in the powers of two.
fn integer_value(chars: Chars<'_>, radix: u32) -> f64 {
    const EXACT_DECIMAL_DIGITS: usize = 15;
    let digits = (0..chars.len()).filter_map(|index| digit_at(chars, index, radix));
    if chars.is_empty() {
        f64::NAN
    } else if radix.is_power_of_two() {
        parse_binary_radix(digits, radix)
    } else if radix == 10 && chars.len() > EXACT_DECIMAL_DIGITS {
        parse_decimal(chars).unwrap_or(f64::NAN)
    } else {
        digits.fold(0.0, |value, digit| value * f64::from(radix) + f64::from(digit))
    }
}

fn parse_float<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    if let Some(number) = call.arg(0).as_number() {
        // A negative zero prints as "0".
        return Ok(Value::number(number + 0.0));
    }
    let string = call.arg(0).to_flat_string(cx)?;
    let chars = string.chars(cx);
    let start = leading_space_len(chars);
    let end = after_unsigned_decimal(chars, after_sign(chars, start));
    cx.charge(end as u32 / 4)?;
    Ok(parse_decimal(chars.slice(start..end)).map_or(Value::NAN, Value::number))
}

/// The end of what looks like a StrUnsignedDecimalLiteral. It may turn out to have no digits.
fn after_unsigned_decimal(chars: Chars<'_>, start: usize) -> usize {
    const INFINITY: &str = "Infinity";
    if chars.slice(start..chars.len().min(start + INFINITY.len())).is(INFINITY) {
        return start + INFINITY.len();
    }
    let mut end = after_digits(chars, start, 10);
    if has_ascii_at(chars, end, b".") {
        end = after_digits(chars, end + 1, 10);
    }
    let exponent = after_sign(chars, end + 1);
    let has_exponent = has_ascii_at(chars, end, b"eE") && digit_at(chars, exponent, 10).is_some();
    if has_exponent { after_digits(chars, exponent, 10) } else { end }
}
