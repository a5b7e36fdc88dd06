//! `DataView`. Big-endian values are loaded or stored as words, whose bytes are reversed.

use alloc::vec::Vec;

use ferrite_js_mir::{Access, BinaryOp, Comparison, Scale};
use ferrite_js_vm::ElementType::{self, Float32, Float64, Int8, Int16, Int32, Uint8, Uint16, Uint32};
use ferrite_js_vm::internal_slots::data_view::{BUFFER, BYTE_LENGTH, BYTE_OFFSET};
use ferrite_js_vm::{ArrayBuffer, Bytes, Class, Tag, Value};

use super::{Arguments, Inlined, IntrinsicFunction, SeenCall, intrinsic};
use crate::feedback::Operands;
use crate::ir::{Node, Op, Place, Test};
use crate::lower::{Lowering, Operand, Outcome, Unlowered};
use crate::regions::Region;
use crate::types::Types;

#[rustfmt::skip]
pub static ALL: &[IntrinsicFunction] = &[
    intrinsic!(DataViewPrototype."byteLength", "view.byteLength", super::anything, byte_length),
    intrinsic!(DataViewPrototype."getInt8", "view.getInt8(i & 7, i % 3 == 0)", reading, |lower, call, seen| get(lower, call, seen, Int8)),
    intrinsic!(DataViewPrototype."setInt8", "[view.setInt8(i & 7, x * -999), view.getFloat64(4)]", writing, |lower, call, seen| set(lower, call, seen, Int8)),
    intrinsic!(DataViewPrototype."getUint8", "view.getUint8(i & 7, i % 3 == 0)", reading, |lower, call, seen| get(lower, call, seen, Uint8)),
    intrinsic!(DataViewPrototype."setUint8", "[view.setUint8(i & 7, x * -999), view.getFloat64(4)]", writing, |lower, call, seen| set(lower, call, seen, Uint8)),
    intrinsic!(DataViewPrototype."getInt16", "view.getInt16(i & 7, i % 3 == 0)", reading, |lower, call, seen| get(lower, call, seen, Int16)),
    intrinsic!(DataViewPrototype."setInt16", "[view.setInt16(i & 7, x * -999), view.getFloat64(4)]", writing, |lower, call, seen| set(lower, call, seen, Int16)),
    intrinsic!(DataViewPrototype."getUint16", "view.getUint16(i & 7, i % 3 == 0)", reading, |lower, call, seen| get(lower, call, seen, Uint16)),
    intrinsic!(DataViewPrototype."setUint16", "[view.setUint16(i & 7, x * -999), view.getFloat64(4)]", writing, |lower, call, seen| set(lower, call, seen, Uint16)),
    intrinsic!(DataViewPrototype."getInt32", "view.getInt32(i & 7, i % 3 == 0)", reading, |lower, call, seen| get(lower, call, seen, Int32)),
    intrinsic!(DataViewPrototype."setInt32", "[view.setInt32(i & 7, x * -999), view.getFloat64(4)]", writing, |lower, call, seen| set(lower, call, seen, Int32)),
    intrinsic!(DataViewPrototype."getUint32", "view.getUint32(i & 7, i % 3 == 0)", reading, |lower, call, seen| get(lower, call, seen, Uint32)),
    intrinsic!(DataViewPrototype."setUint32", "[view.setUint32(i & 7, x * -999), view.getFloat64(4)]", writing, |lower, call, seen| set(lower, call, seen, Uint32)),
    intrinsic!(DataViewPrototype."getFloat32", "view.getFloat32(i & 7, i % 3 == 0)", reading, |lower, call, seen| get(lower, call, seen, Float32)),
    intrinsic!(DataViewPrototype."setFloat32", "[view.setFloat32(i & 7, x * -999), view.getFloat64(4)]", writing, |lower, call, seen| set(lower, call, seen, Float32)),
    intrinsic!(DataViewPrototype."getFloat64", "view.getFloat64(i & 7, i % 3 == 0)", reading, |lower, call, seen| get(lower, call, seen, Float64)),
    intrinsic!(DataViewPrototype."setFloat64", "[view.setFloat64(i & 7, x * -999), view.getFloat64(4)]", writing, |lower, call, seen| set(lower, call, seen, Float64)),
];

