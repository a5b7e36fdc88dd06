//! What keeps cells alive: the engine's own values, the stacks and the host's handles.

use core::ops::Range;

use ferrite_js_arena::Pool;

use crate::embedding::Embedding;
use crate::{List, Result, Scope, Value, Vm};

/// Values that the engine itself keeps alive. Each starts undefined.
#[derive(Clone, Copy)]
pub enum Root {
    Atoms,
    UnitStrings,
    IntStrings,
    /// See [`JsString::literal`](crate::JsString::literal).
    Literals,
    ShapesWithoutPrototype,
    /// The watchpoint for [`Vm::has_indexed_prototypes`].
    PlainPrototypes,
    /// The realm of code that no function called.
    Realm,
    /// Set once a second realm has been made.
    HasOtherRealms,
    /// Set once a typed array has been made whose length follows its buffer's.
    HasTrackingViews,
    Exception,
    /// See [`StackTrace::of_last_throw`](crate::StackTrace::of_last_throw).
    LastThrow,
    /// The stack when a limit was met, or null if there was no room for it.
    TraceAtLimit,
    /// See [`Scope::check_effect`].
    RefusedCall,
    /// A vector of the cells that an image's code and profiles name. They never move.
    SharedCells,
    /// In an image: a vector of the host's objects, which have to be given their Rust parts again.
    CopiedInstances,
    // The rest belong to the library and the host.
    Jobs,
    /// The capability that awaits the result of a job that has paused.
    PausedJob,
    /// The reaction that the job in progress runs, from which a trace finds the functions that wait for it.
    RunningReaction,
    UnhandledRejections,
    /// Whose work the running code is.
    Owner,
    /// The owner of the work that has no other, until the host's run ends.
    RunOwner,
    LastTimerId,
    /// Settles when the module that the host is running has been evaluated.
    MainPromise,
    /// What the host's run gives once its jobs have run.
    RunResult,
    SymbolRegistry,
    KeptAlive,
    FinalizationRegistries,
    RegExpCache,
    AsyncWaiters,
    JoinsInProgress,
    /// An object with the functions of the host's module loader.
    ModuleLoader,
    /// An object with the host's `send`, for `fetch`.
    Transport,
    /// Maps the name of each module that is on its way to the promise of its source.
    ModuleFetches,
    /// Maps the name of each of the host's native modules to an object with its exports.
    NativeModules,
    /// The queue of timers, while any is set.
    Timers,
    /// Maps the name of each of the host's classes to its constructor.
    HostClasses,
}

pub(crate) const ROOT_COUNT: usize = Root::HostClasses as usize + 1;

impl Vm {
    #[inline(always)]
    pub fn root_value(&self, root: Root) -> Value<'_> {
        self.root_values[root as usize].get()
    }

    pub fn set_root_value(&self, root: Root, value: Value<'_>) {
        // SAFETY: it is a root from now on, and `root_value` hands it out for no longer than a borrow.
        self.root_values[root as usize].set(unsafe { Value::from_bits(value.bits()) });
    }

    /// The slots of the root stack and of the JavaScript stack that are in use.
    pub(crate) fn stacks(&self) -> [Range<u32>; 2] {
        [self.roots.slots(), self.stack.start..self.running.top.get()]
    }

    /// Shows `mark` each root that is on no stack, for a full collection.
    pub(crate) fn for_each_strong_root(&self, mark: &mut dyn FnMut(Value<'static>)) {
        let Embedding { persistents, host_parts, .. } = &self.embedding;
        self.root_values.iter().for_each(|root| mark(root.get()));
        persistents.for_each_root(&|visit| host_parts.show_handles(&|_| true, visit), mark);
    }

    /// Shows `update` the offset in each root that is on no stack, and stores the one that it gives for the same cell.
    /// Every handle counts as a root.
    pub(crate) fn update_roots(&self, update: &mut dyn FnMut(u32) -> u32) {
        let mut update_value = |value: Value<'static>| match value.tag().filter(|_| value.is_reference()) {
            Some(tag) => Value::tagged(tag, update(value.payload())),
            None => value,
        };
        self.root_values.iter().for_each(|root| root.update(&mut update_value));
        self.embedding.persistents.update(&mut update_value);
    }

    /// With no frame on the stack, lets the system have the pages that earlier ones used.
    pub(crate) fn release_unused_stack(&self) {
        if self.running.top.get() == self.stack.start && self.roots.slots().is_empty() {
            let blocks = self.cells.blocks();
            blocks.discard_fixed(self.roots.slots().start..self.stack_limit.replace(self.stack.start));
            blocks.pay_for_fixed(0);
        }
    }

    /// Frames are not cleared on entry. So what ended frames held would seem alive under later ones, or dangle.
    pub fn clear_unused_stack(&self) {
        let unused = self.running.top.get()..self.stack_limit.get();
        // SAFETY: the range is in the stack, above every live slot.
        unsafe { self.pointer(unused.start).write_bytes(0, unused.len()) };
    }

    pub(crate) fn clear_unrooted_caches(&self) {
        self.env_pools.iter().for_each(Pool::clear);
        self.shared_cache.forget_dead_entries(self);
        self.recent_roots.clear();
    }
}

impl<'s> Scope<'s> {
    /// The list in `root`, made on first use with `len` undefined items.
    pub fn root_list(&mut self, root: Root, len: u32) -> Result<List<'s>> {
        if let Some(list) = self.root_value(root).as_cell::<List>(self) {
            return Ok(self.root(list));
        }
        let list = List::new(self, len, Value::UNDEFINED)?;
        self.set_root_value(root, list.into());
        Ok(list)
    }

    /// The map in `root`, made on first use.
    pub fn root_map(&mut self, root: Root) -> Result<crate::OrderedMap<'s>> {
        let existing = self.root(self.root_value(root).as_cell::<crate::OrderedMap>(self));
        let map = existing.map_or_else(|| crate::OrderedMap::new(self), Ok)?;
        self.set_root_value(root, map.into());
        Ok(map)
    }
}
