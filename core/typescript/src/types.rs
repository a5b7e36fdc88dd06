//! Types. These methods only find where one ends; their callers blank it.

use ferrite_js_syntax::TokenKind::{self, *};

use crate::eraser::{Eraser, Parsed};

/// Whether a type may be a conditional one. The type after a condition's `extends` may not.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Conditional {
    Allowed,
    Excluded,
}

fn starts_type(kind: TokenKind) -> bool {
    matches!(kind, Identifier | Void | Null | This | True | False | Typeof | Import | New)
        || matches!(kind, LeftParen | LeftBrace | LeftBracket | String | Number | BigInt | Backtick | Minus)
}

impl Eraser<'_> {
    /// Blanks `: Type`, if that is next.
    pub fn annotation(&mut self) -> Parsed {
        if !self.at(Colon) {
            return Ok(());
        }
        self.erase(|this| this.advance().and_then(|()| this.any_type()))
    }

    /// A type, or a predicate such as `asserts x is T`.
    pub fn any_type(&mut self) -> Parsed {
        let is_before_is = |this: &Self| {
            matches!(this.token.kind, Identifier | This)
                && this.next_on_line().is_some()
                && this.word_of(this.peek(1)) == b"is"
        };
        if self.word() == b"asserts" && matches!(self.next_on_line(), Some(Identifier | This)) {
            self.advance()?;
            if !is_before_is(self) {
                return self.advance();
            }
        }
        if is_before_is(self) {
            self.advance()?;
            self.advance()?;
        }
        // Long chains of conditions go on in their last arm.
        loop {
            self.union_type(Conditional::Allowed)?;
            if self.token.newline_before || !self.eat(Extends)? {
                return Ok(());
            }
            self.union_type(Conditional::Excluded)?;
            self.expect(Question)?;
            self.any_type()?;
            self.expect(Colon)?;
        }
    }

    /// A union or an intersection.
    fn union_type(&mut self, conditional: Conditional) -> Parsed {
        self.check_depth()?;
        loop {
            while self.eat(Pipe)? || self.eat(Ampersand)? {}
            self.type_operand(conditional)?;
            if !self.at(Pipe) && !self.at(Ampersand) {
                return Ok(());
            }
        }
    }

    fn type_operand(&mut self, conditional: Conditional) -> Parsed {
        while matches!(self.word(), b"keyof" | b"readonly" | b"unique" | b"abstract")
            && starts_type(self.peek(1).kind)
        {
            self.advance()?;
        }
        if self.word() == b"infer" && self.peek(1).kind == Identifier {
            return self.inferred_type(conditional);
        }
        let is_function = match self.token.kind {
            New | Less => self.eat(New).and_then(|_| self.function_type_head()).map(|()| true)?,
            LeftParen => self.attempt(Self::function_type_head)?.is_some(),
            _ => false,
        };
        if is_function {
            return self.any_type();
        }
        self.primary_type()?;
        while !self.token.newline_before && self.eat(LeftBracket)? {
            self.list(RightBracket, Self::any_type)?;
        }
        Ok(())
    }

    /// In `infer U extends V ? ...`, the `extends` belongs to a condition if there can be one.
    fn inferred_type(&mut self, conditional: Conditional) -> Parsed {
        self.advance()?;
        self.advance()?;
        let constraint = |this: &mut Self| {
            this.expect(Extends)?;
            this.union_type(Conditional::Excluded)?;
            if conditional == Conditional::Allowed && this.at(Question) {
                Err(this.unexpected())
            } else {
                Ok(())
            }
        };
        self.attempt(constraint).map(drop)
    }

    fn function_type_head(&mut self) -> Parsed {
        self.type_parameters()?;
        self.parameters()?;
        self.expect(Arrow)
    }

    fn primary_type(&mut self) -> Parsed {
        match self.token.kind {
            LeftParen => {
                self.advance()?;
                self.any_type()?;
                self.expect(RightParen)
            }
            LeftBrace => self.skip_braces(),
            LeftBracket => self.advance().and_then(|()| self.list(RightBracket, Self::tuple_element)),
            Backtick => self.template(Self::any_type),
            String | Number | BigInt | Void | Null | True | False | Const => self.advance(),
            Minus if matches!(self.peek(1).kind, Number | BigInt) => {
                self.advance().and_then(|()| self.advance())
            }
            _ => self.eat(Typeof).and_then(|_| self.type_reference()),
        }
    }

    fn tuple_element(&mut self) -> Parsed {
        self.eat(Ellipsis)?;
        let after_name = if self.peek(1).kind == Question { self.peek(2) } else { self.peek(1) };
        if self.token.kind.is_identifier_name() && after_name.kind == Colon {
            self.advance()?;
            self.eat(Question)?;
            self.advance()?;
        }
        self.any_type()?;
        self.eat(Question).map(drop)
    }

    /// A name such as `a.B<C>` or `import("a").B`.
    pub fn type_reference(&mut self) -> Parsed {
        if self.eat(Import)? {
            self.expect(LeftParen)?;
            self.list(RightParen, Self::any_type)?;
        } else if !self.eat(This)? {
            self.expect(Identifier)?;
        }
        while self.eat(Dot)? {
            self.member_name()?;
        }
        if self.at_type_arguments() && !self.token.newline_before {
            self.open_type_arguments()?;
            self.close_angle_bracket()?;
        }
        Ok(())
    }

    /// Skips braces that hold only types or other things that never run, and so no regular expression.
    pub fn skip_braces(&mut self) -> Parsed {
        self.expect(LeftBrace)?;
        let mut depth = 1u32;
        while depth > 0 {
            match self.token.kind {
                End => return Err(self.unexpected()),
                Backtick => {
                    self.template(Self::any_type)?;
                    continue;
                }
                LeftBrace => depth += 1,
                RightBrace => depth -= 1,
                _ => {}
            }
            self.advance()?;
        }
        Ok(())
    }

    pub fn at_type_arguments(&self) -> bool {
        self.at(Less) || self.at(ShiftLeft)
    }

    /// Reads type arguments, but for the `>` that ends them.
    pub fn open_type_arguments(&mut self) -> Parsed {
        self.advance_one_character()?;
        loop {
            self.any_type()?;
            if !self.eat(Comma)? || self.at(Greater) {
                return Ok(());
            }
        }
    }

    fn at_closing_angle_bracket(&self) -> bool {
        self.token.kind.spelling().starts_with('>')
    }

    pub fn close_angle_bracket(&mut self) -> Parsed {
        if self.at_closing_angle_bracket() { self.advance_one_character() } else { Err(self.unexpected()) }
    }

    /// Blanks `<T extends U = V>`, if that is next.
    pub fn type_parameters(&mut self) -> Parsed {
        let start = self.token.start;
        if !self.eat(Less)? {
            return Ok(());
        }
        loop {
            while (self.at(Const) || self.at(In) || self.word() == b"out") && self.peek(1).kind == Identifier
            {
                self.advance()?;
            }
            self.expect(Identifier)?;
            for introducer in [Extends, Equal] {
                if self.eat(introducer)? {
                    self.any_type()?;
                }
            }
            if !self.eat(Comma)? || self.at_closing_angle_bracket() {
                break;
            }
        }
        self.close_angle_bracket()?;
        self.blank_from(start)
    }
}
