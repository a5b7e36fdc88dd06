//! [`Intl.DateTimeFormat`](https://tc39.es/ecma402/#datetimeformat-objects), and the `toLocale…` methods of Dates
//! and of `Temporal`.

mod calendars;
mod components;
mod fields;
mod format;
mod layout;
mod pattern;
mod range;
mod resolve;

use alloc::sync::Arc;

use ferrite_js_temporal::{Kind, Record};
use ferrite_js_vm::library::{
    LocaleMethod, NativeSpec, ObjectSpec, getter, intrinsic, method, to_string_tag,
};
use ferrite_js_vm::{Call, Intrinsic, Object, Result, Scope, Value, range_error, type_error};

pub use calendars::preferred_calendars;
pub use layout::{HOUR_CYCLES, default_hour_cycle};

use crate::number::range_ends;
use crate::parts::TO_PARTS;
use crate::service::{self, Request, Service};
use components::Subject;
use fields::Moment;
use format::{DateTimeFormat, FOR_RANGES};
use resolve::resolve;

const MAX_TIME_VALUE: f64 = 8.64e15;

pub static CONSTRUCTOR: ObjectSpec = service::constructor!(DateTimeFormat, 0, construct_or_chain);

pub static PROTOTYPE: ObjectSpec = ObjectSpec::plain(&[
    intrinsic("constructor", Intrinsic::DateTimeFormat),
    method("resolvedOptions", 0, service::resolved_options::<DateTimeFormat>),
    getter("format", |cx, call| service::bound_function::<DateTimeFormat>(cx, call, &FORMAT)),
    method("formatToParts", 1, |cx, call| format(cx, call, call.this())).variant(TO_PARTS),
    method("formatRange", 2, format_range),
    method("formatRangeToParts", 2, format_range).variant(TO_PARTS),
    to_string_tag("Intl.DateTimeFormat"),
])
.closures(&[&FORMAT]);

static FORMAT: NativeSpec = NativeSpec::new("", 1, |cx, call| format(cx, call, call.capture(cx, 0)));

enum Formattable {
    TimeValue(f64),
    Temporal(Record),
}

impl Formattable {
    /// ToDateTimeFormattable.
    fn of(cx: &mut Scope<'_>, value: Value<'_>) -> Result<Self> {
        Ok(match Record::of(cx, value)? {
            Some(record) => Self::Temporal(record),
            None => Self::TimeValue(value.to_number(cx)?),
        })
    }

    fn kind(&self) -> Option<Kind> {
        match self {
            Self::TimeValue(_) => None,
            Self::Temporal(record) => Some(record.kind),
        }
    }

    /// HandleDateTimeValue.
    fn moment(&self, cx: &mut Scope<'_>, formatter: &DateTimeFormat) -> Result<Moment> {
        let record = match self {
            Self::TimeValue(time) if time.abs() <= MAX_TIME_VALUE => {
                return formatter.moment(cx, *time as i64);
            }
            Self::TimeValue(_) => return Err(range_error!(cx, "an invalid date cannot be formatted")),
            Self::Temporal(record) => record,
        };
        // A whole date in ISO's calendar can be shown in any other, and a part of one cannot.
        let is_convertible =
            record.calendar.is_iso() && !matches!(record.kind, Kind::PlainYearMonth | Kind::PlainMonthDay);
        if !is_convertible && record.calendar.kind() != formatter.calendar {
            return Err(range_error!(
                cx,
                "the format is not for the {} calendar",
                record.calendar.identifier()
            ));
        }
        formatter.moment(cx, record.epoch_ns.div_euclid(1_000_000) as i64)
    }
}

fn require_this<'s>(cx: &mut Scope<'s>, this: Value<'s>) -> Result<Object<'s>> {
    service::require_kind(cx, this, DateTimeFormat::PROTOTYPE, DateTimeFormat::NAME)
}

