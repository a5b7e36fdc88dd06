//! `WeakMap`, `WeakSet` and `WeakRef`. A weak reference is a weak table with one key.

use ferrite_js_vm::library::{NativeSpec, ObjectSpec, intrinsic, method, prototype, to_string_tag};
use ferrite_js_vm::{
    Call, Class, Intrinsic, Object, OrderedMap, Result, Root, Scope, SymbolKind, Value, WeakTable, type_error,
};

use super::{SET, class_of, require_new, table_of};

pub static MAP: ObjectSpec = ObjectSpec::function(
    NativeSpec::constructor("WeakMap", 0, construct),
    &[prototype(Intrinsic::WeakMapPrototype)],
);

pub static MAP_PROTOTYPE: ObjectSpec = ObjectSpec::plain(&[
    intrinsic("constructor", Intrinsic::WeakMap),
    method("delete", 1, |cx, call| delete(cx, call, Class::WeakMap)),
    method("get", 1, get).pure(),
    method("set", 2, |cx, call| insert(cx, call, Class::WeakMap, call.arg(1))),
    method("has", 1, |cx, call| has(cx, call, Class::WeakMap)).pure(),
    method("getOrInsert", 2, |cx, call| get_or_insert(cx, call, false)),
    method("getOrInsertComputed", 2, |cx, call| get_or_insert(cx, call, true)),
    to_string_tag("WeakMap"),
]);

pub static SET_CONSTRUCTOR: ObjectSpec = ObjectSpec::function(
    NativeSpec::constructor("WeakSet", 0, construct).variant(SET),
    &[prototype(Intrinsic::WeakSetPrototype)],
);

pub static SET_PROTOTYPE: ObjectSpec = ObjectSpec::plain(&[
    intrinsic("constructor", Intrinsic::WeakSet),
    method("delete", 1, |cx, call| delete(cx, call, Class::WeakSet)),
    method("has", 1, |cx, call| has(cx, call, Class::WeakSet)).pure(),
    method("add", 1, |cx, call| insert(cx, call, Class::WeakSet, Value::UNDEFINED)),
    to_string_tag("WeakSet"),
]);

pub static REF: ObjectSpec = ObjectSpec::function(
    NativeSpec::constructor("WeakRef", 1, construct_ref),
    &[prototype(Intrinsic::WeakRefPrototype)],
);

pub static REF_PROTOTYPE: ObjectSpec = ObjectSpec::plain(&[
    intrinsic("constructor", Intrinsic::WeakRef),
    method("deref", 0, deref),
    to_string_tag("WeakRef"),
]);

/// Throws unless CanBeHeldWeakly.
pub(super) fn require_weak_key<'v>(cx: &mut Scope<'_>, key: Value<'v>) -> Result<Value<'v>> {
    if key.is_object() || key.as_symbol().is_some_and(|symbol| symbol.kind(cx) != SymbolKind::Registered) {
        return Ok(key);
    }
    Err(type_error!(cx, "{} cannot be held weakly", key.show(cx)))
}

/// A table that is empty once `target` has been collected.
pub(super) fn watch<'s>(cx: &mut Scope<'s>, target: Value<'_>) -> Result<WeakTable<'s>> {
    let table = WeakTable::new(cx)?;
    table.set(cx, target, Value::UNDEFINED)?;
    Ok(table)
}

fn construct<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let (class, table) = (class_of(cx, call, [Class::WeakMap, Class::WeakSet]), WeakTable::new(cx)?);
    let prototype =
        if class == Class::WeakMap { Intrinsic::WeakMapPrototype } else { Intrinsic::WeakSetPrototype };
    super::construct(cx, call, class, prototype, table.into())
}

fn get<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    Ok(table_of::<WeakTable>(cx, call, Class::WeakMap)?.get(cx, call.arg(0)).unwrap_or(Value::UNDEFINED))
}

fn has<'s>(cx: &mut Scope<'s>, call: Call<'s>, class: Class) -> Result<Value<'s>> {
    Ok(table_of::<WeakTable>(cx, call, class)?.get(cx, call.arg(0)).is_some().into())
}

fn delete<'s>(cx: &mut Scope<'s>, call: Call<'s>, class: Class) -> Result<Value<'s>> {
    Ok(table_of::<WeakTable>(cx, call, class)?.remove(cx, call.arg(0)).into())
}

fn insert<'s>(cx: &mut Scope<'s>, call: Call<'s>, class: Class, value: Value<'_>) -> Result<Value<'s>> {
    let (table, key) = (table_of::<WeakTable>(cx, call, class)?, require_weak_key(cx, call.arg(0))?);
    table.set(cx, key, value)?;
    Ok(call.this())
}

fn get_or_insert<'s>(cx: &mut Scope<'s>, call: Call<'s>, is_computed: bool) -> Result<Value<'s>> {
    let (table, key) = (table_of::<WeakTable>(cx, call, Class::WeakMap)?, require_weak_key(cx, call.arg(0))?);
    if is_computed {
        call.arg(1).require_callable(cx)?;
    }
    if let Some(value) = table.get(cx, key) {
        return Ok(value);
    }
    let value = if is_computed { call.arg(1).call(cx, Value::UNDEFINED, &[key])? } else { call.arg(1) };
    table.set(cx, key, value)?;
    Ok(value)
}

/// AddToKeptObjects: `target` lives until the running job ends.
fn keep_alive(cx: &mut Scope<'_>, target: Value<'_>) -> Result<()> {
    let kept = cx.root(cx.root_value(Root::KeptAlive).as_cell::<OrderedMap>(cx));
    let kept = kept.map_or_else(|| OrderedMap::new(cx), Ok)?;
    cx.set_root_value(Root::KeptAlive, kept.into());
    kept.set(cx, target, Value::UNDEFINED)
}

fn construct_ref<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let (new_target, target) = (require_new(cx, call, Class::WeakRef)?, require_weak_key(cx, call.arg(0))?);
    let slots = [watch(cx, target)?.into()];
    let weak_ref =
        Object::from_constructor(cx, new_target, Class::WeakRef, Intrinsic::WeakRefPrototype, &slots)?;
    keep_alive(cx, target)?;
    Ok(weak_ref.into())
}

fn deref<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let table: WeakTable = table_of(cx, call, Class::WeakRef)?;
    let target = cx.root(table.entries(cx).next().map(|(target, _)| target));
    target.map_or(Ok(Value::UNDEFINED), |target| keep_alive(cx, target).map(|()| target))
}
