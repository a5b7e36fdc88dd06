//! Statements, other than loops and declarations.

use super::{Context, In, Label, Parsed, Parser};
use crate::ast::{DeclarationKind, List, Node, NodeId};
use crate::names::Name;
use crate::scope::{BindingKind, ScopeKind, Usage};
use crate::token::TokenKind;

/// Where a statement stands, which decides what it may declare.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Place {
    /// In a block, a function body or a module.
    List,
    /// In a `case` clause or at the top of a script, where `using` is not allowed.
    ListWithoutUsing,
    /// After labels in a list: sloppy code may declare a plain function.
    Labelled,
    /// The body of an `if`, a loop or a `with`.
    Body,
}

impl Place {
    fn is_list(self) -> bool {
        matches!(self, Self::List | Self::ListWithoutUsing)
    }
}

impl Parser<'_> {
    /// Statements up to a `}`, a `case`, a `default` or the end of the input.
    pub(super) fn statement_list(&mut self, place: Place) -> Parsed<List> {
        let start = self.pending.len();
        self.push_statements(place)?;
        self.finish_list(start)
    }

    pub(super) fn push_statements(&mut self, place: Place) -> Parsed<()> {
        use TokenKind::{Case, Default, End, RightBrace};
        let mark = self.ast.mark();
        while !matches!(self.token.kind, RightBrace | Case | Default | End) {
            let statement = self.statement(place)?;
            if self.keeps_tree() { self.pending.push(statement)? } else { self.ast.rewind(mark) }
        }
        Ok(())
    }

    pub(super) fn statement(&mut self, place: Place) -> Parsed<NodeId> {
        self.check_depth()?;
        let position = self.token.start;
        match self.token.kind {
            TokenKind::LeftBrace => self.block(ScopeKind::Block),
            TokenKind::If => self.if_statement(),
            TokenKind::For => self.for_statement(),
            TokenKind::While => self.while_statement(),
            TokenKind::Do => self.do_statement(),
            TokenKind::Switch => self.switch_statement(),
            TokenKind::Try => self.try_statement(),
            TokenKind::With => self.with_statement(),
            TokenKind::Return => self.return_statement(),
            TokenKind::Throw => self.throw_statement(),
            TokenKind::Break | TokenKind::Continue => self.jump_statement(),
            TokenKind::Semicolon | TokenKind::Debugger => {
                let node = if self.eat(TokenKind::Debugger)? { Node::Debugger } else { Node::Empty };
                self.semicolon()?;
                self.add(position, node)
            }
            _ => self.declaration_or_expression(place),
        }
    }

    fn declaration_or_expression(&mut self, place: Place) -> Parsed<NodeId> {
        if self.token.word.is_some()
            && let Some(declaration) = self.declaration_in(place)?
        {
            return Ok(declaration);
        }
        let starts_with_name = self.at(TokenKind::Identifier);
        if starts_with_name && !self.lexer.is_directly_before(b'.') && self.peek(1).kind == TokenKind::Colon {
            return self.labelled_statement(place);
        }
        let expression = self.expression(In::Allowed)?;
        self.semicolon()?;
        Ok(expression)
    }

    /// The declaration that starts here, if one does.
    #[inline(never)]
    fn declaration_in(&mut self, place: Place) -> Parsed<Option<NodeId>> {
        let declaration = match self.declaration_kind() {
            Some(kind @ DeclarationKind::Var) => self.declaration_statement(kind),
            Some(DeclarationKind::Using | DeclarationKind::AwaitUsing)
                if place == Place::ListWithoutUsing =>
            {
                Err(self.error("a 'using' declaration here needs a block around it"))
            }
            Some(kind) if place.is_list() => self.declaration_statement(kind),
            // Here `let` is an identifier, which a line break can end.
            Some(DeclarationKind::Let)
                if self.peek(1).newline_before && self.peek(1).kind != TokenKind::LeftBracket =>
            {
                return Ok(None);
            }
            None if self.at(TokenKind::Function) || self.at_async_function() => {
                if place.is_list() || (place == Place::Labelled && self.at_sloppy_plain_function()) {
                    self.function_declaration(None)
                } else {
                    Err(self.error("a function declaration here needs a block around it"))
                }
            }
            None if self.at(TokenKind::Class) && place.is_list() => self.class_declaration(None),
            None if self.at(TokenKind::Export) || self.at_import_declaration() => {
                Err(self.error("'{}' declarations can only be used at the top level of a module"))
            }
            None if !self.at(TokenKind::Class) => return Ok(None),
            _ => Err(self.error("a '{}' declaration here needs a block around it")),
        };
        declaration.map(Some)
    }

    fn at_sloppy_plain_function(&self) -> bool {
        self.at(TokenKind::Function) && !self.is_strict() && self.peek(1).kind != TokenKind::Star
    }

    pub(super) fn block(&mut self, kind: ScopeKind) -> Parsed<NodeId> {
        let position = self.token.start;
        self.expect(TokenKind::LeftBrace)?;
        self.scopes.open(kind, position)?;
        let body = self.statement_list(Place::List)?;
        let scope = self.scopes.close()?;
        self.expect(TokenKind::RightBrace)?;
        self.add(position, Node::Block { scope, body })
    }

    /// The current keyword and the parenthesized expression after it.
    pub(super) fn keyword_and_condition(&mut self) -> Parsed<NodeId> {
        self.advance()?;
        self.expect(TokenKind::LeftParen)?;
        let condition = self.expression(In::Allowed)?;
        self.expect(TokenKind::RightParen)?;
        Ok(condition)
    }

    /// An `if`, and every `else if` after it, without recursion.
    #[inline(never)]
    fn if_statement(&mut self) -> Parsed<NodeId> {
        let first = self.if_clause()?;
        let mut last = first;
        while self.eat(TokenKind::Else)? {
            let continues = self.at(TokenKind::If);
            let next = if continues { self.if_clause()? } else { self.if_branch()? };
            if let Node::If { alternate, .. } = &mut self.ast.nodes[last].node {
                *alternate = Some(next);
            }
            if !continues {
                break;
            }
            last = next;
        }
        Ok(first)
    }

    fn if_clause(&mut self) -> Parsed<NodeId> {
        let position = self.token.start;
        let test = self.keyword_and_condition()?;
        let consequent = self.if_branch()?;
        self.add(position, Node::If { test, consequent, alternate: None })
    }

    fn if_branch(&mut self) -> Parsed<NodeId> {
        if self.at_sloppy_plain_function() { self.function_as_block() } else { self.statement(Place::Body) }
    }

    /// Annex B: `if (x) function f() {}` reads as if the function had braces around it.
    #[inline(never)]
    fn function_as_block(&mut self) -> Parsed<NodeId> {
        let (start, position) = (self.pending.len(), self.token.start);
        self.scopes.open(ScopeKind::Block, position)?;
        let function = self.function_declaration(None)?;
        self.pending.push(function)?;
        let (scope, body) = (self.scopes.close()?, self.finish_list(start)?);
        self.add(position, Node::Block { scope, body })
    }

    #[inline(never)]
    fn switch_statement(&mut self) -> Parsed<NodeId> {
        let (start, position) = (self.pending.len(), self.token.start);
        let discriminant = self.keyword_and_condition()?;
        self.scopes.open(ScopeKind::Block, self.token.start)?;
        self.expect(TokenKind::LeftBrace)?;
        let outer = self.function.context;
        self.function.context |= Context::BREAK;
        let mut has_default = false;
        while !self.eat(TokenKind::RightBrace)? {
            let position = self.token.start;
            if self.at(TokenKind::Default) && core::mem::replace(&mut has_default, true) {
                return Err(self.error("a switch can have only one 'default' clause"));
            }
            let mut test = None;
            if !self.eat(TokenKind::Default)? {
                self.expect(TokenKind::Case)?;
                test = Some(self.expression(In::Allowed)?);
            }
            self.expect(TokenKind::Colon)?;
            let body = self.statement_list(Place::ListWithoutUsing)?;
            let case = self.add(position, Node::Case { test, body })?;
            self.pending.push(case)?;
        }
        self.function.context = outer;
        let (scope, body) = (self.scopes.close()?, self.finish_list(start)?);
        let cases = self.add(position, Node::Block { scope, body })?;
        self.add(position, Node::Switch { discriminant, cases })
    }

    #[inline(never)]
    fn try_statement(&mut self) -> Parsed<NodeId> {
        let position = self.token.start;
        self.advance()?;
        let block = self.block(ScopeKind::Block)?;
        let handler = if self.at(TokenKind::Catch) { Some(self.catch_clause()?) } else { None };
        let finalizer =
            if self.eat(TokenKind::Finally)? { Some(self.block(ScopeKind::Block)?) } else { None };
        if handler.is_none() && finalizer.is_none() {
            return Err(self.expected("catch' or 'finally"));
        }
        self.add(position, Node::Try { block, handler, finalizer })
    }

    fn catch_clause(&mut self) -> Parsed<NodeId> {
        let position = self.token.start;
        self.advance()?;
        self.scopes.open(ScopeKind::Block, position)?;
        let mut parameter = None;
        if self.eat(TokenKind::LeftParen)? {
            let kind =
                if self.at(TokenKind::Identifier) { BindingKind::CatchParameter } else { BindingKind::Let };
            parameter = Some(self.binding_target(kind)?);
            self.expect(TokenKind::RightParen)?;
        }
        let body = self.block(ScopeKind::CatchBody)?;
        let scope = self.scopes.close()?;
        self.add(position, Node::Catch { scope, parameter, body })
    }

    #[inline(never)]
    fn with_statement(&mut self) -> Parsed<NodeId> {
        let position = self.token.start;
        if self.is_strict() {
            return Err(self.error("'with' is not allowed in strict mode"));
        }
        let object = self.keyword_and_condition()?;
        self.scopes.open(ScopeKind::Block, position)?;
        let binding = self.declare(Name::WITH_OBJECT, BindingKind::Synthetic, position)?;
        let closures = self.closure_count;
        let body = self.statement(Place::Body)?;
        self.scopes.binding_mut(binding).usage.set(Usage::CAPTURED, closures != self.closure_count);
        let scope = self.scopes.close()?;
        self.add(position, Node::With { scope, object, body })
    }

    #[inline(never)]
    fn return_statement(&mut self) -> Parsed<NodeId> {
        let position = self.token.start;
        if !self.is(Context::RETURN) {
            return Err(self.error("'return' can only be used in functions"));
        }
        self.advance()?;
        let has_value = !self.at(TokenKind::Semicolon) && !self.may_insert_semicolon();
        let value = if has_value { Some(self.expression(In::Allowed)?) } else { None };
        self.semicolon()?;
        self.add(position, Node::Return(value))
    }

    #[inline(never)]
    fn throw_statement(&mut self) -> Parsed<NodeId> {
        let position = self.token.start;
        self.advance()?;
        if self.token.newline_before {
            return Err(self.error_at(position, "the value to throw must start on the same line as 'throw'"));
        }
        let value = self.expression(In::Allowed)?;
        self.semicolon()?;
        self.add(position, Node::Throw(value))
    }

    fn find_label(&self, name: Name) -> Option<&Label> {
        self.labels[self.function.labels_start as usize..].iter().find(|label| label.name == name)
    }

    #[inline(never)]
    fn jump_statement(&mut self) -> Parsed<NodeId> {
        let (is_break, position) = (self.at(TokenKind::Break), self.token.start);
        self.advance()?;
        let mut label = None;
        if self.at(TokenKind::Identifier) && !self.token.newline_before {
            let position = self.token.start;
            let name = self.identifier()?;
            match self.find_label(name) {
                None => return Err(self.error_at(position, "there is no enclosing label '{}'")),
                Some(found) if !is_break && !found.is_loop => {
                    return Err(self.error_at(position, "cannot continue '{}', which does not label a loop"));
                }
                Some(_) => label = Some(name),
            }
        } else if is_break && !self.is(Context::BREAK) {
            return Err(self.error_at(position, "'break' can only be used in a loop or a switch"));
        } else if !is_break && !self.is(Context::CONTINUE) {
            return Err(self.error_at(position, "'continue' can only be used in a loop"));
        }
        self.semicolon()?;
        self.add(position, if is_break { Node::Break(label) } else { Node::Continue(label) })
    }

    #[inline(never)]
    fn labelled_statement(&mut self, place: Place) -> Parsed<NodeId> {
        let position = self.token.start;
        let label = self.identifier()?;
        if self.find_label(label).is_some() {
            return Err(self.error_at(position, "the label '{}' is already in use"));
        }
        self.advance()?;
        self.labels.push(Label { name: label, statement_start: position, is_loop: false })?;
        let is_loop = matches!(self.token.kind, TokenKind::For | TokenKind::While | TokenKind::Do);
        for label in self.labels.iter_mut().rev().take_while(|label| label.statement_start == position) {
            (label.statement_start, label.is_loop) = (self.token.start, is_loop);
        }
        let body = self.statement(if place == Place::Body { Place::Body } else { Place::Labelled })?;
        self.labels.pop();
        self.add(position, Node::Labelled { label, body })
    }
}
