//! Classes and their members.

use ferrite_js_syntax::TokenKind::*;

use crate::eraser::{Eraser, Fate, Parsed};

impl Eraser<'_> {
    pub fn at_class(&self) -> bool {
        self.at(Class) || (self.word() == b"abstract" && self.next_on_line() == Some(Class))
    }

    pub fn class(&mut self) -> Parsed {
        if self.word() == b"abstract" {
            self.erase(Self::advance)?;
        }
        self.expect(Class)?;
        if self.word() != b"implements" {
            self.eat(Identifier)?;
        }
        self.type_parameters()?;
        if self.eat(Extends)? {
            self.unary()?;
            if self.at_type_arguments() {
                self.erase(|this| this.open_type_arguments().and_then(|()| this.close_angle_bracket()))?;
            }
        }
        if self.word() == b"implements" {
            self.erase(Self::heritage)?;
        }
        self.expect(LeftBrace)?;
        while !self.eat(RightBrace)? {
            if !self.eat(Semicolon)? {
                self.item(Self::member)?;
            }
        }
        Ok(())
    }

    /// `implements` or `extends`, and the types after it.
    pub fn heritage(&mut self) -> Parsed {
        loop {
            self.advance()?;
            self.type_reference()?;
            if !self.at(Comma) {
                return Ok(());
            }
        }
    }

    fn member(&mut self) -> Parsed<Fate> {
        if self.word() == b"static" && self.peek(1).kind == LeftBrace {
            self.advance()?;
            return self.block().map(|()| Fate::Kept);
        }
        let fate = self.modifiers()?;
        if self.at(LeftBracket) && self.peek(1).kind == Identifier && self.peek(2).kind == Colon {
            return self.index_signature().map(|()| Fate::Erased);
        }
        self.eat(Star)?;
        let looks_like_modifier = matches!(self.word(), b"get" | b"set" | b"static");
        self.key()?;
        let after_key = self.token;
        if self.at(Question) || self.at(Bang) {
            self.erase(Self::advance)?;
        }
        if self.at(LeftParen) || self.at(Less) {
            self.signature()?;
            return self.body_unless_overload();
        }
        self.annotation()?;
        if self.eat(Equal)? {
            self.assignment()?;
        } else if looks_like_modifier && matches!(after_key.kind, Question | Bang | Colon) {
            self.blanks.put(after_key.start, b';')?;
        }
        self.semicolon().map(|()| fate)
    }

    fn modifiers(&mut self) -> Parsed<Fate> {
        let (start, mut fate, mut is_start_blank) = (self.token.start, Fate::Kept, false);
        while self.is_before_key() {
            let is_on_line = self.next_on_line().is_some();
            match self.word() {
                b"static" | b"get" | b"set" => self.advance()?,
                b"async" | b"accessor" if is_on_line => self.advance()?,
                b"abstract" | b"declare" if is_on_line => {
                    fate = Fate::Erased;
                    self.advance()?;
                }
                b"public" | b"private" | b"protected" | b"readonly" | b"override" if is_on_line => {
                    is_start_blank |= self.token.start == start;
                    self.erase(Self::advance)?;
                }
                _ => break,
            }
        }
        // With no modifier before them, these would go on with the initialiser of the field before.
        if is_start_blank && matches!(self.token.kind, LeftBracket | Star | In | Instanceof) {
            self.blanks.put(start, b';')?;
        }
        Ok(fate)
    }

    fn index_signature(&mut self) -> Parsed {
        self.expect(LeftBracket)?;
        self.expect(Identifier)?;
        self.annotation()?;
        self.expect(RightBracket)?;
        self.annotation()?;
        self.semicolon()
    }
}
