//! The native parts of `callbacks.js`.

use ferrite_js_vm::library::StaticValue;
use ferrite_js_vm::{Call, Result, Scope, Value};

use super::sort;
use super::view::{self, View};
use crate::library_scope::library_unit;

pub const SCRIPT: StaticValue = library_unit!("typed_array/callbacks.js");

/// `typedLength(array)` is ValidateTypedArray, and then TypedArrayLength.
pub fn length<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    Ok(View::of(cx, call.arg(0))?.len.into())
}

/// `typedSpeciesCreate(array, length)`.
pub fn species_create<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let exemplar = view::require(cx, call.arg(0))?;
    View::species_of(cx, exemplar, &[call.arg(1)]).map(Value::from)
}

/// `typedCopy(array)` is a new array of the same type, with the same elements.
pub fn copy<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    View::of(cx, call.arg(0))?.duplicate(cx).map(Value::from)
}

/// `typedSortNumerically(array)` gives the array.
pub fn sort_numerically<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let view = View::of(cx, call.arg(0))?;
    sort::sort_numerically(cx, view).map(|()| view.into())
}
