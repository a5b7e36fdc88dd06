//! `Math`. Its functions are all in software, mostly from libm, so they give the same bits on every target.

#[cfg(feature = "extras")]
mod exact_sum;

use core::f64::consts;

use ferrite_js_vm::library::{ObjectSpec, StaticProperty, method, number, to_string_tag};
use ferrite_js_vm::operators::{exp, power, round};
use ferrite_js_vm::{Call, ElementType, Result, Scope, Value};

/// The table entry for a function from one number to another.
macro_rules! unary {
    ($name:literal, $function:expr) => {
        method($name, 1, |cx, call| apply(cx, call, $function)).pure()
    };
}

pub static MATH: ObjectSpec = ObjectSpec::plain(PROPERTIES);

const PROPERTIES: &[StaticProperty] = &[
    number("E", consts::E),
    number("LN10", consts::LN_10),
    number("LN2", consts::LN_2),
    number("LOG10E", consts::LOG10_E),
    number("LOG2E", consts::LOG2_E),
    number("PI", consts::PI),
    number("SQRT1_2", consts::FRAC_1_SQRT_2),
    number("SQRT2", consts::SQRT_2),
    unary!("abs", f64::abs),
    unary!("acos", libm::acos),
    unary!("acosh", libm::acosh),
    unary!("asin", libm::asin),
    unary!("asinh", libm::asinh),
    unary!("atan", libm::atan),
    method("atan2", 2, atan2).pure(),
    unary!("atanh", libm::atanh),
    unary!("cbrt", libm::cbrt),
    unary!("ceil", libm::ceil),
    method("clz32", 1, clz32).pure(),
    unary!("cos", libm::cos),
    unary!("cosh", libm::cosh),
    unary!("exp", exp),
    unary!("expm1", libm::expm1),
    method("f16round", 1, f16round).pure(),
    unary!("floor", libm::floor),
    unary!("fround", |x| f64::from(x as f32)),
    method("hypot", 2, hypot).pure(),
    method("imul", 2, imul).pure(),
    unary!("log", libm::log),
    unary!("log10", libm::log10),
    unary!("log1p", libm::log1p),
    unary!("log2", libm::log2),
    method("max", 2, |cx, call| fold(cx, call, f64::NEG_INFINITY, libm::fmaximum)).pure(),
    method("min", 2, |cx, call| fold(cx, call, f64::INFINITY, libm::fminimum)).pure(),
    method("pow", 2, pow).pure(),
    method("random", 0, random),
    unary!("round", round),
    unary!("sign", |x| if x == 0.0 { x } else { x.signum() }),
    unary!("sin", libm::sin),
    unary!("sinh", libm::sinh),
    unary!("sqrt", libm::sqrt),
    #[cfg(feature = "extras")]
    method("sumPrecise", 1, exact_sum::sum_precise),
    unary!("tan", libm::tan),
    unary!("tanh", libm::tanh),
    unary!("trunc", libm::trunc),
    to_string_tag("Math"),
];

#[inline(never)]
fn apply<'s>(cx: &mut Scope<'s>, call: Call<'s>, function: fn(f64) -> f64) -> Result<Value<'s>> {
    Ok(function(call.arg(0).to_number(cx)?).into())
}

fn fold<'s>(
    cx: &mut Scope<'s>,
    call: Call<'s>,
    first: f64,
    combine: fn(f64, f64) -> f64,
) -> Result<Value<'s>> {
    cx.charge(call.args().len() as u32 / 4)?;
    let mut result = first;
    for argument in call.args() {
        result = combine(result, argument.to_number(cx)?);
    }
    Ok(result.into())
}

/// The squares are summed at three scales at once, so that one sum neither overflows nor underflows.
/// The scales are powers of two, which add no error.
fn hypot<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    const TWO_TO_THE_600: f64 = f64::from_bits((1023 + 600) << 52);
    const SCALES: [f64; 3] = [TWO_TO_THE_600, 1.0, 1.0 / TWO_TO_THE_600];
    cx.charge(call.args().len() as u32)?;
    let (mut sums, mut largest) = ([0.0; SCALES.len()], 0.0f64);
    for argument in call.args() {
        let side = argument.to_number(cx)?.abs();
        largest = largest.max(side);
        // Scaled down, an ordinary side would add nothing but a subnormal, and those are slow.
        let scale_count = if side < 1e50 { 2 } else { 3 };
        sums.iter_mut()
            .zip(&SCALES[..scale_count])
            .for_each(|(sum, scale)| *sum += (side * scale) * (side * scale));
    }
    let best = usize::from(largest > 1e-100) + usize::from(largest > 1e100);
    Ok(if largest.is_infinite() { largest } else { libm::sqrt(sums[best]) / SCALES[best] }.into())
}

fn atan2<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    Ok(libm::atan2(call.arg(0).to_number(cx)?, call.arg(1).to_number(cx)?).into())
}

fn pow<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    Ok(power(call.arg(0).to_number(cx)?, call.arg(1).to_number(cx)?).into())
}

fn clz32<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    Ok(call.arg(0).to_int32(cx)?.leading_zeros().into())
}

fn imul<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    Ok(call.arg(0).to_int32(cx)?.wrapping_mul(call.arg(1).to_int32(cx)?).into())
}

fn f16round<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let number = Value::double(call.arg(0).to_number(cx)?);
    Ok(ElementType::Float16.decode_number(ElementType::Float16.encode(cx, number)))
}

fn random<'s>(cx: &mut Scope<'s>, _: Call<'s>) -> Result<Value<'s>> {
    Ok(Value::double(cx.random_fraction()))
}
