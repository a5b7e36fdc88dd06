//! Chooses a pattern for a set of components.
//!
//! ICU4X has patterns for a few sets of fields, each in three lengths, and not CLDR's skeletons. So this takes
//! the smallest set that has all the components, and the length whose month is most like the one asked for, and
//! then adjusts the widths.

use alloc::vec;

use icu_datetime::provider::packed_pattern::PackedPatterns;
use icu_datetime::provider::semantic_skeletons::{
    DatetimePatternsGlueV1, DatetimePatternsTimeV1, GluePattern,
};
use icu_locale::{DataLocale, LanguageIdentifier};

use super::calendars::{CalendarData, load};
use super::components::Component::*;
use super::components::{Components, DATE, Subject, TIME, ZONE_STYLES};
use super::pattern::{self, Item, Pattern, adjust, has_month_name, set_widths, space, text_width};
use crate::corrections::{HOUR_WIDTHS, NUMERIC_WIDTHS, SHORT_STYLE_WIDTHS, for_locale};

pub const HOUR_CYCLES: &[&str] = &["h11", "h12", "h23", "h24"];
const HOUR_LETTERS: [char; 4] = ['K', 'h', 'H', 'k'];

#[derive(Clone, Copy, PartialEq)]
enum Length {
    Long,
    Medium,
    Short,
}

/// For a date, the variants have a full year and then an era too. For a time, minutes and then seconds too.
fn unpack(packed: &PackedPatterns<'_>, variant: usize, length: Length) -> Pattern {
    let all = packed.to_builder();
    let variants = [Some(&all.standard), all.variant0.as_ref(), all.variant1.as_ref()];
    let lengths = variants[variant].unwrap_or(&all.standard);
    let forms = match length {
        Length::Long => &lengths.long,
        Length::Medium => &lengths.medium,
        Length::Short => &lengths.short,
    };
    pattern::from_items(forms.other().items.iter())
}

pub fn default_hour_cycle(id: &LanguageIdentifier) -> &'static str {
    let pattern =
        load::<DatetimePatternsTimeV1>("j", &id.into()).map(|packed| unpack(packed, 1, Length::Short));
    let uses = |wanted: &char| {
        pattern.iter().flatten().any(|item| matches!(item, Item::Field(letter, _) if letter == wanted))
    };
    HOUR_LETTERS.iter().position(uses).map_or("h23", |index| HOUR_CYCLES[index])
}

/// Japan alone calls the hour after noon zero.
pub fn twelve_hour_cycle(id: &LanguageIdentifier) -> &'static str {
    if id.language.as_str() == "ja" { "h11" } else { "h12" }
}

/// A pattern, in the pieces that a range treats apart. Any of them may be empty.
pub struct Layout {
    pub date: Pattern,
    pub time: Pattern,
    pub zone: Pattern,
    /// The attributes of the date's set of fields.
    pub date_fields: &'static str,
    date_glue: &'static GluePattern<'static>,
    zone_glue: &'static GluePattern<'static>,
}

impl Layout {
    /// Joins this layout's date and zone to a time, or to a range of times.
    pub fn around<T: Clone>(&self, time: &[T], wrap: impl Fn(Item) -> T + Copy) -> vec::Vec<T> {
        let join = |glue, inner: &[T], outer: &[Item]| {
            let outer: vec::Vec<T> = outer.iter().cloned().map(wrap).collect();
            if inner.is_empty() || outer.is_empty() {
                [inner, &outer].concat()
            } else {
                pattern::glued(glue, [inner, &outer], wrap)
            }
        };
        join(self.date_glue, &join(self.zone_glue, time, &self.zone), &self.date)
    }

    pub fn whole(&self) -> Pattern {
        self.around(&self.time, |item| item)
    }
}

pub struct Chooser<'a> {
    pub locale: &'a DataLocale,
    pub calendar: &'a CalendarData,
    pub hour_cycle: &'a str,
}

