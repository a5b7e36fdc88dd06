//! `Iterator.zip` and `Iterator.zipKeyed`.

use ferrite_js_vm::{
    Call, Class, IteratorRecord, Keys, Object, Result, Scope, Value, Vector, Vm, type_error,
};

use super::helper::{Helper, Kind, close_with};
use super::producers::choice;
use super::{flattenable, skip};
use crate::object::require_object;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Mode {
    Shortest,
    Longest,
    Strict,
}

const MODES: [Mode; 3] = [Mode::Shortest, Mode::Longest, Mode::Strict];

/// A zip's state: its mode, whether it is keyed, and then the fields of each input.
#[derive(Clone, Copy)]
struct Inputs<'a>(Vector<'a>);

const MODE: u32 = 0;
const IS_KEYED: u32 = 1;
const FIRST_INPUT: u32 = 2;

/// Undefined once the input is no longer open.
const ITERATOR: u32 = 0;
const NEXT: u32 = 1;
const KEY: u32 = 2;
const PADDING: u32 = 3;
const FIELD_COUNT: u32 = 4;

impl<'a> Inputs<'a> {
    fn new(cx: &mut Scope<'a>, mode: Mode, is_keyed: bool) -> Result<Self> {
        let state = Vector::new(cx)?;
        state.push(cx, mode as i32)?;
        state.push(cx, is_keyed)?;
        Ok(Self(state))
    }

    fn of(cx: &Scope<'a>, helper: Helper<'_>) -> Self {
        Self(helper.argument(cx).as_cell(cx).expect("a zip has inputs"))
    }

    fn mode(self, vm: &Vm) -> Mode {
        MODES[self.0.peek(vm, MODE).payload() as usize]
    }

    /// Where each input's fields start.
    fn starts(self, vm: &Vm) -> impl DoubleEndedIterator<Item = u32> + use<> {
        (FIRST_INPUT..self.0.len(vm)).step_by(FIELD_COUNT as usize)
    }

    fn add(self, cx: &mut Scope<'_>, iterable: Value<'_>, key: Value<'_>) -> Result<()> {
        let record = flattenable(cx, iterable)?;
        [record.iterator.into(), record.next, key, Value::UNDEFINED]
            .into_iter()
            .try_for_each(|field| self.0.push(cx, field))
    }

    /// An input's iterator, if it is open.
    fn record<'s>(self, cx: &Scope<'s>, start: u32) -> Option<IteratorRecord<'s>> {
        let iterator = self.0.get(cx, start + ITERATOR).as_object()?;
        Some(IteratorRecord { iterator, next: self.0.get(cx, start + NEXT) })
    }

    fn set_finished(self, vm: &Vm, start: u32) {
        self.0.set(vm, start + ITERATOR, Value::UNDEFINED);
    }

    fn is_any_open(self, vm: &Vm) -> bool {
        self.starts(vm).any(|start| self.0.peek(vm, start + ITERATOR).is_object())
    }

    /// IteratorCloseAll.
    fn close(self, cx: &mut Scope<'_>, mut outcome: Result<()>) -> Result<()> {
        for start in self.starts(cx).rev() {
            let cx = &mut cx.turn()?;
            if let Some(record) = self.record(cx, start) {
                outcome = close_with(cx, record, outcome);
            }
        }
        outcome
    }

    /// The helper, unless gathering the inputs threw.
    fn finish(self, cx: &mut Scope<'a>, gathered: Result<()>) -> Result<Value<'a>> {
        if gathered.is_err() {
            self.close(cx, gathered)?;
        }
        Helper::create(cx, Kind::Zip, None, self.0.into())
    }
}

/// The iterables, the mode, and any padding.
fn read_arguments<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<(Object<'s>, Mode, Option<Object<'s>>)> {
    let iterables = require_object(cx, call.arg(0), "the iterables")?;
    if call.arg(1).is_undefined() {
        return Ok((iterables, Mode::Shortest, None));
    }
    let options = require_object(cx, call.arg(1), "the options")?;
    let mode = options.get(cx, "mode")?;
    let mode = MODES[choice(cx, mode, &["shortest", "longest", "strict"])?];
    let padding = if mode == Mode::Longest { options.get(cx, "padding")? } else { Value::UNDEFINED };
    let padding =
        if padding.is_undefined() { None } else { Some(require_object(cx, padding, "the padding")?) };
    Ok((iterables, mode, padding))
}

pub fn zip<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let (iterables, mode, padding) = read_arguments(cx, call)?;
    let inputs = Inputs::new(cx, mode, false)?;
    let gathered = gather_listed(cx, inputs, iterables)
        .and_then(|()| padding.map_or(Ok(()), |padding| pad_listed(cx, inputs, padding)));
    inputs.finish(cx, gathered)
}

