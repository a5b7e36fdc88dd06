//! [`Temporal.Duration`](https://tc39.es/proposal-temporal/#sec-temporal-duration-objects). An object
//! has a slot for each unit, after the one for its type.

use alloc::string::String;

use ferrite_js_vm::library::{NativeSpec, ObjectSpec, getter, intrinsic, method, prototype, to_string_tag};
use ferrite_js_vm::{Call, Intrinsic, Object, Result, Scope, Value, range_error, type_error};
use temporal_rs::options::{Overflow, RelativeTo, Unit};
use temporal_rs::{Duration, PlainDate, ZonedDateTime};

use crate::convert::{OrThrow, required_text};
use crate::cost;
use crate::fields::{DATE, Fields, OFFSET, TIME, ZONE};
use crate::methods::{self, REVERSED, Recorded, Stored, TemporalType};
use crate::options::Options;
use crate::record::Kind;
use crate::zones::Zones;

const UNITS: [&str; 10] = [
    "years",
    "months",
    "weeks",
    "days",
    "hours",
    "minutes",
    "seconds",
    "milliseconds",
    "microseconds",
    "nanoseconds",
];
/// Indices of `UNITS`, in the order in which an object's fields are read.
const ALPHABETICAL: [usize; 10] = [3, 4, 8, 7, 5, 1, 9, 6, 2, 0];

type Amounts = [f64; UNITS.len()];

pub static CONSTRUCTOR: ObjectSpec = ObjectSpec::function(
    NativeSpec::constructor("Duration", 0, methods::construct::<Duration>),
    &[
        prototype(Intrinsic::DurationPrototype),
        method("from", 1, methods::from::<Duration>),
        method("compare", 2, compare),
    ],
);

pub static PROTOTYPE: ObjectSpec = ObjectSpec::plain(&[
    intrinsic("constructor", Intrinsic::Duration),
    getter(UNITS[0], amount).variant(0),
    getter(UNITS[1], amount).variant(1),
    getter(UNITS[2], amount).variant(2),
    getter(UNITS[3], amount).variant(3),
    getter(UNITS[4], amount).variant(4),
    getter(UNITS[5], amount).variant(5),
    getter(UNITS[6], amount).variant(6),
    getter(UNITS[7], amount).variant(7),
    getter(UNITS[8], amount).variant(8),
    getter(UNITS[9], amount).variant(9),
    getter("sign", |cx, call| Ok(Value::int(Duration::of_receiver(cx, call)?.sign() as i32))),
    getter("blank", |cx, call| Ok(Duration::of_receiver(cx, call)?.is_zero().into())),
    method("with", 1, with),
    method("negated", 0, |cx, call| Duration::of_receiver(cx, call)?.negated().to_value(cx)),
    method("abs", 0, |cx, call| Duration::of_receiver(cx, call)?.abs().to_value(cx)),
    method("add", 1, add),
    method("subtract", 1, add).variant(REVERSED),
    method("round", 1, round),
    method("total", 1, total),
    method("toString", 0, methods::to_string::<Duration>),
    method("toLocaleString", 0, methods::to_locale_string::<Duration>),
    method("toJSON", 0, methods::to_json::<Duration>),
    method("valueOf", 0, methods::value_of),
    to_string_tag("Temporal.Duration"),
]);

impl TemporalType for Duration {
    const KIND: Kind = Kind::Duration;

    fn from_arguments<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Self> {
        let mut amounts = Amounts::default();
        for (amount, &argument) in amounts.iter_mut().zip(call.args()) {
            if !argument.is_undefined() {
                *amount = to_amount(cx, argument)?;
            }
        }
        from_amounts(cx, amounts)
    }

    fn from_item(cx: &mut Scope<'_>, item: Value<'_>, _options: Value<'_>) -> Result<Self> {
        to_duration(cx, item)
    }

    fn to_text(&self, cx: &mut Scope<'_>, options: Options<'_>) -> Result<String> {
        let precision = options.precision(cx)?;
        self.as_temporal_string(options.text_rounding(cx, precision)?).or_throw(cx)
    }
}

impl Stored for Duration {
    fn of_receiver<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Self> {
        Self::KIND.receiver(cx, call)?;
        to_duration(cx, call.this())
    }

    fn to_object<'s>(&self, cx: &mut Scope<'s>, new_target: Option<Object<'_>>) -> Result<Value<'s>> {
        let large = [
            self.years(),
            self.months(),
            self.weeks(),
            self.days(),
            self.hours(),
            self.minutes(),
            self.seconds(),
            self.milliseconds(),
        ];
        let amounts = large.into_iter().map(i128::from).chain([self.microseconds(), self.nanoseconds()]);
        let mut slots = [Value::UNDEFINED; UNITS.len() + 1];
        for (slot, amount) in slots[1..].iter_mut().zip(amounts) {
            *slot = Value::number(amount as f64);
        }
        Self::KIND.instantiate(cx, new_target, &mut slots)
    }
}

fn stored_amounts(cx: &Scope<'_>, duration: Object<'_>) -> Amounts {
    core::array::from_fn(|unit| duration.peek_internal(cx, unit as u8 + 1).as_number().unwrap_or_default())
}

/// ToIntegerIfIntegral.
fn to_amount(cx: &mut Scope<'_>, value: Value<'_>) -> Result<f64> {
    match value.to_number(cx)? {
        number if number.is_finite() && libm::trunc(number) == number => Ok(number),
        number => Err(range_error!(cx, "{} is not a whole number", Value::number(number).show(cx))),
    }
}

