//! Writes the fields of a moment: the numbers, and the names of months, days, eras and zones.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use icu_calendar::types::{LeapStatus, MonthInfo, RataDie};
use icu_calendar::{AnyCalendar, AnyCalendarKind, Date};
use icu_datetime::NoCalendarFormatter;
use icu_datetime::fieldsets::enums::ZoneFieldSet;
use icu_datetime::fieldsets::zone;
use icu_datetime::provider::names::{
    DayPeriodNames, DayPeriodNamesV1, MonthNames, WeekdayNames, WeekdayNamesV1, YearNames,
};
use icu_locale::{DataLocale, Locale};
use icu_pattern::SinglePlaceholderPattern;
use icu_time::zone::{UtcOffset, ZoneNameTimestamp};

use super::calendars::{CalendarData, load};
use super::pattern::{FIRST_YEAR_AS_WORD, Item, LUNAR_DAY, text_width};
use crate::number::Symbols;
use crate::parts::{LITERAL, Parts};

const UNIX_EPOCH: i64 = 719_163;
const MS_PER_DAY: i64 = 86_400_000;

/// An instant, as a calendar and a clock in some zone show it.
pub struct Moment {
    pub date: Date<AnyCalendar>,
    pub hour: u32,
    pub minute: u32,
    second: u32,
    millisecond: u32,
    epoch_ms: i64,
    offset_seconds: i32,
}

impl Moment {
    fn is_noon(&self) -> bool {
        (self.hour, self.minute, self.second) == (12, 0, 0)
    }

    pub fn new(epoch_ms: i64, offset_seconds: i32, calendar: AnyCalendarKind) -> Self {
        let local_ms = epoch_ms + i64::from(offset_seconds) * 1000;
        let of_day = local_ms.rem_euclid(MS_PER_DAY) as u32;
        // ISO's calendar has no names of its own, and no era.
        let calendar = if calendar == AnyCalendarKind::Iso { AnyCalendarKind::Gregorian } else { calendar };
        let day = RataDie::new(UNIX_EPOCH + local_ms.div_euclid(MS_PER_DAY));
        Self {
            date: Date::from_rata_die(day, AnyCalendar::new(calendar)),
            hour: of_day / 3_600_000,
            minute: of_day / 60_000 % 60,
            second: of_day / 1000 % 60,
            millisecond: of_day % 1000,
            epoch_ms,
            offset_seconds,
        }
    }
}

enum Names {
    Years(&'static YearNames<'static>),
    Months(&'static MonthNames<'static>),
    Weekdays(&'static WeekdayNames<'static>),
    DayPeriods(&'static DayPeriodNames<'static>),
    Zones(alloc::boxed::Box<NoCalendarFormatter<ZoneFieldSet>>),
}

pub struct FieldWriter {
    /// For each field of the patterns that has names.
    names: Vec<(Item, Names)>,
    symbols: Symbols,
    zone: icu_time::TimeZone,
    /// What to call the zone while it has no offset, when even one without a name can be named.
    zone_at_zero: icu_time::TimeZone,
    is_english: bool,
}

fn load_names(letter: char, width: u8, tag: &Locale, calendar: &CalendarData) -> Option<Names> {
    let locale = &DataLocale::from(&tag.id);
    let length = match (letter, width) {
        ('M' | 'L', ..=2) => "1",
        (_, 4) => "5",
        (_, 5) => "4",
        _ => "3",
    };
    let attributes = &format!("{length}{}", if matches!(letter, 'L' | 'c') && width > 2 { "s" } else { "" });
    Some(match letter {
        'G' | 'U' => Names::Years((calendar.years)(attributes, locale)?),
        'M' | 'L' => Names::Months((calendar.months)(attributes, locale)?),
        'E' | 'e' | 'c' => Names::Weekdays(load::<WeekdayNamesV1>(attributes, locale)?),
        'a' | 'b' | 'B' => Names::DayPeriods(load::<DayPeriodNamesV1>(attributes, locale)?),
        'z' => {
            // In the order of `ZONE_STYLES`.
            let styles = [
                ZoneFieldSet::SpecificShort(zone::SpecificShort),
                ZoneFieldSet::SpecificLong(zone::SpecificLong),
                ZoneFieldSet::LocalizedOffsetShort(zone::LocalizedOffsetShort),
                ZoneFieldSet::LocalizedOffsetLong(zone::LocalizedOffsetLong),
                ZoneFieldSet::GenericShort(zone::GenericShort),
                ZoneFieldSet::GenericLong(zone::GenericLong),
            ];
            Names::Zones(NoCalendarFormatter::try_new(tag.into(), styles[usize::from(width)]).ok()?.into())
        }
        _ => return None,
    })
}

