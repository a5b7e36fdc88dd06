//! What registers are for. Compiled code is called with its Frame in `x0`, and returns there.
//!
//! It never touches `x18`, which some systems own, nor `x29`, which therefore always points to a frame record, as
//! Apple's systems require.

use ferrite_js_emit_native::selection::Convention;
use ferrite_js_mir::regalloc::{Register, RegisterFile, RegisterSet};

pub const fn x(number: u8) -> Register {
    Register(number)
}

pub const fn d(number: u8) -> Register {
    Register(32 + number)
}

/// Free for use within one step or one move.
pub const SCRATCH: Register = x(16);
/// The assembler's own, for an immediate or an offset that does not fit its instruction.
pub const TEMPORARY: Register = x(17);
/// The address of the table of gates.
pub const GATES: Register = x(25);
pub const FRAME: Register = x(26);
pub const CONTEXT: Register = x(27);
pub const HEAP: Register = x(28);
pub const FRAME_POINTER: Register = x(29);
pub const LINK: Register = x(30);
/// What this number means as a base, and beside the immediate of an addition.
pub const STACK_POINTER: Register = x(31);
/// What it means everywhere else.
pub const ZERO: Register = x(31);
/// Free like [`SCRATCH`].
pub const FLOAT_SCRATCH: Register = d(31);

/// From `first` to `last`, both included.
const fn span(first: Register, last: Register) -> u64 {
    (u64::MAX << first.0) & (u64::MAX >> (63 - last.0))
}

pub const ALLOCATABLE: RegisterFile = RegisterFile {
    integer: RegisterSet(span(x(0), x(15)) | span(x(19), x(24))),
    float: RegisterSet(span(d(0), d(30))),
};

/// What a function of Rust's leaves as it was.
pub const PRESERVED: RegisterSet = RegisterSet(span(x(19), x(28)) | span(d(8), d(15)));

const ALL: RegisterSet = RegisterSet(ALLOCATABLE.integer.0 | ALLOCATABLE.float.0);

pub const CALLS: Convention = Convention {
    result: x(0),
    helper_arguments: [x(2), x(3), x(4), x(5)],
    clobbered_by_helper: RegisterSet(ALL.0 & !PRESERVED.0),
    clobbered_by_code: ALL,
};

pub fn is_float(register: Register) -> bool {
    register.0 >= d(0).0
}
