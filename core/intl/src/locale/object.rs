//! [`Intl.Locale`](https://tc39.es/ecma402/#locale-objects). An object holds its canonical tag, as a string.

use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::str::FromStr;

use ferrite_js_vm::library::{
    NativeSpec, ObjectSpec, StaticProperty, getter, intrinsic, method, prototype, to_string_tag,
};
use ferrite_js_vm::{Call, Class, Intrinsic, Object, Result, Scope, Value, range_error, type_error};
use icu_calendar::week::WeekInformation;
use icu_locale::subtags::{Variant, Variants};
use icu_locale::{Direction, LanguageIdentifier, Locale, LocaleDirectionality, LocaleExpander};
use icu_time::zone::iana::IanaParserExtended;

use super::{canonicalize, keyword, set_keyword, to_tag};
use crate::options::{Options, is_keyword_value};
use crate::parts::array_of;
use crate::service::{STATE, require_kind};
use crate::{collator, date_time, number};

/// The accessors that give a keyword, and its key.
const KEYWORDS: [(&str, &str); 6] = [
    ("calendar", "ca"),
    ("caseFirst", "kf"),
    ("collation", "co"),
    ("firstDayOfWeek", "fw"),
    ("hourCycle", "hc"),
    ("numberingSystem", "nu"),
];
/// By their numbers, of which Sunday has two.
const WEEKDAYS: [&str; 8] = ["sun", "mon", "tue", "wed", "thu", "fri", "sat", "sun"];

pub static CONSTRUCTOR: ObjectSpec = ObjectSpec::function(
    NativeSpec::constructor("Locale", 1, construct),
    &[prototype(Intrinsic::LocalePrototype)],
);

pub static PROTOTYPE: ObjectSpec = ObjectSpec::plain(&[
    intrinsic("constructor", Intrinsic::Locale),
    getter("baseName", |cx, call| subtag(cx, call, |id| Some(id.to_string()))),
    getter("language", |cx, call| subtag(cx, call, |id| Some(id.language.to_string()))),
    getter("script", |cx, call| subtag(cx, call, |id| Some(id.script?.to_string()))),
    getter("region", |cx, call| subtag(cx, call, |id| Some(id.region?.to_string()))),
    getter("variants", |cx, call| {
        subtag(cx, call, |id| (!id.variants.is_empty()).then(|| id.variants.to_string()))
    }),
    keyword_getter(0),
    keyword_getter(1),
    keyword_getter(2),
    keyword_getter(3),
    keyword_getter(4),
    keyword_getter(5),
    getter("numeric", |cx, call| {
        Ok(keyword(&this_tag(cx, call)?, "kn").is_some_and(|value| value.is_empty()).into())
    }),
    method("maximize", 0, |cx, call| expand(cx, call, LocaleExpander::maximize)),
    method("minimize", 0, |cx, call| expand(cx, call, LocaleExpander::minimize)),
    method("toString", 0, |cx, call| Ok(this_locale(cx, call)?.internal(cx, STATE))),
    method("getCalendars", 0, |cx, call| {
        preferences(cx, call, "ca", |tag| date_time::preferred_calendars(&of_region(tag)))
    }),
    method("getCollations", 0, |cx, call| preferences(cx, call, "co", |tag| collator::collations(&tag.id))),
    method("getHourCycles", 0, |cx, call| {
        preferences(cx, call, "hc", |tag| [date_time::default_hour_cycle(&of_region(tag))].into())
    }),
    method("getNumberingSystems", 0, |cx, call| {
        preferences(cx, call, "nu", |tag| [number::default_system(&tag.id)].into())
    }),
    method("getTextInfo", 0, get_text_info),
    method("getTimeZones", 0, get_time_zones),
    method("getWeekInfo", 0, get_week_info),
    to_string_tag("Intl.Locale"),
]);

const fn keyword_getter(index: u8) -> StaticProperty {
    getter(KEYWORDS[index as usize].0, get_keyword).variant(index)
}

