//! The settings that are fixed for an engine's life.

use alloc::boxed::Box;

use ferrite_js_arena::sync::Arc;
use ferrite_js_builtins::{install_console, install_test262, timers};
use ferrite_js_vm::{Config, NativeStack, Parts, Vm};

use crate::bindings::{Bindings, Holder};
use crate::layered_host::{BareHost, LayeredHost};
use crate::module::bind_loader;
use crate::plan::{Globals, Installer, Plan, Platform};
use crate::{
    Buffer, Class, Engine, Error, Export, Host, IntoFunction, Memory, ModuleLoader, NativeModule, Result,
};

/// Makes an [`Engine`]. Get one from [`Engine::builder`].
#[must_use]
pub struct Builder {
    memory: Option<Box<dyn Memory>>,
    memory_limit: usize,
    platform: Platform,
    host: Option<Box<dyn Host>>,
    pub(crate) config: Config,
    pub(crate) library: &'static dyn ferrite_js_vm::library::Library,
    globals: Globals,
    test262: Installer,
    pub(crate) bindings: Bindings,
}

impl Builder {
    pub(crate) fn new() -> Self {
        #[cfg(feature = "std")]
        let room_below = crate::thread_stack::room_below;
        #[cfg(not(feature = "std"))]
        let room_below = |_| None;
        let config = Config {
            stack_size: 2 << 20,
            native_stack: NativeStack { limit: None, room_below },
            gc_slice: None,
            gc_stress: false,
            compiles_source: ferrite_js_vm::HAS_COMPILER,
            compiles_strings: true,
            compiles_at_start: false,
            dump_bytecode: false,
        };
        Self {
            memory: None,
            host: None,
            config,
            library: &crate::library::LIBRARY,
            memory_limit: 16 << 20,
            platform: Platform {
                allocate: |size| Some(Box::new(Buffer::allocate(size)?)),
                host: || Box::new(BareHost),
                prepare: |_, _| {},
            },
            globals: Globals::default(),
            test262: None,
            bindings: Bindings::default(),
        }
    }

    /// How many bytes the engine may use, up to 3.75 GiB. The default is 16 MiB, or 256 MiB with
    /// `ferrite_js::builder`.
    pub fn memory_limit(mut self, bytes: usize) -> Self {
        self.memory_limit = bytes;
        self
    }

    #[doc(hidden)]
    pub fn platform(mut self, platform: Platform) -> Self {
        self.platform = platform;
        self
    }

    /// Where the engine keeps everything, in place of memory that it allocates. Its size is the limit.
    pub fn memory(mut self, memory: impl Memory + 'static) -> Self {
        self.memory = Some(Box::new(memory));
        self
    }

    /// Where the console writes, and the source of time and randomness. The clocks, the time zone and
    /// the randomness that `host` does not implement stay as they were.
    pub fn host(mut self, host: impl Host + 'static) -> Self {
        self.host = Some(Box::new(host));
        self
    }

    /// The size in bytes of the JavaScript stack, which lies in the engine's memory and takes at most
    /// an eighth of it. The default is 2 MiB.
    pub fn stack_size(mut self, bytes: usize) -> Self {
        self.config.stack_size = u32::try_from(bytes).unwrap_or(u32::MAX);
        self
    }

    /// The most of the calling thread's stack that the engine may use; past that, a script gets a
    /// `RangeError`.
    ///
    /// With an operating system, the engine finds the end of the stack at each call from outside, and this
    /// can only lower what it takes. On a stack whose end it cannot find, as in firmware or in a stackful
    /// coroutine, it takes this much, or 512 KiB if this is not called.
    pub fn native_stack_size(mut self, bytes: usize) -> Self {
        self.config.native_stack.limit = Some(bytes);
        self
    }

    /// Defines `print` and a small `console`, which show values as strings through [`Host::write_console`].
    pub fn console(mut self, is_defined: bool) -> Self {
        self.globals.console = is_defined.then_some(install_console);
        self
    }

    /// Defines `setTimeout`, `setInterval`, `clearTimeout`, `clearInterval` and `queueMicrotask`, on the clock of
    /// [`Host::monotonic_ns`]. Timers fire in [`Engine::run_timers`], and during an asynchronous run.
    pub fn timers(mut self, are_defined: bool) -> Self {
        self.globals.timers = are_defined.then_some(timers::install);
        self
    }

    /// Defines the globals that edge runtimes have in common: the full `console`, timers, events, streams, `URL`,
    /// `Request`, `Response`, `crypto` and their kin. None reaches a file, nor the network unless there is a
    /// [transport](Self::transport). Messages are delivered when [timers](Self::timers) fire.
    #[cfg(feature = "web")]
    pub fn web_globals(mut self, are_defined: bool) -> Self {
        self.globals.web = are_defined.then_some(ferrite_js_web::install);
        self
    }

