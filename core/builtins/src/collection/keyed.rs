//! `Map` and `Set`. A set is a map whose values are undefined.

use ferrite_js_vm::library::{
    NativeSpec, ObjectSpec, getter, intrinsic, method, property, prototype, species, to_string_tag,
};
use ferrite_js_vm::{
    Call, Class, Intrinsic, IteratorRecord, Object, OrderedMap, Result, Scope, Value, WellKnown,
};

use super::iterator::{self, ENTRIES, KEYS, VALUES};
#[cfg(feature = "extras")]
use super::set_algebra;
use super::{SET, class_of, table_of};
use crate::library_scope::library_unit;

pub(super) const CLASSES: [Class; 2] = [Class::Map, Class::Set];

pub static MAP: ObjectSpec = ObjectSpec::function(
    NativeSpec::constructor("Map", 0, construct),
    &[prototype(Intrinsic::MapPrototype), method("groupBy", 2, group_by), species()],
);

pub static MAP_PROTOTYPE: ObjectSpec = ObjectSpec::plain(&[
    intrinsic("constructor", Intrinsic::Map),
    method("get", 1, get),
    method("set", 2, set),
    method("has", 1, |cx, call| has(cx, call, Class::Map)),
    method("delete", 1, |cx, call| delete(cx, call, Class::Map)),
    method("clear", 0, clear),
    intrinsic("entries", Intrinsic::MapEntries),
    property("forEach", library_unit!("collection/map.js")),
    #[cfg(feature = "extras")]
    method("getOrInsert", 2, get_or_insert),
    #[cfg(feature = "extras")]
    method("getOrInsertComputed", 2, get_or_insert_computed),
    method("keys", 0, iterator::create).variant(KEYS),
    getter("size", |cx, call| size(cx, call, Class::Map)).pure(),
    method("values", 0, iterator::create).variant(VALUES),
    to_string_tag("Map"),
    intrinsic("", Intrinsic::MapEntries).keyed(WellKnown::Iterator),
]);

pub static MAP_ENTRIES: ObjectSpec =
    ObjectSpec::function(NativeSpec::new("entries", 0, iterator::create).variant(ENTRIES), &[]);

pub static SET_CONSTRUCTOR: ObjectSpec = ObjectSpec::function(
    NativeSpec::constructor("Set", 0, construct).variant(SET),
    &[prototype(Intrinsic::SetPrototype), species()],
);

pub static SET_PROTOTYPE: ObjectSpec = ObjectSpec::plain(&[
    intrinsic("constructor", Intrinsic::Set),
    method("has", 1, |cx, call| has(cx, call, Class::Set)),
    method("add", 1, add),
    method("delete", 1, |cx, call| delete(cx, call, Class::Set)),
    method("clear", 0, clear).variant(SET),
    method("entries", 0, iterator::create).variant(SET | ENTRIES),
    property("forEach", library_unit!("collection/set.js")),
    getter("size", |cx, call| size(cx, call, Class::Set)).pure(),
    intrinsic("values", Intrinsic::SetValues),
    intrinsic("keys", Intrinsic::SetValues),
    #[cfg(feature = "extras")]
    method("union", 1, set_algebra::union),
    #[cfg(feature = "extras")]
    method("intersection", 1, set_algebra::intersection),
    #[cfg(feature = "extras")]
    method("difference", 1, set_algebra::difference),
    #[cfg(feature = "extras")]
    method("symmetricDifference", 1, set_algebra::symmetric_difference),
    #[cfg(feature = "extras")]
    method("isSubsetOf", 1, set_algebra::is_subset_of),
    #[cfg(feature = "extras")]
    method("isSupersetOf", 1, set_algebra::is_superset_of),
    #[cfg(feature = "extras")]
    method("isDisjointFrom", 1, set_algebra::is_disjoint_from),
    to_string_tag("Set"),
    intrinsic("", Intrinsic::SetValues).keyed(WellKnown::Iterator),
]);

pub static SET_VALUES: ObjectSpec =
    ObjectSpec::function(NativeSpec::new("values", 0, iterator::create).variant(SET | KEYS), &[]);

/// Looks at a key and its value, and says whether to go on.
#[cfg(any(feature = "extras", feature = "weak"))]
pub(super) type Visitor<'v> = &'v mut dyn for<'i> FnMut(&mut Scope<'i>, Value<'i>, Value<'i>) -> Result<bool>;

