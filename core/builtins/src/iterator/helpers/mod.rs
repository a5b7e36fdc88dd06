//! `Iterator`, its prototype, and the wrappers that `Iterator.from` makes.

mod consumers;
pub(crate) mod helper;
mod producers;
mod zip;

use ferrite_js_vm::library::{NativeSpec, ObjectSpec, accessor, method, prototype};
use ferrite_js_vm::{
    Call, Class, Intrinsic, IteratorRecord, Object, PropertyKey, Result, Scope, Value, WellKnown, names,
    type_error,
};

use self::consumers::Consumer;
use self::helper::Kind;
pub use self::helper::PROTOTYPE as HELPER_PROTOTYPE;
use super::result;
use crate::object::require_object;

pub static CONSTRUCTOR: ObjectSpec = ObjectSpec::function(
    NativeSpec::constructor("Iterator", 0, iterator),
    &[
        prototype(Intrinsic::IteratorPrototype),
        method("concat", 0, producers::concat),
        method("from", 1, from),
        method("zip", 1, zip::zip),
        method("zipKeyed", 1, zip::zip_keyed),
    ],
);

pub const PROTOTYPE: ObjectSpec = ObjectSpec::plain(&[
    accessor(
        "constructor",
        |cx, _| cx.intrinsic(Intrinsic::Iterator).map(Value::from),
        |cx, call| set_on_instance(cx, call, names::CONSTRUCTOR),
    ),
    method("chunks", 1, |cx, call| producers::with_size(cx, call, Kind::Chunks)),
    method("drop", 1, |cx, call| producers::with_limit(cx, call, Kind::Drop)),
    method("every", 1, |cx, call| consumers::consume(cx, call, Consumer::Every)),
    method("filter", 1, |cx, call| producers::with_callback(cx, call, Kind::Filter)),
    method("find", 1, |cx, call| consumers::consume(cx, call, Consumer::Find)),
    method("flatMap", 1, |cx, call| producers::with_callback(cx, call, Kind::FlatMap)),
    method("forEach", 1, |cx, call| consumers::consume(cx, call, Consumer::ForEach)),
    method("includes", 1, consumers::includes),
    method("map", 1, |cx, call| producers::with_callback(cx, call, Kind::Map)),
    method("reduce", 1, consumers::reduce),
    method("some", 1, |cx, call| consumers::consume(cx, call, Consumer::Some)),
    method("take", 1, |cx, call| producers::with_limit(cx, call, Kind::Take)),
    method("toArray", 0, consumers::to_array),
    method("windows", 1, |cx, call| producers::with_size(cx, call, Kind::Windows)),
    method("", 0, dispose).keyed(WellKnown::Dispose),
    method("", 0, |_, call| Ok(call.this())).keyed(WellKnown::Iterator),
    accessor(
        "",
        |cx, _| cx.string("Iterator"),
        |cx, call| set_on_instance(cx, call, WellKnown::ToStringTag.key()),
    )
    .keyed(WellKnown::ToStringTag),
]);

pub static WRAPPER_PROTOTYPE: ObjectSpec =
    ObjectSpec::plain(&[method("next", 0, wrapper_next), method("return", 0, wrapper_return)])
        .inherits(Some(Intrinsic::IteratorPrototype));

/// The record that `holder` keeps in `slot` and the slot after it, unless it keeps none there.
#[cfg_attr(not(feature = "compact"), inline(always))]
fn stored_record<'s>(cx: &Scope<'s>, holder: Object<'_>, slot: u8) -> Option<IteratorRecord<'s>> {
    Some(IteratorRecord {
        iterator: holder.internal(cx, slot).as_object()?,
        next: holder.internal(cx, slot + 1),
    })
}

