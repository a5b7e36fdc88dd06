//! Promises: their state, and how they are resolved and awaited.

mod capability;
mod combinators;
mod jobs;
pub(crate) mod methods;
pub mod owner;
mod reaction;
mod rejections;
#[cfg(feature = "extras")]
pub(crate) mod waiters;

use ferrite_js_vm::internal_slots::promise::{self, CONTENTS, FULFILLED, PENDING, STATE};
use ferrite_js_vm::{
    Capacity, Class, IS_COMPACT, Intrinsic, List, Object, RealmSlot, Result, Root, Scope, Shape, Value,
    Vector, Vm, WellKnown, names, type_error,
};

pub(crate) use capability::{Capability, new_capability};
use jobs::JobKind;
pub use jobs::{JobOutcome, discard_jobs, enqueue_job, is_idle, next_job_owner, resume_job, run_next_job};
pub(crate) use reaction::perform_then;
pub use rejections::take_rejections;

/// A value, or a reason for rejection.
pub type Settlement<'a> = core::result::Result<Value<'a>, Value<'a>>;

/// Runs `work`, and gives what it throws as a value. Limits pass through.
pub(crate) fn attempt<'s, T>(
    cx: &mut Scope<'s>,
    work: impl FnOnce(&mut Scope<'s>) -> Result<T>,
) -> Result<core::result::Result<T, Value<'s>>> {
    match work(cx) {
        Ok(result) => Ok(Ok(result)),
        Err(throw) => cx.catch(throw).map(Err),
    }
}

/// An object of class `Promise`.
#[derive(Clone, Copy)]
pub struct Promise<'a>(Object<'a>);

const REJECTED: Value<'static> = Value::int(2);
/// Rejected, with no reaction yet. It is a key of the map in `Root::UnhandledRejections`.
const UNHANDLED: Value<'static> = Value::int(3);

impl<'a> From<Promise<'a>> for Value<'a> {
    fn from(promise: Promise<'a>) -> Self {
        promise.0.into()
    }
}

/// The shape of the current realm's promises that have no properties of their own.
#[inline]
fn plain_shape<'s>(cx: &mut Scope<'s>) -> Result<Shape<'s>> {
    let shape = cx.current_realm().slot(cx, RealmSlot::PromiseShape).as_cell::<Shape>(cx);
    cx.root(shape).map_or_else(|| make_plain_shape(cx), Ok)
}

#[cold]
fn make_plain_shape<'s>(cx: &mut Scope<'s>) -> Result<Shape<'s>> {
    let prototype = cx.intrinsic(Intrinsic::PromisePrototype)?;
    let shape = Shape::initial(cx, Class::Promise, Some(prototype), 2, Capacity::Fixed(0))?;
    cx.current_realm().set_slot(cx, RealmSlot::PromiseShape, shape);
    Ok(shape)
}

impl<'a> Promise<'a> {
    /// A pending promise of the current realm.
    #[cfg_attr(not(feature = "compact"), inline(always))]
    pub fn new(cx: &mut Scope<'a>) -> Result<Self> {
        let shape = plain_shape(cx)?;
        Object::with_slots(cx, shape, promise::slots(PENDING, Value::UNDEFINED)).map(Self)
    }

    fn from_constructor(cx: &mut Scope<'a>, new_target: Object<'_>) -> Result<Self> {
        let slots = promise::slots(PENDING, Value::UNDEFINED);
        Object::from_constructor(cx, new_target, Class::Promise, Intrinsic::PromisePrototype, &slots)
            .map(Self)
    }

    pub fn of(vm: &Vm, value: Value<'a>) -> Option<Self> {
        value.as_instance(vm, Class::Promise).map(Self)
    }

