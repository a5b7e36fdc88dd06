//! The job queue: a ring of four values for each job, so that queueing one allocates nothing.

use ferrite_js_vm::{ErrorKind, JsString, List, Result, Root, Scope, Value, Vm};

use super::{Promise, owner, reaction};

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
    /// A promise that is [watched](owner::watch) for `Root::Owner` has settled.
    Settled,
}

// The record in `Root::Jobs`. `HEAD` and `LEN` count values.
const RING: u32 = 0;
const HEAD: u32 = 1;
const LEN: u32 = 2;

// A job's values are its kind, its subject, its argument and its owner.
const SUBJECT: u32 = 1;
const OWNER: u32 = 3;
const JOB_SIZE: u32 = 4;

/// A ring's length is a power of two.
const FIRST_CAPACITY: u32 = 4 * JOB_SIZE;
/// A ring that grew past this is let go once it is empty.
const KEPT_CAPACITY: u32 = 256 * JOB_SIZE;
const LONG_QUEUE: u32 = 64 * JOB_SIZE;

/// Queues a job of the running code's owner.
#[inline]
pub(super) fn enqueue(
    cx: &mut Scope<'_>,
    kind: JobKind,
    subject: Value<'_>,
    argument: Value<'_>,
) -> Result<()> {
    if try_enqueue(cx, cx.root_value(Root::Owner), kind, subject, argument) {
        return Ok(());
    }
    let cx = &mut cx.nested();
    let owner = cx.root(cx.root_value(Root::Owner));
    enqueue_for(cx, owner, kind, subject, argument)
}

/// Queues a job for what a pending promise has kept.
#[inline]
pub(super) fn enqueue_reaction(
    cx: &mut Scope<'_>,
    kind: JobKind,
    kept: Value<'_>,
    argument: Value<'_>,
) -> Result<()> {
    let cx = &mut cx.nested();
    let (reaction, owner) = owner::untag(cx, kept);
    let (reaction, owner) = (cx.root(reaction), cx.root(owner));
    enqueue_for(cx, owner, kind, reaction, argument)
}

fn enqueue_for(
    cx: &mut Scope<'_>,
    owner: Value<'_>,
    kind: JobKind,
    subject: Value<'_>,
    argument: Value<'_>,
) -> Result<()> {
    while !try_enqueue(cx, owner, kind, subject, argument) {
        make_room(cx)?;
    }
    Ok(())
}

/// Queues a job, if there is room for it.
#[cfg_attr(not(feature = "compact"), inline(always))]
pub(super) fn try_enqueue(
    vm: &Vm,
    owner: Value<'_>,
    kind: JobKind,
    subject: Value<'_>,
    argument: Value<'_>,
) -> bool {
    let Some(Queue { record, ring, head, len }) = Queue::even_if_empty(vm) else { return false };
    let has_room = len < ring.len(vm);
    if has_room {
        ring.set_all(
            vm,
            (head + len) & (ring.len(vm) - 1),
            [Value::int(kind as i32), subject, argument, owner],
        );
        record.set(vm, LEN, (len + JOB_SIZE) as i32);
    }
    has_room
}

/// Makes sure that one more job can be queued.
#[cold]
pub(super) fn make_room(cx: &mut Scope<'_>) -> Result<()> {
    let cx = &mut cx.nested();
    let queue = cx.root_list(Root::Jobs, 3)?;
    match queue.get(cx, RING).as_cell::<List>(cx) {
        Some(ring) if queue.peek(cx, LEN).payload() < ring.len(cx) => Ok(()),
        full => grow(cx, queue, full),
    }
}

fn grow(cx: &mut Scope<'_>, queue: List<'_>, full: Option<List<'_>>) -> Result<()> {
    let ring = List::new(cx, full.map_or(FIRST_CAPACITY, |full| 2 * full.len(cx)), Value::UNDEFINED)?;
    if let Some(full) = full {
        let head = queue.peek(cx, HEAD).payload();
        let oldest_first = (head..full.len(cx)).chain(0..head);
        oldest_first.zip(0..).for_each(|(from, to)| ring.set(cx, to, full.peek(cx, from)));
    }
    queue.set(cx, RING, ring);
    queue.set(cx, HEAD, 0);
    Ok(())
}