fn create<'s>(cx: &mut Scope<'s>, prototype: Object<'_>, tag: &Locale) -> Result<Value<'s>> {
    let slots = [Value::int(Intrinsic::LocalePrototype as i32), cx.string(&tag.to_string())?];
    Object::new(cx, Class::Intl, Some(prototype), &slots).map(Value::from)
}

fn subtag_option<T: FromStr>(cx: &mut Scope<'_>, options: Options<'_>, name: &str) -> Result<Option<T>> {
    let Some(text) = options.text(cx, name)? else { return Ok(None) };
    text.parse().map(Some).map_err(|_| range_error!(cx, "\"{text}\" is not a valid {name}"))
}

fn parse_variants(text: &str) -> Option<Variants> {
    let mut variants: Vec<Variant> =
        text.split('-').map(|variant| variant.parse().ok()).collect::<Option<_>>()?;
    variants.sort_unstable();
    variants.windows(2).all(|pair| pair[0] != pair[1]).then(|| Variants::from_vec_unchecked(variants))
}

fn construct<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let Some(new_target) = call.new_target() else {
        return Err(type_error!(cx, "Intl.Locale must be called with new"));
    };
    let prototype = new_target.prototype_for_instances(cx, Intrinsic::LocalePrototype)?;
    let mut tag = to_tag(cx, call.arg(0))?;
    let options = Options::coerced(cx, call.arg(1))?;

    tag.id.language = subtag_option(cx, options, "language")?.unwrap_or(tag.id.language);
    tag.id.script = subtag_option(cx, options, "script")?.or(tag.id.script);
    tag.id.region = subtag_option(cx, options, "region")?.or(tag.id.region);
    if let Some(text) = options.text(cx, "variants")? {
        tag.id.variants =
            parse_variants(&text).ok_or_else(|| range_error!(cx, "\"{text}\" are not valid variants"))?;
    }

    let keywords = [
        ("ca", options.keyword(cx, "calendar")?),
        ("co", options.keyword(cx, "collation")?),
        ("fw", first_day_option(cx, options)?),
        ("hc", options.word(cx, "hourCycle", date_time::HOUR_CYCLES)?.map(String::from)),
        ("kf", options.word(cx, "caseFirst", collator::CASE_ORDERS)?.map(String::from)),
        ("kn", options.flag(cx, "numeric")?.map(|flag| flag.to_string())),
        ("nu", options.keyword(cx, "numberingSystem")?),
    ];
    for (key, value) in keywords {
        if let Some(value) = value {
            set_keyword(&mut tag, key, &value);
        }
    }
    canonicalize(&mut tag);
    create(cx, prototype, &tag)
}

fn first_day_option(cx: &mut Scope<'_>, options: Options<'_>) -> Result<Option<String>> {
    let Some(text) = options.text(cx, "firstDayOfWeek")? else { return Ok(None) };
    match text.as_bytes() {
        [digit @ b'0'..=b'7'] => Ok(Some(WEEKDAYS[usize::from(digit - b'0')].into())),
        _ if is_keyword_value(&text) => Ok(Some(text)),
        _ => Err(range_error!(cx, "\"{text}\" is not a valid firstDayOfWeek")),
    }
}

fn this_locale<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Object<'s>> {
    require_kind(cx, call.this(), Intrinsic::LocalePrototype, "Locale")
}

fn this_tag<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Locale> {
    let this = this_locale(cx, call)?;
    to_tag(cx, this.into())
}

fn optional_string<'s>(cx: &mut Scope<'s>, text: Option<String>) -> Result<Value<'s>> {
    text.map_or(Ok(Value::UNDEFINED), |text| cx.string(&text))
}

fn subtag<'s>(
    cx: &mut Scope<'s>,
    call: Call<'s>,
    pick: fn(&LanguageIdentifier) -> Option<String>,
) -> Result<Value<'s>> {
    let tag = this_tag(cx, call)?;
    optional_string(cx, pick(&tag.id))
}

