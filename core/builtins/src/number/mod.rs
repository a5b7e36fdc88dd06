//! `Number`, `parseInt` and `parseFloat`.

mod format;
mod parse;

use ferrite_js_vm::convert::{MAX_SAFE_INTEGER, parse_binary_radix};
use ferrite_js_vm::library::{NativeSpec, ObjectKind, ObjectSpec, intrinsic, method, number, prototype};
use ferrite_js_vm::{BigInt, Call, Class, Intrinsic, Object, Result, Scope, Value, Vm, type_error};

pub use parse::{PARSE_FLOAT, PARSE_INT};

pub static CONSTRUCTOR: ObjectSpec = ObjectSpec::function(
    NativeSpec::constructor("Number", 1, construct).pure(),
    &[
        prototype(Intrinsic::NumberPrototype),
        method("isFinite", 1, |_, call| Ok(is_number_that(call, f64::is_finite))).pure(),
        method("isInteger", 1, |_, call| Ok(is_number_that(call, is_integral))).pure(),
        method("isNaN", 1, |_, call| Ok(is_number_that(call, f64::is_nan))).pure(),
        method("isSafeInteger", 1, |_, call| Ok(is_number_that(call, is_safe_integer))).pure(),
        intrinsic("parseFloat", Intrinsic::ParseFloat),
        intrinsic("parseInt", Intrinsic::ParseInt),
        number("MAX_VALUE", f64::MAX),
        number("MIN_VALUE", f64::from_bits(1)),
        number("NaN", f64::NAN),
        number("NEGATIVE_INFINITY", f64::NEG_INFINITY),
        number("POSITIVE_INFINITY", f64::INFINITY),
        number("MAX_SAFE_INTEGER", MAX_SAFE_INTEGER as f64),
        number("MIN_SAFE_INTEGER", -(MAX_SAFE_INTEGER as f64)),
        number("EPSILON", f64::EPSILON),
    ],
);

pub static PROTOTYPE: ObjectSpec = ObjectSpec::plain(&[
    intrinsic("constructor", Intrinsic::Number),
    method("toExponential", 1, format::to_exponential).pure(),
    method("toFixed", 1, format::to_fixed).pure(),
    method("toLocaleString", 0, format::to_locale_string),
    method("toPrecision", 1, format::to_precision).pure(),
    method("toString", 1, format::to_string).pure(),
    method("valueOf", 0, |cx, call| this_number(cx, call).map(Value::number)).pure(),
])
.kind(ObjectKind::Number);

fn is_integral(number: f64) -> bool {
    number.is_finite() && libm::trunc(number) == number
}

fn is_safe_integer(number: f64) -> bool {
    is_integral(number) && number.abs() <= MAX_SAFE_INTEGER as f64
}

fn is_number_that(call: Call<'_>, test: fn(f64) -> bool) -> Value<'static> {
    call.arg(0).as_number().is_some_and(test).into()
}

fn construct<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let numeric = call.args().first().map_or(Ok(Value::int(0)), |value| value.to_numeric(cx))?;
    let number = numeric.as_bigint().map_or(numeric, |bigint| nearest_to_bigint(cx, bigint).into());
    let Some(new_target) = call.new_target() else { return Ok(number) };
    Object::from_constructor(cx, new_target, Class::NumberWrapper, Intrinsic::NumberPrototype, &[number])
        .map(Value::from)
}

fn nearest_to_bigint(vm: &Vm, bigint: BigInt<'_>) -> f64 {
    // Forty words are already too many for a double.
    let words = bigint.digits(vm).iter().rev().take(40);
    let nibbles = words.flat_map(|&word| (0..8).rev().map(move |nibble| word >> (4 * nibble) & 0xF));
    let magnitude = parse_binary_radix(nibbles, 16);
    if bigint.is_negative(vm) { -magnitude } else { magnitude }
}

/// ThisNumberValue.
fn this_number(cx: &mut Scope<'_>, call: Call<'_>) -> Result<f64> {
    let this = call.this();
    let primitive =
        this.as_instance(cx, Class::NumberWrapper).map_or(this, |wrapper| wrapper.peek_internal(cx, 0));
    primitive.as_number().ok_or_else(|| type_error!(cx, "{} is not a number", this.show(cx)))
}