impl Chooser<'_> {
    pub fn for_components(&self, wanted: &Components) -> Option<Layout> {
        let length = match wanted[Month] {
            Some("long") => Length::Long,
            Some("short" | "narrow") => Length::Medium,
            _ => Length::Short,
        };
        self.layout(self.date(wanted, length)?, wanted, length)
    }

    /// For `dateStyle` and `timeStyle`, less what the subject does not have.
    pub fn for_styles(
        &self,
        date_style: Option<&str>,
        time_style: Option<&str>,
        subject: Subject,
    ) -> Option<Layout> {
        let length = match date_style {
            Some("full" | "long") => Length::Long,
            Some("medium") => Length::Medium,
            _ => Length::Short,
        };
        let mut wanted = Components::default();
        if let Some(style) = time_style {
            wanted[Hour] = Some("numeric");
            wanted[Minute] = Some("numeric");
            wanted[Second] = (style != "short").then_some("numeric");
            wanted[Zone] = for_locale(&[("full", "long"), ("long", "short")], style);
        }
        let mut date = (Pattern::new(), "");
        if date_style.is_some() {
            let fields = if date_style == Some("full") { "ym0de" } else { "ym0d" };
            date = (unpack((self.calendar.patterns)(fields, self.locale)?, 0, length), fields);
            if let Some((year, month, day)) =
                self.correction(SHORT_STYLE_WIDTHS).filter(|_| length == Length::Short)
            {
                set_widths(&mut date.0, &[('y', year), ('M', month), ('d', day)]);
            }
            let shown = pattern::components_of(&date.0);
            let kept = shown.within(subject);
            if DATE.iter().any(|&component| shown[component] != kept[component]) {
                date = self.date(&kept, length)?;
            }
        }
        self.layout(date, &wanted.within(subject), length)
    }

    fn layout(
        &self,
        (date, date_fields): (Pattern, &'static str),
        wanted: &Components,
        length: Length,
    ) -> Option<Layout> {
        let zone = ZONE_STYLES.iter().position(|&style| wanted[Zone] == Some(style));
        let zone_glue = load::<DatetimePatternsGlueV1>("mtz", self.locale)?;
        let mut zone: Pattern = zone.map(|style| Item::Field('z', style as u8)).into_iter().collect();
        // Chinese has the zone first and nothing after it, where an offset would run into the hour.
        if !zone.is_empty() && wanted.has_any(TIME) && zone_glue.pattern.items.len() == 2 {
            zone.push(space());
        }
        Some(Layout {
            date,
            time: self.time(wanted)?,
            zone,
            date_fields,
            date_glue: load::<DatetimePatternsGlueV1>(["ldt", "mdt", "sdt"][length as usize], self.locale)?,
            zone_glue,
        })
    }

    fn date(&self, wanted: &Components, length: Length) -> Option<(Pattern, &'static str)> {
        let [weekday, year, month, day] =
            [Weekday, Year, Month, Day].map(|component| wanted[component].is_some());
        let fields = match (year, month, day, weekday) {
            (true, _, true, true) => "ym0de",
            (true, _, true, false) => "ym0d",
            (true, true, false, _) => "ym0",
            (true, false, false, _) => "y",
            (false, true, true, true) => "m0de",
            (false, true, true, false) => "m0d",
            (false, true, false, _) => "m0",
            (false, false, true, true) => "de",
            (false, false, true, false) => "d",
            (false, false, false, true) => "e",
            (false, false, false, false) => "",
        };
        let mut pattern = Pattern::new();
        if !fields.is_empty() {
            let packed = (self.calendar.patterns)(fields, self.locale)?;
            let variant = if !year {
                0
            } else if wanted[Era].is_some() {
                2
            } else {
                1
            };
            pattern = unpack(packed, variant, length);
            if length == Length::Medium && !has_month_name(&pattern) {
                pattern = unpack(packed, variant, Length::Long);
            }
        }
        if let Some((month, day)) =
            self.correction(NUMERIC_WIDTHS).filter(|_| length == Length::Short && month)
        {
            set_widths(&mut pattern, &[('M', month), ('d', day)]);
        }
        let has_eras = || {
            !matches!(
                (self.calendar.years)("3", self.locale),
                Some(icu_datetime::provider::names::YearNames::Cyclic(_))
            )
        };
        for (component, letter) in [(Weekday, 'E'), (Era, 'G')] {
            if wanted[component].is_some()
                && pattern::width_of(&pattern, component).is_none()
                && (component != Era || has_eras())
            {
                pattern.extend((!pattern.is_empty()).then(space));
                pattern.push(Item::Field(letter, 3));
            }
        }
        // Alone, a number has no padding but what is asked for, and a month is a name if that is asked for.
        if let [Item::Field('M' | 'L' | 'd', width)] = &mut pattern[..] {
            *width = wanted[Month].and_then(text_width).unwrap_or(1);
        }
        adjust(&mut pattern, wanted);
        Some((pattern, fields))
    }

    fn correction<T: Copy>(&self, table: &[(&str, T)]) -> Option<T> {
        for_locale(table, &alloc::format!("{}", self.locale))
    }

    /// The attributes of the patterns for times. Only the cycle that is not the locale's own has its own patterns.
    pub fn time_fields(&self) -> &'static str {
        let is_halved = |cycle| matches!(cycle, "h11" | "h12");
        match (is_halved(self.hour_cycle), is_halved(default_hour_cycle(&self.locale.into_locale().id))) {
            (true, false) => "h",
            (false, true) => "h0",
            _ => "j",
        }
    }

    /// Gives the hour its cycle, and the period of the day its kind.
    pub fn adjust_time(&self, pattern: &mut [Item], wanted: &Components) {
        let cycle = HOUR_CYCLES.iter().position(|&cycle| cycle == self.hour_cycle).unwrap_or(0);
        for item in pattern.iter_mut() {
            match (item.component(), item) {
                (Some(Hour), Item::Field(letter, _)) => *letter = HOUR_LETTERS[cycle],
                (Some(DayPeriod), Item::Field(letter, _)) => {
                    *letter = if wanted[DayPeriod].is_some() { 'B' } else { 'a' }
                }
                _ => {}
            }
        }
        if let Some(width) = self.correction(HOUR_WIDTHS) {
            set_widths(pattern, &[(HOUR_LETTERS[cycle], width)]);
        }
        adjust(pattern, wanted);
    }

    fn time(&self, wanted: &Components) -> Option<Pattern> {
        if !wanted.has_any(TIME) {
            return Some(Pattern::new());
        }
        let [hour, minute, second] = [Hour, Minute, Second].map(|component| wanted[component].is_some());
        let packed = load::<DatetimePatternsTimeV1>(self.time_fields(), self.locale)
            .or_else(|| load::<DatetimePatternsTimeV1>("j", self.locale))?;
        let mut pattern = match (hour, minute, second) {
            (true, ..) => unpack(packed, if second { 2 } else { minute.into() }, Length::Medium),
            (false, true, true) => {
                let whole = unpack(packed, 2, Length::Medium);
                let place = |component| whole.iter().position(|item| item.component() == Some(component));
                whole.get(place(Minute)?..=place(Second)?)?.into()
            }
            (false, true, false) => vec![Item::Field('m', 1)],
            (false, false, true) => vec![Item::Field('s', 1)],
            (false, false, false) => Pattern::new(),
        };
        if let Some(digits) = wanted[Fraction] {
            let seconds = pattern.iter().position(|item| item.component() == Some(Second));
            if seconds.is_none() && !pattern.is_empty() {
                pattern.push(space());
            }
            pattern.insert(
                seconds.map_or(pattern.len(), |place| place + 1),
                Item::Field('S', digits.parse().ok()?),
            );
        }
        if !hour && wanted[DayPeriod].is_some() {
            pattern.extend((!pattern.is_empty()).then(space));
            pattern.push(Item::Field('B', 3));
        }
        self.adjust_time(&mut pattern, wanted);
        Some(pattern)
    }
}
