//! Statements and declarations, other than loops, `switch` and `try`.

use ferrite_js_syntax::ast::{DeclarationKind, List, Node, NodeId};
use ferrite_js_syntax::{BindingKind, Name, Scope, Usage};

use super::assembler::Label;
use super::closures::Naming;
use super::patterns::Binds;
use super::scopes::{ScopeRole, State, VariableKind};
use super::unwinding::{Control, Exit};
use super::{Compiled, Compiler, Landmark};
use crate::{MethodKind, Reg, opcodes as op};

impl Compiler<'_, '_, '_> {
    /// A statement that may not run, or not to its end, so that later code cannot rely on what it assigns.
    pub(super) fn substatement(&mut self, node: NodeId) -> Compiled {
        let assumptions = self.scopes.assumption_count();
        self.statement(node)?;
        self.scopes.forget_assumptions(assumptions);
        Ok(())
    }

    pub(super) fn statements(&mut self, list: List) -> Compiled {
        self.ast.list(list).iter().try_for_each(|&statement| self.statement(statement))
    }

    pub(super) fn statement(&mut self, node: NodeId) -> Compiled {
        self.descend()?;
        self.note(Landmark::Statement(node));
        let mark = self.mark();
        match self.ast.node(node) {
            // It releases its own registers, as those of a `using` stay allocated.
            Node::Declaration { kind, declarators } => return self.declaration(kind, declarators),
            Node::Debugger if cfg!(feature = "debug") => {
                self.at(node);
                self.emit(op::Debugger {});
            }
            Node::Empty | Node::Debugger => {}
            Node::Block { scope, body } => self.block(scope, body)?,
            Node::If { .. } => self.if_statement(node)?,
            Node::While { test, body } => self.conditional_loop(Some(test), None, body, None)?,
            Node::DoWhile { body, test } => self.do_while(body, test)?,
            Node::For { scope, head, body } => self.for_statement(scope, head, body)?,
            Node::ForEach { kind, scope, head, body } => self.for_each(kind, scope, head, body)?,
            Node::Switch { discriminant, cases } => self.switch(discriminant, cases)?,
            Node::Try { block, handler, finalizer } => self.try_statement(block, handler, finalizer)?,
            Node::Labelled { label, body } => self.labelled(label, body)?,
            Node::With { scope, object, body } => self.with_statement(scope, object, body)?,
            _ => self.simple_statement(node)?,
        }
        self.release(mark);
        Ok(())
    }

    /// A statement that holds no other.
    #[inline(never)]
    fn simple_statement(&mut self, node: NodeId) -> Compiled {
        match self.ast.node(node) {
            Node::Break(label) => self.exit(self.jump_target(label, false)),
            Node::Continue(label) => self.exit(self.jump_target(label, true)),
            Node::Return(None) => self.exit(Exit::Return(None)),
            Node::Return(Some(value)) => self.return_value(value),
            Node::Throw(value) => {
                let src = self.value(value)?;
                self.at(node);
                self.emit(op::Throw { src, is_rethrow: false });
                Ok(())
            }
            Node::Definition { name, value } => self.define(name, Some(value)),
            Node::FunctionDeclaration { binding, .. } => {
                let binding = self.bindings.get(binding);
                if binding.usage.contains(Usage::COPIED_TO_VAR) {
                    self.copy_block_function(binding.name);
                }
                Ok(())
            }
            _ => match self.completion {
                Some(completion) => self.value_into(node, completion),
                None => self.expression_statement(node),
            },
        }
    }

    /// Evaluates an expression that always runs to its end before the code that follows.
    pub(super) fn expression_statement(&mut self, node: NodeId) -> Compiled {
        self.effect(node)?;
        match self.ast.node(node) {
            Node::Assign { target, .. } => self.note_assigned(target),
            Node::SuperCall(_) if let Some(this) = self.scopes.find(Name::THIS) => {
                self.note_initialized(this)
            }
            _ => Ok(()),
        }
    }

    pub(super) fn note_assigned(&mut self, target: NodeId) -> Compiled {
        match self.ast.node(target) {
            Node::Identifier(name)
                if self.assignable_register(name).is_some()
                    && let Some(index) = self.scopes.find(name) =>
            {
                self.note_initialized(index)
            }
            _ => Ok(()),
        }
    }

    fn return_value(&mut self, mut value: NodeId) -> Compiled {
        let mark = self.mark();
        // Returning from each arm saves a move and a jump.
        while let Node::Conditional { test, consequent, alternate } = self.ast.node(value) {
            let otherwise = self.label();
            self.descend()?;
            self.branch(test, false, otherwise)?;
            self.return_value(consequent)?;
            self.bind(otherwise);
            value = alternate;
        }
        let src = self.value(value)?;
        let src = self.await_if_async_generator(src);
        self.exit(Exit::Return(Some(src)))?;
        self.release(mark);
        Ok(())
    }

    /// A statement that holds others has the completion value undefined, unless one of them gives it one.
    pub(super) fn reset_completion(&mut self) {
        if let Some(dst) = self.completion {
            self.emit(op::LoadUndefined { dst });
        }
    }

    #[inline(never)]
    fn block(&mut self, scope: Scope, body: List) -> Compiled {
        let assumptions = self.scopes.assumption_count();
        self.enter_scope(scope, ScopeRole::Block)?;
        self.hoist_functions(body)?;
        self.statements(body)?;
        self.scopes.forget_assumptions(assumptions);
        self.leave_scope()
    }

    /// Creates the functions that a list of statements declares.
    #[inline(never)]
    pub(super) fn hoist_functions(&mut self, list: List) -> Compiled {
        for &(mut statement) in self.ast.list(list) {
            while let Node::Labelled { body, .. } = self.ast.node(statement) {
                statement = body;
            }
            let Node::FunctionDeclaration { function, binding } = self.ast.node(statement) else { continue };
            self.descend()?;
            let (mark, binding) = (self.mark(), self.bindings.get(binding));
            let is_local = self.scopes.is_declared_here(binding.name);
            if !is_local && self.declares_functions_when_linked() {
                self.declare_linked_function(function, binding.name)?;
                continue;
            }
            let dst = self.destination(self.local_register(binding.name).filter(|_| is_local));
            self.closure(function, Naming::Static(binding.name), MethodKind::Method, dst)?;
            if is_local {
                self.initialize(binding.name, dst)?;
            } else {
                self.store_top_level_var(binding.name, dst, BindingKind::Function);
            }
            self.release(mark);
        }
        Ok(())
    }

    /// Annex B: evaluating the declaration of a function in a block assigns it to the `var` of its name.
    #[inline(never)]
    fn copy_block_function(&mut self, name: Name) {
        let src = self.load_synthetic(name, None);
        let locals = &self.scopes.locals;
        let same_name =
            core::iter::successors(self.scopes.find(name), |&at| locals[at].shadowed.map(|at| at as usize));
        match same_name.map(|at| locals[at].variable).find(|variable| variable.kind == VariableKind::Var) {
            Some(variable) => self.write(variable.storage, src),
            None => self.store_top_level_var(name, src, BindingKind::BlockFunctionVar),
        }
    }

    /// An `if` and its `else if`s, without recursion.
    #[inline(never)]
    fn if_statement(&mut self, first: NodeId) -> Compiled {
        let (end, mut rest) = (self.label(), Some(first));
        self.reset_completion();
        while let Some(node) = rest
            && let Node::If { test, consequent, alternate } = self.ast.node(node)
        {
            self.note(Landmark::Statement(node));
            rest = alternate;
            if let Some(label) = self.as_plain_jump(consequent) {
                self.branch(test, true, label)?;
                continue;
            }
            let otherwise = if alternate.is_some() { self.label() } else { end };
            self.branch(test, false, otherwise)?;
            self.substatement(consequent)?;
            if alternate.is_some() {
                self.jump(end);
                self.bind(otherwise);
            }
        }
        if let Some(alternate) = rest {
            self.substatement(alternate)?;
        }
        self.bind(end);
        Ok(())
    }

    /// The label that a statement jumps to, if it does nothing else.
    #[inline(never)]
    fn as_plain_jump(&self, mut node: NodeId) -> Option<Label> {
        if let Node::Block { body, .. } = self.ast.node(node)
            && let &[only] = self.ast.list(body)
        {
            node = only;
        }
        match self.ast.node(node) {
            Node::Break(label) => self.direct_label(self.jump_target(label, false)),
            Node::Continue(label) => self.direct_label(self.jump_target(label, true)),
            _ => None,
        }
    }

    #[inline(never)]
    fn labelled(&mut self, name: Name, body: NodeId) -> Compiled {
        let end = self.label();
        self.controls.push(Control::Label { name, end })?;
        self.substatement(body)?;
        self.controls.pop();
        self.bind(end);
        Ok(())
    }

    #[inline(never)]
    fn with_statement(&mut self, scope: Scope, object: NodeId, body: NodeId) -> Compiled {
        let (src, dst) = (self.value(object)?, self.temporary());
        self.at(object);
        self.emit(op::ToObject { src, dst });
        self.reset_completion();
        let outside = self.surroundings;
        self.begin_scope()?;
        self.declare_arrival(Name::WITH_OBJECT, dst)?;
        self.place_bindings(scope, ScopeRole::Block)?;
        self.substatement(body)?;
        self.surroundings = outside;
        self.leave_scope()
    }

    #[inline(never)]
    pub(super) fn declaration(&mut self, kind: DeclarationKind, declarators: List) -> Compiled {
        self.ast.list(declarators).iter().try_for_each(|&declarator| self.declarator(kind, declarator))
    }

    #[inline(never)]
    pub(super) fn declarator(&mut self, kind: DeclarationKind, declarator: NodeId) -> Compiled {
        let Node::Declarator { target, initializer } = self.ast.node(declarator) else { return Ok(()) };
        self.note(Landmark::Statement(declarator));
        let mark = self.mark();
        match (kind, self.ast.node(target), initializer) {
            (DeclarationKind::Var, _, Some(value)) => {
                self.assignment(target, value, None)?;
                self.note_assigned(target)?;
            }
            (DeclarationKind::Using | DeclarationKind::AwaitUsing, Node::Identifier(name), Some(value)) => {
                let src = self.named(value, Naming::Static(name), None)?;
                self.at(target);
                self.add_resource(src, kind == DeclarationKind::AwaitUsing)?;
                return self.initialize(name, src);
            }
            (DeclarationKind::Var, ..) => {}
            (_, Node::Identifier(name), _) => self.define(name, initializer)?,
            (_, _, Some(value)) => {
                let src = self.stable_value(value)?;
                self.at_subject(value, value);
                self.destructure(target, src, Binds::Declaration)?;
            }
            (_, _, None) => unreachable!("the parser requires a pattern to have an initialiser"),
        }
        self.release(mark);
        Ok(())
    }

    /// The register of a lexical variable that nothing can read until it has been initialised.
    pub(super) fn unobservable_register(&self, name: Name) -> Option<Reg> {
        let local = self.scopes.locals[self.scopes.find(name)?];
        self.local_register(name).filter(|_| local.variable.state == State::Uninitialized)
    }

    /// Initialises the lexical variable `name` with `value`, or with undefined.
    fn define(&mut self, name: Name, value: Option<NodeId>) -> Compiled {
        let dst = self.unobservable_register(name);
        let outer = core::mem::replace(&mut self.unobserved, dst);
        let naming = Naming::Static(if name == Name::DEFAULT_EXPORT { Name::DEFAULT } else { name });
        let src = match value {
            Some(value) => self.named(value, naming, dst)?,
            None => self.load_undefined(dst),
        };
        self.unobserved = outer;
        self.initialize(name, src)
    }
}
