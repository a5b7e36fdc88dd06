//! `JSON`.

mod lexer;
mod parse;
mod quote;
#[cfg(feature = "extras")]
mod raw;
mod revive;
mod runs;
mod stringify;

use ferrite_js_vm::library::{ObjectSpec, method, to_string_tag};
use ferrite_js_vm::{Call, Chars, Result, Scope, Value};

pub use parse::parse_text;

ferrite_js_vm::slots! {
    /// The internal slot of a raw JSON object that holds its text.
    RAW_TEXT,
}

pub static JSON: ObjectSpec = ObjectSpec::plain(&[
    method("parse", 2, parse),
    method("stringify", 3, stringify::stringify),
    #[cfg(feature = "extras")]
    method("rawJSON", 1, raw::raw_json),
    #[cfg(feature = "extras")]
    method("isRawJSON", 1, raw::is_raw_json),
    to_string_tag("JSON"),
]);

fn parse<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let (text, reviver) = (call.arg(0).to_flat_string(cx)?, call.arg(1));
    if reviver.is_callable(cx) { revive::parse_and_revive(cx, text, reviver) } else { parse_text(cx, text) }
}

/// The first index from `start` on with a quotation mark, a backslash, a control character or a
/// surrogate, or else the length.
#[inline]
fn end_of_plain_text(chars: Chars<'_>, start: usize) -> usize {
    let is_special = |unit: u16| matches!(unit, ..0x20 | 0x22 | 0x5C | 0xD800..0xE000);
    let bytes = match chars {
        Chars::Latin1(bytes) => &bytes[start..],
        Chars::Utf16(units) => {
            return start + units[start..].iter().take_while(|&&unit| !is_special(unit)).count();
        }
    };
    let (words, tail) = bytes.as_chunks::<8>();
    for (index, &word) in words.iter().enumerate() {
        let special = special_bytes(u64::from_le_bytes(word));
        if special != 0 {
            return start + 8 * index + special.trailing_zeros() as usize / 8;
        }
    }
    start + 8 * words.len() + tail.iter().take_while(|&&byte| !is_special(byte.into())).count()
}

/// Zero if none of the bytes is a quotation mark, a backslash or a control character. Otherwise its lowest bit is in the
/// first that is.
#[inline(always)]
fn special_bytes(word: u64) -> u64 {
    const ONES: u64 = u64::MAX / 0xFF;
    // Subtraction borrows into the top bit of the first byte that is below the subtrahend.
    let below = |word: u64, limit: u64| word.wrapping_sub(ONES * limit) & !word & (ONES * 0x80);
    below(word, 0x20) | below(word ^ (ONES * 0x22), 1) | below(word ^ (ONES * 0x5C), 1)
}

/// Whether Latin-1 text can be written as it is. The last bytes are read as one word, which may repeat some.
#[inline(always)]
fn is_plain_text(bytes: &[u8]) -> bool {
    let last = match (bytes.last_chunk(), bytes.first_chunk().zip(bytes.last_chunk()), bytes) {
        (Some(&last), ..) => u64::from_le_bytes(last),
        (_, Some((&low, &high)), _) => {
            u64::from(u32::from_le_bytes(low)) << 32 | u64::from(u32::from_le_bytes(high))
        }
        (.., []) => return true,
        (.., [first, ..]) => {
            u64::from_le_bytes([*first, bytes[bytes.len() / 2], bytes[bytes.len() - 1], 32, 32, 32, 32, 32])
        }
    };
    special_bytes(last) == 0
        && bytes.as_chunks().0.iter().all(|&word| special_bytes(u64::from_le_bytes(word)) == 0)
}

/// The letter that follows a backslash, and the unit that the two stand for.
const SHORT_ESCAPES: [(u8, u8); 8] = [
    (b'"', b'"'),
    (b'\\', b'\\'),
    (b'n', b'\n'),
    (b't', b'\t'),
    (b'r', b'\r'),
    (b'/', b'/'),
    (b'b', 8),
    (b'f', 12),
];
