//! Text to and from UTF-8.

use ferrite_js_vm::{Call, Result, Scope, StringBuilder, Value, type_error};

use crate::binary::{locate_bytes, new_uint8_array};

/// How much is converted between two checks for interruption.
const CHUNK: usize = 1 << 9;

/// `encodeUtf8(string)` is a `Uint8Array`, with U+FFFD for each lone surrogate.
pub(super) fn encode_utf8<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let text = call.arg(0).to_flat_string(cx)?.to_wtf8(cx)?;
    let len = text.len(cx);
    let (array, bytes) = new_uint8_array(cx, len as usize)?;
    bytes.copy_from(cx, 0, text, 0, len);
    cx.charge_bulk(len as usize)?;
    // A surrogate takes three bytes in WTF-8, as its replacement does.
    let bytes = bytes.as_mut_slice(cx);
    for at in 0..bytes.len().saturating_sub(2) {
        if bytes[at] == 0xED && bytes[at + 1] >= 0xA0 {
            char::REPLACEMENT_CHARACTER.encode_utf8(&mut bytes[at..]);
        }
    }
    Ok(array)
}

/// `decodeUtf8(bytes, isFatal)` is a string, with U+FFFD for each fault unless that is to throw.
pub(super) fn decode_utf8<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let Some((bytes, mut range)) = locate_bytes(cx, call.arg(0)) else { return cx.string("") };
    let (bytes, mut text) = (cx.root(bytes), StringBuilder::new(cx)?);
    while !range.is_empty() {
        let cx = &mut cx.turn()?;
        let rest = &bytes.as_slice(cx)[range.clone()];
        // A piece ends before a byte that starts a character, or after more than one could have.
        let is_boundary = |&at: &usize| rest.get(at).is_none_or(|byte| byte & 0xC0 != 0x80);
        let len = (CHUNK..CHUNK + 3).find(is_boundary).unwrap_or(CHUNK + 3).min(rest.len());
        if call.arg(1).to_boolean(cx) && str::from_utf8(&rest[..len]).is_err() {
            return Err(type_error!(cx, "the data is not valid UTF-8"));
        }
        // Appending can collect garbage, so the piece is copied out of the heap first.
        let mut piece = [0; CHUNK + 3];
        piece[..len].copy_from_slice(&rest[..len]);
        for chunk in piece[..len].utf8_chunks() {
            text.push_str(cx, chunk.valid())?;
            text.push_str(cx, if chunk.invalid().is_empty() { "" } else { "\u{FFFD}" })?;
        }
        cx.charge_bulk(len)?;
        range.start += len;
    }
    text.finish(cx).map(Value::from)
}
