//! Runs a linked graph in order, with cycles and top-level `await`, as the specification's
//! Evaluate does for Cyclic Module Records.

use ferrite_js_bytecode::FunctionFlags;
use ferrite_js_vm::library::NativeSpec;
use ferrite_js_vm::{Call, Class, Intrinsic, NativeFunction, Result, Scope, Value, Vector, throw_error};

use super::{Module, Slot, Status, load, namespace};
use crate::promise::{Promise, Settlement, attempt, perform_then};

/// For when a body with top-level `await` is fulfilled, and rejected. The capture is the module.
pub(super) static ON_BODY_SETTLED: [NativeSpec; 2] =
    [NativeSpec::new("", 0, on_body_fulfilled), NativeSpec::new("", 1, on_body_rejected)];

pub(super) fn evaluate<'s>(cx: &mut Scope<'s>, module: Module<'_>) -> Result<Promise<'s>> {
    let module = module.cycle_root(cx);
    // Only a host function can start one evaluation inside another.
    if module.status(cx) == Status::Evaluating {
        return Err(throw_error!(cx, Type, "a module cannot be run while it is being evaluated"));
    }
    if let Some(promise) = Promise::of(cx, module.get(cx, Slot::Promise)) {
        return Ok(promise);
    }
    let (promise, stack) = (Promise::new(cx)?, Vector::new(cx)?);
    let outcome = attempt(cx, |cx| module.visit(cx, stack, &mut 0));
    let error = match outcome {
        Ok(Ok(())) => None,
        Ok(Err(exception)) => Some(exception),
        // A limit leaves no exception to keep, so the record itself stands for one.
        Err(_) => Some(module.into()),
    };
    if let Some(error) = error {
        for index in 0..stack.len(cx) {
            let unfinished = Module::from_value(stack.peek(cx, index));
            unfinished.set_status(cx, Status::Evaluated);
            unfinished.set(cx, Slot::Error, error);
        }
    }
    let outcome = outcome?;
    module.set(cx, Slot::Promise, promise);
    if outcome.is_err() || module.status(cx) == Status::Evaluated {
        promise.complete(cx, outcome.map(|()| Value::UNDEFINED))?;
    }
    Ok(promise)
}

