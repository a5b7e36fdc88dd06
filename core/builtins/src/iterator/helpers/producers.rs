//! The methods that make a lazy iterator from others, and the step that each one's `next` takes.

use ferrite_js_vm::convert::MAX_SAFE_INTEGER;
use ferrite_js_vm::{
    Call, IteratorRecord, List, Object, Result, Scope, Value, WellKnown, range_error, type_error,
};

use super::helper::{Helper, Kind};
use super::{begin, begin_with_callback, flattenable, skip};
use crate::object::require_object;

/// `map`, `filter` and `flatMap`.
pub fn with_callback<'s>(cx: &mut Scope<'s>, call: Call<'s>, kind: Kind) -> Result<Value<'s>> {
    let (source, callback) = begin_with_callback(cx, call)?;
    Helper::create(cx, kind, Some(source), callback)
}

/// `take` and `drop`.
pub fn with_limit<'s>(cx: &mut Scope<'s>, call: Call<'s>, kind: Kind) -> Result<Value<'s>> {
    let (source, limit) =
        begin(cx, call, |cx| call.arg(0).to_number(cx).and_then(|limit| to_count(cx, limit)))?;
    Helper::create(cx, kind, Some(source), limit.into())
}

/// A number of values to take or skip. Infinity is more than any iterator gives.
pub fn to_count(cx: &mut Scope<'_>, count: f64) -> Result<u64> {
    if count == f64::INFINITY || (count > -1.0 && count <= MAX_SAFE_INTEGER as f64) {
        return Ok(count as u64);
    }
    Err(range_error!(cx, "invalid count {}", Value::number(count).show(cx)))
}

/// `chunks` and `windows`.
pub fn with_size<'s>(cx: &mut Scope<'s>, call: Call<'s>, kind: Kind) -> Result<Value<'s>> {
    let (size, undersized) = (call.arg(0), call.arg(1));
    let (source, kind) = begin(cx, call, |cx| {
        let Some(number) =
            size.as_number().filter(|&number| number.is_finite() && libm::trunc(number) == number)
        else {
            return Err(type_error!(cx, "the size must be an integer, not {}", size.show(cx)));
        };
        if !(1.0..=f64::from(u32::MAX)).contains(&number) {
            return Err(range_error!(cx, "invalid size {}", size.show(cx)));
        }
        if kind == Kind::Chunks {
            return Ok(kind);
        }
        Ok([Kind::Windows, Kind::PartialWindows][choice(cx, undersized, &["only-full", "allow-partial"])?])
    })?;
    Helper::create(cx, kind, Some(source), size)
}

/// Which of `choices` an option is. Undefined is the first.
pub fn choice(cx: &mut Scope<'_>, option: Value<'_>, choices: &[&str]) -> Result<usize> {
    if option.is_undefined() {
        return Ok(0);
    }
    let text = option.as_string().map(|text| text.flatten(cx)).transpose()?;
    let found = text.and_then(|text| choices.iter().position(|choice| text.chars(cx).is(choice)));
    let list = core::fmt::from_fn(|f| choices.iter().try_for_each(|choice| write!(f, " \"{choice}\"")));
    found.ok_or_else(|| type_error!(cx, "{} is not one of{list}", option.show(cx)))
}

/// `Iterator.concat`. Its argument is a list of each iterable followed by its method.
pub fn concat<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let iterables = List::new(cx, 2 * call.args().len() as u32, Value::UNDEFINED)?;
    for (&iterable, index) in call.args().iter().zip(0..) {
        let cx = &mut cx.turn()?;
        require_object(cx, iterable, "an iterable")?;
        let Some(method) = iterable.get_method(cx, WellKnown::Iterator)? else {
            return Err(type_error!(cx, "{} is not iterable", iterable.show(cx)));
        };
        iterables.set(cx, 2 * index, iterable);
        iterables.set(cx, 2 * index + 1, method);
    }
    Helper::create(cx, Kind::Concat, None, iterables.into())
}

/// The source's next value.
fn pull<'s>(cx: &mut Scope<'s>, helper: Helper<'_>) -> Result<Option<Value<'s>>> {
    let value = helper.source(cx).map_or(Ok(None), |mut source| source.step(cx))?;
    if value.is_none() {
        helper.set_source(cx, None);
    }
    Ok(value)
}

/// Closes the source if `outcome` is a throw.
fn close_if_thrown<T>(cx: &mut Scope<'_>, helper: Helper<'_>, outcome: Result<T>) -> Result<T> {
    outcome.map_err(|throw| match helper.source(cx) {
        Some(source) => source.close_after(cx, throw),
        None => throw,
    })
}

fn call_back<'s>(cx: &mut Scope<'s>, helper: Helper<'_>, value: Value<'_>) -> Result<Value<'s>> {
    let index = helper.count(cx);
    let outcome = helper.argument(cx).call(cx, Value::UNDEFINED, &[value, index.into()]);
    close_if_thrown(cx, helper, outcome)
}

