//! Code to run.

use alloc::borrow::Cow;
use alloc::string::String;
use core::fmt;

use ferrite_js_arena::sync::Arc;
use ferrite_js_bytecode::Goal;
use ferrite_js_vm::global_heap::{self, Reserved};
use ferrite_js_vm::{OwnedUnit, Script};

use crate::Precompiled;
use crate::compile::IMPORTED;

/// Code to run, and its name in errors and stack traces. With the feature `typescript`, code whose name ends in `.ts`,
/// `.mts` or `.cts` has its types erased.
#[derive(Clone, Copy, Debug)]
pub struct Source<'a> {
    pub(crate) kind: SourceKind,
    pub(crate) name: &'a str,
    pub(crate) text: &'a str,
    pub(crate) is_strict: bool,
    pub(crate) purpose: Purpose,
    /// What goes before and after the text.
    pub(crate) wrapper: Option<[&'a str; 2]>,
    pub(crate) program: Option<&'a Program>,
    pub(crate) in_place: Option<InPlace>,
}

/// What an engine need not copy.
#[derive(Clone, Copy, Debug)]
pub(crate) enum InPlace {
    Text(&'static str),
    File(Precompiled),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Purpose {
    Run,
    /// The text is a module's specifier.
    Import,
    /// A module's declarations become globals.
    Interact,
}

/// Source that [`Context::compile`](crate::Context::compile) has turned into bytecode, inner functions
/// and all. Any engine on any thread can run a `&Program` as it would the [`Source`], with no parsing.
/// A clone shares the bytecode.
#[derive(Clone)]
pub struct Program(pub(crate) Arc<Compiled>);

pub(crate) struct Compiled {
    pub kind: SourceKind,
    pub name: String,
    pub text: String,
    pub is_strict: bool,
    pub purpose: Purpose,
    pub bytecode: OwnedUnit,
}

impl fmt::Debug for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Program").field(&self.0.name).finish()
    }
}

impl<'a> From<&'a Program> for Source<'a> {
    fn from(program: &'a Program) -> Self {
        let Compiled { kind, name, text, is_strict, purpose, .. } = &*program.0;
        Self {
            kind: *kind,
            name,
            text,
            is_strict: *is_strict,
            purpose: *purpose,
            wrapper: None,
            program: Some(program),
            in_place: None,
        }
    }
}

/// A classic script named `<eval>`.
impl<'a> From<&'a String> for Source<'a> {
    fn from(text: &'a String) -> Self {
        text.as_str().into()
    }
}

/// How source is to be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SourceKind {
    /// A classic script.
    Script,
    /// An ECMAScript module. Its imports come from the [`ModuleLoader`](crate::ModuleLoader).
    Module,
    /// A classic script, unless it is valid only as a module.
    Detect,
}

/// A classic script named `<eval>`.
impl<'a> From<&'a str> for Source<'a> {
    fn from(text: &'a str) -> Self {
        Self::script("<eval>", text)
    }
}

impl<'a> Source<'a> {
    /// Source of any kind. The text may start with a byte-order mark and with a `#!` line.
    pub fn new(kind: SourceKind, name: &'a str, text: &'a str) -> Self {
        Self {
            kind,
            name,
            text: ferrite_js_builtins::without_byte_order_mark(text),
            is_strict: false,
            purpose: Purpose::Run,
            wrapper: None,
            program: None,
            in_place: None,
        }
    }

    /// A classic script.
    pub fn script(name: &'a str, text: &'a str) -> Self {
        Self::new(SourceKind::Script, name, text)
    }

    /// A module.
    pub fn module(name: &'a str, text: &'a str) -> Self {
        Self::new(SourceKind::Module, name, text)
    }

    /// The module that `specifier` names, which runs only if it has not been imported before.
    pub fn import(specifier: &'a str) -> Self {
        Self { purpose: Purpose::Import, ..Self::module("<import>", specifier) }
    }

    /// For the REPL: puts the text between two lines that places do not count.
    #[doc(hidden)]
    #[must_use]
    pub fn wrapped(self, before: &'a str, after: &'a str) -> Self {
        Self { wrapper: Some([before, after]), in_place: None, ..self }
    }

    /// For the REPL: a module's declarations can be seen in the global scope.
    #[doc(hidden)]
    #[must_use]
    pub fn interactive(self) -> Self {
        Self { purpose: Purpose::Interact, ..self }
    }

    /// What the parser is to read.
    pub(crate) fn code(self) -> Reserved<Cow<'a, str>> {
        Ok(match (self.program, self.purpose, self.wrapper) {
            (None, Purpose::Import, _) => {
                let code = format_args!("export * as {IMPORTED} from '{}'", self.text.escape_unicode());
                global_heap::format(code, usize::MAX)?.into()
            }
            (None, _, Some([before, after])) => {
                let (comment, text) =
                    self.text.strip_prefix("#!").map_or(("", self.text), |rest| ("//", rest));
                global_heap::concat(&[Script::WRAPPER_MARK, before, "\n", comment, text, "\n", after])?.into()
            }
            _ => self.text.into(),
        })
    }

    /// For work that compiles it afresh.
    pub(crate) fn with_text(self) -> crate::Result<Self> {
        match self.in_place {
            Some(InPlace::File(_)) => Err(crate::Error::Image("the script is precompiled already".into())),
            _ => Ok(self),
        }
    }

    /// How the parser is to read it, if it is no module.
    pub(crate) fn script_goal(self) -> Goal {
        Goal::Script { strict: self.is_strict }
    }

    /// Runs a script as if it began with `"use strict"`. A [`Program`] or a [`Precompiled`] stays as it was compiled.
    #[must_use]
    pub fn strict(self, is_strict: bool) -> Self {
        Self { is_strict, ..self }
    }
}

impl Source<'static> {
    /// Leaves the text where it is, in flash for one. Otherwise the engine keeps a copy in its own memory.
    #[must_use]
    pub fn in_place(self) -> Self {
        let is_plain = self.program.is_none() && self.wrapper.is_none() && self.purpose != Purpose::Import;
        Self { in_place: self.in_place.or(is_plain.then_some(InPlace::Text(self.text))), ..self }
    }
}

/// A [`Source`] that borrows nothing.
#[cfg(feature = "async")]
pub(crate) struct OwnedSource {
    /// All but its text.
    settings: Source<'static>,
    name: String,
    text: String,
    wrapper: Option<[String; 2]>,
    program: Option<Program>,
}

#[cfg(feature = "async")]
impl OwnedSource {
    pub fn copy(source: Source<'_>) -> Reserved<Self> {
        let copy = |text: &str| global_heap::concat(&[text]);
        let Source { kind, is_strict, purpose, in_place, .. } = source;
        Ok(Self {
            settings: Source { kind, is_strict, purpose, in_place, ..Source::from("") },
            name: copy(source.name)?,
            text: copy(if source.program.is_some() || in_place.is_some() { "" } else { source.text })?,
            wrapper: match source.wrapper {
                Some([before, after]) => Some([copy(before)?, copy(after)?]),
                None => None,
            },
            program: source.program.cloned(),
        })
    }

    pub fn as_source(&self) -> Source<'_> {
        Source {
            name: &self.name,
            text: self.program.as_ref().map_or(&self.text, |program| &program.0.text),
            wrapper: self.wrapper.as_ref().map(|wrapper| wrapper.each_ref().map(String::as_str)),
            program: self.program.as_ref(),
            ..self.settings
        }
    }
}
