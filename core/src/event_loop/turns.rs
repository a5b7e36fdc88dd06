//! The loop itself. A *turn* starts a call, settles a future or fires a timer, and then runs jobs until none is left.
//! A failure goes to the call whose work it was, and the loop goes on for the others.

use ferrite_js_builtins::timers::queue;
use ferrite_js_builtins::{JobOutcome, Promise, next_job_owner, owner};
use ferrite_js_vm::{self as vm, Root, Scope, Vm};

use super::calls::{Calls, Payer, Role, Work};
use super::tasks::Tasks;
use super::{CallError, EventLoop, drop_stale_timers, with_calls};
use crate::failure::{Failure, Fallible};
use crate::run::{self, Run, Start, settled};
use crate::state::State;
use crate::strays::{self, Blame};
use crate::{Context, Error, Limit, Value};

/// Why a poll has ended.
pub(super) enum Pause {
    /// Its slice is spent.
    Yield,
    /// Nothing is to be done until a waker is woken, or until this time.
    Wait(Option<u64>),
}

/// What a turn can begin with. They take their turns in order, so that none can starve another.
#[derive(Clone, Copy)]
enum Event {
    Call,
    Future,
    Timer,
}

const EVENTS: [Event; 3] = [Event::Call, Event::Future, Event::Timer];

/// Takes turns for one slice. `cx` is the engine's own context.
pub(super) fn take(cx: &mut Context) -> Pause {
    let mut run = State::of(cx.vm()).paused.take().unwrap_or(Run::IDLE);
    let mut culprit = None;
    let taken = cx.enter(|cx| {
        cx.set_overdraft(None);
        cx.set_yield(EventLoop::of(cx).fuel_slice.get());
        with_calls(cx, |calls| calls.start_clock(cx));
        let taken = take_turns(cx, &mut run);
        cx.set_yield(None);
        culprit = owner::call_of(cx, cx.root_value(Root::Owner));
        with_calls(cx, |calls| calls.stop_clock(cx));
        taken
    });
    let vm = cx.vm();
    let pause = taken.unwrap_or_else(|error| {
        run = Run::IDLE;
        blame(vm, culprit, error);
        Pause::Yield
    });
    if !run.is_in_code() {
        with_calls(vm, |calls| calls.release_payer());
    }
    State::of(vm).paused.set(Some(run));
    pause
}

/// Gives `error` to the call that has to answer for it. `culprit` is the one whose code was running.
#[cold]
fn blame(vm: &Vm, culprit: Option<u32>, error: Error) {
    let is_limit = matches!(error, Error::Interrupted | Error::OutOfFuel | Error::OutOfMemory);
    let stop = State::of(vm).last_stop.borrow().clone().filter(|_| is_limit);
    let (limit, error) = (stop.as_ref().map(|stop| stop.limit), CallError { error, stop });
    let stray = with_calls(vm, |calls| {
        let culprit = culprit.or(calls.starting.take()).filter(|&number| calls.get(number).is_some());
        calls.starting = None;
        // What has no call of its own to end still ends the one call of a run, if that could not go on.
        let ends_run = match (calls.role, limit) {
            (Role::Program, _) | (Role::Wait, Some(_)) => true,
            (_, Some(limit)) => limit != Limit::RunningTime,
            (_, None) => {
                error.error.exception().is_none() || matches!(error.error, Error::UnhandledRejection(_))
            }
        };
        match culprit {
            _ if calls.payer() == Payer::Cancelled => {}
            _ if limit == Some(Limit::Interrupt) || (ends_run && !calls.is_serving()) => {
                calls.fail_all(&error)
            }
            Some(number) => calls.fail(number, error),
            None => return Some(error.error),
        }
        None
    });
    stray.into_iter().for_each(|error| strays::report(vm, error));
}

fn take_turns(cx: &mut Scope<'_>, run: &mut Run) -> Fallible<Pause> {
    cx.check_interrupt()?;
    #[cfg(feature = "debug")]
    crate::debug::attend_if_asked(cx)?;
    run.resume(cx)?;
    let mut events =
        EVENTS.into_iter().cycle().skip(with_calls(cx, |calls| calls.next_rotation(EVENTS.len())));
    loop {
        let cx = &mut cx.nested();
        if !run_jobs(cx, run)? {
            return Ok(Pause::Yield);
        }
        let blame = match with_calls(cx, |calls| calls.role) {
            Role::Request | Role::Wait => Blame::None,
            Role::Evaluation => Blame::Own,
            Role::Program => Blame::All,
        };
        strays::report_rejections(cx, blame)?;
        if finish_settled_call(cx)? {
            continue;
        }
        with_calls(cx, |calls| {
            calls.switch_to(cx, Payer::Nobody);
            calls.renew_background(cx);
            calls.end_overdue(cx);
        });
        if with_calls(cx, |calls| calls.is_over()) {
            return Ok(Pause::Wait(None));
        } else if cancel_ended_calls(cx) {
            continue;
        }
        drop_stale_timers(cx);
        let mut has_begun = false;
        for event in events.by_ref().take(EVENTS.len()) {
            has_begun = match event {
                Event::Call => start_call(cx, run)?,
                Event::Future => Tasks::settle_one(cx)?,
                Event::Timer => fire_timer(cx, run)?,
            };
            if has_begun {
                break;
            }
        }
        if !has_begun {
            return wait(cx);
        }
    }
}

