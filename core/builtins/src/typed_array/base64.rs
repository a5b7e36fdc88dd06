//! `Uint8Array` to and from base64.

use base64::{DecodeError, Engine};
use ferrite_js_vm::{
    Call, Chars, ElementType, FlatString, Object, Result, Scope, TypedArray, Value, type_error,
};

use super::codec::{self, Progress};
use super::kinds;
use super::view::{View, charge_by_batch};

#[derive(Clone, Copy)]
enum Alphabet {
    Standard,
    Url,
}

impl Alphabet {
    fn from_options(cx: &mut Scope<'_>, options: Option<Object<'_>>) -> Result<Self> {
        Ok([Self::Standard, Self::Url][choice(cx, options, "alphabet", &["base64", "base64url"])?])
    }

    fn sextet(self, unit: u16) -> Option<u32> {
        let characters = match self {
            Self::Standard => &base64::alphabet::STANDARD,
            Self::Url => &base64::alphabet::URL_SAFE,
        };
        memchr::memchr(u8::try_from(unit).ok()?, characters.as_str().as_bytes()).map(|sextet| sextet as u32)
    }

    /// It neither writes padding nor takes any.
    #[cfg(all(feature = "std", any(target_arch = "x86_64", target_arch = "aarch64")))]
    fn engine(self) -> &'static impl Engine {
        extern crate std;
        use base64::engine::{Simd, general_purpose::NO_PAD};
        static ENGINES: std::sync::LazyLock<[Simd; 2]> =
            std::sync::LazyLock::new(|| [Simd::standard(NO_PAD), Simd::url_safe(NO_PAD)]);
        &ENGINES[self as usize]
    }

    #[cfg(not(all(feature = "std", any(target_arch = "x86_64", target_arch = "aarch64"))))]
    fn engine(self) -> &'static impl Engine {
        use base64::engine::general_purpose::{STANDARD_NO_PAD, URL_SAFE_NO_PAD};
        &[STANDARD_NO_PAD, URL_SAFE_NO_PAD][self as usize]
    }

    /// Decodes whole groups, up to the first that has a character from outside the alphabet. It gives their number.
    fn decode_groups(self, text: &[u8], bytes: &mut [u8; codec::BLOCK]) -> usize {
        let mut count = (text.len() / 4).min(codec::BLOCK / 3);
        count -= usize::from(text[..4 * count].ends_with(b"="));
        while let Err(error) = self.engine().decode_slice_unchecked(&text[..4 * count], bytes) {
            count = if let DecodeError::InvalidByte(index, _) = error { index / 4 } else { count - 1 };
        }
        count
    }
}

/// What to do with a last group of fewer than four characters.
#[derive(Clone, Copy, PartialEq, Eq)]
enum LastChunk {
    Loose,
    Strict,
    StopBeforePartial,
}

/// GetOptionsObject.
fn options_of<'s>(cx: &mut Scope<'s>, options: Value<'s>) -> Result<Option<Object<'s>>> {
    if !options.is_object() && !options.is_undefined() {
        return Err(type_error!(cx, "the options must be an object, not {}", options.show(cx)));
    }
    Ok(options.as_object())
}

/// Which of `choices` an option is. The first is the default.
fn choice(cx: &mut Scope<'_>, options: Option<Object<'_>>, name: &str, choices: &[&str]) -> Result<usize> {
    let value = options.map_or(Ok(Value::UNDEFINED), |options| options.get(cx, name))?;
    if value.is_undefined() {
        return Ok(0);
    }
    let text = value.as_string().map(|text| text.flatten(cx)).transpose()?;
    let position = text.and_then(|text| choices.iter().position(|choice| text.chars(cx).is(choice)));
    position.ok_or_else(|| type_error!(cx, "invalid {name} {}", value.show(cx)))
}

pub fn to_base64<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let (array, options) = (codec::this_array(cx, call)?, options_of(cx, call.arg(0))?);
    let alphabet = Alphabet::from_options(cx, options)?;
    let omits_padding =
        options.map_or(Ok(Value::FALSE), |options| options.get(cx, "omitPadding"))?.to_boolean(cx);
    let view = View::of_array(cx, array)?;
    codec::encode(cx, view, u64::from(view.len.div_ceil(3)) * 4, &|bytes, text| {
        let len = alphabet.engine().encode_slice(bytes, text).expect("there is room for a block");
        let padded_len = if omits_padding { len } else { len.next_multiple_of(4) };
        text[len..padded_len].fill(b'=');
        padded_len
    })
}

/// FromBase64.
struct Decoder<'s> {
    text: FlatString<'s>,
    alphabet: Alphabet,
    last_chunk: LastChunk,
    /// The index of the next unit to read.
    at: u32,
}

