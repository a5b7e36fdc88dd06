//! Functions of every kind, and the directive prologue.
//!
//! Arrow parameters are first read as an expression. At the `=>` the parser goes back and reads them
//! as parameters, so no half-made tree or scope ever has to be converted.

use super::digests::{Digests, Ending};
use super::literals::MethodPrefix;
use super::statements::Place;
use super::{Context, FunctionState, In, Parsed, Parser, PatternOnly};
use crate::Root;
use crate::ast::{
    AstMark, FunctionFlags, FunctionId, FunctionKind, FunctionSummary, FunctionSyntax, List, Node, NodeId,
};
use crate::names::Name;
use crate::scope::{BindingKind, Scope, ScopeKind};
use crate::token::TokenKind;

/// What to restore when an inner function ends.
pub(super) struct Outside {
    function: FunctionState,
    pattern_only: Option<PatternOnly>,
    ast: AstMark,
    binding_count: u32,
}

/// What comes before a function's parameters.
#[derive(Clone, Copy)]
pub(super) struct Heading {
    pub kind: FunctionKind,
    pub flags: FunctionFlags,
    pub start: u32,
    /// The name after `function`, and its position.
    pub name: Option<(Name, u32)>,
}

fn own_context(flags: FunctionFlags) -> Context {
    let mut context = Context::empty();
    context.set(Context::AWAIT, flags.contains(FunctionFlags::ASYNC));
    context.set(Context::YIELD, flags.contains(FunctionFlags::GENERATOR));
    context
}

const YIELD_AND_AWAIT: Context = Context::YIELD.union(Context::AWAIT).union(Context::AWAIT_RESERVED);

