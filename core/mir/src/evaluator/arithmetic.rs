//! The pure operations, on values held as 64 bits. An I32 comes in zero-extended; the caller
//! truncates an I32 result.

use core::cmp::Ordering::{Equal, Greater, Less};

use crate::{BinaryOp, CheckedOp, Comparison, Type, UnaryOp};

const SIGN_BIT: u64 = 1 << 63;

fn signed(ty: Type, bits: u64) -> i64 {
    if ty == Type::I32 { i64::from(bits as i32) } else { bits as i64 }
}

fn width(ty: Type) -> u32 {
    if ty == Type::I32 { 32 } else { 64 }
}

pub(super) fn unary(op: UnaryOp, ty: Type, bits: u64) -> u64 {
    let float = f64::from_bits(bits);
    match op {
        UnaryOp::Neg => bits.wrapping_neg(),
        UnaryOp::Not => !bits,
        UnaryOp::CountLeadingZeros => u64::from(bits.leading_zeros() - (64 - width(ty))),
        UnaryOp::ZeroExtend | UnaryOp::Low | UnaryOp::FloatToBits | UnaryOp::BitsToFloat => bits,
        UnaryOp::SignExtend => signed(ty, bits) as u64,
        UnaryOp::High => bits >> 32,
        UnaryOp::FloatNeg => bits ^ SIGN_BIT,
        UnaryOp::FloatAbs => bits & !SIGN_BIT,
        UnaryOp::FloatSqrt => libm::sqrt(float).to_bits(),
        UnaryOp::IntToFloat => (signed(ty, bits) as f64).to_bits(),
        UnaryOp::Truncate => float as i64 as u64,
        // The remainder is exact, and is NaN for an infinity, which a cast makes zero.
        UnaryOp::ToInt32 => libm::fmod(float, (1u64 << 32) as f64) as i64 as u64,
        UnaryOp::FloatFloor => libm::floor(float).to_bits(),
        UnaryOp::FloatCeil => libm::ceil(float).to_bits(),
        UnaryOp::FloatTrunc => libm::trunc(float).to_bits(),
    }
}

pub(super) fn binary(op: BinaryOp, ty: Type, lhs: u64, rhs: u64) -> u64 {
    let count = rhs as u32 % width(ty);
    let (left, right) = (f64::from_bits(lhs), f64::from_bits(rhs));
    if matches!(op, BinaryOp::Div | BinaryOp::Rem) && ty == Type::I32 {
        assert!((lhs as i32).checked_div(rhs as i32).is_some(), "this division would trap in native code");
    }
    match op {
        BinaryOp::Add => lhs.wrapping_add(rhs),
        BinaryOp::Sub => lhs.wrapping_sub(rhs),
        BinaryOp::Mul => lhs.wrapping_mul(rhs),
        BinaryOp::Div => (signed(ty, lhs) / signed(ty, rhs)) as u64,
        BinaryOp::Rem => (signed(ty, lhs) % signed(ty, rhs)) as u64,
        BinaryOp::And => lhs & rhs,
        BinaryOp::Or => lhs | rhs,
        BinaryOp::Xor => lhs ^ rhs,
        BinaryOp::Shl => lhs << count,
        BinaryOp::Shr => lhs >> count,
        BinaryOp::Sar => (signed(ty, lhs) >> count) as u64,
        BinaryOp::FloatAdd => (left + right).to_bits(),
        BinaryOp::FloatSub => (left - right).to_bits(),
        BinaryOp::FloatMul => (left * right).to_bits(),
        BinaryOp::FloatDiv => (left / right).to_bits(),
    }
}

pub(super) fn checked(op: CheckedOp, lhs: i32, rhs: i32) -> Option<i32> {
    match op {
        CheckedOp::Add => lhs.checked_add(rhs),
        CheckedOp::Sub => lhs.checked_sub(rhs),
        CheckedOp::Mul => lhs.checked_mul(rhs),
    }
}

pub(super) fn compare(kind: Comparison, ty: Type, lhs: u64, rhs: u64) -> bool {
    let float_order = f64::from_bits(lhs).partial_cmp(&f64::from_bits(rhs));
    match kind {
        Comparison::Equal => lhs == rhs,
        Comparison::Less => signed(ty, lhs) < signed(ty, rhs),
        Comparison::Greater => signed(ty, lhs) > signed(ty, rhs),
        Comparison::Below => lhs < rhs,
        Comparison::Above => lhs > rhs,
        Comparison::NoBits => lhs & rhs == 0,
        Comparison::FloatEqual => float_order == Some(Equal),
        Comparison::FloatLess => float_order == Some(Less),
        Comparison::FloatLessOrEqual => matches!(float_order, Some(Less | Equal)),
        Comparison::FloatGreater => float_order == Some(Greater),
        Comparison::FloatGreaterOrEqual => matches!(float_order, Some(Greater | Equal)),
        Comparison::FloatLessOrGreater => matches!(float_order, Some(Less | Greater)),
        Comparison::FloatOrdered => float_order.is_some(),
        negation => !compare(negation.negated(), ty, lhs, rhs),
    }
}
