//! What the free names of the JavaScript in `js` mean. No script can reach this object.

use ferrite_js_builtins::for_web::enqueue_job;
use ferrite_js_vm::library::{
    LibraryUnit, ObjectSpec, StaticProperty, StaticValue, intrinsic, method, property,
};
use ferrite_js_vm::{Intrinsic as I, Value};

use crate::crypto::{self, ciphers, hashes, signatures};
use crate::{bytes, compression, engine, text, url};

/// A function of a unit that the build script wrote.
macro_rules! script {
    ($name:literal, $unit:ident) => {
        property(
            $name,
            StaticValue::Script({
                // SAFETY: the build script compiled it.
                #[allow(unsafe_code)]
                unsafe {
                    LibraryUnit::new($unit)
                }
            }),
        )
    };
}

include!(concat!(env!("OUT_DIR"), "/scripts.rs"));

/// The unpatched method or getter `name` of `holder`, under the name `alias`.
const fn renamed(alias: &'static str, holder: I, name: &'static str) -> StaticProperty {
    property(alias, StaticValue::Original(holder, name))
}

/// Likewise, for a name that is `$` and the method's own.
const fn original(holder: I, name: &'static str) -> StaticProperty {
    renamed(name, holder, name.split_at(1).1)
}

/// An unpatched copy of a namespace, or of a constructor that is wanted for its static methods.
const fn twin(name: &'static str, of: I) -> StaticProperty {
    property(name, StaticValue::Twin(of))
}

