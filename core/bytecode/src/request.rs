//! What the engine asks of the compiler, and what it gets back.
//!
//! The one entry point is [`compile`](crate::compile), which gives the bytes of a verified unit.
//!
//! Top-level units run as functions with no arguments. A script's `this` is the global object and a
//! module's is undefined; scripts and evals return their completion value. A direct eval closes over
//! the environment that `CallEval` names, and finds `this` there as an arrow function does.

use ferrite_js_arena::{JobVec, Stop};

use crate::{Digests, FunctionSummary, ScopeId, Unit};

/// One level of the code around a function or a direct eval.
#[derive(Clone, Copy)]
pub struct Enclosing<'a> {
    pub unit: Unit<'a>,
    /// The scope of `unit` that the inner code is in.
    pub scope: ScopeId,
}

/// What to compile.
#[derive(Clone, Copy, Debug)]
pub enum Goal {
    /// `strict` compiles as if the source began with "use strict".
    Script {
        strict: bool,
    },
    Module,
    /// Direct if the request has enclosing code.
    Eval {
        strict: bool,
    },
    /// CreateDynamicFunction. The source is `function anonymous(PARAMETERS\n) {\nBODY\n}`, with `async`
    /// or `*` as needed, and `parameters_end` is the offset of that `)`. The unit returns the function,
    /// in which `anonymous` is not bound.
    DynamicFunction {
        parameters_end: u32,
    },
    /// An inner function of the first enclosing unit, on its first call.
    Function(FunctionSummary),
    /// Library source: a strict script that is only function declarations, all compiled at once
    /// (inner functions too) and listed as a module's are. Their units have no positions or scopes,
    /// and in them `$call(f, receiver, ...)` is a `Call` of `f` with that `this`.
    Library,
}

/// Checks a regular expression literal's pattern and flags, and describes any fault.
pub type CheckRegExp<'a> = &'a dyn Fn(&[u8], &[u8]) -> Result<Result<(), &'static str>, Stop>;

pub struct Request<'a> {
    /// The whole source, as WTF-8.
    pub source: &'a [u8],
    pub goal: Goal,
    /// The surrounding code, innermost first.
    pub enclosing: &'a [Enclosing<'a>],
    pub check_regexp: CheckRegExp<'a>,
    /// They change nothing in the code but where a long string constant has its text.
    pub digests: Digests<'a>,
    /// Compile inner functions too, in place of leaving each until its first call.
    pub is_eager: bool,
    /// Seeds the tables that are keyed by names.
    pub hash_seed: u64,
}

#[derive(Debug)]
pub enum CompileError<'job> {
    /// An early error, or source past a stated limit. The message is WTF-8.
    Syntax {
        message: JobVec<'job, u8>,
        offset: u32,
    },
    Stopped(Stop),
}

impl From<Stop> for CompileError<'_> {
    fn from(stop: Stop) -> Self {
        Self::Stopped(stop)
    }
}
