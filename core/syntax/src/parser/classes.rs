//! Classes.
//!
//! The fields of a class are evaluated by one inner function, its instance initialiser; static fields
//! and blocks by another. The text of each is the shortest run of elements that holds all of its own.
//! Parsing an initialiser reads that run again, and keeps only those.

use core::fmt::Write;

use super::functions::Heading;
use super::literals::{MethodPrefix, starts_property_key};
use super::{Context, In, Parsed, Parser};
use crate::Root;
use crate::ast::{
    Class, FunctionFlags, FunctionId, FunctionKind, FunctionSummary, FunctionSyntax, Node, NodeId,
    PropertyKind,
};
use crate::names::Name;
use crate::scope::{BindingKind, PrivateKind, ScopeKind};
use crate::token::TokenKind;

/// The text of an initialiser, as far as it has been read.
#[derive(Clone, Copy, Default)]
struct InitializerText {
    start: Option<u32>,
    end: u32,
    uses_home_object: bool,
    has_private_method: bool,
}

#[derive(Default)]
struct ClassState {
    is_derived: bool,
    constructor: Option<FunctionId>,
    /// Indexed by `is_static`.
    initializers: [InitializerText; 2],
    /// The initialiser that is being parsed, if this is not the first reading of the class.
    rereading: Option<FunctionSyntax>,
}

impl ClassState {
    fn is_rereading(&self, is_static: bool) -> bool {
        self.rereading.is_some_and(|syntax| syntax.kind == initializer_kind(is_static))
    }
}

fn initializer_kind(is_static: bool) -> FunctionKind {
    if is_static { FunctionKind::StaticInitializer } else { FunctionKind::InstanceInitializer }
}

fn constructor_kind(is_derived: bool) -> FunctionKind {
    if is_derived { FunctionKind::DerivedConstructor } else { FunctionKind::BaseConstructor }
}

