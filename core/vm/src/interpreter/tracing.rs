//! Running an instruction at a time, while a debugger has breakpoints or is stepping.

use ferrite_js_bytecode::{Op, Opcode, opcodes};

use super::dispatch::execute_at;
use super::run::action_after;
use super::{Action, Machine};
use crate::{Frame, Result, Scope};

/// Runs `frame` from the engine's `pc`, until it leaves straight-line code or has met a place to stop at.
pub(super) fn interpret(cx: &mut Scope<'_>, frame: Frame) -> Result<Action> {
    let Some(hooks) = cx.debug_hooks() else {
        return Ok(super::dispatch::interpret(Machine::at(cx, frame, cx.running.pc.get())));
    };
    let code = cx.root(Machine::at(cx, frame, 0).code);
    cx.move_to(frame, cx.running.pc.get());
    let marks = hooks.marks(cx, code)?;
    loop {
        let cx = &mut cx.nested();
        let pc = cx.running.pc.get();
        let mark = marks.and_then(|marks| marks.as_slice(cx).get(pc as usize).copied());
        let is_marked = mark.is_some_and(|mark| cx.debugging.stops_at(mark));
        if is_marked {
            cx.move_to(frame, pc);
            hooks.reached(cx, frame, pc)?;
        }
        let flow = execute_at::<true>(cx, frame, pc)?;
        let instruction = &code.unit(cx).code()[pc as usize..];
        if instruction[0] == Opcode::Await as u8 {
            hooks.awaiting(cx, frame, opcodes::Await::decode(instruction).coroutine)?;
        }
        let action = action_after(cx, frame, pc, flow);
        // The marks may have changed.
        if action != Action::Interpret || is_marked || cx.running.pc.get() <= pc {
            return Ok(action);
        }
    }
}
