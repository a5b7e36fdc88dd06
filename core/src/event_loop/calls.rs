//! The calls in flight, and their time. Nothing here touches the heap, so it can be used while a script is suspended.

use alloc::boxed::Box;
use alloc::collections::{BTreeMap, BTreeSet, VecDeque};
use alloc::vec::Vec;
use core::fmt;

use ferrite_js_vm::Vm;

use crate::run::Ending;
use crate::source::OwnedSource;
use crate::state::State;
use crate::stop::now_ns;
use crate::{Context, Error, Function, Limit, Result, Stop, Value};

/// Why one of several calls in flight gave no result.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct CallError {
    /// What a run of its own would have given.
    pub error: Error,
    /// If a limit ended it: which, and the script's stack.
    pub stop: Option<Stop>,
}

impl From<Error> for CallError {
    fn from(error: Error) -> Self {
        Self { error, stop: None }
    }
}

impl From<CallError> for Error {
    fn from(failed: CallError) -> Self {
        failed.error
    }
}

impl fmt::Display for CallError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.stop.as_ref().map(|stop| stop.limit) {
            Some(Limit::Timeout) => f.write_str("the timeout has passed"),
            Some(Limit::RunningTime) => f.write_str("the script has run for too long"),
            Some(Limit::Interrupt) => f.write_str("interrupted"),
            _ => self.error.fmt(f),
        }
    }
}

impl core::error::Error for CallError {}

pub(super) type MakeArguments = Box<dyn FnOnce(&mut Context) -> Result<Vec<Value>> + Send>;

/// What a call begins with.
pub(super) enum Work {
    Source(OwnedSource),
    Call(Function, MakeArguments),
    Value(Value),
}

/// What the calls of a run answer for, besides their own work.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    /// Nothing.
    Request,
    /// Its own unhandled rejections.
    Evaluation,
    /// The time of the work that it is waiting for, which is not its own.
    Wait,
    /// Everything. It ends when nothing is left.
    Program,
}

/// Where the outcome of a call goes.
pub(super) trait Reply: Send {
    fn succeed(self: Box<Self>, cx: &mut Context, result: Value);
    fn fail(self: Box<Self>, error: CallError);
}

pub(super) struct Call {
    /// Until it starts.
    pub work: Option<Work>,
    /// From when it starts.
    pub owner: Value,
    /// What its code gave, what to make of that, and the promise that it waits for.
    pub result: Value,
    pub ending: Ending,
    pub awaited: Option<Value>,
    deadline_ns: Option<u64>,
    running_left_ns: Option<u64>,
    /// With none, it is the one call of its run.
    pub reply: Option<Box<dyn Reply>>,
}

impl Call {
    /// One that is made now. Where it has no limit of its own, it has the engine's.
    pub fn new(vm: &Vm, work: Work, timeout_ns: Option<u64>, running_ns: Option<u64>) -> Result<Self> {
        let timing = &State::of(vm).timing;
        let (timeout_ns, running_ns) =
            (timeout_ns.or(timing.timeout_ns.get()), running_ns.or(timing.running_limit_ns.get()));
        let now_ns = if timeout_ns.or(running_ns).is_some() { now_ns(vm)? } else { 0 };
        Ok(Self {
            work: Some(work),
            owner: Value::UNDEFINED,
            result: Value::UNDEFINED,
            ending: Ending::Value,
            awaited: None,
            deadline_ns: timeout_ns.map(|timeout_ns| now_ns.saturating_add(timeout_ns)),
            running_left_ns: running_ns,
            reply: None,
        })
    }
}

/// Whose time is passing.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Payer {
    Nobody,
    Call(u32),
    /// Work that has outlasted its call. Each turn of it has the engine's limits afresh.
    Background,
    /// The running code is to stop at once.
    Cancelled,
}

