//! Reading and writing variables, including names that a `with` object or an eval may supply.

use ferrite_js_arena::JobVec;
use ferrite_js_syntax::Name;

use super::recorded::Surroundings;
use super::scopes::{BindingObject, State, Storage, Variable, VariableKind};
use super::{Compiled, Compiler, Fault};
use crate::{Reg, ThrownError, opcodes as op};

const GLOBAL: Variable =
    Variable { kind: VariableKind::Var, storage: Storage::Global, state: State::Initialized };

/// What reading a name that is not declared does.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum IfMissing {
    Throw,
    Undefined,
}

impl<'a> Compiler<'a, '_, '_> {
    /// The variable that `name` means, unless a binding object has it.
    pub(super) fn resolve(&self, name: Name) -> Variable {
        match self.scopes.find(name) {
            Some(index) => self.scopes.locals[index].variable,
            None => self.outer.find(self.names.text(name)).unwrap_or(GLOBAL),
        }
    }

    /// Whether `name` certainly means the global `undefined`.
    pub(super) fn is_undefined_name(&self, name: Name) -> bool {
        name == Name::UNDEFINED
            && !self.surroundings.intersects(Surroundings::BINDING_OBJECTS | Surroundings::UNDEFINED_REBOUND)
            && self.resolve(name).storage == Storage::Global
    }

    fn hops(&mut self, hops: u32) -> u16 {
        u16::try_from(hops).unwrap_or_else(|_| {
            self.code.fail(Fault::TooLarge);
            0
        })
    }

    /// Reads a variable that is not global, whatever it holds.
    pub(super) fn read(&mut self, storage: Storage, dst: Option<Reg>) -> Reg {
        if let Storage::Register(register) | Storage::Slot { copy: Some(register), .. } = storage {
            return self.deliver(register, dst);
        }
        let dst = self.destination(dst);
        match storage {
            Storage::Slot { env, slot, .. } => self.emit(op::GetEnv { env, slot, dst }),
            Storage::Outer { hops, slot, is_fixed } => {
                let hops = self.hops(hops);
                self.emit(op::GetOuter { hops, slot, is_fixed, dst });
            }
            _ => self.emit(op::LoadUndefined { dst }),
        }
        dst
    }

    /// Writes a variable that is not global, with no checks.
    pub(super) fn write(&mut self, storage: Storage, src: Reg) {
        match storage {
            Storage::Register(dst) => self.copy(src, dst),
            Storage::Slot { env, slot, .. } => self.emit(op::SetEnv { env, slot, src }),
            Storage::Outer { hops, slot, .. } => {
                let hops = self.hops(hops);
                self.emit(op::SetOuter { hops, slot, src });
            }
            Storage::Global | Storage::Undefined => {}
        }
    }

    /// Reads a variable that may be in its dead zone.
    pub(super) fn read_checked(&mut self, name: Name, variable: Variable, dst: Option<Reg>) -> Reg {
        let name = self.string(name);
        if let (Storage::Register(src), State::Unknown) = (variable.storage, variable.state) {
            self.emit(op::CheckInitialized { src, name });
            return self.deliver(src, dst);
        }
        let dst = self.destination(dst);
        match (variable.storage, variable.state) {
            (Storage::Slot { env, slot, .. }, State::Unknown) => {
                self.emit(op::GetEnvChecked { env, slot, name, dst })
            }
            (Storage::Outer { hops, slot, is_fixed }, _) => {
                let hops = self.hops(hops);
                self.emit(op::GetOuterChecked { hops, slot, is_fixed, name, dst });
            }
            _ => {
                let (mark, src) = (self.mark(), self.temporary());
                self.emit(op::LoadEmpty { dst: src });
                self.emit(op::CheckInitialized { src, name });
                self.emit(op::LoadUndefined { dst });
                self.release(mark);
            }
        }
        dst
    }

    /// Reads the variable `name`, ignoring binding objects.
    pub(super) fn load_variable(&mut self, name: Name, missing: IfMissing, dst: Option<Reg>) -> Reg {
        let variable = self.resolve(name);
        match (variable.storage, variable.state) {
            (Storage::Global, _) => return self.load_global(name, missing, dst),
            (_, State::Unknown | State::Uninitialized) => return self.read_checked(name, variable, dst),
            (Storage::Register(register), State::Unassigned) => self.clear_on_entry(name, register),
            (Storage::Register(arguments), _) if self.lazy_arguments == Some(arguments) => {
                self.emit(op::CreateArguments { arguments });
            }
            _ => {}
        }
        self.read(variable.storage, dst)
    }

    fn clear_on_entry(&mut self, name: Name, register: Reg) {
        let added = self.scopes.read_before_assignment.push(register);
        self.code.attempt(added);
        if let Some(index) = self.scopes.find(name) {
            self.scopes.locals[index].variable.state = State::Initialized;
        }
    }

