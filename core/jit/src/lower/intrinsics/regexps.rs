//! Searches that fail at their first unit. A lexer tries one pattern after another, and most of its searches do.

use ferrite_js_mir::{Access, BinaryOp, Comparison, Scale};
use ferrite_js_regexp::{Flags, Program, Text};
use ferrite_js_vm::internal_slots::pattern::{FLAGS, PROGRAM};
use ferrite_js_vm::internal_slots::regexp::{LAST_INDEX, PATTERN};
use ferrite_js_vm::{Bytes, Chars, Class, Intrinsic, List, RealmSlot, Shape, Tag, Value, names};

use super::{Arguments, Inlined, IntrinsicFunction, SeenCall, intrinsic};
use crate::feedback::{Load, Source};
use crate::ir::{Op, Place};
use crate::lower::instructions::region_of;
use crate::lower::{Lowering, Unlowered};
use crate::regions::Region;

#[rustfmt::skip]
pub static ALL: &[IntrinsicFunction] = &[
    intrinsic!(RegExpPrototype."exec", "/^[te]/.exec(s.slice(i & 3))", failing, |lower, call, seen| fail(lower, call, seen, Value::NULL)),
    intrinsic!(RegExpPrototype."test", "/[te]/y.test(s.slice(i & 3))", failing, test),
];

const USES_LAST_INDEX: Flags = Flags::GLOBAL.union(Flags::STICKY);

/// The load of the unit that shows that the search fails, if one does.
fn failing(call: &SeenCall<'_>) -> Option<Load> {
    let (vm, regexp, [input]) = (call.vm, call.this_of(Class::RegExp)?, call.arguments()?);
    let pattern: List = regexp.peek_internal(vm, PATTERN).as_cell(vm)?;
    let program = Program::new(pattern.peek(vm, PROGRAM).as_cell::<Bytes>(vm)?.as_slice(vm));
    let last_index = regexp.peek_internal(vm, LAST_INDEX).as_int()?;
    let start = if program.flags().intersects(USES_LAST_INDEX) { last_index } else { 0 };
    let text = match input.as_string()?.try_chars(vm)? {
        Chars::Latin1(units) => Text::Latin1(units),
        Chars::Utf16(units) => Text::Utf16(units),
    };
    let is_direct_instance = vm.current_realm().slot(vm, RealmSlot::RegExpShape) == regexp.shape(vm).into();
    let fails = is_direct_instance && program.fails_at_once(text, start.try_into().ok()?);
    Load::of(vm, input, Value::int(start)).filter(|_| fails)
}

fn test(lower: &mut Lowering<'_, '_>, call: &Arguments<'_>, seen: Load) -> Inlined {
    lower.assume_original(Intrinsic::RegExpPrototype, names::EXEC)?;
    fail(lower, call, seen, Value::FALSE)
}

/// Guards that the search fails at once, and gives `result`.
fn fail(lower: &mut Lowering<'_, '_>, call: &Arguments<'_>, seen: Load, result: Value<'static>) -> Inlined {
    let [input] = call.exactly()?;
    let shape =
        lower.frame.code.realm(lower.cx).slot(lower.cx, RealmSlot::RegExpShape).as_cell::<Shape>(lower.cx);
    let shape = lower.cx.root(shape).ok_or(Unlowered::Generic)?;
    lower.require_shape(call.this, shape)?;
    let pattern = lower.internal_slot(call.this, PATTERN);
    let pattern = lower.payload(pattern);
    // The low half of undefined is zero.
    let [flags, program] = [FLAGS, PROGRAM]
        .map(|item| lower.field(Access::I32, pattern, List::ITEMS + 8 * item, Region::Volatile));
    lower.require(program, Comparison::NotEqual, 0);
    let guard = lower.field(Access::I32, program, Bytes::DATA + Program::DECIDING_GUARD, Region::Volatile);
    lower.require(guard, Comparison::NotEqual, 0);

    let (location, region) = (shape.location(lower.cx, 0), region_of(names::LAST_INDEX));
    let last_index = lower.load_slot(call.this, location, region);
    let (last_index, zero) = (lower.int(last_index)?, lower.word(0));
    let uses_last_index = lower.test(Comparison::AnyBits, flags, USES_LAST_INDEX.bits().into());
    let start = lower.push(Op::Select(uses_last_index, last_index, zero));
    let unit = lower.code_unit_at(input, seen.source, start)?;
    if matches!(seen.source, Source::Text { is_wide: true, .. }) {
        lower.require(unit, Comparison::BelowOrEqual, 0xFF);
    }
    let (bytes, byte_index) =
        (lower.binary(BinaryOp::Add, program, Bytes::DATA), lower.binary(BinaryOp::Shr, unit, 3));
    let bitmap = lower.push(Op::Binary(BinaryOp::Add, bytes, guard));
    let byte =
        lower.push(Op::Load(Access::U8, Place::Indexed(bitmap, byte_index, Scale::One), Region::Volatile));
    let bit_index = lower.binary(BinaryOp::And, unit, 7);
    let bit = lower.push(Op::Binary(BinaryOp::Shr, byte, bit_index));
    lower.require(bit, Comparison::NoBits, 1);

    let last_index = lower.push(Op::Select(uses_last_index, zero, last_index));
    let last_index = lower.of_payload(Tag::Int, last_index);
    lower.store_slot(call.this, location, region, last_index);
    Ok(lower.constant(result))
}
