//! Array literals, object literals and untagged templates.

use ferrite_js_syntax::Name;
use ferrite_js_syntax::ast::{List, Node, NodeId, PropertyKind};

use super::closures::Naming;
use super::{Compiled, Compiler};
use crate::{Constant, MethodKind, Reg, RegList, opcodes as op};

/// The most registers that the operands of one array or template take.
const MAX_LIST: u16 = 32;

/// An evaluated property key.
#[derive(Clone, Copy)]
pub(super) enum Key {
    /// Not an array index.
    Name(Name),
    /// It has been through ToPropertyKey.
    Register(Reg),
}

impl Key {
    pub(super) fn naming(self) -> Naming {
        match self {
            Self::Name(name) => Naming::Static(name),
            Self::Register(key) => Naming::Computed(key),
        }
    }
}

/// A guess at how many properties the spreads of an object literal add.
pub(super) const PROPERTIES_OF_SPREAD: u16 = 6;

impl Compiler<'_, '_, '_> {
    #[inline(never)]
    pub(super) fn array(&mut self, elements: &[NodeId], dst: Option<Reg>) -> Compiled<Reg> {
        let is_plain =
            |&&element: &&NodeId| !matches!(self.ast.node(element), Node::Spread(_) | Node::Data { .. });
        let (leading, rest) =
            elements.split_at(elements.iter().take(MAX_LIST.into()).take_while(is_plain).count());
        let array = if rest.is_empty() { self.destination(dst) } else { self.workspace(dst) };
        let mark = self.mark();
        for &element in leading {
            self.push_value(element)?;
        }
        self.emit(op::NewArray {
            elements: RegList { first: mark.0, count: leading.len() as u16 },
            dst: array,
        });
        self.release(mark);
        for &element in rest {
            self.append_element(array, element)?;
        }
        Ok(self.deliver(array, dst))
    }

    pub(super) fn append_element(&mut self, array: Reg, element: NodeId) -> Compiled {
        let mark = self.mark();
        if let Node::Spread(iterable) = self.ast.node(element) {
            let src = self.value(iterable)?;
            self.at_subject(element, iterable);
            self.emit(op::ArraySpread { array, src });
        } else if let Node::Data { bytes, count } = self.ast.node(element) {
            self.add_data(array, bytes, count)?;
        } else {
            let src = self.value(element)?;
            self.emit(op::ArrayAppend { array, src });
        }
        self.release(mark);
        Ok(())
    }

    fn add_data(&mut self, literal: Reg, bytes: Name, count: u32) -> Compiled {
        let data = self.constants.pool.add(Constant::Data(self.names.text(bytes)))?;
        self.emit(op::AddLiteralData { literal, data, count });
        Ok(())
    }

    /// Evaluates the key of a property or class element. A register for it is a new temporary.
    pub(super) fn key(&mut self, key: NodeId) -> Compiled<Key> {
        if let Some(name) = self.known_name(key) {
            return Ok(Key::Name(name));
        }
        let expression =
            if let Node::ComputedKey(expression) = self.ast.node(key) { expression } else { key };
        let (dst, mark) = (self.temporary(), self.mark());
        if self.known_int32(expression).is_some_and(|index| index >= 0) {
            self.value_into(expression, dst)?;
        } else {
            let src = self.value(expression)?;
            self.at(key);
            self.emit(op::ToPropertyKey { src, dst });
        }
        self.release(mark);
        Ok(Key::Register(dst))
    }

    pub(super) fn key_register(&mut self, key: Key) -> Reg {
        match key {
            Key::Name(name) => self.load_string(name, None),
            Key::Register(register) => register,
        }
    }

    pub(super) fn define_property(&mut self, object: Reg, key: Key, src: Reg) {
        match key {
            Key::Name(name) => {
                let (name, cache) = (self.string(name), self.cache());
                self.emit(op::DefineProp { object, name, cache, src });
            }
            Key::Register(key) => self.emit(op::DefineElem { object, key, src }),
        }
    }

    #[inline(never)]
    pub(super) fn object(&mut self, properties: List, dst: Option<Reg>) -> Compiled<Reg> {
        let properties = self.ast.list(properties);
        let object = if properties.is_empty() { self.destination(dst) } else { self.workspace(dst) };
        let (mut expected, mut has_spread) = (0, false);
        for &property in properties {
            has_spread |= matches!(self.ast.node(property), Node::Spread(_));
            expected += if let Node::Data { count, .. } = self.ast.node(property) { count } else { 1 };
        }
        expected += if has_spread { PROPERTIES_OF_SPREAD.into() } else { 0 };
        let (capacity, cache) = (u16::try_from(expected).unwrap_or(u16::MAX), self.cell_cache());
        self.emit(op::NewObject { capacity, cache, dst: object });
        let mark = self.mark();
        for &property in properties {
            self.property(object, property)?;
            self.release(mark);
        }
        Ok(self.deliver(object, dst))
    }

    fn property(&mut self, object: Reg, property: NodeId) -> Compiled {
        match self.ast.node(property) {
            Node::Property { kind: PropertyKind::Prototype, value, .. } => {
                let src = self.value(value)?;
                self.emit(op::SetLiteralPrototype { object, src });
            }
            Node::Property { kind: PropertyKind::Value, key, value } => {
                let key = self.key(key)?;
                let src = self.named(value, key.naming(), None)?;
                self.define_property(object, key, src);
            }
            Node::Property { kind, key, value } => self.define_method(object, kind, key, value, true)?,
            Node::Spread(source) => {
                let src = self.value(source)?;
                self.at(property);
                self.emit(op::CopyDataProperties { object, src, excluded: RegList { first: src, count: 0 } });
            }
            Node::Data { bytes, count } => self.add_data(object, bytes, count)?,
            _ => unreachable!("an object literal holds only properties, spreads and data"),
        }
        Ok(())
    }

    /// Defines a method or accessor of an object literal, which is `enumerable`, or of a class.
    #[inline(never)]
    pub(super) fn define_method(
        &mut self,
        object: Reg,
        kind: PropertyKind,
        key_node: NodeId,
        value: NodeId,
        enumerable: bool,
    ) -> Compiled {
        let key = self.key(key_node)?;
        let kind = method_kind(kind);
        let function = self.method(value, object, key.naming(), kind)?;
        if enumerable && kind == MethodKind::Method {
            self.define_property(object, key, function);
        } else {
            let key = self.key_register(key);
            self.at(key_node);
            self.emit(op::DefineMethod { object, key, function, kind, enumerable });
        }
        Ok(())
    }

    #[inline(never)]
    pub(super) fn template(&mut self, parts: List, dst: Option<Reg>) -> Compiled<Reg> {
        let parts = self.ast.list(parts);
        if let &[only] = parts
            && let Node::TemplateText { cooked: Some(text), .. } = self.ast.node(only)
        {
            return Ok(self.load_string(text, dst));
        }
        let mark = self.mark();
        let mut strings = RegList { first: mark.0, count: 0 };
        for &part in parts {
            if strings.count == MAX_LIST {
                self.emit(op::Concat { parts: strings, dst: strings.first });
                self.next_register = strings.first.plus(1);
                strings.count = 1;
            }
            match self.ast.node(part) {
                Node::TemplateText { cooked: Some(Name::EMPTY), .. } => continue,
                Node::TemplateText { cooked: Some(text), .. } => _ = self.load_string(text, None),
                _ => {
                    let (below, src) = (self.mark(), self.value(part)?);
                    self.release(below);
                    let dst = self.temporary();
                    self.at(part);
                    self.emit(op::ToString { src, dst });
                }
            }
            strings.count += 1;
        }
        if strings.count == 1 {
            return Ok(self.deliver(strings.first, dst));
        }
        self.release(mark);
        let dst = self.destination(dst);
        self.emit(op::Concat { parts: strings, dst });
        Ok(dst)
    }
}

pub(super) fn method_kind(kind: PropertyKind) -> MethodKind {
    match kind {
        PropertyKind::Getter => MethodKind::Getter,
        PropertyKind::Setter => MethodKind::Setter,
        _ => MethodKind::Method,
    }
}
