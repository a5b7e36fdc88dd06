//! One engine's state outside its arena. It is only ever shared, with cells inside, because compiled
//! code and native frames both hold on to it; the right to collect is a `&mut Scope`.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::any::Any;
use core::cell::{Cell, RefCell};
use core::mem::offset_of;
use core::ops::Range;

use ferrite_js_arena::{ArenaLayout, Blocks, Cells, Memory, Pool, Run, SizeClass};

use crate::cache::SharedCache;
use crate::heap::{Collector, Marker, WeakList};
use crate::interpreter::Action;
use crate::library::Library;
use crate::limits::Limits;
use crate::scope::RootStack;
use crate::tiering::Tiering;
use crate::{CollectorStats, Host, List, Realm, Result, Scope, Termination, Value, Watchpoint, env, names};

/// An engine's settings.
#[derive(Clone, Copy, Debug)]
pub struct Config {
    /// The size of the JavaScript stack, which is part of the arena and at most an eighth of it.
    pub stack_size: u32,
    pub native_stack: crate::NativeStack,
    /// Collect at every allocation, and poison what is freed.
    pub gc_stress: bool,
    /// Show each unit through [`Host::write_dump`] when it is compiled.
    pub dump_bytecode: bool,
}

/// What a new engine is made of.
pub struct Parts {
    pub memory: Box<dyn Memory>,
    pub config: Config,
    pub host: Box<dyn Host>,
    pub library: &'static dyn Library,
    /// See [`Vm::interrupt_flag`].
    pub interrupt: alloc::sync::Arc<core::sync::atomic::AtomicBool>,
}

/// Values that the engine itself keeps alive. Each starts undefined.
#[derive(Clone, Copy)]
pub enum Root {
    Atoms,
    UnitStrings,
    IntStrings,
    ShapesWithoutPrototype,
    /// The watchpoint for [`Vm::has_indexed_prototypes`].
    PlainPrototypes,
    /// The realm of code that no function called.
    Realm,
    Exception,
    /// See [`StackTrace::of_last_throw`](crate::StackTrace::of_last_throw).
    LastThrow,
    /// See [`Scope::check_effect`].
    RefusedCall,
    // The rest belong to the library and the host.
    Jobs,
    /// The capability that awaits the result of a job that has paused.
    PausedJob,
    UnhandledRejections,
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
    /// An object with the host's `resolve`, `load` and `describe`.
    ModuleLoader,
    /// Maps the name of each module that is on its way to the promise of its source.
    ModuleFetches,
    /// Maps the name of each of the host's native modules to an object with its exports.
    NativeModules,
    /// While any timer is set: an object with the time that the next is `due`, and a function to `fire` it.
    Timers,
    /// Maps the name of each of the host's classes to its constructor.
    HostClasses,
}

pub(crate) const ROOT_COUNT: usize = Root::HostClasses as usize + 1;

pub(crate) struct Base(pub core::ptr::NonNull<u8>);

// SAFETY: it points into the engine's memory, which is `Send` and moves with it.
unsafe impl Send for Base {}

/// An engine.
#[repr(C)]
pub struct Vm {
    /// Compiled code leaves its exit token and its frame here, as the machine IR requires.
    pub(crate) exit: [Cell<u32>; 2],
    pub(crate) ticks: Cell<i32>,
    /// The end of the part of the stack that has been used; frames past it take the slow path.
    pub(crate) stack_limit: Cell<u32>,
    pub(crate) native_stack_limit: Cell<u64>,
    /// The running frame, or zero. It, `pc` and `top` are current whenever a slow path runs.
    pub(crate) frame: Cell<u32>,
    /// The code offset just after the running instruction.
    pub(crate) pc: Cell<u32>,
    /// The end of the running frame.
    pub(crate) top: Cell<u32>,
    /// The first frame of the innermost run of the interpreter; returning from it ends that run.
    pub(crate) entry_frame: Cell<u32>,
    pub(crate) has_indexed_prototypes: Cell<bool>,
    /// The arena's base, again. This and the roots are near the start, where instructions are short.
    pub(crate) base: Base,
    pub(crate) roots: RootStack,
    pub(crate) cells: Cells,
    pub(crate) root_values: [Cell<Value<'static>>; ROOT_COUNT],
    pub(crate) env_pools: [Pool; env::POOLED_SIZES],
    pub(crate) stack: Range<u32>,
    pub(crate) shared_cache: SharedCache,
    pub(crate) collector: Collector,
    pub(crate) limits: Limits,
    pub(crate) termination: Cell<Option<Termination>>,
    /// Whether the innermost run of the interpreter may pause.
    pub(crate) can_pause: Cell<bool>,
    /// The first frame of the run that is paused.
    pub(crate) paused_entry: Cell<Option<crate::Frame>>,
    /// The bits of a result, between the handler that returned it and the loop around it.
    pub(crate) returned: Cell<u64>,
    /// Where the last instruction that was run for compiled code went.
    pub(crate) stepped_to: Cell<u32>,
    /// What the interpreter is to do once compiled code has been left.
    pub(crate) pending_action: Cell<Action>,
    pub(crate) message: RefCell<heapless::String<240>>,
    pub hash_seed: u64,
    pub(crate) random_state: Cell<u64>,
    pub(crate) tiering: Tiering,
    pub(crate) shared_memories: crate::shared_memory::SharedMemories,
    /// The source and bytecode of the image that it started from.
    pub(crate) shared_file: Option<crate::SharedFile>,
    pub(crate) rehearsal: crate::rehearsal::Rehearsal,
    pub(crate) persistents: crate::persistent::Persistents,
    pub(crate) host_parts: crate::host_object::HostParts,
    /// The host functions that last as long as the engine. It has each that the heap names.
    pub bound_functions: Vec<Box<dyn crate::HostFunction>>,
    /// The state of the API around this engine.
    pub embedder: Box<dyn Any + Send>,
    pub(crate) config: Config,
    pub library: &'static dyn Library,
    pub host: Box<dyn Host>,
}

impl Vm {
    /// Offsets of the fields that compiled code uses.
    pub const TICKS: u32 = offset_of!(Vm, ticks) as u32;
    pub const STACK_LIMIT: u32 = offset_of!(Vm, stack_limit) as u32;
    pub const NATIVE_STACK_LIMIT: u32 = offset_of!(Vm, native_stack_limit) as u32;

