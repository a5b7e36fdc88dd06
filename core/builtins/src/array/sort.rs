//! The native parts of `sort.js`: its lists, and the default order.

use core::cmp::Ordering;

use ferrite_js_vm::library::StaticValue;
use ferrite_js_vm::{Call, Class, ElementsKind, Object, Result, Scope, Value};

use super::elements::{self, Holes};
use crate::library_scope::library_unit;

pub const SORT: StaticValue = library_unit!("array/sort.js");

/// `newList(original)` is a copy of a list, and `newList()` is an empty one.
pub fn new_list<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let list = Object::new(cx, Class::Array, None, &[])?;
    if let Some(original) = call.arg(0).as_object() {
        list.append_dense(cx, original, 0..original.dense_len(cx))?;
    }
    Ok(list.into())
}

/// `listToSort(object, length, skipsHoles)` reads as SortIndexedProperties does, and puts undefined last.
pub fn list_to_sort<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let (object, len) = (call.arg(0).to_object(cx)?, call.arg(1).to_length(cx)?);
    let holes = if call.arg(2) == Value::TRUE { Holes::Skip } else { Holes::ReadThrough };
    let list = Object::new(cx, Class::Array, None, &[])?;
    let is_only_numbers = matches!(object.elements_kind(cx), ElementsKind::INT32 | ElementsKind::DOUBLE);
    if !ferrite_js_vm::IS_COMPACT && is_only_numbers && u64::from(object.dense_len(cx)) == len {
        list.append_dense(cx, object, 0..len as u32)?;
        return Ok(list.into());
    }
    list.reserve_elements(cx, object.dense_len(cx))?;
    let mut undefined_count = 0u64;
    for index in 0..len {
        let cx = &mut cx.turn()?;
        match elements::read(cx, object, index, holes)? {
            Some(value) if value.is_undefined() => undefined_count += 1,
            Some(value) => list.push_dense(cx, value)?,
            None => {}
        }
    }
    for _ in 0..undefined_count {
        list.push_dense(&mut cx.turn()?, Value::UNDEFINED)?;
    }
    Ok(list.into())
}

/// `storeSorted(list, object, length)` writes a list back, deletes what is left, and gives the object.
pub fn store_sorted<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let (list, object) = (call.arg(0).to_object(cx)?, call.arg(1).to_object(cx)?);
    let (count, len) = (list.dense_len(cx), call.arg(2).to_length(cx)?);
    if elements::is_plain_array(cx, object, len) {
        object.copy_dense(cx, 0, list, 0..count);
    } else {
        for index in 0..count {
            let cx = &mut cx.turn()?;
            let value = list.get(cx, index)?;
            elements::write(cx, object, index.into(), Some(value))?;
        }
    }
    for index in count.into()..len {
        elements::write(&mut cx.turn()?, object, index, None)?;
    }
    Ok(object.into())
}

/// `compareAsStrings(left, right)` is the default comparator.
pub fn compare_as_strings<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let order = match (call.arg(0).as_int(), call.arg(1).as_int()) {
        (Some(left), Some(right)) if !ferrite_js_vm::IS_COMPACT => compare_decimal_texts(left, right),
        _ => {
            let (left, right) = (call.arg(0).to_flat_string(cx)?, call.arg(1).to_flat_string(cx)?);
            cx.charge_bulk(left.len(cx).min(right.len(cx)) as usize)?;
            left.chars(cx).cmp(&right.chars(cx))
        }
    };
    Ok(Value::int(order as i32))
}

/// Orders integers as their strings are ordered, without making them.
fn compare_decimal_texts(left: i32, right: i32) -> Ordering {
    let sort_key = |int: i32| {
        let extra_digits = int.unsigned_abs().checked_ilog10().unwrap_or(0);
        let padded = u64::from(int.unsigned_abs()) * 10u64.pow(9 - extra_digits);
        (int >= 0, padded, extra_digits)
    };
    sort_key(left).cmp(&sort_key(right))
}
