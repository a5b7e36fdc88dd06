//! A shared pointer into the global heap. Unlike `Arc` it can be refused memory, and unlike `triomphe`'s it works on
//! processors that have no compare-and-swap.

use alloc::boxed::Box;
use core::any::Any;
use core::marker::PhantomData;
use core::ops::Deref;
use core::ptr::NonNull;
use core::sync::atomic::{Ordering, fence};

use ferrite_js_arena::sync::AtomicUsize;

use super::global_heap::{self, Reserved};

struct Inner<T: ?Sized> {
    count: AtomicUsize,
    value: T,
}

pub struct Counted<T: ?Sized>(NonNull<Inner<T>>, PhantomData<Inner<T>>);

// SAFETY: any clone can read the value, and the last one drops it.
unsafe impl<T: ?Sized + Send + Sync> Send for Counted<T> {}
// SAFETY: a reference can be cloned, so as above.
unsafe impl<T: ?Sized + Send + Sync> Sync for Counted<T> {}

impl<T> Counted<T> {
    pub fn new(value: T) -> Reserved<Self> {
        global_heap::boxed(Inner { count: AtomicUsize::new(1), value }).map(Self::of)
    }
}

impl Counted<dyn Any> {
    pub fn erased(value: impl Any) -> Reserved<Self> {
        Ok(Self::of(global_heap::boxed(Inner { count: AtomicUsize::new(1), value })?))
    }
}

impl<T: ?Sized> Counted<T> {
    fn of(inner: Box<Inner<T>>) -> Self {
        Self(Box::leak(inner).into(), PhantomData)
    }

    #[inline]
    fn counter(&self) -> &AtomicUsize {
        // SAFETY: this clone keeps it alive.
        unsafe { &(*self.0.as_ptr()).count }
    }

    /// How many clones there are, with this one.
    #[inline]
    pub fn count(&self) -> usize {
        self.counter().load(Ordering::Acquire)
    }

    #[inline]
    pub fn is_same(&self, other: &Self) -> bool {
        core::ptr::addr_eq(self.0.as_ptr(), other.0.as_ptr())
    }

    /// The value, unless there is another clone.
    #[inline]
    pub fn get_mut(&mut self) -> Option<&mut T> {
        // SAFETY: only this clone could make another, and it is borrowed.
        (self.count() == 1).then(|| unsafe { &mut (*self.0.as_ptr()).value })
    }
}

impl<T: ?Sized> Deref for Counted<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        // SAFETY: this clone keeps it alive, and keeps any other from lending it exclusively.
        unsafe { &(*self.0.as_ptr()).value }
    }
}

impl<T: ?Sized> Clone for Counted<T> {
    #[inline]
    fn clone(&self) -> Self {
        if self.counter().fetch_add(1, Ordering::Relaxed) > isize::MAX as usize {
            self.counter().fetch_sub(1, Ordering::Relaxed);
            panic!("too many handles have been leaked");
        }
        Self(self.0, PhantomData)
    }
}

impl<T: ?Sized> Drop for Counted<T> {
    #[inline]
    fn drop(&mut self) {
        if self.counter().fetch_sub(1, Ordering::Release) == 1 {
            self.free();
        }
    }
}

impl<T: ?Sized> Counted<T> {
    #[cold]
    fn free(&mut self) {
        // What other clones did with the value comes before its end.
        fence(Ordering::Acquire);
        // SAFETY: `of` leaked this box, and this was its last clone.
        drop(unsafe { Box::from_raw(self.0.as_ptr()) });
    }
}
