//! `Math`.

use ferrite_js_mir::{Access, BinaryOp, CheckedOp, Comparison, UnaryOp};
use ferrite_js_vm::{Tag, operators};

use super::{
    Arguments, Inlined, IntrinsicFunction, SeenCall, anything, intrinsic, one_operand, two_operands,
};
use crate::feedback::{Operands, Rounding};
use crate::ir::{Node, Op, Test};
use crate::leaves::{Leaf, Pure};
use crate::lower::{Lowering, Unlowered};
use crate::types::Types;

#[rustfmt::skip]
pub static ALL: &[IntrinsicFunction] = &[
    intrinsic!(Math."abs", "Math.abs(i - 9)", |call| rounding(call, f64::abs), abs),
    intrinsic!(Math."ceil", "Math.ceil(x)", |call| rounding(call, libm::ceil), |lower, call, seen| round(lower, call, seen, Direction::Up)),
    intrinsic!(Math."floor", "Math.floor(x)", |call| rounding(call, libm::floor), |lower, call, seen| round(lower, call, seen, Direction::Down)),
    intrinsic!(Math."round", "Math.round(x)", |call| rounding(call, operators::round), |lower, call, seen| round(lower, call, seen, Direction::Nearest)),
    intrinsic!(Math."trunc", "Math.trunc(x)", |call| rounding(call, libm::trunc), |lower, call, seen| round(lower, call, seen, Direction::TowardsZero)),
    intrinsic!(Math."hypot", "Math.hypot(x, i, 2)", ordinary_sides, hypot),
    intrinsic!(Math."cos", "Math.cos(x)", one_operand, |lower, call, seen| unary(lower, call, seen, Pure::Cos)),
    intrinsic!(Math."exp", "Math.exp(x)", one_operand, |lower, call, seen| unary(lower, call, seen, Pure::Exp)),
    intrinsic!(Math."log", "Math.log(x)", one_operand, |lower, call, seen| unary(lower, call, seen, Pure::Log)),
    intrinsic!(Math."sin", "Math.sin(x)", one_operand, |lower, call, seen| unary(lower, call, seen, Pure::Sin)),
    intrinsic!(Math."acos", "Math.acos(1 / (x + 1))", one_operand, |lower, call, seen| unary(lower, call, seen, Pure::Acos)),
    intrinsic!(Math."acosh", "Math.acosh(x)", one_operand, |lower, call, seen| unary(lower, call, seen, Pure::Acosh)),
    intrinsic!(Math."asin", "Math.asin(1 / (x + 1))", one_operand, |lower, call, seen| unary(lower, call, seen, Pure::Asin)),
    intrinsic!(Math."asinh", "Math.asinh(x)", one_operand, |lower, call, seen| unary(lower, call, seen, Pure::Asinh)),
    intrinsic!(Math."atan", "Math.atan(x)", one_operand, |lower, call, seen| unary(lower, call, seen, Pure::Atan)),
    intrinsic!(Math."atanh", "Math.atanh(1 / (x + 1))", one_operand, |lower, call, seen| unary(lower, call, seen, Pure::Atanh)),
    intrinsic!(Math."cbrt", "Math.cbrt(x)", one_operand, |lower, call, seen| unary(lower, call, seen, Pure::Cbrt)),
    intrinsic!(Math."cosh", "Math.cosh(x)", one_operand, |lower, call, seen| unary(lower, call, seen, Pure::Cosh)),
    intrinsic!(Math."expm1", "Math.expm1(x)", one_operand, |lower, call, seen| unary(lower, call, seen, Pure::Expm1)),
    intrinsic!(Math."log10", "Math.log10(x)", one_operand, |lower, call, seen| unary(lower, call, seen, Pure::Log10)),
    intrinsic!(Math."log1p", "Math.log1p(x)", one_operand, |lower, call, seen| unary(lower, call, seen, Pure::Log1p)),
    intrinsic!(Math."log2", "Math.log2(x)", one_operand, |lower, call, seen| unary(lower, call, seen, Pure::Log2)),
    intrinsic!(Math."sinh", "Math.sinh(x)", one_operand, |lower, call, seen| unary(lower, call, seen, Pure::Sinh)),
    intrinsic!(Math."tan", "Math.tan(x)", one_operand, |lower, call, seen| unary(lower, call, seen, Pure::Tan)),
    intrinsic!(Math."tanh", "Math.tanh(x)", one_operand, |lower, call, seen| unary(lower, call, seen, Pure::Tanh)),
    intrinsic!(Math."atan2", "Math.atan2(x, 3)", two_operands, |lower, call, seen| binary(lower, call, seen, Pure::Atan2)),
    intrinsic!(Math."fround", "Math.fround(x / 3)", one_operand, fround),
    intrinsic!(Math."sign", "Math.sign(x - 9)", one_operand, sign),
    intrinsic!(Math."pow", "Math.pow(x, 3)", two_operands, |lower, call, seen| binary(lower, call, seen, Pure::Power)),
    intrinsic!(Math."max", "Math.max(i, 9, 30 - i)", few_numbers, |lower, call, seen| extreme(lower, call, seen, Pure::Max)),
    intrinsic!(Math."min", "Math.min(x, 9)", few_numbers, |lower, call, seen| extreme(lower, call, seen, Pure::Min)),
    intrinsic!(Math."sqrt", "Math.sqrt(x)", one_operand, sqrt),
    intrinsic!(Math."clz32", "Math.clz32(i)", one_operand, clz32),
    intrinsic!(Math."imul", "Math.imul(i, 0x9e3779b9)", two_operands, imul),
    intrinsic!(Math."random", "Math.random() < 1", anything, |lower, _, ()| Ok(lower.leaf(Leaf::Random, &[], Types::DOUBLE))),
];

