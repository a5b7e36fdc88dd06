//! Patterns for ranges, which say once what the two ends share.

use alloc::vec::Vec;

use icu_datetime::provider::range_patterns::{
    DateGreatestDifferenceField as DateField, DatetimePatternsRangeGlueV1, DatetimePatternsRangeTimeV1,
    PackedRangePatterns, PatternsByGreatestDifferenceULE, RangePatternInfo, RangePatternInfoBorrowed,
    TimeGreatestDifferenceField as TimeField,
};
use icu_datetime::provider::semantic_skeletons::GluePattern;

use super::calendars::load;
use super::components::Component::{self, *};
use super::components::Components;
use super::fields::Moment;
use super::layout::{Chooser, Layout};
use super::pattern::{self, Item, Pattern, has_month_name, width_of};
use crate::parts::{END, Label, SHARED, START};

/// Each item, and the end of the range that it belongs to.
pub type RangePattern = Vec<(Item, Label)>;

const DATE_FIELDS: [(Component, DateField); 4] =
    [(Era, DateField::Era), (Year, DateField::Year), (Month, DateField::Month), (Day, DateField::Day)];
const TIME_FIELDS: [(Component, TimeField); 3] =
    [(DayPeriod, TimeField::DayPeriodA), (Hour, TimeField::Hour), (Minute, TimeField::Minute)];

/// The largest field in which two moments differ, or `Second` for any below the minute.
pub fn greatest_difference(start: &Moment, end: &Moment) -> Component {
    let fields = |moment: &Moment| {
        let date = &moment.date;
        let era = date.year().era().and_then(|year| year.era_index).unwrap_or(0);
        let (month, day) = (date.month().ordinal, date.day_of_month().0);
        let hour = moment.hour as i32;
        [
            era.into(),
            date.year().extended_year(),
            month.into(),
            day.into(),
            hour / 12,
            hour,
            moment.minute as i32,
        ]
    };
    let index = fields(start).into_iter().zip(fields(end)).position(|(start, end)| start != end);
    index.map_or(Second, |index| [Era, Year, Month, Day, DayPeriod, Hour, Minute][index])
}

fn shared(item: Item) -> (Item, Label) {
    (item, SHARED)
}

fn twice(glue: &GluePattern<'_>, pattern: &[Item]) -> RangePattern {
    let [start, end] =
        [START, END].map(|label| pattern.iter().map(|item| (item.clone(), label)).collect::<Vec<_>>());
    pattern::glued(glue, [&start, &end], shared)
}

/// Labels a pattern in which the fields that differ come twice. Each end reaches from the first of those to the last.
fn label_ends(pattern: Pattern) -> RangePattern {
    let letter = |index: usize| match pattern[index] {
        Item::Field(letter, _) => Some(if letter == 'L' { 'M' } else { letter }),
        Item::Literal(_) => None,
    };
    let repeats = |index, mut others: core::ops::Range<usize>| {
        letter(index).is_some() && others.any(|other| letter(other) == letter(index))
    };
    let span = |is_member: &dyn Fn(usize) -> bool| {
        let mut members = (0..pattern.len()).filter(|&index| is_member(index));
        members.next().map_or(0..0, |first| first..members.next_back().unwrap_or(first) + 1)
    };
    let start = span(&|index| repeats(index, index + 1..pattern.len()));
    let end = span(&|index| repeats(index, 0..index));
    let label = |index| {
        if start.contains(&index) {
            START
        } else if end.contains(&index) {
            END
        } else {
            SHARED
        }
    };
    pattern.iter().enumerate().map(|(index, item)| (item.clone(), label(index))).collect()
}

/// Among the patterns of every length and variant, the one that is most like `single`.
fn most_alike(
    packed: &PackedRangePatterns<'_>,
    single: &[Item],
    glue: &GluePattern<'_>,
    pick: impl Fn(&PatternsByGreatestDifferenceULE) -> Option<RangePatternInfoBorrowed<'_>>,
    adjust: impl Fn(&mut [Item]),
) -> Option<RangePattern> {
    let outline = |pattern: &[Item]| {
        (
            has_month_name(pattern),
            [Weekday, Era, Year, Month, Day, Minute].map(|component| width_of(pattern, component).is_some()),
        )
    };
    let candidates = packed.elements.iter().filter_map(pick).map(RangePatternInfo::from);
    let candidates = candidates.map(|info| (pattern::from_items(info.pattern().items.iter()), info));
    let (mut pattern, info) = candidates
        .filter(|(pattern, _)| outline(pattern) == outline(single))
        .min_by_key(|(pattern, _)| width_of(pattern, Month) != width_of(single, Month))?;
    adjust(&mut pattern);
    Some(if matches!(info, RangePatternInfo::Symmetric(_)) {
        twice(glue, &pattern)
    } else {
        label_ends(pattern)
    })
}

/// A pattern for each result of [`greatest_difference`].
pub fn patterns(chooser: &Chooser<'_>, layout: &Layout) -> Option<Vec<(Component, RangePattern)>> {
    let glue = load::<DatetimePatternsRangeGlueV1>("", chooser.locale)?;
    let whole = layout.whole();
    let shown = pattern::components_of(&whole);

    // Times on different days need their dates, even if none was asked for.
    let mut dated = whole.clone();
    if layout.date.is_empty() {
        let mut wanted: Components = shown;
        [Year, Month, Day].into_iter().for_each(|component| wanted[component] = Some("numeric"));
        dated = chooser.for_components(&wanted)?.whole();
    }
    let dates =
        (chooser.calendar.ranges)(layout.date_fields, chooser.locale).filter(|_| whole == layout.date);
    let for_date = |field| {
        let adjust = |pattern: &mut [Item]| pattern::adjust(pattern, &shown);
        let own = dates.and_then(|dates| {
            most_alike(dates, &whole, glue, |patterns| patterns.get_date_pattern(field), adjust)
        });
        own.unwrap_or_else(|| twice(glue, &dated))
    };

    let times = load::<DatetimePatternsRangeTimeV1>(chooser.time_fields(), chooser.locale);
    let times = times.filter(|_| shown[Hour].is_some() && !shown.has_any(&[DayPeriod, Second, Fraction]));
    let for_time = |field: Option<TimeField>| {
        let own = times.zip(field).and_then(|(times, field)| {
            let adjust = |pattern: &mut [Item]| chooser.adjust_time(pattern, &shown);
            let is_halved = width_of(&layout.time, DayPeriod).is_some();
            // With 24 hours, one pattern serves every difference, and the data may have it under any of them.
            let fields = if is_halved { &[field][..] } else { &[TimeField::Hour, TimeField::Minute] };
            fields.iter().find_map(|&field| {
                most_alike(times, &layout.time, glue, |patterns| patterns.get_time_pattern(field), adjust)
            })
        });
        match own {
            _ if layout.time.is_empty() => twice(glue, &whole),
            Some(own) => layout.around(&own, shared),
            None => layout.around(&twice(glue, &layout.time), shared),
        }
    };

    let for_dates = DATE_FIELDS.map(|(component, field)| (component, for_date(field)));
    let for_times = TIME_FIELDS.map(|(component, field)| (component, for_time(Some(field))));
    Some(for_dates.into_iter().chain(for_times).chain([(Second, for_time(None))]).collect())
}