#[rustfmt::skip]
pub(crate) static SCOPE: ObjectSpec = ObjectSpec::plain(with_scripts![
    // The engine.
    method("part", 1, |cx, call| call.arg(0).to_property_key(cx).and_then(|name| crate::part(cx, name))),
    method("classOf", 1, engine::class_of).pure(),
    method("primitiveOf", 1, engine::primitive_of).pure(),
    method("namedKeys", 1, engine::named_keys),
    method("promiseState", 1, engine::promise_state),
    method("react", 3, engine::react),
    method("proxyTarget", 1, engine::proxy_target),
    method("writeLine", 2, engine::write_line),
    method("monotonicMs", 0, |cx, _| Ok(Value::number(cx.monotonic_ms()))),
    method("enqueue", 1, |cx, call| enqueue_job(cx, call.arg(0), Value::UNDEFINED).map(|()| Value::UNDEFINED)),
    method("scheduleTask", 3, engine::schedule_task),
    method("environment", 0, engine::environment),
    method("transport", 0, engine::transport),
    // Bytes, text and URLs.
    method("isBufferSource", 1, bytes::is_buffer_source).pure(),
    method("copyBytes", 3, bytes::copy_bytes),
    method("elementOf", 1, bytes::element_of),
    method("followsBuffer", 1, bytes::follows_buffer),
    method("findBytes", 3, bytes::find_bytes),
    method("encodeUtf8", 1, text::encode_utf8),
    method("decodeUtf8", 2, text::decode_utf8),
    method("encodeLatin1", 1, text::encode_latin1),
    method("decodeLatin1", 1, text::decode_latin1),
    method("encodingOf", 1, text::encoding_of),
    method("decodeText", 5, text::decode_text),
    method("parseUrl", 2, url::parse),
    method("updateUrl", 3, url::update),
    method("escapeForForm", 1, url::escape_for_form),
    method("percentDecode", 1, url::percent_decode),
    // Compression and cryptography.
    method("deflate", 2, compression::deflate),
    method("inflate", 5, compression::inflate),
    method("crc32", 2, compression::crc32),
    method("adler32", 2, compression::adler32),
    method("fillRandom", 1, crypto::fill_random),
    method("areSameBytes", 2, crypto::are_same_bytes),
    method("hashBytes", 2, hashes::hash_bytes),
    method("hmac", 3, hashes::hmac),
    method("pbkdf2", 5, hashes::pbkdf2),
    method("aesCbc", 4, ciphers::aes_cbc),
    method("aesGcm", 5, ciphers::aes_gcm),
    method("decodeKey", 4, signatures::decode_key),
    method("encodeKey", 4, signatures::encode_key),
    method("p256Sign", 2, signatures::p256_sign),
    method("p256Verify", 3, signatures::p256_verify),
    method("ed25519Sign", 2, signatures::ed25519_sign),
    method("ed25519Verify", 3, signatures::ed25519_verify),
    method("rsaVerify", 6, signatures::rsa_verify),
    // The language.
    property("undefined", StaticValue::Undefined).frozen(),
    ferrite_js_vm::library::number("Infinity", f64::INFINITY),
    ferrite_js_vm::library::number("NaN", f64::NAN),
    renamed("define", I::LibraryScope, "define"),
    renamed("requireCallable", I::LibraryScope, "requireCallable"),
    intrinsic("globalThis", I::Global),
    intrinsic("parseFloat", I::ParseFloat),
    intrinsic("parseInt", I::ParseInt),
    intrinsic("IteratorPrototype", I::IteratorPrototype),
    intrinsic("AsyncIteratorPrototype", I::AsyncIteratorPrototype),
    twin("Array", I::Array),
    twin("JSON", I::Json),
    twin("Math", I::Math),
    twin("Number", I::Number),
    twin("Object", I::Object),
    twin("Reflect", I::Reflect),
    twin("String", I::String),
    twin("Symbol", I::Symbol),
    // These are the real constructors, so only `new` and `prototype` are safe.
    intrinsic("ArrayBuffer", I::ArrayBuffer),
    intrinsic("DataView", I::DataView),
    intrinsic("Date", I::Date),
    intrinsic("Map", I::Map),
    intrinsic("Promise", I::Promise),
    intrinsic("Set", I::Set),
    intrinsic("RegExp", I::RegExp),
    intrinsic("Error", I::Error),
    intrinsic("EvalError", I::EvalError),
    intrinsic("RangeError", I::RangeError),
    intrinsic("ReferenceError", I::ReferenceError),
    intrinsic("SyntaxError", I::SyntaxError),
    intrinsic("TypeError", I::TypeError),
    intrinsic("URIError", I::UriError),
    intrinsic("Int8Array", I::Int8Array),
    intrinsic("Uint8Array", I::Uint8Array),
    intrinsic("Uint8ClampedArray", I::Uint8ClampedArray),
    intrinsic("Int16Array", I::Int16Array),
    intrinsic("Uint16Array", I::Uint16Array),
    intrinsic("Int32Array", I::Int32Array),
    intrinsic("Uint32Array", I::Uint32Array),
    intrinsic("Float16Array", I::Float16Array),
    intrinsic("Float32Array", I::Float32Array),
    intrinsic("Float64Array", I::Float64Array),
    intrinsic("BigInt64Array", I::BigInt64Array),
    intrinsic("BigUint64Array", I::BigUint64Array),
    // Methods and getters, for calls such as `text.$trim()` and `map.$size()`.
    original(I::StringPrototype, "$charCodeAt"),
    original(I::StringPrototype, "$codePointAt"),
    original(I::StringPrototype, "$endsWith"),
    original(I::StringPrototype, "$padStart"),
    original(I::StringPrototype, "$repeat"),
    original(I::StringPrototype, "$replaceAll"),
    original(I::StringPrototype, "$split"),
    original(I::StringPrototype, "$startsWith"),
    original(I::StringPrototype, "$toLowerCase"),
    original(I::StringPrototype, "$toUpperCase"),
    original(I::StringPrototype, "$toWellFormed"),
    original(I::StringPrototype, "$trim"),
    original(I::ArrayPrototype, "$every"),
    original(I::ArrayPrototype, "$find"),
    original(I::ArrayPrototype, "$findIndex"),
    original(I::ArrayPrototype, "$forEach"),
    original(I::ArrayPrototype, "$join"),
    original(I::ArrayPrototype, "$pop"),
    original(I::ArrayPrototype, "$push"),
    original(I::ArrayPrototype, "$reduce"),
    original(I::ArrayPrototype, "$some"),
    original(I::ArrayPrototype, "$sort"),
    original(I::MapPrototype, "$clear"),
    original(I::MapPrototype, "$delete"),
    original(I::MapPrototype, "$get"),
    original(I::MapPrototype, "$has"),
    original(I::MapPrototype, "$set"),
    original(I::MapPrototype, "$size"),
    original(I::SetPrototype, "$add"),
    original(I::RegExpPrototype, "$exec"),
    original(I::RegExpPrototype, "$source"),
    original(I::DatePrototype, "$getTime"),
    original(I::DatePrototype, "$toISOString"),
    original(I::WeakRefPrototype, "$deref"),
    original(I::FunctionPrototype, "$apply"),
    original(I::TypedArrayPrototype, "$at"),
    original(I::TypedArrayPrototype, "$buffer"),
    original(I::TypedArrayPrototype, "$byteLength"),
    original(I::TypedArrayPrototype, "$byteOffset"),
    original(I::TypedArrayPrototype, "$fill"),
    original(I::TypedArrayPrototype, "$length"),
    original(I::Uint8ArrayPrototype, "$toBase64"),
    original(I::Uint8ArrayPrototype, "$toHex"),
    original(I::ArrayBufferPrototype, "$detached"),
    original(I::ArrayBufferPrototype, "$maxByteLength"),
    original(I::ArrayBufferPrototype, "$resizable"),
    original(I::ArrayBufferPrototype, "$transferToFixedLength"),
    renamed("$sliceText", I::StringPrototype, "slice"),
    renamed("$includesText", I::StringPrototype, "includes"),
    renamed("$indexOf", I::StringPrototype, "indexOf"),
    renamed("$includesItem", I::ArrayPrototype, "includes"),
    renamed("$forEachEntry", I::MapPrototype, "forEach"),
    renamed("$forEachMember", I::SetPrototype, "forEach"),
    renamed("$memberCount", I::SetPrototype, "size"),
    renamed("$setBytes", I::TypedArrayPrototype, "set"),
    renamed("$bufferLength", I::ArrayBufferPrototype, "byteLength"),
    renamed("$viewBuffer", I::DataViewPrototype, "buffer"),
    renamed("$viewLength", I::DataViewPrototype, "byteLength"),
    renamed("$viewOffset", I::DataViewPrototype, "byteOffset"),
    renamed("$inRadix", I::NumberPrototype, "toString"),
    renamed("$toFixed", I::NumberPrototype, "toFixed"),
    renamed("$functionText", I::FunctionPrototype, "toString"),
    renamed("$errorText", I::ErrorPrototype, "toString"),
    renamed("$withResolvers", I::Promise, "withResolvers"),
    renamed("captureStackTrace", I::Error, "captureStackTrace"),
    renamed("currentTime", I::Date, "now"),
    renamed("fromBase64", I::Uint8Array, "fromBase64"),
    renamed("$nextEntry", I::MapIteratorPrototype, "next"),
    renamed("$nextMember", I::SetIteratorPrototype, "next"),
    intrinsic("$entries", I::MapEntries),
    intrinsic("$members", I::SetValues),
    twin("RegExpGetters", I::RegExpPrototype),
]).inherits(None);