    pub(crate) fn object(self) -> Object<'a> {
        self.0
    }

    /// How it settled, unless it is pending.
    pub fn settlement<'s>(self, cx: &Scope<'s>) -> Option<Settlement<'s>> {
        match self.0.peek_internal(cx, STATE) {
            PENDING => None,
            FULFILLED => Some(Ok(self.0.internal(cx, CONTENTS))),
            _ => Some(Err(self.0.internal(cx, CONTENTS))),
        }
    }

    /// Whether reading its `constructor` is known to give `%Promise%`, with no effect.
    #[inline]
    fn has_plain_constructor(self, vm: &Vm) -> bool {
        let realm = vm.current_realm();
        realm.slot(vm, RealmSlot::PromiseShape) == self.0.shape(vm).into()
            && realm.has_original(vm, Intrinsic::PromisePrototype, names::CONSTRUCTOR)
    }

    /// Whether SpeciesConstructor is known to give `%Promise%`, with no effect.
    #[inline]
    fn has_plain_species(self, vm: &Vm) -> bool {
        self.has_plain_constructor(vm)
            && vm.current_realm().has_original(vm, Intrinsic::Promise, WellKnown::Species.key())
    }

    /// Whether invoking its `then` is known to do just what PerformPromiseThen does, with a plain promise for a result.
    #[inline]
    fn has_plain_then(self, vm: &Vm) -> bool {
        self.has_plain_species(vm)
            && vm.current_realm().has_original(vm, Intrinsic::PromisePrototype, names::THEN)
    }

    #[inline]
    fn add_reaction(self, cx: &mut Scope<'_>, reaction: Value<'_>) -> Result<()> {
        if !IS_COMPACT && self.try_add_reaction(cx, reaction) {
            return Ok(());
        }
        self.add_any_reaction(cx, reaction)
    }

    /// `add_reaction`, if that needs no memory.
    #[inline(always)]
    fn try_add_reaction(self, vm: &Vm, reaction: Value<'_>) -> bool {
        let (contents, owner) = (self.0.peek_internal(vm, CONTENTS), vm.root_value(Root::Owner));
        match self.0.peek_internal(vm, STATE) {
            FULFILLED => jobs::try_enqueue(vm, owner, JobKind::Fulfill, reaction, contents),
            PENDING if contents.is_undefined() && owner.is_undefined() => {
                self.0.set_internal(vm, CONTENTS, reaction);
                true
            }
            _ => false,
        }
    }

    /// Unless the promise is an unhandled rejection, it has done nothing if it fails.
    fn add_any_reaction(self, cx: &mut Scope<'_>, reaction: Value<'_>) -> Result<()> {
        let (contents, reaction) = (self.0.internal(cx, CONTENTS), cx.root(reaction));
        let reaction =
            if self.0.peek_internal(cx, STATE) == PENDING { owner::tag(cx, reaction)? } else { reaction };
        match self.0.peek_internal(cx, STATE) {
            PENDING if contents.is_undefined() => self.0.set_internal(cx, CONTENTS, reaction),
            PENDING => match contents.as_cell::<Vector>(cx) {
                Some(reactions) => reactions.push(cx, reaction)?,
                None => {
                    let reactions = Vector::new(cx)?;
                    reactions.push(cx, contents)?;
                    reactions.push(cx, reaction)?;
                    self.0.set_internal(cx, CONTENTS, reactions);
                }
            },
            FULFILLED => jobs::enqueue(cx, JobKind::Fulfill, reaction, contents)?,
            _ => {
                self.mark_handled(cx)?;
                jobs::enqueue(cx, JobKind::Reject, reaction, contents)?;
            }
        }
        Ok(())
    }

    /// Keeps a rejection that has happened from being reported as unhandled.
    pub fn mark_handled(self, cx: &mut Scope<'_>) -> Result<()> {
        if self.0.peek_internal(cx, STATE) == UNHANDLED {
            self.0.set_internal(cx, STATE, REJECTED);
            rejections::remove(cx, self)?;
        }
        Ok(())
    }

    /// FulfillPromise or RejectPromise.
    fn settle(self, cx: &mut Scope<'_>, settlement: Settlement<'_>) -> Result<()> {
        let reactions = self.0.internal(cx, CONTENTS);
        let (state, kind, result) = match settlement {
            Ok(value) => (FULFILLED, JobKind::Fulfill, value),
            Err(reason) if reactions.is_undefined() => (UNHANDLED, JobKind::Reject, reason),
            Err(reason) => (REJECTED, JobKind::Reject, reason),
        };
        self.0.set_internal(cx, STATE, state);
        self.0.set_internal(cx, CONTENTS, result);
        if let Some(reactions) = reactions.as_cell::<Vector>(cx) {
            for index in 0..reactions.len(cx) {
                let cx = &mut cx.turn()?;
                let reaction = reactions.get(cx, index);
                jobs::enqueue_reaction(cx, kind, reaction, result)?;
            }
        } else if !reactions.is_undefined() {
            jobs::enqueue_reaction(cx, kind, reactions, result)?;
        } else if state == UNHANDLED {
            rejections::add(cx, self)?;
        }
        Ok(())
    }

    /// Resolves or rejects a promise that nothing else has or will.
    #[inline]
    pub fn complete(self, cx: &mut Scope<'_>, settlement: Settlement<'_>) -> Result<()> {
        if !IS_COMPACT
            && let Ok(value) = settlement
            && is_plainly_no_thenable(cx, value)
            && self.try_fulfill(cx, value)
        {
            return Ok(());
        }
        self.complete_slowly(cx, settlement)
    }

    /// FulfillPromise, if that needs no memory.
    #[inline(always)]
    fn try_fulfill(self, vm: &Vm, value: Value<'_>) -> bool {
        let kept = self.0.peek_internal(vm, CONTENTS);
        let (reaction, owner) = owner::untag(vm, kept);
        let is_told = kept.is_undefined()
            || (kept.as_cell::<Vector>(vm).is_none()
                && jobs::try_enqueue(vm, owner, JobKind::Fulfill, reaction, value));
        if is_told {
            self.0.set_internal(vm, STATE, FULFILLED);
            self.0.set_internal(vm, CONTENTS, value);
        }
        is_told
    }

    /// As `complete` with a value, where that runs no script. Unless it gives true, it has done nothing.
    #[cfg(not(feature = "compact"))]
    pub(crate) fn try_resolve(self, cx: &mut Scope<'_>, value: Value<'_>) -> Result<bool> {
        if is_plainly_no_thenable(cx, value) && self.try_fulfill(cx, value) {
            return Ok(true);
        }
        let Some(then) = plain_then(cx, value)?.filter(|_| value != self.into()) else { return Ok(false) };
        if then.is_callable(cx) {
            return self.follow_later(cx, value, then).map(|()| true);
        }
        Ok(self.try_fulfill(cx, value) || jobs::make_room(cx).map(|()| self.try_fulfill(cx, value))?)
    }

    fn follow_later(self, cx: &mut Scope<'_>, thenable: Value<'_>, then: Value<'_>) -> Result<()> {
        let pair = List::from_slice(cx, &[thenable, then])?;
        jobs::enqueue(cx, JobKind::Adopt, self.into(), pair.into())
    }

    #[inline(never)]
    fn complete_slowly(self, cx: &mut Scope<'_>, settlement: Settlement<'_>) -> Result<()> {
        let cx = &mut cx.nested();
        let Some(resolution) = settlement.ok().and_then(Value::as_object) else {
            return self.settle(cx, settlement);
        };
        let then = attempt(cx, |cx| match resolution == self.0 {
            true => Err(type_error!(cx, "a promise cannot be resolved with itself")),
            false => resolution.get(cx, names::THEN),
        })?;
        match then {
            Ok(then) if then.is_callable(cx) => self.follow_later(cx, resolution.into(), then),
            Ok(_) => self.settle(cx, settlement),
            Err(exception) => self.settle(cx, Err(exception)),
        }
    }

    /// Follows a thenable.
    fn adopt(self, cx: &mut Scope<'_>, thenable: Value<'_>, then: Value<'_>) -> Result<()> {
        if let Some(leader) = Promise::of(cx, thenable).filter(|leader| leader.has_plain_then(cx))
            && thenable.get(cx, names::THEN)? == then
        {
            return leader.add_reaction(cx, self.into());
        }
        self.run_resolver(cx, then, thenable)
    }

    /// Calls `resolver` with new resolving functions, and rejects with what it throws.
    fn run_resolver(self, cx: &mut Scope<'_>, resolver: Value<'_>, this: Value<'_>) -> Result<()> {
        let [resolve, reject] = self.resolving_functions(cx)?;
        if let Err(exception) = attempt(cx, |cx| resolver.call(cx, this, &[resolve, reject]))? {
            reject.call(cx, Value::UNDEFINED, &[exception])?;
        }
        Ok(())
    }
}

