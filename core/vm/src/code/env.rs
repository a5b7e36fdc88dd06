//! Environments: the heap homes of captured variables.
//!
//! One is laid out as a list whose first item is its parent. It is *captured* once a closure has been
//! made over it or over one inside it; one that never was goes back to a pool at the end of its scope.

use crate::heap::{Handle, RawCell, handle, layout};
use crate::{List, Result, Scope, Value, Vm};

/// Environments with fewer variables than this are pooled.
pub(crate) const POOLED_SIZES: usize = if crate::IS_COMPACT { 4 } else { 8 };

handle! {
    pub struct Env: Cell, Env
}

layout! { Env after RawCell {
    IS_CAPTURED: pub is_captured, set_is_captured: bool;
} }

impl<'a> Env<'a> {
    /// The low half of the first item, which is zero for undefined.
    pub const PARENT: u32 = List::ITEMS;
    pub const VARIABLES: u32 = Self::PARENT + 8;

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn parent(self, vm: &Vm) -> Option<Env<'_>> {
        const { assert!(Env::LAYOUT.size <= List::LEN) };
        // SAFETY: the first item is an environment or undefined.
        unsafe { vm.load_field(self.offset(), Self::PARENT) }
    }

    /// The first word of an environment with `size` variables.
    #[inline(always)]
    pub const fn header_word(size: u32, is_captured: bool) -> u64 {
        (size as u64 + 1) << 32
            | (is_captured as u64) << (8 * Self::IS_CAPTURED)
            | crate::heap::Kind::Env as u64
    }

    /// For an environment that nothing refers to yet. `parent` may be undefined.
    pub fn set_parent(self, vm: &Vm, parent: Value<'_>) {
        List::view(self).set(vm, 0, parent);
    }

    /// The number of variables.
    pub fn size(self, vm: &Vm) -> u32 {
        List::view(self).len(vm) - 1
    }

    /// The first `var_count` variables start undefined and the rest empty.
    pub fn new(cx: &mut Scope<'a>, parent: Value<'_>, size: u32, var_count: u32) -> Result<Self> {
        let env: Self = List::new_as(cx, size.saturating_add(1), Value::EMPTY)?;
        Ok(env.reset(cx, parent, size, var_count))
    }

    /// As `new`, from the pool or with a bump.
    #[inline]
    pub fn try_new(vm: &'a Vm, parent: Value<'_>, size: u32, var_count: u32) -> Option<Self> {
        let pooled = vm.env_pools.get(size as usize).and_then(|pool| pool.rent());
        let header = Self::header_word(size, false);
        let offset =
            pooled.or_else(|| vm.try_allocate(header, size.checked_mul(8)?.checked_add(Self::VARIABLES)?))?;
        // SAFETY: pools hold environments of their size until the next collection, and `reset` fills it.
        Some(unsafe { Self::from_offset(offset) }.reset(vm, parent, size, var_count))
    }

    #[inline]
    fn reset(self, vm: &Vm, parent: Value<'_>, size: u32, var_count: u32) -> Self {
        List::view(self).set(vm, 0, parent);
        (0..size).for_each(|slot| {
            self.set(vm, slot, if slot < var_count { Value::UNDEFINED } else { Value::EMPTY })
        });
        self
    }

    pub(crate) fn duplicate<'s>(self, cx: &mut Scope<'s>) -> Result<Env<'s>> {
        let len = List::view(self).len(cx);
        let copy: Env = List::new_as(cx, len, Value::EMPTY)?;
        (0..len).for_each(|index| List::view(copy).set(cx, index, List::view(self).peek(cx, index)));
        Ok(copy)
    }

    #[inline]
    pub fn release(self, vm: &Vm) {
        let size = List::view(self).len(vm) as usize - 1;
        if let Some(pool) = vm.env_pools.get(size).filter(|_| !self.is_captured(vm)) {
            pool.give_back(self.offset());
        }
    }

    #[inline]
    pub fn capture(self, vm: &Vm) {
        let mut next = Some(self);
        while let Some(env) = next.filter(|env| !env.is_captured(vm)) {
            env.set_is_captured(vm, true);
            // SAFETY: an environment keeps its parent alive.
            next = env.parent(vm).map(|parent| unsafe { Env::from_offset(parent.offset()) });
        }
    }

    #[inline]
    pub fn get(self, vm: &Vm, slot: u32) -> Value<'_> {
        List::view(self).peek(vm, slot + 1)
    }

    #[inline]
    pub fn set(self, vm: &Vm, slot: u32, value: Value<'_>) {
        List::view(self).set(vm, slot + 1, value);
    }
}
