//! What a native emitter needs from its host.

use alloc::boxed::Box;
use core::ops::Range;
use core::ptr::NonNull;

/// The two views of a code space. They are equal on hosts that flip protection.
#[derive(Clone, Copy, Debug)]
pub struct Mapping {
    /// Where to write the first byte.
    pub write: NonNull<u8>,
    /// Where to run or read the first byte.
    pub execute: NonNull<u8>,
}

// SAFETY: these are plain addresses, in memory that an `ExecutableMemory`, which is `Send`, owns.
unsafe impl Send for Mapping {}

/// A bounded space for machine code. No address in it is ever both writable and executable.
///
/// # Safety
/// Both views of a [`Mapping`] must show the same [`capacity`](Self::capacity) bytes, aligned to at
/// least 16, which nothing else uses, and must stay where they are until this is dropped. A range
/// must be writable from `begin_write` to `end_write`. Whenever no write is open, everything that
/// has been written must be readable and executable, with the instruction cache up to date.
pub unsafe trait ExecutableMemory: Send {
    /// The size of the space in bytes. It never changes.
    fn capacity(&self) -> usize;

    /// Maps the space, or gives `None` if the system refuses. An emitter calls this when it first
    /// has code to write, and not again once it has succeeded.
    fn map(&mut self) -> Option<Mapping>;

    /// Another space of the same kind and size, for the code that a snapshot shares.
    fn another(&self) -> Option<Box<dyn ExecutableMemory>> {
        None
    }

    /// Opens a range of offsets for writing. No code runs, and no other range is opened, until
    /// [`end_write`](Self::end_write).
    fn begin_write(&mut self, range: Range<usize>);

    /// Closes the range that [`begin_write`](Self::begin_write) opened.
    fn end_write(&mut self, range: Range<usize>);
}