/// Runs jobs until none is left, or gives false when the slice is spent.
fn run_jobs(cx: &mut Scope<'_>, run: &mut Run) -> Fallible<bool> {
    let has_one_payer = with_calls(cx, |calls| matches!(calls.role, Role::Program | Role::Wait));
    if !run.is_in_code() {
        note_result(cx, run)?;
    }
    while !run.is_in_code() && !cx.should_pause() {
        if !has_one_payer {
            cancel_ended_calls(cx);
            charge_to(cx, next_job_owner(cx).unwrap_or(vm::Value::UNDEFINED));
        } else if with_calls(cx, |calls| calls.payer()) == Payer::Nobody {
            charge_to(cx, vm::Value::UNDEFINED);
        }
        match run.run_job(cx)? {
            JobOutcome::Idle => return Ok(true),
            JobOutcome::Settled => note_settlement(cx)?,
            JobOutcome::Done | JobOutcome::Paused => {}
        }
    }
    Ok(false)
}

/// Puts the time from now on to the account of `payer`, which is an owner.
fn charge_to(vm: &Vm, payer: vm::Value<'_>) {
    with_calls(vm, |calls| {
        let payer = calls.payer_for(owner::call_of(vm, payer));
        if payer != calls.payer() {
            calls.switch_to(vm, payer);
        }
    });
}

/// Makes what runs next the work of `next`, which is an owner.
pub(super) fn work_for(vm: &Vm, next: vm::Value<'_>) {
    vm.set_root_value(Root::Owner, next);
    charge_to(vm, next);
}

/// Tells the heap of the calls that have ended, and says whether there were any.
pub(super) fn cancel_ended_calls(vm: &Vm) -> bool {
    let (role, mut were_any) = (with_calls(vm, |calls| calls.role), false);
    while let Some((record, is_cancelled)) = with_calls(vm, |calls| calls.ended.pop()) {
        were_any = true;
        let Some(record) = record.peek(vm).ok().filter(|record| record.is_object()) else { continue };
        match role {
            _ if !is_cancelled => owner::release(vm, record),
            Role::Program => {
                owner::cancel_all(vm);
                EventLoop::of(vm).tasks.clear();
            }
            Role::Wait => {
                run::cancel_owner(vm, record);
                while let Some(awaited) = EventLoop::of(vm).tasks.owner_awaited_only_by(vm, record) {
                    run::cancel_owner(vm, awaited);
                }
            }
            Role::Request | Role::Evaluation => run::cancel_owner(vm, record),
        }
    }
    were_any
}

fn start_call(cx: &mut Scope<'_>, run: &mut Run) -> Fallible<bool> {
    let Some((number, work, role)) = with_calls(cx, Calls::next_unstarted) else { return Ok(false) };
    let record = owner::for_call(cx, number)?;
    let kept = Value::keep(cx, record)?;
    with_calls(cx, |calls| calls.get(number).map(|call| call.owner = kept));
    work_for(cx, record);
    // A program owns everything, so its work need not be marked.
    if role == Role::Program {
        cx.set_root_value(Root::Owner, cx.root_value(Root::RunOwner));
    }
    let awaits = role != Role::Program;
    *run = match work {
        Work::Source(source) => Run::begin(cx, Start::Source(source.as_source()), awaits)?,
        Work::Value(value) => Run::begin(cx, Start::Value(&value), awaits)?,
        Work::Call(function, make_arguments) => {
            let args = Context::within(cx, |cx| crate::panic::contain(|| make_arguments(cx))).flatten()?;
            Run::begin(cx, Start::Call { function: &function, args: &args }, awaits)?
        }
    };
    Ok(true)
}

/// Takes what a call's own function gave, if that has just returned.
fn note_result(cx: &mut Scope<'_>, run: &Run) -> Fallible<()> {
    let Some(number) = with_calls(cx, |calls| calls.starting) else { return Ok(()) };
    let [result, awaited] = [Root::RunResult, Root::MainPromise].map(|root| {
        let value = cx.root(cx.root_value(root));
        cx.set_root_value(root, vm::Value::UNDEFINED);
        value
    });
    let (result, kept) = (Value::keep(cx, result)?, Value::keep(cx, awaited)?);
    let record = with_calls(cx, |calls| {
        let call = calls.get(number)?;
        (call.result, call.ending, call.awaited) = (result, run.ending, awaited.is_object().then_some(kept));
        Some(call.owner.clone())
    });
    match (Promise::of(cx, awaited), record) {
        (Some(promise), Some(record)) => {
            let record = record.open(cx)?;
            owner::watch(cx, promise, record)?;
        }
        _ => with_calls(cx, |calls| calls.note_settled(number)),
    }
    with_calls(cx, |calls| calls.starting = None);
    Ok(())
}

