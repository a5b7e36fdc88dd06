//! Finishing what an exit from optimised code began, so that only interpreter frames are left.

use alloc::vec::Vec;

use ferrite_js_bytecode::Reg;
use ferrite_js_vm::{
    BigInt, Closure, Env, Frame, FunctionInfo, Handle, Object, RawCell, Result, Scope, Shape, Value, helpers,
};

use crate::ir::{Field, Layout, RemovedObject};
use crate::select::Departure;

/// Stores the constants, and allocates the objects that were removed. It gives the innermost frame.
///
/// # Safety
/// Code that was compiled with `departure`, and is not yet released, has just taken that exit from `frame`
/// with `frame_size` bytes of stack.
pub unsafe fn rebuild_frames(
    cx: &mut Scope<'_>,
    frame: Frame,
    frame_size: u32,
    departure: &Departure,
) -> Result<Frame> {
    let cx = &mut cx.nested();
    // SAFETY: every slot that the exit names is within the stack that the code reserved.
    let at = |slot: u32| unsafe { frame.above(slot) };
    for &(slot, bits) in &departure.constants {
        // SAFETY: the code keeps its constants alive.
        at(slot).set(cx, Reg(0), unsafe { Value::from_bits(bits) });
    }
    cx.spend_later(departure.unpaid_fuel);
    if departure.objects.is_empty() {
        return Ok(at(departure.base));
    }
    helpers::reserve_stack(cx, frame, frame_size);
    // Making one may throw the code away, and with it what kept the others' layouts alive and in place.
    for object in &departure.objects {
        if let Layout::Object { shape: cell }
        | Layout::Array { shape: cell, .. }
        | Layout::Closure { info: cell, .. } = object.layout
        {
            // SAFETY: the code has kept it so far.
            cx.root(unsafe { RawCell::from_offset(cell) });
        }
    }
    // All are made before any is filled, since they may refer to each other.
    let slot_value = |cx: &Scope<'_>, slot| at(slot).get(cx, Reg(0)).bits();
    let make = |object| allocate(cx, object, &departure.objects, &slot_value);
    let cells: Vec<Value> = departure.objects.iter().map(make).collect::<Result<_>>()?;
    for (object, &cell) in departure.objects.iter().zip(&cells) {
        let value_of = |field: &Field| match *field {
            Field::Slot(slot) => cx.root(at(slot).get(cx, Reg(0))),
            Field::Object(index) => cells[index],
        };
        let fields: Vec<Value> = object.fields.iter().map(value_of).collect();
        fill(cx, object.layout, cell, &fields)?;
    }
    departure.references.iter().for_each(|&(slot, index)| at(slot).set(cx, Reg(0), cells[index]));
    Ok(at(departure.base))
}

/// The functions whose frames taking an exit would add to `frame`, innermost first. It changes nothing.
///
/// # Safety
/// Code that was compiled with `departure` is running `frame`, and has just made the stores of that exit.
#[cfg(feature = "debug")]
pub unsafe fn inlined_functions<'h>(
    vm: &'h ferrite_js_vm::Vm,
    frame: Frame,
    departure: &Departure,
) -> impl Iterator<Item = FunctionInfo<'h>> {
    let read = move |slot: u32| match departure.constants.iter().find(|constant| constant.0 == slot) {
        // SAFETY: the code keeps its constants alive.
        Some(&(_, bits)) => unsafe { Value::from_bits(bits) },
        // SAFETY: the slot is in one of the exit's frames.
        None => unsafe { frame.above(slot) }.get(vm, Reg(0)),
    };
    let caller = move |&base: &u32| {
        let distance = (read(base).bits() >> 32) as u32 / 8;
        base.checked_sub(distance).filter(|_| distance > 0)
    };
    let bases = core::iter::successors(Some(departure.base), caller).take_while(|&base| base > 0);
    bases.filter_map(move |base| {
        let slot = base + u32::from(Reg::CALLEE.0);
        let removed = departure.references.iter().find(|reference| reference.0 == slot);
        match removed.map(|&(_, index)| departure.objects[index].layout) {
            // SAFETY: the code keeps what its layouts name alive.
            Some(Layout::Closure { info, .. }) => Some(unsafe { FunctionInfo::from_offset(info) }),
            _ => Some(Closure::of(vm, read(slot).as_object()?)?.info(vm)),
        }
    })
}

/// A BigInt is made whole at once, from the bits in the stack's slots and from `others`.
fn allocate<'s>(
    cx: &mut Scope<'s>,
    object: &RemovedObject,
    others: &[RemovedObject],
    slot_value: &dyn Fn(&Scope<'_>, u32) -> u64,
) -> Result<Value<'s>> {
    let field = |cx: &mut Scope<'s>, index: usize| match object.fields[index] {
        // SAFETY: they have just been read from the stack.
        Field::Slot(slot) => Ok(cx.root(unsafe { Value::from_bits(slot_value(cx, slot)) })),
        Field::Object(index) => allocate(cx, &others[index], others, slot_value),
    };
    match object.layout {
        Layout::Word { is_signed } => {
            let word = u64::from(field(cx, 1)?.payload()) << 32 | u64::from(field(cx, 0)?.payload());
            BigInt::from_word(cx, word, is_signed).map(Value::from)
        }
        Layout::Operation(operator) => {
            let (left, right) = (field(cx, 0)?, field(cx, 1)?);
            operator.apply(cx, left, right)
        }
        Layout::Env { is_captured } => {
            let env = Env::new(cx, Value::UNDEFINED, object.fields.len() as u32 - 1, 0)?;
            if is_captured {
                env.capture(cx);
            }
            Ok(env.into())
        }
        Layout::Closure { info, .. } => {
            // SAFETY: what a layout names has been rooted.
            Closure::new(cx, unsafe { FunctionInfo::from_offset(info) }, None).map(Value::from)
        }
        Layout::Object { shape } | Layout::Array { shape, .. } => {
            // SAFETY: as above.
            Object::with_shape(cx, unsafe { Shape::from_offset(shape) }).map(Value::from)
        }
    }
}

fn fill(cx: &mut Scope<'_>, layout: Layout, cell: Value<'_>, fields: &[Value<'_>]) -> Result<()> {
    if let Some(env) = cell.as_cell::<Env>(cx) {
        env.set_parent(cx, fields[0]);
        fields[1..].iter().zip(0..).for_each(|(&value, slot)| env.set(cx, slot, value));
    }
    let Some(object) = cell.as_object() else { return Ok(()) };
    match (layout, Closure::of(cx, object)) {
        (_, Some(closure)) => closure.close_over(cx, fields[0].as_cell(cx)),
        (Layout::Array { kind, .. }, _) => {
            object.widen_elements(cx, kind);
            fields.iter().try_for_each(|&element| object.push_dense(cx, element))?;
        }
        _ => fields.iter().zip(0..).for_each(|(&value, slot)| object.set_internal(cx, slot, value)),
    }
    Ok(())
}
