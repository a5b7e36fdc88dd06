//! One run: some source, and then the job queue. It can pause in a script, in a job, or between two.

use alloc::boxed::Box;

use ferrite_js_builtins::{
    JobOutcome, Module, Promise, discard_jobs, resume_job, run_next_job, take_unhandled_rejection, trace_of,
};
use ferrite_js_bytecode::Goal;
use ferrite_js_vm::{
    Bytes, Closure, Intrinsic, JsString, Outcome, Result, Root, Scope, Script, Termination, Throw, Value, Vm,
};

use crate::report::describe;
use crate::{Error, Exception, Output, Source, SourceKind};

/// What a run does next.
pub(crate) enum Step<'a> {
    Begin(Source<'a>),
    ResumeScript,
    /// The source has run, and gave this.
    RunJobs(Output),
    ResumeJob(Output),
}

/// Where a run has stopped.
pub(crate) enum Stop {
    Finished(Output),
    Paused(Step<'static>),
}

#[derive(Clone, Copy)]
pub(crate) struct Run {
    pub wants_output: bool,
    pub reports_rejections: bool,
}

/// A failure that is not yet described.
enum Failure<'s> {
    Pending(Throw),
    Thrown(fn(Box<Exception>) -> Error, Value<'s>),
    UnsettledAwait,
}

impl From<Throw> for Failure<'_> {
    fn from(throw: Throw) -> Self {
        Self::Pending(throw)
    }
}

type Fallible<'s, T> = core::result::Result<T, Failure<'s>>;

enum Compiled<'s> {
    Script(Closure<'s>),
    Module(Module<'s>),
}

impl Run {
    pub fn advance(self, cx: &mut Scope<'_>, step: Step<'_>) -> core::result::Result<Stop, Error> {
        let stop = self.take_step(cx, step).map_err(|failure| explain(cx, failure));
        if !matches!(stop, Ok(Stop::Paused(_))) {
            forget(cx);
        }
        stop
    }

    fn take_step<'s>(self, cx: &mut Scope<'s>, step: Step<'_>) -> Fallible<'s, Stop> {
        let outcome = match step {
            Step::Begin(source) => match compile(cx, source)? {
                Compiled::Script(function) => {
                    let global = cx.intrinsic(Intrinsic::Global)?;
                    Value::from(function).start(cx, global.into(), &[])?
                }
                Compiled::Module(module) => {
                    let promise = module.run_as_main(cx)?;
                    cx.set_root_value(Root::MainPromise, promise.into());
                    Outcome::Returned(Value::UNDEFINED)
                }
            },
            Step::ResumeScript => cx.resume_paused()?,
            Step::RunJobs(output) => return self.run_jobs(cx, output),
            Step::ResumeJob(output) => match resume_job(cx)? {
                JobOutcome::Paused => return Ok(Stop::Paused(Step::ResumeJob(output))),
                _ => return self.run_jobs(cx, output),
            },
        };
        let Outcome::Returned(value) = outcome else { return Ok(Stop::Paused(Step::ResumeScript)) };
        let output = if self.wants_output { Output::copy(cx, value)? } else { Output::Undefined };
        self.run_jobs(cx, output)
    }

    fn run_jobs<'s>(self, cx: &mut Scope<'s>, output: Output) -> Fallible<'s, Stop> {
        let mut awaited = Promise::of(cx, cx.root(cx.root_value(Root::MainPromise)));
        loop {
            if let Some((promise, settlement)) = awaited.and_then(|main| Some((main, main.settlement(cx)?))) {
                promise.mark_handled(cx)?;
                settlement.map_err(|reason| Failure::Thrown(Error::Exception, reason))?;
                awaited = None;
            }
            if cx.should_pause() {
                return Ok(Stop::Paused(Step::RunJobs(output)));
            }
            match run_next_job(cx)? {
                JobOutcome::Idle => break,
                JobOutcome::Done => {}
                JobOutcome::Paused => return Ok(Stop::Paused(Step::ResumeJob(output))),
            }
        }
        match take_unhandled_rejection(cx) {
            Some(reason) if self.reports_rejections => {
                Err(Failure::Thrown(Error::UnhandledRejection, reason))
            }
            _ if awaited.is_some() => Err(Failure::UnsettledAwait),
            _ => Ok(Stop::Finished(output)),
        }
    }
}

/// Lets go of what a run that has ended kept alive.
pub(crate) fn forget(vm: &Vm) {
    for root in [Root::MainPromise, Root::PausedJob, Root::LastThrow, Root::KeptAlive, Root::Exception] {
        vm.set_root_value(root, Value::UNDEFINED);
    }
}

fn compile<'s>(cx: &mut Scope<'s>, source: Source<'_>) -> Fallible<'s, Compiled<'s>> {
    let (name, text) = (JsString::new(cx, source.name)?, Bytes::from_slice(cx, source.text.as_bytes())?);
    // Of two failed readings, the one that got further is the one that was meant.
    let mut furthest = None;
    for kind in [SourceKind::Script, SourceKind::Module] {
        let compiled = match kind {
            _ if source.kind != kind && source.kind != SourceKind::Detect => continue,
            SourceKind::Module => Module::parse(cx, name, text).map(Compiled::Module),
            _ => Script::new(cx, cx.realm(), name, text)
                .and_then(|script| Closure::compile(cx, script, Goal::Script { strict: source.is_strict }))
                .map(Compiled::Script),
        };
        let error = match compiled {
            Ok(compiled) => return Ok(compiled),
            Err(throw) => cx.catch(throw)?,
        };
        let offset = offset_of(cx, error)?;
        furthest = furthest.filter(|&(earlier, _)| earlier >= offset).or(Some((offset, error)));
    }
    Err(Failure::Thrown(Error::Syntax, furthest.map_or(Value::UNDEFINED, |(_, error)| error)))
}

fn offset_of(cx: &mut Scope<'_>, error: Value<'_>) -> Result<Option<u32>> {
    let Some(trace) = trace_of(cx, error).filter(|trace| trace.frame_count(cx) > 0) else { return Ok(None) };
    Ok(trace.frame(cx, 0)?.place.map(|place| place.offset))
}

fn explain<'s>(cx: &mut Scope<'s>, failure: Failure<'s>) -> Error {
    let described = match failure {
        Failure::Pending(throw) => {
            cx.catch(throw).and_then(|thrown| describe(cx, thrown)).map(Error::Exception)
        }
        Failure::Thrown(variant, thrown) => describe(cx, thrown).map(variant),
        Failure::UnsettledAwait => Ok(Error::UnsettledAwait),
    };
    described.unwrap_or_else(|_| {
        let Some(limit) = cx.termination() else { return Error::Exception(Box::default()) };
        // What is queued belongs to the run that was ended, and would only meet the limit again.
        discard_jobs(cx);
        match limit {
            Termination::OutOfMemory => Error::OutOfMemory,
            Termination::Interrupted => Error::Interrupted,
            Termination::OutOfFuel => Error::OutOfFuel,
        }
    })
}
