//! What an engine is made from.

use alloc::boxed::Box;

use ferrite_js_arena::Memory;

use crate::Host;
use crate::library::Library;

/// An engine's settings.
#[derive(Clone, Copy, Debug)]
pub struct Config {
    /// The size of the JavaScript stack, which is part of the arena and at most an eighth of it.
    pub stack_size: u32,
    pub native_stack: crate::NativeStack,
    /// About how many bytes the collector traces before the program goes on, if that is not to follow the arena's size.
    pub gc_slice: Option<u32>,
    /// Collect at every allocation, move cells often, and poison what is freed.
    pub gc_stress: bool,
    /// Whether there is a compiler. A build that has one can do without, to stand in for a build that has none.
    pub compiles_source: bool,
    /// Whether `eval` and the constructors of functions work.
    pub compiles_strings: bool,
    /// Whether a top level has all its functions compiled before it runs.
    pub compiles_at_start: bool,
    /// Show each unit through [`Host::write_dump`] when it is compiled.
    pub dump_bytecode: bool,
}

/// What a new engine is made of.
pub struct Parts {
    pub memory: Box<dyn Memory>,
    pub config: Config,
    pub host: Box<dyn Host>,
    pub library: &'static dyn Library,
    /// See [`Vm::interrupt_flag`](crate::Vm::interrupt_flag).
    pub interrupt: ferrite_js_arena::sync::Arc<core::sync::atomic::AtomicBool>,
}
