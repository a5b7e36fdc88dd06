//! Async generators: the queue of requests, and the loop that serves it.

use ferrite_js_bytecode::ResumeMode;
use ferrite_js_vm::library::{ObjectSpec, intrinsic, method, to_string_tag};
use ferrite_js_vm::{
    Call, Class, Continuation, Coroutine, CoroutineState, Intrinsic, List, Object, Result, Scope, Value, Vm,
    type_error,
};

use crate::promise::{Promise, Settlement, attempt, await_value};

pub(crate) static PROTOTYPE: ObjectSpec = ObjectSpec::plain(&[
    intrinsic("constructor", Intrinsic::AsyncGeneratorFunctionPrototype).read_only(),
    method("next", 1, request).variant(ResumeMode::Next as u8),
    method("return", 1, request).variant(ResumeMode::Return as u8),
    method("throw", 1, request).variant(ResumeMode::Throw as u8),
    to_string_tag("AsyncGenerator"),
])
.inherits(Some(Intrinsic::AsyncIteratorPrototype));

// The generator's slots. Its requests are a linked list.
const FIRST_REQUEST: u8 = Coroutine::PROMISE;
const LAST_REQUEST: u8 = FIRST_REQUEST + 1;
/// True from when a request arrives until the queue has been drained.
const IS_SERVING: u8 = FIRST_REQUEST + 2;

// A request.
const MODE: u32 = 0;
const VALUE: u32 = 1;
const PROMISE: u32 = 2;
const NEXT: u32 = 3;

fn request<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let promise = Promise::new(cx)?;
    let Some(generator) =
        Coroutine::of(cx, call.this()).filter(|this| this.object().is(cx, Class::AsyncGenerator))
    else {
        let throw = type_error!(cx, "{} is not an async generator", call.this().show(cx));
        let exception = cx.catch(throw)?;
        promise.complete(cx, Err(exception))?;
        return Ok(promise.into());
    };
    let (object, mode) = (generator.object(), i32::from(call.variant(cx)));
    let request = List::from_slice(cx, &[mode.into(), call.arg(0), promise.into(), Value::UNDEFINED])?;
    match object.peek_internal(cx, LAST_REQUEST).as_cell::<List>(cx) {
        Some(last) => last.set(cx, NEXT, request),
        None => object.set_internal(cx, FIRST_REQUEST, request),
    }
    object.set_internal(cx, LAST_REQUEST, request);
    if object.peek_internal(cx, IS_SERVING) != Value::TRUE {
        object.set_internal(cx, IS_SERVING, true);
        let give_promise: Continuation = |_, promise, served| served.and(Ok(promise));
        serve(cx, generator).map_err(|throw| cx.continue_with(throw, promise.into(), give_promise))?;
    }
    Ok(promise.into())
}

/// The promise of the request that `value` is serving, if it is an async generator.
pub(crate) fn next_answer<'h>(vm: &'h Vm, value: Value<'h>) -> Option<Promise<'h>> {
    let request = value.as_instance(vm, Class::AsyncGenerator)?.peek_internal(vm, FIRST_REQUEST);
    Promise::of(vm, request.as_cell::<List>(vm)?.peek(vm, PROMISE))
}

/// Whether the first request has been answered.
#[derive(PartialEq, Eq)]
enum Progress {
    Answered,
    Awaiting,
}

/// Answers requests until there is none, or one has to wait.
fn serve(cx: &mut Scope<'_>, generator: Coroutine<'_>) -> Result<()> {
    loop {
        let cx = &mut cx.turn()?;
        let Some(request) = generator.object().internal(cx, FIRST_REQUEST).as_cell::<List>(cx) else {
            generator.object().set_internal(cx, IS_SERVING, false);
            return Ok(());
        };
        let (mode, value) = (ResumeMode::of(request.peek(cx, MODE).payload()), request.get(cx, VALUE));
        if generator.state(cx) == CoroutineState::SuspendedStart && mode != ResumeMode::Next {
            generator.complete(cx);
        }
        let progress = match mode {
            ResumeMode::Return => match attempt(cx, |cx| await_value(cx, generator.object(), value))? {
                Ok(()) => Progress::Awaiting,
                Err(exception) => advance(cx, generator, ResumeMode::Throw, exception)?,
            },
            _ => advance(cx, generator, mode, value)?,
        };
        if progress == Progress::Awaiting {
            return Ok(());
        }
    }
}

/// Goes on after the generator's own `await`, or after that of the value given to `return`.
pub(crate) fn continue_after_await(
    cx: &mut Scope<'_>,
    generator: Coroutine<'_>,
    settlement: Settlement<'_>,
) -> Result<Value<'static>> {
    let (mode, value) = match settlement {
        Ok(value) if generator.state(cx) == CoroutineState::Awaiting => (ResumeMode::Next, value),
        Ok(value) => (ResumeMode::Return, value),
        Err(reason) => (ResumeMode::Throw, reason),
    };
    advance(cx, generator, mode, value).and_then(|progress| serve_rest(cx, generator, progress))
}

fn continue_after_pause<'s>(
    cx: &mut Scope<'s>,
    generator: Value<'s>,
    result: Result<Value<'s>>,
) -> Result<Value<'s>> {
    let generator = Coroutine::of(cx, generator).expect("it is the generator that paused");
    let outcome = attempt(cx, |_| result)?;
    answer(cx, generator, outcome).and_then(|progress| serve_rest(cx, generator, progress))
}

fn serve_rest(cx: &mut Scope<'_>, generator: Coroutine<'_>, progress: Progress) -> Result<Value<'static>> {
    if progress == Progress::Answered {
        serve(cx, generator)?;
    }
    Ok(Value::UNDEFINED)
}

/// Runs the generator, unless it has completed, and answers the first request with the outcome.
#[cfg_attr(not(feature = "compact"), inline(always))]
fn advance(
    cx: &mut Scope<'_>,
    generator: Coroutine<'_>,
    mode: ResumeMode,
    value: Value<'_>,
) -> Result<Progress> {
    let outcome = match (generator.state(cx), mode) {
        (CoroutineState::Completed, ResumeMode::Next) => Ok(Value::UNDEFINED),
        (CoroutineState::Completed, ResumeMode::Return) => Ok(value),
        (CoroutineState::Completed, ResumeMode::Throw) => Err(value),
        _ => attempt(cx, |cx| generator.resume_pausably(cx, mode, value))
            .map_err(|throw| cx.continue_with(throw, generator.object().into(), continue_after_pause))?,
    };
    answer(cx, generator, outcome)
}

/// Answers the first request with what the generator gave, unless that has only stopped to wait.
#[inline]
fn answer(cx: &mut Scope<'_>, generator: Coroutine<'_>, outcome: Settlement<'_>) -> Result<Progress> {
    let answer = match (outcome, generator.state(cx)) {
        (Ok(_), CoroutineState::Awaiting) => return Ok(Progress::Awaiting),
        (Ok(value), state) => {
            Ok(Object::iterator_result(cx, value, state == CoroutineState::Completed)?.into())
        }
        (Err(exception), _) => {
            generator.complete(cx);
            Err(exception)
        }
    };
    let object = generator.object();
    let request: List = object.internal(cx, FIRST_REQUEST).as_cell(cx).expect("a request is being served");
    object.set_internal(cx, FIRST_REQUEST, request.peek(cx, NEXT));
    if request.peek(cx, NEXT).is_undefined() {
        object.set_internal(cx, LAST_REQUEST, Value::UNDEFINED);
    }
    Promise::of(cx, request.get(cx, PROMISE)).expect("a request has a promise").complete(cx, answer)?;
    Ok(Progress::Answered)
}
