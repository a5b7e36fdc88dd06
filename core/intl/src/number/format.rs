//! Turns a number into parts, from the inside out: digits, notation, sign, and then currency or unit.

use alloc::vec::Vec;

use icu_experimental::dimension::provider::percent::{PercentEssentials, PercentEssentialsV1};
use icu_experimental::provider::Baked;
use icu_locale::{DataLocale, Locale};
use icu_pattern::{DoublePlaceholderKey, DoublePlaceholderPattern, PatternItem};
use icu_plurals::{PluralOperands, PluralRules};

use super::currency::{CurrencyName, CurrencySign};
use super::digits::Digits;
use super::notation::Notation;
use super::symbols::Symbols;
use super::units::{self, PLACEHOLDER, UnitPatterns};
use super::value::Number;
use crate::data;
use crate::parts::{END, LITERAL, Part, Parts, SHARED, START};
use crate::resolved::Resolved;

const MINUS_SIGNS: [char; 2] = ['-', '−'];

pub enum Style {
    Decimal,
    Percent,
    CurrencySign(CurrencySign),
    CurrencyName(CurrencyName),
    Unit(UnitPatterns),
}

#[derive(Clone, Copy, PartialEq)]
pub enum SignDisplay {
    Auto,
    Always,
    ExceptZero,
    Negative,
    Never,
}

#[derive(Clone, Copy, PartialEq)]
enum Sign {
    None,
    Plus,
    Minus,
}

pub struct NumberFormat {
    pub style: Style,
    pub digits: Digits,
    notation: Notation,
    /// As [`Symbols::least_grouping`], or `None` for no separators.
    pub grouping: Option<u8>,
    sign_display: SignDisplay,
    pub symbols: Symbols,
    percent: &'static PercentEssentials<'static>,
    pub rules: PluralRules,
}

impl NumberFormat {
    /// The default format of the locale and the numbering system in `resolved`.
    pub fn decimal(resolved: &Resolved) -> Option<Self> {
        let tag: Locale = resolved.locale()?;
        let locale = DataLocale::from(&tag.id);
        let symbols = Symbols::new(&locale, resolved.get("numberingSystem")?)?;
        Some(Self {
            style: Style::Decimal,
            digits: Digits::default(),
            notation: Notation::Standard,
            grouping: Some(symbols.least_grouping()),
            sign_display: SignDisplay::Auto,
            symbols,
            percent: data::load::<PercentEssentialsV1>(&Baked, "", &locale)?.get_static()?,
            rules: PluralRules::try_new_cardinal((&tag).into()).ok()?,
        })
    }

    pub fn from_resolved(resolved: &Resolved) -> Option<Self> {
        let locale = resolved.data_locale()?;
        let decimal = Self::decimal(resolved)?;
        let style = match (resolved.get("style")?, resolved.get("currency"), resolved.get("currencyDisplay"))
        {
            ("percent", ..) => Style::Percent,
            ("unit", ..) => {
                Style::Unit(units::patterns(resolved.get("unit")?, resolved.get("unitDisplay")?, &locale)?)
            }
            (_, Some(code), Some("name")) => Style::CurrencyName(CurrencyName::new(code, &locale)?),
            (_, Some(code), Some(display)) => Style::CurrencySign(CurrencySign::new(
                code,
                display,
                resolved.is("currencySign", "accounting"),
                &locale,
            )?),
            _ => Style::Decimal,
        };
        let grouping = match resolved.get("useGrouping")? {
            "false" => None,
            "always" => Some(1),
            "min2" => Some(2),
            _ => decimal.grouping,
        };
        let sign_display = match resolved.get("signDisplay")? {
            "always" => SignDisplay::Always,
            "exceptZero" => SignDisplay::ExceptZero,
            "negative" => SignDisplay::Negative,
            "never" => SignDisplay::Never,
            _ => SignDisplay::Auto,
        };
        let digits = Digits::from_resolved(resolved)?;
        Some(Self {
            style,
            digits,
            notation: Notation::from_resolved(resolved, &locale)?,
            grouping,
            sign_display,
            ..decimal
        })
    }

