//! `Date`. The clock and the time zone are the host's. A date's one slot holds its time value.

mod calendar;
mod format;
mod parse;

use ferrite_js_vm::library::{
    NativeSpec, ObjectSpec, StaticProperty, intrinsic, method, prototype, refuse_locales,
};
use ferrite_js_vm::{
    Call, Class, Hint, Intrinsic, JsString, Object, Result, Scope, Value, Vm, WellKnown, range_error,
    type_error,
};

use calendar::Field::{self, Day, Hour, Millisecond, Minute, Month, Second, Weekday, Year};
use format::Style;

use crate::locale::defer_to_intl;

ferrite_js_vm::slots! {
    TIME_VALUE,
}

/// Added to a [`Field`] in a getter's or a setter's variant.
const UTC: u8 = 0x10;
const LOCAL: u8 = 0;

pub static CONSTRUCTOR: ObjectSpec = ObjectSpec::function(
    NativeSpec::constructor("Date", 7, construct),
    &[
        prototype(Intrinsic::DatePrototype),
        method("now", 0, |cx, _| Ok(now(cx).into())),
        method("parse", 1, parse),
        method("UTC", 7, |cx, call| Ok(calendar::clip(join_arguments(cx, call)?).into())),
    ],
);

pub static TO_UTC_STRING: ObjectSpec =
    ObjectSpec::function(NativeSpec::new("toUTCString", 0, to_text).variant(Style::Utc as u8), &[]);

pub static PROTOTYPE: ObjectSpec = ObjectSpec::plain(&[
    intrinsic("constructor", Intrinsic::Date),
    method("getTime", 0, get_time).pure(),
    method("valueOf", 0, get_time).pure(),
    method("getTimezoneOffset", 0, get_timezone_offset).pure(),
    field_getter("getFullYear", Year, LOCAL),
    field_getter("getMonth", Month, LOCAL),
    field_getter("getDate", Day, LOCAL),
    field_getter("getDay", Weekday, LOCAL),
    field_getter("getHours", Hour, LOCAL),
    field_getter("getMinutes", Minute, LOCAL),
    field_getter("getSeconds", Second, LOCAL),
    field_getter("getMilliseconds", Millisecond, LOCAL),
    field_getter("getUTCFullYear", Year, UTC),
    field_getter("getUTCMonth", Month, UTC),
    field_getter("getUTCDate", Day, UTC),
    field_getter("getUTCDay", Weekday, UTC),
    field_getter("getUTCHours", Hour, UTC),
    field_getter("getUTCMinutes", Minute, UTC),
    field_getter("getUTCSeconds", Second, UTC),
    field_getter("getUTCMilliseconds", Millisecond, UTC),
    method("setTime", 1, set_time),
    field_setter("setFullYear", Year, LOCAL),
    field_setter("setMonth", Month, LOCAL),
    field_setter("setDate", Day, LOCAL),
    field_setter("setHours", Hour, LOCAL),
    field_setter("setMinutes", Minute, LOCAL),
    field_setter("setSeconds", Second, LOCAL),
    field_setter("setMilliseconds", Millisecond, LOCAL),
    field_setter("setUTCFullYear", Year, UTC),
    field_setter("setUTCMonth", Month, UTC),
    field_setter("setUTCDate", Day, UTC),
    field_setter("setUTCHours", Hour, UTC),
    field_setter("setUTCMinutes", Minute, UTC),
    field_setter("setUTCSeconds", Second, UTC),
    field_setter("setUTCMilliseconds", Millisecond, UTC),
    formatter("toString", Style::Full),
    formatter("toDateString", Style::Date),
    formatter("toTimeString", Style::Time),
    formatter("toLocaleString", Style::Locale),
    formatter("toLocaleDateString", Style::LocaleDate),
    formatter("toLocaleTimeString", Style::LocaleTime),
    formatter("toISOString", Style::Iso),
    intrinsic("toUTCString", Intrinsic::DateToUtcString),
    #[cfg(feature = "temporal")]
    method("toTemporalInstant", 0, to_temporal_instant),
    method("toJSON", 1, to_json),
    method("", 1, to_primitive).keyed(WellKnown::ToPrimitive).read_only(),
    // Annex B.
    method("getYear", 0, get_year),
    method("setYear", 1, set_year),
    intrinsic("toGMTString", Intrinsic::DateToUtcString),
]);

