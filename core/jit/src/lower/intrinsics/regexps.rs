//! Searches that fail at their first unit. A lexer tries one pattern after another, and most of its searches do.

use ferrite_js_mir::{Access, BinaryOp, Comparison, Scale};
use ferrite_js_regexp::{Flags, Program, Text};
use ferrite_js_vm::internal_slots::pattern::{FLAGS, PROGRAM};
use ferrite_js_vm::internal_slots::regexp::{LAST_INDEX, PATTERN};
use ferrite_js_vm::{
    Bytes, Chars, Class, IntoKey, Intrinsic, JsString, List, RealmSlot, Shape, Tag, Value, Vm, WellKnown,
    names,
};

use super::{Arguments, Inlined, IntrinsicFunction, SeenCall, intrinsic};
use crate::feedback::{Load, Source};
use crate::ir::{Op, Place, Test};
use crate::lower::instructions::region_of;
use crate::lower::{Lowering, Operand, Unlowered};
use crate::regions::Region;

#[rustfmt::skip]
pub static ALL: &[IntrinsicFunction] = &[
    intrinsic!(RegExpPrototype."exec", "pattern.exec(s.slice(i & 3))", failing_search, exec),
    intrinsic!(RegExpPrototype."test", "pattern.test(s.slice(i & 3))", failing_search, test),
    intrinsic!(StringPrototype."match", "s.slice(i & 3).match(pattern)", failing_match, match_),
];

const USES_LAST_INDEX: Flags = Flags::GLOBAL.union(Flags::STICKY);

fn failing_search(call: &SeenCall<'_>) -> Option<Load> {
    let [input] = call.arguments()?;
    deciding_load(call.vm, call.this, input, Flags::empty())
}

fn failing_match(call: &SeenCall<'_>) -> Option<Load> {
    let [regexp] = call.arguments()?;
    deciding_load(call.vm, regexp, call.this, Flags::GLOBAL)
}

/// The load of the unit that shows that the search fails, if one does and no `barred` flag is set.
fn deciding_load(vm: &Vm, regexp: Value<'_>, input: Value<'_>, barred: Flags) -> Option<Load> {
    let regexp = regexp.as_instance(vm, Class::RegExp)?;
    let pattern: List = regexp.peek_internal(vm, PATTERN).as_cell(vm)?;
    let program = Program::new(pattern.peek(vm, PROGRAM).as_cell::<Bytes>(vm)?.as_slice(vm));
    let last_index = regexp.peek_internal(vm, LAST_INDEX).as_int()?;
    let start = if program.flags().intersects(USES_LAST_INDEX) { last_index } else { 0 };
    let text = match input.as_string()?.try_chars(vm)? {
        Chars::Latin1(units) => Text::Latin1(units),
        Chars::Utf16(units) => Text::Utf16(units),
    };
    let is_direct_instance = vm.current_realm().slot(vm, RealmSlot::RegExpShape) == regexp.shape(vm).into();
    let fails = is_direct_instance
        && !program.flags().intersects(barred)
        && program.fails_at_once(text, start.try_into().ok()?);
    Load::of(vm, input, Value::int(start)).filter(|_| fails)
}

fn exec(lower: &mut Lowering<'_, '_>, call: &Arguments<'_>, seen: Load) -> Inlined {
    let [input] = call.exactly()?;
    require_failure(lower, call.this, input, seen, Flags::empty())?;
    Ok(lower.constant(Value::NULL))
}

fn test(lower: &mut Lowering<'_, '_>, call: &Arguments<'_>, seen: Load) -> Inlined {
    lower.assume_original(Intrinsic::RegExpPrototype, names::EXEC)?;
    exec(lower, call, seen)?;
    Ok(lower.constant(Value::FALSE))
}

/// Without the `g` flag it comes to `exec`, by way of the `flags` getter and those that that calls.
fn match_(lower: &mut Lowering<'_, '_>, call: &Arguments<'_>, seen: Load) -> Inlined {
    let [regexp] = call.exactly()?;
    lower.assume_original(Intrinsic::RegExpPrototype, WellKnown::Match.key())?;
    for name in Flags::PROPERTIES.into_iter().chain(["flags", "exec"]) {
        let key = name.into_key(lower.cx)?;
        lower.assume_original(Intrinsic::RegExpPrototype, key)?;
    }
    require_failure(lower, regexp, call.this, seen, Flags::GLOBAL)?;
    Ok(lower.constant(Value::NULL))
}

/// Guards that the search fails at once and that no `barred` flag is set, and does what a failed search does.
fn require_failure(
    lower: &mut Lowering<'_, '_>,
    regexp: Operand,
    input: Operand,
    seen: Load,
    barred: Flags,
) -> Result<(), Unlowered> {
    let shape =
        lower.frame.code.realm(lower.cx).slot(lower.cx, RealmSlot::RegExpShape).as_cell::<Shape>(lower.cx);
    let shape = lower.cx.root(shape).ok_or(Unlowered::Generic)?;
    lower.require_shape(regexp, shape)?;
    let pattern = lower.internal_slot(regexp, PATTERN);
    let pattern = lower.payload(pattern);
    // The low half of undefined is zero.
    let [flags, program] = [FLAGS, PROGRAM]
        .map(|item| lower.field(Access::I32, pattern, List::ITEMS + 8 * item, Region::Volatile));
    if !barred.is_empty() {
        lower.require(flags, Comparison::NoBits, barred.bits().into());
    }
    lower.require(program, Comparison::NotEqual, 0);
    let [guard, decided_length] = [Program::START_GUARD_OFFSET, Program::DECIDED_LENGTH]
        .map(|word| lower.field(Access::I32, program, Bytes::DATA + word, Region::Volatile));

    let (location, region) = (shape.location(lower.cx, 0), region_of(names::LAST_INDEX));
    let last_index = lower.load_slot(regexp, location, region);
    let (last_index, zero) = (lower.int(last_index)?, lower.word(0));
    let uses_last_index = lower.test(Comparison::AnyBits, flags, USES_LAST_INDEX.bits().into());
    let start = lower.push(Op::Select(uses_last_index, last_index, zero));
    let unit = lower.code_unit_at(input, seen.source, start)?;
    let string = lower.payload(input);
    let len = lower.field(Access::I32, string, JsString::LEN, Region::TextLength);
    let rest = lower.push(Op::Binary(BinaryOp::Sub, len, start));
    lower.guard(Test(Comparison::BelowOrEqual, rest, decided_length));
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
    lower.store_slot(regexp, location, region, last_index);
    Ok(())
}
