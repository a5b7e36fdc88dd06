//! The digits of a double in any radix, by exact long division (Steele and White's method).
//!
//! `core::fmt` does not serve: it knows only base ten, and rounds ties to even where JavaScript
//! rounds them up.

mod natural;

use core::cmp::Ordering;

use self::natural::Natural;

/// The least subnormal is two to this power.
pub const LEAST_EXPONENT: i32 = -1074;

/// The integers for which a finite number's magnitude is `mantissa × 2^exponent`.
pub fn decompose(number: f64) -> (u64, i32) {
    let fraction = number.to_bits() & ((1 << 52) - 1);
    match (number.abs().to_bits() >> 52) as i32 {
        0 => (fraction, LEAST_EXPONENT),
        biased => (fraction | 1 << 52, biased - 1 + LEAST_EXPONENT),
    }
}

/// `toFixed` needs the most: 21 digits before the point and 100 after it.
const MAX_DIGITS: usize = 121;

/// A magnitude of `0.digits × radix^point`. Digits past the stored ones are zeros.
#[derive(Clone)]
pub struct Digits {
    values: heapless::Vec<u8, MAX_DIGITS>,
    pub point: i32,
}

/// Where to stop and round.
#[derive(Clone, Copy)]
pub enum Precision {
    Significant(u8),
    AfterPoint(u8),
}

impl Precision {
    /// How many decimal digits of `number` follow the point, where that is quick to tell. It is negative if some before
    /// the point are dropped.
    fn fraction_len(self, number: f64) -> Option<i32> {
        match self {
            Self::AfterPoint(count) => Some(count.into()),
            // The double 0.1 is the least that is not below a tenth.
            Self::Significant(count) if (0.1..1e15).contains(&number.abs()) => Some(
                i32::from(count) - (number.abs() as u64).checked_ilog10().map_or(0, |log| log as i32 + 1),
            ),
            Self::Significant(_) => None,
        }
    }
}

/// The part of a number that is not yet digits, as the fraction `rest / scale` of the last digit.
struct Division {
    rest: Natural,
    scale: Natural,
    /// Half of the gap to the next double up, over the same scale.
    margin: Natural,
    radix: u32,
    digits: Digits,
}

impl Division {
    const BLANK: Self = Self {
        rest: Natural::ZERO,
        scale: Natural::ZERO,
        margin: Natural::ZERO,
        radix: 0,
        digits: Digits { values: heapless::Vec::new(), point: 0 },
    };

    /// `number` is finite and not zero. This fills a blank one, because a new one would be on the native stack twice.
    fn start(&mut self, number: f64, radix: u32) {
        let (mantissa, exponent) = decompose(number);
        let (up, down) = (exponent.max(0).unsigned_abs(), exponent.min(0).unsigned_abs());
        self.rest.fill(mantissa, up + 1);
        self.scale.fill(1, down + 1);
        self.margin.fill(1, up);
        self.radix = radix;
        while self.rest >= self.scale {
            self.scale.multiply(radix);
            self.digits.point += 1;
        }
        loop {
            let mut shifted = self.rest.clone();
            shifted.multiply(radix);
            if shifted >= self.scale {
                return;
            }
            self.rest = shifted;
            self.margin.multiply(radix);
            self.digits.point -= 1;
        }
    }

    fn push_digit(&mut self) {
        self.rest.multiply(self.radix);
        let pushed = self.digits.values.push(self.rest.divide(&self.scale));
        debug_assert!(pushed.is_ok());
    }

    fn is_past_half(&self) -> bool {
        self.rest.compare_sum(&self.rest, &self.scale).is_ge()
    }

    fn finish(&self, rounds_up: bool) -> Digits {
        let mut digits = self.digits.clone();
        if rounds_up {
            let kept = digits.values.iter().rposition(|&digit| u32::from(digit) + 1 < self.radix);
            digits.values.truncate(kept.map_or(0, |last| last + 1));
            match digits.values.last_mut() {
                Some(last) => *last += 1,
                None => digits = Digits { values: heapless::Vec::from_array([1]), point: digits.point + 1 },
            }
        }
        digits
    }
}

/// The integer nearest to `|number| × 10^power`, where machine words are enough to find it.
fn scale_to_integer(number: f64, power: i32) -> Option<u64> {
    if power < 0 {
        let divisor = 10u64.checked_pow(power.unsigned_abs())?;
        return (number.abs() as u64).checked_add(divisor / 2).map(|raised| raised / divisor);
    }
    let (mantissa, exponent) = decompose(number);
    let product = u128::from(mantissa) * u128::from(10u64.checked_pow(power.unsigned_abs())?);
    let doubled = product.checked_shr(u32::try_from(-exponent - 1).ok()?)?;
    doubled.div_ceil(2).try_into().ok()
}

