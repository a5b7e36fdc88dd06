//! The way into an engine, from outside or from a host function.
//!
//! A context is a pointer to the engine, and a `&mut Context` is the right to open a scope on it. The
//! type has no size, so safe code can neither move one out of its borrow nor swap two. It is not `Send`,
//! so a host function stays on the native stack that the engine is measuring.

#![allow(unsafe_code)]

use alloc::boxed::Box;
use core::ops::{Deref, DerefMut};
use core::ptr::NonNull;

use ferrite_js_vm::{Scope, Vm};

use crate::Result;
use crate::failure::{Fallible, explain};
use crate::state::State;

struct Access<Tail: ?Sized> {
    vm: NonNull<Vm>,
    is_outermost: bool,
    _unsized: Tail,
}

/// Access to an engine: to run code in it, and to make and read its values.
///
/// An [`Engine`](crate::Engine) dereferences to one, so `&mut engine` serves wherever a `&mut Context` is
/// wanted. A host function gets one by asking for it as its first parameter. What it runs there is part
/// of the run in progress: it shares that run's limits, and leaves promise jobs for later.
#[repr(transparent)]
pub struct Context(Access<[()]>);

impl Context {
    #[inline]
    fn wrap(access: &mut Access<[()]>) -> &mut Self {
        // SAFETY: a context is a transparent wrapper.
        unsafe { &mut *(core::ptr::from_mut(access) as *mut Self) }
    }

    /// Lends `cx` to the host's code.
    #[inline]
    pub(crate) fn within<T>(cx: &mut Scope<'_>, work: impl FnOnce(&mut Self) -> T) -> T {
        work(Self::wrap(&mut Access { vm: NonNull::from(&**cx), is_outermost: false, _unsized: [] }))
    }

    /// Lends `work` the engine's own context.
    ///
    /// # Safety
    /// Until it returns, the engine stays alive and nothing else enters it.
    #[cfg(has_fibers)]
    pub(crate) unsafe fn outermost<T>(vm: NonNull<Vm>, work: impl FnOnce(&mut Self) -> T) -> T {
        work(Self::wrap(&mut Access { vm, is_outermost: true, _unsized: [] }))
    }

    #[inline]
    pub(crate) fn vm(&self) -> &Vm {
        // SAFETY: the engine or the scope that this context was borrowed from keeps the `Vm` alive.
        unsafe { self.0.vm.as_ref() }
    }

    /// About how many bytes the engine can hold. A loader need not read a file that is larger.
    pub fn memory_limit(&self) -> usize {
        self.vm().cells().blocks().capacity_bytes() as usize
    }

    /// Does `work`. In this build no run yields under a host function.
    #[cfg(not(has_fibers))]
    pub fn without_yielding<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        work(self)
    }

    #[cfg(not(has_fibers))]
    #[inline]
    pub(crate) fn as_host_call<T>(&mut self, call: impl FnOnce(&mut Self) -> T) -> T {
        call(self)
    }

    #[inline]
    pub(crate) fn is_outermost(&self) -> bool {
        self.0.is_outermost
    }

    /// A scope for work that runs no code, and so needs no limits.
    #[inline]
    pub(crate) fn scope(&mut self) -> Scope<'_> {
        // SAFETY: the exclusive borrow covers the scope that was lent, if any, and every handle from `vm`.
        unsafe { Scope::open(self.vm()) }
    }

    /// Does `work` under the engine's limits. It leaves a paused run as it is, unless a limit is met.
    #[inline]
    pub(crate) fn enter<T>(&mut self, work: impl FnOnce(&mut Scope<'_>) -> Fallible<T>) -> Result<T> {
        let is_outermost = self.is_outermost();
        let cx = &mut self.scope();
        if is_outermost {
            State::begin_entry(cx)?;
        }
        let outcome = match cx.termination() {
            Some(limit) => Err(cx.terminate(limit).into()),
            None => work(cx),
        };
        let result = outcome.map_err(|failure| explain(cx, failure));
        if is_outermost {
            State::end_entry(cx)?;
        }
        result
    }

    /// As `enter`, for the host's own code.
    #[inline]
    pub(crate) fn batch<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.enter(|cx| Ok(Self::within(cx, work)?))
    }
}

/// A boxed `Vm` that can be viewed as a context.
pub(crate) struct OwnedVm {
    access: Access<[(); 0]>,
    /// A run that has yielded under native frames. Each exclusive use of the `Vm` ends it first.
    #[cfg(has_fibers)]
    pub suspended: Option<crate::event_loop::fiber::Fiber>,
}

// SAFETY: it owns the `Vm` as a box would, and that is `Send`.
unsafe impl Send for OwnedVm where Vm: Send {}

impl OwnedVm {
    pub fn new(vm: Box<Vm>) -> Self {
        Self {
            access: Access { vm: NonNull::from(Box::leak(vm)), is_outermost: true, _unsized: [] },
            #[cfg(has_fibers)]
            suspended: None,
        }
    }

    #[cfg(has_fibers)]
    pub fn as_pointer(&self) -> NonNull<Vm> {
        self.access.vm
    }

    #[inline]
    fn exclusive(&mut self) -> &mut Access<[(); 0]> {
        #[cfg(has_fibers)]
        if self.suspended.is_some() {
            self.suspended.take().into_iter().for_each(|fiber| fiber.unwind(self));
        }
        &mut self.access
    }

    #[cfg(feature = "image")]
    pub fn into_box(self) -> Box<Vm> {
        // SAFETY: `new` leaked this box, and our own drop will not run.
        unsafe { Box::from_raw(core::mem::ManuallyDrop::new(self).exclusive().vm.as_ptr()) }
    }

    #[inline]
    pub fn context(&self) -> &Context {
        let access: &Access<[()]> = &self.access;
        // SAFETY: a context is a transparent wrapper.
        unsafe { &*(core::ptr::from_ref(access) as *const Context) }
    }

    #[inline]
    pub fn context_mut(&mut self) -> &mut Context {
        Context::wrap(self.exclusive())
    }
}

impl Deref for OwnedVm {
    type Target = Vm;

    #[inline]
    fn deref(&self) -> &Vm {
        self.context().vm()
    }
}

impl DerefMut for OwnedVm {
    fn deref_mut(&mut self) -> &mut Vm {
        // SAFETY: we own it, and every context and scope is borrowed from us.
        unsafe { self.exclusive().vm.as_mut() }
    }
}

impl Drop for OwnedVm {
    fn drop(&mut self) {
        // SAFETY: `new` leaked this box.
        drop(unsafe { Box::from_raw(self.exclusive().vm.as_ptr()) });
    }
}