impl Parser<'_> {
    /// `default_name` is bound if the class has no name, which is otherwise an error.
    #[inline(never)]
    pub(super) fn class_declaration(&mut self, default_name: Option<Name>) -> Parsed<NodeId> {
        let position = self.peek(1).start;
        let value = self.class_expression()?;
        let own_name =
            if let Node::Class(id) = self.ast.node(value) { self.ast.classes[id].name } else { None };
        let Some(name) = own_name.or(default_name) else {
            return Err(self.error_at(position, "a class declaration needs a name"));
        };
        self.declare(name, BindingKind::Let, position)?;
        self.add(position, Node::Definition { name, value })
    }

    #[inline(never)]
    pub(super) fn class_expression(&mut self) -> Parsed<NodeId> {
        self.check_depth()?;
        let (start, outer) = (self.token.start, self.function.context);
        self.function.context |= Context::STRICT;
        self.advance()?;
        self.scopes.open(ScopeKind::Block, start)?;
        let is_named = !matches!(self.token.kind, TokenKind::Extends | TokenKind::LeftBrace);
        let name = if is_named { Some(self.binding_identifier(BindingKind::Const)?) } else { None };
        let heritage = if self.eat(TokenKind::Extends)? { Some(self.heritage()?) } else { None };

        self.scopes.open(ScopeKind::Block, self.token.start)?;
        self.expect(TokenKind::LeftBrace)?;
        let mut state = ClassState { is_derived: heritage.is_some(), ..ClassState::default() };
        let elements_start = self.pending.len();
        self.class_elements(&mut state)?;
        self.expect(TokenKind::RightBrace)?;
        let class = Class {
            name,
            heritage,
            elements: self.finish_list(elements_start)?,
            body_scope: self.scopes.close()?,
            name_scope: self.scopes.close()?,
            constructor: self.finish_constructor(&state, start)?,
            instance_initializer: self.finish_initializer(&state, false)?,
            static_initializer: self.finish_initializer(&state, true)?,
        };
        self.function.context = outer;
        let id = self.ast.classes.push(class)?;
        self.add(start, Node::Class(id))
    }

    fn heritage(&mut self) -> Parsed<NodeId> {
        let outer = self.pattern_only.take();
        let heritage = self.left_hand_side()?;
        self.reject_pattern_only()?;
        self.pattern_only = outer;
        Ok(heritage)
    }

    #[inline(never)]
    fn finish_constructor(&mut self, state: &ClassState, start: u32) -> Parsed<FunctionId> {
        let end = self.previous_end;
        if let Some(id) = state.constructor {
            self.ast.functions[id].start = start;
            self.ast.functions[id].syntax.end = end;
            return Ok(id);
        }
        let flags = self.inherited_flags() | FunctionFlags::DEFAULT_CONSTRUCTOR;
        let syntax =
            FunctionSyntax { kind: constructor_kind(state.is_derived), flags, parse_start: end, end };
        Ok(self.ast.functions.push(FunctionSummary {
            syntax,
            start,
            name: None,
            length: 0,
            uses_home_object: false,
        })?)
    }

    #[inline(never)]
    fn finish_initializer(&mut self, state: &ClassState, is_static: bool) -> Parsed<Option<FunctionId>> {
        let InitializerText { start, end, uses_home_object, .. } = state.initializers[usize::from(is_static)];
        let Some(start) = start else { return Ok(None) };
        let mut flags = self.inherited_flags();
        flags.set(FunctionFlags::AWAIT_IN_KEYS, self.is(Context::AWAIT));
        let syntax = FunctionSyntax { kind: initializer_kind(is_static), flags, parse_start: start, end };
        Ok(Some(self.ast.functions.push(FunctionSummary {
            syntax,
            start,
            name: None,
            length: 0,
            uses_home_object,
        })?))
    }

    /// Parses the initialiser that has just been opened, and closes its scope.
    pub(super) fn root_initializer(&mut self, syntax: FunctionSyntax) -> Parsed<Root> {
        let start = self.pending.len();
        self.class_elements(&mut ClassState {
            is_derived: true,
            rereading: Some(syntax),
            ..ClassState::default()
        })?;
        let (body, scope) = (self.finish_list(start)?, self.scopes.close()?);
        Ok(Root { flags: syntax.flags, scope, body, ..Root::default() })
    }

    fn class_elements(&mut self, state: &mut ClassState) -> Parsed<()> {
        while !matches!(self.token.kind, TokenKind::RightBrace | TokenKind::End) {
            if self.eat(TokenKind::Semicolon)? {
                continue;
            }
            let start = self.token.start;
            let is_static = self.token.is_word(Name::STATIC) && {
                let next = self.peek(1).kind;
                starts_property_key(next) || matches!(next, TokenKind::Star | TokenKind::LeftBrace)
            };
            if is_static {
                self.advance()?;
            }
            let (element, needs_initializer) = if is_static && self.at(TokenKind::LeftBrace) {
                (self.initializer_code(state, true, Self::static_block)?, true)
            } else {
                self.class_element(state, is_static)?
            };
            if needs_initializer {
                let text = &mut state.initializers[usize::from(is_static)];
                text.start.get_or_insert(start);
                text.end = self.previous_end;
            }
            let is_kept = state.rereading.is_none() || (needs_initializer && state.is_rereading(is_static));
            if let Some(element) = element.filter(|_| is_kept) {
                self.pending.push(element)?;
            }
        }
        Ok(())
    }

    /// A method, accessor, constructor or field, and whether an initialiser has to see it.
    fn class_element(&mut self, state: &mut ClassState, is_static: bool) -> Parsed<(Option<NodeId>, bool)> {
        let start = self.token.start;
        let mut prefix = self.method_prefix()?;
        let mut key = self.class_key(state)?;
        if prefix.kind == PropertyKind::Value && self.at(TokenKind::LeftParen) {
            prefix.kind = PropertyKind::Method;
        }
        let kind = prefix.kind;
        let mut needs_initializer = kind == PropertyKind::Value;
        match self.ast.node(key) {
            Node::String(Name::CONSTRUCTOR) if kind == PropertyKind::Value => {
                return Err(self.error_at(start, "a class field cannot be named 'constructor'"));
            }
            Node::String(Name::CONSTRUCTOR) if !is_static => {
                self.constructor(state, start, prefix)?;
                return Ok((None, false));
            }
            Node::String(Name::PROTOTYPE) if is_static => {
                return Err(self.error_at(start, "a static class member cannot be named 'prototype'"));
            }
            Node::PrivateName(name) => {
                if state.rereading.is_none() {
                    self.declare_private(name, kind, is_static, self.ast.position(key))?;
                }
                // One private method is enough to tell the initialiser to add the class's brand.
                let has_method = &mut state.initializers[usize::from(is_static)].has_private_method;
                needs_initializer = needs_initializer || !core::mem::replace(has_method, true);
            }
            Node::ComputedKey(expression) if kind == PropertyKind::Value => {
                key = self.field_key(state, start, expression)?;
            }
            _ => {}
        }
        let mut value = None;
        if kind == PropertyKind::Value {
            if self.eat(TokenKind::Equal)? {
                value = self.initializer_code(state, is_static, |parser| parser.assignment(In::Allowed))?;
            }
            self.semicolon()?;
        } else {
            value = Some(self.method(start, prefix)?);
        }
        Ok((Some(self.add(start, Node::ClassElement { kind, is_static, key, value })?), needs_initializer))
    }

    fn class_key(&mut self, state: &ClassState) -> Parsed<NodeId> {
        let position = self.token.start;
        if self.at(TokenKind::PrivateName) {
            let name = self.token_name()?;
            if name == Name::PRIVATE_CONSTRUCTOR {
                return Err(self.error("a private member cannot be named '#constructor'"));
            }
            self.advance()?;
            return self.add(position, Node::PrivateName(name));
        }
        let Some(syntax) = state.rereading.filter(|_| self.at(TokenKind::LeftBracket)) else {
            return self.property_key();
        };
        // The key belongs to the code around the class, and has been checked there. It is only skipped.
        let mut flags = FunctionFlags::GENERATOR;
        flags.set(FunctionFlags::ASYNC, syntax.flags.contains(FunctionFlags::AWAIT_IN_KEYS));
        let outside = self.enter_inner();
        self.open_function(FunctionKind::DerivedConstructor, flags, None)?;
        self.property_key()?;
        let scope = self.scopes.close()?;
        self.leave_inner(&outside, scope);
        let skipped = self.add(position, Node::Empty)?;
        self.add(position, Node::ComputedKey(skipped))
    }

    /// Gives a field's computed key a variable, named after its position so that both readings agree.
    #[inline(never)]
    fn field_key(&mut self, state: &ClassState, position: u32, expression: NodeId) -> Parsed<NodeId> {
        let mut text = heapless::String::<16>::new();
        write!(text, "%key{position}").expect("a prefix and ten digits fit");
        let variable = self.names.intern(text.as_bytes())?;
        if state.rereading.is_none() {
            self.scopes.declare_captured(variable, BindingKind::Synthetic)?;
        }
        self.add(position, Node::FieldKey { expression, variable })
    }

    #[inline(never)]
    fn constructor(&mut self, state: &mut ClassState, start: u32, prefix: MethodPrefix) -> Parsed<()> {
        if prefix.kind != PropertyKind::Method || !prefix.flags.is_empty() {
            return Err(self.error_at(start, "a constructor cannot be an accessor, a generator or async"));
        }
        if state.constructor.is_some() {
            return Err(self.error_at(start, "a class can have only one constructor"));
        }
        let heading =
            Heading { kind: constructor_kind(state.is_derived), flags: prefix.flags, start, name: None };
        state.constructor = Some(self.inner_function(&heading, In::Allowed)?);
        Ok(())
    }

    fn declare_private(
        &mut self,
        name: Name,
        kind: PropertyKind,
        is_static: bool,
        position: u32,
    ) -> Parsed<()> {
        let (kind, other_half) = match kind {
            PropertyKind::Getter => (PrivateKind::Getter, Some(PrivateKind::Setter)),
            PropertyKind::Setter => (PrivateKind::Setter, Some(PrivateKind::Getter)),
            PropertyKind::Method => (PrivateKind::Method, None),
            _ => (PrivateKind::Field, None),
        };
        let Some(id) = self.scopes.declared_here(name) else {
            self.scopes.declare_captured(name, BindingKind::Private { kind, is_static })?;
            return Ok(());
        };
        let earlier = self.scopes.binding_mut(id);
        if other_half.is_none_or(|kind| earlier.kind != BindingKind::Private { kind, is_static }) {
            return Err(self.error_at(position, "'{}' has already been declared"));
        }
        earlier.kind = BindingKind::Private { kind: PrivateKind::GetterAndSetter, is_static };
        Ok(())
    }

    /// Parses part of an initialiser. Only that initialiser itself gets the node.
    fn initializer_code(
        &mut self,
        state: &mut ClassState,
        is_static: bool,
        parse: fn(&mut Self) -> Parsed<NodeId>,
    ) -> Parsed<Option<NodeId>> {
        if state.is_rereading(is_static) {
            return parse(self).map(Some);
        }
        let outside = self.enter_inner();
        self.open_function(initializer_kind(is_static), FunctionFlags::empty(), None)?;
        parse(self)?;
        let scope = self.scopes.close()?;
        state.initializers[usize::from(is_static)].uses_home_object |= self.leave_inner(&outside, scope);
        Ok(None)
    }

    fn static_block(&mut self) -> Parsed<NodeId> {
        self.function.context |= Context::AWAIT_RESERVED;
        let block = self.block(ScopeKind::Body)?;
        self.function.context -= Context::AWAIT_RESERVED;
        Ok(block)
    }
}
