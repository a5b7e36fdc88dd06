//! Percent-encoding: the four URI functions, and Annex B's `escape` and `unescape`.

use ferrite_js_vm::{Call, Chars, FlatString, Result, Scope, StringBuilder, Value, throw_error};

use crate::string::units::{has_ascii_at, hex_at, utf16_len};

/// A set of ASCII characters.
#[derive(Clone, Copy)]
struct AsciiSet(u128);

impl AsciiSet {
    const EMPTY: Self = Self(0);

    const fn with(self, members: &[u8]) -> Self {
        match members {
            [] => self,
            [first, rest @ ..] => Self(self.0 | 1 << *first).with(rest),
        }
    }

    fn contains(self, unit: u16) -> bool {
        unit < 128 && self.0 >> unit & 1 != 0
    }
}

const WORD: AsciiSet = AsciiSet::EMPTY
    .with(b"ABCDEFGHIJKLMNOPQRSTUVWXYZ")
    .with(b"abcdefghijklmnopqrstuvwxyz")
    .with(b"0123456789_");
const UNRESERVED: AsciiSet = WORD.with(b"-.!~*'()");
const RESERVED: &[u8] = b";/?:@&=+$,#";

pub fn encode_uri<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    rewrite(cx, call, |unit| !const { UNRESERVED.with(RESERVED) }.contains(unit), encode_code_point)
}

pub fn encode_uri_component<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    rewrite(cx, call, |unit| !UNRESERVED.contains(unit), encode_code_point)
}

pub fn decode_uri<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    rewrite(cx, call, is_percent, |cx, string, index, output| {
        let byte = escaped_byte(string.chars(cx), index as usize);
        if byte.is_some_and(|byte| RESERVED.contains(&byte)) {
            return output.push_slice(cx, string, index..index + 3).map(|()| 3);
        }
        decode_code_point(cx, string, index, output)
    })
}

pub fn decode_uri_component<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    rewrite(cx, call, is_percent, decode_code_point)
}

pub fn escape<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let needs_escape = |unit| !const { WORD.with(b"@*+-./") }.contains(unit);
    rewrite(cx, call, needs_escape, |cx, string, index, output| {
        let unit = string.chars(cx).at(index as usize);
        match u8::try_from(unit) {
            Ok(byte) => push_escaped_byte(cx, output, byte)?,
            Err(_) => output.push_fmt(cx, format_args!("%u{unit:04X}"))?,
        }
        Ok(1)
    })
}

pub fn unescape<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    rewrite(cx, call, is_percent, |cx, string, index, output| {
        let (chars, index) = (string.chars(cx), index as usize);
        let long = hex_at(chars, index + 2, 4).filter(|_| has_ascii_at(chars, index + 1, b"u"));
        let short = || hex_at(chars, index + 1, 2).map(|unit| (unit, 3));
        let (unit, len) = long.map(|unit| (unit, 6)).or_else(short).unwrap_or((b'%'.into(), 1));
        output.push_unit(cx, unit).map(|()| len)
    })
}

/// Writes what stands for the text at an index, and returns how many units that was.
type Rewrite = fn(&mut Scope<'_>, FlatString<'_>, u32, &mut StringBuilder<'_>) -> Result<u32>;

/// Copies the first argument, with `change` applied wherever a unit `is_special`.
fn rewrite<'s>(
    cx: &mut Scope<'s>,
    call: Call<'s>,
    is_special: fn(u16) -> bool,
    change: Rewrite,
) -> Result<Value<'s>> {
    let (string, mut output) = (call.arg(0).to_flat_string(cx)?, StringBuilder::new(cx)?);
    let (len, mut copied, mut index) = (string.len(cx), 0, 0);
    while index < len {
        cx.charge(1)?;
        if is_special(string.chars(cx).at(index as usize)) {
            output.push_slice(cx, string, copied..index)?;
            index += change(cx, string, index, &mut output)?;
            copied = index;
        } else {
            index += 1;
        }
    }
    if copied == 0 {
        return Ok(string.into());
    }
    output.push_slice(cx, string, copied..len)?;
    output.finish(cx).map(Value::from)
}

fn is_percent(unit: u16) -> bool {
    unit == b'%'.into()
}

fn push_escaped_byte(cx: &mut Scope<'_>, output: &mut StringBuilder<'_>, byte: u8) -> Result<()> {
    let digit = |nibble: u8| b"0123456789ABCDEF"[usize::from(nibble)];
    output.push_chars(cx, Chars::Latin1(&[b'%', digit(byte >> 4), digit(byte & 0xF)]))
}

fn escaped_byte(chars: Chars<'_>, index: usize) -> Option<u8> {
    hex_at(chars, index + 1, 2).filter(|_| is_percent(chars.at(index))).map(|byte| byte as u8)
}

fn encode_code_point(
    cx: &mut Scope<'_>,
    string: FlatString<'_>,
    index: u32,
    output: &mut StringBuilder<'_>,
) -> Result<u32> {
    let Some(character) = char::from_u32(string.chars(cx).code_point_at(index as usize)) else {
        return Err(throw_error!(cx, Uri, "cannot encode the lone surrogate at position {index}"));
    };
    character.encode_utf8(&mut [0; 4]).bytes().try_for_each(|byte| push_escaped_byte(cx, output, byte))?;
    Ok(utf16_len(character.into()))
}

fn decode_code_point(
    cx: &mut Scope<'_>,
    string: FlatString<'_>,
    index: u32,
    output: &mut StringBuilder<'_>,
) -> Result<u32> {
    let Some(character) = escaped_character(string.chars(cx), index as usize) else {
        return Err(throw_error!(cx, Uri, "the escape at position {index} is not percent-encoded UTF-8"));
    };
    output.push_code_point(cx, character.into())?;
    Ok(3 * character.len_utf8() as u32)
}

fn escaped_character(chars: Chars<'_>, start: usize) -> Option<char> {
    let mut buffer = [0; 4];
    let bytes = buffer.get_mut(..escaped_byte(chars, start)?.leading_ones().max(1) as usize)?;
    for (byte, index) in bytes.iter_mut().zip((start..).step_by(3)) {
        *byte = escaped_byte(chars, index)?;
    }
    core::str::from_utf8(bytes).ok()?.chars().next()
}
