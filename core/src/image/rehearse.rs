//! Runs an image's sources, for the first time or again, so that both reach the same state. What the
//! module loader says the first time is written down, and is repeated in its place.

use alloc::boxed::Box;
use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use ferrite_js_vm::{
    self as vm, Call, HostFunction, HostSignature, HostTarget, JsString, NativeFunction, Object, Readings,
    Recording, Root, Scope, StackTrace,
};

use super::format::Exchange;
use crate::failure::raise;
use crate::report::describe_trace;
use crate::state::State;
use crate::{Context, Engine, Error, Exception, Function, Rest, Result, Source, Type, Value};

const SUCCESS: &str = "ok";
const FAILURE: &str = "error";

/// Stands in for one of the loader's functions.
struct Relay {
    name: &'static str,
    /// The real loader, the first time.
    loader: Option<Value>,
}

impl Relay {
    /// Asks the real loader, which is allowed its effects.
    fn ask(&self, cx: &mut Context, loader: &Value, args: &[Value]) -> Result<Vec<String>> {
        let function: Function = loader.get(cx, self.name)?;
        cx.vm().set_rehearsing(false);
        let answer = function.call::<Value>(cx, Rest(args.to_vec()));
        cx.vm().set_rehearsing(true);
        let (answer, mut texts) = (answer?, Vec::new());
        if self.name == "describe" {
            for key in args[1].keys(cx)? {
                let value = args[1].get(cx, &*key)?;
                texts.extend([key, value]);
            }
        } else if answer.type_of() == Type::String {
            texts.push(answer.to(cx)?);
        } else if let Ok(text_and_format) = answer.to::<Vec<String>>(cx) {
            texts = text_and_format;
        } else {
            return Err(Error::new("an image can have only modules whose text is at hand"));
        }
        Ok(texts)
    }

    fn relay(&self, cx: &mut Context, args: &[Value]) -> Result<Value> {
        let texts = args.iter().filter(|arg| arg.type_of() == Type::String).map(|arg| arg.to(cx));
        let question = [Ok(self.name.into())].into_iter().chain(texts).collect::<Result<Vec<String>>>()?;
        let exchanges = &State::of(cx.vm()).origin.exchanges;
        let known =
            exchanges.borrow().iter().find(|[asked, _]| *asked == question).map(|[_, answer]| answer.clone());
        let answer = match (known, &self.loader) {
            (Some(answer), _) => answer,
            (None, None) => return Err(Error::new("this host loads no modules")),
            (None, Some(loader)) => {
                let answer = match self.ask(cx, loader, args) {
                    Ok(texts) => [Vec::from([SUCCESS.into()]), texts].concat(),
                    Err(error) => match error.exception() {
                        Some(it) => Vec::from([FAILURE.into(), it.name.clone(), it.message.clone()]),
                        None => Vec::from([FAILURE.into(), error.to_string()]),
                    },
                };
                State::of(cx.vm()).origin.exchanges.borrow_mut().push([question, answer.clone()]);
                answer
            }
        };
        match &answer[..] {
            [status, pairs @ ..] if status == SUCCESS && self.name == "describe" => {
                pairs.as_chunks().0.iter().try_for_each(|[key, value]| args[1].set(cx, &**key, value))?;
                Ok(Value::UNDEFINED)
            }
            [status, text] if status == SUCCESS => cx.value(text),
            [status, text, format] if status == SUCCESS => cx.value([text, format]),
            [_, name, message] => Err(Error::named(name, message)),
            other => Err(Error::new(other.last().cloned().unwrap_or_default())),
        }
    }
}

impl HostFunction for Relay {
    fn call<'s>(&self, cx: &mut Scope<'s>, call: Call<'s>) -> vm::Result<vm::Value<'s>> {
        let args = cx.or_out_of_memory(vm::global_heap::collect(
            call.args().iter().map(|&arg| Value::keep(cx, arg)),
        ))?;
        let result = Context::within(cx, |cx| self.relay(cx, &args));
        result.and_then(|value| value.open(cx)).map_err(|error| raise(cx, error.into()))
    }
}

fn install_relays(cx: &mut Scope<'_>, loader: Option<&Value>) -> vm::Result<()> {
    let relays = Object::new(cx, vm::Class::Ordinary, None, &[])?;
    for name in ["resolve", "resolveRequired", "locate", "load", "describe"] {
        let signature = HostSignature { name: JsString::empty(), length: 0, is_constructor: false };
        let relay = Box::new(Relay { name, loader: loader.cloned() });
        let function = NativeFunction::of_host(cx, signature, HostTarget::Owned(relay))?;
        relays.create(cx, name, function)?;
    }
    cx.set_root_value(Root::ModuleLoader, relays.into());
    Ok(())
}

/// The error for the call that ended a rehearsal, if one did.
fn refusal(engine: &mut Engine) -> Result<Option<Error>> {
    engine.enter(|cx| {
        let Some(trace) = StackTrace::from_value(cx, cx.root(cx.root_value(Root::RefusedCall))) else {
            return Ok(None);
        };
        cx.set_root_value(Root::RefusedCall, vm::Value::UNDEFINED);
        let mut exception = Exception { name: "Error".into(), ..Exception::default() };
        describe_trace(cx, trace, &mut exception)?;
        // Of the library's frames, the outermost is the one that the script called.
        let inner = exception.frames.iter().take_while(|frame| frame.place.is_none()).count();
        exception.frames.drain(..inner.saturating_sub(1));
        let name = exception.frames.first().map_or("", |frame| &frame.function);
        exception.message = format!("the host's function '{name}' cannot be called while an image is made");
        Ok(Some(Error::Exception(exception.into())))
    })
}

/// Runs `sources`. With `earlier` exchanges it repeats those; otherwise it asks the engine's loader.
pub(super) fn rehearse(
    engine: &mut Engine,
    recording: &Recording,
    sources: &[Source<'_>],
    earlier: Option<Vec<Exchange>>,
) -> Result<(Readings, Vec<Exchange>)> {
    let loader = Value::keep(&engine.vm, engine.vm.root_value(Root::ModuleLoader))?;
    let asked = Some(&loader).filter(|loader| earlier.is_none() && loader.type_of() == Type::Object);
    engine.enter(|cx| Ok(install_relays(cx, asked)?))?;
    engine.vm.begin_rehearsal(recording.clone(), earlier.is_none());
    State::of(&engine.vm).origin.exchanges.replace(earlier.unwrap_or_default());

    let outcome = sources.iter().try_for_each(|&source| engine.run(source));
    let readings = engine.vm.end_rehearsal();
    engine.vm.set_root_value(Root::ModuleLoader, loader.peek(&engine.vm)?);
    match outcome {
        Ok(()) => Ok((readings, State::of(&engine.vm).origin.exchanges.take())),
        Err(error) => Err(refusal(engine).ok().flatten().unwrap_or(error)),
    }
}
