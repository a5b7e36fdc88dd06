//! `Temporal`, on `temporal_rs`. That crate does the arithmetic; this one reads arguments in the order that
//! [the specification](https://tc39.es/proposal-temporal/) gives, and keeps values in objects.
//!
//! There is a module for each type. `methods` has what they share, `record` says how a value is stored, and
//! `zones` supplies time zones. This crate is internal to Ferrite.

#![no_std]
#![deny(unsafe_code)]

extern crate alloc;

mod convert;
mod cost;
mod duration;
mod fields;
mod getters;
mod instant;
mod methods;
mod now;
mod options;
mod plain_date;
mod plain_date_time;
mod plain_month_day;
mod plain_time;
mod plain_year_month;
mod record;
mod zoned_date_time;
mod zones;

use ferrite_js_vm::Intrinsic;
use ferrite_js_vm::library::{ObjectSpec, intrinsic, to_string_tag};

pub use convert::OrThrow;
pub use duration::to_duration;
pub use record::{CALENDARS, Kind, Record};
pub use zones::Zones;

static TEMPORAL: ObjectSpec = ObjectSpec::plain(&[
    intrinsic("Duration", Intrinsic::Duration),
    intrinsic("Instant", Intrinsic::Instant),
    intrinsic("Now", Intrinsic::TemporalNow),
    intrinsic("PlainDate", Intrinsic::PlainDate),
    intrinsic("PlainDateTime", Intrinsic::PlainDateTime),
    intrinsic("PlainMonthDay", Intrinsic::PlainMonthDay),
    intrinsic("PlainTime", Intrinsic::PlainTime),
    intrinsic("PlainYearMonth", Intrinsic::PlainYearMonth),
    intrinsic("ZonedDateTime", Intrinsic::ZonedDateTime),
    to_string_tag("Temporal"),
]);

/// The table of an intrinsic, if it is one of `Temporal`'s.
pub fn table(intrinsic: Intrinsic) -> Option<&'static ObjectSpec> {
    Some(match intrinsic {
        Intrinsic::Temporal => &TEMPORAL,
        Intrinsic::TemporalNow => &now::NOW,
        Intrinsic::Duration => &duration::CONSTRUCTOR,
        Intrinsic::DurationPrototype => &duration::PROTOTYPE,
        Intrinsic::Instant => &instant::CONSTRUCTOR,
        Intrinsic::InstantPrototype => &instant::PROTOTYPE,
        Intrinsic::PlainDate => &plain_date::CONSTRUCTOR,
        Intrinsic::PlainDatePrototype => &plain_date::PROTOTYPE,
        Intrinsic::PlainDateTime => &plain_date_time::CONSTRUCTOR,
        Intrinsic::PlainDateTimePrototype => &plain_date_time::PROTOTYPE,
        Intrinsic::PlainMonthDay => &plain_month_day::CONSTRUCTOR,
        Intrinsic::PlainMonthDayPrototype => &plain_month_day::PROTOTYPE,
        Intrinsic::PlainTime => &plain_time::CONSTRUCTOR,
        Intrinsic::PlainTimePrototype => &plain_time::PROTOTYPE,
        Intrinsic::PlainYearMonth => &plain_year_month::CONSTRUCTOR,
        Intrinsic::PlainYearMonthPrototype => &plain_year_month::PROTOTYPE,
        Intrinsic::ZonedDateTime => &zoned_date_time::CONSTRUCTOR,
        Intrinsic::ZonedDateTimePrototype => &zoned_date_time::PROTOTYPE,
        _ => return None,
    })
}
