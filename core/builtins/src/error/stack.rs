//! `error.stack`, as V8 has it, because libraries parse it. An error holds only its captured frames; the text is
//! made when a script first reads it.
//!
//! Each error has an accessor of its own. A build without `extras` saves that slot, and has one on the prototype.

use ferrite_js_vm::library::NativeSpec;
use ferrite_js_vm::{
    Attributes, Call, Class, Intrinsic, Object, Property, Result, Scope, StackFrame, StackTrace,
    StringBuilder, Value, names, type_error,
};

ferrite_js_vm::slots! {
    TRACE,
}

pub(super) static GET: NativeSpec = NativeSpec::new("", 0, get);
pub(super) static SET: NativeSpec = NativeSpec::new("", 1, set);

/// The frames that were captured for `value`, if it is an error.
pub fn trace_of<'s>(cx: &Scope<'s>, value: Value<'_>) -> Option<StackTrace<'s>> {
    StackTrace::from_value(cx, value.as_instance(cx, Class::Error)?.internal(cx, TRACE))
}

/// Gives `trace` to an error that was made while no script ran, and that has no frames for that reason.
pub fn supply_trace(cx: &Scope<'_>, error: Value<'_>, trace: StackTrace<'_>) {
    if let Some(object) = error.as_object()
        && trace_of(cx, error).is_some_and(|own| own.frame_count(cx) == 0 && own.text(cx).is_none())
    {
        object.set_internal(cx, TRACE, trace);
    }
}

#[cfg(feature = "extras")]
pub(crate) fn add_property(cx: &mut Scope<'_>, error: Object<'_>) -> Result<()> {
    use ferrite_js_vm::{List, NativeFunction, RealmSlot};
    let accessors = match cx.root(cx.current_realm().slot(cx, RealmSlot::StackAccessors).as_cell::<List>(cx))
    {
        Some(accessors) => accessors,
        None => {
            let getter = NativeFunction::closure(cx, Intrinsic::Error, &GET, &[])?;
            let setter = NativeFunction::closure(cx, Intrinsic::Error, &SET, &[])?;
            let accessors = List::from_slice(cx, &[getter.into(), setter.into()])?;
            cx.current_realm().set_slot(cx, RealmSlot::StackAccessors, accessors);
            accessors
        }
    };
    error.add_accessor(cx, names::STACK, accessors)
}

/// A frame as a person should see it: in the original source, if its script has a source map.
pub fn shown_frame<'s>(cx: &mut Scope<'s>, trace: StackTrace<'_>, index: u32) -> Result<StackFrame<'s>> {
    let frame = trace.frame(cx, index)?;
    #[cfg(feature = "source-maps")]
    let frame = crate::source_map::original_frame(cx, frame)?;
    Ok(frame)
}

/// Writes what follows `at`.
pub(super) fn push_frame(
    cx: &mut Scope<'_>,
    text: &mut StringBuilder<'_>,
    frame: &StackFrame<'_>,
) -> Result<()> {
    let is_named = !frame.function_name.is_empty(cx);
    text.push_str(cx, if frame.is_async { "async " } else { "" })?;
    text.push_str(cx, if frame.is_construction && is_named { "new " } else { "" })?;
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
    text.push_str(cx, if is_named { ")" } else { "" })
}

fn format<'s>(cx: &mut Scope<'s>, error: Object<'_>, trace: StackTrace<'_>) -> Result<Value<'s>> {
    #[cfg(feature = "extras")]
    if let Some(prepared) = super::call_site::prepare(cx, error, trace)? {
        return Ok(prepared);
    }
    let mut text = super::headline(cx, error)?;
    for index in 0..trace.frame_count(cx) {
        let cx = &mut cx.turn()?;
        let frame = shown_frame(cx, trace, index)?;
        text.push_str(cx, "\n    at ")?;
        push_frame(cx, &mut text, &frame)?;
    }
    text.finish(cx).map(Value::from)
}

/// An object that inherits from an error has that error's stack.
pub(super) fn get<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let chain = core::iter::successors(call.this().as_object(), |object| object.shape(cx).prototype(cx));
    let error = cx.root(chain.inspect(|_| cx.spend_later(1)).find(|object| object.is(cx, Class::Error)));
    let Some((error, trace)) = error.and_then(|error| Some((error, trace_of(cx, error.into())?))) else {
        return Ok(Value::UNDEFINED);
    };
    let text = trace.text(cx).map_or_else(|| format(cx, error, trace), Ok)?;
    trace.set_text(cx, text);
    Ok(text)
}

fn define(cx: &mut Scope<'_>, object: Object<'_>, stack: Value<'_>) -> Result<()> {
    object.define(cx, names::STACK, &Property::data(stack, Attributes::HIDDEN).into())
}

pub(super) fn set<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    match (trace_of(cx, call.this()), call.this().as_object()) {
        (Some(trace), _) => trace.set_text(cx, call.arg(0)),
        // Replacing the prototype's accessor would take the stack away from every error.
        (None, Some(object)) if !object.is_any_realms(cx, Intrinsic::ErrorPrototype) => {
            define(cx, object, call.arg(0))?;
        }
        _ => {}
    }
    Ok(Value::UNDEFINED)
}

pub(super) fn capture_stack_trace<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let object = call.arg(0).as_object();
    let object = object.ok_or_else(|| type_error!(cx, "{} is not an object", call.arg(0).show(cx)))?;
    let below = call.arg(1).as_object().filter(|function| function.is_callable(cx)).unwrap_or(call.callee());
    let limit = StackTrace::limit(cx)?;
    let trace = StackTrace::capture(cx, limit, Some(below))?;
    if object.is(cx, Class::Error) {
        object.set_internal(cx, TRACE, trace);
        let own = object.get_own_property(cx, names::STACK)?;
        if own.map_or(!cfg!(feature = "extras"), |own| is_getter(cx, own.value)) {
            return Ok(Value::UNDEFINED);
        }
    }
    let stack = format(cx, object, trace)?;
    define(cx, object, stack).map(|()| Value::UNDEFINED)
}

fn is_getter(cx: &Scope<'_>, value: Value<'_>) -> bool {
    let accessors = cx.current_realm().slot(cx, ferrite_js_vm::RealmSlot::StackAccessors);
    accessors.as_cell::<ferrite_js_vm::List>(cx).is_some_and(|accessors| accessors.peek(cx, 0) == value)
}
