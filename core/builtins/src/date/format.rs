//! Dates as text. With no `Intl`, the locale forms are those of American English.

use core::fmt::{self, Write};

use ferrite_js_vm::{Result, Scope, Value, Vm};

use super::calendar::{self, MONTH_NAMES, MS_PER_MINUTE, WEEKDAY_NAMES};

/// The ways to show a date, each named after its method.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Style {
    Full,
    Date,
    Time,
    Locale,
    LocaleDate,
    LocaleTime,
    Utc,
    Iso,
}

impl Style {
    pub const ALL: [Self; 8] = {
        use Style::*;
        [Full, Date, Time, Locale, LocaleDate, LocaleTime, Utc, Iso]
    };
}

pub fn to_text<'s>(cx: &mut Scope<'s>, time: f64, style: Style) -> Result<Value<'s>> {
    if time.is_nan() {
        return cx.string("Invalid Date");
    }
    let mut text = heapless::String::<48>::new();
    write_date(&mut text, cx, time, style).expect("the longest date fits");
    #[cfg(feature = "intl")]
    if let (Style::Full | Style::Time, Some(localize)) = (style, cx.localizer()) {
        let name =
            localize(cx, ferrite_js_vm::library::LocaleMethod::ZoneName, time.into(), &[])?.to_string(cx)?;
        let mut whole = ferrite_js_vm::StringBuilder::new(cx)?;
        whole.push_fmt(cx, format_args!("{text} ("))?;
        whole.push_string(cx, name)?;
        whole.push_str(cx, ")")?;
        return whole.finish(cx).map(Value::from);
    }
    cx.string(&text)
}

fn write_date(out: &mut dyn Write, vm: &Vm, time: f64, style: Style) -> fmt::Result {
    let offset =
        if matches!(style, Style::Utc | Style::Iso) { 0.0 } else { calendar::local_offset(vm, time) };
    let [year, month, day, hour, minute, second, ms, weekday] = calendar::split(time + offset);
    let (month_name, weekday_name) = (MONTH_NAMES[month as usize], WEEKDAY_NAMES[weekday as usize]);
    let year_width = 4 + usize::from(year < 0);
    let clock = format_args!("{hour:02}:{minute:02}:{second:02}");
    let mut write_both = |date, separator, time_of_day| {
        write_date(out, vm, time, date)?;
        out.write_str(separator)?;
        write_date(out, vm, time, time_of_day)
    };
    match style {
        Style::Full => write_both(Style::Date, " ", Style::Time),
        Style::Date => write!(out, "{weekday_name} {month_name} {day:02} {year:0year_width$}"),
        Style::Time => {
            let (sign, minutes) =
                (if offset < 0.0 { '-' } else { '+' }, (offset.abs() / MS_PER_MINUTE) as i32);
            write!(out, "{clock} GMT{sign}{:02}{:02}", minutes / 60, minutes % 60)
        }
        Style::Locale => write_both(Style::LocaleDate, ", ", Style::LocaleTime),
        Style::LocaleDate => write!(out, "{}/{day}/{year}", month + 1),
        Style::LocaleTime => {
            write!(
                out,
                "{}:{minute:02}:{second:02} {}",
                (hour + 11) % 12 + 1,
                if hour < 12 { "AM" } else { "PM" }
            )
        }
        Style::Utc => write!(out, "{weekday_name}, {day:02} {month_name} {year:0year_width$} {clock} GMT"),
        Style::Iso => {
            if (0..=9999).contains(&year) { write!(out, "{year:04}") } else { write!(out, "{year:+07}") }?;
            write!(out, "-{:02}-{day:02}T{clock}.{ms:03}Z", month + 1)
        }
    }
}
