//! Conversions of arguments, and of `temporal_rs`'s errors.

use alloc::string::String;

use ferrite_js_vm::{JsString, Result, Scope, Value, Vm, global_heap, range_error, type_error};
use temporal_rs::error::ErrorKind;
use temporal_rs::{Calendar, TemporalError, TimeZone};

use crate::record::Record;
use crate::zones::Zones;

/// The longest text that is parsed. It bounds what `temporal_rs` takes from the global heap.
const MAX_TEXT_LEN: u32 = 4096;

pub trait OrThrow<T> {
    fn or_throw(self, cx: &mut Scope<'_>) -> Result<T>;

    /// As `or_throw`, with a message that has the name.
    fn or_unknown_zone(self, cx: &mut Scope<'_>, name: &str) -> Result<T>;
}

impl<T> OrThrow<T> for core::result::Result<T, TemporalError> {
    #[inline]
    fn or_throw(self, cx: &mut Scope<'_>) -> Result<T> {
        self.map_err(|error| throw(cx, error))
    }

    fn or_unknown_zone(self, cx: &mut Scope<'_>, name: &str) -> Result<T> {
        self.map_err(|error| match cx.termination() {
            Some(_) => throw(cx, error),
            None => range_error!(cx, "unknown time zone \"{name}\""),
        })
    }
}

#[cold]
fn throw(cx: &mut Scope<'_>, error: TemporalError) -> ferrite_js_vm::Throw {
    if let Some(reason) = cx.termination() {
        return cx.terminate(reason);
    }
    let kind = error.kind();
    let message = match error.into_message() {
        "" => "invalid value for Temporal",
        message => message,
    };
    if kind == ErrorKind::Type { type_error!(cx, "{message}") } else { range_error!(cx, "{message}") }
}

/// Ends the run unless the global allocator has room for the short texts that `temporal_rs` makes.
pub fn check_room(vm: &Vm) -> Result<()> {
    vm.or_out_of_memory(global_heap::probe(1024))
}

pub fn text_of(cx: &mut Scope<'_>, string: JsString<'_>) -> Result<String> {
    if string.len(cx) > MAX_TEXT_LEN {
        return Err(range_error!(cx, "Temporal reads no text of over {MAX_TEXT_LEN} characters"));
    }
    let string = string.flatten(cx)?;
    cx.charge(string.len(cx))?;
    check_room(cx)?;
    cx.or_out_of_memory(string.chars(cx).to_utf8())
}

/// The text of a value that has to be a string already.
pub fn required_text(cx: &mut Scope<'_>, value: Value<'_>, what: &str) -> Result<String> {
    match value.as_string() {
        Some(string) => text_of(cx, string),
        None => Err(type_error!(cx, "{} is not {what}", value.show(cx))),
    }
}

/// ToIntegerWithTruncation.
pub fn to_integer(cx: &mut Scope<'_>, value: Value<'_>) -> Result<f64> {
    match value.to_number(cx)? {
        number if number.is_finite() => Ok(libm::trunc(number)),
        number => Err(range_error!(cx, "{} is not a finite number", Value::number(number).show(cx))),
    }
}

/// The leading arguments of a constructor, as integers. Those after the first `required` default to zero.
pub fn integer_arguments<const N: usize>(
    cx: &mut Scope<'_>,
    arguments: &[Value<'_>],
    required: usize,
) -> Result<[i32; N]> {
    let mut integers = [0; N];
    for (index, integer) in integers.iter_mut().enumerate() {
        let argument = arguments.get(index).copied().unwrap_or(Value::UNDEFINED);
        if index < required || !argument.is_undefined() {
            *integer = to_integer(cx, argument)? as i32;
        }
    }
    Ok(integers)
}

/// Narrows a field. One that does not fit becomes a value that no field may have.
pub fn byte(field: i32) -> u8 {
    field.try_into().unwrap_or(u8::MAX)
}

/// As [`byte`].
pub fn word(field: i32) -> u16 {
    field.try_into().unwrap_or(u16::MAX)
}

/// A BigInt's value. One that does not fit becomes a value that no instant has.
pub fn to_epoch_ns(cx: &mut Scope<'_>, value: Value<'_>) -> Result<i128> {
    let bigint = value.to_bigint(cx)?;
    let magnitude = match bigint.digits(cx) {
        digits if digits.len() > 3 => i128::MAX,
        digits => digits.iter().rfold(0, |high, &digit| high << 32 | i128::from(digit)),
    };
    Ok(if bigint.is_negative(cx) { -magnitude } else { magnitude })
}

/// A constructor's calendar, which can only be given by its identifier.
pub fn calendar_argument(cx: &mut Scope<'_>, value: Value<'_>) -> Result<Calendar> {
    if value.is_undefined() {
        return Ok(Calendar::ISO);
    }
    let name = required_text(cx, value, "a calendar's name")?;
    named_calendar(cx, &name)
}

fn named_calendar(cx: &mut Scope<'_>, name: &str) -> Result<Calendar> {
    // `temporal_rs` takes the first for a tabular calendar, which only `Intl.DateTimeFormat` may do.
    match Calendar::try_from_utf8(name.as_bytes()) {
        Ok(calendar) if !name.eq_ignore_ascii_case("islamic") => Ok(calendar),
        _ => Err(range_error!(cx, "unknown calendar \"{name}\"")),
    }
}

/// ToTemporalCalendarIdentifier.
pub fn to_calendar(cx: &mut Scope<'_>, value: Value<'_>) -> Result<Calendar> {
    if let Some(record) = Record::of(cx, value)?.filter(|record| record.kind.has_calendar()) {
        return Ok(record.calendar);
    }
    let text = required_text(cx, value, "a calendar")?;
    let is_name = text.starts_with(char::is_alphabetic) && !text.starts_with(['T', 't']);
    if is_name { named_calendar(cx, &text) } else { text.parse().or_throw(cx) }
}

/// ToTemporalTimeZoneIdentifier.
pub fn to_zone(cx: &mut Scope<'_>, value: Value<'_>) -> Result<TimeZone> {
    if let Some(zone) = Record::of(cx, value)?.and_then(|record| record.zone) {
        return Ok(zone);
    }
    let text = required_text(cx, value, "a time zone")?;
    let zone = TimeZone::try_from_str_with_provider(&text, &Zones(cx));
    zone.or_unknown_zone(cx, &text)
}