    fn load_global(&mut self, name: Name, missing: IfMissing, dst: Option<Reg>) -> Reg {
        let dst = self.destination(dst);
        if self.is_undefined_name(name) {
            self.emit(op::LoadUndefined { dst });
        } else if missing == IfMissing::Throw {
            let (name, cache) = (self.string(name), self.global_read_cache(name));
            self.emit(op::GetGlobal { name, cache, dst });
        } else {
            let (name, cache) = (self.string(name), self.cell_cache());
            self.emit(op::GetGlobalOrUndefined { name, cache, dst });
        }
        dst
    }

    /// Reads a synthetic variable.
    pub(super) fn load_synthetic(&mut self, name: Name, dst: Option<Reg>) -> Reg {
        self.load_variable(name, IfMissing::Throw, dst)
    }

    /// Assigns to the variable `name`, ignoring binding objects.
    pub(super) fn store_variable(&mut self, name: Name, src: Reg) {
        let variable = self.resolve(name);
        if matches!(variable.state, State::Unknown | State::Uninitialized) {
            let mark = self.mark();
            self.read_checked(name, variable, None);
            self.release(mark);
        }
        match variable.kind {
            VariableKind::OwnName if !self.is_strict => {}
            VariableKind::Const | VariableKind::OwnName => {
                self.throw_error(ThrownError::Type, "cannot assign to the constant '", name, "'");
            }
            _ if variable.storage == Storage::Global => {
                let (name, cache) = (self.string(name), self.cell_cache());
                self.emit(op::SetGlobal { name, cache, src });
            }
            _ => self.write(variable.storage, src),
        }
    }

    /// Strict code may not assign to a global that did not exist before the value was evaluated. If `name` is
    /// such a global, this emits the look, and returns a register that holds the answer.
    pub(super) fn look_for_global(&mut self, name: Name) -> Option<Reg> {
        if !self.is_strict || self.resolve(name).storage != Storage::Global {
            return None;
        }
        let dst = self.temporary();
        let (name, cache) = (self.string(name), self.global_read_cache(name));
        self.emit(op::HasGlobal { name, cache, dst });
        Some(dst)
    }

    pub(super) fn store_found_global(&mut self, found: Reg, name: Name, src: Reg) {
        let present = self.label();
        self.emit(op::JumpTruthy { src: found, expect: true, target: present.target() });
        self.throw_error(ThrownError::Reference, "", name, " is not defined");
        self.bind(present);
        self.store_variable(name, src);
    }

    /// Gives a variable that the code being compiled declares its first value.
    pub(super) fn initialize(&mut self, name: Name, src: Reg) -> Compiled {
        let Some(index) = self.scopes.find(name) else {
            let name = self.string(name);
            self.emit(op::InitGlobal { name, src });
            return Ok(());
        };
        self.write(self.scopes.locals[index].variable.storage, src);
        self.note_initialized(index)
    }

    /// The register of the local `name`, if it has one.
    pub(super) fn local_register(&self, name: Name) -> Option<Reg> {
        match self.scopes.locals[self.scopes.find(name)?].variable.storage {
            Storage::Register(register) => Some(register),
            _ => None,
        }
    }

    /// The register of `name`, if assigning to the name is no more than writing that register.
    pub(super) fn assignable_register(&self, name: Name) -> Option<Reg> {
        let local = self.scopes.locals[self.scopes.find(name)?];
        let is_plain = matches!(local.variable.state, State::Initialized | State::Unassigned)
            && !matches!(local.variable.kind, VariableKind::Const | VariableKind::OwnName);
        let may_be_hidden = self.surroundings.contains(Surroundings::BINDING_OBJECTS)
            && self.scopes.open[local.scope as usize..].iter().any(|scope| scope.object.is_some());
        self.local_register(name).filter(|_| is_plain && !may_be_hidden)
    }

