//! What all iterators share.

#[cfg(feature = "extras")]
pub mod helpers;

use ferrite_js_vm::library::ObjectSpec;
use ferrite_js_vm::{Object, Result, Scope, Value};

#[cfg(feature = "extras")]
pub static PROTOTYPE: ObjectSpec = helpers::PROTOTYPE;

#[cfg(not(feature = "extras"))]
pub static PROTOTYPE: ObjectSpec = {
    use ferrite_js_vm::{WellKnown, library::method};
    ObjectSpec::plain(&[method("", 0, |_, call| Ok(call.this())).keyed(WellKnown::Iterator)])
};

/// What `next` gives for a value, or for none.
pub fn result<'s>(cx: &mut Scope<'s>, value: Option<Value<'_>>) -> Result<Value<'s>> {
    Object::iterator_result(cx, value.unwrap_or(Value::UNDEFINED), value.is_none()).map(Value::from)
}