/// An object has a formatter for time values and one for each type of `Temporal`, and as many for ranges.
fn formatter_for(
    cx: &mut Scope<'_>,
    this: Object<'_>,
    value: &Formattable,
    is_range: bool,
) -> Result<Arc<DateTimeFormat>> {
    match value.kind() {
        None if !is_range => service::formatter_of(cx, this.into()),
        Some(Kind::ZonedDateTime) => {
            Err(type_error!(cx, "a ZonedDateTime is formatted by its toLocaleString"))
        }
        kind => {
            service::check_room(cx)?;
            let mut resolved = service::resolved_of(cx, this);
            kind.map_or(Subject::Any, Subject::Temporal).push_to(&mut resolved);
            resolved.push_optional(FOR_RANGES, is_range.then_some(""));
            service::formatter(cx, &resolved)
        }
    }
}

fn format<'s>(cx: &mut Scope<'s>, call: Call<'s>, this: Value<'s>) -> Result<Value<'s>> {
    let this = require_this(cx, this)?;
    let value = if call.arg(0).is_undefined() {
        Formattable::TimeValue(cx.now_ms())
    } else {
        Formattable::of(cx, call.arg(0))?
    };
    let formatter = formatter_for(cx, this, &value, false)?;
    formatter.format(&value.moment(cx, &formatter)?).to_result(cx, call)
}

fn format_range<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let this = require_this(cx, call.this())?;
    let [start, end] = range_ends(cx, call)?;
    let start = Formattable::of(cx, start)?;
    let end = Formattable::of(cx, end)?;
    if start.kind() != end.kind() {
        return Err(type_error!(cx, "the ends of a range must be of the same type"));
    }
    let formatter = formatter_for(cx, this, &start, true)?;
    formatter.format_range(&start.moment(cx, &formatter)?, &end.moment(cx, &formatter)?).to_result(cx, call)
}

fn for_method(cx: &mut Scope<'_>, subject: Subject, request: Request<'_>) -> Result<Arc<DateTimeFormat>> {
    service::for_method(cx, subject.index().into(), request, |cx, request| {
        resolve(cx, request, subject, None)
    })
}

pub fn date_to_locale_string<'s>(
    cx: &mut Scope<'s>,
    method: LocaleMethod,
    time: Value<'s>,
    request: Request<'s>,
) -> Result<Value<'s>> {
    let subject = match method {
        LocaleMethod::Date => Subject::Date,
        LocaleMethod::Time => Subject::Time,
        _ => Subject::DateAndTime,
    };
    let formatter = for_method(cx, subject, request)?;
    formatter.format(&Formattable::of(cx, time)?.moment(cx, &formatter)?).to_string(cx)
}

pub fn temporal_to_locale_string<'s>(
    cx: &mut Scope<'s>,
    this: Value<'s>,
    request: Request<'s>,
) -> Result<Value<'s>> {
    let record = Record::of(cx, this)?.expect("the receiver has been checked");
    let subject = Subject::Temporal(record.kind);
    let formatter = if record.zone.is_some() {
        service::prepare_to_resolve(cx)?;
        let resolved = resolve(cx, request, subject, record.zone)?;
        service::formatter(cx, &resolved)?
    } else {
        for_method(cx, subject, request)?
    };
    formatter.format(&Formattable::Temporal(record).moment(cx, &formatter)?).to_string(cx)
}

pub fn zone_name<'s>(cx: &mut Scope<'s>, time: Value<'s>) -> Result<Value<'s>> {
    let request = Request { locales: Value::UNDEFINED, options: Value::UNDEFINED };
    let formatter = service::for_method::<DateTimeFormat>(cx, 'Z', request, |cx, request| {
        let mut resolved = resolve(cx, request, Subject::Any, None)?;
        resolved.push_text("timeZoneName", "long");
        Ok(resolved)
    })?;
    formatter.zone_name(&Formattable::of(cx, time)?.moment(cx, &formatter)?).to_string(cx)
}
