//! Runs as futures. Each poll enters the engine once, for at most one slice of fuel, and takes turns
//! between jobs, futures and timers. Nothing here knows the executor.

use alloc::boxed::Box;
use core::future::poll_fn;
use core::pin::Pin;
use core::task::{self, Poll};

use ferrite_js_vm::{Root, Scope, global_heap};

use crate::failure::Fallible;
use crate::run::{self, Run, Start};
use crate::state::State;
use crate::tasks::Tasks;
use crate::{Context, Engine, FromJs, Function, IntoArgs, Result, Source, Value};

/// When an asynchronous run ends.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Until {
    /// Its result has settled, and no job is left.
    Settled,
    /// No job, future or timer is left.
    Idle,
}

/// A future that is ready at a time on the host's clock.
struct Alarm {
    at_ns: u64,
    sleep: Pin<Box<dyn Future<Output = ()> + Send>>,
}

/// Between polls, its run is the engine's paused run.
struct EventLoop<'a> {
    start: Option<Start<'a>>,
    until: Until,
    deadline_ns: Option<u64>,
    alarm: Option<Alarm>,
    /// Timers and futures take turns, so that neither can starve the other.
    prefers_timer: bool,
}

/// Cancels a run whose future is dropped before its end.
struct AbandonOnDrop<'a>(&'a mut Engine);

impl Drop for AbandonOnDrop<'_> {
    fn drop(&mut self) {
        self.0.abandon();
    }
}

/// When the next timer is due, if there is one.
fn next_timer_ns(cx: &mut Scope<'_>) -> Fallible<Option<u64>> {
    let Some(timers) = cx.root(cx.root_value(Root::Timers).as_object()) else { return Ok(None) };
    Ok(timers.get(cx, "due")?.as_number().map(|due_ms| (due_ms * 1e6) as u64))
}

/// Whether the only timers are of the sort that keep no program from ending, and nothing awaits those.
fn has_only_weak_timers(cx: &mut Scope<'_>) -> Fallible<bool> {
    let Some(timers) = cx.root(cx.root_value(Root::Timers).as_object()) else { return Ok(true) };
    let is_awaiting = !cx.root_value(Root::MainPromise).is_undefined();
    Ok(!is_awaiting && timers.get(cx, "strongCount")?.as_number() == Some(0.0))
}

impl EventLoop<'_> {
    fn poll(&mut self, cx: &mut Scope<'_>, waiter: &mut task::Context<'_>) -> Fallible<Poll<Value>> {
        if self.start.is_some() {
            run::abandon(cx);
            self.deadline_ns = State::deadline_ns(cx)?;
        }
        let state = State::of(cx);
        let paused = state.paused.take();
        state.tasks.interrupt_waker().register(waiter.waker());
        cx.set_deadline_ns(self.deadline_ns);
        cx.set_overdraft(None);
        cx.set_yield(state.tasks.fuel_slice.get());
        let outcome = self.advance(cx, paused, waiter);
        cx.set_yield(None);
        if !matches!(outcome, Ok(Poll::Pending)) {
            run::forget(cx);
        }
        outcome
    }

    fn advance(
        &mut self,
        cx: &mut Scope<'_>,
        paused: Option<Run>,
        waiter: &mut task::Context<'_>,
    ) -> Fallible<Poll<Value>> {
        cx.check_interrupt()?;
        #[cfg(feature = "debug")]
        crate::debug::attend_if_asked(cx)?;
        let mut run = match self.start.take() {
            Some(start) => Run::begin(cx, start, self.until == Until::Settled)?,
            None => paused.ok_or(crate::Error::NotPaused)?,
        };
        loop {
            let cx = &mut cx.nested();
            if (run.is_in_code() && cx.should_pause()) || !run.proceed(cx)? {
                waiter.waker().wake_by_ref();
                break;
            }
            if self.until == Until::Settled && cx.root_value(Root::MainPromise).is_undefined() {
                return run.result(cx).map(Poll::Ready);
            }
            let timer_ns = next_timer_ns(cx)?;
            let is_due = timer_ns.is_some_and(|due| due <= cx.host.monotonic_ns());
            if !(is_due && self.prefers_timer) && Tasks::settle_one(cx, waiter)? {
                self.prefers_timer = true;
            } else if is_due {
                self.prefers_timer = false;
                let fire = cx.root(cx.root_value(Root::Timers)).get(cx, "fire")?;
                run.call_back(cx, fire)?;
            } else if State::of(cx).tasks.is_empty() && has_only_weak_timers(cx)? {
                return run.result(cx).map(Poll::Ready);
            } else {
                self.set_alarm(cx, timer_ns.into_iter().chain(self.deadline_ns).min(), waiter);
                break;
            }
        }
        State::of(cx).paused.set(Some(run));
        Ok(Poll::Pending)
    }

    fn set_alarm(&mut self, cx: &Scope<'_>, at_ns: Option<u64>, waiter: &mut task::Context<'_>) {
        let Some(at_ns) = at_ns else { return };
        self.alarm = self.alarm.take().filter(|alarm| alarm.at_ns == at_ns).or_else(|| {
            Some(Alarm { at_ns, sleep: cx.host.sleep(at_ns.saturating_sub(cx.host.monotonic_ns()))? })
        });
        if self.alarm.as_mut().is_none_or(|alarm| alarm.sleep.as_mut().poll(waiter).is_ready()) {
            self.alarm = None;
            waiter.waker().wake_by_ref();
        }
    }
}