/// The first steps of the prototype's methods: checks `this`, closes it if `check_arguments` throws,
/// and only then reads its `next`.
fn begin<'s, T>(
    cx: &mut Scope<'s>,
    call: Call<'s>,
    check_arguments: impl FnOnce(&mut Scope<'s>) -> Result<T>,
) -> Result<(IteratorRecord<'s>, T)> {
    let iterator = require_object(cx, call.this(), "an iterator")?;
    let unopened = IteratorRecord { iterator, next: Value::UNDEFINED };
    let checked = check_arguments(cx).map_err(|throw| unopened.close_after(cx, throw))?;
    Ok((IteratorRecord::direct(cx, iterator)?, checked))
}

/// As `begin`, for a method whose first argument is a function.
fn begin_with_callback<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<(IteratorRecord<'s>, Value<'s>)> {
    begin(cx, call, |cx| call.arg(0).require_callable(cx).map(Value::from))
}

/// IteratorStep: advances without reading the value, and says whether there was one.
fn skip(cx: &mut Scope<'_>, record: IteratorRecord<'_>) -> Result<bool> {
    let result = record.next.call(cx, record.iterator.into(), &[])?;
    Ok(!require_object(cx, result, "an iterator's result")?.get(cx, names::DONE)?.to_boolean(cx))
}

/// GetIteratorFlattenable, for an iterable or an iterator that is an object.
fn flattenable<'s>(cx: &mut Scope<'s>, value: Value<'_>) -> Result<IteratorRecord<'s>> {
    let object = require_object(cx, value, "an iterable")?;
    match value.get_method(cx, WellKnown::Iterator)? {
        Some(method) => IteratorRecord::from_method(cx, value, method),
        None => IteratorRecord::direct(cx, object),
    }
}

fn iterator<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let Some(subclass) = call.new_target().filter(|&new_target| new_target != call.callee()) else {
        return Err(type_error!(cx, "Iterator is abstract: only a subclass can be constructed"));
    };
    Object::from_constructor(cx, subclass, Class::Ordinary, Intrinsic::IteratorPrototype, &[])
        .map(Value::from)
}

fn from<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let source = call.arg(0);
    let record =
        if source.as_string().is_some() { IteratorRecord::get(cx, source) } else { flattenable(cx, source) }?;
    let prototype = cx.intrinsic(Intrinsic::IteratorPrototype)?;
    if record.iterator.inherits_from(cx, prototype)? {
        return Ok(record.iterator.into());
    }
    let slots = [record.iterator.into(), record.next];
    Object::of_intrinsic(cx, Class::IteratorWrapper, Intrinsic::WrapForValidIteratorPrototype, &slots)
        .map(Value::from)
}

fn wrapped_record<'s>(cx: &mut Scope<'s>, this: Value<'_>) -> Result<IteratorRecord<'s>> {
    let record =
        this.as_instance(cx, Class::IteratorWrapper).and_then(|wrapper| stored_record(cx, wrapper, 0));
    record.ok_or_else(|| type_error!(cx, "{} is not a wrapper from Iterator.from", this.show(cx)))
}

fn wrapper_next<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let record = wrapped_record(cx, call.this())?;
    record.next.call(cx, record.iterator.into(), &[])
}

fn wrapper_return<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let iterator = Value::from(wrapped_record(cx, call.this())?.iterator);
    match iterator.get_method(cx, names::RETURN)? {
        Some(method) => method.call(cx, iterator, &[]),
        None => result(cx, None),
    }
}

fn dispose<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    if let Some(method) = call.this().get_method(cx, names::RETURN)? {
        method.call(cx, call.this(), &[])?;
    }
    Ok(Value::UNDEFINED)
}

/// SetterThatIgnoresPrototypeProperties.
fn set_on_instance<'s>(cx: &mut Scope<'s>, call: Call<'s>, key: PropertyKey<'_>) -> Result<Value<'s>> {
    let this = require_object(cx, call.this(), "an iterator")?;
    if this == cx.intrinsic(Intrinsic::IteratorPrototype)? {
        return Err(type_error!(cx, "cannot set '{}' of Iterator.prototype", key.show(cx)));
    }
    if this.has_own_property(cx, key)? {
        this.set(cx, key, call.arg(0))
    } else {
        this.create(cx, key, call.arg(0))
    }?;
    Ok(Value::UNDEFINED)
}
