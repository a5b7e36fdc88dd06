//! The iterator that `matchAll` returns.

use ferrite_js_regexp::Flags;
use ferrite_js_vm::library::{ObjectSpec, method, to_string_tag};
use ferrite_js_vm::{Call, Class, FlatString, Intrinsic, Object, Result, Scope, Value};

use super::instance::Wanted;
use super::protocol::{exec, step_past_empty_match};
use crate::string::wrong_this;

ferrite_js_vm::slots! {
    /// Undefined once the iteration is done.
    REGEXP,
    INPUT,
    FLAGS,
}

pub static ITERATOR_PROTOTYPE: ObjectSpec =
    ObjectSpec::plain(&[method("next", 0, next), to_string_tag("RegExp String Iterator")])
        .inherits(Some(Intrinsic::IteratorPrototype));

/// CreateRegExpStringIterator.
pub(super) fn new<'s>(
    cx: &mut Scope<'s>,
    regexp: Object<'_>,
    input: FlatString<'_>,
    flags: Flags,
) -> Result<Value<'s>> {
    let slots = [regexp.into(), input.into(), Value::int(flags.bits().into())];
    Object::of_intrinsic(cx, Class::RegExpStringIterator, Intrinsic::RegExpStringIteratorPrototype, &slots)
        .map(Value::from)
}

fn next<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let iterator = call.this().as_instance(cx, Class::RegExpStringIterator);
    let iterator = iterator.ok_or_else(|| wrong_this(cx, call, "a RegExp string iterator"))?;
    let result = next_match(cx, iterator)?;
    Object::iterator_result(cx, result.map_or(Value::UNDEFINED, Value::from), result.is_none())
        .map(Value::from)
}

fn next_match<'s>(cx: &mut Scope<'s>, iterator: Object<'_>) -> Result<Option<Object<'s>>> {
    let Some(regexp) = iterator.internal(cx, REGEXP).as_object() else { return Ok(None) };
    let input = iterator.internal(cx, INPUT).to_flat_string(cx)?;
    let flags = Flags::from_bits_retain(iterator.peek_internal(cx, FLAGS).payload() as u8);
    let result = exec(cx, regexp, input, Wanted::Array)?.as_object();
    match result.filter(|_| flags.contains(Flags::GLOBAL)) {
        Some(result) => step_past_empty_match(cx, regexp, result, input, flags).map(|_| ())?,
        None => iterator.set_internal(cx, REGEXP, Value::UNDEFINED),
    }
    Ok(result)
}
