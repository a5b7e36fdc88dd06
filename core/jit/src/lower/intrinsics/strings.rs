//! Characters, and a string's iterator.

use ferrite_js_mir::{Access, BinaryOp, Comparison};
use ferrite_js_vm::internal_slots::string_iterator::{self, NEXT_INDEX, STRING};
use ferrite_js_vm::{Class, Intrinsic, IterationKind, JsString, Tag, Value};

use super::{Arguments, Inlined, IntrinsicFunction, SeenCall, intrinsic, one_operand};
use crate::feedback::{IteratorStep, Load, Source};
use crate::ir::{Node, Op, Test};
use crate::lower::{Lowering, Unlowered};
use crate::regions::Region;
use crate::types::Types;

#[rustfmt::skip]
pub static ALL: &[IntrinsicFunction] = &[
    intrinsic!(String."fromCharCode", "String.fromCharCode(65 + i)", one_operand, from_char_code),
    intrinsic!(String."fromCodePoint", "String.fromCodePoint(65 + i)", one_unit, from_code_point),
    intrinsic!(StringPrototype."charAt", "s.charAt(i & 3)", character, char_at),
    intrinsic!(StringPrototype."charCodeAt", "s.charCodeAt(i & 3)", character, char_code_at),
    intrinsic!(StringPrototype."codePointAt", "'a\\u{1F600}b'.codePointAt(i & 3)", character, code_point_at),
    intrinsic!(StringPrototype."at", "s.at(-1)", |call| call.relative_load(call.this.as_string()?.len(call.vm)), at),
    intrinsic!(StringPrototype."startsWith", "s.startsWith('te')", text, |lower, call, seen| has_affix(lower, call, seen, false)),
    intrinsic!(StringPrototype."endsWith", "s.endsWith('xt')", text, |lower, call, seen| has_affix(lower, call, seen, true)),
    intrinsic!(StringPrototype[Iterator], "first(s)", |call| call.this.as_string().map(drop), new_iterator),
    intrinsic!(StringIteratorPrototype."next", "first(s)", step, next),
];

fn character(call: &SeenCall<'_>) -> Option<Load> {
    let [index] = call.arguments()?;
    Load::of(call.vm, call.this, index).filter(|load| matches!(load.source, Source::Text { .. }))
}

fn text(call: &SeenCall<'_>) -> Option<Load> {
    Load::of(call.vm, call.this, Value::int(0)).filter(|load| matches!(load.source, Source::Text { .. }))
}

fn has_affix(lower: &mut Lowering<'_, '_>, call: &Arguments<'_>, seen: Load, is_suffix: bool) -> Inlined {
    let [affix] = call.exactly()?;
    lower.has_affix(call.this, seen.source, affix, is_suffix).map(|outcome| lower.of_outcome(outcome))
}

fn from_char_code(lower: &mut Lowering<'_, '_>, call: &Arguments<'_>, seen: Types) -> Inlined {
    let [unit] = call.exactly()?;
    let unit = lower.int32_argument(unit, seen)?;
    Ok(lower.unit_string(unit, true))
}

fn one_unit(call: &SeenCall<'_>) -> Option<()> {
    let [unit] = call.arguments()?;
    u16::try_from(unit.as_int()?).ok().map(drop)
}

fn from_code_point(lower: &mut Lowering<'_, '_>, call: &Arguments<'_>, (): ()) -> Inlined {
    let [unit] = call.exactly()?;
    let unit = lower.int(unit)?;
    lower.require(unit, Comparison::BelowOrEqual, u16::MAX.into());
    Ok(lower.unit_string(unit, true))
}

fn code_unit(lower: &mut Lowering<'_, '_>, call: &Arguments<'_>, seen: Load) -> Result<Node, Unlowered> {
    let [index] = call.exactly()?;
    let index = lower.index(index, seen.key)?;
    lower.code_unit_at(call.this, seen.source, index)
}

fn char_at(lower: &mut Lowering<'_, '_>, call: &Arguments<'_>, seen: Load) -> Inlined {
    let unit = code_unit(lower, call, seen)?;
    Ok(lower.unit_string(unit, matches!(seen.source, Source::Text { is_wide: true, .. })))
}

fn char_code_at(lower: &mut Lowering<'_, '_>, call: &Arguments<'_>, seen: Load) -> Inlined {
    code_unit(lower, call, seen).map(|unit| lower.of_payload(Tag::Int, unit))
}

