//! Describes a thrown value. That can run getters, so it happens under the run's limits.

use alloc::boxed::Box;
use alloc::string::{String, ToString};

use ferrite_js_builtins::trace_of;
use ferrite_js_vm::{JsString, PropertyKey, Result, Scope, SourcePlace, StackTrace, Value, names};

use crate::{Exception, Frame, Place};

// A description is outside the memory limit, so its size is bounded.
const MAX_TEXT_LEN: usize = 1 << 16;
const MAX_EXCERPT_LEN: usize = 120;
const MAX_FRAMES: u32 = 200;

pub(crate) fn describe(cx: &mut Scope<'_>, thrown: Value<'_>) -> Result<Box<Exception>> {
    let trace = trace_of(cx, thrown).or_else(|| StackTrace::of_last_throw(cx, thrown));
    let value = Some(crate::Value::keep(cx, thrown));
    let mut exception = Box::new(Exception { value, ..Exception::default() });
    if thrown.is_object() {
        exception.name = match text_property(cx, thrown, names::NAME)? {
            Some(name) => name,
            None => {
                let constructor = property(cx, thrown, names::CONSTRUCTOR)?;
                text_property(cx, constructor, names::NAME)?.unwrap_or_default()
            }
        };
        exception.message = text_property(cx, thrown, names::MESSAGE)?.unwrap_or_default();
    } else if thrown.as_symbol().is_some() {
        exception.message = thrown.show(cx).to_string();
    } else {
        exception.message = thrown.to_string(cx).and_then(|text| copy_text(cx, text))?;
    }
    trace.map_or(Ok(()), |trace| describe_trace(cx, trace, &mut exception))?;
    Ok(exception)
}

/// Gives `exception` its frames and its place.
pub(crate) fn describe_trace(
    cx: &mut Scope<'_>,
    trace: StackTrace<'_>,
    exception: &mut Exception,
) -> Result<()> {
    for index in 0..trace.frame_count(cx).min(MAX_FRAMES) {
        let cx = &mut cx.nested();
        let frame = trace.frame(cx, index)?;
        let place = frame.place.map(|place| copy_place(cx, &place)).transpose()?;
        exception.frames.push(Frame { function: copy_text(cx, frame.function_name)?, place });
    }
    exception.place = exception.frames.iter().find_map(|frame| frame.place.clone());
    Ok(())
}

/// Undefined if reading it throws.
fn property<'s>(cx: &mut Scope<'s>, holder: Value<'_>, key: PropertyKey<'_>) -> Result<Value<'s>> {
    holder.get(cx, key).or_else(|throw| cx.catch(throw).map(|_| Value::UNDEFINED))
}

fn text_property(cx: &mut Scope<'_>, holder: Value<'_>, key: PropertyKey<'_>) -> Result<Option<String>> {
    property(cx, holder, key)?.as_string().map(|text| copy_text(cx, text)).transpose()
}

fn copy_text(cx: &mut Scope<'_>, text: JsString<'_>) -> Result<String> {
    let chars = text.flatten(cx)?.chars(cx);
    Ok(chars.slice(0..chars.len().min(MAX_TEXT_LEN)).to_utf8())
}

fn copy_place(cx: &mut Scope<'_>, place: &SourcePlace<'_>) -> Result<Place> {
    let file = place.file(cx)?;
    let file = copy_text(cx, file)?;
    let source = place.script.text(cx);
    let (before, after) = source.split_at(source.len().min(place.offset as usize));
    let before = String::from_utf8_lossy(&before[before.len().saturating_sub(MAX_EXCERPT_LEN)..]);
    let after = String::from_utf8_lossy(&after[..after.len().min(MAX_EXCERPT_LEN)]);
    let (line_ends, cut) = (['\n', '\r', '\u{2028}', '\u{2029}'], char::REPLACEMENT_CHARACTER);
    Ok(Place {
        file,
        line: place.line,
        column: place.column,
        text_before: before.rsplit(line_ends).next().unwrap_or("").trim_start_matches(cut).into(),
        text_after: after.split(line_ends).next().unwrap_or("").trim_end_matches(cut).into(),
    })
}
