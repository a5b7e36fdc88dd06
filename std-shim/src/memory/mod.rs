//! An arena in address space that is reserved at once and committed on demand.
//!
//! Where the process has the room, the reservation holds every address that compiled code can form: see [`confinement`].

mod confinement;
#[cfg(target_os = "linux")]
mod frozen;
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;

use std::cell::Cell;
use std::io;
use std::mem::ManuallyDrop;
use std::ops::Range;
use std::ptr::NonNull;
use std::sync::{Mutex, MutexGuard, PoisonError};

use ferrite_js_core::Memory;

use crate::per_process::PerProcess;
use confinement::Share;
use system::Reservation;

/// Mappings that engines have finished with. They keep their contents, which no engine reads before it
/// has written them.
static POOL: PerProcess<Mutex<Vec<Mapping>>> = PerProcess::new();
const MAX_POOLED: usize = 16;
/// A mapping whose heap grew past this goes back to the system.
const MAX_POOLED_HEAP: usize = 8 << 20;

/// How many times its size an arena spans, where address space is plentiful.
const SPAN_OF_SIZE: usize = 3;

struct Mapping {
    pages: Reservation,
    size: usize,
    span: usize,
    /// Where the heap, which is committed from the start, has reached.
    heap_end: Cell<usize>,
    share: Option<Share>,
    #[cfg(target_os = "linux")]
    thawed: std::cell::RefCell<Option<frozen::Thawed>>,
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
        let mapping = Mapping::rent(size).map_or_else(|| Mapping::reserve(size), Ok)?;
        Ok(Self { mapping: ManuallyDrop::new(mapping) })
    }

    /// Whether every address that compiled code can form lies in this reservation. That takes 6 GiB of address space,
    /// so it is false on 32-bit CPUs, under a limit on address space, and once three quarters of that are used.
    pub fn is_confined(&self) -> bool {
        self.mapping.share.is_some()
    }
}

impl Mapping {
    fn rent(size: usize) -> Option<Self> {
        let mut pool = pool();
        let index = pool.iter().rposition(|mapping| mapping.size == size)?;
        Some(pool.remove(index))
    }

    fn reserve(size: usize) -> io::Result<Self> {
        let confined = Share::take().and_then(|share| {
            let span = (SPAN_OF_SIZE * size).min(ReservedMemory::MAX_SIZE);
            Some((Reservation::new(Share::BEFORE, span, Share::AFTER).ok()?, span, Some(share)))
        });
        let plain = || Reservation::new(0, size, size).map(|pages| (pages, size, None));
        let (pages, span, share) = confined.map_or_else(plain, Ok)?;
        Ok(Self {
            pages,
            size,
            span,
            heap_end: Cell::new(0),
            share,
            #[cfg(target_os = "linux")]
            thawed: Default::default(),
        })
    }
}

impl Drop for ReservedMemory {
    fn drop(&mut self) {
        // SAFETY: it is not used again.
        let mapping = unsafe { ManuallyDrop::take(&mut self.mapping) };
        if mapping.heap_end.get() <= MAX_POOLED_HEAP {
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
        self.mapping.pages.base()
    }

    fn size(&self) -> usize {
        self.mapping.size
    }

    fn span(&self) -> usize {
        self.mapping.span
    }

    fn commit(&self, range: Range<usize>) -> bool {
        let Mapping { pages, span, heap_end, .. } = &*self.mapping;
        let is_heap = range.start <= heap_end.get();
        if is_heap {
            heap_end.set(heap_end.get().max(range.end));
        }
        range.end <= *span && pages.commit(range, is_heap)
    }

    #[cfg(target_os = "linux")]
    fn freeze(&self, parts: [&[u8]; 3]) -> Option<ferrite_js_core::FrozenPages> {
        frozen::freeze(parts)
    }

    #[cfg(target_os = "linux")]
    unsafe fn thaw(&self, pages: &ferrite_js_core::FrozenPages, places: [usize; 3]) -> bool {
        let places = places.map(|place| self.base().as_ptr().wrapping_add(place));
        // SAFETY: the caller's promise.
        unsafe { frozen::Thawed::restore(&mut self.mapping.thawed.borrow_mut(), pages, places) }
    }

    fn discard(&self, range: Range<usize>) {
        let page = region::page::size();
        let pages = range.start.next_multiple_of(page)..range.end.min(self.mapping.span) / page * page;
        if !pages.is_empty() {
            // SAFETY: the engine has given up what these pages hold.
            unsafe { self.mapping.pages.discard(pages) };
        }
    }
}
