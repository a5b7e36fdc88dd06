//! [`Temporal.PlainTime`](https://tc39.es/proposal-temporal/#sec-temporal-plaintime-objects).

use alloc::string::String;

use ferrite_js_vm::library::{NativeSpec, ObjectSpec, intrinsic, method, prototype, to_string_tag};
use ferrite_js_vm::{Call, Intrinsic, Result, Scope, Value};
use temporal_rs::options::{DifferenceSettings, Overflow};
use temporal_rs::{Calendar, Duration, PlainTime, TemporalResult};

use crate::convert::{OrThrow, byte, integer_arguments, required_text, word};
use crate::fields::{Fields, TIME};
use crate::getters::{Field, field};
use crate::methods::{self, Arithmetic, REVERSED, Recorded, Stored, TemporalType, operand};
use crate::options::{Options, overflow_option};
use crate::record::{Kind, Record};
use crate::zones::Zones;

pub static CONSTRUCTOR: ObjectSpec = ObjectSpec::function(
    NativeSpec::constructor("PlainTime", 0, methods::construct::<PlainTime>),
    &[
        prototype(Intrinsic::PlainTimePrototype),
        method("from", 1, methods::from::<PlainTime>),
        method("compare", 2, methods::compare::<PlainTime>),
    ],
);

pub static PROTOTYPE: ObjectSpec = ObjectSpec::plain(&[
    intrinsic("constructor", Intrinsic::PlainTime),
    field::<PlainTime>(Field::Hour),
    field::<PlainTime>(Field::Minute),
    field::<PlainTime>(Field::Second),
    field::<PlainTime>(Field::Millisecond),
    field::<PlainTime>(Field::Microsecond),
    field::<PlainTime>(Field::Nanosecond),
    method("with", 1, with),
    method("round", 1, round),
    method("add", 1, methods::add::<PlainTime>),
    method("subtract", 1, methods::add::<PlainTime>).variant(REVERSED),
    method("until", 1, methods::until::<PlainTime>),
    method("since", 1, methods::until::<PlainTime>).variant(REVERSED),
    method("equals", 1, methods::equals::<PlainTime>),
    method("toString", 0, methods::to_string::<PlainTime>),
    method("toLocaleString", 0, methods::to_locale_string::<PlainTime>),
    method("toJSON", 0, methods::to_json::<PlainTime>),
    method("valueOf", 0, methods::value_of),
    to_string_tag("Temporal.PlainTime"),
]);

impl TemporalType for PlainTime {
    const KIND: Kind = Kind::PlainTime;

    fn from_arguments<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Self> {
        let [hour, minute, second, milli, micro, nano] = integer_arguments(cx, call.args(), 0)?;
        Self::try_new(byte(hour), byte(minute), byte(second), word(milli), word(micro), word(nano))
            .or_throw(cx)
    }

    fn from_item(cx: &mut Scope<'_>, item: Value<'_>, options: Value<'_>) -> Result<Self> {
        let time = match (
            Self::from_kinds(cx, item, &[Kind::PlainTime, Kind::PlainDateTime, Kind::ZonedDateTime])?,
            item.as_object(),
        ) {
            (Some(time), _) => time,
            (None, None) => Self::from_utf8(required_text(cx, item, "a time")?.as_bytes()).or_throw(cx)?,
            (None, Some(object)) => {
                let fields = Fields::read(cx, object, &Calendar::ISO, TIME)?.require_any(cx)?;
                let overflow = overflow_option(cx, options)?;
                return Self::from_partial(fields.time(overflow), Some(overflow)).or_throw(cx);
            }
        };
        overflow_option(cx, options)?;
        Ok(time)
    }

    fn to_text(&self, cx: &mut Scope<'_>, options: Options<'_>) -> Result<String> {
        let precision = options.precision(cx)?;
        self.to_ixdtf_string(options.text_rounding(cx, precision)?).or_throw(cx)
    }
}

impl Recorded for PlainTime {
    fn to_record(&self) -> Record {
        Record::plain(Self::KIND, self.epoch_ns_for_utc().as_i128(), &Calendar::ISO)
    }

    fn from_record(cx: &mut Scope<'_>, record: Record) -> Result<Self> {
        let (_, time) = record.wall(cx)?;
        Self::try_new(
            time.hour,
            time.minute,
            time.second,
            time.millisecond,
            time.microsecond,
            time.nanosecond,
        )
        .or_throw(cx)
    }
}

impl Arithmetic for PlainTime {
    const CAN_OVERFLOW: bool = false;

    fn plus(&self, duration: &Duration, _: Overflow, _: Zones<'_>) -> TemporalResult<Self> {
        self.add(duration)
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

pub fn optional_time(cx: &mut Scope<'_>, item: Value<'_>) -> Result<Option<PlainTime>> {
    (!item.is_undefined()).then(|| operand(cx, item)).transpose()
}

fn with<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let this = PlainTime::of_receiver(cx, call)?;
    let fields = Fields::read_changes(cx, call.arg(0), &Calendar::ISO, TIME)?;
    let overflow = overflow_option(cx, call.arg(1))?;
    this.with(fields.time(overflow), Some(overflow)).or_throw(cx)?.to_value(cx)
}

fn round<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let this = PlainTime::of_receiver(cx, call)?;
    let rounding = Options::required(cx, call.arg(0), "smallestUnit")?.rounding(cx)?;
    this.round(rounding).or_throw(cx)?.to_value(cx)
}
