//! Array iterators, which also serve typed arrays and any other array-like object.

pub use ferrite_js_vm::IterationKind as Kind;
use ferrite_js_vm::internal_slots::array_iterator::{self, ITERATED, KIND, NEXT_INDEX};
use ferrite_js_vm::library::{Conduct, NativeSpec, ObjectSpec, intrinsic, to_string_tag};
use ferrite_js_vm::{Call, Class, Intrinsic, Object, Result, Scope, TypedArray, Value, type_error};

use super::elements;

pub static PROTOTYPE: ObjectSpec =
    ObjectSpec::plain(&[intrinsic("next", Intrinsic::ArrayIteratorNext), to_string_tag("Array Iterator")])
        .inherits(Some(Intrinsic::IteratorPrototype));

pub static NEXT: ObjectSpec =
    ObjectSpec::function(NativeSpec::new("next", 0, next).conduct(Conduct::IteratorNext), &[]);

/// CreateArrayIterator.
pub fn create<'s>(cx: &mut Scope<'s>, iterated: Object<'_>, kind: Kind) -> Result<Object<'s>> {
    let slots = array_iterator::slots(iterated.into(), Value::int(0), kind.into());
    Object::of_intrinsic(cx, Class::ArrayIterator, Intrinsic::ArrayIteratorPrototype, &slots)
}

pub(super) fn over_this<'s>(cx: &mut Scope<'s>, call: Call<'s>, kind: Kind) -> Result<Value<'s>> {
    let iterated = call.this().to_object(cx)?;
    create(cx, iterated, kind).map(Value::from)
}

fn next<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let Some(iterator) = call.this().as_instance(cx, Class::ArrayIterator) else {
        return Err(type_error!(cx, "{} is not an array iterator", call.this().show(cx)));
    };
    let value = step(cx, iterator)?;
    crate::iterator::result(cx, value)
}

pub fn step<'s>(cx: &mut Scope<'s>, iterator: Object<'_>) -> Result<Option<Value<'s>>> {
    let Some(iterated) = iterator.internal(cx, ITERATED).as_object() else { return Ok(None) };
    let index = iterator.peek_internal(cx, NEXT_INDEX).as_number().unwrap_or(0.0) as u64;
    let len = match TypedArray::of(cx, iterated).map(|array| array.len(cx)) {
        Some(Some(len)) => len.into(),
        Some(None) => return Err(type_error!(cx, "the typed array is detached or out of bounds")),
        None => iterated.length_of_array_like(cx)?,
    };
    if index >= len {
        iterator.set_internal(cx, ITERATED, Value::UNDEFINED);
        return Ok(None);
    }
    iterator.set_internal(cx, NEXT_INDEX, index + 1);
    let kind = iterator.peek_internal(cx, KIND).payload();
    if kind == Kind::Keys as u32 {
        return Ok(Some(index.into()));
    }
    let value = elements::get(cx, iterated, index)?;
    if kind == Kind::Values as u32 {
        return Ok(Some(value));
    }
    Ok(Some(Object::array_from(cx, &[index.into(), value])?.into()))
}
