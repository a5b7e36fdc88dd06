//! The eraser's state, and its dealings with tokens. The other modules hold the grammar.

use ferrite_js_arena::{Job, JobVec, Stop};
use ferrite_js_syntax::{Error, LexError, Lexer, SyntaxError, Token, TokenKind};

use crate::blanks::Blanks;

/// How many bytes are read, or read again, between two charges to the job, and how many make a unit of work.
const CHARGE_INTERVAL: u32 = 4096;
const BYTES_PER_UNIT: u32 = 2;

#[derive(Clone, Copy)]
pub(crate) enum Failure {
    /// This token cannot stand here, at least in this reading of the text.
    Unexpected {
        start: u32,
        end: u32,
    },
    Malformed(LexError),
    /// Valid TypeScript that has an effect when it runs.
    Unerasable {
        position: u32,
        what: &'static str,
        advice: &'static str,
    },
    Stopped(Stop),
}

pub(crate) type Parsed<T = ()> = Result<T, Failure>;

impl From<Stop> for Failure {
    fn from(stop: Stop) -> Self {
        Self::Stopped(stop)
    }
}

impl From<LexError> for Failure {
    fn from(error: LexError) -> Self {
        Self::Malformed(error)
    }
}

impl Failure {
    pub fn explain(self, source: &[u8]) -> Error {
        Error::Syntax(match self {
            Self::Stopped(stop) => return Error::Stopped(stop),
            Self::Unexpected { start, end } if start == end => {
                SyntaxError::new(start, "unexpected end of input", &[])
            }
            Self::Unexpected { start, end } => {
                SyntaxError::new(start, "unexpected '{}'", &source[start as usize..end as usize])
            }
            Self::Malformed(LexError { position, message }) => {
                let rest = &source[position as usize..];
                let len = rest.iter().skip(1).take_while(|&byte| byte & 0xC0 == 0x80).count() + 1;
                let message = if rest.starts_with(b"@") { "decorators are not supported" } else { message };
                SyntaxError::new(position, message, rest.get(..len).unwrap_or_default())
            }
            Self::Unerasable { position, what, advice } => {
                let parts =
                    [what, " cannot be erased, and TypeScript runs only with its types erased; ", advice];
                SyntaxError::from_parts(position, parts, &[])
            }
        })
    }
}

/// Whether a statement or a member is left for the JavaScript parser.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Fate {
    Kept,
    Erased,
}

pub(crate) struct Eraser<'a> {
    source: &'a [u8],
    job: &'a dyn Job,
    lexer: Lexer<'a>,
    pub token: Token,
    pub previous: Token,
    pub blanks: Blanks<'a>,
    /// A bit for each offset at which an attempt has failed. Without it, nested attempts would take exponential time.
    failed_attempts: JobVec<'a, u8>,
    uncharged_bytes: u32,
}

impl<'a> Eraser<'a> {
    pub fn new(source: &'a [u8], job: &'a dyn Job) -> Result<Self, Stop> {
        let mut failed_attempts = JobVec::new(job.allocator());
        failed_attempts.resize(source.len() / 8 + 1, 0)?;
        Ok(Self {
            source,
            job,
            lexer: Lexer::new(source, 0, false),
            token: Token::before(0),
            previous: Token::before(0),
            blanks: Blanks::new(job.allocator()),
            failed_attempts,
            uncharged_bytes: 0,
        })
    }

    pub fn check_depth(&self) -> Parsed {
        Ok(self.job.check_depth()?)
    }

    pub fn advance(&mut self) -> Parsed {
        self.previous = self.token;
        self.lexer.next(&mut self.token)?;
        self.uncharged_bytes += self.token.end - self.previous.start;
        if self.uncharged_bytes >= CHARGE_INTERVAL {
            self.job.charge(core::mem::take(&mut self.uncharged_bytes) / BYTES_PER_UNIT)?;
        }
        Ok(())
    }

    /// Moves past only the first character of a token such as `>>`.
    pub fn advance_one_character(&mut self) -> Parsed {
        self.token.end = self.token.start + 1;
        self.lexer.seek(self.token.end);
        self.advance()
    }

    /// The token that is `distance` on. Malformed text reads as the end.
    pub fn peek(&self, distance: usize) -> Token {
        let (mut lexer, mut token) = (self.lexer, self.token);
        let read = (0..distance).try_for_each(|_| lexer.next(&mut token));
        read.map_or(Token::before(self.token.end), |()| token)
    }

    pub fn at(&self, kind: TokenKind) -> bool {
        self.token.kind == kind
    }

    pub fn eat(&mut self, kind: TokenKind) -> Parsed<bool> {
        if self.at(kind) { self.advance().map(|()| true) } else { Ok(false) }
    }

