//! The changes to make to the text. None alters its length in bytes, nor its lines.

use core::ops::Range;

use ferrite_js_arena::{JobAllocator, JobVec, Stop};

#[derive(Clone, Copy)]
enum Edit {
    Blank {
        start: u32,
        end: u32,
    },
    /// Punctuation that keeps the meaning of the code around, in place of a character that has been blanked.
    Put {
        at: u32,
        byte: u8,
    },
}

/// Edits, which are applied in the order that they were made.
pub(crate) struct Blanks<'a>(JobVec<'a, Edit>);

impl<'a> Blanks<'a> {
    pub fn new(allocator: JobAllocator<'a>) -> Self {
        Self(JobVec::new(allocator))
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    pub fn truncate(&mut self, count: usize) {
        self.0.truncate(count);
    }

    /// It replaces the edits inside `range`, so that no text is gone over many times.
    pub fn blank(&mut self, range: Range<u32>) -> Result<(), Stop> {
        let is_inside = |&(Edit::Blank { start: at, .. } | Edit::Put { at, .. }): &Edit| range.contains(&at);
        while self.0.last().is_some_and(is_inside) {
            self.0.pop();
        }
        self.0.push(Edit::Blank { start: range.start, end: range.end })
    }

    pub fn put(&mut self, at: u32, byte: u8) -> Result<(), Stop> {
        self.0.push(Edit::Put { at, byte })
    }

    pub fn apply(&self, text: &mut [u8]) {
        for &edit in self.0.iter() {
            match edit {
                Edit::Blank { start, end } => blank(&mut text[start as usize..end as usize]),
                Edit::Put { at, byte } => {
                    let start =
                        text[..=at as usize].iter().rposition(|byte| byte & 0xC0 != 0x80).unwrap_or(0);
                    let character = start..start + character_len(&text[start..]);
                    text[character].fill(b' ');
                    text[at as usize] = byte;
                }
            }
        }
    }
}

fn character_len(text: &[u8]) -> usize {
    (text[0].leading_ones() as usize).clamp(1, 4).min(text.len())
}

/// Each character becomes white space that is as long, both in bytes and in UTF-16 code units.
fn blank(mut text: &mut [u8]) {
    while !text.is_empty() {
        let (character, rest) = text.split_at_mut(character_len(text));
        match character {
            [b'\n' | b'\r' | b'\t'] | [0xE2, 0x80, 0xA8 | 0xA9] => {}
            _ => {
                let spaces = [" ", "\u{A0}", "\u{2002}", " \u{FEFF}"];
                character.copy_from_slice(spaces[character.len() - 1].as_bytes());
            }
        }
        text = rest;
    }
}
