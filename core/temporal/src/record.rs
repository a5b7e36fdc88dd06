//! How an object holds a value: as numbers and a zone's name, which a snapshot can copy.
//!
//! Every type but `Duration` is a [`Record`]. A plain type counts its nanoseconds as if it were in UTC, and one
//! without a time of day is at noon.

use ferrite_js_vm::{Call, Class, Intrinsic, JsString, Object, Result, Scope, Value, Vm, type_error};
use icu_calendar::AnyCalendarKind;
use temporal_rs::iso::{IsoDate, IsoTime};
use temporal_rs::{Calendar, TimeZone};

use crate::convert::OrThrow;
use crate::zones::Zones;

ferrite_js_vm::slots! {
    KIND,
    SECONDS,
    NANOSECONDS,
    /// An index of `CALENDARS`.
    CALENDAR,
    /// The identifier, or undefined.
    ZONE,
}

pub const NS_PER_SECOND: i128 = 1_000_000_000;

/// The fuel for reading or making a value, which pays for the arithmetic too. Other calendars than ISO's
/// cost much more.
const ISO_FUEL: u32 = 20;
const CALENDAR_FUEL: u32 = 200;

pub const CALENDARS: [AnyCalendarKind; 16] = {
    use AnyCalendarKind::*;
    [
        Iso,
        Buddhist,
        Chinese,
        Coptic,
        Dangi,
        EthiopianAmeteAlem,
        Ethiopian,
        Gregorian,
        Hebrew,
        Indian,
        HijriTabularTypeIIFriday,
        HijriTabularTypeIIThursday,
        HijriUmmAlQura,
        Japanese,
        Persian,
        Roc,
    ]
};

/// The types of `Temporal`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Duration,
    Instant,
    PlainDate,
    PlainDateTime,
    PlainMonthDay,
    PlainTime,
    PlainYearMonth,
    ZonedDateTime,
}

impl Kind {
    const ALL: [(Self, Intrinsic); 8] = [
        (Self::Duration, Intrinsic::DurationPrototype),
        (Self::Instant, Intrinsic::InstantPrototype),
        (Self::PlainDate, Intrinsic::PlainDatePrototype),
        (Self::PlainDateTime, Intrinsic::PlainDateTimePrototype),
        (Self::PlainMonthDay, Intrinsic::PlainMonthDayPrototype),
        (Self::PlainTime, Intrinsic::PlainTimePrototype),
        (Self::PlainYearMonth, Intrinsic::PlainYearMonthPrototype),
        (Self::ZonedDateTime, Intrinsic::ZonedDateTimePrototype),
    ];

    pub fn of(vm: &Vm, value: Value<'_>) -> Option<Self> {
        let index = value.as_instance(vm, Class::Temporal)?.peek_internal(vm, KIND).as_int()?;
        Some(Self::ALL[index as usize].0)
    }

    pub fn has_calendar(self) -> bool {
        !matches!(self, Self::Duration | Self::Instant | Self::PlainTime)
    }

    /// The receiver, which has to be of this type.
    pub(crate) fn receiver<'s>(self, cx: &mut Scope<'s>, call: Call<'s>) -> Result<Object<'s>> {
        match call.this().as_object() {
            Some(object) if Self::of(cx, call.this()) == Some(self) => Ok(object),
            _ => Err(type_error!(cx, "{} is not a Temporal.{self:?}", call.this().show(cx))),
        }
    }

    /// Makes an object. Its first slot is for this function to fill.
    pub(crate) fn instantiate<'s>(
        self,
        cx: &mut Scope<'s>,
        new_target: Option<Object<'_>>,
        slots: &mut [Value<'_>],
    ) -> Result<Value<'s>> {
        cx.charge(ISO_FUEL)?;
        slots[usize::from(KIND)] = Value::int(self as i32);
        let (_, prototype) = Self::ALL[self as usize];
        let object = match new_target {
            Some(new_target) => Object::from_constructor(cx, new_target, Class::Temporal, prototype, slots),
            None => Object::of_intrinsic(cx, Class::Temporal, prototype, slots),
        };
        object.map(Value::from)
    }
}

