//! Runs fast paths until one gives up.
//!
//! In optimised builds each handler ends by calling the next through a table, with the hot state in
//! arguments, and the compiler turns that call into a jump. Elsewhere a loop calls the same handlers.
//! The jump is not guaranteed, so CI checks the machine code, and every poll of the limits returns to
//! the loop, which bounds the native stack in any case.

use ferrite_js_bytecode::{Opcode, Reg, opcodes, with_opcode_table};

use super::{Action, Execute, Flow, Machine, Site, Step};
use crate::code::BYTES_PER_FUEL;
use crate::{Closure, Code, Frame, Result, Scope, Value, Vm};

/// Why the handlers stopped. The engine's `frame` and `pc` say where.
#[derive(Clone, Copy)]
#[repr(u8)]
enum Stop {
    /// Only when handlers do not call each other.
    Next,
    Slow,
    BackEdge,
    /// The callee's frame is in `Vm::exit`.
    Call,
    /// The result is in `Vm::returned`.
    Return,
}

type Handler = for<'v> fn(*const u8, *mut Value<'v>, &'v Vm, Code<'v>) -> Stop;

#[inline(always)]
pub(super) fn interpret(mut machine: Machine<'_>) -> Action {
    let vm = machine.vm;
    loop {
        let stop = handler_at(machine.pc)(machine.pc, machine.registers, vm, machine.code);
        // SAFETY: the handlers leave the running frame there.
        let frame = unsafe { Frame::at(vm.running.frame.get()) };
        return match stop {
            Stop::Next => {
                machine = Machine::at(vm, frame, vm.running.pc.get());
                continue;
            }
            Stop::Slow => Action::Slow,
            Stop::BackEdge => Action::BackEdge,
            // SAFETY: the handler wrote this frame.
            Stop::Call => Action::Call(unsafe { Frame::at(vm.exit[1].get()) }),
            Stop::Return => Action::Return(frame, vm.running.returned.get()),
        };
    }
}

#[inline(always)]
fn handler_at(pc: *const u8) -> Handler {
    // SAFETY: the verifier saw a valid opcode wherever control can reach.
    unsafe { *HANDLERS.get_unchecked(usize::from(*pc)) }
}

#[inline(always)]
fn go(machine: Machine<'_>) -> Stop {
    if cfg!(ferrite_tail_calls) {
        handler_at(machine.pc)(machine.pc, machine.registers, machine.vm, machine.code)
    } else {
        stop(machine, Stop::Next)
    }
}

#[inline(always)]
fn stop(machine: Machine<'_>, reason: Stop) -> Stop {
    machine.vm.running.frame.set(machine.frame().offset());
    machine.vm.running.pc.set(machine.pc_offset());
    reason
}

/// The fuel for one turn of a loop whose back edge jumps this far.
#[inline(always)]
pub fn back_edge_cost(distance: u32) -> u32 {
    1 + distance / BYTES_PER_FUEL
}

fn handler<'v, O: Execute, const MAY_CALL: bool>(
    pc: *const u8,
    registers: *mut Value<'v>,
    vm: &'v Vm,
    code: Code<'v>,
) -> Stop {
    let machine = Machine { pc, registers, vm, code };
    let next = Machine { pc: pc.wrapping_add(O::SIZE), ..machine };
    match machine.decode::<O>().fast::<MAY_CALL>(machine) {
        Step::Next => go(next),
        Step::Jump(offset) => {
            let target = Machine { pc: pc.wrapping_offset(offset.0 as isize), ..machine };
            if offset.0 > 0 || take_back_edge(target, offset.0.unsigned_abs()) {
                go(target)
            } else {
                stop(target, Stop::BackEdge)
            }
        }
        Step::Call { frame, argument_count, flags } => {
            frame.set_link(vm, next.pc_offset(), (frame.offset() - machine.frame().offset()) | flags);
            match enter(vm, frame, argument_count) {
                Some(callee) => go(callee),
                None => {
                    vm.exit[1].set(frame.offset());
                    stop(next, Stop::Call)
                }
            }
        }
        Step::Return(value) => match return_to_caller(vm, machine.frame(), value) {
            Some(caller) => go(caller),
            None => {
                vm.running.returned.set(value.bits());
                stop(machine, Stop::Return)
            }
        },
        Step::Slow if O::HAS_FALLBACK && !MAY_CALL => fallback::<O>(pc, registers, vm, code),
        Step::Slow => stop(machine, Stop::Slow),
    }
}

#[inline(never)]
fn fallback<'v, O: Execute>(pc: *const u8, registers: *mut Value<'v>, vm: &'v Vm, code: Code<'v>) -> Stop {
    handler::<O, true>(pc, registers, vm, code)
}

/// Spends fuel and heat, and says whether there is still some of both.
#[inline(always)]
pub(super) fn take_back_edge(machine: Machine<'_>, distance: u32) -> bool {
    let Machine { vm, code, .. } = machine;
    let (ticks, heat) =
        (vm.ticks.get().wrapping_sub(back_edge_cost(distance) as i32), code.heat(vm).wrapping_sub(1));
    vm.ticks.set(ticks);
    code.set_heat(vm, heat);
    ticks | heat >= 0
}

