//! Units of measurement. ICU4X's data names those of area, duration, length, mass and volume. The rest have
//! their English names in English, and their international symbols in other languages.

use alloc::format;
use alloc::string::String;

use fixed_decimal::Decimal;
use icu_experimental::dimension::provider::percent::PercentEssentialsV1;
use icu_experimental::dimension::provider::units::categorized_display_names::*;
use icu_experimental::dimension::provider::units::essentials::UnitsEssentialsV1;
use icu_experimental::provider::Baked;
use icu_locale::DataLocale;
use icu_plurals::{PluralCategory, PluralElements, PluralOperands, PluralRules};

use crate::data;

/// The units that ECMA-402 allows, in order.
pub const UNITS: [&str; 45] = [
    "acre",
    "bit",
    "byte",
    "celsius",
    "centimeter",
    "day",
    "degree",
    "fahrenheit",
    "fluid-ounce",
    "foot",
    "gallon",
    "gigabit",
    "gigabyte",
    "gram",
    "hectare",
    "hour",
    "inch",
    "kilobit",
    "kilobyte",
    "kilogram",
    "kilometer",
    "liter",
    "megabit",
    "megabyte",
    "meter",
    "microsecond",
    "mile",
    "mile-scandinavian",
    "milliliter",
    "millimeter",
    "millisecond",
    "minute",
    "month",
    "nanosecond",
    "ounce",
    "percent",
    "petabyte",
    "pound",
    "second",
    "stone",
    "terabit",
    "terabyte",
    "week",
    "yard",
    "year",
];

/// What follows the number, for the units that have no data.
const SYMBOLS: &[(&str, &str)] = &[
    ("bit", " bit"),
    ("byte", " byte"),
    ("celsius", "°C"),
    ("degree", "°"),
    ("fahrenheit", "°F"),
    ("gigabit", " Gb"),
    ("gigabyte", " GB"),
    ("kilobit", " kb"),
    ("kilobyte", " kB"),
    ("megabit", " Mb"),
    ("megabyte", " MB"),
    ("petabyte", " PB"),
    ("terabit", " Tb"),
    ("terabyte", " TB"),
];

/// The symbols of units of time after a slash.
const DIVISORS: &[(&str, &str)] = &[("day", "d"), ("hour", "h"), ("minute", "min"), ("second", "s")];

pub const PLACEHOLDER: &str = "{0}";

/// A unit's text in each plural form, with [`PLACEHOLDER`] where the number goes.
pub type UnitPatterns = PluralElements<String>;

/// IsWellFormedUnitIdentifier.
pub fn is_unit(name: &str) -> bool {
    let (dividend, divisor) = name.split_once("-per-").unwrap_or((name, name));
    UNITS.contains(&dividend) && UNITS.contains(&divisor)
}

