//! Prototypes, and `instanceof`.

use ferrite_js_bytecode::{Instruction, Reg};
use ferrite_js_mir::{Access as Width, Comparison};
use ferrite_js_vm::{Shape, Tag, Value, names};

use super::properties::region_of;
use crate::feedback::{self, Receiver};
use crate::ir::Node;
use crate::leaves::Leaf;
use crate::lower::guards::Outcome;
use crate::lower::{Lowered, Lowering, Operand, Unlowered};
use crate::regions::Region;
use crate::types::Types;

impl<'s> Lowering<'_, 's> {
    pub(super) fn prototype_instruction(&mut self, instruction: Instruction) -> Option<Lowered<'s>> {
        Some(match instruction {
            Instruction::GetPrototype(op) => self.get_prototype(op.object, op.dst),
            Instruction::InstanceOf(op) => self.instance_of(op.value, op.constructor).and_then(|outcome| {
                let is_instance = self.of_outcome(outcome);
                self.result(op.dst, is_instance)
            }),
            _ => return None,
        })
    }

    fn get_prototype(&mut self, object: Reg, dst: Reg) -> Lowered<'s> {
        let object = self.read(object);
        let Some(constant) = self.state[object].constant.and_then(Value::as_object) else {
            let prototype = self.prototype_of(object);
            self.require(prototype, Comparison::NotEqual, 0);
            let prototype = self.of_payload(Tag::Object, prototype);
            return self.result(dst, prototype);
        };
        if constant.shape(self.cx).is_dictionary(self.cx) {
            let watchpoint = constant.chain_watchpoint(self.cx)?.ok_or(Unlowered::Generic)?;
            self.rely_on(watchpoint);
        } else {
            self.guard_shape(object, constant)?;
        }
        let prototype = self.cx.root(constant.shape(self.cx).prototype(self.cx));
        self.constant_result(dst, prototype.map_or(Value::NULL, Value::from))
    }

    pub(in crate::lower) fn prototype_of(&mut self, object: Operand) -> Node {
        let object = self.payload(object);
        let shape = self.shape_of(object);
        self.field(Width::I32, shape, Shape::PROTOTYPE, Region::Settled)
    }

    /// With the constructor and the value's shape fixed, the answer changes only with a watchpoint or
    /// with the constructor's `prototype`.
    fn instance_of(&mut self, value: Reg, constructor: Reg) -> Result<Outcome, Unlowered> {
        let (value, constructor) = (self.read(value), self.read(constructor));
        let seen: feedback::InstanceOf = self.seen();
        let function = self.exact(constructor, seen.constructor)?.as_object().ok_or(Unlowered::Generic)?;
        let (location, watchpoint) = self.access_of(function, |cx| function.instance_test_access(cx))?;
        self.guard_shape(constructor, function)?;
        self.rely_on(watchpoint);
        if !self.narrow(value, seen.value.types())?.contains(Types::OBJECT) {
            let is_object = self.has_types(value, Types::OBJECT);
            return self.require_outcome(is_object.holds_if(false)).map(|()| Outcome::Known(false));
        }
        // SAFETY: the location was just worked out for this function.
        let target = self
            .cx
            .root(unsafe { function.read_at(self.cx, location) })
            .as_object()
            .ok_or(Unlowered::Generic)?;
        let prototype = self.load_slot(constructor, location, region_of(names::PROTOTYPE));
        self.pin(prototype, target.into())?;
        let shape = self.known_shape(value).or(if let Receiver::Shape(shape) = seen.value {
            Some(shape)
        } else {
            None
        });
        let Some((shape, first)) = shape.zip(self.cx.root(shape.and_then(|shape| shape.prototype(self.cx))))
        else {
            let arguments = [self.expect(value, Types::OBJECT)?, self.payload(prototype)];
            return Ok(self.leaf_outcome(Leaf::InheritsFrom, &arguments));
        };
        let chain = first.chain_watchpoint(self.cx)?.ok_or(Unlowered::Generic)?;
        self.rely_on(chain);
        self.require_shape(value, shape)?;
        let mut links = core::iter::successors(Some(first), |link| link.shape(self.cx).prototype(self.cx));
        Ok(Outcome::Known(links.any(|link| link == target)))
    }
}