fn gather_listed(cx: &mut Scope<'_>, inputs: Inputs<'_>, iterables: Object<'_>) -> Result<()> {
    IteratorRecord::get(cx, iterables.into())?.for_each(cx, &mut |cx, iterable| {
        let added = inputs.add(cx, iterable, Value::UNDEFINED);
        // The inputs are closed before the iterator that gave them.
        if added.is_ok() {
            added
        } else {
            inputs.close(cx, added).inspect_err(|_| inputs.0.truncate(cx, FIRST_INPUT))
        }
    })
}

fn pad_listed(cx: &mut Scope<'_>, inputs: Inputs<'_>, padding: Object<'_>) -> Result<()> {
    let mut record = IteratorRecord::get(cx, padding.into())?;
    for start in inputs.starts(cx) {
        let cx = &mut cx.turn()?;
        let Some(value) = record.step(cx)? else { return Ok(()) };
        inputs.0.set(cx, start + PADDING, value);
    }
    record.close(cx)
}

pub fn zip_keyed<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let (iterables, mode, padding) = read_arguments(cx, call)?;
    let inputs = Inputs::new(cx, mode, true)?;
    let gathered = gather_keyed(cx, inputs, iterables)
        .and_then(|()| padding.map_or(Ok(()), |padding| pad_keyed(cx, inputs, padding)));
    inputs.finish(cx, gathered)
}

fn gather_keyed(cx: &mut Scope<'_>, inputs: Inputs<'_>, iterables: Object<'_>) -> Result<()> {
    iterables.for_each_enumerable(cx, Keys::AllBut(&[]), &mut |cx, key, iterable| {
        if iterable.is_undefined() { Ok(()) } else { inputs.add(cx, iterable, key.to_raw_value()) }
    })
}

fn pad_keyed(cx: &mut Scope<'_>, inputs: Inputs<'_>, padding: Object<'_>) -> Result<()> {
    for start in inputs.starts(cx) {
        let cx = &mut cx.turn()?;
        let key = inputs.0.key(cx, start + KEY);
        let value = padding.get(cx, key)?;
        inputs.0.set(cx, start + PADDING, value);
    }
    Ok(())
}

pub fn close(cx: &mut Scope<'_>, helper: Helper<'_>) -> Result<()> {
    Inputs::of(cx, helper).close(cx, Ok(()))
}

pub fn step<'s>(cx: &mut Scope<'s>, helper: Helper<'_>) -> Result<Option<Value<'s>>> {
    let inputs = Inputs::of(cx, helper);
    match next_row(cx, inputs) {
        Ok(Some(row)) => Ok(Some(row.into())),
        outcome => inputs.close(cx, outcome.map(|_| ())).map(|()| None),
    }
}

/// A value from each input, or `None` at the end. An input that ends or throws is no longer open.
fn next_row<'s>(cx: &mut Scope<'s>, inputs: Inputs<'_>) -> Result<Option<Object<'s>>> {
    let is_keyed = inputs.0.peek(cx, IS_KEYED) == Value::TRUE;
    let row = if is_keyed { Object::new(cx, Class::Ordinary, None, &[]) } else { Object::new_array(cx, 0) }?;
    for start in inputs.starts(cx) {
        let cx = &mut cx.turn()?;
        let outcome = inputs.record(cx, start).map_or(Ok(None), |mut record| record.step(cx));
        if !matches!(outcome, Ok(Some(_))) {
            inputs.set_finished(cx, start);
        }
        let value = match (outcome?, inputs.mode(cx)) {
            (Some(value), _) => value,
            (None, Mode::Longest) => inputs.0.get(cx, start + PADDING),
            (None, Mode::Shortest) => return Ok(None),
            (None, Mode::Strict) => return check_all_end(cx, inputs, start).map(|()| None),
        };
        if is_keyed {
            let key = inputs.0.key(cx, start + KEY);
            row.create(cx, key, value)?;
        } else {
            row.push_dense(cx, value)?;
        }
    }
    Ok(inputs.is_any_open(cx).then_some(row))
}

/// Throws unless the input at `ended` is the first, and all the others end now too.
fn check_all_end(cx: &mut Scope<'_>, inputs: Inputs<'_>, ended: u32) -> Result<()> {
    for start in inputs.starts(cx) {
        let cx = &mut cx.turn()?;
        let Some(record) = inputs.record(cx, start) else { continue };
        if start < ended || skip(cx, record).inspect_err(|_| inputs.set_finished(cx, start))? {
            return Err(type_error!(cx, "the iterators of a strict zip have different lengths"));
        }
        inputs.set_finished(cx, start);
    }
    Ok(())
}
