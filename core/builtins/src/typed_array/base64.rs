//! `Uint8Array` to and from base64.

use ferrite_js_vm::{
    Call, Chars, ElementType, FlatString, Object, Result, Scope, TypedArray, Value, type_error,
};

use super::codec::{self, Progress};
use super::kinds;
use super::view::{View, charge_by_batch};

struct Alphabet {
    characters: [u8; 64],
    /// The value of each Latin-1 unit, or `FOREIGN`.
    sextets: [u8; 256],
}

const FOREIGN: u8 = 0xFF;

impl Alphabet {
    const fn new(characters: &[u8; 64]) -> Self {
        let (mut sextets, mut sextet) = ([FOREIGN; 256], 0);
        while sextet < characters.len() {
            sextets[characters[sextet] as usize] = sextet as u8;
            sextet += 1;
        }
        Self { characters: *characters, sextets }
    }

    fn from_options(cx: &mut Scope<'_>, options: Option<Object<'_>>) -> Result<&'static Self> {
        static ALPHABETS: [Alphabet; 2] = [
            Alphabet::new(b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"),
            Alphabet::new(b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_"),
        ];
        Ok(&ALPHABETS[choice(cx, options, "alphabet", &["base64", "base64url"])?])
    }

    #[inline]
    fn encode_group(&self, [first, second, third]: [u8; 3]) -> [u8; 4] {
        let bits = u32::from_be_bytes([0, first, second, third]) as usize;
        [18, 12, 6, 0].map(|shift| self.characters[bits >> shift & 63])
    }

    /// Two groups, which are the first six of these bytes.
    #[inline]
    fn encode_pair(&self, bytes: [u8; 8]) -> [u8; 8] {
        let bits = u64::from_be_bytes(bytes);
        core::array::from_fn(|index| self.characters[(bits >> (58 - 6 * index)) as usize & 63])
    }

    /// Two groups, and two bytes to spare.
    #[inline]
    fn decode_pair(&self, characters: [u8; 8]) -> Option<[u8; 8]> {
        let sextets = characters.map(|character| u64::from(self.sextets[usize::from(character)]));
        let bits = (0..8).fold(0, |bits, index| bits | sextets[index] << (58 - 6 * index));
        (sextets.iter().fold(0, |all, sextet| all | sextet) != FOREIGN.into())
            .then_some(u64::to_be_bytes(bits))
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
        let ((groups, rest), quartets) = (bytes.as_chunks(), text.as_chunks_mut().0);
        let pairs = quartets.as_flattened_mut().as_chunks_mut().0.iter_mut().zip(bytes.windows(8).step_by(6));
        let pair_count =
            pairs.map(|(text, bytes)| *text = alphabet.encode_pair(bytes.as_chunks().0[0])).count();
        quartets
            .iter_mut()
            .zip(groups)
            .skip(2 * pair_count)
            .for_each(|(quartet, &group)| *quartet = alphabet.encode_group(group));
        if rest.is_empty() {
            return 4 * groups.len();
        }
        let last = &mut quartets[groups.len()];
        *last = alphabet.encode_group([rest[0], rest.get(1).copied().unwrap_or(0), 0]);
        last[rest.len() + 1..].fill(b'=');
        4 * groups.len() + if omits_padding { rest.len() + 1 } else { 4 }
    })
}

/// FromBase64.
struct Decoder<'s> {
    text: FlatString<'s>,
    alphabet: &'static Alphabet,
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

    /// Decodes pairs of groups for as long as they fit and have nothing but characters of the alphabet.
    fn decode_plain_groups(
        &mut self,
        cx: &mut Scope<'_>,
        target: View<'_>,
        progress: &mut Progress,
    ) -> Result<()> {
        progress.read = self.at;
        const PAIRS: usize = codec::BLOCK / 6;
        let mut block = [0; 6 * PAIRS + 2];
        loop {
            let Chars::Latin1(text) = self.text.chars(cx) else { return Ok(()) };
            let room = PAIRS.min((target.len - progress.written) as usize / 6);
            let mut count = 0;
            for &characters in text[self.at as usize..].as_chunks().0.iter().take(room) {
                let Some(bytes) = self.alphabet.decode_pair(characters) else { break };
                block[6 * count..][..8].copy_from_slice(&bytes);
                count += 1;
            }
            target.write_bytes(cx, progress.written, &block[..6 * count]);
            self.at += 8 * count as u32;
            (progress.read, progress.written) = (self.at, progress.written + 6 * count as u32);
            cx.charge(1 + count as u32)?;
            if count < PAIRS {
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
                Some(unit) => self.alphabet.sextets.get(usize::from(unit)).copied(),
            };
            let Some(sextet) = sextet.filter(|&sextet| sextet != FOREIGN) else {
                return self.malformed(cx, "the character is not in the alphabet");
            };
            if count > room {
                return Ok(progress);
            }
            (bits, count) = (bits << 6 | u32::from(sextet), count + 1);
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
