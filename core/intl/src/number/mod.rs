//! [`Intl.NumberFormat`](https://tc39.es/ecma402/#numberformat-objects), and `toLocaleString` of numbers.

mod currency;
mod digits;
mod format;
mod notation;
mod symbols;
pub mod units;
mod value;

use ferrite_js_vm::library::{NativeSpec, ObjectSpec, getter, intrinsic, method, to_string_tag};
use ferrite_js_vm::{Call, Intrinsic, Result, Scope, Value, range_error, type_error};

pub use currency::is_currency_code;
pub use digits::Digits;
pub use format::{NumberFormat, Style};
pub use notation::{NOTATIONS, Notation};
pub use symbols::{SYSTEMS, Symbols, default_system, negotiate_system};
pub use value::Number;

use crate::locale::{self, Negotiation};
use crate::options::{Options, to_word};
use crate::parts::TO_PARTS;
use crate::resolved::Resolved;
use crate::service::{self, Request, Service};

pub static CONSTRUCTOR: ObjectSpec = service::constructor!(NumberFormat, 0, construct_or_chain);

pub static PROTOTYPE: ObjectSpec = ObjectSpec::plain(&[
    intrinsic("constructor", Intrinsic::NumberFormat),
    method("resolvedOptions", 0, service::resolved_options::<NumberFormat>),
    getter("format", |cx, call| service::bound_function::<NumberFormat>(cx, call, &FORMAT)),
    method("formatToParts", 1, |cx, call| format(cx, call, call.this())).variant(TO_PARTS),
    method("formatRange", 2, format_range),
    method("formatRangeToParts", 2, format_range).variant(TO_PARTS),
    to_string_tag("Intl.NumberFormat"),
])
.closures(&[&FORMAT]);

static FORMAT: NativeSpec = NativeSpec::new("", 1, |cx, call| format(cx, call, call.capture(cx, 0)));

/// SetNumberFormatUnitOptions. It gives the style.
fn resolve_style(cx: &mut Scope<'_>, options: Options<'_>, resolved: &mut Resolved) -> Result<&'static str> {
    let style = options.choice(cx, "style", &["decimal", "percent", "currency", "unit"])?;
    let subject = |cx: &mut Scope<'_>, name: &str, is_valid: fn(&str) -> bool| match options.text(cx, name)? {
        None if style == name => Err(type_error!(cx, "the style \"{name}\" needs the option {name}")),
        Some(text) if !is_valid(&text) => Err(range_error!(cx, "\"{text}\" is not a valid {name}")),
        text => Ok(text.unwrap_or_default()),
    };
    let currency = subject(cx, "currency", is_currency_code)?;
    let currency_display =
        options.choice(cx, "currencyDisplay", &["symbol", "code", "narrowSymbol", "name"])?;
    let currency_sign = options.choice(cx, "currencySign", &["standard", "accounting"])?;
    let unit = subject(cx, "unit", units::is_unit)?;
    let unit_display = options.choice(cx, "unitDisplay", &["short", "narrow", "long"])?;

    resolved.push_text("style", style);
    if style == "currency" {
        resolved.push_text("currency", currency.to_ascii_uppercase());
        resolved.push_text("currencyDisplay", currency_display);
        resolved.push_text("currencySign", currency_sign);
    } else if style == "unit" {
        resolved.push_text("unit", unit);
        resolved.push_text("unitDisplay", unit_display);
    }
    Ok(style)
}

/// `None` for false.
fn grouping_option(
    cx: &mut Scope<'_>,
    options: Options<'_>,
    default: &'static str,
) -> Result<Option<&'static str>> {
    Ok(match options.value(cx, "useGrouping")? {
        None => Some(default),
        Some(value) if value == Value::TRUE => Some("always"),
        Some(value) if !value.to_boolean(cx) => None,
        Some(value) => match to_word(cx, value, "useGrouping", &["min2", "auto", "always", "true", "false"])?
        {
            "true" | "false" => Some(default),
            word => Some(word),
        },
    })
}

