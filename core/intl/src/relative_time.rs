//! [`Intl.RelativeTimeFormat`](https://tc39.es/ecma402/#relativetimeformat-objects).

use alloc::vec::Vec;

use ferrite_js_vm::library::{ObjectSpec, intrinsic, method, to_string_tag};
use ferrite_js_vm::{Call, Intrinsic, Result, Scope, Value, Vm, range_error};
use icu_experimental::provider::Baked;
use icu_experimental::relativetime::provider::*;
use icu_locale::DataLocale;
use icu_pattern::PatternItem;

use crate::data;
use crate::number::{self, Number, NumberFormat};
use crate::options::{Options, WIDTHS, short_text};
use crate::parts::{LITERAL, Parts, TO_PARTS};
use crate::resolved::Resolved;
use crate::service::{self, Request, Service};

type Patterns = &'static RelativeTimePatternData<'static>;
type Loader = fn(&DataLocale) -> Option<Patterns>;

macro_rules! units {
    ($($name:literal: $($marker:ident)*;)*) => {
        /// Each unit, and its patterns in the order of `WIDTHS`.
        const UNITS: &[(&str, [Loader; 3])] =
            &[$(($name, [$(|locale| data::load::<$marker>(&Baked, "", locale)?.get_static()),*])),*];
    };
}

units! {
    "second": LongSecondRelativeV1 ShortSecondRelativeV1 NarrowSecondRelativeV1;
    "minute": LongMinuteRelativeV1 ShortMinuteRelativeV1 NarrowMinuteRelativeV1;
    "hour": LongHourRelativeV1 ShortHourRelativeV1 NarrowHourRelativeV1;
    "day": LongDayRelativeV1 ShortDayRelativeV1 NarrowDayRelativeV1;
    "week": LongWeekRelativeV1 ShortWeekRelativeV1 NarrowWeekRelativeV1;
    "month": LongMonthRelativeV1 ShortMonthRelativeV1 NarrowMonthRelativeV1;
    "quarter": LongQuarterRelativeV1 ShortQuarterRelativeV1 NarrowQuarterRelativeV1;
    "year": LongYearRelativeV1 ShortYearRelativeV1 NarrowYearRelativeV1;
}

pub static CONSTRUCTOR: ObjectSpec = service::constructor!(RelativeTimeFormat, 0, construct);

pub static PROTOTYPE: ObjectSpec = ObjectSpec::plain(&[
    intrinsic("constructor", Intrinsic::RelativeTimeFormat),
    method("resolvedOptions", 0, service::resolved_options::<RelativeTimeFormat>),
    method("format", 2, format),
    method("formatToParts", 2, format).variant(TO_PARTS),
    to_string_tag("Intl.RelativeTimeFormat"),
]);

struct RelativeTimeFormat {
    /// In the order of `UNITS`.
    patterns: Vec<Patterns>,
    /// Whether it says "tomorrow" where there is such a word.
    uses_words: bool,
    number: NumberFormat,
}

impl Service for RelativeTimeFormat {
    const NAME: &str = "RelativeTimeFormat";
    const PROTOTYPE: Intrinsic = Intrinsic::RelativeTimeFormatPrototype;

    fn resolve(cx: &mut Scope<'_>, request: Request<'_>) -> Result<Resolved> {
        let (options, mut resolved) = number::resolve_locale(cx, request, Options::coerced)?;
        resolved.push_text("style", options.choice(cx, "style", WIDTHS)?);
        resolved.push_text("numeric", options.choice(cx, "numeric", &["always", "auto"])?);
        Ok(resolved)
    }

    fn build(resolved: &Resolved) -> Option<Self> {
        let locale = resolved.data_locale()?;
        let width = WIDTHS.iter().position(|width| resolved.is("style", width))?;
        Some(Self {
            patterns: UNITS.iter().map(|(_, loaders)| loaders[width](&locale)).collect::<Option<_>>()?,
            uses_words: resolved.is("numeric", "auto"),
            number: NumberFormat::decimal(resolved)?,
        })
    }

    fn report(&self, _vm: &Vm, resolved: Resolved) -> Resolved {
        let mut ordered = Resolved::default();
        for name in ["locale", "style", "numeric", "numberingSystem"] {
            ordered.push_optional(name, resolved.get(name));
        }
        ordered
    }
}

fn format<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let this = service::formatter_of::<RelativeTimeFormat>(cx, call.this())?;
    let amount = call.arg(0).to_number(cx)?;
    let name = short_text(cx, call.arg(1))?;
    let Number::Finite(magnitude) = amount.abs().into() else {
        return Err(range_error!(cx, "a relative time must be finite"));
    };
    let Some(unit) = UNITS.iter().position(|(unit, _)| *unit == name.strip_suffix('s').unwrap_or(&name))
    else {
        return Err(range_error!(cx, "\"{name}\" is not a valid unit"));
    };
    let patterns = this.patterns[unit];
    let mut out = Parts::new();
    let small_integer = Some(amount as i8).filter(|&integer| this.uses_words && f64::from(integer) == amount);
    if let Some(word) = small_integer.and_then(|integer| patterns.relatives.get(&integer)) {
        out.push(LITERAL, word);
        return out.to_result(cx, call);
    }
    let rounded = this.number.digits.round(magnitude);
    let forms = if amount.is_sign_negative() { &patterns.past } else { &patterns.future };
    let pattern = forms.get((&rounded).into(), &this.number.rules);
    let digits = this.number.format(Number::Finite(rounded));
    pattern.iter().for_each(|item| match item {
        PatternItem::Literal(text) => out.push(LITERAL, text),
        PatternItem::Placeholder(_) => out.extend(digits.iter(), Some(("unit", UNITS[unit].0))),
    });
    out.to_result(cx, call)
}