    /// The offset of a size class's [`Run`].
    pub const fn run_offset(class: SizeClass) -> u32 {
        (offset_of!(Vm, cells) + class.index() * size_of::<Run>()) as u32
    }

    pub const fn root_offset(root: Root) -> u32 {
        offset_of!(Vm, root_values) as u32 + 8 * root as u32
    }

    /// Returns `None` if the memory is too small.
    pub fn new(parts: Parts) -> Option<Box<Self>> {
        Self::with_block_size(parts, None)
    }

    /// As `new`. Without a `block_size`, that follows the size of the memory.
    pub fn with_block_size(parts: Parts, block_size: Option<u32>) -> Option<Box<Self>> {
        let mut vm = Self::blank(parts, block_size.map(u32::ilog2))?;
        vm.enter(|cx| cx.bootstrap()).ok()?;
        Some(vm)
    }

    /// Drops the heap and all that belongs to it.
    pub fn into_parts(self) -> Parts {
        drop(self.tiering);
        let (memory, interrupt) = (self.cells.into_blocks().into_memory(), self.limits.interrupt);
        Parts { memory, config: self.config, host: self.host, library: self.library, interrupt }
    }

    /// An engine with nothing in its heap, not even what every engine needs.
    pub(crate) fn blank(parts: Parts, block_shift: Option<u32>) -> Option<Box<Self>> {
        let Parts { memory, config, host, library, interrupt } = parts;
        let size = u32::try_from(memory.size()).unwrap_or(u32::MAX);
        let (stack_share, least_roots) = if size < 64 << 10 { (16, 1280) } else { (8, 2048) };
        let stack_size = config.stack_size.min(size / stack_share).max(1024) & !7;
        let roots_size = (stack_size / 4).clamp(least_roots, 512 << 10) & !7;
        let mark_stack_size = (size / 256).clamp(256, 32 << 10) & !7;
        // Each collection goes over the shared cache, so under stress it is as small as can be.
        let cache_size = SharedCache::size_for(if config.gc_stress { 0 } else { size });
        let fixed = mark_stack_size + cache_size + roots_size + stack_size;
        let blocks = Blocks::new(memory, ArenaLayout { reserved: names::END, fixed, block_shift })?;
        let mut rest = blocks.fixed_region();
        let [mark_stack, cache, roots, stack] =
            [mark_stack_size, cache_size, roots_size, stack_size].map(|size| {
                rest.start += size;
                rest.start - size..rest.start
            });
        if !blocks.commit_fixed(blocks.fixed_region()) {
            return None;
        }
        Some(Box::new(Self {
            exit: Default::default(),
            ticks: Cell::new(0),
            stack_limit: Cell::new(stack.start),
            native_stack_limit: Cell::new(0),
            frame: Cell::new(0),
            pc: Cell::new(0),
            top: Cell::new(stack.start),
            entry_frame: Cell::new(0),
            has_indexed_prototypes: Cell::new(false),
            collector: Collector::new(config.gc_stress, mark_stack, blocks.capacity_bytes()),
            base: Base(blocks.base()),
            cells: Cells::new(blocks),
            roots: RootStack::new(roots),
            root_values: [const { Cell::new(Value::UNDEFINED) }; ROOT_COUNT],
            env_pools: Default::default(),
            stack,
            shared_cache: SharedCache::new(cache),
            limits: Limits::new(interrupt),
            termination: Cell::new(None),
            can_pause: Cell::new(false),
            paused_entry: Cell::new(None),
            returned: Cell::new(0),
            stepped_to: Cell::new(0),
            pending_action: Cell::new(Action::Throw),
            message: RefCell::default(),
            hash_seed: host.random_seed(),
            random_state: Cell::new(host.random_seed()),
            tiering: Tiering::default(),
            shared_memories: Default::default(),
            shared_file: None,
            rehearsal: Default::default(),
            persistents: Default::default(),
            host_parts: Default::default(),
            bound_functions: Vec::new(),
            embedder: Box::new(()),
            config,
            library,
            host,
        }))
    }

