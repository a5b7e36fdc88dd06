//! Formatted text, in the typed parts that `formatToParts` gives.

use alloc::string::String;
use alloc::vec::Vec;

use ferrite_js_vm::{Call, Object, Result, Scope, Value};

/// The variant of a method that gives parts, where it shares a function with the one that gives a string.
pub const TO_PARTS: u8 = 1;
pub const LITERAL: &str = "literal";

/// A part's third property, by name and value.
pub type Label = (&'static str, &'static str);

pub const START: Label = ("source", "startRange");
pub const END: Label = ("source", "endRange");
pub const SHARED: Label = ("source", "shared");

#[derive(Clone, Copy, PartialEq)]
pub struct Part<'a> {
    pub kind: &'static str,
    pub text: &'a str,
    pub label: Option<Label>,
}

#[derive(Clone, Default, PartialEq)]
pub struct Parts {
    pub text: String,
    /// The kind, the end in `text`, and the label.
    spans: Vec<(&'static str, usize, Option<Label>)>,
}

impl Parts {
    pub fn new() -> Self {
        Self { text: String::with_capacity(32), spans: Vec::with_capacity(12) }
    }

    /// Text that follows the same kind of part joins it.
    pub fn push_part(&mut self, Part { kind, text, label }: Part<'_>) {
        self.text.push_str(text);
        match self.spans.last_mut() {
            _ if text.is_empty() => {}
            Some(last) if (last.0, last.2) == (kind, label) => last.1 = self.text.len(),
            _ => self.spans.push((kind, self.text.len(), label)),
        }
    }

    pub fn push(&mut self, kind: &'static str, text: &str) {
        self.push_part(Part { kind, text, label: None });
    }

    pub fn push_char(&mut self, kind: &'static str, character: char) {
        self.push(kind, character.encode_utf8(&mut [0; 4]));
    }

    /// Spaces and marks of direction at either end are literals.
    pub fn push_trimmed(&mut self, kind: &'static str, text: &str) {
        let is_padding = |c: char| c.is_whitespace() || matches!(c, '\u{200E}' | '\u{200F}' | '\u{61C}');
        let rest = text.trim_start_matches(is_padding);
        let core = rest.trim_end_matches(is_padding);
        self.push(LITERAL, &text[..text.len() - rest.len()]);
        self.push(kind, core);
        self.push(LITERAL, &rest[core.len()..]);
    }

    pub fn extend<'a>(&mut self, parts: impl IntoIterator<Item = Part<'a>>, label: Option<Label>) {
        parts.into_iter().for_each(|part| self.push_part(Part { label: label.or(part.label), ..part }));
    }

    pub fn iter(&self) -> impl Iterator<Item = Part<'_>> {
        let mut start = 0;
        self.spans.iter().map(move |&(kind, end, label)| {
            let text = &self.text[start..end];
            start = end;
            Part { kind, text, label }
        })
    }

    pub fn to_string<'s>(&self, cx: &mut Scope<'s>) -> Result<Value<'s>> {
        cx.charge(2 * self.text.len() as u32)?;
        cx.string(&self.text)
    }

    /// The string, or the array of parts if the call's variant asks for that.
    pub fn to_result<'s>(&self, cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
        if call.variant(cx) != TO_PARTS {
            return self.to_string(cx);
        }
        let array = Object::new_array(cx, 0)?;
        for part in self.iter() {
            let cx = &mut cx.turn()?;
            let value = cx.string(part.text)?;
            push_part_object(cx, array, part.kind, value, part.label)?;
        }
        Ok(array.into())
    }
}

pub fn push_part_object(
    cx: &mut Scope<'_>,
    array: Object<'_>,
    kind: &str,
    value: Value<'_>,
    label: Option<Label>,
) -> Result<()> {
    cx.charge(20)?;
    let object = Object::plain(cx)?;
    let kind = cx.string(kind)?;
    object.create(cx, "type", kind)?;
    object.create(cx, "value", value)?;
    if let Some((name, text)) = label {
        let text = cx.string(text)?;
        object.create(cx, name, text)?;
    }
    array.push_dense(cx, object)
}

/// An array of strings.
pub fn array_of<'s>(
    cx: &mut Scope<'s>,
    texts: impl IntoIterator<Item = impl AsRef<str>>,
) -> Result<Value<'s>> {
    let array = Object::new_array(cx, 0)?;
    for text in texts {
        let cx = &mut cx.turn()?;
        let string = cx.string(text.as_ref())?;
        array.push_dense(cx, string)?;
    }
    Ok(array.into())
}
