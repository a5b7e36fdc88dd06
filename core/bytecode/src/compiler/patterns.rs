//! Destructuring, in declarations, parameters and assignments.

use ferrite_js_arena::JobVec;
use ferrite_js_syntax::ast::{Node, NodeId};

use super::iteration::Iterator;
use super::literals::Key;
use super::literals::PROPERTIES_OF_SPREAD;
use super::places::Place;
use super::{Compiled, Compiler};
use crate::{Reg, RegList, opcodes as op};

/// What a pattern does to the names in it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Binds {
    /// Assigns to them, as an assignment expression or a `var` does.
    Assignment,
    /// Initialises them.
    Declaration,
}

/// An element of a pattern whose target has been evaluated, and that waits for its value.
#[derive(Clone, Copy)]
struct Element {
    target: NodeId,
    default: Option<NodeId>,
    /// Missing if the target is itself a pattern.
    place: Option<Place>,
    /// Where to put the value.
    register: Reg,
}

impl Compiler<'_, '_, '_> {
    pub(super) fn is_pattern(&self, node: NodeId) -> bool {
        matches!(self.ast.node(node), Node::Array { .. } | Node::Object { .. })
    }

    /// Gives `src` to a target that may be a pattern, and may have a default, which replaces `src`.
    pub(super) fn bind_target(&mut self, node: NodeId, src: Reg, binds: Binds) -> Compiled {
        let mark = self.mark();
        let element = self.prepare_element(node, binds, Some(src))?;
        self.finish_element(element, binds)?;
        self.release(mark);
        Ok(())
    }

    fn prepare_element(&mut self, node: NodeId, binds: Binds, register: Option<Reg>) -> Compiled<Element> {
        let (target, default) = match self.ast.node(node) {
            Node::Assign { target, value } => (target, Some(value)),
            Node::Spread(target) => (target, None),
            _ => (node, None),
        };
        let (place, own_register) = match self.ast.node(target) {
            Node::Array { .. } | Node::Object { .. } => (None, None),
            Node::Identifier(name) if binds == Binds::Declaration => {
                (Some(Place::Declared(name)), self.unobservable_register(name))
            }
            _ => (Some(self.place_to_assign(target, node)?), None),
        };
        Ok(Element { target, default, place, register: self.destination(register.or(own_register)) })
    }

    fn finish_element(&mut self, element: Element, binds: Binds) -> Compiled {
        let Element { target, default, place, register } = element;
        if let Some(default) = default {
            let is_given = self.label();
            self.emit(op::JumpUndefined { src: register, expect: false, target: is_given.target() });
            self.named(default, self.naming_of(target), Some(register))?;
            self.bind(is_given);
        }
        match place {
            Some(place) => self.store(target, place, register),
            None => {
                self.at(target);
                self.destructure(target, register, binds)
            }
        }
    }

    /// `src` must be a register that the pattern does not assign to.
    pub(super) fn destructure(&mut self, pattern: NodeId, src: Reg, binds: Binds) -> Compiled {
        self.descend()?;
        let mark = self.mark();
        match self.ast.node(pattern) {
            Node::Object { properties, .. } => self.object_pattern(self.ast.list(properties), src, binds)?,
            Node::Array { elements, .. } => {
                let (elements, iterator) = (self.ast.list(elements), self.get_iterator(src));
                if !cfg!(feature = "compact")
                    && elements.iter().all(|&element| self.is_infallible_target(element, binds))
                {
                    self.simple_array_pattern(elements, iterator, binds)?;
                } else {
                    self.array_pattern(elements, iterator, binds)?;
                }
            }
            _ => unreachable!("only arrays and objects are patterns"),
        }
        self.release(mark);
        Ok(())
    }

    #[inline(never)]
    fn object_pattern(&mut self, properties: &[NodeId], object: Reg, binds: Binds) -> Compiled {
        // Reading a property is check enough, if nothing comes before it.
        let starts_with_read = properties.first().is_some_and(|&first| {
            matches!(self.ast.node(first), Node::Property { key, value, .. }
                if self.known_name(key).is_some() && self.is_infallible_target(value, binds))
        });
        if !starts_with_read {
            self.emit(op::CheckCoercible { src: object });
        }
        let has_rest = properties.last().is_some_and(|&last| matches!(self.ast.node(last), Node::Spread(_)));
        let mut excluded = RegList { first: self.next_register, count: 0 };
        for &property in properties {
            let mut mark = self.mark();
            let Node::Property { key, value, .. } = self.ast.node(property) else {
                let element = self.prepare_element(property, binds, None)?;
                let cache = self.cache();
                self.emit(op::NewObject { capacity: PROPERTIES_OF_SPREAD, cache, dst: element.register });
                self.emit(op::CopyDataProperties { object: element.register, src: object, excluded });
                return self.finish_element(element, binds);
            };
            self.descend()?;
            let key = self.key(key)?;
            if has_rest {
                self.key_register(key);
                excluded.count += 1;
                mark = self.mark();
            }
            let element = self.prepare_element(value, binds, None)?;
            self.at(property);
            match key {
                Key::Name(name) => self.get_property(object, name, element.register),
                Key::Register(key) => self.emit(op::GetElem { object, key, dst: element.register }),
            }
            self.finish_element(element, binds)?;
            self.release(mark);
        }
        Ok(())
    }

    /// Whether an element is a hole, or a variable that takes a value without running script or throwing.
    fn is_infallible_target(&self, element: NodeId, binds: Binds) -> bool {
        match self.ast.node(element) {
            Node::Identifier(name) => binds == Binds::Declaration || self.assignable_register(name).is_some(),
            other => matches!(other, Node::Hole),
        }
    }

    /// Only the iterator can throw here, so it needs no handler, and control flow knows when it is done.
    #[inline(never)]
    fn simple_array_pattern(&mut self, elements: &[NodeId], iterator: Iterator, binds: Binds) -> Compiled {
        let (mut exhausted, end, mark) = (JobVec::new(self.job.allocator()), self.label(), self.mark());
        for &node in elements {
            self.descend()?;
            let (label, is_hole) = (self.label(), matches!(self.ast.node(node), Node::Hole));
            let element = if is_hole { None } else { Some(self.prepare_element(node, binds, None)?) };
            self.iterator_step(iterator, label, element.map(|element| element.register));
            element.map_or(Ok(()), |element| self.finish_element(element, binds))?;
            exhausted.push((label, element))?;
            self.release(mark);
        }
        self.close_iterator(iterator, false);
        self.jump(end);
        self.temporary();
        for &(label, element) in exhausted.iter() {
            self.bind(label);
            if let Some(element) = element {
                self.emit(op::LoadUndefined { dst: element.register });
                self.finish_element(element, binds)?;
            }
        }
        self.bind(end);
        Ok(())
    }

    #[inline(never)]
    fn array_pattern(&mut self, elements: &[NodeId], iterator: Iterator, binds: Binds) -> Compiled {
        let done = self.temporary();
        self.emit(op::LoadBool { value: false, dst: done });
        let (guard, end) = (self.guard_iterator(iterator, Some(done))?, self.label());
        let mark = self.mark();
        for &node in elements {
            self.descend()?;
            let kind = self.ast.node(node);
            let element =
                if let Node::Hole = kind { None } else { Some(self.prepare_element(node, binds, None)?) };
            let register = element.map(|element| element.register);
            match (kind, register) {
                (Node::Spread(_), Some(array)) => self.collect_rest(iterator, done, array),
                _ => self.next_or_undefined(iterator, done, register),
            }
            element.map_or(Ok(()), |element| self.finish_element(element, binds))?;
            self.release(mark);
        }
        let closing = self.label();
        self.jump(closing);
        self.end_iterator_guard(guard)?;
        self.bind(closing);
        self.emit(op::JumpTruthy { src: done, expect: true, target: end.target() });
        self.close_iterator(iterator, false);
        self.bind(end);
        Ok(())
    }

    /// `done` is set around each step, as an iterator that throws is not closed.
    fn next_or_undefined(&mut self, iterator: Iterator, done: Reg, dst: Option<Reg>) {
        let (exhausted, end) = (self.label(), self.label());
        self.emit(op::JumpTruthy { src: done, expect: true, target: exhausted.target() });
        self.emit(op::LoadBool { value: true, dst: done });
        self.iterator_step(iterator, exhausted, dst);
        self.emit(op::LoadBool { value: false, dst: done });
        self.jump(end);
        self.bind(exhausted);
        if dst.is_some() {
            self.load_undefined(dst);
        }
        self.bind(end);
    }

    fn collect_rest(&mut self, iterator: Iterator, done: Reg, array: Reg) {
        let (src, exhausted) = (self.temporary(), self.label());
        self.emit(op::NewArray { elements: RegList { first: src, count: 0 }, dst: array });
        self.emit(op::JumpTruthy { src: done, expect: true, target: exhausted.target() });
        self.emit(op::LoadBool { value: true, dst: done });
        let header = self.code.loop_header();
        self.iterator_step(iterator, exhausted, Some(src));
        self.emit(op::ArrayAppend { array, src });
        self.jump(header);
        self.bind(exhausted);
    }
}