/// Whether it is known at a glance that reading `then` runs nothing and gives no function.
#[inline(always)]
fn is_plainly_no_thenable(vm: &Vm, value: Value<'_>) -> bool {
    value.as_object().is_none_or(|object| object.try_get_cached(vm, names::THEN) == Some(Value::UNDEFINED))
}

/// The `then` of an object, if reading that runs no script.
fn plain_then<'s>(cx: &mut Scope<'s>, value: Value<'_>) -> Result<Option<Value<'s>>> {
    let Some(object) = value.as_object() else { return Ok(Some(Value::UNDEFINED)) };
    if object.try_get_cached(cx, names::THEN).is_none() {
        object.learn_to_get(cx, names::THEN)?;
    }
    Ok(cx.root(object.try_get_cached(cx, names::THEN).or_else(|| object.try_get(cx, names::THEN))))
}

/// PromiseResolve.
pub(crate) fn resolve_with<'s>(
    cx: &mut Scope<'s>,
    constructor: Value<'_>,
    value: Value<'_>,
) -> Result<Value<'s>> {
    if Promise::of(cx, value).is_some() && value.get(cx, names::CONSTRUCTOR)? == constructor {
        return Ok(cx.root(value));
    }
    let capability = new_capability(cx, constructor)?;
    capability.complete(cx, Ok(value))?;
    Ok(capability.promise(cx))
}

