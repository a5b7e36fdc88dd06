//! The iterator over a string's code points.

use ferrite_js_vm::internal_slots::string_iterator::{self, NEXT_INDEX, STRING};
use ferrite_js_vm::library::{Conduct, ObjectSpec, method, to_string_tag};
use ferrite_js_vm::{Call, Class, Intrinsic, Object, Result, Scope, Value};

use super::units::utf16_len;
use super::{this_string, wrong_this};

pub static ITERATOR_PROTOTYPE: ObjectSpec = ObjectSpec::plain(&[
    method("next", 0, next).conduct(Conduct::IteratorNext),
    to_string_tag("String Iterator"),
])
.inherits(Some(Intrinsic::IteratorPrototype));

pub(super) fn new<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let slots = string_iterator::slots(this_string(cx, call)?.into(), Value::int(0));
    Object::of_intrinsic(cx, Class::StringIterator, Intrinsic::StringIteratorPrototype, &slots)
        .map(Value::from)
}

fn next<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let iterator = call.this().as_instance(cx, Class::StringIterator);
    let iterator = iterator.ok_or_else(|| wrong_this(cx, call, "a string iterator"))?;
    let code_point = step(cx, iterator)?;
    crate::iterator::result(cx, code_point)
}

pub fn step<'s>(cx: &mut Scope<'s>, iterator: Object<'_>) -> Result<Option<Value<'s>>> {
    let string = iterator.internal(cx, STRING).to_flat_string(cx)?;
    let start = iterator.peek_internal(cx, NEXT_INDEX).payload();
    if start == string.len(cx) {
        return Ok(None);
    }
    let code_point = string.chars(cx).code_point_at(start as usize);
    let end = start + utf16_len(code_point);
    iterator.set_internal(cx, NEXT_INDEX, end);
    Ok(Some(match u16::try_from(code_point) {
        Ok(unit) => ferrite_js_vm::JsString::from_unit(cx, unit)?.into(),
        Err(_) => string.substring(cx, start..end)?.into(),
    }))
}