    /// Runs `work` in the outermost scope. The native stack budget starts from here.
    pub fn enter<T>(&mut self, work: impl for<'s> FnOnce(&mut Scope<'s>) -> T) -> T {
        self.begin_entry();
        // SAFETY: the exclusive borrow shows that there is no other scope and no handle.
        work(&mut unsafe { Scope::open(self) })
    }

    /// Prepares for an outermost scope. The native stack budget starts from here.
    #[inline]
    pub fn begin_entry(&self) {
        self.start_native_stack_budget();
        self.termination.set(None);
    }

    #[inline(always)]
    pub fn root_value(&self, root: Root) -> Value<'_> {
        self.root_values[root as usize].get()
    }

    pub fn set_root_value(&self, root: Root, value: Value<'_>) {
        // SAFETY: it is a root from now on, and `root_value` hands it out for no longer than a borrow.
        self.root_values[root as usize].set(unsafe { Value::from_bits(value.bits()) });
    }

    /// Whether the arena is large enough to spend a few kilobytes on speed.
    #[inline]
    pub fn has_room_for_caches(&self) -> bool {
        !crate::IS_COMPACT && self.cells.blocks().capacity_bytes() > 256 << 10
    }

    /// Whether any prototype has ever had an indexed property, or been exotic. Until then, a hole
    /// reads as undefined and can be written with no search.
    #[inline(always)]
    pub fn has_indexed_prototypes(&self) -> bool {
        self.has_indexed_prototypes.get()
    }

    /// An `[[IsHTMLDDA]]` object is as rare as an indexed prototype, and ends the same assumptions.
    pub fn note_html_dda(&self) {
        self.note_indexed_prototype();
    }

    pub(crate) fn note_indexed_prototype(&self) {
        self.has_indexed_prototypes.set(true);
        if let Some(watchpoint) = self.root_value(Root::PlainPrototypes).as_cell::<Watchpoint>(self) {
            watchpoint.fire(self);
        }
    }

    /// The next bits from the engine's seeded generator (wyrand).
    pub fn random_bits(&self) -> u64 {
        let state = self.random_state.get().wrapping_add(0x2D35_8DCC_AA6C_78A5);
        self.random_state.set(state);
        let product = u128::from(state) * u128::from(state ^ 0x8BB8_4B93_962E_ACC9);
        product as u64 ^ (product >> 64) as u64
    }

    /// What `Math.random` gives.
    pub fn random_fraction(&self) -> f64 {
        (self.random_bits() >> 11) as f64 / (1u64 << 53) as f64
    }

    pub fn collector_stats(&self) -> CollectorStats {
        self.collector.stats.get()
    }

    /// The allocator, for its counters.
    pub fn cells(&self) -> &Cells {
        &self.cells
    }

    pub(crate) fn trace_roots(&self, marker: &mut Marker<'_>) {
        self.root_values.iter().for_each(|root| marker.mark_value(root.get()));
        marker.mark_values(self.roots.slots());
        self.persistents.trace(marker);
        marker.mark_values(self.stack.start..self.top.get());
        self.clear_unused_stack();
    }

    /// Frames are not cleared on entry. So what ended frames held would seem alive under later ones, or dangle.
    pub fn clear_unused_stack(&self) {
        let unused = self.top.get()..self.stack_limit.get();
        // SAFETY: the range is in the stack, above every live slot.
        unsafe { self.pointer(unused.start).write_bytes(0, unused.len()) };
    }

    pub(crate) fn clear_unrooted_caches(&self) {
        self.env_pools.iter().for_each(Pool::clear);
        self.shared_cache.forget_dead_entries(self);
    }
}

impl<'s> Scope<'s> {
    fn bootstrap(&mut self) -> Result<()> {
        let mut permanent = names::initialize(self.vm());
        let atoms = WeakList::with_room_for(self, 64)?;
        self.set_root_value(Root::Atoms, atoms.into());
        permanent.try_for_each(|string| string.add_to_atoms(self).map(|_| ()))?;
        let realm = Realm::new(self)?;
        self.set_root_value(Root::Realm, realm.into());
        Ok(())
    }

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

    /// The watchpoint that fires when a prototype first has an indexed property or an `[[IsHTMLDDA]]`
    /// object is made, unless either has happened.
    pub fn plain_prototypes_watchpoint(&mut self) -> Result<Option<Watchpoint<'s>>> {
        if self.root_value(Root::PlainPrototypes).is_undefined() {
            let watchpoint = Watchpoint::new(self)?;
            self.set_root_value(Root::PlainPrototypes, watchpoint.into());
        }
        let watchpoint = self.root_value(Root::PlainPrototypes).as_cell::<Watchpoint>(self);
        Ok(self.root(watchpoint.filter(|_| !self.has_indexed_prototypes())))
    }
}
