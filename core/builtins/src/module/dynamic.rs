//! `import()`. The module is loaded in a job, so that it never starts inside another's evaluation.

use ferrite_js_vm::library::{NativeSpec, ObjectSpec};
use ferrite_js_vm::{Intrinsic, JsString, List, NativeFunction, Result, Scope, Script, Value, type_error};

use super::load::{self, ModuleType};
use super::{Module, Pausing, evaluate};
use crate::promise::{Capability, Promise, attempt, enqueue_job, perform_then};

pub(crate) static CLOSURES: ObjectSpec = ObjectSpec::plain(&[]).closures(&[
    &LOAD,
    &LOAD_AGAIN,
    &super::RUN_AGAIN,
    &GIVE_NAMESPACE,
    &load::LOCATE,
    &super::publish::GET,
    &super::publish::SET,
    &evaluate::ON_BODY_SETTLED[0],
    &evaluate::ON_BODY_SETTLED[1],
]);

/// Its captures are the referrer's name, the specifier and the type or undefined; its argument is the promise.
static LOAD: NativeSpec =
    NativeSpec::new("import", 1, |cx, call| load_and_run(cx, call.callee().into(), call.arg(0)));
/// For when a module's source has come. Its captures are a `LOAD` and that one's argument.
static LOAD_AGAIN: NativeSpec =
    NativeSpec::new("", 0, |cx, call| load_and_run(cx, call.capture(cx, 0), call.capture(cx, 1)));
/// Its capture is the module.
static GIVE_NAMESPACE: NativeSpec =
    NativeSpec::new("", 0, |cx, call| Module::from_value(call.capture(cx, 0)).namespace(cx));

pub(crate) fn import_call<'s>(
    cx: &mut Scope<'s>,
    referrer: Script<'_>,
    specifier: Value<'_>,
    options: Value<'_>,
) -> Result<Value<'s>> {
    super::require_modules(cx)?;
    let promise = Promise::new(cx)?;
    let outcome = attempt(cx, |cx| {
        let (referrer, specifier) = (cx.root(referrer.name(cx)), specifier.to_string(cx)?);
        let captures = [referrer.into(), specifier.into(), requested_type(cx, options)?];
        let job = NativeFunction::closure(cx, Intrinsic::ModuleJobs, &LOAD, &captures)?;
        enqueue_job(cx, job.into(), promise.into())
    })?;
    if let Err(exception) = outcome {
        promise.complete(cx, Err(exception))?;
    }
    Ok(promise.into())
}

/// The `type` attribute in `options`, or undefined. There is no other attribute.
fn requested_type<'s>(cx: &mut Scope<'s>, options: Value<'_>) -> Result<Value<'s>> {
    let attributes = match options.as_object() {
        Some(options) => options.get(cx, "with")?,
        None if options.is_undefined() => Value::UNDEFINED,
        None => return Err(type_error!(cx, "the options of import() must be an object")),
    };
    if attributes.is_undefined() {
        return Ok(attributes);
    }
    let attributes = attributes.as_object().ok_or_else(|| type_error!(cx, "'with' must be an object"))?;
    let (keys, module_type) = (attributes.enumerable_own_keys(cx)?, cx.local(Value::UNDEFINED)?);
    let (type_key, mut refused) = (JsString::atom(cx, b"type")?, None);
    for index in 0..keys.len(cx) {
        let cx = &mut cx.turn()?;
        let key = keys.key(cx, index);
        match attributes.get(cx, key)?.as_string() {
            Some(value) if key.as_string() == Some(type_key) => module_type.set(cx, value),
            _ => refused = refused.or(Some(index)),
        }
    }
    match refused.map(|index| keys.key(cx, index)) {
        Some(key) => {
            Err(type_error!(cx, "the import attribute '{}' is unknown or not a string", key.show(cx)))
        }
        None => Ok(module_type.get(cx)),
    }
}

fn load_and_run<'s>(cx: &mut Scope<'s>, job: Value<'s>, promise: Value<'s>) -> Result<Value<'s>> {
    let capture = |index| cx.root(NativeFunction::capture_of(cx, job, &LOAD, index)?).as_string();
    let [referrer, specifier, type_name] = [0, 1, 2].map(capture);
    let (referrer, specifier) = referrer.zip(specifier).expect("the job has its names");
    let outcome = attempt(cx, |cx| {
        let module_type = type_name.map_or(Ok(ModuleType::JavaScript), |name| ModuleType::named(cx, name))?;
        let module = match load::load(cx, referrer, specifier, module_type)? {
            Ok(module) => module,
            Err(awaited) => {
                return awaited.then_call(cx, &LOAD_AGAIN, &[job, promise]).map(drop);
            }
        };
        let state = List::from_slice(cx, &[module.into(), promise])?.into();
        let evaluated =
            module.run(cx, Pausing::Allowed).map_err(|throw| cx.continue_with(throw, state, give_namespace));
        give_namespace(cx, state, evaluated.map(Value::from)).map(drop)
    })?;
    outcome.map_or_else(|exception| reject(cx, promise, exception), |()| Ok(Value::UNDEFINED))
}

/// `state` lists the module, and the promise that gets its namespace once it has been `evaluated`.
fn give_namespace<'s>(
    cx: &mut Scope<'s>,
    state: Value<'s>,
    evaluated: Result<Value<'s>>,
) -> Result<Value<'s>> {
    let state: List = state.as_cell(cx).expect("it is a list");
    let (module, promise) = (state.get(cx, 0), state.get(cx, 1));
    let evaluated = match attempt(cx, |_| evaluated)? {
        Ok(evaluated) => Promise::of(cx, evaluated).expect("an evaluation gives a promise"),
        Err(exception) => return reject(cx, promise, exception),
    };
    let give = NativeFunction::closure(cx, Intrinsic::ModuleJobs, &GIVE_NAMESPACE, &[module])?;
    perform_then(cx, evaluated, give.into(), Value::UNDEFINED, Capability::from_value(cx, promise))?;
    Ok(Value::UNDEFINED)
}

fn reject(cx: &mut Scope<'_>, promise: Value<'_>, exception: Value<'_>) -> Result<Value<'static>> {
    Promise::of(cx, promise).expect("the job is given its promise").complete(cx, Err(exception))?;
    Ok(Value::UNDEFINED)
}
