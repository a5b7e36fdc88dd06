//! Substring search. It goes through the text a window at a time, so that limits can stop it.

use core::ops::Range;

use ferrite_js_vm::{Call, Chars, FlatString, IS_COMPACT, Result, Scope, Value, Vm, type_error};
use memchr::memmem;

use super::patterns::is_regexp;
use super::{clamped_index, this_string};

/// The least number of start positions that are tried between two checks of the limits.
const WINDOW: usize = 1 << 16;
/// A shorter text than this is searched unit by unit.
const SHORT_TEXT: usize = 16;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Direction {
    Forward,
    Backward,
}

/// StringIndexOf.
#[inline]
pub fn find(vm: &Vm, text: Chars<'_>, needle: Chars<'_>, from: u32) -> Result<Option<u32>> {
    if let (Chars::Latin1(bytes), Chars::Latin1(wanted @ [first, ..]), false) = (text, needle, IS_COMPACT)
        && let Some(rest) = bytes.get(from as usize..).filter(|rest| rest.len() < SHORT_TEXT)
    {
        let found =
            (0..rest.len()).find(|&start| rest[start] == *first && has_prefix(&rest[start..], wanted));
        return Ok(found.map(|start| from + start as u32));
    }
    find_among(vm, text, needle, from as usize..usize::MAX, Direction::Forward)
}

/// For a short prefix, this is faster than a call of `memcmp`.
#[inline]
fn has_prefix(text: &[u8], prefix: &[u8]) -> bool {
    text.len() >= prefix.len() && text.iter().zip(prefix).all(|(unit, wanted)| unit == wanted)
}

const SHORT_SEARCH: usize = 32;

/// The first of `starts`, in `direction`, at which `text` has `needle`.
fn find_among(
    vm: &Vm,
    text: Chars<'_>,
    needle: Chars<'_>,
    starts: Range<usize>,
    direction: Direction,
) -> Result<Option<u32>> {
    let Range { mut start, end } = starts;
    let mut end = end.min((text.len() + 1).saturating_sub(needle.len()));
    if needle.is_empty() {
        return Ok(
            (start < end).then(|| if direction == Direction::Forward { start } else { end - 1 } as u32)
        );
    }
    // Setting up a clever search takes longer than all of a plain one in a short text.
    if let (Chars::Latin1(bytes), Chars::Latin1(wanted @ [head, .., tail]), Direction::Forward) =
        (text, needle, direction)
        && !IS_COMPACT
        && end <= start + SHORT_SEARCH
    {
        vm.charge_bulk(end.saturating_sub(start) * (1 + wanted.len() / 16))?;
        let is_at = |&at: &usize| {
            bytes[at] == *head && bytes[at + wanted.len() - 1] == *tail && bytes[at..].starts_with(wanted)
        };
        return Ok((start..end).find(is_at).map(|at| at as u32));
    }
    while start < end {
        let count = WINDOW.max(needle.len()).min(end - start);
        let first = if direction == Direction::Forward { start } else { end - count };
        let found =
            find_in_window(vm, text.slice(first..first + count + needle.len() - 1), needle, direction)?;
        let passed =
            found.map_or(count, |index| if direction == Direction::Forward { index } else { count - index });
        vm.charge_bulk(passed + needle.len())?;
        match (found, direction) {
            (Some(index), _) => return Ok(Some((first + index) as u32)),
            (None, Direction::Forward) => start += count,
            (None, Direction::Backward) => end -= count,
        }
    }
    Ok(None)
}

#[inline]
fn find_in_window(
    vm: &Vm,
    text: Chars<'_>,
    needle: Chars<'_>,
    direction: Direction,
) -> Result<Option<usize>> {
    let (Chars::Latin1(bytes), Chars::Latin1(wanted), false) = (text, needle, IS_COMPACT) else {
        return find_by_ends(vm, text, needle, direction);
    };
    Ok(match (wanted, direction) {
        (&[byte], Direction::Forward) => memchr::memchr(byte, bytes),
        (&[byte], Direction::Backward) => memchr::memrchr(byte, bytes),
        (_, Direction::Forward) => memmem::find(bytes, wanted),
        (_, Direction::Backward) => memmem::rfind(bytes, wanted),
    })
}

/// Compares in full only where the first and the last unit agree. If that fails too often, it goes on
/// by hashing, so the work stays linear.
fn find_by_ends(vm: &Vm, text: Chars<'_>, needle: Chars<'_>, direction: Direction) -> Result<Option<usize>> {
    let last = needle.len() - 1;
    let (mut starts, mut budget) = (0..text.len() - last, 4 * text.len());
    while let Some(offset) = find_unit(text.slice(starts.clone()), needle.at(0), direction) {
        let start = starts.start + offset;
        if text.at(start + last) == needle.at(last) {
            if text.slice(start..start + needle.len()) == needle {
                return Ok(Some(start));
            }
            vm.charge(1 + needle.len() as u32 / 16)?;
            match budget.checked_sub(needle.len()) {
                Some(rest) => budget = rest,
                None => return find_by_hash(vm, text, needle, direction),
            }
        }
        starts = if direction == Direction::Forward { start + 1..starts.end } else { starts.start..start };
    }
    Ok(None)
}

