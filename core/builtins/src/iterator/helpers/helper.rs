//! Iterator helper objects. The specification describes each as a generator; here its variables are
//! slots, and its kind names a function that runs it to its next value.

use ferrite_js_vm::library::{Conduct, ObjectSpec, method, to_string_tag};
use ferrite_js_vm::{Call, Class, Intrinsic, IteratorRecord, Object, Result, Scope, Value, Vm, type_error};

use super::{producers, result, stored_record, zip};

pub static PROTOTYPE: ObjectSpec = ObjectSpec::plain(&[
    method("next", 0, next).conduct(Conduct::IteratorNext),
    method("return", 0, close),
    to_string_tag("Iterator Helper"),
])
.inherits(Some(Intrinsic::IteratorPrototype));

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Map,
    Filter,
    FlatMap,
    Take,
    Drop,
    Chunks,
    Windows,
    /// Windows that may end with a short one.
    PartialWindows,
    Concat,
    Zip,
}

type Step = for<'s> fn(&mut Scope<'s>, Helper<'_>) -> Result<Option<Value<'s>>>;

/// Each kind's function, in the order of [`Kind`].
const STEPS: [Step; Kind::Zip as usize + 1] = [
    producers::map_step,
    producers::filter_step,
    producers::flat_map_step,
    producers::take_step,
    producers::drop_step,
    producers::chunks_step,
    producers::windows_step,
    producers::windows_step,
    producers::concat_step,
    zip::step,
];

#[derive(Clone, Copy)]
enum State {
    Unstarted,
    Suspended,
    Running,
    Completed,
}

ferrite_js_vm::slots! {
    KIND,
    STATE,
    ARGUMENT,
    COUNTER,
    /// The iterator that values come from, and its `next`.
    SOURCE,
    _SOURCE_NEXT,
    /// The iterator that is being flattened, and its `next`.
    INNER,
    _INNER_NEXT,
    BUFFER,
}
const SLOT_COUNT: usize = 9;

#[derive(Clone, Copy)]
pub struct Helper<'a>(Object<'a>);