    /// Puts a variable in `process.env`, which is one of the [web's globals](Self::web_globals) and has no others.
    /// An image keeps those that it was made with, unless the builder that opens it has one of the same name.
    #[cfg(feature = "web")]
    pub fn env(self, name: &str, value: &str) -> Self {
        self.module(
            NativeModule::new(ferrite_js_web::ENVIRONMENT).value(name, alloc::string::String::from(value)),
        )
    }

    /// Lets the [web's](Self::web_globals) `fetch` send requests. Without a transport, it rejects them.
    #[cfg(feature = "web")]
    pub fn transport(mut self, transport: impl crate::Transport) -> Self {
        crate::transport::bind(&mut self.bindings, transport);
        self
    }

    /// Lets scripts import modules. Without a loader, they can import only native ones.
    pub fn module_loader(mut self, loader: impl ModuleLoader) -> Self {
        let loader: Box<dyn ModuleLoader> = Box::new(loader);
        bind_loader(&mut self.bindings, loader.into());
        self
    }

    /// Adds a module that is written in Rust.
    pub fn module(mut self, module: NativeModule) -> Self {
        module.bind(&mut self.bindings);
        self
    }

    /// Defines a global function. See [`IntoFunction`] for the closures that can be one.
    pub fn function<Marker>(mut self, name: &str, function: impl IntoFunction<Marker>) -> Self {
        self.bindings.add_function(Holder::Global, name, function.erase());
        self
    }

    /// Defines a global class, whose instances each own a `T`.
    pub fn class<T: Send + 'static>(mut self, class: Class<T>) -> Self {
        self.bindings.add_class(Holder::Global, class.erase());
        self
    }

    /// Defines a `#[class]` or a `#[function]` globally.
    pub fn export<T: Export>(mut self) -> Self {
        (T::definition().0)(&mut self.bindings, Holder::Global);
        self
    }

    /// Whether scripts can make code from strings; by default they can. If not, `eval`, `Function` and the other
    /// constructors of functions throw an `EvalError`. The host's own sources and modules still run.
    pub fn code_from_strings(mut self, is_allowed: bool) -> Self {
        self.config.compiles_strings = is_allowed;
        self
    }

    /// Whether each script and module has all its functions compiled, and given their caches, before any of it runs. By
    /// default that waits for a function's first call, which takes less memory but can be what runs out of it.
    pub fn compile_at_start(mut self, is_on: bool) -> Self {
        self.config.compiles_at_start = is_on;
        self
    }

    /// About how many bytes of the heap the collector traces before the script goes on. Pauses are in proportion to it,
    /// and a smaller one makes more of them. The default is a sixteenth of the memory limit, from 8 KiB to 4 MiB.
    pub fn gc_slice(mut self, bytes: usize) -> Self {
        self.config.gc_slice = Some(bytes.try_into().unwrap_or(u32::MAX));
        self
    }

    /// For testing the engine: collects garbage at every allocation, and often moves every cell that can move.
    pub fn gc_stress(mut self, is_on: bool) -> Self {
        self.config.gc_stress = is_on;
        self
    }

    /// For test262's harness: defines `$262`, and ignores unhandled rejections.
    pub fn test262(mut self, is_on: bool) -> Self {
        self.test262 = is_on.then_some(|cx| install_test262(cx, cx.realm()).map(drop));
        self
    }

    /// Shows each function's bytecode through [`Host::write_dump`] when it is compiled.
    pub fn dump_bytecode(mut self, is_on: bool) -> Self {
        self.config.dump_bytecode = is_on;
        self
    }

    /// Makes the engine.
    ///
    /// # Errors
    /// [`Error::OutOfMemory`] if the memory is too small for an engine.
    pub fn build(self) -> Result<Engine> {
        let (parts, mut plan) = self.into_parts()?;
        let engine = plan.new_engine(Vm::new(parts))?;
        #[cfg(feature = "image")]
        crate::state::State::of(&engine.vm).origin.record(plan.globals, plan, true);
        Ok(engine)
    }

    pub(crate) fn into_parts(self) -> Result<(Parts, Plan)> {
        let Self { memory, memory_limit, platform, host, config, library, globals, test262, bindings } = self;
        let memory = memory.or_else(|| (platform.allocate)(memory_limit)).ok_or(Error::OutOfMemory)?;
        let memory_size = memory.size();
        let host = match host {
            Some(own) => Box::new(LayeredHost { own, platform: (platform.host)() }),
            None => (platform.host)(),
        };
        let parts = Parts { memory, config, host, library, interrupt: Arc::default() };
        #[cfg(feature = "std")]
        let (parts, host_panic) = crate::guarded_host::HostPanic::guard(parts);
        let plan = Plan {
            platform,
            memory_size,
            globals,
            test262,
            bindings,
            #[cfg(feature = "std")]
            host_panic,
        };
        Ok((parts, plan))
    }
}
