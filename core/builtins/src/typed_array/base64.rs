//! `Uint8Array` to and from base64.

use ferrite_js_vm::{Call, ElementType, FlatString, Object, Result, Scope, TypedArray, Value, type_error};

use super::codec::{self, Progress};
use super::kinds;
use super::view::{View, charge_by_batch};

/// The characters for 62 and 63, which are all that differs between the alphabets.
#[derive(Clone, Copy)]
struct Alphabet([u8; 2]);

impl Alphabet {
    fn from_options(cx: &mut Scope<'_>, options: Option<Object<'_>>) -> Result<Self> {
        Ok(Self([*b"+/", *b"-_"][choice(cx, options, "alphabet", &["base64", "base64url"])?]))
    }

    fn character(self, sextet: usize) -> u8 {
        let shared = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789";
        shared.get(sextet).copied().unwrap_or(self.0[sextet % 2])
    }

    /// Each ASCII character's value.
    fn sextets(self) -> [Option<u8>; 128] {
        let mut sextets = [None; 128];
        (0..64).for_each(|sextet| sextets[usize::from(self.character(sextet.into()))] = Some(sextet));
        sextets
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
    codec::encode(cx, view, u64::from(view.len.div_ceil(3)) * 4, &|bytes, push| {
        for group in bytes.chunks(3) {
            let bits =
                group.iter().fold(0, |high, &byte| high << 8 | usize::from(byte)) << (24 - 8 * group.len());
            (0..=group.len()).for_each(|place| push(alphabet.character(bits >> (18 - 6 * place) & 63)));
            (group.len()..3).filter(|_| !omits_padding).for_each(|_| push(b'='));
        }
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

    /// Decodes as many groups as there is room for in `target`.
    fn decode(mut self, cx: &mut Scope<'_>, target: View<'_>) -> Result<Progress> {
        let (sextets, mut progress) = (self.alphabet.sextets(), Progress::default());
        let (mut bits, mut count) = (0, 0);
        let is_padded = loop {
            let room = target.len - progress.written;
            if room == 0 {
                return Ok(progress);
            }
            let sextet = match self.next(cx)? {
                None => break false,
                Some(PADDING) => break true,
                Some(unit) => sextets.get(usize::from(unit)).copied().flatten(),
            };
            let Some(sextet) = sextet else {
                return self.malformed(cx, "the character is not in the alphabet");
            };
            if count > room {
                return Ok(progress);
            }
            (bits, count) = (bits << 6 | u32::from(sextet), count + 1);
            if count == 4 {
                progress.write(cx, target, bits, 3);
                (progress.read, bits, count) = (self.at, 0, 0);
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
