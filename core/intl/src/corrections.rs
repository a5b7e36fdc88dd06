//! What CLDR says for the widely used locales, where ICU4X's compiled data lacks it or has lost it. The entry for
//! a language serves its regions too, so one for a region comes before it.

/// The entry for a tag, or for one that it extends.
pub fn for_locale<T: Copy>(table: &[(&str, T)], tag: &str) -> Option<T> {
    let covers =
        |prefix: &str| tag.strip_prefix(prefix).is_some_and(|rest| rest.is_empty() || rest.starts_with('-'));
    table.iter().find(|(prefix, _)| covers(prefix)).map(|&(_, entry)| entry)
}

pub const NOT_A_NUMBER: &[(&str, &str)] = &[
    ("ar", "ليس\u{A0}رقمًا"),
    ("fa", "ناعدد"),
    ("fi", "epäluku"),
    ("ru", "не\u{A0}число"),
    ("zh-Hant", "非數值"),
    ("zh-HK", "非數值"),
    ("zh-TW", "非數值"),
];

pub const EXPONENTS: &[(&str, &str)] = &[
    ("ar-EG", "أس"),
    ("el", "e"),
    ("en-AU", "e"),
    ("et", "×10^"),
    ("lt", "×10^"),
    ("sl", "e"),
    ("sv", "×10^"),
    ("uk", "Е"),
];

pub const RANGE_SEPARATORS: &[(&str, &str)] = &[
    ("ca", "-"),
    ("da", "-"),
    ("es", "-"),
    ("it", "-"),
    ("ja", "～"),
    ("ko", "~"),
    ("nl", "-"),
    ("pt-PT", " - "),
    ("ro", " - "),
    ("th", "-"),
    ("vi", "-"),
    ("zh", "-"),
];

/// The currencies whose symbol is just their code. ICU4X leaves such a symbol out, and then inherits another.
pub const CODES_AS_SYMBOLS: &[(&str, &str)] = &[
    ("uk", "AUD BRL CAD CNY EUR GBP HKD ILS INR KRW MXN NZD TWD USD VND XCD"),
    ("sv", "AUD CNY GBP HKD INR JPY KRW NZD TWD VND"),
    ("sr", "AUD KRW NZD VND"),
    ("sl", "AUD BRL CAD GBP MXN NZD TWD XCD"),
    ("sk", "AUD BRL CAD CNY GBP HKD INR JPY KRW NZD TWD USD VND"),
    ("ro", "AUD BRL CAD CNY EUR GBP HKD ILS INR JPY KRW MXN NZD TWD USD VND XCD"),
    ("pl", "AUD CAD CNY GBP HKD ILS INR JPY KRW MXN NZD TWD USD VND"),
    ("nl", "XPF"),
    ("nb", "AUD BRL CAD CNY HKD ILS INR JPY KRW MXN NZD TWD USD VND XAF XCD XPF"),
    ("ms", "CAD MXN USD"),
    ("lt", "AUD BRL CAD CNY GBP HKD ILS INR JPY KRW MXN NZD TWD USD VND XAF XCD XOF XPF"),
    ("it", "BRL HKD INR JPY KRW MXN TWD USD VND"),
    ("is", "AUD BRL CAD EUR GBP INR KRW MXN NZD TWD USD VND"),
    ("hu", "AUD BRL CAD CNY EUR GBP HKD ILS INR KRW MXN NZD TWD USD VND XCD"),
    ("hr", "AUD BRL CAD CNY GBP HKD ILS INR JPY KRW MXN NZD TWD USD VND XCD XPF"),
    ("fr-CA", "ILS INR KRW MXN TWD VND XAF XCD XOF XPF"),
    ("fr", "CNY HKD JPY TWD XCD"),
    ("fi", "AUD BRL CAD CNY HKD ILS INR KRW MXN NZD TWD VND XCD XPF"),
    ("es-US", "AUD BRL CAD CNY EUR GBP HKD ILS INR KRW MXN NZD TWD VND XAF XCD XOF"),
    ("es-MX", "AUD BRL CAD CNY EUR GBP HKD ILS INR JPY KRW NZD TWD USD VND XAF XCD XOF"),
    ("es-AR", "AUD BRL CAD CNY EUR GBP HKD ILS INR JPY KRW MXN NZD TWD VND XAF XCD XOF"),
    ("es", "AUD BRL CAD CNY GBP HKD ILS INR JPY KRW MXN NZD TWD XAF XCD XOF"),
    ("en-AU", "BRL CAD CNY EUR GBP HKD ILS INR JPY KRW MXN NZD TWD USD VND XAF XCD XOF"),
    ("de-CH", "EUR"),
    ("cs", "ILS INR VND"),
    ("ca", "BRL CAD CNY MXN USD XCD"),
    ("bg", "AUD BRL CAD CNY GBP HKD ILS INR JPY KRW MXN NZD TWD VND XCD"),
    ("af", "CAD MXN USD"),
];

/// The widths of the month and the day in a date of numbers. ICU4X has only those of `dateStyle: "short"`.
pub const NUMERIC_WIDTHS: &[(&str, (u8, u8))] = &[
    ("cs", (1, 1)),
    ("da", (1, 1)),
    ("de", (1, 1)),
    ("en-IE", (1, 1)),
    ("en-IN", (1, 1)),
    ("es-MX", (1, 1)),
    ("et", (1, 1)),
    ("fr-BE", (2, 2)),
    ("id", (1, 1)),
    ("ja", (1, 1)),
    ("lv", (2, 1)),
    ("ms", (1, 1)),
    ("nb", (1, 1)),
    ("nl", (1, 1)),
    ("no", (1, 1)),
    ("pl", (2, 1)),
    ("sl", (1, 1)),
    ("sw", (1, 1)),
    ("tr", (2, 2)),
    ("vi", (1, 1)),
];

/// The widths of the year, the month and the day in `dateStyle: "short"`, which ICU4X takes from a skeleton.
pub const SHORT_STYLE_WIDTHS: &[(&str, (u8, u8, u8))] = &[
    ("en-CA", (1, 2, 2)),
    ("en-NZ", (1, 2, 2)),
    ("pl", (1, 2, 1)),
    ("sl", (1, 1, 1)),
    ("sr", (1, 1, 1)),
    ("vi", (2, 1, 1)),
];

/// Likewise for the hour.
pub const HOUR_WIDTHS: &[(&str, u8)] = &[("es", 1), ("et", 2)];
