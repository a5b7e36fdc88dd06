//! [`Temporal.PlainDateTime`](https://tc39.es/proposal-temporal/#sec-temporal-plaindatetime-objects).

use alloc::string::String;

use ferrite_js_vm::library::{NativeSpec, ObjectSpec, intrinsic, method, prototype, to_string_tag};
use ferrite_js_vm::{Call, Intrinsic, Result, Scope, Value};
use temporal_rs::options::{DifferenceSettings, Overflow};
use temporal_rs::parsed_intermediates::ParsedDateTime;
use temporal_rs::partial::PartialDateTime;
use temporal_rs::{Duration, PlainDate, PlainDateTime, PlainTime, TemporalResult};

use crate::convert::{OrThrow, byte, calendar_argument, integer_arguments, required_text, to_zone, word};
use crate::fields::{DATE, Fields, TIME};
use crate::getters::{Field, field};
use crate::methods::{self, Arithmetic, REVERSED, Recorded, Stored, TemporalType};
use crate::options::{Options, overflow_option};
use crate::plain_time::optional_time;
use crate::record::{Kind, Record};
use crate::zones::Zones;

pub static CONSTRUCTOR: ObjectSpec = ObjectSpec::function(
    NativeSpec::constructor("PlainDateTime", 3, methods::construct::<PlainDateTime>),
    &[
        prototype(Intrinsic::PlainDateTimePrototype),
        method("from", 1, methods::from::<PlainDateTime>),
        method("compare", 2, methods::compare::<PlainDateTime>),
    ],
);

pub static PROTOTYPE: ObjectSpec = ObjectSpec::plain(&[
    intrinsic("constructor", Intrinsic::PlainDateTime),
    field::<PlainDateTime>(Field::CalendarId),
    field::<PlainDateTime>(Field::Era),
    field::<PlainDateTime>(Field::EraYear),
    field::<PlainDateTime>(Field::Year),
    field::<PlainDateTime>(Field::Month),
    field::<PlainDateTime>(Field::MonthCode),
    field::<PlainDateTime>(Field::Day),
    field::<PlainDateTime>(Field::DayOfWeek),
    field::<PlainDateTime>(Field::DayOfYear),
    field::<PlainDateTime>(Field::WeekOfYear),
    field::<PlainDateTime>(Field::YearOfWeek),
    field::<PlainDateTime>(Field::DaysInWeek),
    field::<PlainDateTime>(Field::DaysInMonth),
    field::<PlainDateTime>(Field::DaysInYear),
    field::<PlainDateTime>(Field::MonthsInYear),
    field::<PlainDateTime>(Field::InLeapYear),
    field::<PlainDateTime>(Field::Hour),
    field::<PlainDateTime>(Field::Minute),
    field::<PlainDateTime>(Field::Second),
    field::<PlainDateTime>(Field::Millisecond),
    field::<PlainDateTime>(Field::Microsecond),
    field::<PlainDateTime>(Field::Nanosecond),
    method("with", 1, with),
    method("withPlainTime", 0, with_plain_time),
    method("withCalendar", 1, methods::with_calendar::<PlainDateTime>),
    method("round", 1, round),
    method("toPlainDate", 0, methods::to_part::<PlainDateTime, PlainDate>),
    method("toPlainTime", 0, methods::to_part::<PlainDateTime, PlainTime>),
    method("toZonedDateTime", 1, to_zoned_date_time),
    method("add", 1, methods::add::<PlainDateTime>),
    method("subtract", 1, methods::add::<PlainDateTime>).variant(REVERSED),
    method("until", 1, methods::until::<PlainDateTime>),
    method("since", 1, methods::until::<PlainDateTime>).variant(REVERSED),
    method("equals", 1, methods::equals::<PlainDateTime>),
    method("toString", 0, methods::to_string::<PlainDateTime>),
    method("toLocaleString", 0, methods::to_locale_string::<PlainDateTime>),
    method("toJSON", 0, methods::to_json::<PlainDateTime>),
    method("valueOf", 0, methods::value_of),
    to_string_tag("Temporal.PlainDateTime"),
]);

