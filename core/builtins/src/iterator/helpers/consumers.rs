//! The methods of `Iterator.prototype` that run an iterator at once.

use ferrite_js_vm::{Call, Object, Result, Scope, Value, type_error};

use super::producers::to_count;
use super::{begin, begin_with_callback};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Consumer {
    Every,
    Find,
    ForEach,
    Some,
}

/// Calls back with each value until the consumer has its answer.
pub fn consume<'s>(cx: &mut Scope<'s>, call: Call<'s>, consumer: Consumer) -> Result<Value<'s>> {
    let (mut record, callback) = begin_with_callback(cx, call)?;
    let exit = cx.exit()?;
    for index in 0u64.. {
        let cx = &mut cx.turn()?;
        let Some(value) = record.step(cx)? else { break };
        let verdict = callback.call(cx, Value::UNDEFINED, &[value, index.into()]);
        let answer = match (consumer, verdict.map_err(|throw| record.close_after(cx, throw))?.to_boolean(cx))
        {
            (Consumer::Every, false) => Value::FALSE,
            (Consumer::Some, true) => Value::TRUE,
            (Consumer::Find, true) => value,
            _ => continue,
        };
        record.close(cx)?;
        return Ok(exit.keep(cx, answer));
    }
    Ok(match consumer {
        Consumer::Every => Value::TRUE,
        Consumer::Some => Value::FALSE,
        Consumer::Find | Consumer::ForEach => Value::UNDEFINED,
    })
}

pub fn includes<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let (mut record, skipped_count) = begin(cx, call, |cx| match call.arg(1).as_number() {
        _ if call.arg(1).is_undefined() => Ok(0),
        Some(count) if libm::trunc(count) == count => to_count(cx, count),
        _ => Err(type_error!(cx, "the count to skip must be an integer, not {}", call.arg(1).show(cx))),
    })?;
    for index in 0u64.. {
        let cx = &mut cx.turn()?;
        let Some(value) = record.step(cx)? else { break };
        if index >= skipped_count && value.same_value_zero(cx, call.arg(0))? {
            return record.close(cx).map(|()| Value::TRUE);
        }
    }
    Ok(Value::FALSE)
}

pub fn reduce<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let (mut record, reducer) = begin_with_callback(cx, call)?;
    let (initial, mut index) = match call.args().get(1) {
        Some(&initial) => (Some(initial), 0u64),
        None => (record.step(cx)?, 1),
    };
    let initial =
        initial.ok_or_else(|| type_error!(cx, "cannot reduce an empty iterator with no initial value"))?;
    let accumulator = cx.local(initial)?;
    record.for_each(cx, &mut |cx, value| {
        let arguments = [accumulator.get(cx), value, index.into()];
        let reduced = reducer.call(cx, Value::UNDEFINED, &arguments)?;
        accumulator.set(cx, reduced);
        index += 1;
        Ok(())
    })?;
    Ok(accumulator.get(cx))
}

pub fn to_array<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let (record, ()) = begin(cx, call, |_| Ok(()))?;
    let array = Object::new_array(cx, 0)?;
    record.for_each(cx, &mut |cx, value| array.push_dense(cx, value))?;
    Ok(array.into())
}
