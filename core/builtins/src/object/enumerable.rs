//! The functions that walk an object's own enumerable properties. Where an object has nothing but
//! named properties, they read its shape and make no list of keys.

use ferrite_js_vm::{Attributes, Call, Object, PropertyKey, Result, Scope, Shape, Value};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Keys {
    Strings,
    All,
}

pub type Visit<'v> = &'v mut dyn for<'i> FnMut(&mut Scope<'i>, PropertyKey<'i>, Value<'i>) -> Result<()>;

/// Calls `visit` with each property that is enumerable when its turn comes, in a scope of its own.
pub fn for_each(cx: &mut Scope<'_>, object: Object<'_>, which: Keys, visit: Visit<'_>) -> Result<()> {
    if let Some(shape) = shape_as_key_list(cx, object) {
        for slot in 0..shape.len(cx) {
            let cx = &mut cx.turn()?;
            let Some((key, attributes)) = shape.keyed_entry(cx, slot) else { continue };
            let key = cx.root(key);
            if object.shape(cx) != shape || attributes.contains(Attributes::ACCESSOR) {
                visit_if_enumerable(cx, object, key, visit)?;
            } else if attributes.contains(Attributes::ENUMERABLE) {
                let value = cx.root(object.slot(cx, slot));
                visit(cx, key, value)?;
            }
        }
        return Ok(());
    }
    let keys = object.own_keys(cx)?;
    for index in 0..keys.len(cx) {
        let cx = &mut cx.turn()?;
        let key = keys.key(cx, index);
        if which == Keys::All || key.as_symbol().is_none() {
            visit_if_enumerable(cx, object, key, visit)?;
        }
    }
    Ok(())
}

/// The object's shape, if that never changes and lists just its keys, all strings, in order.
fn shape_as_key_list<'s>(cx: &Scope<'s>, object: Object<'_>) -> Option<Shape<'s>> {
    let shape = object.shape(cx);
    let is_string = |slot| shape.keyed_entry(cx, slot).is_some_and(|(key, _)| key.as_string().is_some());
    let is_list = !ferrite_js_vm::IS_COMPACT
        && object.has_only_named_properties(cx)
        && !shape.is_dictionary(cx)
        && (0..shape.len(cx)).all(is_string);
    is_list.then(|| cx.root(shape))
}

fn visit_if_enumerable<'s>(
    cx: &mut Scope<'s>,
    object: Object<'_>,
    key: PropertyKey<'s>,
    visit: Visit<'_>,
) -> Result<()> {
    if object.get_own_property(cx, key)?.is_some_and(|property| property.is_enumerable()) {
        let value = object.get(cx, key)?;
        visit(cx, key, value)?;
    }
    Ok(())
}

pub fn assign<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let target = call.arg(0).to_object(cx)?;
    for source in call.args_from(1).iter().filter(|source| !source.is_nullish()) {
        let cx = &mut cx.turn()?;
        let source = source.to_object(cx)?;
        for_each(cx, source, Keys::All, &mut |cx, key, value| target.set(cx, key, value))?;
    }
    Ok(target.into())
}

pub fn keys<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let object = call.arg(0).to_object(cx)?;
    if ferrite_js_vm::IS_COMPACT || !object.has_only_named_properties(cx) {
        let keys = object.enumerable_own_keys(cx)?;
        return super::array_of_keys(cx, keys, |_| true);
    }
    let (shape, result) = (cx.root(object.shape(cx)), array_with_room_for(cx, object)?);
    for slot in 0..shape.len(cx) {
        let cx = &mut cx.turn()?;
        let entry =
            shape.keyed_entry(cx, slot).filter(|(_, attributes)| attributes.contains(Attributes::ENUMERABLE));
        if let Some(name) = cx.root(entry.and_then(|(key, _)| key.as_string())) {
            result.push_dense(cx, name)?;
        }
    }
    Ok(result.into())
}

pub fn values<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let object = call.arg(0).to_object(cx)?;
    let result = array_with_room_for(cx, object)?;
    for_each(cx, object, Keys::Strings, &mut |cx, _, value| result.push_dense(cx, value))?;
    Ok(result.into())
}

pub fn entries<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let object = call.arg(0).to_object(cx)?;
    let result = array_with_room_for(cx, object)?;
    for_each(cx, object, Keys::Strings, &mut |cx, key, value| {
        let key = key.to_value(cx)?;
        let entry = Object::array_from(cx, &[key, value])?;
        result.push_dense(cx, entry)
    })?;
    Ok(result.into())
}

fn array_with_room_for<'s>(cx: &mut Scope<'s>, object: Object<'_>) -> Result<Object<'s>> {
    let capacity = object.shape(cx).len(cx);
    Object::new_array(cx, capacity)
}
