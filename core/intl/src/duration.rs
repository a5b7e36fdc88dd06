//! [`Intl.DurationFormat`](https://tc39.es/ecma402/#durationformat-objects).

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use ferrite_js_temporal::to_duration;
use ferrite_js_vm::library::{ObjectSpec, intrinsic, method, to_string_tag};
use ferrite_js_vm::{Call, Intrinsic, Result, Scope, Value, range_error};
use fixed_decimal::{Decimal, Sign};
use icu_experimental::duration::provider::DigitalDurationDataV1;
use icu_experimental::provider::Baked;
use temporal_rs::Duration;

use crate::data;
use crate::list::ListFormat;
use crate::number::{self, Number, NumberFormat, Style, units};
use crate::options::Options;
use crate::parts::{LITERAL, Parts, TO_PARTS};
use crate::resolved::Resolved;
use crate::service::{self, Request, Service};

const UNITS: [&str; 10] =
    ["year", "month", "week", "day", "hour", "minute", "second", "millisecond", "microsecond", "nanosecond"];
const HOUR: usize = 4;
const MINUTE: usize = 5;
const SECOND: usize = 6;
/// A unit of the date may have the first three, and one below a second the first four.
const STYLES: [&str; 5] = ["long", "short", "narrow", "numeric", "2-digit"];

pub static CONSTRUCTOR: ObjectSpec = service::constructor!(DurationFormat, 0, construct);

pub static PROTOTYPE: ObjectSpec = ObjectSpec::plain(&[
    intrinsic("constructor", Intrinsic::DurationFormat),
    method("resolvedOptions", 0, service::resolved_options::<DurationFormat>),
    method("format", 1, format),
    method("formatToParts", 1, format).variant(TO_PARTS),
    to_string_tag("Intl.DurationFormat"),
]);

struct Field {
    number: NumberFormat,
    /// Whether it is part of a clock's face, such as 1:02:03.
    is_numeric: bool,
    shows_zero: bool,
}

struct DurationFormat {
    /// For the units down to the last that is not a fraction of another.
    fields: Vec<Field>,
    separator: String,
    list: ListFormat,
}

fn is_numeric(style: &str) -> bool {
    matches!(style, "numeric" | "2-digit")
}

/// GetDurationUnitOptions. It gives the unit's style.
fn resolve_unit(
    cx: &mut Scope<'_>,
    options: Options<'_>,
    unit: usize,
    follows_numeric: bool,
    resolved: &mut Resolved,
) -> Result<&'static str> {
    let (name, display_name) = (format!("{}s", UNITS[unit]), format!("{}sDisplay", UNITS[unit]));
    let is_on_clock = (HOUR..=SECOND).contains(&unit);
    let allowed = &STYLES[..if is_on_clock {
        5
    } else if unit > SECOND {
        4
    } else {
        3
    }];
    let base = STYLES.into_iter().find(|style| resolved.is("style", style));
    let (mut style, shows_zero) = match (options.word(cx, &name, allowed)?, base) {
        (Some(style), _) => (style, true),
        (None, None) => (if unit < HOUR { "short" } else { "numeric" }, is_on_clock),
        (None, _) if follows_numeric => ("numeric", is_on_clock),
        (None, Some(base)) => (base, false),
    };
    let is_fraction = unit > SECOND && style == "numeric";
    let default_display = if shows_zero && !is_fraction { "always" } else { "auto" };
    let display = options.word(cx, &display_name, &["auto", "always"])?.unwrap_or(default_display);
    if is_fraction && display == "always" {
        return Err(range_error!(cx, "numeric {name} cannot always be shown"));
    }
    if follows_numeric && !is_numeric(style) {
        return Err(range_error!(cx, "{name} must be numeric after a numeric unit"));
    }
    if follows_numeric && is_on_clock {
        style = "2-digit";
    }
    resolved.push_text(&name, style);
    resolved.push_text(&display_name, display);
    Ok(style)
}

impl Service for DurationFormat {
    const NAME: &str = "DurationFormat";
    const PROTOTYPE: Intrinsic = Intrinsic::DurationFormatPrototype;

    fn resolve(cx: &mut Scope<'_>, request: Request<'_>) -> Result<Resolved> {
        let (options, mut resolved) = number::resolve_locale(cx, request, Options::strict)?;
        resolved.push_text("style", options.choice(cx, "style", &["short", "long", "narrow", "digital"])?);
        let mut follows_numeric = false;
        for unit in 0..UNITS.len() {
            follows_numeric = is_numeric(resolve_unit(cx, options, unit, follows_numeric, &mut resolved)?);
        }
        if let Some(digits) = options.number(cx, "fractionalDigits", 0..=9)? {
            resolved.push_number("fractionalDigits", digits);
        }
        Ok(resolved)
    }

