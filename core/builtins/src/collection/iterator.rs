//! The iterators of maps and sets.

use ferrite_js_vm::internal_slots::table_iterator::{self, ENTRY, KIND, STORAGE, TABLE};
use ferrite_js_vm::library::{Conduct, ObjectSpec, method, to_string_tag};
use ferrite_js_vm::{
    Call, Class, Intrinsic, IterationKind, MapCursor, Object, OrderedMap, Result, Scope, Value, type_error,
};

use super::keyed::CLASSES;
use super::{class_of, table_of};

// What an iterator gives, as the variant of the method that makes it, above the bit for a set.
pub(super) const KEYS: u8 = (IterationKind::Keys as u8) << 1;
pub(super) const VALUES: u8 = (IterationKind::Values as u8) << 1;
pub(super) const ENTRIES: u8 = (IterationKind::Entries as u8) << 1;

pub static MAP_PROTOTYPE: ObjectSpec = ObjectSpec::plain(&[
    method("next", 0, |cx, call| next(cx, call, Class::MapIterator)).conduct(Conduct::IteratorNext),
    to_string_tag("Map Iterator"),
])
.inherits(Some(Intrinsic::IteratorPrototype));

pub static SET_PROTOTYPE: ObjectSpec = ObjectSpec::plain(&[
    method("next", 0, |cx, call| next(cx, call, Class::SetIterator)).conduct(Conduct::IteratorNext),
    to_string_tag("Set Iterator"),
])
.inherits(Some(Intrinsic::IteratorPrototype));

pub(super) fn create<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let class = class_of(cx, call, CLASSES);
    let table: OrderedMap = table_of(cx, call, class)?;
    let (cursor, kind) = (table.start(cx), i32::from(call.variant(cx) >> 1));
    let (class, prototype) = match class {
        Class::Map => (Class::MapIterator, Intrinsic::MapIteratorPrototype),
        _ => (Class::SetIterator, Intrinsic::SetIteratorPrototype),
    };
    let slots = table_iterator::slots(table.into(), cursor.storage.into(), cursor.index.into(), kind.into());
    Object::of_intrinsic(cx, class, prototype, &slots).map(Value::from)
}

pub(crate) fn next<'s>(cx: &mut Scope<'s>, call: Call<'s>, class: Class) -> Result<Value<'s>> {
    let Some(iterator) = call.this().as_instance(cx, class) else {
        let collection = if class == Class::MapIterator { "map" } else { "set" };
        return Err(type_error!(cx, "{} is not a {collection} iterator", call.this().show(cx)));
    };
    let item = step(cx, iterator)?;
    crate::iterator::result(cx, item)
}

pub fn step<'s>(cx: &mut Scope<'s>, iterator: Object<'_>) -> Result<Option<Value<'s>>> {
    let Some((key, value)) = advance(cx, iterator) else {
        iterator.set_internal(cx, TABLE, Value::UNDEFINED);
        iterator.set_internal(cx, STORAGE, Value::UNDEFINED);
        return Ok(None);
    };
    let item = match IterationKind::of(iterator.peek_internal(cx, KIND).payload()) {
        IterationKind::Keys => key,
        IterationKind::Values => value,
        IterationKind::Entries => {
            Object::array_from(cx, &[key, if iterator.is(cx, Class::SetIterator) { key } else { value }])?
                .into()
        }
    };
    Ok(Some(item))
}

fn advance<'s>(cx: &Scope<'s>, iterator: Object<'_>) -> Option<(Value<'s>, Value<'s>)> {
    let table: OrderedMap = iterator.peek_internal(cx, TABLE).as_cell(cx)?;
    let storage = iterator.peek_internal(cx, STORAGE).as_cell(cx)?;
    let index = iterator.peek_internal(cx, ENTRY).payload();
    let (key, value, cursor) = table.next(cx, MapCursor { storage, index })?;
    iterator.set_internal(cx, STORAGE, cursor.storage);
    iterator.set_internal(cx, ENTRY, cursor.index);
    Some((key, value))
}
