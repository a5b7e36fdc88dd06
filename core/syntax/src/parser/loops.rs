//! `while`, `do` and the three kinds of `for`.

use super::statements::Place;
use super::{Context, In, Parsed, Parser};
use crate::ast::{DeclarationKind, ForEachKind, Node, NodeId};
use crate::names::Name;
use crate::scope::ScopeKind;
use crate::token::TokenKind;

impl Parser<'_> {
    fn loop_body(&mut self) -> Parsed<NodeId> {
        let outer = self.function.context;
        self.function.context |= Context::BREAK | Context::CONTINUE;
        let body = self.statement(Place::Body)?;
        self.function.context = outer;
        Ok(body)
    }

    #[inline(never)]
    pub(super) fn while_statement(&mut self) -> Parsed<NodeId> {
        let position = self.token.start;
        let test = self.keyword_and_condition()?;
        let body = self.loop_body()?;
        self.add(position, Node::While { test, body })
    }

    #[inline(never)]
    pub(super) fn do_statement(&mut self) -> Parsed<NodeId> {
        let position = self.token.start;
        self.advance()?;
        let body = self.loop_body()?;
        if !self.at(TokenKind::While) {
            return Err(self.expected("while"));
        }
        let test = self.keyword_and_condition()?;
        self.eat(TokenKind::Semicolon)?;
        self.add(position, Node::DoWhile { body, test })
    }

    #[inline(never)]
    pub(super) fn for_statement(&mut self) -> Parsed<NodeId> {
        let position = self.token.start;
        self.scopes.open(ScopeKind::Block, position)?;
        let (kind, head) = self.for_head()?;
        self.expect(TokenKind::RightParen)?;
        let body = self.loop_body()?;
        let scope = self.scopes.close()?;
        self.add(
            position,
            match kind {
                Some(kind) => Node::ForEach { kind, scope, head, body },
                None => Node::For { scope, head, body },
            },
        )
    }

    #[inline(never)]
    fn for_head(&mut self) -> Parsed<(Option<ForEachKind>, NodeId)> {
        self.advance()?;
        let is_await = self.at_await_operator();
        if is_await {
            self.await_operator()?;
        }
        self.expect(TokenKind::LeftParen)?;
        let position = self.token.start;
        let first = self.for_first_part(is_await)?;
        let kind = match (self.token.is_word(Name::OF), is_await) {
            (true, true) => Some(ForEachKind::AwaitOf),
            (true, false) => Some(ForEachKind::Of),
            (false, true) => return Err(self.expected("of")),
            (false, false) => self.at(TokenKind::In).then_some(ForEachKind::In),
        };
        let head = if let (Some(kind), Some(target)) = (kind, first) {
            self.check_for_each_declaration(kind, target)?;
            self.advance()?;
            let closures = self.closure_count;
            let source = if kind == ForEachKind::In {
                self.expression(In::Allowed)?
            } else {
                self.assignment(In::Allowed)?
            };
            Node::ForEachHead { target, source, source_has_closure: closures != self.closure_count }
        } else {
            let test = self.for_part_before(TokenKind::Semicolon)?;
            Node::ForHead { initializer: first, test, update: self.for_part_before(TokenKind::RightParen)? }
        };
        Ok((kind, self.add(position, head)?))
    }

    /// What precedes the first `;`, the `in` or the `of`.
    fn for_first_part(&mut self, is_await: bool) -> Parsed<Option<NodeId>> {
        if self.at(TokenKind::Semicolon) {
            return Ok(None);
        }
        let before_of = self.token.word.is_some() && self.peek(1).is_word(Name::OF);
        match self.declaration_kind() {
            // In `for (using of x)`, `using` is the loop's variable.
            Some(DeclarationKind::Using) if before_of && self.peek(2).kind != TokenKind::Equal => {}
            Some(kind) => return self.declaration(kind, In::Excluded).map(Some),
            None => {}
        }
        let (position, starts_with_let) = (self.token.start, self.token.is_word(Name::LET));
        let is_async_of = before_of && self.token.is_word(Name::ASYNC) && !is_await;
        let outer = self.pattern_only.take();
        let mut first = self.assignment_or_pattern(In::Excluded)?;
        if self.token.is_word(Name::OF) && (starts_with_let || is_async_of) {
            return Err(self.error_at(position, "the target of a for-of loop cannot start with '{}'"));
        } else if self.at(TokenKind::In) || self.token.is_word(Name::OF) {
            self.assignment_target(first)?;
        } else if self.at(TokenKind::Comma) {
            first = self.sequence(first, In::Excluded)?;
            if !self.at(TokenKind::Semicolon) {
                return Err(self.expected(";"));
            }
        }
        self.reject_pattern_only()?;
        self.pattern_only = outer;
        Ok(Some(first))
    }

    /// A `;`, and the expression, if any, between it and `closer`.
    fn for_part_before(&mut self, closer: TokenKind) -> Parsed<Option<NodeId>> {
        self.expect(TokenKind::Semicolon)?;
        if self.at(closer) { Ok(None) } else { self.expression(In::Allowed).map(Some) }
    }

    fn check_for_each_declaration(&mut self, loop_kind: ForEachKind, target: NodeId) -> Parsed<()> {
        let Node::Declaration { kind, declarators } = self.ast.node(target) else { return Ok(()) };
        let position = self.ast.position(target);
        let &[declarator] = self.ast.list(declarators) else {
            return Err(self.error_at(position, "a for-in or for-of loop can declare only one variable"));
        };
        let is_for_in = loop_kind == ForEachKind::In;
        if is_for_in && matches!(kind, DeclarationKind::Using | DeclarationKind::AwaitUsing) {
            return Err(self.error_at(position, "a for-in loop cannot have a 'using' declaration"));
        }
        if let Node::Declarator { target, initializer: Some(_) } = self.ast.node(declarator) {
            let annex_b_allows = is_for_in && kind == DeclarationKind::Var && !self.is_strict();
            if !annex_b_allows || self.is_pattern(target) {
                return Err(self.error_at(position, "the variable of this loop cannot have an initializer"));
            }
        }
        Ok(())
    }
}
