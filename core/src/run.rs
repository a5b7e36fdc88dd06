//! One run: some source or a call, and then the job queue. It can pause in its code, in a job, or
//! between two jobs. What it will give waits in `Root::RunResult`, and what it awaits in `Root::MainPromise`.

use alloc::vec::Vec;

use ferrite_js_builtins::timers::queue;
use ferrite_js_builtins::{
    JobOutcome, Module, Pausing, Promise, discard_jobs, is_idle, owner, resume_job, run_next_job,
};
use ferrite_js_vm::{Intrinsic, Outcome, Root, Scope, Value, Vm, global_heap};

use crate::compile::{Compiled, IMPORTED, compile, compile_outermost};
use crate::convert::Unkept;
use crate::failure::{Failure, Fallible};
use crate::source::Purpose;
use crate::state::State;
use crate::strays::{self, Blame};
use crate::{Context, Error, FromJs, IntoArgs, Progress, Result, Source};

/// What a run begins with.
#[derive(Clone, Copy)]
pub(crate) enum Start<'a> {
    Value(&'a crate::Value),
    Source(Source<'a>),
    Call {
        function: &'a crate::Value,
        args: &'a [crate::Value],
    },
    Construct {
        function: &'a crate::Value,
        args: &'a [crate::Value],
    },
    /// The next timer, as work of the run that set it.
    Timer,
}

/// Where a run has got to.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Phase {
    InCode,
    BetweenJobs,
    InJob,
    /// In a function that the event loop called.
    #[cfg(feature = "async")]
    InCallback,
}

/// What a run makes of `Root::RunResult`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Ending {
    Value,
    /// If it is a promise, the run waits for it and gives its value.
    Awaited,
    /// It is a module.
    Module(Purpose),
}

#[derive(Clone, Copy)]
pub(crate) struct Run {
    phase: Phase,
    pub ending: Ending,
    blame: Blame,
}

impl Run {
    /// One that has only jobs to run.
    pub const IDLE: Self = Self { phase: Phase::BetweenJobs, ending: Ending::Value, blame: Blame::None };

    /// Runs until the code returns or pauses. No other run is in progress.
    pub fn begin(cx: &mut Scope<'_>, start: Start<'_>, awaits: bool) -> Fallible<Self> {
        let (phase, ending) = match launch(cx, start, true)? {
            Launched::Code(outcome) => {
                let ending = if awaits { Ending::Awaited } else { Ending::Value };
                (note(cx, outcome, ending), ending)
            }
            Launched::Module(module, evaluation, ending) => {
                cx.set_root_value(Root::RunResult, module.into());
                (note(cx, evaluation, ending), ending)
            }
        };
        let blame = match start {
            Start::Value(_) => Blame::All,
            Start::Source(_) | Start::Timer => Blame::Own,
            Start::Call { .. } | Start::Construct { .. } => Blame::None,
        };
        Ok(Self { phase, ending, blame })
    }

    /// Whether it stopped inside a function.
    pub fn is_in_code(self) -> bool {
        self.phase != Phase::BetweenJobs
    }

    /// Goes on with the function that it stopped in, if any.
    pub fn resume(&mut self, cx: &mut Scope<'_>) -> Fallible<()> {
        self.phase = match self.phase {
            Phase::InCode => cx.resume_paused().map(|outcome| note(cx, outcome, self.ending))?,
            #[cfg(feature = "async")]
            Phase::InCallback if matches!(cx.resume_paused()?, Outcome::Paused) => Phase::InCallback,
            Phase::InJob if resume_job(cx)? == JobOutcome::Paused => Phase::InJob,
            _ => Phase::BetweenJobs,
        };
        Ok(())
    }

    pub fn run_job(&mut self, cx: &mut Scope<'_>) -> Fallible<JobOutcome> {
        let outcome = run_next_job(cx)?;
        self.phase = if outcome == JobOutcome::Paused { Phase::InJob } else { Phase::BetweenJobs };
        Ok(outcome)
    }

