//! A position in a pattern.

use crate::text::{self, Text};

#[derive(Clone, Copy)]
pub(super) struct Cursor<'pattern> {
    pattern: Text<'pattern>,
    pub offset: usize,
}

impl<'pattern> Cursor<'pattern> {
    pub fn new(pattern: Text<'pattern>) -> Self {
        Self { pattern, offset: 0 }
    }

    /// The next code unit, for comparing with syntax. A surrogate reads as U+FFFD.
    pub fn peek(&self) -> Option<char> {
        self.peek_at(0)
    }

    pub fn peek_at(&self, distance: usize) -> Option<char> {
        let unit = self.pattern.get(self.offset + distance)?;
        Some(char::from_u32(unit.into()).unwrap_or(char::REPLACEMENT_CHARACTER))
    }

    pub fn looks_at(&self, ascii: &str) -> bool {
        ascii.bytes().zip(self.offset..).all(|(byte, index)| self.pattern.get(index) == Some(byte.into()))
    }

    pub fn eat(&mut self, expected: char) -> bool {
        self.eat_if(|c| c == expected).is_some()
    }

    pub fn eat_if(&mut self, accept: impl FnOnce(char) -> bool) -> Option<char> {
        let c = self.peek().filter(|&c| accept(c))?;
        self.offset += 1;
        Some(c)
    }

    pub fn eat_all(&mut self, ascii: &str) -> bool {
        let found = self.looks_at(ascii);
        if found {
            self.offset += ascii.len();
        }
        found
    }

    pub fn next_character(&mut self, join_surrogates: bool) -> Option<u32> {
        let unit = self.pattern.get(self.offset)?.into();
        self.offset += 1;
        match self.pattern.get(self.offset).map(u32::from) {
            Some(trail) if join_surrogates && text::is_lead(unit) && text::is_trail(trail) => {
                self.offset += 1;
                Some(text::join_surrogates(unit, trail))
            }
            _ => Some(unit),
        }
    }

    /// Runs `read`, and moves on only if it succeeds.
    pub fn attempt<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let mut trial = *self;
        let value = read(&mut trial)?;
        *self = trial;
        Some(value)
    }

    pub fn digit(&mut self, radix: u32) -> Option<u32> {
        self.eat_if(|c| c.is_digit(radix))?.to_digit(radix)
    }

    /// One or more digits. The value saturates.
    pub fn number(&mut self, radix: u32) -> Option<u64> {
        let mut value = u64::from(self.digit(radix)?);
        while let Some(digit) = self.digit(radix) {
            value = value.saturating_mul(radix.into()).saturating_add(digit.into());
        }
        Some(value)
    }

    /// Exactly `count` hexadecimal digits, or nothing.
    pub fn hex_digits(&mut self, count: usize) -> Option<u32> {
        self.attempt(|cursor| (0..count).try_fold(0, |value, _| Some(value * 16 + cursor.digit(16)?)))
    }

    /// What follows `\u`, or nothing.
    pub fn unicode_escape(&mut self, unicode: bool) -> Option<u32> {
        if unicode && self.peek() == Some('{') {
            return self.attempt(|cursor| {
                cursor.offset += 1;
                let value = u32::try_from(cursor.number(16)?).ok()?;
                (value <= text::MAX_CODE_POINT && cursor.eat('}')).then_some(value)
            });
        }
        let unit = self.hex_digits(4)?;
        if !unicode || !text::is_lead(unit) {
            return Some(unit);
        }
        let trail = self.attempt(|cursor| {
            cursor.eat_all("\\u").then(|| cursor.hex_digits(4))?.filter(|&trail| text::is_trail(trail))
        });
        Some(trail.map_or(unit, |trail| text::join_surrogates(unit, trail)))
    }
}
