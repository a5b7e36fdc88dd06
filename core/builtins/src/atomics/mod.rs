//! `Atomics`. Bytes in the heap belong to one thread, so plain accesses to them are atomic already;
//! those that other agents can reach are behind a [`SharedMemory`](ferrite_js_vm::SharedMemory).

mod agent;
mod wait;
mod waiters;

use ferrite_js_vm::library::{ObjectSpec, StaticProperty, method, to_string_tag};
use ferrite_js_vm::{Call, ElementType, Result, Scope, Value, range_error, type_error};

pub use agent::AGENT;
pub use wait::pay_for_slice;
pub use waiters::{discard_waiters, next_waiter_ns, settle_waiters};

use crate::typed_array::View;

pub static ATOMICS: ObjectSpec = ObjectSpec::plain(&[
    modifier("add", Change::Add),
    modifier("and", Change::And),
    method("compareExchange", 4, compare_exchange),
    modifier("exchange", Change::Exchange),
    method("isLockFree", 1, is_lock_free),
    method("load", 2, load),
    method("notify", 3, wait::notify),
    modifier("or", Change::Or),
    method("pause", 0, pause),
    method("store", 3, store),
    modifier("sub", Change::Sub),
    method("wait", 4, wait::wait),
    method("waitAsync", 4, wait::wait_async),
    modifier("xor", Change::Xor),
    to_string_tag("Atomics"),
]);

#[derive(Clone, Copy)]
enum Change {
    Add,
    And,
    Exchange,
    Or,
    Sub,
    Xor,
}

impl Change {
    const ALL: [Self; 6] = [Self::Add, Self::And, Self::Exchange, Self::Or, Self::Sub, Self::Xor];

    fn apply(self, old: u64, operand: u64) -> u64 {
        match self {
            Self::Add => old.wrapping_add(operand),
            Self::And => old & operand,
            Self::Exchange => operand,
            Self::Or => old | operand,
            Self::Sub => old.wrapping_sub(operand),
            Self::Xor => old ^ operand,
        }
    }
}

const fn modifier(name: &'static str, change: Change) -> StaticProperty {
    method(name, 3, modify).variant(change as u8)
}

/// An element that was in range when it was named.
#[derive(Clone, Copy)]
struct Element<'s> {
    view: View<'s>,
    index: u32,
}

impl<'s> Element<'s> {
    /// ValidateAtomicAccessOnIntegerTypedArray, of the first two arguments.
    fn of(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Self> {
        let view = View::of(cx, call.arg(0))?;
        if view.element_type.is_float() || view.element_type == ElementType::Uint8Clamped {
            return Err(type_error!(cx, "an atomic operation needs a typed array of integers"));
        }
        Self::at(cx, view, call.arg(1))
    }

    /// ValidateAtomicAccess.
    fn at(cx: &mut Scope<'_>, view: View<'s>, index: Value<'_>) -> Result<Self> {
        let index = index.to_index(cx, "index")?;
        Self::checked(cx, view, index)
    }

    fn checked(cx: &mut Scope<'_>, view: View<'s>, index: u64) -> Result<Self> {
        if index >= view.len.into() {
            return Err(range_error!(cx, "the index {index} is outside the typed array"));
        }
        Ok(Self { view, index: index as u32 })
    }

    /// RevalidateAtomicAccess.
    fn renewed(self, cx: &mut Scope<'_>) -> Result<Self> {
        let view = self.view.renewed(cx)?;
        Self::checked(cx, view, self.index.into())
    }

    fn byte_index(self) -> u32 {
        self.view.byte_index(self.index)
    }

    /// An argument as an integer or a BigInt, and its bits as this element would hold them.
    fn operand(self, cx: &mut Scope<'s>, value: Value<'_>) -> Result<(Value<'s>, u64)> {
        let element_type = self.view.element_type;
        let numeric = if element_type.is_bigint() {
            value.to_bigint(cx)?.into()
        } else {
            Value::number(value.to_integer(cx)?)
        };
        Ok((numeric, element_type.encode(cx, numeric) & element_type.mask()))
    }

    /// Changes the element in one step, and gives its old value.
    fn update(self, cx: &mut Scope<'s>, change: &dyn Fn(u64) -> u64) -> Result<Value<'s>> {
        let Self { view, .. } = self.renewed(cx)?;
        let old = view.buffer.update(cx, self.byte_index(), view.size(), change);
        view.element_type.decode(cx, old)
    }
}

/// AtomicReadModifyWrite.
fn modify<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let (change, element) = (Change::ALL[usize::from(call.variant(cx))], Element::of(cx, call)?);
    let (_, operand) = element.operand(cx, call.arg(2))?;
    element.update(cx, &|old| change.apply(old, operand))
}

fn compare_exchange<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let element = Element::of(cx, call)?;
    let ((_, expected), (_, replacement)) =
        (element.operand(cx, call.arg(2))?, element.operand(cx, call.arg(3))?);
    element.update(cx, &|old| if old == expected { replacement } else { old })
}

fn load<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let Element { view, index } = Element::of(cx, call)?.renewed(cx)?;
    view.get(cx, index)
}

fn store<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let element = Element::of(cx, call)?;
    let (numeric, bits) = element.operand(cx, call.arg(2))?;
    element.renewed(cx)?.view.write(cx, element.index, bits);
    Ok(numeric)
}

fn is_lock_free<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    Ok([1.0, 2.0, 4.0, 8.0].contains(&call.arg(0).to_integer(cx)?).into())
}

fn pause<'s>(_cx: &mut Scope<'s>, _call: Call<'s>) -> Result<Value<'s>> {
    core::hint::spin_loop();
    Ok(Value::UNDEFINED)
}
