//! The promises of `Atomics.waitAsync` that are still pending, oldest first, in `Root::AsyncWaiters`.
//!
//! For bytes in the heap this list is the whole queue. A shared memory keeps its own, for all agents,
//! and a waiter here holds a ticket for it.

use ferrite_js_vm::{ArrayBuffer, List, Object, Result, Root, Scope, Value, Vector, Vm, WaitTicket};

use super::wait::{Outcome, now_ns};
use crate::promise::owner;

/// How often an engine looks whether another agent has notified a waiter.
const LOOK_NS: f64 = 1e6;

/// A place in the queue for some bytes.
#[derive(Clone, Copy)]
pub struct Place<'s> {
    buffer: ArrayBuffer<'s>,
    at: u32,
    ticket: Option<WaitTicket>,
}

impl<'s> Place<'s> {
    pub fn enter(vm: &Vm, buffer: ArrayBuffer<'s>, at: u32, should_wait: &dyn Fn() -> bool) -> Option<Self> {
        let ticket = match buffer.shared_memory(vm) {
            Some(memory) => Some(memory.add_waiter(at, vm.host.waker(), should_wait)?),
            None => should_wait().then_some(None)?,
        };
        Some(Self { buffer, at, ticket })
    }

    /// Whether a shared memory has taken it off the queue.
    pub fn was_notified(self, vm: &Vm) -> bool {
        self.buffer
            .shared_memory(vm)
            .zip(self.ticket)
            .is_some_and(|(memory, ticket)| !memory.is_waiting(ticket))
    }

    pub fn leave(self, vm: &Vm) -> Outcome {
        match self.buffer.shared_memory(vm).zip(self.ticket) {
            Some((memory, ticket)) if !memory.remove_waiter(ticket) => Outcome::Notified,
            _ => Outcome::TimedOut,
        }
    }
}

// A waiter's record.
const PROMISE: u32 = 0;
const BUFFER: u32 = 1;
const BYTE_INDEX: u32 = 2;
const TICKET: u32 = 3;
const DEADLINE_NS: u32 = 4;
const OWNER: u32 = 5;

fn records(vm: &Vm) -> impl Iterator<Item = List<'_>> {
    let waiters = vm.root_value(Root::AsyncWaiters).as_cell::<Vector>(vm);
    waiters
        .into_iter()
        .flat_map(move |all| (0..all.len(vm)).filter_map(move |index| all.peek(vm, index).as_cell(vm)))
}

fn place_of<'v>(vm: &'v Vm, record: List<'_>) -> Place<'v> {
    let buffer = record.peek(vm, BUFFER).as_object().and_then(|object| ArrayBuffer::of(vm, object));
    Place {
        buffer: buffer.expect("a waiter has a buffer"),
        at: record.peek(vm, BYTE_INDEX).payload(),
        ticket: record.peek(vm, TICKET).as_number().map(|ticket| WaitTicket(ticket as u64)),
    }
}

fn ticket_of(place: Place<'_>) -> Value<'static> {
    place.ticket.map_or(Value::UNDEFINED, |ticket| ticket.0.into())
}

fn deadline_of(vm: &Vm, record: List<'_>) -> f64 {
    record.peek(vm, DEADLINE_NS).as_number().unwrap_or(f64::INFINITY)
}

/// Makes the promise for a place in a queue.
pub fn add<'s>(cx: &mut Scope<'s>, place: Place<'_>, deadline_ns: f64) -> Result<Object<'s>> {
    let promise = cx.library.new_promise(cx)?;
    let (buffer, owner) = (place.buffer.object().into(), owner::current(cx)?);
    let record = List::from_slice(
        cx,
        &[promise.into(), buffer, place.at.into(), ticket_of(place), deadline_ns.into(), owner],
    )?;
    let waiters =
        cx.root(cx.root_value(Root::AsyncWaiters)).as_cell(cx).map_or_else(|| Vector::new(cx), Ok)?;
    cx.set_root_value(Root::AsyncWaiters, waiters.into());
    waiters.push(cx, record)?;
    Ok(promise)
}

/// Fulfils and forgets each waiter for which `decide` has an outcome.
fn settle(cx: &mut Scope<'_>, decide: &mut dyn FnMut(&Vm, List<'_>) -> Option<Outcome>) -> Result<()> {
    let cx = &mut cx.nested();
    let Some(waiters) = cx.root(cx.root_value(Root::AsyncWaiters)).as_cell::<Vector>(cx) else {
        return Ok(());
    };
    let mut kept = 0;
    for index in 0..waiters.len(cx) {
        let cx = &mut cx.turn()?;
        // An interruption of this loop leaves gaps.
        let Some(record) = waiters.get(cx, index).as_cell::<List>(cx) else { continue };
        waiters.set(cx, index, Value::UNDEFINED);
        if let Some(outcome) = decide(cx, record) {
            let (promise, value) = (record.get(cx, PROMISE).as_object(), outcome.to_value(cx)?);
            cx.library.settle_promise(cx, promise.expect("a waiter has a promise"), value, false)?;
        } else {
            waiters.set(cx, kept, record);
            kept += 1;
        }
    }
    waiters.truncate(cx, kept);
    if kept == 0 {
        cx.set_root_value(Root::AsyncWaiters, Value::UNDEFINED);
    }
    Ok(())
}

