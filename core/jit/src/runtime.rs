//! The functions that compiled code calls. One that can fail returns `EXITED` when it has.

use ferrite_js_mir::{EXITED, Helper, helper};
use ferrite_js_vm::helpers::{self, Stepped};
use ferrite_js_vm::operators::Operator;
use ferrite_js_vm::{Frame, Handle, NativeFunction, RawCell, Value, Vm};

/// The engine and the frame that compiled code passes.
///
/// # Safety
/// They are the pinned context and frame of running code.
#[inline(always)]
unsafe fn pinned<'v>(context: *mut u8, frame: *mut u8, distance: u64) -> (&'v Vm, Frame) {
    // SAFETY: the context is the engine, and the frame and its call windows are on its stack.
    unsafe {
        let vm = &*context.cast::<Vm>();
        (vm, Frame::at((frame.addr() - vm.cells().blocks().base().addr().get()) as u32 + distance as u32))
    }
}

helper! {
    /// Gives the next code offset, or the bits that the frame returns.
    pub fn step(context, frame, pc) {
        // SAFETY: compiled code stores its live registers before it calls this.
        let stepped = unsafe {
            let (vm, frame) = pinned(context, frame, 0);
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
            let ((vm, caller), (_, callee)) = (pinned(context, frame, 0), pinned(context, frame, distance));
            helpers::call(vm, caller, callee).unwrap_or(EXITED)
        }
    }

    pub fn call_native(context, frame, distance) {
        // SAFETY: as for `call`, and a guard has shown the callee to be such a function.
        unsafe {
            let (vm, callee) = pinned(context, frame, distance);
            helpers::call_plain_native(vm, callee, NativeFunction::from_offset(callee.callee(vm).payload())).unwrap_or(EXITED)
        }
    }

    pub fn poll(context, frame, pc) {
        // SAFETY: compiled code passes its own bases.
        let (vm, frame) = unsafe { pinned(context, frame, 0) };
        if helpers::poll(vm, frame, pc as u32) { 0 } else { EXITED }
    }

    pub fn allocate(context, frame, size, pc) {
        // SAFETY: compiled code stores its live registers first, and fills the cell at once.
        unsafe {
            let (vm, frame) = pinned(context, frame, 0);
            helpers::allocate(vm, frame, pc as u32, size as u32).map_or(EXITED, u64::from)
        }
    }

    pub fn remember(context, _, owner, slot) {
        // SAFETY: the context is the engine, and compiled code has just stored into this cell.
        unsafe { (*context.cast::<Vm>()).remember_slot(RawCell::from_offset(owner as u32), slot as u32) };
        0
    }

    fn remainder(_, _, left, right) {
        Operator::Rem.on_numbers(f64::from_bits(left), f64::from_bits(right)).bits()
    }

    fn power(_, _, left, right) {
        Operator::Pow.on_numbers(f64::from_bits(left), f64::from_bits(right)).bits()
    }

    fn floor(_, _, number) {
        Value::number(libm::floor(f64::from_bits(number))).bits()
    }

    fn ceil(_, _, number) {
        Value::number(libm::ceil(f64::from_bits(number))).bits()
    }
}

/// Arithmetic that has no machine instruction.
#[derive(Clone, Copy, Debug)]
pub enum Pure {
    Remainder,
    Power,
    Floor,
    Ceil,
}

impl Pure {
    pub fn helper(self) -> Helper {
        match self {
            Self::Remainder => remainder,
            Self::Power => power,
            Self::Floor => floor,
            Self::Ceil => ceil,
        }
    }
}