/// The type of the offset, if the bytes are in the heap and the argument at `order` is absent or a boolean.
fn access(call: &SeenCall<'_>, order: u16) -> Option<Types> {
    let buffer = call.this_of(Class::DataView)?.peek_internal(call.vm, BUFFER).as_object()?;
    ArrayBuffer::of(call.vm, buffer)?.data(call.vm)?;
    let (offset, order) = (call.argument(0)?, call.argument(order));
    let is_plain = Value::number(offset.as_number()?).as_int()? >= 0
        && order.is_none_or(|order| order.as_bool().is_some());
    is_plain.then(|| Types::of(offset))
}

fn reading(call: &SeenCall<'_>) -> Option<Types> {
    access(call, 1)
}

fn writing(call: &SeenCall<'_>) -> Option<Operands> {
    let value = call.argument(1).filter(|value| value.is_number())?;
    Some(Operands { left: access(call, 2)?, right: Types::of(value) })
}

/// The buffer, the start and the length of a view that is guarded to end within its buffer's bytes in the heap.
fn window(lower: &mut Lowering<'_, '_>, view: Operand) -> Result<[Node; 3], Unlowered> {
    lower.internal_slots(view, Class::DataView, [])?;
    let view = lower.payload(view);
    let [buffer, start, fixed_len] =
        [BUFFER, BYTE_OFFSET, BYTE_LENGTH].map(|slot| lower.typed_slot(view, slot));
    let available = lower.typed_slot(buffer, ArrayBuffer::HEAP_BYTE_LENGTH);
    // The low half of undefined is zero.
    let least_end = lower.push(Op::Binary(BinaryOp::Add, start, fixed_len));
    lower.guard(Test(Comparison::BelowOrEqual, least_end, available));
    let (rest, is_fixed) =
        (lower.push(Op::Binary(BinaryOp::Sub, available, start)), lower.holds_int(view, BYTE_LENGTH));
    Ok([buffer, start, lower.push(Op::Select(is_fixed, fixed_len, rest))])
}

fn byte_length(lower: &mut Lowering<'_, '_>, call: &Arguments<'_>, (): ()) -> Inlined {
    if lower.known_shape(call.this).is_none_or(|shape| shape.class(lower.cx) != Class::DataView) {
        return Err(Unlowered::Generic);
    }
    // One whose buffer is detached has no length here, and must throw.
    let [_, _, len] = window(lower, call.this)?;
    lower.require(len, Comparison::NotEqual, 0);
    Ok(lower.of_payload(Tag::Int, len))
}

/// Guards that `size` bytes at an offset are within the view, and gives their start.
fn locate(
    lower: &mut Lowering<'_, '_>,
    call: &Arguments<'_>,
    seen: Types,
    size: u32,
) -> Result<(Node, Node), Unlowered> {
    let index = lower.index(*call.list.first().ok_or(Unlowered::Generic)?, seen)?;
    let [buffer, start, len] = window(lower, call.this)?;
    lower.require(len, Comparison::AboveOrEqual, size);
    let last = lower.binary(BinaryOp::Sub, len, size);
    lower.guard(Test(Comparison::BelowOrEqual, index, last));
    let data = lower.typed_slot(buffer, ArrayBuffer::DATA);
    let first = lower.push(Op::Binary(BinaryOp::Add, data, start));
    Ok((lower.binary(BinaryOp::Add, first, Bytes::DATA), index))
}

fn is_little_endian(
    lower: &mut Lowering<'_, '_>,
    order: Option<&Operand>,
    size: u32,
) -> Result<Outcome, Unlowered> {
    match order {
        _ if size == 1 => Ok(Outcome::Known(true)),
        Some(&order) => lower.truthiness(order, Types::BOOL),
        None => Ok(Outcome::Known(false)),
    }
}

/// The places of the one or two words of a value, and how each is accessed.
fn words_at(lower: &mut Lowering<'_, '_>, (start, index): (Node, Node), size: u32) -> Vec<(Access, Place)> {
    let access = if size == 2 { Access::U16 } else { Access::I32 };
    let mut place =
        |offset| (access, Place::Indexed(lower.binary(BinaryOp::Add, start, offset), index, Scale::One));
    (0..size).step_by(4).map(&mut place).collect()
}

