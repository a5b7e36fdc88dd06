//! The web's globals, which a realm has only if the host asks.
//!
//! They are library JavaScript, in *parts*. A part is a function that takes the natives here and returns
//! an object with its globals. Each global is an accessor until it is first touched, which makes its part.

mod text;
mod url;

use ferrite_js_vm::library::{NativeSpec, ObjectSpec, method, property};
use ferrite_js_vm::{
    Attributes, Call, ConsoleStream, IntoKey, Intrinsic, NativeFunction, Object, Property, Result, Root,
    Scope, StringBuilder, Value,
};

use crate::library_scope::library_unit;
use crate::promise::{Promise, enqueue_job};

/// Each global, and its part.
const GLOBALS: &[(&str, &str)] = &[
    ("console", "consolePart"),
    ("setTimeout", "timersPart"),
    ("setInterval", "timersPart"),
    ("clearTimeout", "timersPart"),
    ("clearInterval", "timersPart"),
    ("queueMicrotask", "timersPart"),
    ("performance", "timersPart"),
    ("TextEncoder", "textPart"),
    ("TextDecoder", "textPart"),
    ("atob", "textPart"),
    ("btoa", "textPart"),
    ("URL", "urlPart"),
    ("URLSearchParams", "urlPart"),
    ("structuredClone", "clonePart"),
    ("DOMException", "exceptionPart"),
];

pub(crate) static NATIVES: ObjectSpec = ObjectSpec::plain(&[
    property("clonePart", library_unit!("web/clone.js")),
    property("consolePart", library_unit!("web/console.js")),
    property("exceptionPart", library_unit!("web/exception.js")),
    property("inspectPart", library_unit!("web/inspect.js")),
    property("layoutPart", library_unit!("web/layout.js")),
    property("textPart", library_unit!("web/text.js")),
    property("timersPart", library_unit!("web/timers.js")),
    property("urlPart", library_unit!("web/url.js")),
    method("part", 1, |cx, call| call.arg(0).to_property_key(cx).and_then(|name| part(cx, name))),
    method("classOf", 1, class_of),
    method("namedKeys", 1, named_keys),
    method("promiseState", 1, promise_state),
    method("proxyTarget", 1, proxy_target),
    method("write", 2, write),
    method("monotonicMs", 0, |cx, _| Ok(Value::number(cx.monotonic_ms()))),
    method("enqueue", 1, |cx, call| {
        enqueue_job(cx, call.arg(0), Value::UNDEFINED).map(|()| Value::UNDEFINED)
    }),
    method("timers", 0, |cx, _| Ok(cx.root(cx.root_value(Root::Timers)))),
    method("setTimers", 1, |cx, call| {
        cx.check_effect()?;
        cx.set_root_value(Root::Timers, call.arg(0));
        Ok(Value::UNDEFINED)
    }),
    method("encodeUtf8", 1, text::encode_utf8),
    method("decodeUtf8", 2, text::decode_utf8),
    method("encodeLatin1", 1, text::encode_latin1),
    method("decodeLatin1", 1, text::decode_latin1),
    method("parseUrl", 2, url::parse),
    method("updateUrl", 3, url::update),
])
.inherits(None)
.closures(&[&TOUCH]);

/// Both the getter and the setter of a global. Its capture is an index into `GLOBALS`.
static TOUCH: NativeSpec = NativeSpec::new("", 0, touch);

/// Defines the web's globals in the current realm.
pub fn install_web(cx: &mut Scope<'_>) -> Result<()> {
    let global = cx.intrinsic(Intrinsic::Global)?;
    for (&(name, _), index) in GLOBALS.iter().zip(0..) {
        let cx = &mut cx.nested();
        let touch = NativeFunction::closure(cx, Intrinsic::Web, &TOUCH, &[Value::int(index)])?.into();
        global.put_own(cx, name, Property::accessor(touch, touch, Attributes::CONFIGURABLE))?;
    }
    Ok(())
}

/// What `console.log` would show for a value inside an array.
pub fn inspect<'s>(cx: &mut Scope<'s>, value: Value<'_>) -> Result<Value<'s>> {
    part(cx, "inspectPart")?.get(cx, "inspect")?.call(cx, Value::UNDEFINED, &[value])
}

fn touch<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let (name, part_name) = GLOBALS[call.capture(cx, 0).payload() as usize];
    let (global, key) = (cx.intrinsic(Intrinsic::Global)?, name.into_key(cx)?);
    let value = match call.args().first() {
        Some(&assigned) => assigned,
        None => part(cx, part_name)?.get(cx, key)?,
    };
    // A script may have frozen the global object, or taken this function out of it.
    if global.get_own_property(cx, key)?.is_some_and(|own| own.value == call.callee().into()) {
        global.define_own_property(cx, key, &Property::data(value, Attributes::HIDDEN).into())?;
    }
    Ok(value)
}

/// A part's object, which replaces its function on first use.
fn part<'s>(cx: &mut Scope<'s>, name: impl IntoKey) -> Result<Value<'s>> {
    let natives = cx.intrinsic(Intrinsic::Web)?;
    let part = natives.get(cx, name)?;
    if !part.is_callable(cx) {
        return Ok(part);
    }
    let made = part.call(cx, Value::UNDEFINED, &[natives.into()])?;
    natives.set(cx, name, made).map(|()| made)
}

/// `classOf(object)` is the name of its `Class`, which no script can forge.
fn class_of<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let (class, mut name) = (call.arg(0).to_object(cx)?.class(cx), StringBuilder::new(cx)?);
    name.push_fmt(cx, format_args!("{class:?}"))?;
    name.finish(cx).map(Value::from)
}

/// `namedKeys(array)` lists the enumerable keys that are not indices, however long the array is.
fn named_keys<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let (object, keys) = (call.arg(0).to_object(cx)?, Object::new_array(cx, 0)?);
    let shape = cx.root(object.shape(cx));
    for slot in 0..shape.len(cx) {
        let cx = &mut cx.turn()?;
        let entry = shape.keyed_entry(cx, slot).filter(|(key, _)| !key.is_private(cx));
        let listed = entry.filter(|(_, attributes)| attributes.contains(Attributes::ENUMERABLE));
        if let Some(key) = cx.root(listed.map(|(key, _)| key)) {
            keys.push_dense(cx, key.to_raw_value())?;
        }
    }
    Ok(keys.into())
}

/// `promiseState(promise)` is undefined while it is pending, and then `[isFulfilled, result]`.
fn promise_state<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let Some(settlement) = Promise::of(cx, call.arg(0)).and_then(|promise| promise.settlement(cx)) else {
        return Ok(Value::UNDEFINED);
    };
    let (Ok(result) | Err(result)) = settlement;
    Object::array_from(cx, &[settlement.is_ok().into(), result]).map(Value::from)
}

/// `proxyTarget(proxy)` throws if the proxy is revoked.
fn proxy_target<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    match call.arg(0).as_object().filter(|object| object.is_proxy(cx)) {
        Some(proxy) => crate::proxy::target(cx, proxy).map(Value::from),
        None => Ok(call.arg(0)),
    }
}

/// `write(isError, line)`.
fn write<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let stream = if call.arg(0).to_boolean(cx) { ConsoleStream::Error } else { ConsoleStream::Output };
    crate::console::write_line(cx, stream, call.args_from(1), |cx, line| line.to_string(cx))
}
