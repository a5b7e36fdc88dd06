//! The calendars, and the data that ICU4X has for each.

use alloc::vec::Vec;

use icu_calendar::AnyCalendarKind;
use icu_datetime::provider::Baked;
use icu_datetime::provider::names::*;
use icu_datetime::provider::packed_pattern::PackedPatterns;
use icu_datetime::provider::range_patterns::*;
use icu_datetime::provider::semantic_skeletons::*;
use icu_locale::{DataLocale, LanguageIdentifier, LocaleExpander};
use icu_provider::DynamicDataMarker;
use icu_provider::prelude::*;

use crate::data;

type Loader<T> = fn(&str, &DataLocale) -> Option<&'static T>;

/// Each loader takes the attributes that name a width or a set of fields.
pub struct CalendarData {
    pub years: Loader<YearNames<'static>>,
    pub months: Loader<MonthNames<'static>>,
    pub patterns: Loader<PackedPatterns<'static>>,
    pub ranges: Loader<PackedRangePatterns<'static>>,
}

pub fn load<M: DataMarker>(
    attributes: &str,
    locale: &DataLocale,
) -> Option<&'static <<M as DynamicDataMarker>::DataStruct as yoke::Yokeable<'static>>::Output>
where
    Baked: DataProvider<M>,
{
    data::load::<M>(&Baked, attributes, locale)?.get_static()
}

macro_rules! calendar_data {
    ($years:ident $months:ident $patterns:ident $ranges:ident) => {
        CalendarData {
            years: load::<$years>,
            months: load::<$months>,
            patterns: load::<$patterns>,
            ranges: load::<$ranges>,
        }
    };
}

impl CalendarData {
    pub fn of(kind: AnyCalendarKind) -> Self {
        use AnyCalendarKind::*;
        match kind {
            Buddhist => calendar_data! {
                DatetimeNamesYearBuddhistV1 DatetimeNamesMonthBuddhistV1
                DatetimePatternsDateBuddhistV1 DatetimePatternsRangeDateBuddhistV1
            },
            Chinese => calendar_data! {
                DatetimeNamesYearChineseV1 DatetimeNamesMonthChineseV1
                DatetimePatternsDateChineseV1 DatetimePatternsRangeDateChineseV1
            },
            Coptic => calendar_data! {
                DatetimeNamesYearCopticV1 DatetimeNamesMonthCopticV1
                DatetimePatternsDateCopticV1 DatetimePatternsRangeDateCopticV1
            },
            Dangi => calendar_data! {
                DatetimeNamesYearDangiV1 DatetimeNamesMonthDangiV1
                DatetimePatternsDateDangiV1 DatetimePatternsRangeDateDangiV1
            },
            Ethiopian | EthiopianAmeteAlem => calendar_data! {
                DatetimeNamesYearEthiopianV1 DatetimeNamesMonthEthiopianV1
                DatetimePatternsDateEthiopianV1 DatetimePatternsRangeDateEthiopianV1
            },
            Hebrew => calendar_data! {
                DatetimeNamesYearHebrewV1 DatetimeNamesMonthHebrewV1
                DatetimePatternsDateHebrewV1 DatetimePatternsRangeDateHebrewV1
            },
            HijriTabularTypeIIFriday | HijriTabularTypeIIThursday | HijriUmmAlQura => calendar_data! {
                DatetimeNamesYearHijriV1 DatetimeNamesMonthHijriV1
                DatetimePatternsDateHijriV1 DatetimePatternsRangeDateHijriV1
            },
            Indian => calendar_data! {
                DatetimeNamesYearIndianV1 DatetimeNamesMonthIndianV1
                DatetimePatternsDateIndianV1 DatetimePatternsRangeDateIndianV1
            },
            Japanese => calendar_data! {
                DatetimeNamesYearJapaneseV1 DatetimeNamesMonthJapaneseV1
                DatetimePatternsDateJapaneseV1 DatetimePatternsRangeDateJapaneseV1
            },
            Persian => calendar_data! {
                DatetimeNamesYearPersianV1 DatetimeNamesMonthPersianV1
                DatetimePatternsDatePersianV1 DatetimePatternsRangeDatePersianV1
            },
            Roc => calendar_data! {
                DatetimeNamesYearRocV1 DatetimeNamesMonthRocV1
                DatetimePatternsDateRocV1 DatetimePatternsRangeDateRocV1
            },
            _ => calendar_data! {
                DatetimeNamesYearGregorianV1 DatetimeNamesMonthGregorianV1
                DatetimePatternsDateGregorianV1 DatetimePatternsRangeDateGregorianV1
            },
        }
    }
}

/// The calendars in use where a locale is spoken, the default first.
pub fn preferred_calendars(id: &LanguageIdentifier) -> Vec<&'static str> {
    let mut likely = id.clone();
    LocaleExpander::new_extended().maximize(&mut likely);
    let calendars: &[_] = match likely.region.as_ref().map_or("", |region| region.as_str()) {
        "AF" | "IR" => &["persian", "gregory", "islamic-civil", "islamic-tbla"],
        "CN" | "HK" | "MO" | "SG" => &["gregory", "chinese"],
        "EG" => &["gregory", "coptic", "islamic-civil", "islamic-tbla"],
        "ET" => &["gregory", "ethiopic"],
        "IL" => &["gregory", "hebrew", "islamic-civil", "islamic-tbla"],
        "IN" => &["gregory", "indian"],
        "JP" => &["gregory", "japanese"],
        "KR" => &["gregory", "dangi"],
        "SA" => &["gregory", "islamic-umalqura"],
        "TH" => &["buddhist", "gregory"],
        "TW" => &["gregory", "roc", "chinese"],
        _ => &["gregory"],
    };
    calendars.into()
}

/// The calendar with exactly this identifier.
pub fn calendar_named(name: &str) -> Option<AnyCalendarKind> {
    ferrite_js_temporal::CALENDARS
        .into_iter()
        .find(|&kind| temporal_rs::Calendar::new(kind).identifier() == name)
}
