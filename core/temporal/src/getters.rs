//! The accessors of dates and times. One function serves them all: its variant is the field.

use ferrite_js_vm::library::{StaticProperty, getter};
use ferrite_js_vm::{BigInt, Call, Result, Scope, Value};

use crate::methods::Recorded;
use crate::record::Record;

macro_rules! fields {
    ($($field:ident $name:literal)*) => {
        #[derive(Clone, Copy)]
        pub enum Field { $($field),* }

        const FIELDS: &[(Field, &str)] = &[$((Field::$field, $name)),*];
    };
}

fields! {
    CalendarId "calendarId" Era "era" EraYear "eraYear" Year "year" Month "month" MonthCode "monthCode" Day "day"
    DayOfWeek "dayOfWeek" DayOfYear "dayOfYear" WeekOfYear "weekOfYear" YearOfWeek "yearOfWeek"
    DaysInWeek "daysInWeek" DaysInMonth "daysInMonth" DaysInYear "daysInYear" MonthsInYear "monthsInYear"
    InLeapYear "inLeapYear" Hour "hour" Minute "minute" Second "second" Millisecond "millisecond"
    Microsecond "microsecond" Nanosecond "nanosecond"
    EpochMilliseconds "epochMilliseconds" EpochNanoseconds "epochNanoseconds"
}

pub const fn field<T: Recorded>(field: Field) -> StaticProperty {
    getter(FIELDS[field as usize].1, get::<T>).variant(field as u8)
}

fn get<'s, T: Recorded>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let record = Record::of_receiver(cx, call, T::KIND)?;
    read(cx, &record, FIELDS[usize::from(call.variant(cx))].0)
}

fn read<'s>(cx: &mut Scope<'s>, record: &Record, field: Field) -> Result<Value<'s>> {
    let (date, time) = record.wall(cx)?;
    let calendar = &record.calendar;
    let integer: Option<i32> = match field {
        Field::CalendarId => return cx.string(calendar.identifier()),
        Field::Era => return calendar.era(&date).map_or(Ok(Value::UNDEFINED), |era| cx.string(&era)),
        Field::MonthCode => return cx.string(calendar.month_code(&date).as_str()),
        Field::InLeapYear => return Ok(calendar.in_leap_year(&date).into()),
        Field::EpochMilliseconds => return Ok(Value::number(record.epoch_ns.div_euclid(1_000_000) as f64)),
        Field::EpochNanoseconds => return BigInt::from_i128(cx, record.epoch_ns).map(Value::from),
        Field::EraYear => calendar.era_year(&date),
        Field::Year => Some(calendar.year(&date)),
        Field::Month => Some(calendar.month(&date).into()),
        Field::Day => Some(calendar.day(&date).into()),
        Field::DayOfWeek => Some(calendar.day_of_week(&date).into()),
        Field::DayOfYear => Some(calendar.day_of_year(&date).into()),
        Field::WeekOfYear => calendar.week_of_year(&date).map(i32::from),
        Field::YearOfWeek => calendar.year_of_week(&date),
        Field::DaysInWeek => Some(calendar.days_in_week(&date).into()),
        Field::DaysInMonth => Some(calendar.days_in_month(&date).into()),
        Field::DaysInYear => Some(calendar.days_in_year(&date).into()),
        Field::MonthsInYear => Some(calendar.months_in_year(&date).into()),
        Field::Hour => Some(time.hour.into()),
        Field::Minute => Some(time.minute.into()),
        Field::Second => Some(time.second.into()),
        Field::Millisecond => Some(time.millisecond.into()),
        Field::Microsecond => Some(time.microsecond.into()),
        Field::Nanosecond => Some(time.nanosecond.into()),
    };
    Ok(integer.map_or(Value::UNDEFINED, Value::int))
}
