//! Expressions. Their structure does not matter here, so operators are read in a row.

use ferrite_js_syntax::TokenKind::{self, *};

use crate::eraser::{Eraser, Parsed};

/// Where an expression stands.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Place {
    Anywhere,
    /// Between `?` and `:`, where `(a) : b => c` need not be an arrow function with a return type.
    Consequent,
}

/// The precedence of `as` and `satisfies`.
const RELATIONAL: u8 = 1;
const EXPONENT: u8 = 5;
const NO_OPERATOR: u8 = u8::MAX;

/// Operators that bind more loosely than `as` need not be told apart.
fn precedence(kind: TokenKind) -> Option<u8> {
    Some(match kind {
        QuestionQuestion | PipePipe | AmpersandAmpersand | Pipe | Caret | Ampersand => 0,
        EqualEqual | BangEqual | EqualEqualEqual | BangEqualEqual => 0,
        Less | Greater | LessEqual | GreaterEqual | In | Instanceof => RELATIONAL,
        ShiftLeft | ShiftRight | ShiftRightUnsigned => 2,
        Plus | Minus => 3,
        Star | Slash | Percent => 4,
        StarStar => EXPONENT,
        _ => return None,
    })
}

fn is_prefix(kind: TokenKind) -> bool {
    matches!(kind, Bang | Tilde | Plus | Minus | PlusPlus | MinusMinus | Typeof | Void | Delete | New)
}

fn is_single_token_operand(kind: TokenKind) -> bool {
    matches!(
        kind,
        Identifier | PrivateName | Number | BigInt | String | This | Super | Null | True | False | Import
    )
}

fn starts_expression(kind: TokenKind) -> bool {
    is_prefix(kind)
        || is_single_token_operand(kind)
        || matches!(kind, LeftParen | LeftBracket | LeftBrace | Backtick | Slash | SlashEqual | Less)
        || matches!(kind, Function | Class)
}

pub(crate) fn starts_key(kind: TokenKind) -> bool {
    kind.is_identifier_name() || matches!(kind, String | Number | BigInt | PrivateName | LeftBracket)
}

