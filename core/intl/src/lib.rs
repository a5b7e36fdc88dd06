//! `Intl`, on ICU4X and its data, as [ECMA-402](https://tc39.es/ecma402/) describes it.
//!
//! A constructor reads its arguments into a `Resolved`, which is plain text, and that is all that its object
//! holds. The formatter for that text lives outside the heap, in a small cache; see `service`. Numbers and dates
//! are put together here from ICU4X's patterns and names, because its own formatters lack many of the options.
//!
//! ICU4X's requests to the global allocator cannot be refused. So every text that it sees has a bounded length,
//! or the allocator is asked first. This crate is internal to Ferrite.

#![no_std]
#![deny(unsafe_code)]

extern crate alloc;

mod ascii_order;
mod case;
mod collator;
mod corrections;
mod data;
mod date_time;
mod display_names;
mod duration;
mod list;
mod locale;
mod number;
mod options;
mod parts;
mod plural_rules;
mod relative_time;
mod resolved;
mod segmenter;
mod service;
mod supported_values;

use ferrite_js_temporal::Kind as TemporalKind;
use ferrite_js_vm::library::{LocaleMethod, ObjectSpec, intrinsic, method, to_string_tag};
use ferrite_js_vm::{Intrinsic, Result, Scope, Value};

use service::Request;

static INTL: ObjectSpec = ObjectSpec::plain(&[
    method("getCanonicalLocales", 1, locale::get_canonical_locales),
    method("supportedValuesOf", 1, supported_values::supported_values_of),
    intrinsic("Collator", Intrinsic::Collator),
    intrinsic("DateTimeFormat", Intrinsic::DateTimeFormat),
    intrinsic("DisplayNames", Intrinsic::DisplayNames),
    intrinsic("DurationFormat", Intrinsic::DurationFormat),
    intrinsic("ListFormat", Intrinsic::ListFormat),
    intrinsic("Locale", Intrinsic::Locale),
    intrinsic("NumberFormat", Intrinsic::NumberFormat),
    intrinsic("PluralRules", Intrinsic::PluralRules),
    intrinsic("RelativeTimeFormat", Intrinsic::RelativeTimeFormat),
    intrinsic("Segmenter", Intrinsic::Segmenter),
    to_string_tag("Intl"),
]);

/// The table of an intrinsic, if it is one of `Intl`'s.
pub fn table(intrinsic: Intrinsic) -> Option<&'static ObjectSpec> {
    Some(match intrinsic {
        Intrinsic::Intl => &INTL,
        Intrinsic::Collator => &collator::CONSTRUCTOR,
        Intrinsic::CollatorPrototype => &collator::PROTOTYPE,
        Intrinsic::DateTimeFormat => &date_time::CONSTRUCTOR,
        Intrinsic::DateTimeFormatPrototype => &date_time::PROTOTYPE,
        Intrinsic::DisplayNames => &display_names::CONSTRUCTOR,
        Intrinsic::DisplayNamesPrototype => &display_names::PROTOTYPE,
        Intrinsic::DurationFormat => &duration::CONSTRUCTOR,
        Intrinsic::DurationFormatPrototype => &duration::PROTOTYPE,
        Intrinsic::ListFormat => &list::CONSTRUCTOR,
        Intrinsic::ListFormatPrototype => &list::PROTOTYPE,
        Intrinsic::Locale => &locale::object::CONSTRUCTOR,
        Intrinsic::LocalePrototype => &locale::object::PROTOTYPE,
        Intrinsic::NumberFormat => &number::CONSTRUCTOR,
        Intrinsic::NumberFormatPrototype => &number::PROTOTYPE,
        Intrinsic::PluralRules => &plural_rules::CONSTRUCTOR,
        Intrinsic::PluralRulesPrototype => &plural_rules::PROTOTYPE,
        Intrinsic::RelativeTimeFormat => &relative_time::CONSTRUCTOR,
        Intrinsic::RelativeTimeFormatPrototype => &relative_time::PROTOTYPE,
        Intrinsic::Segmenter => &segmenter::CONSTRUCTOR,
        Intrinsic::SegmenterPrototype => &segmenter::PROTOTYPE,
        Intrinsic::SegmentsPrototype => &segmenter::SEGMENTS_PROTOTYPE,
        _ => return None,
    })
}

/// The library's [`Localizer`](ferrite_js_vm::library::Localizer).
pub fn localize<'s>(
    cx: &mut Scope<'s>,
    method: LocaleMethod,
    this: Value<'s>,
    arguments: &[Value<'s>],
) -> Result<Value<'s>> {
    let argument = |index: usize| arguments.get(index).copied().unwrap_or(Value::UNDEFINED);
    let request = Request { locales: argument(0), options: argument(1) };
    match method {
        LocaleMethod::Compare => collator::locale_compare(
            cx,
            this,
            argument(0),
            Request { locales: argument(1), options: argument(2) },
        ),
        LocaleMethod::LowerCase | LocaleMethod::UpperCase => case::tailored(cx, method, this, argument(0)),
        LocaleMethod::Number => number::to_locale_string(cx, this, request),
        LocaleMethod::DateAndTime | LocaleMethod::Date | LocaleMethod::Time => {
            date_time::date_to_locale_string(cx, method, this, request)
        }
        LocaleMethod::Temporal if TemporalKind::of(cx, this) == Some(TemporalKind::Duration) => {
            duration::to_locale_string(cx, this, request)
        }
        LocaleMethod::Temporal => date_time::temporal_to_locale_string(cx, this, request),
        LocaleMethod::ZoneName => date_time::zone_name(cx, this),
    }
}
