//! The methods that take a pattern. An object with the right symbol's method does the work itself.

use core::ops::Range;

use ferrite_js_vm::{
    Call, Chars, Class, FlatString, JsString, Object, Result, Scope, Value, WellKnown, type_error,
};

use super::coercible_this;
use super::search::find;
use super::substitution::{Matched, Replacer};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Occurrences {
    First,
    All,
}

/// IsRegExp.
#[inline]
pub fn is_regexp(cx: &mut Scope<'_>, value: Value<'_>) -> Result<bool> {
    let Some(object) = value.as_object() else { return Ok(false) };
    let matcher = object.get(cx, WellKnown::Match)?;
    Ok(if matcher.is_undefined() { object.is(cx, Class::RegExp) } else { matcher.to_boolean(cx) })
}

/// The `limit` argument of the `split` methods.
pub fn split_limit(cx: &mut Scope<'_>, limit: Value<'_>) -> Result<u32> {
    if limit.is_undefined() { Ok(u32::MAX) } else { limit.to_uint32(cx) }
}

/// Appends a part of `string` to an array that no script has seen.
pub fn push_substring(
    cx: &mut Scope<'_>,
    array: Object<'_>,
    string: FlatString<'_>,
    range: Range<u32>,
) -> Result<()> {
    let cx = &mut cx.turn()?;
    let part = string.substring(cx, range)?;
    array.push_dense(cx, part)
}

/// Calls the pattern's method for `symbol`, if the pattern is an object that has one.
#[cfg_attr(not(feature = "compact"), inline(always))]
fn delegate<'s>(
    cx: &mut Scope<'s>,
    pattern: Value<'s>,
    symbol: WellKnown,
    arguments: &[Value<'s>],
) -> Result<Option<Value<'s>>> {
    if !pattern.is_object() {
        return Ok(None);
    }
    #[cfg(feature = "regexp")]
    if let Some(result) = crate::regexp::call_unpatched(cx, pattern, symbol, arguments) {
        return result.map(Some);
    }
    pattern.get_method(cx, symbol)?.map(|method| method.call(cx, pattern, arguments)).transpose()
}

fn require_global_if_regexp(cx: &mut Scope<'_>, pattern: Value<'_>, method: &str) -> Result<()> {
    if is_regexp(cx, pattern)? {
        let flags = pattern.get(cx, "flags")?;
        let flags = if flags.is_nullish() { JsString::empty().into() } else { flags }.to_flat_string(cx)?;
        if find(cx, flags.chars(cx), Chars::Latin1(b"g"), 0)?.is_none() {
            return Err(type_error!(cx, "'{method}' needs a regular expression with the g flag"));
        }
    }
    Ok(())
}

/// `match`, `matchAll` and `search`, which make a regular expression of any other pattern.
pub(super) fn match_or_search<'s>(
    cx: &mut Scope<'s>,
    call: Call<'s>,
    symbol: WellKnown,
) -> Result<Value<'s>> {
    let (this, pattern) = (coercible_this(cx, call)?, call.arg(0));
    if symbol == WellKnown::MatchAll {
        require_global_if_regexp(cx, pattern, "matchAll")?;
    }
    if let Some(result) = delegate(cx, pattern, symbol, &[this])? {
        return Ok(result);
    }
    let string = this.to_string(cx)?;
    let flags = if symbol == WellKnown::MatchAll { cx.string("g")? } else { Value::UNDEFINED };
    create_regexp(cx, pattern, flags)?.invoke(cx, symbol, &[string.into()])
}

#[cfg(feature = "regexp")]
use crate::regexp::create as create_regexp;

#[cfg(not(feature = "regexp"))]
fn create_regexp<'s>(cx: &mut Scope<'s>, _: Value<'_>, _: Value<'_>) -> Result<Value<'s>> {
    Err(type_error!(cx, "RegExp is not included in this build"))
}

struct Occurrence<'a> {
    needle: FlatString<'a>,
    span: Range<u32>,
}

impl Matched for Occurrence<'_> {
    fn span(&self) -> Range<u32> {
        self.span.clone()
    }

    fn group<'s>(&self, cx: &mut Scope<'s>, _: u32) -> Result<Value<'s>> {
        Ok(cx.root(Value::from(self.needle)))
    }
}

pub(super) fn replace<'s>(cx: &mut Scope<'s>, call: Call<'s>, occurrences: Occurrences) -> Result<Value<'s>> {
    let (this, pattern) = (coercible_this(cx, call)?, call.arg(0));
    if occurrences == Occurrences::All {
        require_global_if_regexp(cx, pattern, "replaceAll")?;
    }
    if let Some(result) = delegate(cx, pattern, WellKnown::Replace, &[this, call.arg(1)])? {
        return Ok(result);
    }
    let (string, needle) = (this.to_flat_string(cx)?, pattern.to_flat_string(cx)?);
    let (mut replacer, needle_len, mut from) = (Replacer::new(cx, string, call.arg(1))?, needle.len(cx), 0);
    while let Some(start) = find(cx, string.chars(cx), needle.chars(cx), from)? {
        replacer.replace(&mut cx.turn()?, &Occurrence { needle, span: start..start + needle_len })?;
        if occurrences == Occurrences::First {
            break;
        }
        from = start + needle_len.max(1);
    }
    replacer.finish(cx)
}

pub(super) fn split<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let (this, pattern) = (coercible_this(cx, call)?, call.arg(0));
    if let Some(result) = delegate(cx, pattern, WellKnown::Split, &[this, call.arg(1)])? {
        return Ok(result);
    }
    let (string, limit) = (this.to_flat_string(cx)?, split_limit(cx, call.arg(1))?);
    let (separator, len) = (pattern.to_flat_string(cx)?, string.len(cx));
    if separator.is_empty(cx) {
        let units = Object::new_array(cx, len.min(limit))?;
        (0..len.min(limit)).try_for_each(|index| push_substring(cx, units, string, index..index + 1))?;
        return Ok(units.into());
    }
    let (parts, mut start) = (Object::new_array(cx, 0)?, 0);
    while parts.dense_len(cx) < limit {
        let end = if pattern.is_undefined() {
            None
        } else {
            find(cx, string.chars(cx), separator.chars(cx), start)?
        };
        push_substring(cx, parts, string, start..end.unwrap_or(len))?;
        let Some(end) = end else { break };
        start = end + separator.len(cx);
    }
    Ok(parts.into())
}
