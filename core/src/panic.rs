//! Stops a panic in the host's code before it meets the engine's frames, which cannot unwind. Without
//! the `std` feature there is no way to, and panics are taken not to unwind.

use crate::Result;

/// Runs the host's code, and turns its panic into an error.
#[cfg(feature = "std")]
#[inline]
pub(crate) fn contain<T>(work: impl FnOnce() -> T) -> Result<T> {
    std::panic::catch_unwind(core::panic::AssertUnwindSafe(work)).map_err(describe)
}

#[cfg(not(feature = "std"))]
#[inline]
pub(crate) fn contain<T>(work: impl FnOnce() -> T) -> Result<T> {
    Ok(work())
}

#[cfg(feature = "std")]
#[cold]
fn describe(payload: alloc::boxed::Box<dyn core::any::Any + Send>) -> crate::Error {
    let text = payload.downcast_ref::<&str>().copied();
    let text = text.or_else(|| payload.downcast_ref::<alloc::string::String>().map(|text| &**text));
    let error = crate::Error::Panic(text.unwrap_or("no message").into());
    // A payload's own destructor may panic, and so may that of the payload that it panics with.
    core::mem::forget(std::panic::catch_unwind(core::panic::AssertUnwindSafe(|| drop(payload))));
    error
}

/// Something of the host's that the engine drops. A panic in its destructor goes only to the panic hook.
pub(crate) struct Contained<T>(Option<T>);

impl<T> Contained<T> {
    pub fn new(inner: T) -> Self {
        Self(Some(inner))
    }

    #[inline]
    pub fn get(&self) -> &T {
        self.0.as_ref().expect("it is taken only when it is dropped")
    }

    pub fn get_mut(&mut self) -> &mut T {
        self.0.as_mut().expect("it is taken only when it is dropped")
    }
}

impl<T> Drop for Contained<T> {
    fn drop(&mut self) {
        drop(contain(|| drop(self.0.take())));
    }
}
