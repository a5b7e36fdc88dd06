//! [`Temporal.Now`](https://tc39.es/proposal-temporal/#sec-temporal-now-object). It has the clock and the zone
//! that `Date` has.

use ferrite_js_vm::library::{ObjectSpec, method, to_string_tag};
use ferrite_js_vm::{Call, Result, Scope, Value};
use temporal_rs::{Instant, PlainDate, PlainDateTime, PlainTime, ZonedDateTime};

use crate::convert::{OrThrow, to_zone};
use crate::methods::{Recorded, Stored};
use crate::record::{Kind, Record};
use crate::zones::Zones;

pub static NOW: ObjectSpec = ObjectSpec::plain(&[
    method("timeZoneId", 0, time_zone_id),
    method("instant", 0, instant),
    method("plainDateTimeISO", 0, in_zone::<PlainDateTime>),
    method("zonedDateTimeISO", 0, in_zone::<ZonedDateTime>),
    method("plainDateISO", 0, in_zone::<PlainDate>),
    method("plainTimeISO", 0, in_zone::<PlainTime>),
    to_string_tag("Temporal.Now"),
]);

fn now(cx: &mut Scope<'_>) -> Result<Instant> {
    Instant::from_epoch_milliseconds(libm::floor(cx.now_ms()) as i64).or_throw(cx)
}

fn time_zone_id<'s>(cx: &mut Scope<'s>, _call: Call<'s>) -> Result<Value<'s>> {
    crate::convert::check_room(cx)?;
    let name = Zones(cx).system(cx.now_ms()).identifier_with_provider(&Zones(cx)).or_throw(cx)?;
    cx.string(&name)
}

fn instant<'s>(cx: &mut Scope<'s>, _call: Call<'s>) -> Result<Value<'s>> {
    now(cx)?.to_value(cx)
}

fn in_zone<'s, T: Recorded>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let zone =
        if call.arg(0).is_undefined() { Zones(cx).system(cx.now_ms()) } else { to_zone(cx, call.arg(0))? };
    let record = Record { kind: Kind::ZonedDateTime, zone: Some(zone), ..now(cx)?.to_record() };
    T::from_record(cx, record)?.to_value(cx)
}
