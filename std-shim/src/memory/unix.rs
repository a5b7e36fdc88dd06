//! Reserving, committing and discarding pages on Unix.
//!
//! An engine's heap grows from the start, and its stacks and tables are near the end. So two stretches are committed,
//! one from each end, which keeps a small arena to four of the system's mappings.

use std::cell::Cell;
use std::io;
use std::ops::Range;
use std::ptr::NonNull;

use region::{Allocation, Protection};

/// Committing is a system call, so it is done in steps of this size, a multiple of any page size.
const CHUNK_SIZE: usize = 1 << 20;
/// Marking a large heap is mostly waiting for the TLB, so beyond the first size it asks for pages of the second.
const SMALL_HEAP: usize = 8 << 20;
const HUGE_PAGE_SIZE: usize = 2 << 20;
/// From this size on, so do its tables.
const LARGE_HEAP: usize = 64 << 20;

/// The size of the process's address space, unless it has been given a limit.
pub fn address_space() -> Option<u64> {
    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: it writes only `limit`.
    let is_unlimited = unsafe { libc::getrlimit(libc::RLIMIT_AS, &raw mut limit) } == 0
        && limit.rlim_cur == libc::RLIM_INFINITY;
    // Linux puts stacks near the top; other systems put them low, and have 47 bits wherever they have 64.
    let top = if cfg!(target_os = "linux") {
        ((&raw const limit).addr() as u64).next_power_of_two()
    } else {
        1 << 47
    };
    is_unlimited.then_some(top)
}

pub struct Reservation {
    pages: Allocation,
    before: usize,
    usable: usize,
    /// All is committed below the first offset, and from the second to the end of what is usable.
    gap: Cell<(usize, usize)>,
    /// Up to here, the heap may have been advised to take huge pages.
    huge_end: Cell<usize>,
}

impl Reservation {
    /// Reserves `before` bytes below the base and `after` from it on, of which `usable` can be committed.
    pub fn new(before: usize, usable: usize, after: usize) -> io::Result<Self> {
        let pages = region::alloc(before + after.next_multiple_of(CHUNK_SIZE), Protection::NONE)
            .map_err(io::Error::other)?;
        Ok(Self {
            pages,
            before,
            usable: usable.next_multiple_of(CHUNK_SIZE),
            gap: Cell::new((0, usable.next_multiple_of(CHUNK_SIZE))),
            huge_end: Cell::new(0),
        })
    }

    pub fn base(&self) -> NonNull<u8> {
        NonNull::new(self.at(0)).expect("a mapping is not at address zero")
    }

    fn at(&self, offset: usize) -> *mut u8 {
        self.pages.as_ptr::<u8>().wrapping_add(self.before + offset).cast_mut()
    }

    pub fn commit(&self, range: Range<usize>, is_heap: bool) -> bool {
        let (low, high) = self.gap.get();
        let is_large_heap = is_heap && range.end > SMALL_HEAP;
        let end = match is_large_heap {
            true => self.at(range.end).addr().next_multiple_of(HUGE_PAGE_SIZE) - self.at(0).addr(),
            false => range.end.next_multiple_of(CHUNK_SIZE),
        };
        let added = match is_heap {
            true => low..end.clamp(low, high),
            false if range.end <= low => low..low,
            false => (range.start / CHUNK_SIZE * CHUNK_SIZE).clamp(low, high)..high,
        };
        if !added.is_empty() {
            // SAFETY: the chunks are inside our mapping, and only gain access.
            if unsafe { region::protect(self.at(added.start), added.len(), Protection::READ_WRITE) }.is_err()
            {
                return false;
            }
            self.gap.set(if is_heap { (added.end, high) } else { (low, added.start) });
        }
        if is_large_heap {
            let end = end.min(self.gap.get().0);
            self.advise_huge_pages(range.start.max(SMALL_HEAP) / CHUNK_SIZE * CHUNK_SIZE..end, true);
            if self.huge_end.replace(self.huge_end.get().max(end)) < LARGE_HEAP && end >= LARGE_HEAP {
                self.advise_huge_pages(self.gap.get().1..self.usable, true);
            }
        } else if !is_heap {
            // Near the end, a few bytes are used here and there, and each would cost a huge page.
            self.advise_huge_pages(added, false);
        }
        true
    }

    /// # Safety
    /// Nothing needs what these whole pages hold.
    pub unsafe fn discard(&self, range: Range<usize>) {
        // Linux would otherwise fill the holes in again, to make huge pages of what is around them.
        if range.start < self.huge_end.get() {
            self.huge_end.set(0);
            self.advise_huge_pages(0..self.usable, false);
        }
        let advice = if cfg!(target_os = "linux") { libc::MADV_DONTNEED } else { libc::MADV_FREE };
        // SAFETY: the caller's promise. If the call fails the pages only stay resident.
        unsafe { libc::madvise(self.at(range.start).cast(), range.len(), advice) };
    }

    fn advise_huge_pages(&self, range: Range<usize>, are_wanted: bool) {
        #[cfg(target_os = "linux")]
        if !range.is_empty() {
            let advice = if are_wanted { libc::MADV_HUGEPAGE } else { libc::MADV_NOHUGEPAGE };
            // SAFETY: the advice changes no contents.
            unsafe { libc::madvise(self.at(range.start).cast(), range.len(), advice) };
        }
        #[cfg(not(target_os = "linux"))]
        let _ = (range, are_wanted);
    }
}
