//! `%AsyncIteratorPrototype%`, and the wrapper through which `for await` uses a synchronous iterator.

use ferrite_js_bytecode::ResumeMode;
use ferrite_js_vm::library::{Conduct, NativeSpec, ObjectSpec, method};
use ferrite_js_vm::{
    Call, Class, Intrinsic, IteratorRecord, NativeFunction, Object, Result, Scope, Value, WellKnown, names,
    type_error,
};

use crate::promise::{self, Capability, Promise, attempt, perform_then};

pub(crate) static PROTOTYPE: ObjectSpec = ObjectSpec::plain(&[
    method("", 0, |_, call| Ok(call.this())).keyed(WellKnown::AsyncIterator).conduct(Conduct::Identity),
    method("", 0, dispose).keyed(WellKnown::AsyncDispose),
])
.closures(&[&IGNORE]);

pub(crate) static FROM_SYNC_PROTOTYPE: ObjectSpec = ObjectSpec::plain(&[
    method("next", 1, forward).variant(ResumeMode::Next as u8),
    method("return", 1, forward).variant(ResumeMode::Return as u8),
    method("throw", 1, forward).variant(ResumeMode::Throw as u8),
])
.inherits(Some(Intrinsic::AsyncIteratorPrototype))
.closures(&[&WRAP_VALUE, &CLOSE_AND_THROW]);

static IGNORE: NativeSpec = NativeSpec::new("", 1, |_, _| Ok(Value::UNDEFINED));
/// Its capture is `done`.
static WRAP_VALUE: NativeSpec = NativeSpec::new("", 1, wrap_value);
/// Its capture is the wrapper.
static CLOSE_AND_THROW: NativeSpec = NativeSpec::new("", 1, close_and_throw);

/// Gives a new promise, which `work` arranges to settle, and which is rejected with what `work` throws.
fn with_promise<'s>(
    cx: &mut Scope<'s>,
    work: impl FnOnce(&mut Scope<'s>, Capability<'s>) -> Result<()>,
) -> Result<Value<'s>> {
    let promise = Promise::new(cx)?;
    if let Err(exception) = attempt(cx, |cx| work(cx, Capability::Direct(promise)))? {
        promise.complete(cx, Err(exception))?;
    }
    Ok(promise.into())
}

fn dispose<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    with_promise(cx, |cx, result| {
        let Some(method) = call.this().get_method(cx, names::RETURN)? else {
            return result.complete(cx, Ok(Value::UNDEFINED));
        };
        let returned = method.call(cx, call.this(), &[])?;
        let returned = promise::resolve(cx, returned)?;
        let ignore = NativeFunction::closure(cx, Intrinsic::AsyncIteratorPrototype, &IGNORE, &[])?;
        perform_then(cx, returned, ignore.into(), Value::UNDEFINED, Some(result))
    })
}

/// CreateAsyncFromSyncIterator.
pub(crate) fn from_sync<'s>(cx: &mut Scope<'s>, iterator: Object<'_>, next: Value<'_>) -> Result<Object<'s>> {
    let prototype = Intrinsic::AsyncFromSyncIteratorPrototype;
    Object::of_intrinsic(cx, Class::AsyncFromSyncIterator, prototype, &[iterator.into(), next])
}

fn wrapped<'s>(cx: &mut Scope<'s>, wrapper: Value<'_>) -> Result<IteratorRecord<'s>> {
    let record = wrapper.as_instance(cx, Class::AsyncFromSyncIterator).and_then(|wrapper| {
        Some(IteratorRecord { iterator: wrapper.internal(cx, 0).as_object()?, next: wrapper.internal(cx, 1) })
    });
    record.ok_or_else(|| type_error!(cx, "{} does not wrap an iterator", wrapper.show(cx)))
}

fn forward<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let (sync, mode) = (wrapped(cx, call.this())?, ResumeMode::of(call.variant(cx).into()));
    let iterator = Value::from(sync.iterator);
    with_promise(cx, |cx, promised| {
        let method = match mode {
            ResumeMode::Next => Some(sync.next),
            ResumeMode::Return => iterator.get_method(cx, names::RETURN)?,
            ResumeMode::Throw => iterator.get_method(cx, names::THROW)?,
        };
        let Some(method) = method else {
            if mode == ResumeMode::Throw {
                sync.close(cx)?;
                return Err(type_error!(cx, "the iterator has no 'throw' method"));
            }
            let result = Object::iterator_result(cx, call.arg(0), true)?;
            return promised.complete(cx, Ok(result.into()));
        };
        let result = method.call(cx, iterator, call.args().get(..1).unwrap_or(&[]))?.as_object();
        let result = result.ok_or_else(|| type_error!(cx, "the iterator's result is not an object"))?;

        // AsyncFromSyncIteratorContinuation.
        let done = result.get(cx, names::DONE)?.to_boolean(cx);
        let value = result.get(cx, names::VALUE)?;
        let closes_on_rejection = !done && mode != ResumeMode::Return;
        let value = promise::resolve(cx, value)
            .map_err(|throw| if closes_on_rejection { sync.close_after(cx, throw) } else { throw })?;
        let owner = Intrinsic::AsyncFromSyncIteratorPrototype;
        let on_fulfilled = NativeFunction::closure(cx, owner, &WRAP_VALUE, &[done.into()])?;
        let on_rejected = match closes_on_rejection {
            true => NativeFunction::closure(cx, owner, &CLOSE_AND_THROW, &[call.this()])?.into(),
            false => Value::UNDEFINED,
        };
        perform_then(cx, value, on_fulfilled.into(), on_rejected, Some(promised))
    })
}

fn wrap_value<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let done = call.capture(cx, 0) == Value::TRUE;
    Object::iterator_result(cx, call.arg(0), done).map(Value::from)
}

fn close_and_throw<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let wrapper = call.capture(cx, 0);
    let sync = wrapped(cx, wrapper)?;
    let throw = cx.throw(call.arg(0));
    Err(sync.close_after(cx, throw))
}
