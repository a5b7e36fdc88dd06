//! `Promise.all`, `allSettled`, `any` and `race`.

use ferrite_js_vm::library::{NativeSpec, StaticKey};
use ferrite_js_vm::{
    Call, IS_COMPACT, Intrinsic, IteratorRecord, JsString, List, NativeFunction, Object, Result, Scope,
    Value, Vector, Vm, names,
};

use super::{Capability, Promise, Settlement, attempt, new_capability, perform_then};
use crate::error;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Combinator {
    All,
    AllSettled,
    Any,
    Race,
}

impl Combinator {
    fn from_number(number: u32) -> Self {
        [Self::All, Self::AllSettled, Self::Any, Self::Race][number as usize]
    }

    /// Whether it collects fulfilments, and rejections. An outcome that it does not collect decides it.
    fn collects(self) -> [bool; 2] {
        [matches!(self, Self::All | Self::AllSettled), matches!(self, Self::AllSettled | Self::Any)]
    }
}

/// For an element's fulfilment, and its rejection. The captures are the tally and the element's index.
pub(super) static ON_ELEMENT: [NativeSpec; 2] =
    [NativeSpec::new("", 1, on_element), NativeSpec::new("", 1, on_element).variant(1)];

/// What the elements of one call share.
#[derive(Clone, Copy)]
pub(super) struct Tally<'a>(List<'a>);

impl<'a> Tally<'a> {
    const COMBINATOR: u32 = 0;
    /// A vector whose items are empty until their elements settle.
    const RESULTS: u32 = 1;
    /// The unsettled elements, and one more until the iteration ends.
    const REMAINING: u32 = 2;
    /// The functions that resolve and reject the combined promise.
    const DECIDERS: u32 = 3;

    pub fn of(vm: &Vm, value: Value<'a>) -> Option<Self> {
        value.as_cell(vm).map(Self)
    }

    fn combinator(self, vm: &Vm) -> Combinator {
        Combinator::from_number(self.0.peek(vm, Self::COMBINATOR).payload())
    }

    fn results<'s>(self, cx: &Scope<'s>) -> Vector<'s> {
        self.0.get(cx, Self::RESULTS).as_cell(cx).expect("a tally has results")
    }

    /// `side` is 0 for the one that resolves.
    fn decider<'s>(self, cx: &Scope<'s>, side: usize) -> Value<'s> {
        self.0.get(cx, Self::DECIDERS + side as u32)
    }

    fn add_remaining(self, vm: &Vm, change: i32) -> u32 {
        let remaining = self.0.peek(vm, Self::REMAINING).payload().wrapping_add_signed(change);
        self.0.set(vm, Self::REMAINING, remaining);
        remaining
    }

    /// Counts one down. After the last, gives what the combined promise settles with.
    fn count_down<'s>(self, cx: &mut Scope<'s>) -> Result<Option<Value<'s>>> {
        if self.add_remaining(cx, -1) > 0 || self.combinator(cx) == Combinator::Race {
            return Ok(None);
        }
        let results = self.results(cx);
        let array = Object::new_array(cx, results.len(cx))?;
        for index in 0..results.len(cx) {
            let cx = &mut cx.turn()?;
            let result = results.get(cx, index);
            array.push_dense(cx, result)?;
        }
        let is_error = self.combinator(cx) == Combinator::Any;
        Ok(Some(if is_error { error::new_aggregate(cx, array)? } else { array }.into()))
    }

    /// Counts one more element, and gives its index.
    fn add_element(self, cx: &mut Scope<'_>) -> Result<Value<'static>> {
        let results = self.results(cx);
        let index = results.len(cx).into();
        if self.combinator(cx) != Combinator::Race {
            results.push(cx, Value::EMPTY)?;
            self.add_remaining(cx, 1);
        }
        Ok(index)
    }

    /// Has `element` tell of its outcome. With `is_plain`, the deciders never throw.
    fn wait_for(self, cx: &mut Scope<'_>, element: Value<'_>, is_plain: bool) -> Result<()> {
        let captures = [self.0.into(), self.add_element(cx)?];
        // No script could see the handlers, or the promise that `then` would make.
        if let Some(promise) =
            Promise::of(cx, element).filter(|promise| is_plain && promise.has_plain_then(cx))
        {
            return perform_then(cx, promise, captures[0], captures[1], None);
        }
        let mut handlers = [0, 1].map(|side| self.decider(cx, side));
        for (side, is_collected) in self.combinator(cx).collects().into_iter().enumerate() {
            if is_collected {
                handlers[side] =
                    NativeFunction::closure(cx, Intrinsic::Promise, &ON_ELEMENT[side], &captures)?.into();
            }
        }
        element.invoke(cx, names::THEN, &handlers).map(drop)
    }

    /// Does what the handler for the element at `index` does.
    pub fn tell<'s>(self, cx: &mut Scope<'s>, index: u32, settlement: Settlement<'_>) -> Result<Value<'s>> {
        let (Ok(value) | Err(value)) = settlement;
        let side = usize::from(settlement.is_err());
        if !self.combinator(cx).collects()[side] {
            return self.decider(cx, side).call(cx, Value::UNDEFINED, &[value]);
        }
        let results = self.results(cx);
        if !results.peek(cx, index).is_empty() {
            return Ok(Value::UNDEFINED);
        }
        results.set(cx, index, value);
        if self.combinator(cx) == Combinator::AllSettled {
            let (status, key) = [("fulfilled", "value"), ("rejected", "reason")][side];
            let (report, status) = (Object::plain(cx)?, JsString::literal(cx, status)?);
            report.create(cx, "status", status)?;
            report.create(cx, key, value)?;
            results.set(cx, index, report);
        }
        match self.count_down(cx)? {
            Some(result) => {
                let is_rejection = self.combinator(cx) == Combinator::Any;
                self.decider(cx, is_rejection.into()).call(cx, Value::UNDEFINED, &[result])
            }
            None => Ok(Value::UNDEFINED),
        }
    }
}