pub fn map_step<'s>(cx: &mut Scope<'s>, helper: Helper<'_>) -> Result<Option<Value<'s>>> {
    pull(cx, helper)?.map(|value| call_back(cx, helper, value)).transpose()
}

pub fn filter_step<'s>(cx: &mut Scope<'s>, helper: Helper<'_>) -> Result<Option<Value<'s>>> {
    let exit = cx.exit()?;
    loop {
        let cx = &mut cx.turn()?;
        let Some(value) = pull(cx, helper)? else { return Ok(None) };
        if call_back(cx, helper, value)?.to_boolean(cx) {
            return Ok(Some(exit.keep(cx, value)));
        }
    }
}

pub fn take_step<'s>(cx: &mut Scope<'s>, helper: Helper<'_>) -> Result<Option<Value<'s>>> {
    if helper.count(cx) < helper.size(cx) {
        return pull(cx, helper);
    }
    helper.source(cx).map_or(Ok(()), |source| source.close(cx))?;
    Ok(None)
}

pub fn drop_step<'s>(cx: &mut Scope<'s>, helper: Helper<'_>) -> Result<Option<Value<'s>>> {
    let Some(source) = helper.source(cx) else { return Ok(None) };
    while helper.count(cx) < helper.size(cx) {
        if !skip(&mut cx.turn()?, source)? {
            return Ok(None);
        }
    }
    pull(cx, helper)
}

/// Pulls values into `array` until it has the helper's size, and says whether it got there.
fn fill(cx: &mut Scope<'_>, helper: Helper<'_>, array: Object<'_>) -> Result<bool> {
    while u64::from(array.dense_len(cx)) < helper.size(cx) {
        let cx = &mut cx.turn()?;
        let Some(value) = pull(cx, helper)? else { return Ok(false) };
        array.push_dense(cx, value)?;
    }
    Ok(true)
}

pub fn chunks_step<'s>(cx: &mut Scope<'s>, helper: Helper<'_>) -> Result<Option<Value<'s>>> {
    let chunk = Object::new_array(cx, 0)?;
    fill(cx, helper, chunk)?;
    Ok((chunk.dense_len(cx) > 0).then_some(chunk.into()))
}

pub fn windows_step<'s>(cx: &mut Scope<'s>, helper: Helper<'_>) -> Result<Option<Value<'s>>> {
    let (buffer, is_first) = (helper.buffer(cx)?, helper.count(cx) == 0);
    let is_full = fill(cx, helper, buffer)?;
    let len = buffer.dense_len(cx);
    if !(is_full || (is_first && len > 0 && helper.is(cx, Kind::PartialWindows))) {
        return Ok(None);
    }
    let window = Object::new_array(cx, len)?;
    window.append_dense(cx, buffer, 0..len)?;
    buffer.shift_dense(cx, 1);
    Ok(Some(window.into()))
}

type Open = for<'s> fn(&mut Scope<'s>, Helper<'_>) -> Result<Option<IteratorRecord<'s>>>;

/// The next value of the inner iterator, or else of the first one from `open` that has any.
fn flatten<'s>(cx: &mut Scope<'s>, helper: Helper<'_>, open: Open) -> Result<Option<Value<'s>>> {
    let exit = cx.exit()?;
    loop {
        let cx = &mut cx.turn()?;
        let outcome = helper.inner(cx).map_or(Ok(None), |mut inner| inner.step(cx));
        if let Some(value) = close_if_thrown(cx, helper, outcome)? {
            return Ok(Some(exit.keep(cx, value)));
        }
        let Some(inner) = open(cx, helper)? else { return Ok(None) };
        helper.set_inner(cx, Some(inner));
    }
}

pub fn flat_map_step<'s>(cx: &mut Scope<'s>, helper: Helper<'_>) -> Result<Option<Value<'s>>> {
    flatten(cx, helper, |cx, helper| {
        let Some(mapped) = map_step(cx, helper)? else { return Ok(None) };
        let outcome = flattenable(cx, mapped);
        close_if_thrown(cx, helper, outcome).map(Some)
    })
}

pub fn concat_step<'s>(cx: &mut Scope<'s>, helper: Helper<'_>) -> Result<Option<Value<'s>>> {
    flatten(cx, helper, |cx, helper| {
        let index = 2 * helper.count(cx) as u32;
        let iterables = helper.argument(cx).as_cell::<List>(cx).filter(|iterables| index < iterables.len(cx));
        let Some(iterables) = iterables else { return Ok(None) };
        let (iterable, method) = (iterables.get(cx, index), iterables.get(cx, index + 1));
        IteratorRecord::from_method(cx, iterable, method).map(Some)
    })
}
