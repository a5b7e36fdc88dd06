//! Primary expressions, and the member accesses and calls that follow them.

use super::{Context, In, Parsed, Parser};
use crate::ast::{List, Node, NodeId};
use crate::names::Name;
use crate::scope::Usage;
use crate::token::TokenKind;

/// Whether a `(` continues the expression, or belongs to a `new` before it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Calls {
    Allowed,
    Excluded,
}

impl Parser<'_> {
    pub(super) fn left_hand_side(&mut self) -> Parsed<NodeId> {
        self.member_expression(Calls::Allowed)
    }

    fn member_expression(&mut self, calls: Calls) -> Parsed<NodeId> {
        use TokenKind::{Backtick, Dot, LeftBracket, LeftParen, QuestionDot};
        let primary = self.primary(calls)?;
        if matches!(self.token.kind, Dot | LeftParen | LeftBracket | QuestionDot | Backtick) {
            return self.suffixes(primary, calls);
        }
        Ok(primary)
    }

    fn suffixes(&mut self, mut node: NodeId, calls: Calls) -> Parsed<NodeId> {
        let mut in_chain = false;
        loop {
            let position = self.token.start;
            if matches!(self.token.kind, TokenKind::LeftParen | TokenKind::QuestionDot | TokenKind::Backtick)
            {
                self.note_reference_use(node);
            }
            node = match self.token.kind {
                TokenKind::Dot => {
                    self.advance()?;
                    self.named_member(node)?
                }
                TokenKind::LeftBracket => {
                    let key = self.bracketed_key()?;
                    self.add_member(position, Node::Index { object: node, key })?
                }
                TokenKind::LeftParen if calls == Calls::Allowed => self.call(node)?,
                TokenKind::QuestionDot if calls == Calls::Excluded => {
                    return Err(self.error("'new' cannot be applied to an optional chain"));
                }
                TokenKind::QuestionDot => {
                    in_chain = true;
                    self.advance()?;
                    let operand = self.add(position, Node::Optional(node))?;
                    match self.token.kind {
                        TokenKind::LeftParen | TokenKind::LeftBracket | TokenKind::Backtick => operand,
                        _ => self.named_member(operand)?,
                    }
                }
                TokenKind::Backtick if in_chain => {
                    return Err(self.error("a template cannot be tagged by an optional chain"));
                }
                TokenKind::Backtick => self.template(Some(node))?,
                _ if in_chain => return self.add(self.ast.position(node), Node::OptionalChain(node)),
                _ => return Ok(node),
            };
        }
    }

    fn bracketed_key(&mut self) -> Parsed<NodeId> {
        self.advance()?;
        let key = self.expression(In::Allowed)?;
        self.expect(TokenKind::RightBracket)?;
        Ok(key)
    }

    fn named_member(&mut self, object: NodeId) -> Parsed<NodeId> {
        let position = self.token.start;
        let node = if self.at(TokenKind::PrivateName) {
            Node::PrivateMember { object, name: self.private_reference()? }
        } else {
            Node::Member { object, name: self.property_name()? }
        };
        self.add_member(position, node)
    }

    fn add_member(&mut self, position: u32, node: Node) -> Parsed<NodeId> {
        self.arguments_escapes -= u32::from(self.looks_into_arguments(node));
        self.add(position, node)
    }

    fn looks_into_arguments(&self, node: Node) -> bool {
        let (Node::Index { object, .. } | Node::Member { object, name: Name::LENGTH }) = node else {
            return false;
        };
        self.keeps_tree() && matches!(self.ast.node(object), Node::Identifier(Name::ARGUMENTS))
    }

    /// Notes that `node` is called, assigned to or deleted, all of which involve its base object.
    pub(super) fn note_reference_use(&mut self, node: NodeId) {
        self.arguments_escapes += u32::from(self.looks_into_arguments(self.ast.node(node)));
    }

    /// Consumes an IdentifierName. In an inner function only predefined names are told apart.
    pub(super) fn property_name(&mut self) -> Parsed<Name> {
        if !self.token.kind.is_identifier_name() {
            return Err(self.unexpected());
        }
        let name =
            if self.keeps_tree() { self.token_name()? } else { self.token.word.unwrap_or(Name::EMPTY) };
        self.advance()?;
        Ok(name)
    }

    pub(super) fn private_reference(&mut self) -> Parsed<Name> {
        let name = self.token_name()?;
        self.refer(name, self.token.start)?;
        self.advance()?;
        Ok(name)
    }

    fn call(&mut self, callee: NodeId) -> Parsed<NodeId> {
        let (callee_name, position) = match self.ast.node(callee) {
            Node::Identifier(name) => (Some(name), self.ast.position(callee)),
            Node::Member { .. } | Node::PrivateMember { .. } => (None, self.ast.position(callee)),
            _ => (None, self.token.start),
        };
        let arguments = self.arguments()?;
        if callee_name == Some(Name::EVAL) {
            self.note_direct_eval(position)?;
        }
        self.add(position, Node::Call { callee, arguments })
    }

    /// Makes everything that the evaluated text could name available to it.
    #[inline(never)]
    fn note_direct_eval(&mut self, position: u32) -> Parsed<()> {
        self.closure_count = self.closure_count.wrapping_add(1);
        let reachable = [
            (Name::THIS, true),
            (Name::ARGUMENTS, !self.is(Context::NO_ARGUMENTS)),
            (Name::NEW_TARGET, self.is(Context::NEW_TARGET)),
            (Name::HOME_OBJECT, self.is(Context::SUPER_PROPERTY)),
            (Name::ACTIVE_FUNCTION, self.is(Context::SUPER_CALL)),
        ];
        for (name, is_reachable) in reachable {
            if is_reachable {
                self.scopes.refer(name, Usage::CAPTURED | Usage::ASSIGNED, position)?;
            }
        }
        Ok(self.scopes.note_direct_eval(!self.is_strict() && self.is(Context::FUNCTION_VARS))?)
    }

    /// An argument list. It may yet turn out to be the parameters of an async arrow function, so the
    /// enclosing assignment expression decides about anything in it that only a pattern may contain.
    fn arguments(&mut self) -> Parsed<List> {
        let start = self.pending.len();
        self.advance()?;
        while !self.at(TokenKind::RightParen) {
            let argument = self.element()?;
            self.pending.push(argument)?;
            if !self.eat(TokenKind::Comma)? {
                break;
            }
        }
        self.expect(TokenKind::RightParen)?;
        if !self.at(TokenKind::Arrow) {
            self.reject_pattern_only()?;
        }
        self.finish_list(start)
    }

    /// An element of an array literal or of an argument list.
    pub(super) fn element(&mut self) -> Parsed<NodeId> {
        let position = self.token.start;
        let is_spread = self.eat(TokenKind::Ellipsis)?;
        let value = self.assignment_or_pattern(In::Allowed)?;
        if is_spread { self.add(position, Node::Spread(value)) } else { Ok(value) }
    }

    fn primary(&mut self, calls: Calls) -> Parsed<NodeId> {
        let position = self.token.start;
        let node = match self.token.kind {
            TokenKind::Identifier if self.at_async_function() => return self.function_expression(),
            TokenKind::Identifier => {
                let name = self.identifier()?;
                return self.identifier_reference(name, position);
            }
            TokenKind::Number | TokenKind::BigInt => return self.numeric_literal(),
            TokenKind::String => return self.string_literal(),
            TokenKind::LeftParen => return self.parenthesized(),
            TokenKind::LeftBracket | TokenKind::LeftBrace => return self.bracketed_literal(),
            TokenKind::Backtick => return self.template(None),
            TokenKind::Slash | TokenKind::SlashEqual => return self.regexp_literal(),
            TokenKind::Function => return self.function_expression(),
            TokenKind::Class => return self.class_expression(),
            TokenKind::New => return self.new_expression(),
            TokenKind::Super => return self.super_expression(calls),
            TokenKind::Import => return self.import_expression(calls),
            TokenKind::Null => Node::Null,
            TokenKind::True => Node::Boolean(true),
            TokenKind::False => Node::Boolean(false),
            TokenKind::This => {
                self.refer(Name::THIS, position)?;
                Node::This
            }
            _ => return Err(self.unexpected()),
        };
        self.advance()?;
        self.add(position, node)
    }

    pub(super) fn identifier_reference(&mut self, name: Name, position: u32) -> Parsed<NodeId> {
        if name == Name::ARGUMENTS && self.is(Context::NO_ARGUMENTS) {
            return Err(
                self.error_at(position, "'arguments' cannot be used in a class field or static block")
            );
        }
        if name == Name::AWAIT && !self.token.newline_before && self.at_operand_start() {
            return Err(self.error_at(position, "'await' can only be used in async functions and modules"));
        }
        self.arguments_escapes += u32::from(name == Name::ARGUMENTS && self.keeps_tree());
        self.refer(name, position)?;
        self.add(position, Node::Identifier(name))
    }

    /// Whether the current token starts an operand, and could not instead continue an expression.
    fn at_operand_start(&self) -> bool {
        use TokenKind::{Identifier, Import, New, Number, String, This};
        matches!(self.token.kind, Identifier | Import | New | Number | String | This)
            && !self.token.is_word(Name::OF)
    }

    /// A parenthesized expression, or what will be parsed again as the parameters of an arrow function.
    #[inline(never)]
    fn parenthesized(&mut self) -> Parsed<NodeId> {
        let (start, position) = (self.pending.len(), self.token.start);
        let mut parameters_only = None;
        self.advance()?;
        loop {
            if matches!(self.token.kind, TokenKind::RightParen | TokenKind::Ellipsis) {
                parameters_only.get_or_insert(self.token.start);
            }
            if self.at(TokenKind::RightParen) {
                break;
            }
            let item = self.element()?;
            self.pending.push(item)?;
            if !self.eat(TokenKind::Comma)? {
                break;
            }
        }
        self.expect(TokenKind::RightParen)?;
        if self.at(TokenKind::Arrow) {
            self.pending.truncate(start);
            return self.add(position, Node::Empty);
        }
        if let Some(position) = parameters_only {
            return Err(self.error_at(position, "unexpected '{}'"));
        }
        self.reject_pattern_only()?;
        let node = if let [only] = self.pending[start..] {
            self.pending.truncate(start);
            only
        } else {
            let items = self.finish_list(start)?;
            self.add(position, Node::Sequence(items))?
        };
        self.ast.set_parenthesized(node);
        Ok(node)
    }

    #[inline(never)]
    fn new_expression(&mut self) -> Parsed<NodeId> {
        self.check_depth()?;
        let position = self.token.start;
        self.advance()?;
        if self.eat(TokenKind::Dot)? {
            if !self.eat_word(Name::TARGET)? {
                return Err(self.expected("target"));
            }
            if !self.is(Context::NEW_TARGET) {
                return Err(self.error_at(position, "'new.target' can only be used in functions"));
            }
            self.refer(Name::NEW_TARGET, position)?;
            return self.add(position, Node::NewTarget);
        }
        let callee = self.member_expression(Calls::Excluded)?;
        let arguments = if self.at(TokenKind::LeftParen) { self.arguments()? } else { List::default() };
        self.add(position, Node::New { callee, arguments })
    }

    #[inline(never)]
    fn super_expression(&mut self, calls: Calls) -> Parsed<NodeId> {
        let position = self.token.start;
        self.advance()?;
        self.refer(Name::THIS, position)?;
        if self.at(TokenKind::LeftParen) && calls == Calls::Allowed {
            if !self.is(Context::SUPER_CALL) {
                let message = "'super()' can only be used in the constructor of a derived class";
                return Err(self.error_at(position, message));
            }
            self.refer(Name::NEW_TARGET, position)?;
            self.refer(Name::ACTIVE_FUNCTION, position)?;
            let arguments = self.arguments()?;
            return self.add(position, Node::SuperCall(arguments));
        }
        if !self.is(Context::SUPER_PROPERTY) {
            return Err(self.error_at(position, "'super' can only be used in methods and classes"));
        }
        self.refer(Name::HOME_OBJECT, position)?;
        let key = if self.at(TokenKind::LeftBracket) {
            self.bracketed_key()?
        } else {
            self.expect(TokenKind::Dot)?;
            let name = self.property_name()?;
            self.add(position, Node::String(name))?
        };
        self.add(position, Node::SuperMember(key))
    }

    #[inline(never)]
    fn import_expression(&mut self, calls: Calls) -> Parsed<NodeId> {
        let position = self.token.start;
        self.advance()?;
        if self.eat(TokenKind::Dot)? {
            if !self.eat_word(Name::META)? {
                return Err(self.expected("meta"));
            }
            if !self.is_module {
                return Err(self.error_at(position, "'import.meta' can only be used in modules"));
            }
            return self.add(position, Node::ImportMeta);
        }
        if calls == Calls::Excluded {
            return Err(self.error_at(position, "'new' cannot be applied to 'import()'"));
        }
        self.expect(TokenKind::LeftParen)?;
        let specifier = self.assignment(In::Allowed)?;
        let mut options = None;
        if self.eat(TokenKind::Comma)? && !self.at(TokenKind::RightParen) {
            options = Some(self.assignment(In::Allowed)?);
            self.eat(TokenKind::Comma)?;
        }
        self.expect(TokenKind::RightParen)?;
        self.add(position, Node::ImportCall { specifier, options })
    }
}
