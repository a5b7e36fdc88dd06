//! Named and private properties, and new objects. A shape guard picks the case, and watchpoints
//! stand in for every check on prototypes.

use ferrite_js_arena::SizeClass;
use ferrite_js_bytecode::{CacheId, ConstantId, Instruction, Reg};
use ferrite_js_mir::{Access as Width, Comparison};
use ferrite_js_vm::{
    Access, Class, ElementsKind, Intrinsic, JsString, List, Object, PropertyKey, Shape, SlotLocation, Tag,
    Value, names,
};

use super::{Lowered, Lowering, Next, Operand, Unlowered};
use crate::context::ValueType;
use crate::ir::{Node, Op, Place, Test};

/// How a store is resolved.
#[derive(Clone, Copy, PartialEq, Eq)]
enum StoreKind {
    Assign,
    Define,
}

impl<'s> Lowering<'_, 's> {
    pub(super) fn property(&mut self, instruction: Instruction) -> Option<Lowered> {
        use Instruction::*;
        Some(match instruction {
            GetProp(op) => self.get_named(op.object, op.object, op.name, op.dst),
            GetSuperProp(op) => self.get_named(op.object, op.this, op.name, op.dst),
            GetMethod(op) => self.get_method(op.object, op.name, op.dst),
            GetLength(op) => self.get_length(op.object, op.dst),
            SetProp(op) => self.set_named(op.object, op.name, op.cache, op.src, StoreKind::Assign),
            DefineProp(op) => self.set_named(op.object, op.name, op.cache, op.src, StoreKind::Define),
            GetPrivate(op) => self.private_slot(op.object, op.name).and_then(|(object, location)| {
                let value = self.load_slot(object, location)?;
                self.result(op.dst, value)
            }),
            SetPrivate(op) => self.private_slot(op.object, op.name).map(|(object, location)| {
                let value = self.read(op.src);
                self.store_slot(object, location, value);
                Next::FallThrough
            }),
            GetPrototype(op) => self.get_prototype(op.object, op.dst),
            NewObject(op) => {
                let shape = self
                    .cx
                    .root(self.code.cache(self.cx, op.cache).shape(self.cx))
                    .ok_or(Unlowered::NotReady);
                shape
                    .and_then(|shape| self.allocate_object(shape))
                    .and_then(|object| self.result(op.dst, object))
            }
            InstanceOf(op) => self.instance_of(op.value, op.constructor, op.dst),
            _ => return None,
        })
    }

    /// The sample of an object, if it has the shape that the object will have here.
    fn sample_object(&mut self, operand: Operand) -> Result<Object<'s>, Unlowered> {
        let object = self.sample(operand)?.as_object().ok_or(Unlowered::Generic)?;
        let is_current = self.facts(operand).shape.is_none_or(|shape| shape == object.shape(self.cx));
        if is_current { Ok(object) } else { Err(Unlowered::NeedsSample) }
    }

    /// Guards that an object has the shape that `sample` has now.
    pub(super) fn guard_shape(&mut self, operand: Operand, sample: Object<'_>) -> Result<(), Unlowered> {
        let (object, shape) = (self.expect(operand, ValueType::OBJECT)?, self.cx.root(sample.shape(self.cx)));
        if self.facts(operand).shape != Some(shape) {
            let (actual, expected) = (self.field(Width::I32, object, Object::SHAPE), self.embed(shape));
            self.guard(Test(Comparison::Equal, actual, expected));
            self.facts(operand).shape = Some(shape);
        }
        Ok(())
    }

    fn slot_place(&mut self, object: Operand, location: SlotLocation) -> Place {
        let object = self.payload(object);
        match location {
            SlotLocation::Inline(offset) => Place::Heap(object, offset as i32),
            SlotLocation::Overflow(offset) => {
                Place::Heap(self.field(Width::I32, object, Object::OVERFLOW), offset as i32)
            }
        }
    }

    fn load_slot(&mut self, object: Operand, location: SlotLocation) -> Result<Operand, Unlowered> {
        let holder = self.sample_object(object)?;
        // SAFETY: the location was worked out for this object as it is now.
        let sample = self.sample_of_heap(unsafe { holder.read_at(self.cx, location) });
        let place = self.slot_place(object, location);
        Ok(self.load(place, sample))
    }

    fn store_slot(&mut self, object: Operand, location: SlotLocation, value: Operand) {
        let place = self.slot_place(object, location);
        let owner = (!self.facts(object).is_young).then(|| self.payload(object));
        self.store_in_heap(owner, place, value);
    }

    /// Reads a property; `Err` inside is a getter that is still to be called.
    pub(super) fn load_property(
        &mut self,
        start: Operand,
        key: PropertyKey<'s>,
    ) -> Result<Result<Operand, Object<'s>>, Unlowered> {
        let prototype = match self.likely_type(start)? {
            ValueType::OBJECT => None,
            ValueType::STRING if key != names::LENGTH => Some(Intrinsic::StringPrototype),
            ValueType::INT | ValueType::Double => Some(Intrinsic::NumberPrototype),
            _ => return Err(Unlowered::Generic),
        };
        let mut holder = start;
        if let Some(prototype) = prototype {
            self.specialize(start)?;
            let prototype = self.cx.root(self.code.realm(self.cx)).intrinsic(self.cx, prototype)?;
            holder = self.constant(prototype.into());
        }
        let object = self.sample_object(holder)?;
        let shape_before = self.cx.root(object.shape(self.cx));
        let access = object.load_access(self.cx, key)?.ok_or(Unlowered::Generic)?;
        if object.shape(self.cx) != shape_before {
            return Err(Unlowered::NotReady);
        }
        // A dictionary's own watchpoint covers its layout, so a constant one needs no guard.
        let is_watched = self.facts(holder).is_constant
            && shape_before.is_dictionary(self.cx)
            && !matches!(access, Access::Own(_));
        if !is_watched {
            self.guard_shape(holder, object)?;
        }
        let (value, watchpoint) = match access {
            Access::Own(location) => return self.load_slot(holder, location).map(Ok),
            Access::Constant { value, watchpoint } => (Ok(self.constant(value.into())), watchpoint),
            Access::Missing { watchpoint } => (Ok(self.constant(Value::UNDEFINED)), watchpoint),
            Access::Accessor { function, watchpoint } => (Err(function), watchpoint),
            Access::Inherited { holder, location, watchpoint } => {
                let holder = self.constant(holder.into());
                (Ok(self.load_slot(holder, location)?), watchpoint)
            }
            Access::Add { .. } => return Err(Unlowered::Generic),
        };
        self.rely_on(watchpoint);
        Ok(value)
    }

    pub(super) fn get_keyed(
        &mut self,
        start: Operand,
        receiver: Operand,
        key: PropertyKey<'s>,
        dst: Reg,
    ) -> Lowered {
        match self.load_property(start, key)? {
            Ok(value) => self.result(dst, value),
            Err(getter) => self.call_accessor(getter, receiver, None, Some(dst)),
        }
    }

    fn get_named(&mut self, object: Reg, receiver: Reg, name: ConstantId, dst: Reg) -> Lowered {
        let (start, receiver, key) = (self.read(object), self.read(receiver), self.code.key(self.cx, name)?);
        self.get_keyed(start, receiver, key, dst)
    }

    fn get_method(&mut self, object: Reg, name: ConstantId, dst: Reg) -> Lowered {
        let (receiver, key) = (self.read(object), self.code.key(self.cx, name)?);
        let method = self.load_property(receiver, key)?.map_err(|_| Unlowered::Generic)?;
        self.write(dst.plus(1), receiver);
        self.result(dst, method)
    }

    fn get_length(&mut self, object: Reg, dst: Reg) -> Lowered {
        let value = self.read(object);
        let sample = self.sample(value)?;
        let array =
            sample.as_instance(self.cx, Class::Array).filter(|array| array.elements_kind(self.cx).is_dense());
        let (len, sample) = if let Some(string) = sample.as_string() {
            let cell = self.expect(value, ValueType::STRING)?;
            (self.field(Width::I32, cell, JsString::LEN), string.len(self.cx))
        } else if let Some(array) = array {
            let cell = self.expect(value, ValueType::OBJECT)?;
            self.require_dense(cell, Class::Array);
            (self.dense_elements(cell).1, array.dense_len(self.cx))
        } else {
            return self.get_keyed(value, value, names::LENGTH, dst);
        };
        let len = self.of_payload(Tag::Int, len, Some(sample.into()));
        self.result(dst, len)
    }

    /// Guards an object's class, and that its elements are dense.
    pub(super) fn require_dense(&mut self, object: Node, class: Class) {
        let actual = self.field(Width::U8, object, Object::CLASS);
        self.require(actual, Comparison::Equal, class as u32);
        let kind = self.field(Width::U8, object, Object::ELEMENTS_KIND);
        self.require(kind, Comparison::NotEqual, ElementsKind::SPARSE.0.into());
    }

    fn set_named(
        &mut self,
        object: Reg,
        name: ConstantId,
        cache: CacheId,
        src: Reg,
        kind: StoreKind,
    ) -> Lowered {
        let (target, value, key) = (self.read(object), self.read(src), self.code.key(self.cx, name)?);
        // After an earlier addition no sample has the right shape, but the interpreter's cache may.
        let cached = self
            .facts(target)
            .shape
            .and_then(|shape| self.code.cache(self.cx, cache).addition_from(self.cx, shape));
        let access = match cached {
            Some(access) => access,
            None => {
                let sample = self.sample_object(target)?;
                let shape_before = self.cx.root(sample.shape(self.cx));
                let access = if kind == StoreKind::Assign {
                    sample.store_access(self.cx, key)?
                } else {
                    sample.define_access(self.cx, key)?
                };
                let access =
                    access.filter(|_| sample.shape(self.cx) == shape_before).ok_or(Unlowered::NotReady)?;
                if let Access::Add { location: SlotLocation::Overflow(offset), .. } = access {
                    let has_room = sample
                        .overflow(self.cx)
                        .is_some_and(|list| offset < List::ITEMS + 8 * list.len(self.cx));
                    if !has_room {
                        return Err(Unlowered::Generic);
                    }
                }
                self.guard_shape(target, sample)?;
                access
            }
        };
        match access {
            Access::Own(location) => self.store_slot(target, location, value),
            Access::Add { shape, location, watchpoint } => {
                self.rely_on(watchpoint);
                self.add_property(target, shape, location, value);
            }
            Access::Accessor { function, watchpoint } => {
                self.rely_on(watchpoint);
                return self.call_accessor(function, target, Some(value), None);
            }
            _ => return Err(Unlowered::Generic),
        }
        Ok(Next::FallThrough)
    }

    fn add_property(&mut self, target: Operand, shape: Shape<'s>, location: SlotLocation, value: Operand) {
        let object = self.payload(target);
        if let SlotLocation::Overflow(offset) = location {
            // With no overflow list, the arena's first bytes read as an empty one.
            let overflow = self.field(Width::I32, object, Object::OVERFLOW);
            let len = self.field(Width::I32, overflow, List::LEN);
            self.require(len, Comparison::Above, (offset - List::ITEMS) / 8);
        }
        self.store_slot(target, location, value);
        // No barrier: a minor collection keeps every transition of the old shape alive.
        let node = self.embed(shape);
        self.push(Op::Store(Width::I32, Place::Heap(object, Object::SHAPE as i32), node));
        let old = self.facts(target).shape;
        self.for_all_operands(|facts| facts.shape = facts.shape.filter(|&known| Some(known) != old));
        self.facts(target).shape = Some(shape);
    }

    fn private_slot(&mut self, object: Reg, name: Reg) -> Result<(Operand, SlotLocation), Unlowered> {
        let (object, name) = (self.read(object), self.read(name));
        let sample = self.sample_object(object)?;
        let name = self.pin(name)?.as_symbol().ok_or(Unlowered::Generic)?;
        let location = sample.private_access(self.cx, name.into()).ok_or(Unlowered::Generic)?;
        self.guard_shape(object, sample)?;
        Ok((object, location))
    }

    fn get_prototype(&mut self, object: Reg, dst: Reg) -> Lowered {
        let object = self.read(object);
        let sample =
            self.sample(object)?.as_object().and_then(|sample| sample.shape(self.cx).prototype(self.cx));
        let sample = self.cx.root(sample).ok_or(Unlowered::Generic)?;
        let object = self.payload(object);
        let prototype = self.prototype_of(object);
        self.require(prototype, Comparison::NotEqual, 0);
        let prototype = self.of_payload(Tag::Object, prototype, Some(sample.into()));
        self.result(dst, prototype)
    }

    fn prototype_of(&mut self, object: Node) -> Node {
        let shape = self.field(Width::I32, object, Object::SHAPE);
        self.field(Width::I32, shape, Shape::PROTOTYPE)
    }

    /// With the constructor and the value's shape fixed, the answer changes only with a watchpoint or
    /// with the constructor's `prototype`.
    fn instance_of(&mut self, value: Reg, constructor: Reg, dst: Reg) -> Lowered {
        let (value, constructor) = (self.read(value), self.read(constructor));
        let function = self.sample_object(constructor)?;
        let shape_before = self.cx.root(function.shape(self.cx));
        let access =
            function.instance_test_access(self.cx)?.filter(|_| function.shape(self.cx) == shape_before);
        let (location, watchpoint) = access.ok_or(Unlowered::NotReady)?;
        self.guard_shape(constructor, function)?;
        self.rely_on(watchpoint);
        if self.specialize(value)? != ValueType::OBJECT {
            return self.constant_result(dst, Value::FALSE);
        }
        let (object, prototype) = (self.sample_object(value)?, self.load_slot(constructor, location)?);
        let target = self
            .sample(prototype)?
            .as_object()
            .filter(|_| !object.is_proxy(self.cx))
            .ok_or(Unlowered::Generic)?;
        let first = self.cx.root(object.shape(self.cx).prototype(self.cx)).ok_or(Unlowered::Generic)?;
        let chain = first.chain_watchpoint(self.cx)?.ok_or(Unlowered::Generic)?;
        self.pin(prototype)?;
        let cell = self.payload(value);
        let (actual, expected) = (self.prototype_of(cell), self.embed(first));
        self.guard(Test(Comparison::Equal, actual, expected));
        self.rely_on(chain);
        let is_instance = core::iter::successors(Some(first), |link| link.shape(self.cx).prototype(self.cx))
            .any(|link| link == target);
        self.constant_result(dst, is_instance.into())
    }

    /// A new object, with every live register stored first, since this may collect.
    pub(super) fn allocate_object(&mut self, shape: Shape<'s>) -> Result<Operand, Unlowered> {
        let slot_count = u32::from(shape.object_slot_count(self.cx));
        let class = SizeClass::of(Object::SLOTS + 8 * slot_count)
            .filter(|_| slot_count <= 32)
            .ok_or(Unlowered::Generic)?;
        self.store_all();
        self.embed(shape);
        self.for_all_operands(|facts| facts.is_young = false);
        let object = self.push(Op::Allocate { class, pc: self.pc });
        let words = [Object::header_word(self.cx, shape), Object::STORAGE_WORD]
            .into_iter()
            .chain((0..slot_count).map(|_| 0));
        for (word, index) in words.zip(0..) {
            let word = self.bits(word);
            self.push(Op::Store(Width::I64, Place::Heap(object, 8 * index), word));
        }
        let operand = self.of_payload(Tag::Object, object, None);
        (self.facts(operand).shape, self.facts(operand).is_young) = (Some(shape), true);
        Ok(operand)
    }
}
