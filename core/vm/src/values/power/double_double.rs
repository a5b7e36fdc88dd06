//! Numbers with about 104 bits of precision, as the sum of two doubles. Only the four basic operations
//! of IEEE 754 are used, so the bits are the same on every target, and at compile time.

/// `high` is the sum, rounded.
#[derive(Clone, Copy)]
pub(super) struct DoubleDouble {
    pub high: f64,
    pub low: f64,
}

/// Splits a double into two halves, whose products with other halves are exact (Veltkamp).
#[cfg_attr(not(feature = "compact"), inline(always))]
const fn halves(value: f64) -> (f64, f64) {
    let scaled = value * ((1 << 27) + 1) as f64;
    let high = scaled - (scaled - value);
    (high, value - high)
}

impl DoubleDouble {
    pub const fn of(value: f64) -> Self {
        Self { high: value, low: 0.0 }
    }

    /// The exact sum (Knuth).
    #[cfg_attr(not(feature = "compact"), inline(always))]
    pub const fn sum(left: f64, right: f64) -> Self {
        let high = left + right;
        let right_part = high - left;
        Self { high, low: (left - (high - right_part)) + (right - right_part) }
    }

    /// The exact sum, if `small` is no greater in magnitude than `large`.
    #[cfg_attr(not(feature = "compact"), inline(always))]
    pub const fn ordered_sum(large: f64, small: f64) -> Self {
        let high = large + small;
        Self { high, low: small - (high - large) }
    }

    /// The exact product, if nothing overflows or underflows (Dekker).
    #[cfg_attr(not(feature = "compact"), inline(always))]
    pub const fn product(left: f64, right: f64) -> Self {
        let (high, (left_high, left_low), (right_high, right_low)) =
            (left * right, halves(left), halves(right));
        let low = left_high * right_high - high + left_high * right_low + left_low * right_high;
        Self { high, low: low + left_low * right_low }
    }

    pub const fn plus(self, other: Self) -> Self {
        let sum = Self::sum(self.high, other.high);
        Self::ordered_sum(sum.high, sum.low + self.low + other.low)
    }

    pub const fn times(self, other: Self) -> Self {
        let product = Self::product(self.high, other.high);
        Self::ordered_sum(product.high, product.low + self.high * other.low + self.low * other.high)
    }

    pub const fn over(self, divisor: Self) -> Self {
        let estimate = self.high / divisor.high;
        let rest = self.plus(divisor.times(Self::of(-estimate)));
        Self::ordered_sum(estimate, rest.high / divisor.high)
    }
}
