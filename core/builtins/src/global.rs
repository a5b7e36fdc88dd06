//! The global object, and those of its functions that belong to no other global.

use ferrite_js_bytecode::Goal;
use ferrite_js_vm::library::{NativeSpec, ObjectSpec, StaticValue, intrinsic, method, number, property};
use ferrite_js_vm::{Call, Intrinsic, Result, Scope, Value};

#[cfg(feature = "extras")]
use crate::uri;

pub(crate) static GLOBAL: ObjectSpec = ObjectSpec::plain(&[
    intrinsic("globalThis", Intrinsic::Global),
    number("Infinity", f64::INFINITY),
    number("NaN", f64::NAN),
    property("undefined", StaticValue::Undefined).frozen(),
    intrinsic("eval", Intrinsic::Eval),
    method("isFinite", 1, |cx, call| Ok(call.arg(0).to_number(cx)?.is_finite().into())).pure(),
    method("isNaN", 1, |cx, call| Ok(call.arg(0).to_number(cx)?.is_nan().into())).pure(),
    intrinsic("parseFloat", Intrinsic::ParseFloat),
    intrinsic("parseInt", Intrinsic::ParseInt),
    #[cfg(feature = "extras")]
    method("decodeURI", 1, uri::decode_uri).pure(),
    #[cfg(feature = "extras")]
    method("decodeURIComponent", 1, uri::decode_uri_component).pure(),
    #[cfg(feature = "extras")]
    method("encodeURI", 1, uri::encode_uri).pure(),
    #[cfg(feature = "extras")]
    method("encodeURIComponent", 1, uri::encode_uri_component).pure(),
    #[cfg(feature = "extras")]
    method("escape", 1, uri::escape),
    #[cfg(feature = "extras")]
    method("unescape", 1, uri::unescape),
    intrinsic("Object", Intrinsic::Object),
    intrinsic("Function", Intrinsic::Function),
    intrinsic("Array", Intrinsic::Array),
    intrinsic("String", Intrinsic::String),
    intrinsic("Number", Intrinsic::Number),
    intrinsic("Boolean", Intrinsic::Boolean),
    intrinsic("Symbol", Intrinsic::Symbol),
    #[cfg(feature = "bigint")]
    intrinsic("BigInt", Intrinsic::BigInt),
    intrinsic("Math", Intrinsic::Math),
    intrinsic("JSON", Intrinsic::Json),
    #[cfg(feature = "reflection")]
    intrinsic("Reflect", Intrinsic::Reflect),
    #[cfg(feature = "reflection")]
    intrinsic("Proxy", Intrinsic::Proxy),
    #[cfg(feature = "regexp")]
    intrinsic("RegExp", Intrinsic::RegExp),
    #[cfg(feature = "date")]
    intrinsic("Date", Intrinsic::Date),
    #[cfg(feature = "temporal")]
    intrinsic("Temporal", Intrinsic::Temporal),
    #[cfg(feature = "intl")]
    intrinsic("Intl", Intrinsic::Intl),
    intrinsic("Promise", Intrinsic::Promise),
    #[cfg(feature = "extras")]
    intrinsic("Iterator", Intrinsic::Iterator),
    intrinsic("Error", Intrinsic::Error),
    intrinsic("AggregateError", Intrinsic::AggregateError),
    intrinsic("EvalError", Intrinsic::EvalError),
    intrinsic("RangeError", Intrinsic::RangeError),
    intrinsic("ReferenceError", Intrinsic::ReferenceError),
    intrinsic("SuppressedError", Intrinsic::SuppressedError),
    intrinsic("SyntaxError", Intrinsic::SyntaxError),
    intrinsic("TypeError", Intrinsic::TypeError),
    intrinsic("URIError", Intrinsic::UriError),
    intrinsic("Map", Intrinsic::Map),
    intrinsic("Set", Intrinsic::Set),
    #[cfg(feature = "weak")]
    intrinsic("WeakMap", Intrinsic::WeakMap),
    #[cfg(feature = "weak")]
    intrinsic("WeakSet", Intrinsic::WeakSet),
    #[cfg(feature = "weak")]
    intrinsic("WeakRef", Intrinsic::WeakRef),
    #[cfg(feature = "weak")]
    intrinsic("FinalizationRegistry", Intrinsic::FinalizationRegistry),
    #[cfg(feature = "extras")]
    intrinsic("DisposableStack", Intrinsic::DisposableStack),
    #[cfg(feature = "extras")]
    intrinsic("AsyncDisposableStack", Intrinsic::AsyncDisposableStack),
    #[cfg(feature = "typed-arrays")]
    intrinsic("ArrayBuffer", Intrinsic::ArrayBuffer),
    #[cfg(feature = "atomics")]
    intrinsic("SharedArrayBuffer", Intrinsic::SharedArrayBuffer),
    #[cfg(feature = "atomics")]
    intrinsic("Atomics", Intrinsic::Atomics),
    #[cfg(feature = "typed-arrays")]
    intrinsic("DataView", Intrinsic::DataView),
    #[cfg(feature = "typed-arrays")]
    intrinsic("Int8Array", Intrinsic::Int8Array),
    #[cfg(feature = "typed-arrays")]
    intrinsic("Uint8Array", Intrinsic::Uint8Array),
    #[cfg(feature = "typed-arrays")]
    intrinsic("Uint8ClampedArray", Intrinsic::Uint8ClampedArray),
    #[cfg(feature = "typed-arrays")]
    intrinsic("Int16Array", Intrinsic::Int16Array),
    #[cfg(feature = "typed-arrays")]
    intrinsic("Uint16Array", Intrinsic::Uint16Array),
    #[cfg(feature = "typed-arrays")]
    intrinsic("Int32Array", Intrinsic::Int32Array),
    #[cfg(feature = "typed-arrays")]
    intrinsic("Uint32Array", Intrinsic::Uint32Array),
    #[cfg(feature = "typed-arrays")]
    intrinsic("Float16Array", Intrinsic::Float16Array),
    #[cfg(feature = "typed-arrays")]
    intrinsic("Float32Array", Intrinsic::Float32Array),
    #[cfg(feature = "typed-arrays")]
    intrinsic("Float64Array", Intrinsic::Float64Array),
    #[cfg(all(feature = "typed-arrays", feature = "bigint"))]
    intrinsic("BigInt64Array", Intrinsic::BigInt64Array),
    #[cfg(all(feature = "typed-arrays", feature = "bigint"))]
    intrinsic("BigUint64Array", Intrinsic::BigUint64Array),
]);

pub(crate) static EVAL: ObjectSpec = ObjectSpec::function(NativeSpec::new("eval", 1, indirect_eval), &[]);

fn indirect_eval<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    match call.arg(0).as_string() {
        Some(source) => cx.evaluate(source, Goal::Eval { strict: false }),
        None => Ok(call.arg(0)),
    }
}