const fn field_getter(name: &'static str, field: Field, zone: u8) -> StaticProperty {
    method(name, 0, get_field).variant(field as u8 | zone).pure()
}

const fn field_setter(name: &'static str, first: Field, zone: u8) -> StaticProperty {
    method(name, settable_fields(first as usize) as u8, set_fields).variant(first as u8 | zone)
}

const fn formatter(name: &'static str, style: Style) -> StaticProperty {
    method(name, 0, to_text).variant(style as u8)
}

/// A setter takes its own field and the smaller ones, of the date or of the time of day.
const fn settable_fields(first: usize) -> usize {
    let last = if first <= Day as usize { Day } else { Millisecond };
    last as usize + 1 - first
}

fn now(vm: &Vm) -> f64 {
    calendar::clip(libm::floor(vm.now_ms()))
}

fn time_value(vm: &Vm, date: Object<'_>) -> f64 {
    date.peek_internal(vm, TIME_VALUE).as_number().unwrap_or(f64::NAN)
}

/// The receiver, and its time value.
#[inline]
fn this_date<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<(Object<'s>, f64)> {
    match call.this().as_instance(cx, Class::Date) {
        Some(date) => Ok((date, time_value(cx, date))),
        None => Err(type_error!(cx, "{} is not a Date", call.this().show(cx))),
    }
}

fn store(vm: &Vm, date: Object<'_>, time: f64) -> Value<'static> {
    let time = Value::number(calendar::clip(time));
    date.set_internal(vm, TIME_VALUE, time);
    time
}

/// The time that the arguments of `Date.UTC` or of the constructor give, field by field.
fn join_arguments(cx: &mut Scope<'_>, call: Call<'_>) -> Result<f64> {
    let mut fields = [f64::NAN, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0];
    for (field, argument) in fields.iter_mut().zip(call.args()) {
        *field = argument.to_number(cx)?;
    }
    fields[Year as usize] = calendar::full_year(fields[Year as usize]);
    Ok(calendar::join(fields))
}

fn parse_string(cx: &mut Scope<'_>, text: JsString<'_>) -> Result<f64> {
    let text = text.flatten(cx)?;
    cx.charge(text.len(cx) / 4)?;
    Ok(parse::parse(cx, text.chars(cx)))
}

fn construct<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let Some(new_target) = call.new_target() else {
        let time = now(cx);
        return format::to_text(cx, time, Style::Full);
    };
    let time = match *call.args() {
        [] => now(cx),
        [value] => match value.as_instance(cx, Class::Date) {
            Some(date) => time_value(cx, date),
            None => {
                let primitive = value.to_primitive(cx, Hint::Default)?;
                match primitive.as_string() {
                    Some(text) => parse_string(cx, text)?,
                    None => primitive.to_number(cx)?,
                }
            }
        },
        _ => join_arguments(cx, call).map(|local| calendar::from_local(cx, local))?,
    };
    let slots = [calendar::clip(time).into()];
    Object::from_constructor(cx, new_target, Class::Date, Intrinsic::DatePrototype, &slots).map(Value::from)
}

fn parse<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let text = call.arg(0).to_string(cx)?;
    parse_string(cx, text).map(Value::from)
}

fn get_time<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    Ok(this_date(cx, call)?.1.into())
}

fn get_timezone_offset<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let (_, time) = this_date(cx, call)?;
    if time.is_nan() {
        return Ok(Value::NAN);
    }
    Ok(((time - calendar::to_local(cx, time)) / calendar::MS_PER_MINUTE).into())
}

/// A time value in the zone that `variant` names; `None` for an invalid date.
#[inline]
fn in_zone(vm: &Vm, time: f64, variant: u8) -> Option<f64> {
    (!time.is_nan()).then(|| if variant & UTC == 0 { calendar::to_local(vm, time) } else { time })
}

fn fields_in_zone(vm: &Vm, time: f64, variant: u8) -> Option<[i32; 8]> {
    in_zone(vm, time, variant).map(calendar::split)
}

