//! `RegExp.$1` and its kin. A match leaves only its pattern, its input and its start in the realm. If a script asks, the
//! match is made again.

use ferrite_js_regexp::UNSET;
use ferrite_js_vm::{Call, FlatString, Intrinsic, JsString, List, RealmSlot, Result, Scope, Value};

use super::matcher::Matcher;
use super::pattern::Pattern;
use crate::string::wrong_this;

/// The variants of [`get`]. Those below ten are the groups with these numbers.
pub(super) struct Static;

impl Static {
    pub const LAST_GROUP: u8 = 10;
    pub const LEFT_CONTEXT: u8 = 11;
    pub const RIGHT_CONTEXT: u8 = 12;
    pub const INPUT: u8 = 13;
}

/// The fields of the realm's record, which start as zeros.
const MATCHED_INPUT: u32 = 0;
/// What a script assigned to `RegExp.input` since the match, if it is a string.
const ASSIGNED_INPUT: u32 = 1;
/// The pattern and the start of the match, until the rest have been worked out.
const PATTERN: u32 = 2;
const START: u32 = 3;
const GROUP_COUNT: u32 = 4;
/// A start and an end for each of the first ten groups, and then for the last if there are more.
const BOUNDS: u32 = 5;
const KEPT_GROUPS: u32 = Static::LAST_GROUP as u32 + 1;

fn record<'s>(cx: &mut Scope<'s>) -> Result<List<'s>> {
    if let Some(record) = cx.current_realm().slot(cx, RealmSlot::LastRegExpMatch).as_cell::<List>(cx) {
        return Ok(cx.root(record));
    }
    new_record(cx)
}

#[cold]
fn new_record<'s>(cx: &mut Scope<'s>) -> Result<List<'s>> {
    let record = List::new(cx, BOUNDS + 2 * KEPT_GROUPS, Value::int(0))?;
    record.set(cx, MATCHED_INPUT, JsString::empty());
    cx.current_realm().set_slot(cx, RealmSlot::LastRegExpMatch, record);
    Ok(record)
}

#[inline]
pub(super) fn remember(
    cx: &mut Scope<'_>,
    pattern: Pattern<'_>,
    input: FlatString<'_>,
    start: u32,
) -> Result<()> {
    let fields = [input.into(), Value::int(0), pattern.0.into(), Value::int(start as i32)];
    match cx.current_realm().slot(cx, RealmSlot::LastRegExpMatch).as_cell::<List>(cx) {
        Some(record) => record.set_all(cx, MATCHED_INPUT, fields),
        None => new_record(cx)?.set_all(cx, MATCHED_INPUT, fields),
    }
    Ok(())
}

/// Makes the latest match again, unless its groups are known.
fn find_groups(cx: &mut Scope<'_>, record: List<'_>, input: FlatString<'_>) -> Result<()> {
    let Some(pattern) = record.get(cx, PATTERN).as_cell(cx).map(Pattern) else { return Ok(()) };
    Matcher::with(cx, pattern, input, |cx, matcher| {
        let start = record.peek(cx, START).payload();
        matcher.find_quietly(cx, start)?;
        let (bounds, count) = (matcher.bounds(), KEPT_GROUPS.min(matcher.bounds().len() as u32));
        record.set(cx, PATTERN, 0);
        record.set(cx, GROUP_COUNT, count as i32);
        for kept in 0..count {
            let group = if kept == Static::LAST_GROUP.into() { bounds.len() - 1 } else { kept as usize };
            record.set_all(cx, BOUNDS + 2 * kept, bounds[group].map(|bound| Value::int(bound as i32)));
        }
        Ok(())
    })
}

fn this_record<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<List<'s>> {
    if call.this() != cx.intrinsic(Intrinsic::RegExp)?.into() {
        return Err(wrong_this(cx, call, "RegExp itself"));
    }
    record(cx)
}

pub(super) fn get<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let record = this_record(cx, call)?;
    let (input, assigned) =
        (record.get(cx, MATCHED_INPUT).to_flat_string(cx)?, record.get(cx, ASSIGNED_INPUT));
    find_groups(cx, record, input)?;
    let field = |index| record.peek(cx, index).payload();
    let group = |index| match field(BOUNDS + 2 * index) {
        start if start != UNSET && index < field(GROUP_COUNT) => start..field(BOUNDS + 2 * index + 1),
        _ => 0..0,
    };
    let span = match call.variant(cx) {
        Static::INPUT => return Ok(assigned.as_string().unwrap_or(input.string()).into()),
        Static::LEFT_CONTEXT => 0..group(0).start,
        Static::RIGHT_CONTEXT => group(0).end..input.len(cx),
        Static::LAST_GROUP => group(field(GROUP_COUNT).max(2) - 1),
        index => group(index.into()),
    };
    input.substring(cx, span).map(Value::from)
}

pub(super) fn set_input<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let (record, input) = (this_record(cx, call)?, call.arg(0).to_string(cx)?);
    record.set(cx, ASSIGNED_INPUT, input);
    Ok(Value::UNDEFINED)
}
