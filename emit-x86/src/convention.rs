//! What registers are for, and the native frame.
//!
//! ```text
//! | return address | caller's Frame | spill slots ... | <- rsp, a multiple of 16
//! ```
//!
//! Compiled code is called with its Frame in `rdi`, and returns in `rax`. It preserves only the three
//! pinned bases, and never touches memory below `rsp`.

use ferrite_js_mir::regalloc::{Register, RegisterFile, RegisterSet};

pub const RAX: Register = Register(0);
pub const RCX: Register = Register(1);
pub const RDX: Register = Register(2);
pub const RBX: Register = Register(3);
pub const RSP: Register = Register(4);
pub const RBP: Register = Register(5);
pub const FRAME: Register = RBP;
pub const RSI: Register = Register(6);
pub const RDI: Register = Register(7);
pub const R8: Register = Register(8);
pub const R9: Register = Register(9);
pub const R10: Register = Register(10);
/// Free for use within one step or one move.
pub const SCRATCH: Register = Register(11);
pub const R12: Register = Register(12);
pub const R13: Register = Register(13);
pub const CONTEXT: Register = Register(14);
pub const HEAP: Register = Register(15);
pub const XMM0: Register = Register(16);
/// `xmm15`, free like [`SCRATCH`].
pub const FLOAT_SCRATCH: Register = Register(31);

pub const ALLOCATABLE: RegisterFile = RegisterFile {
    integer: RegisterSet::of(&[RAX, RCX, RDX, RBX, RSI, RDI, R8, R9, R10, R12, R13]),
    float: RegisterSet(0x7FFF << XMM0.0),
};

pub const CLOBBERED_BY_CODE: RegisterSet = RegisterSet(ALLOCATABLE.integer.0 | ALLOCATABLE.float.0);
pub const CLOBBERED_BY_HELPER: RegisterSet =
    RegisterSet(CLOBBERED_BY_CODE.0 & !RegisterSet::of(&[RBX, R12, R13]).0);

/// A helper's parameters after the context and the frame.
pub const HELPER_ARGUMENTS: [Register; 4] = [RDX, RCX, R8, R9];

pub const SLOT_BYTES: u32 = 8;

/// The return address and the caller's Frame.
pub const FRAME_HEADER_BYTES: u32 = 16;

/// The native stack that each call of the lazy tier's code takes. It has room for ten spill slots.
pub const LAZY_FRAME_BYTES: u32 = FRAME_HEADER_BYTES + LAZY_SPILL_BYTES;
pub const LAZY_SPILL_BYTES: u32 = 10 * SLOT_BYTES;

/// The largest native frame. With the registers saved around a cold call it stays within a page,
/// so it cannot step over a guard page.
pub const MAX_FRAME_BYTES: u32 = 3840;

pub fn is_float(register: Register) -> bool {
    register.0 >= XMM0.0
}
