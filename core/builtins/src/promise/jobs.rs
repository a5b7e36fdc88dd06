//! The job queue: a ring of three values for each job, so that queueing one allocates nothing.

use ferrite_js_vm::{List, Result, Root, Scope, Value, Vm};

use super::{Promise, reaction};

/// What a job does with its subject and its argument.
#[derive(Clone, Copy)]
pub(crate) enum JobKind {
    /// Tells a reaction of a value, or of a reason.
    Fulfill,
    Reject,
    /// NewPromiseResolveThenableJob. The subject is a promise; the argument lists a thenable and its `then`.
    Adopt,
    /// Calls a function.
    Call,
}

/// What came of trying to run a job.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum JobOutcome {
    /// There is nothing to do.
    Idle,
    Done,
    /// Its fuel is spent; [`resume_job`] goes on with it.
    Paused,
}

// The record in `Root::Jobs`. `HEAD` and `LEN` count values.
const RING: u32 = 0;
const HEAD: u32 = 1;
const LEN: u32 = 2;

const JOB_SIZE: u32 = 3;
const FIRST_CAPACITY: u32 = 4 * JOB_SIZE;
/// A ring that grew past this is let go once it is empty.
const KEPT_CAPACITY: u32 = 256 * JOB_SIZE;

pub(super) fn enqueue(
    cx: &mut Scope<'_>,
    kind: JobKind,
    subject: Value<'_>,
    argument: Value<'_>,
) -> Result<()> {
    let cx = &mut cx.nested();
    let queue = cx.root_list(Root::Jobs, 3)?;
    let len = queue.peek(cx, LEN).payload();
    let ring = match queue.get(cx, RING).as_cell::<List>(cx) {
        Some(ring) if len < ring.len(cx) => ring,
        full => grow(cx, queue, full)?,
    };
    let end = queue.peek(cx, HEAD).payload() + len;
    let at = end.checked_sub(ring.len(cx)).unwrap_or(end);
    ring.set(cx, at, kind as i32);
    ring.set(cx, at + 1, subject);
    ring.set(cx, at + 2, argument);
    queue.set(cx, LEN, len + JOB_SIZE);
    Ok(())
}

#[cold]
fn grow<'s>(cx: &mut Scope<'s>, queue: List<'_>, full: Option<List<'_>>) -> Result<List<'s>> {
    let ring = List::new(cx, full.map_or(FIRST_CAPACITY, |full| 2 * full.len(cx)), Value::UNDEFINED)?;
    if let Some(full) = full {
        let head = queue.peek(cx, HEAD).payload();
        let oldest_first = (head..full.len(cx)).chain(0..head);
        oldest_first.zip(0..).for_each(|(from, to)| ring.set(cx, to, full.peek(cx, from)));
    }
    queue.set(cx, RING, ring);
    queue.set(cx, HEAD, 0);
    Ok(ring)
}

fn dequeue<'s>(cx: &Scope<'s>) -> Option<(JobKind, Value<'s>, Value<'s>)> {
    let queue: List = cx.root_value(Root::Jobs).as_cell(cx)?;
    let ring: List = queue.peek(cx, RING).as_cell(cx)?;
    let (head, len) = (queue.peek(cx, HEAD).payload(), queue.peek(cx, LEN).payload().checked_sub(JOB_SIZE)?);
    let kinds = [JobKind::Fulfill, JobKind::Reject, JobKind::Adopt, JobKind::Call];
    let job = (kinds[ring.peek(cx, head).payload() as usize], ring.get(cx, head + 1), ring.get(cx, head + 2));
    ring.set(cx, head + 1, Value::UNDEFINED);
    ring.set(cx, head + 2, Value::UNDEFINED);
    queue.set(cx, HEAD, if head + JOB_SIZE == ring.len(cx) { 0 } else { head + JOB_SIZE });
    queue.set(cx, LEN, len);
    if len == 0 && ring.len(cx) > KEPT_CAPACITY {
        cx.set_root_value(Root::Jobs, Value::UNDEFINED);
    }
    Some(job)
}