impl<'s> Decoder<'s> {
    fn from_arguments(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Self> {
        let (text, options) = (codec::require_text(cx, call.arg(0))?, options_of(cx, call.arg(1))?);
        let alphabet = Alphabet::from_options(cx, options)?;
        let last_chunk =
            choice(cx, options, "lastChunkHandling", &["loose", "strict", "stop-before-partial"])?;
        let last_chunk = [LastChunk::Loose, LastChunk::Strict, LastChunk::StopBeforePartial][last_chunk];
        Ok(Self { text, alphabet, last_chunk, at: 0 })
    }

    /// The next unit that is not ASCII white space.
    #[inline]
    fn next(&mut self, cx: &Scope<'_>) -> Result<Option<u16>> {
        while let Some(unit) = self.text.chars(cx).get(self.at as usize) {
            charge_by_batch(cx, self.at, self.text.len(cx))?;
            self.at += 1;
            if !matches!(unit, 0x09 | 0x0A | 0x0C | 0x0D | 0x20) {
                return Ok(Some(unit));
            }
        }
        Ok(None)
    }

    fn malformed<T>(&self, cx: &mut Scope<'_>, fault: &str) -> Result<T> {
        codec::malformed(cx, "base64", self.at - 1, fault)
    }

    /// Decodes groups for as long as they fit and have nothing but characters of the alphabet.
    fn decode_plain_groups(
        &mut self,
        cx: &mut Scope<'_>,
        target: View<'_>,
        progress: &mut Progress,
    ) -> Result<()> {
        progress.read = self.at;
        let mut block = [0; codec::BLOCK];
        loop {
            let Chars::Latin1(text) = self.text.chars(cx) else { return Ok(()) };
            let (rest, room) = (&text[self.at as usize..], (target.len - progress.written) as usize / 3);
            let count = self.alphabet.decode_groups(&rest[..rest.len().min(4 * room)], &mut block);
            target.write_bytes(cx, progress.written, &block[..3 * count]);
            self.at += 4 * count as u32;
            (progress.read, progress.written) = (self.at, progress.written + 3 * count as u32);
            cx.charge(1 + count as u32 / 2)?;
            if 3 * count < codec::BLOCK {
                return Ok(());
            }
        }
    }

    /// Decodes as many groups as there is room for in `target`.
    fn decode(mut self, cx: &mut Scope<'_>, target: View<'_>) -> Result<Progress> {
        let (mut progress, mut bits, mut count) = (Progress::default(), 0, 0);
        self.decode_plain_groups(cx, target, &mut progress)?;
        let is_padded = loop {
            let room = target.len - progress.written;
            if room == 0 {
                return Ok(progress);
            }
            let sextet = match self.next(cx)? {
                None => break false,
                Some(PADDING) => break true,
                Some(unit) => self.alphabet.sextet(unit),
            };
            let Some(sextet) = sextet else {
                return self.malformed(cx, "the character is not in the alphabet");
            };
            if count > room {
                return Ok(progress);
            }
            (bits, count) = (bits << 6 | sextet, count + 1);
            if count == 4 {
                progress.write(cx, target, bits, 3);
                (bits, count) = (0, 0);
                self.decode_plain_groups(cx, target, &mut progress)?;
            }
        };
        if !self.accepts_last_group(cx, count, is_padded)? {
            return Ok(progress);
        }
        let spare_bits = 6 * count % 8;
        if self.last_chunk == LastChunk::Strict && bits & ((1 << spare_bits) - 1) != 0 {
            return self.malformed(cx, "the bits after the last byte are not zero");
        }
        progress.write(cx, target, bits >> spare_bits, 6 * count / 8);
        progress.read = self.at;
        Ok(progress)
    }

    /// Reads to the end, after a group of `count` characters. Returns false if the group is to be left.
    fn accepts_last_group(&mut self, cx: &mut Scope<'_>, count: u32, is_padded: bool) -> Result<bool> {
        let may_leave = self.last_chunk == LastChunk::StopBeforePartial;
        if !is_padded {
            return match count {
                0 => Ok(true),
                _ if may_leave => Ok(false),
                2.. if self.last_chunk == LastChunk::Loose => Ok(true),
                _ => self.malformed(cx, "the last group is incomplete"),
            };
        }
        let is_complete = match count {
            2 => match self.next(cx)? {
                None if may_leave => return Ok(false),
                unit => unit == Some(PADDING),
            },
            _ => count == 3,
        };
        if is_complete && self.next(cx)?.is_none() {
            Ok(true)
        } else {
            self.malformed(cx, "the padding is wrong")
        }
    }
}

const PADDING: u16 = b'=' as u16;

pub fn from_base64<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let decoder = Decoder::from_arguments(cx, call)?;
    // With a byte to spare, decoding never stops for lack of room.
    let capacity = decoder.text.len(cx) / 4 * 3 + 3;
    let roomy = View::new(cx, ElementType::Uint8, capacity.into())?;
    let len = decoder.decode(cx, roomy)?.written;
    let data = cx.root(roomy.buffer.data(cx)).expect("a new buffer is in the heap");
    roomy.buffer.set_data(cx, data, len);
    let prototype = cx.intrinsic(kinds::prototype_of(ElementType::Uint8))?;
    Ok(TypedArray::new(cx, prototype, ElementType::Uint8, roomy.buffer, 0, Some(len))?.object().into())
}

pub fn set_from_base64<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let (array, decoder) = (codec::this_array(cx, call)?, Decoder::from_arguments(cx, call)?);
    let target = View::of_array(cx, array)?;
    decoder.decode(cx, target)?.into_result(cx)
}