/// Rabin and Karp's search. Its base is seeded, so a script cannot make hashes collide.
#[cold]
fn find_by_hash(vm: &Vm, text: Chars<'_>, needle: Chars<'_>, direction: Direction) -> Result<Option<usize>> {
    const PRIME: u64 = (1 << 61) - 1;
    let multiply_add = |left: u64, right: u64, addend: u64| {
        let wide = u128::from(left) * u128::from(right) + u128::from(addend);
        ((wide as u64 & PRIME) + (wide >> 61) as u64) % PRIME
    };
    // Backwards, both strings are read from their ends.
    let unit = |chars: Chars<'_>, index: usize| {
        u64::from(chars.at(if direction == Direction::Forward { index } else { chars.len() - 1 - index }))
    };
    let base = (vm.hash_seed | 1 << 20) % PRIME;
    // `weight` is that of the unit which leaves the window.
    let (mut wanted, mut hash, mut weight) = (0, 0, 1);
    for end in 0..text.len() {
        vm.charge(1)?;
        hash = multiply_add(hash, base, unit(text, end));
        match end.checked_sub(needle.len()) {
            Some(leaving) => hash = multiply_add(PRIME - weight, unit(text, leaving), hash),
            None => {
                (wanted, weight) =
                    (multiply_add(wanted, base, unit(needle, end)), multiply_add(weight, base, 0))
            }
        }
        if let Some(passed) = (end + 1).checked_sub(needle.len()).filter(|_| hash == wanted) {
            let start = if direction == Direction::Forward { passed } else { text.len() - 1 - end };
            if text.slice(start..start + needle.len()) == needle {
                return Ok(Some(start));
            }
        }
    }
    Ok(None)
}

fn find_unit(text: Chars<'_>, wanted: u16, direction: Direction) -> Option<usize> {
    match (text, direction) {
        (_, Direction::Forward) if IS_COMPACT => (0..text.len()).find(|&index| text.at(index) == wanted),
        (_, Direction::Backward) if IS_COMPACT => (0..text.len()).rfind(|&index| text.at(index) == wanted),
        (Chars::Latin1(bytes), Direction::Forward) => memchr::memchr(wanted.try_into().ok()?, bytes),
        (Chars::Latin1(bytes), Direction::Backward) => memchr::memrchr(wanted.try_into().ok()?, bytes),
        (Chars::Utf16(units), Direction::Forward) => {
            // A test of a whole chunk has no early exit, so it compiles to vector instructions.
            let lacks = |chunk: &&[u16; 16]| !chunk.iter().fold(false, |has, &unit| has | (unit == wanted));
            let skipped = 16 * units.as_chunks().0.iter().take_while(lacks).count();
            Some(skipped + units[skipped..].iter().position(|&unit| unit == wanted)?)
        }
        (Chars::Utf16(units), Direction::Backward) => units.iter().rposition(|&unit| unit == wanted),
    }
}

fn index_value(index: Option<u32>) -> Value<'static> {
    index.map_or(Value::int(-1), Value::from)
}

pub(super) fn index_of<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let (string, needle) = (this_string(cx, call)?, call.arg(0).to_flat_string(cx)?);
    let len = string.len(cx);
    let from = clamped_index(cx, call.arg(1), len, 0)?;
    find(cx, string.chars(cx), needle.chars(cx), from).map(index_value)
}

pub(super) fn last_index_of<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let (string, needle) = (this_string(cx, call)?, call.arg(0).to_flat_string(cx)?);
    // `min` passes over a NaN, which here means the end.
    let last = call.arg(1).to_number(cx)?.min(string.len(cx).into()) as usize;
    find_among(cx, string.chars(cx), needle.chars(cx), 0..last + 1, Direction::Backward).map(index_value)
}

/// The receiver, and a first argument that must not be a regular expression.
fn this_and_needle<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<(FlatString<'s>, FlatString<'s>)> {
    let string = this_string(cx, call)?;
    if is_regexp(cx, call.arg(0))? {
        return Err(type_error!(cx, "the text to look for must not be a regular expression"));
    }
    Ok((string, call.arg(0).to_flat_string(cx)?))
}

pub(super) fn includes<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let (string, needle) = this_and_needle(cx, call)?;
    let len = string.len(cx);
    let from = clamped_index(cx, call.arg(1), len, 0)?;
    Ok(find(cx, string.chars(cx), needle.chars(cx), from)?.is_some().into())
}

fn has_at(vm: &Vm, string: FlatString<'_>, needle: FlatString<'_>, start: u32) -> Result<Value<'static>> {
    let (text, needle) = (string.chars(vm), needle.chars(vm));
    let span = start as usize..start as usize + needle.len();
    vm.charge_bulk(needle.len())?;
    let may_have = span.end <= text.len() && (needle.is_empty() || text.get(span.start) == needle.get(0));
    Ok((may_have && text.slice(span) == needle).into())
}

pub(super) fn starts_with<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let (string, needle) = this_and_needle(cx, call)?;
    let len = string.len(cx);
    let start = clamped_index(cx, call.arg(1), len, 0)?;
    has_at(cx, string, needle, start)
}

pub(super) fn ends_with<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let (string, needle) = this_and_needle(cx, call)?;
    let len = string.len(cx);
    let end = clamped_index(cx, call.arg(1), len, len)?;
    end.checked_sub(needle.len(cx)).map_or(Ok(Value::FALSE), |start| has_at(cx, string, needle, start))
}