impl TemporalType for PlainDateTime {
    const KIND: Kind = Kind::PlainDateTime;

    fn from_arguments<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Self> {
        let [year, month, day, hour, minute, second, milli, micro, nano] =
            integer_arguments(cx, call.args(), 3)?;
        let calendar = calendar_argument(cx, call.arg(9))?;
        let date = PlainDate::try_new(year, byte(month), byte(day), calendar).or_throw(cx)?;
        let time =
            PlainTime::try_new(byte(hour), byte(minute), byte(second), word(milli), word(micro), word(nano));
        Self::from_date_and_time(date, time.or_throw(cx)?).or_throw(cx)
    }

    fn from_item(cx: &mut Scope<'_>, item: Value<'_>, options: Value<'_>) -> Result<Self> {
        if let Some(value) =
            Self::from_kinds(cx, item, &[Kind::PlainDate, Kind::PlainDateTime, Kind::ZonedDateTime])?
        {
            overflow_option(cx, options)?;
            return Ok(value);
        }
        if let Some(object) = item.as_object() {
            let (fields, calendar) = Fields::read_with_calendar(cx, object, DATE | TIME)?;
            let overflow = overflow_option(cx, options)?;
            return Self::from_partial(
                PartialDateTime { fields: fields.date_time(overflow), calendar },
                Some(overflow),
            )
            .or_throw(cx);
        }
        let parsed =
            ParsedDateTime::from_utf8(required_text(cx, item, "a date and time")?.as_bytes()).or_throw(cx)?;
        overflow_option(cx, options)?;
        Self::from_parsed(parsed).or_throw(cx)
    }

    fn to_text(&self, cx: &mut Scope<'_>, options: Options<'_>) -> Result<String> {
        let calendar_name = options.calendar_name(cx)?;
        let precision = options.precision(cx)?;
        self.to_ixdtf_string(options.text_rounding(cx, precision)?, calendar_name).or_throw(cx)
    }
}

impl Recorded for PlainDateTime {
    fn to_record(&self) -> Record {
        Record::plain(Self::KIND, self.epoch_ns_for_utc().as_i128(), self.calendar())
    }

    fn from_record(cx: &mut Scope<'_>, record: Record) -> Result<Self> {
        let time = if record.kind == Kind::PlainDate {
            None
        } else {
            Some(PlainTime::from_record(cx, record.clone())?)
        };
        PlainDate::from_record(cx, record)?.to_plain_date_time(time).or_throw(cx)
    }
}

impl Arithmetic for PlainDateTime {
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
    let this = PlainDateTime::of_receiver(cx, call)?;
    let fields = Fields::read_changes(cx, call.arg(0), this.calendar(), DATE | TIME)?;
    let overflow = overflow_option(cx, call.arg(1))?;
    this.with(fields.date_time(overflow), Some(overflow)).or_throw(cx)?.to_value(cx)
}

fn round<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let this = PlainDateTime::of_receiver(cx, call)?;
    let rounding = Options::required(cx, call.arg(0), "smallestUnit")?.rounding(cx)?;
    this.round(rounding).or_throw(cx)?.to_value(cx)
}

fn with_plain_time<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let this = PlainDateTime::of_receiver(cx, call)?;
    this.with_time(optional_time(cx, call.arg(0))?).or_throw(cx)?.to_value(cx)
}

fn to_zoned_date_time<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let this = PlainDateTime::of_receiver(cx, call)?;
    let zone = to_zone(cx, call.arg(0))?;
    let disambiguation = Options::new(cx, call.arg(1))?.word(cx, "disambiguation")?.unwrap_or_default();
    this.to_zoned_date_time_with_provider(zone, disambiguation, &Zones(cx)).or_throw(cx)?.to_value(cx)
}
