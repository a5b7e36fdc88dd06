//! Named and private properties, and object literals. A shape guard picks the case, and watchpoints
//! stand in for every check on prototypes.

use alloc::vec::Vec;

use ferrite_js_bytecode::{ConstantId, Instruction, Reg};
use ferrite_js_mir::{Access as Width, Comparison};
use ferrite_js_vm::{
    Access, Class, FieldType, Intrinsic, JsString, List, Object, PropertyKey, Shape, SlotLocation, Tag,
    Value, names,
};

use crate::feedback::{self, Property, Receiver};
use crate::ir::{Layout, Node, Op, Place, Test};
use crate::leaves::Leaf;
use crate::lower::guards::Outcome;
use crate::lower::{Lowered, Lowering, Operand, Unlowered};
use crate::regions::Region;
use crate::types::Types;

/// How a store is resolved.
#[derive(Clone, Copy, PartialEq, Eq)]
enum StoreKind {
    Assign,
    Define,
}

/// What a read of a property comes to.
pub enum Found<'s> {
    Value(Operand),
    Getter(Object<'s>),
}

fn region_of(key: PropertyKey<'_>) -> Region {
    Region::Property(Region::hash(key.to_raw_value().payload()))
}

impl<'s> Lowering<'_, 's> {
    pub(super) fn property(&mut self, instruction: Instruction) -> Option<Lowered<'s>> {
        use Instruction::*;
        Some(match instruction {
            GetProp(op) => self.get_named(op.object, op.object, op.name, op.dst),
            GetSuperProp(op) => self.get_named(op.object, op.this, op.name, op.dst),
            GetMethod(op) => self.get_method(op.object, op.name, op.dst),
            GetLength(op) => self.get_length(op.object, op.dst),
            SetProp(op) => self.set_named(op.object, op.name, op.src, StoreKind::Assign),
            DefineProp(op) => self.set_named(op.object, op.name, op.src, StoreKind::Define),
            GetPrivate(op) => self.private_slot(op.object, op.name).and_then(|(object, location, region)| {
                let value = self.load_own(object, location, region)?;
                self.result(op.dst, value)
            }),
            SetPrivate(op) => self.private_slot(op.object, op.name).and_then(|(object, location, region)| {
                let value = self.read(op.src);
                self.keep_field_type(object, location, value)?;
                self.store_slot(object, location, region, value);
                self.fall_through()
            }),
            DefinePrivate(op) => self
                .private_name(op.name)
                .and_then(|key| self.set_keyed(op.object, key, op.src, StoreKind::Define)),
            GetPrototype(op) => self.get_prototype(op.object, op.dst),
            NewObject(op) => {
                let shape = self.cx.root(self.frame.code.cache(self.cx, op.cache).shape(self.cx));
                let object =
                    shape.ok_or(Unlowered::NotReady).and_then(|shape| self.new_object(shape, Vec::new()));
                object.and_then(|object| self.result(op.dst, object))
            }
            InstanceOf(op) => self.instance_of(op.value, op.constructor).and_then(|outcome| {
                let is_instance = self.of_outcome(outcome);
                self.result(op.dst, is_instance)
            }),
            _ => return None,
        })
    }

    /// Knows an object's shape again if the one that it had, or that a constant has now, is stable.
    fn recall_shape(&mut self, operand: Operand) -> Result<(), Unlowered> {
        let facts = self.state[operand];
        let constant = facts.constant.and_then(Value::as_object);
        let shape = facts.former_shape.or(self.cx.root(constant.map(|object| object.shape(self.cx))));
        let is_wanted = self.trusts_shapes() && self.known_shape(operand).is_none();
        if let Some(shape) =
            shape.filter(|shape| is_wanted && shape.is_stable(self.cx) && shape.is_cacheable(self.cx))
        {
            let watchpoint = shape.stability_watchpoint(self.cx)?;
            self.rely_on(watchpoint);
            self.state[operand].shape = Some(shape);
        }
        Ok(())
    }

    /// An object with the shape that an operand is known or expected to have, if there is one shape.
    fn model_of(&mut self, operand: Operand, seen: Receiver<'s>) -> Result<Option<Object<'s>>, Unlowered> {
        self.recall_shape(operand)?;
        let constant = self.state[operand].constant.and_then(Value::as_object);
        let shape = match (self.known_shape(operand), constant, seen) {
            (Some(shape), ..) | (_, None, Receiver::Shape(shape)) => shape,
            (_, Some(object), Receiver::Shape(shape)) if object.shape(self.cx).is_cacheable(self.cx) => shape,
            (_, None, Receiver::Holder(holder)) => return Ok(Some(holder)),
            _ => return Ok(constant),
        };
        if constant.is_some_and(|object| object.shape(self.cx) == shape) {
            return Ok(constant);
        }
        let info = self.cx.root(self.frame.code.info(self.cx));
        Ok(Some(shape.blank_object(self.cx, info)?))
    }

    /// Asks `model` for an access. Making a lazy property may change its shape, which the real object's has not.
    fn access_of<T>(
        &mut self,
        model: Object<'s>,
        ask: impl FnOnce(&mut ferrite_js_vm::Scope<'s>) -> ferrite_js_vm::Result<Option<T>>,
    ) -> Result<T, Unlowered> {
        let shape = self.cx.root(model.shape(self.cx));
        let access = ask(self.cx)?;
        access.filter(|_| model.shape(self.cx) == shape).ok_or(Unlowered::NotReady)
    }

    fn shape_of(&mut self, object: Node) -> Node {
        self.field(Width::I32, object, Object::SHAPE, Region::Shape)
    }

    /// Whether an object has a shared shape.
    pub(in crate::lower) fn has_shape(
        &mut self,
        object: Operand,
        shape: Shape<'s>,
    ) -> Result<Outcome, Unlowered> {
        self.recall_shape(object)?;
        if let Some(known) = self.known_shape(object) {
            return Ok(Outcome::Known(known == shape));
        }
        let cell = self.payload(object);
        Ok(Outcome::Tested(Test(Comparison::Equal, self.shape_of(cell), self.embed(shape))))
    }

    /// Guards that an operand has the shape that `model` has now.
    fn guard_shape(&mut self, operand: Operand, model: Object<'s>) -> Result<(), Unlowered> {
        let shape = self.cx.root(model.shape(self.cx));
        if self.state[operand].object.is_none() {
            self.expect_object(operand)?;
        }
        let outcome = self.has_shape(operand, shape)?;
        self.require_outcome(outcome)?;
        if shape.is_dictionary(self.cx) {
            // No other object has that shape.
            self.keep(model);
            self.state[operand].constant = Some(model.into());
        } else if shape.is_cacheable(self.cx) {
            self.state[operand].shape = Some(shape);
        }
        Ok(())
    }

    /// The place of a slot among a virtual object's fields.
    fn virtual_field(&self, object: Operand, location: SlotLocation) -> Option<usize> {
        let is_plain = matches!(self.state.object(object)?.layout, Layout::Object { .. });
        match location {
            SlotLocation::Inline(offset) if is_plain => Some((offset - Object::SLOTS) as usize / 8),
            _ => None,
        }
    }

    fn slot_place(&mut self, object: Operand, location: SlotLocation) -> Place {
        let object = self.payload(object);
        match location {
            SlotLocation::Inline(offset) => Place::field(object, offset),
            SlotLocation::Overflow(offset) => {
                Place::field(self.field(Width::I32, object, Object::OVERFLOW, Region::Overflow), offset)
            }
        }
    }

    pub(in crate::lower) fn load_slot(
        &mut self,
        object: Operand,
        location: SlotLocation,
        region: Region,
    ) -> Operand {
        if let Some((index, known)) = self.virtual_field(object, location).zip(self.state.object(object)) {
            return known.fields[index];
        }
        let place = self.slot_place(object, location);
        self.load(place, region)
    }

    /// As `load_slot`, of an object whose shape has just been guarded.
    fn load_own(
        &mut self,
        object: Operand,
        location: SlotLocation,
        region: Region,
    ) -> Result<Operand, Unlowered> {
        let value = self.load_slot(object, location, region);
        if let Some(shape) = self.state[object].shape.filter(|_| self.trusts_shapes())
            && let FieldType::Only(tag) = shape.field_type(self.cx, location)
        {
            let watchpoint = shape.field_types_watchpoint(self.cx)?;
            self.rely_on(watchpoint);
            self.refine(value, Types::of_tag(tag));
        }
        Ok(value)
    }

    /// Before a store to an object whose shape has just been guarded: widens the field's type to what is expected,
    /// and guards that the value is of that type.
    fn keep_field_type(
        &mut self,
        object: Operand,
        location: SlotLocation,
        value: Operand,
    ) -> Result<(), Unlowered> {
        let Some(shape) = self.known_shape(object) else { return Ok(()) };
        let expected = self.narrow(value, self.seen::<Property>().stored).unwrap_or(self.state[value].types);
        match shape.widen_field(self.cx, location, FieldType::of(expected.tag())) {
            FieldType::Only(tag) => self.guard_types(value, Types::of_tag(tag)),
            FieldType::Any | FieldType::Unused => Ok(()),
        }
    }

    pub(in crate::lower) fn store_slot(
        &mut self,
        object: Operand,
        location: SlotLocation,
        region: Region,
        value: Operand,
    ) {
        if let Some((index, known)) = self.virtual_field(object, location).zip(self.state.object_mut(object))
        {
            known.fields.resize(known.fields.len().max(index + 1), value);
            known.fields[index] = value;
        } else {
            let place = self.slot_place(object, location);
            self.store_in_heap(object, place, region, value);
        }
    }

    pub(in crate::lower) fn load_property(
        &mut self,
        start: Operand,
        key: PropertyKey<'s>,
        seen: Receiver<'s>,
    ) -> Result<Found<'s>, Unlowered> {
        let prototype = match self.narrow(start, seen.types())? {
            Types::STRING if key != names::LENGTH => Some((Types::STRING, Intrinsic::StringPrototype)),
            types if types.is_within(Types::NUMBER) => Some((Types::NUMBER, Intrinsic::NumberPrototype)),
            types if types.contains(Types::OBJECT) => None,
            _ => return Err(Unlowered::Generic),
        };
        let mut holder = start;
        if let Some((types, prototype)) = prototype {
            self.guard_types(start, types)?;
            let prototype = self.cx.root(self.frame.code.realm(self.cx)).intrinsic(self.cx, prototype)?;
            holder = self.constant(prototype.into());
        }
        let Some(model) = self.model_of(holder, seen)? else {
            let name = self.constant(key.to_raw_value());
            return self.load_cached(Leaf::LoadNamed, holder, name).map(Found::Value);
        };
        let access = self.access_of(model, |cx| model.load_access(cx, key))?;
        // A dictionary's own watchpoint covers its layout, so a constant one needs no guard.
        let is_watched = self.state[holder].constant == Some(model.into())
            && model.shape(self.cx).is_dictionary(self.cx)
            && !matches!(access, Access::Own(_));
        if !is_watched {
            self.guard_shape(holder, model)?;
        }
        let (found, watchpoint) = match access {
            Access::Own(location) => {
                return self.load_own(holder, location, region_of(key)).map(Found::Value);
            }
            Access::Constant { value, watchpoint } => (Found::Value(self.constant(value.into())), watchpoint),
            Access::Missing { watchpoint } => (Found::Value(self.constant(Value::UNDEFINED)), watchpoint),
            Access::Accessor { function, watchpoint } => (Found::Getter(function), watchpoint),
            Access::Inherited { holder, location, watchpoint } => {
                let holder = self.constant(holder.into());
                (Found::Value(self.load_slot(holder, location, region_of(key))), watchpoint)
            }
            Access::Add { .. } => return Err(Unlowered::Generic),
        };
        self.rely_on(watchpoint);
        Ok(found)
    }

    /// The cache that all sites share may miss at any time, so this needs the interpreter's path behind it.
    fn require_fallback(&mut self) -> Result<(), Unlowered> {
        self.current.wants_fallback = true;
        if self.is_optimizing() && !self.current.failure.has_fallback {
            Err(Unlowered::Generic)
        } else {
            Ok(())
        }
    }

    pub(in crate::lower) fn load_cached(
        &mut self,
        leaf: Leaf,
        object: Operand,
        key: Operand,
    ) -> Result<Operand, Unlowered> {
        self.require_fallback()?;
        let arguments = [self.expect(object, Types::OBJECT)?, self.tagged(key)];
        Ok(self.leaf(leaf, &arguments, Types::ANY))
    }

    pub(in crate::lower) fn store_cached(
        &mut self,
        object: Operand,
        key: Operand,
        value: Operand,
    ) -> Lowered<'s> {
        self.require_fallback()?;
        let arguments = [self.expect(object, Types::OBJECT)?, self.tagged(key), self.tagged(value)];
        self.leaf(Leaf::StoreKeyed, &arguments, Types::ANY);
        self.state.forget_shapes();
        self.fall_through()
    }

    pub(in crate::lower) fn get_keyed(
        &mut self,
        start: Operand,
        receiver: Operand,
        key: PropertyKey<'s>,
        seen: Receiver<'s>,
        dst: Reg,
    ) -> Lowered<'s> {
        match self.load_property(start, key, seen)? {
            Found::Value(value) => self.result(dst, value),
            Found::Getter(getter) => self.call_accessor(getter, receiver, None, Some(dst)),
        }
    }

    fn receiver(&self) -> Receiver<'s> {
        self.seen::<Property>().receiver
    }

    fn get_named(&mut self, object: Reg, receiver: Reg, name: ConstantId, dst: Reg) -> Lowered<'s> {
        let (start, receiver, key) =
            (self.read(object), self.read(receiver), self.frame.code.key(self.cx, name)?);
        self.get_keyed(start, receiver, key, self.receiver(), dst)
    }

    fn get_method(&mut self, object: Reg, name: ConstantId, dst: Reg) -> Lowered<'s> {
        let (receiver, key) = (self.read(object), self.frame.code.key(self.cx, name)?);
        let Found::Value(method) = self.load_property(receiver, key, self.receiver())? else {
            return Err(Unlowered::Generic);
        };
        self.write(dst.plus(1), receiver);
        self.result(dst, method)
    }

    fn get_length(&mut self, object: Reg, dst: Reg) -> Lowered<'s> {
        let value = self.read(object);
        if let Some(elements) = self.virtual_elements(value) {
            return self.constant_result(dst, Value::int(elements.len() as i32));
        }
        let len = if self.narrow(value, self.receiver().types())? == Types::STRING {
            let string = self.expect(value, Types::STRING)?;
            self.field(Width::I32, string, JsString::LEN, Region::TextLength)
        } else if self.receiver() == Receiver::DenseArray {
            let array = self.require_dense(value, Class::Array)?;
            self.dense_elements(array).1
        } else {
            return self.get_keyed(value, value, names::LENGTH, self.receiver(), dst);
        };
        let len = self.of_payload(Tag::Int, len);
        self.result(dst, len)
    }

    fn set_named(&mut self, object: Reg, name: ConstantId, src: Reg, kind: StoreKind) -> Lowered<'s> {
        let key = self.frame.code.key(self.cx, name)?;
        self.set_keyed(object, key, src, kind)
    }

    fn set_keyed(&mut self, object: Reg, key: PropertyKey<'s>, src: Reg, kind: StoreKind) -> Lowered<'s> {
        let (target, value) = (self.read(object), self.read(src));
        if !self.narrow(target, self.receiver().types())?.contains(Types::OBJECT) {
            return Err(Unlowered::Generic);
        }
        let model = match self.model_of(target, self.receiver())? {
            Some(model) => model,
            None if kind == StoreKind::Define => return Err(Unlowered::Generic),
            None => {
                let name = self.constant(key.to_raw_value());
                return self.store_cached(target, name, value);
            }
        };
        let access = self.access_of(model, |cx| match kind {
            StoreKind::Assign => model.store_access(cx, key),
            StoreKind::Define => model.define_access(cx, key),
        })?;
        self.guard_shape(target, model)?;
        if let Access::Own(location) | Access::Add { location, .. } = access {
            self.keep_field_type(target, location, value)?;
        }
        match access {
            Access::Own(location) => self.store_slot(target, location, region_of(key), value),
            Access::Add { shape, location, watchpoint } => {
                self.rely_on(watchpoint);
                self.add_property(target, shape, location, region_of(key), value);
            }
            Access::Accessor { function, watchpoint } => {
                self.rely_on(watchpoint);
                return self.call_accessor(function, target, Some(value), None);
            }
            _ => return Err(Unlowered::Generic),
        }
        self.fall_through()
    }

    fn add_property(
        &mut self,
        target: Operand,
        shape: Shape<'s>,
        location: SlotLocation,
        region: Region,
        value: Operand,
    ) {
        if let SlotLocation::Overflow(offset) = location {
            // With no overflow list, the arena's first bytes read as an empty one.
            let (object, index) = (self.payload(target), (offset - List::ITEMS) / 8);
            let overflow = self.field(Width::I32, object, Object::OVERFLOW, Region::Overflow);
            let len = self.field(Width::I32, overflow, List::LEN, Region::Overflow);
            let (has_room, needed) = (self.test(Comparison::Above, len, index), self.word(index + 1));
            self.ensure(has_room, Leaf::ReserveOverflow, [object, needed]);
        }
        self.store_slot(target, location, region, value);
        let layout = Layout::Object { shape: self.keep(shape) };
        if let Some(object) = self.state.object_mut(target) {
            object.layout = layout;
            return;
        }
        let (owner, node) = (self.payload(target), self.embed(shape));
        let slot = Place::field(owner, Object::SHAPE);
        self.push(Op::Store(Width::I32, slot, Region::Shape, node));
        if !self.state[target].is_young {
            self.push(Op::Barrier { owner, slot, tag: None });
        }
        let old = self.state[target].shape;
        self.state
            .all_facts()
            .for_each(|facts| facts.shape = facts.shape.filter(|&known| Some(known) != old));
        self.state[target].shape = Some(shape);
    }

    fn private_name(&mut self, name: Reg) -> Result<PropertyKey<'s>, Unlowered> {
        let name = self.read(name);
        self.exact(name, self.seen::<Property>().symbol)?
            .as_symbol()
            .map(PropertyKey::from)
            .ok_or(Unlowered::Generic)
    }

    fn private_slot(&mut self, object: Reg, name: Reg) -> Result<(Operand, SlotLocation, Region), Unlowered> {
        let (object, key) = (self.read(object), self.private_name(name)?);
        let model = self.model_of(object, self.receiver())?.ok_or(Unlowered::Generic)?;
        let location = model.private_access(self.cx, key).ok_or(Unlowered::Generic)?;
        self.guard_shape(object, model)?;
        Ok((object, location, region_of(key)))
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

    fn prototype_of(&mut self, object: Operand) -> Node {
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
        self.guard_types(value, Types::OBJECT)?;
        let has_shape = self.has_shape(value, shape)?;
        self.require_outcome(has_shape)?;
        self.state[value].shape = Some(shape);
        let mut links = core::iter::successors(Some(first), |link| link.shape(self.cx).prototype(self.cx));
        Ok(Outcome::Known(links.any(|link| link == target)))
    }
}
