//! [`Temporal.PlainYearMonth`](https://tc39.es/proposal-temporal/#sec-temporal-plainyearmonth-objects).

use alloc::string::String;

use ferrite_js_vm::library::{NativeSpec, ObjectSpec, intrinsic, method, prototype, to_string_tag};
use ferrite_js_vm::{Call, Intrinsic, Result, Scope, Value, type_error};
use temporal_rs::options::{DifferenceSettings, Overflow};
use temporal_rs::parsed_intermediates::ParsedDate;
use temporal_rs::partial::PartialYearMonth;
use temporal_rs::{Duration, PlainYearMonth, TemporalResult};

use crate::convert::{OrThrow, byte, calendar_argument, integer_arguments, required_text, to_integer};
use crate::fields::{DAY, Fields, MONTH, YEAR};
use crate::getters::{Field, field};
use crate::methods::{self, Arithmetic, REVERSED, Recorded, Stored, TemporalType};
use crate::options::{Options, overflow_option};
use crate::record::{Kind, Record};
use crate::zones::Zones;

pub static CONSTRUCTOR: ObjectSpec = ObjectSpec::function(
    NativeSpec::constructor("PlainYearMonth", 2, methods::construct::<PlainYearMonth>),
    &[
        prototype(Intrinsic::PlainYearMonthPrototype),
        method("from", 1, methods::from::<PlainYearMonth>),
        method("compare", 2, methods::compare::<PlainYearMonth>),
    ],
);

pub static PROTOTYPE: ObjectSpec = ObjectSpec::plain(&[
    intrinsic("constructor", Intrinsic::PlainYearMonth),
    field::<PlainYearMonth>(Field::CalendarId),
    field::<PlainYearMonth>(Field::Era),
    field::<PlainYearMonth>(Field::EraYear),
    field::<PlainYearMonth>(Field::Year),
    field::<PlainYearMonth>(Field::Month),
    field::<PlainYearMonth>(Field::MonthCode),
    field::<PlainYearMonth>(Field::DaysInMonth),
    field::<PlainYearMonth>(Field::DaysInYear),
    field::<PlainYearMonth>(Field::MonthsInYear),
    field::<PlainYearMonth>(Field::InLeapYear),
    method("with", 1, with),
    method("toPlainDate", 1, to_plain_date),
    method("add", 1, methods::add::<PlainYearMonth>),
    method("subtract", 1, methods::add::<PlainYearMonth>).variant(REVERSED),
    method("until", 1, methods::until::<PlainYearMonth>),
    method("since", 1, methods::until::<PlainYearMonth>).variant(REVERSED),
    method("equals", 1, methods::equals::<PlainYearMonth>),
    method("toString", 0, methods::to_string::<PlainYearMonth>),
    method("toLocaleString", 0, methods::to_locale_string::<PlainYearMonth>),
    method("toJSON", 0, methods::to_json::<PlainYearMonth>),
    method("valueOf", 0, methods::value_of),
    to_string_tag("Temporal.PlainYearMonth"),
]);

impl TemporalType for PlainYearMonth {
    const KIND: Kind = Kind::PlainYearMonth;

    fn from_arguments<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Self> {
        let [year, month] = integer_arguments(cx, call.args(), 2)?;
        let calendar = calendar_argument(cx, call.arg(2))?;
        let day = if call.arg(3).is_undefined() { 1.0 } else { to_integer(cx, call.arg(3))? };
        Self::try_new(year, byte(month), Some(byte(day as i32)), calendar).or_throw(cx)
    }

    fn from_item(cx: &mut Scope<'_>, item: Value<'_>, options: Value<'_>) -> Result<Self> {
        if let Some(value) = Self::from_kinds(cx, item, &[Kind::PlainYearMonth])? {
            overflow_option(cx, options)?;
            return Ok(value);
        }
        if let Some(object) = item.as_object() {
            let (fields, calendar) = Fields::read_with_calendar(cx, object, YEAR | MONTH)?;
            let overflow = overflow_option(cx, options)?;
            return Self::from_partial(
                PartialYearMonth { calendar_fields: fields.date.into(), calendar },
                Some(overflow),
            )
            .or_throw(cx);
        }
        let parsed =
            ParsedDate::year_month_from_utf8(required_text(cx, item, "a year and month")?.as_bytes())
                .or_throw(cx)?;
        overflow_option(cx, options)?;
        Self::from_parsed(parsed).or_throw(cx)
    }

    fn to_text(&self, cx: &mut Scope<'_>, options: Options<'_>) -> Result<String> {
        Ok(self.to_ixdtf_string(options.calendar_name(cx)?))
    }
}

impl Recorded for PlainYearMonth {
    fn to_record(&self) -> Record {
        Record::plain(Self::KIND, self.epoch_ns_for_utc().as_i128(), self.calendar())
    }

    fn from_record(cx: &mut Scope<'_>, record: Record) -> Result<Self> {
        let (date, _) = record.wall(cx)?;
        Self::try_new(date.year, date.month, Some(date.day), record.calendar).or_throw(cx)
    }
}

impl Arithmetic for PlainYearMonth {
    fn plus(&self, duration: &Duration, overflow: Overflow, _: Zones<'_>) -> TemporalResult<Self> {
        self.add(duration, overflow)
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
    let this = PlainYearMonth::of_receiver(cx, call)?;
    let fields = Fields::read_changes(cx, call.arg(0), this.calendar(), YEAR | MONTH)?;
    let overflow = overflow_option(cx, call.arg(1))?;
    this.with(fields.date.into(), Some(overflow)).or_throw(cx)?.to_value(cx)
}

fn to_plain_date<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let this = PlainYearMonth::of_receiver(cx, call)?;
    let Some(object) = call.arg(0).as_object() else {
        return Err(type_error!(cx, "{} is not an object of fields", call.arg(0).show(cx)));
    };
    let fields = Fields::read(cx, object, this.calendar(), DAY)?;
    this.to_plain_date(Some(fields.date)).or_throw(cx)?.to_value(cx)
}