fn rounding(call: &SeenCall<'_>, function: fn(f64) -> f64) -> Option<Rounding> {
    let [value] = call.arguments()?;
    Rounding::of(value, function)
}

fn unary(lower: &mut Lowering<'_, '_>, call: &Arguments<'_>, seen: Types, function: Pure) -> Inlined {
    let [value] = call.exactly()?;
    let number = lower.number_argument(value, seen)?;
    Ok(lower.of_number(Op::CallPure(function, number, number)))
}

fn binary(lower: &mut Lowering<'_, '_>, call: &Arguments<'_>, seen: Operands, function: Pure) -> Inlined {
    let [left, right] = call.exactly()?;
    let left = lower.number_argument(left, seen.left)?;
    let right = lower.number_argument(right, seen.right)?;
    let result = lower.call_pure(function, left, right);
    Ok(lower.of_double(result, Types::NUMBER))
}

fn sqrt(lower: &mut Lowering<'_, '_>, call: &Arguments<'_>, seen: Types) -> Inlined {
    let [value] = call.exactly()?;
    let number = lower.number_argument(value, seen)?;
    Ok(lower.of_number(Op::Unary(UnaryOp::FloatSqrt, number)))
}

fn fround(lower: &mut Lowering<'_, '_>, call: &Arguments<'_>, seen: Types) -> Inlined {
    let [value] = call.exactly()?;
    let number = lower.number_argument(value, seen)?;
    let rounded = lower.reinterpret(&[(Access::F32, number)], Access::F32, 0);
    Ok(lower.of_double(rounded, Types::NUMBER))
}

fn sign(lower: &mut Lowering<'_, '_>, call: &Arguments<'_>, seen: Types) -> Inlined {
    let [value] = call.exactly()?;
    let number = lower.number_argument(value, seen)?;
    let [zero, one, minus_one] = [0.0, 1.0, -1.0].map(|constant| lower.float(constant));
    let unless_positive =
        lower.push(Op::Select(Test(Comparison::FloatLess, number, zero), minus_one, number));
    Ok(lower.of_number(Op::Select(Test(Comparison::FloatGreater, number, zero), one, unless_positive)))
}

fn clz32(lower: &mut Lowering<'_, '_>, call: &Arguments<'_>, seen: Types) -> Inlined {
    let [value] = call.exactly()?;
    let int = lower.int32_argument(value, seen)?;
    Ok(lower.of_int(Op::Unary(UnaryOp::CountLeadingZeros, int)))
}

fn imul(lower: &mut Lowering<'_, '_>, call: &Arguments<'_>, seen: Operands) -> Inlined {
    let [left, right] = call.exactly()?;
    let left = lower.int32_argument(left, seen.left)?;
    let right = lower.int32_argument(right, seen.right)?;
    Ok(lower.of_int(Op::Binary(BinaryOp::Mul, left, right)))
}

fn abs(lower: &mut Lowering<'_, '_>, call: &Arguments<'_>, seen: Rounding) -> Inlined {
    let [value] = call.exactly()?;
    if lower.narrow(value, seen.operand)? != Types::INT || seen.result != Types::INT {
        let number = lower.number_argument(value, seen.operand)?;
        return Ok(lower.of_number(Op::Unary(UnaryOp::FloatAbs, number)));
    }
    let int = lower.int(value)?;
    let zero = lower.word(0);
    let negated = lower.checked(CheckedOp::Sub, zero, int);
    Ok(lower.of_int(Op::Select(Test(Comparison::Less, int, zero), negated, int)))
}