/// Wakes at most `count` waiters, and returns how many it woke.
pub fn notify(cx: &mut Scope<'_>, buffer: ArrayBuffer<'_>, at: u32, count: u32) -> Result<u32> {
    let mut woken = buffer.shared_memory(cx).map_or(0, |memory| memory.notify(at, count));
    settle(cx, &mut |vm, record| {
        let place = place_of(vm, record);
        let is_chosen = place.ticket.is_none()
            && woken < count
            && place.at == at
            && place.buffer.object() == buffer.object();
        woken += u32::from(is_chosen);
        (is_chosen || place.was_notified(vm)).then_some(Outcome::Notified)
    })?;
    Ok(woken)
}

/// Puts the waiters on `buffer`, which has just left the heap, in its shared memory's queue.
pub fn move_to_shared_memory(vm: &Vm, buffer: ArrayBuffer<'_>) {
    for record in records(vm) {
        let place = place_of(vm, record);
        if place.buffer.object() == buffer.object() {
            record.set(
                vm,
                TICKET,
                Place::enter(vm, buffer, place.at, &|| true).map_or(Value::UNDEFINED, ticket_of),
            );
        }
    }
}

/// Fulfils the promises of the waiters that have timed out, or that another agent has notified.
#[inline]
pub fn settle_waiters(cx: &mut Scope<'_>) -> Result<()> {
    if cx.root_value(Root::AsyncWaiters).is_undefined() {
        return Ok(());
    }
    let now_ns = now_ns(cx);
    settle(cx, &mut |vm, record| {
        let place = place_of(vm, record);
        (now_ns >= deadline_of(vm, record) || place.was_notified(vm)).then(|| place.leave(vm))
    })
}

/// When the waiters are next to be looked at, if any may end with no help from this engine's scripts.
pub fn next_waiter_ns(vm: &Vm) -> Option<u64> {
    let look_at = |record: List<'_>| match place_of(vm, record).ticket {
        Some(_) => deadline_of(vm, record).min(now_ns(vm) + LOOK_NS),
        None => deadline_of(vm, record),
    };
    records(vm)
        .map(look_at)
        .filter(|at_ns| at_ns.is_finite())
        .reduce(f64::min)
        .map(|at_ns| libm::ceil(at_ns) as u64)
}

/// Forgets the waiters of the owners that `is_dropped` picks.
pub fn discard_waiters(vm: &Vm, is_dropped: &dyn Fn(Value<'_>) -> bool) {
    let Some(waiters) = vm.root_value(Root::AsyncWaiters).as_cell::<Vector>(vm) else { return };
    for index in 0..waiters.len(vm) {
        let record = waiters.peek(vm, index).as_cell::<List>(vm);
        if let Some(record) = record.filter(|record| is_dropped(record.peek(vm, OWNER))) {
            place_of(vm, record).leave(vm);
            waiters.set(vm, index, Value::UNDEFINED);
        }
    }
    if records(vm).next().is_none() {
        vm.set_root_value(Root::AsyncWaiters, Value::UNDEFINED);
    }
}
