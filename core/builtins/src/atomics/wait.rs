//! `Atomics.wait`, `waitAsync` and `notify`. The host does the waiting, a slice at a time, so that
//! the interrupt handle, the deadline and the fuel limit all end it.

use ferrite_js_vm::{Call, ElementType, Object, Result, Scope, Value, Vm, names, type_error};

use super::Element;
use super::waiters::{self, Place};
use crate::typed_array::View;

/// The longest that the engine waits between two checks for interruption.
const SLICE_NS: f64 = 5e6;

/// How a wait ended.
#[derive(Clone, Copy)]
pub enum Outcome {
    Notified,
    NotEqual,
    TimedOut,
}

impl Outcome {
    pub fn to_value<'s>(self, cx: &mut Scope<'s>) -> Result<Value<'s>> {
        cx.string(match self {
            Self::Notified => "ok",
            Self::NotEqual => "not-equal",
            Self::TimedOut => "timed-out",
        })
    }
}

/// The host's monotonic clock, as a number so that a deadline can be infinite.
pub fn now_ns(vm: &Vm) -> f64 {
    vm.host.monotonic_ns() as f64
}

/// Waits for one slice, or until `deadline_ns` or a wake if either comes sooner.
pub fn wait_a_while(vm: &Vm, deadline_ns: f64) -> Result<()> {
    vm.host.wait(pay_for_slice(vm, deadline_ns)?);
    vm.check_interrupt()
}

/// Charges fuel for the next slice of a wait, and gives its length.
pub fn pay_for_slice(vm: &Vm, deadline_ns: f64) -> Result<u64> {
    let length_ns = (deadline_ns - now_ns(vm)).clamp(0.0, SLICE_NS) as u32;
    vm.charge(length_ns / 10)?;
    Ok(length_ns.into())
}

/// ValidateIntegerTypedArray, for an array that can be waited on.
fn waitable<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<View<'s>> {
    let view = View::of(cx, call.arg(0))?;
    if !matches!(view.element_type, ElementType::Int32 | ElementType::BigInt64) {
        return Err(type_error!(cx, "only an Int32Array or a BigInt64Array can be waited on"));
    }
    Ok(view)
}

/// The arguments of DoWait.
struct Request<'s> {
    element: Element<'s>,
    expected: u64,
    timeout_ns: f64,
}

impl<'s> Request<'s> {
    fn of(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Self> {
        let view = waitable(cx, call)?;
        if !view.buffer.is_shared(cx) {
            return Err(type_error!(cx, "only a SharedArrayBuffer can be waited on"));
        }
        let element = Element::at(cx, view, call.arg(1))?;
        let ((_, expected), timeout_ms) = (element.operand(cx, call.arg(2))?, call.arg(3).to_number(cx)?);
        let timeout_ns = if timeout_ms.is_nan() { f64::INFINITY } else { 1e6 * timeout_ms.max(0.0) };
        Ok(Self { element, expected, timeout_ns })
    }

    fn is_expected(&self, vm: &Vm) -> bool {
        self.element.view.read(vm, self.element.index) == self.expected
    }

    /// Joins the queue, unless the element is not as expected.
    fn enter(&self, vm: &Vm) -> Option<Place<'s>> {
        Place::enter(vm, self.element.view.buffer, self.element.byte_index(), &|| self.is_expected(vm))
    }
}

pub fn wait<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let request = Request::of(cx, call)?;
    if !cx.host.can_block() || cx.is_rehearsing() {
        return Err(type_error!(cx, "this host does not let Atomics.wait block"));
    }
    let Some(place) = request.enter(cx) else { return Outcome::NotEqual.to_value(cx) };
    let (deadline_ns, mut waited) = (now_ns(cx) + request.timeout_ns, Ok(()));
    while waited.is_ok() && !place.was_notified(cx) && now_ns(cx) < deadline_ns {
        waited = wait_a_while(cx, deadline_ns);
    }
    let outcome = place.leave(cx);
    waited.and_then(|()| outcome.to_value(cx))
}

pub fn wait_async<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let (request, result) = (Request::of(cx, call)?, Object::plain(cx)?);
    let value = if request.timeout_ns == 0.0 {
        if request.is_expected(cx) { Outcome::TimedOut } else { Outcome::NotEqual }.to_value(cx)?
    } else if let Some(place) = request.enter(cx) {
        let deadline_ns = now_ns(cx) + request.timeout_ns;
        waiters::add(cx, place, deadline_ns).inspect_err(|_| _ = place.leave(cx))?.into()
    } else {
        Outcome::NotEqual.to_value(cx)?
    };
    result.create(cx, "async", value.is_object())?;
    result.create(cx, names::VALUE, value)?;
    Ok(result.into())
}

pub fn notify<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let view = waitable(cx, call)?;
    let element = Element::at(cx, view, call.arg(1))?;
    let count = if call.arg(2).is_undefined() { u32::MAX } else { call.arg(2).to_integer(cx)? as u32 };
    waiters::notify(cx, view.buffer, element.byte_index(), count).map(Value::from)
}