pub(super) fn combine<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let (constructor, combinator) = (call.this(), Combinator::from_number(call.variant(cx).into()));
    let capability = new_capability(cx, constructor)?;
    let is_plain = !IS_COMPACT && matches!(capability, Capability::Direct(_));
    let (promise, [resolve, reject]) = capability.into_parts(cx)?;
    let outcome = attempt(cx, |cx| {
        let to_promise = constructor.get(cx, "resolve")?;
        let function = to_promise.require_callable(cx)?;
        let native = NativeFunction::of(cx, function).filter(|_| is_plain);
        let is_own_resolve = native.is_some_and(|native| {
            native.realm(cx) == cx.current_realm()
                && native.place_in_library(cx) == Some((Intrinsic::Promise, Some(StaticKey::Name("resolve"))))
        });
        let fields = [(combinator as i32).into(), Vector::new(cx)?.into(), 1.into(), resolve, reject];
        let tally = Tally(List::from_slice(cx, &fields)?);
        IteratorRecord::get(cx, call.arg(0))?.for_each(cx, &mut |cx, element| {
            let element = match is_own_resolve {
                true => super::resolve(cx, element)?.into(),
                false => to_promise.call(cx, constructor, &[element])?,
            };
            tally.wait_for(cx, element, is_plain)
        })?;
        match tally.count_down(cx)? {
            Some(error) if combinator == Combinator::Any => Err(cx.throw(error)),
            Some(results) => resolve.call(cx, Value::UNDEFINED, &[results]).map(drop),
            None => Ok(()),
        }
    })?;
    if let Err(exception) = outcome {
        reject.call(cx, Value::UNDEFINED, &[exception])?;
    }
    Ok(promise)
}

/// The function that resolves the combined promise, if `handler` is that of one of its elements.
pub(super) fn finisher_of<'h>(vm: &'h Vm, handler: Value<'h>) -> Option<Value<'h>> {
    let tally = NativeFunction::capture_of(vm, handler, &ON_ELEMENT[0], 0).unwrap_or(handler);
    Some(Tally::of(vm, tally)?.0.peek(vm, Tally::DECIDERS))
}

fn on_element<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let tally = Tally::of(cx, call.capture(cx, 0)).expect("an element has its tally");
    let settlement = if call.variant(cx) == 0 { Ok(call.arg(0)) } else { Err(call.arg(0)) };
    tally.tell(cx, call.capture(cx, 1).payload(), settlement)
}
