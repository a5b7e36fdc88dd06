//! Seeing what a script is doing: a debugger's hooks, and a sampling profiler. Neither needs an operating system.
//!
//! ```
//! use ferrite_js_core::debug::{Debugger, Pause, Resume};
//! use ferrite_js_core::{Context, Engine};
//!
//! struct Meddler;
//!
//! impl Debugger for Meddler {
//!     fn paused(&mut self, cx: &mut Context, _: Pause) -> Resume {
//!         cx.debugging().evaluate(0, "price *= 2").unwrap();
//!         Resume::Continue
//!     }
//! }
//!
//! let mut engine = Engine::builder().build()?;
//! engine.set_debugger(Meddler);
//! engine.debugging().attach()?;
//! assert_eq!(engine.eval::<u32>("(price => { debugger; return price })(21)")?, 42);
//! # Ok::<(), ferrite_js_core::Error>(())
//! ```

mod control;
mod frames;
mod lines;
mod objects;
mod profile;
mod profiler;
mod session;

use alloc::boxed::Box;
use alloc::string::String;
use alloc::vec::Vec;
use core::sync::atomic::Ordering;

pub use control::Debugging;
pub use frames::{CallFrame, Scope, ScopeKind};
pub use objects::Internals;
pub use profile::{Profile, ProfileNode, Sample};

use ferrite_js_arena::sync::{Arc, AtomicBool};

use crate::{Context, Engine, Result, Value};
use session::Session;

/// Is called, on the engine's thread, when there is something to see. It acts through [`Context::debugging`]. Scripts
/// that it runs meanwhile are not debugged, and count against the limits of the run in progress.
pub trait Debugger: Send + 'static {
    /// The script has stopped, and goes on when this returns.
    fn paused(&mut self, cx: &mut Context, pause: Pause) -> Resume;

    /// A script has been compiled, and is about to run.
    fn script_added(&mut self, cx: &mut Context, script: &ScriptInfo) {
        let _ = (cx, script);
    }

    /// A [`DebugHandle`] has asked for this call. It comes whether or not the debugger is attached.
    fn attend(&mut self, cx: &mut Context) {
        let _ = cx;
    }
}

/// Why a script has stopped.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Pause {
    /// These breakpoints are here, and their conditions hold.
    Breakpoints(Vec<BreakpointId>),
    /// It has taken a step, or was asked to [pause](Debugging::pause).
    Step,
    /// It ran a `debugger` statement.
    DebuggerStatement,
    /// It has thrown.
    Exception {
        /// What was thrown.
        value: Value,
        /// Whether a `catch` clause is waiting for it, in a caller or in an async function that awaits one.
        is_caught: bool,
    },
}

/// How a script goes on. A step ends at the start of a statement.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Resume {
    /// Until something stops it again.
    Continue,
    /// To the next statement that runs.
    StepInto,
    /// To the next statement of this call or of a caller. An `await` is stepped over too.
    StepOver,
    /// To the next statement of a caller.
    StepOut,
}

/// Which exceptions stop a script.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PauseOnExceptions {
    /// Those that a `catch` clause is waiting for.
    pub caught: bool,
    /// The others.
    pub uncaught: bool,
}

/// Names a script until the debugger detaches. Scripts are numbered from zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ScriptId(pub u32);

/// Names a breakpoint.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct BreakpointId(u32);

/// A place in a script. As in a [`Place`](crate::Place), both count from one, and columns count UTF-16 code units.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Location {
    /// The script.
    pub script: ScriptId,
    /// The line.
    pub line: u32,
    /// The column.
    pub column: u32,
}

/// A script, a module, or some text that was given to `eval` or `Function`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ScriptInfo {
    /// What locations call it.
    pub id: ScriptId,
    /// Its `sourceURL`, or else its name. It is empty for evaluated text that has neither.
    pub name: String,
    /// Whether it is an ECMAScript module.
    pub is_module: bool,
    /// Where its text ends.
    pub end: Location,
    /// What its `sourceMappingURL` comment says.
    pub source_map_url: Option<String>,
}

/// Gets an engine's attention for its debugger, from any thread or from an interrupt handler.
#[derive(Clone, Debug)]
pub struct DebugHandle {
    flag: Arc<AtomicBool>,
    #[cfg(feature = "async")]
    waker: Arc<futures_util::task::AtomicWaker>,
}

impl DebugHandle {
    /// Has the engine call [`Debugger::attend`] soon. It does so while it runs a script or waits in an asynchronous
    /// run. Between runs, the host calls [`Engine::attend_debugger`].
    pub fn request_attention(&self) {
        self.flag.store(true, Ordering::Release);
        #[cfg(feature = "async")]
        self.waker.wake();
    }
}

impl Engine {
    /// Gives the engine a debugger, in place of any other. It costs nothing until it [attaches](Debugging::attach).
    /// [`reset`](Self::reset) drops it.
    pub fn set_debugger(&mut self, debugger: impl Debugger) {
        self.debugging().detach();
        self.vm.debugging.install(|| Box::new(Session::default()));
        if let Some(session) = Session::of(&self.scope()) {
            session.set_debugger(Box::new(debugger));
        }
    }

    /// A way to get this engine's attention from elsewhere.
    pub fn debug_handle(&self) -> DebugHandle {
        DebugHandle {
            flag: Arc::clone(self.vm.debugging.request_flag()),
            #[cfg(feature = "async")]
            waker: Arc::clone(crate::state::State::of(&self.vm).event_loop.interrupt_waker()),
        }
    }

    /// Calls [`Debugger::attend`] now, if that has been asked for.
    pub fn attend_debugger(&mut self) -> Result<()> {
        self.enter(|cx| Ok(attend_if_asked(cx)?))
    }
}

pub(crate) fn attend_if_asked(cx: &mut ferrite_js_vm::Scope<'_>) -> ferrite_js_vm::Result<()> {
    if cx.debugging.take_request() { cx.attend_debugger() } else { Ok(()) }
}
