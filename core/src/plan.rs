//! What a builder adds to a bare VM. With images, an engine keeps it, to add it again when it is reset.

use alloc::boxed::Box;

use ferrite_js_vm::{Scope, Vm};

use crate::bindings::Bindings;
use crate::failure::{Fallible, explain};
use crate::state::State;
use crate::{Engine, Error, Host, Memory, Result};

/// How `ferrite-js` changes a builder's defaults. It is not part of the stable API.
#[derive(Clone, Copy)]
pub struct Platform {
    /// Gives memory of a size.
    pub allocate: fn(usize) -> Option<Box<dyn Memory>>,
    /// Gives the services that the builder's own host leaves out.
    pub host: fn() -> Box<dyn Host>,
    /// Is called with each new engine, and the size of its memory.
    pub prepare: fn(&mut Engine, usize),
}

/// Defines some globals. Each is a pointer so that a program links only those that it asks for.
pub(crate) type Installer = Option<fn(&mut Scope<'_>) -> ferrite_js_vm::Result<()>>;

/// The optional parts of the library.
#[derive(Clone, Copy, Default)]
pub(crate) struct Globals {
    pub console: Installer,
    pub timers: Installer,
    pub web: Installer,
}

pub(crate) struct Plan {
    pub platform: Platform,
    pub memory_size: usize,
    pub globals: Globals,
    pub test262: Installer,
    pub bindings: Bindings,
    #[cfg(feature = "std")]
    pub host_panic: alloc::sync::Arc<crate::guarded_host::HostPanic>,
}

impl Plan {
    /// Makes an engine of `vm`, which is `None` if its memory was too small. It defines nothing yet.
    pub fn assemble(&mut self, vm: Option<Box<Vm>>) -> Result<Engine> {
        let mut vm = vm.ok_or(Error::OutOfMemory)?;
        vm.bound_functions = core::mem::take(&mut self.bindings.functions);
        vm.embedder = Box::new(State::new(self));
        let mut engine = Engine::new(vm);
        (self.platform.prepare)(&mut engine, self.memory_size);
        Ok(engine)
    }

    /// As `assemble`, and defines all that the builder was asked for.
    pub fn new_engine(&mut self, vm: Option<Box<Vm>>) -> Result<Engine> {
        let mut engine = self.assemble(vm)?;
        engine.set_up(|cx| {
            let Globals { console, timers, web } = self.globals;
            [console, timers, web, self.test262].into_iter().flatten().try_for_each(|it| it(cx))?;
            self.bindings.define(cx, &|_| true)
        })?;
        Ok(engine)
    }
}

impl Engine {
    /// Does the builder's own work, which takes no fuel and has no deadline.
    pub(crate) fn set_up(&mut self, work: impl FnOnce(&mut Scope<'_>) -> Fallible<()>) -> Result<()> {
        let fuel = self.fuel();
        self.set_fuel(None);
        self.vm.set_deadline_ns(None);
        State::of(&self.vm).copy_budget.set(State::full_copy_budget(&self.vm));
        let result = self.vm.enter(|cx| work(cx).map_err(|failure| explain(cx, failure)));
        self.set_fuel(fuel);
        result
    }
}
