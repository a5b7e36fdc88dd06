//! A recursive-descent parser that checks every early error and analyses scopes as it goes.
//!
//! It keeps the tree only of the outermost code. An inner function is checked just as thoroughly, but
//! its nodes are dropped statement by statement and its literals are never evaluated.
//!
//! This module holds the parser's state and its dealings with tokens; the others hold the grammar.

mod classes;
mod declarations;
mod digests;
mod expressions;
mod functions;
mod goals;
mod literals;
mod long_literals;
mod loops;
mod modules;
mod operands;
mod patterns;
mod statements;

use ferrite_js_arena::{Job, JobVec, Stop};

use crate::ast::{Ast, List, Located, Node, NodeId};
use crate::error::{Error, SyntaxError};
use crate::lexer::{self, LexError, Lexer};
use crate::names::{Name, Names};
use crate::scope::{ScopeAnalysis, Usage};
use crate::token::{Token, TokenKind};
use crate::{Permissions, RegExpValidator, wtf8};

pub use digests::{DigestTable, Digests};
pub use goals::parse;

/// How much source is read between two charges to the job, and how much of it makes a unit of work.
const CHARGE_INTERVAL: u32 = 4096;
const BYTES_PER_UNIT: u32 = 2;

/// Parsing has ended. It has no fields, which keeps native frames and the code after each call small:
/// the reason is in `Parser::complaint`.
#[derive(Clone, Copy)]
struct Failure;

/// Only for running out of memory; `Parser::within_limits` records the other reasons.
impl From<Stop> for Failure {
    fn from(stop: Stop) -> Self {
        debug_assert_eq!(stop, Stop::OutOfMemory);
        Self
    }
}

type Parsed<T> = Result<T, Failure>;

/// A syntax error, not yet spelled out. A `{}` in the message stands for the token at `position`.
#[derive(Clone, Copy)]
struct Complaint {
    position: u32,
    message: [&'static str; 3],
}

bitflags::bitflags! {
    /// What the code being parsed may contain.
    #[derive(Clone, Copy, PartialEq, Eq)]
    struct Context: u16 {
        const NEW_TARGET = Permissions::NEW_TARGET.bits() as u16;
        const SUPER_PROPERTY = Permissions::SUPER_PROPERTY.bits() as u16;
        const SUPER_CALL = Permissions::SUPER_CALL.bits() as u16;
        const NO_ARGUMENTS = Permissions::NO_ARGUMENTS.bits() as u16;
        const STRICT = 1 << 8;
        const YIELD = 1 << 9;
        const AWAIT = 1 << 10;
        /// `await` is no identifier, although it may be no operator either.
        const AWAIT_RESERVED = 1 << 11;
        /// Parameters, where `yield` and `await` expressions are errors.
        const PARAMETERS = 1 << 4;
        const RETURN = 1 << 5;
        const BREAK = 1 << 6;
        const CONTINUE = 1 << 7;
        /// An inner function, whose tree is not kept.
        const INNER = 1 << 12;
        /// A `var` here belongs to a function, which a sloppy direct eval can therefore add to.
        const FUNCTION_VARS = 1 << 13;
        /// A function inside an inner function.
        const DEEP = 1 << 14;
    }
}

impl Context {
    fn permissions(self) -> Permissions {
        Permissions::from_bits_truncate(self.bits() as u8)
    }
}

impl From<Permissions> for Context {
    fn from(permissions: Permissions) -> Self {
        Self::from_bits_retain(permissions.bits().into())
    }
}

/// The grammar's `[In]` parameter.
#[derive(Clone, Copy, PartialEq, Eq)]
enum In {
    Allowed,
    Excluded,
}

#[derive(Clone, Copy)]
struct Label {
    name: Name,
    /// The start of the statement that this label, and any that follow it directly, stand for.
    statement_start: u32,
    is_loop: bool,
}

/// What the parser knows of the function it is in.
#[derive(Clone, Copy)]
struct FunctionState {
    context: Context,
    has_parameter_expressions: bool,
    /// Where its labels start in `Parser::labels`.
    labels_start: u32,
    /// A parameter name that would be an error if the body turned out to be strict.
    sloppy_only_name: Option<u32>,
    duplicate_parameter: Option<u32>,
}

impl FunctionState {
    fn new(context: Context, labels_start: u32) -> Self {
        Self {
            context,
            has_parameter_expressions: false,
            labels_start,
            sloppy_only_name: None,
            duplicate_parameter: None,
        }
    }
}

/// Something that is allowed in a pattern but not in the literal that covers it.
#[derive(Clone, Copy)]
enum PatternOnly {
    ShorthandInitializer(u32),
    DuplicateProto(u32),
}

/// The fields that are used most come first, where instructions that reach them are short.
#[repr(C)]
struct Parser<'a> {
    token: Token,
    function: FunctionState,
    previous_end: u32,
    job: &'a dyn Job,
    /// Missing if the source has been checked before.
    validate_regexp: Option<RegExpValidator<'a>>,
    digests: Digests<'a>,
    source: &'a [u8],
    is_module: bool,
    lexer: Lexer<'a>,
    charged_until: u32,
    complaint: Result<Complaint, Stop>,
    pattern_only: Option<PatternOnly>,
    /// How many functions and direct evals have been met. Only its changes matter.
    closure_count: u32,
    /// Uses of `arguments` in the outermost code, less those that only read its length or an element.
    arguments_escapes: u32,
    has_top_level_await: bool,
    /// Where the next parameter list must end, for the `Function` constructor.
    parameters_end: Option<u32>,
    names: Names<'a>,
    ast: Ast<'a>,
    scopes: ScopeAnalysis<'a>,
    module: modules::ModuleState<'a>,
    labels: JobVec<'a, Label>,
    /// The items of the lists that are being parsed.
    pending: JobVec<'a, NodeId>,
    /// The starts, in order, of arrow functions whose parameters are costly to try as an expression again.
    known_arrows: JobVec<'a, u32>,
    scratch_text: JobVec<'a, u8>,
    /// The runs of packed items of the literals that are being parsed.
    packed: JobVec<'a, u8>,
}

