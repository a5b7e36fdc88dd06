//! Why a parse or a compilation gave no result.

use core::fmt::{self, Write};

use ferrite_js_arena::Stop;

/// The most bytes of a name or token that a message quotes.
const MAX_SUBJECT_LEN: usize = 48;

/// Source text that the language does not allow. It displays as its message.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SyntaxError {
    /// The byte offset of the offending text.
    pub position: u32,
    parts: [&'static str; 3],
    subject: heapless::Vec<u8, MAX_SUBJECT_LEN, u8>,
    is_subject_cut: bool,
}

impl SyntaxError {
    /// An error whose message is `message`, with the WTF-8 text `subject` in place of its `{}`, if any.
    pub fn new(position: u32, message: &'static str, subject: &[u8]) -> Self {
        Self::from_parts(position, [message, "", ""], subject)
    }

    pub fn from_parts(position: u32, parts: [&'static str; 3], subject: &[u8]) -> Self {
        let is_boundary = |&at: &usize| subject.get(at).is_none_or(|byte| !matches!(byte, 0x80..0xC0));
        let len = (0..=subject.len().min(MAX_SUBJECT_LEN)).rfind(is_boundary).unwrap_or(0);
        let is_subject_cut = len < subject.len();
        Self { position, parts, subject: subject[..len].iter().copied().collect(), is_subject_cut }
    }

    fn write_subject(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for chunk in self.subject.utf8_chunks() {
            let replacement = chunk.invalid().first().map(|_| char::REPLACEMENT_CHARACTER);
            for character in chunk.valid().chars().chain(replacement) {
                match character {
                    '\t' => f.write_str("\\t"),
                    '\n' => f.write_str("\\n"),
                    '\r' => f.write_str("\\r"),
                    _ if character.is_control() => write!(f, "\\u{{{:x}}}", u32::from(character)),
                    _ => f.write_char(character),
                }?;
            }
        }
        f.write_str(if self.is_subject_cut { "..." } else { "" })
    }
}

/// `split_once("{}")`, without the code of a general search.
fn split_at_placeholder(text: &str) -> Option<(&str, &str)> {
    let start = text.as_bytes().windows(2).position(|pair| pair == b"{}")?;
    text.get(..start).zip(text.get(start + 2..))
}

impl fmt::Display for SyntaxError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.parts.iter().try_for_each(|part| match split_at_placeholder(part) {
            Some((before, after)) => {
                f.write_str(before)?;
                self.write_subject(f)?;
                f.write_str(after)
            }
            None => f.write_str(part),
        })
    }
}

impl core::error::Error for SyntaxError {}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Error {
    Syntax(SyntaxError),
    /// A limit of the job was reached.
    Stopped(Stop),
}

impl From<Stop> for Error {
    fn from(stop: Stop) -> Self {
        Self::Stopped(stop)
    }
}
