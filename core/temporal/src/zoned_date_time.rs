//! [`Temporal.ZonedDateTime`](https://tc39.es/proposal-temporal/#sec-temporal-zoneddatetime-objects).

use alloc::string::String;

use ferrite_js_vm::library::{NativeSpec, ObjectSpec, getter, intrinsic, method, prototype, to_string_tag};
use ferrite_js_vm::{Call, Intrinsic, Result, Scope, Value, type_error};
use temporal_rs::options::{
    DifferenceSettings, Disambiguation, DisplayOffset, DisplayTimeZone, OffsetDisambiguation, Overflow,
};
use temporal_rs::parsed_intermediates::ParsedZonedDateTime;
use temporal_rs::partial::PartialZonedDateTime;
use temporal_rs::{
    Calendar, Duration, Instant, PlainDate, PlainDateTime, PlainTime, TemporalResult, TimeZone, ZonedDateTime,
};

use crate::convert::{OrThrow, calendar_argument, required_text, to_zone};
use crate::fields::{DATE, Fields, OFFSET, TIME, ZONE};
use crate::getters::{Field, field};
use crate::methods::{self, Arithmetic, REVERSED, Recorded, Stored, TemporalType};
use crate::options::Options;
use crate::plain_time::optional_time;
use crate::record::{Kind, Record};
use crate::zones::Zones;

pub static CONSTRUCTOR: ObjectSpec = ObjectSpec::function(
    NativeSpec::constructor("ZonedDateTime", 2, methods::construct::<ZonedDateTime>),
    &[
        prototype(Intrinsic::ZonedDateTimePrototype),
        method("from", 1, methods::from::<ZonedDateTime>),
        method("compare", 2, methods::compare::<ZonedDateTime>),
    ],
);

pub static PROTOTYPE: ObjectSpec = ObjectSpec::plain(&[
    intrinsic("constructor", Intrinsic::ZonedDateTime),
    field::<ZonedDateTime>(Field::CalendarId),
    field::<ZonedDateTime>(Field::Era),
    field::<ZonedDateTime>(Field::EraYear),
    field::<ZonedDateTime>(Field::Year),
    field::<ZonedDateTime>(Field::Month),
    field::<ZonedDateTime>(Field::MonthCode),
    field::<ZonedDateTime>(Field::Day),
    field::<ZonedDateTime>(Field::DayOfWeek),
    field::<ZonedDateTime>(Field::DayOfYear),
    field::<ZonedDateTime>(Field::WeekOfYear),
    field::<ZonedDateTime>(Field::YearOfWeek),
    field::<ZonedDateTime>(Field::DaysInWeek),
    field::<ZonedDateTime>(Field::DaysInMonth),
    field::<ZonedDateTime>(Field::DaysInYear),
    field::<ZonedDateTime>(Field::MonthsInYear),
    field::<ZonedDateTime>(Field::InLeapYear),
    field::<ZonedDateTime>(Field::Hour),
    field::<ZonedDateTime>(Field::Minute),
    field::<ZonedDateTime>(Field::Second),
    field::<ZonedDateTime>(Field::Millisecond),
    field::<ZonedDateTime>(Field::Microsecond),
    field::<ZonedDateTime>(Field::Nanosecond),
    field::<ZonedDateTime>(Field::EpochMilliseconds),
    field::<ZonedDateTime>(Field::EpochNanoseconds),
    getter("timeZoneId", time_zone_id),
    getter("hoursInDay", hours_in_day),
    getter("offset", offset),
    getter("offsetNanoseconds", offset_nanoseconds),
    method("with", 1, with),
    method("withPlainTime", 0, with_plain_time),
    method("withTimeZone", 1, with_time_zone),
    method("withCalendar", 1, methods::with_calendar::<ZonedDateTime>),
    method("round", 1, round),
    method("startOfDay", 0, start_of_day),
    method("getTimeZoneTransition", 1, get_transition),
    method("toInstant", 0, methods::to_part::<ZonedDateTime, Instant>),
    method("toPlainDate", 0, methods::to_part::<ZonedDateTime, PlainDate>),
    method("toPlainTime", 0, methods::to_part::<ZonedDateTime, PlainTime>),
    method("toPlainDateTime", 0, methods::to_part::<ZonedDateTime, PlainDateTime>),
    method("add", 1, methods::add::<ZonedDateTime>),
    method("subtract", 1, methods::add::<ZonedDateTime>).variant(REVERSED),
    method("until", 1, methods::until::<ZonedDateTime>),
    method("since", 1, methods::until::<ZonedDateTime>).variant(REVERSED),
    method("equals", 1, methods::equals::<ZonedDateTime>),
    method("toString", 0, methods::to_string::<ZonedDateTime>),
    method("toLocaleString", 0, methods::to_locale_string::<ZonedDateTime>),
    method("toJSON", 0, methods::to_json::<ZonedDateTime>),
    method("valueOf", 0, methods::value_of),
    to_string_tag("Temporal.ZonedDateTime"),
]);

