//! Splits source text into tokens, one at a time.
//!
//! The lexer knows no context. Where the grammar decides what a character means, the parser asks for a
//! second look: `/` may start a regular expression, and `` ` `` or `}` a piece of a template. Every
//! check that depends on strictness is left to the parser, so a token read ahead is never wrong.

pub(crate) mod numbers;
pub(crate) mod strings;

use ferrite_js_arena::{JobVec, Stop};

use crate::identifier::{is_identifier_part, is_identifier_start};
use crate::names::Name;
use crate::token::{Token, TokenKind};
use crate::wtf8;

/// Malformed text at `position`.
#[derive(Clone, Copy, Debug)]
pub struct LexError {
    pub position: u32,
    pub message: &'static str,
}

pub(crate) type Lexed<T> = Result<T, LexError>;

pub(crate) fn malformed<T>(position: usize, message: &'static str) -> Lexed<T> {
    Err(LexError { position: position as u32, message })
}

#[derive(Clone, Copy)]
pub struct Lexer<'a> {
    source: &'a [u8],
    position: usize,
    /// Annex B's `<!--` and `-->`, which modules do not have.
    html_comments: bool,
}

/// A table of which bytes match a pattern.
macro_rules! byte_set {
    ($pattern:pat) => {{
        let (mut table, mut byte) = ([false; 256], 0);
        while byte < table.len() {
            table[byte] = matches!(byte as u8, $pattern);
            byte += 1;
        }
        table
    }};
}

static IS_ASCII_IDENTIFIER_PART: [bool; 256] =
    byte_set!(b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'$' | b'_');
static MAY_START_TRIVIA: [bool; 256] = byte_set!(0..=b' ' | b'/' | b'<' | b'-' | 0x80..);

fn is_wide_space(code_point: u32) -> bool {
    matches!(code_point, 0xA0 | 0x1680 | 0x2000..=0x200A | 0x202F | 0x205F | 0x3000 | 0xFEFF)
}

/// The length of the line terminator that `text` starts with.
#[inline]
fn line_terminator(text: &[u8]) -> Option<usize> {
    match text {
        [b'\r', b'\n', ..] => Some(2),
        [b'\n' | b'\r', ..] => Some(1),
        [0xE2, 0x80, 0xA8 | 0xA9, ..] => Some(3),
        _ => None,
    }
}

impl<'a> Lexer<'a> {
    pub fn new(source: &'a [u8], position: u32, html_comments: bool) -> Self {
        let mut lexer = Self { source, position: position as usize, html_comments };
        if position == 0 && source.starts_with(b"#!") {
            lexer.skip_line();
        }
        lexer
    }

    pub fn seek(&mut self, position: u32) {
        self.position = position as usize;
    }

