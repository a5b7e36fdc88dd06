//! A locale's digits, separators and signs.

use alloc::string::String;

use fixed_decimal::UnsignedDecimal;
use icu_decimal::provider::{Baked, DecimalSymbolsV1};
use icu_locale::{DataLocale, LanguageIdentifier, data_locale};
use icu_provider::DataPayload;

use crate::corrections::{EXPONENTS, NOT_A_NUMBER, RANGE_SEPARATORS, for_locale};
use crate::data;
use crate::locale::Negotiation;
use crate::parts::Parts;

macro_rules! systems {
    ($($name:ident $zero:literal,)*) => { &[$((stringify!($name), $zero)),*] };
}

/// Unicode's decimal numbering systems, and the code point of each one's zero. The other digits follow it,
/// except in `hanidec`. ICU4X's data has only the systems that are some locale's default.
pub const SYSTEMS: &[(&str, u32)] = systems! {
    adlm 0x1E950, ahom 0x11730, arab 0x660, arabext 0x6F0, bali 0x1B50, beng 0x9E6, bhks 0x11C50,
    brah 0x11066, cakm 0x11136, cham 0xAA50, deva 0x966, diak 0x11950, fullwide 0xFF10, gara 0x10D40,
    gong 0x11DA0, gonm 0x11D50, gujr 0xAE6, gukh 0x16130, guru 0xA66, hanidec 0x3007, hmng 0x16B50,
    hmnp 0x1E140, java 0xA9D0, kali 0xA900, kawi 0x11F50, khmr 0x17E0, knda 0xCE6, krai 0x16D70,
    lana 0x1A80, lanatham 0x1A90, laoo 0xED0, latn 0x30, lepc 0x1C40, limb 0x1946, mathbold 0x1D7CE,
    mathdbl 0x1D7D8, mathmono 0x1D7F6, mathsanb 0x1D7EC, mathsans 0x1D7E2, mlym 0xD66, modi 0x11650,
    mong 0x1810, mroo 0x16A60, mtei 0xABF0, mymr 0x1040, mymrepka 0x116DA, mymrpao 0x116D0,
    mymrshan 0x1090, mymrtlng 0xA9F0, nagm 0x1E4F0, newa 0x11450, nkoo 0x7C0, olck 0x1C50,
    onao 0x1E5F1, orya 0xB66, osma 0x104A0, outlined 0x1CCF0, rohg 0x10D30, saur 0xA8D0,
    segment 0x1FBF0, shrd 0x111D0, sind 0x112F0, sinh 0xDE6, sora 0x110F0, sund 0x1BB0, sunu 0x11BF0,
    takr 0x116C0, talu 0x19D0, tamldec 0xBE6, telu 0xC66, thai 0xE50, tibt 0xF20, tirh 0x114D0,
    tnsa 0x16AC0, tols 0x11DE0, vaii 0xA620, wara 0x118E0, wcho 0x1E2F0,
};
const HAN_DIGITS: [char; 10] = ['〇', '一', '二', '三', '四', '五', '六', '七', '八', '九'];

pub fn default_system(id: &LanguageIdentifier) -> &'static str {
    let symbols = data::load::<DecimalSymbolsV1>(&Baked, "", &id.into());
    let system = symbols.and_then(|symbols| SYSTEMS.iter().find(|(name, _)| *name == symbols.get().numsys()));
    system.map_or("latn", |(name, _)| name)
}

pub fn negotiate_system(locale: &mut Negotiation, option: Option<String>) -> String {
    let chosen =
        locale.keyword("nu", option.as_deref(), |name| SYSTEMS.iter().any(|system| system.0 == name));
    chosen.unwrap_or_else(|| default_system(&locale.tag.id).into())
}

pub struct Symbols {
    data: DataPayload<DecimalSymbolsV1>,
    pub digits: [char; 10],
    pub not_a_number: &'static str,
    pub exponent: &'static str,
    pub range_separator: &'static str,
    /// The data's patterns are for Latin digits. Arabic ones have this sign instead.
    pub percent_sign: Option<&'static str>,
}

impl Symbols {
    pub fn new(locale: &DataLocale, system: &str) -> Option<Self> {
        // Arabic digits come with separators of their own, which the data has only for the locales that use them.
        let lender = for_locale(&[("arab", data_locale!("ar-EG")), ("arabext", data_locale!("fa"))], system);
        let own = data::load::<DecimalSymbolsV1>(&Baked, system, locale)
            .or_else(|| data::load(&Baked, "", locale))?;
        let data = lender
            .filter(|_| own.get().numsys() != system)
            .and_then(|lender| data::load(&Baked, "", &lender))
            .unwrap_or(own);
        let (_, zero) = SYSTEMS.iter().find(|(name, _)| *name == system)?;
        let digit = |value: usize| char::from_u32(zero + value as u32).unwrap_or_default();
        let tag = alloc::format!("{locale}");
        Some(Self {
            data,
            digits: if system == "hanidec" { HAN_DIGITS } else { core::array::from_fn(digit) },
            not_a_number: for_locale(NOT_A_NUMBER, &tag).unwrap_or("NaN"),
            exponent: for_locale(EXPONENTS, &tag).unwrap_or("E"),
            percent_sign: for_locale(&[("arab", "٪\u{61C}"), ("arabext", "٪")], system),
            range_separator: for_locale(RANGE_SEPARATORS, &tag).unwrap_or("–"),
        })
    }

    /// How many digits must come before the first separator for a number to have any.
    pub fn least_grouping(&self) -> u8 {
        self.data.get().grouping_sizes.min_grouping
    }

    pub fn decimal_separator(&self) -> &str {
        self.data.get().decimal_separator()
    }

    /// What comes before and after a number with a sign.
    pub fn sign_affixes(&self, is_negative: bool) -> (&str, &str) {
        let symbols = self.data.get();
        if is_negative {
            (symbols.minus_sign_prefix(), symbols.minus_sign_suffix())
        } else {
            (symbols.plus_sign_prefix(), symbols.plus_sign_suffix())
        }
    }

    /// Writes an integer with no sign and no separators, and with at least `width` digits.
    pub fn write_padded(&self, out: &mut Parts, kind: &'static str, integer: u32, width: u32) {
        for place in (0..width.max(integer.checked_ilog10().unwrap_or(0) + 1)).rev() {
            out.push_char(kind, self.digits[(integer / 10_u32.pow(place) % 10) as usize]);
        }
    }

    /// `grouping` is as [`least_grouping`](Self::least_grouping), or `None` for no separators.
    pub fn write(&self, out: &mut Parts, number: &UnsignedDecimal, grouping: Option<u8>) {
        let symbols = self.data.get();
        let primary = i16::from(symbols.grouping_sizes.primary);
        let secondary = match symbols.grouping_sizes.secondary {
            0 => primary,
            size => size.into(),
        };
        let magnitudes = number.magnitude_range();
        let is_grouped =
            primary > 0 && grouping.is_some_and(|least| *magnitudes.end() + 1 >= primary + i16::from(least));
        for magnitude in magnitudes.rev() {
            if magnitude == -1 {
                out.push("decimal", symbols.decimal_separator());
            }
            let digit = self.digits[usize::from(number.digit_at(magnitude))];
            out.push_char(if magnitude < 0 { "fraction" } else { "integer" }, digit);
            if is_grouped && magnitude >= primary && (magnitude - primary) % secondary == 0 {
                out.push("group", symbols.grouping_separator());
            }
        }
    }
}
