//! Running a slow path or a native function *in isolation*: with no frame under it, no collection, and no call.
//!
//! Compiled code then need not make its frames whole first, and keeps most of what it knows. That is right for
//! work that is declared *pure*: unless it calls a script, it changes nothing that a script can see. If it tries
//! to call, throws, runs out of memory or takes long, it is abandoned with its fuel given back, and the interpreter
//! does it again.

use ferrite_js_bytecode::Opcode;

use super::dispatch::{execute_on, is_pure};
use super::helpers::without_collecting;
use super::{Flow, Machine};
use crate::{Call, Code, Frame, NativeFn, Result, Scope, Value, Vm};

/// The most fuel that is used without a look at the limits: before such work, and again during it.
const MOST_OVERDRAWN: i32 = 1_000_000;

/// Whether the opcode's paths are pure.
pub fn can_isolate(opcode: Opcode) -> bool {
    is_pure(opcode)
}

/// Whether so much has been done with the limits held off that they must be looked at first.
#[inline]
pub fn is_overdrawn(vm: &Vm) -> bool {
    vm.ticks.get() < -MOST_OVERDRAWN
}

#[inline(always)]
fn isolated(vm: &Vm, work: impl FnOnce(&mut Scope<'_>) -> Result<u64>) -> Option<u64> {
    if is_overdrawn(vm) {
        return None;
    }
    let ticks = vm.ticks.get();
    vm.running.isolated_until.set(Some(ticks.min(0) - MOST_OVERDRAWN));
    let work_before = vm.work_done();
    // SAFETY: nothing is collected while this scope is open.
    let result = without_collecting(&mut unsafe { Scope::open(vm) }, work);
    vm.running.isolated_until.set(None);
    if result.is_none() {
        vm.give_back(vm.work_done() - work_before);
    }
    result
}

/// Runs a pure instruction of `code`, and gives the next one's offset.
///
/// # Safety
/// Compiled code calls this, for a frame of that code in which it has stored the instruction's operands.
#[inline]
pub unsafe fn step_in_isolation(vm: &Vm, frame: Frame, code: Code<'_>, pc: u32) -> Option<u64> {
    isolated(vm, |cx| {
        cx.running.top.set(frame.offset() + code.frame_size(cx));
        // SAFETY: the compiled code keeps it alive.
        let code = unsafe { crate::Rootable::extend(code) };
        let next_pc = match execute_on::<true>(cx, Machine::of(cx.vm(), frame, code, pc))? {
            Flow::Next => cx.running.pc.get(),
            Flow::Jump(offset) => offset.from(pc),
            Flow::Call(_) | Flow::Return(_) => return Err(cx.rethrow()),
        };
        cx.running.stepped_to.set(next_pc);
        Ok(next_pc.into())
    })
}

/// Calls a pure native function, and gives the bits of its result.
///
/// # Safety
/// Compiled code calls this, for a frame that it has wholly written.
#[inline]
pub unsafe fn call_in_isolation(vm: &Vm, frame: Frame, target: NativeFn) -> Option<u64> {
    isolated(vm, |cx| {
        // SAFETY: the frame is complete, and nothing else is put on the stack.
        let call = unsafe { Call::of(cx, frame) };
        target(cx, call).map(Value::bits)
    })
}

/// How many calls the engine has begun from native code or from a slow path. It wraps around.
pub fn call_count(vm: &Vm) -> u32 {
    vm.running.call_count.get()
}
