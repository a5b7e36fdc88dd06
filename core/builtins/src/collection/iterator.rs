//! The iterators of maps and sets.

use ferrite_js_vm::library::{Known, ObjectSpec, method, to_string_tag};
use ferrite_js_vm::{
    Call, Class, Intrinsic, MapCursor, Object, OrderedMap, Result, Scope, Value, type_error,
};

use super::keyed::CLASSES;
use super::{SET, class_of, table_of};

/// The table, or undefined once the iterator is done.
const ITERATED: u8 = 0;
const CURSOR_STORAGE: u8 = 1;
const CURSOR_INDEX: u8 = 2;
const KIND: u8 = 3;

// What an iterator gives, as bits of the variant of the method that makes it.
pub(super) const KEYS: u8 = 0;
pub(super) const VALUES: u8 = 2;
pub(super) const ENTRIES: u8 = 4;

pub static MAP_PROTOTYPE: ObjectSpec = ObjectSpec::plain(&[
    method("next", 0, |cx, call| next(cx, call, Class::MapIterator)).known(Known::MapIteratorNext),
    to_string_tag("Map Iterator"),
])
.inherits(Some(Intrinsic::IteratorPrototype));

pub static SET_PROTOTYPE: ObjectSpec = ObjectSpec::plain(&[
    method("next", 0, |cx, call| next(cx, call, Class::SetIterator)).known(Known::SetIteratorNext),
    to_string_tag("Set Iterator"),
])
.inherits(Some(Intrinsic::IteratorPrototype));

pub(super) fn create<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let class = class_of(cx, call, CLASSES);
    let table: OrderedMap = table_of(cx, call, class)?;
    let (cursor, kind) = (table.start(cx), i32::from(call.variant(cx) & !SET));
    let (class, prototype) = match class {
        Class::Map => (Class::MapIterator, Intrinsic::MapIteratorPrototype),
        _ => (Class::SetIterator, Intrinsic::SetIteratorPrototype),
    };
    let slots = [table.into(), cursor.storage.into(), cursor.index.into(), kind.into()];
    Object::of_intrinsic(cx, class, prototype, &slots).map(Value::from)
}

fn next<'s>(cx: &mut Scope<'s>, call: Call<'s>, class: Class) -> Result<Value<'s>> {
    let Some(iterator) = call.this().as_instance(cx, class) else {
        let collection = if class == Class::MapIterator { "map" } else { "set" };
        return Err(type_error!(cx, "{} is not a {collection} iterator", call.this().show(cx)));
    };
    let Some((key, value)) = advance(cx, iterator) else {
        iterator.set_internal(cx, ITERATED, Value::UNDEFINED);
        iterator.set_internal(cx, CURSOR_STORAGE, Value::UNDEFINED);
        return crate::iterator::result(cx, None);
    };
    let item = match iterator.peek_internal(cx, KIND).payload() as u8 {
        KEYS => key,
        VALUES => value,
        _ => Object::array_from(cx, &[key, if class == Class::SetIterator { key } else { value }])?.into(),
    };
    crate::iterator::result(cx, Some(item))
}

fn advance<'s>(cx: &Scope<'s>, iterator: Object<'_>) -> Option<(Value<'s>, Value<'s>)> {
    let table: OrderedMap = iterator.peek_internal(cx, ITERATED).as_cell(cx)?;
    let storage = iterator.peek_internal(cx, CURSOR_STORAGE).as_cell(cx)?;
    let index = iterator.peek_internal(cx, CURSOR_INDEX).payload();
    let (key, value, cursor) = table.next(cx, MapCursor { storage, index })?;
    iterator.set_internal(cx, CURSOR_STORAGE, cursor.storage);
    iterator.set_internal(cx, CURSOR_INDEX, cursor.index);
    Some((key, value))
}
