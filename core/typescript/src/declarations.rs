//! Declarations, imports and exports: the statements that can be wholly about types.

use ferrite_js_syntax::TokenKind::*;

use crate::eraser::{Eraser, Fate, Parsed};

impl Eraser<'_> {
    /// Reads the declaration that starts here, if one does.
    pub fn declaration(&mut self) -> Parsed<Option<Fate>> {
        let is_before_name = |this: &Self| this.next_on_line() == Some(Identifier);
        let fate = match (self.token.kind, self.word()) {
            _ if self.at_enum() => return Err(self.unerasable("an enum", "use an object with `as const`")),
            _ if self.at_variables() => self.variables().and_then(|()| self.semicolon()).map(|()| Fate::Kept),
            _ if self.at_function() => self.function(),
            _ if self.at_class() => self.class().map(|()| Fate::Kept),
            (Import, _) if !matches!(self.peek(1).kind, LeftParen | Dot) => self.import(),
            (Export, _) => self.export(),
            (_, b"type") if is_before_name(self) => self.type_alias().map(|()| Fate::Erased),
            (_, b"interface") if is_before_name(self) => self.interface().map(|()| Fate::Erased),
            (_, b"namespace" | b"module") if is_before_name(self) => self.namespace().map(|()| Fate::Erased),
            (_, b"declare")
                if matches!(
                    self.next_on_line(),
                    Some(Identifier | Var | Const | Function | Class | Enum)
                ) =>
            {
                self.ambient_declaration().map(|()| Fate::Erased)
            }
            _ => return Ok(None),
        };
        fate.map(Some)
    }

    fn required_declaration(&mut self) -> Parsed<Fate> {
        self.check_depth()?;
        self.declaration()?.ok_or_else(|| self.unexpected())
    }

    fn at_enum(&self) -> bool {
        self.at(Enum) || (self.at(Const) && self.peek(1).kind == Enum)
    }

    fn type_alias(&mut self) -> Parsed {
        self.advance()?;
        self.advance()?;
        self.type_parameters()?;
        self.expect(Equal)?;
        self.any_type()?;
        self.semicolon()
    }

    fn interface(&mut self) -> Parsed {
        self.advance()?;
        self.advance()?;
        self.type_parameters()?;
        if self.at(Extends) {
            self.heritage()?;
        }
        self.skip_braces()
    }

    fn namespace(&mut self) -> Parsed {
        let refusal = self.unerasable("a namespace that has values", "use a module or an object");
        self.advance()?;
        self.type_reference()?;
        self.expect(LeftBrace)?;
        while !self.eat(RightBrace)? {
            if !self.eat(Semicolon)? && self.statement()? == Fate::Kept {
                return Err(refusal);
            }
        }
        Ok(())
    }

    fn ambient_declaration(&mut self) -> Parsed {
        self.advance()?;
        if !self.at_enum() && !matches!(self.word(), b"namespace" | b"module" | b"global") {
            return self.required_declaration().map(drop);
        }
        self.eat(Const)?;
        self.advance()?;
        if self.at(Identifier) {
            self.type_reference()?;
        } else if self.eat(String)? && !self.at(LeftBrace) {
            return self.semicolon();
        }
        self.skip_braces()
    }

    fn import(&mut self) -> Parsed<Fate> {
        let refusal = self.unerasable("`import name =`", "use `import name from`, or `const name =`");
        self.advance()?;
        // `import type from "a"` imports a value.
        let is_type = self.word() == b"type"
            && matches!(
                (self.peek(1).kind, self.peek(2).kind),
                (LeftBrace | Star, _) | (Identifier, Identifier | Equal)
            );
        if is_type {
            self.advance()?;
        }
        if self.eat(Identifier)? && self.eat(Equal)? {
            if !is_type {
                return Err(refusal);
            }
            self.expression()?;
            return self.semicolon().map(|()| Fate::Erased);
        }
        self.eat(Comma)?;
        self.clause().map(|()| if is_type { Fate::Erased } else { Fate::Kept })
    }

    fn export(&mut self) -> Parsed<Fate> {
        let refusal = self.unerasable("`export =`", "use `export default`, or `module.exports =`");
        self.advance()?;
        match (self.token.kind, self.word()) {
            (Equal, _) => Err(refusal),
            (LeftBrace | Star, _) => self.clause().map(|()| Fate::Kept),
            (_, b"type") if matches!(self.peek(1).kind, LeftBrace | Star) => {
                self.advance()?;
                self.clause().map(|()| Fate::Erased)
            }
            (_, b"as") if self.word_of(self.peek(1)) == b"namespace" => {
                (0..3).try_for_each(|_| self.advance())?;
                self.semicolon().map(|()| Fate::Erased)
            }
            (Default, _) => {
                self.advance()?;
                if self.at_function() || self.at_class() || self.word() == b"interface" {
                    return self.required_declaration();
                }
                self.assignment()?;
                self.semicolon().map(|()| Fate::Kept)
            }
            _ => self.required_declaration(),
        }
    }

    /// The names, the module and the attributes of an import or an export.
    fn clause(&mut self) -> Parsed {
        if self.eat(LeftBrace)? {
            while !self.eat(RightBrace)? {
                self.specifier()?;
            }
        } else if self.eat(Star)? && self.eat_word(b"as")? {
            self.advance()?;
        }
        let is_bare = self.previous.kind == Import;
        if is_bare || (self.word() == b"from" && self.peek(1).kind == String) {
            self.eat_word(b"from")?;
            self.expect(String)?;
            if self.eat(With)? {
                self.skip_braces()?;
            }
        }
        self.semicolon()
    }

    /// `type a` and `type a as b` are types, but `type` and `type as b` are not.
    fn specifier(&mut self) -> Parsed {
        let (start, starts_with_type, mut count) = (self.token.start, self.word() == b"type", 0u32);
        while self.token.kind.is_identifier_name() || self.at(String) {
            self.advance()?;
            count += 1;
        }
        if !self.at(RightBrace) {
            self.expect(Comma)?;
        }
        if starts_with_type && count.is_multiple_of(2) { self.blank_from(start) } else { Ok(()) }
    }
}
