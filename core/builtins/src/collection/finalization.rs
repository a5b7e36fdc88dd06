//! `FinalizationRegistry`. The collector knows nothing of it: when the job queue runs dry after a
//! full collection, each live registry is searched for targets that are gone.
//!
//! A registry's table maps the watcher of each target (see [`watch`]) to a record of the registration.

use ferrite_js_vm::library::{NativeSpec, ObjectSpec, intrinsic, method, prototype, to_string_tag};
use ferrite_js_vm::{
    Call, CellKind, Class, Intrinsic, List, Object, OrderedMap, Result, Root, Scope, Value, WeakTable,
    type_error,
};

use super::keyed::every_entry;
use super::weak::{require_weak_key, watch};
use super::{TABLE, require_new, wrong_receiver};

ferrite_js_vm::slots! {
    after TABLE;
    /// A weak table from each unregister token to its group: the set of watchers registered with it.
    GROUPS,
    CALLBACK,
}

// The record of a registration.
const HELD_VALUE: u32 = 0;
const GROUP: u32 = 1;

// The record in `Root::FinalizationRegistries`.
/// A weak table whose keys are the registries.
const REGISTRIES: u32 = 0;
/// The count of full collections when the last complete search began.
const SEARCHED_AT: u32 = 1;

pub static CONSTRUCTOR: ObjectSpec = ObjectSpec::function(
    NativeSpec::constructor("FinalizationRegistry", 1, construct),
    &[prototype(Intrinsic::FinalizationRegistryPrototype)],
);

pub static PROTOTYPE: ObjectSpec = ObjectSpec::plain(&[
    intrinsic("constructor", Intrinsic::FinalizationRegistry),
    method("register", 2, register),
    method("unregister", 1, unregister),
    to_string_tag("FinalizationRegistry"),
]);

fn construct<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let (class, prototype) = (Class::FinalizationRegistry, Intrinsic::FinalizationRegistryPrototype);
    let (new_target, callback) = (require_new(cx, call, class)?, call.arg(0).require_callable(cx)?);
    let slots = [OrderedMap::new(cx)?.into(), WeakTable::new(cx)?.into(), callback.into()];
    let registry = Object::from_constructor(cx, new_target, class, prototype, &slots)?;
    let state = cx.root_list(Root::FinalizationRegistries, 2)?;
    let registries = state.get(cx, REGISTRIES).as_cell(cx).map_or_else(|| WeakTable::new(cx), Ok)?;
    state.set(cx, REGISTRIES, registries);
    registries.set(cx, registry.into(), Value::UNDEFINED)?;
    Ok(registry.into())
}

fn slot<'s, T: CellKind<'s>>(cx: &Scope<'s>, registry: Object<'_>, index: u8) -> T {
    registry.internal(cx, index).as_cell(cx).expect("a registry has its tables")
}

fn tables_of<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<(OrderedMap<'s>, WeakTable<'s>)> {
    let class = Class::FinalizationRegistry;
    let registry = call.this().as_instance(cx, class).ok_or_else(|| wrong_receiver(cx, call, class))?;
    Ok((slot(cx, registry, TABLE), slot(cx, registry, GROUPS)))
}

fn register<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let ((registrations, groups), target) = (tables_of(cx, call)?, require_weak_key(cx, call.arg(0))?);
    if target == call.arg(1) {
        return Err(type_error!(cx, "the held value cannot be the target itself"));
    }
    let (watcher, record) = (watch(cx, target)?, List::from_slice(cx, &[call.arg(1), Value::UNDEFINED])?);
    if !call.arg(2).is_undefined() {
        let token = require_weak_key(cx, call.arg(2))?;
        let group = groups.get(cx, token).and_then(|group| group.as_cell(cx));
        let group = group.map_or_else(|| OrderedMap::new(cx), Ok)?;
        groups.set(cx, token, group.into())?;
        group.set(cx, watcher.into(), Value::UNDEFINED)?;
        record.set(cx, GROUP, group);
    }
    registrations.set(cx, watcher.into(), record.into())?;
    Ok(Value::UNDEFINED)
}

fn unregister<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let ((registrations, groups), token) = (tables_of(cx, call)?, require_weak_key(cx, call.arg(0))?);
    let Some(group) = groups.get(cx, token).and_then(|group| group.as_cell::<OrderedMap>(cx)) else {
        return Ok(Value::FALSE);
    };
    every_entry(cx, group, &mut |cx, watcher, _| registrations.remove(cx, watcher).map(|_| true))?;
    groups.remove(cx, token);
    Ok((!group.is_empty(cx)).into())
}

/// The job that calls back for every target that has been collected. Returns false if none was due.
pub fn run_cleanup_job(cx: &mut Scope<'_>) -> Result<bool> {
    let collections = Value::from(cx.collector_stats().full_collections);
    let state = cx.root(cx.root_value(Root::FinalizationRegistries).as_cell::<List>(cx));
    let Some(state) = state.filter(|state| state.peek(cx, SEARCHED_AT) != collections) else {
        return Ok(false);
    };
    let Some(table) = state.get(cx, REGISTRIES).as_cell::<WeakTable>(cx) else { return Ok(false) };
    // The callbacks may make registries, and so rebuild the table.
    let registries = List::new(cx, table.entries(cx).count() as u32, Value::UNDEFINED)?;
    table.entries(cx).zip(0..).for_each(|((registry, _), index)| registries.set(cx, index, registry));
    let mut has_called_back = false;
    for index in 0..registries.len(cx) {
        let cx = &mut cx.turn()?;
        if let Some(registry) = registries.get(cx, index).as_object() {
            has_called_back |= clean_up(cx, registry)?;
        }
    }
    state.set(cx, SEARCHED_AT, collections);
    Ok(has_called_back)
}

/// CleanupFinalizationRegistry. Returns whether it called back.
fn clean_up(cx: &mut Scope<'_>, registry: Object<'_>) -> Result<bool> {
    let (registrations, callback) =
        (slot::<OrderedMap>(cx, registry, TABLE), registry.internal(cx, CALLBACK));
    let mut has_called_back = false;
    every_entry(cx, registrations, &mut |cx, watcher, record| {
        if watcher.as_cell::<WeakTable>(cx).is_some_and(|table| table.entries(cx).next().is_some()) {
            return Ok(true);
        }
        let record: List = record.as_cell(cx).expect("a registration has its record");
        registrations.remove(cx, watcher)?;
        if let Some(group) = record.get(cx, GROUP).as_cell::<OrderedMap>(cx) {
            group.remove(cx, watcher)?;
        }
        has_called_back = true;
        let held_value = record.get(cx, HELD_VALUE);
        callback.call(cx, Value::UNDEFINED, &[held_value]).map(|_| true)
    })?;
    Ok(has_called_back)
}
