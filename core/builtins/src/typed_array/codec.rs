//! What base64 and hex share: bytes of a `Uint8Array` to text, and back.
//!
//! The specification says how far decoding gets before an error or a full array, and how much it has
//! read by then. Codec crates do not say, so the two decoders are our own.

use ferrite_js_vm::{
    Call, Chars, ElementType, FlatString, Object, Result, Scope, StringBuilder, TypedArray, Value,
    syntax_error, type_error,
};

use super::view::{self, View};

/// ValidateUint8Array.
pub fn this_array<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<TypedArray<'s>> {
    let array = view::require(cx, call.this())?;
    if array.element_type(cx) != ElementType::Uint8 {
        return Err(type_error!(cx, "the typed array is not a Uint8Array"));
    }
    Ok(array)
}

pub fn require_text<'s>(cx: &mut Scope<'s>, value: Value<'s>) -> Result<FlatString<'s>> {
    value.as_string().ok_or_else(|| type_error!(cx, "{} is not a string", value.show(cx)))?.flatten(cx)
}

/// Writes the text for some bytes, and gives its length. Unless they are the last, there are [`BLOCK`] of them.
pub type Encoder<'e> = &'e dyn Fn(&[u8], &mut [u8; 2 * BLOCK]) -> usize;

/// A whole number of base64's groups.
pub const BLOCK: usize = if ferrite_js_vm::IS_COMPACT { 192 } else { 1152 };

/// Encodes all of `view`, as `len` characters.
pub fn encode<'s>(cx: &mut Scope<'s>, view: View<'_>, len: u64, encoder: Encoder<'_>) -> Result<Value<'s>> {
    let mut text = StringBuilder::new(cx)?;
    text.reserve(cx, len, false)?;
    let (mut block, mut characters) = ([0; BLOCK], [0; 2 * BLOCK]);
    for start in (0..view.len).step_by(BLOCK) {
        let bytes = &mut block[..BLOCK.min((view.len - start) as usize)];
        cx.charge(1 + bytes.len() as u32 / 8)?;
        view.read_bytes(cx, start, bytes);
        let count = encoder(bytes, &mut characters);
        text.push_chars(cx, Chars::Latin1(&characters[..count]))?;
    }
    text.finish(cx).map(Value::from)
}

/// How far decoding got.
#[derive(Default)]
pub struct Progress {
    pub read: u32,
    pub written: u32,
}

impl Progress {
    /// Writes the low `count` bytes of `bits`, the highest first.
    pub fn write(&mut self, cx: &mut Scope<'_>, target: View<'_>, bits: u32, count: u32) {
        for place in (0..count).rev() {
            target.write(cx, self.written, (bits >> (8 * place)).into());
            self.written += 1;
        }
    }

    /// What `setFromBase64` and `setFromHex` return.
    pub fn into_result<'s>(self, cx: &mut Scope<'s>) -> Result<Value<'s>> {
        let result = Object::plain(cx)?;
        result.create(cx, "read", self.read)?;
        result.create(cx, "written", self.written)?;
        Ok(result.into())
    }
}

pub fn malformed<T>(cx: &mut Scope<'_>, encoding: &str, at: u32, fault: &str) -> Result<T> {
    Err(syntax_error!(cx, "invalid {encoding} at index {at}: {fault}"))
}
