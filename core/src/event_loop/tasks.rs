//! Futures as promises. The engine owns them, and polls them between jobs during an asynchronous run.

use alloc::boxed::Box;
use core::cell::{Cell, RefCell};
use core::pin::Pin;
use core::task::{self, Poll, Waker};

use ferrite_js_builtins::{Promise, owner, supply_trace};
use ferrite_js_vm::{self as vm, Scope, StackTrace, Termination, Vm, global_heap};
use futures_util::stream::{FuturesUnordered, StreamExt};

use super::EventLoop;
use crate::failure::{Fallible, raise};
use crate::panic::{Contained, contain};
use crate::{Context, Declarations, Error, IntoJs, Result, Value};

/// Becomes a promise of the future's output, which an `Err` rejects. The future is polled only during
/// an asynchronous run, such as [`Engine::eval_async`](crate::Engine::eval_async), on that run's executor.
///
/// ```
/// use ferrite_js_core::{Async, Engine};
///
/// let builder = Engine::builder().function("lookUp", |key: String| Async(async move { key.len() }));
/// ```
pub struct Async<F>(pub F);

type MakeValue = Box<dyn FnOnce(&mut Context) -> Result<Value> + Send>;

type HostFuture = Pin<Box<dyn Future<Output = Result<MakeValue>> + Send>>;

/// More than the set of tasks allocates to add one.
const TASK_RECORD_SIZE: usize = 512;
/// The promises of this many dropped futures are kept, to be rejected in the next asynchronous run.
const MAX_DROPPED: usize = 256;

struct Task {
    owner: Value,
    promise: Value,
    /// An error is made when no script is running, so it gets the frames of the call that made the promise.
    trace: Value,
    /// `None` once its owner has been cancelled.
    future: Option<Contained<HostFuture>>,
    waker: Option<Waker>,
}

/// A task that is done. It has no outcome if its future was dropped.
struct Done {
    owner: Value,
    promise: Value,
    trace: Value,
    outcome: Option<Result<MakeValue>>,
}

impl Future for Task {
    type Output = Done;

    fn poll(mut self: Pin<&mut Self>, waiter: &mut task::Context<'_>) -> Poll<Done> {
        self.waker.get_or_insert_with(|| waiter.waker().clone());
        let outcome =
            match self.future.as_mut().map(|future| contain(|| future.get_mut().as_mut().poll(waiter))) {
                Some(Ok(Poll::Pending)) => return Poll::Pending,
                Some(Ok(Poll::Ready(outcome))) => Some(outcome),
                Some(Err(panic)) => Some(Err(panic)),
                None => None,
            };
        let [owner, promise, trace] = [&self.owner, &self.promise, &self.trace].map(Value::clone);
        Poll::Ready(Done { owner, promise, trace, outcome })
    }
}

#[derive(Default)]
pub(super) struct Tasks {
    running: RefCell<Option<FuturesUnordered<Task>>>,
    /// How many of them have lost their future.
    dropped_count: Cell<usize>,
}

impl Task {
    /// Its owner and its promise, while it has its future.
    fn parts<'h>(&self, vm: &'h Vm) -> Option<(vm::Value<'h>, Promise<'h>)> {
        self.future.as_ref()?;
        Some((self.owner.peek(vm).ok()?, Promise::of(vm, self.promise.peek(vm).ok()?)?))
    }
}

impl Tasks {
    pub fn is_empty(&self) -> bool {
        self.running.borrow().as_ref().map_or(0, FuturesUnordered::len) == self.dropped_count.get()
    }

    pub fn clear(&self) {
        self.dropped_count.set(0);
        drop(self.running.take());
    }

