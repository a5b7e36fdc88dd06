//! An arena in address space that is reserved at once and committed on demand.

use std::cell::Cell;
use std::io;
use std::ops::Range;
use std::ptr::NonNull;

use ferrite_js_core::Memory;
use region::{Allocation, Protection};

/// Committing is a system call, so it is done in steps of this size, a multiple of any page size.
const CHUNK_SIZE: usize = 1 << 20;

/// Memory for an engine that costs only as much as the engine uses.
pub struct ReservedMemory {
    pages: Allocation,
    size: usize,
    committed_chunks: Vec<Cell<bool>>,
}

impl ReservedMemory {
    /// A size that leaves a script limited by the machine in most cases: 3 GiB, or 512 MiB on 32-bit CPUs.
    pub const DEFAULT_SIZE: usize = if usize::BITS < 64 { 512 << 20 } else { 3 << 30 };

    /// The most that an engine can use: 3.75 GiB.
    pub const MAX_SIZE: usize = 0xF000_0000;

    /// Reserves `size` bytes, which is then the engine's memory limit.
    ///
    /// # Errors
    /// If `size` is zero or above [`MAX_SIZE`](Self::MAX_SIZE), or the system refuses.
    pub fn new(size: usize) -> io::Result<Self> {
        if !(1..=Self::MAX_SIZE).contains(&size) {
            return Err(io::Error::new(
                io::ErrorKind::InvalidInput,
                "the size must be from 1 byte to 3.75 GiB",
            ));
        }
        let chunk_count = size.div_ceil(CHUNK_SIZE);
        // Windows does not commit pages by protecting them, but backs committed ones only when they are touched.
        let protection = if cfg!(windows) { Protection::READ_WRITE } else { Protection::NONE };
        let pages = region::alloc(chunk_count * CHUNK_SIZE, protection).map_err(io::Error::other)?;
        Ok(Self { pages, size, committed_chunks: vec![Cell::new(false); chunk_count] })
    }
}

// SAFETY: a mapping belongs to the process, not to the thread that made it.
unsafe impl Send for ReservedMemory {}

// SAFETY: the pages are ours alone and stay mapped until the drop, and `commit` makes them usable.
unsafe impl Memory for ReservedMemory {
    fn base(&self) -> NonNull<u8> {
        NonNull::new(self.pages.as_ptr::<u8>().cast_mut()).expect("a mapping is not at address zero")
    }

    fn size(&self) -> usize {
        self.size
    }

    fn commit(&self, range: Range<usize>) -> bool {
        let span = range.start / CHUNK_SIZE..range.end.div_ceil(CHUNK_SIZE);
        let Some(chunks) = self.committed_chunks.get(span.clone()) else { return false };
        if chunks.iter().all(Cell::get) {
            return true;
        }
        let start = self.pages.as_ptr::<u8>().wrapping_add(span.start * CHUNK_SIZE);
        // SAFETY: the chunks are inside our mapping, and only gain access.
        let is_done =
            unsafe { region::protect(start, span.len() * CHUNK_SIZE, Protection::READ_WRITE) }.is_ok();
        if is_done {
            chunks.iter().for_each(|chunk| chunk.set(true));
        }
        is_done
    }

    #[cfg(target_os = "linux")]
    fn discard(&self, range: Range<usize>) {
        let page = region::page::size();
        let (start, end) = (range.start.next_multiple_of(page), range.end.min(self.size) / page * page);
        if start < end {
            // SAFETY: these are whole pages of our mapping, and the engine has given up what they hold.
            // If the call fails they only stay resident.
            unsafe {
                libc::madvise(
                    self.pages.as_ptr::<u8>().add(start).cast_mut().cast(),
                    end - start,
                    libc::MADV_DONTNEED,
                )
            };
        }
    }
}
