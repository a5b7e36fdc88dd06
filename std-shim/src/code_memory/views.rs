//! Two views of one piece of memory on Linux: one to write, and one to run. It is no file, so limits on
//! files and descriptors do not touch it.
//!
//! Such memory stays shared across `fork`. So after one, neither process writes to it again: each moves
//! its views to a copy of its own before its next write.

use std::ops::Range;
use std::ptr::{self, NonNull};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use ferrite_js_mir::Mapping;

/// How many forks have begun and ended, in this process and its ancestors. They differ during one.
static FORKS_BEGUN: AtomicUsize = AtomicUsize::new(0);
static FORKS_ENDED: AtomicUsize = AtomicUsize::new(0);

static ARE_FORKS_COUNTED: LazyLock<bool> = LazyLock::new(|| {
    extern "C" fn begin() {
        FORKS_BEGUN.fetch_add(1, Ordering::SeqCst);
    }
    extern "C" fn end_in_parent() {
        FORKS_ENDED.fetch_add(1, Ordering::SeqCst);
    }
    extern "C" fn end_in_child() {
        // Other threads' forks never end here.
        FORKS_ENDED.store(FORKS_BEGUN.load(Ordering::SeqCst), Ordering::SeqCst);
    }
    // SAFETY: the handlers only count, which is allowed at any point of a fork.
    unsafe { libc::pthread_atfork(Some(begin), Some(end_in_parent), Some(end_in_child)) == 0 }
});

#[derive(Debug)]
pub struct Views {
    write: View,
    execute: View,
    /// Code is packed towards the ends. Nothing has been written in this range between them.
    unwritten: Range<usize>,
    /// How many forks had ended when the memory was made.
    forks_before: usize,
}

impl Views {
    pub fn new(bytes: usize) -> Option<Self> {
        let forks_before = ARE_FORKS_COUNTED.then(|| FORKS_ENDED.load(Ordering::SeqCst))?;
        let write = View::reserve(bytes).filter(View::back_with_new_memory)?;
        let execute = write.second_view().filter(View::make_executable)?;
        Some(Self { write, execute, unwritten: 0..bytes, forks_before })
    }

    pub fn mapping(&self) -> Mapping {
        Mapping { write: self.write.start, execute: self.execute.start }
    }

    pub fn begin_write(&mut self, range: Range<usize>) {
        if FORKS_BEGUN.load(Ordering::SeqCst) != self.forks_before {
            self.move_to_own_copy();
        }
        let Range { start, end } = self.unwritten;
        if range.start < end && range.end > start {
            let is_near_start = range.start.saturating_sub(start) < end.saturating_sub(range.end);
            self.unwritten = if is_near_start { range.end..end } else { start..range.start.max(start) };
        }
    }

    #[cold]
    fn move_to_own_copy(&mut self) {
        // Each step replaces a mapping with one of the same size, so no limit of the process is in the way.
        const EXPECTATION: &str = "the system replaces a mapping of the code space";
        self.forks_before = FORKS_ENDED.load(Ordering::SeqCst);
        assert!(self.write.back_with_new_memory(), "{EXPECTATION}");
        for written in self.written() {
            // SAFETY: the range is inside both views, which show different memory at this point.
            unsafe {
                let source = self.execute.start.add(written.start);
                source.copy_to_nonoverlapping(self.write.start.add(written.start), written.len());
            }
        }
        assert!(self.execute.mirror(&self.write) && self.execute.make_executable(), "{EXPECTATION}");
        for written in self.written() {
            // SAFETY: the range is inside both views.
            unsafe { self.mapping().update_instruction_cache(written) };
        }
    }

    fn written(&self) -> [Range<usize>; 2] {
        [0..self.unwritten.start, self.unwritten.end..self.write.bytes]
    }
}

/// A range of addresses that is ours until it is dropped.
#[derive(Debug)]
struct View {
    start: NonNull<u8>,
    bytes: usize,
}

// SAFETY: a mapping belongs to the process, not to the thread that made it.
unsafe impl Send for View {}

impl View {
    fn reserve(bytes: usize) -> Option<Self> {
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
        // SAFETY: the kernel picks the address, so no other mapping is disturbed.
        let start = unsafe { libc::mmap(ptr::null_mut(), bytes, libc::PROT_NONE, flags, -1, 0) };
        NonNull::new(start.cast()).filter(|_| start != libc::MAP_FAILED).map(|start| Self { start, bytes })
    }

    /// Shows new, writable memory in place of what it showed.
    fn back_with_new_memory(&self) -> bool {
        let flags = libc::MAP_SHARED | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE | libc::MAP_FIXED;
        let (start, protection) = (self.start.as_ptr().cast(), libc::PROT_READ | libc::PROT_WRITE);
        // SAFETY: the addresses are ours, and nothing is borrowed from them.
        unsafe { libc::mmap(start, self.bytes, protection, flags, -1, 0) == start }
    }

    /// With an old size of zero, `mremap` maps shared memory a second time. Emulators may refuse that.
    fn second_view(&self) -> Option<Self> {
        // SAFETY: the kernel picks the address, and leaves this view in place.
        let start = unsafe { libc::mremap(self.start.as_ptr().cast(), 0, self.bytes, libc::MREMAP_MAYMOVE) };
        NonNull::new(start.cast())
            .filter(|_| start != libc::MAP_FAILED)
            .map(|start| Self { start, bytes: self.bytes })
    }

    /// Shows the memory of `original` in place of what it showed.
    fn mirror(&self, original: &Self) -> bool {
        let (start, flags) = (self.start.as_ptr().cast(), libc::MREMAP_MAYMOVE | libc::MREMAP_FIXED);
        // SAFETY: the addresses are ours, and no code runs there during a write.
        unsafe { libc::mremap(original.start.as_ptr().cast(), 0, self.bytes, flags, start) == start }
    }

    fn make_executable(&self) -> bool {
        // SAFETY: the addresses are ours, and nothing writes through this view.
        unsafe {
            libc::mprotect(self.start.as_ptr().cast(), self.bytes, libc::PROT_READ | libc::PROT_EXEC) == 0
        }
    }
}

impl Drop for View {
    fn drop(&mut self) {
        // SAFETY: the addresses are ours, and their users are gone.
        unsafe { libc::munmap(self.start.as_ptr().cast(), self.bytes) };
    }
}
