//! `import` and `export` declarations.

use ferrite_js_arena::{JobAllocator, JobVec};

use super::statements::Place;
use super::{In, Parsed, Parser};
use crate::ast::{DeclarationKind, Node, NodeId};
use crate::module::{ModuleEntry, ModuleEntryKind};
use crate::names::Name;
use crate::scope::BindingKind;
use crate::token::{Token, TokenKind};

#[derive(Clone, Copy, Default)]
struct NameUse {
    is_exported: bool,
    /// The last request with an attribute of this name.
    attribute_of: Option<u32>,
}

pub(super) struct ModuleState<'a> {
    pub entries: JobVec<'a, ModuleEntry>,
    request_count: u32,
    /// Indexed by name.
    uses: JobVec<'a, NameUse>,
}

impl<'a> ModuleState<'a> {
    pub(super) fn new(allocator: JobAllocator<'a>) -> Self {
        Self { entries: JobVec::new(allocator), request_count: 0, uses: JobVec::new(allocator) }
    }
}

impl Parser<'_> {
    pub(super) fn at_import_declaration(&self) -> bool {
        self.at(TokenKind::Import) && !matches!(self.peek(1).kind, TokenKind::LeftParen | TokenKind::Dot)
    }

    /// Adds a module's statements to the pending list.
    pub(super) fn module_items(&mut self) -> Parsed<()> {
        while !self.at(TokenKind::End) {
            let statement = if self.at_import_declaration() {
                self.import_declaration().map(|()| None)?
            } else if self.eat(TokenKind::Export)? {
                self.export_declaration()?
            } else {
                Some(self.statement(Place::List)?)
            };
            if let Some(statement) = statement {
                self.pending.push(statement)?;
            }
        }
        self.resolve_local_exports()
    }

    fn name_use(&mut self, name: Name) -> Parsed<&mut NameUse> {
        let uses = &mut self.module.uses;
        uses.resize(uses.len().max(name.index() + 1), NameUse::default())?;
        Ok(&mut uses[name.index()])
    }

    /// Adds an entry that concerns the module named by the next `from` clause, if any.
    fn add_entry(
        &mut self,
        kind: ModuleEntryKind,
        name: Option<Name>,
        alias: Option<Name>,
        position: u32,
    ) -> Parsed<()> {
        let request = self.module.request_count;
        Ok(self.module.entries.push(ModuleEntry { kind, request, name, alias, position })?)
    }

    fn claim_export_name(&mut self, name: Name, position: u32) -> Parsed<()> {
        if core::mem::replace(&mut self.name_use(name)?.is_exported, true) {
            return Err(self.error_at(position, "'{}' is exported twice"));
        }
        Ok(())
    }

    fn expect_word(&mut self, word: Name, spelling: &'static str) -> Parsed<()> {
        if self.eat_word(word)? { Ok(()) } else { Err(self.expected(spelling)) }
    }

    fn required_string(&mut self) -> Parsed<Name> {
        if self.at(TokenKind::String) { self.string_value() } else { Err(self.unexpected()) }
    }

    fn name_or_string(&mut self) -> Parsed<Name> {
        if self.at(TokenKind::String) { self.string_value() } else { self.property_name() }
    }

    fn module_export_name(&mut self) -> Parsed<Name> {
        let position = self.token.start;
        let name = self.name_or_string()?;
        if core::str::from_utf8(self.names.text(name)).is_err() {
            return Err(self.error_at(position, "the name of an export cannot hold a lone surrogate"));
        }
        Ok(name)
    }

    /// Items between braces.
    fn braced(&mut self, item: &mut dyn FnMut(&mut Self) -> Parsed<()>) -> Parsed<()> {
        self.expect(TokenKind::LeftBrace)?;
        while !self.at(TokenKind::RightBrace) {
            item(self)?;
            if !self.eat(TokenKind::Comma)? {
                break;
            }
        }
        self.expect(TokenKind::RightBrace)
    }

    /// A module specifier, its attributes, and the end of the declaration.
    fn module_request(&mut self) -> Parsed<()> {
        let (position, specifier) = (self.token.start, self.required_string()?);
        self.add_entry(ModuleEntryKind::Request, Some(specifier), None, position)?;
        if self.eat(TokenKind::With)? {
            self.braced(&mut Self::attribute)?;
        }
        self.module.request_count += 1;
        self.semicolon()
    }

    fn attribute(&mut self) -> Parsed<()> {
        let (position, request) = (self.token.start, self.module.request_count);
        let key = self.name_or_string()?;
        if self.name_use(key)?.attribute_of.replace(request) == Some(request) {
            return Err(self.error_at(position, "the attribute '{}' is given twice"));
        }
        self.expect(TokenKind::Colon)?;
        let value = self.required_string()?;
        self.add_entry(ModuleEntryKind::Attribute, Some(key), Some(value), position)
    }

    fn import_declaration(&mut self) -> Parsed<()> {
        self.advance()?;
        if self.at(TokenKind::String) {
            return self.module_request();
        }
        let has_default = self.at(TokenKind::Identifier);
        if has_default {
            self.import_binding(ModuleEntryKind::Import, Some(Name::DEFAULT))?;
        }
        if !has_default || self.eat(TokenKind::Comma)? {
            if self.eat(TokenKind::Star)? {
                self.expect_word(Name::AS, "as")?;
                self.import_binding(ModuleEntryKind::ImportNamespace, None)?;
            } else {
                self.braced(&mut Self::import_specifier)?;
            }
        }
        self.expect_word(Name::FROM, "from")?;
        self.module_request()
    }

    fn import_specifier(&mut self) -> Parsed<()> {
        let name = if self.at(TokenKind::Identifier) && !self.peek(1).is_word(Name::AS) {
            self.token_name()?
        } else {
            let name = self.module_export_name()?;
            self.expect_word(Name::AS, "as")?;
            name
        };
        self.import_binding(ModuleEntryKind::Import, Some(name))
    }

    fn import_binding(&mut self, kind: ModuleEntryKind, name: Option<Name>) -> Parsed<()> {
        let (position, alias) = (self.token.start, self.binding_identifier(BindingKind::Import)?);
        self.add_entry(kind, name, Some(alias), position)
    }

    /// What follows `export`. Returns the statement that it holds, if any.
    fn export_declaration(&mut self) -> Parsed<Option<NodeId>> {
        let statement = match self.token.kind {
            TokenKind::Star => return self.export_star().map(|()| None),
            TokenKind::LeftBrace => return self.export_list().map(|()| None),
            TokenKind::Default => return self.export_default().map(Some),
            TokenKind::Class => self.class_declaration(None)?,
            _ if self.at(TokenKind::Function) || self.at_async_function() => {
                self.function_declaration(None)?
            }
            _ => match self.declaration_kind() {
                Some(kind @ (DeclarationKind::Var | DeclarationKind::Let | DeclarationKind::Const)) => {
                    self.declaration_statement(kind)?
                }
                _ => return Err(self.unexpected()),
            },
        };
        self.export_bound_names(statement, None)?;
        Ok(Some(statement))
    }

    /// Exports each name that a declaration or pattern binds, as `alias` or else as itself.
    fn export_bound_names(&mut self, node: NodeId, alias: Option<(Name, u32)>) -> Parsed<()> {
        self.check_depth()?;
        let (name, position) = match self.ast.node(node) {
            Node::Identifier(name) | Node::Definition { name, .. } => (name, self.ast.position(node)),
            Node::FunctionDeclaration { binding, .. } => {
                let binding = self.scopes.bindings.get(binding);
                (binding.name, binding.position)
            }
            Node::Declaration { declarators: list, .. }
            | Node::Array { elements: list, .. }
            | Node::Object { properties: list, .. } => {
                return (0..list.len as usize)
                    .try_for_each(|at| self.export_bound_names(self.ast.list(list)[at], alias));
            }
            Node::Declarator { target, .. }
            | Node::Assign { target, .. }
            | Node::Property { value: target, .. }
            | Node::Spread(target) => return self.export_bound_names(target, alias),
            _ => return Ok(()),
        };
        let (alias, alias_position) = alias.unwrap_or((name, position));
        self.claim_export_name(alias, alias_position)?;
        self.add_entry(ModuleEntryKind::ExportLocal, Some(name), Some(alias), position)
    }

    fn export_default(&mut self) -> Parsed<NodeId> {
        let position = self.token.start;
        self.advance()?;
        let statement = if self.at(TokenKind::Function) || self.at_async_function() {
            self.function_declaration(Some(Name::DEFAULT_EXPORT))?
        } else if self.at(TokenKind::Class) {
            self.class_declaration(Some(Name::DEFAULT_EXPORT))?
        } else {
            let value = self.assignment(In::Allowed)?;
            self.semicolon()?;
            // A second one is reported as a second export.
            self.scopes.declare(Name::DEFAULT_EXPORT, BindingKind::Let, position)?;
            self.add(position, Node::Definition { name: Name::DEFAULT_EXPORT, value })?
        };
        self.export_bound_names(statement, Some((Name::DEFAULT, position)))?;
        Ok(statement)
    }

    fn export_star(&mut self) -> Parsed<()> {
        self.advance()?;
        if self.eat_word(Name::AS)? {
            let (position, alias) = (self.token.start, self.module_export_name()?);
            self.claim_export_name(alias, position)?;
            self.add_entry(ModuleEntryKind::ExportNamespace, None, Some(alias), position)?;
        } else {
            self.add_entry(ModuleEntryKind::ExportStar, None, None, self.token.start)?;
        }
        self.expect_word(Name::FROM, "from")?;
        self.module_request()
    }

    fn export_list(&mut self) -> Parsed<()> {
        let first_entry = self.module.entries.len();
        let mut first_string = None;
        self.braced(&mut |parser| {
            let Token { kind, start, .. } = parser.token;
            first_string = first_string.or((kind == TokenKind::String).then_some(start));
            let name = parser.module_export_name()?;
            let (position, alias) = if parser.eat_word(Name::AS)? {
                (parser.token.start, parser.module_export_name()?)
            } else {
                (start, name)
            };
            parser.claim_export_name(alias, position)?;
            parser.add_entry(ModuleEntryKind::ExportLocal, Some(name), Some(alias), start)
        })?;
        if self.eat_word(Name::FROM)? {
            for entry in &mut self.module.entries[first_entry..] {
                entry.kind = ModuleEntryKind::ExportIndirect;
            }
            return self.module_request();
        }
        match first_string {
            Some(position) => {
                Err(self.error_at(position, "the string {} can only be exported from another module"))
            }
            None => self.semicolon(),
        }
    }

    /// Checks that each exported name is declared, and passes named imports straight through.
    fn resolve_local_exports(&mut self) -> Parsed<()> {
        for index in 0..self.module.entries.len() {
            let entry = self.module.entries[index];
            let (ModuleEntryKind::ExportLocal, Some(name)) = (entry.kind, entry.name) else { continue };
            let Some(binding) = self.scopes.declared_here(name).map(|id| self.scopes.bindings.get(id)) else {
                return Err(self.error_at(entry.position, "'{}' is exported but not declared"));
            };
            let entries = &mut self.module.entries;
            if let Ok(at) = entries.binary_search_by_key(&binding.position, |entry| entry.position)
                && let ModuleEntry { kind: ModuleEntryKind::Import, request, name, .. } = entries[at]
            {
                entries[index] =
                    ModuleEntry { kind: ModuleEntryKind::ExportIndirect, request, name, ..entry };
            }
        }
        Ok(())
    }
}
