//! An arena in address space that is reserved at once and committed on demand.
//!
//! An engine's heap grows from the start, and its stacks and tables are near the end. So two stretches
//! are committed, one from each end, which keeps a small arena to three of the system's mappings.

use std::cell::Cell;
use std::io;
use std::mem::ManuallyDrop;
use std::ops::Range;
use std::ptr::NonNull;
use std::sync::{Mutex, MutexGuard, PoisonError};

use ferrite_js_core::Memory;
use region::{Allocation, Protection};

use crate::per_process::PerProcess;

/// Committing is a system call, so it is done in steps of this size, a multiple of any page size.
const CHUNK_SIZE: usize = 1 << 20;

/// Mappings that engines have finished with. They keep their contents, which no engine reads before it
/// has written them.
static POOL: PerProcess<Mutex<Vec<Mapping>>> = PerProcess::new();
const MAX_POOLED: usize = 16;
/// A mapping whose heap grew past this goes back to the system.
const MAX_POOLED_HEAP: usize = 8 * CHUNK_SIZE;

/// A heap that outgrows the pool asks for pages of this size: marking it is mostly waiting for the TLB.
const HUGE_PAGE_SIZE: usize = 2 << 20;

struct Mapping {
    pages: Allocation,
    /// All is committed below the first offset, and from the second on.
    gap: Cell<(usize, usize)>,
}

// SAFETY: a mapping belongs to the process, not to the thread that made it.
unsafe impl Send for Mapping {}

fn pool() -> MutexGuard<'static, Vec<Mapping>> {
    POOL.get().lock().unwrap_or_else(PoisonError::into_inner)
}

/// Memory for an engine that costs only as much as the engine uses. Up to 16 that were little used are
/// kept for the next engines of the same size.
pub struct ReservedMemory {
    mapping: ManuallyDrop<Mapping>,
    size: usize,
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
        let len = size.next_multiple_of(CHUNK_SIZE);
        let mapping = Mapping::rent(len).map_or_else(|| Mapping::reserve(len), Ok)?;
        Ok(Self { mapping: ManuallyDrop::new(mapping), size })
    }
}

impl Mapping {
    fn rent(len: usize) -> Option<Self> {
        let mut pool = pool();
        let index = pool.iter().rposition(|mapping| mapping.pages.len() == len)?;
        Some(pool.remove(index))
    }

    fn reserve(len: usize) -> io::Result<Self> {
        // Windows does not commit pages by protecting them, but backs committed ones only when they are touched.
        let protection = if cfg!(windows) { Protection::READ_WRITE } else { Protection::NONE };
        let pages = region::alloc(len, protection).map_err(io::Error::other)?;
        Ok(Self { pages, gap: Cell::new((0, len)) })
    }

    fn advise_huge_pages(start: *const u8, len: usize, are_wanted: bool) {
        #[cfg(target_os = "linux")]
        // SAFETY: the advice changes no contents.
        unsafe {
            let advice = if are_wanted { libc::MADV_HUGEPAGE } else { libc::MADV_NOHUGEPAGE };
            libc::madvise(start.cast_mut().cast(), len, advice)
        };
        #[cfg(not(target_os = "linux"))]
        let _ = (start, len, are_wanted);
    }
}

impl Drop for ReservedMemory {
    fn drop(&mut self) {
        // SAFETY: it is not used again.
        let mapping = unsafe { ManuallyDrop::take(&mut self.mapping) };
        if mapping.gap.get().0 <= MAX_POOLED_HEAP {
            let mut pool = pool();
            let oldest = (pool.len() == MAX_POOLED).then(|| pool.remove(0));
            pool.push(mapping);
            // Unmapping is slow, so the lock goes first.
            drop((pool, oldest));
        }
    }
}

// SAFETY: the pages are ours alone and stay mapped until the drop, and `commit` makes them usable.
unsafe impl Memory for ReservedMemory {
    fn base(&self) -> NonNull<u8> {
        NonNull::new(self.mapping.pages.as_ptr::<u8>().cast_mut()).expect("a mapping is not at address zero")
    }

    fn size(&self) -> usize {
        self.size
    }

    fn commit(&self, range: Range<usize>) -> bool {
        let (low, high) = self.mapping.gap.get();
        if range.end <= low || range.start >= high || low == high {
            return range.end <= self.size;
        }
        let is_heap = range.start <= low;
        let is_large_heap = is_heap && low >= MAX_POOLED_HEAP;
        let (added, gap) = if is_large_heap {
            let base = self.base().addr().get();
            let end = ((base + range.end).next_multiple_of(HUGE_PAGE_SIZE) - base).min(high);
            (low..end, (end, high))
        } else if is_heap {
            let end = range.end.next_multiple_of(CHUNK_SIZE).min(high);
            (low..end, (end, high))
        } else {
            let start = (range.start / CHUNK_SIZE * CHUNK_SIZE).max(low);
            (start..high, (low, start))
        };
        let start = self.mapping.pages.as_ptr::<u8>().wrapping_add(added.start);
        // SAFETY: the chunks are inside our mapping, and only gain access.
        if unsafe { region::protect(start, added.len(), Protection::READ_WRITE) }.is_err() {
            return false;
        }
        // Near the end, a few bytes are used here and there, and each would cost a huge page.
        if is_large_heap || !is_heap {
            Mapping::advise_huge_pages(start, added.len(), is_large_heap);
        }
        self.mapping.gap.set(gap);
        range.end <= self.size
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
                    self.mapping.pages.as_ptr::<u8>().add(start).cast_mut().cast(),
                    end - start,
                    libc::MADV_DONTNEED,
                )
            };
        }
    }
}