/// The promise that a call waits for has settled. A rejection ends the call at once.
fn note_settlement(cx: &mut Scope<'_>) -> Fallible<()> {
    let cx = &mut cx.nested();
    let Some(number) = owner::call_of(cx, cx.root_value(Root::Owner)) else { return Ok(()) };
    let Some(awaited) = with_calls(cx, |calls| calls.get(number)?.awaited.take()) else { return Ok(()) };
    let promise = Promise::of(cx, awaited.open(cx)?).expect("only a promise is awaited");
    match settled(cx, promise) {
        Ok(_) => with_calls(cx, |calls| calls.note_settled(number)),
        Err(Failure::Described(error)) if with_calls(cx, |calls| calls.is_serving()) => {
            with_calls(cx, |calls| calls.fail(number, error.into()));
        }
        Err(failure) => return Err(failure),
    }
    Ok(())
}

/// Answers one call that has its result, if there is one.
fn finish_settled_call(cx: &mut Scope<'_>) -> Fallible<bool> {
    let Some(number) = with_calls(cx, |calls| calls.settled.pop_front()) else { return Ok(false) };
    finish_call(cx, number).map(|()| true)
}

fn finish_call(cx: &mut Scope<'_>, number: u32) -> Fallible<()> {
    let parts = |calls: &mut Calls| {
        calls.get(number).map(|call| (call.owner.clone(), call.result.clone(), call.ending))
    };
    let Some((record, result, ending)) = with_calls(cx, parts) else { return Ok(()) };
    work_for(cx, record.peek(cx)?);
    let result = result.open(cx)?;
    let result = ending.apply(cx, result)?;
    match with_calls(cx, |calls| calls.get(number).map(|call| call.reply.take())) {
        Some(Some(reply)) => Context::within(cx, |cx| reply.succeed(cx, result)),
        _ => with_calls(cx, |calls| calls.set_result(result)),
    }
    let limit = cx.termination();
    with_calls(cx, |calls| calls.remove(number, limit.is_some()));
    limit.map_or(Ok(()), |limit| Err(cx.terminate(limit).into()))
}

fn fire_timer(cx: &mut Scope<'_>, run: &mut Run) -> Fallible<bool> {
    let is_due = queue::count(cx) > 0 && queue::is_due(cx, cx.host.monotonic_ns());
    let Some(fired) = is_due.then(|| queue::take_next(cx)).flatten() else { return Ok(false) };
    work_for(cx, fired.owner);
    // A native callback may take no fuel itself, and its interval has to meet the limits too.
    cx.charge(20)?;
    run.call_back(cx, fired.callback).map(|()| true)
}

/// Nothing can be done now. If nothing ever can, the one call of a run ends.
fn wait(cx: &mut Scope<'_>) -> Fallible<Pause> {
    let timer_ns = queue::next_due_ns(cx);
    #[cfg(feature = "atomics")]
    let waiter_ns = match ferrite_js_builtins::next_waiter_ns(cx) {
        // A run's fuel bounds its wait. Served calls share the wait, and have their own deadlines.
        Some(at_ns) if !with_calls(cx, |calls| calls.is_serving()) => {
            let until_ns = timer_ns.map_or(at_ns, |timer_ns| timer_ns.min(at_ns));
            Some(cx.host.monotonic_ns() + ferrite_js_builtins::pay_for_slice(cx, until_ns as f64)?)
        }
        at_ns => at_ns,
    };
    #[cfg(not(feature = "atomics"))]
    let waiter_ns = None;
    let is_awaiting = with_calls(cx, |calls| calls.get(0).is_some_and(|call| call.awaited.is_some()));
    // A weak timer keeps no program from ending, but it may settle what is awaited.
    let has_timer = queue::has_strong(cx) || (is_awaiting && timer_ns.is_some());
    let may_go_on = has_timer || waiter_ns.is_some() || !EventLoop::of(cx).tasks.is_empty();
    if may_go_on || with_calls(cx, |calls| calls.is_serving()) {
        let deadline_ns = with_calls(cx, |calls| calls.next_deadline_ns());
        return Ok(Pause::Wait([timer_ns, waiter_ns, deadline_ns].into_iter().flatten().min()));
    } else if is_awaiting {
        return Err(Error::UnsettledAwait.into());
    }
    finish_call(cx, 0).map(|()| Pause::Wait(None))
}