    pub(crate) fn text(&self, start: u32, end: u32) -> &'a [u8] {
        &self.source[start as usize..end as usize]
    }

    /// Whether `byte` follows the last token with nothing between. This often saves looking ahead.
    pub(crate) fn is_directly_before(&self, byte: u8) -> bool {
        self.byte(0) == byte
    }

    #[inline]
    fn rest(&self) -> &'a [u8] {
        self.source.get(self.position..).unwrap_or_default()
    }

    /// The byte `ahead` bytes on, or zero past the end.
    #[inline]
    fn byte(&self, ahead: usize) -> u8 {
        self.source.get(self.position + ahead).copied().unwrap_or(0)
    }

    #[inline]
    fn skip_while(&mut self, wanted: impl Fn(u8) -> bool) {
        let rest = self.rest();
        self.position += rest.iter().position(|&byte| !wanted(byte)).unwrap_or(rest.len());
    }

    /// Reads the next token into `token`.
    #[inline]
    pub fn next(&mut self, token: &mut Token) -> Lexed<()> {
        // Most tokens follow the last at once, or after one space.
        self.position += usize::from(self.byte(0) == b' ' && self.position > 0);
        token.newline_before = MAY_START_TRIVIA[usize::from(self.byte(0))] && self.skip_trivia()?;
        token.escaped = false;
        token.legacy_octal = false;
        token.word = None;
        token.start = self.position as u32;
        token.kind = match *self.rest() {
            [] => TokenKind::End,
            [b'a'..=b'z' | b'A'..=b'Z' | b'$' | b'_' | b'\\' | 0x80..=0xFF, ..] => self.word(token)?,
            [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => self.number(token)?,
            [quote @ (b'"' | b'\''), ..] => self.string(quote, token)?,
            [b'#', ..] => {
                self.position += 1;
                token.escaped = self.identifier_name(self.position)?;
                TokenKind::PrivateName
            }
            _ => self.punctuator()?,
        };
        token.end = self.position as u32;
        Ok(())
    }

    /// Skips white space and comments, and says whether they held a line terminator.
    #[inline(never)]
    fn skip_trivia(&mut self) -> Lexed<bool> {
        let at_start = self.position == 0;
        let mut newline = false;
        loop {
            match *self.rest() {
                [b' ' | b'\t' | 0x0B | 0x0C, ..] => self.position += 1,
                [b'\n' | b'\r', ..] => {
                    newline = true;
                    self.skip_while(|byte| matches!(byte, b' ' | b'\t' | b'\n' | b'\r'));
                }
                [b'/', b'/', ..] => self.skip_line(),
                [b'/', b'*', ..] => newline |= self.skip_block_comment()?,
                [b'<', b'!', b'-', b'-', ..] if self.html_comments => self.skip_line(),
                [b'-', b'-', b'>', ..] if self.html_comments && (newline || at_start) => self.skip_line(),
                [0x80..=0xFF, ..] => {
                    let (code_point, len) = wtf8::decode(self.rest());
                    if line_terminator(self.rest()).is_some() {
                        newline = true;
                    } else if !is_wide_space(code_point) {
                        return Ok(newline);
                    }
                    self.position += len;
                }
                _ => return Ok(newline),
            }
        }
    }

    fn skip_line(&mut self) {
        loop {
            self.skip_while(|byte| !matches!(byte, b'\n' | b'\r' | 0xE2));
            if self.rest().is_empty() || line_terminator(self.rest()).is_some() {
                return;
            }
            self.position += 1;
        }
    }

    fn skip_block_comment(&mut self) -> Lexed<bool> {
        let start = self.position;
        self.position += 2;
        let mut newline = false;
        loop {
            self.skip_while(|byte| !matches!(byte, b'*' | b'\n' | b'\r' | 0xE2));
            match self.rest() {
                [] => return malformed(start, "unterminated comment"),
                [b'*', b'/', ..] => break,
                rest => newline |= line_terminator(rest).is_some(),
            }
            self.position += 1;
        }
        self.position += 2;
        Ok(newline)
    }

    /// An identifier or a reserved word. The parser finds the `word` of one that has escapes.
    #[inline]
    fn word(&mut self, token: &mut Token) -> Lexed<TokenKind> {
        let start = self.position;
        self.skip_while(|byte| IS_ASCII_IDENTIFIER_PART[usize::from(byte)]);
        if matches!(self.byte(0), b'\\' | 0x80..) {
            token.escaped = self.identifier_name(start)?;
        }
        token.word = Name::predefined(&self.source[start..self.position]);
        Ok(token.word.and_then(Name::reserved_kind).unwrap_or(TokenKind::Identifier))
    }

    /// Reads the rest of the IdentifierName that began at `start`, and says whether it has escapes.
    fn identifier_name(&mut self, start: usize) -> Lexed<bool> {
        let mut escaped = false;
        loop {
            let allowed = if self.position == start { is_identifier_start } else { is_identifier_part };
            let (code_point, len) = wtf8::decode(self.rest());
            if self.byte(0) == b'\\' {
                match strings::unicode_escape(self.rest()) {
                    Some((code_point, len)) if allowed(code_point) => self.position += len,
                    _ => return malformed(self.position, "invalid escape sequence in an identifier"),
                }
                escaped = true;
            } else if allowed(code_point) {
                self.position += len;
            } else if self.position == start {
                return malformed(start, "unexpected character '{}'");
            } else {
                return Ok(escaped);
            }
        }
    }

    #[inline(always)]
    fn punctuator(&mut self) -> Lexed<TokenKind> {
        use TokenKind::*;
        let (kind, len) = match self.rest() {
            [b'{', ..] => (LeftBrace, 1),
            [b'}', ..] => (RightBrace, 1),
            [b'(', ..] => (LeftParen, 1),
            [b')', ..] => (RightParen, 1),
            [b'[', ..] => (LeftBracket, 1),
            [b']', ..] => (RightBracket, 1),
            [b';', ..] => (Semicolon, 1),
            [b',', ..] => (Comma, 1),
            [b':', ..] => (Colon, 1),
            [b'~', ..] => (Tilde, 1),
            [b'`', ..] => (Backtick, 1),
            [b'.', b'.', b'.', ..] => (Ellipsis, 3),
            [b'.', ..] => (Dot, 1),
            [b'?', b'?', b'=', ..] => (QuestionQuestionEqual, 3),
            [b'?', b'?', ..] => (QuestionQuestion, 2),
            [b'?', b'.', ..] if !self.byte(2).is_ascii_digit() => (QuestionDot, 2),
            [b'?', ..] => (Question, 1),
            [b'=', b'=', b'=', ..] => (EqualEqualEqual, 3),
            [b'=', b'=', ..] => (EqualEqual, 2),
            [b'=', b'>', ..] => (Arrow, 2),
            [b'=', ..] => (Equal, 1),
            [b'!', b'=', b'=', ..] => (BangEqualEqual, 3),
            [b'!', b'=', ..] => (BangEqual, 2),
            [b'!', ..] => (Bang, 1),
            [b'+', b'+', ..] => (PlusPlus, 2),
            [b'+', b'=', ..] => (PlusEqual, 2),
            [b'+', ..] => (Plus, 1),
            [b'-', b'-', ..] => (MinusMinus, 2),
            [b'-', b'=', ..] => (MinusEqual, 2),
            [b'-', ..] => (Minus, 1),
            [b'*', b'*', b'=', ..] => (StarStarEqual, 3),
            [b'*', b'*', ..] => (StarStar, 2),
            [b'*', b'=', ..] => (StarEqual, 2),
            [b'*', ..] => (Star, 1),
            [b'/', b'=', ..] => (SlashEqual, 2),
            [b'/', ..] => (Slash, 1),
            [b'%', b'=', ..] => (PercentEqual, 2),
            [b'%', ..] => (Percent, 1),
            [b'<', b'<', b'=', ..] => (ShiftLeftEqual, 3),
            [b'<', b'<', ..] => (ShiftLeft, 2),
            [b'<', b'=', ..] => (LessEqual, 2),
            [b'<', ..] => (Less, 1),
            [b'>', b'>', b'>', b'=', ..] => (ShiftRightUnsignedEqual, 4),
            [b'>', b'>', b'>', ..] => (ShiftRightUnsigned, 3),
            [b'>', b'>', b'=', ..] => (ShiftRightEqual, 3),
            [b'>', b'>', ..] => (ShiftRight, 2),
            [b'>', b'=', ..] => (GreaterEqual, 2),
            [b'>', ..] => (Greater, 1),
            [b'&', b'&', b'=', ..] => (AmpersandAmpersandEqual, 3),
            [b'&', b'&', ..] => (AmpersandAmpersand, 2),
            [b'&', b'=', ..] => (AmpersandEqual, 2),
            [b'&', ..] => (Ampersand, 1),
            [b'|', b'|', b'=', ..] => (PipePipeEqual, 3),
            [b'|', b'|', ..] => (PipePipe, 2),
            [b'|', b'=', ..] => (PipeEqual, 2),
            [b'|', ..] => (Pipe, 1),
            [b'^', b'=', ..] => (CaretEqual, 2),
            [b'^', ..] => (Caret, 1),
            _ => return malformed(self.position, "unexpected character '{}'"),
        };
        self.position += len;
        Ok(kind)
    }

    /// Reads the regular expression whose first `/` is at `start`. Returns where its flags start and end.
    pub fn regexp(&mut self, start: u32) -> Lexed<(u32, u32)> {
        self.seek(start + 1);
        let (mut in_class, mut escaped) = (false, false);
        loop {
            if self.rest().is_empty() || line_terminator(self.rest()).is_some() {
                return malformed(start as usize, "unterminated regular expression");
            }
            let byte = self.byte(0);
            self.position += 1;
            match byte {
                _ if escaped => escaped = false,
                b'\\' => escaped = true,
                b'[' => in_class = true,
                b']' => in_class = false,
                b'/' if !in_class => break,
                _ => {}
            }
        }
        let flags_start = self.position as u32;
        while let (code_point, len) = wtf8::decode(self.rest())
            && is_identifier_part(code_point)
        {
            self.position += len;
        }
        Ok((flags_start, self.position as u32))
    }
}

/// Writes the text of an identifier that has escapes, which the lexer has checked.
pub(crate) fn cook_identifier(mut raw: &[u8], text: &mut JobVec<'_, u8>) -> Result<(), Stop> {
    while !raw.is_empty() {
        let (code_point, len) = strings::unicode_escape(raw).unwrap_or_else(|| wtf8::decode(raw));
        wtf8::push(text, code_point)?;
        raw = &raw[len..];
    }
    Ok(())
}