impl Eraser<'_> {
    pub fn expression(&mut self) -> Parsed {
        loop {
            self.assignment()?;
            if !self.eat(Comma)? {
                return Ok(());
            }
        }
    }

    pub fn assignment(&mut self) -> Parsed {
        self.assignment_in(Place::Anywhere)
    }

    pub fn assignment_in(&mut self, place: Place) -> Parsed {
        self.check_depth()?;
        while !self.arrow_function(place)? {
            if self.eat_word(b"yield")? {
                if !self.token.newline_before && (self.eat(Star)? || starts_expression(self.token.kind)) {
                    continue;
                }
                break;
            }
            self.binary()?;
            if self.eat(Question)? {
                self.assignment_in(Place::Consequent)?;
                self.expect(Colon)?;
            } else if (Equal..=QuestionQuestionEqual).contains(&self.token.kind) {
                self.advance()?;
            } else {
                break;
            }
        }
        Ok(())
    }

    fn binary(&mut self) -> Parsed {
        // Of the operators in what an `as` here would apply to.
        let mut loosest = NO_OPERATOR;
        loop {
            self.unary()?;
            while matches!(self.word(), b"as" | b"satisfies") && !self.token.newline_before {
                self.assertion(loosest)?;
            }
            let Some(precedence) = precedence(self.token.kind) else { return Ok(()) };
            loosest = if precedence < RELATIONAL { NO_OPERATOR } else { loosest.min(precedence) };
            self.advance()?;
        }
    }

    fn assertion(&mut self, loosest: u8) -> Parsed {
        let start = self.token.start;
        self.erase(|this| this.advance().and_then(|()| this.any_type()))?;
        if precedence(self.token.kind)
            .is_some_and(|next| next > loosest || (next, loosest) == (EXPONENT, EXPONENT))
        {
            return Err(
                self.unerasable("an assertion that groups the operators before it", "add parentheses")
            );
        }
        // These end the statement after a type, but would go on with the expression before it.
        if self.token.newline_before && matches!(self.token.kind, LeftParen | LeftBracket | Backtick) {
            self.blanks.put(start, b';')?;
        }
        Ok(())
    }

    pub fn unary(&mut self) -> Parsed {
        while is_prefix(self.token.kind) || (self.word() == b"await" && starts_expression(self.peek(1).kind))
        {
            self.advance()?;
        }
        // All that is left of `new.target` is a suffix.
        if self.previous.kind != New || !self.at(Dot) {
            self.primary()?;
        }
        while self.suffix()? {}
        Ok(())
    }

    pub fn primary(&mut self) -> Parsed {
        self.check_depth()?;
        match self.token.kind {
            _ if self.at_function() => self.function().map(drop),
            kind if is_single_token_operand(kind) => self.advance(),
            Class => self.class(),
            LeftParen => self.elements(RightParen),
            LeftBracket => self.elements(RightBracket),
            LeftBrace => self.advance().and_then(|()| self.list(RightBrace, Self::property)),
            Backtick => self.template(Self::expression),
            Slash | SlashEqual => self.regexp(),
            Less => Err(self.unerasable("an assertion in angle brackets", "write `value as Type`")),
            _ => Err(self.unexpected()),
        }
    }

    /// Reads a member, a call or the like, and says whether there was one.
    fn suffix(&mut self) -> Parsed<bool> {
        let is_on_same_line = !self.token.newline_before;
        match self.token.kind {
            Dot => self.advance().and_then(|()| self.member_name())?,
            QuestionDot => {
                self.advance()?;
                if !matches!(self.token.kind, LeftParen | LeftBracket | Less) {
                    self.member_name()?;
                }
            }
            LeftParen => self.elements(RightParen)?,
            LeftBracket => self.elements(RightBracket)?,
            Backtick => self.template(Self::expression)?,
            Bang if is_on_same_line => self.erase(Self::advance)?,
            PlusPlus | MinusMinus if is_on_same_line => self.advance()?,
            Less | ShiftLeft => return Ok(self.attempt(Self::type_arguments_of_expression)?.is_some()),
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// In `a < b > c`, what follows decides between type arguments and two comparisons.
    fn type_arguments_of_expression(&mut self) -> Parsed {
        self.erase(|this| this.open_type_arguments().and_then(|()| this.expect(Greater)))?;
        let are_type_arguments = match self.token.kind {
            LeftParen | Backtick => true,
            Plus | Minus | Less | Greater => false,
            kind => {
                self.token.newline_before
                    || precedence(kind).is_some()
                    || matches!(self.word(), b"as" | b"satisfies")
                    || !starts_expression(kind)
            }
        };
        if are_type_arguments { Ok(()) } else { Err(self.unexpected()) }
    }

    pub fn member_name(&mut self) -> Parsed {
        if self.token.kind.is_identifier_name() { self.advance() } else { self.expect(PrivateName) }
    }

    /// What is between parentheses or square brackets.
    fn elements(&mut self, closer: TokenKind) -> Parsed {
        self.advance()?;
        self.list(closer, |this| match this.at(Comma) {
            true => Ok(()),
            false => this.eat(Ellipsis).and_then(|_| this.assignment()),
        })
    }

    /// One of an object literal or an object pattern.
    fn property(&mut self) -> Parsed {
        if self.eat(Ellipsis)? {
            return self.assignment();
        }
        if matches!(self.word(), b"get" | b"set" | b"async") && self.is_before_key() {
            self.advance()?;
        }
        self.eat(Star)?;
        self.key()?;
        match self.token.kind {
            Colon | Equal => self.advance().and_then(|()| self.assignment()),
            LeftParen | Less => self.signature().and_then(|()| self.block()),
            _ => Ok(()),
        }
    }

    /// Whether the current word is a modifier, and not itself the key.
    pub fn is_before_key(&self) -> bool {
        let next = self.peek(1).kind;
        starts_key(next) || next == Star
    }

    pub fn key(&mut self) -> Parsed {
        match self.token.kind {
            LeftBracket => self.elements(RightBracket),
            kind if starts_key(kind) => self.advance(),
            _ => Err(self.unexpected()),
        }
    }
}
