//! `BigInt`: the global, and the engine's hooks.
//!
//! Values that fit an `i128` are worked on in registers, and the largest in scratch memory. An operation
//! is not interrupted, so no BigInt has more than [`MAX_BITS`] bits, and each pays for its time first.

mod arithmetic;
mod cost;
mod large;
mod limbs;
mod medium;
mod number;
mod radix;
mod text;

use ferrite_js_vm::library::{NativeSpec, ObjectSpec, intrinsic, method, prototype, to_string_tag};
use ferrite_js_vm::{
    BigInt, Call, Class, Hint, Intrinsic, Result, Scope, Value, Vm, range_error, type_error,
};

pub use arithmetic::operate;
pub use number::compare;
pub use text::{parse, to_string};

/// The most bits in a BigInt's magnitude, which is about 315,000 decimal digits.
const MAX_BITS: u64 = 1 << 20;

pub static CONSTRUCTOR: ObjectSpec = ObjectSpec::function(
    NativeSpec::constructor("BigInt", 1, convert).pure(),
    &[
        prototype(Intrinsic::BigIntPrototype),
        method("asIntN", 2, wrap).pure().variant(SIGNED),
        method("asUintN", 2, wrap).pure(),
    ],
);

pub static PROTOTYPE: ObjectSpec = ObjectSpec::plain(&[
    intrinsic("constructor", Intrinsic::BigInt),
    method("toLocaleString", 0, |cx, call| {
        let this = Value::from(this_bigint(cx, call)?);
        crate::locale::defer_to_intl!(cx, Number, this, call.args());
        ferrite_js_vm::library::refuse_locales(cx, call.args(), false)?;
        this.to_string(cx).map(Value::from)
    }),
    method("toString", 0, to_string_in_radix).pure(),
    method("valueOf", 0, |cx, call| this_bigint(cx, call).map(Value::from)),
    to_string_tag("BigInt"),
]);

const SIGNED: u8 = 1;

/// How many bits a magnitude has.
fn bit_length(digits: &[u32]) -> u64 {
    digits.last().map_or(0, |top| 32 * digits.len() as u64 - u64::from(top.leading_zeros()))
}

/// The value modulo 2^128.
#[inline]
fn to_i128_wrapping(vm: &Vm, bigint: BigInt<'_>) -> i128 {
    let join = |low: u32, high: u32| i128::from(u64::from(high) << 32 | u64::from(low));
    let magnitude = match *bigint.digits(vm) {
        [] => 0,
        [first] => first.into(),
        [first, second] => join(first, second),
        [first, second, third] => i128::from(third) << 64 | join(first, second),
        [first, second, third, fourth, ..] => join(third, fourth) << 64 | join(first, second),
    };
    if bigint.is_negative(vm) { magnitude.wrapping_neg() } else { magnitude }
}

/// The value, if its magnitude is below 2^127.
#[inline]
fn to_i128(vm: &Vm, bigint: BigInt<'_>) -> Option<i128> {
    (bigint.len(vm) < 4 || bit_length(bigint.digits(vm)) < 128).then(|| to_i128_wrapping(vm, bigint))
}

fn check_size(cx: &mut Scope<'_>, bits: u64) -> Result<()> {
    if bits > MAX_BITS {
        return Err(range_error!(cx, "a BigInt cannot have more than {MAX_BITS} bits"));
    }
    Ok(())
}

fn convert<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    if call.new_target().is_some() {
        return Err(type_error!(cx, "BigInt is not a constructor"));
    }
    let primitive = call.arg(0).to_primitive(cx, Hint::Number)?;
    let bigint = match primitive.as_number() {
        Some(number) => number::from_number(cx, number)?,
        None => primitive.to_bigint(cx)?,
    };
    Ok(bigint.into())
}

fn wrap<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let (bits, bigint) = (call.arg(0).to_index(cx, "number of bits")?, call.arg(1).to_bigint(cx)?);
    let is_signed = call.variant(cx) == SIGNED;
    arithmetic::wrap(cx, bigint, bits, is_signed).map(Value::from)
}

fn this_bigint<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<BigInt<'s>> {
    let this = call.this();
    let primitive =
        this.as_instance(cx, Class::BigIntWrapper).map_or(this, |wrapper| wrapper.internal(cx, 0));
    primitive.as_bigint().ok_or_else(|| type_error!(cx, "{} is not a BigInt", this.show(cx)))
}

fn to_string_in_radix<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let bigint = this_bigint(cx, call)?;
    let radix = if call.arg(0).is_undefined() { 10.0 } else { call.arg(0).to_integer(cx)? };
    if !(2.0..=36.0).contains(&radix) {
        return Err(range_error!(cx, "the radix must be from 2 to 36"));
    }
    to_string(cx, bigint, radix as u32).map(Value::from)
}