impl<'a> Helper<'a> {
    pub fn create(
        cx: &mut Scope<'a>,
        kind: Kind,
        source: Option<IteratorRecord<'_>>,
        argument: Value<'_>,
    ) -> Result<Value<'a>> {
        let mut slots = [Value::int(0); SLOT_COUNT];
        slots[usize::from(KIND)] = Value::int(kind as i32);
        slots[usize::from(ARGUMENT)] = argument;
        let object =
            Object::of_intrinsic(cx, Class::IteratorHelper, Intrinsic::IteratorHelperPrototype, &slots)?;
        Self(object).set_state(cx, State::Unstarted);
        Self(object).set_source(cx, source);
        Ok(object.into())
    }

    /// The helper that `this` is, which must not be running.
    #[inline]
    fn of_this(cx: &mut Scope<'_>, this: Value<'a>) -> Result<Self> {
        match this.as_instance(cx, Class::IteratorHelper).map(Self) {
            Some(helper) if helper.is_in(cx, State::Running) => {
                Err(type_error!(cx, "the iterator is already running"))
            }
            Some(helper) => Ok(helper),
            None => Err(type_error!(cx, "{} is not an iterator helper", this.show(cx))),
        }
    }

    pub fn is(self, vm: &Vm, kind: Kind) -> bool {
        self.0.peek_internal(vm, KIND) == Value::int(kind as i32)
    }

    fn is_in(self, vm: &Vm, state: State) -> bool {
        self.0.peek_internal(vm, STATE) == Value::int(state as i32)
    }

    fn set_state(self, vm: &Vm, state: State) {
        self.0.set_internal(vm, STATE, state as i32);
    }

    /// What the helper was made with: a callback, a number, or a list.
    pub fn argument<'s>(self, cx: &Scope<'s>) -> Value<'s> {
        self.0.internal(cx, ARGUMENT)
    }

    #[inline]
    fn number_in(self, vm: &Vm, slot: u8) -> u64 {
        let number = self.0.peek_internal(vm, slot);
        number.as_int().map_or_else(|| number.as_number().unwrap_or(0.0) as u64, |int| int as u64)
    }

    /// The argument as a count, where infinity is the largest.
    pub fn size(self, vm: &Vm) -> u64 {
        self.number_in(vm, ARGUMENT)
    }

    /// Gives the counter, which starts at zero, and adds one to it.
    #[inline]
    pub fn count(self, vm: &Vm) -> u64 {
        let count = self.number_in(vm, COUNTER);
        self.0.set_internal(vm, COUNTER, count + 1);
        count
    }

    /// The source, unless it is known to be exhausted.
    pub fn source<'s>(self, cx: &Scope<'s>) -> Option<IteratorRecord<'s>> {
        stored_record(cx, self.0, SOURCE)
    }

    pub fn set_source(self, vm: &Vm, record: Option<IteratorRecord<'_>>) {
        self.set_record(vm, SOURCE, record);
    }

    pub fn inner<'s>(self, cx: &Scope<'s>) -> Option<IteratorRecord<'s>> {
        stored_record(cx, self.0, INNER)
    }

    pub fn set_inner(self, vm: &Vm, record: Option<IteratorRecord<'_>>) {
        self.set_record(vm, INNER, record);
    }

    fn set_record(self, vm: &Vm, slot: u8, record: Option<IteratorRecord<'_>>) {
        self.0.set_internal(vm, slot, record.map_or(Value::UNDEFINED, |record| record.iterator.into()));
        self.0.set_internal(vm, slot + 1, record.map_or(Value::UNDEFINED, |record| record.next));
    }

    /// An array that lasts between steps, and that no script sees.
    pub fn buffer<'s>(self, cx: &mut Scope<'s>) -> Result<Object<'s>> {
        let buffer = self.0.internal(cx, BUFFER).as_object().map_or_else(|| Object::new_array(cx, 0), Ok)?;
        self.0.set_internal(cx, BUFFER, buffer);
        Ok(buffer)
    }

    /// Closes every iterator that the helper has open, innermost first.
    fn close_iterators(self, cx: &mut Scope<'_>) -> Result<()> {
        if self.is(cx, Kind::Zip) {
            return zip::close(cx, self);
        }
        let outcome = self.inner(cx).map_or(Ok(()), |inner| inner.close(cx));
        self.source(cx).into_iter().fold(outcome, |outcome, source| close_with(cx, source, outcome))
    }
}

/// IteratorClose, after `outcome`.
pub fn close_with(cx: &mut Scope<'_>, record: IteratorRecord<'_>, outcome: Result<()>) -> Result<()> {
    match outcome {
        Ok(()) => record.close(cx),
        Err(throw) => Err(record.close_after(cx, throw)),
    }
}

fn next<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let helper = Helper::of_this(cx, call.this())?;
    let value = step(cx, helper.0)?;
    result(cx, value)
}

pub fn step<'s>(cx: &mut Scope<'s>, helper: Object<'_>) -> Result<Option<Value<'s>>> {
    let helper = Helper::of_this(cx, helper.into())?;
    if helper.is_in(cx, State::Completed) {
        return Ok(None);
    }
    helper.set_state(cx, State::Running);
    let outcome = STEPS[helper.0.peek_internal(cx, KIND).payload() as usize](cx, helper);
    helper.set_state(cx, if matches!(outcome, Ok(Some(_))) { State::Suspended } else { State::Completed });
    outcome
}

fn close<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let helper = Helper::of_this(cx, call.this())?;
    if !helper.is_in(cx, State::Completed) {
        helper.set_state(
            cx,
            if helper.is_in(cx, State::Unstarted) { State::Completed } else { State::Running },
        );
        let outcome = helper.close_iterators(cx);
        helper.set_state(cx, State::Completed);
        outcome?;
    }
    result(cx, None)
}
