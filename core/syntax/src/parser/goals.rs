//! Where parsing starts, for each kind of source.

use ferrite_js_arena::{Job, JobVec, Stop};

use super::statements::Place;
use super::{Context, FunctionState, In, Parsed, Parser};
use crate::ast::{Ast, FunctionFlags, FunctionKind, FunctionSyntax, Node};
use crate::error::{Error, SyntaxError};
use crate::lexer::Lexer;
use crate::names::Names;
use crate::scope::{ScopeAnalysis, ScopeKind};
use crate::token::{Token, TokenKind};
use crate::{Goal, MAX_SOURCE_LEN, Permissions, Program, Request, Root};

/// Parses and checks the request's source.
#[inline(never)]
pub fn parse<'a>(request: &Request<'a>, job: &'a dyn Job) -> Result<Program<'a>, Error> {
    if request.source.len() > MAX_SOURCE_LEN {
        return Err(Error::Syntax(SyntaxError::new(0, "the source is larger than 1 GiB", &[])));
    }
    let mut parser = Parser::new(request, job);
    match parser.root(request.goal) {
        Ok(root) => {
            let Parser { mut ast, names, scopes, module, arguments_escapes, .. } = parser;
            ferrite_js_arena::sort_by(&mut ast.assigned, Ord::cmp);
            let permissions = parser.function.context.permissions();
            let root = Root { permissions, arguments_escape: arguments_escapes > 0, ..root };
            Ok(Program { root, ast, names, bindings: scopes.bindings, module_entries: module.entries })
        }
        Err(_) => Err(parser.explain()),
    }
}

impl<'a> Parser<'a> {
    fn new(request: &Request<'a>, job: &'a dyn Job) -> Self {
        let allocator = job.allocator();
        let (source, start, is_module) = match request.goal {
            Goal::Function { syntax, .. } => (
                &request.source[..syntax.end as usize],
                syntax.parse_start,
                syntax.flags.contains(FunctionFlags::IN_MODULE),
            ),
            goal => (request.source, 0, matches!(goal, Goal::Module)),
        };
        let is_first_parse = !matches!(request.goal, Goal::Function { .. });
        Self {
            job,
            validate_regexp: is_first_parse.then_some(request.validate_regexp),
            digests: request.digests,
            source,
            is_module,
            lexer: Lexer::new(source, start, !is_module),
            token: Token::before(start),
            previous_end: start,
            charged_until: start,
            complaint: Err(Stop::OutOfMemory),
            function: FunctionState::new(Context::empty(), 0),
            pattern_only: None,
            closure_count: 0,
            arguments_escapes: 0,
            has_top_level_await: false,
            parameters_end: None,
            names: Names::new(source, request.hash_seed, allocator),
            ast: Ast::new(allocator),
            scopes: ScopeAnalysis::new(allocator),
            module: super::modules::ModuleState::new(allocator),
            labels: JobVec::new(allocator),
            pending: JobVec::new(allocator),
            known_arrows: JobVec::new(allocator),
            scratch_text: JobVec::new(allocator),
            packed: JobVec::new(allocator),
        }
    }

    fn root(&mut self, goal: Goal<'_>) -> Parsed<Root> {
        self.advance()?;
        let start = self.pending.len();
        match goal {
            Goal::Function { syntax, permissions } => return self.root_function(syntax, permissions),
            Goal::Script { strict } => {
                self.script(strict, Permissions::empty(), ScopeKind::Function)?;
            }
            Goal::DirectEval { strict, permissions, .. } => {
                self.script(strict, permissions, ScopeKind::Arrow)?;
            }
            Goal::Module => {
                self.function.context = Context::STRICT | Context::AWAIT;
                self.scopes.open(ScopeKind::Module, 0)?;
                self.module_items()?;
            }
            Goal::DynamicFunction { parameters_end } => {
                self.scopes.open(ScopeKind::Function, 0)?;
                self.parameters_end = Some(parameters_end);
                let (position, function) = (self.token.start, self.unbound_function()?);
                let node = self.add(position, Node::Function(function))?;
                self.pending.push(node)?;
            }
        }
        if !self.at(TokenKind::End) {
            return Err(self.unexpected());
        }
        let (body, scope) = (self.finish_list(start)?, self.scopes.close()?);
        self.check_private_names(goal)?;
        let mut flags = self.inherited_flags();
        flags.set(FunctionFlags::ASYNC, self.has_top_level_await);
        Ok(Root { flags, scope, body, ..Root::default() })
    }

    fn script(&mut self, strict: bool, permissions: Permissions, kind: ScopeKind) -> Parsed<()> {
        self.function.context = Context::from(permissions);
        self.function.context.set(Context::STRICT, strict);
        self.scopes.open(kind, 0)?;
        self.directive_prologue()?;
        self.push_statements(Place::ListWithoutUsing)
    }

    fn check_private_names(&mut self, goal: Goal<'_>) -> Parsed<()> {
        let undeclared = self.scopes.waiting_references().iter().find(|reference| {
            let text = self.names.text(reference.name);
            text.starts_with(b"#")
                && !matches!(goal, Goal::DirectEval { is_private_name_declared: is_declared, .. } if is_declared(text))
        });
        match undeclared {
            Some(reference) => Err(self.error_at(reference.position, "no enclosing class declares '{}'")),
            None => Ok(()),
        }
    }

    fn root_function(&mut self, syntax: FunctionSyntax, permissions: Permissions) -> Parsed<Root> {
        let FunctionSyntax { kind, flags, .. } = syntax;
        self.function.context = Context::from(permissions);
        self.function.context.set(Context::STRICT, flags.contains(FunctionFlags::STRICT));
        let mut own_name = None;
        if kind == FunctionKind::NamedExpression {
            own_name = Some(self.token_name()?);
            self.advance()?;
        }
        self.open_function(kind, flags, own_name)?;
        match kind {
            _ if flags.contains(FunctionFlags::DEFAULT_CONSTRUCTOR) => Ok(Root { flags, ..Root::default() }),
            FunctionKind::InstanceInitializer | FunctionKind::StaticInitializer => {
                self.root_initializer(syntax)
            }
            _ => self.parameters_and_body(kind, flags, In::Allowed),
        }
    }
}
