//! Pausing with no stack of one's own, and going on.
//!
//! Frames stay on the JavaScript stack, but native code has to return. Native code that can go on later lets a pause
//! pass through it as a failure, and leaves a *continuation* for what it has still to do. What has paused is then a
//! list of steps, innermost first, of which each gives its result to the next.

use alloc::vec::Vec;

use super::Action;
use super::from_native::{Outcome, Place};
use crate::{Frame, Persistent, Result, Scope, Termination, Throw, Value, Vm, global_heap};

/// The rest of some native code. It is given its state, and the result of the call that paused.
pub type Continuation = for<'s> fn(&mut Scope<'s>, Value<'s>, Result<Value<'s>>) -> Result<Value<'s>>;

enum Step {
    /// A run of the interpreter, by its first frame.
    Run(Frame),
    Native(Continuation, Persistent),
}

/// The steps that come before the run at `Running::paused_entry`, if there is one. Most pauses have none.
#[derive(Default)]
pub(crate) struct InnerSteps {
    steps: Vec<Step>,
    /// Where the innermost run stopped.
    place: Option<Place>,
}

impl Vm {
    fn add_step(&self, step: Step) -> Throw {
        let is_added = global_heap::push(&mut self.running.inner_steps.borrow_mut().steps, step).is_ok();
        self.termination.set(Some(if is_added { Termination::Pausing } else { Termination::OutOfMemory }));
        self.rethrow()
    }

    /// Whether what is being thrown is a pause.
    pub fn is_pausing(&self) -> bool {
        self.termination() == Some(Termination::Pausing)
    }

    /// Passes `throw` on. If it is a pause, `continuation` is later called with `state`.
    pub fn continue_with(&self, throw: Throw, state: Value<'_>, continuation: Continuation) -> Throw {
        if !self.is_pausing() {
            return throw;
        }
        let Ok(state) = self.persist(state) else {
            self.termination.set(Some(Termination::OutOfMemory));
            return throw;
        };
        self.add_step(Step::Native(continuation, state))
    }

    /// Whether what is being thrown is a pause, which is then over.
    pub(super) fn catch_pause(&self) -> bool {
        let is_pause = self.is_pausing();
        if is_pause {
            self.termination.set(None);
            self.running.inner_steps.borrow().place.inspect(|place| place.restore(self));
        }
        is_pause
    }

    fn pop_to(&self, entry: Frame) {
        let frame = entry.caller(self).map_or(0, Frame::offset);
        Place { frame, pc: entry.return_pc(self), top: entry.offset() }.restore(self);
    }

    fn take_steps(&self) -> impl Iterator<Item = Step> + use<> {
        self.running
            .inner_steps
            .take()
            .steps
            .into_iter()
            .chain(self.running.paused_entry.take().map(Step::Run))
    }
}

impl<'s> Scope<'s> {
    #[inline]
    pub(super) fn pass_on_pause(&mut self, outcome: Outcome<'s>) -> Result<Value<'s>> {
        match (outcome, self.running.paused_entry.get()) {
            (Outcome::Paused, Some(entry)) => {
                self.running.paused_entry.set(None);
                self.running.inner_steps.borrow_mut().place = Some(Place::of(self));
                Err(self.add_step(Step::Run(entry)))
            }
            (outcome, _) => Ok(outcome.value()),
        }
    }

    /// Runs native code through which a pause can pass, with no frame under it.
    #[inline]
    pub fn allowing_pauses(
        &mut self,
        work: impl FnOnce(&mut Self) -> Result<Value<'s>>,
    ) -> Result<Outcome<'s>> {
        let could_pause = self.running.can_pause.replace(true);
        let result = work(self);
        self.running.can_pause.set(could_pause);
        match result {
            Err(_) if self.catch_pause() => Ok(Outcome::Paused),
            result => result.map(Outcome::Returned),
        }
    }

    /// Goes on with the run that paused. With none, it returns undefined.
    pub fn resume_paused(&mut self) -> Result<Outcome<'s>> {
        let (mut steps, mut last) = (self.take_steps(), None);
        while let Some(step) = steps.next() {
            match self.take_step(&step, last) {
                Ok(Outcome::Paused) => return self.pause_again(steps),
                outcome => last = Some(outcome.map(Outcome::value)),
            }
        }
        last.unwrap_or(Ok(Value::UNDEFINED)).map(Outcome::Returned)
    }

    /// `last` is the result of the step before, if there was one.
    fn take_step(&mut self, step: &Step, last: Option<Result<Value<'s>>>) -> Result<Outcome<'s>> {
        match step {
            Step::Native(continuation, state) => {
                let state = self.root(self.recall(state).unwrap_or(Value::UNDEFINED));
                self.allowing_pauses(|cx| continuation(cx, state, last.unwrap_or(Ok(Value::UNDEFINED))))
            }
            &Step::Run(entry) => {
                let action = match (last, Frame::running(self)) {
                    (Some(Ok(value)), Some(native)) => Action::Return(native, value.bits()),
                    (Some(_), _) => Action::Throw,
                    (None, _) => Action::Interpret,
                };
                let outcome = self.run_from_native(true, |_| Ok((entry, action)));
                if !matches!(outcome, Ok(Outcome::Paused)) {
                    self.pop_to(entry);
                }
                outcome
            }
        }
    }

    /// Puts the `outer` steps back, behind those that have just paused.
    fn pause_again(&mut self, outer: impl Iterator<Item = Step>) -> Result<Outcome<'s>> {
        for step in outer {
            let steps = &mut self.running.inner_steps.borrow_mut().steps;
            self.or_out_of_memory(steps.try_reserve(2).map_err(Into::into))?;
            steps.extend(self.running.paused_entry.take().map(Step::Run));
            steps.push(step);
        }
        Ok(Outcome::Paused)
    }

    /// Drops the run that paused, if there is one, as a limit would: its `finally` blocks do not run.
    #[inline]
    pub fn abandon_paused(&mut self) {
        if self.running.paused_entry.get().is_some() || !self.running.inner_steps.borrow().steps.is_empty() {
            self.abandon_steps();
        }
    }

    #[cold]
    fn abandon_steps(&mut self) {
        for step in self.take_steps() {
            match step {
                Step::Run(entry) => self.pop_to(entry),
                Step::Native(..) => {
                    let termination = self.termination.replace(Some(Termination::Interrupted));
                    let throw = self.rethrow();
                    _ = self.nested().take_step(&step, Some(Err(throw)));
                    self.termination.set(termination);
                }
            }
        }
    }
}