    /// Goes on until no job is left, or gives false at a pause.
    fn proceed(&mut self, cx: &mut Scope<'_>) -> Fallible<bool> {
        self.resume(cx)?;
        while !self.is_in_code() {
            check_awaited(cx)?;
            if cx.should_pause() {
                break;
            } else if self.run_job(cx)? == JobOutcome::Idle {
                strays::report_rejections(cx, self.blame)?;
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Calls a function between two jobs.
    #[cfg(feature = "async")]
    pub fn call_back(&mut self, cx: &mut Scope<'_>, function: Value<'_>) -> Fallible<()> {
        if matches!(function.start(cx, Value::UNDEFINED, &[])?, Outcome::Paused) {
            self.phase = Phase::InCallback;
        }
        Ok(())
    }

    /// What it gives, once no job is left.
    fn result(self, cx: &mut Scope<'_>) -> Fallible<crate::Value> {
        if !cx.root_value(Root::MainPromise).is_undefined() {
            return Err(Error::UnsettledAwait.into());
        }
        let result = cx.root(cx.root_value(Root::RunResult));
        self.ending.apply(cx, result)
    }
}

impl Ending {
    #[inline]
    pub fn apply<'s>(self, cx: &mut Scope<'s>, result: Value<'s>) -> Fallible<crate::Value> {
        let result = match (self, Promise::of(cx, result)) {
            (Self::Awaited, Some(promise)) => settled(cx, promise)?.ok_or(Error::UnsettledAwait)?,
            (Self::Value | Self::Awaited, _) => result,
            (Self::Module(purpose), _) => {
                let module = Module::from_value(result);
                let namespace = module.namespace(cx)?;
                if purpose == Purpose::Import { namespace.get(cx, IMPORTED)? } else { namespace }
            }
        };
        Ok(crate::Value::keep(cx, result)?)
    }
}

fn note(vm: &Vm, outcome: Outcome<'_>, ending: Ending) -> Phase {
    let Outcome::Returned(value) = outcome else { return Phase::InCode };
    // A module's result is itself, and its code gives the promise of its evaluation.
    if !matches!(ending, Ending::Module(_)) {
        vm.set_root_value(Root::RunResult, value);
    }
    if ending != Ending::Value && Promise::of(vm, value).is_some() {
        vm.set_root_value(Root::MainPromise, value);
    }
    Phase::BetweenJobs
}

/// Stops awaiting the run's promise if that has settled, and fails if it is rejected.
#[inline]
fn check_awaited(cx: &mut Scope<'_>) -> Fallible<()> {
    let cx = &mut cx.nested();
    let Some(promise) = Promise::of(cx, cx.root(cx.root_value(Root::MainPromise))) else { return Ok(()) };
    if settled(cx, promise)?.is_some() {
        cx.set_root_value(Root::MainPromise, Value::UNDEFINED);
    }
    Ok(())
}

/// The value of `promise`, unless it is pending. Its rejection becomes the host's to handle.
pub(crate) fn settled<'s>(cx: &mut Scope<'s>, promise: Promise<'_>) -> Fallible<Option<Value<'s>>> {
    promise.mark_handled(cx)?;
    promise.settlement(cx).transpose().map_err(|reason| Failure::thrown(cx, Error::Exception, reason))
}

enum Launched<'s> {
    Code(Outcome<'s>),
    /// With the promise of its evaluation.
    Module(Module<'s>, Outcome<'s>, Ending),
}

/// Only a run of its own can pause.
fn launch<'s>(cx: &mut Scope<'s>, start: Start<'_>, is_run: bool) -> Fallible<Launched<'s>> {
    let call = |cx: &mut Scope<'s>, function: Value<'_>, this: Value<'_>, args: &[Value<'_>]| match is_run {
        true => function.start(cx, this, args),
        false => function.call(cx, this, args).map(Outcome::Returned),
    };
    Ok(Launched::Code(match start {
        Start::Value(value) => Outcome::Returned(value.open(cx)?),
        Start::Source(source) => {
            match if is_run { compile_outermost(cx, source) } else { compile(cx, source) }? {
                Compiled::Script(function) => {
                    let global = cx.intrinsic(Intrinsic::Global)?;
                    call(cx, function.into(), global.into(), &[])?
                }
                Compiled::Module(module) => {
                    let may_pause = is_run && source.purpose != Purpose::Interact;
                    let pausing = if may_pause { Pausing::Allowed } else { Pausing::Forbidden };
                    let evaluation =
                        cx.allowing_pauses(|cx| module.run_as_main(cx, pausing).map(Value::from))?;
                    if source.purpose == Purpose::Interact {
                        module.publish(cx)?;
                    }
                    return Ok(Launched::Module(module, evaluation, Ending::Module(source.purpose)));
                }
            }
        }
        Start::Call { function, args } => {
            let function = function.open(cx)?;
            with_arguments(cx, args, |cx, args| Ok(call(cx, function, Value::UNDEFINED, args)?))?
        }
        Start::Timer => match queue::take_next(cx) {
            Some(queue::Fired { callback, owner }) => {
                [Root::Owner, Root::RunOwner].into_iter().for_each(|root| cx.set_root_value(root, owner));
                call(cx, callback, Value::UNDEFINED, &[])?
            }
            None => Outcome::Returned(Value::UNDEFINED),
        },
        Start::Construct { function, args } => {
            let function = function.open(cx)?.require_callable(cx)?;
            let object = with_arguments(cx, args, |cx, args| Ok(function.construct(cx, args, function)?))?;
            Outcome::Returned(object.into())
        }
    }))
}

#[allow(unsafe_code)]
#[inline]
fn with_arguments<'s, T>(
    cx: &mut Scope<'s>,
    args: &[crate::Value],
    work: impl FnOnce(&mut Scope<'s>, &[Value<'_>]) -> Fallible<T>,
) -> Fallible<T> {
    // SAFETY: the handle keeps it alive for this call. Rooting each could fill the root stack.
    let open = |arg: &crate::Value| arg.peek(cx).map(|value| unsafe { Value::from_bits(value.bits()) });
    let (mut few, many): ([Value; 4], Vec<Value>);
    let values = if args.len() <= 4 {
        few = [Value::UNDEFINED; 4];
        for (value, arg) in few.iter_mut().zip(args) {
            *value = open(arg)?;
        }
        &few[..args.len()]
    } else {
        many = global_heap::collect(args.iter().map(open))?;
        &many
    };
    work(cx, values)
}

