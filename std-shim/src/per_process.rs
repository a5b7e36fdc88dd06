//! State that a child of `fork` must not inherit. A child has none of its parent's threads, and a lock
//! that one of those held stays locked for good, so each process makes its own.

use std::process;
use std::ptr;
use std::sync::atomic::{AtomicPtr, Ordering};

/// A `T` that is made on first use in each process, and is never dropped.
pub(crate) struct PerProcess<T>(AtomicPtr<Owned<T>>);

struct Owned<T> {
    process: u32,
    value: T,
}

impl<T: Default + Send + Sync> PerProcess<T> {
    pub const fn new() -> Self {
        Self(AtomicPtr::new(ptr::null_mut()))
    }

    pub fn get(&self) -> &'static T {
        let process = process::id();
        loop {
            let current = self.0.load(Ordering::Acquire);
            // SAFETY: a pointer that has been stored is never freed.
            if let Some(owned) = unsafe { current.as_ref() }.filter(|owned| owned.process == process) {
                return &owned.value;
            }
            let fresh = Box::into_raw(Box::new(Owned { process, value: T::default() }));
            if self.0.compare_exchange(current, fresh, Ordering::Release, Ordering::Relaxed).is_err() {
                // SAFETY: it was not stored, so it is still ours alone.
                drop(unsafe { Box::from_raw(fresh) });
            }
        }
    }
}
