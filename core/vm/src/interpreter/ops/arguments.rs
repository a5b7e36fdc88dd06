//! A variadic function's actual arguments, and the objects that are made from them.

use ferrite_js_bytecode::{FunctionFlags, Reg};

use super::calls::{forward_arguments, link};
use super::properties::load_slowly;
use super::{execute, or_slow};
use crate::interpreter::{Flow, Machine, Site, Step};
use crate::library::Conduct;
use crate::{
    Attributes, Call, Capacity, Class, Frame, Intrinsic, List, NativeFunction, Object, RealmSlot, Result,
    Scope, Shape, Value, WellKnown, names,
};

fn actual_arguments<'s>(cx: &Scope<'s>, at: Site<'s>) -> &'s [Value<'s>] {
    // SAFETY: the caller's frame stays as it wrote it, below ours, until we return.
    unsafe { Call::of(cx, at.0.frame().original(cx)) }.args()
}

#[cold]
fn make_shape<'s>(cx: &mut Scope<'s>, slot: RealmSlot) -> Result<Shape<'s>> {
    let (class, internal_slots) = if slot == RealmSlot::MappedArgumentsShape {
        (Class::MappedArguments, 2)
    } else {
        (Class::Arguments, 0)
    };
    let callee =
        if slot == RealmSlot::StrictArgumentsShape { Attributes::ACCESSOR } else { Attributes::HIDDEN };
    let prototype = cx.intrinsic(Intrinsic::ObjectPrototype)?;
    let shape = Shape::initial(cx, class, Some(prototype), internal_slots, Capacity::Fixed(3))?
        .with_key(cx, names::LENGTH, Attributes::HIDDEN)?
        .with_key(cx, names::CALLEE, callee)?
        .with_key(cx, WellKnown::Iterator.key(), Attributes::HIDDEN)?;
    cx.realm().set_slot(cx, slot, shape);
    Ok(shape)
}

/// Makes an arguments object of the kind that `slot` names.
fn new_arguments<'s>(cx: &mut Scope<'s>, at: Site<'s>, slot: RealmSlot) -> Result<Object<'s>> {
    let (realm, is_strict) = (cx.root(at.code().realm(cx)), slot == RealmSlot::StrictArgumentsShape);
    let shape =
        cx.root(realm.slot(cx, slot).as_cell::<Shape>(cx)).map_or_else(|| make_shape(cx, slot), Ok)?;
    let callee = if is_strict {
        let thrower = Value::from(cx.intrinsic(Intrinsic::ThrowTypeError)?);
        List::from_slice(cx, &[thrower, thrower])?.into()
    } else {
        at.get(Reg::CALLEE)
    };
    let (values, iterate) = (actual_arguments(cx, at), realm.intrinsic(cx, Intrinsic::ArrayValues)?);
    // Its named slots are all inside it, after the internal ones.
    let [length, iterate] = [values.len().into(), iterate.into()];
    let object = match slot {
        RealmSlot::MappedArgumentsShape => {
            Object::with_slots(cx, shape, [Value::UNDEFINED, Value::UNDEFINED, length, callee, iterate])
        }
        _ => Object::with_slots(cx, shape, [length, callee, iterate]),
    }?;
    object.give_elements(cx, values).map(|()| object)
}

/// The object in an `arguments` register, which is made now if it has not been.
fn materialize<'s>(cx: &mut Scope<'s>, at: Site<'s>, reg: Reg) -> Result<Value<'s>> {
    if at.get(reg).is_empty() {
        let is_sloppy = at.code().unit(cx).header().flags.contains(FunctionFlags::SLOPPY_ARGUMENTS);
        let slot = if is_sloppy { RealmSlot::SloppyArgumentsShape } else { RealmSlot::StrictArgumentsShape };
        at.set(reg, new_arguments(cx, at, slot)?)?;
    }
    Ok(at.get(reg))
}

execute!(CreateArguments, slow | op, cx, at | materialize(cx, at, op.arguments).map(|_| Flow::Next));

execute! { CreateMappedArguments,
    slow |op, cx, at| {
        let object = new_arguments(cx, at, RealmSlot::MappedArgumentsShape)?;
        let mapped = at.code().parameter_count(cx).min(object.dense_len(cx));
        let map = List::new(cx, mapped, Value::int(Attributes::PLAIN.bits().into()))?;
        (0..mapped).for_each(|index| object.put_dense(cx, index, Value::EMPTY));
        at.0.env(op.env).capture(cx);
        object.set_internal(cx, 0, at.get(op.env));
        object.set_internal(cx, 1, map);
        at.set(op.dst, object)
    },
}

execute! { CreateRest,
    slow |op, cx, at| {
        let rest = actual_arguments(cx, at).get(at.code().parameter_count(cx) as usize..).unwrap_or(&[]);
        at.set(op.dst, Object::array_from(cx, rest)?)
    },
}

execute! { ArgumentCount,
    fast |op, m| if m.get(op.arguments).is_empty() { m.set(op.dst, m.frame().argument_count(m.vm) as i32) } else { Step::Slow },
    slow |op, cx, at| load_slowly(cx, at, at.get(op.arguments), at.get(op.arguments), names::LENGTH, None, op.dst),
}

execute! { ArgumentAt,
    fast |op, m| {
        let index = or_slow!(m.get(op.key).as_int().filter(|_| m.get(op.arguments).is_empty()));
        if (index as u32) < m.frame().argument_count(m.vm) {
            m.set(op.dst, m.frame().original(m.vm).argument(m.vm, index as u32))
        } else if index >= 0 && !m.vm.has_indexed_prototypes() {
            m.set(op.dst, Value::UNDEFINED)
        } else {
            Step::Slow
        }
    },
    slow |op, cx, at| {
        let (arguments, key) = (materialize(cx, at, op.arguments)?, at.get(op.key).to_property_key(cx)?);
        load_slowly(cx, at, arguments, arguments, key, None, op.dst)
    },
}

/// For `f.apply(x, arguments)` that needs no object: makes the window a call of `f` on `x`.
fn unwrap_apply(m: Machine<'_>, op: ferrite_js_bytecode::opcodes::CallApplyArguments) -> bool {
    let apply = m.get(op.window.callee()).as_object().and_then(|callee| NativeFunction::of(m.vm, callee));
    let is_plain = apply.is_some_and(|apply| apply.conduct(m.vm) == Conduct::Apply)
        && m.get(op.arguments).is_empty()
        && m.get(op.window.this()).is_callable(m.vm);
    if is_plain {
        m.set(op.window.callee(), m.get(op.window.this()));
        m.set(op.window.this(), m.get(op.window.argument(0)));
    }
    is_plain
}

execute! { CallApplyArguments,
    slow |op, cx, at| {
        let is_forwarded = unwrap_apply(at.0, op);
        let frame = link(cx, at, op.window, None);
        if is_forwarded {
            return forward_arguments(cx, at, frame);
        }
        let arguments = materialize(cx, at, op.arguments)?;
        cx.reserve_stack(frame, Frame::HEADER_SIZE + 16)?;
        frame.set_argument(cx, 1, arguments);
        frame.set_call(cx, 2, None);
        Ok(Flow::Call(frame))
    },
}
