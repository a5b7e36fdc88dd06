//! Whose work a job, a timer or a future is, so that one call's failure or end spares the others.
//!
//! An owner is a record for one of the host's calls. A reaction belongs to the owner that registered it, and anything
//! else to the owner of the code that made it. A run gets a record only when it first needs one: until then its work
//! is marked undefined, and costs nothing more. Null marks work that an earlier run left, and that has no record.
//!
//! No more code of a cancelled owner runs, except work whose result another owner is waiting for. That one inherits it.

use ferrite_js_vm::{Class, List, Object, Result, Root, Scope, Value, Vector, Vm};

use super::{CONTENTS, PENDING, Promise, STATE, reaction};

/// A search for an heir looks at no more promises than this.
const MAX_SEARCHED: usize = 64;

ferrite_js_vm::slots! {
    /// The host's number for a call that is in progress; else undefined, or false once it is cancelled.
    STANDING,
}

/// A record for a call that the host knows by `number`.
pub fn for_call<'s>(cx: &mut Scope<'s>, number: u32) -> Result<Value<'s>> {
    Object::new(cx, Class::Internal, None, &[number.into()]).map(Value::from)
}

/// The number of the call that `owner` stands for, while that is in progress.
pub fn call_of(vm: &Vm, owner: Value<'_>) -> Option<u32> {
    owner.as_object()?.peek_internal(vm, STANDING).as_int().map(|number| number as u32)
}

/// Its call has ended, and what it has started goes on.
pub fn release(vm: &Vm, owner: Value<'_>) {
    owner.as_object().inspect(|record| record.set_internal(vm, STANDING, Value::UNDEFINED));
}

/// Drops what is queued for `owner` alone, with no allocation; if it is no record, for all work that has none. Timers
/// and futures are the host's to drop.
pub fn cancel(vm: &Vm, owner: Value<'_>) {
    owner.as_object().inspect(|record| record.set_internal(vm, STANDING, false));
    // Without `async`, a run that is cancelled discards every job.
    if cfg!(feature = "async") {
        let is_dropped =
            |other: Value<'_>| is_cancelled(vm, other) || !(owner.is_object() || other.is_object());
        super::jobs::drop_jobs(vm, &is_dropped);
    }
    super::rejections::forget_if_all_cancelled(vm);
    #[cfg(feature = "atomics")]
    crate::atomics::discard_waiters(vm, &|owner| is_cancelled(vm, owner));
    // A fetch that was dropped must not fail the next import of its module.
    vm.set_root_value(Root::ModuleFetches, Value::UNDEFINED);
}

/// Drops all jobs, timers and waiters, whoever owns them.
pub fn cancel_all(vm: &Vm) {
    super::discard_jobs(vm);
    #[cfg(feature = "atomics")]
    crate::atomics::discard_waiters(vm, &|_| true);
    vm.set_root_value(Root::Timers, Value::UNDEFINED);
}

#[inline]
pub fn is_cancelled(vm: &Vm, owner: Value<'_>) -> bool {
    owner.as_object().is_some_and(|record| record.peek_internal(vm, STANDING) == Value::FALSE)
}

/// The record of the running code's owner, which is made if it has none.
pub fn current<'s>(cx: &mut Scope<'s>) -> Result<Value<'s>> {
    let owner = cx.root(cx.root_value(Root::Owner));
    if owner.is_object() {
        return Ok(owner);
    }
    let record = Object::new(cx, Class::Internal, None, &[Value::UNDEFINED])?.into();
    cx.set_root_value(Root::Owner, record);
    if owner.is_undefined() {
        cx.set_root_value(Root::RunOwner, record);
    }
    Ok(record)
}

/// Who is to have the timer that a cancelled owner set for `callback`; `None` if it is to be dropped.
pub(crate) fn heir_of_timer<'h>(vm: &'h Vm, callback: Value<'h>) -> Option<Value<'h>> {
    // Without `async` calls never overlap, so none is waiting for another's work.
    let promise = cfg!(feature = "async").then(|| super::capability::promise_resolved_by(vm, callback))??;
    heir(vm, promise)
}

/// Marks what the run that is ending leaves behind, so that the next is not blamed for it.
pub fn disown_leftovers(vm: &Vm) {
    super::jobs::disown_jobs(vm);
    super::rejections::disown(vm);
}

/// Has a job tell of the call of `owner` once `promise` settles: see [`JobOutcome::Settled`](super::JobOutcome).
pub fn watch(cx: &mut Scope<'_>, promise: Promise<'_>, owner: Value<'_>) -> Result<()> {
    let current = cx.root(cx.root_value(Root::Owner));
    cx.set_root_value(Root::Owner, owner);
    promise.add_reaction(cx, Value::UNDEFINED)?;
    cx.set_root_value(Root::Owner, current);
    Ok(())
}

/// An owner that is not cancelled, and that is waiting for `promise` or for what follows from it.
pub fn heir<'h>(vm: &'h Vm, promise: Promise<'h>) -> Option<Value<'h>> {
    find_waiter(vm, promise, &|owner| !is_cancelled(vm, owner))
}

/// The nearest owner that `is_wanted` picks among those that wait for `promise`, or for what follows from it.
pub fn find_waiter<'h>(
    vm: &'h Vm,
    promise: Promise<'h>,
    is_wanted: &dyn Fn(Value<'_>) -> bool,
) -> Option<Value<'h>> {
    let mut promises = heapless::Vec::<Promise<'h>, MAX_SEARCHED>::new();
    _ = promises.push(promise);
    for index in 0.. {
        for (reaction, owner) in promises.get(index)?.reactions(vm) {
            if owner.is_object() && is_wanted(owner) {
                return Some(owner);
            }
            reaction::promises_after(vm, reaction).for_each(|next| _ = promises.push(next));
        }
    }
    None
}

/// What a pending promise keeps for `reaction`, which the running code is registering.
#[inline]
pub(super) fn tag<'s>(cx: &mut Scope<'s>, reaction: Value<'s>) -> Result<Value<'s>> {
    match cx.root(cx.root_value(Root::Owner)) {
        owner if owner.is_undefined() => Ok(reaction),
        owner => List::from_slice(cx, &[reaction, owner]).map(Value::from),
    }
}

/// The reaction and its owner.
#[inline]
pub(super) fn untag<'h>(vm: &'h Vm, kept: Value<'h>) -> (Value<'h>, Value<'h>) {
    match kept.as_cell::<List>(vm).filter(|list| list.len(vm) == 2) {
        Some(pair) => (pair.peek(vm, 0), pair.peek(vm, 1)),
        None => (kept, Value::UNDEFINED),
    }
}

impl<'h> Promise<'h> {
    /// Each reaction, with its owner.
    pub(super) fn reactions(self, vm: &'h Vm) -> impl Iterator<Item = (Value<'h>, Value<'h>)> + use<'h> {
        let contents = Some(self.0.peek_internal(vm, CONTENTS))
            .filter(|contents| self.0.peek_internal(vm, STATE) == PENDING && !contents.is_undefined());
        let several = contents.and_then(|contents| contents.as_cell::<Vector>(vm));
        let items =
            several.into_iter().flat_map(move |all| (0..all.len(vm)).map(move |index| all.peek(vm, index)));
        items.chain(contents.filter(|_| several.is_none())).map(move |kept| untag(vm, kept))
    }
}
