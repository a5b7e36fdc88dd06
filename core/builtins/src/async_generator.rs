//! Async generators: the queue of requests, and the loop that serves it.

use ferrite_js_bytecode::ResumeMode;
use ferrite_js_vm::library::{ObjectSpec, intrinsic, method, to_string_tag};
use ferrite_js_vm::{
    Call, Class, Continuation, Coroutine, CoroutineState, IS_COMPACT, Intrinsic, List, Object, Result, Scope,
    Value, Vm, type_error,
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

// The generator's slots.
/// The promise of the request that is being served; true between two requests; or undefined once all are answered.
const ANSWER: u8 = Coroutine::PROMISE;
/// The requests that came while another was being served are a linked list.
const FIRST_WAITING: u8 = ANSWER + 1;
const LAST_WAITING: u8 = ANSWER + 2;

// A request that waits.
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
    let (object, mode) = (generator.object(), call.variant(cx));
    if object.peek_internal(cx, ANSWER).is_undefined() {
        let give_promise: Continuation = |_, promise, served| served.and(Ok(promise));
        serve(cx, generator, ResumeMode::of(mode.into()), call.arg(0), promise.into())
            .and_then(|progress| serve_rest(cx, generator, progress))
            .map_err(|throw| cx.continue_with(throw, promise.into(), give_promise))?;
        return Ok(promise.into());
    }
    let request =
        List::from_slice(cx, &[i32::from(mode).into(), call.arg(0), promise.into(), Value::UNDEFINED])?;
    match object.peek_internal(cx, LAST_WAITING).as_cell::<List>(cx) {
        Some(last) => last.set(cx, NEXT, request),
        None => object.set_internal(cx, FIRST_WAITING, request),
    }
    object.set_internal(cx, LAST_WAITING, request);
    Ok(promise.into())
}

/// The promise of the request that `value` is serving, if it is an async generator.
pub(crate) fn next_answer<'h>(vm: &'h Vm, value: Value<'h>) -> Option<Promise<'h>> {
    Promise::of(vm, value.as_instance(vm, Class::AsyncGenerator)?.peek_internal(vm, ANSWER))
}

/// Whether the request that was being served has been answered.
#[derive(PartialEq, Eq)]
enum Progress {
    Answered,
    Awaiting,
}

/// Begins on one request.
fn serve(
    cx: &mut Scope<'_>,
    generator: Coroutine<'_>,
    mode: ResumeMode,
    value: Value<'_>,
    promise: Value<'_>,
) -> Result<Progress> {
    generator.object().set_internal(cx, ANSWER, promise);
    if mode != ResumeMode::Next && generator.state(cx) == CoroutineState::SuspendedStart {
        generator.complete(cx);
    }
    if mode != ResumeMode::Return {
        return advance(cx, generator, mode, value);
    }
    match attempt(cx, |cx| await_value(cx, generator.object(), value))? {
        Ok(()) => Ok(Progress::Awaiting),
        Err(exception) => advance(cx, generator, ResumeMode::Throw, exception),
    }
}

/// Serves requests until there is none, or one has to wait.
#[inline]
fn serve_rest(
    cx: &mut Scope<'_>,
    generator: Coroutine<'_>,
    mut progress: Progress,
) -> Result<Value<'static>> {
    let object = generator.object();
    while progress == Progress::Answered {
        let cx = &mut cx.turn()?;
        let Some(request) = object.internal(cx, FIRST_WAITING).as_cell::<List>(cx) else {
            object.set_internal(cx, ANSWER, Value::UNDEFINED);
            break;
        };
        object.set_internal(cx, FIRST_WAITING, request.peek(cx, NEXT));
        if request.peek(cx, NEXT).is_undefined() {
            object.set_internal(cx, LAST_WAITING, Value::UNDEFINED);
        }
        let [mode, value, promise] = [MODE, VALUE, PROMISE].map(|part| request.get(cx, part));
        progress = serve(cx, generator, ResumeMode::of(mode.payload()), value, promise)?;
    }
    Ok(Value::UNDEFINED)
}

/// Goes on after the generator's own `await`, or after that of the value given to `return`.
pub(crate) fn continue_after_await(
    cx: &mut Scope<'_>,
    generator: Coroutine<'_>,
    settlement: Settlement<'_>,
) -> Result<Value<'static>> {
    let (mode, value) = match settlement {
        Ok(_) if !IS_COMPACT && generator.try_yield_awaited(cx) => {
            return answer(cx, generator, settlement)
                .and_then(|progress| serve_rest(cx, generator, progress));
        }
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

/// Runs the generator, unless it has completed, and answers the request with the outcome.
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

/// Answers the request with what the generator gave, unless that has only stopped to wait.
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
    let promise =
        Promise::of(cx, generator.object().internal(cx, ANSWER)).expect("a request is being served");
    generator.object().set_internal(cx, ANSWER, true);
    promise.complete(cx, answer)?;
    Ok(Progress::Answered)
}
