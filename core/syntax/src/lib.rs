//! JavaScript's syntax: the lexer, the parser with every early error, and scope analysis.
//!
//! [`parse`] checks a whole script, module or eval, but returns the tree of only its outermost code.
//! Each inner function leaves a summary, from which [`Goal::Function`] parses it when it is needed.
//! All memory comes from the caller's [`Job`](ferrite_js_arena::Job).

#![no_std]
#![forbid(unsafe_code)]

pub mod ast;
mod decimal;
mod error;
mod identifier;
mod lexer;
mod literal_data;
mod module;
mod names;
mod parser;
mod scope;
mod store;
mod token;
mod wtf8;

use ferrite_js_arena::{JobVec, Stop};

use crate::ast::{Ast, FunctionFlags, FunctionSyntax, List};
pub use crate::decimal::{parse_decimal, parse_decimal_units};
pub use crate::error::{Error, SyntaxError};
pub use crate::lexer::{LexError, Lexer};
pub use crate::literal_data::Datum;
pub use crate::module::{ModuleEntry, ModuleEntryKind};
pub use crate::names::{Name, Names};
pub use crate::parser::{DigestTable, Digests, parse};
pub use crate::scope::{Binding, BindingId, BindingKind, Bindings, PrivateKind, Scope, Usage};
pub use crate::token::{Token, TokenKind};

/// The longest source that is accepted, in bytes.
pub const MAX_SOURCE_LEN: usize = 1 << 30;

/// Checks a regular expression literal's pattern and flags, and describes any fault.
pub type RegExpValidator<'a> = &'a dyn Fn(&[u8], &[u8]) -> Result<Result<(), &'static str>, Stop>;

bitflags::bitflags! {
    /// What an arrow function or a direct eval takes over from the code around it.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Permissions: u8 {
        const NEW_TARGET = 1 << 0;
        const SUPER_PROPERTY = 1 << 1;
        const SUPER_CALL = 1 << 2;
        /// A field initialiser or a static block, where `arguments` is an error.
        const NO_ARGUMENTS = 1 << 3;
    }
}

/// What the source is.
#[derive(Clone, Copy)]
pub enum Goal<'a> {
    /// A script or an indirect eval.
    Script {
        strict: bool,
    },
    Module,
    DirectEval {
        strict: bool,
        permissions: Permissions,
        is_private_name_declared: &'a dyn Fn(&[u8]) -> bool,
    },
    /// The text that the `Function` constructor assembles, with the offset of the `)` that it added.
    /// The result is a script whose one statement is the function.
    DynamicFunction {
        parameters_end: u32,
    },
    /// An inner function of source that has been parsed before. `permissions` matter to an arrow.
    Function {
        syntax: FunctionSyntax,
        permissions: Permissions,
    },
}

pub struct Request<'a> {
    /// WTF-8 text.
    pub source: &'a [u8],
    pub goal: Goal<'a>,
    pub validate_regexp: RegExpValidator<'a>,
    pub digests: Digests<'a>,
    /// Seeds the table of names.
    pub hash_seed: u64,
}

/// The outermost code of a parse.
#[derive(Clone, Copy, Debug, Default)]
pub struct Root {
    /// A module with top-level `await` is `ASYNC`.
    pub flags: FunctionFlags,
    pub permissions: Permissions,
    pub parameters: List,
    pub scope: Scope,
    /// Only if the parameters hold expressions does the body have a scope of its own.
    pub body_scope: Option<Scope>,
    /// Statements; for an initialiser, class elements and static blocks.
    pub body: List,
    /// `arguments` is used other than to read its length or an element.
    pub arguments_escape: bool,
}

/// The result of a parse.
pub struct Program<'a> {
    pub root: Root,
    pub ast: Ast<'a>,
    pub names: Names<'a>,
    pub bindings: Bindings<'a>,
    pub module_entries: JobVec<'a, ModuleEntry>,
}
