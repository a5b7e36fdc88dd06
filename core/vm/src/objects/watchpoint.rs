//! Watchpoints, and the bindings that top-level variables live in.
//!
//! A watchpoint stands for a fact that is unlikely to change. Caches test it, and compiled code
//! registers with it and is invalidated when it fires. It fires once; a fact that holds again gets a
//! new one.

use crate::heap::{Handle, RawCell, WeakList, data_fields, handle, layout};
use crate::{Code, Result, Scope, Value, Vm};

handle! {
    pub struct Watchpoint: Cell, Watchpoint
}

layout! { Watchpoint after RawCell {
    IS_VALID: pub is_valid, set_is_valid: bool;
    /// Other watchpoints, and code.
    DEPENDENTS: dependents, set_dependents: Option<WeakList<'h>>;
} }

impl<'a> Watchpoint<'a> {
    pub(crate) fn new(cx: &mut Scope<'a>) -> Result<Self> {
        let watchpoint: Self = cx.allocate(Self::LAYOUT.size)?;
        watchpoint.set_is_valid(cx, true);
        Ok(watchpoint)
    }

    /// `dependent` is a `Code` or a `Watchpoint`.
    pub fn add_dependent(self, cx: &mut Scope<'_>, dependent: Value<'_>) -> Result<()> {
        let cx = &mut cx.nested();
        assert!(dependent.is_reference());
        // SAFETY: it is a cell, which the caller keeps alive.
        let dependent = unsafe { RawCell::from_offset(dependent.payload()) };
        let (dependents, hash) = (cx.root(self.dependents(cx)), WeakList::hash_of(cx, dependent));
        if dependents.is_none_or(|set| set.find(cx, hash, |item| item == dependent).is_none()) {
            let dependents = WeakList::insert(dependents, cx, dependent)?;
            self.set_dependents(cx, Some(dependents));
        }
        Ok(())
    }

    /// Recursion is bounded, because only short prototype chains are watched.
    pub(crate) fn fire(self, vm: &Vm) {
        let dependents = self.dependents(vm);
        self.set_is_valid(vm, false);
        self.set_dependents(vm, None);
        for dependent in dependents.into_iter().flat_map(|set| set.items(vm)) {
            if let Some(watchpoint) = dependent.downcast::<Watchpoint>(vm) {
                watchpoint.fire(vm);
            } else if let Some(code) = dependent.downcast::<Code>(vm).filter(|_| crate::HAS_JIT) {
                vm.invalidate(code);
            }
        }
    }
}

handle! {
    /// A global or module variable. It is empty before it is initialised, and again once its name
    /// means something else, so a cache needs only to hold the binding and test its value.
    pub struct Binding: Cell, Binding
}

/// What compiled code may assume about a binding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum BindingState {
    /// It has had at most one value other than undefined.
    Constant = 0,
    Mutable,
    /// It no longer belongs to any name.
    Retired,
}

data_fields!(BindingState);

layout! { Binding after RawCell {
    STATE: pub state, set_state: BindingState;
    /// Fires when the state, or a constant's value, changes.
    WATCHPOINT: stored_watchpoint, set_watchpoint: Option<Watchpoint<'h>>;
    VALUE: pub value: Value<'h>;
} }

impl<'a> Binding<'a> {
    pub fn new(cx: &mut Scope<'a>, value: Value<'_>) -> Result<Self> {
        let binding: Self = cx.allocate(Self::LAYOUT.size)?;
        binding.store(cx, value);
        Ok(binding)
    }

    #[inline(always)]
    pub(crate) fn store(self, vm: &Vm, value: Value<'_>) {
        // SAFETY: this is the binding's own slot.
        unsafe { vm.store_value(self, self.offset() + Self::VALUE, value) }
    }

    pub fn set(self, vm: &Vm, value: Value<'_>) {
        let old = self.value(vm);
        if self.state(vm) == BindingState::Constant && old != value {
            let was_unset = old.is_empty() || old.is_undefined();
            let state = if was_unset { BindingState::Constant } else { BindingState::Mutable };
            self.change_state(vm, state);
        }
        self.store(vm, value);
    }

    pub(crate) fn retire(self, vm: &Vm) {
        self.change_state(vm, BindingState::Retired);
        self.store(vm, Value::EMPTY);
    }

    pub fn change_state(self, vm: &Vm, state: BindingState) {
        self.set_state(vm, state);
        if let Some(watchpoint) = self.stored_watchpoint(vm) {
            self.set_watchpoint(vm, None);
            watchpoint.fire(vm);
        }
    }

    pub fn watchpoint<'s>(self, cx: &mut Scope<'s>) -> Result<Watchpoint<'s>> {
        let watchpoint = cx.root(self.stored_watchpoint(cx)).map_or_else(|| Watchpoint::new(cx), Ok)?;
        self.set_watchpoint(cx, Some(watchpoint));
        Ok(watchpoint)
    }
}
