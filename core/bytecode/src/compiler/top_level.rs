//! Scripts, modules and evals: what they declare outside themselves, and a module's interface.

use ferrite_js_syntax::ast::FunctionId;
use ferrite_js_syntax::{self as syntax, BindingKind, Name, SyntaxError};

use super::recorded::Surroundings;
use super::scopes::{ScopeRole, Storage, VariableKind};
use super::{Compiled, Compiler};
use crate::{
    ConstantId, Declaration, DeclarationKind, Goal, ModuleEntry, ModuleEntryKind, Reg, opcodes as op,
};

/// Where a `var` goes that top-level code declares but does not hold itself.
#[derive(Clone, Copy)]
enum VarHome {
    Global,
    /// The function around the eval has a variable of that name already.
    Existing(Storage),
    /// The variable object of the function around the eval.
    Object(Storage),
    /// A lexical variable of that name is in the way.
    Blocked,
}

impl Compiler<'_, '_, '_> {
    pub(super) fn top_level(&mut self) -> Compiled {
        let goal = self.request.goal;
        let guarded_start = self.begin_coroutine();
        if !self.declares_functions_when_linked() {
            self.completion = Some(self.load_undefined(None));
        }
        self.enter_scope(self.root.scope, ScopeRole::Outermost { mapped_parameters: 0 })?;
        if !(matches!(goal, Goal::Eval { .. }) && self.is_strict) {
            self.declare_top_level_names()?;
        }
        self.list_imports_and_exports()?;
        self.hoist_functions(self.root.body)?;
        self.statements(self.root.body)?;
        self.end_body(self.completion, guarded_start)
    }

    /// Whether the engine creates the top-level functions before any code of the unit runs.
    pub(super) fn declares_functions_when_linked(&self) -> bool {
        matches!(self.request.goal, Goal::Module | Goal::Library)
    }

    pub(super) fn declare_linked_function(&mut self, function: FunctionId, name: Name) -> Compiled {
        let own_name = self.string(if name == Name::DEFAULT_EXPORT { Name::DEFAULT } else { name });
        let (function, name) = (Some(self.function_constant(function, own_name)?), self.string(name));
        Ok(self.declarations.push(Declaration { kind: DeclarationKind::Function, name, function })?)
    }

    fn var_home(&self, name: Name) -> VarHome {
        for scope in self.outer.scopes() {
            match scope.find(self.names.text(name)).map(|variable| (variable.kind, variable.storage)) {
                Some((VariableKind::Var, storage)) => return VarHome::Existing(storage),
                None | Some((VariableKind::CatchParameter | VariableKind::OwnName, _)) => {}
                Some(_) => return VarHome::Blocked,
            }
            if let Some(object) = scope.find(self.names.text(Name::EVAL_VARIABLES)) {
                return VarHome::Object(object.storage);
            }
        }
        VarHome::Global
    }

    /// A sloppy direct eval may not declare a `var` past a lexical variable of the same name.
    pub(super) fn check_eval_declarations(&self) -> Result<(), syntax::Error> {
        if !matches!(self.request.goal, Goal::Eval { .. }) || self.is_strict {
            return Ok(());
        }
        let clash = self.bindings.of(self.root.scope).map(|id| self.bindings.get(id)).find(|binding| {
            matches!(binding.kind, BindingKind::Var | BindingKind::Function)
                && matches!(self.var_home(binding.name), VarHome::Blocked)
        });
        clash.map_or(Ok(()), |binding| {
            let name = self.names.text(binding.name);
            Err(syntax::Error::Syntax(SyntaxError::new(
                binding.position,
                "'{}' has already been declared",
                name,
            )))
        })
    }

    fn declare_top_level_names(&mut self) -> Compiled {
        let is_eval = matches!(self.request.goal, Goal::Eval { .. });
        for id in self.bindings.of(self.root.scope) {
            self.descend()?;
            let binding = self.bindings.get(id);
            if binding.name == Name::UNDEFINED && matches!(self.request.goal, Goal::Module) {
                self.surroundings |= Surroundings::UNDEFINED_REBOUND;
            }
            let kind = match binding.kind {
                BindingKind::Var => DeclarationKind::Var,
                BindingKind::BlockFunctionVar => DeclarationKind::BlockFunction,
                BindingKind::Function if !self.declares_functions_when_linked() => DeclarationKind::Function,
                BindingKind::Let if !is_eval => DeclarationKind::Let,
                BindingKind::Const if !is_eval => DeclarationKind::Const,
                _ => continue,
            };
            let name = self.string(binding.name);
            match self.var_home(binding.name) {
                VarHome::Global => self.declarations.push(Declaration { kind, name, function: None })?,
                VarHome::Object(storage) => {
                    let (mark, object) = (self.mark(), self.read(storage, None));
                    self.emit(op::DeclareEvalVar { object, name });
                    self.release(mark);
                }
                VarHome::Existing(_) | VarHome::Blocked => {}
            }
        }
        if !self.declarations.is_empty() && !self.declares_functions_when_linked() {
            self.emit(op::DeclareGlobals {});
        }
        Ok(())
    }

    /// Stores a function in the `var` that top-level code has declared for it, as a binding of `kind`.
    pub(super) fn store_top_level_var(&mut self, name: Name, src: Reg, kind: BindingKind) {
        let constant = self.string(name);
        match self.var_home(name) {
            VarHome::Global if kind == BindingKind::Function => {
                self.emit(op::InitGlobalFunction { name: constant, src })
            }
            VarHome::Global => self.emit(op::SetGlobalBlockFunction { name: constant, src }),
            VarHome::Existing(storage) => self.write(storage, src),
            VarHome::Object(storage) => {
                let object = self.read(storage, None);
                self.set_property(object, name, src);
            }
            VarHome::Blocked => {}
        }
    }

    fn list_imports_and_exports(&mut self) -> Compiled {
        use syntax::ModuleEntryKind as Parsed;
        for entry in self.imports_and_exports {
            let kind = match entry.kind {
                Parsed::Request => ModuleEntryKind::Request,
                Parsed::Attribute => ModuleEntryKind::Attribute,
                Parsed::Import => ModuleEntryKind::Import,
                Parsed::ImportNamespace => ModuleEntryKind::ImportNamespace,
                Parsed::ExportLocal => ModuleEntryKind::ExportLocal,
                Parsed::ExportIndirect => ModuleEntryKind::ExportIndirect,
                Parsed::ExportNamespace => ModuleEntryKind::ExportNamespace,
                Parsed::ExportStar => ModuleEntryKind::ExportStar,
            };
            let request = if kind == ModuleEntryKind::ExportLocal { 0 } else { entry.request };
            let [name, alias] =
                [entry.name, entry.alias].map(|name| name.map_or(ConstantId(0), |name| self.string(name)));
            self.module_entries.push(ModuleEntry { kind, request, name, alias })?;
        }
        Ok(())
    }
}
