//! Runs as futures. Nothing here knows the executor.
//!
//! An engine's loop has any number of [calls] in flight. Each poll does at most one slice of [turns], which are the
//! starts of calls, the ends of [futures](tasks), timers, and the jobs that follow from those. Where there is a
//! [stack to spare](fiber), a slice can end anywhere. Between polls, the loop is the engine's paused run.

mod calls;
#[cfg(has_fibers)]
pub(crate) mod fiber;
#[cfg(feature = "std")]
mod handle;
mod tasks;
mod turns;

use alloc::boxed::Box;
use core::cell::{Cell, OnceCell, RefCell};
use core::future::poll_fn;
use core::pin::Pin;
use core::task::{self, Poll, Waker};

use ferrite_js_arena::sync::Arc;
use ferrite_js_builtins::{owner, timers};
use ferrite_js_vm::{Scope, Termination, Vm, global_heap};
use futures_util::task::AtomicWaker;

pub use self::calls::CallError;
use self::calls::{Call, Calls, Role, Work};
#[cfg(feature = "std")]
pub use self::handle::{EngineHandle, Request};
pub use self::tasks::Async;
use self::tasks::Tasks;
use self::turns::Pause;
use crate::context::OwnedVm;
use crate::run;
use crate::source::OwnedSource;
use crate::state::State;
use crate::{Engine, Error, FromJs, Function, IntoArgs, Result, Source, Value};

pub(crate) struct EventLoop {
    /// They exist while an asynchronous run is in progress.
    calls: RefCell<Option<Box<Calls>>>,
    tasks: Tasks,
    /// Set when an owner has been cancelled that may have timers.
    has_stale_timers: Cell<bool>,
    /// Whether the engine can never leave its thread.
    pub is_local: Cell<bool>,
    fuel_slice: Cell<Option<u32>>,
    /// That of the latest poll.
    waker: RefCell<Waker>,
    interrupt_waker: OnceCell<Arc<AtomicWaker>>,
    #[cfg(has_fibers)]
    pub switch: fiber::Switch,
}

impl Default for EventLoop {
    fn default() -> Self {
        Self {
            calls: RefCell::new(None),
            tasks: Tasks::default(),
            has_stale_timers: Cell::new(false),
            is_local: Cell::new(false),
            fuel_slice: Cell::new(Some(100_000)),
            waker: RefCell::new(Waker::noop().clone()),
            interrupt_waker: OnceCell::new(),
            #[cfg(has_fibers)]
            switch: fiber::Switch::default(),
        }
    }
}

impl EventLoop {
    fn of(vm: &Vm) -> &Self {
        &State::of(vm).event_loop
    }

    pub fn is_running(&self) -> bool {
        self.calls.borrow().is_some()
    }

    #[cfg(feature = "image")]
    pub fn has_futures(&self) -> bool {
        !self.tasks.is_empty()
    }

    pub fn interrupt_waker(&self) -> &Arc<AtomicWaker> {
        self.interrupt_waker.get_or_init(Arc::default)
    }

    #[cfg(feature = "image")]
    pub fn copy_settings(&self, other: &Self) {
        self.fuel_slice.set(other.fuel_slice.get());
        other.interrupt_waker.get().map(|waker| self.interrupt_waker.set(Arc::clone(waker)));
    }
}

/// Lends `work` the calls of the run in progress. It must run no script.
fn with_calls<T>(vm: &Vm, work: impl FnOnce(&mut Calls) -> T) -> T {
    work(EventLoop::of(vm).calls.borrow_mut().as_mut().expect("an asynchronous run is in progress"))
}

/// Drops the futures and the timers of the owners that have been cancelled.
pub(crate) fn drop_cancelled_waits(vm: &Vm) {
    let this = EventLoop::of(vm);
    this.tasks.drop_cancelled(vm);
    // Many served calls can end at once, and one pass over the timers does for them all.
    let is_serving = this.calls.borrow().as_ref().is_some_and(|calls| calls.is_serving());
    this.has_stale_timers.set(true);
    if !is_serving || vm.termination() == Some(Termination::OutOfMemory) {
        drop_stale_timers(vm);
    }
}

fn drop_stale_timers(vm: &Vm) {
    if EventLoop::of(vm).has_stale_timers.take() {
        timers::queue::drop_cancelled(vm);
    }
}

/// Ends the run in progress, and cancels the calls that it still has.
pub(crate) fn abandon(cx: &mut Scope<'_>) {
    if State::of(cx).paused.take().is_some_and(run::Run::is_in_code) {
        run::cancel(cx);
    }
    with_calls(cx, Calls::cancel_all);
    turns::cancel_ended_calls(cx);
    drop_stale_timers(cx);
    owner::disown_leftovers(cx);
    run::forget(cx);
    let calls = EventLoop::of(cx).calls.take();
    drop(calls);
}

/// A future that is ready at a time on the host's clock.
struct Alarm {
    at_ns: u64,
    sleep: Pin<Box<dyn Future<Output = ()> + Send>>,
}

/// An asynchronous run. Dropping it cancels the calls that it still has.
struct Driver<'a> {
    vm: &'a mut OwnedVm,
    alarm: Option<Alarm>,
}

impl Drop for Driver<'_> {
    fn drop(&mut self) {
        self.vm.enter(run::abandon);
    }
}

