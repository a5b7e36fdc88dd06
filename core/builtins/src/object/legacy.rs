//! Annex B's methods that define and look up accessors.

use ferrite_js_vm::{Call, Descriptor, Result, Scope, Value};

use super::prototype_of;

/// The variants of the functions that define and look up accessors.
pub const GETTER: u8 = 0;
pub const SETTER: u8 = 1;

pub fn define_accessor<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let object = call.this().to_object(cx)?;
    let function = Some(call.arg(1).require_callable(cx)?.into());
    let (get, set) = if call.variant(cx) == GETTER { (function, None) } else { (None, function) };
    let descriptor =
        Descriptor { get, set, enumerable: Some(true), configurable: Some(true), ..Descriptor::default() };
    let key = call.arg(0).to_property_key(cx)?;
    object.define(cx, key, &descriptor)?;
    Ok(Value::UNDEFINED)
}

pub fn look_up_accessor<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let (start, key) = (call.this().to_object(cx)?, call.arg(0).to_property_key(cx)?);
    let (holder, exit) = (cx.local(start)?, cx.exit()?);
    loop {
        let cx = &mut cx.turn()?;
        let Some(object) = holder.get(cx).as_object() else { return Ok(Value::UNDEFINED) };
        if let Some(property) = object.get_own_property(cx, key)? {
            let Descriptor { get, set, .. } = property.into();
            let function = if call.variant(cx) == GETTER { get } else { set };
            return Ok(exit.keep(cx, function.unwrap_or(Value::UNDEFINED)));
        }
        let prototype = prototype_of(cx, object.into())?;
        holder.set(cx, prototype);
    }
}