pub(super) struct Calls {
    pub role: Role,
    is_serving: bool,
    by_number: BTreeMap<u32, Call>,
    deadlines: BTreeSet<(u64, u32)>,
    unstarted: VecDeque<u32>,
    /// The call whose own function is running.
    pub starting: Option<u32>,
    /// Those that have their result, and end when no job is left.
    pub settled: VecDeque<u32>,
    /// The owners of calls that have ended, and whether each is cancelled. The heap has yet to be told.
    pub ended: Vec<(Value, bool)>,
    outcome: Option<core::result::Result<Value, CallError>>,
    poll_count: u8,
    payer: Payer,
    since_ns: u64,
    background_left_ns: Option<u64>,
}

impl Calls {
    /// For a run that ends with its one call, which has the number zero.
    pub fn for_one(role: Role) -> Self {
        Self {
            role,
            is_serving: false,
            by_number: BTreeMap::new(),
            deadlines: BTreeSet::new(),
            unstarted: VecDeque::new(),
            starting: None,
            settled: VecDeque::new(),
            ended: Vec::new(),
            outcome: None,
            poll_count: 0,
            payer: Payer::Nobody,
            since_ns: 0,
            background_left_ns: None,
        }
    }

    #[cfg(feature = "std")]
    pub fn for_serving() -> Self {
        Self { is_serving: true, ..Self::for_one(Role::Request) }
    }

    /// Whether more calls can come.
    pub fn is_serving(&self) -> bool {
        self.is_serving
    }

    /// Whether the run has nothing more to do, whatever is left in the engine.
    pub fn is_over(&self) -> bool {
        !self.is_serving && self.is_empty()
    }

    pub fn is_empty(&self) -> bool {
        self.by_number.is_empty()
    }

    pub fn get(&mut self, number: u32) -> Option<&mut Call> {
        self.by_number.get_mut(&number)
    }

    pub fn add(&mut self, number: u32, call: Call) {
        self.deadlines.extend(call.deadline_ns.map(|deadline_ns| (deadline_ns, number)));
        self.by_number.insert(number, call);
        self.unstarted.push_back(number);
    }

    /// Takes the work of the oldest call that has not started, which is then `starting`.
    pub fn next_unstarted(&mut self) -> Option<(u32, Work, Role)> {
        loop {
            let number = self.unstarted.pop_front()?;
            if let Some(work) = self.get(number).and_then(|call| call.work.take()) {
                self.starting = Some(number);
                return Some((number, work, self.role));
            }
        }
    }

    /// A program goes on after it has its result.
    pub fn note_settled(&mut self, number: u32) {
        self.settled.extend((self.role != Role::Program).then_some(number));
    }

    /// Which of `count` kinds of event a poll is to look at first.
    pub fn next_rotation(&mut self, count: usize) -> usize {
        let first = usize::from(self.poll_count) % count;
        self.poll_count = self.poll_count.wrapping_add(1);
        first
    }

    pub fn remove(&mut self, number: u32, is_cancelled: bool) -> Option<Call> {
        let call = self.by_number.remove(&number)?;
        call.deadline_ns.map(|deadline_ns| self.deadlines.remove(&(deadline_ns, number)));
        self.ended.push((call.owner.clone(), is_cancelled));
        if self.payer == Payer::Call(number) {
            self.payer = if is_cancelled { Payer::Cancelled } else { Payer::Nobody };
        }
        Some(call)
    }

    /// Ends a call with an error. What it has started goes on, unless that is a limit or a panic.
    pub fn fail(&mut self, number: u32, error: CallError) {
        let is_cancelled = error.stop.is_some() || matches!(error.error, Error::Panic(_));
        match self.remove(number, is_cancelled).map(|call| call.reply) {
            Some(Some(reply)) => reply.fail(error),
            Some(None) => self.outcome = Some(Err(error)),
            None => {}
        }
    }

    pub fn fail_all(&mut self, error: &CallError) {
        while let Some((&number, _)) = self.by_number.first_key_value() {
            self.fail(number, error.clone());
        }
    }