/// The types of the first argument, and those of all the others.
fn few_numbers(call: &SeenCall<'_>) -> Option<Operands> {
    let count = Some(call.window.argument_count).filter(|count| (2..=6).contains(count))?;
    let types = |index| call.argument(index).map_or(Types::empty(), Types::of);
    Some(Operands { left: types(0), right: (1..count).map(types).collect() })
}

fn extreme(lower: &mut Lowering<'_, '_>, call: &Arguments<'_>, seen: Operands, function: Pure) -> Inlined {
    let (&first, others @ [_, ..]) = call.list.split_first().ok_or(Unlowered::Generic)? else {
        return Err(Unlowered::Generic);
    };
    let mut best = (first, seen.left);
    for &next in others {
        let types = [lower.narrow(best.0, best.1)?, lower.narrow(next, seen.right)?];
        let result = if types == [Types::INT; 2] {
            let (left, right) = (lower.int(best.0)?, lower.int(next)?);
            let takes_left = Test(Comparison::Less, left, right).holds_if(function == Pure::Min);
            lower.of_int(Op::Select(takes_left, left, right))
        } else {
            let (left, right) = (lower.number(best.0, types[0])?, lower.number(next, types[1])?);
            lower.of_number(Op::CallPure(function, left, right))
        };
        best = (result, Types::NUMBER);
    }
    Ok(best.0)
}

#[derive(Clone, Copy)]
enum Direction {
    Down,
    Up,
    TowardsZero,
    /// With ties going up.
    Nearest,
}

fn round(
    lower: &mut Lowering<'_, '_>,
    call: &Arguments<'_>,
    seen: Rounding,
    direction: Direction,
) -> Inlined {
    let [value] = call.exactly()?;
    if lower.narrow(value, seen.operand)? == Types::INT {
        return lower.int(value).map(|int| lower.of_payload(Tag::Int, int));
    }
    let number = lower.number_argument(value, seen.operand)?;
    let whole = match direction {
        Direction::Down => lower.push(Op::Unary(UnaryOp::FloatFloor, number)),
        Direction::Up => lower.push(Op::Unary(UnaryOp::FloatCeil, number)),
        Direction::TowardsZero => lower.push(Op::Unary(UnaryOp::FloatTrunc, number)),
        Direction::Nearest => round_to_nearest(lower, number),
    };
    if seen.result != Types::INT {
        return Ok(lower.of_double(whole, Types::NUMBER));
    }
    let int = lower.exact_int(whole);
    Ok(lower.of_payload(Tag::Int, int))
}

/// Adding a half and rounding down would be wrong just under 0.5, and for the sign of a zero.
fn round_to_nearest(lower: &mut Lowering<'_, '_>, number: Node) -> Node {
    let above = lower.push(Op::Unary(UnaryOp::FloatCeil, number));
    let half = lower.float(0.5);
    let midway = lower.push(Op::Binary(BinaryOp::FloatSub, above, half));
    let is_too_high = lower.push(Op::SetIf(Test(Comparison::FloatGreater, midway, number)));
    let excess = lower.push(Op::IntToDouble(is_too_high));
    lower.push(Op::Binary(BinaryOp::FloatSub, above, excess))
}

/// With a sum of squares in this range, `Math.hypot` does no scaling.
const ORDINARY_SQUARES: [f64; 2] = [1e-180, 1e180];

fn ordinary_sides(call: &SeenCall<'_>) -> Option<()> {
    let count = Some(call.window.argument_count).filter(|count| (1..=4).contains(count))?;
    let squares = (0..count).map(|index| call.argument(index)?.as_number().map(|side| side * side));
    let [least, most] = ORDINARY_SQUARES;
    (least..=most).contains(&squares.sum::<Option<f64>>()?).then_some(())
}

fn hypot(lower: &mut Lowering<'_, '_>, call: &Arguments<'_>, (): ()) -> Inlined {
    let mut sum = lower.float(0.0);
    for &side in call.list {
        let side = lower.number(side, Types::NUMBER)?;
        let square = lower.push(Op::Binary(BinaryOp::FloatMul, side, side));
        sum = lower.push(Op::Binary(BinaryOp::FloatAdd, sum, square));
    }
    let [least, most] = ORDINARY_SQUARES.map(|bound| lower.float(bound));
    lower.guard(Test(Comparison::FloatGreaterOrEqual, sum, least));
    lower.guard(Test(Comparison::FloatLessOrEqual, sum, most));
    Ok(lower.of_number(Op::Unary(UnaryOp::FloatSqrt, sum)))
}
