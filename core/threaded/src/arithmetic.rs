//! The parts of operations that compute and compare. Each has a type of its own, named as in the
//! machine IR with its width where that matters.

use core::cmp::Ordering::{Equal, Greater, Less};
use core::marker::PhantomData;

use crate::machine::Machine;
use crate::operands::Input;

/// A type that a value's 64 bits can be seen as.
trait Bits {
    fn from_u64(bits: u64) -> Self;
    fn into_u64(self) -> u64;
}

macro_rules! bits {
    ($($type:ty: $from:expr, $into:expr;)*) => {$(
        impl Bits for $type {
            #[inline(always)]
            fn from_u64(bits: u64) -> Self { $from(bits) }
            #[inline(always)]
            fn into_u64(self) -> u64 { $into(self) }
        }
    )*};
}

bits! {
    bool: |bits| bits != 0, u64::from;
    u32: |bits| bits as u32, u64::from;
    i32: |bits| bits as i32, |value| u64::from(value as u32);
    u64: u64::from, u64::from;
    i64: u64::cast_signed, i64::cast_unsigned;
    f64: f64::from_bits, f64::to_bits;
}

pub trait UnaryFunction: 'static {
    fn apply(operand: u64) -> u64;
}

/// A comparison is one too, whose result is 0 or 1.
pub trait BinaryFunction: 'static {
    fn apply(lhs: u64, rhs: u64) -> u64;
}

pub trait CheckedFunction: 'static {
    fn apply(lhs: i32, rhs: i32) -> Option<i32>;
}

pub struct Unary<F, A>(PhantomData<(F, A)>);

impl<F: UnaryFunction, A: Input> Input for Unary<F, A> {
    #[inline(always)]
    fn get(machine: &mut Machine) -> u64 {
        F::apply(A::get(machine))
    }
}

pub struct Binary<F, L, R>(PhantomData<(F, L, R)>);

impl<F: BinaryFunction, L: Input, R: Input> Input for Binary<F, L, R> {
    #[inline(always)]
    fn get(machine: &mut Machine) -> u64 {
        F::apply(L::get(machine), R::get(machine))
    }
}

macro_rules! functions {
    ($kind:ident: $($name:ident($($parameter:ident: $type:ty),*) $body:block)*) => {$(
        pub struct $name;

        impl $kind for $name {
            #[inline(always)]
            fn apply($($parameter: u64),*) -> u64 {
                $(let $parameter = <$type>::from_u64($parameter);)*
                Bits::into_u64($body)
            }
        }
    )*};
}

const TWO_TO_THE_63: f64 = (1u64 << 63) as f64;

/// ToInt32 of a double that is too large for an `i64`, or is NaN.
fn wrap_large(number: f64) -> u32 {
    /// The biased exponent of a double whose last bit is worth one.
    const WHOLE_EXPONENT: u32 = 1075;
    let exponent = (number.to_bits() >> 52 & 0x7FF) as u32;
    let magnitude = (number.to_bits() as u32).unbounded_shl(exponent.wrapping_sub(WHOLE_EXPONENT));
    if number.is_sign_negative() { magnitude.wrapping_neg() } else { magnitude }
}

functions! { UnaryFunction:
    Neg32(a: u32) { a.wrapping_neg() }
    Neg64(a: u64) { a.wrapping_neg() }
    Not32(a: u32) { !a }
    Not64(a: u64) { !a }
    LeadingZeros32(a: u32) { a.leading_zeros() }
    LeadingZeros64(a: u64) { a.leading_zeros() }
    SignExtend(a: i32) { i64::from(a) }
    FloatNeg(a: u64) { a ^ 1 << 63 }
    FloatAbs(a: u64) { a & !(1 << 63) }
    FloatSqrt(a: f64) { libm::sqrt(a) }
    ToFloat32(a: i32) { f64::from(a) }
    ToFloat64(a: i64) { a as f64 }
    Truncate(a: f64) { a as i64 }
    ToInt32(a: f64) { if a.abs() < TWO_TO_THE_63 { a as i64 as u32 } else { wrap_large(a) } }
    FloatFloor(a: f64) { libm::floor(a) }
    FloatCeil(a: f64) { libm::ceil(a) }
    FloatTrunc(a: f64) { libm::trunc(a) }
}

