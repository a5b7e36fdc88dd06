//! JavaScript's own statements.

use ferrite_js_syntax::TokenKind::*;

use crate::eraser::{Eraser, Fate, Parsed};

impl Eraser<'_> {
    pub fn program(&mut self) -> Parsed {
        self.advance()?;
        while !self.at(End) {
            self.statement()?;
        }
        Ok(())
    }

    /// A block, or the body of a `switch`.
    pub fn block(&mut self) -> Parsed {
        self.expect(LeftBrace)?;
        while !self.eat(RightBrace)? {
            if self.eat(Case)? {
                self.assignment_in(crate::expressions::Place::Consequent)?;
                self.expect(Colon)?;
            } else if self.eat(Default)? {
                self.expect(Colon)?;
            } else {
                self.statement()?;
            }
        }
        Ok(())
    }

    pub fn statement(&mut self) -> Parsed<Fate> {
        self.item(|this| match this.declaration()? {
            Some(fate) => Ok(fate),
            None => this.plain_statement().map(|()| Fate::Kept),
        })
    }

    /// A keyword that leads to another statement, such as `else`, counts as a statement by itself. What follows it is
    /// read as the next, so that long chains need no recursion.
    fn plain_statement(&mut self) -> Parsed {
        match self.token.kind {
            LeftBrace => self.block(),
            Semicolon | Else | Do | Try | Finally => self.advance(),
            If | While | With | Switch => self.advance().and_then(|()| self.parenthesized()),
            For => self.for_head(),
            Catch => {
                self.advance().and_then(|()| if self.at(LeftParen) { self.parameters() } else { Ok(()) })
            }
            Return | Throw | Break | Continue | Debugger => {
                self.advance()?;
                if !self.token.newline_before && !matches!(self.token.kind, Semicolon | RightBrace | End) {
                    self.expression()?;
                }
                self.semicolon()
            }
            Identifier if self.peek(1).kind == Colon => self.advance().and_then(|()| self.advance()),
            _ => self.expression().and_then(|()| self.semicolon()),
        }
    }

    fn parenthesized(&mut self) -> Parsed {
        self.expect(LeftParen)?;
        self.expression()?;
        self.expect(RightParen)
    }

    fn for_head(&mut self) -> Parsed {
        self.advance()?;
        self.eat_word(b"await")?;
        self.expect(LeftParen)?;
        if self.at_variables() {
            self.variables()?;
        } else if !self.at(Semicolon) {
            self.expression()?;
        }
        while self.eat(Semicolon)? || self.eat(In)? || self.eat_word(b"of")? {
            if !self.at(Semicolon) && !self.at(RightParen) {
                self.expression()?;
            }
        }
        self.expect(RightParen)
    }

    pub fn at_variables(&self) -> bool {
        match self.word() {
            b"let" => matches!(self.peek(1).kind, Identifier | LeftBrace | LeftBracket),
            b"using" => self.next_on_line() == Some(Identifier) && self.word_of(self.peek(1)) != b"of",
            b"await" => self.word_of(self.peek(1)) == b"using" && self.peek(2).kind == Identifier,
            _ => self.at(Var) || self.at(Const),
        }
    }

    pub fn variables(&mut self) -> Parsed {
        self.eat_word(b"await")?;
        loop {
            self.advance()?;
            self.binding_target()?;
            if self.at(Bang) && !self.token.newline_before {
                self.erase(Self::advance)?;
            }
            self.annotation_and_initializer()?;
            if !self.at(Comma) {
                return Ok(());
            }
        }
    }
}
