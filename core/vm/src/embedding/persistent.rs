//! Values that the host keeps between calls.
//!
//! A [`Persistent`] that refers to a cell shares a token with one entry of its engine's table. The
//! entry is a root while the token has any other owner, so dropping a handle never touches the engine,
//! and can happen on any thread or after the engine has gone. No other engine has that token, which
//! is how a foreign handle is told.
//!
//! A full collection counts the handles that the host's own objects show it. An entry with no other
//! handles is no root: it is marked through those objects, or else cleared. So an object that shows a
//! handle wrongly can make that handle useless, but never dangling.

use alloc::vec::Vec;
use core::cell::{Cell, RefCell};

use crate::global_heap::{Counted, Reserved};
use crate::{Value, Vm};

type HandleVisitor<'a> = dyn FnMut(&Persistent) + 'a;

/// A value with no lifetime.
#[derive(Clone)]
pub struct Persistent {
    /// For a cell, which may move, only the tag is good.
    bits: u64,
    /// The index of its entry, if it refers to a cell.
    token: Option<Counted<u32>>,
}

impl Persistent {
    /// For a value that is in no heap; any other becomes undefined.
    #[inline]
    pub const fn immediate(value: Value<'_>) -> Self {
        Self { bits: if value.is_reference() { Value::UNDEFINED.bits() } else { value.bits() }, token: None }
    }

    /// The value, unless it is in a heap.
    #[inline]
    pub fn as_immediate(&self) -> Option<Value<'static>> {
        // SAFETY: with no token, the bits refer to nothing.
        self.token.is_none().then(|| unsafe { Value::from_bits(self.bits) })
    }

    #[inline]
    pub fn tag(&self) -> Option<crate::Tag> {
        // SAFETY: the tag is read from the bits alone.
        unsafe { Value::from_bits(self.bits) }.tag()
    }
}

struct Entry {
    token: Counted<u32>,
    /// Stale unless the entry is held.
    value: Value<'static>,
    /// The outermost scope in which it was last read.
    last_use: Cell<u32>,
    /// How many of its handles are in the host's objects, as of the latest count.
    inner_count: Cell<u32>,
    is_weak: bool,
}

impl Entry {
    fn is_held(&self) -> bool {
        self.token.count() > 1
    }

    fn is_root_of_full_collection(&self) -> bool {
        !self.is_weak && self.token.count() - 1 > self.inner_count.get() as usize
    }
}

#[derive(Default)]
struct Table {
    entries: Vec<Entry>,
    /// Some of the entries that are not held.
    free: Vec<u32>,
}

impl Table {
    #[inline]
    fn entry_of(&self, token: &Counted<u32>) -> Option<&Entry> {
        self.entries.get(**token as usize).filter(|entry| entry.token.is_same(token))
    }

    /// Forgets the unused entries at the end.
    fn trim(&mut self) {
        self.entries.truncate(self.entries.iter().rposition(Entry::is_held).map_or(0, |last| last + 1));
        self.free.clear();
    }

    /// Lists the entries that were let go, and adds enough to pay for the search.
    #[cold]
    fn refill(&mut self) -> Reserved<()> {
        let len = self.entries.len();
        // There has been room to list them all since they were added.
        self.free.extend(self.entries.iter().filter(|entry| !entry.is_held()).map(|entry| *entry.token));
        let held = len - self.free.len();
        let grown = self.grow_to(held + held / 2 + 4);
        if self.free.is_empty() { grown } else { Ok(()) }
    }

    fn grow_to(&mut self, len: usize) -> Reserved<()> {
        self.free.try_reserve_exact(len.saturating_sub(self.free.len()))?;
        self.entries.try_reserve_exact(len.saturating_sub(self.entries.len()))?;
        for index in self.entries.len() as u32..len as u32 {
            let token = Counted::new(index)?;
            let (last_use, inner_count, is_weak) = Default::default();
            self.entries.push(Entry { token, value: Value::UNDEFINED, last_use, inner_count, is_weak });
            self.free.push(index);
        }
        Ok(())
    }
}

