//! [`Intl.DisplayNames`](https://tc39.es/ecma402/#intl-displaynames-objects). ICU4X's data has no names for
//! calendars or for the fields of a date, so those are known in English alone.

use alloc::string::String;

use ferrite_js_vm::library::{ObjectSpec, intrinsic, method, to_string_tag};
use ferrite_js_vm::{Call, Intrinsic, Result, Scope, Value, range_error, type_error};
use icu_experimental::dimension::provider::currency::displayname::CurrencyDisplaynameV1;
use icu_experimental::displaynames::multi::{
    LanguageDisplayNames, LocaleDisplayNamesFormatter, RegionDisplayNames, ScriptDisplayNames,
};
use icu_experimental::displaynames::{DisplayNamesOptions, LanguageDisplay, Style};
use icu_experimental::provider::Baked;
use icu_locale::subtags::{Region, Script};
use icu_locale::{DataLocale, LanguageIdentifier, Locale};
use icu_provider::{DataError, DataMarker, DataPayload, DataProvider, DataRequest, DataResponse};

use crate::number::is_currency_code;
use crate::options::{WIDTHS, is_keyword_value, short_text};
use crate::resolved::Resolved;
use crate::service::{self, Request, Service};
use crate::{data, locale};

const CALENDARS: &[(&str, &str)] = &[
    ("buddhist", "Buddhist Calendar"),
    ("chinese", "Chinese Calendar"),
    ("coptic", "Coptic Calendar"),
    ("dangi", "Dangi Calendar"),
    ("ethioaa", "Ethiopic Amete Alem Calendar"),
    ("ethiopic", "Ethiopic Calendar"),
    ("gregory", "Gregorian Calendar"),
    ("hebrew", "Hebrew Calendar"),
    ("indian", "Indian National Calendar"),
    ("islamic-civil", "Hijri Calendar (tabular, civil epoch)"),
    ("islamic-tbla", "Hijri Calendar (tabular, astronomical epoch)"),
    ("islamic-umalqura", "Hijri Calendar (Umm al-Qura)"),
    ("iso8601", "ISO-8601 Calendar"),
    ("japanese", "Japanese Calendar"),
    ("persian", "Persian Calendar"),
    ("roc", "Minguo Calendar"),
];

const FIELDS: &[(&str, &str)] = &[
    ("era", "era"),
    ("year", "year"),
    ("quarter", "quarter"),
    ("month", "month"),
    ("weekOfYear", "week"),
    ("weekday", "day of the week"),
    ("day", "day"),
    ("dayPeriod", "AM/PM"),
    ("hour", "hour"),
    ("minute", "minute"),
    ("second", "second"),
    ("timeZoneName", "time zone"),
];

pub static CONSTRUCTOR: ObjectSpec = service::constructor!(DisplayNames, 2, construct);

pub static PROTOTYPE: ObjectSpec = ObjectSpec::plain(&[
    intrinsic("constructor", Intrinsic::DisplayNames),
    method("resolvedOptions", 0, service::resolved_options::<DisplayNames>),
    method("of", 1, of),
    to_string_tag("Intl.DisplayNames"),
]);

/// The compiled data, with no names for a locale that has none of some kind. ICU4X would refuse the locale.
struct OrEmpty;

impl<M: DataMarker<DataStruct: Default>> DataProvider<M> for OrEmpty
where
    Baked: DataProvider<M>,
{
    fn load(&self, request: DataRequest<'_>) -> core::result::Result<DataResponse<M>, DataError> {
        let empty = || DataResponse {
            metadata: Default::default(),
            payload: DataPayload::from_owned(Default::default()),
        };
        Ok(data::respond(&Baked, "", request.id.locale).unwrap_or_else(empty))
    }
}

enum Names {
    Language(alloc::boxed::Box<(LanguageDisplayNames, LocaleDisplayNamesFormatter)>),
    Region(RegionDisplayNames),
    Script(ScriptDisplayNames),
    Currency,
    Calendar,
    Field,
}

struct DisplayNames {
    names: Names,
    locale: DataLocale,
    falls_back_to_code: bool,
}

impl Service for DisplayNames {
    const NAME: &str = "DisplayNames";
    const PROTOTYPE: Intrinsic = Intrinsic::DisplayNamesPrototype;

