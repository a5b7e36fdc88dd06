//! Time values: the proleptic Gregorian calendar, and the conversions to and from local time.
//!
//! A time value is a whole number of milliseconds since 1970, within [`MAX_TIME`] of it, or NaN.

use ferrite_js_vm::Vm;

pub const MS_PER_MINUTE: f64 = 60_000.0;
const MS_PER_DAY: i64 = 86_400_000;
const MAX_TIME: f64 = 8.64e15;
/// The calendar repeats every 400 years.
const DAYS_PER_ERA: i64 = 146_097;
/// Days from 1 March of year 0 to the epoch. A year that starts in March has its leap day last.
const EPOCH_DAY: i64 = 719_468;
/// Every time value is later than so many eras before year 0.
const ERAS_BEFORE_ZERO: i64 = 700;

pub const MONTH_NAMES: [&str; 12] =
    ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];
pub const WEEKDAY_NAMES: [&str; 7] = ["Sun", "Mon", "Tue", "Wed", "Thu", "Fri", "Sat"];

/// The parts of a date, in the order in which the constructor takes them.
#[derive(Clone, Copy)]
pub enum Field {
    Year,
    /// January is 0.
    Month,
    Day,
    Hour,
    Minute,
    Second,
    Millisecond,
    /// Sunday is 0. It can only be read.
    Weekday,
}

/// The days since 1 March of the year `-400 * ERAS_BEFORE_ZERO`, and the milliseconds since midnight, of a time that is
/// not NaN. Unsigned numbers are quicker to divide.
#[inline(always)]
fn day_and_time(time: f64) -> (u32, u32) {
    let since_origin = (time as i64 + (ERAS_BEFORE_ZERO * DAYS_PER_ERA + EPOCH_DAY) * MS_PER_DAY) as u64;
    ((since_origin / MS_PER_DAY as u64) as u32, (since_origin % MS_PER_DAY as u64) as u32)
}

/// The year, the month and the day of the month. Counting in quarters of a day spreads the leap days evenly.
#[inline]
fn date_of(day: u32) -> [i32; 3] {
    const DAYS_IN_FOUR_YEARS: u32 = 1461;
    let quarters = 4 * day + 3;
    let (century, in_century) = (quarters / DAYS_PER_ERA as u32, (quarters % DAYS_PER_ERA as u32) | 3);
    let (year, day_of_year) =
        (100 * century + in_century / DAYS_IN_FOUR_YEARS, in_century % DAYS_IN_FOUR_YEARS / 4);
    let months_since_march = ((5 * day_of_year + 2) / 153) as i32;
    let is_next_year = months_since_march >= 10;
    [
        year as i32 - 400 * ERAS_BEFORE_ZERO as i32 + i32::from(is_next_year),
        months_since_march + if is_next_year { -10 } else { 2 },
        day_of_year as i32 - days_before_month(months_since_march) + 1,
    ]
}

/// One field of a time that is not NaN, by the number of its [`Field`].
#[inline]
pub fn field_of(time: f64, field: usize) -> i32 {
    const FIRST_WEEKDAY: u32 = 3;
    let (day, ms) = day_and_time(time);
    let number = match field {
        0..3 => return date_of(day)[field],
        3 => ms / 3_600_000,
        4 => ms / 60_000 % 60,
        5 => ms / 1000 % 60,
        6 => ms % 1000,
        _ => (day + FIRST_WEEKDAY) % 7,
    };
    number as i32
}

/// All the fields of a time that is not NaN, indexed by [`Field`].
pub fn split(time: f64) -> [i32; 8] {
    core::array::from_fn(|field| field_of(time, field))
}

fn days_before_year(year_of_era: i32) -> i32 {
    365 * year_of_era + year_of_era / 4 - year_of_era / 100
}

fn days_before_month(months_since_march: i32) -> i32 {
    (153 * months_since_march + 2) / 5
}

/// MakeDay, of whole numbers.
fn make_day(year: f64, month: f64, day: f64) -> f64 {
    let year = year + libm::floor(month / 12.0);
    // Beyond this, the number of a month's first day is not exact.
    if year.abs() > 1e13 || month.abs() > 1e15 {
        return f64::NAN;
    }
    let month = (month as i64).rem_euclid(12) as i32;
    let year = year as i64 - i64::from(month < 2);
    let day_of_era = days_before_year(year.rem_euclid(400) as i32) + days_before_month((month + 10) % 12);
    (year.div_euclid(400) * DAYS_PER_ERA + i64::from(day_of_era) - EPOCH_DAY) as f64 + day - 1.0
}

/// MakeDate of MakeDay and MakeTime. A field may be out of its usual range.
pub fn join(fields: [f64; 7]) -> f64 {
    if !fields.iter().all(|field| field.is_finite()) {
        return f64::NAN;
    }
    let [year, month, day, hour, minute, second, ms] = fields.map(libm::trunc);
    let time = hour * 3_600_000.0 + minute * MS_PER_MINUTE + second * 1000.0 + ms;
    make_day(year, month, day) * MS_PER_DAY as f64 + time
}

/// MakeFullYear.
pub fn full_year(year: f64) -> f64 {
    let whole = libm::trunc(year);
    if (0.0..=99.0).contains(&whole) { 1900.0 + whole } else { whole }
}

/// TimeClip.
pub fn clip(time: f64) -> f64 {
    if time.abs() <= MAX_TIME { time as i64 as f64 } else { f64::NAN }
}

/// How far local time is ahead at `time`. Whatever the host says, it is whole and less than a day.
pub fn local_offset(vm: &Vm, time: f64) -> f64 {
    let offset = vm.time_zone_offset_ms(time.clamp(-MAX_TIME, MAX_TIME));
    (offset as i64).clamp(1 - MS_PER_DAY, MS_PER_DAY - 1) as f64
}

/// LocalTime.
pub fn to_local(vm: &Vm, time: f64) -> f64 {
    time + local_offset(vm, time)
}

/// UTC. A local time that a change of offset skips or repeats is read with the earlier offset.
pub fn from_local(vm: &Vm, local: f64) -> f64 {
    if !local.is_finite() {
        return f64::NAN;
    }
    let fits = |offset: f64| local_offset(vm, local - offset) == offset;
    let earlier = local_offset(vm, local - MS_PER_DAY as f64);
    if fits(earlier) {
        return local - earlier;
    }
    let later = local_offset(vm, local + MS_PER_DAY as f64);
    local - if fits(later) { later } else { earlier }
}
