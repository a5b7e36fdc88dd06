//! What the methods share: making arrays, and reading, writing and copying elements of any object.
//!
//! A *plain* array is dense, and no prototype has an index. So it is extensible, its length is
//! writable, and working on its storage is the same as taking the specification's steps.

use core::ops::Range;

use ferrite_js_vm::convert::MAX_SAFE_INTEGER;
use ferrite_js_vm::{
    Call, Class, Intrinsic, Object, Result, Scope, Value, Vm, WellKnown, names, range_error, type_error,
};

/// A longer array may turn out to be sparse, so it grows as it fills.
const MOST_RESERVED: u32 = 256;
/// A longer copy has to be open to interruption.
const MOST_COPIED_AT_ONCE: u64 = 1 << 16;

/// What a method does about an index that has no property.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Holes {
    Skip,
    /// Reads it anyway, which usually gives undefined.
    ReadThrough,
}

/// The first steps of most methods: `this` as an object, and its length.
#[inline]
pub fn this_and_length<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<(Object<'s>, u64)> {
    let object = call.this().as_object().map_or_else(|| call.this().to_object(cx), Ok)?;
    Ok((object, object.length_of_array_like(cx)?))
}

#[inline]
pub fn as_plain_array<'a>(vm: &Vm, value: Value<'a>) -> Option<Object<'a>> {
    value.as_instance(vm, Class::Array).filter(|array| array.has_plain_elements(vm))
}

/// Whether `object` is a plain array that still has the length that was read earlier. A compact
/// build says no, and so has only the general form of each method that asks.
#[inline]
pub fn is_plain_array(vm: &Vm, object: Object<'_>, len: u64) -> bool {
    !ferrite_js_vm::IS_COMPACT
        && as_plain_array(vm, object.into()).is_some()
        && u64::from(object.dense_len(vm)) == len
}

/// ArrayCreate.
pub fn create<'s>(cx: &mut Scope<'s>, len: u64) -> Result<Object<'s>> {
    if len <= MOST_RESERVED.into() && !ferrite_js_vm::IS_COMPACT {
        return Object::array_of_holes(cx, len as u32);
    }
    let (len, array) = (check_array_length(cx, len)?, Object::new_array(cx, 0)?);
    array.set_array_length(cx, len)?;
    Ok(array)
}

/// ArrayCreate for a caller that fills in the elements in order, which keeps the array free of holes.
/// Its length is zero until then.
pub fn create_to_fill<'s>(cx: &mut Scope<'s>, len: u64) -> Result<Object<'s>> {
    let len = check_array_length(cx, len)?;
    Object::new_array(cx, len.min(MOST_RESERVED))
}

fn check_array_length(cx: &mut Scope<'_>, len: u64) -> Result<u32> {
    u32::try_from(len).map_err(|_| range_error!(cx, "invalid array length {len}"))
}

/// Throws if an array-like object cannot be this long.
pub fn check_length(cx: &mut Scope<'_>, len: u64) -> Result<u64> {
    if len > MAX_SAFE_INTEGER {
        Err(type_error!(cx, "a length cannot be more than 2^53 - 1"))
    } else {
        Ok(len)
    }
}

/// The constructor that ArraySpeciesCreate would use, unless it is this realm's `Array`.
#[cfg_attr(not(feature = "compact"), inline(always))]
fn species<'s>(cx: &mut Scope<'s>, original: Object<'_>) -> Result<Option<Object<'s>>> {
    let realm = cx.current_realm();
    let is_untouched = realm.is_bare_array(cx, original)
        && realm.has_original(cx, Intrinsic::ArrayPrototype, names::CONSTRUCTOR)
        && realm.has_original(cx, Intrinsic::Array, WellKnown::Species.key());
    if is_untouched { Ok(None) } else { read_species(cx, original) }
}

fn read_species<'s>(cx: &mut Scope<'s>, original: Object<'_>) -> Result<Option<Object<'s>>> {
    if !Value::from(original).is_array(cx)? {
        return Ok(None);
    }
    let realm = cx.realm();
    let mut species = original.get(cx, names::CONSTRUCTOR)?;
    if let Some(constructor) = species.as_constructor(cx) {
        let its_realm = constructor.function_realm(cx)?;
        if its_realm != realm && its_realm.existing(cx, Intrinsic::Array) == Some(constructor) {
            return Ok(None);
        }
    }
    if let Some(constructor) = species.as_object() {
        species = constructor.get(cx, WellKnown::Species)?;
        if species.is_null() {
            return Ok(None);
        }
    }
    match species.as_constructor(cx) {
        None if !species.is_undefined() => Err(type_error!(cx, "the array's species is not a constructor")),
        constructor => Ok(constructor),
    }
}