/// A value of any type but `Duration`.
#[derive(Clone)]
pub struct Record {
    pub kind: Kind,
    pub epoch_ns: i128,
    pub calendar: Calendar,
    pub zone: Option<TimeZone>,
}

impl Record {
    pub(crate) fn plain(kind: Kind, epoch_ns: i128, calendar: &Calendar) -> Self {
        Self { kind, epoch_ns, calendar: calendar.clone(), zone: None }
    }

    pub fn of(cx: &mut Scope<'_>, value: Value<'_>) -> Result<Option<Self>> {
        let (Some(kind), Some(object)) = (Kind::of(cx, value), value.as_object()) else { return Ok(None) };
        if kind == Kind::Duration {
            return Ok(None);
        }
        let number = |slot| object.peek_internal(cx, slot).as_number().unwrap_or_default() as i64;
        let epoch_ns = i128::from(number(SECONDS)) * NS_PER_SECOND + i128::from(number(NANOSECONDS));
        let calendar = Calendar::new(CALENDARS[number(CALENDAR) as usize]);
        cx.charge(if calendar.is_iso() { ISO_FUEL } else { CALENDAR_FUEL })?;
        if kind == Kind::ZonedDateTime {
            crate::convert::check_room(cx)?;
        }
        let name = object.peek_internal(cx, ZONE).as_string().and_then(|name| name.try_chars(cx)?.as_ascii());
        let zone = name.map(|name| TimeZone::try_from_identifier_str_with_provider(name, &Zones(cx)));
        Ok(Some(Self { kind, epoch_ns, calendar, zone: zone.transpose().or_throw(cx)? }))
    }

    pub(crate) fn of_receiver<'s>(cx: &mut Scope<'s>, call: Call<'s>, kind: Kind) -> Result<Self> {
        let object = kind.receiver(cx, call)?;
        Ok(Self::of(cx, object.into())?.expect("a duration is never read as a record"))
    }

    pub(crate) fn to_object<'s>(
        &self,
        cx: &mut Scope<'s>,
        new_target: Option<Object<'_>>,
    ) -> Result<Value<'s>> {
        let Some(calendar) = CALENDARS.iter().position(|&kind| kind == self.calendar.kind()) else {
            return Err(ferrite_js_vm::range_error!(cx, "unknown calendar"));
        };
        let zone = match self.zone {
            Some(zone) => {
                let name = zone.identifier_with_provider(&Zones(cx)).or_throw(cx)?;
                JsString::atom(cx, name.as_bytes())?.into()
            }
            None => Value::UNDEFINED,
        };
        let seconds = Value::number(self.epoch_ns.div_euclid(NS_PER_SECOND) as f64);
        let nanoseconds = Value::int(self.epoch_ns.rem_euclid(NS_PER_SECOND) as i32);
        let slots = &mut [Value::UNDEFINED, seconds, nanoseconds, Value::int(calendar as i32), zone];
        self.kind.instantiate(cx, new_target, slots)
    }

    /// What a calendar and a clock on the wall would show.
    pub fn wall(&self, cx: &mut Scope<'_>) -> Result<(IsoDate, IsoTime)> {
        let offset = self.zone.map(|zone| Zones(cx).offset_seconds(zone, self.epoch_ns));
        let offset = offset.transpose().or_throw(cx)?.unwrap_or(0);
        let seconds = self.epoch_ns.div_euclid(NS_PER_SECOND) as i64 + offset;
        let (of_day, fraction) = (seconds.rem_euclid(86_400), self.epoch_ns.rem_euclid(NS_PER_SECOND) as u32);

        let mut date = IsoDate::default();
        (date.year, date.month, date.day) =
            timezone_provider::utils::ymd_from_epoch_milliseconds((seconds - of_day) * 1000);
        let mut time = IsoTime::default();
        time.hour = (of_day / 3600) as u8;
        time.minute = (of_day / 60 % 60) as u8;
        time.second = (of_day % 60) as u8;
        time.millisecond = (fraction / 1_000_000) as u16;
        time.microsecond = (fraction / 1000 % 1000) as u16;
        time.nanosecond = (fraction % 1000) as u16;
        Ok((date, time))
    }
}
