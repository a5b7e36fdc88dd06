//! Compile jobs that a host runs on threads of its own.

use alloc::boxed::Box;

use ferrite_js_arena::sync::Arc;
use spin::Mutex;

use crate::optimizer::{Compiled, Job};
use crate::settings::Refusal;

/// Takes each job, and runs it sooner or later on any thread.
pub type Worker = Box<dyn FnMut(CompileJob) + Send>;

/// The part of optimising a function that needs no engine. The script goes on meanwhile, and the engine picks
/// the result up if its assumptions still hold. A job that is dropped only leaves its function slower.
pub struct CompileJob {
    job: Job,
    result: Arc<Mutex<Option<Result<Compiled, Refusal>>>>,
}

/// The engine's end of a job.
pub struct Mailbox(Arc<Mutex<Option<Result<Compiled, Refusal>>>>);

impl CompileJob {
    pub(super) fn new(job: Job) -> (Self, Mailbox) {
        let result = Arc::new(Mutex::new(None));
        (Self { job, result: result.clone() }, Mailbox(result))
    }

    /// Does the work, unless the engine has stopped waiting for it.
    pub fn run(self) {
        let compiled = self.job.run(&|| Arc::strong_count(&self.result) == 1);
        *self.result.lock() = Some(compiled);
    }
}

impl Mailbox {
    /// It never waits, since the worker may have been interrupted while it held the lock.
    pub fn take(&self) -> Option<Result<Compiled, Refusal>> {
        self.0.try_lock()?.take()
    }
}