/// ArraySpeciesCreate.
pub fn species_create<'s>(cx: &mut Scope<'s>, original: Object<'_>, len: u64) -> Result<Object<'s>> {
    match species(cx, original)? {
        Some(constructor) => constructor.construct(cx, &[len.into()], constructor),
        None => create(cx, len),
    }
}

/// ArraySpeciesCreate, then a copy of the elements in `range`, then the length: the heart of `slice`.
pub fn species_slice<'s>(cx: &mut Scope<'s>, source: Object<'_>, range: Range<u64>) -> Result<Object<'s>> {
    let len = range.end - range.start;
    let species = if source.is(cx, Class::Arguments) { None } else { species(cx, source)? };
    let result = match species {
        Some(constructor) => constructor.construct(cx, &[len.into()], constructor)?,
        None if can_copy_at_once(cx, source, &range) => {
            return Object::array_of_dense(cx, source, range.start as u32..range.end as u32);
        }
        None => create_to_fill(cx, len)?,
    };
    copy(cx, result, 0, source, range, Holes::Skip)?;
    set_length(cx, result, len)?;
    Ok(result)
}

/// Whether a copy of the storage in `range` has all those elements of `source`.
#[inline]
pub fn can_copy_at_once(vm: &Vm, source: Object<'_>, range: &Range<u64>) -> bool {
    !ferrite_js_vm::IS_COMPACT
        && source.has_plain_elements(vm)
        && range.end <= source.dense_len(vm).into()
        && range.end - range.start <= MOST_COPIED_AT_ONCE
}

/// Sets `length`, throwing if that fails.
#[inline]
pub fn set_length(cx: &mut Scope<'_>, object: Object<'_>, len: u64) -> Result<()> {
    if is_plain_array(cx, object, len) { Ok(()) } else { object.set(cx, names::LENGTH, len) }
}

/// Get.
#[inline]
pub fn get<'s>(cx: &mut Scope<'s>, object: Object<'_>, index: u64) -> Result<Value<'s>> {
    object.get(cx, index)
}

/// An element; `None` for a hole that is skipped.
pub fn read<'s>(
    cx: &mut Scope<'s>,
    object: Object<'_>,
    index: u64,
    holes: Holes,
) -> Result<Option<Value<'s>>> {
    if let Some(value) = u32::try_from(index).ok().and_then(|index| object.dense_element(cx, index)) {
        return Ok(Some(cx.root(value)));
    }
    if holes == Holes::Skip && !object.has_property(cx, index)? {
        return Ok(None);
    }
    get(cx, object, index).map(Some)
}

/// Sets an element, or deletes it if there is no value.
pub fn write(cx: &mut Scope<'_>, object: Object<'_>, index: u64, value: Option<Value<'_>>) -> Result<()> {
    match value {
        Some(value) => object.set(cx, index, value),
        None => object.delete_or_throw(cx, index),
    }
}

/// CreateDataPropertyOrThrow.
pub fn define(cx: &mut Scope<'_>, object: Object<'_>, index: u64, value: Value<'_>) -> Result<()> {
    object.create(cx, index, value)
}

/// Defines the elements of `source` in `range` on `target`, from index `to` on.
pub fn copy(
    cx: &mut Scope<'_>,
    target: Object<'_>,
    to: u64,
    source: Object<'_>,
    range: Range<u64>,
    holes: Holes,
) -> Result<()> {
    let can_copy_storage = is_plain_array(cx, target, to)
        && source.has_readable_elements(cx)
        && range.end <= source.dense_len(cx).into()
        && (holes == Holes::Skip || source.has_no_holes_in(cx, range.start as u32..range.end as u32));
    if can_copy_storage {
        return target.append_dense(cx, source, range.start as u32..range.end as u32);
    }
    for (from, to) in range.zip(to..) {
        let cx = &mut cx.turn()?;
        if let Some(value) = read(cx, source, from, holes)? {
            define(cx, target, to, value)?;
        }
    }
    Ok(())
}

/// Moves the elements and holes in `range` to index `to`, starting from the end if `is_backwards`.
pub fn move_within(
    cx: &mut Scope<'_>,
    object: Object<'_>,
    to: u64,
    range: Range<u64>,
    is_backwards: bool,
) -> Result<()> {
    let count = range.end - range.start;
    for step in 0..count {
        let cx = &mut cx.turn()?;
        let offset = if is_backwards { count - 1 - step } else { step };
        let value = read(cx, object, range.start + offset, Holes::Skip)?;
        write(cx, object, to + offset, value)?;
    }
    Ok(())
}