fn get_field<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let ((_, time), variant) = (this_date(cx, call)?, call.variant(cx));
    let field = in_zone(cx, time, variant).map(|time| calendar::field_of(time, usize::from(variant & !UTC)));
    Ok(field.map_or(Value::NAN, Value::int))
}

fn get_year<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let (_, time) = this_date(cx, call)?;
    Ok(fields_in_zone(cx, time, LOCAL).map_or(Value::NAN, |fields| (fields[Year as usize] - 1900).into()))
}

fn set_time<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let ((date, _), time) = (this_date(cx, call)?, call.arg(0).to_number(cx)?);
    Ok(store(cx, date, time))
}

/// Stores `time` with `values` in place of its fields, from the one that `variant` names on.
fn replace_fields(vm: &Vm, date: Object<'_>, time: f64, variant: u8, values: &[f64]) -> Value<'static> {
    let first = usize::from(variant & !UTC);
    // Setting the year is the one way, field by field, to make an invalid date valid.
    let revived = || (first == Year as usize).then(|| calendar::split(0.0));
    let Some(old) = fields_in_zone(vm, time, variant).or_else(revived) else { return Value::NAN };
    let mut fields = core::array::from_fn(|field| f64::from(old[field]));
    fields[first..][..values.len()].copy_from_slice(values);
    let time = calendar::join(fields);
    store(vm, date, if variant & UTC == 0 { calendar::from_local(vm, time) } else { time })
}

fn set_fields<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let ((date, time), variant) = (this_date(cx, call)?, call.variant(cx));
    let mut values = [0.0; 4];
    let values = &mut values[..call.args().len().clamp(1, settable_fields(usize::from(variant & !UTC)))];
    for (index, value) in values.iter_mut().enumerate() {
        *value = call.arg(index).to_number(cx)?;
    }
    Ok(replace_fields(cx, date, time, variant, values))
}

fn set_year<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let ((date, time), year) = (this_date(cx, call)?, call.arg(0).to_number(cx)?);
    Ok(replace_fields(cx, date, time, Year as u8 | LOCAL, &[calendar::full_year(year)]))
}

fn to_text<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let ((_, time), style) = (this_date(cx, call)?, Style::ALL[usize::from(call.variant(cx))]);
    if time.is_nan() && style == Style::Iso {
        return Err(range_error!(cx, "an invalid date has no ISO form"));
    }
    match style {
        _ if time.is_nan() => return format::to_text(cx, time, style),
        Style::Locale => {
            defer_to_intl!(cx, DateAndTime, time, call.args());
        }
        Style::LocaleDate => {
            defer_to_intl!(cx, Date, time, call.args());
        }
        Style::LocaleTime => {
            defer_to_intl!(cx, Time, time, call.args());
        }
        _ => return format::to_text(cx, time, style),
    }
    refuse_locales(cx, call.args(), true)?;
    format::to_text(cx, time, style)
}

#[cfg(feature = "temporal")]
fn to_temporal_instant<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let (_, time) = this_date(cx, call)?;
    if time.is_nan() {
        return Err(range_error!(cx, "an invalid date is no instant"));
    }
    let nanoseconds = ferrite_js_vm::BigInt::from_i128(cx, time as i128 * 1_000_000)?;
    let constructor = cx.intrinsic(Intrinsic::Instant)?;
    constructor.construct(cx, &[nanoseconds.into()], constructor).map(Value::from)
}

fn to_json<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let object = Value::from(call.this().to_object(cx)?);
    let is_invalid = object.to_primitive(cx, Hint::Number)?.as_number().is_some_and(|time| !time.is_finite());
    if is_invalid { Ok(Value::NULL) } else { object.invoke(cx, "toISOString", &[]) }
}

fn to_primitive<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let Some(object) = call.this().as_object() else {
        return Err(type_error!(cx, "{} is not an object", call.this().show(cx)));
    };
    let name = call.arg(0).as_string().map(|name| name.flatten(cx)).transpose()?;
    let hint = match name.map(|name| name.chars(cx)) {
        Some(name) if name.is("string") || name.is("default") => Hint::String,
        Some(name) if name.is("number") => Hint::Number,
        _ => return Err(type_error!(cx, "invalid hint {}", call.arg(0).show(cx))),
    };
    object.ordinary_to_primitive(cx, hint)
}
