//! Growing the part of the JavaScript stack that is in use.

use crate::{Frame, Result, Scope, Vm};

impl Vm {
    /// How many bytes of the stack are usable.
    pub fn usable_stack_size(&self) -> u32 {
        self.stack_limit.get() - self.stack.start
    }
}

impl Scope<'_> {
    /// Makes the stack usable, and scanned, up to `size` bytes past `frame`.
    #[inline]
    pub(super) fn reserve_stack(&mut self, frame: Frame, size: u32) -> Result<()> {
        let end = frame.offset().saturating_add(size);
        if end > self.stack_limit.get() {
            self.grow_stack(end)?;
        }
        self.running.top.set(self.running.top.get().max(end));
        Ok(())
    }

    fn grown_stack_limit(&self, end: u32) -> u32 {
        (end + (end - self.stack.start) / 2 + 512).min(self.stack.end) & !7
    }

    /// The stack shares the memory limit with the heap.
    pub(super) fn can_grow_stack(&self, end: u32) -> bool {
        let blocks = self.cells.blocks();
        end <= self.stack.end
            && blocks.pay_for_fixed(self.grown_stack_limit(end) - blocks.fixed_region().start)
    }

    /// Makes about `size` bytes of the stack usable ahead of need, if memory allows.
    pub fn prepare_stack(&mut self, size: u32) {
        // Growing adds half as much again.
        let end = self.stack.start.saturating_add(size / 3 * 2);
        if end > self.stack_limit.get() && self.can_grow_stack(end) {
            _ = self.grow_stack(end);
        }
    }

    #[cold]
    fn grow_stack(&mut self, end: u32) -> Result<()> {
        if !self.can_grow_stack(end) {
            return Err(self.stack_overflow());
        }
        let (old, new) = (self.stack_limit.get(), self.grown_stack_limit(end));
        // SAFETY: this part of the stack is committed, and has never been used.
        unsafe { self.pointer(old).write_bytes(0, (new - old) as usize) };
        self.stack_limit.set(new);
        Ok(())
    }
}
