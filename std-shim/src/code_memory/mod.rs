//! Executable memory from the operating system.

#[cfg(target_os = "linux")]
mod views;

use std::ops::Range;
use std::ptr::NonNull;

use ferrite_js_mir::{ExecutableMemory, Mapping};
use region::Protection;

/// Valgrind reads a little past the last instruction.
const SPARE_BYTES: usize = 64;

/// A code space for a native emitter. No page of it is ever both writable and executable.
///
/// Nothing is mapped until the emitter first has code to write, and pages take memory only once
/// they are written.
///
/// After `fork`, parent and child can both go on using it, and neither sees what the other writes.
#[derive(Debug)]
pub struct CodeMemory {
    capacity: usize,
    may_map_twice: bool,
    pages: Option<Pages>,
}

#[derive(Debug)]
enum Pages {
    /// One view to write and one to run, so that a write needs no system call.
    #[cfg(target_os = "linux")]
    Twice(views::Views),
    /// One view, whose pages are writable only during a write.
    Flipping(Private),
}

struct Private(region::Allocation);

impl std::fmt::Debug for Private {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.as_range().fmt(out)
    }
}

// SAFETY: a mapping belongs to the process, not to the thread that made it.
unsafe impl Send for Private {}

impl CodeMemory {
    /// A space of `capacity` bytes, of the fastest kind that the system allows.
    pub fn new(capacity: usize) -> Self {
        Self { capacity, may_map_twice: true, pages: None }
    }

    /// A space of `capacity` bytes in one private mapping. Each write to it changes the
    /// protection of its pages twice, so compiling is slower.
    pub fn flipping(capacity: usize) -> Self {
        Self { may_map_twice: false, ..Self::new(capacity) }
    }

    fn map_pages(&self) -> Option<Pages> {
        if self.may_map_twice {
            #[cfg(target_os = "linux")]
            if let Some(views) = views::Views::new(self.capacity + SPARE_BYTES) {
                return Some(Pages::Twice(views));
            }
        }
        // Asking for execution now finds out whether the system forbids it, while it is still
        // possible to decline.
        let pages = region::alloc(self.capacity + SPARE_BYTES, Protection::READ_WRITE).ok()?;
        // SAFETY: the pages are new, and nothing refers to them.
        unsafe { region::protect(pages.as_ptr::<u8>(), pages.len(), Protection::READ_EXECUTE) }.ok()?;
        Some(Pages::Flipping(Private(pages)))
    }

    fn protect(&self, range: Range<usize>, protection: Protection) {
        if let Some(Pages::Flipping(Private(pages))) = &self.pages {
            assert!(range.end <= self.capacity, "a write stays inside the code space");
            if !range.is_empty() {
                // SAFETY: the pages are ours, and no code runs in them while a write is open.
                unsafe { region::protect(pages.as_ptr::<u8>().add(range.start), range.len(), protection) }
                    .expect("the system changes the protection of the code space");
            }
        }
    }
}

// SAFETY: the pages are mapped once, live as long as `self`, and are protected as the trait asks.
// x86 keeps its instruction cache coherent, and `map` refuses other processors.
unsafe impl ExecutableMemory for CodeMemory {
    fn capacity(&self) -> usize {
        self.capacity
    }

    fn map(&mut self) -> Option<Mapping> {
        if self.pages.is_none() && cfg!(target_arch = "x86_64") {
            self.pages = self.map_pages();
        }
        match self.pages.as_mut()? {
            #[cfg(target_os = "linux")]
            Pages::Twice(views) => Some(views.mapping()),
            Pages::Flipping(Private(pages)) => {
                let start = NonNull::new(pages.as_mut_ptr())?;
                Some(Mapping { write: start, execute: start })
            }
        }
    }

    fn another(&self) -> Option<Box<dyn ExecutableMemory>> {
        Some(Box::new(Self { pages: None, ..*self }))
    }

    fn begin_write(&mut self, range: Range<usize>) {
        #[cfg(target_os = "linux")]
        if let Some(Pages::Twice(views)) = &mut self.pages {
            return views.begin_write(range);
        }
        self.protect(range, Protection::READ_WRITE);
    }

    fn end_write(&mut self, range: Range<usize>) {
        self.protect(range, Protection::READ_EXECUTE);
    }
}

/// Whether the process has a limit on its address space, as `ulimit -v` sets.
#[cfg(feature = "x86")]
pub(crate) fn is_address_space_limited() -> bool {
    #[cfg(target_os = "linux")]
    {
        let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
        // SAFETY: it only fills `limit`.
        unsafe { libc::getrlimit(libc::RLIMIT_AS, &raw mut limit) };
        limit.rlim_cur != libc::RLIM_INFINITY
    }
    #[cfg(not(target_os = "linux"))]
    false
}
