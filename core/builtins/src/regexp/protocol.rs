//! The symbols' methods on any object, step by step as the specification has them. Each hands over
//! to [`unpatched`] at the first step after which no script could tell.

use core::ops::Range;

use ferrite_js_regexp::Flags;
use ferrite_js_vm::{
    Chars, FlatString, Intrinsic, JsString, Object, Result, Scope, Value, Vector, Vm, WellKnown, names,
    type_error,
};

use super::instance::{RegExp, Wanted};
use super::matcher::advance;
use super::{iterator, unpatched};
use crate::string::patterns::{push_substring, split_limit};
use crate::string::search::find;
use crate::string::substitution::{Matched, Replacer};

/// Calls the built-in method for `symbol` on `object`.
pub(super) fn run<'s>(
    cx: &mut Scope<'s>,
    object: Object<'s>,
    symbol: WellKnown,
    arguments: &[Value<'s>],
) -> Result<Value<'s>> {
    let argument = |index: usize| arguments.get(index).copied().unwrap_or(Value::UNDEFINED);
    let input = argument(0).to_flat_string(cx)?;
    match symbol {
        WellKnown::Match => match_(cx, object, input),
        WellKnown::MatchAll => match_all(cx, object, input),
        WellKnown::Replace => replace(cx, object, input, argument(1)),
        WellKnown::Search => search(cx, object, input),
        _ => split(cx, object, input, argument(1)).map(Value::from),
    }
}

/// RegExpExec: an object, or null if there is no match.
pub(super) fn exec<'s>(
    cx: &mut Scope<'s>,
    object: Object<'_>,
    input: FlatString<'_>,
    wanted: Wanted,
) -> Result<Value<'s>> {
    if let Some(regexp) = RegExp::unpatched(cx, object) {
        return regexp.exec(cx, input, wanted);
    }
    let method = object.get(cx, names::EXEC)?;
    if !method.is_callable(cx) {
        let regexp =
            RegExp::of(cx, object.into()).ok_or_else(|| type_error!(cx, "'exec' is not a function"))?;
        return regexp.exec(cx, input, wanted);
    }
    match method.call(cx, object.into(), &[input.into()])? {
        result if result.is_object() || result.is_null() => Ok(result),
        result => Err(type_error!(cx, "'exec' must return an object or null, not {}", result.show(cx))),
    }
}

/// The `flags` property, and those of its flags that steer the steps here.
fn read_flags<'s>(cx: &mut Scope<'s>, object: Object<'_>) -> Result<(JsString<'s>, Flags)> {
    let (letters, mut flags) = (object.get(cx, "flags")?.to_flat_string(cx)?, Flags::empty());
    let relevant = Flags::GLOBAL | Flags::UNICODE | Flags::UNICODE_SETS | Flags::STICKY;
    for (flag, letter) in relevant.iter().zip(relevant.letters()) {
        flags.set(flag, find(cx, letters.chars(cx), Chars::Latin1(&[letter]), 0)?.is_some());
    }
    Ok((letters.string(), flags))
}

fn read_last_index(cx: &mut Scope<'_>, object: Object<'_>) -> Result<u64> {
    object.get(cx, names::LAST_INDEX)?.to_length(cx)
}

/// Moves `lastIndex` on if `result` matched nothing, and returns the matched text.
pub(super) fn step_past_empty_match<'s>(
    cx: &mut Scope<'s>,
    object: Object<'_>,
    result: Object<'_>,
    input: FlatString<'_>,
    flags: Flags,
) -> Result<JsString<'s>> {
    let matched = result.get(cx, 0u32)?.to_string(cx)?;
    if matched.is_empty(cx) {
        let index = read_last_index(cx, object)?;
        let next = advance(cx, input, index, flags);
        object.set(cx, names::LAST_INDEX, next)?;
    }
    Ok(matched)
}

