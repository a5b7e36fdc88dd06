//! How much of the native stack an engine may use. The budget starts afresh at each outermost entry,
//! since each may come from another thread or another depth.

use crate::Vm;

/// Native stack that is kept back for the work between two depth checks, and for throwing.
const RESERVE: usize = match size_of::<usize>() {
    _ if cfg!(debug_assertions) => 20 << 10,
    4 => 2 << 10,
    _ => 3 << 10,
};
/// The parser goes this much further between two checks than that covers, to read a number.
const PARSER_RESERVE: usize = if size_of::<usize>() == 4 { 512 } else { 0 };
/// The budget on a stack whose end is unknown, if the host has named none.
const ASSUMED_BUDGET: usize = 512 << 10;
/// The most that is taken unasked. A stack that has no limit would otherwise be no bound on memory.
const MAX_DEFAULT_BUDGET: usize = 16 << 20;
/// This part of a known stack, up to a bound, is left for host functions and signal handlers. In a debug build
/// they also have most of the larger reserve.
const HOST_SHARE_DIVISOR: usize = if cfg!(debug_assertions) { 8 } else { 4 };
const MAX_HOST_SHARE: usize = 256 << 10;

/// What an engine knows of the stacks that it runs on.
#[derive(Clone, Copy, Debug)]
pub struct NativeStack {
    /// The most that the host allows.
    pub limit: Option<usize>,
    /// How many bytes of stack lie below an address, if that can be found out.
    pub room_below: fn(usize) -> Option<usize>,
}

impl NativeStack {
    /// Without the host's limit, if the end of the current stack is known.
    #[must_use]
    pub fn as_large_as_is_safe(self) -> Self {
        let is_known = (self.room_below)(native_stack_pointer()).is_some();
        Self { limit: self.limit.filter(|_| !is_known), ..self }
    }

    /// How many bytes may be used below `address`.
    #[inline]
    fn budget_below(self, address: usize) -> usize {
        match (self.room_below)(address) {
            Some(room) => (room - (room / HOST_SHARE_DIVISOR).min(MAX_HOST_SHARE))
                .min(self.limit.unwrap_or(MAX_DEFAULT_BUDGET)),
            None => self.limit.unwrap_or(ASSUMED_BUDGET),
        }
    }
}

/// An address near the top of the native stack.
#[inline(always)]
pub(crate) fn native_stack_pointer() -> usize {
    let marker = core::mem::MaybeUninit::<u8>::uninit();
    marker.as_ptr().addr()
}

impl Vm {
    /// Starts the budget from the caller's frame.
    #[inline(always)]
    pub(crate) fn start_native_stack_budget(&self) {
        let here = native_stack_pointer();
        let reserve = RESERVE + if self.config.compiles_source { PARSER_RESERVE } else { 0 };
        let usable = self.config.native_stack.budget_below(here).saturating_sub(reserve);
        self.native_stack_limit.set(here.saturating_sub(usable) as u64);
    }

    /// Whether `bytes` of the budget are left, for work that takes more than is kept back between two checks.
    pub fn has_native_stack(&self, bytes: usize) -> bool {
        native_stack_pointer().saturating_sub(bytes) as u64 >= self.native_stack_limit.get()
    }

    #[inline(always)]
    pub(crate) fn is_native_stack_short(&self) -> bool {
        (native_stack_pointer() as u64) < self.native_stack_limit.get()
    }
}
