//! The methods that several types have, each written once over the traits that the types implement.

use alloc::string::String;

use ferrite_js_vm::library::{LocaleMethod, refuse_locales};
use ferrite_js_vm::{Call, Object, Result, Scope, Value, Vm, type_error};
use temporal_rs::options::{DifferenceSettings, Overflow, Unit};
use temporal_rs::{Duration, TemporalResult};

use crate::convert::{OrThrow, check_room, to_calendar};
use crate::cost;
use crate::duration::to_duration;
use crate::options::Options;
use crate::record::{Kind, Record};
use crate::zones::Zones;

/// The variant of `subtract` and of `since`, which share their functions with `add` and `until`.
pub const REVERSED: u8 = 1;

/// One of `temporal_rs`'s types, as a type of `Temporal`.
pub trait TemporalType: Sized {
    const KIND: Kind;

    /// From the arguments of the constructor.
    fn from_arguments<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Self>;

    /// ToTemporalDate and its kin.
    fn from_item(cx: &mut Scope<'_>, item: Value<'_>, options: Value<'_>) -> Result<Self>;

    fn to_text(&self, cx: &mut Scope<'_>, options: Options<'_>) -> Result<String>;
}

/// A type that objects can hold.
pub trait Stored: TemporalType {
    fn of_receiver<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Self>;

    fn to_object<'s>(&self, cx: &mut Scope<'s>, new_target: Option<Object<'_>>) -> Result<Value<'s>>;

    fn to_value<'s>(&self, cx: &mut Scope<'s>) -> Result<Value<'s>> {
        self.to_object(cx, None)
    }
}

/// A type that objects hold as a [`Record`].
pub trait Recorded: TemporalType {
    fn to_record(&self) -> Record;

    /// Takes the part that this type has from a record of any type that has it.
    fn from_record(cx: &mut Scope<'_>, record: Record) -> Result<Self>;

    /// The same for a value, if its type is among `kinds`.
    fn from_kinds(cx: &mut Scope<'_>, value: Value<'_>, kinds: &[Kind]) -> Result<Option<Self>> {
        let record = Record::of(cx, value)?.filter(|record| kinds.contains(&record.kind));
        record.map(|record| Self::from_record(cx, record)).transpose()
    }
}

impl<T: Recorded> Stored for T {
    fn of_receiver<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Self> {
        let record = Record::of_receiver(cx, call, T::KIND)?;
        T::from_record(cx, record)
    }

    fn to_object<'s>(&self, cx: &mut Scope<'s>, new_target: Option<Object<'_>>) -> Result<Value<'s>> {
        self.to_record().to_object(cx, new_target)
    }
}

pub trait Arithmetic: Recorded {
    /// Whether `add` and `subtract` take options.
    const CAN_OVERFLOW: bool = true;

    fn plus(&self, duration: &Duration, overflow: Overflow, zones: Zones<'_>) -> TemporalResult<Self>;

    fn difference(
        &self,
        other: &Self,
        settings: DifferenceSettings,
        is_since: bool,
        zones: Zones<'_>,
    ) -> TemporalResult<Duration>;
}

pub fn construct<'s, T: Stored>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let Some(new_target) = call.new_target() else {
        return Err(type_error!(cx, "Temporal.{:?} must be called with new", T::KIND));
    };
    T::from_arguments(cx, call)?.to_object(cx, Some(new_target))
}

pub fn from<'s, T: Stored>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    T::from_item(cx, call.arg(0), call.arg(1))?.to_value(cx)
}

pub fn operand<T: TemporalType>(cx: &mut Scope<'_>, item: Value<'_>) -> Result<T> {
    T::from_item(cx, item, Value::UNDEFINED)
}

pub fn compare<'s, T: Recorded>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let left = operand::<T>(cx, call.arg(0))?.to_record();
    let right = operand::<T>(cx, call.arg(1))?.to_record();
    Ok(Value::int(left.epoch_ns.cmp(&right.epoch_ns) as i32))
}

pub fn equals<'s, T: Recorded>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let this = Record::of_receiver(cx, call, T::KIND)?;
    let other = operand::<T>(cx, call.arg(0))?.to_record();
    let essence = |vm: &Vm, record: Record| {
        let zone = record.zone.and_then(|zone| zone.primary_identifier_with_provider(&Zones(vm)).ok());
        (record.epoch_ns, record.calendar, zone)
    };
    Ok((essence(cx, this) == essence(cx, other)).into())
}

pub fn add<'s, T: Arithmetic>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let this = T::of_receiver(cx, call)?;
    let duration = to_duration(cx, call.arg(0))?;
    let duration = if call.variant(cx) == REVERSED { duration.negated() } else { duration };
    let options = if T::CAN_OVERFLOW { Options::new(cx, call.arg(1))? } else { Options::None };
    let overflow = options.overflow(cx)?;
    cost::pay_for_sum(cx, &this.to_record().calendar, &duration)?;
    this.plus(&duration, overflow, Zones(cx)).or_throw(cx)?.to_value(cx)
}

pub fn until<'s, T: Arithmetic>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let this = T::of_receiver(cx, call)?;
    let other = operand::<T>(cx, call.arg(0))?;
    let settings = Options::new(cx, call.arg(1))?.difference(cx)?;
    let start = this.to_record();
    let years = (start.epoch_ns - other.to_record().epoch_ns).abs() as f64 / cost::NS_PER_YEAR;
    let default = if T::KIND == Kind::PlainYearMonth { Unit::Year } else { Unit::Day };
    let largest = cost::largest_unit(settings.largest_unit, settings.smallest_unit, default);
    let is_rounded = settings.smallest_unit.is_some() || settings.increment.is_some();
    cost::pay_for_difference(cx, &start.calendar, years, largest, is_rounded)?;
    this.difference(&other, settings, call.variant(cx) == REVERSED, Zones(cx)).or_throw(cx)?.to_value(cx)
}

pub fn with_calendar<'s, T: Recorded>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let this = Record::of_receiver(cx, call, T::KIND)?;
    Record { calendar: to_calendar(cx, call.arg(0))?, ..this }.to_object(cx, None)
}

/// `toPlainDate` and its kin, where `Part` has nothing that `T` lacks.
pub fn to_part<'s, T: Recorded, Part: Recorded>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let this = Record::of_receiver(cx, call, T::KIND)?;
    Part::from_record(cx, this)?.to_value(cx)
}

pub fn to_string<'s, T: Stored>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let this = T::of_receiver(cx, call)?;
    let options = Options::new(cx, call.arg(0))?;
    check_room(cx)?;
    let text = this.to_text(cx, options)?;
    cx.string(&text)
}

pub fn to_json<'s, T: Stored>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    check_room(cx)?;
    let text = T::of_receiver(cx, call)?.to_text(cx, Options::None)?;
    cx.string(&text)
}

pub fn to_locale_string<'s, T: Stored>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    T::KIND.receiver(cx, call)?;
    if let Some(localize) = cx.localizer() {
        return localize(cx, LocaleMethod::Temporal, call.this(), call.args());
    }
    refuse_locales(cx, call.args(), false)?;
    to_json::<T>(cx, call)
}

pub fn value_of<'s>(cx: &mut Scope<'s>, _call: Call<'s>) -> Result<Value<'s>> {
    Err(type_error!(cx, "a value of Temporal is no number: use compare() or equals()"))
}
