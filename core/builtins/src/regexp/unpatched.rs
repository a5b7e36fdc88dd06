//! The symbols' methods for an unpatched regular expression. They make no result arrays, and write
//! `lastIndex` only where a script could see it.

use ferrite_js_regexp::{Flags, Landmark, Program};
use ferrite_js_vm::{FlatString, JsString, Object, Result, Scope, Value};

use super::instance::{RegExp, Wanted};
use super::legacy;
use super::matcher::Matcher;
use super::pattern::{Pattern, text};
use crate::string::patterns::push_substring;
use crate::string::substitution::{Matched, Replacer};

/// Calls `visit` for every match of a global regular expression. Unless that runs scripts, only the last match
/// can be seen afterwards.
#[inline]
fn for_each_match(
    cx: &mut Scope<'_>,
    regexp: RegExp<'_>,
    input: FlatString<'_>,
    runs_scripts: bool,
    mut visit: impl FnMut(&mut Scope<'_>, &Matcher<'_>) -> Result<()>,
) -> Result<()> {
    regexp.set_last_index(cx, 0)?;
    Matcher::with(cx, regexp.pattern(cx), input, |cx, matcher| {
        let mut start = 0;
        matcher.prepare_for_many(cx);
        while matcher.find_quietly(cx, start)? {
            if runs_scripts {
                matcher.publish(cx)?;
            }
            visit(&mut cx.turn()?, matcher)?;
            start = matcher.next_start(cx);
        }
        if start > 0 && !runs_scripts { matcher.publish(cx) } else { Ok(()) }
    })
}

#[inline]
pub(super) fn match_<'s>(cx: &mut Scope<'s>, regexp: RegExp<'_>, input: FlatString<'_>) -> Result<Value<'s>> {
    if !regexp.flags(cx).contains(Flags::GLOBAL) {
        return regexp.exec(cx, input, Wanted::Array);
    }
    match_globally(cx, regexp, input)
}

/// With a longer input the matches are found one by one, since that can be interrupted.
const LONGEST_COUNTED: u32 = 1 << 20;

#[inline(never)]
fn match_globally<'s>(cx: &mut Scope<'s>, regexp: RegExp<'_>, input: FlatString<'_>) -> Result<Value<'s>> {
    let (matches, pattern) = (Object::new_array(cx, 0)?, regexp.pattern(cx));
    let program = pattern.program(cx)?;
    if let Some(unit) = Program::new(program.as_slice(cx))
        .sole_unit()
        .filter(|_| !ferrite_js_vm::IS_COMPACT && input.len(cx) <= LONGEST_COUNTED)
    {
        // This is how scripts count lines.
        regexp.set_last_index(cx, 0)?;
        cx.charge_bulk(input.len(cx) as usize)?;
        let chars = input.chars(cx);
        let count = Landmark { unit, distance: 0 }.count(text(chars)) as u32;
        if count == 0 {
            return Ok(Value::NULL);
        }
        let last = (0..chars.len()).rfind(|&index| chars.get(index) == Some(unit)).unwrap_or(0);
        legacy::remember(cx, pattern, input, last as u32)?;
        let each = JsString::from_unit(cx, unit)?;
        matches.reserve_elements(cx, count)?;
        matches.extend_dense(cx, core::iter::repeat_n(each.into(), count as usize));
        return Ok(matches.into());
    }
    for_each_match(cx, regexp, input, false, |cx, matcher| matcher.push_groups(cx, matches, 0..1))?;
    Ok(if matches.dense_len(cx) == 0 { Value::NULL } else { matches.into() })
}

pub(super) fn search<'s>(cx: &mut Scope<'s>, regexp: RegExp<'_>, input: FlatString<'_>) -> Result<Value<'s>> {
    Matcher::with(cx, regexp.pattern(cx), input, |cx, matcher| {
        Ok(if matcher.find(cx, 0)? { matcher.span().start.into() } else { Value::int(-1) })
    })
}

/// The specification finds every match before it calls a replacing function. Taking turns gives the
/// same result, because the matcher holds on to a pattern and an input that cannot change.
pub(super) fn replace(
    cx: &mut Scope<'_>,
    regexp: RegExp<'_>,
    input: FlatString<'_>,
    replacer: &mut Replacer<'_>,
) -> Result<()> {
    if regexp.flags(cx).contains(Flags::GLOBAL) {
        return for_each_match(cx, regexp, input, replacer.runs_scripts(), |cx, matcher| {
            replacer.replace(cx, matcher)
        });
    }
    let last_index = regexp.last_index(cx)?;
    Matcher::with(cx, regexp.pattern(cx), input, |cx, matcher| {
        if regexp.match_once(cx, matcher, last_index)? { replacer.replace(cx, matcher) } else { Ok(()) }
    })
}

/// One search stands for the specification's sticky attempts at each position in turn.
pub(super) fn split<'s>(
    cx: &mut Scope<'s>,
    regexp: RegExp<'_>,
    input: FlatString<'_>,
    limit: u32,
) -> Result<Object<'s>> {
    let (mut pattern, flags) = (regexp.pattern(cx), regexp.flags(cx));
    if flags.contains(Flags::STICKY) {
        let source = pattern.source(cx)?;
        pattern = Pattern::new(cx, source.string(), flags - Flags::STICKY)?;
    }
    Matcher::with(cx, pattern, input, |cx, matcher| split_at_matches(cx, matcher, limit))
}

fn split_at_matches<'s>(cx: &mut Scope<'s>, matcher: &mut Matcher<'_>, limit: u32) -> Result<Object<'s>> {
    let (parts, input, len) = (Object::new_array(cx, 0)?, matcher.input, matcher.input.len(cx));
    if limit == 0 || (len == 0 && matcher.find(cx, 0)?) {
        return Ok(parts);
    }
    let (mut part_start, mut position) = (0, 0);
    matcher.prepare_for_many(cx);
    while position < len
        && parts.dense_len(cx) < limit
        && matcher.find(cx, position)?
        && matcher.span().start < len
    {
        let separator = matcher.span();
        // An empty separator where a part starts does not count, so the search may skip that place.
        position = matcher.next_start(cx);
        if separator.end != part_start {
            push_substring(cx, parts, input, part_start..separator.start)?;
            let room = limit - parts.dense_len(cx);
            matcher.push_groups(cx, parts, 1..matcher.group_count().min(room + 1))?;
            part_start = separator.end;
        }
    }
    if parts.dense_len(cx) < limit {
        push_substring(cx, parts, input, part_start..len)?;
    }
    Ok(parts)
}
