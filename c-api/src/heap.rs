//! The global allocator: the host's own, or one over the memory that it gave.

use core::alloc::{GlobalAlloc, Layout};
use core::ptr::{self, NonNull};

use talc::{ErrOnOom, Span, Talc, Talck};

use crate::pointers::required;
use crate::setup::{self, FerriteSetup, Lock};
use crate::status::{FERRITE_BUFFER_TOO_SMALL, Fallible};

/// The least heap that `ferrite_init` takes.
pub const FERRITE_MIN_HEAP_SIZE: usize = 6144;

struct Heap(Talck<Lock, ErrOnOom>);

#[global_allocator]
static HEAP: Heap = Heap(Talc::new(ErrOnOom).lock());

// SAFETY: all blocks come from one of the two allocators, since the own one has no memory unless it is chosen. The header
// asks of the host's what this trait does.
unsafe impl GlobalAlloc for Heap {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promise.
        unsafe {
            let Ok(&FerriteSetup { allocate: Some(allocate), user, .. }) = setup::get() else {
                return self.0.alloc(layout);
            };
            let _guard = self.0.lock();
            allocate(user, layout.size(), layout.align()).cast()
        }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller's promise.
        unsafe {
            let Ok(&FerriteSetup { deallocate: Some(deallocate), user, .. }) = setup::get() else {
                return self.0.dealloc(block, layout);
            };
            let _guard = self.0.lock();
            deallocate(user, block.cast(), layout.size());
        }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller's promise.
        unsafe {
            if setup::get().is_ok_and(|setup| setup.allocate.is_none()) {
                return self.0.realloc(block, layout, size);
            }
            let moved = self.alloc(Layout::from_size_align_unchecked(size, layout.align()));
            if !moved.is_null() {
                ptr::copy_nonoverlapping(block, moved, layout.size().min(size));
                self.dealloc(block, layout);
            }
            moved
        }
    }
}

/// # Safety
/// The `size` bytes at `start` are ours for ever.
pub(crate) unsafe fn claim(start: *mut u8, size: usize) -> Fallible {
    let span = Span::from_base_size(required(NonNull::new(start))?.as_ptr(), size);
    // SAFETY: the caller's promise.
    if size < FERRITE_MIN_HEAP_SIZE || unsafe { HEAP.0.lock().claim(span) }.is_err() {
        return Err(FERRITE_BUFFER_TOO_SMALL.into());
    }
    Ok(())
}

/// Fails unless the heap has `bytes` in one piece, before work that would take them without asking.
pub(crate) fn check_room(bytes: usize) -> Fallible {
    core::hint::black_box(with_capacity::<u8>(bytes)?);
    Ok(())
}

pub(crate) fn with_capacity<T>(len: usize) -> ferrite_js_core::Result<alloc::vec::Vec<T>> {
    let mut items = alloc::vec::Vec::new();
    items.try_reserve_exact(len).map_err(|_| ferrite_js_core::Error::OutOfMemory)?;
    Ok(items)
}