fn get_keyword<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let value = keyword(&this_tag(cx, call)?, KEYWORDS[usize::from(call.variant(cx))].1);
    optional_string(cx, value)
}

fn expand<'s, T>(
    cx: &mut Scope<'s>,
    call: Call<'s>,
    change: fn(&LocaleExpander, &mut LanguageIdentifier) -> T,
) -> Result<Value<'s>> {
    let mut tag = this_tag(cx, call)?;
    if tag.id.language.is_unknown() && tag.id.script.is_none() && tag.id.region.is_none() {
        // ICU4X has no likely subtags for the root, whose language CLDR takes to be English.
        tag.id.language = icu_locale::subtags::language!("en");
    }
    change(&LocaleExpander::new_extended(), &mut tag.id);
    let prototype = cx.intrinsic(Intrinsic::LocalePrototype)?;
    create(cx, prototype, &tag)
}

/// The locale that has the customs of a tag's region, which its keywords can give too.
fn of_region(tag: &Locale) -> LanguageIdentifier {
    let in_keyword = |key| keyword(tag, key)?.get(..2)?.parse().ok();
    let Some(region) = in_keyword("rg").or_else(|| in_keyword("sd").filter(|_| tag.id.region.is_none()))
    else {
        return tag.id.clone();
    };
    let mut id = LanguageIdentifier::UNKNOWN;
    id.region = Some(region);
    LocaleExpander::new_extended().maximize(&mut id);
    id
}

/// The tag's own keyword, or else what its locale prefers.
fn preferences<'s>(
    cx: &mut Scope<'s>,
    call: Call<'s>,
    key: &str,
    of_locale: fn(&Locale) -> Vec<&'static str>,
) -> Result<Value<'s>> {
    let tag = this_tag(cx, call)?;
    match keyword(&tag, key) {
        Some(value) => array_of(cx, [value]),
        None => array_of(cx, of_locale(&tag)),
    }
}

fn get_text_info<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let direction = LocaleDirectionality::new_extended().get(&this_tag(cx, call)?.id);
    let name = direction.map(|direction| if direction == Direction::RightToLeft { "rtl" } else { "ltr" });
    let name = optional_string(cx, name.map(String::from))?;
    let info = Object::plain(cx)?;
    info.create(cx, "direction", name)?;
    Ok(info.into())
}

fn get_time_zones<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let Some(region) = this_tag(cx, call)?.id.region else { return Ok(Value::UNDEFINED) };
    cx.charge(2000)?;
    // A zone's short identifier starts with its country's code, but for a few.
    let is_in_region = |id: &str| match id {
        "jeruslm" => region.as_str() == "IL",
        "gaza" | "hebron" => region.as_str() == "PS",
        _ => id.len() > 3 && !id.starts_with("utc") && id[..2].eq_ignore_ascii_case(region.as_str()),
    };
    let zones = IanaParserExtended::new().iter().filter(|zone| is_in_region(zone.time_zone.0.as_str()));
    let mut names: Vec<_> = zones.map(|zone| zone.canonical).collect();
    names.sort_unstable();
    array_of(cx, names)
}

fn get_week_info<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let tag = this_tag(cx, call)?;
    let Ok(week) = WeekInformation::try_new((&tag).into()) else {
        return Err(range_error!(cx, "this build has no data for weeks"));
    };
    let mut days: Vec<_> = week.weekend().map(|day| day as i32).collect();
    days.sort_unstable();
    let days: Vec<_> = days.into_iter().map(Value::int).collect();
    let weekend = Object::array_from(cx, &days)?;
    let info = Object::plain(cx)?;
    info.create(cx, "firstDay", Value::int(week.first_weekday as i32))?;
    info.create(cx, "weekend", weekend)?;
    Ok(info.into())
}
