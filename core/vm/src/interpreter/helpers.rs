//! What compiled code calls when it has no inline code for something. These are the interpreter's own
//! paths, so every tier shares one definition of each instruction.

use ferrite_js_arena::SizeClass;

use super::call::{call_native, cover};
use super::dispatch::execute_at;
use super::from_native::Place;
use super::run::{follow, run};
use super::{Action, Flow};
use crate::code::cache::{Load, Use};
use crate::engine::limits::Poll;
use crate::{Frame, Handoff, NativeFn, Object, Result, Root, Scope, Value, Vm};

pub use super::dispatch::back_edge_cost;
pub use super::isolation::{call_count, call_in_isolation, can_isolate, is_overdrawn, step_in_isolation};
pub use super::ops::cached_keys;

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
    vm.running.pending_action.set(action);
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
        vm.running.stepped_to.set(next_pc);
        Stepped::To(next_pc)
    };
    match execute_at::<true>(cx, frame, pc) {
        Ok(Flow::Next) => went_to(cx.running.pc.get()),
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
pub unsafe fn call(vm: &Vm, callee: Frame) -> Option<u64> {
    // SAFETY: as for `step`.
    let cx = &mut unsafe { Scope::open(vm) };
    cx.running.frame.set(callee.caller(cx).map_or(0, Frame::offset));
    cx.running.pc.set(callee.return_pc(cx));
    finish_call(cx, callee)
}

/// As `call`, for a native function that the engine does not redirect.
///
/// # Safety
/// As for `call`.
#[inline]
pub unsafe fn call_plain_native(vm: &Vm, callee: Frame, target: NativeFn) -> Option<u64> {
    // SAFETY: as for `step`.
    let cx = &mut unsafe { Scope::open(vm) };
    // A native that polls the limits would keep compiled code from ever doing so.
    cover(cx, callee);
    cx.collect_if_waiting();
    call_native(cx, callee, target).ok().or_else(|| pending(cx, Action::Throw))
}

fn finish_call(cx: &mut Scope<'_>, callee: Frame) -> Option<u64> {
    // Short of native stack, the interpreter makes the call once the compiled frames are gone.
    if cx.is_native_stack_short() {
        return pending(cx, Action::Call(callee));
    }
    let place = Place::of(cx);
    run_callee(cx, callee, Action::Call(callee), |vm| place.restore(vm))
}

fn run_callee(cx: &mut Scope<'_>, callee: Frame, action: Action, restore: impl FnOnce(&Vm)) -> Option<u64> {
    match run(cx, callee, action) {
        Ok(Some(bits)) => Some(bits),
        Ok(None) => pending(cx, Action::Pause),
        Err(_) => {
            restore(cx);
            pending(cx, Action::Throw)
        }
    }
}

/// After `callee` has left compiled code: runs it to its end, so that its caller need not leave too.
/// `None` is as `Stepped::Pending`.
///
/// # Safety
/// As for `call`, and the call has just returned `EXITED`.
pub unsafe fn finish_exited_call(vm: &Vm, callee: Frame) -> Option<u64> {
    // SAFETY: as for `step`.
    let cx = &mut unsafe { Scope::open(vm) };
    let (caller, pc) = (callee.caller(cx).expect("compiled code made the call"), callee.return_pc(cx));
    let handoff = vm.jit().expect("compiled code has its JIT").follow_exit(cx);
    let action = follow(cx, handoff).expect("code that has run was not declined");
    run_callee(cx, callee, action, |vm| vm.move_to(caller, pc))
}

/// Looks at the limits, and lets a collection that was held off run. False means that the run must
/// pause or end, or that a debugger wants it: leave with [`stop_at`] and `Handoff::Pending`.
///
/// # Safety
/// Every reference that compiled code still needs is on the stack below `top`, or reachable from there.
pub unsafe fn poll(vm: &Vm, top: Frame) -> bool {
    vm.running.top.set(top.offset());
    // SAFETY: the caller's promise.
    unsafe { Scope::open(vm) }.collect_if_waiting();
    match vm.poll_limits(vm.running.can_pause.get()) {
        #[cfg(feature = "debug")]
        Ok(Poll::Continue) if vm.debugging.is_due() => vm.running.pending_action.set(Action::BackEdge),
        Ok(Poll::Continue) => return true,
        Ok(Poll::Pause) => vm.running.pending_action.set(Action::Pause),
        Err(_) => vm.running.pending_action.set(Action::Throw),
    }
    false
}

/// Runs `work`, which calls no script, with the collector and the limits held off and no frame running.
/// If it fails, `None` is all that is left of the error.
#[inline]
pub fn without_collecting<'s, T>(
    cx: &mut Scope<'s>,
    work: impl FnOnce(&mut Scope<'s>) -> Result<T>,
) -> Option<T> {
    let (was_held_off, frame) = (cx.collector.is_held_off.replace(true), cx.running.frame.replace(0));
    let termination = cx.termination.get();
    // SAFETY: nothing is collected before it is put back.
    let exception = unsafe { Value::from_bits(cx.root_value(Root::Exception).bits()) };
    let result = work(cx);
    cx.collector.is_held_off.set(was_held_off);
    cx.running.frame.set(frame);
    if result.is_err() {
        cx.termination.set(termination);
        cx.set_root_value(Root::Exception, exception);
    }
    result.ok()
}

/// As `without_collecting`, from compiled code that has stored nothing. It refuses once so much work has
/// been done this way that the limits must be looked at.
#[inline]
pub fn leaf<T>(vm: &Vm, work: impl FnOnce(&mut Scope<'_>) -> Result<T>) -> Option<T> {
    if is_overdrawn(vm) {
        return None;
    }
    // SAFETY: nothing is collected while this scope is open.
    without_collecting(&mut unsafe { Scope::open(vm) }, work)
}

/// A data property of `object` that the cache of all sites knows. `name` is an atom or a symbol.
#[inline]
pub fn load_cached<'h>(vm: &'h Vm, object: Object<'h>, name: Value<'_>) -> Option<Value<'h>> {
    match vm.shared_cache.find(vm, object.shape(vm), name.payload(), Use::Load)?.load(vm, object) {
        Load::Value(value) => Some(value),
        Load::Getter(_) | Load::Miss => None,
    }
}

