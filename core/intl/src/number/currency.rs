//! The symbols, names and patterns of currencies.

use alloc::format;
use alloc::string::String;

use icu_experimental::dimension::provider::currency::essentials::{CurrencyEssentials, CurrencyEssentialsV1};
use icu_experimental::dimension::provider::currency::extended::CurrencyExtendedDataV1;
use icu_experimental::dimension::provider::currency::fractions::CurrencyFractionsV1;
use icu_experimental::dimension::provider::currency::patterns::CurrencyPatternsDataV1;
use icu_experimental::dimension::provider::currency::symbols::CurrencySymbolsV1;
use icu_experimental::provider::Baked;
use icu_locale::DataLocale;
use icu_pattern::DoublePlaceholderPattern;
use icu_provider::DataPayload;

use crate::corrections::{CODES_AS_SYMBOLS, for_locale};
use crate::data;

/// IsWellFormedCurrencyCode.
pub fn is_currency_code(text: &str) -> bool {
    text.len() == 3 && text.bytes().all(|byte| byte.is_ascii_alphabetic())
}

/// CurrencyDigits.
pub fn fraction_digits(code: &str) -> i16 {
    let fractions = data::load::<CurrencyFractionsV1>(&Baked, "", &DataLocale::default());
    let key = temporal_rs::TinyAsciiStr::<3>::try_from_str(code).ok();
    let digits = || Some(fractions?.get().fractions.get_copied(&key?.to_unvalidated())?.digits);
    digits().map_or(2, i16::from)
}

/// A currency that is shown by its symbol or its code.
pub struct CurrencySign {
    pub text: String,
    starts_with_letter: bool,
    ends_with_letter: bool,
    is_accounting: bool,
    patterns: &'static CurrencyEssentials<'static>,
}

impl CurrencySign {
    pub fn new(code: &str, display: &str, is_accounting: bool, locale: &DataLocale) -> Option<Self> {
        let is_own_symbol =
            for_locale(CODES_AS_SYMBOLS, &format!("{locale}")).is_some_and(|codes| codes.contains(code));
        let widths: &[&str] = match display {
            "symbol" if !is_own_symbol => &["s"],
            "narrowSymbol" => &["n", "s"],
            _ => &[],
        };
        let symbol = widths
            .iter()
            .find_map(|width| data::load::<CurrencySymbolsV1>(&Baked, &format!("{width}/{code}"), locale));
        let symbol = symbol.as_ref().map(DataPayload::get);
        Some(Self {
            text: symbol.map_or(code, |symbol| symbol.as_str()).into(),
            starts_with_letter: symbol.is_none_or(|symbol| symbol.starts_with_letter()),
            ends_with_letter: symbol.is_none_or(|symbol| symbol.ends_with_letter()),
            is_accounting,
            patterns: data::load::<CurrencyEssentialsV1>(&Baked, "", locale)?.get_static()?,
        })
    }

    /// The number is the first placeholder, and the currency the second.
    pub fn unsigned_pattern(&self) -> &DoublePlaceholderPattern {
        if self.is_accounting {
            self.patterns.get_positive_accounting(self.starts_with_letter, self.ends_with_letter)
        } else {
            self.patterns.get_positive(self.starts_with_letter, self.ends_with_letter)
        }
    }

    /// It has a minus sign or brackets among its text. With none, the sign comes before the unsigned pattern.
    pub fn negative_pattern(&self) -> Option<&DoublePlaceholderPattern> {
        if self.is_accounting {
            self.patterns.get_negative_accounting(self.starts_with_letter, self.ends_with_letter)
        } else {
            self.patterns.get_negative(self.starts_with_letter, self.ends_with_letter)
        }
    }
}

/// A currency that is shown by its name.
pub struct CurrencyName {
    pub code: String,
    pub names: Option<DataPayload<CurrencyExtendedDataV1>>,
    pub patterns: DataPayload<CurrencyPatternsDataV1>,
}

impl CurrencyName {
    pub fn new(code: &str, locale: &DataLocale) -> Option<Self> {
        Some(Self {
            code: code.into(),
            names: data::load(&Baked, code, locale),
            patterns: data::load(&Baked, "", locale)?,
        })
    }
}
