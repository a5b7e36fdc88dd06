//! A function's entry and exits: the specification's FunctionDeclarationInstantiation, and returning.

use ferrite_js_syntax::ast::{self, DeclarationKind, FunctionKind, Node, NodeId};
use ferrite_js_syntax::{Binding, BindingKind, Name, Scope, Usage};

use super::patterns::Binds;
use super::scopes::{ScopeRole, State, Storage, VariableKind};
use super::unwinding::{Control, Exit};
use super::{Compiled, Compiler, Fault, Landmark};
use crate::{FunctionFlags, Reg, ThrownError, opcodes as op};

/// How a function comes by its arguments object.
#[derive(Clone, Copy, PartialEq, Eq)]
enum ArgumentsObject {
    Unused,
    /// Made only when something needs more than the actual arguments.
    Lazy,
    Unmapped,
    Mapped,
}

impl Compiler<'_, '_, '_> {
    pub(super) fn function(&mut self, kind: FunctionKind) -> Compiled {
        self.kind = Some(kind);
        let is_default_constructor = self.root.flags.contains(ast::FunctionFlags::DEFAULT_CONSTRUCTOR);
        if kind == FunctionKind::DerivedConstructor && is_default_constructor {
            self.forward_to_super();
            return Ok(());
        }
        let (parameters, rest) = match self.ast.list(self.root.parameters) {
            &[ref others @ .., last] if matches!(self.ast.node(last), Node::Spread(_)) => {
                (others, Some(last))
            }
            all => (all, None),
        };
        self.header.parameter_count =
            u16::try_from(parameters.len()).map_err(|_| self.code.fail(Fault::TooLarge))?;
        self.temporaries(self.header.parameter_count);
        self.code.status()?;
        if kind == FunctionKind::DerivedConstructor {
            self.constructor_exit = Some((self.label(), self.temporary()));
        }
        let mut guarded_start = self.begin_coroutine();
        self.bind_parameters(parameters, rest)?;
        if let Some(scope) = self.root.body_scope {
            self.enter_body_scope(scope)?;
        }
        if let Some(coroutine) = self.coroutine.filter(|_| self.has(FunctionFlags::GENERATOR)) {
            self.emit(op::StartGenerator { coroutine });
            guarded_start = self.code.pc();
        }

        if matches!(kind, FunctionKind::InstanceInitializer | FunctionKind::StaticInitializer) {
            self.initializer_body(self.root.body)?;
        } else {
            self.hoist_functions(self.root.body)?;
            self.ast.list(self.root.body).iter().try_for_each(|&node| self.outermost_statement(node))?;
        }
        self.note(Landmark::End);
        self.end_body(None, guarded_start)?;
        self.check_constructor_result();
        Ok(())
    }

    /// Such a statement runs once, and before all that follows it.
    fn outermost_statement(&mut self, node: NodeId) -> Compiled {
        let Node::Declaration { kind, declarators } = self.ast.node(node) else {
            return self.statement(node);
        };
        for &declarator in self.ast.list(declarators) {
            if matches!(kind, DeclarationKind::Using | DeclarationKind::AwaitUsing)
                || self.alias_arguments(declarator).is_none()
            {
                self.declarator(kind, declarator)?;
            }
        }
        Ok(())
    }

    /// After `var args = arguments`, a variable that never changes is one more name for an object that need not exist.
    fn alias_arguments(&mut self, declarator: NodeId) -> Option<()> {
        let Node::Declarator { target, initializer } = self.ast.node(declarator) else { return None };
        let Node::Identifier(name) = self.ast.node(target) else { return None };
        self.lazy_arguments_at(initializer?)?;
        self.root_binding(|binding| binding.name == name && binding.usage.is_empty())?;
        let index = self.scopes.find(name).filter(|_| self.root.body_scope.is_none())?;
        self.scopes.locals[index].variable = self.resolve(Name::ARGUMENTS);
        Some(())
    }

    /// Allocates a coroutine's register. Returns where the code of an async function starts.
    pub(super) fn begin_coroutine(&mut self) -> u32 {
        if self.has(FunctionFlags::GENERATOR) {
            self.coroutine = Some(self.temporary());
        } else if self.has(FunctionFlags::ASYNC) {
            self.coroutine = Some(self.load_undefined(None));
        }
        self.code.pc()
    }

    /// Returns `result` from the end of the body. A coroutine also catches all from `guarded_start` on.
    pub(super) fn end_body(&mut self, result: Option<Reg>, guarded_start: u32) -> Compiled {
        // Resources may be disposed of on a path that has skipped some of the body.
        if self.controls.iter().any(|control| matches!(control, Control::Resource(_))) {
            self.scopes.forget_assumptions(0);
        }
        self.leave_controls(0)?;
        self.exit(Exit::Return(result))?;
        if let Some(coroutine) = self.coroutine {
            let (end, src) = (self.code.pc(), self.temporary());
            self.code.handler(guarded_start, end, src);
            self.emit(op::FinishCoroutine { coroutine, src, threw: true });
        }
        Ok(())
    }

    /// The last step of a return, once nothing is left to clean up.
    pub(super) fn leave_function(&mut self, src: Option<Reg>) {
        let mark = self.mark();
        match (self.coroutine, self.constructor_exit, src) {
            (Some(coroutine), ..) => {
                let src = src.unwrap_or_else(|| self.load_undefined(None));
                self.emit(op::FinishCoroutine { coroutine, src, threw: false });
            }
            (_, Some(_), None) if self.resolve(Name::THIS).state == State::Initialized => self.return_this(),
            // The checks can throw, and no handler of the constructor may see that.
            (_, Some((exit, result)), _) => {
                match src {
                    Some(src) => self.copy(src, result),
                    None => self.emit(op::LoadUndefined { dst: result }),
                }
                self.jump(exit);
            }
            (_, _, Some(src)) => self.emit(op::Return { src }),
            (_, _, None) => self.emit(op::ReturnUndefined {}),
        }
        self.release(mark);
    }

    fn return_this(&mut self) {
        let this = self.resolve(Name::THIS);
        let src = match this.state {
            State::Unknown | State::Uninitialized => self.read_checked(Name::EMPTY, this, None),
            _ => self.load_synthetic(Name::THIS, None),
        };
        self.emit(op::Return { src });
    }

    fn check_constructor_result(&mut self) {
        let Some((exit, src)) = self.constructor_exit else { return };
        let (is_object, is_undefined) = (self.label(), self.label());
        self.scopes.forget_assumptions(0);
        self.bind(exit);
        self.emit(op::JumpUndefined { src, expect: true, target: is_undefined.target() });
        self.emit(op::JumpObject { src, expect: true, target: is_object.target() });
        let message = "a derived constructor can only return an object or undefined";
        self.throw_error(ThrownError::CallersType, message, Name::EMPTY, "");
        self.bind(is_object);
        self.emit(op::Return { src });
        self.bind(is_undefined);
        self.return_this();
    }

    fn root_binding(&self, wanted: impl Fn(Binding) -> bool) -> Option<Binding> {
        self.bindings.of(self.root.scope).map(|id| self.bindings.get(id)).find(|&binding| wanted(binding))
    }

    fn choose_arguments_object(&self, aliases_parameters: bool) -> ArgumentsObject {
        let Some(binding) = self.root_binding(|binding| binding.kind == BindingKind::Arguments) else {
            return ArgumentsObject::Unused;
        };
        // A `var arguments` in a body with a scope of its own starts as a copy of the object.
        let is_copied = self.root.body_scope.is_some_and(|body| {
            self.bindings.of(body).any(|id| self.bindings.get(id).name == Name::ARGUMENTS)
        });
        let may_be_lazy = binding.usage.is_empty() && self.coroutine.is_none() && !is_copied;
        let is_assigned = |binding: Binding| {
            binding.kind == BindingKind::Parameter && binding.usage.contains(Usage::ASSIGNED)
        };
        // The aliasing cannot be seen if neither the parameters nor the object ever change.
        let may_show_aliasing =
            !may_be_lazy || self.root.arguments_escape || self.root_binding(is_assigned).is_some();
        if aliases_parameters && may_show_aliasing {
            ArgumentsObject::Mapped
        } else if may_be_lazy {
            ArgumentsObject::Lazy
        } else {
            ArgumentsObject::Unmapped
        }
    }

    /// Opens the function's scope, and gives `this`, `arguments` and the parameters their values.
    #[inline(never)]
    fn bind_parameters(&mut self, parameters: &[NodeId], rest: Option<NodeId>) -> Compiled {
        let registers = (Reg::FIRST_PARAMETER.0..).map(Reg);
        let is_name = |&parameter: &NodeId| matches!(self.ast.node(parameter), Node::Identifier(_));
        let is_sloppy_and_simple = !self.is_strict && rest.is_none() && parameters.iter().all(is_name);
        let arguments = self.choose_arguments_object(is_sloppy_and_simple && !parameters.is_empty());
        self.header
            .flags
            .set(FunctionFlags::VARIADIC, arguments != ArgumentsObject::Unused || rest.is_some());
        self.header.flags.set(FunctionFlags::SLOPPY_ARGUMENTS, is_sloppy_and_simple);

        if !self.is_strict && self.root_binding(|binding| binding.name == Name::THIS).is_some() {
            self.emit(op::CoerceThis { this: Reg::THIS });
        }
        self.begin_scope()?;
        for (&parameter, register) in parameters.iter().zip(registers.clone()) {
            let target =
                if let Node::Assign { target, .. } = self.ast.node(parameter) { target } else { parameter };
            if let Node::Identifier(name) = self.ast.node(target) {
                self.declare_arrival(name, register)?;
            }
        }
        let mapped_parameters =
            if arguments == ArgumentsObject::Mapped { self.header.parameter_count } else { 0 };
        self.place_bindings(self.root.scope, ScopeRole::Outermost { mapped_parameters })?;
        let mark = self.mark();
        if self.scopes.find(Name::NEW_TARGET).is_some() {
            let dst = self.destination(self.local_register(Name::NEW_TARGET));
            self.emit(op::LoadNewTarget { dst });
            self.initialize(Name::NEW_TARGET, dst)?;
        }
        self.create_arguments(arguments, parameters)?;
        self.release(mark);
        if self.kind == Some(FunctionKind::BaseConstructor) {
            self.initialize_fields(Reg::THIS);
        }

        for (&parameter, register) in parameters.iter().zip(registers) {
            if self.root.body_scope.is_some() || self.is_pattern(parameter) {
                self.descend()?;
                self.bind_target(parameter, register, Binds::Declaration)?;
            }
        }
        if let Some(rest) = rest {
            let dst = self.temporary();
            self.emit(op::CreateRest { dst });
            self.bind_target(rest, dst, Binds::Declaration)?;
        }
        self.release(mark);
        Ok(())
    }

    fn create_arguments(&mut self, arguments: ArgumentsObject, parameters: &[NodeId]) -> Compiled {
        if arguments == ArgumentsObject::Unused {
            return Ok(());
        }
        let register = self.local_register(Name::ARGUMENTS);
        let dst = self.destination(register);
        if let (ArgumentsObject::Mapped, Some(env)) = (arguments, self.scopes.own_environment()) {
            // Of several parameters with one name only the last is a variable, but each has its slot.
            for slot in 0..parameters.len() as u32 {
                if let Storage::Register(src) = self.scopes.locals[slot as usize].variable.storage {
                    self.emit(op::SetEnv { env, slot, src });
                }
            }
            self.emit(op::CreateMappedArguments { env, dst });
        } else {
            self.emit(op::LoadEmpty { dst });
            self.lazy_arguments = register.filter(|_| arguments == ArgumentsObject::Lazy);
            if self.lazy_arguments.is_none() {
                self.emit(op::CreateArguments { arguments: dst });
            }
        }
        self.initialize(Name::ARGUMENTS, dst)
    }

    /// A `var` of the body that has a parameter's name starts with that parameter's value.
    fn enter_body_scope(&mut self, scope: Scope) -> Compiled {
        let first = self.scopes.locals.len();
        self.enter_scope(scope, ScopeRole::Block)?;
        for index in first..self.scopes.locals.len() {
            let local = self.scopes.locals[index];
            if let Some(parameter) = local.shadowed.map(|at| self.scopes.locals[at as usize].variable)
                && local.variable.kind == VariableKind::Var
                && parameter.kind != VariableKind::OwnName
            {
                let (mark, src) = (self.mark(), self.read(parameter.storage, None));
                self.write(local.variable.storage, src);
                self.release(mark);
            }
        }
        Ok(())
    }
}
