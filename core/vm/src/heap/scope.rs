//! Scopes and the root stack.
//!
//! Every call that hands native code a reference also pushes it on the root stack, and gives it the
//! lifetime of the scope. The stack is cut back when the scope ends, so a loop that may run for long
//! opens a scope for each turn with [`Scope::turn`].
//!
//! Pushing cannot fail: past the stack's end it only counts. While the count is past the end nothing
//! is collected, and the next depth check throws.

use core::cell::Cell;
use core::marker::PhantomData;
use core::ops::{Deref, Range};

use crate::heap::Rootable;
use crate::{Result, Value, Vm};

pub(crate) struct RootStack {
    start: u32,
    capacity: usize,
    len: Cell<usize>,
}

impl RootStack {
    pub fn new(region: Range<u32>) -> Self {
        Self { start: region.start, capacity: region.len() / 8, len: Cell::new(0) }
    }

    pub fn has_overflowed(&self) -> bool {
        self.len.get() > self.capacity
    }

    pub fn is_nearly_full(&self) -> bool {
        self.len.get() + 32 > self.capacity
    }

    /// The offsets of the roots, which have not overflowed.
    pub fn slots(&self) -> Range<u32> {
        self.start..self.start + 8 * self.len.get() as u32
    }
}

/// The right to run code and to allocate in an engine, and the lifetime of what that hands out.
/// Borrowed immutably, or as a [`Vm`], it proves that no collection can happen.
pub struct Scope<'s> {
    vm: &'s Vm,
    outer_len: usize,
}

impl Deref for Scope<'_> {
    type Target = Vm;

    #[inline(always)]
    fn deref(&self) -> &Vm {
        self.vm
    }
}

impl Drop for Scope<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        self.vm.roots.len.set(self.outer_len);
    }
}

impl<'s> Scope<'s> {
    /// # Safety
    /// No unrooted handle is in use, and any other scope is borrowed exclusively by our callers.
    #[inline(always)]
    pub unsafe fn open(vm: &'s Vm) -> Self {
        Self { vm, outer_len: vm.roots.len.get() }
    }

    /// The engine, for longer than this borrow. The caller must not read handles through it.
    #[inline(always)]
    pub(crate) fn vm(&self) -> &'s Vm {
        self.vm
    }

    /// Opens a scope whose roots are released when it is dropped.
    #[inline(always)]
    pub fn nested(&mut self) -> Scope<'_> {
        Scope { vm: self.vm, outer_len: self.vm.roots.len.get() }
    }

    /// Begins a turn of a loop: checks for interruption, and opens a scope.
    #[inline]
    pub fn turn(&mut self) -> Result<Scope<'_>> {
        self.charge(1)?;
        Ok(self.nested())
    }

    /// Runs `body` in a nested scope and keeps only its result.
    #[inline]
    pub fn escape(
        &mut self,
        body: impl for<'i> FnOnce(&mut Scope<'i>) -> Result<Value<'i>>,
    ) -> Result<Value<'s>> {
        let bits = body(&mut self.nested())?.bits();
        // SAFETY: nothing has been collected since the inner scope ended.
        Ok(self.root(unsafe { Value::from_bits(bits) }))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn push(&self, value: Value<'_>) -> u32 {
        let roots = &self.vm.roots;
        let index = roots.len.replace(roots.len.get() + 1);
        let slot = roots.start.wrapping_add((index as u32).wrapping_mul(8));
        if index < roots.capacity {
            // SAFETY: the slot is in the root stack.
            unsafe { self.vm.store(slot, value) };
        }
        slot
    }

    /// It is not generic, so that a compact build has one copy.
    #[cfg_attr(not(any(debug_assertions, feature = "compact")), inline(always))]
    fn keep_alive(&self, value: Value<'_>) {
        if value.is_reference() {
            self.push(value);
        }
    }

    /// Keeps `handle` alive until this scope ends.
    #[cfg_attr(not(any(debug_assertions, feature = "compact")), inline(always))]
    pub fn root<T: Rootable>(&self, handle: T) -> T::For<'s> {
        self.keep_alive(handle.as_root());
        // SAFETY: it is on the root stack until this scope is dropped, after which `'s` either has
        // ended or still borrows the outer scope exclusively.
        unsafe { handle.extend() }
    }

    /// A variable that outlives the turns of a loop.
    pub fn local<'v>(&mut self, value: impl Into<Value<'v>>) -> Result<Local<'s>> {
        self.check_depth()?;
        Ok(Local { slot: self.push(value.into()), scope: PhantomData })
    }

    /// One root for a walk, which holds one cell after another.
    #[inline]
    pub(crate) fn spare_root(&self) -> SpareRoot<'s> {
        let slot = self.push(Value::UNDEFINED);
        SpareRoot((!self.vm.roots.has_overflowed()).then_some(Local { slot, scope: PhantomData }))
    }

    /// A way for one value to leave a nested scope, as in `return Ok(exit.keep(cx, found))`.
    pub fn exit(&mut self) -> Result<Exit<'s>> {
        self.local(Value::UNDEFINED).map(Exit)
    }
}

/// A rooted variable.
#[derive(Clone, Copy)]
pub struct Local<'s> {
    slot: u32,
    scope: PhantomData<&'s ()>,
}

impl Local<'_> {
    #[inline]
    pub fn get<'i>(self, cx: &Scope<'i>) -> Value<'i> {
        // SAFETY: `local` checked that the slot is in the root stack, where it stays for our lifetime.
        cx.root(unsafe { cx.load::<Value>(self.slot) })
    }

    #[inline]
    pub fn set<'v>(self, vm: &Vm, value: impl Into<Value<'v>>) {
        // SAFETY: as for `get`.
        unsafe { vm.store(self.slot, value.into()) }
    }
}

/// A root in an outer scope that can be filled once.
pub struct Exit<'s>(Local<'s>);

impl<'s> Exit<'s> {
    pub fn keep<T: Rootable>(self, vm: &Vm, handle: T) -> T::For<'s> {
        self.0.set(vm, handle.as_root());
        // SAFETY: the slot is never written again, and lasts for `'s`.
        unsafe { handle.extend() }
    }
}

/// It has no slot if the root stack has overflowed, when nothing is collected.
#[derive(Clone, Copy)]
pub(crate) struct SpareRoot<'s>(Option<Local<'s>>);

impl<'s> SpareRoot<'s> {
    /// # Safety
    /// The handle that it gave before is not used again.
    #[inline]
    pub unsafe fn replace<T: Rootable>(self, vm: &Vm, handle: T) -> T::For<'s> {
        self.0.inspect(|local| local.set(vm, handle.as_root()));
        // SAFETY: the caller's promise.
        unsafe { handle.extend() }
    }
}
