//! One engine's state outside its arena. It is only ever shared, with cells inside, because compiled
//! code and native frames both hold on to it; the right to collect is a `&mut Scope`.

mod config;
#[cfg(feature = "debug")]
pub mod debug;
pub(crate) mod error;
pub(crate) mod limits;
pub(crate) mod native_stack;
mod random;
mod roots;
#[cfg(feature = "debug")]
pub mod sampling;
pub(crate) mod tiering;
pub(crate) mod trace;
pub(crate) mod yielding;

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::any::Any;
use core::cell::{Cell, RefCell};
use core::mem::offset_of;
use core::ops::Range;

use ferrite_js_arena::{ArenaLayout, Blocks, Cells, Pool, Run, SizeClass};

pub use config::{Config, Parts};
pub(crate) use roots::ROOT_COUNT;
pub use roots::Root;

use crate::code::cache::SharedCache;
use crate::embedding::Embedding;
use crate::engine::limits::Limits;
use crate::engine::tiering::Tiering;
use crate::heap::scope::RootStack;
use crate::heap::{Collector, RawCell, WeakList};
use crate::interpreter::Running;
use crate::library::Library;
use crate::objects::native_function::NativeTargets;
use crate::objects::shape::RecentRoots;
use crate::{CollectorStats, Host, Realm, Result, Scope, Termination, Value, names};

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
    /// The arena's base, again. This and the roots are near the start, where instructions are short.
    pub(crate) base: Base,
    pub(crate) roots: RootStack,
    pub(crate) running: Running,
    pub(crate) cells: Cells,
    pub(crate) root_values: [Cell<Value<'static>>; ROOT_COUNT],
    pub(crate) env_pools: [Pool; crate::code::env::POOLED_SIZES],
    pub(crate) stack: Range<u32>,
    pub(crate) has_indexed_prototypes: Cell<bool>,
    /// How many dense elements have been deleted since any were last counted.
    pub(crate) deleted_elements: Cell<u32>,
    /// Compiled code stores bits here to load them as another type.
    transfer: Cell<u64>,
    pub(crate) shared_cache: SharedCache,
    pub(crate) native_targets: NativeTargets,
    pub(crate) recent_roots: RecentRoots,
    pub(crate) collector: Collector,
    pub(crate) limits: Limits,
    pub(crate) termination: Cell<Option<Termination>>,
    pub(crate) message: RefCell<heapless::String<240>>,
    pub hash_seed: u64,
    pub(crate) random_state: Cell<u64>,
    pub(crate) tiering: Tiering,
    #[cfg(feature = "debug")]
    pub debugging: debug::Debugging,
    #[cfg(feature = "debug")]
    pub(crate) sampling: sampling::Sampling,
    pub(crate) embedding: Embedding,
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
    pub const HASH_SEED: u32 = offset_of!(Vm, hash_seed) as u32;
    pub const TRANSFER: u32 = offset_of!(Vm, transfer) as u32;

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
        let (stack_share, least_roots) = if size < 64 << 10 { (16, 768) } else { (8, 2048) };
        let stack_size = config.stack_size.min(size / stack_share).max(1024) & !7;
        let roots_size = (stack_size / 4).clamp(least_roots, 512 << 10) & !7;
        let mark_stack_size = (size / 256).clamp(128, 32 << 10) & !7;
        // Each collection goes over the shared cache, so under stress it is as small as can be.
        let cache_size = SharedCache::size_for(if config.gc_stress { 0 } else { size });
        let fixed = mark_stack_size + cache_size + roots_size + stack_size;
        let tiny_reserve = if config.compiles_source {
            // The compiler's tables are larger with wider pointers.
            1024 + 128 * size_of::<usize>() as u32
        } else if crate::HAS_JIT {
            640
        } else {
            320
        };
        let layout = ArenaLayout {
            reserved: names::END,
            fixed,
            fixed_on_demand: stack_size / 8 * 7,
            tiny_reserve,
            block_shift,
        };
        let blocks = Blocks::new(memory, layout)?;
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
            running: Running::new(stack.start),
            embedding: Embedding::default(),
            has_indexed_prototypes: Cell::new(false),
            collector: Collector::new(&config, mark_stack, blocks.capacity_bytes()),
            base: Base(blocks.base()),
            cells: Cells::new(blocks),
            roots: RootStack::new(roots),
            root_values: [const { Cell::new(Value::UNDEFINED) }; ROOT_COUNT],
            env_pools: Default::default(),
            stack,
            shared_cache: SharedCache::new(cache),
            deleted_elements: Cell::new(0),
            transfer: Cell::new(0),
            native_targets: NativeTargets::default(),
            recent_roots: RecentRoots::default(),
            limits: Limits::new(interrupt),
            termination: Cell::new(None),
            message: RefCell::default(),
            hash_seed: host.random_seed(),
            random_state: Cell::new(host.random_seed()),
            tiering: Tiering::default(),
            #[cfg(feature = "debug")]
            debugging: debug::Debugging::default(),
            #[cfg(feature = "debug")]
            sampling: sampling::Sampling::default(),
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
        self.discard_fetched_instructions();
        self.termination.set(None);
        self.embedding.persistents.begin_scope();
        #[cfg(feature = "debug")]
        self.note_entry();
    }

    /// An engine may have come from another core, and patched its machine code there. On AArch64, this core is sure
    /// to run the new instructions only after a barrier of its own.
    #[inline(always)]
    pub fn discard_fetched_instructions(&self) {
        #[cfg(target_arch = "aarch64")]
        // SAFETY: it changes no register and no memory.
        unsafe {
            core::arch::asm!("isb", options(nostack, preserves_flags));
        }
    }

    /// Whether the arena is large enough to spend a few kilobytes on speed.
    #[inline]
    pub fn has_room_for_caches(&self) -> bool {
        !crate::IS_COMPACT && self.cells.blocks().capacity_bytes() > 256 << 10
    }

    pub fn collector_stats(&self) -> CollectorStats {
        self.collector.stats.get()
    }

    /// The allocator, for its counters.
    pub fn cells(&self) -> &Cells {
        &self.cells
    }
}

impl<'s> Scope<'s> {
    fn bootstrap(&mut self) -> Result<()> {
        let permanent = names::initialize(self.vm());
        let atoms = WeakList::with_capacity(self, 96)?;
        self.set_root_value(Root::Atoms, atoms.into());
        permanent.for_each(|string| atoms.place(self, RawCell::of(string), string.become_atom(self)));
        let realm = Realm::new(self)?;
        self.set_root_value(Root::Realm, realm.into());
        Ok(())
    }
}