    /// PartitionNumberPattern.
    pub fn format(&self, number: Number) -> Parts {
        let is_negative = number.is_negative();
        let mut body = Parts::new();
        let (is_zero_or_nan, operands) = self.write_magnitude(&mut body, number);
        let sign = match self.sign_display {
            SignDisplay::Never => Sign::None,
            SignDisplay::ExceptZero | SignDisplay::Negative if is_zero_or_nan => Sign::None,
            _ if is_negative => Sign::Minus,
            SignDisplay::Always | SignDisplay::ExceptZero => Sign::Plus,
            _ => Sign::None,
        };
        match &self.style {
            Style::Decimal => self.signed(body, sign),
            Style::Percent => self.as_percentage(&body, sign),
            Style::CurrencySign(currency) => {
                // A plus sign goes where the minus sign would, but never in brackets.
                let suits = |pattern: &&DoublePlaceholderPattern| match sign {
                    Sign::None => false,
                    Sign::Minus => true,
                    Sign::Plus => pattern
                        .iter()
                        .any(|item| matches!(item, PatternItem::Literal(text) if text.contains(MINUS_SIGNS))),
                };
                match currency.negative_pattern().filter(suits) {
                    Some(pattern) => self.with_currency(pattern, &body, &currency.text, sign),
                    None => self.signed(
                        self.with_currency(currency.unsigned_pattern(), &body, &currency.text, Sign::None),
                        sign,
                    ),
                }
            }
            Style::CurrencyName(currency) => {
                let name = currency
                    .names
                    .as_ref()
                    .map_or(&*currency.code, |names| names.get().get(operands, &self.rules));
                self.with_currency(
                    currency.patterns.get().get(operands, &self.rules),
                    &self.signed(body, sign),
                    name,
                    Sign::None,
                )
            }
            Style::Unit(patterns) => {
                let pattern = patterns.get(operands, &self.rules);
                let mut out = Parts::new();
                let (before, after) = pattern.split_once(PLACEHOLDER).unwrap_or((pattern, ""));
                out.push_trimmed("unit", before);
                // Some forms, such as Arabic's for two, are a word with no number.
                if before.len() < pattern.len() {
                    out.extend(self.signed(body, sign).iter(), None);
                }
                out.push_trimmed("unit", after);
                out
            }
        }
    }

    /// Gives whether it shows zero or NaN, and what chooses its plural form.
    fn write_magnitude(&self, out: &mut Parts, number: Number) -> (bool, PluralOperands) {
        let mut decimal = match number {
            Number::Finite(decimal) => decimal,
            _ => {
                let is_nan = matches!(number, Number::NaN);
                let (kind, text) =
                    if is_nan { ("nan", self.symbols.not_a_number) } else { ("infinity", "∞") };
                out.push(kind, text);
                return (is_nan, 100.into());
            }
        };
        if matches!(self.style, Style::Percent) {
            decimal.absolute.multiply_pow10(2);
        }
        let scaled = self.notation.scale(decimal, &self.digits);
        let significand = &scaled.significand.absolute;
        match self.notation.pattern(&scaled, &self.rules) {
            Some(pattern) => pattern.iter().for_each(|item| match item {
                PatternItem::Literal(text) => out.push_trimmed("compact", text),
                PatternItem::Placeholder(_) => self.symbols.write(out, significand, self.grouping),
            }),
            None => self.symbols.write(out, significand, self.grouping),
        }
        if matches!(self.notation, Notation::Scientific | Notation::Engineering) {
            out.push("exponentSeparator", self.symbols.exponent);
            if scaled.exponent < 0 {
                out.push_trimmed("exponentMinusSign", self.symbols.sign_affixes(true).0);
            }
            self.symbols.write_padded(out, "exponentInteger", scaled.exponent.unsigned_abs().into(), 1);
        }
        let has_plural = matches!(self.style, Style::CurrencyName(_) | Style::Unit(_));
        (
            significand.is_zero(),
            if has_plural { self.notation.operands(&scaled) } else { PluralOperands::default() },
        )
    }

    fn write_sign(&self, out: &mut Parts, sign: Sign, pick: for<'a> fn((&'a str, &'a str)) -> &'a str) {
        let kind = if sign == Sign::Minus { "minusSign" } else { "plusSign" };
        out.push_trimmed(kind, pick(self.symbols.sign_affixes(sign == Sign::Minus)));
    }

    fn signed(&self, body: Parts, sign: Sign) -> Parts {
        if sign == Sign::None {
            return body;
        }
        let mut out = Parts::new();
        self.write_sign(&mut out, sign, |(before, _)| before);
        out.extend(body.iter(), None);
        self.write_sign(&mut out, sign, |(_, after)| after);
        out
    }

