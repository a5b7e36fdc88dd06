//! Class definitions, their initialisers, and private members.
//!
//! A private field's variable holds its private name. Private methods are not stored in instances: an
//! instance gets one brand for all those of its class, and the methods live beside the brand in the
//! class's environment.

use ferrite_js_syntax::ast::{Class, ClassId, List, Node, NodeId, PropertyKind};
use ferrite_js_syntax::{BindingKind, Name, PrivateKind};

use super::closures::Naming;
use super::literals::{Key, method_kind};
use super::scopes::{ScopeRole, Storage, Variable, VariableKind};
use super::{Compiled, Compiler};
use crate::{FunctionFlags, MethodKind, Reg, StrictRange, ThrownError, opcodes as op};

/// Where a private method's functions are, counted from the slot of its brand.
const METHOD_OR_GETTER: u32 = 1;
const SETTER: u32 = 2;

const UNNAMED: Naming = Naming::Static(Name::EMPTY);

impl Compiler<'_, '_, '_> {
    /// The specification's ClassDefinitionEvaluation.
    #[inline(never)]
    pub(super) fn class(
        &mut self,
        node: NodeId,
        id: ClassId,
        naming: Naming,
        dst: Option<Reg>,
    ) -> Compiled<Reg> {
        self.descend()?;
        let class = &self.ast.classes[id];
        let (constructor, start) = (self.workspace(dst), self.code.pc());
        let was_strict = core::mem::replace(&mut self.is_strict, true);
        self.enter_scope(class.name_scope, ScopeRole::Block)?;
        let prototype = self.temporary();
        match class.heritage {
            Some(heritage) => self.value_into(heritage, prototype)?,
            None => self.emit(op::LoadEmpty { dst: prototype }),
        }
        self.enter_scope(class.body_scope, ScopeRole::Block)?;
        self.create_private_names(class)?;
        self.at_subject(node, class.heritage.unwrap_or(node));
        self.create_constructor(class, class.name.map_or(naming, Naming::Static), constructor, prototype)?;

        let mark = self.mark();
        for &element in self.ast.list(class.elements) {
            self.define_element(element, constructor, prototype)?;
            self.release(mark);
        }
        if let Some(name) = class.name {
            self.initialize(name, constructor)?;
        }
        if let Some(initializer) = class.static_initializer {
            let function = self.closure_with_home(initializer, constructor, UNNAMED, MethodKind::Method)?;
            self.call_registers(function, constructor, None, function);
        }
        self.leave_scope()?;
        self.leave_scope()?;
        self.is_strict = was_strict;
        if !was_strict {
            let end = self.code.pc();
            self.code.strict_ranges.push(StrictRange { start, end })?;
        }
        Ok(self.deliver(constructor, dst))
    }

    #[inline(never)]
    fn create_private_names(&mut self, class: &Class) -> Compiled {
        let mark = self.mark();
        // Indexed by whether the methods are static.
        let mut brands = [None; 2];
        for id in self.bindings.of(class.body_scope) {
            let binding = self.bindings.get(id);
            let BindingKind::Private { kind, is_static } = binding.kind else { continue };
            if kind == PrivateKind::Field {
                let (field_mark, dst, description) =
                    (self.mark(), self.temporary(), self.string(binding.name));
                self.emit(op::NewPrivateName { description, dst });
                self.initialize(binding.name, dst)?;
                self.release(field_mark);
                continue;
            }
            let brand = *brands[usize::from(is_static)].get_or_insert_with(|| {
                let (dst, description) = (self.temporary(), self.string(class.name.unwrap_or(Name::CLASS)));
                self.emit(op::NewPrivateName { description, dst });
                dst
            });
            self.initialize(binding.name, brand)?;
        }
        self.release(mark);
        Ok(())
    }

    /// `prototype` holds the heritage until the prototype has been made.
    #[inline(never)]
    fn create_constructor(
        &mut self,
        class: &Class,
        naming: Naming,
        constructor: Reg,
        prototype: Reg,
    ) -> Compiled {
        let functions = [Some(class.constructor), class.instance_initializer];
        let uses_home = functions.into_iter().flatten().any(|id| self.ast.functions[id].uses_home_object);
        let has_fields = class.instance_initializer.is_some();
        self.enter_function_slots(&[(Name::HOME_OBJECT, uses_home), (Name::FIELDS, has_fields)])?;
        self.closure(class.constructor, naming, MethodKind::Method, constructor)?;
        self.emit(op::NewClassPrototype { constructor, heritage: prototype, dst: prototype });
        self.initialize(Name::HOME_OBJECT, prototype)?;
        if let Some(initializer) = class.instance_initializer {
            let function = self.temporary();
            self.closure(initializer, UNNAMED, MethodKind::Method, function)?;
            self.initialize(Name::FIELDS, function)?;
        }
        self.leave_scope()
    }

    /// What the class definition does for an element. The rest is left to the initialisers.
    fn define_element(&mut self, element: NodeId, constructor: Reg, prototype: Reg) -> Compiled {
        let Node::ClassElement { kind, is_static, key, value } = self.ast.node(element) else {
            return Ok(());
        };
        let home = if is_static { constructor } else { prototype };
        match (self.ast.node(key), value) {
            (Node::FieldKey { expression, variable }, _) => {
                let (src, dst) = (self.value(expression)?, self.temporary());
                self.at(key);
                self.emit(op::ToPropertyKey { src, dst });
                self.initialize(variable, dst)
            }
            (Node::PrivateName(name), Some(value)) => {
                let function = self.method(value, home, Naming::Static(name), method_kind(kind))?;
                let offset = if kind == PropertyKind::Setter { SETTER } else { METHOD_OR_GETTER };
                self.write(self.resolve(name).storage.plus(offset), function);
                Ok(())
            }
            (_, Some(value)) => self.define_method(home, kind, key, value, false),
            (_, None) => Ok(()),
        }
    }

    /// The body of an instance or static initialiser.
    pub(super) fn initializer_body(&mut self, elements: List) -> Compiled {
        let (elements, mark) = (self.ast.list(elements), self.mark());
        for &element in elements {
            if let Node::ClassElement { kind, key, .. } = self.ast.node(element)
                && let Node::PrivateName(method) = self.ast.node(key)
                && kind != PropertyKind::Value
            {
                self.define_private(element, method, Reg::THIS);
            }
        }
        for &element in elements {
            self.release(mark);
            match self.ast.node(element) {
                Node::ClassElement { kind: PropertyKind::Value, key, value, .. } => {
                    self.define_field(key, value)?
                }
                Node::ClassElement { .. } => {}
                _ => self.statement(element)?,
            }
        }
        Ok(())
    }

    fn define_field(&mut self, key_node: NodeId, value: Option<NodeId>) -> Compiled {
        let key = match self.ast.node(key_node) {
            Node::PrivateName(name) => Key::Name(name),
            Node::FieldKey { variable, .. } => Key::Register(self.load_synthetic(variable, None)),
            _ => self.key(key_node)?,
        };
        let src = match value {
            Some(value) => self.named(value, key.naming(), None)?,
            None => self.load_undefined(None),
        };
        self.at(key_node);
        match self.ast.node(key_node) {
            Node::PrivateName(name) => self.define_private(key_node, name, src),
            _ => self.define_property(Reg::THIS, key, src),
        }
        Ok(())
    }

    fn define_private(&mut self, node: NodeId, name: Name, src: Reg) {
        let (name, cache) = (self.load_synthetic(name, None), self.cache());
        self.at(node);
        self.emit(op::DefinePrivate { object: Reg::THIS, name, cache, src });
    }

    /// The specification's InitializeInstanceElements, for the class of the nearest constructor.
    pub(super) fn initialize_fields(&mut self, this: Reg) {
        let fields = self.resolve(Name::FIELDS).storage;
        if fields != Storage::Undefined {
            let (mark, dst, window) = (self.mark(), self.temporary(), self.open_window());
            self.read(fields, Some(window.callee()));
            self.copy(this, window.this());
            self.emit(op::Call { window, dst });
            self.release(mark);
        }
    }

    /// The body of a derived class's default constructor.
    pub(super) fn forward_to_super(&mut self) {
        self.header.flags |= FunctionFlags::VARIADIC;
        let (dst, window) = (self.temporary(), self.open_window());
        self.emit(op::GetPrototype { object: Reg::CALLEE, dst: window.callee() });
        self.emit(op::LoadNewTarget { dst: window.this() });
        self.emit(op::ConstructForward { window, dst });
        self.finish_construct(window, dst);
        self.initialize_fields(dst);
        self.emit(op::Return { src: dst });
    }

    /// Reads a private field, or checks the brand of a method, into `dst` or a temporary.
    fn read_private_name(&mut self, object: Reg, variable: Variable, dst: Option<Reg>) -> Reg {
        let (name, cache) = (self.read(variable.storage, None), self.cache());
        let dst = dst.unwrap_or(name);
        self.emit(op::GetPrivate { object, name, cache, dst });
        dst
    }

    #[inline(never)]
    pub(super) fn get_private(&mut self, object: Reg, name: Name, dst: Reg) {
        let (mark, variable) = (self.mark(), self.resolve(name));
        let is_field = variable.kind == VariableKind::PrivateField;
        self.read_private_name(object, variable, is_field.then_some(dst));
        let function = variable.storage.plus(METHOD_OR_GETTER);
        match variable.kind {
            VariableKind::PrivateField => {}
            VariableKind::PrivateMethod => _ = self.read(function, Some(dst)),
            VariableKind::PrivateSetter => self.throw_error(ThrownError::Type, "'", name, "' has no getter"),
            _ => {
                let getter = self.read(function, None);
                self.call_registers(getter, object, None, dst);
            }
        }
        self.release(mark);
    }

    #[inline(never)]
    pub(super) fn set_private(&mut self, object: Reg, name: Name, src: Reg) {
        let (mark, variable) = (self.mark(), self.resolve(name));
        if variable.kind != VariableKind::PrivateField {
            self.read_private_name(object, variable, None);
        }
        match variable.kind {
            VariableKind::PrivateField => {
                let (name, cache) = (self.read(variable.storage, None), self.cache());
                self.emit(op::SetPrivate { object, name, cache, src });
            }
            VariableKind::PrivateMethod => {
                self.throw_error(ThrownError::Type, "cannot assign to the private method '", name, "'");
            }
            VariableKind::PrivateGetter => self.throw_error(ThrownError::Type, "'", name, "' has no setter"),
            _ => {
                let setter = self.read(variable.storage.plus(SETTER), None);
                self.call_registers(setter, object, Some(src), setter);
            }
        }
        self.release(mark);
    }

    /// `#name in object`
    #[inline(never)]
    pub(super) fn has_private(
        &mut self,
        node: NodeId,
        name: Name,
        object: NodeId,
        dst: Option<Reg>,
    ) -> Compiled<Reg> {
        let (object, name) = (self.value(object)?, self.load_synthetic(name, None));
        let dst = self.destination(dst);
        self.at(node);
        self.emit(op::HasPrivate { object, name, dst });
        Ok(dst)
    }
}
