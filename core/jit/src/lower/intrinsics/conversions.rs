//! `Number`, `String` and `Boolean` as functions, and the tests of what sort a number is.

use ferrite_js_mir::{BinaryOp, Comparison, UnaryOp};
use ferrite_js_vm::Class;
use ferrite_js_vm::convert::MAX_SAFE_INTEGER;

use super::{Arguments, Inlined, IntrinsicFunction, SeenCall, intrinsic, one_operand};
use crate::ir::{Op, Test};
use crate::lower::{Lowering, Outcome, Unlowered};
use crate::types::Types;

#[rustfmt::skip]
pub static ALL: &[IntrinsicFunction] = &[
    intrinsic!(Number as Call, "Number(x)", one_primitive, to_number),
    intrinsic!(String as Call, "String(i)", one_operand, |lower, call, seen| lower.stringify(call.exactly::<1>()?[0], seen)),
    intrinsic!(Boolean as Call, "Boolean(i & 1)", ordinary_operand, boolean),
    intrinsic!(ParseInt as Call, "parseInt(x + 1)", printed_plainly, parse_int),
    intrinsic!(Global."isFinite", "isFinite(1 / (i & 1))", one_number, |lower, call, seen| classify_number(lower, call, seen, Sort::Finite)),
    intrinsic!(Global."isNaN", "isNaN(0 / (i & 1))", one_number, |lower, call, seen| classify_number(lower, call, seen, Sort::NaN)),
    intrinsic!(Number."isFinite", "Number.isFinite(1 / (i & 1))", one_operand, |lower, call, seen| classify(lower, call, seen, Sort::Finite)),
    intrinsic!(Number."isNaN", "Number.isNaN(0 / (i & 1))", one_operand, |lower, call, seen| classify(lower, call, seen, Sort::NaN)),
    intrinsic!(Number."isInteger", "Number.isInteger(x * i)", one_operand, |lower, call, seen| classify(lower, call, seen, Sort::Integer)),
    intrinsic!(Number."isSafeInteger", "Number.isSafeInteger(x * 2 ** i)", one_operand, |lower, call, seen| classify(lower, call, seen, Sort::SafeInteger)),
];

#[derive(Clone, Copy, PartialEq)]
enum Sort {
    Finite,
    NaN,
    Integer,
    SafeInteger,
}

fn one_number(call: &SeenCall<'_>) -> Option<Types> {
    one_operand(call).filter(|types| types.is_within(Types::NUMBER))
}

fn one_primitive(call: &SeenCall<'_>) -> Option<Types> {
    one_operand(call).filter(|types| !types.intersects(Types::OBJECT | Types::SYMBOL))
}

fn to_number(lower: &mut Lowering<'_, '_>, call: &Arguments<'_>, seen: Types) -> Inlined {
    let [value] = call.exactly()?;
    let Some(is_signed) = lower.word_signedness(value) else {
        let types = lower.specialize_types(value, seen)?;
        return lower.convert_to_numbers([value], [types]).map(|[(number, _)]| number);
    };
    let word = lower.low_word(value);
    if !is_signed {
        let high = lower.push(Op::TagOf(word));
        lower.require(high, Comparison::GreaterOrEqual, 0);
    }
    Ok(lower.of_number(Op::Unary(UnaryOp::IntToFloat, word)))
}

fn ordinary_operand(call: &SeenCall<'_>) -> Option<Types> {
    one_operand(call)
        .filter(|_| call.argument(0).and_then(|value| value.as_instance(call.vm, Class::HtmlDda)).is_none())
}

/// `parseInt` drops the fraction of a number that prints with no exponent. Here the result is to be an int32.
fn printed_plainly(call: &SeenCall<'_>) -> Option<Types> {
    let [value] = call.arguments()?;
    let number = value.as_number()?;
    (value.as_int().is_some() || (1.0..=i32::MAX.into()).contains(&number.abs())).then(|| Types::of(value))
}

fn parse_int(lower: &mut Lowering<'_, '_>, call: &Arguments<'_>, seen: Types) -> Inlined {
    let [value] = call.exactly()?;
    if lower.specialize_types(value, seen)? == Types::INT {
        return Ok(value);
    }
    let number = lower.number_argument(value, seen)?;
    let magnitude = lower.push(Op::Unary(UnaryOp::FloatAbs, number));
    let [least, most] = [1.0, i32::MAX.into()].map(|bound| lower.float(bound));
    lower.guard(Test(Comparison::FloatGreaterOrEqual, magnitude, least));
    lower.guard(Test(Comparison::FloatLessOrEqual, magnitude, most));
    Ok(lower.of_int(Op::Truncate(number)))
}

fn boolean(lower: &mut Lowering<'_, '_>, call: &Arguments<'_>, seen: Types) -> Inlined {
    let [value] = call.exactly()?;
    lower.truthiness(value, seen).map(|outcome| lower.of_outcome(outcome))
}

/// For the global functions, which would convert anything but a number.
fn classify_number(lower: &mut Lowering<'_, '_>, call: &Arguments<'_>, seen: Types, sort: Sort) -> Inlined {
    let [value] = call.exactly()?;
    if !lower.specialize_types(value, seen)?.is_within(Types::NUMBER) {
        return Err(Unlowered::Generic);
    }
    classify(lower, call, seen, sort)
}

fn classify(lower: &mut Lowering<'_, '_>, call: &Arguments<'_>, seen: Types, sort: Sort) -> Inlined {
    /// Every double from here on is whole, so adding this to a smaller one rounds it.
    const LEAST_WITHOUT_FRACTION: f64 = (1u64 << 52) as f64;
    let [value] = call.exactly()?;
    let types = lower.specialize_types(value, seen)?;
    if !types.contains(Types::DOUBLE) {
        return Ok(lower.of_outcome(Outcome::Known(types == Types::INT && sort != Sort::NaN)));
    }
    let number = lower.double(value);
    let magnitude = lower.push(Op::Unary(UnaryOp::FloatAbs, number));
    let test = match sort {
        Sort::NaN => Test(Comparison::FloatOrdered, number, number).holds_if(false),
        Sort::Finite => Test(Comparison::FloatLess, magnitude, lower.float(f64::INFINITY)),
        Sort::Integer | Sort::SafeInteger => {
            let (large, most) = (
                lower.float(LEAST_WITHOUT_FRACTION),
                if sort == Sort::Integer { f64::MAX } else { MAX_SAFE_INTEGER as f64 },
            );
            let (most, raised) =
                (lower.float(most), lower.push(Op::Binary(BinaryOp::FloatAdd, magnitude, large)));
            let rounded = lower.push(Op::Binary(BinaryOp::FloatSub, raised, large));
            let bounded =
                lower.push(Op::Select(Test(Comparison::FloatLess, magnitude, most), magnitude, most));
            let whole =
                lower.push(Op::Select(Test(Comparison::FloatLess, magnitude, large), rounded, bounded));
            Test(Comparison::FloatEqual, whole, magnitude)
        }
    };
    Ok(lower.of_outcome(Outcome::Tested(test)))
}
