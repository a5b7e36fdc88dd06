//! `$262`, through which test262 reaches what scripts otherwise cannot.

use ferrite_js_bytecode::Goal;
use ferrite_js_vm::library::{ObjectSpec, getter, intrinsic, method};
use ferrite_js_vm::{Attributes, Call, Class, Intrinsic, Object, Property, Realm, Result, Scope, Value};

pub(crate) static TEST262: ObjectSpec = ObjectSpec::plain(&[
    method("createRealm", 0, create_realm),
    #[cfg(feature = "typed-arrays")]
    method("detachArrayBuffer", 1, |cx, call| {
        crate::array_buffer::detach(cx, call.arg(0)).map(|()| Value::NULL)
    }),
    method("evalScript", 1, eval_script),
    method("gc", 0, collect_garbage),
    intrinsic("global", Intrinsic::Global),
    getter("IsHTMLDDA", document_all),
]);

/// Defines `$262` in `realm`, and gives it.
pub fn install_test262<'s>(cx: &mut Scope<'s>, realm: Realm<'_>) -> Result<Object<'s>> {
    let (global, hooks) = (realm.intrinsic(cx, Intrinsic::Global)?, realm.intrinsic(cx, Intrinsic::Test262)?);
    if cfg!(feature = "atomics") && cx.host.test262_agent().is_some() {
        let agent = realm.intrinsic(cx, Intrinsic::Test262Agent)?;
        hooks.put_own(cx, "agent", Property::data(agent, Attributes::HIDDEN))?;
    }
    global.put_own(cx, "$262", Property::data(hooks, Attributes::HIDDEN))?;
    Ok(hooks)
}

/// It is made only when a test asks, since it turns off fast paths that the other tests should take.
fn document_all<'s>(cx: &mut Scope<'s>, _call: Call<'s>) -> Result<Value<'s>> {
    cx.note_html_dda();
    let object = Object::of_intrinsic(cx, Class::HtmlDda, Intrinsic::FunctionPrototype, &[])?;
    let hooks = cx.intrinsic(Intrinsic::Test262)?;
    hooks.put_own(cx, "IsHTMLDDA", Property::data(object, Attributes::HIDDEN))?;
    Ok(object.into())
}

fn create_realm<'s>(cx: &mut Scope<'s>, _call: Call<'s>) -> Result<Value<'s>> {
    let realm = Realm::new(cx)?;
    install_test262(cx, realm).map(Value::from)
}

fn eval_script<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let source = call.arg(0).to_string(cx)?;
    cx.evaluate(source, Goal::Script { strict: false })
}

fn collect_garbage<'s>(cx: &mut Scope<'s>, _call: Call<'s>) -> Result<Value<'s>> {
    cx.collect_garbage();
    Ok(Value::UNDEFINED)
}
