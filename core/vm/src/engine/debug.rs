//! What a debugger needs of the engine. The debugger itself is in the API's crate.
//!
//! Bytecode has nothing in it for a debugger. While one is attached, compiled code is not used, so every frame is
//! whole. While it has breakpoints or is stepping, the interpreter [runs an instruction at a time](Tracing).

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::any::Any;
use core::cell::{Cell, OnceCell};
use core::sync::atomic::Ordering;

use ferrite_js_arena::sync::{Arc, AtomicBool};
use ferrite_js_bytecode::outline::{Stretch, StretchId, Variable, outline};
use ferrite_js_bytecode::{FunctionFlags, FunctionKind, Goal, Reg};

use crate::{
    Bytes, Closure, Code, Frame, FunctionInfo, JsString, Object, Result, Root, Scope, Script, Value, Vector,
    Vm, global_heap,
};

/// Is told what the engine does. Any of these may run scripts.
pub trait Hooks: Any + Send {
    /// Another thread has asked for the engine's attention.
    fn attend(&self, cx: &mut Scope<'_>) -> Result<()>;

    /// A script has been compiled, and has not run.
    fn script_compiled(&self, cx: &mut Scope<'_>, top_level: Code<'_>) -> Result<()>;

    /// For each code offset, the least [`Tracing`] that stops there, as its number; or else zero.
    fn marks<'s>(&self, cx: &mut Scope<'s>, code: Code<'_>) -> Result<Option<Bytes<'s>>>;

    /// The running frame is about to run a marked instruction.
    fn reached(&self, cx: &mut Scope<'_>, frame: Frame, pc: u32) -> Result<()>;

    /// While tracing: `frame` has been suspended by an `await`, and has its coroutine in `register`.
    fn awaiting(&self, cx: &mut Scope<'_>, frame: Frame, register: Reg) -> Result<()>;

    fn debugger_statement(&self, cx: &mut Scope<'_>) -> Result<()>;

    /// An exception is about to unwind some frames. That happens many times to one exception, unless `is_new` says
    /// that a `throw` statement has just thrown it.
    fn unwinding(&self, cx: &mut Scope<'_>, exception: Value<'_>, is_new: bool) -> Result<()>;
}

/// Where the interpreter stops.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Tracing {
    #[default]
    Off,
    Breakpoints,
    Statements,
}

#[derive(Default)]
pub struct Debugging {
    is_attached: Cell<bool>,
    pub tracing: Cell<Tracing>,
    /// Whether a request has been noticed, and waits for a place where scripts can run.
    is_due: Cell<bool>,
    has_throw_statement_run: Cell<bool>,
    request: OnceCell<Arc<AtomicBool>>,
    hooks: OnceCell<Box<dyn Hooks>>,
}

impl Debugging {
    /// An engine keeps the first hooks that it is given.
    pub fn install(&self, make: impl FnOnce() -> Box<dyn Hooks>) {
        self.hooks.get_or_init(make);
    }

    /// Setting this flag leads to a call of [`Hooks::attend`].
    pub fn request_flag(&self) -> &Arc<AtomicBool> {
        self.request.get_or_init(Arc::default)
    }

    /// Looks at the flag, and says whether a request is waiting.
    pub fn take_request(&self) -> bool {
        if self
            .request
            .get()
            .is_some_and(|flag| flag.load(Ordering::Relaxed) && flag.swap(false, Ordering::Acquire))
        {
            self.is_due.set(true);
        }
        self.is_due.get()
    }

    #[inline(always)]
    pub(crate) fn is_due(&self) -> bool {
        self.is_due.get()
    }

    #[inline(always)]
    pub fn is_attached(&self) -> bool {
        self.is_attached.get()
    }

    #[inline(always)]
    pub(crate) fn is_tracing(&self) -> bool {
        self.tracing.get() != Tracing::Off
    }

    pub(crate) fn stops_at(&self, mark: u8) -> bool {
        (1..=self.tracing.get() as u8).contains(&mark)
    }

    pub(crate) fn note_throw_statement(&self) {
        self.has_throw_statement_run.set(true);
    }
}

impl<'s> Scope<'s> {
    pub fn debug_hooks(&self) -> Option<&'s dyn Hooks> {
        self.vm().debugging.hooks.get().map(|hooks| &**hooks)
    }

    /// Attaching throws all compiled code away. A frame that is running some leaves it when it is returned to.
    pub fn set_debugger_attached(&mut self, is_attached: bool) {
        self.debugging.is_attached.set(is_attached);
        if let Some(jit) = self.jit().filter(|_| is_attached) {
            jit.release_memory(self);
        }
    }

    #[cold]
    pub fn attend_debugger(&mut self) -> Result<()> {
        self.debugging.is_due.set(false);
        self.debug_hooks().map_or(Ok(()), |hooks| hooks.attend(&mut self.nested()))
    }

    pub(crate) fn announce_script(&mut self, top_level: FunctionInfo<'_>) -> Result<()> {
        match self.debug_hooks().filter(|_| self.debugging.is_attached()).zip(self.root(top_level.code(self)))
        {
            Some((hooks, code)) => hooks.script_compiled(&mut self.nested(), code),
            None => Ok(()),
        }
    }

    pub(crate) fn announce_debugger_statement(&mut self) -> Result<()> {
        self.debug_hooks().map_or(Ok(()), |hooks| hooks.debugger_statement(self))
    }

    #[cold]
    pub(crate) fn announce_exception(&mut self) -> Result<()> {
        let Some(hooks) = self.debug_hooks().filter(|_| self.termination().is_none()) else { return Ok(()) };
        let kept = [Root::Exception, Root::LastThrow].map(|root| (root, self.root(self.root_value(root))));
        hooks.unwinding(self, kept[0].1, self.debugging.has_throw_statement_run.take())?;
        kept.into_iter().for_each(|(root, value)| self.set_root_value(root, value));
        Ok(())
    }

    /// The top level of each script that has any code alive.
    pub fn live_top_levels(&mut self) -> Result<Vector<'s>> {
        fn top_levels(vm: &Vm) -> impl Iterator<Item = Code<'_>> {
            let codes = vm.live_cells().filter_map(|cell| Value::from(cell).as_cell::<Code>(vm));
            codes.filter(|code| code.info(vm).kind(vm) == FunctionKind::TopLevel)
        }
        // The first collection counts them. Making room could spoil its marks.
        self.collect_fully(false)?;
        let found = Vector::with_capacity(self, top_levels(self).count() as u32)?;
        self.collect_fully(false)?;
        let vm = self.vm();
        top_levels(vm).try_for_each(|code| found.push(self, code))?;
        Ok(found)
    }

