//! Runs a linked graph in order, with cycles and top-level `await`, as the specification's
//! Evaluate does for Cyclic Module Records.
//!
//! Where it has got to is kept in the heap and not on the native stack, so that a module's body can pause.

use ferrite_js_bytecode::FunctionFlags;
use ferrite_js_vm::library::NativeSpec;
use ferrite_js_vm::{
    Call, Class, Intrinsic, List, NativeFunction, Result, Scope, Value, Vector, throw_error,
};

use super::{Module, Slot, Status, load, namespace};
use crate::promise::{Promise, Settlement, attempt, perform_then};

/// For when a body with top-level `await` is fulfilled, and rejected. The capture is the module.
pub(super) static ON_BODY_SETTLED: [NativeSpec; 2] =
    [NativeSpec::new("", 0, on_body_fulfilled), NativeSpec::new("", 1, on_body_rejected)];

/// Whether a pause in a module's body may [pass through](ferrite_js_vm::Vm::continue_with) the caller.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pausing {
    Allowed,
    Forbidden,
}

pub(super) fn evaluate<'s>(cx: &mut Scope<'s>, module: Module<'_>, pausing: Pausing) -> Result<Promise<'s>> {
    let module = module.cycle_root(cx);
    // Only a host function can start one evaluation inside another.
    if module.status(cx) == Status::Evaluating {
        return Err(throw_error!(cx, Type, "a module cannot be run while it is being evaluated"));
    }
    if let Some(promise) = Promise::of(cx, module.get(cx, Slot::Promise)) {
        return Ok(promise);
    }
    let (promise, stack, path) = (Promise::new(cx)?, Vector::new(cx)?, Vector::new(cx)?);
    let walk =
        Walk(List::from_slice(cx, &[module.into(), promise.into(), stack.into(), path.into(), 0.into()])?);
    let entered = walk.enter(cx, module);
    walk.go_on(cx, entered, pausing).map(|_| promise)
}

/// InnerModuleEvaluation, for a whole graph.
#[derive(Clone, Copy)]
struct Walk<'a>(List<'a>);

