//! Conversions to and from [short BigInts](crate::lower::bigints).

use ferrite_js_mir::{BinaryOp, UnaryOp};
use ferrite_js_vm::Value;

use super::{Arguments, Inlined, IntrinsicFunction, SeenCall, intrinsic};
use crate::ir::{Op, Origin, Type};
use crate::lower::{Lowering, Unlowered};
use crate::types::Types;

#[rustfmt::skip]
pub static ALL: &[IntrinsicFunction] = &[
    intrinsic!(BigInt as Call, "BigInt(i - 9)", of_int, from_int),
    intrinsic!(BigInt."asUintN", "BigInt.asUintN(64, BigInt(i) - 9n)", to_short, |lower, call, ()| wrap(lower, call, false)),
    intrinsic!(BigInt."asIntN", "BigInt.asIntN(5, BigInt(i))", to_short, |lower, call, ()| wrap(lower, call, true)),
];

fn of_int(call: &SeenCall<'_>) -> Option<()> {
    call.arguments().and_then(|[value]| value.as_int()).map(drop)
}

fn from_int(lower: &mut Lowering<'_, '_>, call: &Arguments<'_>, (): ()) -> Inlined {
    let [value] = call.exactly()?;
    let int = lower.int(value)?;
    let word = lower.push(Op::Unary(UnaryOp::SignExtend, int));
    lower.of_word(word, true)
}

/// How many of 64 bits are above the ones that are kept.
fn spare_bits(kept: Value<'_>) -> Option<u64> {
    kept.as_int().filter(|kept| (1..=64).contains(kept)).map(|kept| 64 - kept as u64)
}

fn to_short(call: &SeenCall<'_>) -> Option<()> {
    let [kept, value] = call.arguments()?;
    spare_bits(kept).and(value.as_bigint()).map(drop)
}

fn wrap(lower: &mut Lowering<'_, '_>, call: &Arguments<'_>, is_signed: bool) -> Inlined {
    let [kept, value] = call.exactly()?;
    let spare = lower.state[kept].constant.and_then(spare_bits).ok_or(Unlowered::Generic)?;
    lower.guard_types(value, Types::BIGINT)?;
    let mut word = lower.low_word(value);
    if spare > 0 {
        let distance = lower.graph.constant(Type::Word, spare, Origin::Engine);
        let raised = lower.push(Op::Binary(BinaryOp::Shl, word, distance));
        word =
            lower.push(Op::Binary(if is_signed { BinaryOp::Sar } else { BinaryOp::Shr }, raised, distance));
    }
    lower.of_word(word, is_signed)
}