#[derive(Clone, Copy)]
struct Queue<'h> {
    record: List<'h>,
    ring: List<'h>,
    head: u32,
    len: u32,
}

impl<'h> Queue<'h> {
    #[inline(always)]
    fn of(vm: &'h Vm) -> Option<Self> {
        Self::even_if_empty(vm).filter(|queue| queue.len > 0)
    }

    #[cfg_attr(not(feature = "compact"), inline(always))]
    fn even_if_empty(vm: &'h Vm) -> Option<Self> {
        let record: List = vm.root_value(Root::Jobs).as_cell(vm)?;
        let [ring, head, len] = record.peek_all(vm, RING);
        Some(Self { record, ring: ring.as_cell(vm)?, head: head.payload(), len: len.payload() })
    }

    /// Where each job is in the ring, oldest first.
    fn places(self, vm: &Vm) -> impl Iterator<Item = u32> + use<> {
        let (capacity, head) = (self.ring.len(vm), self.head);
        (0..self.len).step_by(JOB_SIZE as usize).map(move |index| (head + index) % capacity)
    }

    /// The owner of a job. If that is cancelled and has an heir, the job passes to the heir.
    #[inline]
    fn owner_at(self, vm: &'h Vm, place: u32) -> Value<'h> {
        let owner = self.ring.peek(vm, place + OWNER);
        // Without `async` calls never overlap, so none is waiting for another's work.
        let may_pass = cfg!(feature = "async") && owner::is_cancelled(vm, owner);
        if may_pass { self.inherit(vm, place).unwrap_or(owner) } else { owner }
    }

    #[cold]
    fn inherit(self, vm: &'h Vm, place: u32) -> Option<Value<'h>> {
        let mut waiting = reaction::promises_after(vm, self.ring.peek(vm, place + SUBJECT));
        let heir = waiting.find_map(|promise| owner::heir(vm, promise))?;
        self.ring.set(vm, place + OWNER, heir);
        Some(heir)
    }

    /// The jobs of a long queue were made long ago, and their cells have left the processor's cache. This asks for
    /// those of the next few, a level deeper as each comes nearer.
    #[inline(always)]
    fn prefetch(self, vm: &Vm) {
        if ferrite_js_vm::IS_COMPACT || self.len < LONG_QUEUE {
            return;
        }
        let job = |ahead: u32| {
            self.ring.peek_all(vm, (self.head + ahead * JOB_SIZE + SUBJECT) & (self.ring.len(vm) - 1))
        };
        let ([subject, argument], [nearer, _]) = (job(4), job(2));
        [subject, argument].iter().for_each(|value| vm.prefetch(value.payload()));
        reaction::prefetch_parts(vm, nearer);
    }

    #[inline]
    fn clear(self, vm: &Vm, place: u32) {
        self.ring.set_all(vm, place, [Value::UNDEFINED; JOB_SIZE as usize]);
    }

    #[inline]
    fn set_len(self, vm: &Vm, len: u32) {
        self.record.set(vm, LEN, len as i32);
        if len == 0 && self.ring.len(vm) > KEPT_CAPACITY {
            vm.set_root_value(Root::Jobs, Value::UNDEFINED);
        }
    }
}

/// Whose the oldest job is, if there is a job.
#[inline]
pub fn next_job_owner(vm: &Vm) -> Option<Value<'_>> {
    let owner = Queue::of(vm).map(|queue| queue.owner_at(vm, queue.head))?;
    Some(if owner.is_undefined() { vm.root_value(Root::RunOwner) } else { owner })
}

/// Takes the oldest job, and makes its owner the current one.
#[inline]
fn dequeue<'s>(cx: &Scope<'s>) -> Option<(JobKind, Value<'s>, Value<'s>)> {
    let queue @ Queue { record, ring, head, len } = Queue::of(cx)?;
    queue.prefetch(cx);
    let owner = queue.owner_at(cx, head);
    cx.set_root_value(Root::Owner, if owner.is_undefined() { cx.root_value(Root::RunOwner) } else { owner });
    let [kind, subject, argument] = ring.peek_all(cx, head);
    let kinds = [JobKind::Fulfill, JobKind::Reject, JobKind::Adopt, JobKind::Call];
    let job = (kinds[kind.payload() as usize], cx.root(subject), cx.root(argument));
    queue.clear(cx, head);
    record.set(cx, HEAD, ((head + JOB_SIZE) & (ring.len(cx) - 1)) as i32);
    queue.set_len(cx, len - JOB_SIZE);
    Some(job)
}

