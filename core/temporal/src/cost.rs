//! The cost of arithmetic in calendars other than ISO's. ICU4X walks through the years and the months one by one,
//! and cannot be interrupted. So the walk is paid for first, and one that would take too long is refused.

use ferrite_js_vm::{Result, Scope, range_error};
use icu_calendar::AnyCalendarKind;
use temporal_rs::options::Unit;
use temporal_rs::{Calendar, Duration};

const MAX_STEPS: f64 = 1_000_000.0;
const FUEL_PER_STEP: f64 = 10.0;
const DAYS_PER_YEAR: f64 = 365.0;
pub const NS_PER_YEAR: f64 = DAYS_PER_YEAR * 86_400e9;

fn pay(cx: &mut Scope<'_>, calendar: &Calendar, steps: f64) -> Result<()> {
    if calendar.is_iso() {
        return Ok(());
    } else if steps > MAX_STEPS {
        return Err(range_error!(
            cx,
            "the span is too long to count in the {} calendar",
            calendar.identifier()
        ));
    }
    cx.charge((steps * FUEL_PER_STEP) as u32)
}

/// A duration's weeks, days and time, roughly.
fn days_in(duration: &Duration) -> f64 {
    let seconds = duration.minutes() as f64 * 60.0
        + duration.seconds() as f64
        + duration.milliseconds() as f64 / 1e3
        + duration.microseconds() as f64 / 1e6
        + duration.nanoseconds() as f64 / 1e9;
    (duration.weeks() as f64 * 7.0
        + duration.days() as f64
        + duration.hours() as f64 / 24.0
        + seconds / 86_400.0)
        .abs()
}

pub fn years_in(duration: &Duration) -> f64 {
    (duration.years() as f64 + duration.months() as f64 / 12.0).abs() + days_in(duration) / DAYS_PER_YEAR
}

pub fn pay_for_sum(cx: &mut Scope<'_>, calendar: &Calendar, duration: &Duration) -> Result<()> {
    pay(cx, calendar, duration.months().abs() as f64 / 12.0 + days_in(duration) / 30.0)
}

/// For measuring a span of years in units up to `largest`, and perhaps rounding it, which adds it up again.
pub fn pay_for_difference(
    cx: &mut Scope<'_>,
    calendar: &Calendar,
    years: f64,
    largest: Unit,
    is_rounded: bool,
) -> Result<()> {
    let has_leap_months = matches!(
        calendar.kind(),
        AnyCalendarKind::Chinese | AnyCalendarKind::Dangi | AnyCalendarKind::Hebrew
    );
    let steps = match largest {
        // Each leap month is found by a walk of its own.
        Unit::Month if has_leap_months => years * years / 3.0,
        Unit::Month => years * 8.0,
        Unit::Week | Unit::Day if is_rounded => years * 12.0,
        _ => 0.0,
    };
    pay(cx, calendar, steps)
}

/// The largest unit of a result, given the options and what the method has by default.
pub fn largest_unit(largest: Option<Unit>, smallest: Option<Unit>, default: Unit) -> Unit {
    largest.filter(|&unit| unit != Unit::Auto).unwrap_or(default.max(smallest.unwrap_or(default)))
}