// The machine IR excludes the divisions that would trap, so what they give does not matter.
functions! { BinaryFunction:
    Add32(a: u32, b: u32) { a.wrapping_add(b) }
    Sub32(a: u32, b: u32) { a.wrapping_sub(b) }
    Mul32(a: u32, b: u32) { a.wrapping_mul(b) }
    Div32(a: i32, b: i32) { a.checked_div(b).unwrap_or(0) }
    Rem32(a: i32, b: i32) { a.checked_rem(b).unwrap_or(0) }
    Shl32(a: u32, b: u32) { a.wrapping_shl(b) }
    Shr32(a: u32, b: u32) { a.wrapping_shr(b) }
    Sar32(a: i32, b: u32) { a.wrapping_shr(b) }
    Add64(a: u64, b: u64) { a.wrapping_add(b) }
    Sub64(a: u64, b: u64) { a.wrapping_sub(b) }
    Mul64(a: u64, b: u64) { a.wrapping_mul(b) }
    Div64(a: i64, b: i64) { a.checked_div(b).unwrap_or(0) }
    Rem64(a: i64, b: i64) { a.checked_rem(b).unwrap_or(0) }
    Shl64(a: u64, b: u32) { a.wrapping_shl(b) }
    Shr64(a: u64, b: u32) { a.wrapping_shr(b) }
    Sar64(a: i64, b: u32) { a.wrapping_shr(b) }
    And(a: u64, b: u64) { a & b }
    Or(a: u64, b: u64) { a | b }
    Xor(a: u64, b: u64) { a ^ b }
    FloatAdd(a: f64, b: f64) { a + b }
    FloatSub(a: f64, b: f64) { a - b }
    FloatMul(a: f64, b: f64) { a * b }
    FloatDiv(a: f64, b: f64) { a / b }

    Same(a: u64, b: u64) { a == b }
    Less32(a: i32, b: i32) { a < b }
    Greater32(a: i32, b: i32) { a > b }
    Less64(a: i64, b: i64) { a < b }
    Greater64(a: i64, b: i64) { a > b }
    Below(a: u64, b: u64) { a < b }
    Above(a: u64, b: u64) { a > b }
    NoBits(a: u64, b: u64) { a & b == 0 }
    FloatEqual(a: f64, b: f64) { a.partial_cmp(&b) == Some(Equal) }
    FloatLess(a: f64, b: f64) { a < b }
    FloatLessOrEqual(a: f64, b: f64) { a <= b }
    FloatGreater(a: f64, b: f64) { a > b }
    FloatGreaterOrEqual(a: f64, b: f64) { a >= b }
    FloatLessOrGreater(a: f64, b: f64) { matches!(a.partial_cmp(&b), Some(Less | Greater)) }
    FloatOrdered(a: f64, b: f64) { a.partial_cmp(&b).is_some() }
}

/// The opposite of a comparison.
pub struct Not<F>(PhantomData<F>);

impl<F: BinaryFunction> BinaryFunction for Not<F> {
    #[inline(always)]
    fn apply(lhs: u64, rhs: u64) -> u64 {
        F::apply(lhs, rhs) ^ 1
    }
}

macro_rules! checked {
    ($($name:ident: $method:ident;)*) => {$(
        impl CheckedFunction for $name {
            #[inline(always)]
            fn apply(lhs: i32, rhs: i32) -> Option<i32> { lhs.$method(rhs) }
        }
    )*};
}

checked! {
    Add32: checked_add;
    Sub32: checked_sub;
    Mul32: checked_mul;
}
