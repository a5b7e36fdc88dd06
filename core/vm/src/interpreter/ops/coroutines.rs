//! Starting, suspending and finishing generators and async functions.

use ferrite_js_bytecode::{FunctionFlags, Reg};

use super::execute;
use crate::interpreter::{Flow, Site};
use crate::{Class, Coroutine, CoroutineState, Intrinsic, Object, Scope, Value};

fn coroutine_in<'s>(cx: &Scope<'s>, at: Site<'s>, reg: Reg) -> Option<Coroutine<'s>> {
    Coroutine::of(cx, at.get(reg))
}

execute! { StartGenerator,
    slow |op, cx, at| {
        let (class, default) = match at.code().info(cx).flags(cx).contains(FunctionFlags::ASYNC) {
            true => (Class::AsyncGenerator, Intrinsic::AsyncGeneratorPrototype),
            false => (Class::Generator, Intrinsic::GeneratorPrototype),
        };
        let prototype = at.object(Reg::CALLEE).prototype_for_instances(cx, default)?;
        let generator = Coroutine::new(cx, class, Some(prototype), at.code())?;
        at.set(op.coroutine, generator.object())?;
        generator.suspend(cx, at.0.frame(), cx.running.pc.get(), CoroutineState::SuspendedStart);
        Ok(Flow::Return(generator.object().into()))
    },
}

execute! { Yield,
    slow |op, cx, at| {
        let generator = coroutine_in(cx, at, op.coroutine).expect("a generator is running");
        let needs_wrapping = !op.is_result && generator.object().is(cx, Class::Generator);
        let result = if needs_wrapping { Object::iterator_result(cx, at.get(op.src), false)?.into() } else { at.get(op.src) };
        generator.suspend(cx, at.0.frame(), cx.running.pc.get(), CoroutineState::SuspendedYield);
        Ok(Flow::Return(result))
    },
}

execute! { Await,
    slow |op, cx, at| {
        let coroutine = match coroutine_in(cx, at, op.coroutine) {
            Some(coroutine) => coroutine,
            None => {
                let (activation, promise) = (Coroutine::new(cx, Class::AsyncActivation, None, at.code())?, cx.library.new_promise(cx)?);
                activation.object().set_internal(cx, Coroutine::PROMISE, promise);
                at.set(op.coroutine, activation.object())?;
                activation
            }
        };
        cx.library.await_value(cx, coroutine, at.get(op.src))?;
        coroutine.suspend(cx, at.0.frame(), cx.running.pc.get(), CoroutineState::Awaiting);
        let is_function = coroutine.object().is(cx, Class::AsyncActivation);
        Ok(Flow::Return(if is_function { coroutine.object().internal(cx, Coroutine::PROMISE) } else { Value::UNDEFINED }))
    },
}

execute! { FinishCoroutine,
    slow |op, cx, at| {
        let (coroutine, result) = (coroutine_in(cx, at, op.coroutine), at.get(op.src));
        coroutine.inspect(|coroutine| coroutine.complete(cx));
        match coroutine.map_or(Class::AsyncActivation, |coroutine| coroutine.object().class(cx)) {
            Class::AsyncActivation => {
                let existing = coroutine.and_then(|coroutine| coroutine.object().internal(cx, Coroutine::PROMISE).as_object());
                let promise = existing.map_or_else(|| cx.library.new_promise(cx), Ok)?;
                cx.library.settle_promise(cx, promise, result, op.threw)?;
                Ok(Flow::Return(promise.into()))
            }
            _ if op.threw => Err(cx.throw(result)),
            Class::Generator => Ok(Flow::Return(Object::iterator_result(cx, result, true)?.into())),
            _ => Ok(Flow::Return(result)),
        }
    },
}
