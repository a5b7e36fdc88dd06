//! What a module imports and exports.

use crate::names::Name;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ModuleEntryKind {
    /// A requested module, whose specifier is `name`.
    Request,
    /// `with { name: alias }`
    Attribute,
    /// `import { name as alias } from request`
    Import,
    /// `import * as alias from request`
    ImportNamespace,
    /// `export { name as alias }`
    ExportLocal,
    /// `export { name as alias } from request`, or the export of a named import.
    ExportIndirect,
    /// `export * as alias from request`
    ExportNamespace,
    /// `export * from request`
    ExportStar,
}

#[derive(Clone, Copy, Debug)]
pub struct ModuleEntry {
    pub kind: ModuleEntryKind,
    /// Which of the `Request` entries this one concerns.
    pub request: u32,
    pub name: Option<Name>,
    pub alias: Option<Name>,
    /// Increases from entry to entry. For an import or a local export, the place of the local name.
    pub position: u32,
}