#[derive(Default)]
pub(crate) struct Persistents {
    table: RefCell<Table>,
    /// Counts the outermost scopes.
    scope: Cell<u32>,
}

impl Persistents {
    #[inline]
    pub fn begin_scope(&self) {
        self.scope.set(self.scope.get().wrapping_add(1));
    }

    /// Replaces each value that is held.
    pub fn update(&self, update: &mut dyn FnMut(Value<'static>) -> Value<'static>) {
        let table = &mut *self.table.borrow_mut();
        table.trim();
        let held = table.entries.iter_mut().filter(|entry| entry.is_held());
        held.for_each(|entry| entry.value = update(entry.value));
    }

    /// Shows `mark` the values that are held from outside. `inner_handles` shows all the other handles.
    pub fn for_each_root(
        &self,
        inner_handles: &dyn Fn(&mut HandleVisitor<'_>),
        mark: &mut dyn FnMut(Value<'static>),
    ) {
        self.table.borrow_mut().trim();
        let table = self.table.borrow();
        table.entries.iter().for_each(|entry| entry.inner_count.set(0));
        inner_handles(&mut |handle| {
            if let Some(entry) = handle.token.as_ref().and_then(|token| table.entry_of(token)) {
                entry.inner_count.update(|count| count.saturating_add(1));
            }
        });
        let roots = table.entries.iter().filter(|entry| entry.is_root_of_full_collection());
        roots.for_each(|entry| mark(entry.value));
    }

    /// The value of a handle of this engine, for the collector.
    pub fn value_of(&self, handle: &Persistent) -> Option<Value<'static>> {
        self.table.borrow().entry_of(handle.token.as_ref()?).map(|entry| entry.value)
    }

    /// After full marking: clears the entries whose values did not survive.
    pub fn clear_dead(&self, vm: &Vm) {
        for entry in self.table.borrow_mut().entries.iter_mut().filter(|entry| entry.is_held()) {
            if entry.value.is_reference() && !vm.is_live(entry.value.payload()) {
                entry.value = Value::UNDEFINED;
            }
        }
    }

    /// The cells that the host's side may hold with no root: those that it has read in this scope, or for it.
    pub fn for_each_in_use(&self, visit: &mut dyn FnMut(u32)) {
        let is_in_use =
            |entry: &&Entry| entry.is_held() && self.scope.get().wrapping_sub(entry.last_use.get()) <= 1;
        self.table.borrow().entries.iter().filter(is_in_use).for_each(|entry| visit(entry.value.payload()));
    }
}

impl Vm {
    /// Keeps `value` alive until the result and all its clones are dropped.
    #[inline]
    pub fn persist(&self, value: Value<'_>) -> Reserved<Persistent> {
        let token = if value.is_reference() { Some(self.hold(value.bits(), false)?) } else { None };
        Ok(Persistent { bits: value.bits(), token })
    }

    /// A handle that is cleared when nothing else keeps `value` alive.
    pub fn persist_weakly(&self, value: Value<'_>) -> Reserved<Persistent> {
        let token = value.is_reference().then(|| self.hold(value.bits(), true)).transpose()?;
        Ok(Persistent { bits: value.bits(), token })
    }

    fn hold(&self, bits: u64, is_weak: bool) -> Reserved<Counted<u32>> {
        let table = &mut *self.embedding.persistents.table.borrow_mut();
        loop {
            let Some(index) = table.free.pop() else {
                table.refill()?;
                continue;
            };
            let entry = &mut table.entries[index as usize];
            // SAFETY: it is a root from now on.
            entry.value = unsafe { Value::from_bits(bits) };
            entry.is_weak = is_weak;
            return Ok(entry.token.clone());
        }
    }

    /// The value of `handle`, unless it is another engine's or has been cleared.
    #[inline]
    pub fn recall<'h>(&'h self, handle: &Persistent) -> Option<Value<'h>> {
        let Some(token) = &handle.token else { return handle.as_immediate() };
        let Persistents { table, scope } = &self.embedding.persistents;
        let table = table.borrow();
        let entry = table.entry_of(token).filter(|entry| entry.value.is_reference())?;
        entry.last_use.set(scope.get());
        Some(entry.value)
    }
}
