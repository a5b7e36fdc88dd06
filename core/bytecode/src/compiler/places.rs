//! References: reading, assigning to, updating and deleting variables and properties.

use ferrite_js_syntax::Name;
use ferrite_js_syntax::ast::{BinaryOp, LogicalOp, Node, NodeId, UpdateOp};

use super::closures::Naming;
use super::patterns::Binds;
use super::variables::IfMissing;
use super::{Compiled, Compiler};
use crate::{Reg, ThrownError, opcodes as op};

/// An evaluated reference.
#[derive(Clone, Copy)]
pub(super) enum Place {
    Variable(Name),
    /// A variable that is getting its first value.
    Declared(Name),
    /// A name that the binding object `base` has, unless `base` is undefined.
    Dynamic {
        base: Reg,
        name: Name,
    },
    /// A global in strict code, and whether it was there when the reference was evaluated.
    Global {
        found: Reg,
        name: Name,
    },
    Property {
        object: Reg,
        name: Name,
    },
    Element {
        object: Reg,
        key: Reg,
    },
    Private {
        object: Reg,
        name: Name,
    },
    Super {
        object: Reg,
        this: Reg,
        key: Reg,
    },
    /// A call, whose evaluation has ended in an error.
    Invalid,
}

impl Compiler<'_, '_, '_> {
    /// The text of `key`, if it is a string that cannot be an array index.
    pub(super) fn known_name(&self, key: NodeId) -> Option<Name> {
        let Node::String(name) = self.ast.node(key) else { return None };
        Some(name).filter(|&name| !self.names.text(name).first().is_some_and(u8::is_ascii_digit))
    }

    /// Evaluates a reference that is used after the nodes up to `through` have been.
    pub(super) fn place(&mut self, node: NodeId, through: NodeId) -> Compiled<Place> {
        Ok(match self.ast.node(node) {
            Node::Identifier(name) => match self.find_binding_object(name, None)? {
                Some(base) => Place::Dynamic { base, name },
                None => Place::Variable(name),
            },
            Node::Member { object, name } => Place::Property { object: self.operand(object, through)?, name },
            Node::PrivateMember { object, name } => {
                Place::Private { object: self.operand(object, through)?, name }
            }
            Node::Index { object, key } => {
                let object = self.operand(object, through)?;
                match self.known_name(key) {
                    Some(name) => Place::Property { object, name },
                    None => Place::Element { object, key: self.operand(key, through)? },
                }
            }
            Node::SuperMember(key) => {
                self.at(node);
                let (this, key) = (self.load_synthetic(Name::THIS, None), self.operand(key, through)?);
                Place::Super { object: self.super_base(), this, key }
            }
            _ => {
                self.effect(node)?;
                self.throw_error(
                    ThrownError::Reference,
                    "cannot assign to the result of a call",
                    Name::EMPTY,
                    "",
                );
                Place::Invalid
            }
        })
    }

    /// As [`Self::place`], for a reference that is only written, with the value of `through`.
    pub(super) fn place_to_assign(&mut self, node: NodeId, through: NodeId) -> Compiled<Place> {
        let place = self.place(node, through)?;
        let is_literal = matches!(
            self.ast.node(through),
            Node::Number(_) | Node::String(_) | Node::Boolean(_) | Node::Null
        );
        Ok(match place {
            Place::Variable(name) if !is_literal => {
                self.look_for_global(name).map_or(place, |found| Place::Global { found, name })
            }
            _ => place,
        })
    }

    fn super_base(&mut self) -> Reg {
        let dst = self.temporary();
        let object = self.load_synthetic(Name::HOME_OBJECT, Some(dst));
        self.emit(op::GetPrototype { object, dst });
        dst
    }

    /// As [`Self::place`], for a reference that is both read and written: its key is converted only once.
    fn place_to_modify(&mut self, node: NodeId, through: NodeId) -> Compiled<Place> {
        let mut place = self.place(node, through)?;
        if let Place::Element { object, key } | Place::Super { object, key, .. } = &mut place
            && let Node::Index { key: key_node, .. } | Node::SuperMember(key_node) = self.ast.node(node)
            && !self.is_known_primitive(key_node)
        {
            let dst = self.temporary();
            self.at(node);
            self.emit(op::ToElementKey { object: *object, key: *key, dst });
            *key = dst;
        }
        Ok(place)
    }

    pub(super) fn get_property(&mut self, object: Reg, name: Name, dst: Reg) {
        let cache = self.cache();
        if name == Name::LENGTH {
            return self.emit(op::GetLength { object, cache, dst });
        }
        let name = self.string(name);
        self.emit(op::GetProp { object, name, cache, dst });
    }

    pub(super) fn set_property(&mut self, object: Reg, name: Name, src: Reg) {
        let (name, cache) = (self.string(name), self.cache());
        self.emit(op::SetProp { object, name, cache, src });
    }

    /// Reads the reference that `node` evaluated to.
    #[inline(never)]
    pub(super) fn load(&mut self, node: NodeId, place: Place, dst: Option<Reg>) -> Reg {
        self.at(node);
        if let Place::Variable(name) | Place::Declared(name) | Place::Global { name, .. } = place {
            return self.load_variable(name, IfMissing::Throw, dst);
        }
        let dst = self.destination(dst);
        match place {
            Place::Dynamic { base, name } => _ = self.load_dynamic(base, name, IfMissing::Throw, Some(dst)),
            Place::Property { object, name } => self.get_property(object, name, dst),
            Place::Element { object, key } => self.emit(op::GetElem { object, key, dst }),
            Place::Private { object, name } => self.get_private(object, name, dst),
            Place::Super { object, this, key } => self.emit(op::GetSuperElem { object, this, key, dst }),
            Place::Variable(_) | Place::Declared(_) | Place::Global { .. } | Place::Invalid => {}
        }
        dst
    }

    /// Writes the reference that `node` evaluated to.
    #[inline(never)]
    pub(super) fn store(&mut self, node: NodeId, place: Place, src: Reg) -> Compiled {
        self.at(node);
        match place {
            Place::Variable(name) => self.store_variable(name, src),
            Place::Global { found, name } => self.store_found_global(found, name, src),
            Place::Declared(name) => self.initialize(name, src)?,
            Place::Dynamic { base, name } => self.store_dynamic(base, name, src),
            Place::Property { object, name } => self.set_property(object, name, src),
            Place::Element { object, key } => self.emit(op::SetElem { object, key, src }),
            Place::Private { object, name } => self.set_private(object, name, src),
            Place::Super { object, this, key } => self.emit(op::SetSuperElem { object, this, key, src }),
            Place::Invalid => {}
        }
        Ok(())
    }

    /// The register of `arguments`, if `node` is a name for it and the object need not exist.
    pub(super) fn lazy_arguments_at(&self, node: NodeId) -> Option<Reg> {
        let Node::Identifier(name) = self.ast.node(node) else { return None };
        self.lazy_arguments.filter(|&lazy| self.assignable_register(name) == Some(lazy))
    }

    /// Reads a property.
    #[inline(never)]
    pub(super) fn member(&mut self, node: NodeId, dst: Option<Reg>) -> Compiled<Reg> {
        let mark = self.mark();
        match self.ast.node(node) {
            Node::Member { object, name: Name::LENGTH }
                if let Some(arguments) = self.lazy_arguments_at(object) =>
            {
                let dst = self.destination(dst);
                self.emit(op::ArgumentCount { arguments, dst });
                Ok(dst)
            }
            Node::Index { object, key } if let Some(arguments) = self.lazy_arguments_at(object) => {
                let key = self.value(key)?;
                self.release(mark);
                let dst = self.destination(dst);
                self.at(node);
                self.emit(op::ArgumentAt { arguments, key, dst });
                Ok(dst)
            }
            Node::SuperMember(key) if let Some(name) = self.known_name(key) => {
                let dst = self.destination(dst);
                self.get_super_property(node, name, None, dst);
                Ok(dst)
            }
            _ => {
                let place = self.place(node, node)?;
                // A private accessor takes several instructions, which all need the object.
                if !matches!(place, Place::Private { .. }) {
                    self.release(mark);
                }
                Ok(self.load(node, place, dst))
            }
        }
    }

    /// `super.name`. The receiver is left in `this`, if that is given.
    #[inline(never)]
    pub(super) fn get_super_property(&mut self, node: NodeId, name: Name, this: Option<Reg>, dst: Reg) {
        self.at(node);
        let (this, object) = (self.load_synthetic(Name::THIS, this), self.super_base());
        let (name, cache) = (self.string(name), self.cache());
        self.emit(op::GetSuperProp { object, this, name, cache, dst });
    }

    /// The name that an anonymous function gets from being assigned to `target`.
    pub(super) fn naming_of(&self, target: NodeId) -> Naming {
        match self.ast.node(target) {
            Node::Identifier(name) if !self.ast.is_parenthesized(target) => Naming::Static(name),
            _ => Naming::Static(Name::EMPTY),
        }
    }

    pub(super) fn target_register(&self, target: NodeId) -> Option<Reg> {
        let Node::Identifier(name) = self.ast.node(target) else { return None };
        self.assignable_register(name)
    }

    #[inline(never)]
    pub(super) fn assignment(&mut self, target: NodeId, value: NodeId, dst: Option<Reg>) -> Compiled<Reg> {
        let naming = self.naming_of(target);
        let src = if let Some(register) = self.target_register(target) {
            self.named(value, naming, Some(register))?
        } else if self.is_pattern(target) {
            let src = self.stable_value(value)?;
            self.at_subject(value, value);
            self.destructure(target, src, Binds::Assignment)?;
            src
        } else {
            let place = self.place_to_assign(target, value)?;
            let src = self.named(value, naming, self.if_unobserved(dst))?;
            self.store(target, place, src)?;
            src
        };
        Ok(self.deliver(src, dst))
    }

    #[inline(never)]
    pub(super) fn compound_assignment(
        &mut self,
        node: NodeId,
        op: BinaryOp,
        target: NodeId,
        value: NodeId,
        dst: Option<Reg>,
    ) -> Compiled<Reg> {
        let result = if let Some(register) = self.target_register(target) {
            let (mark, old) = (self.mark(), self.operand(target, value)?);
            self.operate(node, op, old, value, mark, Some(register))?
        } else {
            let place = self.place_to_modify(target, value)?;
            let result = self.workspace(dst);
            self.load(target, place, Some(result));
            self.operate(node, op, result, value, self.mark(), Some(result))?;
            self.store(target, place, result)?;
            result
        };
        Ok(self.deliver(result, dst))
    }

    #[inline(never)]
    pub(super) fn logical_assignment(
        &mut self,
        op: LogicalOp,
        target: NodeId,
        value: NodeId,
        dst: Option<Reg>,
    ) -> Compiled<Reg> {
        let place = self.place_to_modify(target, value)?;
        let (result, end) =
            (self.target_register(target).unwrap_or_else(|| self.workspace(dst)), self.label());
        self.load(target, place, Some(result));
        self.short_circuit(op, result, end);
        self.named(value, self.naming_of(target), Some(result))?;
        self.store(target, place, result)?;
        self.bind(end);
        Ok(self.deliver(result, dst))
    }

    #[inline(never)]
    pub(super) fn update(
        &mut self,
        node: NodeId,
        op: UpdateOp,
        prefix: bool,
        target: NodeId,
        dst: Option<Reg>,
    ) -> Compiled<Reg> {
        let place = self.place_to_modify(target, node)?;
        let mut src = self.load(target, place, None);
        self.at(node);
        if !prefix {
            let old = self.workspace(dst);
            self.emit(op::ToNumeric { src, dst: old });
            src = old;
        }
        let new = self.target_register(target).unwrap_or_else(|| self.temporary());
        match op {
            UpdateOp::Increment => self.emit(op::Increment { src, dst: new }),
            UpdateOp::Decrement => self.emit(op::Decrement { src, dst: new }),
        }
        self.store(target, place, new)?;
        Ok(self.deliver(if prefix { new } else { src }, dst))
    }

    pub(super) fn delete(&mut self, operand: NodeId, dst: Reg) -> Compiled {
        let is_true = op::LoadBool { value: true, dst };
        let (object, key) = match self.ast.node(operand) {
            Node::Identifier(name) => return self.delete_name(name, dst),
            Node::OptionalChain(chain) => {
                return self.optional_chain(&mut |this| this.delete(chain, dst), &[is_true.into()]);
            }
            Node::Member { object, name } => (self.value(object)?, self.load_string(name, None)),
            Node::Index { object, key } => (self.operand(object, key)?, self.value(key)?),
            Node::SuperMember(_) => {
                self.place(operand, operand)?;
                self.throw_error(
                    ThrownError::Reference,
                    "cannot delete a property of 'super'",
                    Name::EMPTY,
                    "",
                );
                return Ok(());
            }
            _ => return self.effect(operand).map(|()| self.emit(is_true)),
        };
        self.at(operand);
        self.emit(op::Delete { object, key, dst });
        Ok(())
    }
}
