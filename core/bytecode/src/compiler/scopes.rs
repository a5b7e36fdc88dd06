//! The scopes that are open at the point being compiled, and where their variables live.
//!
//! Control cannot pass a lexical declaration backwards without leaving its scope, nor skip one except in
//! a `switch`. So within its own function a variable's dead zone is known exactly, and needs no checks.

use ferrite_js_arena::{JobAllocator, JobVec, Stop};
use ferrite_js_syntax::ast::FunctionKind;
use ferrite_js_syntax::{Binding, BindingKind, Name, PrivateKind, Scope, Usage};

use super::recorded::{Recorder, Surroundings, Table, View};
use super::unwinding::Control;
use super::{Compiled, Compiler, Landmark, Mark};
use crate::operand::byte_enum;
use crate::{Goal, Reg, ScopeId, opcodes as op};

/// A scope whose variables would take the frame past this many registers keeps them in an environment.
const MAX_VARIABLE_REGISTERS: usize = 16_384;

byte_enum! {
    VariableKind {
        /// A `var`, a parameter or a top-level function: what an eval may declare again.
        Var,
        Let,
        Const,
        /// Lexical, but initialised on entry to its scope.
        Hoisted,
        CatchParameter,
        /// The name of a function expression.
        OwnName,
        /// The `this` of a derived constructor, which is empty until `super()`.
        DerivedThis,
        Synthetic,
        /// Holds the private name.
        PrivateField,
        /// Each of these holds its class's brand. The method or getter, and the setter, follow it.
        PrivateMethod,
        PrivateGetter,
        PrivateSetter,
        PrivateGetterAndSetter,
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Storage {
    Register(Reg),
    /// `copy` is a register with the same value, which never changes.
    Slot {
        env: Reg,
        slot: u32,
        copy: Option<Reg>,
    },
    Outer {
        hops: u32,
        slot: u32,
        /// It is never assigned to once it has been initialised.
        is_fixed: bool,
    },
    Global,
    /// The variable is always undefined.
    Undefined,
}

impl Storage {
    /// The slot `count` after this one.
    pub(super) fn plus(self, count: u32) -> Self {
        match self {
            Self::Slot { env, slot, .. } => Self::Slot { env, slot: slot + count, copy: None },
            Self::Outer { hops, slot, is_fixed } => Self::Outer { hops, slot: slot + count, is_fixed },
            other => other,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum State {
    Initialized,
    /// Certainly in its dead zone.
    Uninitialized,
    /// Empty if it is in its dead zone.
    Unknown,
    /// A `var` whose register may not have been written. Reading it makes the unit clear it on entry.
    Unassigned,
}

#[derive(Clone, Copy)]
pub(super) struct Variable {
    pub kind: VariableKind,
    pub storage: Storage,
    pub state: State,
}

/// A variable of an open scope.
#[derive(Clone, Copy)]
pub(super) struct Local {
    pub name: Name,
    pub variable: Variable,
    /// Whether it can change once it has been initialised.
    pub may_change: bool,
    /// Whether inner functions can take it for a constant once it is initialised.
    is_fixed: bool,
    /// The index of its scope.
    pub scope: u32,
    pub shadowed: Option<u32>,
}

/// Where a name can be found if it is a property of an object, and not a variable.
#[derive(Clone, Copy)]
pub(super) struct BindingObject {
    pub storage: Storage,
    pub is_with: bool,
}

pub(super) struct OpenScope {
    pub object: Option<BindingObject>,
    pub env: Option<Reg>,
    locals_start: u32,
    controls_start: u32,
    registers: Mark,
    variables_end: Reg,
    initialized_slots: u32,
    table: Option<Table>,
    /// What closures made now would see, if that has been recorded.
    view: Option<ScopeId>,
}

pub(super) struct Scopes<'a> {
    pub open: JobVec<'a, OpenScope>,
    pub locals: JobVec<'a, Local>,
    /// For each name, one more than the index of its innermost local, or zero.
    innermost: JobVec<'a, u32>,
    /// Locals known to be initialised only because of code that is not always run, and their states before.
    assumptions: JobVec<'a, (u32, State)>,
    pub read_before_assignment: JobVec<'a, Reg>,
    pub recorder: Recorder<'a>,
}

impl<'a> Scopes<'a> {
    pub(super) fn new(allocator: JobAllocator<'a>) -> Self {
        Self {
            open: JobVec::new(allocator),
            locals: JobVec::new(allocator),
            innermost: JobVec::new(allocator),
            assumptions: JobVec::new(allocator),
            read_before_assignment: JobVec::new(allocator),
            recorder: Recorder::new(allocator),
        }
    }

    pub(super) fn reserve_names(&mut self, count: usize) -> Result<(), Stop> {
        self.innermost.reserve(count - (Name::THIS.index() - Name::THIS.variable_index()))
    }

    pub(super) fn depth(&self) -> usize {
        self.open.len()
    }

    fn current(&mut self) -> &mut OpenScope {
        self.open.last_mut().expect("a unit's outermost scope is open throughout")
    }

    pub(super) fn find(&self, name: Name) -> Option<usize> {
        (*self.innermost.get(name.variable_index())? as usize).checked_sub(1)
    }

    fn find_here(&self, name: Name) -> Option<usize> {
        self.find(name).filter(|&index| self.locals[index].scope as usize == self.depth() - 1)
    }

    pub(super) fn is_declared_here(&self, name: Name) -> bool {
        self.find_here(name).is_some()
    }

    /// The environment of the current scope, if it has one.
    pub(super) fn own_environment(&self) -> Option<Reg> {
        self.open.last()?.env
    }

    /// Where the current scope's own entries start in the compiler's stack of controls.
    pub(super) fn controls_start(&self) -> usize {
        self.open.last().map_or(0, |scope| scope.controls_start as usize)
    }

    /// Registers below this may be variables.
    pub(super) fn variables_end(&self) -> Reg {
        self.open.last().map_or(Reg::FIRST_PARAMETER, |scope| scope.variables_end)
    }

    pub(super) fn assumption_count(&self) -> usize {
        self.assumptions.len()
    }

    /// Forgets the initialisations since there were `count` assumptions, as their code may not have run.
    pub(super) fn forget_assumptions(&mut self, count: usize) {
        for &(index, state) in self.assumptions.get(count..).unwrap_or_default() {
            self.locals[index as usize].variable.state = state;
        }
        self.assumptions.truncate(count);
    }
}

/// What declares a scope, as far as that decides where its variables go.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum ScopeRole {
    Block,
    Switch,
    /// Around the source of a `for`-`in` or `for`-`of` that makes no closure: the variables need no storage.
    DeadZone,
    /// The outermost scope of a unit. `mapped_parameters` of its slots belong to `arguments`.
    Outermost {
        mapped_parameters: u16,
    },
}

impl Compiler<'_, '_, '_> {
    /// Opens a scope with no variables yet.
    pub(super) fn begin_scope(&mut self) -> Compiled {
        let scope = OpenScope {
            object: None,
            env: None,
            locals_start: self.scopes.locals.len() as u32,
            controls_start: self.controls.len() as u32,
            registers: self.mark(),
            variables_end: self.scopes.variables_end(),
            initialized_slots: 0,
            table: None,
            view: None,
        };
        Ok(self.scopes.open.push(scope)?)
    }

    pub(super) fn enter_scope(&mut self, scope: Scope, role: ScopeRole) -> Compiled {
        self.begin_scope()?;
        self.place_bindings(scope, role)
    }

    /// Adds a variable to the current scope.
    pub(super) fn declare(&mut self, name: Name, variable: Variable) -> Compiled<usize> {
        let scopes = &mut self.scopes;
        let shadowed = scopes.find(name).map(|index| index as u32);
        scopes.innermost.resize(scopes.innermost.len().max(name.variable_index() + 1), 0)?;
        scopes.locals.push(Local {
            name,
            variable,
            may_change: true,
            is_fixed: false,
            scope: scopes.depth() as u32 - 1,
            shadowed,
        })?;
        scopes.innermost[name.variable_index()] = scopes.locals.len() as u32;
        Ok(scopes.locals.len() - 1)
    }

    /// Says that the value for `name`, which the current scope binds, arrives in `register`.
    pub(super) fn declare_arrival(&mut self, name: Name, register: Reg) -> Compiled {
        let storage = Storage::Register(register);
        self.declare(name, Variable { kind: VariableKind::Var, storage, state: State::Initialized }).map(drop)
    }

    /// Whether a binding of the outermost scope is a variable of this unit.
    fn is_unit_variable(&self, binding: Binding) -> bool {
        match self.request.goal {
            Goal::Function(_) => binding.kind != BindingKind::HomeObject,
            Goal::Eval { .. } => self.is_strict || !binding.kind.is_var(),
            _ => binding.kind == BindingKind::Synthetic,
        }
    }

    fn variable_kind(&self, binding: Binding) -> VariableKind {
        let has_parameter_expressions = self.root.body_scope.is_some();
        match binding.kind {
            BindingKind::Parameter if has_parameter_expressions => VariableKind::Let,
            BindingKind::Arguments if has_parameter_expressions => VariableKind::Hoisted,
            BindingKind::Var
            | BindingKind::BlockFunctionVar
            | BindingKind::Function
            | BindingKind::Parameter
            | BindingKind::Arguments => VariableKind::Var,
            BindingKind::Let => VariableKind::Let,
            BindingKind::Const | BindingKind::Import => VariableKind::Const,
            BindingKind::SloppyBlockFunction | BindingKind::LexicalFunction => VariableKind::Hoisted,
            BindingKind::CatchParameter => VariableKind::CatchParameter,
            BindingKind::OwnName => VariableKind::OwnName,
            _ if binding.name == Name::THIS && self.kind == Some(FunctionKind::DerivedConstructor) => {
                VariableKind::DerivedThis
            }
            BindingKind::Synthetic | BindingKind::HomeObject => VariableKind::Synthetic,
            BindingKind::Private { kind, .. } => match kind {
                PrivateKind::Field => VariableKind::PrivateField,
                PrivateKind::Method => VariableKind::PrivateMethod,
                PrivateKind::Getter => VariableKind::PrivateGetter,
                PrivateKind::Setter => VariableKind::PrivateSetter,
                PrivateKind::GetterAndSetter => VariableKind::PrivateGetterAndSetter,
            },
        }
    }

    /// Gives each binding of the current scope a register or a slot, and emits the scope's entry.
    #[inline(never)]
    pub(super) fn place_bindings(&mut self, scope: Scope, role: ScopeRole) -> Compiled {
        let bindings = self.bindings;
        let all = || bindings.of(scope).map(|id| bindings.get(id));
        let (is_outermost, mapped) = match role {
            ScopeRole::Outermost { mapped_parameters } => (true, u32::from(mapped_parameters)),
            _ => (false, 0),
        };
        let is_local = |this: &Self, binding| !is_outermost || this.is_unit_variable(binding);
        let count = all().filter(|&binding| is_local(self, binding)).count();
        if count == 0 {
            return Ok(());
        }
        let spills = self.next_register.index() + count > MAX_VARIABLE_REGISTERS;
        let needs_slot = |this: &Self, binding: Binding| {
            let is_module_this = matches!(this.request.goal, Goal::Module) && binding.name == Name::THIS;
            let is_stored = is_local(this, binding) && !is_module_this && role != ScopeRole::DeadZone;
            is_stored && (spills || binding.usage.contains(Usage::CAPTURED))
        };
        let starts_undefined =
            |binding: Binding| matches!(binding.kind, BindingKind::Var | BindingKind::BlockFunctionVar);
        let slot_count = |binding: Binding| match binding.kind {
            BindingKind::Parameter if mapped > 0 => 0,
            BindingKind::Private { kind: PrivateKind::Method | PrivateKind::Getter, .. } => 2,
            BindingKind::Private { kind: PrivateKind::Setter | PrivateKind::GetterAndSetter, .. } => 3,
            _ => 1,
        };

        let (mut var_count, mut size) = (mapped, mapped);
        for binding in all().filter(|&binding| needs_slot(self, binding)) {
            var_count += u32::from(starts_undefined(binding));
            size += slot_count(binding);
        }
        let env = if size > 0 { self.new_environment(size, var_count) } else { Reg::THIS };
        // Mapped arguments outlive the call, and a derived constructor reads `this` on its way out.
        if size > 0 && mapped == 0 && !(is_outermost && self.kind == Some(FunctionKind::DerivedConstructor)) {
            self.controls.push(Control::Environment(env))?;
        }

        let (mut next_var_slot, mut next_slot) = (mapped, var_count);
        for binding in all() {
            if !is_local(self, binding) {
                continue;
            }
            let next = if starts_undefined(binding) { &mut next_var_slot } else { &mut next_slot };
            let slot =
                needs_slot(self, binding).then(|| core::mem::replace(next, *next + slot_count(binding)));
            self.place_binding(binding, role, env, slot)?;
        }
        self.scopes.current().variables_end = self.next_register;
        Ok(())
    }

    fn place_binding(
        &mut self,
        binding: Binding,
        role: ScopeRole,
        env: Reg,
        mut slot: Option<u32>,
    ) -> Compiled {
        let (name, kind) = (binding.name, self.variable_kind(binding));
        let declared = self.scopes.find_here(name);
        let arrival = match declared.map(|index| self.scopes.locals[index].variable.storage) {
            Some(Storage::Register(register)) => Some(register),
            _ if name == Name::THIS => Some(Reg::THIS),
            _ if name == Name::ACTIVE_FUNCTION || kind == VariableKind::OwnName => Some(Reg::CALLEE),
            _ => None,
        };
        let mut may_change = binding.usage.contains(Usage::ASSIGNED) || binding.kind.is_var();
        may_change |= kind == VariableKind::DerivedThis;
        if let (ScopeRole::Outermost { mapped_parameters: 1.. }, BindingKind::Parameter) =
            (role, binding.kind)
        {
            slot = arrival.map(|register| u32::from(register.0 - Reg::FIRST_PARAMETER.0));
            may_change = true;
        }
        let storage = match slot {
            _ if name == Name::THIS && matches!(self.request.goal, Goal::Module) => Storage::Undefined,
            _ if role == ScopeRole::DeadZone => Storage::Undefined,
            Some(slot) => Storage::Slot { env, slot, copy: arrival.filter(|_| !may_change) },
            None => Storage::Register(arrival.unwrap_or_else(|| self.temporary())),
        };
        let mut state = match kind {
            VariableKind::Let | VariableKind::Const if role != ScopeRole::Switch => State::Uninitialized,
            VariableKind::Let | VariableKind::Const | VariableKind::DerivedThis => State::Unknown,
            _ => State::Initialized,
        };
        match (storage, arrival, binding.kind) {
            (Storage::Slot { env, slot, .. }, Some(src), _) if state == State::Initialized => {
                self.emit(op::SetEnv { env, slot, src });
            }
            (Storage::Register(dst), None, BindingKind::Var | BindingKind::BlockFunctionVar) => match role {
                ScopeRole::Outermost { .. } => state = State::Unassigned,
                _ => self.emit(op::LoadUndefined { dst }),
            },
            (Storage::Register(dst), None, _) if state == State::Unknown => self.emit(op::LoadEmpty { dst }),
            _ => {}
        }
        // A function is stored once, on entry to its scope, and `this` goes only from empty to an object.
        let is_fixed = !may_change
            || kind == VariableKind::DerivedThis
            || (binding.kind == BindingKind::Function && !binding.usage.contains(Usage::ASSIGNED));
        let variable = Variable { kind, storage, state };
        let index = declared.map_or_else(|| self.declare(name, variable), Ok)?;
        self.scopes.locals[index] = Local { variable, may_change, is_fixed, ..self.scopes.locals[index] };
        if name == Name::WITH_OBJECT || name == Name::EVAL_VARIABLES {
            self.scopes.current().object =
                Some(BindingObject { storage, is_with: name == Name::WITH_OBJECT });
            self.surroundings |= Surroundings::BINDING_OBJECTS;
        }
        if name == Name::EVAL_VARIABLES {
            let (mark, dst) = (self.mark(), self.temporary());
            self.emit(op::NewVariableObject { dst });
            self.write(storage, dst);
            self.release(mark);
        }
        Ok(())
    }

    /// Gives the current scope an environment.
    pub(super) fn new_environment(&mut self, size: u32, var_count: u32) -> Reg {
        let dst = self.temporary();
        let parent = self.environment(Some(dst));
        self.emit(op::NewEnv { parent, size, var_count, dst });
        self.scopes.current().env = Some(dst);
        dst
    }

    /// A register with the innermost environment, loaded into `spare` or a temporary if it is the callee's.
    pub(super) fn environment(&mut self, spare: Option<Reg>) -> Reg {
        self.scopes.open.iter().rev().find_map(|scope| scope.env).unwrap_or_else(|| {
            let dst = self.destination(spare);
            self.emit(op::LoadOuterEnv { dst });
            dst
        })
    }

    /// Emits the normal exit of the current scope, and closes it.
    pub(super) fn leave_scope(&mut self) -> Compiled {
        self.leave_controls(self.scopes.controls_start())?;
        let scopes = &mut self.scopes;
        let locals_start = scopes.current().locals_start;
        for local in scopes.locals[locals_start as usize..].iter().rev() {
            scopes.innermost[local.name.variable_index()] = local.shadowed.map_or(0, |index| index + 1);
        }
        scopes.locals.truncate(locals_start as usize);
        let registers = scopes.current().registers;
        scopes.open.pop();
        self.release(registers);
        self.note(Landmark::AfterScope);
        Ok(())
    }

    /// Notes that every path to the code that follows has given the local at `index` a value.
    pub(super) fn note_initialized(&mut self, index: usize) -> Compiled {
        let Local { variable, scope, .. } = self.scopes.locals[index];
        match (variable.state, variable.storage) {
            (State::Unknown | State::Unassigned, _) => {
                self.scopes.assumptions.push((index as u32, variable.state))?
            }
            (State::Uninitialized, Storage::Slot { slot, .. }) => {
                let scope = &mut self.scopes.open[scope as usize];
                (scope.initialized_slots, scope.view) = (slot + 1, None);
            }
            _ => {}
        }
        self.scopes.locals[index].variable.state = State::Initialized;
        Ok(())
    }

    /// Records the open scopes, for a function or an eval that closes over them as they are now.
    pub(super) fn record_scopes(&mut self) -> Compiled<ScopeId> {
        let mut parent = None;
        for index in 0..self.scopes.depth() {
            let table = self.scope_table(index)?;
            let scope = &mut self.scopes.open[index];
            if scope.view.is_none() && (table.count > 0 || index == 0) {
                let (has_environment, initialized_slots) = (scope.env.is_some(), scope.initialized_slots);
                let surroundings = self.surroundings.bits();
                let view = View { parent, table, has_environment, initialized_slots, surroundings };
                scope.view = Some(self.scopes.recorder.view(view)?);
            }
            parent = scope.view.or(parent);
        }
        Ok(parent.expect("the outermost scope always has a view"))
    }

    fn scope_table(&mut self, index: usize) -> Compiled<Table> {
        let scopes = &mut self.scopes;
        if let Some(table) = scopes.open[index].table {
            return Ok(table);
        }
        let mut captured = JobVec::new(self.job.allocator());
        let locals = scopes.locals[scopes.open[index].locals_start as usize..].iter();
        for local in locals.take_while(|local| local.scope as usize == index) {
            let slot = match local.variable.storage {
                Storage::Slot { slot, .. } => Some(slot),
                Storage::Undefined => None,
                _ => continue,
            };
            captured.push((self.names.text(local.name), slot, local.variable.kind, local.is_fixed))?;
        }
        Ok(*scopes.open[index].table.insert(scopes.recorder.table(&mut captured)?))
    }
}
