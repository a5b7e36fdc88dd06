//! The fields that a format shows, and how wide each is.

use ferrite_js_temporal::Kind;

use crate::resolved::Resolved;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Component {
    Weekday,
    Era,
    Year,
    Month,
    Day,
    DayPeriod,
    Hour,
    Minute,
    Second,
    Fraction,
    Zone,
}

use Component::*;

const TEXT: &[&str] = &["narrow", "short", "long"];
const NUMERIC: &[&str] = &["2-digit", "numeric"];
pub const ZONE_STYLES: &[&str] =
    &["short", "long", "shortOffset", "longOffset", "shortGeneric", "longGeneric"];
pub const FRACTIONS: &[&str] = &["1", "2", "3"];

/// Each component's option and its values, in the order of reading.
pub const OPTIONS: [(Component, &str, &[&str]); 11] = [
    (Weekday, "weekday", TEXT),
    (Era, "era", TEXT),
    (Year, "year", NUMERIC),
    (Month, "month", &["2-digit", "numeric", "narrow", "short", "long"]),
    (Day, "day", NUMERIC),
    (DayPeriod, "dayPeriod", TEXT),
    (Hour, "hour", NUMERIC),
    (Minute, "minute", NUMERIC),
    (Second, "second", NUMERIC),
    (Fraction, "fractionalSecondDigits", FRACTIONS),
    (Zone, "timeZoneName", ZONE_STYLES),
];

pub const DATE: &[Component] = &[Weekday, Year, Month, Day];
pub const TIME: &[Component] = &[DayPeriod, Hour, Minute, Second, Fraction];
const DATE_AND_TIME: &[Component] = &[Weekday, Year, Month, Day, DayPeriod, Hour, Minute, Second, Fraction];
const DEFAULT_DATE: &[Component] = &[Year, Month, Day];
const DEFAULT_TIME: &[Component] = &[Hour, Minute, Second];
const DEFAULT_BOTH: &[Component] = &[Year, Month, Day, Hour, Minute, Second];

#[derive(Clone, Copy, Default)]
pub struct Components([Option<&'static str>; OPTIONS.len()]);

impl core::ops::Index<Component> for Components {
    type Output = Option<&'static str>;

    fn index(&self, component: Component) -> &Self::Output {
        &self.0[component as usize]
    }
}

impl core::ops::IndexMut<Component> for Components {
    fn index_mut(&mut self, component: Component) -> &mut Self::Output {
        &mut self.0[component as usize]
    }
}

impl Components {
    pub fn from_resolved(resolved: &Resolved) -> Self {
        Self(OPTIONS.map(|(_, name, values)| values.iter().copied().find(|value| resolved.is(name, value))))
    }

    pub fn push_to(&self, resolved: &mut Resolved) {
        for (component, name, _) in OPTIONS {
            match self[component] {
                Some(digits) if component == Fraction => {
                    resolved.push_number(name, digits.parse().unwrap_or(0))
                }
                width => resolved.push_optional(name, width),
            }
        }
    }

    pub fn has_any(&self, components: &[Component]) -> bool {
        components.iter().any(|&component| self[component].is_some())
    }

    pub fn is_empty(&self) -> bool {
        self.0.iter().all(Option::is_none)
    }

    /// Without what a subject does not have.
    pub fn within(mut self, subject: Subject) -> Self {
        if let Subject::Temporal(kind) = subject
            && subject.is_plain()
        {
            let has_era = !matches!(kind, Kind::PlainTime | Kind::PlainMonthDay);
            for (component, ..) in OPTIONS {
                if !(subject.required().contains(&component) || component == Era && has_era) {
                    self[component] = None;
                }
            }
        }
        self
    }

    /// GetDateTimeFormat. `None` if the options ask only for what the subject does not have.
    pub fn with_defaults(self, subject: Subject) -> Option<Self> {
        let mut chosen = self.within(subject);
        if !self.has_any(subject.required()) {
            if subject.is_plain() && self.has_any(DATE_AND_TIME) {
                return None;
            }
            subject.defaults().iter().for_each(|&component| chosen[component] = Some("numeric"));
            if subject == Subject::Temporal(Kind::ZonedDateTime) {
                chosen[Zone].get_or_insert("short");
            }
        }
        Some(chosen)
    }
}

/// What is being formatted, which decides the components that are shown by default.
#[derive(Clone, Copy, PartialEq)]
pub enum Subject {
    /// A time value, for `format`.
    Any,
    /// The same for a Date's three methods.
    DateAndTime,
    Date,
    Time,
    Temporal(Kind),
}

impl Subject {
    const ALL: [Self; 11] = [
        Self::Any,
        Self::DateAndTime,
        Self::Date,
        Self::Time,
        Self::Temporal(Kind::Instant),
        Self::Temporal(Kind::PlainDate),
        Self::Temporal(Kind::PlainDateTime),
        Self::Temporal(Kind::PlainMonthDay),
        Self::Temporal(Kind::PlainTime),
        Self::Temporal(Kind::PlainYearMonth),
        Self::Temporal(Kind::ZonedDateTime),
    ];

    pub fn index(self) -> u8 {
        Self::ALL.iter().position(|&subject| subject == self).unwrap_or(0) as u8
    }

    pub fn push_to(self, resolved: &mut Resolved) {
        resolved.push_number("subject", self.index().into());
    }

    pub fn from_resolved(resolved: &Resolved) -> Self {
        Self::ALL[resolved.number("subject").unwrap_or(0) as usize]
    }

    /// Whether it is in no time zone.
    pub fn is_plain(self) -> bool {
        matches!(self, Self::Temporal(kind) if !matches!(kind, Kind::Instant | Kind::ZonedDateTime))
    }

    /// With any of these among the options, there are no defaults.
    pub fn required(self) -> &'static [Component] {
        match self {
            Self::Date | Self::Temporal(Kind::PlainDate) => DATE,
            Self::Time | Self::Temporal(Kind::PlainTime) => TIME,
            Self::Temporal(Kind::PlainYearMonth) => &[Year, Month],
            Self::Temporal(Kind::PlainMonthDay) => &[Month, Day],
            _ => DATE_AND_TIME,
        }
    }

    fn defaults(self) -> &'static [Component] {
        match self {
            Self::Any | Self::Date | Self::Temporal(Kind::PlainDate) => DEFAULT_DATE,
            Self::Time | Self::Temporal(Kind::PlainTime) => DEFAULT_TIME,
            Self::Temporal(Kind::PlainYearMonth | Kind::PlainMonthDay) => self.required(),
            _ => DEFAULT_BOTH,
        }
    }

    pub fn has_date(self) -> bool {
        self.required().contains(&Month)
    }

    pub fn has_time(self) -> bool {
        self.required().contains(&Hour)
    }
}
