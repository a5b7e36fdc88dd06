//! The methods that combine or compare a set with anything that has `size`, `has` and `keys`.

use ferrite_js_vm::{
    Call, Class, Intrinsic, IteratorRecord, Object, OrderedMap, Result, Scope, Value, range_error, type_error,
};

use super::keyed::every_entry;
use super::table_of;

/// A Set Record.
#[derive(Clone, Copy)]
struct SetLike<'a> {
    object: Value<'a>,
    size: f64,
    has: Value<'a>,
    keys: Value<'a>,
}

impl<'a> SetLike<'a> {
    /// GetSetRecord.
    fn of(cx: &mut Scope<'a>, object: Value<'a>) -> Result<Self> {
        if !object.is_object() {
            return Err(type_error!(cx, "{} is not like a set", object.show(cx)));
        }
        let size = object.get(cx, "size")?.to_number(cx)?;
        if size.is_nan() {
            return Err(type_error!(cx, "the other set's size is not a number"));
        } else if size <= -1.0 {
            return Err(range_error!(cx, "the other set's size is negative"));
        }
        let has = object.get(cx, "has")?.require_callable(cx)?.into();
        let keys = object.get(cx, "keys")?.require_callable(cx)?.into();
        Ok(Self { object, size: libm::trunc(size), has, keys })
    }

    fn contains(self, cx: &mut Scope<'_>, key: Value<'_>) -> Result<bool> {
        Ok(self.has.call(cx, self.object, &[key])?.to_boolean(cx))
    }

    fn iterate<'s>(self, cx: &mut Scope<'s>) -> Result<IteratorRecord<'s>> {
        IteratorRecord::from_method(cx, self.object, self.keys)
    }

    /// Whether the presence of each of its keys in `table` is as `expected`.
    fn all_keys_in(self, cx: &mut Scope<'_>, table: OrderedMap<'_>, expected: bool) -> Result<bool> {
        let mut keys = self.iterate(cx)?;
        loop {
            let cx = &mut cx.turn()?;
            let Some(key) = keys.step(cx)? else { return Ok(true) };
            if contains(cx, table, key)? != expected {
                return keys.close(cx).map(|()| false);
            }
        }
    }
}

fn operands<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<(OrderedMap<'s>, SetLike<'s>)> {
    Ok((table_of(cx, call, Class::Set)?, SetLike::of(cx, call.arg(0))?))
}

fn contains(cx: &mut Scope<'_>, table: OrderedMap<'_>, key: Value<'_>) -> Result<bool> {
    Ok(table.get(cx, key)?.is_some())
}

fn insert(cx: &mut Scope<'_>, table: OrderedMap<'_>, key: Value<'_>) -> Result<()> {
    table.set(cx, key, Value::UNDEFINED)
}

fn copy<'s>(cx: &mut Scope<'s>, table: OrderedMap<'_>) -> Result<OrderedMap<'s>> {
    let copy = OrderedMap::new(cx)?;
    copy.copy_from(cx, table).map(|()| copy)
}

fn new_set<'s>(cx: &mut Scope<'s>, table: OrderedMap<'_>) -> Result<Value<'s>> {
    Object::of_intrinsic(cx, Class::Set, Intrinsic::SetPrototype, &[table.into()]).map(Value::from)
}

/// As `IteratorRecord::for_each`, but these methods never close the iterator.
fn for_each_key(
    cx: &mut Scope<'_>,
    mut keys: IteratorRecord<'_>,
    visit: &mut dyn for<'i> FnMut(&mut Scope<'i>, Value<'i>) -> Result<()>,
) -> Result<()> {
    loop {
        let cx = &mut cx.turn()?;
        let Some(key) = keys.step(cx)? else { return Ok(()) };
        visit(cx, key)?;
    }
}

pub(super) fn union<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let (this, other) = operands(cx, call)?;
    let (keys, result) = (other.iterate(cx)?, copy(cx, this)?);
    for_each_key(cx, keys, &mut |cx, key| insert(cx, result, key))?;
    new_set(cx, result)
}

pub(super) fn intersection<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let ((this, other), result) = (operands(cx, call)?, OrderedMap::new(cx)?);
    if f64::from(this.len(cx)) <= other.size {
        every_entry(cx, this, &mut |cx, key, _| {
            if other.contains(cx, key)? {
                insert(cx, result, key)?;
            }
            Ok(true)
        })?;
    } else {
        let keys = other.iterate(cx)?;
        for_each_key(cx, keys, &mut |cx, key| {
            if contains(cx, this, key)? { insert(cx, result, key) } else { Ok(()) }
        })?;
    }
    new_set(cx, result)
}

pub(super) fn difference<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let (this, other) = operands(cx, call)?;
    let result = copy(cx, this)?;
    if f64::from(this.len(cx)) <= other.size {
        every_entry(cx, result, &mut |cx, key, _| {
            if other.contains(cx, key)? {
                result.remove(cx, key)?;
            }
            Ok(true)
        })?;
    } else {
        let keys = other.iterate(cx)?;
        for_each_key(cx, keys, &mut |cx, key| result.remove(cx, key).map(drop))?;
    }
    new_set(cx, result)
}

pub(super) fn symmetric_difference<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let (this, other) = operands(cx, call)?;
    let (keys, result) = (other.iterate(cx)?, copy(cx, this)?);
    for_each_key(cx, keys, &mut |cx, key| {
        if contains(cx, this, key)? { result.remove(cx, key).map(drop) } else { insert(cx, result, key) }
    })?;
    new_set(cx, result)
}

pub(super) fn is_subset_of<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let (this, other) = operands(cx, call)?;
    let fits = f64::from(this.len(cx)) <= other.size;
    Ok((fits && every_entry(cx, this, &mut |cx, key, _| other.contains(cx, key))?).into())
}

pub(super) fn is_superset_of<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let (this, other) = operands(cx, call)?;
    Ok((f64::from(this.len(cx)) >= other.size && other.all_keys_in(cx, this, true)?).into())
}

pub(super) fn is_disjoint_from<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let (this, other) = operands(cx, call)?;
    if f64::from(this.len(cx)) <= other.size {
        every_entry(cx, this, &mut |cx, key, _| Ok(!other.contains(cx, key)?)).map(Value::from)
    } else {
        other.all_keys_in(cx, this, false).map(Value::from)
    }
}
