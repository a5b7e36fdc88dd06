//! A source map's `mappings`. Each segment is relative to the one before, so an index keeps the decoder's state at
//! intervals, and a lookup decodes only from the nearest. The segments themselves are never stored.

use ferrite_js_vm::{Bytes, Result, Scope};

/// How many bytes of the text lie between two entries of the index.
const INTERVAL: u32 = 1024;

/// Where some generated code came from. Everything counts from zero.
#[derive(Clone, Copy)]
pub(super) struct Segment {
    pub source: u32,
    pub line: u32,
    pub column: u32,
    pub name: Option<u32>,
    /// Whether it starts just at the place that was asked for.
    pub is_exact: bool,
}

/// The decoder's state, between two segments.
#[derive(Clone, Copy, Default)]
struct Decoder {
    offset: u32,
    generated_line: u32,
    /// The generated column, the source, its line and column, and the name.
    fields: [u32; 5],
}

impl Decoder {
    const SIZE: usize = size_of::<Self>();

    fn write(self, bytes: &mut [u8]) {
        let words = [self.offset, self.generated_line].into_iter().chain(self.fields);
        bytes.as_chunks_mut().0.iter_mut().zip(words).for_each(|(chunk, word)| *chunk = word.to_le_bytes());
    }

    fn read(bytes: &[u8; Self::SIZE]) -> Self {
        let words = core::array::from_fn::<_, 7, _>(|index| u32::from_le_bytes(bytes.as_chunks().0[index]));
        let [offset, generated_line, fields @ ..] = words;
        Self { offset, generated_line, fields }
    }

    fn place(self) -> (u32, u32) {
        (self.generated_line, self.fields[0])
    }

    /// Reads a segment or a line's end, and gives its number of fields. Malformed text reads as the end.
    fn step(&mut self, text: &[u8]) -> Option<usize> {
        match text.get(self.offset as usize)? {
            b';' => {
                (self.offset, self.generated_line, self.fields[0]) =
                    (self.offset + 1, self.generated_line + 1, 0);
                return Some(0);
            }
            b',' => self.offset += 1,
            _ => {}
        }
        let mut count = 0;
        while !matches!(text.get(self.offset as usize), None | Some(b',' | b';')) {
            let change = self.number(text)?;
            let field = self.fields.get_mut(count)?;
            *field = field.checked_add_signed(change).filter(|&sum| sum < i32::MAX as u32)?;
            count += 1;
        }
        Some(count)
    }

    /// A base64 VLQ: five bits a digit, least first, of which the very first is the sign.
    fn number(&mut self, text: &[u8]) -> Option<i32> {
        let mut bits = 0u64;
        for shift in (0..35).step_by(5) {
            let digit = match *text.get(self.offset as usize)? {
                byte @ b'A'..=b'Z' => byte - b'A',
                byte @ b'a'..=b'z' => byte - b'a' + 26,
                byte @ b'0'..=b'9' => byte - b'0' + 52,
                b'+' => 62,
                b'/' => 63,
                _ => return None,
            };
            self.offset += 1;
            bits |= u64::from(digit & 31) << shift;
            if digit < 32 {
                let magnitude = i32::try_from(bits >> 1).ok()?;
                return Some(if bits & 1 == 1 { -magnitude } else { magnitude });
            }
        }
        None
    }
}

#[derive(Clone, Copy)]
pub(super) struct Mappings<'a> {
    pub text: &'a [u8],
    pub index: &'a [u8],
}

impl Mappings<'_> {
    pub const LOOKUP_COST: u32 = INTERVAL / 4;

    pub fn index<'s>(cx: &mut Scope<'s>, text: Bytes<'_>) -> Result<Bytes<'s>> {
        let count = text.len(cx) / INTERVAL + 1;
        let (index, mut decoder) = (Bytes::new(cx, count * Decoder::SIZE as u32)?, Decoder::default());
        for entry in 0..count {
            cx.charge(Self::LOOKUP_COST)?;
            while decoder.offset < entry * INTERVAL {
                if decoder.step(text.as_slice(cx)).is_none() {
                    decoder = Decoder { offset: u32::MAX, generated_line: u32::MAX, ..decoder };
                }
            }
            decoder.write(&mut index.as_mut_slice(cx)[entry as usize * Decoder::SIZE..][..Decoder::SIZE]);
        }
        Ok(index)
    }

    /// The last segment of the line that starts at or before the column, unless it has no source.
    pub fn find(self, line: u32, column: u32) -> Option<Segment> {
        let entries = self.index.as_chunks::<{ Decoder::SIZE }>().0;
        let after = entries.partition_point(|entry| Decoder::read(entry).place() <= (line, column));
        // The segment that an entry follows may be the one, so decoding starts an entry earlier.
        let (mut decoder, mut found) = (Decoder::read(entries.get(after.saturating_sub(2))?), None);
        let end = entries.get(after).map_or(u32::MAX, |entry| Decoder::read(entry).offset);
        while let Some(count) = decoder.step(self.text).filter(|_| decoder.offset <= end) {
            let [start, source, original_line, original_column, name] = decoder.fields;
            if decoder.place() > (line, column) {
                break;
            } else if decoder.generated_line == line && count > 0 {
                let (name, is_exact) = ((count == 5).then_some(name), start == column);
                let segment =
                    Segment { source, line: original_line, column: original_column, name, is_exact };
                found = (count >= 4).then_some(segment);
            }
        }
        found
    }
}