impl Module<'_> {
    fn cycle_root<'s>(self, cx: &Scope<'s>) -> Module<'s> {
        Module(self.get(cx, Slot::CycleRoot).as_object().unwrap_or(cx.root(self.0)))
    }

    pub(super) fn has_top_level_await(self, cx: &Scope<'_>) -> bool {
        self.unit(cx).is_some_and(|unit| unit.header().flags.contains(FunctionFlags::ASYNC))
    }

    fn is_async_unfinished(self, cx: &Scope<'_>) -> bool {
        !self.get(cx, Slot::AsyncOrder).is_undefined()
    }

    fn has_failed(self, cx: &Scope<'_>) -> bool {
        !self.get(cx, Slot::Error).is_empty()
    }

    fn rethrow_failure(self, cx: &mut Scope<'_>) -> Result<()> {
        match self.get(cx, Slot::Error) {
            error if error.is_empty() => Ok(()),
            error if error.as_instance(cx, Class::Internal).is_some() => {
                Err(throw_error!(cx, Error, "a limit ended an earlier run of this module"))
            }
            error => Err(cx.throw(error)),
        }
    }

    /// InnerModuleEvaluation. `count` numbers the modules in the order that they are reached.
    fn visit(self, cx: &mut Scope<'_>, stack: Vector<'_>, count: &mut u32) -> Result<()> {
        if self.status(cx) != Status::Linked {
            return self.rethrow_failure(cx);
        }
        cx.check_depth()?;
        let own_index = *count;
        *count += 1;
        stack.push(cx, self)?;
        self.set_status(cx, Status::Evaluating);
        self.set(cx, Slot::AncestorIndex, own_index);
        for index in 0..self.cell::<Vector>(cx, Slot::Requested).len(cx) {
            let cx = &mut cx.turn()?;
            let dependency = self.requested(cx, index);
            dependency.visit(cx, stack, count)?;
            self.depend_on(cx, dependency)?;
        }

        let is_waiting = self.number(cx, Slot::PendingDependencies) > 0;
        if is_waiting || self.has_top_level_await(cx) {
            let order = load::next_async_order(cx)?;
            self.set(cx, Slot::AsyncOrder, order);
        }
        if !is_waiting {
            self.execute(cx)?;
        }

        // A module that reaches nothing before itself finishes its whole cycle.
        let mut is_finishing = self.number(cx, Slot::AncestorIndex) == own_index;
        while is_finishing {
            let cx = &mut cx.nested();
            let member = Module::from_value(stack.pop(cx).expect("this module is on the stack"));
            let is_async = member.is_async_unfinished(cx);
            member.set_status(cx, if is_async { Status::EvaluatingAsync } else { Status::Evaluated });
            member.set(cx, Slot::CycleRoot, self);
            is_finishing = member.0 != self.0;
        }
        Ok(())
    }

    fn depend_on<'s>(self, cx: &mut Scope<'s>, mut dependency: Module<'s>) -> Result<()> {
        if dependency.status(cx) == Status::Evaluating {
            let earliest =
                self.number(cx, Slot::AncestorIndex).min(dependency.number(cx, Slot::AncestorIndex));
            self.set(cx, Slot::AncestorIndex, earliest);
        } else {
            dependency = dependency.cycle_root(cx);
            dependency.rethrow_failure(cx)?;
        }
        if dependency.is_async_unfinished(cx) {
            self.set(cx, Slot::PendingDependencies, self.number(cx, Slot::PendingDependencies) + 1);
            dependency.cell::<Vector>(cx, Slot::AsyncParents).push(cx, self)?;
        }
        Ok(())
    }

    /// ExecuteModule, or ExecuteAsyncModule.
    fn execute(self, cx: &mut Scope<'_>) -> Result<()> {
        let body = self.get(cx, Slot::Body);
        if body.is_undefined() {
            return if self.is_open(cx) { self.run_factory(cx) } else { Ok(()) };
        }
        let result = body.call(cx, Value::UNDEFINED, &[])?;
        if let Some(promise) = Promise::of(cx, result).filter(|_| self.has_top_level_await(cx)) {
            let mut handler = |spec| NativeFunction::closure(cx, Intrinsic::ModuleJobs, spec, &[self.into()]);
            let (on_fulfilled, on_rejected) = (handler(&ON_BODY_SETTLED[0])?, handler(&ON_BODY_SETTLED[1])?);
            perform_then(cx, promise, on_fulfilled.into(), on_rejected.into(), None)?;
        }
        Ok(())
    }

    fn finish_async(self, cx: &mut Scope<'_>, settlement: Settlement<'_>) -> Result<()> {
        self.set_status(cx, Status::Evaluated);
        self.set(cx, Slot::AsyncOrder, Value::UNDEFINED);
        self.set(cx, Slot::Error, settlement.err().unwrap_or(Value::EMPTY));
        Promise::of(cx, self.get(cx, Slot::Promise))
            .map_or(Ok(()), |promise| promise.complete(cx, settlement))
    }

    /// GatherAvailableAncestors: the modules that can run now that this one has, in their order.
    fn available_ancestors<'s>(self, cx: &mut Scope<'s>) -> Result<Vector<'s>> {
        let (available, finished) = (Vector::new(cx)?, Vector::new(cx)?);
        finished.push(cx, self)?;
        while !finished.is_empty(cx) {
            let cx = &mut cx.nested();
            let module = Module::from_value(finished.pop(cx).expect("it is not empty"));
            let parents: Vector = module.cell(cx, Slot::AsyncParents);
            for index in 0..parents.len(cx) {
                let cx = &mut cx.turn()?;
                let parent = Module::from_value(parents.get(cx, index));
                if parent.has_failed(cx) || parent.cycle_root(cx).has_failed(cx) {
                    continue;
                }
                let pending = parent.number(cx, Slot::PendingDependencies) - 1;
                parent.set(cx, Slot::PendingDependencies, pending);
                if pending == 0 {
                    available.push(cx, parent)?;
                    if !parent.has_top_level_await(cx) {
                        finished.push(cx, parent)?;
                    }
                }
            }
        }
        namespace::sort(cx, available, |vm, left, right| {
            let [left, right] =
                [left, right].map(|module| Module::from_value(module).number(vm, Slot::AsyncOrder));
            left.cmp(&right)
        })?;
        Ok(available)
    }

    /// AsyncModuleExecutionRejected.
    fn fail_with_ancestors(self, cx: &mut Scope<'_>, error: Value<'_>) -> Result<()> {
        let pending = Vector::new(cx)?;
        pending.push(cx, self)?;
        loop {
            let cx = &mut cx.turn()?;
            let Some(module) = pending.pop(cx).map(Module::from_value) else { return Ok(()) };
            if module.status(cx) != Status::Evaluated {
                module.finish_async(cx, Err(error))?;
                let parents: Vector = module.cell(cx, Slot::AsyncParents);
                for index in (0..parents.len(cx)).rev() {
                    let cx = &mut cx.turn()?;
                    pending.push(cx, parents.get(cx, index))?;
                }
            }
        }
    }
}

/// AsyncModuleExecutionFulfilled.
fn on_body_fulfilled<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let module = Module::from_value(call.capture(cx, 0));
    if module.status(cx) == Status::Evaluated {
        return Ok(Value::UNDEFINED);
    }
    module.finish_async(cx, Ok(Value::UNDEFINED))?;
    let available = module.available_ancestors(cx)?;
    for index in 0..available.len(cx) {
        let cx = &mut cx.turn()?;
        let ancestor = Module::from_value(available.get(cx, index));
        if ancestor.status(cx) == Status::Evaluated {
            continue;
        }
        match attempt(cx, |cx| ancestor.execute(cx))? {
            Ok(()) if ancestor.has_top_level_await(cx) => {}
            Ok(()) => ancestor.finish_async(cx, Ok(Value::UNDEFINED))?,
            Err(error) => ancestor.fail_with_ancestors(cx, error)?,
        }
    }
    Ok(Value::UNDEFINED)
}

fn on_body_rejected<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    Module::from_value(call.capture(cx, 0)).fail_with_ancestors(cx, call.arg(0))?;
    Ok(Value::UNDEFINED)
}
