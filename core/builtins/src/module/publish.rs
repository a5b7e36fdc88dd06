//! Shows a module's variables and imports in the global scope, for the later inputs of a REPL.
//!
//! Each becomes an accessor of the global object that forwards to the module's own binding. So functions
//! of the module and later inputs see one variable, and a later input can declare the name again.

use ferrite_js_vm::library::NativeSpec;
use ferrite_js_vm::{
    Attributes, Binding, Call, Intrinsic, NativeFunction, Object, Property, PropertyKey, Result, Scope,
    Value, reference_error, type_error,
};

use super::{Module, Slot};

/// The captures of both are the module's bindings and a name.
pub(super) static GET: NativeSpec = NativeSpec::new("", 0, |cx, call| {
    let (binding, _) = initialized_binding(cx, call)?;
    Ok(cx.root(binding.value(cx)))
});
pub(super) static SET: NativeSpec = NativeSpec::new("", 1, |cx, call| {
    let (binding, attributes) = initialized_binding(cx, call)?;
    if !attributes.contains(Attributes::WRITABLE) {
        return Err(type_error!(cx, "cannot assign to the constant '{}'", call.capture(cx, 1).show_bare(cx)));
    }
    binding.set(cx, call.arg(0));
    Ok(Value::UNDEFINED)
});

fn initialized_binding<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<(Binding<'s>, Attributes)> {
    let bindings = call.capture(cx, 0).as_object().expect("`publish` captures the bindings");
    let key = call.capture(cx, 1).to_property_key(cx)?;
    let found = bindings.own_binding(cx, key)?.filter(|(binding, _)| !binding.value(cx).is_empty());
    found.ok_or_else(|| reference_error!(cx, "cannot use '{}' before it is initialized", key.show(cx)))
}

impl Module<'_> {
    /// Makes its names global, in place of any globals that have them. The module must be linked.
    pub fn publish(self, cx: &mut Scope<'_>) -> Result<()> {
        let Some(bindings) = self.get(cx, Slot::Bindings).as_object() else { return Ok(()) };
        let keys = bindings.own_keys(cx)?;
        for index in 0..keys.len(cx) {
            let cx = &mut cx.turn()?;
            let key = keys.key(cx, index);
            if !key.as_string().and_then(|name| name.try_chars(cx)).is_some_and(|name| name.is("*default*")) {
                publish_name(cx, bindings, key)?;
            }
        }
        Ok(())
    }
}

fn publish_name(cx: &mut Scope<'_>, bindings: Object<'_>, key: PropertyKey<'_>) -> Result<()> {
    let (global, lexicals) = (cx.intrinsic(Intrinsic::Global)?, cx.intrinsic(Intrinsic::GlobalLexicals)?);
    if global.get_own_property(cx, key)?.is_some_and(|it| !it.is_configurable() && !it.is_writable()) {
        return Err(type_error!(cx, "cannot declare the global '{}'", key.show(cx)));
    }
    let captures = [bindings.into(), key.to_raw_value()];
    let get = NativeFunction::closure(cx, Intrinsic::ModuleJobs, &GET, &captures)?;
    let set = NativeFunction::closure(cx, Intrinsic::ModuleJobs, &SET, &captures)?;
    let accessor =
        Property::accessor(get.into(), set.into(), Attributes::CONFIGURABLE | Attributes::ENUMERABLE);
    // An accessor retires the binding that it replaces, so code that has used the name looks it up again.
    if lexicals.has_own_property(cx, key)? {
        lexicals.put_own(cx, key, accessor)?;
        lexicals.delete(cx, key)?;
    }
    global.put_own(cx, key, accessor)
}