/// An unpatched object whose species is `RegExp`, so that a copy of it would behave just as it does.
fn unpatched_with_species<'a>(vm: &Vm, object: Object<'a>) -> Option<RegExp<'a>> {
    RegExp::unpatched(vm, object)
        .filter(|_| vm.current_realm().has_original(vm, Intrinsic::RegExp, WellKnown::Species.key()))
}

fn match_<'s>(cx: &mut Scope<'s>, object: Object<'_>, input: FlatString<'_>) -> Result<Value<'s>> {
    if let Some(regexp) = RegExp::unpatched(cx, object) {
        return unpatched::match_(cx, regexp, input);
    }
    let (_, flags) = read_flags(cx, object)?;
    if !flags.contains(Flags::GLOBAL) {
        return exec(cx, object, input, Wanted::Array);
    }
    object.set(cx, names::LAST_INDEX, 0)?;
    let matches = Object::new_array(cx, 0)?;
    loop {
        let cx = &mut cx.turn()?;
        let Some(result) = exec(cx, object, input, Wanted::Array)?.as_object() else { break };
        let matched = step_past_empty_match(cx, object, result, input, flags)?;
        matches.push_dense(cx, matched)?;
    }
    Ok(if matches.dense_len(cx) == 0 { Value::NULL } else { matches.into() })
}

fn match_all<'s>(cx: &mut Scope<'s>, object: Object<'s>, input: FlatString<'_>) -> Result<Value<'s>> {
    let (copy, flags) = if let Some(regexp) = unpatched_with_species(cx, object) {
        (RegExp::new(cx, regexp.pattern(cx))?.object(), regexp.flags(cx))
    } else {
        let species = object.species_constructor(cx, Intrinsic::RegExp)?;
        let (letters, flags) = read_flags(cx, object)?;
        (species.construct(cx, &[object.into(), letters.into()], species)?, flags)
    };
    let last_index = read_last_index(cx, object)?;
    copy.set(cx, names::LAST_INDEX, last_index)?;
    iterator::new(cx, copy, input, flags)
}

fn search<'s>(cx: &mut Scope<'s>, object: Object<'_>, input: FlatString<'_>) -> Result<Value<'s>> {
    if let Some(regexp) = RegExp::unpatched(cx, object) {
        return unpatched::search(cx, regexp, input);
    }
    let previous = object.get(cx, names::LAST_INDEX)?;
    if !previous.same_value(cx, Value::int(0))? {
        object.set(cx, names::LAST_INDEX, 0)?;
    }
    let result = exec(cx, object, input, Wanted::Array)?;
    if !object.get(cx, names::LAST_INDEX)?.same_value(cx, previous)? {
        object.set(cx, names::LAST_INDEX, previous)?;
    }
    if result.is_null() { Ok(Value::int(-1)) } else { result.get(cx, names::INDEX) }
}

/// A match, as read from whatever `exec` returned.
struct ReportedMatch<'a> {
    span: Range<u32>,
    groups: Vector<'a>,
    group_count: u32,
    named_groups: Value<'a>,
}

impl<'a> ReportedMatch<'a> {
    fn read(cx: &mut Scope<'a>, result: Value<'_>, input: FlatString<'_>) -> Result<Self> {
        let (len, groups) = (result.get(cx, names::LENGTH)?.to_length(cx)?, Vector::new(cx)?);
        let matched = result.get(cx, 0u32)?.to_string(cx)?;
        let start = (result.get(cx, names::INDEX)?.to_integer(cx)? as u32).min(input.len(cx));
        groups.push(cx, matched)?;
        for index in 1..len {
            let cx = &mut cx.turn()?;
            let group = result.get(cx, index)?;
            let group = if group.is_undefined() { group } else { group.to_string(cx)?.into() };
            groups.push(cx, group)?;
        }
        let named_groups = result.get(cx, names::GROUPS)?;
        Ok(Self { span: start..start + matched.len(cx), groups, group_count: groups.len(cx), named_groups })
    }
}

