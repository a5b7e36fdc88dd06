//! BigInts to text and back.

use ferrite_js_arena::{Job, JobVec};
use ferrite_js_vm::{BigInt, Chars, JsString, Result, Scope};

use super::cost::Cost;
use super::large::Large;
use super::radix::Radix;
use super::{bit_length, check_size, to_i128};

const DIGITS: &[u8; 36] = b"0123456789abcdefghijklmnopqrstuvwxyz";

/// BigInt::toString.
pub fn to_string<'s>(cx: &mut Scope<'s>, bigint: BigInt<'_>, radix: u32) -> Result<JsString<'s>> {
    let Some(small) = to_i128(cx, bigint) else { return large_to_string(cx, bigint, radix) };
    let (mut text, mut start, mut rest) = ([b'-'; 128], 128, small.unsigned_abs());
    while start == text.len() || rest != 0 {
        start -= 1;
        text[start] = DIGITS[(rest % u128::from(radix)) as usize];
        rest /= u128::from(radix);
    }
    JsString::from_chars(cx, Chars::Latin1(&text[start - usize::from(small < 0)..]))
}

fn large_to_string<'s>(cx: &mut Scope<'s>, bigint: BigInt<'_>, radix: u32) -> Result<JsString<'s>> {
    let bits = bit_length(bigint.digits(cx));
    Cost::text(bits, radix).pay(cx)?;
    // It is a digit or two more than is needed, which leaves room for the sign.
    let len = (bits as f64 / libm::log2(radix.into())) as usize + 3;
    cx.run_job(|cx, job| {
        let (scratch, mut text) = (job.allocator(), JobVec::new(job.allocator()));
        text.resize(len, 0)?;
        Radix::new(scratch, radix, len)?.write(Large::load(cx, scratch, bigint)?, &mut text)?;
        let zero_count = text.iter().take_while(|&&digit| digit == 0).count();
        text.iter_mut().for_each(|digit| *digit = DIGITS[usize::from(*digit)]);
        text[zero_count - 1] = b'-';
        let start = zero_count - usize::from(bigint.is_negative(cx));
        Ok(JsString::from_chars(cx, Chars::Latin1(&text[start..])))
    })?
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
    let parsed = Cost::text(least_bits, radix).compute(cx, |vm, scratch| {
        let (significant, mut digits) =
            (text.chars(vm).slice(trimmed.end - count..trimmed.end), JobVec::new(scratch));
        digits.reserve(count)?;
        significant.units().filter_map(value_of).try_for_each(|digit| digits.push(digit as u8))?;
        Ok(Large { is_negative, ..Radix::new(scratch, radix, count)?.read(&digits)? })
    });
    parsed.map(Some)
}
