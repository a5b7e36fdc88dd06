//! Text to and from bytes.

use encoding_rs::{CoderResult, Decoder, Encoding, REPLACEMENT, UTF_16BE, UTF_16LE, mem};
use ferrite_js_builtins::new_uint8_array;
use ferrite_js_vm::{Call, Chars, Object, Result, Scope, StringBuilder, Value, range_error, type_error};

use crate::bytes::Input;

/// How much is converted between two checks for interruption.
const CHUNK: usize = 1 << 9;

/// `encodeUtf8(string)` is a `Uint8Array`, with U+FFFD for each lone surrogate.
pub(crate) fn encode_utf8<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let text = call.arg(0).to_flat_string(cx)?;
    let (len, size) = (text.len(cx) as usize, text.chars(cx).utf8_len());
    cx.charge_bulk(len + size)?;
    let ((array, bytes), mut buffer) = (new_uint8_array(cx, size)?, [0; 4 * CHUNK]);
    let (mut read, mut written) = (0, 0);
    while read < len {
        let (unit_count, byte_count) = match text.chars(cx).slice(read..len) {
            Chars::Latin1(units) => mem::convert_latin1_to_utf8_partial(units, &mut buffer),
            Chars::Utf16(units) => mem::convert_utf16_to_utf8_partial(units, &mut buffer),
        };
        bytes.as_mut_slice(cx)[written..][..byte_count].copy_from_slice(&buffer[..byte_count]);
        (read, written) = (read + unit_count, written + byte_count);
    }
    Ok(array)
}

/// `decodeUtf8(bytes, isFatal)` is a string, with U+FFFD for each fault unless that is to throw.
pub(crate) fn decode_utf8<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let bytes = Input::of(cx, call.arg(0));
    let (mut range, mut text) = (0..bytes.len(), StringBuilder::new(cx)?);
    while !range.is_empty() {
        let cx = &mut cx.turn()?;
        let rest = &bytes.get(cx)[range.clone()];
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
            let mut units = [0; CHUNK + 4];
            let count = mem::convert_utf8_to_utf16(&rest[..len], &mut units);
            text.push_chars(cx, Chars::Utf16(&units[..count]))?;
        }
        cx.charge_bulk(len)?;
        range.start += len;
    }
    text.finish(cx).map(Value::from)
}

/// `encodeLatin1(string)` is a `Uint8Array`, or undefined if a character is outside Latin-1.
pub(crate) fn encode_latin1<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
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
pub(crate) fn decode_latin1<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let bytes = Input::of(cx, call.arg(0));
    let (range, mut text, mut buffer) = (0..bytes.len(), StringBuilder::new(cx)?, [0; CHUNK]);
    text.reserve(cx, range.len() as u64, false)?;
    for start in range.clone().step_by(CHUNK) {
        let piece = &mut buffer[..CHUNK.min(range.end - start)];
        piece.copy_from_slice(&bytes.get(cx)[start..][..piece.len()]);
        text.push_chars(cx, Chars::Latin1(piece))?;
        cx.charge_bulk(piece.len())?;
    }
    text.finish(cx).map(Value::from)
}

fn encoding(cx: &mut Scope<'_>, label: Value<'_>) -> Result<&'static Encoding> {
    let text = label.to_flat_string(cx)?;
    cx.charge_bulk(text.len(cx) as usize)?;
    let encoding = text.chars(cx).fits_latin1().then(|| text.to_wtf8(cx)).transpose()?;
    let encoding = encoding.and_then(|label| Encoding::for_label(label.as_slice(cx)));
    let encoding = encoding.filter(|&encoding| encoding != REPLACEMENT);
    encoding.ok_or_else(|| range_error!(cx, "the encoding {} is not supported", label.show(cx)))
}

/// `encodingOf(label)` is the encoding's name. It throws if there is none.
pub(crate) fn encoding_of<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let name = encoding(cx, call.arg(0))?.name();
    cx.string(name)
}

/// Whether a decoder that has read `bytes` is as a new one is.
fn is_at_rest(decoder: &Decoder, bytes: &[u8]) -> bool {
    let is_whole = |high: u8| bytes.len().is_multiple_of(2) && high & 0xFC != 0xD8;
    match *bytes {
        [.., _, high] if decoder.encoding() == UTF_16LE => is_whole(high),
        [.., high, _] if decoder.encoding() == UTF_16BE => is_whole(high),
        _ => decoder.latin1_byte_compatible_up_to(&[]).is_some(),
    }
}

/// `decodeText(encoding, bytes, skipped, isFatal, isLast)` is `[text, rest, skipped]`.
///
/// A decoder cannot be kept in the heap. So a stream keeps its bytes from `rest` on, where the decoder was last at
/// rest, and gives them again with the next. `skipped` counts the code units that those have given already.
pub(crate) fn decode_text<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    /// So many bytes at the end are read one at a time, to find a place of rest.
    const TAIL: usize = 8;
    let encoding = encoding(cx, call.arg(0))?;
    let (input, skipped) = (Input::of(cx, call.arg(1)), crate::engine::count(cx, call.arg(2))?);
    let (is_fatal, is_last) = (call.arg(3).to_boolean(cx), call.arg(4).to_boolean(cx));
    let (mut decoder, mut text) = (encoding.new_decoder_without_bom_handling(), StringBuilder::new(cx)?);
    let (mut at, mut given, mut rest, mut given_at_rest) = (0, 0, 0, 0);
    loop {
        let cx = &mut cx.turn()?;
        let end = input.len().min(at + (input.len() - at).saturating_sub(TAIL).clamp(1, CHUNK));
        let (mut units, is_end) = ([0; CHUNK], end == input.len());
        let (status, read, written, has_fault) =
            decoder.decode_to_utf16(&input.get(cx)[at..end], &mut units, is_last && is_end);
        if has_fault && is_fatal {
            return Err(type_error!(cx, "the data is not valid {}", encoding.name()));
        }
        let new = &units[skipped.saturating_sub(given).min(written)..written];
        if new.iter().all(|&unit| unit < 0x100) {
            let mut narrow = [0; CHUNK];
            narrow.iter_mut().zip(new).for_each(|(byte, &unit)| *byte = unit as u8);
            text.push_chars(cx, Chars::Latin1(&narrow[..new.len()]))?;
        } else {
            text.push_chars(cx, Chars::Utf16(new))?;
        }
        cx.charge_bulk(4 * read)?;
        at += read;
        given += written;
        let is_drained = status == CoderResult::InputEmpty;
        if !is_last && is_drained && is_at_rest(&decoder, &input.get(cx)[..at]) {
            (rest, given_at_rest) = (at, given);
        }
        if is_end && is_drained {
            break;
        }
    }
    let fields = [text.finish(cx)?.into(), (rest as u32).into(), ((given - given_at_rest) as u32).into()];
    Object::array_from(cx, &fields).map(Value::from)
}