    /// Runs `source` as an indirect eval would, but with this receiver, and with `bindings` before the global scope.
    pub fn evaluate_with(
        &mut self,
        source: &str,
        bindings: Object<'_>,
        this: Value<'_>,
    ) -> Result<Value<'s>> {
        let source = Bytes::from_slice(self, source.as_bytes())?;
        let script = Script::new(self, self.realm(), JsString::empty(), source)?;
        script.set_is_dynamic(self, true);
        script.set_bindings(self, Some(bindings));
        Value::from(Closure::compile(self, script, Goal::Eval { strict: false })?).call(self, this, &[])
    }
}

impl Vm {
    /// Each frame from the running one outwards, with its code offset.
    pub fn frames(&self) -> impl Iterator<Item = (Frame, u32)> {
        Frame::walk(self)
    }
}

impl Code<'_> {
    /// Gives its stretches, and shows `visit` the variables of the `wanted` one.
    pub fn outline(
        self,
        cx: &mut Scope<'_>,
        wanted: Option<StretchId>,
        visit: &mut dyn FnMut(Variable<'_>),
    ) -> Result<Vec<Stretch>> {
        let (info, flags) = (cx.root(self.info(cx)), self.unit(cx).header().flags);
        if info.script(cx).has_only_lines(cx) {
            return Ok(Default::default());
        }
        let strict = flags.contains(FunctionFlags::STRICT);
        let goal = match info.summary(cx) {
            Some(summary) => Goal::Function(summary),
            None if flags.contains(FunctionFlags::EVAL) => Goal::Eval { strict },
            None if info.script(cx).module(cx).is_some() => Goal::Module,
            None => Goal::Script { strict },
        };
        let stretches = cx.run_job(|cx, job| {
            let work = |request: &ferrite_js_bytecode::Request<'_>| {
                outline(request, self.unit(cx), wanted, visit, job)
            };
            let stretches = info.with_request(cx, goal, false, None, job, work)??;
            Ok(global_heap::collect(stretches.iter().copied().map(Ok)))
        })?;
        cx.or_out_of_memory(stretches)
    }
}
