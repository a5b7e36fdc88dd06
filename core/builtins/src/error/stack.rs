//! `error.stack`, in V8's format, which libraries parse. An error holds only its captured frames; the
//! text is made when a script reads it.

use ferrite_js_vm::{
    Attributes, Call, Class, IntoKey, Intrinsic, Object, Property, Result, Scope, StackTrace, Value,
    type_error,
};

ferrite_js_vm::slots! {
    TRACE,
}

/// The frames that were captured for `value`, if it is an error.
pub fn trace_of<'s>(cx: &Scope<'s>, value: Value<'_>) -> Option<StackTrace<'s>> {
    StackTrace::from_value(cx, value.as_instance(cx, Class::Error)?.internal(cx, TRACE))
}

fn format<'s>(cx: &mut Scope<'s>, error: Object<'_>, trace: StackTrace<'_>) -> Result<Value<'s>> {
    let mut text = super::headline(cx, error)?;
    for index in 0..trace.frame_count(cx) {
        let cx = &mut cx.turn()?;
        let frame = trace.frame(cx, index)?;
        let is_named = !frame.function_name.is_empty(cx);
        text.push_str(cx, "\n    at ")?;
        text.push_string(cx, frame.function_name)?;
        text.push_str(cx, if is_named { " (" } else { "" })?;
        match frame.place {
            Some(place) => {
                let file = place.file(cx)?;
                text.push_string(cx, file)?;
                text.push_fmt(cx, format_args!(":{}:{}", place.line, place.column))?;
            }
            None => text.push_str(cx, "<anonymous>")?,
        }
        text.push_str(cx, if is_named { ")" } else { "" })?;
    }
    text.finish(cx).map(Value::from)
}

pub(super) fn get<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    match call.this().as_object().zip(trace_of(cx, call.this())) {
        Some((error, trace)) => format(cx, error, trace),
        None => Ok(Value::UNDEFINED),
    }
}

fn define(cx: &mut Scope<'_>, object: Object<'_>, stack: Value<'_>) -> Result<()> {
    let key = "stack".into_key(cx)?;
    object.define(cx, key, &Property::data(stack, Attributes::HIDDEN).into())
}

pub(super) fn set<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    // Replacing the accessor itself would take the stack away from every error.
    if let Some(error) =
        call.this().as_object().filter(|this| !this.is_any_realms(cx, Intrinsic::ErrorPrototype))
    {
        define(cx, error, call.arg(0))?;
    }
    Ok(Value::UNDEFINED)
}

pub(super) fn capture_stack_trace<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let object = call.arg(0).as_object();
    let object = object.ok_or_else(|| type_error!(cx, "{} is not an object", call.arg(0).show(cx)))?;
    let below = call.arg(1).as_object().filter(|function| function.is_callable(cx)).unwrap_or(call.callee());
    let (limit, key) = (StackTrace::limit(cx)?, "stack".into_key(cx)?);
    let trace = StackTrace::capture(cx, limit, Some(below))?;
    let is_error = object.is(cx, Class::Error);
    if is_error {
        object.set_internal(cx, TRACE, trace);
    }
    if !is_error || object.has_own_property(cx, key)? {
        let stack = format(cx, object, trace)?;
        define(cx, object, stack)?;
    }
    Ok(Value::UNDEFINED)
}