    fn resolve(cx: &mut Scope<'_>, request: Request<'_>) -> Result<Resolved> {
        let (options, mut resolved) = locale::resolve_plain(cx, request)?;
        resolved.push_text("style", options.choice(cx, "style", WIDTHS)?);
        let kinds = &["language", "region", "script", "currency", "calendar", "dateTimeField"];
        let Some(kind) = options.word(cx, "type", kinds)? else {
            return Err(type_error!(cx, "the option type is required"));
        };
        resolved.push_text("type", kind);
        resolved.push_text("fallback", options.choice(cx, "fallback", &["code", "none"])?);
        let language_display = options.choice(cx, "languageDisplay", &["dialect", "standard"])?;
        resolved.push_optional("languageDisplay", (kind == "language").then_some(language_display));
        Ok(resolved)
    }

    fn build(resolved: &Resolved) -> Option<Self> {
        let preferences = (&resolved.locale()?).into();
        let mut options = DisplayNamesOptions::default();
        options.style = (!resolved.is("style", "long")).then_some(Style::Short);
        if resolved.is("languageDisplay", "standard") {
            options.language_display = LanguageDisplay::Standard;
        }
        let names = match resolved.get("type")? {
            "language" => {
                let languages =
                    LanguageDisplayNames::try_new_unstable(&OrEmpty, preferences, options).ok()?;
                Names::Language(
                    (
                        languages,
                        LocaleDisplayNamesFormatter::try_new_unstable(&OrEmpty, preferences, options).ok()?,
                    )
                        .into(),
                )
            }
            "region" => {
                Names::Region(RegionDisplayNames::try_new_unstable(&OrEmpty, preferences, options).ok()?)
            }
            "script" => {
                Names::Script(ScriptDisplayNames::try_new_unstable(&OrEmpty, preferences, options).ok()?)
            }
            "currency" => Names::Currency,
            "calendar" => Names::Calendar,
            _ => Names::Field,
        };
        Some(Self {
            names,
            locale: resolved.data_locale()?,
            falls_back_to_code: resolved.is("fallback", "code"),
        })
    }
}

pub fn currency_name(code: &str, locale: &DataLocale) -> Option<String> {
    data::load::<CurrencyDisplaynameV1>(&Baked, code, locale).map(|name| String::from(&**name.get()))
}

impl DisplayNames {
    /// The canonical code and its name, or `None` if the code is not well formed.
    fn look_up(&self, code: &str) -> Option<(String, Option<String>)> {
        let in_english = |table: &[(&str, &str)], code: &str| {
            let entry =
                table.iter().find(|(known, _)| *known == code && self.locale.language.as_str() == "en");
            entry.map(|&(_, name)| name.into())
        };
        Some(match &self.names {
            Names::Language(names) => {
                let mut tag = Locale::from(code.parse::<LanguageIdentifier>().ok()?);
                locale::canonicalize(&mut tag);
                let (languages, locales) = &**names;
                (tag.to_string(), languages.of(tag.id.language).map(|_| locales.of(&tag).into()))
            }
            Names::Region(names) => {
                let region: Region = code.parse().ok()?;
                (region.to_string(), names.of(region).map(String::from))
            }
            Names::Script(names) => {
                let script: Script = code.parse().ok()?;
                (script.to_string(), names.of(script).map(String::from))
            }
            Names::Currency => {
                let code = is_currency_code(code).then(|| code.to_ascii_uppercase())?;
                (code.clone(), currency_name(&code, &self.locale))
            }
            Names::Calendar => {
                let code = is_keyword_value(code).then(|| code.to_ascii_lowercase())?;
                (code.clone(), in_english(CALENDARS, &code))
            }
            Names::Field => {
                (FIELDS.iter().find(|(known, _)| *known == code)?.0.into(), in_english(FIELDS, code))
            }
        })
    }
}

fn of<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let this = service::formatter_of::<DisplayNames>(cx, call.this())?;
    let code = short_text(cx, call.arg(0))?;
    cx.charge(50)?;
    match this.look_up(&code) {
        None => Err(range_error!(cx, "\"{code}\" is not a valid code")),
        Some((_, Some(name))) => cx.string(&name),
        Some((code, None)) if this.falls_back_to_code => cx.string(&code),
        Some(_) => Ok(Value::UNDEFINED),
    }
}