/// The first steps of every constructor that has a numbering system and no other keyword.
pub fn resolve_locale<'s>(
    cx: &mut Scope<'s>,
    request: Request<'_>,
    to_options: fn(&mut Scope<'s>, Value<'_>) -> Result<Options<'s>>,
) -> Result<(Options<'s>, Resolved)> {
    let requested = locale::requested(cx, request.locales)?;
    let options = to_options(cx, request.options)?;
    options.check_locale_matcher(cx)?;
    let system = options.keyword(cx, "numberingSystem")?;
    let mut locale = Negotiation::new(cx, requested);
    let system = negotiate_system(&mut locale, system);
    let mut resolved = Resolved::default();
    resolved.push_text("locale", &locale.tag);
    resolved.push_text("numberingSystem", system);
    Ok((options, resolved))
}

impl Service for NumberFormat {
    const NAME: &str = "NumberFormat";
    const PROTOTYPE: Intrinsic = Intrinsic::NumberFormatPrototype;

    fn resolve(cx: &mut Scope<'_>, request: Request<'_>) -> Result<Resolved> {
        let (options, mut resolved) = resolve_locale(cx, request, Options::coerced)?;
        let style = resolve_style(cx, options, &mut resolved)?;
        let notation = options.choice(cx, "notation", NOTATIONS)?;
        let is_compact = notation == "compact";
        let fraction_digits = match resolved.get("currency").map(currency::fraction_digits) {
            Some(digits) if notation == "standard" => (digits, digits),
            _ => (0, if style == "percent" { 0 } else { 3 }),
        };
        let digits = Digits::read(cx, options, fraction_digits, is_compact)?;
        let compact_display = options.choice(cx, "compactDisplay", &["short", "long"])?;
        let grouping = grouping_option(cx, options, if is_compact { "min2" } else { "auto" })?;
        let sign_display =
            options.choice(cx, "signDisplay", &["auto", "never", "always", "exceptZero", "negative"])?;

        digits.push_counts(&mut resolved);
        match grouping {
            Some(grouping) => resolved.push_text("useGrouping", grouping),
            None => resolved.push_flag("useGrouping", false),
        }
        resolved.push_text("notation", notation);
        resolved.push_optional("compactDisplay", is_compact.then_some(compact_display));
        resolved.push_text("signDisplay", sign_display);
        digits.push_rounding(&mut resolved);
        Ok(resolved)
    }

    fn build(resolved: &Resolved) -> Option<Self> {
        Self::from_resolved(resolved)
    }
}

fn format<'s>(cx: &mut Scope<'s>, call: Call<'s>, this: Value<'s>) -> Result<Value<'s>> {
    let formatter = service::formatter_of::<NumberFormat>(cx, this)?;
    formatter.format(Number::of(cx, call.arg(0))?).to_result(cx, call)
}

/// The two arguments of a method on ranges, of which neither may be undefined.
pub fn range_ends<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<[Value<'s>; 2]> {
    if call.arg(0).is_undefined() || call.arg(1).is_undefined() {
        return Err(type_error!(cx, "a range needs a start and an end"));
    }
    Ok([call.arg(0), call.arg(1)])
}

pub fn number_range<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<(Number, Number)> {
    let [start, end] = range_ends(cx, call)?;
    match (Number::of(cx, start)?, Number::of(cx, end)?) {
        (Number::NaN, _) | (_, Number::NaN) => Err(range_error!(cx, "a range cannot start or end at NaN")),
        range => Ok(range),
    }
}

fn format_range<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let formatter = service::formatter_of::<NumberFormat>(cx, call.this())?;
    let (start, end) = number_range(cx, call)?;
    formatter.format_range(start, end).to_result(cx, call)
}

pub fn to_locale_string<'s>(cx: &mut Scope<'s>, this: Value<'s>, request: Request<'s>) -> Result<Value<'s>> {
    let formatter = service::for_method::<NumberFormat>(cx, 'N', request, NumberFormat::resolve)?;
    formatter.format(Number::of(cx, this)?).to_string(cx)
}