fn look_up(table: &[(&str, &'static str)], unit: &str) -> Option<&'static str> {
    table.iter().find(|(name, _)| *name == unit).map(|&(_, symbol)| symbol)
}

/// ICU4X gives a form only for a number, so this finds a number for each form.
fn unpack(rules: &PluralRules, form_for: impl Fn(PluralOperands) -> String) -> UnitPatterns {
    const SAMPLES: [&str; 12] = ["100", "21", "11", "6", "5", "3", "2", "1", "0", "1000000", "2.5", "20"];
    let form = |category| {
        let numbers = SAMPLES.iter().filter_map(|sample| sample.parse::<Decimal>().ok());
        let mut numbers = numbers.map(|number| PluralOperands::from(&number));
        numbers.find(|&number| rules.category_for(number) == category).map(&form_for)
    };
    PluralElements::new(form(PluralCategory::Other).unwrap_or_else(|| form_for(100.into())))
        .with_zero_value(form(PluralCategory::Zero))
        .with_one_value(form(PluralCategory::One))
        .with_two_value(form(PluralCategory::Two))
        .with_few_value(form(PluralCategory::Few))
        .with_many_value(form(PluralCategory::Many))
}

/// Each locale has a unit under one of three markers, by how common the unit is there, and may inherit it under
/// another. So the answer from the nearest locale is taken.
fn from_data(unit: &str, width: &str, locale: &DataLocale) -> Option<UnitPatterns> {
    let attributes = format!("{width}-{unit}");
    let rules = PluralRules::try_new_cardinal((&locale.into_locale()).into()).ok()?;
    macro_rules! candidates {
        ($($marker:ident)*) => {[$(
            data::respond::<$marker>(&Baked, &attributes, locale).map(|response| {
                let found = response.metadata.locale.unwrap_or(*locale);
                let nearness = (!found.is_unknown(), found.region == locale.region, found.region.is_some());
                let forms = response.payload.get();
                (nearness, unpack(&rules, |number| forms.get(number, &rules).interpolate_to_string([PLACEHOLDER])))
            })
        ),*]};
    }
    let candidates = candidates! {
        UnitsNamesAreaCoreV1 UnitsNamesAreaExtendedV1 UnitsNamesAreaOutlierV1
        UnitsNamesDurationCoreV1 UnitsNamesDurationExtendedV1 UnitsNamesDurationOutlierV1
        UnitsNamesLengthCoreV1 UnitsNamesLengthExtendedV1 UnitsNamesLengthOutlierV1
        UnitsNamesMassCoreV1 UnitsNamesMassExtendedV1 UnitsNamesMassOutlierV1
        UnitsNamesVolumeCoreV1 UnitsNamesVolumeExtendedV1 UnitsNamesVolumeOutlierV1
    };
    candidates.into_iter().flatten().max_by_key(|&(nearness, _)| nearness).map(|(_, patterns)| patterns)
}

fn english_name(unit: &str) -> UnitPatterns {
    let (one, other) = match unit {
        "celsius" => ("degree Celsius", "degrees Celsius".into()),
        "fahrenheit" => ("degree Fahrenheit", "degrees Fahrenheit".into()),
        "percent" => (unit, unit.into()),
        _ => (unit, format!("{unit}s")),
    };
    PluralElements::new(format!("{PLACEHOLDER} {other}")).with_one_value(Some(format!("{PLACEHOLDER} {one}")))
}

fn simple(unit: &str, width: &str, locale: &DataLocale) -> Option<UnitPatterns> {
    let symbol = look_up(SYMBOLS, unit);
    let is_english = locale.language.as_str() == "en";
    let pattern = match (symbol, unit, width) {
        (None, _, _) if unit != "percent" => return from_data(unit, width, locale),
        (_, _, "long") if is_english => return Some(english_name(unit)),
        (None, _, _) => {
            let percent = data::load::<PercentEssentialsV1>(&Baked, "", locale)?;
            percent.get().unsigned_pattern.interpolate_to_string([PLACEHOLDER])
        }
        (_, "byte", "narrow") => format!("{PLACEHOLDER}B"),
        (_, "degree", "short") if is_english => format!("{PLACEHOLDER} deg"),
        (Some(symbol), _, "narrow") if is_english => format!("{PLACEHOLDER}{}", symbol.trim_start()),
        (Some(symbol), _, _) => format!("{PLACEHOLDER}{symbol}"),
    };
    Some(PluralElements::new(pattern))
}

pub fn patterns(unit: &str, width: &str, locale: &DataLocale) -> Option<UnitPatterns> {
    let Some((dividend, divisor)) = unit.split_once("-per-") else { return simple(unit, width, locale) };
    if let (Some(symbol), "en", "short" | "narrow") = (
        look_up(&[("mile-per-hour", "mph"), ("mile-per-gallon", "mpg")], unit),
        locale.language.as_str(),
        width,
    ) {
        let space = if width == "short" { " " } else { "" };
        return Some(PluralElements::new(format!("{PLACEHOLDER}{space}{symbol}")));
    }
    let dividend = simple(dividend, width, locale)?;
    let is_in_latin_letters =
        dividend.other().chars().all(|letter| letter.is_ascii() || letter.is_whitespace());
    let divisor_name = match look_up(DIVISORS, divisor).filter(|_| width != "long" && is_in_latin_letters) {
        Some(symbol) => symbol.into(),
        None => simple(divisor, width, locale)?.one().replace(PLACEHOLDER, ""),
    };
    let essentials = data::load::<UnitsEssentialsV1>(&Baked, width, locale)?;
    let per = essentials.get().per.replace("{1}", divisor_name.trim());
    Some(dividend.map(|pattern| per.replace(PLACEHOLDER, &pattern)))
}
