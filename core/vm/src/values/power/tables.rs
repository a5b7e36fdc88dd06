//! The tables of logarithms and of powers of two. The compiler sums their series.

use super::double_double::DoubleDouble;

/// Both tables have this many entries for each unit of their argument.
pub(super) const STEPS: usize = 128;
/// The table of logarithms covers 0.75 to 1.5.
pub(super) const FIRST_STEP: usize = STEPS * 3 / 4;

pub(super) const LN_2: DoubleDouble = ln(2.0);

/// For each step: a double near its reciprocal, and the logarithm of what that is exactly the reciprocal of.
pub(super) static LOGARITHMS: [(f64, DoubleDouble); FIRST_STEP + 1] = {
    let mut table = [(0.0, DoubleDouble::of(0.0)); FIRST_STEP + 1];
    let mut index = 0;
    while index < table.len() {
        let reciprocal = STEPS as f64 / (FIRST_STEP + index) as f64;
        table[index] = (reciprocal, ln(reciprocal).times(DoubleDouble::of(-1.0)));
        index += 1;
    }
    table
};

/// 2^(index / STEPS).
pub(super) static POWERS_OF_TWO: [DoubleDouble; STEPS] = {
    let mut table = [DoubleDouble::of(0.0); STEPS];
    let mut index = 0;
    while index < table.len() {
        table[index] = exp(LN_2.times(DoubleDouble::of(index as f64 / STEPS as f64)));
        index += 1;
    }
    table
};

/// Enough for full precision, with arguments from 0.5 to 2 and from 0 to 1.
const TERMS: u32 = 36;

/// ln(x) = 2 (s + s^3/3 + s^5/5 + ...), where s = (x - 1) / (x + 1).
const fn ln(x: f64) -> DoubleDouble {
    let ratio = DoubleDouble::sum(x, -1.0).over(DoubleDouble::sum(x, 1.0));
    let (mut series, mut term) = (DoubleDouble::of(0.0), TERMS);
    while term > 0 {
        let coefficient = DoubleDouble::of(2.0).over(DoubleDouble::of((2 * term - 1) as f64));
        series = coefficient.plus(series.times(ratio).times(ratio));
        term -= 1;
    }
    series.times(ratio)
}

/// e^x = 1 + x (1 + x/2 (1 + x/3 (...))).
const fn exp(x: DoubleDouble) -> DoubleDouble {
    let (mut series, mut term) = (DoubleDouble::of(1.0), TERMS);
    while term > 0 {
        series = DoubleDouble::of(1.0).plus(series.times(x).over(DoubleDouble::of(term as f64)));
        term -= 1;
    }
    series
}
