//! Scientific, engineering and compact notation, each of which takes a power of ten out of a number.

use fixed_decimal::Decimal;
use icu_decimal::provider::{Baked, CompactPatterns, DecimalCompactLongV1, DecimalCompactShortV1};
use icu_locale::DataLocale;
use icu_pattern::{SinglePlaceholder, SinglePlaceholderPattern};
use icu_plurals::{PluralOperands, PluralRules};

use super::digits::Digits;
use crate::data;
use crate::resolved::Resolved;

pub const NOTATIONS: &[&str] = &["standard", "scientific", "engineering", "compact"];

pub enum Notation {
    Standard,
    Scientific,
    Engineering,
    /// Patterns by the least magnitude that each is for.
    Compact(&'static CompactPatterns<'static, SinglePlaceholder>),
}

/// A rounded number, as a significand and a power of ten.
pub struct Scaled {
    pub significand: Decimal,
    pub exponent: i16,
}

impl Notation {
    pub fn from_resolved(resolved: &Resolved, locale: &DataLocale) -> Option<Self> {
        Some(match resolved.get("notation")? {
            "standard" => Self::Standard,
            "scientific" => Self::Scientific,
            "engineering" => Self::Engineering,
            _ if resolved.is("compactDisplay", "long") => {
                Self::Compact(data::load::<DecimalCompactLongV1>(&Baked, "", locale)?.get_static()?)
            }
            _ => Self::Compact(data::load::<DecimalCompactShortV1>(&Baked, "", locale)?.get_static()?),
        })
    }

    fn exponent_for(&self, magnitude: i16) -> i16 {
        match self {
            Self::Standard => 0,
            Self::Scientific => magnitude,
            Self::Engineering => magnitude.div_euclid(3) * 3,
            Self::Compact(patterns) => {
                let entry = patterns.0.iter().take_while(|entry| i16::from(entry.sized) <= magnitude).last();
                entry.map_or(0, |entry| (entry.sized - entry.variable.get_default().0.get()).into())
            }
        }
    }

    /// ComputeExponent, and the rounding that goes with it.
    pub fn scale(&self, number: Decimal, digits: &Digits) -> Scaled {
        if matches!(self, Self::Standard) || number.absolute.is_zero() {
            return Scaled { significand: digits.round(number), exponent: 0 };
        }
        let at = |magnitude| {
            let exponent = self.exponent_for(magnitude);
            let mut significand = number.clone();
            significand.absolute.multiply_pow10(-exponent);
            Scaled { significand: digits.round(significand), exponent }
        };
        let magnitude = number.absolute.nonzero_magnitude_start();
        let scaled = at(magnitude);
        let has_carried = !scaled.significand.absolute.is_zero() && scaled.magnitude() > magnitude;
        if has_carried { at(magnitude + 1) } else { scaled }
    }

    /// The words around a compact significand.
    pub fn pattern(&self, scaled: &Scaled, rules: &PluralRules) -> Option<&'static SinglePlaceholderPattern> {
        let Self::Compact(patterns) = self else { return None };
        let entry =
            patterns.0.iter().take_while(|entry| i16::from(entry.sized) <= scaled.magnitude()).last()?;
        Some(entry.variable.get((&scaled.significand).into(), rules).1)
    }

    /// What chooses the plural form of the whole number.
    pub fn operands(&self, scaled: &Scaled) -> PluralOperands {
        let significand = &scaled.significand.absolute;
        match self {
            Self::Compact(_) => {
                PluralOperands::from_significand_and_exponent(significand, scaled.exponent as u8)
            }
            _ if scaled.exponent == 0 => significand.into(),
            _ => (&significand.clone().multiplied_pow10(scaled.exponent)).into(),
        }
    }
}

impl Scaled {
    fn magnitude(&self) -> i16 {
        self.significand.absolute.nonzero_magnitude_start() + self.exponent
    }
}