impl Digits {
    const ZERO: Self = Self { values: heapless::Vec::new(), point: 1 };

    /// The decimal digits of a finite number, with ties rounded away from zero.
    pub fn rounded(number: f64, precision: Precision) -> Self {
        if number == 0.0 {
            return Self::ZERO;
        }
        if let Some(count) = precision.fraction_len(number)
            && let Some(scaled) = scale_to_integer(number, count)
        {
            return Self::of_scaled(scaled, count);
        }
        let mut division = Division::BLANK;
        division.start(number, 10);
        let count = match precision {
            Precision::Significant(count) => count.into(),
            Precision::AfterPoint(count) => division.digits.point + i32::from(count),
        };
        (0..count).for_each(|_| division.push_digit());
        let rounds_up = count >= 0 && division.is_past_half();
        division.finish(rounds_up)
    }

    fn of_scaled(mut scaled: u64, fraction_len: i32) -> Self {
        let take_last_digit = || (scaled != 0).then_some((scaled % 10) as u8).inspect(|_| scaled /= 10);
        let mut values: heapless::Vec<u8, MAX_DIGITS> = core::iter::from_fn(take_last_digit).collect();
        values.reverse();
        Self { point: values.len() as i32 - fraction_len, values }
    }

    /// The fewest digits that read back as this finite number, and the nearest such.
    pub fn shortest(number: f64, radix: u32) -> Self {
        if number == 0.0 {
            return Self::ZERO;
        }
        let (mantissa, exponent) = decompose(number);
        // Below a power of two, doubles are twice as close together.
        let is_gap_below_narrow = mantissa == 1 << 52 && exponent > LEAST_EXPONENT;
        // Reading rounds ties to even, so an even mantissa owns the ends of its interval.
        let is_within = |order: Ordering| order.is_lt() || (order.is_eq() && mantissa % 2 == 0);
        let mut division = Division::BLANK;
        division.start(number, radix);
        loop {
            division.push_digit();
            division.margin.multiply(radix);
            let Division { rest, scale, margin, .. } = &division;
            let can_round_down = is_within(if is_gap_below_narrow {
                rest.compare_sum(rest, margin)
            } else {
                rest.cmp(margin)
            });
            let can_round_up = is_within(rest.compare_sum(margin, scale).reverse());
            if can_round_down || can_round_up {
                // Of two that are equally near, the even one is taken.
                let is_odd = division.digits.values.last().is_some_and(|digit| digit % 2 == 1);
                let is_up_nearer = rest.compare_sum(rest, scale).then(is_odd.cmp(&false)).is_gt();
                let rounds_up = can_round_up && (!can_round_down || is_up_nearer);
                return division.finish(rounds_up);
            }
        }
    }

    /// Number::toString in base ten, for a finite number.
    #[cfg(any(test, feature = "compact"))]
    pub(crate) fn write_shortest(number: f64, text: &mut impl core::fmt::Write) -> core::fmt::Result {
        let digits = Self::shortest(number, 10);
        let is_positional = (-5..=21).contains(&digits.point);
        let point = if is_positional { digits.point } else { 1 };
        text.write_str(if number < 0.0 { "-" } else { "" })?;
        for index in (point - 1).min(0)..digits.count().max(point) {
            text.write_str(if index == point { "." } else { "" })?;
            text.write_char((b'0' + digits.at(index)).into())?;
        }
        if is_positional { Ok(()) } else { write!(text, "e{:+}", digits.point - 1) }
    }

    pub fn count(&self) -> i32 {
        self.values.len() as i32
    }

    /// The value of a digit; the first significant one has index zero.
    pub fn at(&self, index: i32) -> u8 {
        usize::try_from(index).ok().and_then(|index| self.values.get(index)).copied().unwrap_or(0)
    }
}

#[test]
fn the_shortest_digits_agree_with_ryu() {
    let powers = (-1074..1024).step_by(7).chain(-80..80).map(|exponent| libm::scalbn(1.0, exponent));
    let scattered = (1..3000u64).map(|index| f64::from_bits(index.wrapping_mul(0x9E37_79B9_7F4A_7C15)));
    let edges = [0.0, -0.0, 1e21, 1e20, 1e-6, 1e-7, 1e23, -123.456, f64::MAX];
    for number in powers.chain(scattered).chain(edges).filter(|number| number.is_finite()) {
        let mut text = alloc::string::String::new();
        Digits::write_shortest(number, &mut text).unwrap();
        assert_eq!(text, ryu_js::Buffer::new().format(number));
    }
}
