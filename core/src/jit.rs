//! Turning the JIT on, steering it, and looking into it. Without an emitter an engine only interprets.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::ops::Range;

use ferrite_js_jit::{CompileJob, FunctionReport, JitSettings, Refusal, Tiers};
use ferrite_js_mir::{Declined, Emitter};
use ferrite_js_vm::{Closure, Code, Scope};

use crate::panic::Contained;
use crate::{Engine, Function};

/// A closure of the host's that the JIT calls, with compiled frames under it. Its panic ends the run.
struct HostClosure<F> {
    closure: Contained<F>,
    #[cfg(feature = "std")]
    panic: alloc::sync::Arc<crate::guarded_host::HostPanic>,
}

impl<F> HostClosure<F> {
    fn new<Threads>(_engine: &Engine<Threads>, closure: F) -> Self {
        Self {
            closure: Contained::new(closure),
            #[cfg(feature = "std")]
            panic: crate::state::State::of(&_engine.vm).host_panic.clone(),
        }
    }

    fn call(&mut self, call: impl FnOnce(&mut F)) {
        #[cfg(feature = "std")]
        self.panic.contain(|| call(self.closure.get_mut()));
        #[cfg(not(feature = "std"))]
        call(self.closure.get_mut());
    }
}

impl<Threads> Engine<Threads> {
    /// Compiles hot code through `emitter` from now on, in place of any earlier one. Compiled code
    /// changes speed, never a result.
    pub fn set_emitter(&mut self, emitter: impl Emitter + 'static, settings: JitSettings) {
        Tiers::install(&mut self.vm, Box::new(emitter), settings);
    }

    /// Drops the emitter and all compiled code, and goes back to interpreting.
    pub fn clear_emitter(&mut self) {
        self.vm.set_jit(None, 0);
    }

    /// Hands each job of the optimising tier to `worker`, which may run it on any thread while the script
    /// goes on. It lasts as long as the present emitter, and does nothing if there is none.
    pub fn set_compile_worker(&mut self, worker: impl FnMut(CompileJob) + Send + 'static) {
        if let Some(tiers) = Tiers::of(&self.vm) {
            let mut worker = HostClosure::new(self, worker);
            tiers.set_worker(Box::new(move |job| worker.call(|worker| worker(job))));
        }
    }

    /// Tells `listener` the name and the addresses of each piece of machine code that is made, as a profiler
    /// needs. It lasts as long as the present emitter, and does nothing if there is none.
    pub fn on_machine_code(&mut self, listener: impl FnMut(&str, Range<usize>) + Send + 'static) {
        if let Some(tiers) = Tiers::of(&self.vm) {
            let mut listener = HostClosure::new(self, listener);
            tiers.set_listener(Box::new(move |name, code| listener.call(|listener| listener(name, code))));
        }
    }

    /// Optimises a function now, with what has been learnt of it so far. It is refused as unsupported if
    /// there is no optimising tier, or if it is not a function of this engine that is written in JavaScript.
    pub fn compile_function(&mut self, function: &Function) -> Result<(), Refusal> {
        let compiled = self.with_code(function, |tiers, cx, closure, code| tiers.compile(cx, closure, code));
        compiled.unwrap_or(Err(Refusal::Emitter(Declined::Unsupported)))
    }

    /// Drops a function's compiled code. It is compiled again if it gets hot again.
    pub fn uncompile_function(&mut self, function: &Function) {
        self.with_code(function, |tiers, cx, _, code| tiers.uncompile(cx, code));
    }

    /// What the JIT has made of a function; `None` if it has never been warm.
    pub fn function_report(&mut self, function: &Function) -> Option<FunctionReport> {
        self.with_code(function, |tiers, cx, _, code| tiers.report_on(cx, code)).flatten()
    }

    /// The reports on all the warm functions that are alive.
    pub fn jit_report(&mut self) -> Vec<FunctionReport> {
        self.vm.enter(|cx| Tiers::of_scope(cx).map(|tiers| tiers.report(cx))).unwrap_or_default()
    }

    fn with_code<T>(
        &mut self,
        function: &Function,
        work: impl FnOnce(&Tiers, &mut Scope<'_>, Closure<'_>, Code<'_>) -> T,
    ) -> Option<T> {
        self.vm.enter(|cx| {
            let closure = function.0.open(cx).ok()?.as_object().and_then(|object| Closure::of(cx, object))?;
            let code = ferrite_js_vm::helpers::without_collecting(cx, |cx| closure.ensure_code(cx))?;
            Some(work(Tiers::of_scope(cx)?, cx, closure, code))
        })
    }
}
