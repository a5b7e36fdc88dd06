//! What can be bound or assigned to: binding patterns, and literals reinterpreted as assignment patterns.

use super::{In, Parsed, Parser};
use crate::ast::{Node, NodeId, PropertyKind};
use crate::names::Name;
use crate::scope::{BindingId, BindingKind, Usage};
use crate::token::TokenKind;

const REST_MUST_BE_LAST: &str = "a rest element must be last";

impl Parser<'_> {
    /// Whether `node` is an array or object literal that could be read as a pattern.
    pub(super) fn is_pattern(&self, node: NodeId) -> bool {
        matches!(self.ast.node(node), Node::Array { .. } | Node::Object { .. })
            && !self.ast.is_parenthesized(node)
    }

    /// Checks the left side of `=`, or of a `for`-`in` or `for`-`of`.
    pub(super) fn assignment_target(&mut self, target: NodeId) -> Parsed<()> {
        if !self.is_pattern(target) {
            return self.update_target(target);
        }
        self.pattern_only = None;
        self.pattern_target(target)
    }

    /// Checks a target that sloppy code may also write as a call, which then fails when it runs.
    pub(super) fn update_target(&mut self, target: NodeId) -> Parsed<()> {
        match self.ast.node(target) {
            Node::Call { .. } if !self.is_strict() => Ok(()),
            _ => self.simple_target(target),
        }
    }

    pub(super) fn simple_target(&mut self, target: NodeId) -> Parsed<()> {
        let position = self.ast.position(target);
        self.note_reference_use(target);
        match self.ast.node(target) {
            Node::Identifier(name) if name.is_eval_or_arguments() && self.is_strict() => {
                Err(self.error_at(position, "'{}' cannot be assigned to in strict mode"))
            }
            Node::Identifier(name) => {
                if self.keeps_tree() {
                    self.ast.assigned.push(target)?;
                }
                Ok(self.scopes.refer(name, Usage::ASSIGNED, position)?)
            }
            Node::Member { .. } | Node::Index { .. } | Node::PrivateMember { .. } | Node::SuperMember(_) => {
                Ok(())
            }
            _ => Err(self.error_at(position, "invalid assignment target")),
        }
    }

    fn pattern_target(&mut self, target: NodeId) -> Parsed<()> {
        self.check_depth()?;
        let (items, trailing_comma, is_array) = match self.ast.node(target) {
            _ if !self.is_pattern(target) => return self.simple_target(target),
            Node::Array { elements, trailing_comma } => (elements, trailing_comma, true),
            Node::Object { properties, trailing_comma } => (properties, trailing_comma, false),
            _ => return Ok(()),
        };
        for index in 0..items.len as usize {
            let item = self.ast.list(items)[index];
            match self.ast.node(item) {
                Node::Hole => {}
                Node::Spread(_) if trailing_comma || index + 1 < items.len as usize => {
                    return Err(self.error_at(self.ast.position(item), REST_MUST_BE_LAST));
                }
                Node::Spread(rest) if is_array => self.pattern_target(rest)?,
                Node::Spread(rest) => self.simple_target(rest)?,
                Node::Property { value, .. } => self.pattern_element(value)?,
                _ => self.pattern_element(item)?,
            }
        }
        Ok(())
    }

    fn pattern_element(&mut self, element: NodeId) -> Parsed<()> {
        match self.ast.node(element) {
            // Its target was checked at the `=`, but by the laxer rule for plain assignments.
            Node::Assign { target, .. }
                if !self.ast.is_parenthesized(element)
                    && !matches!(self.ast.node(target), Node::Call { .. }) =>
            {
                Ok(())
            }
            _ => self.pattern_target(element),
        }
    }

    /// An identifier or a pattern, whose names are declared as `kind`.
    pub(super) fn binding_target(&mut self, kind: BindingKind) -> Parsed<NodeId> {
        let position = self.token.start;
        let node = match self.token.kind {
            TokenKind::LeftBracket => {
                self.check_depth()?;
                let (elements, trailing_comma) =
                    self.delimited(TokenKind::RightBracket, |parser| match parser.token.kind {
                        TokenKind::Comma => parser.add(parser.token.start, Node::Hole),
                        _ => parser.binding_element(kind, TokenKind::RightBracket),
                    })?;
                Node::Array { elements, trailing_comma }
            }
            TokenKind::LeftBrace => {
                self.check_depth()?;
                let (properties, trailing_comma) =
                    self.delimited(TokenKind::RightBrace, |parser| parser.binding_property(kind))?;
                Node::Object { properties, trailing_comma }
            }
            _ => Node::Identifier(self.binding_identifier(kind)?),
        };
        self.add(position, node)
    }

    /// A parameter or an array pattern's element, in a list that `closer` ends.
    pub(super) fn binding_element(&mut self, kind: BindingKind, closer: TokenKind) -> Parsed<NodeId> {
        let position = self.token.start;
        let is_rest = self.eat(TokenKind::Ellipsis)?;
        let target = self.binding_target(kind)?;
        if !is_rest {
            return self.with_default(target);
        }
        if !self.at(closer) {
            return Err(self.error_at(position, REST_MUST_BE_LAST));
        }
        self.add(position, Node::Spread(target))
    }

    fn binding_property(&mut self, kind: BindingKind) -> Parsed<NodeId> {
        let position = self.token.start;
        if self.at(TokenKind::Ellipsis) {
            if self.peek(1).kind != TokenKind::Identifier {
                return Err(self.error("the rest element of an object pattern must be a name"));
            }
            return self.binding_element(kind, TokenKind::RightBrace);
        }
        let key = if self.at_shorthand() {
            let name = self.token_name()?;
            self.add(position, Node::String(name))?
        } else {
            self.function.has_parameter_expressions |= self.at(TokenKind::LeftBracket);
            let key = self.property_key()?;
            self.expect(TokenKind::Colon)?;
            key
        };
        let target = self.binding_target(kind)?;
        let value = self.with_default(target)?;
        self.add(position, Node::Property { kind: PropertyKind::Value, key, value })
    }

    /// `target`, with the default value that follows it, if one does.
    pub(super) fn with_default(&mut self, target: NodeId) -> Parsed<NodeId> {
        let position = self.token.start;
        if !self.eat(TokenKind::Equal)? {
            return Ok(target);
        }
        self.function.has_parameter_expressions = true;
        let value = self.assignment(In::Allowed)?;
        self.add(position, Node::Assign { target, value })
    }

    /// Consumes a name that is about to be bound.
    pub(super) fn binding_name(&mut self) -> Parsed<Name> {
        let position = self.token.start;
        let name = self.identifier()?;
        if name.is_eval_or_arguments() && self.is_strict() {
            return Err(self.error_at(position, "'{}' cannot be declared in strict mode"));
        }
        Ok(name)
    }

    pub(super) fn binding_identifier(&mut self, kind: BindingKind) -> Parsed<Name> {
        let position = self.token.start;
        let name = self.binding_name()?;
        if kind == BindingKind::Parameter {
            self.note_if_sloppy_only(name, position);
            if self.scopes.declare(name, kind, position)?.is_none() {
                self.function.duplicate_parameter.get_or_insert(position);
            }
            return Ok(name);
        }
        self.declare(name, kind, position)?;
        Ok(name)
    }

    pub(super) fn note_if_sloppy_only(&mut self, name: Name, position: u32) {
        if name.is_eval_or_arguments() || name.is_reserved_in_strict_code() {
            self.function.sloppy_only_name.get_or_insert(position);
        }
    }

    pub(super) fn declare(&mut self, name: Name, kind: BindingKind, position: u32) -> Parsed<BindingId> {
        let id = self.scopes.declare(name, kind, position)?;
        id.ok_or_else(|| self.error_at(position, "'{}' has already been declared"))
    }
}