impl Parser<'_> {
    /// The flags that a function takes from the code around it.
    pub(super) fn inherited_flags(&self) -> FunctionFlags {
        let mut flags = FunctionFlags::empty();
        flags.set(FunctionFlags::STRICT, self.is_strict());
        flags.set(FunctionFlags::IN_MODULE, self.is_module);
        flags
    }

    pub(super) fn open_function(
        &mut self,
        kind: FunctionKind,
        flags: FunctionFlags,
        own_name: Option<Name>,
    ) -> Parsed<()> {
        let outer = self.function.context;
        let method = Context::NEW_TARGET | Context::SUPER_PROPERTY;
        let allowed = match kind {
            FunctionKind::Plain | FunctionKind::NamedExpression => Context::NEW_TARGET,
            FunctionKind::Arrow => Context::from(outer.permissions()) | (outer & YIELD_AND_AWAIT),
            FunctionKind::DerivedConstructor => method | Context::SUPER_CALL,
            FunctionKind::InstanceInitializer | FunctionKind::StaticInitializer => {
                method | Context::NO_ARGUMENTS
            }
            _ => method,
        };
        let kept = outer & (Context::STRICT | Context::INNER | Context::DEEP);
        let context = kept | allowed | own_context(flags) | Context::FUNCTION_VARS;
        self.function = FunctionState::new(context, self.labels.len() as u32);
        let is_arrow = kind == FunctionKind::Arrow;
        self.scopes.open(if is_arrow { ScopeKind::Arrow } else { ScopeKind::Function }, self.token.start)?;
        if !is_arrow && !self.is(Context::NO_ARGUMENTS) {
            self.scopes.provide_function_names(own_name);
        }
        if kind == FunctionKind::DerivedConstructor {
            // It returns `this`, whether or not it mentions it.
            self.refer(Name::THIS, self.token.start)?;
        }
        Ok(())
    }

    /// From here until [`Self::leave_inner`], nothing is kept but the names that are left free.
    pub(super) fn enter_inner(&mut self) -> Outside {
        let outside = Outside {
            function: self.function,
            pattern_only: self.pattern_only.take(),
            ast: self.ast.mark(),
            binding_count: self.scopes.binding_count() as u32,
        };
        self.function.context |= if self.keeps_tree() { Context::INNER } else { Context::DEEP };
        self.closure_count = self.closure_count.wrapping_add(1);
        outside
    }

    /// Drops an inner function whose closed scope is `scope`, and says whether it needs a home object.
    pub(super) fn leave_inner(&mut self, outside: &Outside, scope: Scope) -> bool {
        let bindings = &self.scopes.bindings;
        let uses_home_object = bindings.of(scope).any(|id| bindings.get(id).kind == BindingKind::HomeObject);
        self.function = outside.function;
        self.pattern_only = outside.pattern_only;
        self.ast.rewind(outside.ast);
        self.scopes.rewind_bindings(outside.binding_count as usize);
        uses_home_object
    }

    /// Checks a function from its parameters on, and summarises it.
    pub(super) fn inner_function(&mut self, heading: &Heading, allow_in: In) -> Parsed<FunctionId> {
        let Heading { kind, flags, name, .. } = *heading;
        let own_name = name.filter(|_| kind == FunctionKind::NamedExpression);
        let parse_start = own_name.map_or(self.token.start, |(_, position)| position);
        if let Some(ending) = self.step_over_function(parse_start)? {
            return self.summarize(heading, parse_start, ending);
        }
        let outside = self.enter_inner();
        self.open_function(kind, flags, own_name.map(|(name, _)| name))?;
        if let Some((name, position)) = name {
            self.note_if_sloppy_only(name, position);
        }
        let root = self.parameters_and_body(kind, flags, allow_in)?;
        let is_required =
            |&&id: &&NodeId| !matches!(self.ast.node(id), Node::Assign { .. } | Node::Spread(_));
        let length = self.ast.list(root.parameters).iter().take_while(is_required).count() as u32;
        let uses_home_object = self.leave_inner(&outside, root.scope);
        let ending = Ending { end: self.previous_end, length, flags: root.flags, uses_home_object };
        self.summarize(heading, parse_start, ending)
    }

    #[inline(never)]
    fn summarize(&mut self, heading: &Heading, parse_start: u32, ending: Ending) -> Parsed<FunctionId> {
        let (Heading { kind, start, name, .. }, Ending { end, length, flags, uses_home_object }) =
            (*heading, ending);
        let (syntax, name) = (FunctionSyntax { kind, flags, parse_start, end }, name.map(|(name, _)| name));
        let summary = FunctionSummary { syntax, start, name, length, uses_home_object };
        self.finish_digest(&summary)?;
        Ok(self.ast.functions.push(summary)?)
    }

    /// Parses the function that has just been opened, and closes its scope.
    pub(super) fn parameters_and_body(
        &mut self,
        kind: FunctionKind,
        flags: FunctionFlags,
        allow_in: In,
    ) -> Parsed<Root> {
        let parameters = self.parameters(kind)?;
        let has_body_scope = self.function.has_parameter_expressions;
        self.function.context -= YIELD_AND_AWAIT;
        self.function.context |= own_context(flags) | Context::RETURN;
        if has_body_scope {
            self.scopes.open(ScopeKind::Body, self.token.start)?;
        }
        let start = self.pending.len();
        if kind == FunctionKind::Arrow && !self.at(TokenKind::LeftBrace) {
            self.check_parameters(kind, parameters, None)?;
            let (position, value) = (self.token.start, self.assignment(allow_in)?);
            let statement = self.add(position, Node::Return(Some(value)))?;
            self.pending.push(statement)?;
        } else {
            self.expect(TokenKind::LeftBrace)?;
            let use_strict = self.directive_prologue()?;
            self.check_parameters(kind, parameters, use_strict)?;
            self.push_statements(Place::List)?;
            self.expect(TokenKind::RightBrace)?;
        }
        let body = self.finish_list(start)?;
        let body_scope = if has_body_scope { Some(self.scopes.close()?) } else { None };
        if let Digests::Keep(_) = self.digests {
            self.begin_digest()?;
        }
        let (flags, scope) = (flags | self.inherited_flags(), self.scopes.close()?);
        Ok(Root { flags, parameters, scope, body_scope, body, ..Root::default() })
    }

    /// The parameters, and an arrow function's `=>`.
    #[inline(never)]
    fn parameters(&mut self, kind: FunctionKind) -> Parsed<List> {
        const MALFORMED_ARROW: &str = "malformed parameters before '=>'";
        let (position, required_end) = (self.token.start, self.parameters_end.take());
        self.function.context |= Context::PARAMETERS;
        let parameters = match self.token.kind {
            TokenKind::LeftParen => {
                let parameter =
                    |parser: &mut Self| parser.binding_element(BindingKind::Parameter, TokenKind::RightParen);
                self.delimited(TokenKind::RightParen, parameter)?.0
            }
            TokenKind::Identifier if kind == FunctionKind::Arrow => {
                let (start, only) = (self.pending.len(), self.binding_target(BindingKind::Parameter)?);
                self.pending.push(only)?;
                self.finish_list(start)?
            }
            _ if kind == FunctionKind::Arrow => return Err(self.error(MALFORMED_ARROW)),
            _ => return Err(self.expected("(")),
        };
        self.function.context -= Context::PARAMETERS;
        let is_rest = |id| matches!(self.ast.node(id), Node::Spread(_));
        let message = match (kind, self.ast.list(parameters)) {
            _ if required_end.is_some_and(|end| end + 1 != self.previous_end) => {
                "malformed function parameters"
            }
            (FunctionKind::Getter, [_, ..]) => "a getter cannot have parameters",
            (FunctionKind::Setter, &[only]) if !is_rest(only) => return Ok(parameters),
            (FunctionKind::Setter, _) => "a setter must have exactly one parameter",
            (FunctionKind::Arrow, _) if !self.at(TokenKind::Arrow) => MALFORMED_ARROW,
            (FunctionKind::Arrow, _) if self.token.newline_before => {
                "'=>' must be on the same line as its parameters"
            }
            (FunctionKind::Arrow, _) => return self.advance().map(|()| parameters),
            _ => return Ok(parameters),
        };
        Err(self.error_at(position, message))
    }

    /// The checks that must wait until it is known whether the body is strict.
    #[inline(never)]
    fn check_parameters(
        &mut self,
        kind: FunctionKind,
        parameters: List,
        use_strict: Option<u32>,
    ) -> Parsed<()> {
        let is_simple =
            self.ast.list(parameters).iter().all(|&id| matches!(self.ast.node(id), Node::Identifier(_)));
        if let Some(position) = use_strict.filter(|_| !is_simple) {
            let message = "\"use strict\" cannot be used with default, rest or destructured parameters";
            return Err(self.error_at(position, message));
        }
        if let Some(position) = self.function.sloppy_only_name.filter(|_| self.is_strict()) {
            return Err(self.error_at(position, "'{}' cannot be declared in strict mode"));
        }
        let is_plain = matches!(kind, FunctionKind::Plain | FunctionKind::NamedExpression);
        match self.function.duplicate_parameter {
            Some(position) if self.is_strict() || !is_simple || !is_plain => {
                Err(self.error_at(position, "the parameter '{}' is declared twice"))
            }
            _ => Ok(()),
        }
    }

    /// Adds the leading string statements to the pending list. Returns where "use strict" is, if anywhere.
    #[inline(never)]
    pub(super) fn directive_prologue(&mut self) -> Parsed<Option<u32>> {
        let (mut use_strict, mut legacy_octal) = (None, None);
        while self.at(TokenKind::String) {
            let token = self.token;
            let statement = self.statement(Place::List)?;
            self.pending.push(statement)?;
            if !matches!(self.ast.node(statement), Node::String(_)) {
                break;
            }
            legacy_octal = legacy_octal.or(token.legacy_octal.then_some(token.start));
            if self.lexer.text(token.start + 1, token.end - 1) == b"use strict" {
                if let Some(position) = legacy_octal {
                    return Err(
                        self.error_at(position, "octal escape sequences are not allowed in strict mode")
                    );
                }
                use_strict = Some(token.start);
                self.function.context |= Context::STRICT;
            }
        }
        Ok(use_strict)
    }

    pub(super) fn at_async_function(&self) -> bool {
        self.token.is_word(Name::ASYNC) && self.is_followed_by(TokenKind::Function)
    }

    /// Consumes `async`, `function` and `*`.
    fn function_keywords(&mut self) -> Parsed<Heading> {
        let (start, mut flags) = (self.token.start, FunctionFlags::empty());
        flags.set(FunctionFlags::ASYNC, self.eat_word(Name::ASYNC)?);
        self.expect(TokenKind::Function)?;
        flags.set(FunctionFlags::GENERATOR, self.eat(TokenKind::Star)?);
        Ok(Heading { kind: FunctionKind::Plain, flags, start, name: None })
    }

    fn function_name(&mut self) -> Parsed<(Name, u32)> {
        let position = self.token.start;
        Ok((self.binding_name()?, position))
    }

    /// `default_name` is bound if the function has no name, which is otherwise an error.
    #[inline(never)]
    pub(super) fn function_declaration(&mut self, default_name: Option<Name>) -> Parsed<NodeId> {
        let mut heading = self.function_keywords()?;
        let (name, position) = match default_name {
            Some(name) if self.at(TokenKind::LeftParen) => (name, heading.start),
            None if self.at(TokenKind::LeftParen) => {
                return Err(self.error("a function declaration needs a name"));
            }
            _ => *heading.name.insert(self.function_name()?),
        };
        let kind = match self.scopes.current_kind() {
            ScopeKind::Function | ScopeKind::Arrow | ScopeKind::Body => BindingKind::Function,
            _ if heading.flags.is_empty() && !self.is_strict() => BindingKind::SloppyBlockFunction,
            _ => BindingKind::LexicalFunction,
        };
        let binding = self.declare(name, kind, position)?;
        let function = self.inner_function(&heading, In::Allowed)?;
        self.add(heading.start, Node::FunctionDeclaration { function, binding })
    }

    #[inline(never)]
    pub(super) fn function_expression(&mut self) -> Parsed<NodeId> {
        let mut heading = self.function_keywords()?;
        if !self.at(TokenKind::LeftParen) {
            let outer = self.function.context;
            self.function.context = (outer - YIELD_AND_AWAIT) | own_context(heading.flags);
            heading.name = Some(self.function_name()?);
            heading.kind = FunctionKind::NamedExpression;
            self.function.context = outer;
        }
        self.function_node(&heading, In::Allowed)
    }

    /// A named function that binds its name nowhere, as the `Function` constructor makes.
    pub(super) fn unbound_function(&mut self) -> Parsed<FunctionId> {
        let heading = self.function_keywords()?;
        let name = if self.at(TokenKind::LeftParen) { None } else { Some(self.function_name()?) };
        self.inner_function(&Heading { name, ..heading }, In::Allowed)
    }

    fn function_node(&mut self, heading: &Heading, allow_in: In) -> Parsed<NodeId> {
        let function = self.inner_function(heading, allow_in)?;
        self.add(heading.start, Node::Function(function))
    }

    #[inline(never)]
    pub(super) fn method(&mut self, start: u32, prefix: MethodPrefix) -> Parsed<NodeId> {
        self.function_node(
            &Heading { kind: prefix.function_kind(), flags: prefix.flags, start, name: None },
            In::Allowed,
        )
    }

    /// Whether an arrow function starts here that could not, or should not, be tried as an expression.
    #[inline]
    pub(super) fn is_known_arrow(&self) -> bool {
        let is_async_with_one_name = self.token.is_word(Name::ASYNC)
            && self.is_followed_by(TokenKind::Identifier)
            && self.peek(2).kind == TokenKind::Arrow;
        is_async_with_one_name || self.known_arrows.binary_search(&self.token.start).is_ok()
    }

    /// Goes back to `start`, where what was read as an expression is the head of an arrow function.
    #[inline(never)]
    pub(super) fn rewind_to_arrow(
        &mut self,
        start: u32,
        references: usize,
        holds_closures: bool,
    ) -> Parsed<()> {
        // Otherwise arrows nested in each other's parameters would take exponential time.
        if holds_closures {
            self.known_arrows.insert(self.known_arrows.partition_point(|&known| known < start), start)?;
        }
        self.scopes.rewind_references(references);
        self.seek(start)
    }

    #[inline(never)]
    pub(super) fn arrow_function(&mut self, allow_in: In) -> Parsed<NodeId> {
        let (start, mut flags) = (self.token.start, FunctionFlags::empty());
        if self.token.is_word(Name::ASYNC)
            && (self.is_followed_by(TokenKind::LeftParen) || self.is_followed_by(TokenKind::Identifier))
        {
            flags = FunctionFlags::ASYNC;
            self.advance()?;
        }
        self.function_node(&Heading { kind: FunctionKind::Arrow, flags, start, name: None }, allow_in)
    }
}