/// PromiseResolve, with `%Promise%`.
pub(crate) fn resolve<'s>(cx: &mut Scope<'s>, value: Value<'_>) -> Result<Promise<'s>> {
    if let Some(promise) = Promise::of(cx, value).filter(|promise| promise.has_plain_constructor(cx)) {
        return Ok(Promise(cx.root(promise.0)));
    }
    let constructor = cx.intrinsic(Intrinsic::Promise)?;
    let promise = resolve_with(cx, constructor.into(), value)?;
    Ok(Promise::of(cx, promise).expect("%Promise% makes promises"))
}

/// Await: a job tells the coroutine `waiter` once `value` settles.
pub(crate) fn await_value(cx: &mut Scope<'_>, waiter: Object<'_>, value: Value<'_>) -> Result<()> {
    if !value.is_object() {
        return jobs::enqueue(cx, JobKind::Fulfill, waiter.into(), value);
    } else if !IS_COMPACT && try_await(cx, waiter, value)? {
        return Ok(());
    }
    let cx = &mut cx.nested();
    resolve(cx, value)?.add_reaction(cx, waiter.into())
}

/// As `await_value`, where that runs no script. Unless it gives true, it has done nothing.
#[inline]
pub(crate) fn try_await(cx: &mut Scope<'_>, waiter: Object<'_>, value: Value<'_>) -> Result<bool> {
    if let Some(promise) = Promise::of(cx, value) {
        let is_plain = promise.has_plain_constructor(cx) && promise.0.peek_internal(cx, STATE) != UNHANDLED;
        return if is_plain { promise.add_reaction(cx, waiter.into()).map(|()| true) } else { Ok(false) };
    }
    if !is_plainly_no_thenable(cx, value) && plain_then(cx, value)?.is_none_or(|then| then.is_callable(cx)) {
        return Ok(false);
    }
    jobs::enqueue(cx, JobKind::Fulfill, waiter.into(), value).map(|()| true)
}

/// As `promise.then`, but it reads no property that a script could have changed.
pub fn then<'s>(
    cx: &mut Scope<'s>,
    promise: Promise<'_>,
    on_fulfilled: Value<'_>,
    on_rejected: Value<'_>,
) -> Result<Promise<'s>> {
    let result = Promise::new(cx)?;
    perform_then(cx, promise, on_fulfilled, on_rejected, Some(Capability::Direct(result))).map(|()| result)
}

/// Invokes the `then` of any value with one handler or two.
fn invoke_then<'s>(cx: &mut Scope<'s>, value: Value<'_>, handlers: &[Value<'_>]) -> Result<Value<'s>> {
    match Promise::of(cx, value).filter(|promise| !IS_COMPACT && promise.has_plain_then(cx)) {
        Some(promise) => {
            then(cx, promise, handlers[0], *handlers.get(1).unwrap_or(&Value::UNDEFINED)).map(Value::from)
        }
        None => value.invoke(cx, names::THEN, handlers),
    }
}
