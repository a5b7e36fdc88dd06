//! `Promise.all`, `allSettled`, `any` and `race`.

use ferrite_js_vm::library::NativeSpec;
use ferrite_js_vm::{
    Call, Intrinsic, IteratorRecord, List, NativeFunction, Object, Result, Scope, Value, Vector, Vm, names,
};

use super::{attempt, new_capability};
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
struct Tally<'a>(List<'a>);

impl<'a> Tally<'a> {
    const COMBINATOR: u32 = 0;
    /// A vector whose items are empty until their elements settle.
    const RESULTS: u32 = 1;
    /// The unsettled elements, and one more until the iteration ends.
    const REMAINING: u32 = 2;
    /// The function to call when none remains.
    const FINISH: u32 = 3;

    fn combinator(self, vm: &Vm) -> Combinator {
        Combinator::from_number(self.0.peek(vm, Self::COMBINATOR).payload())
    }

    fn results<'s>(self, cx: &Scope<'s>) -> Vector<'s> {
        self.0.get(cx, Self::RESULTS).as_cell(cx).expect("a tally has results")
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

    /// The handlers for one more element; `deciders` resolve and reject the combined promise.
    fn add_element(self, cx: &mut Scope<'a>, deciders: [Value<'a>; 2]) -> Result<[Value<'a>; 2]> {
        let (results, mut handlers) = (self.results(cx), deciders);
        let captures = [self.0.into(), results.len(cx).into()];
        for (side, is_collected) in self.combinator(cx).collects().into_iter().enumerate() {
            if is_collected {
                handlers[side] =
                    NativeFunction::closure(cx, Intrinsic::Promise, &ON_ELEMENT[side], &captures)?.into();
            }
        }
        if handlers != deciders {
            results.push(cx, Value::EMPTY)?;
            self.add_remaining(cx, 1);
        }
        Ok(handlers)
    }
}

pub(super) fn combine<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let (constructor, combinator) = (call.this(), Combinator::from_number(call.variant(cx).into()));
    let (promise, [resolve, reject]) = new_capability(cx, constructor)?.into_parts(cx)?;
    let outcome = attempt(cx, |cx| {
        let to_promise = constructor.get(cx, "resolve")?;
        to_promise.require_callable(cx)?;
        let (results, finish) =
            (Vector::new(cx)?, if combinator == Combinator::Any { reject } else { resolve });
        let tally =
            Tally(List::from_slice(cx, &[(combinator as i32).into(), results.into(), 1.into(), finish])?);
        IteratorRecord::get(cx, call.arg(0))?.for_each(cx, &mut |cx, element| {
            let element = to_promise.call(cx, constructor, &[element])?;
            let deciders = [cx.root(resolve), cx.root(reject)];
            let handlers = Tally(cx.root(tally.0)).add_element(cx, deciders)?;
            element.invoke(cx, names::THEN, &handlers).map(drop)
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

/// The function that settles the combined promise, if `handler` is that of one of its elements.
pub(super) fn finisher_of<'h>(vm: &'h Vm, handler: Value<'h>) -> Option<Value<'h>> {
    let tally = NativeFunction::capture_of(vm, handler, &ON_ELEMENT[0], 0)?;
    Some(tally.as_cell::<List>(vm)?.peek(vm, Tally::FINISH))
}

fn on_element<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let tally = Tally(call.capture(cx, 0).as_cell(cx).expect("an element has its tally"));
    let (results, index) = (tally.results(cx), call.capture(cx, 1).payload());
    if !results.peek(cx, index).is_empty() {
        return Ok(Value::UNDEFINED);
    }
    results.set(cx, index, call.arg(0));
    if tally.combinator(cx) == Combinator::AllSettled {
        let (status, key) = [("fulfilled", "value"), ("rejected", "reason")][usize::from(call.variant(cx))];
        let (report, status) = (Object::plain(cx)?, cx.string(status)?);
        report.create(cx, "status", status)?;
        report.create(cx, key, call.arg(0))?;
        results.set(cx, index, report);
    }
    match tally.count_down(cx)? {
        Some(result) => tally.0.get(cx, Tally::FINISH).call(cx, Value::UNDEFINED, &[result]),
        None => Ok(Value::UNDEFINED),
    }
}
