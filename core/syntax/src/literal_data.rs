//! The constant items of a long array or object literal, packed as bytes.
//!
//! A table of a thousand numbers would take 24 KB as a tree and 12 KB as instructions. The parser packs each item as
//! soon as it has read it and drops its nodes, and one instruction unpacks them all.

use ferrite_js_arena::{JobVec, Stop};

/// One step through packed data.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Datum<'a> {
    Int(i32),
    Double(f64),
    /// WTF-8, of at most 255 bytes.
    String(&'a [u8]),
    Null,
    Bool(bool),
    /// So many elements follow.
    Array(u8),
    /// So many properties follow, each a string and then a value.
    Object(u8),
}

// Any lower byte is an integer.
const U16: u8 = 0xF7;
const I32: u8 = 0xF8;
const DOUBLE: u8 = 0xF9;
const STRING: u8 = 0xFA;
const NULL: u8 = 0xFB;
const FALSE: u8 = 0xFC;
const TRUE: u8 = 0xFD;
const ARRAY: u8 = 0xFE;
const OBJECT: u8 = 0xFF;

fn take<const SIZE: usize>(bytes: &mut &[u8]) -> Option<[u8; SIZE]> {
    let (first, rest) = bytes.split_first_chunk()?;
    *bytes = rest;
    Some(*first)
}

impl<'a> Datum<'a> {
    pub(crate) fn number(number: f64) -> Self {
        let int = number as i32;
        if f64::from(int).to_bits() == number.to_bits() { Self::Int(int) } else { Self::Double(number) }
    }

    /// Takes the first from `bytes`, unless they have ended.
    pub fn read(bytes: &mut &'a [u8]) -> Option<Self> {
        let [tag] = take(bytes)?;
        Some(match tag {
            ..U16 => Self::Int(tag.into()),
            U16 => Self::Int(u16::from_le_bytes(take(bytes)?).into()),
            I32 => Self::Int(i32::from_le_bytes(take(bytes)?)),
            DOUBLE => Self::Double(f64::from_le_bytes(take(bytes)?)),
            NULL => Self::Null,
            FALSE | TRUE => Self::Bool(tag == TRUE),
            STRING | ARRAY | OBJECT => {
                let [len] = take(bytes)?;
                match tag {
                    STRING => Self::String(bytes.split_off(..usize::from(len))?),
                    ARRAY => Self::Array(len),
                    _ => Self::Object(len),
                }
            }
        })
    }

    pub(crate) fn write(self, bytes: &mut JobVec<'_, u8>) -> Result<(), Stop> {
        let (tag, payload, size) = match self {
            Self::Int(int) if (0..U16.into()).contains(&int) => (int as u8, 0, 0),
            Self::Int(int @ 0..=0xFFFF) => (U16, int as u64, 2),
            Self::Int(int) => (I32, int as u64, 4),
            Self::Double(number) => (DOUBLE, number.to_bits(), 8),
            Self::String(text) => (STRING, text.len() as u64, 1),
            Self::Null => (NULL, 0, 0),
            Self::Bool(truth) => (if truth { TRUE } else { FALSE }, 0, 0),
            Self::Array(len) => (ARRAY, len.into(), 1),
            Self::Object(len) => (OBJECT, len.into(), 1),
        };
        bytes.push(tag)?;
        bytes.extend_from_slice(&payload.to_le_bytes()[..size])?;
        bytes.extend_from_slice(if let Self::String(text) = self { text } else { &[] })
    }
}
