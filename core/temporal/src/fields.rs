//! Reads objects such as `{ year, month, day }`: the specification's PrepareCalendarFields.

use ferrite_js_vm::{Hint, Object, Result, Scope, Value, range_error, type_error};
use icu_calendar::AnyCalendarKind;
use temporal_rs::fields::{CalendarFields, DateTimeFields, ZonedDateTimeFields};
use temporal_rs::options::Overflow;
use temporal_rs::partial::PartialTime;
use temporal_rs::{Calendar, MonthCode, TimeZone, TinyAsciiStr, UtcOffset};

use crate::convert::{OrThrow, byte, required_text, text_of, to_calendar, to_integer, to_zone, word};
use crate::record::{Kind, Record};

/// The groups of fields that can be asked for. The year comes with the era, if the calendar has eras.
pub const YEAR: u8 = 1;
pub const MONTH: u8 = 2;
pub const DAY: u8 = 4;
pub const TIME: u8 = 8;
pub const OFFSET: u8 = 16;
pub const ZONE: u8 = 32;
pub const DATE: u8 = YEAR | MONTH | DAY;

/// Each field and its group, in the order of reading.
const FIELDS: [(&str, u8); 14] = [
    ("day", DAY),
    ("era", YEAR),
    ("eraYear", YEAR),
    ("hour", TIME),
    ("microsecond", TIME),
    ("millisecond", TIME),
    ("minute", TIME),
    ("month", MONTH),
    ("monthCode", MONTH),
    ("nanosecond", TIME),
    ("offset", OFFSET),
    ("second", TIME),
    ("timeZone", ZONE),
    ("year", YEAR),
];

#[derive(Default)]
pub struct Fields {
    pub date: CalendarFields,
    /// From the hour to the nanosecond.
    time: [Option<i32>; 6],
    offset: Option<UtcOffset>,
    pub zone: Option<TimeZone>,
    has_any: bool,
}

impl Fields {
    pub fn read(cx: &mut Scope<'_>, object: Object<'_>, calendar: &Calendar, groups: u8) -> Result<Self> {
        use AnyCalendarKind::{Chinese, Dangi, Iso};
        let has_eras = !matches!(calendar.kind(), Iso | Chinese | Dangi);
        let mut fields = Self::default();
        for (name, group) in FIELDS {
            if groups & group == 0 || name.starts_with("era") && !has_eras {
                continue;
            }
            let cx = &mut cx.turn()?;
            let value = object.get(cx, name)?;
            if !value.is_undefined() {
                fields.set(cx, name, value)?;
            }
        }
        Ok(fields)
    }

    /// Reads the calendar as well, which comes first.
    pub fn read_with_calendar(
        cx: &mut Scope<'_>,
        object: Object<'_>,
        groups: u8,
    ) -> Result<(Self, Calendar)> {
        let calendar = match Record::of(cx, object.into())? {
            Some(record) if record.kind.has_calendar() => record.calendar,
            _ => match object.get(cx, "calendar")? {
                calendar if calendar.is_undefined() => Calendar::ISO,
                calendar => to_calendar(cx, calendar)?,
            },
        };
        Ok((Self::read(cx, object, &calendar, groups)?, calendar))
    }

    /// Reads the argument of `with`.
    pub fn read_changes(
        cx: &mut Scope<'_>,
        value: Value<'_>,
        calendar: &Calendar,
        groups: u8,
    ) -> Result<Self> {
        let is_whole_value =
            Kind::of(cx, value).is_some_and(|kind| !matches!(kind, Kind::Duration | Kind::Instant));
        let Some(object) = value.as_object().filter(|_| !is_whole_value) else {
            return Err(type_error!(cx, "{} is not an object of fields", value.show(cx)));
        };
        for name in ["calendar", "timeZone"] {
            if !object.get(cx, name)?.is_undefined() {
                return Err(type_error!(cx, "with() cannot change the {name}"));
            }
        }
        Self::read(cx, object, calendar, groups)?.require_any(cx)
    }

    pub fn require_any(self, cx: &mut Scope<'_>) -> Result<Self> {
        if self.has_any {
            Ok(self)
        } else {
            Err(type_error!(cx, "the object has none of the expected fields"))
        }
    }

    fn set(&mut self, cx: &mut Scope<'_>, name: &str, value: Value<'_>) -> Result<()> {
        let integer = |cx: &mut Scope<'_>| to_integer(cx, value).map(|integer| Some(integer as i32));
        let positive = |cx: &mut Scope<'_>| match to_integer(cx, value)? {
            integer @ 1.0.. => Ok(Some(integer as u8)),
            _ => Err(range_error!(cx, "the {name} must be positive")),
        };
        let text = |cx: &mut Scope<'_>| {
            let primitive = value.to_primitive(cx, Hint::String)?;
            required_text(cx, primitive, "a string")
        };
        self.has_any = true;
        match name {
            "year" => self.date.year = integer(cx)?,
            "eraYear" => self.date.era_year = integer(cx)?,
            "month" => self.date.month = positive(cx)?,
            "day" => self.date.day = positive(cx)?,
            "hour" => self.time[0] = integer(cx)?,
            "minute" => self.time[1] = integer(cx)?,
            "second" => self.time[2] = integer(cx)?,
            "millisecond" => self.time[3] = integer(cx)?,
            "microsecond" => self.time[4] = integer(cx)?,
            "nanosecond" => self.time[5] = integer(cx)?,
            "offset" => self.offset = Some(UtcOffset::from_utf8(text(cx)?.as_bytes()).or_throw(cx)?),
            "timeZone" => self.zone = Some(to_zone(cx, value)?),
            "era" => {
                let string = value.to_string(cx)?;
                let era = TinyAsciiStr::try_from_str(&text_of(cx, string)?);
                self.date.era = Some(era.map_err(|_| range_error!(cx, "unknown era"))?);
            }
            _ => match text(cx)?.as_str() {
                "M00" => return Err(range_error!(cx, "M00 is not a month code")),
                code => self.date.month_code = Some(MonthCode::try_from_utf8(code.as_bytes()).or_throw(cx)?),
            },
        }
        Ok(())
    }

    pub fn time(&self, overflow: Overflow) -> PartialTime {
        let least = if overflow == Overflow::Constrain { 0 } else { i32::MIN };
        let [hour, minute, second, millisecond, microsecond, nanosecond] =
            self.time.map(|field| field.map(|field| field.max(least)));
        PartialTime {
            hour: hour.map(byte),
            minute: minute.map(byte),
            second: second.map(byte),
            millisecond: millisecond.map(word),
            microsecond: microsecond.map(word),
            nanosecond: nanosecond.map(word),
        }
    }

    pub fn date_time(self, overflow: Overflow) -> DateTimeFields {
        DateTimeFields { time: self.time(overflow), calendar_fields: self.date }
    }

    pub fn zoned(self, overflow: Overflow) -> ZonedDateTimeFields {
        ZonedDateTimeFields { time: self.time(overflow), offset: self.offset, calendar_fields: self.date }
    }
}
