//! `for-of` over arrays, closing iterators, `for-in`, and `using`.
//!
//! A `for-in` keeps its object, a [list of keys](crate::internal_slots::for_in) and an index.

use ferrite_js_bytecode::Reg;

use super::{execute, or_slow};
use crate::internal_slots::for_in::{DIRECT_SHAPE, FIRST_KEY, FIRST_OVERFLOWING, SHAPE, WATCHPOINT};
use crate::interpreter::{Flow, Site, Step};
use crate::{
    Attributes, Class, Intrinsic, IteratorRecord, List, Object, OrderedMap, Property, PropertyKey, Result,
    Scope, Shape, StackTrace, Value, Vector, Vm, Watchpoint,
};

execute! { TryArrayIterator [pure],
    fast |op, m| {
        let source = m.get(op.src);
        let Some(array) = source.as_object().filter(|_| m.code.realm(m.vm).iterates_by_index(m.vm, source)) else {
            return Step::Next;
        };
        m.set(op.dst, array);
        m.set(op.dst.plus(1), IteratorRecord::by_index(array, 0).next);
        Step::Jump(op.target)
    },
}

fn record_in<'s>(at: Site<'s>, pair: Reg) -> IteratorRecord<'s> {
    IteratorRecord { iterator: at.object(pair), next: at.get(pair.plus(1)) }
}

execute! { ArrayIteratorNext,
    fast |op, m| {
        let position = m.get(op.iterator.plus(1));
        if !position.has_tag(IteratorRecord::INDEX_TAG) {
            return Step::Next;
        }
        let (array, index) = (or_slow!(m.get(op.iterator).as_object()), position.payload());
        if index >= array.dense_len(m.vm) && array.elements_kind(m.vm).is_dense() {
            return Step::Jump(op.done);
        }
        let element = or_slow!(array.dense_element(m.vm, index));
        m.set(op.iterator.plus(1), IteratorRecord::by_index(array, index + 1).next);
        m.set(op.dst, element);
        Step::Jump(op.found)
    },
    slow |op, cx, at| {
        let mut record = record_in(at, op.iterator);
        let Some(element) = record.step(cx)? else { return Ok(Flow::Jump(op.done)) };
        at.set(op.iterator.plus(1), record.next)?;
        at.set(op.dst, element).map(|_| Flow::Jump(op.found))
    },
}

execute! { GetAsyncIterator,
    slow |op, cx, at| {
        let record = IteratorRecord::get_async(cx, at.get(op.src))?;
        at.set(op.dst, record.iterator)?;
        at.set(op.dst.plus(1), record.next)
    },
}

execute! { IteratorClose,
    slow |op, cx, at| match record_in(at, op.iterator).close(cx) {
        Err(throw) if op.after_throw => cx.catch(throw).map(|_| Flow::Next),
        closed => closed.map(|()| Flow::Next),
    },
}

#[inline(always)]
fn has_no_elements(vm: &Vm, object: Object<'_>) -> bool {
    let is_empty = object.elements(vm) == crate::NO_ELEMENTS
        || (object.dense_len(vm) == 0 && object.elements_kind(vm).is_dense());
    is_empty && object.class(vm) <= Class::Arguments && !vm.has_indexed_prototypes()
}

#[inline(always)]
pub fn cached_keys<'h>(vm: &'h Vm, object: Object<'h>) -> Option<List<'h>> {
    let keys = object.shape(vm).for_in_keys(vm).filter(|_| has_no_elements(vm, object))?;
    keys.peek(vm, WATCHPOINT).as_cell::<Watchpoint>(vm)?.is_valid(vm).then_some(keys)
}

/// EnumerateObjectProperties, all at once.
fn collect_keys<'s>(cx: &mut Scope<'s>, start: Object<'s>) -> Result<List<'s>> {
    let fuel = cx.remaining_fuel();
    // The enumerable keys of each object on the chain are listed unless an earlier object has that key.
    let (keys, chain, current) = (Vector::new(cx)?, Vector::new(cx)?, cx.local(start)?);
    let mut own_count = None;
    let seen_by_exotic = OrderedMap::new(cx)?;
    loop {
        let cx = &mut cx.turn()?;
        let Some(object) = current.get(cx).as_object() else { break };
        let is_exotic = object.exotic(cx).is_some();
        let own = if is_exotic { object.own_keys(cx)? } else { object.enumerable_own_keys(cx)? };
        for index in 0..own.len(cx) {
            let cx = &mut cx.turn()?;
            let key = own.key(cx, index);
            let mut is_hidden =
                key.as_symbol().is_some() || seen_by_exotic.get(cx, key.to_raw_value())?.is_some();
            cx.charge(chain.len(cx) / 4)?;
            for earlier in 0..chain.len(cx) {
                let earlier = chain.get(cx, earlier).as_object();
                is_hidden =
                    is_hidden || earlier.map_or(Ok(false), |earlier| earlier.has_own_property(cx, key))?;
            }
            if !is_hidden && is_exotic {
                // A proxy is asked about each key once, when its turn comes.
                if !object.is_proxy(cx) {
                    let Some(property) = object.get_own_property(cx, key)? else { continue };
                    is_hidden = !property.is_enumerable();
                }
                seen_by_exotic.set(cx, key.to_raw_value(), Value::TRUE)?;
            }
            if !is_hidden {
                let name = key.to_value(cx)?;
                keys.push(cx, name)?;
            }
        }
        own_count.get_or_insert(keys.len(cx));
        if !is_exotic {
            chain.push(cx, object)?;
        }
        let next = object.get_prototype_of(cx)?;
        current.set(cx, next.map_or(Value::NULL, Value::from));
    }
    let list = List::new(cx, FIRST_KEY + keys.len(cx), Value::UNDEFINED)?;
    (0..keys.len(cx)).for_each(|index| list.set(cx, FIRST_KEY + index, keys.peek(cx, index)));
    let is_all_in_shape = own_count == Some(keys.len(cx)) && has_no_elements(cx, start);
    if is_all_in_shape
        && !start.shape(cx).is_dictionary(cx)
        && let Some(watchpoint) = start.lookup_watchpoint(cx)?
    {
        list.set(cx, SHAPE, start.shape(cx));
        list.set(cx, WATCHPOINT, watchpoint);
        note_direct_slots(cx, list, start.shape(cx));
        start.shape(cx).set_for_in_keys(cx, list);
        cx.refund_fuel(fuel);
    }
    Ok(list)
}

