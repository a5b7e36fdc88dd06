//! Reads objects of options. Scripts can see the order of the reads.

use alloc::string::String;
use core::ops::RangeInclusive;

use ferrite_js_vm::{Object, Result, Scope, Value, range_error, type_error};

/// The longest option, language tag or code.
const MAX_TEXT_LEN: u32 = 1024;

pub const WIDTHS: &[&str] = &["long", "short", "narrow"];

/// ToString, for a text that has no reason to be long.
pub fn short_text(cx: &mut Scope<'_>, value: Value<'_>) -> Result<String> {
    let string = value.to_string(cx)?;
    if string.len(cx) > MAX_TEXT_LEN {
        return Err(range_error!(cx, "Intl takes no name or option of over {MAX_TEXT_LEN} characters"));
    }
    let string = string.flatten(cx)?;
    cx.charge(string.len(cx))?;
    cx.or_out_of_memory(string.chars(cx).to_utf8())
}

/// The one of `words` that a value converts to.
pub fn to_word(
    cx: &mut Scope<'_>,
    value: Value<'_>,
    name: &str,
    words: &[&'static str],
) -> Result<&'static str> {
    let string = value.to_flat_string(cx)?;
    let word = words.iter().find(|word| string.chars(cx).is(word));
    word.copied().ok_or_else(|| range_error!(cx, "{} is not a valid {name}", Value::from(string).show(cx)))
}

/// DefaultNumberOption, without the default.
pub fn to_bounded(
    cx: &mut Scope<'_>,
    value: Option<Value<'_>>,
    name: &str,
    bounds: RangeInclusive<i16>,
) -> Result<Option<i16>> {
    let Some(value) = value else { return Ok(None) };
    let number = value.to_number(cx)?;
    let (least, most) = bounds.into_inner();
    if !(f64::from(least)..=f64::from(most)).contains(&number) {
        return Err(range_error!(cx, "{name} must be from {least} to {most}"));
    }
    Ok(Some(number as i16))
}

/// Whether a text could be the value of a key in a tag's `-u-` extension.
pub fn is_keyword_value(text: &str) -> bool {
    text.split('-')
        .all(|part| (3..=8).contains(&part.len()) && part.bytes().all(|byte| byte.is_ascii_alphanumeric()))
}

#[derive(Clone, Copy)]
pub struct Options<'a>(Option<Object<'a>>);

impl<'a> Options<'a> {
    /// GetOptionsObject.
    pub fn strict(cx: &mut Scope<'a>, value: Value<'_>) -> Result<Self> {
        if !value.is_undefined() && !value.is_object() {
            return Err(type_error!(cx, "{} is not an object of options", value.show(cx)));
        }
        Self::coerced(cx, value)
    }

    /// CoerceOptionsToObject, which the older constructors use.
    pub fn coerced(cx: &mut Scope<'a>, value: Value<'_>) -> Result<Self> {
        Ok(Self(if value.is_undefined() { None } else { Some(value.to_object(cx)?) }))
    }

    pub fn value<'s>(self, cx: &mut Scope<'s>, name: &str) -> Result<Option<Value<'s>>> {
        let Some(object) = self.0 else { return Ok(None) };
        Ok(Some(object.get(cx, name)?).filter(|value| !value.is_undefined()))
    }

    pub fn text(self, cx: &mut Scope<'_>, name: &str) -> Result<Option<String>> {
        let cx = &mut cx.nested();
        self.value(cx, name)?.map(|value| short_text(cx, value)).transpose()
    }

    pub fn word(
        self,
        cx: &mut Scope<'_>,
        name: &str,
        words: &[&'static str],
    ) -> Result<Option<&'static str>> {
        let cx = &mut cx.nested();
        self.value(cx, name)?.map(|value| to_word(cx, value, name, words)).transpose()
    }

    /// The first word is the default.
    pub fn choice(self, cx: &mut Scope<'_>, name: &str, words: &[&'static str]) -> Result<&'static str> {
        Ok(self.word(cx, name, words)?.unwrap_or(words[0]))
    }

    pub fn flag(self, cx: &mut Scope<'_>, name: &str) -> Result<Option<bool>> {
        Ok(self.value(cx, name)?.map(|value| value.to_boolean(cx)))
    }

    pub fn number(self, cx: &mut Scope<'_>, name: &str, bounds: RangeInclusive<i16>) -> Result<Option<i16>> {
        let value = self.value(cx, name)?;
        to_bounded(cx, value, name, bounds)
    }

    /// An option that a tag can give too, such as `calendar`. It comes back in lower case.
    pub fn keyword(self, cx: &mut Scope<'_>, name: &str) -> Result<Option<String>> {
        match self.text(cx, name)? {
            Some(text) if !is_keyword_value(&text) => {
                Err(range_error!(cx, "\"{text}\" is not a valid {name}"))
            }
            text => Ok(text.map(|text| text.to_ascii_lowercase())),
        }
    }

    /// Both matchers are the same here, so the option is only checked.
    pub fn check_locale_matcher(self, cx: &mut Scope<'_>) -> Result<()> {
        self.word(cx, "localeMatcher", &["best fit", "lookup"]).map(drop)
    }
}
