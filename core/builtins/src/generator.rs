//! `%GeneratorPrototype%`. The interpreter resumes a suspended generator by itself, so these natives
//! see only the other states.

use ferrite_js_bytecode::ResumeMode;
use ferrite_js_vm::library::{Conduct, ObjectSpec, intrinsic, method, to_string_tag};
use ferrite_js_vm::{
    Call, Class, Coroutine, CoroutineState, Intrinsic, Object, Result, Scope, Value, type_error,
};

pub(crate) static PROTOTYPE: ObjectSpec = ObjectSpec::plain(&[
    intrinsic("constructor", Intrinsic::GeneratorFunctionPrototype).read_only(),
    method("next", 1, resume).variant(ResumeMode::Next as u8).conduct(Conduct::GeneratorNext),
    method("return", 1, resume).variant(ResumeMode::Return as u8).conduct(Conduct::GeneratorReturn),
    method("throw", 1, resume).variant(ResumeMode::Throw as u8).conduct(Conduct::GeneratorThrow),
    to_string_tag("Generator"),
])
.inherits(Some(Intrinsic::IteratorPrototype));

fn resume<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let generator = Coroutine::of(cx, call.this()).filter(|this| this.object().is(cx, Class::Generator));
    let generator =
        generator.ok_or_else(|| type_error!(cx, "{} is not a generator", call.this().show(cx)))?;
    let mode = ResumeMode::of(call.variant(cx).into());
    match (generator.state(cx), mode) {
        (CoroutineState::Running | CoroutineState::Awaiting, _) => {
            return Err(type_error!(cx, "the generator is already running"));
        }
        (CoroutineState::SuspendedYield, _) | (CoroutineState::SuspendedStart, ResumeMode::Next) => {
            return generator.resume(cx, mode, call.arg(0));
        }
        _ => generator.complete(cx),
    }
    match mode {
        ResumeMode::Next => Object::iterator_result(cx, Value::UNDEFINED, true).map(Value::from),
        ResumeMode::Return => Object::iterator_result(cx, call.arg(0), true).map(Value::from),
        ResumeMode::Throw => Err(cx.throw(call.arg(0))),
    }
}
