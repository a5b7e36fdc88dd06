//! `**` and `Math.exp`. People compare their results with literals: `10 ** -5` with `1e-5`, and
//! `Math.exp(1)` with `Math.E`. So both work to about 68 bits and round once, which gives the nearest
//! double for all but about one argument in 30,000, and its neighbour for those.

mod double_double;
mod tables;

use double_double::DoubleDouble;
use tables::{FIRST_STEP, LN_2, LOGARITHMS, POWERS_OF_TWO, STEPS};

const MANTISSA_BITS: u32 = 52;
const EXPONENT_BIAS: i32 = 1023;
const MIN_EXPONENT: i32 = -1022;

/// ln 2, with 18 spare bits in the first part so that its products with exponents and steps are exact.
const LN_2_HEAD: f64 = f64::from_bits(LN_2.high.to_bits() >> 18 << 18);
const LN_2_TAIL: f64 = (LN_2.high - LN_2_HEAD) + LN_2.low;

/// Past this in magnitude, e^x is infinite or zero.
const MAX_LOGARITHM: f64 = 746.0;

/// For an exponent in the normal range.
fn two_to_the(exponent: i32) -> f64 {
    f64::from_bits(((exponent + EXPONENT_BIAS) as u64) << MANTISSA_BITS)
}

/// A positive, finite number as an odd integer and a power of two.
fn odd_part(number: f64) -> (u64, i32) {
    let (field, fraction) =
        (number.to_bits() >> MANTISSA_BITS, number.to_bits() & ((1 << MANTISSA_BITS) - 1));
    let mantissa = fraction | u64::from(field != 0) << MANTISSA_BITS;
    let exponent = field.max(1) as i32 - EXPONENT_BIAS - MANTISSA_BITS as i32;
    (mantissa >> mantissa.trailing_zeros(), exponent + mantissa.trailing_zeros() as i32)
}

/// Number::exponentiate.
pub fn power(base: f64, exponent: f64) -> f64 {
    if exponent == 2.0 {
        return base * base;
    } else if exponent == 0.0 {
        return 1.0;
    } else if base.is_nan() || exponent.is_nan() || (base.abs() == 1.0 && exponent.is_infinite()) {
        return f64::NAN;
    }
    // The cast saturates, and every double that large is even.
    let whole = Some(exponent as i64).filter(|&whole| whole as f64 == exponent && whole != i64::MAX);
    let is_fraction = whole.is_none() && exponent.abs() < two_to_the(MANTISSA_BITS as i32);
    let magnitude = match base.abs() {
        1.0 if !is_fraction || base > 0.0 => 1.0,
        size if size == 0.0 || size.is_infinite() || exponent.abs() >= two_to_the(64) => {
            if (size > 1.0) == (exponent > 0.0) { f64::INFINITY } else { 0.0 }
        }
        _ if base < 0.0 && is_fraction => return f64::NAN,
        size if exponent == 0.5 => libm::sqrt(size),
        size => {
            whole.and_then(|whole| exact_power(size, whole)).unwrap_or_else(|| rounded_power(size, exponent))
        }
    };
    if base.is_sign_negative() && whole.is_some_and(|whole| whole % 2 != 0) { -magnitude } else { magnitude }
}

/// The power, if integers can hold it. Only such a power can lie exactly between two doubles, as 10^23 does.
fn exact_power(base: f64, exponent: i64) -> Option<f64> {
    let ((odd, scale), count) = (odd_part(base), i32::from(i16::try_from(exponent).ok()?));
    let odd_power = if odd == 1 { 1 } else { odd.checked_pow(count.try_into().ok()?)? };
    let result = libm::scalbn(odd_power as f64, scale * count);
    // A subnormal result would be rounded twice.
    (result >= f64::MIN_POSITIVE || odd_power >> f64::MANTISSA_DIGITS == 0).then_some(result)
}

fn rounded_power(base: f64, exponent: f64) -> f64 {
    let logarithm = ln(base);
    let product = DoubleDouble::product(exponent, logarithm.high);
    exp_of_sum(product.high, product.low + exponent * logarithm.low)
}

/// `Math.exp`.
pub fn exp(x: f64) -> f64 {
    if x.is_nan() { x } else { exp_of_sum(x, 0.0) }
}

