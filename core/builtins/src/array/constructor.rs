//! The `Array` constructor and its own functions.

use ferrite_js_vm::{Call, Class, Intrinsic, IteratorRecord, Object, Result, Scope, Value, range_error};

use super::elements::{self, Holes};

pub fn array<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let array = match call.new_target().filter(|&new_target| new_target != call.callee()) {
        Some(subclass) => {
            Object::from_constructor(cx, subclass, Class::Array, Intrinsic::ArrayPrototype, &[])?
        }
        None => match *call.args() {
            [len] if let Some(len @ 0..) = len.as_int() => {
                return elements::create(cx, len as u64).map(Value::from);
            }
            _ => Object::new_array(cx, 0)?,
        },
    };
    match (call.args().len(), call.arg(0).as_number()) {
        (1, Some(len)) if f64::from(len as u32) == len => _ = array.set_array_length(cx, len as u32)?,
        (1, Some(_)) => return Err(range_error!(cx, "invalid array length {}", call.arg(0).show(cx))),
        _ => array.splice_dense(cx, 0..0, call.args())?,
    }
    Ok(array.into())
}

pub fn is_array<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    call.arg(0).is_array(cx).map(Value::from)
}

pub fn of<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let len = call.args().len() as u64;
    let Some(constructor) = other_constructor(cx, call.this()) else {
        return Object::array_from(cx, call.args()).map(Value::from);
    };
    let result = constructor.construct(cx, &[len.into()], constructor)?;
    for (&item, index) in call.args().iter().zip(0..) {
        elements::define(&mut cx.turn()?, result, index, item)?;
    }
    elements::set_length(cx, result, len)?;
    Ok(result.into())
}

/// `value` if it is a constructor, and not this realm's `Array`.
fn other_constructor<'a>(cx: &Scope<'_>, value: Value<'a>) -> Option<Object<'a>> {
    let array = cx.current_realm().existing(cx, Intrinsic::Array);
    value.as_constructor(cx).filter(|&constructor| Some(constructor) != array)
}

/// `constructArray(constructor, length)` makes what the caller then fills in order. The length is optional.
pub fn construct_for_from<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    if let Some(constructor) = other_constructor(cx, call.arg(0)) {
        return constructor.construct(cx, call.args_from(1), constructor).map(Value::from);
    }
    let len = call.arg(1).to_length(cx)?;
    elements::create_to_fill(cx, len).map(Value::from)
}

/// `copyOfPlainArray(constructor, items)` is `Array.from` where no script could run, or else undefined.
pub fn copy_of_plain_array<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let is_unobserved = !ferrite_js_vm::IS_COMPACT
        && other_constructor(cx, call.arg(0)).is_none()
        && cx.current_realm().iterates_by_index(cx, call.arg(1));
    let Some(items) = elements::as_plain_array(cx, call.arg(1)).filter(|_| is_unobserved) else {
        return Ok(Value::UNDEFINED);
    };
    let len = items.dense_len(cx);
    let copy = Object::new_array(cx, len)?;
    elements::copy(cx, copy, 0, items, 0..len.into(), Holes::ReadThrough)?;
    Ok(copy.into())
}

/// `listOfCollection(constructor, items, method)` is the rest of `Array.from` for a string, or for a map, a set or an
/// iterator of one. Otherwise it is undefined.
pub fn list_of_collection<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    use Class::{Map, MapIterator, Set, SetIterator};
    let class = call.arg(1).as_object().map(|items| items.class(cx));
    let is_collection = !ferrite_js_vm::IS_COMPACT
        && (matches!(class, Some(Map | Set | MapIterator | SetIterator))
            || call.arg(1).as_string().is_some());
    if !is_collection || other_constructor(cx, call.arg(0)).is_some() {
        return Ok(Value::UNDEFINED);
    }
    let list = Object::new_array(cx, 0)?;
    IteratorRecord::from_method(cx, call.arg(1), call.arg(2))?.append_to(cx, list)?;
    Ok(list.into())
}