fn at(lower: &mut Lowering<'_, '_>, call: &Arguments<'_>, seen: Load) -> Inlined {
    let string = lower.expect(call.this, Types::STRING)?;
    let len = lower.field(Access::I32, string, JsString::LEN, Region::TextLength);
    let index = lower.relative_index(call, len)?;
    let unit = lower.code_unit_at(call.this, seen.source, index)?;
    Ok(lower.unit_string(unit, matches!(seen.source, Source::Text { is_wide: true, .. })))
}

fn code_point_at(lower: &mut Lowering<'_, '_>, call: &Arguments<'_>, seen: Load) -> Inlined {
    let [index] = call.exactly()?;
    let index = lower.index(index, seen.key)?;
    let lead = lower.code_unit_at(call.this, seen.source, index)?;
    if !matches!(seen.source, Source::Text { is_wide: true, .. }) {
        return Ok(lower.of_payload(Tag::Int, lead));
    }
    // The last unit is read twice, which never makes a pair.
    let (string, next) = (lower.payload(call.this), lower.binary(BinaryOp::Add, index, 1));
    let len = lower.field(Access::I32, string, JsString::LEN, Region::TextLength);
    let next = lower.push(Op::Select(Test(Comparison::Below, next, len), next, index));
    let (trail, high) =
        (lower.code_unit_at(call.this, seen.source, next)?, lower.binary(BinaryOp::Shl, lead, 16));
    let both = lower.push(Op::Binary(BinaryOp::Or, high, trail));
    let (marks, raised) =
        (lower.binary(BinaryOp::And, both, 0xFC00_FC00), lower.binary(BinaryOp::Shl, lead, 10));
    let sum = lower.push(Op::Binary(BinaryOp::Add, raised, trail));
    let joined = lower.binary(BinaryOp::Sub, sum, (0xD800 << 10) + 0xDC00 - 0x1_0000);
    let is_pair = lower.test(Comparison::Equal, marks, 0xD800_DC00);
    Ok(lower.of_int(Op::Select(is_pair, joined, lead)))
}

fn new_iterator(lower: &mut Lowering<'_, '_>, call: &Arguments<'_>, (): ()) -> Inlined {
    lower.guard_types(call.this, Types::STRING)?;
    let slots = string_iterator::slots(call.this, lower.constant(Value::int(0)));
    lower.new_iterator(Class::StringIterator, Intrinsic::StringIteratorPrototype, slots.into())
}

/// A step over a surrogate is left to the native.
fn step(call: &SeenCall<'_>) -> Option<IteratorStep> {
    let iterator = call.this_of(Class::StringIterator)?;
    let string = iterator.peek_internal(call.vm, STRING);
    let index = iterator.peek_internal(call.vm, NEXT_INDEX).payload();
    let unit = string.as_string()?.try_chars(call.vm).and_then(|chars| chars.get(index as usize));
    let source = Source::of(call.vm, string, index).filter(|_| !matches!(unit, Some(0xD800..=0xDFFF)))?;
    Some(IteratorStep { kind: IterationKind::Values, source: Some(source), is_done: !source.is_present() })
}

fn next(lower: &mut Lowering<'_, '_>, call: &Arguments<'_>, seen: IteratorStep) -> Inlined {
    let [string, index] = lower.internal_slots(call.this, Class::StringIterator, [STRING, NEXT_INDEX])?;
    let cell = lower.expect(string, Types::STRING)?;
    let index = lower.int(index)?;
    let Some(source @ Source::Text { is_wide, .. }) = seen.source else {
        let len = lower.field(Access::I32, cell, JsString::LEN, Region::TextLength);
        lower.guard(Test(Comparison::AboveOrEqual, index, len));
        let undefined = lower.constant(Value::UNDEFINED);
        return lower.iterator_result(undefined, true);
    };
    let unit = lower.code_unit_at(string, source, index)?;
    if is_wide {
        let high_bits = lower.binary(BinaryOp::And, unit, 0xF800);
        lower.require(high_bits, Comparison::NotEqual, 0xD800);
    }
    let character = lower.unit_string(unit, is_wide);
    let result = lower.iterator_result(character, false)?;
    let next = lower.binary(BinaryOp::Add, index, 1);
    let next = lower.of_payload(Tag::Int, next);
    lower.set_internal(call.this, NEXT_INDEX, next);
    Ok(result)
}
