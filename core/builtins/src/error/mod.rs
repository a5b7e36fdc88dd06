//! `Error` and its kin.

#[cfg(feature = "extras")]
pub(crate) mod call_site;
pub(crate) mod stack;

use ferrite_js_vm::library::{NativeSpec, ObjectSpec, StaticValue, intrinsic, method, property, prototype};
use ferrite_js_vm::{
    Attributes, Call, Class, Intrinsic, IteratorRecord, JsString, NativeFn, Object, Property, Result, Scope,
    StackTrace, StringBuilder, Value, names, type_error,
};

/// A constructor's variant is the number of its prototype.
const fn constructor(name: &'static str, length: u8, function: NativeFn, prototype: Intrinsic) -> NativeSpec {
    NativeSpec::constructor(name, length, function).variant(prototype as u8)
}

pub(crate) static ERROR: ObjectSpec = ObjectSpec::function(
    constructor("Error", 1, construct, Intrinsic::ErrorPrototype),
    &[
        prototype(Intrinsic::ErrorPrototype),
        method("captureStackTrace", 2, stack::capture_stack_trace),
        method("isError", 1, |cx, call| Ok(call.arg(0).as_instance(cx, Class::Error).is_some().into())),
        property("stackTraceLimit", StaticValue::Number((StackTrace::DEFAULT_LIMIT as f64).to_le_bytes())),
    ],
)
.closures(&[&stack::GET, &stack::SET]);

pub(crate) static PROTOTYPE: ObjectSpec = ObjectSpec::plain(&[
    intrinsic("constructor", Intrinsic::Error),
    property("name", StaticValue::Text("Error")),
    property("message", StaticValue::Text("")),
    method("toString", 0, to_string),
    #[cfg(not(feature = "extras"))]
    ferrite_js_vm::library::accessor("stack", stack::get, stack::set),
]);

macro_rules! derived_errors {
    ($($table:ident: $name:literal, $length:literal, $function:ident, $constructor:ident, $prototype:ident;)*) => {$(
        /// The constructor, then the prototype.
        pub(crate) static $table: [ObjectSpec; 2] = [
            ObjectSpec::function(
                constructor($name, $length, $function, Intrinsic::$prototype),
                &[prototype(Intrinsic::$prototype)],
            )
            .inherits(Some(Intrinsic::Error)),
            ObjectSpec::plain(&[
                intrinsic("constructor", Intrinsic::$constructor),
                property("name", StaticValue::Text($name)),
                property("message", StaticValue::Text("")),
            ])
            .inherits(Some(Intrinsic::ErrorPrototype)),
        ];
    )*};
}

derived_errors! {
    EVAL: "EvalError", 1, construct, EvalError, EvalErrorPrototype;
    RANGE: "RangeError", 1, construct, RangeError, RangeErrorPrototype;
    REFERENCE: "ReferenceError", 1, construct, ReferenceError, ReferenceErrorPrototype;
    SYNTAX: "SyntaxError", 1, construct, SyntaxError, SyntaxErrorPrototype;
    TYPE: "TypeError", 1, construct, TypeError, TypeErrorPrototype;
    URI: "URIError", 1, construct, UriError, UriErrorPrototype;
    AGGREGATE: "AggregateError", 2, construct_aggregate, AggregateError, AggregateErrorPrototype;
    SUPPRESSED: "SuppressedError", 3, construct_suppressed, SuppressedError, SuppressedErrorPrototype;
}

fn put_hidden(cx: &mut Scope<'_>, error: Object<'_>, key: &str, value: Value<'_>) -> Result<()> {
    error.put_own(cx, key, Property::data(value, Attributes::HIDDEN))
}

/// The steps that all the constructors share.
fn create<'s>(
    cx: &mut Scope<'s>,
    call: Call<'s>,
    message: Value<'_>,
    options: Value<'_>,
) -> Result<Object<'s>> {
    let new_target = call.new_target().unwrap_or(call.callee());
    // The trace starts where the error was made, not inside its class's constructors.
    let limit = StackTrace::limit(cx)?;
    let mut trace = StackTrace::capture(cx, limit, Some(new_target))?;
    if trace.frame_count(cx) == 0 {
        trace = StackTrace::capture(cx, limit, Some(call.callee()))?;
    }
    let default = Intrinsic::ALL[usize::from(call.variant(cx))];
    let prototype = new_target.prototype_for_instances(cx, default)?;
    let error = Object::new_error(cx, prototype, trace)?;
    if !message.is_undefined() {
        let message = message.to_string(cx)?;
        error.put_own(cx, names::MESSAGE, Property::data(message, Attributes::HIDDEN))?;
    }
    if let Some(options) = options.as_object()
        && options.has_property(cx, "cause")?
    {
        let cause = options.get(cx, "cause")?;
        put_hidden(cx, error, "cause", cause)?;
    }
    Ok(error)
}

fn construct<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    create(cx, call, call.arg(0), call.arg(1)).map(Value::from)
}

fn construct_aggregate<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let (error, errors) = (create(cx, call, call.arg(1), call.arg(2))?, Object::new_array(cx, 0)?);
    IteratorRecord::get(cx, call.arg(0))?.for_each(cx, &mut |cx, item| errors.push_dense(cx, item))?;
    put_hidden(cx, error, "errors", errors.into())?;
    Ok(error.into())
}

fn construct_suppressed<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let error = create(cx, call, call.arg(2), Value::UNDEFINED)?;
    put_hidden(cx, error, "error", call.arg(0))?;
    put_hidden(cx, error, "suppressed", call.arg(1))?;
    Ok(error.into())
}

/// A new AggregateError with no message.
pub(crate) fn new_aggregate<'s>(cx: &mut Scope<'s>, errors: Object<'_>) -> Result<Object<'s>> {
    let trace = StackTrace::here(cx)?;
    let prototype = cx.intrinsic(Intrinsic::AggregateErrorPrototype)?;
    let error = Object::new_error(cx, prototype, trace)?;
    put_hidden(cx, error, "errors", errors.into())?;
    Ok(error)
}

fn to_string<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let error = call.this().as_object();
    let error = error.ok_or_else(|| type_error!(cx, "{} is not an object", call.this().show(cx)))?;
    headline(cx, error)?.finish(cx).map(Value::from)
}

/// `name: message`, without the colon if either is empty.
fn headline<'s>(cx: &mut Scope<'s>, error: Object<'_>) -> Result<StringBuilder<'s>> {
    let name = error.get(cx, names::NAME)?;
    let name = if name.is_undefined() { JsString::new(cx, "Error")? } else { name.to_string(cx)? };
    let message = error.get(cx, names::MESSAGE)?;
    let message = if message.is_undefined() { JsString::empty() } else { message.to_string(cx)? };
    let mut text = StringBuilder::new(cx)?;
    text.push_string(cx, name)?;
    if !name.is_empty(cx) && !message.is_empty(cx) {
        text.push_str(cx, ": ")?;
    }
    text.push_string(cx, message)?;
    Ok(text)
}
