//! [`Intl.ListFormat`](https://tc39.es/ecma402/#listformat-objects). The elements stay in the heap: ICU4X is
//! asked only for the text between them.

use alloc::string::{String, ToString};
use alloc::vec::Vec;

use ferrite_js_vm::library::{ObjectSpec, intrinsic, method, to_string_tag};
use ferrite_js_vm::{
    Call, Intrinsic, IteratorRecord, Object, Result, Scope, StringBuilder, Value, Vector, type_error,
};
use icu_list::ListFormatter;
use icu_list::options::{ListFormatterOptions, ListLength};
use icu_locale::Locale;

use crate::locale;
use crate::options::WIDTHS;
use crate::parts::{LITERAL, TO_PARTS, push_part_object};
use crate::resolved::Resolved;
use crate::service::{self, Request, Service};

/// How much of the last element can choose the word before it, as in Spanish "y" or "e".
const TELLING_LEN: usize = 32;

pub static CONSTRUCTOR: ObjectSpec = service::constructor!(ListFormat, 0, construct);

pub static PROTOTYPE: ObjectSpec = ObjectSpec::plain(&[
    intrinsic("constructor", Intrinsic::ListFormat),
    method("resolvedOptions", 0, service::resolved_options::<ListFormat>),
    method("format", 1, format),
    method("formatToParts", 1, format).variant(TO_PARTS),
    to_string_tag("Intl.ListFormat"),
]);

pub struct ListFormat(ListFormatter);

/// The text around the elements of one list.
pub struct Joints {
    /// Those of a list of at most four, which has every kind of joint.
    texts: Vec<String>,
    len: usize,
}

impl Joints {
    /// The text before an element, or at the end for the list's length.
    pub fn before(&self, index: usize) -> &str {
        let from_end = self.texts.len().saturating_sub(self.len - index + 1);
        self.texts.get(from_end.max(index.min(2))).map_or("", String::as_str)
    }
}

impl ListFormat {
    pub fn new(tag: &Locale, kind: &str, width: &str) -> Option<Self> {
        let options = ListFormatterOptions::default().with_length(match width {
            "long" => ListLength::Wide,
            "narrow" => ListLength::Narrow,
            _ => ListLength::Short,
        });
        let formatter = match kind {
            "conjunction" => ListFormatter::try_new_and(tag.into(), options),
            "disjunction" => ListFormatter::try_new_or(tag.into(), options),
            _ => ListFormatter::try_new_unit(tag.into(), options),
        };
        formatter.ok().map(Self)
    }

    pub fn joints(&self, len: usize, last: &str) -> Joints {
        const MARK: &str = "\0";
        // The last element is followed by a mark too, and so can be found and cut out.
        let last = alloc::format!("{}{MARK}", last.replace(MARK, " "));
        let samples = [MARK, MARK, MARK, &last];
        let sample_len = len.min(samples.len());
        let text = self.0.format(samples[samples.len() - sample_len..].iter()).to_string();
        let mut texts: Vec<_> = text.split(MARK).map(String::from).collect();
        if let Some(joint) = sample_len.checked_sub(1).and_then(|index| texts.get_mut(index)) {
            joint.truncate(joint.len() + MARK.len() - last.len());
        }
        Joints { texts, len }
    }
}

impl Service for ListFormat {
    const NAME: &str = "ListFormat";
    const PROTOTYPE: Intrinsic = Intrinsic::ListFormatPrototype;

    fn resolve(cx: &mut Scope<'_>, request: Request<'_>) -> Result<Resolved> {
        let (options, mut resolved) = locale::resolve_plain(cx, request)?;
        resolved.push_text("type", options.choice(cx, "type", &["conjunction", "disjunction", "unit"])?);
        resolved.push_text("style", options.choice(cx, "style", WIDTHS)?);
        Ok(resolved)
    }

    fn build(resolved: &Resolved) -> Option<Self> {
        Self::new(&resolved.locale()?, resolved.get("type")?, resolved.get("style")?)
    }
}

/// StringListFromIterable.
fn strings_of<'s>(cx: &mut Scope<'s>, iterable: Value<'_>) -> Result<Vector<'s>> {
    let strings = Vector::new(cx)?;
    if !iterable.is_undefined() {
        IteratorRecord::get(cx, iterable)?.for_each(cx, &mut |cx, element| match element.as_string() {
            Some(_) => strings.push(cx, element),
            None => Err(type_error!(cx, "{} is not a string", element.show(cx))),
        })?;
    }
    Ok(strings)
}

fn format<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let this = service::formatter_of::<ListFormat>(cx, call.this())?;
    let elements = strings_of(cx, call.arg(0))?;
    let len = elements.len(cx);
    let mut last = String::new();
    if len > 0 {
        let string = elements.get(cx, len - 1).to_flat_string(cx)?;
        last = cx.or_out_of_memory(string.chars(cx).prefix(TELLING_LEN).to_utf8())?;
    }
    cx.charge(50)?;
    let joints = this.joints(len as usize, &last);

    let parts = if call.variant(cx) == TO_PARTS { Some(Object::new_array(cx, 0)?) } else { None };
    let mut text = StringBuilder::new(cx)?;
    for index in 0..=len {
        let cx = &mut cx.turn()?;
        let joint = Some(joints.before(index as usize)).filter(|joint| !joint.is_empty());
        let joint = joint.map(|joint| cx.string(joint)).transpose()?;
        let element = (index < len).then(|| elements.get(cx, index));
        for (kind, value) in [(LITERAL, joint), ("element", element)] {
            match (parts, value.and_then(Value::as_string)) {
                (_, None) => {}
                (Some(parts), Some(string)) => push_part_object(cx, parts, kind, string.into(), None)?,
                (None, Some(string)) => text.push_string(cx, string)?,
            }
        }
    }
    parts.map_or_else(|| text.finish(cx).map(Value::from), |parts| Ok(parts.into()))
}
