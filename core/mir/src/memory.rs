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

impl Mapping {
    /// Makes the processor fetch what has just been written to a range of offsets. It is for
    /// [`end_write`](ExecutableMemory::end_write), and does nothing on x86, which needs no telling.
    ///
    /// # Safety
    /// The range is mapped, and readable in both views.
    pub unsafe fn update_instruction_cache(self, range: Range<usize>) {
        #[cfg(target_arch = "aarch64")]
        // SAFETY: as the caller promises.
        unsafe {
            aarch64::update_instruction_cache(
                self.write.add(range.start),
                self.execute.add(range.start),
                range.len(),
            );
        }
        _ = range;
    }
}

#[cfg(all(target_arch = "aarch64", target_vendor = "apple"))]
mod aarch64 {
    use core::ptr::NonNull;

    unsafe extern "C" {
        fn sys_icache_invalidate(start: *mut core::ffi::c_void, length: usize);
    }

    /// Apple's systems do not let a program ask for the size of a cache's lines.
    pub unsafe fn update_instruction_cache(_write: NonNull<u8>, execute: NonNull<u8>, length: usize) {
        // SAFETY: the range is mapped.
        unsafe { sys_icache_invalidate(execute.as_ptr().cast(), length) };
    }
}

#[cfg(all(target_arch = "aarch64", not(target_vendor = "apple")))]
mod aarch64 {
    use core::arch::asm;
    use core::ptr::NonNull;

    /// Bits of the cache type register, which say that a step is not needed.
    const DATA_IS_COHERENT: usize = 1 << 28;
    const INSTRUCTIONS_ARE_COHERENT: usize = 1 << 29;

    /// Cleans the data cache to the point of unification, and then invalidates the instruction cache.
    pub unsafe fn update_instruction_cache(write: NonNull<u8>, execute: NonNull<u8>, length: usize) {
        let lines = |start: NonNull<u8>, words_log2: usize| {
            let (start, line) = (start.addr().get(), 4 << (words_log2 & 15));
            (start & !(line - 1)..start + length).step_by(line)
        };
        // SAFETY: these change no memory, and each line lies in a page that has part of the range.
        unsafe {
            let cache_type: usize;
            asm!("mrs {}, ctr_el0", out(reg) cache_type, options(nomem, nostack, preserves_flags));
            if cache_type & DATA_IS_COHERENT == 0 {
                for line in lines(write, cache_type >> 16) {
                    asm!("dc cvau, {}", in(reg) line, options(nostack, preserves_flags));
                }
            }
            asm!("dsb ish", options(nostack, preserves_flags));
            if cache_type & INSTRUCTIONS_ARE_COHERENT == 0 {
                for line in lines(execute, cache_type) {
                    asm!("ic ivau, {}", in(reg) line, options(nostack, preserves_flags));
                }
                asm!("dsb ish", options(nostack, preserves_flags));
            }
            asm!("isb", options(nostack, preserves_flags));
        }
    }
}

/// A bounded space for machine code. No address in it is ever both writable and executable.
///
/// # Safety
/// Both views of a [`Mapping`] must show the same [`capacity`](Self::capacity) bytes, aligned to at
/// least 16, which nothing else uses, and must stay where they are until this is dropped. A range
/// must be writable from `begin_write` to `end_write`. Whenever no write is open, everything that
/// has been written must be readable and executable, with the instruction cache
/// [up to date](Mapping::update_instruction_cache).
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
