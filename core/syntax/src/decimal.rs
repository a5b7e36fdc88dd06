//! Decimal text to the nearest double. The standard parser has 14 KiB of tables and code, so a compact
//! build does long arithmetic on the digits instead.

/// No more digits than these can decide a rounding; of the rest it matters only whether all are zeros.
const MAX_DIGITS: usize = 800;
/// The most bits of one shift, which keep its carry within 32 bits.
const MAX_SHIFT: i32 = 27;
/// The most digits that such a carry adds.
const MAX_CARRY_DIGITS: usize = 9;

/// The value of an optional sign, digits with an optional point, and an optional exponent.
/// `text` has no letter but the exponent's.
pub fn parse_decimal(text: &[u8]) -> Option<f64> {
    if cfg!(feature = "compact") {
        parse_decimal_units(&mut text.iter().copied())
    } else {
        str::from_utf8(text).ok()?.parse().ok()
    }
}

fn digit(byte: u8) -> Option<u8> {
    byte.is_ascii_digit().then(|| byte - b'0')
}

/// Takes an optional sign, and says whether it is a minus.
fn take_sign(next: &mut Option<u8>, text: &mut dyn Iterator<Item = u8>) -> bool {
    let is_negative = *next == Some(b'-');
    if is_negative || *next == Some(b'+') {
        *next = text.next();
    }
    is_negative
}

/// As [`parse_decimal`], for text that is not in a slice. It is always by long arithmetic.
pub fn parse_decimal_units(text: &mut dyn Iterator<Item = u8>) -> Option<f64> {
    let mut decimal = Decimal { digits: [0; MAX_DIGITS + MAX_CARRY_DIGITS], len: 0, point: 0, is_cut: false };
    let (mut next, mut has_point, mut has_digit) = (text.next(), false, false);
    let is_negative = take_sign(&mut next, text);
    while let Some(byte) = next.filter(|&byte| byte | 0x20 != b'e') {
        if byte != b'.' || core::mem::replace(&mut has_point, true) {
            has_digit = true;
            decimal.point += i32::from(!has_point);
            decimal.push(digit(byte)?);
        }
        next = text.next();
    }
    if next.is_some() {
        next = text.next();
        let (is_negative, mut exponent) = (take_sign(&mut next, text), 0i32);
        has_digit &= next.is_some();
        while let Some(byte) = next {
            exponent = exponent.saturating_mul(10).saturating_add(digit(byte)?.into());
            next = text.next();
        }
        decimal.point = decimal.point.saturating_add(if is_negative { -exponent } else { exponent });
    }
    let bits = decimal.short_value().map_or_else(|| decimal.nearest_bits(), f64::to_bits);
    has_digit.then_some(f64::from_bits(bits | u64::from(is_negative) << 63))
}

/// `0.digits × 10^point`, whose first digit is not zero.
struct Decimal {
    digits: [u8; MAX_DIGITS + MAX_CARRY_DIGITS],
    len: usize,
    point: i32,
    /// Whether a digit other than zero has been dropped from the end.
    is_cut: bool,
}

impl Decimal {
    fn push(&mut self, digit: u8) {
        if self.len == 0 && digit == 0 {
            self.point -= 1;
        } else if self.len < MAX_DIGITS {
            self.digits[self.len] = digit;
            self.len += 1;
        } else {
            self.is_cut |= digit != 0;
        }
    }

    fn at(&self, index: usize) -> u8 {
        self.digits[..self.len].get(index).copied().unwrap_or(0)
    }

    /// Divides by `2^bits`. Digits are written no later than where they were read.
    fn shift_right(&mut self, bits: i32) {
        let (len, mut rest, mut index) = (core::mem::take(&mut self.len), 0u32, 0);
        while index < len || rest != 0 {
            rest = rest * 10 + if index < len { u32::from(self.digits[index]) } else { 0 };
            self.push((rest >> bits) as u8);
            rest &= (1 << bits) - 1;
            index += 1;
        }
    }

