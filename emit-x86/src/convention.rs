//! What registers are for. Compiled code is called with its Frame in `rdi`, and returns in `rax`.

use ferrite_js_emit_native::selection::Convention;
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

const ALL: RegisterSet = RegisterSet(ALLOCATABLE.integer.0 | ALLOCATABLE.float.0);

pub const CALLS: Convention = Convention {
    result: RAX,
    helper_arguments: [RDX, RCX, R8, R9],
    clobbered_by_helper: RegisterSet(ALL.0 & !RegisterSet::of(&[RBX, R12, R13]).0),
    clobbered_by_code: ALL,
};

pub fn is_float(register: Register) -> bool {
    register.0 >= XMM0.0
}
