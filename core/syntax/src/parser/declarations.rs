//! `var`, `let`, `const` and `using`.

use super::{In, Parsed, Parser};
use crate::ast::{DeclarationKind, Node, NodeId};
use crate::names::Name;
use crate::scope::BindingKind;
use crate::token::TokenKind;

impl Parser<'_> {
    /// The kind of variable declaration that starts here, if one does.
    pub(super) fn declaration_kind(&self) -> Option<DeclarationKind> {
        let is_using_at = |distance| {
            let (using, name) = (self.peek(distance), self.peek(distance + 1));
            using.is_word(Name::USING)
                && (distance == 0 || !using.newline_before)
                && name.kind == TokenKind::Identifier
                && !name.newline_before
        };
        match self.token.word.filter(|_| !self.token.escaped)? {
            Name::VAR => Some(DeclarationKind::Var),
            Name::CONST => Some(DeclarationKind::Const),
            Name::LET => {
                use TokenKind::{In, Instanceof, LeftBrace, LeftBracket};
                let next = self.peek(1).kind;
                let is_name = next.is_identifier_name() && !matches!(next, In | Instanceof);
                (is_name || matches!(next, LeftBracket | LeftBrace)).then_some(DeclarationKind::Let)
            }
            Name::USING if is_using_at(0) => Some(DeclarationKind::Using),
            Name::AWAIT if self.at_await_operator() && is_using_at(1) => Some(DeclarationKind::AwaitUsing),
            _ => None,
        }
    }

    pub(super) fn declaration_statement(&mut self, kind: DeclarationKind) -> Parsed<NodeId> {
        let declaration = self.declaration(kind, In::Allowed)?;
        self.semicolon()?;
        Ok(declaration)
    }

    /// A declaration. With `in` excluded it is a loop's head, and `in` or `of` may stand for an initialiser.
    pub(super) fn declaration(&mut self, kind: DeclarationKind, allow_in: In) -> Parsed<NodeId> {
        let (start, position) = (self.pending.len(), self.token.start);
        if kind == DeclarationKind::AwaitUsing {
            self.await_operator()?;
        }
        loop {
            self.advance()?;
            let declarator = self.declarator(kind, allow_in)?;
            self.pending.push(declarator)?;
            if !self.at(TokenKind::Comma) {
                break;
            }
        }
        let declarators = self.finish_list(start)?;
        self.add(position, Node::Declaration { kind, declarators })
    }

    fn declarator(&mut self, kind: DeclarationKind, allow_in: In) -> Parsed<NodeId> {
        let position = self.token.start;
        let binding_kind = match kind {
            DeclarationKind::Var => BindingKind::Var,
            DeclarationKind::Let => BindingKind::Let,
            _ => BindingKind::Const,
        };
        let is_pattern = matches!(self.token.kind, TokenKind::LeftBracket | TokenKind::LeftBrace);
        if is_pattern && matches!(kind, DeclarationKind::Using | DeclarationKind::AwaitUsing) {
            return Err(self.error("a 'using' declaration cannot destructure"));
        }
        let target = self.binding_target(binding_kind)?;
        if let Some(id) = self.scopes.declared_here(Name::LET)
            && let binding = self.scopes.bindings.get(id)
            && binding.position >= position
            && kind != DeclarationKind::Var
        {
            return Err(self.error_at(binding.position, "'let' cannot be the name of a lexical variable"));
        }
        let initializer = if self.eat(TokenKind::Equal)? { Some(self.assignment(allow_in)?) } else { None };
        let is_loop_target =
            allow_in == In::Excluded && (self.at(TokenKind::In) || self.token.is_word(Name::OF));
        if initializer.is_none() && !is_loop_target {
            if is_pattern {
                return Err(self.error_at(position, "a destructuring declaration needs an initializer"));
            } else if binding_kind == BindingKind::Const {
                return Err(self.error_at(position, "the constant '{}' needs an initializer"));
            }
        }
        self.add(position, Node::Declarator { target, initializer })
    }
}
