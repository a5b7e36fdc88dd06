//! Code to run.

/// Code to run, and its name in errors and stack traces.
#[derive(Clone, Copy, Debug)]
pub struct Source<'a> {
    pub(crate) kind: SourceKind,
    pub(crate) name: &'a str,
    pub(crate) text: &'a str,
    pub(crate) is_strict: bool,
}

/// How source is to be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SourceKind {
    /// A classic script.
    Script,
    /// An ECMAScript module. Its imports come from the [`Host`](crate::Host).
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
        Self { kind, name, text: ferrite_js_builtins::without_byte_order_mark(text), is_strict: false }
    }

    /// A classic script.
    pub fn script(name: &'a str, text: &'a str) -> Self {
        Self::new(SourceKind::Script, name, text)
    }

    /// A module.
    pub fn module(name: &'a str, text: &'a str) -> Self {
        Self::new(SourceKind::Module, name, text)
    }

    /// Runs a script as if it began with `"use strict"`.
    #[must_use]
    pub fn strict(self, is_strict: bool) -> Self {
        Self { is_strict, ..self }
    }
}