/// Runs code under a host function or above a paused run, which leaves the job queue to that run.
fn run_nested(cx: &mut Scope<'_>, start: Start<'_>) -> Fallible<crate::Value> {
    let result = match launch(cx, start, false)? {
        Launched::Code(Outcome::Returned(value)) => value,
        Launched::Code(Outcome::Paused) | Launched::Module(_, Outcome::Paused, _) => Value::UNDEFINED,
        Launched::Module(module, Outcome::Returned(promise), ending) => {
            let promise = Promise::of(cx, promise).expect("an evaluation gives a promise");
            settled(cx, promise)?.ok_or(Error::UnsettledAwait)?;
            return ending.apply(cx, module.into());
        }
    };
    Ok(crate::Value::keep(cx, result)?)
}

/// Begins a run, or goes on with the paused one. `None` is a pause.
fn run_outermost(
    cx: &mut Scope<'_>,
    start: Option<Start<'_>>,
    can_pause: bool,
) -> Fallible<Option<crate::Value>> {
    if start.is_some() {
        abandon(cx);
    }
    let state = State::of(cx);
    let paused = state.paused.take();
    cx.set_overdraft(can_pause.then(|| state.overdraft.get()));
    let outcome = (|| {
        let mut run = paused.map_or_else(|| Run::begin(cx, start.ok_or(Error::NotPaused)?, false), Ok)?;
        let has_just_paused = paused.is_none() && run.is_in_code();
        if has_just_paused || !run.proceed(cx)? {
            State::of(cx).paused.set(Some(run));
            return Ok(None);
        }
        run.result(cx).map(Some)
    })();
    if outcome.is_err() {
        owner::disown_leftovers(cx);
    }
    if !matches!(outcome, Ok(None)) {
        forget(cx);
    }
    outcome
}

/// A call that cannot pause. Hosts make these by the million, and most queue no job, so it takes no `Run`
/// unless one has. Under a host function or above a paused run, it leaves the jobs to that run.
#[inline]
fn call_directly<'s>(
    cx: &mut Scope<'s>,
    [function, this]: [&crate::Value; 2],
    args: &[crate::Value],
    is_outermost: bool,
) -> Fallible<Value<'s>> {
    let is_run = is_outermost && State::of(cx).paused.get().is_none();
    let (function, this) = (function.open(cx)?, this.open(cx)?);
    let outcome = with_arguments(cx, args, |cx, args| {
        let result = function.call(cx, this, args)?;
        if is_run && !is_idle(cx) {
            cx.set_root_value(Root::RunResult, result);
            let mut run = Run::IDLE;
            run.proceed(cx)?;
        }
        Ok(result)
    });
    if is_run {
        if outcome.is_err() {
            owner::disown_leftovers(cx);
        }
        forget(cx);
    }
    outcome
}