    fn build(resolved: &Resolved) -> Option<Self> {
        let locale = resolved.data_locale()?;
        let mut fields: Vec<Field> = Vec::new();
        for (unit, name) in UNITS.into_iter().enumerate() {
            let style = resolved.get(&format!("{name}s"))?;
            if unit > SECOND && is_numeric(style) {
                let digits = &mut fields.last_mut()?.number.digits;
                digits.fraction =
                    Some(resolved.number("fractionalDigits").map_or((0, 9), |count| (count, count)));
                digits.mode = "trunc";
                break;
            }
            let mut number = NumberFormat::decimal(resolved)?;
            if is_numeric(style) {
                number.grouping = None;
                number.digits.least_integer = if style == "2-digit" { 2 } else { 1 };
            } else {
                number.style = Style::Unit(units::patterns(name, style, &locale)?);
            }
            let shows_zero = resolved.is(&format!("{name}sDisplay"), "always");
            fields.push(Field { number, is_numeric: is_numeric(style), shows_zero });
        }
        Some(Self {
            fields,
            separator: (*data::load::<DigitalDurationDataV1>(&Baked, "", &locale)?.get().separator).into(),
            list: ListFormat::new(&resolved.locale()?, "unit", resolved.get("style")?)?,
        })
    }
}

impl DurationFormat {
    /// The amount of each field, without the sign. The last has all the smaller units as its fraction.
    fn amounts(&self, duration: &Duration) -> Vec<Decimal> {
        let large = [
            duration.years(),
            duration.months(),
            duration.weeks(),
            duration.days(),
            duration.hours(),
            duration.minutes(),
            duration.seconds(),
            duration.milliseconds(),
        ];
        let all = large.into_iter().map(i128::from).chain([duration.microseconds(), duration.nanoseconds()]);
        let all: Vec<_> = all.map(i128::unsigned_abs).collect();
        let (whole, fractional) = all.split_at(self.fields.len() - 1);
        let mut last = Decimal::from(fractional.iter().fold(0, |larger, amount| larger * 1000 + amount));
        last.absolute.multiply_pow10(-3 * (fractional.len() as i16 - 1));
        whole.iter().map(|&amount| amount.into()).chain([last]).collect()
    }

    /// PartitionDurationFormatPattern.
    fn format(&self, duration: &Duration) -> Parts {
        let amounts = self.amounts(duration);
        let is_wanted = |unit: usize| self.fields[unit].shows_zero || !amounts[unit].absolute.is_zero();
        let mut elements: Vec<Parts> = Vec::new();
        let mut is_clock_open = false;
        for (unit, field) in self.fields.iter().enumerate() {
            if !(is_wanted(unit) || unit == MINUTE && is_clock_open && is_wanted(SECOND)) {
                continue;
            }
            let has_sign = elements.is_empty() && duration.sign() == temporal_rs::Sign::Negative;
            let amount = amounts[unit].clone().with_sign(if has_sign { Sign::Negative } else { Sign::None });
            let mut element = Parts::new();
            if let Some(clock) = elements.pop_if(|_| is_clock_open) {
                element = clock;
                element.push(LITERAL, &self.separator);
            }
            element.extend(field.number.format(Number::Finite(amount)).iter(), Some(("unit", UNITS[unit])));
            elements.push(element);
            is_clock_open = field.is_numeric;
        }

        let joints = self.list.joints(elements.len(), elements.last().map_or("", |last| &last.text));
        let mut out = Parts::new();
        for (index, element) in elements.iter().enumerate() {
            out.push(LITERAL, joints.before(index));
            out.extend(element.iter(), None);
        }
        out.push(LITERAL, joints.before(elements.len()));
        out
    }
}

fn format<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let this = service::formatter_of::<DurationFormat>(cx, call.this())?;
    this.format(&to_duration(cx, call.arg(0))?).to_result(cx, call)
}

pub fn to_locale_string<'s>(cx: &mut Scope<'s>, this: Value<'s>, request: Request<'s>) -> Result<Value<'s>> {
    let formatter = service::for_method::<DurationFormat>(cx, 'P', request, DurationFormat::resolve)?;
    formatter.format(&to_duration(cx, this)?).to_string(cx)
}
