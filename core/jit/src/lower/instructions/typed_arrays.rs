//! The elements of typed arrays.

use ferrite_js_mir::{Access, BinaryOp, Comparison, Scale};
use ferrite_js_vm::{ArrayBuffer, Bytes, ElementType, Object, Root, Tag, TypedArray, Value};

use crate::ir::{Node, Op, Place, Test};
use crate::lower::guards::Outcome;
use crate::lower::{Lowering, Operand, Unlowered};
use crate::regions::Region;
use crate::types::Types;

impl Lowering<'_, '_> {
    /// The low half of an internal slot of a buffer or a view.
    pub(in crate::lower) fn typed_slot(&mut self, owner: Node, slot: u8) -> Node {
        self.field(Access::I32, owner, Object::SLOTS + 8 * u32::from(slot), Region::Settled)
    }

    /// Whether an internal slot of a view holds an int32.
    pub(in crate::lower) fn holds_int(&mut self, view: Node, slot: u8) -> Test {
        let tag = self.field(Access::I32, view, Object::SLOTS + 8 * u32::from(slot) + 4, Region::Settled);
        self.test(Comparison::Equal, tag, Tag::Int as u32)
    }

    /// The length of a typed array, which is guarded to be within its buffer. It may be zero instead, if it follows its
    /// buffer's.
    pub(in crate::lower) fn typed_len(&mut self, object: Node) -> Node {
        let (buffer, end) =
            (self.typed_slot(object, TypedArray::BUFFER), self.typed_slot(object, TypedArray::FIXED_END));
        let available = self.typed_slot(buffer, ArrayBuffer::HEAP_BYTE_LENGTH);
        self.guard(Test(Comparison::BelowOrEqual, end, available));
        let fixed = self.typed_slot(object, TypedArray::FIXED_LENGTH);
        if self.cx.root_value(Root::HasTrackingViews).is_undefined() {
            return fixed;
        }
        let (spare, shift) =
            (self.push(Op::Binary(BinaryOp::Sub, available, end)), self.element_shift(object));
        let (tracked, is_fixed) = (
            self.push(Op::Binary(BinaryOp::Shr, spare, shift)),
            self.holds_int(object, TypedArray::FIXED_LENGTH),
        );
        self.push(Op::Select(is_fixed, fixed, tracked))
    }

    /// The base-2 logarithm of the size of a typed array's elements.
    pub(in crate::lower) fn element_shift(&mut self, object: Node) -> Node {
        // Each kind picks two bits of one word.
        let place_of = |element_type: ElementType| (element_type.elements_kind().0 >> 2) * 2;
        let shifts =
            ElementType::ALL.iter().fold(0, |all, &each| all | each.size().ilog2() << place_of(each));
        let (shifts, kind) =
            (self.word(shifts), self.field(Access::U8, object, Object::ELEMENTS_KIND, Region::Settled));
        let number = self.binary(BinaryOp::Shr, kind, 2);
        let place = self.binary(BinaryOp::Shl, number, 1);
        let shifted = self.push(Op::Binary(BinaryOp::Shr, shifts, place));
        self.binary(BinaryOp::And, shifted, 3)
    }

    pub(in crate::lower) fn require_typed(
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

    pub(in crate::lower) fn access_for(element_type: ElementType) -> Result<(Access, Scale), Unlowered> {
        Ok(match element_type {
            ElementType::Int8 => (Access::I8, Scale::One),
            ElementType::Uint8 | ElementType::Uint8Clamped => (Access::U8, Scale::One),
            ElementType::Int16 => (Access::I16, Scale::Two),
            ElementType::Uint16 => (Access::U16, Scale::Two),
            ElementType::Int32 | ElementType::Uint32 => (Access::I32, Scale::Four),
            ElementType::Float32 => (Access::F32, Scale::Four),
            ElementType::Float64 => (Access::F64, Scale::Eight),
            ElementType::BigInt64 | ElementType::BigUint64 => (Access::I64, Scale::Eight),
            _ => return Err(Unlowered::Generic),
        })
    }

    /// Guards a typed array's element type and bounds, and gives the element's place and width.
    fn typed_place(
        &mut self,
        receiver: Operand,
        element_type: ElementType,
        index: Node,
    ) -> Result<(Place, Access), Unlowered> {
        let (access, scale) = Self::access_for(element_type)?;
        let object = self.require_typed(receiver, element_type)?;
        let len = self.typed_len(object);
        self.guard(Test(Comparison::Below, index, len));
        let buffer = self.typed_slot(object, TypedArray::BUFFER);
        let (data, byte_offset) =
            (self.typed_slot(buffer, ArrayBuffer::DATA), self.typed_slot(object, TypedArray::BYTE_OFFSET));
        let start = self.push(Op::Binary(BinaryOp::Add, data, byte_offset));
        Ok((Place::Indexed(self.binary(BinaryOp::Add, start, Bytes::DATA), index, scale), access))
    }

    pub(in crate::lower) fn get_typed(
        &mut self,
        receiver: Operand,
        element_type: ElementType,
        index: Node,
        gave_rare_number: bool,
    ) -> Result<Operand, Unlowered> {
        let (place, access) = self.typed_place(receiver, element_type, index)?;
        let node = self.push(Op::Load(access, place, Region::Bytes));
        if element_type.is_bigint() {
            return self.of_word(node, element_type == ElementType::BigInt64);
        }
        Ok(self.of_element(element_type, node, gave_rare_number))
    }

    /// The number that was loaded as an element of this type.
    pub(in crate::lower) fn of_element(
        &mut self,
        element_type: ElementType,
        mut node: Node,
        gave_rare_number: bool,
    ) -> Operand {
        match element_type {
            ElementType::Uint32 => self.of_unsigned(node, gave_rare_number),
            ElementType::Float32 | ElementType::Float64 => {
                // The bytes could be a NaN that looks like a tag.
                let is_a_number = Test(Comparison::FloatOrdered, node, node);
                if gave_rare_number {
                    let canonical = self.float(f64::NAN);
                    node = self.push(Op::Select(is_a_number, node, canonical));
                } else {
                    self.guard(is_a_number);
                }
                self.of_double(node, Types::DOUBLE)
            }
            _ => self.of_payload(Tag::Int, node),
        }
    }

    pub(in crate::lower) fn set_typed(
        &mut self,
        receiver: Operand,
        element_type: ElementType,
        index: Node,
        value: Operand,
        seen: Types,
    ) -> Result<(), Unlowered> {
        let types = self.narrow(value, seen)?;
        let node = match element_type {
            ElementType::Float32 | ElementType::Float64 => self.number(value, types)?,
            ElementType::BigInt64 | ElementType::BigUint64 => {
                self.guard_types(value, Types::BIGINT)?;
                self.low_word(value)
            }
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
}
