//! Text to and from UTF-8 and Latin-1.

use ferrite_js_vm::{Call, Chars, Result, Scope, StringBuilder, Value, type_error};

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
    let mut at = 0;
    while let Some(skipped) = memchr::memchr(0xED, &bytes[at..]) {
        at += skipped;
        if bytes[at + 1] >= 0xA0 {
            char::REPLACEMENT_CHARACTER.encode_utf8(&mut bytes[at..]);
        }
        at += 3;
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
        if rest[..len].is_ascii() {
            let mut piece = [0; CHUNK + 3];
            piece[..len].copy_from_slice(&rest[..len]);
            text.push_chars(cx, Chars::Latin1(&piece[..len]))?;
        } else {
            let (mut units, mut count) = ([0; CHUNK + 3], 0);
            for chunk in rest[..len].utf8_chunks() {
                let fault = (!chunk.invalid().is_empty()).then_some(char::REPLACEMENT_CHARACTER);
                chunk
                    .valid()
                    .chars()
                    .chain(fault)
                    .for_each(|character| count += character.encode_utf16(&mut units[count..]).len());
            }
            text.push_chars(cx, Chars::Utf16(&units[..count]))?;
        }
        cx.charge_bulk(len)?;
        range.start += len;
    }
    text.finish(cx).map(Value::from)
}

/// `encodeLatin1(string)` is a `Uint8Array`, or undefined if a character is outside Latin-1.
pub(super) fn encode_latin1<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let text = call.arg(0).to_flat_string(cx)?;
    let len = text.len(cx) as usize;
    cx.charge_bulk(len)?;
    if !text.chars(cx).fits_latin1() {
        return Ok(Value::UNDEFINED);
    }
    let ((array, bytes), mut buffer) = (new_uint8_array(cx, len)?, [0; CHUNK]);
    for start in (0..len).step_by(CHUNK) {
        let span = start..len.min(start + CHUNK);
        let piece = &mut buffer[..span.len()];
        match text.chars(cx).slice(span.clone()) {
            Chars::Latin1(units) => piece.copy_from_slice(units),
            Chars::Utf16(units) => piece.iter_mut().zip(units).for_each(|(byte, &unit)| *byte = unit as u8),
        }
        bytes.as_mut_slice(cx)[span].copy_from_slice(piece);
    }
    Ok(array)
}

/// `decodeLatin1(bytes)` is a string with one character for each byte.
pub(super) fn decode_latin1<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let Some((bytes, range)) = locate_bytes(cx, call.arg(0)) else { return cx.string("") };
    let (bytes, mut text, mut buffer) = (cx.root(bytes), StringBuilder::new(cx)?, [0; CHUNK]);
    text.reserve(cx, range.len() as u64, false)?;
    for start in range.clone().step_by(CHUNK) {
        let piece = &mut buffer[..CHUNK.min(range.end - start)];
        piece.copy_from_slice(&bytes.as_slice(cx)[start..][..piece.len()]);
        text.push_chars(cx, Chars::Latin1(piece))?;
        cx.charge_bulk(piece.len())?;
    }
    text.finish(cx).map(Value::from)
}