    pub fn expect(&mut self, kind: TokenKind) -> Parsed {
        if self.at(kind) { self.advance() } else { Err(self.unexpected()) }
    }

    /// The text of a token that is an identifier, and otherwise nothing.
    pub fn word_of(&self, token: Token) -> &'a [u8] {
        let is_word = token.kind == TokenKind::Identifier;
        if is_word { &self.source[token.start as usize..token.end as usize] } else { &[] }
    }

    pub fn word(&self) -> &'a [u8] {
        self.word_of(self.token)
    }

    pub fn eat_word(&mut self, word: &[u8]) -> Parsed<bool> {
        if self.word() == word { self.advance().map(|()| true) } else { Ok(false) }
    }

    /// The kind of the next token, if it is on this line.
    pub fn next_on_line(&self) -> Option<TokenKind> {
        Some(self.peek(1)).filter(|next| !next.newline_before).map(|next| next.kind)
    }

    pub fn unexpected(&self) -> Failure {
        Failure::Unexpected { start: self.token.start, end: self.token.end }
    }

    pub fn unerasable(&self, what: &'static str, advice: &'static str) -> Failure {
        Failure::Unerasable { position: self.token.start, what, advice }
    }

    pub fn semicolon(&mut self) -> Parsed {
        let may_insert =
            self.token.newline_before || self.at(TokenKind::RightBrace) || self.at(TokenKind::End);
        if self.eat(TokenKind::Semicolon)? || may_insert { Ok(()) } else { Err(self.unexpected()) }
    }

    /// Items with commas between them, and then `closer`.
    pub fn list(&mut self, closer: TokenKind, mut item: impl FnMut(&mut Self) -> Parsed) -> Parsed {
        while !self.at(closer) {
            item(self)?;
            if !self.eat(TokenKind::Comma)? {
                break;
            }
        }
        self.expect(closer)
    }

    /// Tries one reading of the text. If that is wrong, nothing has changed. Only one is tried at any token.
    pub fn attempt<T>(&mut self, read: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<Option<T>> {
        let (byte, bit) = (self.token.start as usize / 8, 1 << (self.token.start % 8));
        if self.failed_attempts[byte] & bit != 0 {
            return Ok(None);
        }
        let (lexer, token, previous, count) = (self.lexer, self.token, self.previous, self.blanks.count());
        match read(self) {
            Err(Failure::Unexpected { .. } | Failure::Malformed(_)) => {
                (self.lexer, self.token, self.previous) = (lexer, token, previous);
                self.blanks.truncate(count);
                self.failed_attempts[byte] |= bit;
                Ok(None)
            }
            result => result.map(Some),
        }
    }

    /// Blanks from `start` to the end of the last token that was read.
    pub fn blank_from(&mut self, start: u32) -> Parsed {
        Ok(self.blanks.blank(start..self.previous.end)?)
    }

    /// Blanks all that `read` goes over.
    pub fn erase(&mut self, read: impl FnOnce(&mut Self) -> Parsed) -> Parsed {
        let start = self.token.start;
        read(self)?;
        self.blank_from(start)
    }

    /// Reads a statement or a class's member, and blanks it if that is its fate. A semicolon then keeps what came
    /// before it from running on into what follows.
    pub fn item(&mut self, read: impl FnOnce(&mut Self) -> Parsed<Fate>) -> Parsed<Fate> {
        use TokenKind::{End, LeftBrace, Semicolon};
        self.check_depth()?;
        let (start, before) = (self.token.start, self.previous.kind);
        let fate = read(self)?;
        if fate == Fate::Erased {
            self.blank_from(start)?;
            if !matches!(before, End | LeftBrace | Semicolon) {
                self.blanks.put(start, b';')?;
            }
        }
        Ok(fate)
    }

    pub fn has_line_break(&self, start: u32, end: u32) -> bool {
        // The last two are how U+2028 and U+2029 end. A character that is mistaken for one does no harm.
        self.source[start as usize..end as usize]
            .iter()
            .any(|byte| matches!(byte, b'\n' | b'\r' | 0xA8 | 0xA9))
    }

    pub fn regexp(&mut self) -> Parsed {
        (_, self.token.end) = self.lexer.regexp(self.token.start)?;
        self.advance()
    }

    /// A template, whose substitutions `inner` reads.
    pub fn template(&mut self, inner: fn(&mut Self) -> Parsed) -> Parsed {
        loop {
            let piece = self.lexer.template_piece(self.token.start)?;
            self.token.end = piece.end + 1;
            self.advance()?;
            if piece.is_last {
                return Ok(());
            }
            inner(self)?;
            if !self.at(TokenKind::RightBrace) {
                return Err(self.unexpected());
            }
        }
    }
}
