//! WTF-8: UTF-8 in which a lone surrogate is written as the three bytes of its code point.

use ferrite_js_arena::{JobVec, Stop};

const LEAD_SURROGATES: core::ops::Range<u32> = 0xD800..0xDC00;
const TRAIL_SURROGATES: core::ops::Range<u32> = 0xDC00..0xE000;

/// The first code point of `bytes` and its length. Malformed text reads as U+FFFD, a byte at a time.
pub(crate) fn decode(bytes: &[u8]) -> (u32, usize) {
    let low = |byte: u8| u32::from(byte & 0x3F);
    match *bytes {
        [a @ 0..0x80, ..] => (u32::from(a), 1),
        [a @ 0xC2..0xE0, b @ 0x80..0xC0, ..] => (u32::from(a & 0x1F) << 6 | low(b), 2),
        [a @ 0xE0..0xF0, b @ 0x80..0xC0, c @ 0x80..0xC0, ..] => {
            (u32::from(a & 0x0F) << 12 | low(b) << 6 | low(c), 3)
        }
        [a @ 0xF0..0xF5, b @ 0x80..0xC0, c @ 0x80..0xC0, d @ 0x80..0xC0, ..] => {
            (u32::from(a & 0x07) << 18 | low(b) << 12 | low(c) << 6 | low(d), 4)
        }
        _ => (u32::from(char::REPLACEMENT_CHARACTER), 1),
    }
}

/// Appends a code point, joining a trail surrogate to the lead surrogate before it.
pub(crate) fn push(text: &mut JobVec<'_, u8>, mut code_point: u32) -> Result<(), Stop> {
    if TRAIL_SURROGATES.contains(&code_point)
        && let Some(lead_start) = text.len().checked_sub(3)
        && let (lead, 3) = decode(&text[lead_start..])
        && LEAD_SURROGATES.contains(&lead)
    {
        text.truncate(lead_start);
        code_point =
            0x1_0000 + ((lead - LEAD_SURROGATES.start) << 10) + (code_point - TRAIL_SURROGATES.start);
    }
    match char::from_u32(code_point) {
        Some(character) => text.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes()),
        None => text.extend_from_slice(&[
            0xED,
            0x80 | (code_point >> 6 & 0x3F) as u8,
            0x80 | (code_point & 0x3F) as u8,
        ]),
    }
}
