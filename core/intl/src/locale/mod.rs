//! Language tags, and the choice of a locale from those that a script asks for.

pub mod object;

use alloc::string::{String, ToString};
use alloc::vec::Vec;

use ferrite_js_vm::{Call, Intrinsic, Result, Scope, Value, Vm, range_error, type_error};
use icu_datetime::provider::Baked;
use icu_datetime::provider::names::DatetimeNamesMonthGregorianV1;
use icu_locale::extensions::unicode::Key;
use icu_locale::{LanguageIdentifier, Locale, LocaleCanonicalizer, langid};

use crate::data;
use crate::options::{Options, short_text};
use crate::parts::array_of;
use crate::resolved::Resolved;
use crate::service::{Request, STATE, as_kind, check_room};

/// The most different locales in one list.
const MAX_REQUESTED: usize = 1000;
const PARSE_FUEL: u32 = 50;

/// The deprecated values of keywords, which ICU4X leaves as they are: the key, the alias and the value.
const KEYWORD_ALIASES: &[(&str, &str, &str)] = &[
    ("ca", "ethiopic-amete-alem", "ethioaa"),
    ("ca", "islamicc", "islamic-civil"),
    ("kb", "yes", "true"),
    ("kc", "yes", "true"),
    ("kh", "yes", "true"),
    ("kk", "yes", "true"),
    ("kn", "yes", "true"),
    ("ks", "primary", "level1"),
    ("ks", "tertiary", "level3"),
    ("ms", "imperial", "uksystem"),
];

pub fn canonical_keyword<'a>(key: &str, value: &'a str) -> &'a str {
    KEYWORD_ALIASES.iter().find(|alias| (alias.0, alias.1) == (key, value)).map_or(value, |alias| alias.2)
}

/// The value of a key of the `-u-` extension. It is empty for `true`.
pub fn keyword(tag: &Locale, key: &str) -> Option<String> {
    tag.extensions.unicode.keywords.get(&key.parse().ok()?).map(ToString::to_string)
}

/// The key and the value are well formed.
pub fn set_keyword(tag: &mut Locale, key: &str, value: &str) {
    if let (Ok(parsed_key), Ok(value)) = (key.parse::<Key>(), canonical_keyword(key, value).parse()) {
        tag.extensions.unicode.keywords.set(parsed_key, value);
    }
}

pub fn canonicalize(tag: &mut Locale) {
    LocaleCanonicalizer::new_extended().canonicalize(tag);
    if tag.extensions.unicode.keywords.is_empty() {
        return;
    }
    for (key, alias, value) in KEYWORD_ALIASES {
        if keyword(tag, key).is_some_and(|given| given == *alias) {
            set_keyword(tag, key, value);
        }
    }
}

/// A tag, or the tag of an `Intl.Locale`, in its canonical form.
pub fn to_tag(cx: &mut Scope<'_>, value: Value<'_>) -> Result<Locale> {
    if !value.is_object() && value.as_string().is_none() {
        return Err(type_error!(cx, "{} is not a language tag", value.show(cx)));
    }
    let value =
        as_kind(cx, value, Intrinsic::LocalePrototype).map_or(value, |object| object.internal(cx, STATE));
    let text = short_text(cx, value)?;
    cx.charge(PARSE_FUEL)?;
    check_room(cx)?;
    let mut tag = text.parse().map_err(|_| range_error!(cx, "\"{text}\" is not a valid language tag"))?;
    canonicalize(&mut tag);
    Ok(tag)
}

/// CanonicalizeLocaleList.
pub fn requested(cx: &mut Scope<'_>, locales: Value<'_>) -> Result<Vec<Locale>> {
    let mut tags = Vec::new();
    if locales.as_string().is_some() || as_kind(cx, locales, Intrinsic::LocalePrototype).is_some() {
        tags.push(to_tag(cx, locales)?);
    } else if !locales.is_undefined() {
        let list = locales.to_object(cx)?;
        for index in 0..list.length_of_array_like(cx)? {
            let cx = &mut cx.turn()?;
            if !list.has_property(cx, index)? {
                continue;
            }
            let element = list.get(cx, index)?;
            let tag = to_tag(cx, element)?;
            cx.charge(tags.len() as u32)?;
            if tags.contains(&tag) {
                continue;
            }
            if tags.len() == MAX_REQUESTED {
                return Err(range_error!(cx, "Intl takes no list of over {MAX_REQUESTED} locales"));
            }
            cx.or_out_of_memory(ferrite_js_vm::global_heap::push(&mut tags, tag))?;
        }
    }
    Ok(tags)
}

pub fn get_canonical_locales<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let tags = requested(cx, call.arg(0))?;
    array_of(cx, tags.iter().map(ToString::to_string))
}

/// The part of a locale that the data knows, if it knows the language. Every language that it knows has its
/// own names for months.
pub fn best_available(requested: &LanguageIdentifier) -> Option<LanguageIdentifier> {
    let has_data = |id: &LanguageIdentifier| {
        let months = data::respond::<DatetimeNamesMonthGregorianV1>(&Baked, "5", &id.into());
        !id.language.is_unknown() && months.is_some_and(|months| !data::is_from_root(&months))
    };
    let region =
        requested.region.filter(|region| !region.as_str().starts_with('X') || region.as_str() == "XK");
    let candidates = [(requested.language, requested.script, region), (requested.language, None, None)];
    candidates.into_iter().map(LanguageIdentifier::from).find(has_data)
}

/// DefaultLocale. An image does not record the host's, so a rehearsal has none.
pub fn default(vm: &Vm) -> LanguageIdentifier {
    let from_host = || {
        let mut tag = vm.host.locale()?.parse().ok()?;
        canonicalize(&mut tag);
        best_available(&tag.id)
    };
    if vm.is_rehearsing() { None } else { from_host() }.unwrap_or(langid!("en-US"))
}

/// ResolveLocale, a keyword at a time.
pub struct Negotiation {
    /// The locale, with the keywords of the request that have been taken.
    pub tag: Locale,
    request: Option<Locale>,
}

impl Negotiation {
    pub fn new(vm: &Vm, requested: Vec<Locale>) -> Self {
        let found =
            requested.into_iter().find_map(|request| Some((best_available(&request.id)?, Some(request))));
        let (id, request) = found.unwrap_or_else(|| (default(vm), None));
        Self { tag: id.into(), request }
    }

    /// The option if it is supported, or else the request's keyword if that is. The keyword stays in the tag
    /// unless the option overrides it.
    pub fn keyword(
        &mut self,
        key: &str,
        option: Option<&str>,
        is_supported: impl Fn(&str) -> bool,
    ) -> Option<String> {
        let option =
            option.map(|option| canonical_keyword(key, option)).filter(|option| is_supported(option));
        let in_tag = self.request.as_ref().and_then(|request| keyword(request, key));
        let in_tag = in_tag.map(|value| if value.is_empty() { "true".into() } else { value });
        match in_tag.filter(|value| is_supported(value)) {
            Some(value) if option.is_none_or(|option| option == value) => {
                set_keyword(&mut self.tag, key, &value);
                Some(value)
            }
            _ => option.map(String::from),
        }
    }
}

/// The first steps of every constructor that has no keywords.
pub fn resolve_plain<'s>(cx: &mut Scope<'s>, request: Request<'_>) -> Result<(Options<'s>, Resolved)> {
    let requested = requested(cx, request.locales)?;
    let options = Options::strict(cx, request.options)?;
    options.check_locale_matcher(cx)?;
    let mut resolved = Resolved::default();
    resolved.push_text("locale", Negotiation::new(cx, requested).tag);
    Ok((options, resolved))
}
