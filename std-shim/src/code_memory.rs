//! Executable memory from the operating system.

use std::ops::Range;
use std::ptr::NonNull;

use ferrite_js_mir::{ExecutableMemory, Mapping};
use region::Protection;

/// Valgrind reads a little past the last instruction.
#[cfg(target_os = "linux")]
const SPARE_BYTES: usize = 64;

/// A code space for a native emitter. No page of it is ever both writable and executable.
///
/// Nothing is mapped until the emitter first has code to write, and pages take memory only once
/// they are written.
///
/// # Forking
/// On Linux, [`new`](Self::new) maps one file in memory twice, and such mappings stay shared after
/// `fork`: parent and child would patch each other's code. If both are to go on using the engine,
/// use [`flipping`](Self::flipping).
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
    Twice(memfd::Views),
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

    /// A space of `capacity` bytes that is private to the process. Each write to it changes the
    /// protection of its pages twice, so compiling is slower.
    pub fn flipping(capacity: usize) -> Self {
        Self { may_map_twice: false, ..Self::new(capacity) }
    }

    fn map_pages(&self) -> Option<Pages> {
        if self.may_map_twice {
            #[cfg(target_os = "linux")]
            if let Some(views) = memfd::Views::new(self.capacity + SPARE_BYTES) {
                return Some(Pages::Twice(views));
            }
        }
        // Asking for execution now finds out whether the system forbids it, while it is still
        // possible to decline.
        let pages = region::alloc(self.capacity, Protection::READ_WRITE).ok()?;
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

    fn begin_write(&mut self, range: Range<usize>) {
        self.protect(range, Protection::READ_WRITE);
    }

    fn end_write(&mut self, range: Range<usize>) {
        self.protect(range, Protection::READ_EXECUTE);
    }
}

#[cfg(target_os = "linux")]
mod memfd {
    use std::fs::File;
    use std::os::fd::{AsRawFd, FromRawFd};
    use std::ptr::{self, NonNull};

    use ferrite_js_mir::Mapping;

    /// Two mappings of one anonymous file.
    #[derive(Debug)]
    pub struct Views {
        write: View,
        execute: View,
    }

    impl Views {
        pub fn new(bytes: usize) -> Option<Self> {
            // SAFETY: the name is a C string.
            let descriptor = unsafe { libc::memfd_create(c"ferrite-code".as_ptr(), libc::MFD_CLOEXEC) };
            // SAFETY: the descriptor is open, and nothing else owns it.
            let file = (descriptor >= 0).then(|| unsafe { File::from_raw_fd(descriptor) })?;
            file.set_len(bytes as u64).ok()?;
            Some(Self {
                write: View::new(&file, bytes, libc::PROT_READ | libc::PROT_WRITE)?,
                execute: View::new(&file, bytes, libc::PROT_READ | libc::PROT_EXEC)?,
            })
        }

        pub fn mapping(&self) -> Mapping {
            Mapping { write: self.write.start, execute: self.execute.start }
        }
    }

    #[derive(Debug)]
    struct View {
        start: NonNull<u8>,
        bytes: usize,
    }

    // SAFETY: a mapping belongs to the process, not to the thread that made it.
    unsafe impl Send for View {}

    impl View {
        fn new(file: &File, bytes: usize, protection: libc::c_int) -> Option<Self> {
            // SAFETY: the kernel picks the address, so no other mapping is disturbed.
            let start = unsafe {
                libc::mmap(ptr::null_mut(), bytes, protection, libc::MAP_SHARED, file.as_raw_fd(), 0)
            };
            NonNull::new(start.cast())
                .filter(|_| start != libc::MAP_FAILED)
                .map(|start| Self { start, bytes })
        }
    }

    impl Drop for View {
        fn drop(&mut self) {
            // SAFETY: this is the whole of a mapping that `new` made, and its users are gone.
            unsafe { libc::munmap(self.start.as_ptr().cast(), self.bytes) };
        }
    }
}
