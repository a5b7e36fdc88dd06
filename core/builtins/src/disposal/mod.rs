//! Resource management: how a resource's dispose method is found.

#[cfg(feature = "extras")]
pub mod stack;

use ferrite_js_vm::library::{NativeSpec, ObjectSpec};
use ferrite_js_vm::{Intrinsic, NativeFunction, Result, Scope, Value, WellKnown, type_error};

use crate::library_scope::call_library;

pub static CLOSURES: ObjectSpec = ObjectSpec::plain(&[]).closures(&[&CALL_SYNC_METHOD]);

/// Stands in for a missing `Symbol.asyncDispose`; it has captured the `Symbol.dispose` method.
static CALL_SYNC_METHOD: NativeSpec = NativeSpec::new("", 0, |cx, call| {
    let method = call.capture(cx, 0);
    call_library(cx, "callIgnoringResult", &[method, call.this()])
});

/// GetDisposeMethod, which throws if `value` has none.
pub(crate) fn dispose_method<'s>(cx: &mut Scope<'s>, value: Value<'_>, is_async: bool) -> Result<Value<'s>> {
    if value.is_object() {
        if is_async && let Some(method) = value.get_method(cx, WellKnown::AsyncDispose)? {
            return Ok(method);
        }
        match value.get_method(cx, WellKnown::Dispose)? {
            Some(method) if is_async => {
                let owner = Intrinsic::DisposalJobs;
                return NativeFunction::closure(cx, owner, &CALL_SYNC_METHOD, &[method]).map(Value::from);
            }
            Some(method) => return Ok(method),
            None => {}
        }
    }
    Err(type_error!(cx, "{} is not disposable", value.show(cx)))
}
