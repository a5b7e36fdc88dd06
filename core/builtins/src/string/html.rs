//! Annex B's methods that wrap a string in an HTML element.

use ferrite_js_vm::library::{StaticProperty, method};
use ferrite_js_vm::{Call, Chars, Result, Scope, StringBuilder, Value};

use super::search::find;
use super::this_string;

/// Each method's name, its tag, and the attribute that its argument fills, if it has one.
const METHODS: [(&str, &str, &str); 13] = [
    ("anchor", "a", "name"),
    ("big", "big", ""),
    ("blink", "blink", ""),
    ("bold", "b", ""),
    ("fixed", "tt", ""),
    ("fontcolor", "font", "color"),
    ("fontsize", "font", "size"),
    ("italics", "i", ""),
    ("link", "a", "href"),
    ("small", "small", ""),
    ("strike", "strike", ""),
    ("sub", "sub", ""),
    ("sup", "sup", ""),
];

pub(super) const fn entry(index: u8) -> StaticProperty {
    let (name, _, attribute) = METHODS[index as usize];
    method(name, !attribute.is_empty() as u8, create_html).variant(index)
}

/// CreateHTML.
fn create_html<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let (_, tag, attribute) = METHODS[usize::from(call.variant(cx))];
    let (content, mut text) = (this_string(cx, call)?, StringBuilder::new(cx)?);
    text.push_fmt(cx, format_args!("<{tag}"))?;
    if !attribute.is_empty() {
        let (value, mut copied) = (call.arg(0).to_flat_string(cx)?, 0);
        text.push_fmt(cx, format_args!(" {attribute}=\""))?;
        while let Some(quote) = find(cx, value.chars(cx), Chars::Latin1(b"\""), copied)? {
            text.push_slice(cx, value, copied..quote)?;
            text.push_str(cx, "&quot;")?;
            copied = quote + 1;
        }
        let len = value.len(cx);
        text.push_slice(cx, value, copied..len)?;
        text.push_str(cx, "\"")?;
    }
    text.push_str(cx, ">")?;
    text.push_string(cx, content.string())?;
    text.push_fmt(cx, format_args!("</{tag}>"))?;
    text.finish(cx).map(Value::from)
}
