//! Properties with computed keys.

use super::properties::{load_shared, load_slowly, lookup_start, store_shared, store_slowly};
use super::{execute, or_slow};
use crate::interpreter::{Flow, Step};
use crate::{Handle, IS_COMPACT, JsString, PropertyKey, Result, Scope, TypedArray, Value, Vm, type_error};

/// The key as an index, however the number is held.
#[inline(always)]
fn as_index(key: Value<'_>) -> Option<u32> {
    let index = key.as_int().or_else(|| Value::number(key.as_double()?).as_int())?;
    u32::try_from(index).ok()
}

/// The offset of the key's atom or symbol, if no lookup is needed for that.
#[inline(always)]
fn as_name(vm: &Vm, key: Value<'_>) -> Option<u32> {
    match key.as_string() {
        Some(string) => string.known_atom(vm).map(Handle::offset),
        None => key.as_symbol().map(Handle::offset),
    }
}

#[inline(always)]
fn unit_at(vm: &Vm, string: Value<'_>, index: u32) -> Option<u16> {
    string.as_string()?.try_chars(vm)?.get(index as usize)
}

#[inline(always)]
fn indexed_element<'h>(vm: &'h Vm, value: Value<'h>, index: u32) -> Option<Value<'h>> {
    let Some(object) = value.as_object() else {
        if IS_COMPACT {
            return None;
        }
        return JsString::cached_unit(vm, unit_at(vm, value, index)?).map(Value::from);
    };
    match TypedArray::of(vm, object) {
        Some(array) => array.try_get(vm, index),
        None => object
            .dense_element(vm, index)
            .or_else(|| object.has_plain_elements(vm).then_some(Value::UNDEFINED)),
    }
}

/// ToPropertyKey, once it is known that the read will not fail first.
fn key_for_read<'s>(cx: &mut Scope<'s>, object: Value<'_>, key: Value<'_>) -> Result<PropertyKey<'s>> {
    if object.is_nullish() { Err(object.failed_read(cx, key)) } else { key.to_property_key(cx) }
}

fn key_for_write<'s>(cx: &mut Scope<'s>, object: Value<'_>, key: Value<'_>) -> Result<PropertyKey<'s>> {
    if object.is_nullish() {
        return Err(type_error!(cx, "cannot set '{}' of {}", key.show_bare(cx), object.show(cx)));
    }
    key.to_property_key(cx)
}

execute! { GetElem [pure],
    fast<may_call> |op, m| {
        let (object, key) = (m.get(op.object), m.get(op.key));
        if !may_call {
            return m.set(op.dst, or_slow!(or_slow!(object.as_object()).dense_element(m.vm, or_slow!(key.as_int()) as u32)));
        }
        match as_index(key) {
            Some(index) => m.set(op.dst, or_slow!(indexed_element(m.vm, object, index))),
            None => load_shared(m, or_slow!(lookup_start(m, object)), object, or_slow!(as_name(m.vm, key)), op.dst),
        }
    },
    slow |op, cx, at| {
        // A small arena keeps no strings of one unit at hand.
        if let Some(unit) = at.get(op.key).as_int().and_then(|index| unit_at(cx, at.get(op.object), index as u32)) {
            return at.set(op.dst, JsString::from_unit(cx, unit)?);
        }
        let (object, key) = (at.get(op.object), key_for_read(cx, at.get(op.object), at.get(op.key))?);
        load_slowly(cx, at, object, object, key, None, op.dst)
    },
}

execute! { SetElem,
    fast<may_call> |op, m| {
        let (object, key, value) = (or_slow!(m.get(op.object).as_object()), m.get(op.key), m.get(op.src));
        if !may_call {
            let needs_barrier = value.is_reference() && m.vm.is_old(object);
            let is_done = !needs_barrier && object.try_replace_dense(m.vm, or_slow!(key.as_int()) as u32, value);
            return if is_done { Step::Next } else { Step::Slow };
        }
        let Some(index) = as_index(key) else { return store_shared(m, object, or_slow!(as_name(m.vm, key)), value) };
        let is_done = match TypedArray::of(m.vm, object) {
            Some(array) => array.try_set(m.vm, index, value),
            None => object.try_set_dense(m.vm, index, value),
        };
        if is_done { Step::Next } else { Step::Slow }
    },
    slow |op, cx, at| {
        let (target, value) = (at.get(op.object), at.get(op.src));
        let key = key_for_write(cx, target, at.get(op.key))?;
        match target.as_object().filter(|object| object.has_plain_elements(cx) && key.as_index().is_some()) {
            Some(object) => object.create(cx, key, value).map(|()| Flow::Next),
            None => store_slowly(cx, at, target, target, key, None, value),
        }
    },
}

execute! { ToElementKey [pure],
    fast |op, m| if m.get(op.key).is_object() || m.get(op.object).is_nullish() { Step::Slow } else { m.set(op.dst, m.get(op.key)) },
    slow |op, cx, at| at.set(op.dst, key_for_read(cx, at.get(op.object), at.get(op.key))?.to_raw_value()),
}

execute! { DefineElem,
    slow |op, cx, at| {
        let key = at.get(op.key).to_property_key(cx)?;
        at.object(op.object).create(cx, key, at.get(op.src)).map(|()| Flow::Next)
    },
}

execute! { Delete,
    slow |op, cx, at| {
        let object = at.get(op.object).to_object(cx)?;
        let key = at.get(op.key).to_property_key(cx)?;
        at.set(op.dst, if at.is_strict() { object.delete_or_throw(cx, key).map(|()| true)? } else { object.delete(cx, key)? })
    },
}

execute! { GetSuperElem,
    slow |op, cx, at| {
        let key = key_for_read(cx, at.get(op.object), at.get(op.key))?;
        load_slowly(cx, at, at.get(op.object), at.get(op.this), key, None, op.dst)
    },
}

execute! { SetSuperElem,
    slow |op, cx, at| {
        let key = key_for_write(cx, at.get(op.object), at.get(op.key))?;
        store_slowly(cx, at, at.get(op.object), at.get(op.this), key, None, at.get(op.src))
    },
}