/// The words of a value of `size` bytes, with all its bytes reversed unless `is_kept` holds.
fn reorder(lower: &mut Lowering<'_, '_>, words: &[Node], size: u32, is_kept: Outcome) -> Vec<Node> {
    let mut swap = |word, distance, mask| {
        let (low, lowered) =
            (lower.binary(BinaryOp::And, word, mask), lower.binary(BinaryOp::Shr, word, distance));
        let (raised, high) =
            (lower.binary(BinaryOp::Shl, low, distance), lower.binary(BinaryOp::And, lowered, mask));
        lower.push(Op::Binary(BinaryOp::Or, raised, high))
    };
    let mut reverse = |&word: &Node| match size {
        2 => swap(word, 8, 0xFF),
        _ => {
            let pairs = swap(word, 8, 0x00FF_00FF);
            swap(pairs, 16, 0xFFFF)
        }
    };
    let reversed: Vec<Node> = words.iter().rev().map(&mut reverse).collect();
    let Outcome::Tested(test) = is_kept else { return reversed };
    words.iter().zip(reversed).map(|(&kept, reversed)| lower.push(Op::Select(test, kept, reversed))).collect()
}

fn get(
    lower: &mut Lowering<'_, '_>,
    call: &Arguments<'_>,
    seen: Types,
    element_type: ElementType,
) -> Inlined {
    let ((access, _), size) = (Lowering::access_for(element_type)?, element_type.size());
    let is_little_endian = is_little_endian(lower, call.list.get(1), size)?;
    let (start, index) = locate(lower, call, seen, size)?;
    if let Outcome::Known(true) = is_little_endian {
        let value = lower.push(Op::Load(access, Place::Indexed(start, index, Scale::One), Region::Bytes));
        return Ok(lower.of_element(element_type, value, true));
    }
    let places = words_at(lower, (start, index), size);
    let words: Vec<Node> = places
        .into_iter()
        .map(|(access, place)| lower.push(Op::Load(access, place, Region::Bytes)))
        .collect();
    let words = reorder(lower, &words, size, is_little_endian);
    let value = match element_type {
        Float32 | Float64 => {
            let parts: Vec<_> = words.into_iter().map(|word| (Access::I32, word)).collect();
            lower.reinterpret(&parts, access, 0)
        }
        Int16 => {
            let raised = lower.binary(BinaryOp::Shl, words[0], 16);
            lower.binary(BinaryOp::Sar, raised, 16)
        }
        _ => words[0],
    };
    Ok(lower.of_element(element_type, value, true))
}

fn set(
    lower: &mut Lowering<'_, '_>,
    call: &Arguments<'_>,
    seen: Operands,
    element_type: ElementType,
) -> Inlined {
    let ((access, _), size) = (Lowering::access_for(element_type)?, element_type.size());
    let value = *call.list.get(1).ok_or(Unlowered::Generic)?;
    let value = match element_type.is_float() {
        true => lower.number_argument(value, seen.right)?,
        false => lower.int32_argument(value, seen.right)?,
    };
    let is_little_endian = is_little_endian(lower, call.list.get(2), size)?;
    let (start, index) = locate(lower, call, seen.left, size)?;
    if let Outcome::Known(true) = is_little_endian {
        lower.push(Op::Store(access, Place::Indexed(start, index, Scale::One), Region::Bytes, value));
        return Ok(lower.constant(Value::UNDEFINED));
    }
    let mut word_at = |offset| {
        if element_type.is_float() {
            lower.reinterpret(&[(access, value)], Access::I32, offset)
        } else {
            value
        }
    };
    let words: Vec<Node> = (0..size).step_by(4).map(&mut word_at).collect();
    let words = reorder(lower, &words, size, is_little_endian);
    for ((access, place), word) in words_at(lower, (start, index), size).into_iter().zip(words) {
        lower.push(Op::Store(access, place, Region::Bytes, word));
    }
    Ok(lower.constant(Value::UNDEFINED))
}