    /// The objects in which to look for `name` before its variable, innermost first.
    fn binding_objects(&self, name: Name) -> Compiled<JobVec<'a, BindingObject>> {
        let mut objects = JobVec::new(self.job.allocator());
        // A scope's own variables hide those that an eval adds to it, but for a function expression's name.
        let mut visit = |variable: Option<Variable>, object: Option<BindingObject>| {
            let is_hidden = variable.is_some_and(|variable| variable.kind != VariableKind::OwnName);
            object
                .filter(|_| !is_hidden)
                .map_or(Ok(()), |object| objects.push(object))
                .map(|()| variable.is_some())
        };
        let local = self.scopes.find(name).map(|index| self.scopes.locals[index]);
        for (index, scope) in self.scopes.open.iter().enumerate().rev() {
            if visit(
                local.filter(|local| local.scope as usize == index).map(|local| local.variable),
                scope.object,
            )? {
                return Ok(objects);
            }
        }
        for scope in self.outer.scopes() {
            let object = [Name::WITH_OBJECT, Name::EVAL_VARIABLES].into_iter().find_map(|object| {
                let storage = scope.find(self.names.text(object))?.storage;
                Some(BindingObject { storage, is_with: object == Name::WITH_OBJECT })
            });
            if visit(scope.find(self.names.text(name)), object)? {
                break;
            }
        }
        Ok(objects)
    }

    /// If a binding object might have `name`, emits the search, and returns a register that holds the
    /// object that has it, or else undefined. `receiver` gets the `this` of a call of the name.
    #[inline]
    pub(super) fn find_binding_object(&mut self, name: Name, receiver: Option<Reg>) -> Compiled<Option<Reg>> {
        if !self.surroundings.contains(Surroundings::BINDING_OBJECTS) {
            return Ok(None);
        }
        self.search_binding_objects(name, receiver)
    }

    #[inline(never)]
    fn search_binding_objects(&mut self, name: Name, receiver: Option<Reg>) -> Compiled<Option<Reg>> {
        let objects = self.binding_objects(name)?;
        if objects.is_empty() {
            return Ok(None);
        }
        self.charge(objects.len() as u32 * 16)?;
        let (base, found, name) = (self.temporary(), self.label(), self.string(name));
        let (mark, has) = (self.mark(), self.temporary());
        for &BindingObject { storage, is_with } in objects.iter() {
            self.read(storage, Some(base));
            if let Some(receiver) = receiver {
                self.read(if is_with { Storage::Register(base) } else { Storage::Undefined }, Some(receiver));
            }
            self.emit(op::HasBinding { object: base, name, is_with, dst: has });
            self.emit(op::JumpTruthy { src: has, expect: true, target: found.target() });
        }
        for dst in [Some(base), receiver].into_iter().flatten() {
            self.emit(op::LoadUndefined { dst });
        }
        self.bind(found);
        self.release(mark);
        Ok(Some(base))
    }

    /// The binding may have gone since it was found. Strict code then throws; sloppy code does `missing`.
    fn recheck_binding(&mut self, object: Reg, name: Name, missing: &mut dyn FnMut(&mut Self)) {
        let (mark, has, present) = (self.mark(), self.temporary(), self.label());
        let constant = self.string(name);
        self.emit(op::HasBinding { object, name: constant, is_with: false, dst: has });
        self.emit(op::JumpTruthy { src: has, expect: true, target: present.target() });
        if self.is_strict {
            self.throw_error(ThrownError::Reference, "", name, " is not defined");
        }
        missing(self);
        self.bind(present);
        self.release(mark);
    }

    /// Reads `name` from the binding object `base`, or from its variable if `base` is undefined.
    pub(super) fn load_dynamic(
        &mut self,
        base: Reg,
        name: Name,
        missing: IfMissing,
        dst: Option<Reg>,
    ) -> Reg {
        let (dst, is_variable, end) = (self.destination(dst), self.label(), self.label());
        self.emit(op::JumpUndefined { src: base, expect: true, target: is_variable.target() });
        self.recheck_binding(base, name, &mut |this| {
            this.emit(op::LoadUndefined { dst });
            this.jump(end);
        });
        self.get_property(base, name, dst);
        self.jump(end);
        self.bind(is_variable);
        self.load_variable(name, missing, Some(dst));
        self.bind(end);
        dst
    }

    pub(super) fn store_dynamic(&mut self, base: Reg, name: Name, src: Reg) {
        let (is_variable, end) = (self.label(), self.label());
        self.emit(op::JumpUndefined { src: base, expect: true, target: is_variable.target() });
        self.recheck_binding(base, name, &mut |_| {});
        self.set_property(base, name, src);
        self.jump(end);
        self.bind(is_variable);
        self.store_variable(name, src);
        self.bind(end);
    }

    /// Evaluates an identifier.
    pub(super) fn load_name(&mut self, name: Name, missing: IfMissing, dst: Option<Reg>) -> Compiled<Reg> {
        Ok(match self.find_binding_object(name, None)? {
            Some(base) => self.load_dynamic(base, name, missing, dst),
            None => self.load_variable(name, missing, dst),
        })
    }

    pub(super) fn delete_name(&mut self, name: Name, dst: Reg) -> Compiled {
        let end = self.label();
        if let Some(object) = self.find_binding_object(name, None)? {
            let is_variable = self.label();
            self.emit(op::JumpUndefined { src: object, expect: true, target: is_variable.target() });
            let key = self.load_string(name, None);
            self.emit(op::Delete { object, key, dst });
            self.jump(end);
            self.bind(is_variable);
        }
        if self.resolve(name).storage == Storage::Global {
            let name = self.string(name);
            self.emit(op::DeleteGlobal { name, dst });
        } else {
            self.emit(op::LoadBool { value: false, dst });
        }
        self.bind(end);
        Ok(())
    }
}
