//! [`Temporal.Instant`](https://tc39.es/proposal-temporal/#sec-temporal-instant-objects).

use alloc::string::String;

use ferrite_js_vm::library::{NativeSpec, ObjectSpec, intrinsic, method, prototype, to_string_tag};
use ferrite_js_vm::{Call, Intrinsic, Result, Scope, Value, range_error};
use temporal_rs::options::{DifferenceSettings, Overflow};
use temporal_rs::{Calendar, Duration, Instant, TemporalResult};

use crate::convert::{OrThrow, required_text, to_epoch_ns, to_zone};
use crate::getters::{Field, field};
use crate::methods::{self, Arithmetic, REVERSED, Recorded, Stored, TemporalType};
use crate::options::Options;
use crate::record::{Kind, Record};
use crate::zones::Zones;

pub static CONSTRUCTOR: ObjectSpec = ObjectSpec::function(
    NativeSpec::constructor("Instant", 1, methods::construct::<Instant>),
    &[
        prototype(Intrinsic::InstantPrototype),
        method("from", 1, methods::from::<Instant>),
        method("fromEpochMilliseconds", 1, from_epoch_milliseconds),
        method("fromEpochNanoseconds", 1, |cx, call| Instant::from_arguments(cx, call)?.to_value(cx)),
        method("compare", 2, methods::compare::<Instant>),
    ],
);

pub static PROTOTYPE: ObjectSpec = ObjectSpec::plain(&[
    intrinsic("constructor", Intrinsic::Instant),
    field::<Instant>(Field::EpochMilliseconds),
    field::<Instant>(Field::EpochNanoseconds),
    method("round", 1, round),
    method("toZonedDateTimeISO", 1, to_zoned_date_time),
    method("add", 1, methods::add::<Instant>),
    method("subtract", 1, methods::add::<Instant>).variant(REVERSED),
    method("until", 1, methods::until::<Instant>),
    method("since", 1, methods::until::<Instant>).variant(REVERSED),
    method("equals", 1, methods::equals::<Instant>),
    method("toString", 0, methods::to_string::<Instant>),
    method("toLocaleString", 0, methods::to_locale_string::<Instant>),
    method("toJSON", 0, methods::to_json::<Instant>),
    method("valueOf", 0, methods::value_of),
    to_string_tag("Temporal.Instant"),
]);

impl TemporalType for Instant {
    const KIND: Kind = Kind::Instant;

    fn from_arguments<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Self> {
        Self::try_new(to_epoch_ns(cx, call.arg(0))?).or_throw(cx)
    }

    fn from_item(cx: &mut Scope<'_>, item: Value<'_>, _options: Value<'_>) -> Result<Self> {
        if let Some(instant) = Self::from_kinds(cx, item, &[Kind::Instant, Kind::ZonedDateTime])? {
            return Ok(instant);
        }
        let primitive = item.to_primitive(cx, ferrite_js_vm::Hint::String)?;
        Self::from_utf8(required_text(cx, primitive, "an instant")?.as_bytes()).or_throw(cx)
    }

    fn to_text(&self, cx: &mut Scope<'_>, options: Options<'_>) -> Result<String> {
        let precision = options.precision(cx)?;
        let rounding = options.text_rounding(cx, precision)?;
        let zone = options.value(cx, "timeZone")?.map(|zone| to_zone(cx, zone)).transpose()?;
        self.to_ixdtf_string_with_provider(zone, rounding, &Zones(cx)).or_throw(cx)
    }
}

impl Recorded for Instant {
    fn to_record(&self) -> Record {
        Record::plain(Self::KIND, self.as_i128(), &Calendar::ISO)
    }

    fn from_record(cx: &mut Scope<'_>, record: Record) -> Result<Self> {
        Self::try_new(record.epoch_ns).or_throw(cx)
    }
}

impl Arithmetic for Instant {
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

fn from_epoch_milliseconds<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let milliseconds = call.arg(0).to_number(cx)?;
    if libm::trunc(milliseconds) != milliseconds {
        return Err(range_error!(cx, "{milliseconds} is not a whole number of milliseconds"));
    }
    Instant::from_epoch_milliseconds(milliseconds as i64).or_throw(cx)?.to_value(cx)
}

fn round<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let this = Instant::of_receiver(cx, call)?;
    let rounding = Options::required(cx, call.arg(0), "smallestUnit")?.rounding(cx)?;
    this.round(rounding).or_throw(cx)?.to_value(cx)
}

fn to_zoned_date_time<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let this = Record::of_receiver(cx, call, Kind::Instant)?;
    Record { kind: Kind::ZonedDateTime, zone: Some(to_zone(cx, call.arg(0))?), ..this }.to_object(cx, None)
}
