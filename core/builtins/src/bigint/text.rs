//! BigInts to text and back.

use alloc::vec::Vec;

use ferrite_js_vm::{BigInt, Chars, JsString, Result, Scope};
use num_bigint::Sign;

use super::large::{self, Cost, Large};
use super::{bit_length, check_size, to_i128};

/// BigInt::toString.
pub fn to_string<'s>(cx: &mut Scope<'s>, bigint: BigInt<'_>, radix: u32) -> Result<JsString<'s>> {
    let Some(small) = to_i128(cx, bigint) else {
        Cost::text(bit_length(bigint.digits(cx)), radix).pay(cx)?;
        let text = large::load(cx, bigint).to_str_radix(radix);
        return JsString::new(cx, &text);
    };
    let (mut text, mut start, mut rest) = ([b'-'; 128], 128, small.unsigned_abs());
    while start == text.len() || rest != 0 {
        start -= 1;
        text[start] = b"0123456789abcdefghijklmnopqrstuvwxyz"[(rest % u128::from(radix)) as usize];
        rest /= u128::from(radix);
    }
    JsString::from_chars(cx, Chars::Latin1(&text[start - usize::from(small < 0)..]))
}

/// StringToBigInt.
pub fn parse<'s>(cx: &mut Scope<'s>, text: JsString<'_>) -> Result<Option<BigInt<'s>>> {
    let text = text.flatten(cx)?;
    cx.charge(text.len(cx) / 4)?;
    let trimmed = text.chars(cx).trimmed_range();
    let chars = text.chars(cx).slice(trimmed.clone());
    let ascii = |index| chars.get(index).and_then(|unit| u8::try_from(unit).ok());
    let is_negative = ascii(0) == Some(b'-');
    let (prefix_len, radix) = match (ascii(0), ascii(1)) {
        (Some(b'+' | b'-'), _) => (1, 10),
        (Some(b'0'), Some(b'x' | b'X')) => (2, 16),
        (Some(b'0'), Some(b'o' | b'O')) => (2, 8),
        (Some(b'0'), Some(b'b' | b'B')) => (2, 2),
        _ => (0, 10),
    };
    let value_of = move |unit: u16| char::from_u32(unit.into())?.to_digit(radix);
    let digits = chars.slice(prefix_len..chars.len()).units().map(value_of);
    if (prefix_len > 0 && digits.len() == 0) || digits.clone().any(|digit| digit.is_none()) {
        return Ok(None);
    }
    let count = digits.clone().skip_while(|&digit| digit == Some(0)).count();
    let append = |high: i128, digit: Option<u32>| high.checked_mul(radix.into())?.checked_add(digit?.into());
    let small = digits.into_iter().try_fold(0, append);
    if let Some(magnitude) = small {
        return BigInt::from_i128(cx, if is_negative { -magnitude } else { magnitude }).map(Some);
    }
    let least_bits = (count as u64 - 1) * u64::from(radix.ilog2());
    check_size(cx, least_bits)?;
    Cost::text(least_bits, radix).pay(cx)?;
    let significant = text.chars(cx).slice(trimmed.end - count..trimmed.end);
    let digits: Vec<u8> = significant.units().filter_map(value_of).map(|digit| digit as u8).collect();
    let magnitude = from_digits(&digits, radix);
    large::store(cx, &if is_negative { -magnitude } else { magnitude }).map(Some)
}

/// num-bigint reads decimal digits in quadratic time, so a long run is read as two halves. The size
/// limit keeps this to a few levels.
fn from_digits(digits: &[u8], radix: u32) -> Large {
    if radix.is_power_of_two() || digits.len() <= 20_000 {
        return Large::from_radix_be(Sign::Plus, digits, radix).expect("the digits were checked");
    }
    let (high, low) = digits.split_at(digits.len() / 2);
    from_digits(high, radix) * &Large::from(radix).pow(low.len() as u32) + &from_digits(low, radix)
}
