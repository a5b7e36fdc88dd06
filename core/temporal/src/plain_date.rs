//! [`Temporal.PlainDate`](https://tc39.es/proposal-temporal/#sec-temporal-plaindate-objects).

use alloc::string::String;

use ferrite_js_vm::library::{NativeSpec, ObjectSpec, intrinsic, method, prototype, to_string_tag};
use ferrite_js_vm::{Call, Intrinsic, Result, Scope, Value};
use temporal_rs::options::{DifferenceSettings, Overflow};
use temporal_rs::parsed_intermediates::ParsedDate;
use temporal_rs::partial::PartialDate;
use temporal_rs::{Duration, PlainDate, TemporalResult};

use crate::convert::{OrThrow, byte, calendar_argument, integer_arguments, required_text, to_zone};
use crate::fields::{DATE, Fields};
use crate::getters::{Field, field};
use crate::methods::{self, Arithmetic, REVERSED, Recorded, Stored, TemporalType};
use crate::options::{Options, overflow_option};
use crate::plain_time::optional_time;
use crate::record::{Kind, Record};
use crate::zones::Zones;

pub static CONSTRUCTOR: ObjectSpec = ObjectSpec::function(
    NativeSpec::constructor("PlainDate", 3, methods::construct::<PlainDate>),
    &[
        prototype(Intrinsic::PlainDatePrototype),
        method("from", 1, methods::from::<PlainDate>),
        method("compare", 2, methods::compare::<PlainDate>),
    ],
);

pub static PROTOTYPE: ObjectSpec = ObjectSpec::plain(&[
    intrinsic("constructor", Intrinsic::PlainDate),
    field::<PlainDate>(Field::CalendarId),
    field::<PlainDate>(Field::Era),
    field::<PlainDate>(Field::EraYear),
    field::<PlainDate>(Field::Year),
    field::<PlainDate>(Field::Month),
    field::<PlainDate>(Field::MonthCode),
    field::<PlainDate>(Field::Day),
    field::<PlainDate>(Field::DayOfWeek),
    field::<PlainDate>(Field::DayOfYear),
    field::<PlainDate>(Field::WeekOfYear),
    field::<PlainDate>(Field::YearOfWeek),
    field::<PlainDate>(Field::DaysInWeek),
    field::<PlainDate>(Field::DaysInMonth),
    field::<PlainDate>(Field::DaysInYear),
    field::<PlainDate>(Field::MonthsInYear),
    field::<PlainDate>(Field::InLeapYear),
    method("with", 1, with),
    method("withCalendar", 1, methods::with_calendar::<PlainDate>),
    method("toPlainYearMonth", 0, to_plain_year_month),
    method("toPlainMonthDay", 0, to_plain_month_day),
    method("toPlainDateTime", 0, to_plain_date_time),
    method("toZonedDateTime", 1, to_zoned_date_time),
    method("add", 1, methods::add::<PlainDate>),
    method("subtract", 1, methods::add::<PlainDate>).variant(REVERSED),
    method("until", 1, methods::until::<PlainDate>),
    method("since", 1, methods::until::<PlainDate>).variant(REVERSED),
    method("equals", 1, methods::equals::<PlainDate>),
    method("toString", 0, methods::to_string::<PlainDate>),
    method("toLocaleString", 0, methods::to_locale_string::<PlainDate>),
    method("toJSON", 0, methods::to_json::<PlainDate>),
    method("valueOf", 0, methods::value_of),
    to_string_tag("Temporal.PlainDate"),
]);

impl TemporalType for PlainDate {
    const KIND: Kind = Kind::PlainDate;

    fn from_arguments<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Self> {
        let [year, month, day] = integer_arguments(cx, call.args(), 3)?;
        Self::try_new(year, byte(month), byte(day), calendar_argument(cx, call.arg(3))?).or_throw(cx)
    }

    fn from_item(cx: &mut Scope<'_>, item: Value<'_>, options: Value<'_>) -> Result<Self> {
        if let Some(value) =
            Self::from_kinds(cx, item, &[Kind::PlainDate, Kind::PlainDateTime, Kind::ZonedDateTime])?
        {
            overflow_option(cx, options)?;
            return Ok(value);
        }
        if let Some(object) = item.as_object() {
            let (fields, calendar) = Fields::read_with_calendar(cx, object, DATE)?;
            let overflow = overflow_option(cx, options)?;
            return Self::from_partial(
                PartialDate { calendar_fields: fields.date, calendar },
                Some(overflow),
            )
            .or_throw(cx);
        }
        let parsed = ParsedDate::from_utf8(required_text(cx, item, "a date")?.as_bytes()).or_throw(cx)?;
        overflow_option(cx, options)?;
        Self::from_parsed(parsed).or_throw(cx)
    }

    fn to_text(&self, cx: &mut Scope<'_>, options: Options<'_>) -> Result<String> {
        Ok(self.to_ixdtf_string(options.calendar_name(cx)?))
    }
}

impl Recorded for PlainDate {
    fn to_record(&self) -> Record {
        Record::plain(Self::KIND, self.epoch_ns_for_utc().as_i128(), self.calendar())
    }

    fn from_record(cx: &mut Scope<'_>, record: Record) -> Result<Self> {
        let (date, _) = record.wall(cx)?;
        Self::try_new(date.year, date.month, date.day, record.calendar).or_throw(cx)
    }
}

impl Arithmetic for PlainDate {
    fn plus(&self, duration: &Duration, overflow: Overflow, _: Zones<'_>) -> TemporalResult<Self> {
        self.add(duration, Some(overflow))
    }

    fn difference(
        &self,
        other: &Self,
        settings: DifferenceSettings,
        is_since: bool,
        _: Zones<'_>,
    ) -> TemporalResult<Duration> {
        if is_since { self.since(other, settings) } else { self.until(other, settings) }
    }
}

fn with<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let this = PlainDate::of_receiver(cx, call)?;
    let fields = Fields::read_changes(cx, call.arg(0), this.calendar(), DATE)?;
    let overflow = overflow_option(cx, call.arg(1))?;
    this.with(fields.date, Some(overflow)).or_throw(cx)?.to_value(cx)
}

fn to_plain_year_month<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    PlainDate::of_receiver(cx, call)?.to_plain_year_month().or_throw(cx)?.to_value(cx)
}

fn to_plain_month_day<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    PlainDate::of_receiver(cx, call)?.to_plain_month_day().or_throw(cx)?.to_value(cx)
}

fn to_plain_date_time<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let this = PlainDate::of_receiver(cx, call)?;
    this.to_plain_date_time(optional_time(cx, call.arg(0))?).or_throw(cx)?.to_value(cx)
}

fn to_zoned_date_time<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let this = PlainDate::of_receiver(cx, call)?;
    let item = call.arg(0);
    let inner_zone = if item.is_object() { item.get(cx, "timeZone")? } else { Value::UNDEFINED };
    let (zone, time) = if inner_zone.is_undefined() {
        (to_zone(cx, item)?, Value::UNDEFINED)
    } else {
        (to_zone(cx, inner_zone)?, item.get(cx, "plainTime")?)
    };
    let time = optional_time(cx, time)?;
    this.to_zoned_date_time_with_provider(zone, time, &Zones(cx)).or_throw(cx)?.to_value(cx)
}
