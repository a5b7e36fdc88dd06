//! Writing patterns as text: `source`, `toString` and `RegExp.escape`.

use ferrite_js_vm::{Call, Chars, Result, Scope, StringBuilder, Value, type_error};

use super::{this_object, this_regexp_or_prototype};
use crate::string::units::{is_surrogate, utf16_len};

/// EscapeRegExpPattern, which makes the source fit between a literal's slashes.
pub(super) fn get<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let source =
        this_regexp_or_prototype(cx, call)?.map(|regexp| regexp.pattern(cx).source(cx)).transpose()?;
    let Some(source) = source.filter(|source| !source.is_empty(cx)) else { return cx.string("(?:)") };
    let (len, mut text, mut copied) = (source.len(cx), StringBuilder::new(cx)?, 0);
    let (mut is_in_class, mut is_escaped) = (false, false);
    cx.charge(len / 2)?;
    for index in 0..len {
        let character = char::from_u32(source.chars(cx).at(index as usize).into()).unwrap_or_default();
        let escape = match character {
            '\n' => Some("\\n"),
            '\r' => Some("\\r"),
            '\u{2028}' => Some("\\u2028"),
            '\u{2029}' => Some("\\u2029"),
            '/' if !is_in_class && !is_escaped => Some("\\/"),
            _ => None,
        };
        if let Some(escape) = escape {
            text.push_slice(cx, source, copied..index - u32::from(is_escaped))?;
            text.push_str(cx, escape)?;
            copied = index + 1;
        } else if matches!(character, '[' | ']') && !is_escaped {
            is_in_class = character == '[';
        }
        is_escaped = character == '\\' && !is_escaped;
    }
    if copied == 0 {
        return Ok(source.into());
    }
    text.push_slice(cx, source, copied..len)?;
    text.finish(cx).map(Value::from)
}

pub(super) fn to_string<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let (object, mut text) = (this_object(cx, call)?, StringBuilder::new(cx)?);
    for name in ["source", "flags"] {
        let part = object.get(cx, name)?.to_string(cx)?;
        text.push_str(cx, "/")?;
        text.push_string(cx, part)?;
    }
    text.finish(cx).map(Value::from)
}

pub(super) fn escape<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let Some(string) = call.arg(0).as_string() else {
        return Err(type_error!(cx, "'escape' needs a string, not {}", call.arg(0).show(cx)));
    };
    let (string, mut text, mut index) = (string.flatten(cx)?, StringBuilder::new(cx)?, 0);
    while index < string.len(cx) {
        cx.charge(2)?;
        let code_point = string.chars(cx).code_point_at(index as usize);
        push_escaped(cx, &mut text, code_point, index == 0)?;
        index += utf16_len(code_point);
    }
    text.finish(cx).map(Value::from)
}

/// EncodeForRegExpEscape. A leading letter or digit is escaped too, lest it extend an escape before it.
fn push_escaped(
    cx: &mut Scope<'_>,
    text: &mut StringBuilder<'_>,
    code_point: u32,
    is_first: bool,
) -> Result<()> {
    let is_space = u16::try_from(code_point).is_ok_and(Chars::is_white_space);
    match u8::try_from(code_point) {
        Ok(byte) if b"^$\\.*+?()[]{}|/".contains(&byte) => text.push_chars(cx, Chars::Latin1(&[b'\\', byte])),
        Ok(byte @ b'\t'..=b'\r') => {
            text.push_chars(cx, Chars::Latin1(&[b'\\', b"tnvfr"[usize::from(byte - b'\t')]]))
        }
        Ok(byte)
            if is_space
                || b",-=<>#&!%:;@~'`\"".contains(&byte)
                || (is_first && byte.is_ascii_alphanumeric()) =>
        {
            text.push_fmt(cx, format_args!("\\x{byte:02x}"))
        }
        _ if is_space || is_surrogate(code_point) => text.push_fmt(cx, format_args!("\\u{code_point:04x}")),
        _ => text.push_code_point(cx, code_point),
    }
}