/// Begins a call of a compiled closure, unless that takes anything more than filling in its parameters.
#[inline(always)]
pub(super) fn enter(vm: &Vm, frame: Frame, argument_count: u32) -> Option<Machine<'_>> {
    let code = Closure::of(vm, frame.callee(vm).as_object()?)?.code(vm)?;
    if !code.is_simple(vm) && (code.is_variadic(vm) || frame.new_target(vm).is_none()) {
        return None;
    }
    let ticks = vm.ticks.get().wrapping_sub(code.call_cost(vm) as i32);
    let heat = code.heat(vm).wrapping_sub(Code::HEAT_PER_CALL);
    if ticks | heat < 0 || frame.offset() + code.frame_size(vm) > vm.stack_limit.get() {
        return None;
    }
    vm.ticks.set(ticks);
    code.set_heat(vm, heat);
    let registers: *mut Value = vm.pointer(frame.offset()).cast();
    for index in argument_count..code.parameter_count(vm) {
        // SAFETY: the parameters are in the frame, which fits. Volatile keeps this from being vectorised.
        unsafe {
            registers.add(Reg::FIRST_PARAMETER.index() + index as usize).write_volatile(Value::UNDEFINED)
        };
    }
    Some(Machine { pc: code.bytecode(vm), registers, vm, code })
}

/// Delivers a result to the frame's caller, unless that is native code.
#[inline(always)]
pub(super) fn return_to_caller<'v>(vm: &'v Vm, frame: Frame, value: Value<'_>) -> Option<Machine<'v>> {
    let caller = frame.caller(vm).filter(|caller| caller.offset() >= vm.running.entry_frame.get())?;
    let machine = Machine::at(vm, caller, frame.return_pc(vm));
    if frame.distance(vm) & Frame::DISCARD_RESULT == 0 {
        // SAFETY: the calling instruction ends with its destination register.
        machine.set(Reg(u16::from_le(unsafe { machine.pc.sub(2).cast::<u16>().read_unaligned() })), value);
    }
    Some(machine)
}

/// Runs an instruction's slow path, or with `TRY_FAST` the whole of it.
fn execute<'s, O: Execute, const TRY_FAST: bool>(
    cx: &mut Scope<'s>,
    machine: Machine<'s>,
) -> Result<Flow<'s>> {
    let (op, next_pc) = (machine.decode::<O>(), machine.pc_offset() + O::SIZE as u32);
    cx.running.pc.set(next_pc);
    Ok(match if TRY_FAST { op.fast::<true>(machine) } else { Step::Slow } {
        Step::Next => Flow::Next,
        Step::Jump(offset) => Flow::Jump(offset),
        Step::Call { frame, flags, .. } => {
            frame.set_link(cx, next_pc, (frame.offset() - machine.frame().offset()) | flags);
            Flow::Call(frame)
        }
        Step::Return(value) => Flow::Return(value),
        Step::Slow => return run_slow_path(op, cx, machine),
    })
}

#[inline(never)]
fn run_slow_path<'s, O: Execute>(op: O, cx: &mut Scope<'s>, machine: Machine<'s>) -> Result<Flow<'s>> {
    op.slow(cx, Site(machine))
}

type Executor = for<'s> fn(&mut Scope<'s>, Machine<'s>) -> Result<Flow<'s>>;

macro_rules! tables {
    ($($(#[$doc:meta])* $name:ident { $($operands:tt)* })*) => {
        static HANDLERS: [Handler; Opcode::ALL.len()] = [$(handler::<opcodes::$name, false>),*];
        static IS_PURE: [bool; Opcode::ALL.len()] = [$(opcodes::$name::IS_PURE),*];
        static SLOW_PATHS: [Executor; Opcode::ALL.len()] = [$(execute::<opcodes::$name, false>),*];
        static WHOLE_PATHS: [Executor; Opcode::ALL.len()] = [$(execute::<opcodes::$name, true>),*];
    };
}
with_opcode_table!(tables);

pub(super) fn is_pure(opcode: Opcode) -> bool {
    IS_PURE[opcode as usize]
}

/// Runs the instruction at `pc` of `frame`, and leaves the engine's `frame`, `pc` and `top` just after it.
#[inline(always)]
pub(super) fn execute_at<'s, const TRY_FAST: bool>(
    cx: &mut Scope<'s>,
    frame: Frame,
    pc: u32,
) -> Result<Flow<'s>> {
    let machine = Machine::at(cx.vm(), frame, pc);
    cx.running.frame.set(frame.offset());
    cx.running.top.set(frame.offset() + machine.code.frame_size(cx));
    if TRY_FAST {
        cx.collect_if_waiting();
    }
    execute_on::<TRY_FAST>(cx, machine)
}

#[inline(always)]
pub(super) fn execute_on<'s, const TRY_FAST: bool>(
    cx: &mut Scope<'s>,
    machine: Machine<'s>,
) -> Result<Flow<'s>> {
    if cfg!(feature = "compact") {
        return super::compact::execute(cx, machine, TRY_FAST);
    }
    // SAFETY: `pc` is the start of an instruction.
    let opcode = usize::from(unsafe { *machine.pc });
    if TRY_FAST { WHOLE_PATHS[opcode](cx, machine) } else { SLOW_PATHS[opcode](cx, machine) }
}
