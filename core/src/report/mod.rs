//! Describes a thrown value. That can run getters, so it happens under the run's limits.
//!
//! A description is in the global heap, where a script must not be able to take much. So it has a budget, and
//! it is shortened to what the allocator gives: the frames go first, and then the end of the message.

#[cfg(feature = "extras")]
mod details;

use alloc::boxed::Box;
use alloc::string::String;

use ferrite_js_builtins::{shown_frame, trace_of};
use ferrite_js_vm::global_heap::{self, Exhausted, Reserved};
use ferrite_js_vm::{Chars, JsString, PropertyKey, Result, Scope, SourcePlace, StackTrace, Value, Vm, names};

use crate::{Exception, Frame, Place};

// In code units.
const MAX_MESSAGE_LEN: usize = 1 << 16;
const MAX_NAME_LEN: usize = 256;
const MAX_FILE_NAME_LEN: usize = 4096;
// In bytes.
const MAX_EXCERPT_LEN: usize = 120;
const MAX_FRAMES: u32 = 200;
/// A description may take this part of the engine's memory limit.
const SHARE: usize = 4;
/// It leaves this much of the global heap, so that the host can go on while it holds the error.
const HEADROOM: usize = 384;

/// How many more bytes a description may take.
struct Budget(usize);

impl Budget {
    fn of(vm: &Vm) -> Self {
        Self(vm.cells().blocks().capacity_bytes() as usize / SHARE)
    }

    fn spend(&mut self, bytes: usize) -> Reserved<()> {
        let left = self.0.checked_sub(bytes).ok_or(Exhausted)?;
        global_heap::probe(bytes + HEADROOM)?;
        self.0 = left;
        Ok(())
    }

    fn copy(&mut self, chars: Chars<'_>, max_len: usize) -> Reserved<String> {
        let kept = chars.prefix(max_len);
        self.spend(kept.utf8_len())?;
        kept.to_utf8()
    }

    /// As much of the start of `chars` as fits.
    fn copy_shortened(&mut self, chars: Chars<'_>, max_len: usize) -> String {
        let lengths = core::iter::successors(Some(chars.len().min(max_len)), |len| Some(len / 2));
        lengths.take_while(|&len| len > 0).find_map(|len| self.copy(chars, len).ok()).unwrap_or_default()
    }

    fn copy_place(&mut self, vm: &Vm, place: &SourcePlace<'_>, file: Chars<'_>) -> Reserved<Place> {
        let source = place.script.written_text(vm);
        let (before, after) = source.split_at(source.len().min(place.offset as usize));
        // Each excerpt is the valid text that is nearest to the place, on its line.
        let before = before[before.len().saturating_sub(MAX_EXCERPT_LEN)..].utf8_chunks().last();
        let after = after[..after.len().min(MAX_EXCERPT_LEN)].utf8_chunks().next();
        let line_ends = ['\n', '\r', '\u{2028}', '\u{2029}'];
        let before = before.and_then(|chunk| chunk.valid().rsplit(line_ends).next()).unwrap_or("");
        let after = after.and_then(|chunk| chunk.valid().split(line_ends).next()).unwrap_or("");
        self.spend(before.len() + after.len())?;
        Ok(Place {
            text_before: global_heap::concat(&[before])?,
            text_after: global_heap::concat(&[after])?,
            file: self.copy(file, MAX_FILE_NAME_LEN)?,
            line: place.line,
            column: place.column,
        })
    }
}

pub(crate) fn describe(cx: &mut Scope<'_>, thrown: Value<'_>) -> Result<Box<Exception>> {
    let budget = &mut Budget::of(cx);
    #[cfg_attr(not(feature = "extras"), expect(unused_mut))]
    let mut exception = describe_alone(cx, thrown, budget)?;
    #[cfg(feature = "extras")]
    details::add(cx, thrown, &mut exception, budget)?;
    Ok(exception)
}

