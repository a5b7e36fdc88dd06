//! The settings that are fixed for an engine's life.

use alloc::boxed::Box;

use ferrite_js_builtins::{StandardLibrary, install_console, install_test262};
use ferrite_js_vm::{Config, Result, Scope, Vm};

use crate::bindings::Bindings;
use crate::state::State;
use crate::{Buffer, Class, Engine, Error, Host, IntoFunction, Memory};

const DEFAULT_MEMORY_SIZE: usize = 16 << 20;

struct NoHost;

impl Host for NoHost {}

/// Makes an [`Engine`]. Get one from [`Engine::builder`].
#[must_use]
pub struct Builder {
    memory: Option<Box<dyn Memory>>,
    host: Box<dyn Host>,
    config: Config,
    has_console: bool,
    has_test262: bool,
    bindings: Bindings,
}

impl Builder {
    pub(crate) fn new() -> Self {
        let config = Config {
            stack_size: 2 << 20,
            native_stack_size: 512 << 10,
            gc_stress: false,
            dump_bytecode: false,
        };
        Self {
            memory: None,
            host: Box::new(NoHost),
            config,
            has_console: false,
            has_test262: false,
            bindings: Bindings::default(),
        }
    }

    /// Where the engine keeps everything; its size is the memory limit. At most 3.75 GiB is used.
    /// The default is 16 MiB from the global allocator.
    pub fn memory(mut self, memory: impl Memory + 'static) -> Self {
        self.memory = Some(Box::new(memory));
        self
    }

    /// The source of time, randomness and modules, and where the console writes.
    pub fn host(mut self, host: impl Host + 'static) -> Self {
        self.host = Box::new(host);
        self
    }

    /// The size in bytes of the JavaScript stack, which lies in the engine's memory and takes at most
    /// an eighth of it. The default is 2 MiB.
    pub fn stack_size(mut self, bytes: usize) -> Self {
        self.config.stack_size = u32::try_from(bytes).unwrap_or(u32::MAX);
        self
    }

    /// How many bytes of the calling thread's stack the engine may use; past that, a script gets a
    /// `RangeError`. Every thread that calls the engine must have this much left. The default is 512 KiB.
    pub fn native_stack_size(mut self, bytes: usize) -> Self {
        self.config.native_stack_size = bytes;
        self
    }

    /// Defines `print` and `console`, which write through [`Host::write_console`].
    pub fn console(mut self, is_defined: bool) -> Self {
        self.has_console = is_defined;
        self
    }

    /// Defines a global function. See [`IntoFunction`] for the closures that can be one.
    pub fn function<Marker>(mut self, name: &str, function: impl IntoFunction<Marker>) -> Self {
        self.bindings.globals.add_function(name, function.erase());
        self
    }

    /// Defines a global class, whose instances each own a `T`.
    pub fn class<T: Send + 'static>(mut self, class: Class<T>) -> Self {
        self.bindings.globals.add_class(class.erase());
        self
    }

    /// For testing the engine: collects garbage at every allocation.
    pub fn gc_stress(mut self, is_on: bool) -> Self {
        self.config.gc_stress = is_on;
        self
    }

    /// For test262's harness: defines `$262`, and ignores unhandled rejections.
    pub fn test262(mut self, is_on: bool) -> Self {
        self.has_test262 = is_on;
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
    pub fn build(self) -> core::result::Result<Engine, Error> {
        let Self { memory, host, config, has_console, has_test262, bindings } = self;
        let memory = match memory {
            Some(memory) => memory,
            None => Box::new(Buffer::allocate(DEFAULT_MEMORY_SIZE).ok_or(Error::OutOfMemory)?),
        };
        let mut vm = Vm::new(memory, config, host, &StandardLibrary).ok_or(Error::OutOfMemory)?;
        let mut state = State::new(!has_test262);
        let layout = bindings.bind(&mut vm, &mut state);
        vm.embedder = Box::new(state);
        let mut engine = Engine::new(vm);
        engine.enter(|cx| {
            define_globals(cx, has_console, has_test262)?;
            layout.install(cx)
        })?;
        Ok(engine)
    }
}

fn define_globals(cx: &mut Scope<'_>, has_console: bool, has_test262: bool) -> Result<()> {
    if has_console {
        install_console(cx)?;
    }
    if has_test262 {
        install_test262(cx, cx.realm())?;
    }
    Ok(())
}