    /// Multiplies by `2^bits`.
    fn shift_left(&mut self, bits: i32) {
        let (len, mut carry) = (self.len + MAX_CARRY_DIGITS, 0);
        for index in (0..len).rev() {
            carry += u32::from(self.at(index.wrapping_sub(MAX_CARRY_DIGITS))) << bits;
            self.digits[index] = (carry % 10) as u8;
            carry /= 10;
        }
        (self.len, self.point) = (0, self.point + MAX_CARRY_DIGITS as i32);
        (0..len).for_each(|index| self.push(self.digits[index]));
    }

    /// Where the digits and the power of ten are both exact as doubles, one division rounds correctly.
    fn short_value(&self) -> Option<f64> {
        if self.len > 15 || !(0..=18).contains(&(self.len as i32).saturating_sub(self.point)) {
            return None;
        }
        let digits = self.digits[..self.len].iter().fold(0, |digits, &digit| digits * 10 + u64::from(digit));
        let scale = (self.point..self.len as i32).fold(1u64, |scale, _| scale * 10);
        Some(if scale == 1 { digits as f64 } else { digits as f64 / scale as f64 })
    }

    fn nearest_bits(&mut self) -> u64 {
        const INFINITY: u64 = f64::INFINITY.to_bits();
        if self.len == 0 || self.point < -330 {
            return 0;
        } else if self.point > 310 {
            return INFINITY;
        }
        // Scale into 0.5..1. Three bits are less than a digit, so no step overshoots.
        let mut exponent = 0;
        while self.point != 0 || self.at(0) < 5 {
            let bits = (3 * self.point.abs()).clamp(1, MAX_SHIFT);
            if self.point > 0 {
                self.shift_right(bits);
                exponent += bits;
            } else {
                self.shift_left(bits);
                exponent -= bits;
            }
        }
        while exponent < f64::MIN_EXP {
            self.shift_right(1);
            exponent += 1;
        }
        self.shift_left(MAX_SHIFT);
        self.shift_left(f64::MANTISSA_DIGITS as i32 - MAX_SHIFT);
        let Ok(point) = usize::try_from(self.point) else { return 0 };
        let mantissa = (0..point).fold(0, |mantissa, index| mantissa * 10 + u64::from(self.at(index)));
        let breaks_tie =
            self.is_cut || mantissa % 2 == 1 || (point + 1..self.len).any(|index| self.at(index) != 0);
        let rounds_up = self.at(point) + u8::from(breaks_tie) > 5;
        // The mantissa's leading bit, and any carry from rounding, add to the exponent's field.
        ((((exponent - f64::MIN_EXP) as u64) << 52) + mantissa + u64::from(rounds_up)).min(INFINITY)
    }
}

#[test]
fn long_arithmetic_agrees_with_the_standard_parser() {
    extern crate std;
    use std::format;

    let check = |text: &str| {
        let expected = text.parse().ok().map(f64::to_bits);
        assert_eq!(parse_decimal_units(&mut text.bytes()).map(f64::to_bits), expected, "{text}");
    };
    let malformed = " . + e5 1e 1e+ 1.2.3 1e2e3 1e1.5 --1 1-";
    let edges = "-0 0e999 .5 5. +1E+2 1e99999999999 1e-99999999999 2.4703282292062327e-324 2.4703282292062328e-324 \
                 1.7976931348623158e308 1.7976931348623159e308 2.2250738585072011e-308 9007199254740993";
    malformed.split(' ').chain(edges.split(' ')).for_each(check);
    let mut bits = 1u64;
    for round in 0..3000 {
        bits = bits.wrapping_mul(0x5851_F42D_4C95_7F2D).wrapping_add(1);
        let number = f64::from_bits((bits >> if round % 8 == 0 { 12 } else { 1 }).min(f64::MAX.to_bits()));
        check(&format!("{number:e}"));
        check(&format!("{number:.*e}", round % 900));
        let tie = (bits >> 10 | 1 << 53 | 1) << (round % 10);
        check(&format!("{tie}"));
        check(&format!("{tie}.{:0>1$}", 1, round % 1000));
    }
}
