//! Numeric literals: finding their ends, and their values.

use super::{Lexed, Lexer, is_identifier_start, malformed};
use crate::token::{Token, TokenKind};
use crate::wtf8;

fn prefix_radix(text: &[u8]) -> Option<u32> {
    match text {
        [b'0', b'x' | b'X', ..] => Some(16),
        [b'0', b'o' | b'O', ..] => Some(8),
        [b'0', b'b' | b'B', ..] => Some(2),
        _ => None,
    }
}

fn is_legacy_octal(text: &[u8]) -> bool {
    matches!(text, [b'0', _, ..]) && text.iter().all(|digit| matches!(digit, b'0'..=b'7'))
}

impl Lexer<'_> {
    pub(super) fn number(&mut self, token: &mut Token) -> Lexed<TokenKind> {
        let start = self.position;
        let may_be_bigint = if let Some(radix) = prefix_radix(self.rest()) {
            self.position += 2;
            self.required_digits(radix)?;
            true
        } else if let [b'0', b'0'..=b'9' | b'_', ..] = self.rest() {
            token.legacy_octal = true;
            self.skip_while(|byte| byte.is_ascii_digit());
            if !is_legacy_octal(&self.source[start..self.position]) {
                self.fraction_and_exponent()?;
            }
            false
        } else {
            self.digits(10)?;
            !self.fraction_and_exponent()?
        };
        let is_bigint = may_be_bigint && self.byte(0) == b'n';
        self.position += usize::from(is_bigint);
        let next = self.byte(0);
        if next.is_ascii_digit() || next == b'\\' || is_identifier_start(wtf8::decode(self.rest()).0) {
            return malformed(self.position, "a number cannot be followed directly by '{}'");
        }
        Ok(if is_bigint { TokenKind::BigInt } else { TokenKind::Number })
    }

    /// Says whether there was a fraction or an exponent.
    fn fraction_and_exponent(&mut self) -> Lexed<bool> {
        let start = self.position;
        if self.byte(0) == b'.' {
            self.position += 1;
            self.digits(10)?;
        }
        if matches!(self.byte(0), b'e' | b'E') {
            self.position += if matches!(self.byte(1), b'+' | b'-') { 2 } else { 1 };
            self.required_digits(10)?;
        }
        Ok(self.position != start)
    }

    fn required_digits(&mut self, radix: u32) -> Lexed<()> {
        if !char::from(self.byte(0)).is_digit(radix) {
            return malformed(self.position, "missing digits in a number");
        }
        self.digits(radix)
    }

    fn digits(&mut self, radix: u32) -> Lexed<()> {
        let start = self.position;
        loop {
            self.skip_while(|byte| char::from(byte).is_digit(radix));
            if self.byte(0) != b'_' {
                return Ok(());
            }
            if self.position == start || !char::from(self.byte(1)).is_digit(radix) {
                return malformed(self.position, "a numeric separator must stand between two digits");
            }
            self.position += 1;
        }
    }
}

/// The value of a checked Number literal from which the separators have been removed.
pub(crate) fn value(text: &[u8]) -> f64 {
    if let Some(radix) = prefix_radix(text) {
        return power_of_two_radix_value(&text[2..], radix);
    }
    if is_legacy_octal(text) {
        return power_of_two_radix_value(text, 8);
    }
    if text.len() <= 9 && text.iter().all(u8::is_ascii_digit) {
        return text.iter().fold(0u32, |value, digit| value * 10 + u32::from(digit - b'0')).into();
    }
    crate::parse_decimal(text).unwrap_or(f64::NAN)
}

/// Rounds once: digits that do not fit in 64 bits leave only their scale and a sticky bit.
fn power_of_two_radix_value(digits: &[u8], radix: u32) -> f64 {
    let (mut significand, mut scale) = (0u64, 1.0);
    for digit in digits.iter().filter_map(|&digit| char::from(digit).to_digit(radix)) {
        if significand.leading_zeros() >= radix.ilog2() {
            significand = significand * u64::from(radix) + u64::from(digit);
        } else {
            significand |= u64::from(digit != 0);
            scale *= f64::from(radix);
        }
    }
    significand as f64 * scale
}
