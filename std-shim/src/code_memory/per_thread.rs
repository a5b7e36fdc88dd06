//! Memory from `MAP_JIT` on Apple silicon. Each thread can either run all such memory or write it, and switching needs
//! no system call. The calls are those of Apple's "Porting just-in-time compilers to Apple silicon".

use std::ptr::{self, NonNull};

use ferrite_js_mir::Mapping;

#[derive(Debug)]
pub struct JitRegion {
    start: NonNull<u8>,
    bytes: usize,
}

// SAFETY: a mapping belongs to the process, and a write begins and ends on one thread.
unsafe impl Send for JitRegion {}

impl JitRegion {
    /// The hardened runtime refuses it without the entitlement `com.apple.security.cs.allow-jit`, and may refuse a second.
    pub fn new(bytes: usize) -> Option<Self> {
        // Without the switch, as in some virtual machines, the memory would be writable and executable at once.
        // SAFETY: it only answers.
        if unsafe { libc::pthread_jit_write_protect_supported_np() } == 0 {
            return None;
        }
        let protection = libc::PROT_READ | libc::PROT_WRITE | libc::PROT_EXEC;
        let flags = libc::MAP_PRIVATE | libc::MAP_ANON | libc::MAP_JIT;
        // SAFETY: the kernel picks the address, so no other mapping is disturbed.
        let start = unsafe { libc::mmap(ptr::null_mut(), bytes, protection, flags, -1, 0) };
        NonNull::new(start.cast()).filter(|_| start != libc::MAP_FAILED).map(|start| Self { start, bytes })
    }

    pub fn mapping(&self) -> Mapping {
        Mapping { write: self.start, execute: self.start }
    }

    /// For this thread alone.
    pub fn set_writable(&self, is_writable: bool) {
        // SAFETY: the thread runs no generated code, of this region or another, while a write is open.
        unsafe { libc::pthread_jit_write_protect_np((!is_writable).into()) };
    }
}

impl Drop for JitRegion {
    fn drop(&mut self) {
        // SAFETY: the addresses are ours, and their users are gone.
        unsafe { libc::munmap(self.start.as_ptr().cast(), self.bytes) };
    }
}
