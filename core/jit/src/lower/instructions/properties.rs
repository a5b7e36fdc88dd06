//! Named and private properties. A shape guard picks the case, and watchpoints stand in for every check on
//! prototypes.

use ferrite_js_bytecode::{ConstantId, Instruction, Reg};
use ferrite_js_mir::{Access as Width, Comparison};
use ferrite_js_vm::{
    Access, FieldType, Intrinsic, JsString, List, Object, PropertyKey, Shape, SlotLocation, Tag, Value, names,
};

use crate::feedback::{Callee, Property, Receiver};
use crate::ir::{Layout, Node, Op, Place, Test};
use crate::leaves::Leaf;
use crate::lower::guards::Outcome;
use crate::lower::{Facts, Lowered, Lowering, Operand, Unlowered};
use crate::regions::Region;
use crate::types::Types;

/// How a store is resolved.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum StoreKind {
    Assign,
    Define,
}

/// What a read of a property comes to.
pub enum Found<'s> {
    Value(Operand),
    Missing,
    /// A function, and what it is expected to be.
    Getter(Operand, Callee<'s>),
}

pub(in crate::lower) fn region_of(key: PropertyKey<'_>) -> Region {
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
            HasPrivate(op) => {
                self.has_private(op.object, op.name).and_then(|has| self.constant_result(op.dst, has.into()))
            }
            SetPrivate(op) => self.private_slot(op.object, op.name).and_then(|(object, location, region)| {
                let value = self.read(op.src);
                self.keep_field_type(object, location, value, self.seen::<Property>().stored)?;
                self.store_slot(object, location, region, value);
                self.fall_through()
            }),
            DefinePrivate(op) => self.private_name(op.name).and_then(|key| {
                let (target, value) = (self.read(op.object), self.read(op.src));
                self.set_keyed(target, key, value, StoreKind::Define, self.seen())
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
    pub(super) fn access_of<T>(
        &mut self,
        model: Object<'s>,
        ask: impl FnOnce(&mut ferrite_js_vm::Scope<'s>) -> ferrite_js_vm::Result<Option<T>>,
    ) -> Result<T, Unlowered> {
        let shape = self.cx.root(model.shape(self.cx));
        let access = ask(self.cx)?;
        access.filter(|_| model.shape(self.cx) == shape).ok_or(Unlowered::NotReady)
    }

    pub(super) fn shape_of(&mut self, object: Node) -> Node {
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

    /// Guards that an operand is an object with a shared shape.
    pub(in crate::lower) fn require_shape(
        &mut self,
        operand: Operand,
        shape: Shape<'s>,
    ) -> Result<(), Unlowered> {
        self.guard_types(operand, Types::OBJECT)?;
        let has_shape = self.has_shape(operand, shape)?;
        self.require_outcome(has_shape)?;
        self.state[operand].shape = Some(shape);
        Ok(())
    }

    /// Guards that an operand has the shape that `model` has now.
    pub(super) fn guard_shape(&mut self, operand: Operand, model: Object<'s>) -> Result<(), Unlowered> {
        let shape = self.cx.root(model.shape(self.cx));
        if !self.is_virtual_object(operand) {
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
    pub(super) fn load_own(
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
        seen: Types,
    ) -> Result<(), Unlowered> {
        let Some(shape) = self.known_shape(object) else { return Ok(()) };
        let expected = self.narrow(value, seen).unwrap_or(self.state[value].types);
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
        Property { receiver: seen, getter, calls_getter, .. }: Property<'s>,
    ) -> Result<Found<'s>, Unlowered> {
        let prototype = match self.narrow(start, seen.types())? {
            Types::STRING if key != names::LENGTH => Some((Types::STRING, Intrinsic::StringPrototype)),
            types if types.is_within(Types::NUMBER) => Some((Types::NUMBER, Intrinsic::NumberPrototype)),
            Types::BOOL => Some((Types::BOOL, Intrinsic::BooleanPrototype)),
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
            if calls_getter {
                let function = self.load_cached(Leaf::LoadGetter, holder, name)?;
                self.refine(function, Types::OBJECT);
                return Ok(Found::Getter(function, Callee::Unknown));
            }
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
            Access::OwnGetter(location) => {
                let pair = self.load_slot(holder, location, region_of(key));
                let pair = self.payload(pair);
                let function = self.load(Place::field(pair, List::ITEMS), Region::Settled);
                self.guard_types(function, Types::OBJECT)?;
                return Ok(Found::Getter(function, getter));
            }
            Access::Constant { value, watchpoint } => (Found::Value(self.constant(value.into())), watchpoint),
            Access::Missing { watchpoint } => (Found::Missing, watchpoint),
            Access::Accessor { function, watchpoint } => {
                (Found::Getter(self.constant(function.into()), Callee::Exact(function)), watchpoint)
            }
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
    pub(super) fn require_fallback(&mut self) -> Result<(), Unlowered> {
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
        seen: Property<'s>,
        dst: Reg,
    ) -> Lowered<'s> {
        let found = self.load_property(start, key, seen)?;
        self.deliver(found, receiver, dst)
    }

    fn deliver(&mut self, found: Found<'s>, receiver: Operand, dst: Reg) -> Lowered<'s> {
        match found {
            Found::Value(value) => self.result(dst, value),
            Found::Missing => self.constant_result(dst, Value::UNDEFINED),
            Found::Getter(getter, seen) => self.call_accessor(getter, seen, receiver, None, Some(dst)),
        }
    }

    /// Whether an object has a property, where its shape tells.
    pub(super) fn has_keyed(
        &mut self,
        object: Operand,
        key: PropertyKey<'s>,
        seen: Property<'s>,
    ) -> Result<bool, Unlowered> {
        if self.known_shape(object).is_none() && !matches!(seen.receiver, Receiver::Shape(_)) {
            return Err(Unlowered::Generic);
        }
        self.guard_types(object, Types::OBJECT)?;
        Ok(!matches!(self.load_property(object, key, seen)?, Found::Missing))
    }

    fn receiver(&self) -> Receiver<'s> {
        self.seen::<Property>().receiver
    }

    fn get_named(&mut self, object: Reg, receiver: Reg, name: ConstantId, dst: Reg) -> Lowered<'s> {
        let (start, receiver, key) =
            (self.read(object), self.read(receiver), self.frame.code.key(self.cx, name)?);
        self.get_keyed(start, receiver, key, self.seen(), dst)
    }

    fn get_method(&mut self, object: Reg, name: ConstantId, dst: Reg) -> Lowered<'s> {
        let (receiver, key) = (self.read(object), self.frame.code.key(self.cx, name)?);
        let found = self.load_property(receiver, key, self.seen())?;
        // The instruction does not read what this replaces, so it can still be run again.
        self.write(dst.plus(1), receiver);
        self.deliver(found, receiver, dst)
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
            let array = self.require_dense_layout(value)?;
            self.dense_elements(array).1
        } else {
            return self.get_keyed(value, value, names::LENGTH, self.seen(), dst);
        };
        let len = self.of_payload(Tag::Int, len);
        self.result(dst, len)
    }

    fn set_named(&mut self, object: Reg, name: ConstantId, src: Reg, kind: StoreKind) -> Lowered<'s> {
        let (target, key, value) = (self.read(object), self.frame.code.key(self.cx, name)?, self.read(src));
        self.set_keyed(target, key, value, kind, self.seen())
    }

    pub(super) fn set_keyed(
        &mut self,
        target: Operand,
        key: PropertyKey<'s>,
        value: Operand,
        kind: StoreKind,
        seen: Property<'s>,
    ) -> Lowered<'s> {
        if !self.narrow(target, seen.receiver.types())?.contains(Types::OBJECT) {
            return Err(Unlowered::Generic);
        }
        let model = match self.model_of(target, seen.receiver)? {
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
        let value = match self.state[value] {
            // Whoever reads this field takes doubles, so a whole one need not become an int32.
            Facts { types: Types::NUMBER, double: Some(number), tagged: None, .. }
                if seen.stored.contains(Types::DOUBLE) && !matches!(access, Access::Accessor { .. }) =>
            {
                self.of_double(number, Types::DOUBLE)
            }
            _ => value,
        };
        if let Access::Own(location) | Access::Add { location, .. } = access {
            self.keep_field_type(target, location, value, seen.stored)?;
        }
        match access {
            Access::Own(location) => self.store_slot(target, location, region_of(key), value),
            Access::Add { shape, location, watchpoint } => {
                self.rely_on(watchpoint);
                self.add_property(target, shape, location, region_of(key), value);
            }
            Access::Accessor { function, watchpoint } => {
                self.rely_on(watchpoint);
                let setter = self.constant(function.into());
                return self.call_accessor(setter, Callee::Exact(function), target, Some(value), None);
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

    fn has_private(&mut self, object: Reg, name: Reg) -> Result<bool, Unlowered> {
        let (object, key) = (self.read(object), self.private_name(name)?);
        let model = self.model_of(object, self.receiver())?;
        // A dictionary keeps its shape when it gets a field.
        let model =
            model.filter(|model| model.shape(self.cx).is_cacheable(self.cx)).ok_or(Unlowered::Generic)?;
        self.guard_shape(object, model)?;
        Ok(model.private_access(self.cx, key).is_some())
    }

    fn private_slot(&mut self, object: Reg, name: Reg) -> Result<(Operand, SlotLocation, Region), Unlowered> {
        let (object, key) = (self.read(object), self.private_name(name)?);
        let model = self.model_of(object, self.receiver())?.ok_or(Unlowered::Generic)?;
        let location = model.private_access(self.cx, key).ok_or(Unlowered::Generic)?;
        self.guard_shape(object, model)?;
        Ok((object, location, region_of(key)))
    }
}
