//! [`Temporal.PlainMonthDay`](https://tc39.es/proposal-temporal/#sec-temporal-plainmonthday-objects).

use alloc::string::String;

use ferrite_js_vm::library::{NativeSpec, ObjectSpec, intrinsic, method, prototype, to_string_tag};
use ferrite_js_vm::{Call, Intrinsic, Result, Scope, Value, type_error};
use temporal_rs::PlainMonthDay;
use temporal_rs::options::Overflow;
use temporal_rs::parsed_intermediates::ParsedDate;
use temporal_rs::partial::PartialDate;

use crate::convert::{OrThrow, byte, calendar_argument, integer_arguments, required_text, to_integer};
use crate::fields::{DATE, Fields, YEAR};
use crate::getters::{Field, field};
use crate::methods::{self, Recorded, Stored, TemporalType};
use crate::options::{Options, overflow_option};
use crate::record::{Kind, Record};

pub static CONSTRUCTOR: ObjectSpec = ObjectSpec::function(
    NativeSpec::constructor("PlainMonthDay", 2, methods::construct::<PlainMonthDay>),
    &[prototype(Intrinsic::PlainMonthDayPrototype), method("from", 1, methods::from::<PlainMonthDay>)],
);

pub static PROTOTYPE: ObjectSpec = ObjectSpec::plain(&[
    intrinsic("constructor", Intrinsic::PlainMonthDay),
    field::<PlainMonthDay>(Field::CalendarId),
    field::<PlainMonthDay>(Field::MonthCode),
    field::<PlainMonthDay>(Field::Day),
    method("with", 1, with),
    method("toPlainDate", 1, to_plain_date),
    method("equals", 1, methods::equals::<PlainMonthDay>),
    method("toString", 0, methods::to_string::<PlainMonthDay>),
    method("toLocaleString", 0, methods::to_locale_string::<PlainMonthDay>),
    method("toJSON", 0, methods::to_json::<PlainMonthDay>),
    method("valueOf", 0, methods::value_of),
    to_string_tag("Temporal.PlainMonthDay"),
]);

impl TemporalType for PlainMonthDay {
    const KIND: Kind = Kind::PlainMonthDay;

    fn from_arguments<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Self> {
        let [month, day] = integer_arguments(cx, call.args(), 2)?;
        let calendar = calendar_argument(cx, call.arg(2))?;
        let year = if call.arg(3).is_undefined() { None } else { Some(to_integer(cx, call.arg(3))? as i32) };
        Self::new_with_overflow(byte(month), byte(day), calendar, Overflow::Reject, year).or_throw(cx)
    }

    fn from_item(cx: &mut Scope<'_>, item: Value<'_>, options: Value<'_>) -> Result<Self> {
        if let Some(value) = Self::from_kinds(cx, item, &[Kind::PlainMonthDay])? {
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
        let parsed = ParsedDate::month_day_from_utf8(required_text(cx, item, "a month and day")?.as_bytes())
            .or_throw(cx)?;
        overflow_option(cx, options)?;
        Self::from_parsed(parsed).or_throw(cx)
    }

    fn to_text(&self, cx: &mut Scope<'_>, options: Options<'_>) -> Result<String> {
        Ok(self.to_ixdtf_string(options.calendar_name(cx)?))
    }
}

impl Recorded for PlainMonthDay {
    fn to_record(&self) -> Record {
        Record::plain(Self::KIND, self.epoch_ns_for_utc().as_i128(), self.calendar())
    }

    fn from_record(cx: &mut Scope<'_>, record: Record) -> Result<Self> {
        let (date, _) = record.wall(cx)?;
        Self::new_with_overflow(date.month, date.day, record.calendar, Overflow::Reject, Some(date.year))
            .or_throw(cx)
    }
}

fn with<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let this = PlainMonthDay::of_receiver(cx, call)?;
    let fields = Fields::read_changes(cx, call.arg(0), this.calendar(), DATE)?;
    let overflow = overflow_option(cx, call.arg(1))?;
    this.with(fields.date, Some(overflow)).or_throw(cx)?.to_value(cx)
}

fn to_plain_date<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let this = PlainMonthDay::of_receiver(cx, call)?;
    let Some(object) = call.arg(0).as_object() else {
        return Err(type_error!(cx, "{} is not an object of fields", call.arg(0).show(cx)));
    };
    let fields = Fields::read(cx, object, this.calendar(), YEAR)?;
    this.to_plain_date(Some(fields.date)).or_throw(cx)?.to_value(cx)
}