/// For a positive, finite `x`. With x = 2^k · step · (1 + r), it is k ln 2 + ln step + ln(1 + r).
fn ln(x: f64) -> DoubleDouble {
    let (x, scaled_by) = if x < f64::MIN_POSITIVE { (x * two_to_the(64), 64) } else { (x, 0) };
    let exponent = x.to_bits().wrapping_sub(0.75f64.to_bits()).cast_signed() >> MANTISSA_BITS;
    let reduced = f64::from_bits(x.to_bits().wrapping_sub((exponent << MANTISSA_BITS).cast_unsigned()));
    let (reciprocal, ln_step) = LOGARITHMS[(reduced * STEPS as f64 + 0.5) as usize - FIRST_STEP];
    let ratio = DoubleDouble::product(reduced, reciprocal);
    let DoubleDouble { high: r, low: r_low } = DoubleDouble::sum(ratio.high - 1.0, ratio.low);

    // ln(1 + r) = r - r^2/2 + r^3 (1/3 - r/4 + ...), where |r| < 2^-7.5.
    let square = DoubleDouble::product(r, r);
    let r2 = square.high;
    let series = (1.0 / 3.0 - r / 4.0)
        + r2 * ((1.0 / 5.0 - r * (1.0 / 6.0))
            + r2 * ((1.0 / 7.0 - r / 8.0) + r2 * (1.0 / 9.0 - r * (1.0 / 10.0))));
    let k = (exponent - scaled_by) as f64;
    let coarse = DoubleDouble::sum(k * LN_2_HEAD, ln_step.high);
    let fine = DoubleDouble::ordered_sum(r, -0.5 * r2);
    let total = DoubleDouble::sum(coarse.high, fine.high);
    let errors = k * LN_2_TAIL + ln_step.low + coarse.low + fine.low + total.low;
    let rest = errors + (r_low - r * r_low - 0.5 * square.low) + r * r2 * series;
    DoubleDouble::ordered_sum(total.high, rest)
}

/// e^(x + x_low), for a far smaller `x_low`. With x = (n / STEPS) ln 2 + r, it is 2^(n / STEPS) · e^r.
#[inline]
fn exp_of_sum(x: f64, x_low: f64) -> f64 {
    /// Adding this rounds to a whole number.
    const ROUNDER: f64 = (3u64 << 51) as f64;
    const STEP_COUNT: f64 = STEPS as f64;
    if x.abs() > MAX_LOGARITHM {
        return if x > 0.0 { f64::INFINITY } else { 0.0 };
    }
    let rounded = x * (STEP_COUNT / LN_2.high) + ROUNDER;
    let (steps, n) = (rounded.to_bits() as i32, rounded - ROUNDER);
    let DoubleDouble { high: r, low: r_low } =
        DoubleDouble::sum(x - n * (LN_2_HEAD / STEP_COUNT), x_low - n * (LN_2_TAIL / STEP_COUNT));

    // e^r = 1 + r + r^2 (1/2 + r/6 + ...), where |r| < 2^-8.5.
    let r2 = r * r;
    let series = (0.5 + r * (1.0 / 6.0)) + r2 * ((1.0 / 24.0 + r * (1.0 / 120.0)) + r2 * (1.0 / 720.0));
    let step = POWERS_OF_TWO[steps.rem_euclid(STEPS as i32) as usize];
    let linear = DoubleDouble::product(step.high, r);
    let head = DoubleDouble::ordered_sum(step.high, linear.high);
    let rest = (head.low + linear.low + step.low + step.low * r) + step.high * (r_low + r2 * series);
    match steps.div_euclid(STEPS as i32) {
        exponent @ -1021..=1023 => (head.high + rest) * two_to_the(exponent),
        exponent => scale_to_extreme(DoubleDouble::ordered_sum(head.high, rest), exponent),
    }
}

/// `value` · 2^`exponent`, where that may overflow or be subnormal.
#[cold]
fn scale_to_extreme(value: DoubleDouble, exponent: i32) -> f64 {
    let result = libm::scalbn(value.high, exponent);
    if result > f64::MIN_POSITIVE {
        return result;
    }
    // Numbers from 1 to 2 are spaced as subnormals are, in these units. So adding one rounds in the right place.
    let scale = two_to_the(exponent - MIN_EXPONENT);
    let shifted = DoubleDouble::sum(1.0, value.high * scale);
    (shifted.high + (shifted.low + value.low * scale) - 1.0) * f64::MIN_POSITIVE
}
