//! The keyed collections and weak references. Each keeps its table in its first internal slot.

#[cfg(feature = "weak")]
pub mod finalization;
pub mod iterator;
pub mod keyed;
#[cfg(feature = "extras")]
mod set_algebra;
#[cfg(feature = "weak")]
pub mod weak;

use ferrite_js_vm::internal_slots::collection::TABLE;
use ferrite_js_vm::library::StaticKey;
use ferrite_js_vm::{
    Call, CellKind, Class, Intrinsic, IterationKind, IteratorRecord, NativeFunction, Object, OrderedMap,
    Result, Scope, Throw, Value, Vector, Vm, names, type_error,
};

fn class_name(class: Class) -> &'static str {
    match class {
        Class::Map => "Map",
        Class::Set => "Set",
        Class::WeakMap => "WeakMap",
        Class::WeakSet => "WeakSet",
        Class::WeakRef => "WeakRef",
        _ => "FinalizationRegistry",
    }
}

/// The class of a method that a map and a set share: the variant's low bit is set for the set's.
fn class_of(cx: &Scope<'_>, call: Call<'_>, classes: [Class; 2]) -> Class {
    classes[usize::from(call.variant(cx) & SET)]
}

const SET: u8 = 1;

#[cold]
fn wrong_receiver(cx: &mut Scope<'_>, call: Call<'_>, class: Class) -> Throw {
    type_error!(cx, "{} is not a {}", call.this().show(cx), class_name(class))
}

#[inline]
fn table_of<'s, T: CellKind<'s>>(cx: &mut Scope<'s>, call: Call<'s>, class: Class) -> Result<T> {
    let table = call.this().as_instance(cx, class).and_then(|this| this.internal(cx, TABLE).as_cell(cx));
    table.ok_or_else(|| wrong_receiver(cx, call, class))
}

fn require_new<'s>(cx: &mut Scope<'s>, call: Call<'s>, class: Class) -> Result<Object<'s>> {
    call.new_target().ok_or_else(|| type_error!(cx, "{} must be called with 'new'", class_name(class)))
}

/// Makes a collection around `table`, and adds what the call's argument iterates.
fn construct<'s>(
    cx: &mut Scope<'s>,
    call: Call<'s>,
    class: Class,
    prototype: Intrinsic,
    table: Value<'_>,
) -> Result<Value<'s>> {
    let new_target = require_new(cx, call, class)?;
    let collection = Value::from(Object::from_constructor(cx, new_target, class, prototype, &[table])?);
    if call.arg(0).is_nullish() {
        return Ok(collection);
    }
    let has_values = matches!(class, Class::Map | Class::WeakMap);
    let adder = if has_values { collection.get(cx, names::SET)? } else { collection.get(cx, "add")? };
    adder.require_callable(cx)?;
    let items = IteratorRecord::get(cx, call.arg(0))?;
    // Where the adder is the library's own, no script can tell whether it is called.
    let own_table = table.as_cell::<OrderedMap>(cx).filter(|_| is_own_adder(cx, adder, class));
    if let Some((own, (source, kind))) = own_table.zip(items.whole_table(cx)) {
        let is_like_source = match items.iterator.class(cx) {
            Class::MapIterator => has_values && kind == IterationKind::Entries,
            _ => !has_values && kind == IterationKind::Keys,
        };
        // Getting the adder may have run a script that added to this one, or began to iterate it.
        if is_like_source && own.is_unused(cx) {
            items.skip_table(cx);
            return own.copy_from(cx, source).map(|()| collection);
        }
    }
    let add = |cx: &mut Scope<'_>, entry: &[Value<'_>]| match own_table {
        Some(own) => own.set(cx, entry[0], entry.get(1).copied().unwrap_or(Value::UNDEFINED)),
        None => adder.call(cx, collection, entry).map(drop),
    };
    items.for_each(cx, &mut |cx, item| {
        if !has_values {
            return add(cx, &[item]);
        }
        let entry = item.as_object().ok_or_else(|| type_error!(cx, "{} is not an entry", item.show(cx)))?;
        let pair = [entry.get(cx, 0u32)?, entry.get(cx, 1u32)?];
        add(cx, &pair)
    })?;
    Ok(collection)
}

fn is_own_adder(vm: &Vm, adder: Value<'_>, class: Class) -> bool {
    let native = adder.as_object().and_then(|adder| NativeFunction::of(vm, adder));
    let expected = match class {
        _ if ferrite_js_vm::IS_COMPACT => return false,
        Class::Map => (Intrinsic::MapPrototype, Some(StaticKey::Name("set"))),
        _ => (Intrinsic::SetPrototype, Some(StaticKey::Name("add"))),
    };
    native.and_then(|native| native.place_in_library(vm)) == Some(expected)
}

/// A `Map` around `table`, whose keys are canonical.
pub fn new_map<'s>(cx: &mut Scope<'s>, table: OrderedMap<'_>) -> Result<Object<'s>> {
    Object::of_intrinsic(cx, Class::Map, Intrinsic::MapPrototype, &[table.into()])
}

/// The values of a `Set`, or the keys and values of a `Map` in turn.
pub fn collection_entries<'s>(cx: &mut Scope<'s>, object: Object<'_>) -> Result<Option<Vector<'s>>> {
    if !matches!(object.class(cx), Class::Map | Class::Set) {
        return Ok(None);
    }
    let table: OrderedMap = object.internal(cx, TABLE).as_cell(cx).expect("a collection has a table");
    let width = if object.is(cx, Class::Map) { 2 } else { 1 };
    let list = Vector::with_capacity(cx, width * table.len(cx))?;
    (0..width * table.len(cx)).try_for_each(|_| list.push(cx, Value::UNDEFINED))?;
    let items = table.entries(cx).flat_map(|(key, value)| [key, value].into_iter().take(width as usize));
    items.zip(0..).for_each(|(item, index)| list.set(cx, index, item));
    cx.charge(list.len(cx)).map(|()| Some(list))
}