fn from_amounts(cx: &mut Scope<'_>, amounts: Amounts) -> Result<Duration> {
    // These are far outside any valid duration, and near enough to zero that no sum overflows.
    let [years, months, weeks, days, hours, minutes, seconds, milliseconds, ..] =
        amounts.map(|amount| (amount as i64).max(-i64::MAX));
    let [.., microseconds, nanoseconds] = amounts.map(|amount| amount.clamp(-1e30, 1e30) as i128);
    Duration::new(
        years,
        months,
        weeks,
        days,
        hours,
        minutes,
        seconds,
        milliseconds,
        microseconds,
        nanoseconds,
    )
    .or_throw(cx)
}

/// `amounts`, with the fields of `item` in place of theirs. It must have at least one.
fn with_fields(cx: &mut Scope<'_>, mut amounts: Amounts, item: Value<'_>) -> Result<Duration> {
    let mut has_any = false;
    if let Some(object) = item.as_object() {
        for unit in ALPHABETICAL {
            let value = object.get(cx, UNITS[unit])?;
            if !value.is_undefined() {
                amounts[unit] = to_amount(cx, value)?;
                has_any = true;
            }
        }
    }
    if !has_any {
        return Err(type_error!(cx, "{} has none of the fields of a duration", item.show(cx)));
    }
    from_amounts(cx, amounts)
}

/// ToTemporalDuration.
pub fn to_duration(cx: &mut Scope<'_>, item: Value<'_>) -> Result<Duration> {
    match item.as_object() {
        Some(object) if Kind::of(cx, item) == Some(Kind::Duration) => {
            from_amounts(cx, stored_amounts(cx, object))
        }
        Some(_) => with_fields(cx, Amounts::default(), item),
        None => Duration::from_utf8(required_text(cx, item, "a duration")?.as_bytes()).or_throw(cx),
    }
}

/// GetTemporalRelativeToOption.
fn relative_to(cx: &mut Scope<'_>, options: Options<'_>) -> Result<Option<RelativeTo>> {
    let Some(item) = options.value(cx, "relativeTo")? else { return Ok(None) };
    if let Some(zoned) = ZonedDateTime::from_kinds(cx, item, &[Kind::ZonedDateTime])? {
        return Ok(Some(zoned.into()));
    }
    if let Some(date) = PlainDate::from_kinds(cx, item, &[Kind::PlainDate, Kind::PlainDateTime])? {
        return Ok(Some(date.into()));
    }
    let Some(object) = item.as_object() else {
        let text = required_text(cx, item, "a date")?;
        return RelativeTo::try_from_str_with_provider(&text, &Zones(cx)).or_throw(cx).map(Some);
    };
    let (fields, calendar) = Fields::read_with_calendar(cx, object, DATE | TIME | OFFSET | ZONE)?;
    Ok(Some(match fields.zone {
        Some(_) => crate::zoned_date_time::from_fields(cx, fields, calendar, Value::UNDEFINED)?.into(),
        None => calendar.date_from_fields(fields.date, Overflow::Constrain).or_throw(cx)?.into(),
    }))
}

/// Pays for adding a duration to `start`, and for measuring the result in units up to `largest`.
fn pay_from(
    cx: &mut Scope<'_>,
    start: Option<&RelativeTo>,
    duration: &Duration,
    largest: Unit,
) -> Result<()> {
    let calendar = match start {
        None => return Ok(()),
        Some(RelativeTo::PlainDate(date)) => date.calendar(),
        Some(RelativeTo::ZonedDateTime(zoned)) => zoned.calendar(),
    };
    cost::pay_for_sum(cx, calendar, duration)?;
    cost::pay_for_difference(cx, calendar, cost::years_in(duration), largest, true)
}

fn compare<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let left = to_duration(cx, call.arg(0))?;
    let right = to_duration(cx, call.arg(1))?;
    let options = Options::new(cx, call.arg(2))?;
    let start = relative_to(cx, options)?;
    pay_from(cx, start.as_ref(), &left, Unit::Year)?;
    pay_from(cx, start.as_ref(), &right, Unit::Year)?;
    Ok(Value::int(left.compare_with_provider(&right, start, &Zones(cx)).or_throw(cx)? as i32))
}

fn amount<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    Ok(Kind::Duration.receiver(cx, call)?.internal(cx, call.variant(cx) + 1))
}

fn with<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let this = Kind::Duration.receiver(cx, call)?;
    with_fields(cx, stored_amounts(cx, this), call.arg(0))?.to_value(cx)
}

fn add<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let this = Duration::of_receiver(cx, call)?;
    let other = to_duration(cx, call.arg(0))?;
    let sum = if call.variant(cx) == REVERSED { this.subtract(&other) } else { this.add(&other) };
    sum.or_throw(cx)?.to_value(cx)
}

fn round<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let this = Duration::of_receiver(cx, call)?;
    let options = Options::required(cx, call.arg(0), "smallestUnit")?;
    let largest_unit = options.word(cx, "largestUnit")?;
    let start = relative_to(cx, options)?;
    let mut rounding = options.rounding(cx)?;
    rounding.largest_unit = largest_unit;
    let own_largest = match (this.years(), this.months()) {
        (0, 0) => Unit::Day,
        (0, _) => Unit::Month,
        _ => Unit::Year,
    };
    pay_from(
        cx,
        start.as_ref(),
        &this,
        cost::largest_unit(largest_unit, rounding.smallest_unit, own_largest),
    )?;
    this.round_with_provider(rounding, start, &Zones(cx)).or_throw(cx)?.to_value(cx)
}

fn total<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let this = Duration::of_receiver(cx, call)?;
    let options = Options::required(cx, call.arg(0), "unit")?;
    let start = relative_to(cx, options)?;
    let unit = options.required_word(cx, "unit")?;
    pay_from(cx, start.as_ref(), &this, unit)?;
    Ok(this.total_with_provider(unit, start, &Zones(cx)).or_throw(cx)?.as_inner().into())
}