impl Parser<'_> {
    fn is(&self, context: Context) -> bool {
        self.function.context.intersects(context)
    }

    fn is_strict(&self) -> bool {
        self.is(Context::STRICT)
    }

    /// Whether the nodes being made will be compiled.
    fn keeps_tree(&self) -> bool {
        !self.is(Context::INNER)
    }

    fn at(&self, kind: TokenKind) -> bool {
        self.token.kind == kind
    }

    fn advance(&mut self) -> Parsed<()> {
        self.previous_end = self.token.end;
        if let Err(error) = self.lexer.next(&mut self.token) {
            return Err(self.lex_failure(error));
        }
        if self.token.escaped || self.token.end - self.charged_until >= CHARGE_INTERVAL {
            return self.finish_unusual_token();
        }
        Ok(())
    }

    #[cold]
    fn finish_unusual_token(&mut self) -> Parsed<()> {
        self.charge_source()?;
        if self.token.escaped && self.at(TokenKind::Identifier) {
            self.token.word = Some(self.token_name()?);
        }
        Ok(())
    }

    fn charge_source(&mut self) -> Parsed<()> {
        let read = self.token.end - core::mem::replace(&mut self.charged_until, self.token.end);
        self.within_limits(self.job.charge(read / BYTES_PER_UNIT))
    }

    fn check_depth(&mut self) -> Parsed<()> {
        self.within_limits(self.job.check_depth())
    }

    fn within_limits<T>(&mut self, result: Result<T, Stop>) -> Parsed<T> {
        result.map_err(|stop| {
            self.complaint = Err(stop);
            Failure
        })
    }

    /// Goes back to the token that starts at `position`.
    fn seek(&mut self, position: u32) -> Parsed<()> {
        self.charge_source()?;
        self.charged_until = position;
        self.lexer.seek(position);
        self.advance()
    }

    /// The token `distance` after the current one. Malformed text reads as the end, until it is reached.
    #[inline(never)]
    fn peek(&self, distance: u32) -> Token {
        let (mut lexer, mut token) = (self.lexer, self.token);
        if (0..distance).any(|_| lexer.next(&mut token).is_err()) {
            token.kind = TokenKind::End;
        }
        token
    }

    /// Whether the next token is a `kind` on the same line as the current one.
    fn is_followed_by(&self, kind: TokenKind) -> bool {
        let next = self.peek(1);
        next.kind == kind && !next.newline_before
    }

    #[inline]
    fn eat(&mut self, kind: TokenKind) -> Parsed<bool> {
        if !self.at(kind) {
            return Ok(false);
        }
        self.advance().map(|()| true)
    }

    fn eat_word(&mut self, word: Name) -> Parsed<bool> {
        if !self.token.is_word(word) {
            return Ok(false);
        }
        self.advance().map(|()| true)
    }

    fn expect(&mut self, kind: TokenKind) -> Parsed<()> {
        if self.at(kind) { self.advance() } else { Err(self.expected(kind.spelling())) }
    }

    fn may_insert_semicolon(&self) -> bool {
        self.token.newline_before || matches!(self.token.kind, TokenKind::RightBrace | TokenKind::End)
    }

    fn semicolon(&mut self) -> Parsed<()> {
        if self.eat(TokenKind::Semicolon)? || self.may_insert_semicolon() {
            return Ok(());
        }
        Err(self.expected(";"))
    }

    #[cold]
    fn complain(&mut self, position: u32, message: [&'static str; 3]) -> Failure {
        self.complaint = Ok(Complaint { position, message });
        Failure
    }

    #[cold]
    fn error_at(&mut self, position: u32, message: &'static str) -> Failure {
        self.complain(position, [message, "", ""])
    }

    #[cold]
    fn error(&mut self, message: &'static str) -> Failure {
        self.error_at(self.token.start, message)
    }

    #[cold]
    fn lex_failure(&mut self, error: LexError) -> Failure {
        self.error_at(error.position, error.message)
    }

    #[cold]
    fn unexpected(&mut self) -> Failure {
        self.error(if self.at(TokenKind::End) { "unexpected end of input" } else { "unexpected '{}'" })
    }

    #[cold]
    fn expected(&mut self, spelling: &'static str) -> Failure {
        let found = if self.at(TokenKind::End) { "' but the input ends" } else { "' but found '{}'" };
        self.complain(self.token.start, ["expected '", spelling, found])
    }

    #[cold]
    fn explain(&self) -> Error {
        let Complaint { position, message } = match self.complaint {
            Ok(complaint) => complaint,
            Err(stop) => return Error::Stopped(stop),
        };
        let rest = &self.source[position as usize..];
        let mut token = self.token;
        let len = match Lexer::new(rest, 0, false).next(&mut token) {
            Ok(()) if token.start == 0 => token.end as usize,
            _ => wtf8::decode(rest).1.min(rest.len()),
        };
        Error::Syntax(SyntaxError::from_parts(position, message, &rest[..len]))
    }

    /// The name that the current IdentifierName or private name spells.
    #[inline]
    fn token_name(&mut self) -> Parsed<Name> {
        let Token { word, start, end, escaped, .. } = self.token;
        let text = self.lexer.text(start, end);
        Ok(match word {
            Some(word) => word,
            None if escaped => {
                self.scratch_text.clear();
                lexer::cook_identifier(text, &mut self.scratch_text)?;
                self.names.intern(&self.scratch_text)?
            }
            None if self.at(TokenKind::PrivateName) => self.names.intern_source(start, end)?,
            None => self.names.intern_other(text, Some(start))?,
        })
    }

    /// Consumes an identifier that may be a reference, a binding or a label here.
    fn identifier(&mut self) -> Parsed<Name> {
        if !self.at(TokenKind::Identifier) {
            return Err(if self.token.kind.is_identifier_name() {
                self.error("'{}' is a reserved word")
            } else {
                self.unexpected()
            });
        }
        if let Some(word) = self.token.word {
            self.check_identifier(word, self.token.start)?;
        }
        let name = self.token_name()?;
        self.advance()?;
        Ok(name)
    }

    fn check_identifier(&mut self, name: Name, position: u32) -> Parsed<()> {
        let message = match name {
            _ if name.reserved_kind().is_some() => "'{}' is a reserved word",
            _ if name.is_reserved_in_strict_code() && self.is_strict() => "'{}' is reserved in strict mode",
            Name::YIELD if self.is(Context::YIELD) => "'yield' cannot be a name in a generator",
            Name::AWAIT if self.is_module || self.is(Context::AWAIT | Context::AWAIT_RESERVED) => {
                "'await' is reserved in modules, async functions and static blocks"
            }
            _ => return Ok(()),
        };
        Err(self.error_at(position, message))
    }

    fn refer(&mut self, name: Name, position: u32) -> Parsed<()> {
        Ok(self.scopes.refer(name, Usage::empty(), position)?)
    }

    fn add(&mut self, position: u32, node: Node) -> Parsed<NodeId> {
        Ok(self.ast.nodes.push(Located { node, place: position })?)
    }

    /// Makes a list of the nodes that have been pending since there were `start`.
    fn finish_list(&mut self, start: usize) -> Parsed<List> {
        let items = &self.pending[start..];
        let list = List { start: self.ast.lists.len() as u32, len: items.len() as u32 };
        self.ast.lists.extend_from_slice(items)?;
        self.pending.truncate(start);
        Ok(list)
    }
}