/// The day of a Chinese month, from 初一 to 三十.
fn lunar_day(day: u8) -> String {
    const UNITS: [char; 10] = ['十', '一', '二', '三', '四', '五', '六', '七', '八', '九'];
    let tens = match day {
        ..=10 => '初',
        11..=19 => '十',
        20 => '二',
        21..=29 => '廿',
        _ => '三',
    };
    String::from_iter([tens, UNITS[usize::from(day % 10)]])
}

impl FieldWriter {
    /// It can write the fields among `items`.
    pub fn new<'a>(
        items: impl Iterator<Item = &'a Item>,
        tag: &Locale,
        calendar: &CalendarData,
        symbols: Symbols,
        zone: Option<&str>,
    ) -> Self {
        let mut names: Vec<(Item, Names)> = Vec::new();
        for item in items {
            if let &Item::Field(letter, width) = item
                && names.iter().all(|(known, _)| known != item)
            {
                names.extend(load_names(letter, width, tag, calendar).map(|loaded| (item.clone(), loaded)));
            }
        }
        let zone_at_zero = icu_time::TimeZone::from_iana_id(
            zone.map_or("UTC", |name| if name == "+00:00" { "GMT" } else { name }),
        );
        let zone = zone.map_or(icu_time::TimeZone::UNKNOWN, icu_time::TimeZone::from_iana_id);
        Self { names, symbols, is_english: tag.id.language.as_str() == "en", zone, zone_at_zero }
    }

    pub fn write(&self, out: &mut Parts, item: &Item, moment: &Moment) {
        let (letter, width) = match item {
            Item::Literal(text) => return push_spaced(out, LITERAL, text),
            &Item::Field(letter, width) => (letter, width),
        };
        let names = self.names.iter().find(|(known, _)| known == item).map(|(_, names)| names);
        let number = |out: &mut Parts, kind, value: u32| {
            self.symbols.write_padded(out, kind, value, if width == 2 { 2 } else { 1 });
        };
        let date = &moment.date;
        match (letter, names) {
            ('G', Some(Names::Years(names))) => out.push("era", era_name(names, date).unwrap_or_default()),
            ('U', Some(Names::Years(YearNames::Cyclic(names)))) => {
                let name = date.year().cyclic().and_then(|cyclic| names.get(usize::from(cyclic.year) - 1));
                out.push("yearName", name.unwrap_or_default());
            }
            ('y' | 'u' | 'U' | 'r', _) => {
                let kind = if date.year().cyclic().is_some() { "relatedYear" } else { "year" };
                match (date.year().era_year_or_related_iso(), width) {
                    (1, FIRST_YEAR_AS_WORD) => out.push(kind, "元"),
                    (year, 2) => number(out, kind, year.unsigned_abs() % 100),
                    (year, _) => {
                        out.push(kind, if year < 0 { self.symbols.sign_affixes(true).0 } else { "" });
                        number(out, kind, year.unsigned_abs());
                    }
                }
            }
            ('M' | 'L', Some(Names::Months(names))) => {
                let numeral = |value: u8| {
                    let mut digits = Parts::default();
                    number(&mut digits, "month", value.into());
                    digits.text
                };
                let name = month_name(names, date.month(), numeral);
                out.push("month", &name.unwrap_or_else(|| numeral(date.month().number())));
            }
            ('M' | 'L', _) => number(out, "month", date.month().number().into()),
            ('d', _) if width == LUNAR_DAY => out.push("day", &lunar_day(date.day_of_month().0)),
            ('d', _) => number(out, "day", date.day_of_month().0.into()),
            (_, Some(Names::Weekdays(names))) => {
                out.push("weekday", names.get(date.weekday()).unwrap_or_default())
            }
            ('B', _) if self.is_english => out.push("dayPeriod", english_day_period(width, moment)),
            (_, Some(Names::DayPeriods(names))) => {
                push_spaced(out, "dayPeriod", day_period(names, letter, moment).unwrap_or_default())
            }
            ('h', _) => number(out, "hour", (moment.hour + 11) % 12 + 1),
            ('K', _) => number(out, "hour", moment.hour % 12),
            ('H', _) => number(out, "hour", moment.hour),
            ('k', _) => number(out, "hour", (moment.hour + 23) % 24 + 1),
            ('m', _) => number(out, "minute", moment.minute),
            ('s', _) => number(out, "second", moment.second),
            ('S', _) => {
                if out.iter().last().is_some_and(|part| part.kind == "second") {
                    out.push(LITERAL, self.symbols.decimal_separator());
                }
                let fraction = moment.millisecond / 10_u32.pow(3 - u32::from(width));
                self.symbols.write_padded(out, "fractionalSecond", fraction, width.into());
            }
            (_, Some(Names::Zones(formatter))) => {
                let zone = if moment.offset_seconds == 0 { self.zone_at_zero } else { self.zone };
                let zone = zone.with_offset(UtcOffset::try_from_seconds(moment.offset_seconds).ok());
                let timestamp = ZoneNameTimestamp::from_epoch_seconds(moment.epoch_ms.div_euclid(1000));
                out.push(
                    "timeZoneName",
                    &formatter.format(&zone.with_zone_name_timestamp(timestamp)).to_string(),
                );
            }
            _ => {}
        }
    }
}

