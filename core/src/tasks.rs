//! Futures as promises. The engine owns them, and polls them between jobs during an asynchronous run.

use alloc::boxed::Box;
use alloc::sync::Arc;
use core::cell::{Cell, OnceCell, RefCell};
use core::pin::Pin;
use core::task::{self, Poll};

use ferrite_js_builtins::{Promise, supply_trace};
use ferrite_js_vm::global_heap::{self, Reserved};
use ferrite_js_vm::{Scope, StackTrace};
use futures_util::stream::{FuturesUnordered, StreamExt};
use futures_util::task::AtomicWaker;

use crate::failure::{Fallible, raise};
use crate::panic::contain;
use crate::state::State;
use crate::{Context, IntoJs, Result, Value};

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

/// Gives a promise and the trace of where it was made, and what to settle it with.
type Task = Pin<Box<dyn Future<Output = ([Value; 2], Reserved<MakeValue>)> + Send>>;

/// More than the set of tasks allocates to add one.
const TASK_RECORD_SIZE: usize = 512;

pub(crate) struct Tasks {
    running: RefCell<Option<FuturesUnordered<Task>>>,
    interrupt_waker: OnceCell<Arc<AtomicWaker>>,
    pub fuel_slice: Cell<Option<u32>>,
}

impl Default for Tasks {
    fn default() -> Self {
        Self {
            running: RefCell::default(),
            interrupt_waker: OnceCell::new(),
            fuel_slice: Cell::new(Some(100_000)),
        }
    }
}

impl Drop for Tasks {
    fn drop(&mut self) {
        self.clear();
    }
}

impl Tasks {
    pub fn interrupt_waker(&self) -> &Arc<AtomicWaker> {
        self.interrupt_waker.get_or_init(Arc::default)
    }

    #[cfg(feature = "image")]
    pub fn copy_settings(&self, other: &Self) {
        self.fuel_slice.set(other.fuel_slice.get());
        other.interrupt_waker.get().map(|waker| self.interrupt_waker.set(Arc::clone(waker)));
    }

    pub fn is_empty(&self) -> bool {
        self.running.borrow().as_ref().is_none_or(FuturesUnordered::is_empty)
    }

    /// Drops the futures one at a time, since two destructors that panic in one drop would abort.
    pub fn clear(&self) {
        self.running.take().into_iter().flatten().for_each(|task| drop(contain(|| drop(task))));
    }

    /// Settles the promise of one future that is done, if any is.
    pub fn settle_one(cx: &mut Scope<'_>, waiter: &mut task::Context<'_>) -> Fallible<bool> {
        let poll =
            || State::of(cx).tasks.running.borrow_mut().as_mut().map(|tasks| tasks.poll_next_unpin(waiter));
        let ([promise, trace], make) = match contain(poll) {
            Ok(Some(Poll::Ready(Some(done)))) => done,
            Ok(_) => return Ok(false),
            Err(panic) => return Err(raise(cx, panic.into()).into()),
        };
        let promise = Promise::of(cx, promise.open(cx)?).expect("a task has a promise");
        let made = Context::within(cx, |cx| contain(|| make?(cx))).flatten();
        let settlement = match made.and_then(|value| value.open(cx)) {
            Ok(value) => Ok(value),
            Err(error) => {
                let throw = raise(cx, error.into());
                let reason = cx.catch(throw)?;
                StackTrace::from_value(cx, trace.open(cx)?).inspect(|&trace| supply_trace(cx, reason, trace));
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
        let promise = cx.make(|cx| Promise::new(cx).map(Into::into))?;
        // An error is made when no script is running, so it gets the frames of this call.
        let trace = cx.make(|cx| StackTrace::here(cx).map(Into::into))?;
        let kept = [promise.clone(), trace];
        let task: Task = Box::into_pin(global_heap::boxed(async move {
            let output = self.0.await;
            (kept, global_heap::boxed(|cx: &mut Context| output.into_js(cx)).map(|make| make as MakeValue))
        })?);
        global_heap::probe(TASK_RECORD_SIZE)?;
        State::of(cx.vm()).tasks.running.borrow_mut().get_or_insert_default().push(task);
        Ok(promise)
    }
}
