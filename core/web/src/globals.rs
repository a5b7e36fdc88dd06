//! The globals. Each but the timers is an accessor until it is first touched, which makes its part.

use ferrite_js_builtins::timers;
use ferrite_js_vm::library::{ObjectSpec, StaticProperty, accessor};
use ferrite_js_vm::{Attributes, Call, IntoKey, Intrinsic, Property, Result, Scope, Value};

macro_rules! by_part {
    ($($part:ident: $($name:ident)*;)*) => {
        &[$($((stringify!($name), stringify!($part)),)*)*]
    };
}

/// Each global, and its part.
const NAMES: &[(&str, &str)] = by_part! {
    consolePart: console;
    platformPart: self global navigator Navigator process reportError;
    performancePart: performance Performance;
    exceptionPart: DOMException QuotaExceededError;
    clonePart: structuredClone;
    textPart: TextEncoder TextDecoder atob btoa;
    urlPart: URL URLSearchParams;
    urlPatternPart: URLPattern;
    eventsPart: Event EventTarget CustomEvent ErrorEvent PromiseRejectionEvent;
    abortPart: AbortController AbortSignal;
    messagesPart: MessageChannel MessageEvent MessagePort;
    queuingPart: ByteLengthQueuingStrategy CountQueuingStrategy;
    readablePart: ReadableStream ReadableStreamDefaultController ReadableStreamDefaultReader;
    byteStreamsPart: ReadableByteStreamController ReadableStreamBYOBReader ReadableStreamBYOBRequest;
    writablePart: WritableStream WritableStreamDefaultController WritableStreamDefaultWriter;
    transformPart: TransformStream TransformStreamDefaultController;
    textStreamsPart: TextDecoderStream TextEncoderStream;
    compressionPart: CompressionStream DecompressionStream;
    blobPart: Blob File;
    formDataPart: FormData;
    headersPart: Headers;
    requestPart: Request;
    responsePart: Response;
    fetchPart: fetch;
    cryptoPart: crypto Crypto;
    subtlePart: CryptoKey SubtleCrypto;
};

/// An accessor's variant is its index in `NAMES`.
static PROPERTIES: [StaticProperty; NAMES.len() + timers::FUNCTIONS.len()] = {
    let mut properties = [accessor("", touch, touch); _];
    let mut index = 0;
    while index < properties.len() {
        properties[index] = match index.checked_sub(NAMES.len()) {
            Some(timer) => timers::FUNCTIONS[timer],
            None => accessor(NAMES[index].0, touch, touch).variant(index as u8),
        };
        index += 1;
    }
    properties
};

pub(crate) static GLOBALS: ObjectSpec = ObjectSpec::plain(&PROPERTIES);

/// Both the getter and the setter of a global.
fn touch<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let (name, part) = NAMES[usize::from(call.variant(cx))];
    let (global, key) = (cx.intrinsic(Intrinsic::Global)?, name.into_key(cx)?);
    let value = match call.args().first() {
        Some(&assigned) => assigned,
        None => crate::part(cx, part)?.get(cx, key)?,
    };
    // A script may have frozen the global object, or taken this function out of it.
    let own = global.get_own_property(cx, key)?;
    if own.is_some_and(|own| [own.value, own.setter].contains(&call.callee().into())) {
        global.define_own_property(cx, key, &Property::data(value, Attributes::HIDDEN).into())?;
    }
    Ok(value)
}