/// Queues a call of `function`. What it throws ends the run of jobs, as an uncaught exception.
pub fn enqueue_job(cx: &mut Scope<'_>, function: Value<'_>, argument: Value<'_>) -> Result<()> {
    enqueue(cx, JobKind::Call, function, argument)
}

/// Whether there is plainly no job to run and no rejection to report.
#[inline]
pub fn is_idle(vm: &Vm) -> bool {
    let queue = vm.root_value(Root::Jobs).as_cell::<List>(vm);
    let others = [Root::UnhandledRejections, Root::AsyncWaiters, Root::FinalizationRegistries];
    queue.is_none_or(|queue| queue.peek(vm, LEN).payload() == 0)
        && others.iter().all(|&root| vm.root_value(root).is_undefined())
}

/// Runs the oldest job, or waits a while for one that `Atomics.waitAsync` will queue. No frame may
/// be running.
pub fn run_next_job(cx: &mut Scope<'_>) -> Result<JobOutcome> {
    let cx = &mut cx.nested();
    // ClearKeptObjects: whatever ran before has ended.
    cx.set_root_value(Root::KeptAlive, Value::UNDEFINED);
    #[cfg(feature = "atomics")]
    crate::atomics::settle_waiters(cx)?;
    let Some((kind, subject, argument)) = dequeue(cx) else {
        #[cfg(feature = "weak")]
        if crate::collection::finalization::run_cleanup_job(cx)? {
            return Ok(JobOutcome::Done);
        }
        #[cfg(feature = "atomics")]
        if crate::atomics::wait_for_waiters(cx)? {
            return Ok(JobOutcome::Done);
        }
        return Ok(JobOutcome::Idle);
    };
    cx.charge(2)?;
    match kind {
        JobKind::Fulfill | JobKind::Reject => {
            let settlement = if matches!(kind, JobKind::Fulfill) { Ok(argument) } else { Err(argument) };
            note_reaction(cx, subject);
            let outcome = reaction::run(cx, subject, settlement);
            end_reaction(cx, outcome)
        }
        JobKind::Adopt => {
            let (promise, pair) =
                Promise::of(cx, subject).zip(argument.as_cell::<List>(cx)).expect("a job to adopt");
            let (thenable, then) = (pair.get(cx, 0), pair.get(cx, 1));
            promise.adopt(cx, thenable, then).map(|()| JobOutcome::Done)
        }
        JobKind::Call => subject.call(cx, Value::UNDEFINED, &[argument]).map(|_| JobOutcome::Done),
    }
}

/// Goes on with the job that paused.
pub fn resume_job(cx: &mut Scope<'_>) -> Result<JobOutcome> {
    let capability = cx.root(cx.root_value(Root::PausedJob));
    let outcome = cx.resume_paused();
    let outcome = reaction::conclude(cx, outcome, capability);
    end_reaction(cx, outcome)
}

fn note_reaction(vm: &Vm, reaction: Value<'_>) {
    if cfg!(feature = "extras") {
        vm.set_root_value(Root::RunningReaction, reaction);
    }
}

fn end_reaction(vm: &Vm, outcome: Result<JobOutcome>) -> Result<JobOutcome> {
    if !matches!(outcome, Ok(JobOutcome::Paused)) {
        note_reaction(vm, Value::UNDEFINED);
    }
    outcome
}

/// Drops the queued jobs, the timers, and the rejections that are not yet reported, when a limit has ended their run.
pub fn discard_jobs(vm: &Vm) {
    #[cfg(feature = "atomics")]
    crate::atomics::discard_waiters(vm);
    note_reaction(vm, Value::UNDEFINED);
    for root in [Root::Jobs, Root::UnhandledRejections, Root::ModuleFetches, Root::Timers] {
        vm.set_root_value(root, Value::UNDEFINED);
    }
}
