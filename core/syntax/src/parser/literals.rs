//! Literals: numbers, strings, templates, regular expressions, arrays and objects.

use super::{In, Parsed, Parser, PatternOnly};
use crate::ast::{FunctionFlags, FunctionKind, List, Node, NodeId, Number, PropertyKind};
use crate::lexer::numbers;
use crate::lexer::strings::{self, Escapes};
use crate::names::Name;
use crate::token::{Token, TokenKind};

/// The words and `*` that may precede the key of a method.
#[derive(Clone, Copy)]
pub(super) struct MethodPrefix {
    pub kind: PropertyKind,
    pub flags: FunctionFlags,
}

impl MethodPrefix {
    pub(super) fn function_kind(self) -> FunctionKind {
        match self.kind {
            PropertyKind::Getter => FunctionKind::Getter,
            PropertyKind::Setter => FunctionKind::Setter,
            _ => FunctionKind::Method,
        }
    }
}

pub(super) fn starts_property_key(kind: TokenKind) -> bool {
    use TokenKind::{BigInt, LeftBracket, Number, PrivateName, String};
    kind.is_identifier_name() || matches!(kind, String | Number | BigInt | LeftBracket | PrivateName)
}

impl Parser<'_> {
    fn reject_legacy_octal(&mut self) -> Parsed<()> {
        if !self.token.legacy_octal || !self.is_strict() {
            return Ok(());
        }
        Err(self.error(match self.token.kind {
            TokenKind::String => "octal escape sequences are not allowed in strict mode",
            _ => "the leading zero of '{}' is not allowed in strict mode",
        }))
    }

    #[inline(never)]
    pub(super) fn numeric_literal(&mut self) -> Parsed<NodeId> {
        self.reject_legacy_octal()?;
        let Token { kind, start, end, .. } = self.token;
        let mut text = self.lexer.text(start, end - u32::from(kind == TokenKind::BigInt));
        if text.contains(&b'_') {
            self.scratch_text.clear();
            self.scratch_text.extend_from_slice(text)?;
            self.scratch_text.retain(|&byte| byte != b'_');
            text = &self.scratch_text;
        }
        let node = match kind {
            _ if !self.keeps_tree() => Node::Number(Number::new(0.0)),
            TokenKind::BigInt => Node::BigInt(self.names.intern(text)?),
            _ => Node::Number(Number::new(numbers::value(text))),
        };
        self.advance()?;
        self.add(start, node)
    }

    fn cooked_text(&mut self, start: u32, end: u32, escapes: Escapes) -> Parsed<Name> {
        let raw = self.lexer.text(start, end);
        if !raw.iter().any(|byte| matches!(byte, b'\\' | b'\r')) {
            return Ok(self.names.intern_source(start, end)?);
        }
        self.scratch_text.clear();
        strings::cook(raw, escapes, &mut self.scratch_text)?;
        Ok(self.names.intern(&self.scratch_text)?)
    }

    /// Consumes a string literal. In an inner function only predefined names are told apart.
    pub(super) fn string_value(&mut self) -> Parsed<Name> {
        self.reject_legacy_octal()?;
        let (start, end) = (self.token.start + 1, self.token.end - 1);
        let value = if self.keeps_tree() || self.token.escaped {
            self.cooked_text(start, end, Escapes::Decode)?
        } else {
            Name::predefined(self.lexer.text(start, end)).unwrap_or(Name::EMPTY)
        };
        self.advance()?;
        Ok(value)
    }

    pub(super) fn string_literal(&mut self) -> Parsed<NodeId> {
        let position = self.token.start;
        let value = self.string_value()?;
        self.add(position, Node::String(value))
    }

    #[inline(never)]
    pub(super) fn template(&mut self, tag: Option<NodeId>) -> Parsed<NodeId> {
        let (start, position) = (self.pending.len(), self.token.start);
        while !self.template_text(tag.is_some())? {
            let substitution = self.expression(In::Allowed)?;
            self.pending.push(substitution)?;
            if !self.at(TokenKind::RightBrace) {
                return Err(self.expected("}"));
            }
        }
        let parts = self.finish_list(start)?;
        self.add(position, tag.map_or(Node::Template(parts), |tag| Node::TaggedTemplate { tag, parts }))
    }

    /// Adds the text after the current `` ` `` or `}` to the pending list, and says if it is the last.
    #[inline(never)]
    fn template_text(&mut self, is_tagged: bool) -> Parsed<bool> {
        let piece = self.lexer.template_piece(self.token.start).map_err(|error| self.lex_failure(error))?;
        if let Some(position) = piece.invalid_escape.filter(|_| !is_tagged) {
            return Err(self.error_at(position, "invalid escape sequence in a template"));
        }
        let (mut cooked, mut raw) = (None, Name::EMPTY);
        if self.keeps_tree() && piece.invalid_escape.is_none() {
            cooked = Some(self.cooked_text(piece.start, piece.end, Escapes::Decode)?);
        }
        if self.keeps_tree() && is_tagged {
            raw = self.cooked_text(piece.start, piece.end, Escapes::Keep)?;
        }
        let text = self.add(piece.start, Node::TemplateText { cooked, raw })?;
        self.pending.push(text)?;
        self.token.end = piece.end + 1;
        self.advance()?;
        Ok(piece.is_last)
    }

    #[inline(never)]
    pub(super) fn regexp_literal(&mut self) -> Parsed<NodeId> {
        let start = self.token.start;
        let (flags_start, end) = self.lexer.regexp(start).map_err(|error| self.lex_failure(error))?;
        let (pattern, flags) =
            (self.lexer.text(start + 1, flags_start - 1), self.lexer.text(flags_start, end));
        if let Some(validate) = self.validate_regexp
            && let Err(reason) = self.within_limits(validate(pattern, flags))?
        {
            return Err(self.complain(start, ["invalid regular expression: ", reason, ""]));
        }
        let (mut pattern, mut flags) = (Name::EMPTY, Name::EMPTY);
        if self.keeps_tree() {
            pattern = self.names.intern_source(start + 1, flags_start - 1)?;
            flags = self.names.intern_source(flags_start, end)?;
        }
        self.token.end = end;
        self.advance()?;
        self.add(start, Node::RegExp { pattern, flags })
    }

    /// A comma-separated list between the current token and `closer`, and whether it ends in a comma.
    #[inline]
    pub(super) fn delimited(
        &mut self,
        closer: TokenKind,
        mut item: impl FnMut(&mut Self) -> Parsed<NodeId>,
    ) -> Parsed<(List, bool)> {
        let start = self.pending.len();
        let mut trailing_comma = false;
        self.advance()?;
        while !self.at(closer) {
            let node = item(self)?;
            self.pending.push(node)?;
            trailing_comma = self.eat(TokenKind::Comma)?;
            if !trailing_comma {
                break;
            }
        }
        self.expect(closer)?;
        Ok((self.finish_list(start)?, trailing_comma))
    }

    /// An array literal or an object literal.
    #[inline(never)]
    pub(super) fn bracketed_literal(&mut self) -> Parsed<NodeId> {
        let (position, is_array) = (self.token.start, self.at(TokenKind::LeftBracket));
        let closer = if is_array { TokenKind::RightBracket } else { TokenKind::RightBrace };
        let (start, mut run) = (self.pending.len(), self.begin_literal());
        let (mut trailing_comma, mut sets_prototype) = (false, false);
        self.advance()?;
        while !self.at(closer) {
            let before = self.ast.mark();
            let item = match self.token.kind {
                TokenKind::Comma if is_array => self.add(self.token.start, Node::Hole),
                TokenKind::Number if is_array && self.lexer.is_directly_before(b',') => {
                    self.numeric_literal()
                }
                kind if is_array || kind == TokenKind::Ellipsis => self.element(),
                _ => self.property(&mut sets_prototype),
            }?;
            self.push_item(item, &before, &mut run)?;
            trailing_comma = self.eat(TokenKind::Comma)?;
            if !trailing_comma {
                break;
            }
        }
        self.end_run(&mut run)?;
        self.expect(closer)?;
        let items = self.finish_list(start)?;
        self.add(
            position,
            match is_array {
                true => Node::Array { elements: items, trailing_comma },
                false => Node::Object { properties: items, trailing_comma },
            },
        )
    }

    fn property(&mut self, sets_prototype: &mut bool) -> Parsed<NodeId> {
        let position = self.token.start;
        let prefix = self.method_prefix()?;
        if prefix.kind == PropertyKind::Value && self.at_shorthand() {
            return self.shorthand_property();
        }
        let key = self.property_key()?;
        if prefix.kind != PropertyKind::Value || self.at(TokenKind::LeftParen) {
            let kind = if prefix.kind == PropertyKind::Value { PropertyKind::Method } else { prefix.kind };
            let value = self.method(position, prefix)?;
            return self.add(position, Node::Property { kind, key, value });
        }
        self.expect(TokenKind::Colon)?;
        let mut kind = PropertyKind::Value;
        if let Node::String(Name::PROTO) = self.ast.node(key) {
            kind = PropertyKind::Prototype;
            if core::mem::replace(sets_prototype, true) {
                self.pattern_only.get_or_insert(PatternOnly::DuplicateProto(position));
            }
        }
        let value = self.assignment_or_pattern(In::Allowed)?;
        self.add(position, Node::Property { kind, key, value })
    }

    pub(super) fn at_shorthand(&self) -> bool {
        self.token.kind.is_identifier_name()
            && !self.lexer.is_directly_before(b':')
            && matches!(self.peek(1).kind, TokenKind::Comma | TokenKind::RightBrace | TokenKind::Equal)
    }

    #[inline(never)]
    fn shorthand_property(&mut self) -> Parsed<NodeId> {
        let position = self.token.start;
        let name = self.identifier()?;
        let key = self.add(position, Node::String(name))?;
        let mut value = self.identifier_reference(name, position)?;
        if self.at(TokenKind::Equal) {
            self.pattern_only.get_or_insert(PatternOnly::ShorthandInitializer(self.token.start));
            self.simple_target(value)?;
            value = self.with_default(value)?;
        }
        self.add(position, Node::Property { kind: PropertyKind::Value, key, value })
    }

    /// Consumes `get`, `set`, `async` and `*` where they are not themselves the key.
    pub(super) fn method_prefix(&mut self) -> Parsed<MethodPrefix> {
        let mut prefix = MethodPrefix { kind: PropertyKind::Value, flags: FunctionFlags::empty() };
        if let Some(word @ (Name::GET | Name::SET | Name::ASYNC)) = self.token.word
            && !self.token.escaped
        {
            let next = self.peek(1);
            if word == Name::ASYNC {
                if !next.newline_before && (starts_property_key(next.kind) || next.kind == TokenKind::Star) {
                    prefix = MethodPrefix { kind: PropertyKind::Method, flags: FunctionFlags::ASYNC };
                    self.advance()?;
                }
            } else if starts_property_key(next.kind) {
                prefix.kind = if word == Name::GET { PropertyKind::Getter } else { PropertyKind::Setter };
                self.advance()?;
                return Ok(prefix);
            }
        }
        if self.eat(TokenKind::Star)? {
            prefix =
                MethodPrefix { kind: PropertyKind::Method, flags: prefix.flags | FunctionFlags::GENERATOR };
        }
        Ok(prefix)
    }

    pub(super) fn property_key(&mut self) -> Parsed<NodeId> {
        let position = self.token.start;
        let node = match self.token.kind {
            TokenKind::String => return self.string_literal(),
            TokenKind::Number | TokenKind::BigInt => return self.numeric_literal(),
            TokenKind::LeftBracket => {
                self.advance()?;
                let key = self.assignment(In::Allowed)?;
                self.expect(TokenKind::RightBracket)?;
                Node::ComputedKey(key)
            }
            _ => Node::String(self.property_name()?),
        };
        self.add(position, node)
    }
}
