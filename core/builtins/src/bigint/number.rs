//! BigInts beside numbers: converting and comparing, exactly and with no allocation.

use core::cmp::Ordering;

use ferrite_js_vm::{BigInt, Result, Scope, Value, Vm, range_error};

/// Enough digits for any double, and for the top digit of its mantissa to spill over.
const DOUBLE_DIGITS: usize = 33;

/// The magnitude of a finite number's whole part.
fn whole_digits(number: f64) -> heapless::Vec<u32, DOUBLE_DIGITS> {
    let mantissa = u128::from(number.to_bits() & ((1 << 52) - 1) | 1 << 52);
    let exponent = (number.to_bits() >> 52 & 0x7FF) as i32 - 1075;
    let (zeros, mut rest) = match u32::try_from(exponent) {
        Ok(exponent) => (exponent / 32, mantissa << (exponent % 32)),
        Err(_) => (0, mantissa.unbounded_shr(exponent.unsigned_abs())),
    };
    let significant = core::iter::from_fn(|| {
        let digit = (rest != 0).then_some(rest as u32);
        rest >>= 32;
        digit
    });
    core::iter::repeat_n(0, zeros as usize).chain(significant).collect()
}

/// NumberToBigInt.
pub fn from_number<'s>(cx: &mut Scope<'s>, number: f64) -> Result<BigInt<'s>> {
    if f64::from(number as i32) == number {
        return BigInt::from_i128(cx, (number as i32).into());
    } else if !number.is_finite() || libm::trunc(number) != number {
        let shown = Value::number(number);
        return Err(range_error!(cx, "cannot convert {} to a BigInt: it is not an integer", shown.show(cx)));
    }
    BigInt::new(cx, number < 0.0, &whole_digits(number))
}

/// Compares with a BigInt or a number; `None` for NaN.
pub fn compare(vm: &Vm, left: BigInt<'_>, right: Value<'_>) -> Option<Ordering> {
    let digits = left.digits(vm);
    let against = |other: &[u32]| {
        digits.len().cmp(&other.len()).then_with(|| digits.iter().rev().cmp(other.iter().rev()))
    };
    vm.spend_later(digits.len() as u32 / 16);
    let (is_right_negative, by_magnitude) = match (right.as_bigint(), right.as_number()) {
        (Some(right), _) => (right.is_negative(vm), against(right.digits(vm))),
        (_, Some(number)) if number.is_infinite() => (number < 0.0, Ordering::Less),
        (_, Some(number)) if number.is_finite() => {
            let by_fraction = if libm::trunc(number) == number { Ordering::Equal } else { Ordering::Less };
            (number < 0.0, against(&whole_digits(number)).then(by_fraction))
        }
        _ => return None,
    };
    let by_sign = is_right_negative.cmp(&left.is_negative(vm));
    Some(by_sign.then(if is_right_negative { by_magnitude.reverse() } else { by_magnitude }))
}
