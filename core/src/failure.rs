//! Errors as they cross between the engine and the host, in both directions.

use alloc::boxed::Box;

use ferrite_js_vm::global_heap::{self, Exhausted};
use ferrite_js_vm::{
    Attributes, ErrorKind, JsString, Property, Root, Scope, Termination, Throw, Value, names,
};

use crate::report::describe;
use crate::state::State;
use crate::{Error, Exception};

pub(crate) enum Failure {
    /// The engine holds the details.
    Pending(Throw),
    Described(Error),
}

pub(crate) type Fallible<T> = Result<T, Failure>;

impl From<Throw> for Failure {
    fn from(throw: Throw) -> Self {
        Self::Pending(throw)
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Described(error)
    }
}

impl From<Exhausted> for Failure {
    fn from(exhausted: Exhausted) -> Self {
        Self::Described(exhausted.into())
    }
}

impl Failure {
    #[cold]
    pub fn thrown(cx: &mut Scope<'_>, variant: fn(Box<Exception>) -> Error, thrown: Value<'_>) -> Self {
        describe(cx, thrown).map_or_else(Self::Pending, |exception| variant(exception).into())
    }
}

/// Takes a failure out of the engine.
#[cold]
pub(crate) fn explain(cx: &mut Scope<'_>, failure: Failure) -> Error {
    let described = match failure {
        Failure::Described(error) => return error,
        Failure::Pending(throw) => cx.catch(throw).and_then(|thrown| describe(cx, thrown)),
    };
    // Describing can throw too, when the stack is short.
    let exception = described.ok().or_else(|| {
        cx.set_root_value(Root::Exception, Value::UNDEFINED);
        global_heap::boxed(Exception::default()).ok()
    });
    State::ending(cx).unwrap_or_else(|| exception.map_or(Error::OutOfMemory, Error::Exception))
}

/// Puts a failure into the engine.
#[cold]
pub(crate) fn raise(cx: &mut Scope<'_>, failure: Failure) -> Throw {
    let error = match (failure, cx.termination()) {
        (Failure::Pending(throw), _) => return throw,
        (_, Some(limit)) => return cx.terminate(limit),
        (Failure::Described(error), None) => error,
    };
    let thrown = match error {
        Error::OutOfMemory => return cx.terminate(Termination::OutOfMemory),
        Error::Interrupted => return cx.terminate(Termination::Interrupted),
        Error::OutOfFuel => return cx.terminate(Termination::OutOfFuel),
        Error::Panic(message) => {
            State::of(cx).panic.set(Some(message));
            return cx.terminate(Termination::Interrupted);
        }
        Error::Syntax(exception) | Error::Exception(exception) | Error::UnhandledRejection(exception) => {
            match exception.value.as_ref().map(|value| value.open(cx)) {
                Some(Ok(value)) => Ok(value),
                Some(Err(foreign)) if exception.message.is_empty() => return raise(cx, foreign.into()),
                // Another engine's error is described anew.
                _ => new_error(cx, &exception.name, &exception.message),
            }
        }
        Error::Conversion(message) => new_error(cx, "TypeError", &message),
        _ => {
            let name = if error == Error::ForeignValue { "TypeError" } else { "Error" };
            let message = cx.or_out_of_memory(global_heap::format(format_args!("{error}"), usize::MAX));
            message.and_then(|message| new_error(cx, name, &message))
        }
    };
    thrown.map_or_else(|throw| throw, |thrown| cx.throw(thrown))
}

fn new_error<'s>(cx: &mut Scope<'s>, name: &str, message: &str) -> ferrite_js_vm::Result<Value<'s>> {
    let kind = match name {
        "EvalError" => ErrorKind::Eval,
        "RangeError" => ErrorKind::Range,
        "ReferenceError" => ErrorKind::Reference,
        "SyntaxError" => ErrorKind::Syntax,
        "TypeError" => ErrorKind::Type,
        "URIError" => ErrorKind::Uri,
        _ => ErrorKind::Error,
    };
    let message = JsString::new(cx, message)?;
    let error = cx.new_error(kind, message)?;
    if kind == ErrorKind::Error && !matches!(name, "" | "Error") {
        let name = cx.string(name)?;
        error.put_own(cx, names::NAME, Property::data(name, Attributes::HIDDEN))?;
    }
    Ok(error.into())
}