impl Matched for ReportedMatch<'_> {
    fn span(&self) -> Range<u32> {
        self.span.clone()
    }

    fn group_count(&self) -> u32 {
        self.group_count
    }

    fn group<'s>(&self, cx: &mut Scope<'s>, index: u32) -> Result<Value<'s>> {
        Ok(self.groups.get(cx, index))
    }

    fn named_groups<'s>(&self, cx: &mut Scope<'s>) -> Result<Value<'s>> {
        Ok(cx.root(self.named_groups))
    }
}

fn replace<'s>(
    cx: &mut Scope<'s>,
    object: Object<'_>,
    input: FlatString<'s>,
    replacement: Value<'s>,
) -> Result<Value<'s>> {
    let mut replacer = Replacer::new(cx, input, replacement)?;
    if let Some(regexp) = RegExp::unpatched(cx, object) {
        unpatched::replace(cx, regexp, input, &mut replacer)?;
        return replacer.finish(cx);
    }
    let ((_, flags), results) = (read_flags(cx, object)?, Vector::new(cx)?);
    if flags.contains(Flags::GLOBAL) {
        object.set(cx, names::LAST_INDEX, 0)?;
    }
    loop {
        let cx = &mut cx.turn()?;
        let Some(result) = exec(cx, object, input, Wanted::Array)?.as_object() else { break };
        results.push(cx, result)?;
        if !flags.contains(Flags::GLOBAL) {
            break;
        }
        step_past_empty_match(cx, object, result, input, flags)?;
    }
    for index in 0..results.len(cx) {
        let cx = &mut cx.turn()?;
        let matched = ReportedMatch::read(cx, results.get(cx, index), input)?;
        if matched.named_groups.is_null() && !replacement.is_callable(cx) {
            return Err(type_error!(cx, "the 'groups' of a match cannot be null"));
        }
        replacer.replace(cx, &matched)?;
    }
    replacer.finish(cx)
}

fn split<'s>(
    cx: &mut Scope<'s>,
    object: Object<'s>,
    input: FlatString<'_>,
    limit: Value<'_>,
) -> Result<Object<'s>> {
    // Converting an object to a limit would run a script halfway through.
    if let Some(regexp) = unpatched_with_species(cx, object).filter(|_| !limit.is_object()) {
        let limit = split_limit(cx, limit)?;
        return unpatched::split(cx, regexp, input, limit);
    }
    let species = object.species_constructor(cx, Intrinsic::RegExp)?;
    let (mut letters, flags) = read_flags(cx, object)?;
    if !flags.contains(Flags::STICKY) {
        let sticky = JsString::new(cx, "y")?;
        letters = letters.concat(cx, sticky)?;
    }
    let splitter = species.construct(cx, &[object.into(), letters.into()], species)?;
    let (parts, limit, len) = (Object::new_array(cx, 0)?, split_limit(cx, limit)?, input.len(cx));
    if limit == 0 || (len == 0 && !exec(cx, splitter, input, Wanted::Success)?.is_null()) {
        return Ok(parts);
    }
    let (mut part_start, mut position) = (0, 0);
    while position < len && parts.dense_len(cx) < limit {
        let cx = &mut cx.turn()?;
        splitter.set(cx, names::LAST_INDEX, position)?;
        let result = exec(cx, splitter, input, Wanted::Array)?;
        let end =
            if result.is_null() { part_start } else { read_last_index(cx, splitter)?.min(len.into()) as u32 };
        if end == part_start {
            position = advance(cx, input, position.into(), flags) as u32;
            continue;
        }
        push_substring(cx, parts, input, part_start..position)?;
        (part_start, position) = (end, end);
        let room = u64::from(limit - parts.dense_len(cx));
        let group_count = if room == 0 { 0 } else { result.get(cx, names::LENGTH)?.to_length(cx)? };
        for index in 1..group_count.min(room + 1) {
            let cx = &mut cx.turn()?;
            let group = result.get(cx, index)?;
            parts.push_dense(cx, group)?;
        }
    }
    if parts.dense_len(cx) < limit {
        push_substring(cx, parts, input, part_start..len)?;
    }
    Ok(parts)
}