/// How to turn fields into an instant, where they name none or two.
struct Interpretation {
    disambiguation: Disambiguation,
    offset: OffsetDisambiguation,
    overflow: Overflow,
}

impl Interpretation {
    fn read(cx: &mut Scope<'_>, options: Value<'_>, default_offset: OffsetDisambiguation) -> Result<Self> {
        let options = Options::new(cx, options)?;
        Ok(Self {
            disambiguation: options.word(cx, "disambiguation")?.unwrap_or_default(),
            offset: options.word(cx, "offset")?.unwrap_or(default_offset),
            overflow: options.overflow(cx)?,
        })
    }
}

impl TemporalType for ZonedDateTime {
    const KIND: Kind = Kind::ZonedDateTime;

    fn from_arguments<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Self> {
        let instant = Instant::from_arguments(cx, call)?;
        let name = required_text(cx, call.arg(1), "a time zone's name")?;
        let zone = TimeZone::try_from_identifier_str_with_provider(&name, &Zones(cx)).or_throw(cx)?;
        let calendar = calendar_argument(cx, call.arg(2))?;
        Self::try_new_from_instant_with_provider(instant, zone, calendar, &Zones(cx)).or_throw(cx)
    }

    fn from_item(cx: &mut Scope<'_>, item: Value<'_>, options: Value<'_>) -> Result<Self> {
        if let Some(value) = Self::from_kinds(cx, item, &[Self::KIND])? {
            Interpretation::read(cx, options, OffsetDisambiguation::Reject)?;
            return Ok(value);
        }
        if let Some(object) = item.as_object() {
            let (fields, calendar) = Fields::read_with_calendar(cx, object, DATE | TIME | OFFSET | ZONE)?;
            if fields.zone.is_none() {
                return Err(type_error!(cx, "the field timeZone is required"));
            }
            return from_fields(cx, fields, calendar, options);
        }
        let text = required_text(cx, item, "a date and time in a zone")?;
        let parsed =
            ParsedZonedDateTime::from_utf8_with_provider(text.as_bytes(), &Zones(cx)).or_throw(cx)?;
        let how = Interpretation::read(cx, options, OffsetDisambiguation::Reject)?;
        Self::from_parsed_with_provider(parsed, how.disambiguation, how.offset, &Zones(cx)).or_throw(cx)
    }

    fn to_text(&self, cx: &mut Scope<'_>, options: Options<'_>) -> Result<String> {
        let calendar_name = options.calendar_name(cx)?;
        let precision = options.precision(cx)?;
        let offset = options.word(cx, "offset")?.unwrap_or(DisplayOffset::Auto);
        let rounding = options.text_rounding(cx, precision)?;
        let zone_name = options.word(cx, "timeZoneName")?.unwrap_or(DisplayTimeZone::Auto);
        self.to_ixdtf_string_with_provider(offset, zone_name, calendar_name, rounding, &Zones(cx))
            .or_throw(cx)
    }
}

impl Recorded for ZonedDateTime {
    fn to_record(&self) -> Record {
        Record {
            zone: Some(*self.time_zone()),
            ..Record::plain(Self::KIND, self.epoch_nanoseconds().as_i128(), self.calendar())
        }
    }

