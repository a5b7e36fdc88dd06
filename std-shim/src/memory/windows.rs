//! Reserving, committing and discarding pages on Windows, which charges for each page that is committed.

use std::io;
use std::ops::Range;
use std::ptr::{self, NonNull};

use windows_sys::Win32::System::Memory::{
    MEM_COMMIT, MEM_RELEASE, MEM_RESERVE, MEM_RESET, PAGE_NOACCESS, PAGE_READWRITE, VirtualAlloc,
    VirtualFree, VirtualUnlock,
};

/// The size of a 64-bit process's address space.
pub fn address_space() -> Option<u64> {
    Some(1 << 47)
}

pub struct Reservation {
    start: NonNull<u8>,
    before: usize,
}

impl Reservation {
    /// Reserves `before` bytes below the base and `after` from it on.
    pub fn new(before: usize, _usable: usize, after: usize) -> io::Result<Self> {
        // SAFETY: the system chooses addresses that nothing uses.
        let start = unsafe { VirtualAlloc(ptr::null(), before + after, MEM_RESERVE, PAGE_NOACCESS) };
        Ok(Self { start: NonNull::new(start.cast()).ok_or_else(io::Error::last_os_error)?, before })
    }

    pub fn base(&self) -> NonNull<u8> {
        // SAFETY: it is inside the reservation.
        unsafe { self.start.add(self.before) }
    }

    pub fn commit(&self, range: Range<usize>, _is_heap: bool) -> bool {
        let start = self.base().as_ptr().wrapping_add(range.start);
        // SAFETY: the range is in the reservation, and pages that are committed already keep their contents.
        range.is_empty()
            || !unsafe { VirtualAlloc(start.cast(), range.len(), MEM_COMMIT, PAGE_READWRITE) }.is_null()
    }

    /// # Safety
    /// Nothing needs what these whole pages hold.
    pub unsafe fn discard(&self, range: Range<usize>) {
        // Unlocking pages that are not locked takes them out of the working set. Together the two calls are
        // `DiscardVirtualMemory`, which Wine 8 lacks.
        // SAFETY: the caller's promise. If a call fails the pages only stay resident.
        unsafe {
            let start = self.base().as_ptr().add(range.start).cast();
            VirtualAlloc(start, range.len(), MEM_RESET, PAGE_READWRITE);
            VirtualUnlock(start, range.len());
        }
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        // SAFETY: this is the start of the reservation, which nothing uses any more.
        unsafe { VirtualFree(self.start.as_ptr().cast(), 0, MEM_RELEASE) };
    }
}