impl Walk<'_> {
    const MODULE: u32 = 0;
    const PROMISE: u32 = 1;
    /// The modules whose cycles are unfinished.
    const STACK: u32 = 2;
    /// For each module that is being visited: itself, its number, and how many of its steps are done.
    const PATH: u32 = 3;
    /// Numbers the modules in the order that they are reached.
    const COUNT: u32 = 4;

    fn vector<'s>(self, cx: &Scope<'s>, field: u32) -> Vector<'s> {
        self.0.get(cx, field).as_cell(cx).expect("the field is a vector")
    }

    fn enter(self, cx: &mut Scope<'_>, module: Module<'_>) -> Result<()> {
        if module.status(cx) != Status::Linked {
            return module.rethrow_failure(cx);
        }
        let (number, path) = (self.0.peek(cx, Self::COUNT).payload(), self.vector(cx, Self::PATH));
        self.0.set(cx, Self::COUNT, number + 1);
        self.vector(cx, Self::STACK).push(cx, module)?;
        module.set_status(cx, Status::Evaluating);
        module.set(cx, Slot::AncestorIndex, number);
        [Value::from(module), number.into(), 0.into()].into_iter().try_for_each(|item| path.push(cx, item))
    }

    /// A module has a step for each of its dependencies, one for its body, and one to leave it.
    fn take_steps(self, cx: &mut Scope<'_>, pausing: Pausing) -> Result<()> {
        let path = self.vector(cx, Self::PATH);
        while let Some(top) = path.len(cx).checked_sub(3) {
            let cx = &mut cx.turn()?;
            let module = Module::from_value(path.get(cx, top));
            let [number, step] = [top + 1, top + 2].map(|index| path.peek(cx, index).payload());
            let dependency_count = module.cell::<Vector>(cx, Slot::Requested).len(cx);
            let dependency = (step < dependency_count).then(|| module.requested(cx, step));
            match dependency {
                // This step is taken again once the dependency has been visited.
                Some(dependency) if dependency.status(cx) == Status::Linked => self.enter(cx, dependency)?,
                Some(dependency) => {
                    path.set(cx, top + 2, step + 1);
                    dependency.rethrow_failure(cx)?;
                    module.depend_on(cx, dependency)?;
                }
                None if step == dependency_count => {
                    path.set(cx, top + 2, step + 1);
                    module.execute_unless_waiting(cx, pausing)?;
                }
                None => {
                    path.truncate(cx, top);
                    module.finish_cycle(cx, self.vector(cx, Self::STACK), number);
                }
            }
        }
        Ok(())
    }

    /// Goes on after `last`, which is how the latest step ended, and gives the promise.
    fn go_on<'s>(self, cx: &mut Scope<'s>, last: Result<()>, pausing: Pausing) -> Result<Value<'s>> {
        let walked = last.and_then(|()| self.take_steps(cx, pausing));
        let outcome = attempt(cx, |_| walked);
        let (module, promise) =
            (Module::from_value(self.0.get(cx, Self::MODULE)), self.0.get(cx, Self::PROMISE));
        let error = match outcome {
            Ok(Ok(())) => None,
            Ok(Err(exception)) => Some(exception),
            Err(throw) if cx.is_pausing() => {
                return Err(cx.continue_with(throw, self.0.into(), |cx, walk, result| {
                    Walk(walk.as_cell(cx).expect("it is the walk")).go_on(
                        cx,
                        result.map(drop),
                        Pausing::Allowed,
                    )
                }));
            }
            // A limit leaves no exception to keep, so the record itself stands for one.
            Err(_) => Some(module.into()),
        };
        if let Some(error) = error {
            for unfinished in self.vector(cx, Self::STACK).values(cx).map(Module::from_value) {
                unfinished.set_status(cx, Status::Evaluated);
                unfinished.set(cx, Slot::Error, error);
            }
        }
        let outcome = outcome?;
        module.set(cx, Slot::Promise, promise);
        if outcome.is_err() || module.status(cx) == Status::Evaluated {
            Promise::of(cx, promise)
                .expect("it is the promise")
                .complete(cx, outcome.map(|()| Value::UNDEFINED))?;
        }
        Ok(promise)
    }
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

    fn execute_unless_waiting(self, cx: &mut Scope<'_>, pausing: Pausing) -> Result<()> {
        let is_waiting = self.number(cx, Slot::PendingDependencies) > 0;
        if is_waiting || self.has_top_level_await(cx) {
            let order = load::next_async_order(cx)?;
            self.set(cx, Slot::AsyncOrder, order);
        }
        if is_waiting { Ok(()) } else { self.execute(cx, pausing) }
    }

    /// A module that reaches nothing before itself finishes its whole cycle.
    fn finish_cycle(self, cx: &mut Scope<'_>, stack: Vector<'_>, own_index: u32) {
        let mut is_finishing = self.number(cx, Slot::AncestorIndex) == own_index;
        while is_finishing {
            let cx = &mut cx.nested();
            let member = Module::from_value(stack.pop(cx).expect("this module is on the stack"));
            let is_async = member.is_async_unfinished(cx);
            member.set_status(cx, if is_async { Status::EvaluatingAsync } else { Status::Evaluated });
            member.set(cx, Slot::CycleRoot, self);
            is_finishing = member.0 != self.0;
        }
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
    fn execute(self, cx: &mut Scope<'_>, pausing: Pausing) -> Result<()> {
        let body = self.get(cx, Slot::Body);
        if body.is_undefined() {
            return if self.is_open(cx) { self.run_factory(cx) } else { Ok(()) };
        }
        let result = match pausing {
            Pausing::Forbidden => body.call(cx, Value::UNDEFINED, &[])?,
            Pausing::Allowed => body.call_pausably(cx).map_err(|throw| {
                cx.continue_with(throw, self.into(), |cx, module, result| {
                    Module::from_value(module).await_body(cx, result?).map(|()| Value::UNDEFINED)
                })
            })?,
        };
        self.await_body(cx, result)
    }

    fn await_body(self, cx: &mut Scope<'_>, result: Value<'_>) -> Result<()> {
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
    available.push(cx, 0)?;
    run_available(cx, available)
}

/// Runs the modules of `available`, whose last item is how many of them have been begun.
fn run_available(cx: &mut Scope<'_>, available: Vector<'_>) -> Result<Value<'static>> {
    let last = available.len(cx) - 1;
    for index in available.peek(cx, last).payload()..last {
        let cx = &mut cx.turn()?;
        available.set(cx, last, index + 1);
        let ancestor = Module::from_value(available.get(cx, index));
        if ancestor.status(cx) != Status::Evaluated {
            let result = ancestor.execute(cx, Pausing::Allowed);
            let result =
                result.map_err(|throw| cx.continue_with(throw, available.into(), continue_available));
            conclude_ancestor(cx, ancestor, result)?;
        }
    }
    Ok(Value::UNDEFINED)
}

fn continue_available<'s>(
    cx: &mut Scope<'s>,
    available: Value<'s>,
    result: Result<Value<'s>>,
) -> Result<Value<'s>> {
    let available: Vector = available.as_cell(cx).expect("it is the vector");
    let begun = available.peek(cx, available.len(cx) - 1).payload();
    let ancestor = Module::from_value(available.get(cx, begun - 1));
    conclude_ancestor(cx, ancestor, result.map(drop))?;
    run_available(cx, available)
}

fn conclude_ancestor(cx: &mut Scope<'_>, ancestor: Module<'_>, result: Result<()>) -> Result<()> {
    match attempt(cx, |_| result)? {
        Ok(()) if ancestor.has_top_level_await(cx) => Ok(()),
        Ok(()) => ancestor.finish_async(cx, Ok(Value::UNDEFINED)),
        Err(error) => ancestor.fail_with_ancestors(cx, error),
    }
}

fn on_body_rejected<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    Module::from_value(call.capture(cx, 0)).fail_with_ancestors(cx, call.arg(0))?;
    Ok(Value::UNDEFINED)
}
