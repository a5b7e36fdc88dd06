//! Executable memory from the operating system.

#[cfg(all(target_os = "macos", target_arch = "aarch64"))]
mod per_thread;
#[cfg(target_os = "linux")]
mod views;

use std::ops::Range;
use std::ptr::NonNull;

use ferrite_js_mir::{ExecutableMemory, Mapping};
use region::Protection;

/// Valgrind reads a little past the last instruction.
const SPARE_BYTES: usize = 64;

/// Whether this is a system whose instruction cache can be kept up to date.
const IS_SUPPORTED: bool = cfg!(any(target_arch = "x86_64", all(target_arch = "aarch64", unix)));

/// A code space for a native emitter. No thread can ever both write and run a page of it.
///
/// Nothing is mapped until the emitter first has code to write, and pages take memory only once
/// they are written.
///
/// After `fork`, parent and child can both go on using it, and neither sees what the other writes.
#[derive(Debug)]
pub struct CodeMemory {
    capacity: usize,
    may_avoid_flipping: bool,
    pages: Option<Pages>,
}

#[derive(Debug)]
enum Pages {
    /// One view to write and one to run, so that a write needs no system call.
    #[cfg(target_os = "linux")]
    Twice(views::Views),
    /// One view, which is writable only by the thread that is writing.
    #[cfg(all(target_os = "macos", target_arch = "aarch64"))]
    PerThread(per_thread::JitRegion),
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
        Self { capacity, may_avoid_flipping: true, pages: None }
    }

    /// A space of `capacity` bytes in one private mapping. Each write to it changes the
    /// protection of its pages twice, so compiling is slower.
    pub fn flipping(capacity: usize) -> Self {
        Self { may_avoid_flipping: false, ..Self::new(capacity) }
    }

    fn map_pages(&self) -> Option<Pages> {
        if self.may_avoid_flipping {
            #[cfg(target_os = "linux")]
            if let Some(views) = views::Views::new(self.capacity + SPARE_BYTES) {
                return Some(Pages::Twice(views));
            }
            #[cfg(all(target_os = "macos", target_arch = "aarch64"))]
            if let Some(region) = per_thread::JitRegion::new(self.capacity + SPARE_BYTES) {
                return Some(Pages::PerThread(region));
            }
        }
        // Asking for execution now finds out whether the system forbids it, while it is still
        // possible to decline.
        let pages = region::alloc(self.capacity + SPARE_BYTES, Protection::READ_WRITE).ok()?;
        // SAFETY: the pages are new, and nothing refers to them.
        unsafe { region::protect(pages.as_ptr::<u8>(), pages.len(), Protection::READ_EXECUTE) }.ok()?;
        Some(Pages::Flipping(Private(pages)))
    }

    /// The pages for a write to `range`, unless there is nothing to do.
    fn pages_for(&mut self, range: &Range<usize>) -> Option<&mut Pages> {
        assert!(range.end <= self.capacity, "a write stays inside the code space");
        self.pages.as_mut().filter(|_| !range.is_empty())
    }
}

impl Pages {
    fn mapping(&mut self) -> Mapping {
        match self {
            #[cfg(target_os = "linux")]
            Self::Twice(views) => views.mapping(),
            #[cfg(all(target_os = "macos", target_arch = "aarch64"))]
            Self::PerThread(region) => region.mapping(),
            Self::Flipping(Private(pages)) => {
                let start = NonNull::new(pages.as_mut_ptr()).expect("no mapping starts at zero");
                Mapping { write: start, execute: start }
            }
        }
    }
}

impl Private {
    /// It rounds the range, which must be inside the pages, to whatever size they have.
    fn protect(&self, range: Range<usize>, protection: Protection) {
        // SAFETY: the pages are ours, and no code runs in them while a write is open.
        unsafe { region::protect(self.0.as_ptr::<u8>().add(range.start), range.len(), protection) }
            .expect("the system changes the protection of the code space");
    }
}

// SAFETY: the pages are mapped once, live as long as `self`, and are protected as the trait asks.
// `map` refuses the systems where `end_write` could not update the instruction cache.
unsafe impl ExecutableMemory for CodeMemory {
    fn capacity(&self) -> usize {
        self.capacity
    }

    fn map(&mut self) -> Option<Mapping> {
        if self.pages.is_none() && IS_SUPPORTED {
            self.pages = self.map_pages();
        }
        self.pages.as_mut().map(Pages::mapping)
    }

    fn another(&self) -> Option<Box<dyn ExecutableMemory>> {
        Some(Box::new(Self { pages: None, ..*self }))
    }

    fn begin_write(&mut self, range: Range<usize>) {
        match self.pages_for(&range) {
            #[cfg(target_os = "linux")]
            Some(Pages::Twice(views)) => views.begin_write(range),
            #[cfg(all(target_os = "macos", target_arch = "aarch64"))]
            Some(Pages::PerThread(region)) => region.set_writable(true),
            Some(Pages::Flipping(pages)) => pages.protect(range, Protection::READ_WRITE),
            None => {}
        }
    }

    fn end_write(&mut self, range: Range<usize>) {
        let Some(pages) = self.pages_for(&range) else { return };
        match pages {
            #[cfg(target_os = "linux")]
            Pages::Twice(_) => {}
            #[cfg(all(target_os = "macos", target_arch = "aarch64"))]
            Pages::PerThread(region) => region.set_writable(false),
            Pages::Flipping(pages) => pages.protect(range.clone(), Protection::READ_EXECUTE),
        }
        // SAFETY: the range is inside the space, all of which can be read.
        unsafe { pages.mapping().update_instruction_cache(range) };
    }
}

/// Whether the process has a limit on its address space, as `ulimit -v` sets.
#[cfg(any(feature = "arm64", feature = "x86"))]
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