/// Lets go of what a run that has ended kept alive. After a limit, `cancel` does so.
#[inline]
pub(crate) fn forget(vm: &Vm) {
    if vm.termination().is_none() {
        clear_roots(vm);
    }
}

#[inline]
fn clear_roots(vm: &Vm) {
    for root in
        [Root::MainPromise, Root::RunResult, Root::PausedJob, Root::KeptAlive, Root::Owner, Root::RunOwner]
    {
        vm.set_root_value(root, Value::UNDEFINED);
    }
}

/// Cancels the paused run, if there is one.
pub(crate) fn abandon(cx: &mut Scope<'_>) {
    if State::of(cx).paused.get().is_some() {
        #[cfg(feature = "async")]
        if State::of(cx).event_loop.is_running() {
            return crate::event_loop::abandon(cx);
        }
        cancel(cx);
    }
}

/// Drops the code that is running, and all that its owner has started, which would only meet the same limit again.
#[cold]
pub(crate) fn cancel(cx: &mut Scope<'_>) {
    State::of(cx).paused.set(None);
    cx.abandon_paused();
    cx.set_root_value(Root::Exception, Value::UNDEFINED);
    cancel_owner(cx, cx.root_value(Root::Owner));
    #[cfg(feature = "async")]
    if State::of(cx).event_loop.is_running() {
        return clear_roots(cx);
    }
    discard_jobs(cx);
    cancel_owner(cx, cx.root_value(Root::RunOwner));
    clear_roots(cx);
}

/// Drops the jobs, futures and timers of `cancelled`, but for those that another owner is waiting for.
pub(crate) fn cancel_owner(vm: &Vm, cancelled: Value<'_>) {
    owner::cancel(vm, cancelled);
    #[cfg(feature = "async")]
    crate::event_loop::drop_cancelled_waits(vm);
    #[cfg(not(feature = "async"))]
    queue::drop_cancelled(vm);
}

impl Context {
    /// Runs `source`, and converts its result: a script's completion value, or a module's namespace.
    /// A paused run is abandoned first.
    pub fn eval<'a, T: FromJs>(&mut self, source: impl Into<Source<'a>>) -> Result<T> {
        self.run_to_end(Start::Source(source.into()))
    }

    /// As [`eval`](Self::eval), for source that is run only for its effects.
    pub fn run<'a>(&mut self, source: impl Into<Source<'a>>) -> Result<()> {
        self.eval(source)
    }

    pub(crate) fn run_to_end<T: FromJs>(&mut self, start: Start<'_>) -> Result<T> {
        let joins_paused_run =
            matches!(start, Start::Construct { .. }) && State::of(self.vm()).paused.get().is_some();
        let is_run = self.is_outermost() && !joins_paused_run;
        self.enter(|cx| {
            let result = match is_run {
                true => run_outermost(cx, Some(start), false)?.unwrap_or_default(),
                false => run_nested(cx, start)?,
            };
            Ok(Self::within(cx, |cx| T::from_js(result, cx))?)
        })
    }

    #[inline]
    pub(crate) fn call_to_end<T: FromJs>(
        &mut self,
        function: &crate::Value,
        this: &crate::Value,
        args: impl IntoArgs,
    ) -> Result<T> {
        let is_outermost = self.is_outermost();
        self.batch(|cx| {
            args.with_values(cx, |cx, args| {
                cx.enter(|cx| {
                    let value = call_directly(cx, [function, this], args, is_outermost)?;
                    Ok(T::from_unkept(Unkept { cx, value })?)
                })
            })
        })
    }

    /// Only for an engine's own context.
    pub(crate) fn run_to_pause<T: FromJs>(&mut self, start: Option<Start<'_>>) -> Result<Progress<T>> {
        self.enter(|cx| match run_outermost(cx, start, true)? {
            Some(result) => Ok(Progress::Finished(Self::within(cx, |cx| T::from_js(result, cx))?)),
            None => Ok(Progress::Paused),
        })
    }
}
