//! What compiled code calls when it has no inline code for something. These are the interpreter's own
//! paths, so every tier shares one definition of each instruction.

use super::call::{Place, call_native};
use super::dispatch::execute_at;
use super::run::run;
use super::{Action, Flow};
use crate::limits::Poll;
use crate::{Frame, NativeFunction, Result, Scope, Value, Vm};

pub use super::dispatch::back_edge_cost;

/// What happened when an instruction ran.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stepped {
    /// Go on at this code offset. If that is a back edge, its fuel has not been spent.
    To(u32),
    /// The frame returns these bits.
    Returned(u64),
    /// It threw or paused: leave compiled code with `Handoff::Pending`.
    Pending,
}

fn pending<T>(vm: &Vm, action: Action) -> Option<T> {
    vm.pending_action.set(action);
    None
}

/// Runs the instruction at `pc`, and any call that it makes.
///
/// # Safety
/// Compiled code calls this, for its own frame, with every live register stored there.
#[inline]
pub unsafe fn step(vm: &Vm, frame: Frame, pc: u32) -> Stepped {
    // SAFETY: compiled code holds no handle but those in its frame.
    let cx = &mut unsafe { Scope::open(vm) };
    let went_to = |next_pc| {
        vm.stepped_to.set(next_pc);
        Stepped::To(next_pc)
    };
    match execute_at::<true>(cx, frame, pc) {
        Ok(Flow::Next) => went_to(cx.pc.get()),
        Ok(Flow::Jump(offset)) => went_to(offset.from(pc)),
        Ok(Flow::Return(value)) => Stepped::Returned(value.bits()),
        Ok(Flow::Call(callee)) => {
            let (next_pc, is_discarded) =
                (callee.return_pc(cx), callee.distance(cx) & Frame::DISCARD_RESULT != 0);
            let Some(bits) = finish_call(cx, callee) else { return Stepped::Pending };
            if let Some(code) = frame.code(cx).filter(|_| !is_discarded) {
                let dst = ferrite_js_bytecode::Operand::read(&code.unit(cx).code()[next_pc as usize - 2..]);
                // SAFETY: nothing has been collected since the callee returned it.
                frame.set(cx, dst, unsafe { Value::from_bits(bits) });
            }
            went_to(next_pc)
        }
        Err(_) => pending(cx, Action::Throw).unwrap_or(Stepped::Pending),
    }
}

/// Calls whatever is in `callee`, and gives the bits of its result; `None` is as `Stepped::Pending`.
///
/// # Safety
/// As for `step`; `callee` is a frame that it has wholly written.
#[inline]
pub unsafe fn call(vm: &Vm, frame: Frame, callee: Frame) -> Option<u64> {
    // SAFETY: as for `step`.
    let cx = &mut unsafe { Scope::open(vm) };
    cx.frame.set(frame.offset());
    cx.pc.set(callee.return_pc(cx));
    finish_call(cx, callee)
}

/// As `call`, for a native function that the engine does not redirect.
///
/// # Safety
/// As for `call`.
#[inline]
pub unsafe fn call_plain_native(vm: &Vm, callee: Frame, native: NativeFunction<'_>) -> Option<u64> {
    // SAFETY: as for `step`.
    let cx = &mut unsafe { Scope::open(vm) };
    let target = native.target(cx);
    call_native(cx, callee, target).ok().or_else(|| pending(cx, Action::Throw))
}

fn finish_call(cx: &mut Scope<'_>, callee: Frame) -> Option<u64> {
    let place = Place::of(cx);
    // Short of native stack, the interpreter makes the call once the compiled frames are gone.
    let result: Result<_> = if cx.is_native_stack_short() {
        return pending(cx, Action::Call(callee));
    } else {
        run(cx, callee, Action::Call(callee))
    };
    match result {
        Ok(Some(bits)) => Some(bits),
        Ok(None) => pending(cx, Action::Pause),
        Err(_) => {
            place.restore(cx);
            pending(cx, Action::Throw)
        }
    }
}

/// Looks at the limits, before the instruction at `pc`. False is as `Stepped::Pending`.
pub fn poll(vm: &Vm, frame: Frame, pc: u32) -> bool {
    vm.move_to(frame, pc);
    match vm.poll(vm.can_pause.get()) {
        Ok(Poll::Continue) => return true,
        Ok(Poll::Pause) => vm.pending_action.set(Action::Pause),
        Err(_) => vm.pending_action.set(Action::Throw),
    }
    false
}

/// Where the instruction that `step` last ran went.
pub fn pc_after_step(vm: &Vm) -> u32 {
    vm.stepped_to.get()
}

/// Allocates an uninitialised cell. `None` is as `Stepped::Pending`.
///
/// # Safety
/// As for `step`, and the cell is filled before anything else is allocated.
pub unsafe fn allocate(vm: &Vm, frame: Frame, pc: u32, size: u32) -> Option<u32> {
    vm.move_to(frame, pc);
    // SAFETY: as for `step`.
    unsafe { Scope::open(vm) }.allocate_slowly(size).ok().or_else(|| pending(vm, Action::Throw))
}

/// How the JIT hands over after the engine has failed it.
pub fn leave_after(vm: &Vm, _: crate::Throw) -> crate::Handoff {
    vm.pending_action.set(Action::Throw);
    crate::Handoff::Pending
}

/// Whether there is enough native stack to run the compiler, which does not check for itself.
pub fn has_native_stack_to_compile(vm: &Vm) -> bool {
    const NEEDED: u64 = if cfg!(debug_assertions) { 96 << 10 } else { 16 << 10 };
    crate::limits::native_stack_pointer() as u64 > vm.native_stack_limit.get().saturating_add(NEEDED)
}

/// Makes `frame` the running one, before the instruction at `pc`, so that the JIT can allocate.
pub fn stop_at(vm: &Vm, frame: Frame, pc: u32) {
    vm.move_to(frame, pc);
}