    /// Drops the futures of cancelled owners. One that another owner is waiting for passes to that one.
    pub fn drop_cancelled(&self, vm: &Vm) {
        let is_short_of_memory = vm.termination() == Some(Termination::OutOfMemory);
        for task in self.running.borrow_mut().iter_mut().flatten() {
            let Some((_, promise)) = task.parts(vm).filter(|&(owner, _)| owner::is_cancelled(vm, owner))
            else {
                continue;
            };
            if let Some(Ok(heir)) = owner::heir(vm, promise).map(|heir| Value::keep(vm, heir)) {
                task.owner = heir;
                continue;
            }
            (task.future, task.trace) = (None, Value::UNDEFINED);
            task.waker.take().into_iter().for_each(Waker::wake);
            self.dropped_count.update(|count| count + 1);
            if is_short_of_memory || self.dropped_count.get() > MAX_DROPPED {
                task.promise = Value::UNDEFINED;
            }
        }
        if self.is_empty() && (is_short_of_memory || self.dropped_count.get() > MAX_DROPPED) {
            self.clear();
        }
    }

    /// The owner of a future that `waiter`, which is cancelled, was waiting for, and that no other owner is.
    pub fn owner_awaited_only_by<'h>(&self, vm: &'h Vm, waiter: vm::Value<'_>) -> Option<vm::Value<'h>> {
        let running = self.running.borrow();
        let is_awaited = |&(starter, promise): &(vm::Value<'h>, Promise<'h>)| {
            let is_third = |other: vm::Value<'_>| other != starter && !owner::is_cancelled(vm, other);
            !owner::is_cancelled(vm, starter)
                && owner::find_waiter(vm, promise, &|other| other == waiter).is_some()
                && owner::find_waiter(vm, promise, &is_third).is_none()
        };
        running
            .iter()
            .flatten()
            .filter_map(|task| task.parts(vm))
            .find(is_awaited)
            .map(|(starter, _)| starter)
    }

    fn next_done(&self, waker: &Waker) -> Option<Done> {
        let polled =
            self.running.borrow_mut().as_mut()?.poll_next_unpin(&mut task::Context::from_waker(waker));
        let Poll::Ready(done) = polled else { return None };
        done.inspect(|done| self.dropped_count.update(|count| count - usize::from(done.outcome.is_none())))
    }

    /// Settles the promise of one future that is done, if any is.
    pub fn settle_one(cx: &mut Scope<'_>) -> Fallible<bool> {
        let this = EventLoop::of(cx);
        let Some(done) = this.tasks.next_done(&this.waker.borrow()) else { return Ok(false) };
        let Some(promise) = Promise::of(cx, done.promise.open(cx)?) else { return Ok(true) };
        super::turns::work_for(cx, done.owner.peek(cx)?);
        let make =
            done.outcome.unwrap_or_else(|| Err(Error::new("the call that started this was cancelled")));
        let made = Context::within(cx, |cx| contain(|| make?(cx))).flatten();
        let settlement = match made.and_then(|value| value.open(cx)) {
            Ok(value) => Ok(value),
            Err(error) => {
                let throw = raise(cx, error.into());
                let reason = cx.catch(throw)?;
                StackTrace::from_value(cx, done.trace.open(cx)?)
                    .inspect(|&trace| supply_trace(cx, reason, trace));
                Err(reason)
            }
        };
        promise.complete(cx, settlement)?;
        cx.charge(20)?;
        Ok(true)
    }
}

impl<F> IntoJs for Async<F>
where
    F: Future<Output: IntoJs + Send> + Send + 'static,
{
    fn into_js(self, cx: &mut Context) -> Result<Value> {
        let (promise, owner) = (cx.make(|cx| Promise::new(cx).map(Into::into))?, cx.make(owner::current)?);
        let trace = cx.make(|cx| StackTrace::here(cx).map(Into::into))?;
        let future: HostFuture = Box::into_pin(global_heap::boxed(async move {
            let output = self.0.await;
            Ok(global_heap::boxed(|cx: &mut Context| output.into_js(cx))? as MakeValue)
        })?);
        global_heap::probe(TASK_RECORD_SIZE)?;
        let task = Task {
            owner,
            promise: promise.clone(),
            trace,
            future: Some(Contained::new(future)),
            waker: None,
        };
        EventLoop::of(cx.vm()).tasks.running.borrow_mut().get_or_insert_default().push(task);
        Ok(promise)
    }

    fn typescript_type(declarations: &mut Declarations) -> alloc::string::String {
        alloc::format!("Promise<{}>", F::Output::typescript_type(declarations))
    }
}
