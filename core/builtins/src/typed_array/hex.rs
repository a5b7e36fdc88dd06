//! `Uint8Array` to and from hexadecimal.

use ferrite_js_vm::{Call, ElementType, FlatString, Result, Scope, Value};

use super::codec::{self, Progress};
use super::view::{View, charge_by_batch};

pub fn to_hex<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let view = codec::this_array(cx, call).and_then(|array| View::of_array(cx, array))?;
    codec::encode(cx, view, 2 * u64::from(view.len), &|bytes, text| {
        for (pair, byte) in text.as_chunks_mut().0.iter_mut().zip(bytes) {
            *pair = [byte >> 4, byte & 0xF].map(|nibble| b"0123456789abcdef"[usize::from(nibble)]);
        }
        2 * bytes.len()
    })
}

/// FromHex, as far as there is room in `target`.
fn decode(cx: &mut Scope<'_>, text: FlatString<'_>, target: View<'_>) -> Result<Progress> {
    let (len, mut progress) = (text.len(cx), Progress::default());
    if !len.is_multiple_of(2) {
        return codec::malformed(cx, "hex", len, "the number of digits is odd");
    }
    let count = target.len.min(len / 2);
    for turn in 0..count {
        charge_by_batch(cx, turn, count)?;
        let digit = |at: u32| char::from_u32(text.chars(cx).at(at as usize).into())?.to_digit(16);
        let Some((high, low)) = digit(progress.read).zip(digit(progress.read + 1)) else {
            return codec::malformed(cx, "hex", progress.read, "expected two hexadecimal digits");
        };
        progress.write(cx, target, high << 4 | low, 1);
        progress.read += 2;
    }
    Ok(progress)
}

pub fn from_hex<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let text = codec::require_text(cx, call.arg(0))?;
    let len = text.len(cx) / 2;
    let target = View::new(cx, ElementType::Uint8, len.into())?;
    decode(cx, text, target)?;
    Ok(target.into())
}

pub fn set_from_hex<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let (array, text) = (codec::this_array(cx, call)?, codec::require_text(cx, call.arg(0))?);
    let target = View::of_array(cx, array)?;
    decode(cx, text, target)?.into_result(cx)
}
