//! String literals and the text of templates: finding their ends, and decoding their escapes.

use ferrite_js_arena::{JobVec, Stop};

use super::{Lexed, Lexer, line_terminator, malformed};
use crate::token::{Token, TokenKind};
use crate::wtf8;

/// What a backslash and the characters after it stand for.
#[derive(Clone, Copy)]
enum Escape {
    CodePoint(u32),
    /// `\1`, `\08`, `\9` and the like, which strict code and templates forbid.
    Legacy(u32),
    LineContinuation,
    Invalid,
}

fn hex_value(digits: &[u8]) -> Option<u32> {
    digits.iter().try_fold(0u32, |value, &digit| {
        Some(value * 16 + char::from(digit).to_digit(16)?).filter(|&value| value <= u32::from(char::MAX))
    })
}

/// The code point and length of the `\uXXXX` or `\u{X}` that `text` starts with.
pub(super) fn unicode_escape(text: &[u8]) -> Option<(u32, usize)> {
    let text = text.strip_prefix(b"\\u")?;
    let Some(braced) = text.strip_prefix(b"{") else {
        return Some((hex_value(text.get(..4)?)?, 6));
    };
    let len = braced.iter().position(|byte| !byte.is_ascii_hexdigit())?;
    (len > 0 && braced[len] == b'}').then_some((hex_value(&braced[..len])?, len + 4))
}

/// The escape that `text` starts with, and its length.
fn escape(text: &[u8]) -> (Escape, usize) {
    let single = |byte: u8| (Escape::CodePoint(byte.into()), 2);
    let after = &text[1..];
    match *after {
        [] => (Escape::Invalid, 1),
        [b'b', ..] => single(0x08),
        [b't', ..] => single(b'\t'),
        [b'n', ..] => single(b'\n'),
        [b'v', ..] => single(0x0B),
        [b'f', ..] => single(0x0C),
        [b'r', ..] => single(b'\r'),
        [b'x', ..] => match after.get(1..3).and_then(hex_value) {
            Some(value) => (Escape::CodePoint(value), 4),
            None => (Escape::Invalid, 2),
        },
        [b'u', ..] => match unicode_escape(text) {
            Some((value, len)) => (Escape::CodePoint(value), len),
            None => (Escape::Invalid, 2),
        },
        [b'0'] | [b'0', 0..b'0' | b':'..=0xFF, ..] => single(0),
        [first @ b'0'..=b'7', ..] => {
            let most = if first <= b'3' { 3 } else { 2 };
            let digits = after.iter().take(most).take_while(|digit| matches!(digit, b'0'..=b'7'));
            let (value, len) =
                digits.fold((0, 1), |(value, len), digit| (value * 8 + u32::from(digit - b'0'), len + 1));
            (Escape::Legacy(value), len)
        }
        [digit @ (b'8' | b'9'), ..] => (Escape::Legacy(digit.into()), 2),
        _ => match line_terminator(after) {
            Some(len) => (Escape::LineContinuation, 1 + len),
            None => {
                let (code_point, len) = wtf8::decode(after);
                (Escape::CodePoint(code_point), 1 + len)
            }
        },
    }
}

/// The text of a template between two of `` ` ``, `${` and `}`.
pub struct TemplatePiece {
    pub start: u32,
    pub end: u32,
    pub is_last: bool,
    /// The first escape that only a tagged template may have.
    pub invalid_escape: Option<u32>,
}

impl Lexer<'_> {
    pub(super) fn string(&mut self, quote: u8, token: &mut Token) -> Lexed<TokenKind> {
        let start = self.position;
        self.position += 1;
        loop {
            self.skip_while(|byte| byte != quote && !matches!(byte, b'\\' | b'\n' | b'\r'));
            match self.byte(0) {
                b'\\' => {
                    let (escape, len) = escape(self.rest());
                    if let Escape::Invalid = escape {
                        return malformed(self.position, "invalid escape sequence in a string");
                    }
                    token.escaped = true;
                    token.legacy_octal |= matches!(escape, Escape::Legacy(_));
                    self.position += len;
                }
                byte if byte == quote => break,
                _ => return malformed(start, "unterminated string"),
            }
        }
        self.position += 1;
        Ok(TokenKind::String)
    }

    /// Reads the piece of a template that follows the `` ` `` or `}` at `opener`.
    pub fn template_piece(&mut self, opener: u32) -> Lexed<TemplatePiece> {
        let start = opener + 1;
        self.seek(start);
        let mut invalid_escape = None;
        loop {
            self.skip_while(|byte| !matches!(byte, b'`' | b'$' | b'\\'));
            let end = self.position as u32;
            match self.rest() {
                [] => return malformed(opener as usize, "unterminated template"),
                rest @ ([b'`', ..] | [b'$', b'{', ..]) => {
                    let is_last = rest[0] == b'`';
                    self.position += if is_last { 1 } else { 2 };
                    return Ok(TemplatePiece { start, end, is_last, invalid_escape });
                }
                rest @ [b'\\', ..] => {
                    let (escape, len) = escape(rest);
                    if let Escape::Invalid | Escape::Legacy(_) = escape {
                        invalid_escape.get_or_insert(end);
                    }
                    self.position += len;
                }
                _ => self.position += 1,
            }
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Escapes {
    Decode,
    /// For the raw strings of a tagged template.
    Keep,
}

/// Writes the value of checked string or template text. Line breaks in a template become `\n`.
pub(crate) fn cook(mut raw: &[u8], escapes: Escapes, text: &mut JobVec<'_, u8>) -> Result<(), Stop> {
    while let Some(&first) = raw.first() {
        let (escape, len) = match first {
            b'\\' if escapes == Escapes::Decode => escape(raw),
            b'\r' => (Escape::CodePoint(b'\n'.into()), line_terminator(raw).unwrap_or(1)),
            _ => {
                let (code_point, len) = wtf8::decode(raw);
                (Escape::CodePoint(code_point), len)
            }
        };
        if let Escape::CodePoint(code_point) | Escape::Legacy(code_point) = escape {
            wtf8::push(text, code_point)?;
        }
        raw = &raw[len..];
    }
    Ok(())
}