/// Tells compiled code where the values are, if the keys are all the slots of `shape`, and each holds data.
fn note_direct_slots(vm: &Vm, keys: List<'_>, shape: Shape<'_>) {
    let holds_data = |slot| {
        shape.entry(vm, slot).is_some_and(|(_, attributes)| !attributes.contains(Attributes::ACCESSOR))
    };
    let is_direct = !crate::IS_COMPACT
        && shape.internal_slots(vm) == 0
        && keys.len(vm) == FIRST_KEY + shape.len(vm)
        && (0..shape.len(vm)).all(holds_data);
    if is_direct {
        keys.set(vm, DIRECT_SHAPE, shape);
        keys.set(vm, FIRST_OVERFLOWING, FIRST_KEY + u32::from(shape.object_slot_count(vm)));
    }
}

/// Whether a listed key is visited now that its turn has come. It is not if it has been deleted meanwhile.
fn is_still_enumerated(cx: &mut Scope<'_>, start: Object<'_>, key: PropertyKey<'_>) -> Result<bool> {
    let (current, mut has_met_proxy) = (cx.local(start)?, false);
    loop {
        let cx = &mut cx.nested();
        let Some(object) = current.get(cx).as_object() else { return Ok(false) };
        has_met_proxy |= object.is_proxy(cx);
        if has_met_proxy {
            cx.charge(1)?;
            if let Some(property) = object.get_own_property(cx, key)? {
                return Ok(property.is_enumerable());
            }
        } else if object.has_own_property(cx, key)? {
            return Ok(true);
        }
        let next = object.get_prototype_of(cx)?;
        current.set(cx, next.map_or(Value::NULL, Value::from));
    }
}

execute! { ForInPrepare [pure],
    fast |op, m| {
        let object = or_slow!(m.get(op.src).as_object());
        let keys = or_slow!(cached_keys(m.vm, object));
        m.set(op.dst, object);
        m.set(op.dst.plus(1), keys);
        m.set(op.dst.plus(2), FIRST_KEY)
    },
    slow |op, cx, at| {
        let source = at.get(op.src);
        let object = if source.is_nullish() { Object::new(cx, Class::Ordinary, None, &[])? } else { source.to_object(cx)? };
        let keys = collect_keys(cx, object)?;
        at.set(op.dst, object)?;
        at.set(op.dst.plus(1), keys)?;
        at.set(op.dst.plus(2), FIRST_KEY)
    },
}

execute! { ForInNext [pure],
    fast |op, m| {
        let (object, index) = (or_slow!(m.get(op.state).as_object()), m.get(op.state.plus(2)).payload());
        let keys: List = or_slow!(m.get(op.state.plus(1)).as_cell(m.vm));
        if index >= keys.len(m.vm) {
            return Step::Jump(op.done);
        } else if keys.peek(m.vm, SHAPE) != object.shape(m.vm).into() {
            return Step::Slow;
        }
        m.set(op.state.plus(2), index as i32 + 1);
        m.set(op.dst, keys.peek(m.vm, index))
    },
    slow |op, cx, at| {
        let object = at.object(op.state);
        let Some(keys) = at.get(op.state.plus(1)).as_cell::<List>(cx) else { return Ok(Flow::Jump(op.done)) };
        for index in at.get(op.state.plus(2)).payload()..keys.len(cx) {
            let cx = &mut cx.turn()?;
            let name = keys.get(cx, index);
            let key = name.to_property_key(cx)?;
            if is_still_enumerated(cx, object, key)? {
                at.set(op.state.plus(2), index as i32 + 1)?;
                return at.set(op.dst, name);
            }
        }
        Ok(Flow::Jump(op.done))
    },
}

execute! { GetDisposeMethod,
    slow |op, cx, at| {
        let value = at.get(op.src);
        at.set(op.dst, if value.is_nullish() { Value::UNDEFINED } else { cx.library.dispose_method(cx, value, op.is_async)? })
    },
}

execute! { NewSuppressedError,
    slow |op, cx, at| {
        let trace = StackTrace::here(cx)?;
        let prototype = cx.intrinsic(Intrinsic::SuppressedErrorPrototype)?;
        let error = Object::new_error(cx, prototype, trace)?;
        error.put_own(cx, "error", Property::data(at.get(op.error), Attributes::HIDDEN))?;
        error.put_own(cx, "suppressed", Property::data(at.get(op.suppressed), Attributes::HIDDEN))?;
        at.set(op.dst, error)
    },
}
