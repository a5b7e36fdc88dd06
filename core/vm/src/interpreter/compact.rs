//! Dispatch for builds that want small code: one loop around one `match`, in which all instructions
//! share the code that jumps, calls and returns. It stands in for the handlers of `dispatch.rs`.
//!
//! The loop has the fast paths that call nothing, so the hot state stays in registers. Their fallbacks share one function.

use ferrite_js_bytecode::{Op, Opcode, opcodes, with_opcode_table};

use super::dispatch::{enter, return_to_caller, take_back_edge};
use super::{Action, Execute, Flow, Machine, Site, Step};
use crate::{Frame, Result, Scope, Value, Vm};

type SlowPath = for<'s> fn(&mut Scope<'s>, &Machine<'s>) -> Result<Flow<'s>>;

macro_rules! paths {
    ($($(#[$doc:meta])* $name:ident { $($operands:tt)* })*) => {
        /// Runs instructions until one does anything but go on to the next.
        #[inline(always)]
        fn run_straight<'v>(machine: &mut Machine<'v>) -> Step<'v> {
            loop {
                match opcode_at(*machine) {$(
                    Opcode::$name => match machine.decode::<opcodes::$name>().fast::<false>(*machine) {
                        Step::Next => machine.pc = machine.pc.wrapping_add(opcodes::$name::SIZE),
                        step => return step,
                    },
                )*}
            }
        }

        /// With `IS_WHOLE`, the fast path of any instruction. Otherwise, only of those that have a fallback.
        #[inline(never)]
        fn fallback<'v, const IS_WHOLE: bool>(
            pc: *const u8,
            registers: *mut Value<'v>,
            vm: &'v Vm,
        ) -> Step<'v> {
            let machine = Machine::with_registers(vm, registers, pc);
            match opcode_at(machine) {$(
                Opcode::$name if IS_WHOLE || opcodes::$name::HAS_FALLBACK => {
                    machine.decode::<opcodes::$name>().fast::<true>(machine)
                }
            )* _ => Step::Slow }
        }

        static SLOW_PATHS: [SlowPath; Opcode::ALL.len()] =
            [$(|cx, machine| machine.decode::<opcodes::$name>().slow(cx, Site(*machine))),*];
    };
}
with_opcode_table!(paths);

#[inline(always)]
fn opcode_at(machine: Machine<'_>) -> Opcode {
    // SAFETY: the verifier saw a valid opcode wherever control can reach.
    unsafe { machine.pc.cast::<Opcode>().read() }
}

/// Runs from the engine's `frame` and `pc`.
pub(super) fn interpret(vm: &Vm, frame: Frame) -> Action {
    let mut machine = Machine::at(vm, frame, vm.running.pc.get());
    let action = loop {
        let step = match run_straight(&mut machine) {
            Step::Slow => fallback::<false>(machine.pc, machine.registers, vm),
            step => step,
        };
        match step {
            Step::Next => machine.pc = machine.pc.wrapping_add(opcode_at(machine).size()),
            Step::Jump(offset) => {
                machine.pc = machine.pc.wrapping_offset(offset.0 as isize);
                if offset.0 <= 0 && !take_back_edge(machine, offset.0.unsigned_abs()) {
                    break Action::BackEdge;
                }
            }
            Step::Call { frame, argument_count, flags } => {
                machine.pc = machine.pc.wrapping_add(opcode_at(machine).size());
                frame.set_link(vm, machine.pc_offset(), (frame.offset() - machine.frame().offset()) | flags);
                let Some(callee) = enter(vm, frame, argument_count) else { break Action::Call(frame) };
                machine = callee;
            }
            Step::Return(value) => match return_to_caller(vm, machine.frame(), value) {
                Some(caller) => machine = caller,
                None => break Action::Return(machine.frame(), value.bits()),
            },
            Step::Slow => break Action::Slow,
        }
    };
    vm.running.frame.set(machine.frame().offset());
    vm.running.pc.set(machine.pc_offset());
    action
}

/// Runs an instruction's slow path, or with `try_fast` the whole of it.
pub(super) fn execute<'s>(cx: &mut Scope<'s>, machine: Machine<'s>, try_fast: bool) -> Result<Flow<'s>> {
    let opcode = opcode_at(machine);
    let next_pc = machine.pc_offset() + opcode.size() as u32;
    cx.running.pc.set(next_pc);
    Ok(match if try_fast { fallback::<true>(machine.pc, machine.registers, cx.vm()) } else { Step::Slow } {
        Step::Next => Flow::Next,
        Step::Jump(offset) => Flow::Jump(offset),
        Step::Call { frame, flags, .. } => {
            frame.set_link(cx, next_pc, (frame.offset() - machine.frame().offset()) | flags);
            Flow::Call(frame)
        }
        Step::Return(value) => Flow::Return(value),
        Step::Slow => return SLOW_PATHS[opcode as usize](cx, &machine),
    })
}