impl<'a> Driver<'a> {
    fn new<Threads>(engine: &'a mut Engine<Threads>, calls: Calls) -> Result<Self> {
        engine.abandon();
        EventLoop::of(&engine.vm).calls.replace(Some(global_heap::boxed(calls)?));
        State::of(&engine.vm).paused.set(Some(run::Run::IDLE));
        Ok(Self { vm: &mut engine.vm, alarm: None })
    }

    fn vm(&self) -> &Vm {
        self.vm
    }

    /// Does a slice of work, and has `waiter` woken when there is more.
    fn poll(&mut self, waiter: &mut task::Context<'_>) {
        let this = EventLoop::of(self.vm());
        this.waker.borrow_mut().clone_from(waiter.waker());
        this.interrupt_waker().register(waiter.waker());
        // These need not wait for a call that is holding the engine.
        with_calls(self.vm(), |calls| calls.end_overdue(self.vm()));
        #[cfg(has_fibers)]
        let pause = fiber::take_turns(self.vm);
        #[cfg(not(has_fibers))]
        let pause = turns::take(self.vm.context_mut());
        match pause {
            Pause::Yield => waiter.waker().wake_by_ref(),
            Pause::Wait(at_ns) => self.set_alarm(at_ns, waiter),
        }
    }

    fn set_alarm(&mut self, at_ns: Option<u64>, waiter: &mut task::Context<'_>) {
        let (Some(at_ns), host) = (at_ns, &self.vm.host) else { return };
        // One that is too early costs only a poll.
        self.alarm =
            self.alarm.take().filter(|alarm| alarm.at_ns <= at_ns).or_else(|| {
                Some(Alarm { at_ns, sleep: host.sleep(at_ns.saturating_sub(host.monotonic_ns()))? })
            });
        if self.alarm.as_mut().is_none_or(|alarm| alarm.sleep.as_mut().poll(waiter).is_ready()) {
            self.alarm = None;
            waiter.waker().wake_by_ref();
        }
    }
}

impl<Threads> Engine<Threads> {
    /// As [`eval`](crate::Context::eval), but it waits: for modules, for top-level `await`, and for the result
    /// if that is a promise. Meanwhile it polls the futures of [`Async`] and fires timers;
    /// those that are left at its end stay for the next asynchronous run.
    ///
    /// It works on any executor, and yields to that after each [slice](Self::set_fuel_slice) of fuel. The
    /// timeout covers the whole run, waiting included. Dropping the future cancels the run as a limit
    /// would: no `finally` block runs, and the jobs, futures and timers that it started are dropped.
    pub async fn eval_async<'a, T: FromJs>(&mut self, source: impl Into<Source<'a>>) -> Result<T> {
        self.drive(Work::Source(OwnedSource::copy(source.into())?), Role::Evaluation).await
    }

    /// As [`eval_async`](Self::eval_async), for a call of `function`.
    pub async fn call_async<T: FromJs>(&mut self, function: &Function, args: impl IntoArgs) -> Result<T> {
        let args = args.with_values(self, |_, args| global_heap::collect(args.iter().cloned().map(Ok)))?;
        self.drive(Work::Call(function.clone(), global_heap::boxed(|_: &mut _| Ok(args))?), Role::Request)
            .await
    }

    /// As [`eval_async`](Self::eval_async), for a promise that exists. Any other value gives itself. If it is
    /// cancelled, so are the calls whose futures it alone was waiting for.
    pub async fn resolve<T: FromJs>(&mut self, promise: &Value) -> Result<T> {
        self.drive(Work::Value(promise.clone()), Role::Wait).await
    }

    /// Runs `source` for its effects, as a whole program: until no job, future or timer is left. All of those count as
    /// its own, whichever run started them. In all else it is as [`eval_async`](Self::eval_async).
    pub async fn run_async<'a>(&mut self, source: impl Into<Source<'a>>) -> Result<()> {
        self.drive(Work::Source(OwnedSource::copy(source.into())?), Role::Program).await
    }

    /// How much fuel an asynchronous run spends before it yields to its executor; `None` never yields.
    /// The default is 100,000, which is about a millisecond. With an operating system, a run has a stack of its own and
    /// yields anywhere. Otherwise it yields at the next place where it [can pause](Self::start).
    pub fn set_fuel_slice(&mut self, fuel: Option<u32>) {
        EventLoop::of(&self.vm).fuel_slice.set(fuel.map(|fuel| fuel.max(1)));
    }

    async fn drive<T: FromJs>(&mut self, work: Work, role: Role) -> Result<T> {
        let mut driver = Driver::new(self, Calls::for_one(role))?;
        let call = Call::new(driver.vm(), work, None, None)?;
        with_calls(driver.vm(), |calls| calls.add(0, call));
        let poll = |waiter: &mut task::Context<'_>| {
            driver.poll(waiter);
            with_calls(driver.vm(), Calls::take_outcome).map_or(Poll::Pending, Poll::Ready)
        };
        let outcome = poll_fn(poll).await;
        drop(driver);
        let result = outcome.map_err(|CallError { error, stop }| -> Error {
            stop.map(|stop| State::of(&self.vm).last_stop.replace(Some(stop)));
            error
        })?;
        result.to(self)
    }
}