    /// Drops every call, stops the code that is running, and takes no more.
    pub fn cancel_all(&mut self) {
        while let Some((&number, _)) = self.by_number.first_key_value() {
            self.remove(number, true);
        }
        (self.is_serving, self.payer) = (false, Payer::Cancelled);
    }

    pub fn set_result(&mut self, result: Value) {
        self.outcome = Some(Ok(result));
    }

    pub fn take_outcome(&mut self) -> Option<core::result::Result<Value, CallError>> {
        self.outcome.take()
    }

    pub fn next_deadline_ns(&self) -> Option<u64> {
        self.deadlines.first().map(|&(deadline_ns, _)| deadline_ns)
    }

    /// Ends the calls whose timeout has passed while they were waiting. One that is running finds that out itself.
    pub fn end_overdue(&mut self, vm: &Vm) {
        let now_ns = if self.deadlines.is_empty() { 0 } else { vm.host.monotonic_ns() };
        loop {
            let mut overdue = self.deadlines.range(..=(now_ns, u32::MAX)).map(|&(_, number)| number);
            let is_waiting = |&number: &u32| match self.payer {
                Payer::Nobody => true,
                payer => self.is_serving && payer != Payer::Call(number),
            };
            let Some(number) = overdue.find(is_waiting) else { return };
            self.fail(
                number,
                CallError { error: Error::Interrupted, stop: Some(Stop::while_waiting(Limit::Timeout)) },
            );
        }
    }

    pub fn payer(&self) -> Payer {
        self.payer
    }

    /// No code is running, and the clock is stopped.
    pub fn release_payer(&mut self) {
        self.payer = Payer::Nobody;
    }

    /// Who pays for the work of the call `number`, or with `None`, for work that is no call's.
    pub fn payer_for(&self, number: Option<u32>) -> Payer {
        match (self.role, number) {
            (Role::Wait | Role::Program, _) => Payer::Call(0),
            (_, Some(number)) if self.by_number.contains_key(&number) => Payer::Call(number),
            _ => Payer::Background,
        }
    }

    /// Gives the next turn of background work its time.
    pub fn renew_background(&mut self, vm: &Vm) {
        let timing = &State::of(vm).timing;
        let timeout_ns = timing.timeout_ns.get().filter(|_| self.is_serving);
        self.background_left_ns = timing.running_limit_ns.get().or(timeout_ns);
    }

    pub fn switch_to(&mut self, vm: &Vm, payer: Payer) {
        self.stop_clock(vm);
        self.payer = payer;
        self.start_clock(vm);
    }

    fn running_left_ns(&mut self) -> Option<&mut u64> {
        match self.payer {
            Payer::Call(number) => self.get(number)?.running_left_ns.as_mut(),
            Payer::Background => self.background_left_ns.as_mut(),
            Payer::Nobody | Payer::Cancelled => None,
        }
    }

    /// Charges the payer for the time since `start_clock`.
    pub fn stop_clock(&mut self, vm: &Vm) {
        let since_ns = self.since_ns;
        if let Some(left_ns) = self.running_left_ns() {
            *left_ns = left_ns.saturating_sub(vm.host.monotonic_ns().saturating_sub(since_ns));
        }
    }

    /// Gives the engine the payer's deadline.
    pub fn start_clock(&mut self, vm: &Vm) {
        let running_ns = self.running_left_ns().copied().map(|left_ns| {
            self.since_ns = vm.host.monotonic_ns();
            self.since_ns.saturating_add(left_ns)
        });
        let timeout_ns = match self.payer {
            Payer::Call(number) => self.get(number).and_then(|call| call.deadline_ns),
            Payer::Background => self.next_deadline_ns().filter(|_| !self.is_serving),
            Payer::Nobody => None,
            Payer::Cancelled => Some(0),
        };
        State::of(vm).timing.set_deadlines(vm, timeout_ns, running_ns);
    }
}
