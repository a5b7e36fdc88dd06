//! How many digits a number shows and how it is rounded to them. `PluralRules` has these options too.

use ferrite_js_vm::{Result, Scope, range_error, type_error};
use fixed_decimal::{Decimal, RoundingIncrement, SignedRoundingMode, UnsignedRoundingMode};

use crate::options::{Options, to_bounded};
use crate::resolved::Resolved;

const INCREMENTS: [i16; 15] = [1, 2, 5, 10, 20, 25, 50, 100, 200, 250, 500, 1000, 2000, 2500, 5000];
const MODES: &[&str] =
    &["halfExpand", "ceil", "floor", "expand", "trunc", "halfCeil", "halfFloor", "halfTrunc", "halfEven"];
const PRIORITIES: &[&str] = &["auto", "morePrecision", "lessPrecision"];

/// The least and the most digits.
type Bounds = (i16, i16);

#[derive(Clone)]
pub struct Digits {
    pub least_integer: i16,
    /// There is at least one of these two. With both, the priority chooses.
    pub fraction: Option<Bounds>,
    significant: Option<Bounds>,
    increment: i16,
    pub mode: &'static str,
    priority: &'static str,
    strips_zeros: bool,
}

impl Default for Digits {
    fn default() -> Self {
        Self {
            least_integer: 1,
            fraction: Some((0, 3)),
            significant: None,
            increment: 1,
            mode: MODES[0],
            priority: PRIORITIES[0],
            strips_zeros: false,
        }
    }
}

impl Digits {
    /// SetNumberFormatDigitOptions.
    pub fn read(
        cx: &mut Scope<'_>,
        options: Options<'_>,
        mut defaults: Bounds,
        is_compact: bool,
    ) -> Result<Self> {
        let least_integer = options.number(cx, "minimumIntegerDigits", 1..=21)?.unwrap_or(1);
        let least_fraction = options.value(cx, "minimumFractionDigits")?;
        let most_fraction = options.value(cx, "maximumFractionDigits")?;
        let least_significant = options.value(cx, "minimumSignificantDigits")?;
        let most_significant = options.value(cx, "maximumSignificantDigits")?;
        let increment = options.number(cx, "roundingIncrement", 1..=5000)?.unwrap_or(1);
        if !INCREMENTS.contains(&increment) {
            return Err(range_error!(cx, "{increment} is not a valid roundingIncrement"));
        }
        let mode = options.choice(cx, "roundingMode", MODES)?;
        let priority = options.choice(cx, "roundingPriority", PRIORITIES)?;
        let strips_zeros = options.choice(cx, "trailingZeroDisplay", &["auto", "stripIfInteger"])? != "auto";
        let mut digits = Self {
            least_integer,
            fraction: None,
            significant: None,
            increment,
            mode,
            priority,
            strips_zeros,
        };

        if increment != 1 {
            defaults.1 = defaults.0;
        }
        let has_significant = least_significant.is_some() || most_significant.is_some();
        let has_fraction = least_fraction.is_some() || most_fraction.is_some();
        if priority != "auto" || has_significant {
            let least = to_bounded(cx, least_significant, "minimumSignificantDigits", 1..=21)?.unwrap_or(1);
            let most =
                to_bounded(cx, most_significant, "maximumSignificantDigits", least..=21)?.unwrap_or(21);
            digits.significant = Some((least, most));
        }
        if priority != "auto" || !has_significant && (has_fraction || !is_compact) {
            let least = to_bounded(cx, least_fraction, "minimumFractionDigits", 0..=100)?;
            let most = to_bounded(cx, most_fraction, "maximumFractionDigits", least.unwrap_or(0)..=100)?;
            let least = least.unwrap_or(defaults.0.min(most.unwrap_or(defaults.0)));
            digits.fraction = Some((least, most.unwrap_or(defaults.1.max(least))));
        }
        if digits.fraction.is_none() && digits.significant.is_none() {
            digits = Self {
                fraction: Some((0, 0)),
                significant: Some((1, 2)),
                priority: "morePrecision",
                ..digits
            };
        }
        match digits.fraction {
            _ if increment == 1 => Ok(digits),
            _ if digits.significant.is_some() => {
                Err(type_error!(cx, "roundingIncrement cannot go with significant digits"))
            }
            Some((least, most)) if least == most => Ok(digits),
            _ => Err(range_error!(cx, "roundingIncrement needs a fixed number of fraction digits")),
        }
    }

