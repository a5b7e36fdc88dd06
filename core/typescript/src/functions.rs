//! Functions, arrow functions and parameters.

use ferrite_js_syntax::TokenKind::*;

use crate::eraser::{Eraser, Fate, Parsed};
use crate::expressions::Place;

impl Eraser<'_> {
    pub fn at_function(&self) -> bool {
        self.at(Function) || (self.word() == b"async" && self.next_on_line() == Some(Function))
    }

    pub fn function(&mut self) -> Parsed<Fate> {
        self.eat_word(b"async")?;
        self.expect(Function)?;
        self.eat(Star)?;
        self.eat(Identifier)?;
        self.signature()?;
        self.body_unless_overload()
    }

    pub fn signature(&mut self) -> Parsed {
        self.type_parameters()?;
        self.parameters()?;
        self.annotation()
    }

    pub fn body_unless_overload(&mut self) -> Parsed<Fate> {
        match self.at(LeftBrace) {
            true => self.block().map(|()| Fate::Kept),
            false => self.semicolon().map(|()| Fate::Erased),
        }
    }

    pub fn parameters(&mut self) -> Parsed {
        self.expect(LeftParen)?;
        if self.at(This) && self.peek(1).kind == Colon {
            let start = self.token.start;
            self.advance()?;
            self.annotation()?;
            self.eat(Comma)?;
            self.blank_from(start)?;
        }
        self.list(RightParen, Self::parameter)
    }

    fn parameter(&mut self) -> Parsed {
        let is_modifier =
            matches!(self.word(), b"public" | b"private" | b"protected" | b"readonly" | b"override");
        if is_modifier
            && self.peek(1).kind == Identifier
            && !matches!(self.word_of(self.peek(1)), b"as" | b"satisfies")
        {
            return Err(self.unerasable("a parameter property", "declare a field, and assign to it"));
        }
        self.eat(Ellipsis)?;
        self.binding_target()?;
        if self.at(Question) {
            self.erase(Self::advance)?;
        }
        self.annotation_and_initializer()
    }

    /// A name, or a pattern, which reads as a literal does.
    pub fn binding_target(&mut self) -> Parsed {
        if self.at(LeftBrace) || self.at(LeftBracket) { self.primary() } else { self.expect(Identifier) }
    }

    pub fn annotation_and_initializer(&mut self) -> Parsed {
        self.annotation()?;
        if self.eat(Equal)? { self.assignment() } else { Ok(()) }
    }

    /// Reads an arrow function, and says whether there was one.
    pub fn arrow_function(&mut self, place: Place) -> Parsed<bool> {
        let is_async =
            self.word() == b"async" && matches!(self.next_on_line(), Some(Identifier | LeftParen | Less));
        let first = usize::from(is_async);
        match self.peek(first).kind {
            Identifier if self.peek(first + 1).kind == Arrow => {
                (0..first + 2).try_for_each(|_| self.advance())?
            }
            LeftParen | Less => {
                // It gives whether the body has been read too.
                let head = |this: &mut Self| {
                    this.eat_word(b"async")?;
                    let is_ambiguous = this.arrow_head()? && place == Place::Consequent;
                    if is_ambiguous {
                        this.arrow_body(place)?;
                    }
                    if is_ambiguous && !this.at(Colon) { Err(this.unexpected()) } else { Ok(is_ambiguous) }
                };
                match self.attempt(head)? {
                    Some(false) => {}
                    has_body => return Ok(has_body.is_some()),
                }
            }
            _ => return Ok(false),
        }
        self.arrow_body(place).map(|()| true)
    }

    /// Reads to the end of `=>`, and says whether there was a return type. No line break may come before the `(`,
    /// as after `async` or `return`, nor after the `)`. So each moves across a type that has one.
    fn arrow_head(&mut self) -> Parsed<bool> {
        let start = self.token.start;
        self.type_parameters()?;
        let opener = self.token.start;
        if self.at(LeftParen) && self.has_line_break(start, opener) {
            self.blanks.put(start, b'(')?;
            self.blanks.put(opener, b' ')?;
        }
        self.parameters()?;
        let (closer, has_return_type) = (self.previous.start, self.at(Colon));
        self.annotation()?;
        if self.has_line_break(closer, self.previous.end) {
            self.blanks.put(closer, b' ')?;
            self.blanks.put(self.previous.end - 1, b')')?;
        }
        self.expect(Arrow).map(|()| has_return_type)
    }

    fn arrow_body(&mut self, place: Place) -> Parsed {
        if self.at(LeftBrace) { self.block() } else { self.assignment_in(place) }
    }
}