/// Where the instruction that `step` last ran went.
pub fn pc_after_step(vm: &Vm) -> u32 {
    vm.running.stepped_to.get()
}

/// Allocates an uninitialised cell, if that needs no collection.
///
/// # Safety
/// The cell is filled, or unreachable, by the next collection.
pub unsafe fn allocate(vm: &Vm, size: u32) -> Option<u32> {
    let nearby = SizeClass::of(size).and_then(|class| vm.cells.allocate_nearby(class));
    nearby.or_else(|| leaf(vm, |cx| cx.allocate_slowly(size)))
}

/// How the JIT hands over after the engine has failed it.
pub fn leave_after(vm: &Vm, _: crate::Throw) -> Handoff {
    vm.running.pending_action.set(Action::Throw);
    Handoff::Pending
}

/// Whether there is enough native stack to run the compiler, which does not check for itself.
pub fn has_native_stack_to_compile(vm: &Vm) -> bool {
    const NEEDED: u64 = if cfg!(debug_assertions) { 96 << 10 } else { 16 << 10 };
    crate::engine::native_stack::native_stack_pointer() as u64
        > vm.native_stack_limit.get().saturating_add(NEEDED)
}

/// Makes `frame` the running one, before the instruction at `pc`, so that the JIT can allocate.
pub fn stop_at(vm: &Vm, frame: Frame, pc: u32) {
    vm.move_to(frame, pc);
}

/// Clears the stack from `frame` on, but for those of its first `count` slots that are live.
///
/// # Safety
/// Nothing reads any other slot before writing it.
pub unsafe fn clear_slots(vm: &Vm, frame: Frame, count: u32, is_live: impl Fn(u32) -> bool) {
    let used = vm.stack_limit.get().saturating_sub(frame.offset()) / 8;
    for slot in (0..used).filter(|&slot| slot >= count || !is_live(slot)) {
        // SAFETY: the slot is on the stack, and zero is a value.
        unsafe { vm.store(frame.offset() + 8 * slot, 0u64) };
    }
}

/// Makes the stack usable for `size` bytes from `frame`, if it can be, and has the collector scan that far.
pub fn reserve_stack(cx: &mut Scope<'_>, frame: Frame, size: u32) -> bool {
    let end = frame.offset().saturating_add(size);
    (end <= cx.stack_limit.get() || cx.can_grow_stack(end)) && cx.reserve_stack(frame, size).is_ok()
}

/// Sets up a frame as its caller wrote it, and gives the frame in which its code then starts.
pub fn begin_frame(cx: &mut Scope<'_>, frame: Frame) -> core::result::Result<Frame, Handoff> {
    match follow(cx, Handoff::Call(frame)) {
        Some(Action::Interpret) => Frame::running(cx).ok_or(Handoff::Declined),
        action => Err(action.and_then(|action| pending(cx, action)).unwrap_or(Handoff::Pending)),
    }
}

/// Whether there is too little native stack to run a callee from inside compiled code.
pub fn is_native_stack_short(vm: &Vm) -> bool {
    vm.is_native_stack_short()
}

/// The parts of the library that compiled code uses.
#[inline]
pub fn library(vm: &Vm) -> &'static dyn crate::library::Library {
    vm.library
}