fn describe_alone(cx: &mut Scope<'_>, thrown: Value<'_>, budget: &mut Budget) -> Result<Box<Exception>> {
    let trace = trace_of(cx, thrown).or_else(|| StackTrace::of_last_throw(cx, thrown));
    let (name, message) = name_and_message(cx, thrown)?;
    let (name, message) = (name.flatten(cx)?, message.flatten(cx)?);
    let value = Some(cx.or_out_of_memory(crate::Value::keep(cx, thrown))?);
    let mut exception =
        cx.or_out_of_memory(global_heap::boxed(Exception { value, ..Exception::default() }))?;
    exception.name = budget.copy_shortened(name.chars(cx), MAX_NAME_LEN);
    trace.map_or(Ok(()), |trace| add_place(cx, trace, &mut exception, budget))?;
    exception.message = budget.copy_shortened(message.chars(cx), MAX_MESSAGE_LEN);
    trace.map_or(Ok(()), |trace| add_frames(cx, trace, &mut exception, budget))?;
    Ok(exception)
}

/// Gives `exception` its frames and its place.
pub(crate) fn describe_trace(
    cx: &mut Scope<'_>,
    trace: StackTrace<'_>,
    exception: &mut Exception,
) -> Result<()> {
    let budget = &mut Budget::of(cx);
    add_place(cx, trace, exception, budget)?;
    add_frames(cx, trace, exception, budget)
}

fn add_place(
    cx: &mut Scope<'_>,
    trace: StackTrace<'_>,
    exception: &mut Exception,
    budget: &mut Budget,
) -> Result<()> {
    for index in 0..trace.frame_count(cx).min(MAX_FRAMES) {
        let cx = &mut cx.nested();
        if let Some(place) = shown_frame(cx, trace, index)?.place {
            exception.place = describe_place(cx, &place, budget)?.ok();
            break;
        }
    }
    Ok(())
}

fn add_frames(
    cx: &mut Scope<'_>,
    trace: StackTrace<'_>,
    exception: &mut Exception,
    budget: &mut Budget,
) -> Result<()> {
    let frames = &mut exception.frames;
    for index in 0..trace.frame_count(cx).min(MAX_FRAMES) {
        let cx = &mut cx.nested();
        let frame = shown_frame(cx, trace, index)?;
        let name = frame.function_name.flatten(cx)?;
        let place = frame.place.map(|place| describe_place(cx, &place, budget)).transpose()?.transpose();
        let added = place.and_then(|place| {
            let function = budget.copy(name.chars(cx), MAX_NAME_LEN)?;
            budget.spend(size_of::<Frame>())?;
            frames.try_reserve_exact(1)?;
            frames.push(Frame { function, place, is_async: frame.is_async });
            Ok(())
        });
        if added.is_err() {
            break;
        }
    }
    Ok(())
}

fn describe_place(
    cx: &mut Scope<'_>,
    place: &SourcePlace<'_>,
    budget: &mut Budget,
) -> Result<Reserved<Place>> {
    let file = place.file(cx)?.flatten(cx)?;
    Ok(budget.copy_place(cx, place, file.chars(cx)))
}

fn name_and_message<'s>(cx: &mut Scope<'s>, thrown: Value<'_>) -> Result<(JsString<'s>, JsString<'s>)> {
    if thrown.as_symbol().is_some() {
        let shown =
            global_heap::format(format_args!("{}", thrown.show(cx)), MAX_NAME_LEN).unwrap_or_default();
        return Ok((JsString::empty(), JsString::new(cx, &shown)?));
    } else if !thrown.is_object() {
        return Ok((JsString::empty(), thrown.to_string(cx)?));
    }
    let mut name = property(cx, thrown, names::NAME)?.as_string();
    if name.is_none() {
        let constructor = property(cx, thrown, names::CONSTRUCTOR)?;
        name = property(cx, constructor, names::NAME)?.as_string();
    }
    let message = property(cx, thrown, names::MESSAGE)?.as_string();
    #[cfg(feature = "extras")]
    let message =
        message.map_or_else(|| details::in_brief(cx, thrown).map(Some), |message| Ok(Some(message)))?;
    Ok((name.unwrap_or(JsString::empty()), message.unwrap_or(JsString::empty())))
}

/// Undefined if reading it throws.
fn property<'s>(cx: &mut Scope<'s>, holder: Value<'_>, key: PropertyKey<'_>) -> Result<Value<'s>> {
    holder.get(cx, key).or_else(|throw| cx.catch(throw).map(|_| Value::UNDEFINED))
}
