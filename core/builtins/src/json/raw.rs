//! `JSON.rawJSON`.

use ferrite_js_vm::{Call, Class, IntegrityLevel, Object, Result, Scope, Value, syntax_error};

use super::parse_text;
use crate::string::units::has_ascii_at;

pub(super) fn raw_json<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let text = call.arg(0).to_flat_string(cx)?;
    let chars = text.chars(cx);
    if chars.is_empty()
        || has_ascii_at(chars, 0, b"\t\n\r {[")
        || has_ascii_at(chars, chars.len() - 1, b"\t\n\r ")
    {
        return Err(syntax_error!(cx, "raw JSON must be one primitive value, with no space around it"));
    }
    parse_text(cx, text)?;
    let raw = Object::new(cx, Class::RawJson, None, &[text.into()])?;
    raw.create(cx, "rawJSON", text)?;
    raw.set_integrity_level(cx, IntegrityLevel::Frozen)?;
    Ok(raw.into())
}

pub(super) fn is_raw_json<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    Ok(call.arg(0).as_instance(cx, Class::RawJson).is_some().into())
}
