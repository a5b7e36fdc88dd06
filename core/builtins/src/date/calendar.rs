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

/// The fields of a time that is not NaN, indexed by [`Field`].
#[inline]
pub fn split(time: f64) -> [i32; 8] {
    let (days, ms) = ((time as i64).div_euclid(MS_PER_DAY), (time as i64).rem_euclid(MS_PER_DAY) as i32);
    let era = (days + EPOCH_DAY).div_euclid(DAYS_PER_ERA) as i32;
    let day_of_era = (days + EPOCH_DAY).rem_euclid(DAYS_PER_ERA) as i32;
    let year_of_era = (day_of_era - day_of_era / 1460 + day_of_era / 36_524 - day_of_era / 146_096) / 365;
    let day_of_year = day_of_era - days_before_year(year_of_era);
    let months_since_march = (5 * day_of_year + 2) / 153;
    [
        era * 400 + year_of_era + i32::from(months_since_march >= 10),
        (months_since_march + 2) % 12,
        day_of_year - days_before_month(months_since_march) + 1,
        ms / 3_600_000,
        ms / 60_000 % 60,
        ms / 1000 % 60,
        ms % 1000,
        (days + 4).rem_euclid(7) as i32,
    ]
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
    if time.abs() <= MAX_TIME { libm::trunc(time) + 0.0 } else { f64::NAN }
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
