//! Dense elements, typed arrays, characters and array literals.

use alloc::vec::Vec;

use ferrite_js_bytecode::{Instruction, Reg, RegList};
use ferrite_js_mir::{Access, BinaryOp, Comparison, Scale};
use ferrite_js_vm::{
    ArrayBuffer, Bytes, Class, ElementType, ElementsKind, Intrinsic, JsString, List, Object, PropertyKey,
    Root, Tag, TypedArray, Value, Vm,
};

use super::guards::Outcome;
use super::objects::MAX_FIELDS;
use super::{Lowered, Lowering, Operand, Unlowered};
use crate::ir::{Layout, Node, Op, Place, Region, Test};
use crate::profile::{Detail, Hint, Way};
use crate::runtime::Leaf;
use crate::types::Types;

impl<'s> Lowering<'_, 's> {
    pub(super) fn element(&mut self, instruction: Instruction) -> Option<Lowered<'s>> {
        use Instruction::*;
        Some(match instruction {
            GetElem(op) => self.get_element(op.object, op.key, op.dst),
            SetElem(op) => {
                let [object, key, value] = [op.object, op.key, op.src].map(|reg| self.read(reg));
                self.set_element(object, key, value)
            }
            In(op) => self.has_element(op.object, op.key, op.dst),
            ToElementKey(op) => {
                let is_coercible = self.convert(op.object, 0, op.object, !Types::NULLISH);
                is_coercible.and_then(|_| self.convert(op.key, 1, op.dst, !Types::OBJECT))
            }
            NewArray(op) => self.array_literal(op.elements, op.dst),
            ArrayAppend(op) => {
                let (array, value) = (self.read(op.array), self.read(op.src));
                let is_element = self.require_initialized(value);
                is_element.and_then(|()| self.append(array, self.hint(0), value)).and(self.fall_through())
            }
            _ => return None,
        })
    }

    fn array_literal(&mut self, list: RegList, dst: Reg) -> Lowered<'s> {
        let Detail::Dense(kind) = self.hint(0).detail else { return Err(Unlowered::Generic) };
        let elements: Vec<_> = list.iter().take(MAX_FIELDS + 1).map(|reg| self.read(reg)).collect();
        elements.iter().try_for_each(|&element| self.require_initialized(element))?;
        // A literal of int32s at one time and doubles at another is cheaper to test for than to widen later.
        let is_known_wider =
            elements.iter().any(|&element| !self.state[element].types.intersects(Types::NUMBER));
        let array = self.new_array(if is_known_wider { ElementsKind::ANY } else { kind }, &elements)?;
        self.result(dst, array)
    }

    fn kind_of(&mut self, object: Node) -> Node {
        self.field(Access::U8, object, Object::ELEMENTS_KIND, Region::ElementsKind)
    }

    /// Guards that an operand is an object of `class` with dense elements. `Arguments` stands for any plain class.
    pub(super) fn require_dense(&mut self, operand: Operand, class: Class) -> Result<Node, Unlowered> {
        let object = self.require_class(operand, class)?;
        let kind = self.kind_of(object);
        self.require(kind, Comparison::NotEqual, ElementsKind::SPARSE.0.into());
        Ok(object)
    }

    fn require_class(&mut self, operand: Operand, class: Class) -> Result<Node, Unlowered> {
        let object = self.expect_object(operand)?;
        let comparison = if class == Class::Arguments { Comparison::BelowOrEqual } else { Comparison::Equal };
        let has_class = self.class_test(operand, comparison, class);
        self.require_outcome(has_class).map(|()| object)
    }

    fn assume_plain_prototypes(&mut self) -> Result<(), Unlowered> {
        let watchpoint = self.cx.plain_prototypes_watchpoint()?.ok_or(Unlowered::Generic)?;
        self.rely_on(watchpoint);
        Ok(())
    }

    /// An object's first element and dense length.
    pub(super) fn dense_elements(&mut self, object: Node) -> (Node, Node) {
        let elements = self.field(Access::I32, object, Object::ELEMENTS, Region::Storage);
        (
            elements,
            self.field(Access::I32, elements, Object::LENGTH_BEFORE_ELEMENTS.wrapping_neg(), Region::Length),
        )
    }

    pub(super) fn set_dense_len(&mut self, elements: Node, len: Node) {
        let place = Place::field(elements, Object::LENGTH_BEFORE_ELEMENTS.wrapping_neg());
        self.push(Op::Store(Access::I32, place, Region::Length, len));
    }

    /// If a hint is of a kind that holds one type and no holes, guards that kind and gives the type.
    pub(super) fn guard_packed(&mut self, object: Node, hint: Hint) -> Option<Types> {
        let (kind, types) = match hint.detail {
            Detail::Dense(kind @ ElementsKind::INT32) => (kind, Types::INT),
            Detail::Dense(kind @ ElementsKind::DOUBLE) => (kind, Types::DOUBLE),
            _ => return None,
        };
        let actual = self.kind_of(object);
        self.require(actual, Comparison::Equal, kind.0.into());
        Some(types)
    }

    /// Loads an element that is in bounds and must not be a hole. A test of its type can do for both.
    pub(super) fn load_element(
        &mut self,
        elements: Node,
        index: Node,
        packed: Option<Types>,
    ) -> Result<Operand, Unlowered> {
        let element = self.load(Place::Indexed(elements, index, Scale::Eight), Region::Element);
        match (packed, self.hint(2).types) {
            (Some(types), _) => self.refine(element, types),
            (_, types @ (Types::INT | Types::DOUBLE | Types::OBJECT | Types::STRING)) => {
                self.guard_types(element, types)?
            }
            _ => self.require_initialized(element)?,
        }
        Ok(element)
    }

    /// The element of a virtual array at a constant index.
    fn virtual_index(&self, array: Operand, key: Operand) -> Option<usize> {
        let index = usize::try_from(self.state[key].constant?.as_int()?).ok()?;
        (index < self.virtual_elements(array)?.len()).then_some(index)
    }

    fn get_element(&mut self, object: Reg, key: Reg, dst: Reg) -> Lowered<'s> {
        let (receiver, key) = (self.read(object), self.read(key));
        let element = match self.narrow(key, self.hint(1))? {
            Types::SYMBOL if self.hint(1).detail == Detail::Exact || self.state[key].constant.is_some() => {
                let symbol = self.exact(key, 1)?.as_symbol().ok_or(Unlowered::Generic)?;
                return self.get_keyed(receiver, receiver, PropertyKey::from(symbol), dst);
            }
            types if types.is_within(Types::NUMBER) => self.element_at(receiver, key)?,
            _ => self.load_cached(Leaf::LoadKeyed, receiver, key)?,
        };
        self.result(dst, element)
    }

    fn element_at(&mut self, receiver: Operand, key: Operand) -> Result<Operand, Unlowered> {
        if let Some((index, elements)) =
            self.virtual_index(receiver, key).zip(self.virtual_elements(receiver))
        {
            return Ok(elements[index]);
        }
        let (hint, index) = (self.hint(0), self.index(key, self.hint(1))?);
        match hint.detail {
            Detail::Text { .. } => {
                let unit = self.code_unit_at(receiver, hint, index)?;
                Ok(self.unit_string(unit, hint.detail == Detail::Text { is_wide: true }))
            }
            _ if hint.types == Types::STRING && self.case.way == Way::OutOfBounds => {
                // It is watched for elements only once it is known as a prototype.
                let realm = self.cx.root(self.frame.code.realm(self.cx));
                realm.intrinsic(self.cx, Intrinsic::StringPrototype)?.become_prototype(self.cx)?;
                self.assume_plain_prototypes()?;
                let string = self.expect(receiver, Types::STRING)?;
                let len = self.field(Access::I32, string, JsString::LEN, Region::TextLength);
                self.guard(Test(Comparison::GreaterOrEqual, index, len));
                Ok(self.constant(Value::UNDEFINED))
            }
            Detail::Dense(_) if self.case.way != Way::Plain => {
                self.require_absent(receiver, index)?;
                Ok(self.constant(Value::UNDEFINED))
            }
            _ => self.present_element(receiver, hint, index),
        }
    }

    /// An element of a dense object or a typed array, which is guarded to be there.
    pub(super) fn present_element(
        &mut self,
        receiver: Operand,
        hint: Hint,
        index: Node,
    ) -> Result<Operand, Unlowered> {
        match hint.detail {
            Detail::Typed(element_type) => self.get_typed(receiver, element_type, index),
            Detail::Dense(_) => {
                let object = self.expect_object(receiver)?;
                let packed = self.guard_packed(object, hint);
                let (elements, len) = self.dense_elements(object);
                self.guard(Test(Comparison::Below, index, len));
                self.load_element(elements, index, packed)
            }
            _ => Err(Unlowered::Generic),
        }
    }

    /// Guards that neither an object nor its prototypes have an element, in the way that the case says.
    fn require_absent(&mut self, receiver: Operand, index: Node) -> Result<(), Unlowered> {
        self.assume_plain_prototypes()?;
        let object = self.require_dense(receiver, Class::Arguments)?;
        let (elements, len) = self.dense_elements(object);
        if self.case.way == Way::OutOfBounds {
            self.guard(Test(Comparison::GreaterOrEqual, index, len));
            return Ok(());
        }
        self.guard(Test(Comparison::Below, index, len));
        let element = self.load(Place::Indexed(elements, index, Scale::Eight), Region::Element);
        self.guard_types(element, Types::EMPTY)
    }

    fn has_element(&mut self, object: Reg, key: Reg, dst: Reg) -> Lowered<'s> {
        let (receiver, key) = (self.read(object), self.read(key));
        if self.case.way == Way::Leaf {
            let is_there = self.load_cached(Leaf::HasKeyed, receiver, key)?;
            self.refine(is_there, Types::BOOL);
            return self.result(dst, is_there);
        } else if !matches!(self.hint(0).detail, Detail::Dense(_)) {
            return Err(Unlowered::Generic);
        }
        let is_there = self.virtual_index(receiver, key).is_some() || self.case.way == Way::Plain;
        self.element_at(receiver, key)?;
        self.constant_result(dst, is_there.into())
    }

    /// Guards that `kind` takes a value, and gives it as that kind holds it.
    pub(super) fn admit(&mut self, kind: ElementsKind, value: Operand) -> Result<Operand, Unlowered> {
        match kind {
            ElementsKind::INT32 => self.int(value).map(|int| self.of_payload(Tag::Int, int)),
            ElementsKind::DOUBLE => {
                self.guard_types(value, Types::NUMBER)?;
                let number = self.double(value);
                Ok(self.of_double(number, Types::DOUBLE))
            }
            _ => Ok(value),
        }
    }

    fn set_element(&mut self, receiver: Operand, key: Operand, value: Operand) -> Lowered<'s> {
        let types = self.narrow(key, self.hint(1))?;
        if !types.is_within(Types::NUMBER) {
            return self.store_cached(receiver, key, value);
        }
        let is_any = matches!(self.state.object(receiver), Some(array) if matches!(array.layout, Layout::Array { kind: ElementsKind::ANY, .. }));
        if let Some((index, array)) =
            self.virtual_index(receiver, key).filter(|_| is_any).zip(self.state.object_mut(receiver))
        {
            array.fields[index] = value;
            return self.fall_through();
        }
        let index = self.index(key, self.hint(1))?;
        match self.hint(0).detail {
            Detail::Typed(element_type) => self.set_typed(receiver, element_type, index, value)?,
            _ => self.store_plain(receiver, self.hint(0), Some(index), value)?,
        }
        self.fall_through()
    }

    /// Stores an element of a plain object; with no `index`, at the end of an array.
    pub(super) fn store_plain(
        &mut self,
        receiver: Operand,
        hint: Hint,
        index: Option<Node>,
        value: Operand,
    ) -> Result<(), Unlowered> {
        self.assume_plain_prototypes()?;
        let class = if index.is_some() { Class::Arguments } else { Class::Array };
        let kind = match (self.case.way, hint.detail) {
            (Way::Plain | Way::Append, Detail::Dense(kind)) => kind,
            (Way::Leaf, _) => {
                let (object, value) = (self.require_dense(receiver, class)?, self.tagged(value));
                let index = index.unwrap_or_else(|| self.dense_elements(object).1);
                self.leaf(Leaf::SetElement, &[object, index, value], Types::ANY);
                return Ok(());
            }
            _ => return Err(Unlowered::Generic),
        };
        let object = self.require_class(receiver, class)?;
        let actual = self.kind_of(object);
        let storage = self.binary(BinaryOp::And, actual, ElementsKind::STORAGE_MASK.into());
        self.require(storage, Comparison::Equal, kind.0.into());
        let (value, (mut elements, len)) = (self.admit(kind, value)?, self.dense_elements(object));
        if let Some(index) = index {
            self.guard(Test(
                if self.case.way == Way::Append { Comparison::Equal } else { Comparison::Below },
                index,
                len,
            ));
        }
        self.materialize(value);
        if self.case.way == Way::Append {
            let capacity = self.field(
                Access::I32,
                elements,
                Object::CAPACITY_BEFORE_ELEMENTS.wrapping_neg(),
                Region::Storage,
            );
            self.ensure(Test(Comparison::Below, len, capacity), Leaf::GrowElements, [object, len]);
            elements = self.field(Access::I32, object, Object::ELEMENTS, Region::Storage);
            let longer = self.binary(BinaryOp::Add, len, 1);
            self.set_dense_len(elements, longer);
        }
        self.store_in_heap(
            receiver,
            Place::Indexed(elements, index.unwrap_or(len), Scale::Eight),
            Region::Element,
            value,
        );
        Ok(())
    }

    /// Appends to an array, and gives its new length.
    pub(super) fn append(
        &mut self,
        array: Operand,
        hint: Hint,
        value: Operand,
    ) -> Result<Operand, Unlowered> {
        if let Some(len) = self.virtual_elements(array).map(<[_]>::len).filter(|&len| len < MAX_FIELDS)
            && self.append_virtual(array, &[value])?
        {
            return Ok(self.constant(Value::int(len as i32 + 1)));
        }
        self.store_plain(array, hint, None, value)?;
        let object = self.payload(array);
        let len = self.dense_elements(object).1;
        Ok(self.of_payload(Tag::Int, len))
    }

    /// Appends to a virtual array, if it is known what kind that makes it.
    pub(super) fn append_virtual(&mut self, array: Operand, values: &[Operand]) -> Result<bool, Unlowered> {
        self.assume_plain_prototypes()?;
        let types = values.iter().fold(Types::INT, |all, &value| all | self.state[value].types);
        let is_not_numeric = values.iter().any(|&value| !self.state[value].types.intersects(Types::NUMBER));
        let Some(object) = self.state.object_mut(array) else { return Ok(false) };
        let Layout::Array { kind, .. } = &mut object.layout else { return Ok(false) };
        if is_not_numeric {
            *kind = ElementsKind::ANY;
        }
        let is_known = *kind == ElementsKind::ANY || (*kind, types) == (ElementsKind::INT32, Types::INT);
        object.fields.extend(values.iter().filter(|_| is_known));
        Ok(is_known)
    }

    fn typed_slot(&mut self, owner: Node, slot: u8) -> Node {
        self.field(Access::I32, owner, Object::SLOTS + 8 * u32::from(slot), Region::Settled)
    }

    /// The length of a typed array, or zero if it follows its buffer's. It is guarded to be within its buffer.
    pub(super) fn typed_len(&mut self, object: Node) -> Node {
        let (buffer, end) =
            (self.typed_slot(object, TypedArray::BUFFER), self.typed_slot(object, TypedArray::FIXED_END));
        let available = self.typed_slot(buffer, ArrayBuffer::HEAP_BYTE_LENGTH);
        self.guard(Test(Comparison::BelowOrEqual, end, available));
        self.typed_slot(object, TypedArray::FIXED_LENGTH)
    }

    pub(super) fn require_typed(
        &mut self,
        receiver: Operand,
        element_type: ElementType,
    ) -> Result<Node, Unlowered> {
        let (object, expected) = (self.expect_object(receiver)?, element_type.elements_kind());
        let outcome = match self.state[receiver].constant.and_then(Value::as_object) {
            Some(constant) => Outcome::Known(constant.elements_kind(self.cx) == expected),
            None => {
                // No store gives an object this kind, or takes it away.
                let kind = self.field(Access::U8, object, Object::ELEMENTS_KIND, Region::Settled);
                Outcome::Tested(self.test(Comparison::Equal, kind, expected.0.into()))
            }
        };
        self.require_outcome(outcome).map(|()| object)
    }

    /// Guards a typed array's element type and bounds, and gives the element's place and width.
    fn typed_place(
        &mut self,
        receiver: Operand,
        element_type: ElementType,
        index: Node,
    ) -> Result<(Place, Access), Unlowered> {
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
        let object = self.require_typed(receiver, element_type)?;
        let len = self.typed_len(object);
        self.guard(Test(Comparison::Below, index, len));
        let buffer = self.typed_slot(object, TypedArray::BUFFER);
        let (data, byte_offset) =
            (self.typed_slot(buffer, ArrayBuffer::DATA), self.typed_slot(object, TypedArray::BYTE_OFFSET));
        let start = self.push(Op::Binary(BinaryOp::Add, data, byte_offset));
        Ok((Place::Indexed(self.binary(BinaryOp::Add, start, Bytes::DATA), index, scale), access))
    }

    fn get_typed(
        &mut self,
        receiver: Operand,
        element_type: ElementType,
        index: Node,
    ) -> Result<Operand, Unlowered> {
        let (place, access) = self.typed_place(receiver, element_type, index)?;
        let mut node = self.push(Op::Load(access, place, Region::Bytes));
        Ok(match element_type {
            ElementType::Uint32 => self.of_unsigned(node),
            ElementType::Float32 | ElementType::Float64 => {
                // The bytes could be a NaN that looks like a tag.
                let is_a_number = Test(Comparison::FloatOrdered, node, node);
                if self.case.is_unusual {
                    let canonical = self.float(f64::NAN);
                    node = self.push(Op::Select(is_a_number, node, canonical));
                } else {
                    self.guard(is_a_number);
                }
                self.of_double(node, Types::DOUBLE)
            }
            _ => self.of_payload(Tag::Int, node),
        })
    }

    fn set_typed(
        &mut self,
        receiver: Operand,
        element_type: ElementType,
        index: Node,
        value: Operand,
    ) -> Result<(), Unlowered> {
        let types = self.narrow(value, self.hint(2))?;
        let node = match element_type {
            ElementType::Float32 | ElementType::Float64 => self.number(value, types)?,
            ElementType::Uint8Clamped if types != Types::INT => return Err(Unlowered::Generic),
            ElementType::Uint8Clamped => {
                let (int, zero, most) = (self.int(value)?, self.word(0), self.word(255));
                let positive = self.push(Op::Select(Test(Comparison::Less, int, zero), zero, int));
                self.push(Op::Select(Test(Comparison::Greater, positive, most), most, positive))
            }
            _ => self.int32(value, types)?,
        };
        let (place, access) = self.typed_place(receiver, element_type, index)?;
        self.push(Op::Store(access, place, Region::Bytes, node));
        Ok(())
    }

    pub(super) fn code_unit_at(
        &mut self,
        string: Operand,
        hint: Hint,
        index: Node,
    ) -> Result<Node, Unlowered> {
        let Detail::Text { is_wide } = hint.detail else { return Err(Unlowered::Generic) };
        let string = self.expect(string, Types::STRING)?;
        let len = self.field(Access::I32, string, JsString::LEN, Region::TextLength);
        self.guard(Test(Comparison::Below, index, len));
        // A rope has no data until it is flattened, which most sites never see.
        let mut data = self.field(Access::I32, string, JsString::DATA, Region::Text);
        let is_flat = self.test(Comparison::NotEqual, data, 0);
        if self.case.is_unusual {
            self.ensure(is_flat, Leaf::Flatten, [string; 2]);
            data = self.field(Access::I32, string, JsString::DATA, Region::Text);
        } else {
            self.guard(is_flat);
        }
        let width = self.field(Access::U8, string, JsString::IS_WIDE, Region::Text);
        self.require(width, Comparison::Equal, is_wide.into());
        let (access, scale) = if is_wide { (Access::U16, Scale::Two) } else { (Access::U8, Scale::One) };
        Ok(self.push(Op::Load(access, Place::Indexed(data, index, scale), Region::Text)))
    }

    /// The string of one code unit, which is a Latin-1 one unless `may_be_wide`.
    pub(super) fn unit_string(&mut self, unit: Node, may_be_wide: bool) -> Operand {
        let cache = self.cx.root_value(Root::UnitStrings).as_cell::<List>(self.cx).filter(|_| !may_be_wide);
        if cache.is_none() {
            return self.leaf(Leaf::UnitString, &[unit], Types::STRING);
        }
        let cache = self.push(Op::Load(
            Access::I32,
            Place::Engine(Vm::root_offset(Root::UnitStrings)),
            Region::Immutable,
        ));
        let place = Place::Indexed(self.binary(BinaryOp::Add, cache, List::ITEMS), unit, Scale::Eight);
        // A string that has not been made yet is undefined, whose low half is zero.
        let cached = self.push(Op::Load(Access::I32, place, Region::Volatile));
        let is_made = self.test(Comparison::NotEqual, cached, 0);
        self.ensure(is_made, Leaf::UnitString, [unit; 2]);
        let string = self.push(Op::Load(Access::I32, place, Region::Volatile));
        self.of_payload(Tag::String, string)
    }
}
