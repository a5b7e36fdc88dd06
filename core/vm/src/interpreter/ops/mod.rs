//! The meaning of each opcode, by family.

mod arguments;
mod calls;
mod control;
mod coroutines;
mod elements;
mod iteration;
mod literals;
mod operators;
mod properties;
mod variables;

pub use iteration::cached_keys;

/// Implements `Execute` for an opcode. It takes a `fast` part, a `slow` part, or both; a fast part that
/// names a `may_call` flag also gets a fallback handler. `[pure]` after the name declares `IS_PURE`.
macro_rules! execute {
    ($op:ident $([$pure:ident])? $(, fast $(<$may_call:ident>)? |$fast_op:pat_param, $machine:pat_param| $fast:expr)?
        $(, slow |$slow_op:pat_param, $cx:pat_param, $at:pat_param| $slow:expr)? $(,)?) => {
        impl $crate::interpreter::Execute for ferrite_js_bytecode::opcodes::$op {
            const IS_PURE: bool = !stringify!($($pure)?).is_empty();
            $(
                const HAS_FALLBACK: bool = !stringify!($($may_call)?).is_empty();

                #[cfg_attr(not(debug_assertions), inline(always))]
                fn fast<'v, const CAN_CALL: bool>(self, $machine: $crate::interpreter::Machine<'v>) -> $crate::interpreter::Step<'v> {
                    $(let $may_call = CAN_CALL;)?
                    let $fast_op = self;
                    $fast
                }
            )?
            $(
                fn slow<'s>(self, $cx: &mut $crate::Scope<'s>, $at: $crate::interpreter::Site<'s>) -> $crate::Result<$crate::interpreter::Flow<'s>> {
                    let $slow_op = self;
                    $slow
                }
            )?
        }
    };
}
use execute;

/// Unwraps an option in a fast path, or gives up.
macro_rules! or_slow {
    ($option:expr) => {
        match $option {
            Some(value) => value,
            None => return $crate::interpreter::Step::Slow,
        }
    };
}
use or_slow;
