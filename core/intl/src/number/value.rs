//! The specification's "Intl mathematical value": a number, a BigInt or a numeric string, with all its digits.

use alloc::string::String;

use ferrite_js_vm::{Hint, Result, Scope, Value, global_heap, range_error};
use fixed_decimal::{Decimal, FloatPrecision, Sign};

/// The longest BigInt or numeric string. It keeps every magnitude within `Decimal`'s sixteen bits.
const MAX_DIGITS: usize = 10_000;
/// What the parts of a number take of the global heap, in the few copies that formatting makes.
const BYTES_PER_DIGIT: usize = 256;

#[derive(Clone)]
pub enum Number {
    NaN,
    Infinite { is_negative: bool },
    Finite(Decimal),
}

impl From<f64> for Number {
    fn from(number: f64) -> Self {
        match Decimal::try_from_f64(number, FloatPrecision::RoundTrip) {
            Ok(decimal) => Self::Finite(decimal),
            Err(_) if number.is_nan() => Self::NaN,
            Err(_) => Self::Infinite { is_negative: number < 0.0 },
        }
    }
}

impl Number {
    /// ToIntlMathematicalValue.
    pub fn of(cx: &mut Scope<'_>, value: Value<'_>) -> Result<Self> {
        let primitive = value.to_primitive(cx, Hint::Number)?;
        if let Some(integer) = primitive.as_int() {
            return Ok(Self::Finite(integer.into()));
        }
        if primitive.as_bigint().is_none() {
            // A string that is out of a double's range counts as zero or as infinite.
            let nearest = primitive.to_number(cx)?;
            if primitive.as_string().is_none() || !nearest.is_finite() || nearest == 0.0 {
                return Ok(nearest.into());
            }
        }
        let mut text = digits_of(cx, primitive)?;
        if text.get(..2).is_some_and(|prefix| matches!(prefix, "0x" | "0X" | "0o" | "0O" | "0b" | "0B")) {
            let bigint = primitive.to_bigint(cx)?;
            text = digits_of(cx, bigint.into())?;
        }
        parse(&text).map(Self::Finite).ok_or_else(|| range_error!(cx, "the number is too long to format"))
    }

    pub fn is_negative(&self) -> bool {
        match self {
            Self::NaN => false,
            Self::Infinite { is_negative } => *is_negative,
            Self::Finite(decimal) => decimal.sign == Sign::Negative,
        }
    }
}

fn digits_of(cx: &mut Scope<'_>, primitive: Value<'_>) -> Result<String> {
    let string = primitive.to_flat_string(cx)?;
    let chars = string.chars(cx);
    let trimmed = chars.slice(chars.trimmed_range());
    if trimmed.len() > MAX_DIGITS {
        return Err(range_error!(cx, "Intl formats no number of over {MAX_DIGITS} digits"));
    }
    cx.or_out_of_memory(global_heap::probe(trimmed.len() * BYTES_PER_DIGIT).and_then(|()| trimmed.to_utf8()))
}

/// The text is a valid decimal literal, which `Decimal` takes only with digits on both sides of its point.
fn parse(text: &str) -> Option<Decimal> {
    let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let unsigned = mantissa.trim_start_matches(['+', '-']);
    let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
    let mut decimal: Decimal = alloc::format!("0{whole}.{fraction}0").parse().ok()?;
    decimal.absolute.trim_start();
    decimal.absolute.trim_end();
    decimal.absolute.multiply_pow10(exponent.parse().ok()?);
    Some(decimal.with_sign(if text.starts_with('-') { Sign::Negative } else { Sign::None }))
}