    fn as_percentage(&self, body: &Parts, sign: Sign) -> Parts {
        let write_sign = |out: &mut Parts, text: &str| {
            out.push_trimmed(
                "percentSign",
                self.symbols.percent_sign.filter(|_| text.contains('%')).unwrap_or(text),
            );
        };
        let mut out = Parts::new();
        if sign == Sign::None {
            self.percent.unsigned_pattern.iter().for_each(|item| match item {
                PatternItem::Literal(text) => write_sign(&mut out, text),
                PatternItem::Placeholder(_) => out.extend(body.iter(), None),
            });
        } else {
            self.percent.signed_pattern.iter().for_each(|item| match item {
                PatternItem::Literal(text) => write_sign(&mut out, text),
                PatternItem::Placeholder(DoublePlaceholderKey::Place0) => out.extend(body.iter(), None),
                PatternItem::Placeholder(_) => self.write_sign(&mut out, sign, |(before, _)| before),
            });
        }
        out
    }

    /// With a sign, the pattern's minus sign stands for it.
    fn with_currency(
        &self,
        pattern: &DoublePlaceholderPattern,
        body: &Parts,
        currency: &str,
        sign: Sign,
    ) -> Parts {
        let mut out = Parts::new();
        for item in pattern.iter() {
            match item {
                PatternItem::Placeholder(DoublePlaceholderKey::Place0) => out.extend(body.iter(), None),
                PatternItem::Placeholder(_) => out.push_trimmed("currency", currency),
                PatternItem::Literal(text) => {
                    match text.split_once(MINUS_SIGNS).filter(|_| sign != Sign::None) {
                        Some((before, after)) => {
                            out.push(LITERAL, before);
                            self.write_sign(&mut out, sign, |(before, _)| before);
                            out.push(LITERAL, after);
                        }
                        None => out.push(LITERAL, text),
                    }
                }
            }
        }
        out
    }

    /// PartitionNumberRangePattern.
    pub fn format_range(&self, start: Number, end: Number) -> Parts {
        let (start, end) = (self.format(start), self.format(end));
        let mut out = Parts::new();
        let shared = |kind, text| Part { kind, text, label: Some(SHARED) };
        if start == end {
            out.push_part(shared("approximatelySign", &self.percent.approximately_sign));
            out.extend(start.iter(), Some(SHARED));
            return out;
        }
        let (start, end): (Vec<_>, Vec<_>) = (start.iter().collect(), end.iter().collect());
        // The name of a unit or a currency is said once. So are a sign and a symbol, unless they are one character.
        let has_name = matches!(self.style, Style::Unit(_) | Style::CurrencyName(_));
        let (mut first, mut second) = (Affixed::split(&start, has_name), Affixed::split(&end, has_name));
        let affix_len: usize =
            first.before.iter().chain(first.after).map(|part| part.text.chars().count()).sum();
        if !has_name && (affix_len < 2 || (first.before, first.after) != (second.before, second.after)) {
            first = Affixed { before: &[], number: &start, after: &[] };
            second = Affixed { before: &[], number: &end, after: &[] };
        }
        let is_bare = |side: &Affixed<'_>| side.number.iter().all(|part| is_digits(part.kind));
        let separator = self.symbols.range_separator;
        let padding = if is_bare(&first) || separator.starts_with(' ') { "" } else { " " };

        out.extend(second.before.iter().copied(), Some(SHARED));
        out.extend(first.number.iter().copied(), Some(START));
        [padding, separator, padding].into_iter().for_each(|text| out.push_part(shared(LITERAL, text)));
        out.extend(second.number.iter().copied(), Some(END));
        out.extend(second.after.iter().copied(), Some(SHARED));
        out
    }
}

fn is_digits(kind: &str) -> bool {
    matches!(kind, "integer" | "group" | "decimal" | "fraction" | "infinity")
}

/// One end of a range.
struct Affixed<'a> {
    before: &'a [Part<'a>],
    number: &'a [Part<'a>],
    after: &'a [Part<'a>],
}

impl<'a> Affixed<'a> {
    fn split(parts: &'a [Part<'a>], keeps_sign: bool) -> Self {
        let is_number = |part: &Part<'_>| match part.kind {
            "minusSign" | "plusSign" => keeps_sign,
            kind => !matches!(kind, LITERAL | "currency" | "unit" | "percentSign"),
        };
        let start = parts.iter().position(is_number).unwrap_or(0);
        let end = parts.iter().rposition(is_number).map_or(parts.len(), |last| last + 1);
        Self { before: &parts[..start], number: &parts[start..end], after: &parts[end..] }
    }
}
