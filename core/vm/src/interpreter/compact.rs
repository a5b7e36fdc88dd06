//! Dispatch for builds that want small code: one loop around one `match`, in which all instructions
//! share the code that jumps, calls and returns. It stands in for the handlers of `dispatch.rs`.
//!
//! The loop has only the fast paths that call nothing, so the hot state stays in registers. Such a build has fewer
//! shortcuts and so takes more slow paths, which is why the loop calls those, and native functions, without ending.

use ferrite_js_bytecode::{Op, Opcode, Reg, opcodes, with_opcode_table};

use super::dispatch::{enter, return_to_caller, take_back_edge};
use super::{Action, Execute, Flow, Machine, Site, Step};
use crate::library::Conduct;
use crate::{Frame, NativeFunction, Result, Scope, Value, Vm};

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
        #[inline(always)]
        fn fallback<'v, const IS_WHOLE: bool>(machine: Machine<'v>) -> Step<'v> {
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

#[inline(always)]
fn next_pc(machine: Machine<'_>) -> *const u8 {
    machine.pc.wrapping_add(opcode_at(machine).size())
}

/// Runs from the engine's `frame` and `pc`.
#[inline(never)]
pub(super) fn interpret(cx: &mut Scope<'_>, frame: Frame) -> Action {
    let vm = cx.vm();
    let mut machine = Machine::at(vm, frame, vm.running.pc.get());
    let action = loop {
        match run_straight(&mut machine) {
            Step::Jump(offset) => {
                machine.pc = machine.pc.wrapping_offset(offset.0 as isize);
                if offset.0 <= 0 && !take_back_edge(machine, offset.0.unsigned_abs()) {
                    break Action::BackEdge;
                }
            }
            Step::Call { frame, argument_count, flags } => {
                machine.pc = next_pc(machine);
                frame.set_link(vm, machine.pc_offset(), (frame.offset() - machine.frame().offset()) | flags);
                if let Some(callee) = enter(vm, frame, argument_count) {
                    machine = callee;
                    continue;
                }
                let Some(native) = plain_native(vm, frame).filter(|_| flags == 0) else {
                    break Action::Call(frame);
                };
                let Ok(bits) = super::call::call_native(cx, frame, native.target(vm)) else {
                    return Action::Throw;
                };
                // SAFETY: a calling instruction ends with its destination, and nothing has been collected since the return.
                unsafe {
                    let dst = Reg(u16::from_le(machine.pc.sub(2).cast::<u16>().read_unaligned()));
                    machine.set(dst, Value::from_bits(bits));
                }
            }
            Step::Return(value) => match return_to_caller(vm, machine.frame(), value) {
                Some(caller) => machine = caller,
                None => break Action::Return(machine.frame(), value.bits()),
            },
            Step::Next | Step::Slow => {
                machine.pc = go_on_slowly(cx, machine.pc, machine.registers.cast());
                if machine.pc.is_null() {
                    return vm.running.pending_action.get();
                }
            }
        }
    };
    vm.running.frame.set(machine.frame().offset());
    vm.running.pc.set(machine.pc_offset());
    action
}

/// The callee of `frame`, if it is a native function that the engine does nothing for but call it. A debugger may have
/// to act after any of them.
#[inline(always)]
fn plain_native(vm: &Vm, frame: Frame) -> Option<NativeFunction<'_>> {
    let native = NativeFunction::of(vm, frame.callee(vm).as_object()?)?;
    let is_plain = matches!(native.conduct(vm), Conduct::Any | Conduct::Pure | Conduct::IteratorNext);
    (is_plain && !cfg!(feature = "debug")).then_some(native)
}

/// Runs the fallback of the instruction at `pc`, and then if need be its slow path. Gives the next instruction, or null
/// if the engine's pending action is what follows.
#[inline(never)]
fn go_on_slowly(cx: &mut Scope<'_>, pc: *const u8, registers: *mut u64) -> *const u8 {
    let machine = Machine::with_registers(cx.vm(), registers.cast(), pc);
    let step = fallback::<false>(machine);
    if let Step::Next = step {
        return next_pc(machine);
    }
    let (cx, frame) = (&mut cx.nested(), machine.frame());
    cx.running.frame.set(frame.offset());
    cx.running.top.set(frame.offset() + machine.code.frame_size(cx));
    let action = match finish(cx, machine, step) {
        Ok(Flow::Next) if !cfg!(feature = "debug") => return next_pc(machine),
        Ok(flow) => super::run::action_after(cx, frame, machine.pc_offset(), flow),
        Err(_) => Action::Throw,
    };
    cx.running.pending_action.set(action);
    core::ptr::null()
}

/// Does what is left of an instruction after a fast path.
#[inline(always)]
fn finish<'s>(cx: &mut Scope<'s>, machine: Machine<'s>, step: Step<'s>) -> Result<Flow<'s>> {
    let next_pc = Machine { pc: next_pc(machine), ..machine }.pc_offset();
    cx.running.pc.set(next_pc);
    Ok(match step {
        Step::Next => Flow::Next,
        Step::Jump(offset) => Flow::Jump(offset),
        Step::Call { frame, flags, .. } => {
            frame.set_link(cx, next_pc, (frame.offset() - machine.frame().offset()) | flags);
            Flow::Call(frame)
        }
        Step::Return(value) => Flow::Return(value),
        Step::Slow => return SLOW_PATHS[opcode_at(machine) as usize](cx, &machine),
    })
}

/// Runs an instruction's slow path, or with `try_fast` the whole of it.
pub(super) fn execute<'s>(cx: &mut Scope<'s>, machine: Machine<'s>, try_fast: bool) -> Result<Flow<'s>> {
    finish(cx, machine, if try_fast { fallback::<true>(machine) } else { Step::Slow })
}