    /// The options that `resolvedOptions` lists early.
    pub fn push_counts(&self, resolved: &mut Resolved) {
        resolved.push_number("minimumIntegerDigits", self.least_integer);
        if let Some((least, most)) = self.fraction {
            resolved.push_number("minimumFractionDigits", least);
            resolved.push_number("maximumFractionDigits", most);
        }
        if let Some((least, most)) = self.significant {
            resolved.push_number("minimumSignificantDigits", least);
            resolved.push_number("maximumSignificantDigits", most);
        }
    }

    /// The options that it lists last.
    pub fn push_rounding(&self, resolved: &mut Resolved) {
        resolved.push_number("roundingIncrement", self.increment);
        resolved.push_text("roundingMode", self.mode);
        resolved.push_text("roundingPriority", self.priority);
        resolved.push_text("trailingZeroDisplay", if self.strips_zeros { "stripIfInteger" } else { "auto" });
    }

    pub fn from_resolved(resolved: &Resolved) -> Option<Self> {
        let word = |name, words: &[&'static str]| words.iter().copied().find(|word| resolved.is(name, word));
        Some(Self {
            least_integer: resolved.number("minimumIntegerDigits")?,
            fraction: resolved.number("minimumFractionDigits").zip(resolved.number("maximumFractionDigits")),
            significant: resolved
                .number("minimumSignificantDigits")
                .zip(resolved.number("maximumSignificantDigits")),
            increment: resolved.number("roundingIncrement")?,
            mode: word("roundingMode", MODES)?,
            priority: word("roundingPriority", PRIORITIES)?,
            strips_zeros: resolved.is("trailingZeroDisplay", "stripIfInteger"),
        })
    }

    fn rounding_mode(&self) -> SignedRoundingMode {
        match self.mode {
            "ceil" => SignedRoundingMode::Ceil,
            "floor" => SignedRoundingMode::Floor,
            "halfCeil" => SignedRoundingMode::HalfCeil,
            "halfFloor" => SignedRoundingMode::HalfFloor,
            "expand" => SignedRoundingMode::Unsigned(UnsignedRoundingMode::Expand),
            "trunc" => SignedRoundingMode::Unsigned(UnsignedRoundingMode::Trunc),
            "halfTrunc" => SignedRoundingMode::Unsigned(UnsignedRoundingMode::HalfTrunc),
            "halfEven" => SignedRoundingMode::Unsigned(UnsignedRoundingMode::HalfEven),
            _ => SignedRoundingMode::Unsigned(UnsignedRoundingMode::HalfExpand),
        }
    }

    /// FormatNumericToString. The result has just the digits to show.
    pub fn round(&self, mut number: Decimal) -> Decimal {
        let last_significant =
            |number: &Decimal, count: i16| number.absolute.nonzero_magnitude_start() - count + 1;
        let significant = self.significant.filter(|&(_, most)| {
            let is_more_precise =
                |(_, most_fraction): Bounds| last_significant(&number, most) <= -most_fraction;
            self.fraction
                .is_none_or(|fraction| is_more_precise(fraction) == (self.priority == "morePrecision"))
        });
        let last_shown = if let Some((least, most)) = significant {
            number.round_with_mode(last_significant(&number, most), self.rounding_mode());
            last_significant(&number, least)
        } else {
            let (least, most) = self.fraction.unwrap_or_default();
            let zeros = (1..4).filter(|&zeros| self.increment % 10_i16.pow(zeros) == 0).count() as u32;
            let multiple = match self.increment / 10_i16.pow(zeros) {
                1 => RoundingIncrement::MultiplesOf1,
                2 => RoundingIncrement::MultiplesOf2,
                5 => RoundingIncrement::MultiplesOf5,
                _ => RoundingIncrement::MultiplesOf25,
            };
            number.round_with_mode_and_increment(zeros as i16 - most, self.rounding_mode(), multiple);
            -least
        };
        number.absolute.trim_end();
        if !self.strips_zeros || number.absolute.nonzero_magnitude_end() < 0 {
            number.absolute.pad_end(last_shown);
        }
        number.absolute.trim_start();
        number.absolute.pad_start(self.least_integer);
        number
    }
}
