//! The `Promise` constructor and its prototype.

use ferrite_js_vm::library::{NativeSpec, ObjectSpec, intrinsic, method, prototype, species, to_string_tag};
use ferrite_js_vm::{Call, IS_COMPACT, Intrinsic, NativeFunction, Object, Result, Scope, Value, type_error};

use super::combinators::{self, Combinator, combine};
use super::jobs::{self, JobKind};
use super::{
    Capability, Promise, attempt, capability, invoke_then, new_capability, perform_then, resolve_with,
};

pub(crate) static CONSTRUCTOR: ObjectSpec = ObjectSpec::function(
    NativeSpec::constructor("Promise", 1, construct),
    &[
        prototype(Intrinsic::PromisePrototype),
        method("all", 1, combine).variant(Combinator::All as u8),
        method("allSettled", 1, combine).variant(Combinator::AllSettled as u8),
        method("any", 1, combine).variant(Combinator::Any as u8),
        method("race", 1, combine).variant(Combinator::Race as u8),
        method("reject", 1, reject),
        method("resolve", 1, resolve),
        method("try", 1, try_call),
        method("withResolvers", 0, with_resolvers),
        species(),
    ],
)
.closures(&[
    &capability::RESOLVE,
    &capability::REJECT,
    &capability::EXECUTOR,
    &combinators::ON_ELEMENT[0],
    &combinators::ON_ELEMENT[1],
    &RUN_FINALLY[0],
    &RUN_FINALLY[1],
    &RESTORE_OUTCOME,
]);

pub(crate) static PROTOTYPE: ObjectSpec = ObjectSpec::plain(&[
    intrinsic("constructor", Intrinsic::Promise),
    method("then", 2, then),
    method("catch", 1, |cx, call| invoke_then(cx, call.this(), &[Value::UNDEFINED, call.arg(0)])),
    method("finally", 1, finally),
    to_string_tag("Promise"),
]);

/// Their captures are the callback and the constructor. The second is for a promise that was rejected.
static RUN_FINALLY: [NativeSpec; 2] = [
    NativeSpec::new("", 1, |cx, call| run_finally(cx, call, Value::FALSE)),
    NativeSpec::new("", 1, |cx, call| run_finally(cx, call, Value::TRUE)),
];
/// Its captures are a value, and whether to throw it.
static RESTORE_OUTCOME: NativeSpec = NativeSpec::new("", 0, restore_outcome);

fn construct<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let new_target = call.new_target().ok_or_else(|| type_error!(cx, "Promise needs 'new'"))?;
    call.arg(0).require_callable(cx)?;
    let promise = if new_target == call.callee() {
        Promise::new(cx)?
    } else {
        Promise::from_constructor(cx, new_target)?
    };
    promise.run_resolver(cx, call.arg(0), Value::UNDEFINED)?;
    Ok(promise.into())
}

fn this_object<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Object<'s>> {
    call.this().as_object().ok_or_else(|| type_error!(cx, "{} is not an object", call.this().show(cx)))
}

fn resolve<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let constructor = this_object(cx, call)?;
    resolve_with(cx, constructor.into(), call.arg(0))
}

fn reject<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let capability = new_capability(cx, call.this())?;
    capability.complete(cx, Err(call.arg(0)))?;
    Ok(capability.promise(cx))
}

fn try_call<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let capability = new_capability(cx, call.this())?;
    let outcome = attempt(cx, |cx| call.arg(0).call(cx, Value::UNDEFINED, call.args_from(1)))?;
    capability.complete(cx, outcome)?;
    Ok(capability.promise(cx))
}

fn with_resolvers<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let (promise, [resolve, reject]) = new_capability(cx, call.this())?.into_parts(cx)?;
    let result = Object::plain(cx)?;
    for (key, value) in [("promise", promise), ("resolve", resolve), ("reject", reject)] {
        result.create(cx, key, value)?;
    }
    Ok(result.into())
}

fn then<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let promise = Promise::of(cx, call.this());
    let promise = promise.ok_or_else(|| type_error!(cx, "{} is not a promise", call.this().show(cx)))?;
    let result = if promise.has_plain_species(cx) {
        Capability::Direct(Promise::new(cx)?)
    } else {
        let constructor = promise.object().species_constructor(cx, Intrinsic::Promise)?;
        new_capability(cx, constructor.into())?
    };
    perform_then(cx, promise, call.arg(0), call.arg(1), Some(result))?;
    Ok(result.promise(cx))
}

fn finally<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let constructor = match Promise::of(cx, call.this()) {
        Some(promise) if !IS_COMPACT && promise.has_plain_species(cx) => cx.intrinsic(Intrinsic::Promise)?,
        _ => this_object(cx, call)?.species_constructor(cx, Intrinsic::Promise)?,
    };
    let captures = [call.arg(0), constructor.into()];
    let handlers = match call.arg(0).is_callable(cx) {
        true => NativeFunction::closure_pair(cx, Intrinsic::Promise, &RUN_FINALLY[0], &captures)?,
        false => [call.arg(0); 2],
    };
    invoke_then(cx, call.this(), &handlers)
}

fn run_finally<'s>(cx: &mut Scope<'s>, call: Call<'s>, is_rejection: Value<'s>) -> Result<Value<'s>> {
    let [callback, constructor] = [0, 1].map(|index| call.capture(cx, index));
    let result = callback.call(cx, Value::UNDEFINED, &[])?;
    if !IS_COMPACT && !result.is_object() && constructor == cx.intrinsic(Intrinsic::Promise)?.into() {
        // No script could see the promise for `result`, nor the handler that its first job would call.
        let restored = Promise::new(cx)?;
        if restored.has_plain_then(cx) {
            let kind = if is_rejection == Value::TRUE { JobKind::Reject } else { JobKind::Fulfill };
            return jobs::enqueue(cx, kind, restored.into(), call.arg(0)).map(|()| restored.into());
        }
    }
    let promise = resolve_with(cx, constructor, result)?;
    let restore =
        NativeFunction::closure(cx, Intrinsic::Promise, &RESTORE_OUTCOME, &[call.arg(0), is_rejection])?;
    invoke_then(cx, promise, &[restore.into()])
}

fn restore_outcome<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let value = call.capture(cx, 0);
    if call.capture(cx, 1) == Value::TRUE { Err(cx.throw(value)) } else { Ok(value) }
}
