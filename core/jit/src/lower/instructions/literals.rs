//! Object literals, with what is spread into them, and regular expression literals.

use alloc::vec::Vec;

use ferrite_js_bytecode::{Instruction, opcodes};
use ferrite_js_mir::{Access, Comparison};
use ferrite_js_vm::{Attributes, Class, NO_ELEMENTS, Object, Shape, Value, Vm};

use super::properties::{StoreKind, region_of};
use crate::feedback::{Property, Receiver};
use crate::lower::{Lowered, Lowering, Operand, Unlowered};
use crate::regions::Region;
use crate::types::Types;

/// An object with more properties than this is spread by the interpreter's path.
const MOST_COPIED: u32 = 24;

/// Whether spreading an object of this shape that has no elements is just copying its slots.
fn is_copyable(vm: &Vm, shape: Shape<'_>) -> bool {
    let is_plain = |slot| {
        let entry = shape.keyed_entry(vm, slot);
        entry.is_some_and(|(key, attributes)| {
            key.as_symbol().is_none() && !attributes.contains(Attributes::ACCESSOR)
        })
    };
    shape.class(vm) == Class::Ordinary
        && !shape.is_dictionary(vm)
        && shape.len(vm) <= MOST_COPIED
        && (0..shape.len(vm)).all(is_plain)
}

/// Whether spreading `source` can have inline code.
pub fn has_copyable_slots(vm: &Vm, source: Object<'_>) -> bool {
    source.elements(vm) == NO_ELEMENTS && is_copyable(vm, source.shape(vm))
}

impl<'s> Lowering<'_, 's> {
    /// OrdinaryObjectCreate, if the prototype is a constant.
    pub(in crate::lower) fn new_ordinary(&mut self, prototype: Operand) -> Result<Operand, Unlowered> {
        let constant = self.state[prototype].constant.filter(|value| value.is_object() || value.is_null());
        let prototype = constant.ok_or(Unlowered::Generic)?.as_object();
        let shape = Object::initial_shape(self.cx, Class::Ordinary, prototype, 0)?;
        self.new_object(shape, Vec::new())
    }

    pub(super) fn literal(&mut self, instruction: Instruction) -> Option<Lowered<'s>> {
        Some(match instruction {
            Instruction::NewObject(op) => {
                let shape = self.cx.root(self.frame.code.cache(self.cx, op.cache).shape(self.cx));
                let object =
                    shape.ok_or(Unlowered::NotReady).and_then(|shape| self.new_object(shape, Vec::new()));
                object.and_then(|object| self.result(op.dst, object))
            }
            Instruction::CopyDataProperties(op) => self.copy_slots(op),
            Instruction::NewRegExp(op) => self.new_regexp(op),
            _ => return None,
        })
    }

    /// Copying the same properties again changes nothing, so the code may leave when it has copied only some.
    fn copy_slots(&mut self, op: opcodes::CopyDataProperties) -> Lowered<'s> {
        let (target, source) = (self.read(op.object), self.read(op.src));
        let excluded = op.excluded.iter().map(|reg| {
            let key = self.read(reg);
            self.state[key].constant
        });
        let excluded: Vec<Value> = excluded.collect::<Option<_>>().ok_or(Unlowered::Generic)?;
        let seen =
            if let Receiver::Shape(shape) = self.seen::<Property>().receiver { Some(shape) } else { None };
        let shape = self.known_shape(source).or(seen).filter(|&shape| is_copyable(self.cx, shape));
        // An object that could become a dictionary on the way would lose its shape.
        let has_room = self.known_shape(target).is_some_and(|own| own.len(self.cx) <= 2 * MOST_COPIED);
        let shape = shape.filter(|_| has_room).ok_or(Unlowered::Generic)?;
        if !self.is_virtual_object(source) {
            let object = self.expect(source, Types::OBJECT)?;
            let has_shape = self.has_shape(source, shape)?;
            self.require_outcome(has_shape)?;
            let elements = self.field(Access::I32, object, Object::ELEMENTS, Region::Storage);
            self.require(elements, Comparison::Equal, NO_ELEMENTS);
            self.state[source].shape = Some(shape);
        }
        let mut properties = Vec::new();
        for slot in 0..shape.len(self.cx) {
            let listed = shape.keyed_entry(self.cx, slot).filter(|(key, attributes)| {
                attributes.contains(Attributes::ENUMERABLE) && !excluded.contains(&key.to_raw_value())
            });
            if let Some(key) = self.cx.root(listed.map(|(key, _)| key)) {
                properties.push((key, self.load_own(source, shape.location(self.cx, slot), region_of(key))?));
            }
        }
        // Replacing an accessor has no inline code, and must be found before anything is stored.
        let own = self.known_shape(target).ok_or(Unlowered::Generic)?;
        if (0..own.len(self.cx))
            .any(|slot| own.keyed_entry(self.cx, slot).is_some_and(|entry| entry.1 != Attributes::PLAIN))
        {
            return Err(Unlowered::Generic);
        }
        for (key, value) in properties {
            self.set_keyed(target, key, value, StoreKind::Define, Property::default())?;
        }
        self.state.unpaid_fuel += shape.len(self.cx);
        self.fall_through()
    }

    /// A copy of the literal's first object, which no script has seen.
    fn new_regexp(&mut self, op: opcodes::NewRegExp) -> Lowered<'s> {
        let first = self.cx.root(self.frame.code.cache(self.cx, op.cache).target_object(self.cx));
        let first = first.ok_or(Unlowered::NotReady)?;
        let shape = self.cx.root(first.shape(self.cx));
        let slots =
            (0..first.slot_count(self.cx)).map(|slot| self.constant(first.internal(self.cx, slot))).collect();
        let regexp = self.new_object(shape, slots)?;
        self.result(op.dst, regexp)
    }
}