/// Whether `visit` accepts every entry, those that are added meanwhile included.
#[cfg(any(feature = "extras", feature = "weak"))]
pub(super) fn every_entry(cx: &mut Scope<'_>, table: OrderedMap<'_>, visit: Visitor<'_>) -> Result<bool> {
    let start = table.start(cx);
    let (storage, mut index) = (cx.local(start.storage)?, start.index);
    loop {
        let cx = &mut cx.turn()?;
        let cursor = ferrite_js_vm::MapCursor {
            storage: storage.get(cx).as_cell(cx).expect("a cursor's storage"),
            index,
        };
        let Some((key, value, next)) = table.next(cx, cursor) else { return Ok(true) };
        storage.set(cx, next.storage);
        index = next.index;
        if !visit(cx, key, value)? {
            return Ok(false);
        }
    }
}

fn construct<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let (class, table) = (class_of(cx, call, CLASSES), OrderedMap::new(cx)?);
    let prototype = if class == Class::Map { Intrinsic::MapPrototype } else { Intrinsic::SetPrototype };
    super::construct(cx, call, class, prototype, table.into())
}

fn group_by<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let callback = Value::from(call.arg(1).require_callable(cx)?);
    let (groups, mut index) = (OrderedMap::new(cx)?, 0u64);
    IteratorRecord::get(cx, call.arg(0))?.for_each(cx, &mut |cx, item| {
        let key = callback.call(cx, Value::UNDEFINED, &[item, index.into()])?;
        index += 1;
        if let Some(group) = groups.get(cx, key)?.and_then(Value::as_object) {
            return group.push_dense(cx, item);
        }
        let group = Object::array_from(cx, &[item])?;
        groups.set(cx, key, group.into())
    })?;
    Object::of_intrinsic(cx, Class::Map, Intrinsic::MapPrototype, &[groups.into()]).map(Value::from)
}

fn get<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    Ok(table_of::<OrderedMap>(cx, call, Class::Map)?.get(cx, call.arg(0))?.unwrap_or(Value::UNDEFINED))
}

fn set<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    table_of::<OrderedMap>(cx, call, Class::Map)?.set(cx, call.arg(0), call.arg(1))?;
    Ok(call.this())
}

fn add<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    table_of::<OrderedMap>(cx, call, Class::Set)?.set(cx, call.arg(0), Value::UNDEFINED)?;
    Ok(call.this())
}

fn has<'s>(cx: &mut Scope<'s>, call: Call<'s>, class: Class) -> Result<Value<'s>> {
    Ok(table_of::<OrderedMap>(cx, call, class)?.get(cx, call.arg(0))?.is_some().into())
}

fn delete<'s>(cx: &mut Scope<'s>, call: Call<'s>, class: Class) -> Result<Value<'s>> {
    table_of::<OrderedMap>(cx, call, class)?.remove(cx, call.arg(0)).map(Value::from)
}

fn size<'s>(cx: &mut Scope<'s>, call: Call<'s>, class: Class) -> Result<Value<'s>> {
    Ok(table_of::<OrderedMap>(cx, call, class)?.len(cx).into())
}

fn clear<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    table_of::<OrderedMap>(cx, call, class_of(cx, call, CLASSES))?.clear(cx)?;
    Ok(Value::UNDEFINED)
}

#[cfg(feature = "extras")]
fn get_or_insert<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let table: OrderedMap = table_of(cx, call, Class::Map)?;
    if let Some(value) = table.get(cx, call.arg(0))? {
        return Ok(value);
    }
    table.set(cx, call.arg(0), call.arg(1))?;
    Ok(call.arg(1))
}

#[cfg(feature = "extras")]
fn get_or_insert_computed<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let table: OrderedMap = table_of(cx, call, Class::Map)?;
    call.arg(1).require_callable(cx)?;
    let key = if call.arg(0).as_number() == Some(0.0) { Value::int(0) } else { call.arg(0) };
    if let Some(value) = table.get(cx, key)? {
        return Ok(value);
    }
    let value = call.arg(1).call(cx, Value::UNDEFINED, &[key])?;
    table.set(cx, key, value)?;
    Ok(value)
}