pub(super) fn drop_jobs(vm: &Vm, is_dropped: &dyn Fn(Value<'_>) -> bool) {
    let Some(queue) = Queue::of(vm) else { return };
    let (mut free_places, mut len) = (queue.places(vm), 0);
    for place in queue.places(vm).filter(|&place| !is_dropped(queue.owner_at(vm, place))) {
        let free = free_places.next().unwrap_or(place);
        (0..JOB_SIZE).for_each(|part| queue.ring.set(vm, free + part, queue.ring.peek(vm, place + part)));
        len += JOB_SIZE;
    }
    free_places.for_each(|place| queue.clear(vm, place));
    queue.set_len(vm, len);
}

pub(super) fn disown_jobs(vm: &Vm) {
    let Some(queue) = Queue::of(vm) else { return };
    let unowned = queue.places(vm).filter(|place| queue.ring.peek(vm, place + OWNER).is_undefined());
    unowned.for_each(|place| queue.ring.set(vm, place + OWNER, Value::NULL));
}

/// In place of a cancelled owner's job: rejects the promise that it would have settled, so that a later call
/// that finds that promise fails and does not wait for ever.
#[cold]
fn abort(cx: &mut Scope<'_>, subject: Value<'_>) -> Result<JobOutcome> {
    if let Some(promise) = cx.root(reaction::own_promise(cx, subject).map(Promise::object)) {
        let message = JsString::new(cx, "the call that started this was cancelled")?;
        let error = cx.new_error(ErrorKind::Error, message)?;
        Promise(promise).complete(cx, Err(error.into()))?;
    }
    Ok(JobOutcome::Done)
}

/// Queues a call of `function`, with `argument` unless that is undefined. What it throws ends the run of jobs, as an
/// uncaught exception.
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

/// Runs the oldest job. No frame may be running.
pub fn run_next_job(cx: &mut Scope<'_>) -> Result<JobOutcome> {
    let cx = &mut cx.nested();
    // ClearKeptObjects: whatever ran before has ended.
    cx.set_root_value(Root::KeptAlive, Value::UNDEFINED);
    #[cfg(feature = "atomics")]
    crate::atomics::settle_waiters(cx)?;
    let Some((kind, subject, argument)) = dequeue(cx) else {
        cx.set_root_value(Root::Owner, cx.root_value(Root::RunOwner));
        #[cfg(feature = "weak")]
        if crate::collection::finalization::run_cleanup_job(cx)? {
            return Ok(JobOutcome::Done);
        }
        return Ok(JobOutcome::Idle);
    };
    cx.charge(2)?;
    match kind {
        _ if owner::is_cancelled(cx, cx.root_value(Root::Owner)) => abort(cx, subject),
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
        JobKind::Call => {
            let arguments = if argument.is_undefined() { &[][..] } else { &[argument] };
            let outcome = subject.start(cx, Value::UNDEFINED, arguments);
            reaction::conclude(cx, outcome, Value::UNDEFINED)
        }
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

/// Drops the queued jobs and the rejections that are not yet reported, when a limit has ended their run.
pub fn discard_jobs(vm: &Vm) {
    note_reaction(vm, Value::UNDEFINED);
    for root in [Root::Jobs, Root::UnhandledRejections, Root::ModuleFetches] {
        vm.set_root_value(root, Value::UNDEFINED);
    }
}
