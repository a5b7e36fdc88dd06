//! Dense elements, typed arrays, and `for-of` over arrays.
//!
//! The first guess about an access is always that it will succeed, even if its sample would not: the
//! common case then stays inline, and the rare one gets the next attempt.

use ferrite_js_bytecode::{Instruction, Reg, opcodes};
use ferrite_js_mir::{Access, BinaryOp, Comparison, Scale};
use ferrite_js_vm::{
    ArrayBuffer, Bytes, Class, ElementType, ElementsKind, IteratorRecord, Object, PropertyKey, Tag,
    TypedArray, Value,
};

use super::control::Outcome;
use super::{Lowered, Lowering, Next, Operand, Unlowered};
use crate::context::ValueType;
use crate::ir::{ExitReason, Node, Op, Place, Test};

impl<'s> Lowering<'_, 's> {
    pub(super) fn element(&mut self, instruction: Instruction) -> Option<Lowered> {
        Some(match instruction {
            Instruction::GetElem(op) => self.get_element(op.object, op.key, op.dst),
            Instruction::SetElem(op) => self.set_element(op.object, op.key, op.src),
            Instruction::In(op) => self.has_element(op.object, op.key, op.dst),
            Instruction::ToElementKey(op) => {
                let object = self.read(op.object);
                self.expect(object, ValueType::OBJECT)
                    .and_then(|_| self.convert(op.key, op.dst, |ty| ty != ValueType::OBJECT))
            }
            Instruction::ArrayIteratorNext(op) => self.array_iterator_next(op),
            _ => return None,
        })
    }

    /// An int32 index, however the number is held, and its sample.
    pub(super) fn index(&mut self, key: Operand) -> Result<(Node, u32), Unlowered> {
        let sample = self
            .sample(key)?
            .as_number()
            .and_then(|number| Value::number(number).as_int())
            .ok_or(Unlowered::Generic)?;
        let index = self.int32(key)?;
        if self.facts(key).ty == Some(ValueType::Double) {
            let (back, number) = (self.push(Op::IntToDouble(index)), self.double(key));
            self.guard(Test(Comparison::FloatEqual, back, number));
        }
        Ok((index, sample as u32))
    }

    /// An object's first element and dense length.
    pub(super) fn dense_elements(&mut self, object: Node) -> (Node, Node) {
        let elements = self.field(Access::I32, object, Object::ELEMENTS);
        (elements, self.field(Access::I32, elements, Object::LENGTH_BEFORE_ELEMENTS.wrapping_neg()))
    }

    /// Loads an element that must not be a hole. At first the test of its type does for both.
    pub(super) fn load_element(
        &mut self,
        place: Place,
        sample: Option<Value<'s>>,
    ) -> Result<Operand, Unlowered> {
        let Some(ty) = sample.map(ValueType::of).filter(|_| self.attempt == 0) else {
            let element = self.load(place, sample);
            return self.require_initialized(element).map(|()| element);
        };
        let tag = self.push(Op::LoadTag(place));
        let test = self.type_test(tag, ty);
        self.guard(test);
        Ok(self.load_typed(place, ty, sample))
    }

    fn get_element(&mut self, object: Reg, key: Reg, dst: Reg) -> Lowered {
        let (receiver, key) = (self.read(object), self.read(key));
        if let Some(symbol) = self.sample(key)?.as_symbol() {
            self.pin(key)?;
            return self.get_keyed(receiver, receiver, PropertyKey::from(symbol), dst);
        } else if self.likely_type(receiver)? == ValueType::STRING {
            return self.character_at(receiver, key).and_then(|character| self.result(dst, character));
        }
        let sample = self.sample(receiver)?.as_object().ok_or(Unlowered::Generic)?;
        let ((index, position), object) = (self.index(key)?, self.expect(receiver, ValueType::OBJECT)?);
        if let Some(array) = TypedArray::of(self.cx, sample) {
            return self
                .get_typed(object, array, index, position)
                .and_then(|element| self.result(dst, element));
        }
        let element = self.cx.root(sample.dense_element(self.cx, position));
        if element.is_none() && (self.attempt > 0 || !sample.elements_kind(self.cx).is_dense()) {
            return Err(Unlowered::Generic);
        }
        let (elements, len) = self.dense_elements(object);
        self.guard(Test(Comparison::Below, index, len));
        let element = self.load_element(Place::Indexed(elements, index, Scale::Eight), element)?;
        self.result(dst, element)
    }

    /// `key in object`, for a dense element that is there.
    fn has_element(&mut self, object: Reg, key: Reg, dst: Reg) -> Lowered {
        let (receiver, key) = (self.read(object), self.read(key));
        let sample = self.sample(receiver)?.as_object().ok_or(Unlowered::Generic)?;
        let ((index, position), object) = (self.index(key)?, self.expect(receiver, ValueType::OBJECT)?);
        sample.dense_element(self.cx, position).ok_or(Unlowered::Generic)?;
        let (elements, len) = self.dense_elements(object);
        self.guard(Test(Comparison::Below, index, len));
        let tag = self.push(Op::LoadTag(Place::Indexed(elements, index, Scale::Eight)));
        self.require(tag, Comparison::NotEqual, Tag::Empty as u32);
        self.constant_result(dst, Value::TRUE)
    }

    /// Guards that `object` has plain elements of a kind that takes `value`, and gives the value as
    /// that kind holds it. `will_fit` is whether the store that is sampled needs no more room.
    pub(super) fn admit(
        &mut self,
        object: Node,
        sample: Object<'_>,
        value: Operand,
        will_fit: bool,
    ) -> Result<Operand, Unlowered> {
        let needed = match self.likely_type(value)? {
            ValueType::INT => ElementsKind::INT32,
            ValueType::Double => ElementsKind::DOUBLE,
            _ => ElementsKind::ANY,
        };
        let (current, is_plain) = (sample.elements_kind(self.cx), sample.has_plain_elements(self.cx));
        let kind = current.join(needed).storage();
        if !is_plain || (self.attempt > 0 && (kind != current.storage() || !will_fit)) {
            return Err(Unlowered::Generic);
        }
        let watchpoint = self.cx.plain_prototypes_watchpoint()?.ok_or(Unlowered::Generic)?;
        self.rely_on(watchpoint);
        let header = self.field(Access::I32, object, Object::CLASS);
        let class_and_kind =
            self.binary(BinaryOp::And, header, u32::from_le_bytes([0xFF, 0, ElementsKind::STORAGE_MASK, 0]));
        self.require(
            class_and_kind,
            Comparison::Equal,
            u32::from_le_bytes([sample.class(self.cx) as u8, 0, kind.0, 0]),
        );
        match kind {
            ElementsKind::INT32 => self.specialize(value).map(|_| value),
            ElementsKind::DOUBLE => self.number(value).map(|number| self.of_double(number, None)),
            _ => Ok(value),
        }
    }

    /// Guards that there is room for an element at `len`, and makes the length one more, which it gives.
    pub(super) fn extend(&mut self, elements: Node, len: Node) -> Node {
        let capacity = self.field(Access::I32, elements, Object::CAPACITY_BEFORE_ELEMENTS.wrapping_neg());
        self.guard(Test(Comparison::Below, len, capacity));
        let longer = self.binary(BinaryOp::Add, len, 1);
        self.set_dense_len(elements, longer);
        longer
    }

    pub(super) fn set_dense_len(&mut self, elements: Node, len: Node) {
        self.push(Op::Store(
            Access::I32,
            Place::Heap(elements, -(Object::LENGTH_BEFORE_ELEMENTS as i32)),
            len,
        ));
    }

    fn set_element(&mut self, object: Reg, key: Reg, src: Reg) -> Lowered {
        let (receiver, key, value) = (self.read(object), self.read(key), self.read(src));
        let sample = self.sample(receiver)?.as_object().ok_or(Unlowered::Generic)?;
        let ((index, position), object) = (self.index(key)?, self.expect(receiver, ValueType::OBJECT)?);
        if let Some(array) = TypedArray::of(self.cx, sample) {
            return self.set_typed(object, array, index, position, value);
        }
        let sample_len = sample.dense_len(self.cx);
        let value = self.admit(
            object,
            sample,
            value,
            position <= sample_len && position < sample.dense_capacity(self.cx),
        )?;
        let (elements, len) = self.dense_elements(object);
        if position == sample_len {
            self.guard(Test(Comparison::Equal, index, len));
            self.extend(elements, len);
        } else {
            self.guard(Test(Comparison::Below, index, len));
        }
        self.store_in_heap(Some(object), Place::Indexed(elements, index, Scale::Eight), value);
        Ok(Next::FallThrough)
    }

    /// Guards a typed array's element type and bounds, and gives the element's place and width.
    fn typed_place(
        &mut self,
        object: Node,
        sample: TypedArray<'_>,
        index: Node,
        position: u32,
    ) -> Result<(Place, Access), Unlowered> {
        let element_type = sample.element_type(self.cx);
        let (access, scale) = match element_type {
            ElementType::Int8 => (Access::I8, Scale::One),
            ElementType::Uint8 | ElementType::Uint8Clamped => (Access::U8, Scale::One),
            ElementType::Int16 => (Access::I16, Scale::Two),
            ElementType::Uint16 => (Access::U16, Scale::Two),
            ElementType::Int32 | ElementType::Uint32 => (Access::I32, Scale::Four),
            ElementType::Float32 => (Access::F32, Scale::Four),
            ElementType::Float64 => (Access::F64, Scale::Eight),
            _ => return Err(Unlowered::Generic),
        };
        if self.attempt > 0 && sample.try_get(self.cx, position).is_none() {
            return Err(Unlowered::Generic);
        }
        let kind = self.field(Access::U8, object, Object::ELEMENTS_KIND);
        self.require(kind, Comparison::Equal, element_type.elements_kind().0.into());
        let mut slot = |owner, slot: u8| self.field(Access::I32, owner, Object::SLOTS + 8 * u32::from(slot));
        let (len, buffer) = (slot(object, TypedArray::FIXED_LENGTH), slot(object, TypedArray::BUFFER));
        let (end, available) =
            (slot(object, TypedArray::FIXED_END), slot(buffer, ArrayBuffer::HEAP_BYTE_LENGTH));
        let (data, byte_offset) = (slot(buffer, ArrayBuffer::DATA), slot(object, TypedArray::BYTE_OFFSET));
        self.guard(Test(Comparison::Below, index, len));
        self.guard(Test(Comparison::BelowOrEqual, end, available));
        let start = self.push(Op::Binary(BinaryOp::Add, data, byte_offset));
        Ok((Place::Indexed(self.binary(BinaryOp::Add, start, Bytes::DATA), index, scale), access))
    }

    fn get_typed(
        &mut self,
        object: Node,
        array: TypedArray<'_>,
        index: Node,
        position: u32,
    ) -> Result<Operand, Unlowered> {
        let (place, access) = self.typed_place(object, array, index, position)?;
        let (node, sample) = (self.push(Op::Load(access, place)), array.try_get(self.cx, position));
        Ok(match array.element_type(self.cx) {
            ElementType::Uint32 => self.of_unsigned(node, sample),
            ElementType::Float32 | ElementType::Float64 => {
                // The bytes could be a NaN that looks like a tag.
                let number = if sample.and_then(Value::as_number).is_some_and(f64::is_nan) || self.attempt > 0
                {
                    let canonical = self.float(f64::NAN);
                    self.push(Op::Select(Test(Comparison::FloatEqual, node, node), node, canonical))
                } else {
                    self.guard(Test(Comparison::FloatEqual, node, node));
                    node
                };
                self.of_double(number, sample.and_then(Value::as_number))
            }
            _ => self.of_payload(Tag::Int, node, sample),
        })
    }

    fn set_typed(
        &mut self,
        object: Node,
        array: TypedArray<'_>,
        index: Node,
        position: u32,
        value: Operand,
    ) -> Lowered {
        let node = match array.element_type(self.cx) {
            ElementType::Float32 | ElementType::Float64 => self.number(value)?,
            ElementType::Uint8Clamped => {
                let int = self.expect(value, ValueType::INT)?;
                let (zero, most) = (self.word(0), self.word(255));
                let positive = self.push(Op::Select(Test(Comparison::Less, int, zero), zero, int));
                self.push(Op::Select(Test(Comparison::Greater, positive, most), most, positive))
            }
            _ => self.int32(value)?,
        };
        let (place, access) = self.typed_place(object, array, index, position)?;
        self.push(Op::Store(access, place, node));
        Ok(Next::FallThrough)
    }

    fn array_iterator_next(&mut self, op: opcodes::ArrayIteratorNext) -> Lowered {
        let (array, position) = (self.read(op.iterator), self.read(op.iterator.plus(1)));
        if self.specialize(position)? != ValueType::Tagged(IteratorRecord::INDEX_TAG) {
            return Ok(Next::FallThrough);
        }
        let sample = self
            .sample(array)?
            .as_object()
            .filter(|sample| sample.elements_kind(self.cx).is_dense())
            .ok_or(Unlowered::Generic)?;
        let sample_index = self.sample(position)?.payload();
        let element = self.cx.root(sample.dense_element(self.cx, sample_index));
        if element.is_none() && sample_index < sample.dense_len(self.cx) {
            return Err(Unlowered::Generic);
        }
        let (object, index) = (self.payload(array), self.payload(position));
        self.require_dense(object, Class::Array);
        let ((elements, len), done) =
            (self.dense_elements(object), self.exit_to(op.done.from(self.pc), ExitReason::Continue));
        self.push(Op::Guard(Test(Comparison::Below, index, len), done));
        let element = self.load_element(Place::Indexed(elements, index, Scale::Eight), element)?;
        let next = self.binary(BinaryOp::Add, index, 1);
        let next = self.of_payload(IteratorRecord::INDEX_TAG, next, None);
        self.write(op.iterator.plus(1), next);
        self.write(op.dst, element);
        Ok(self.jump_if(Outcome::Known(true), true, op.found))
    }
}
