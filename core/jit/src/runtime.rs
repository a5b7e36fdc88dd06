//! The functions that compiled code calls. One that can fail returns `EXITED` when it has.

use ferrite_js_mir::{EXITED, helper};
use ferrite_js_vm::helpers::{self, Stepped};
use ferrite_js_vm::{Code, Frame, Handle, NativeFn, RawCell, Vm};

/// The exit after a slow path threw or paused.
pub const TOKEN_PENDING: u32 = 0;
/// The exit from a prologue that cannot go on; the frame is as its caller wrote it.
pub const TOKEN_CALL: u32 = 1;
pub const FIRST_TOKEN: u32 = 2;

/// The engine, and the frame that is `distance` bytes above the one that compiled code passes.
///
/// # Safety
/// They are the pinned context and frame of running code, which has reserved that much stack.
#[inline(always)]
unsafe fn pinned<'v>(context: *mut u8, frame: *mut u8, distance: u64) -> (&'v Vm, Frame) {
    // SAFETY: the context is the engine, and the frame is on its stack.
    unsafe {
        let vm = &*context.cast::<Vm>();
        (vm, Frame::at((frame.addr() - vm.cells().blocks().base().addr().get()) as u32 + distance as u32))
    }
}

/// # Safety
/// It is the address of a native function, which has been exposed.
#[inline(always)]
unsafe fn native_at(address: u64) -> NativeFn {
    // SAFETY: the caller's promise.
    unsafe { core::mem::transmute(core::ptr::with_exposed_provenance::<()>(address as usize)) }
}

helper! {
    /// Gives the next code offset, or the bits that the frame returns.
    pub fn step(context, frame, distance, pc) {
        // SAFETY: compiled code stores its live registers before it calls this.
        let stepped = unsafe {
            let (vm, frame) = pinned(context, frame, distance);
            helpers::step(vm, frame, pc as u32)
        };
        match stepped {
            Stepped::To(next) => next.into(),
            Stepped::Returned(bits) => bits,
            Stepped::Pending => EXITED,
        }
    }

    pub fn call(context, frame, distance) {
        // SAFETY: compiled code has written the callee's frame, and stored its live registers.
        unsafe {
            let (vm, callee) = pinned(context, frame, distance);
            helpers::call(vm, callee).unwrap_or(EXITED)
        }
    }

    pub fn call_native(context, frame, distance, target) {
        // SAFETY: as for `call`, and a guard has shown the callee to be such a function.
        unsafe {
            let (vm, callee) = pinned(context, frame, distance);
            helpers::call_plain_native(vm, callee, native_at(target)).unwrap_or(EXITED)
        }
    }

    pub fn step_in_isolation(context, frame, distance, pc, code) {
        // SAFETY: compiled code stores the instruction's operands before it calls this, and keeps its code alive.
        unsafe {
            let (vm, frame) = pinned(context, frame, distance);
            helpers::step_in_isolation(vm, frame, Code::from_offset(code as u32), pc as u32).unwrap_or(EXITED)
        }
    }

    pub fn call_in_isolation(context, frame, distance, target) {
        // SAFETY: compiled code has written the callee's frame, and a guard has shown the callee to be pure.
        unsafe {
            let (vm, callee) = pinned(context, frame, distance);
            helpers::call_in_isolation(vm, callee, native_at(target)).unwrap_or(EXITED)
        }
    }

    /// After a call has returned `EXITED`. If this does too, the engine has the exit to pass on.
    pub fn finish_call(context, frame, distance) {
        // SAFETY: as for `call`.
        let (vm, callee) = unsafe { pinned(context, frame, distance) };
        if helpers::is_native_stack_short(vm) {
            return EXITED;
        }
        // SAFETY: as for `call`.
        let result = unsafe { helpers::finish_exited_call(vm, callee) };
        vm.set_exit_token(TOKEN_PENDING);
        result.unwrap_or(EXITED)
    }

    /// Gives zero if the run must pause or end.
    pub fn poll(context, frame, size, _token) {
        #[cfg(feature = "debug")]
        {
            // SAFETY: they are those of running code.
            let (vm, frame) = unsafe { pinned(context, frame, 0) };
            if let Some(jit) = vm.jit().filter(|_| vm.is_sample_due()) {
                // SAFETY: the code has made the stores of that exit.
                unsafe { jit.take_sample(vm, frame, _token as u32) };
            }
        }
        // SAFETY: compiled code has stored what it needs within `size` bytes of its frame.
        unsafe {
            let (vm, top) = pinned(context, frame, size);
            helpers::poll(vm, top).into()
        }
    }

    /// Gives zero if there is no room.
    pub fn allocate(context, _, size) {
        // SAFETY: the context is the engine, and compiled code fills the cell before it polls or calls.
        unsafe { helpers::allocate(&*context.cast::<Vm>(), size as u32).unwrap_or(0).into() }
    }

    pub fn remember(context, _, owner, slot) {
        // SAFETY: the context is the engine, and compiled code has just stored into this cell.
        unsafe { (*context.cast::<Vm>()).remember_slot(RawCell::from_offset(owner as u32), slot as u32) };
        0
    }
}
