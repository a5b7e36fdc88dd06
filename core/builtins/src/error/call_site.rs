//! `Error.prepareStackTrace`, and the call sites that it is given. They are places in the code that runs, whatever
//! source map it has. As V8's do for strict code, they keep a frame's function and receiver to themselves.

use ferrite_js_bytecode::FunctionKind;
use ferrite_js_vm::library::{ObjectSpec, method};
use ferrite_js_vm::{
    Call, Class, Intrinsic, Object, RealmSlot, Result, Scope, SourcePlace, StackFrame, StackTrace,
    StringBuilder, Value, type_error,
};

ferrite_js_vm::slots! {
    TRACE,
    INDEX,
}

/// A method that works on the frame of its receiver.
macro_rules! of_frame {
    ($name:literal, |$cx:pat_param, $frame:pat_param| $answer:expr) => {
        method($name, 0, |cx, call| {
            let $frame = frame_of(cx, call)?;
            let $cx = cx;
            Ok($answer)
        })
    };
}

pub(crate) static PROTOTYPE: ObjectSpec = ObjectSpec::plain(&[
    of_frame!("getThis", |_, _| Value::UNDEFINED),
    of_frame!("getFunction", |_, _| Value::UNDEFINED),
    of_frame!("getTypeName", |_, _| Value::NULL),
    of_frame!("getPromiseIndex", |_, _| Value::NULL),
    of_frame!("getFunctionName", |cx, frame| name(cx, &frame)),
    of_frame!("getMethodName", |cx, frame| if is_method(cx, &frame) {
        name(cx, &frame)
    } else {
        Value::NULL
    }),
    of_frame!("getFileName", |cx, frame| match frame.place {
        Some(place) if place.script.is_dynamic(cx) => Value::UNDEFINED,
        place => or_null(place.map(|place| cx.root(place.script.name(cx)))),
    }),
    of_frame!("getScriptNameOrSourceURL", |cx, frame| or_null(
        frame.place.map(|it| it.file(cx)).transpose()?
    )),
    of_frame!("getEvalOrigin", |cx, frame| match frame.place {
        Some(place) if place.script.is_dynamic(cx) => cx.root(place.script.name(cx)).into(),
        _ => Value::UNDEFINED,
    }),
    of_frame!("getLineNumber", |_, frame| or_null(frame.place.map(|place| place.line))),
    of_frame!("getColumnNumber", |_, frame| or_null(frame.place.map(|place| place.column))),
    of_frame!("getEnclosingLineNumber", |cx, frame| or_null(start(cx, &frame).map(|place| place.line))),
    of_frame!("getEnclosingColumnNumber", |cx, frame| or_null(start(cx, &frame).map(|place| place.column))),
    of_frame!("isToplevel", |cx, frame| (!is_method(cx, &frame) && !frame.is_construction).into()),
    of_frame!("isEval", |cx, frame| frame.place.is_some_and(|place| place.script.is_dynamic(cx)).into()),
    of_frame!("isNative", |_, frame| frame.place.is_none().into()),
    of_frame!("isConstructor", |_, frame| frame.is_construction.into()),
    of_frame!("isAsync", |_, frame| frame.is_async.into()),
    of_frame!("isPromiseAll", |_, _| false.into()),
    of_frame!("toString", |cx, frame| {
        let mut text = StringBuilder::new(cx)?;
        super::stack::push_frame(cx, &mut text, &frame)?;
        text.finish(cx)?.into()
    }),
]);

/// What `Error.prepareStackTrace` makes of a trace, if that is a function and is not running already.
pub(super) fn prepare<'s>(
    cx: &mut Scope<'s>,
    error: Object<'_>,
    trace: StackTrace<'_>,
) -> Result<Option<Value<'s>>> {
    let realm = cx.realm();
    let Some(constructor) = cx.root(realm.existing(cx, Intrinsic::Error)) else { return Ok(None) };
    if realm.slot(cx, RealmSlot::IsPreparingStack) == Value::TRUE {
        return Ok(None);
    }
    let function = constructor.get(cx, "prepareStackTrace")?;
    if !function.is_callable(cx) {
        return Ok(None);
    }
    let sites = Object::new_array(cx, trace.frame_count(cx))?;
    for index in 0..trace.frame_count(cx) {
        let cx = &mut cx.turn()?;
        let slots = [trace.into(), index.into()];
        let site = Object::of_intrinsic(cx, Class::CallSite, Intrinsic::CallSitePrototype, &slots)?;
        sites.push_dense(cx, site)?;
    }
    realm.set_slot(cx, RealmSlot::IsPreparingStack, true);
    let prepared = function.call(cx, constructor.into(), &[error.into(), sites.into()]);
    realm.set_slot(cx, RealmSlot::IsPreparingStack, false);
    prepared.map(Some)
}

fn frame_of<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<StackFrame<'s>> {
    let Some(site) = call.this().as_instance(cx, Class::CallSite) else {
        return Err(type_error!(cx, "{} is not a call site", call.this().show(cx)));
    };
    let trace = StackTrace::from_value(cx, site.internal(cx, TRACE)).expect("a call site has its trace");
    let frame = trace.frame(cx, site.peek_internal(cx, INDEX).payload())?;
    #[cfg(feature = "source-maps")]
    frame.place.map_or(Ok(()), |place| crate::source_map::read_comments(cx, place.script))?;
    Ok(frame)
}

fn or_null<'v>(value: Option<impl Into<Value<'v>>>) -> Value<'v> {
    value.map_or(Value::NULL, Into::into)
}

fn name<'s>(cx: &Scope<'_>, frame: &StackFrame<'s>) -> Value<'s> {
    or_null(Some(frame.function_name).filter(|name| !name.is_empty(cx)))
}

fn is_method(cx: &Scope<'_>, frame: &StackFrame<'_>) -> bool {
    let kind = frame.function.map(|function| function.kind(cx));
    matches!(kind, Some(FunctionKind::Method | FunctionKind::Getter | FunctionKind::Setter))
}

/// Where the frame's function starts.
fn start<'s>(cx: &Scope<'_>, frame: &StackFrame<'s>) -> Option<SourcePlace<'s>> {
    let offset = frame.function?.source_range(cx).map_or(0, |range| range.start);
    Some(SourcePlace::new(cx, frame.place?.script, offset))
}
