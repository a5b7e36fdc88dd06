//! Calls and constructions. Until a base constructor's `this` is made, its slot is empty.

use ferrite_js_bytecode::{FunctionKind, Reg, Window};

use super::{execute, or_slow};
use crate::interpreter::call::{ArgumentSource, not_a};
use crate::interpreter::{Flow, Machine, Site, Step};
use crate::{Closure, Frame, Intrinsic, Object, Result, Scope, Value};

#[inline(always)]
fn call<'v>(m: Machine<'v>, window: Window, new_target: Option<Object<'_>>) -> Step<'v> {
    let (frame, argument_count) = (m.frame_at(window.base), window.argument_count.into());
    frame.set_call(m.vm, argument_count, new_target);
    Step::Call { frame, argument_count, flags: 0 }
}

/// Completes the header of the frame in `window`.
pub(super) fn link(cx: &Scope<'_>, at: Site<'_>, window: Window, new_target: Option<Object<'_>>) -> Frame {
    let frame = at.0.frame_at(window.base);
    frame.set_link(cx, cx.running.pc.get(), 8 * u32::from(window.base.0));
    frame.set_call(cx, window.argument_count.into(), new_target);
    frame
}

/// Replaces the frame's one argument, an array, with its elements.
fn spread<'s>(cx: &mut Scope<'s>, frame: Frame) -> Result<Flow<'s>> {
    let array = cx.root(frame.argument(cx, 0));
    let source = array
        .as_object()
        .map_or_else(|| ArgumentSource::of(cx, array), |array| Ok(ArgumentSource::Dense(array)))?;
    source.spread_into(cx, frame).map(|()| Flow::Call(frame))
}

/// Gives `frame` the running frame's actual arguments.
pub(super) fn forward_arguments<'s>(cx: &mut Scope<'s>, at: Site<'s>, frame: Frame) -> Result<Flow<'s>> {
    let (count, original) = (at.0.frame().argument_count(cx), at.0.frame().original(cx));
    cx.reserve_stack(frame, Frame::HEADER_SIZE + 8 * count)?;
    cx.spend_later(count / 16);
    (0..count).for_each(|index| frame.set_argument(cx, index, original.argument(cx, index)));
    frame.set_call(cx, count, frame.new_target(cx));
    Ok(Flow::Call(frame))
}

execute!(Call, fast | op, m | call(m, op.window, None));

execute! { CallPlain,
    fast |op, m| {
        m.set(op.window.this(), Value::UNDEFINED);
        call(m, op.window, None)
    },
}

execute! { CallSpread,
    slow |op, cx, at| {
        let frame = link(cx, at, op.window, None);
        spread(cx, frame)
    },
}

execute! { CallEval,
    slow |op, cx, at| {
        let is_direct = at.get(op.window.callee()) == cx.intrinsic(Intrinsic::Eval)?.into();
        let env = cx.root(at.get(op.env).as_cell::<crate::Env>(cx));
        let frame = link(cx, at, op.window, None);
        if op.spread {
            spread(cx, frame)?;
        }
        if !is_direct {
            return Ok(Flow::Call(frame));
        }
        let argument = if frame.argument_count(cx) == 0 { Value::UNDEFINED } else { cx.root(frame.argument(cx, 0)) };
        let Some(source) = argument.as_string() else { return at.set(op.dst, argument) };
        let function = Closure::compile_direct_eval(cx, source, at.code(), op.scope, env, at.is_strict())?;
        frame.set(cx, Reg::CALLEE, function.into());
        frame.set(cx, Reg::THIS, cx.root(at.code().realm(cx)).existing(cx, Intrinsic::Global).map_or(Value::UNDEFINED, Value::from));
        frame.set_call(cx, 0, None);
        Ok(Flow::Call(frame))
    },
}

#[cfg_attr(not(feature = "compact"), inline(always))]
fn construct<'v>(m: Machine<'v>, window: Window, new_target: Value<'v>) -> Step<'v> {
    let callee = or_slow!(Closure::of(m.vm, or_slow!(m.get(window.callee()).as_object())));
    let new_target = or_slow!(Closure::of(m.vm, or_slow!(new_target.as_object())));
    let this = match callee.info(m.vm).kind(m.vm) {
        FunctionKind::DerivedConstructor => Value::EMPTY,
        // Only a constructor has an instance shape.
        kind if kind == FunctionKind::BaseConstructor || callee == new_target => {
            or_slow!(Object::try_with_shape(m.vm, or_slow!(new_target.instance_shape(m.vm)))).into()
        }
        _ => return Step::Slow,
    };
    m.set(window.this(), this);
    call(m, window, Some(new_target.object()))
}

fn link_construction<'s>(
    cx: &mut Scope<'s>,
    at: Site<'s>,
    window: Window,
    new_target: Value<'s>,
) -> Result<Frame> {
    let callee = at.get(window.callee());
    if callee.as_constructor(cx).is_none() {
        return Err(not_a(cx, callee, "a constructor"));
    }
    let frame = link(cx, at, window, new_target.as_object());
    frame.set(cx, Reg::THIS, Value::EMPTY);
    Ok(frame)
}

execute! { New,
    fast |op, m| construct(m, op.window, m.get(op.window.callee())),
    slow |op, cx, at| link_construction(cx, at, op.window, at.get(op.window.callee())).map(Flow::Call),
}

execute! { Construct,
    fast |op, m| construct(m, op.window, m.get(op.window.this())),
    slow |op, cx, at| link_construction(cx, at, op.window, at.get(op.window.this())).map(Flow::Call),
}

execute! { ConstructSpread,
    slow |op, cx, at| {
        let frame = link_construction(cx, at, op.window, at.get(op.window.this()))?;
        spread(cx, frame)
    },
}

execute! { ConstructForward,
    slow |op, cx, at| {
        let frame = link_construction(cx, at, op.window, at.get(op.window.this()))?;
        forward_arguments(cx, at, frame)
    },
}

execute! { ConstructResult,
    fast |op, m| if m.get(op.result).is_object() { Step::Next } else { m.set(op.result, m.get(op.this)) },
}