impl Engine {
    /// As [`eval`](Context::eval), but it waits: for modules, for top-level `await`, and for the result
    /// if that is a promise. Meanwhile it polls the futures of [`Async`](crate::Async) and fires timers;
    /// those that are left at its end stay for the next asynchronous run.
    ///
    /// It works on any executor, and yields to that after each [slice](Self::set_fuel_slice) of fuel. The
    /// timeout covers the whole run, waiting included. Dropping the future cancels the run as a limit
    /// would: no `finally` block runs, and all the engine's jobs, futures and timers are dropped.
    pub async fn eval_async<'a, T: FromJs>(&mut self, source: impl Into<Source<'a>>) -> Result<T> {
        self.drive(Start::Source(source.into()), Until::Settled).await
    }

    /// As [`eval_async`](Self::eval_async), for a call of `function`.
    pub async fn call_async<T: FromJs>(&mut self, function: &Function, args: impl IntoArgs) -> Result<T> {
        let args = args.with_values(self, |_, args| global_heap::collect(args.iter().cloned().map(Ok)))?;
        self.drive(Start::Call { function, args: &args }, Until::Settled).await
    }

    /// As [`eval_async`](Self::eval_async), for a promise that exists. Any other value gives itself.
    pub async fn resolve<T: FromJs>(&mut self, promise: &Value) -> Result<T> {
        self.drive(Start::Value(promise), Until::Settled).await
    }

    /// Runs `source` for its effects, as a whole program: until no job, future or timer is left. In all
    /// else it is as [`eval_async`](Self::eval_async).
    pub async fn run_async<'a>(&mut self, source: impl Into<Source<'a>>) -> Result<()> {
        self.drive(Start::Source(source.into()), Until::Idle).await
    }

    /// How much fuel an asynchronous run spends before it yields to its executor; `None` never yields.
    /// The default is 100,000, which is at most about a millisecond. Where a run
    /// [cannot pause](Self::start), it yields at the next place that can.
    pub fn set_fuel_slice(&mut self, fuel: Option<u32>) {
        State::of(&self.vm).tasks.fuel_slice.set(fuel.map(|fuel| fuel.max(1)));
    }

    async fn drive<T: FromJs>(&mut self, start: Start<'_>, until: Until) -> Result<T> {
        let mut event_loop =
            EventLoop { start: Some(start), until, deadline_ns: None, alarm: None, prefers_timer: false };
        let engine = AbandonOnDrop(self);
        let poll = |waiter: &mut task::Context<'_>| {
            let polled = engine.0.enter(|cx| match event_loop.poll(cx, waiter)? {
                Poll::Ready(result) => Ok(Poll::Ready(Context::within(cx, |cx| T::from_js(result, cx))?)),
                Poll::Pending => Ok(Poll::Pending),
            });
            polled.map_or_else(|error| Poll::Ready(Err(error)), |polled| polled.map(Ok))
        };
        poll_fn(poll).await
    }
}