    fn from_record(cx: &mut Scope<'_>, record: Record) -> Result<Self> {
        let zone = record.zone.expect("the record is of a type with a zone");
        Self::try_new_with_provider(record.epoch_ns, zone, record.calendar, &Zones(cx)).or_throw(cx)
    }
}

impl Arithmetic for ZonedDateTime {
    fn plus(&self, duration: &Duration, overflow: Overflow, zones: Zones<'_>) -> TemporalResult<Self> {
        self.add_with_provider(duration, Some(overflow), &zones)
    }

    fn difference(
        &self,
        other: &Self,
        settings: DifferenceSettings,
        is_since: bool,
        zones: Zones<'_>,
    ) -> TemporalResult<Duration> {
        if is_since {
            self.since_with_provider(other, settings, &zones)
        } else {
            self.until_with_provider(other, settings, &zones)
        }
    }
}

/// The fields have a time zone.
pub fn from_fields(
    cx: &mut Scope<'_>,
    fields: Fields,
    calendar: Calendar,
    options: Value<'_>,
) -> Result<ZonedDateTime> {
    let Interpretation { disambiguation, offset, overflow } =
        Interpretation::read(cx, options, OffsetDisambiguation::Reject)?;
    let partial = PartialZonedDateTime { timezone: fields.zone, fields: fields.zoned(overflow), calendar };
    ZonedDateTime::from_partial_with_provider(
        partial,
        Some(overflow),
        Some(disambiguation),
        Some(offset),
        &Zones(cx),
    )
    .or_throw(cx)
}

fn time_zone_id<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let name = ZonedDateTime::of_receiver(cx, call)?
        .time_zone()
        .identifier_with_provider(&Zones(cx))
        .or_throw(cx)?;
    cx.string(&name)
}

fn hours_in_day<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    ZonedDateTime::of_receiver(cx, call)?
        .hours_in_day_with_provider(&Zones(cx))
        .or_throw(cx)
        .map(Value::number)
}

fn offset<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let offset = ZonedDateTime::of_receiver(cx, call)?.offset();
    cx.string(&offset)
}

fn offset_nanoseconds<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    Ok(Value::number(ZonedDateTime::of_receiver(cx, call)?.offset_nanoseconds() as f64))
}

fn with<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let this = ZonedDateTime::of_receiver(cx, call)?;
    let fields = Fields::read_changes(cx, call.arg(0), this.calendar(), DATE | TIME | OFFSET)?;
    let Interpretation { disambiguation, offset, overflow } =
        Interpretation::read(cx, call.arg(1), OffsetDisambiguation::Prefer)?;
    let fields = fields.zoned(overflow);
    let changed =
        this.with_with_provider(fields, Some(disambiguation), Some(offset), Some(overflow), &Zones(cx));
    changed.or_throw(cx)?.to_value(cx)
}

fn with_plain_time<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let this = ZonedDateTime::of_receiver(cx, call)?;
    let time = optional_time(cx, call.arg(0))?;
    this.with_plain_time_and_provider(time, &Zones(cx)).or_throw(cx)?.to_value(cx)
}

fn with_time_zone<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let this = Record::of_receiver(cx, call, Kind::ZonedDateTime)?;
    Record { zone: Some(to_zone(cx, call.arg(0))?), ..this }.to_object(cx, None)
}

fn round<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let this = ZonedDateTime::of_receiver(cx, call)?;
    let rounding = Options::required(cx, call.arg(0), "smallestUnit")?.rounding(cx)?;
    this.round_with_provider(rounding, &Zones(cx)).or_throw(cx)?.to_value(cx)
}

fn start_of_day<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    ZonedDateTime::of_receiver(cx, call)?.start_of_day_with_provider(&Zones(cx)).or_throw(cx)?.to_value(cx)
}

fn get_transition<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let this = ZonedDateTime::of_receiver(cx, call)?;
    let direction = Options::required(cx, call.arg(0), "direction")?.required_word(cx, "direction")?;
    let transition = this.get_time_zone_transition_with_provider(direction, &Zones(cx)).or_throw(cx)?;
    transition.map_or(Ok(Value::NULL), |transition| transition.to_value(cx))
}