/// Browsers write a plain space for CLDR's narrow one, because scripts parse what they are given.
fn push_spaced(out: &mut Parts, kind: &'static str, text: &str) {
    text.chars()
        .for_each(|character| out.push_char(kind, if character == '\u{202F}' { ' ' } else { character }));
}

fn era_name<'a>(names: &'a YearNames<'_>, date: &Date<AnyCalendar>) -> Option<&'a str> {
    let era = date.year().era()?;
    match names {
        YearNames::FixedEras(names) => names.get(era.era_index?.into()),
        _ => None,
    }
}

/// `None` for a month that is just its number.
fn month_name(names: &MonthNames<'_>, month: MonthInfo, numeral: impl Fn(u8) -> String) -> Option<String> {
    let index = usize::from(month.number()) - 1;
    // The data has a form for a leap month, and then one for the month that follows it in the Hebrew calendar.
    let special_form = match month.leap_status() {
        LeapStatus::Leap => Some(0),
        LeapStatus::Base => Some(1),
        _ => None,
    };
    match (names, special_form) {
        (MonthNames::Linear(names), _) | (MonthNames::LeapPattern(names), None) => {
            names.get(index).map(String::from)
        }
        (MonthNames::LeapPattern(names), Some(form)) => {
            let pattern =
                SinglePlaceholderPattern::from_ref_store(names.get(names.len().checked_sub(2)? + form)?)
                    .ok()?;
            Some(pattern.interpolate_to_string([names.get(index)?]))
        }
        (MonthNames::LeapNumeric(pattern), Some(0)) => {
            Some(pattern.interpolate_to_string([numeral(month.number())]))
        }
        (MonthNames::LeapNumericWithBase(patterns), Some(form)) => {
            let entry = patterns.get(form)?;
            Some(
                entry
                    .variable
                    .interpolate_to_string([numeral(month.number().saturating_add_signed(entry.sized))]),
            )
        }
        _ => None,
    }
}

/// The names are those of the two halves of the day, noon, midnight, and then the flexible periods. The first of
/// those starts with four bytes of rules.
fn day_period<'a>(periods: &'a DayPeriodNames<'_>, letter: char, moment: &Moment) -> Option<&'a str> {
    let names = &periods.names;
    let noon = names.get(2).filter(|name| letter != 'a' && moment.is_noon() && !name.is_empty());
    let flexible = || {
        let rules = periods.day_period_rules().filter(|_| letter == 'B')?;
        match rules.name_offset((moment.hour as u8).try_into().ok()?) {
            0 => names.get(4)?.get(4..),
            offset => names.get(4 + offset),
        }
    };
    noon.or_else(flexible).or_else(|| names.get(usize::from(moment.hour >= 12)))
}

/// ICU4X has flexible periods only for the locales whose ordinary times use them.
fn english_day_period(width: u8, moment: &Moment) -> &'static str {
    match moment.hour {
        12 if moment.is_noon() => {
            if Some(width) == text_width("narrow") {
                "n"
            } else {
                "noon"
            }
        }
        ..12 => "in the morning",
        12..18 => "in the afternoon",
        18..21 => "in the evening",
        _ => "at night",
    }
}
