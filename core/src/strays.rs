//! Failures that no code is waiting for: rejections with no handler, and what goes wrong in work whose call has ended.
//! One of them fails a run only if it is that run's own.

use alloc::boxed::Box;

use ferrite_js_builtins::take_rejections;
use ferrite_js_vm::{ConsoleStream, Root, Scope, Value, Vm, global_heap};

use crate::failure::{Failure, Fallible};
use crate::panic::{Contained, contain};
use crate::state::State;
use crate::{Engine, Error};

/// The most of a stray failure that is written to the console.
const MAX_REPORT_LEN: usize = 4096;

pub(crate) type Hook = Contained<Box<dyn FnMut(Error) + Send>>;

/// Which unhandled rejections fail a run, if there is no hook.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Blame {
    /// Only that of the promise that it returns: the run is a call, and has a result to give.
    None,
    Own,
    All,
}

/// Tells of each rejection that has no handler, and fails with the first for which the run is to blame.
#[inline]
pub(crate) fn report_rejections(cx: &mut Scope<'_>, blame: Blame) -> Fallible<()> {
    if cx.root_value(Root::UnhandledRejections).is_undefined() { Ok(()) } else { report_each(cx, blame) }
}

#[cold]
fn report_each(cx: &mut Scope<'_>, blame: Blame) -> Fallible<()> {
    let mut failure = None;
    take_rejections::<Failure>(cx, &mut |cx, promise, rejecter| {
        let state = State::of(cx);
        let is_blamed = state.on_stray.borrow().is_none()
            && match blame {
                Blame::None => cx.root_value(Root::RunResult) == promise.into(),
                Blame::Own => is_own(cx, rejecter),
                Blame::All => true,
            };
        let Some(Err(reason)) = promise.settlement(cx) else { return Ok(()) };
        if state.reports_rejections && !(is_blamed && failure.is_some()) {
            match Failure::thrown(cx, Error::UnhandledRejection, reason) {
                Failure::Described(error) if is_blamed => failure = Some(error),
                Failure::Described(error) => report(cx, error),
                pending => return Err(pending),
            }
        }
        Ok(())
    })?;
    failure.map_or(Ok(()), |error| Err(error.into()))
}

fn is_own(vm: &Vm, rejecter: Value<'_>) -> bool {
    #[cfg(feature = "async")]
    if State::of(vm).event_loop.is_running() {
        return ferrite_js_builtins::owner::call_of(vm, rejecter).is_some();
    }
    rejecter.is_undefined() || rejecter == vm.root_value(Root::RunOwner)
}

/// Gives `error` to the hook, or else to the console.
pub(crate) fn report(vm: &Vm, error: Error) {
    if let Some(hook) = &mut *State::of(vm).on_stray.borrow_mut() {
        // The panic hook has shown a panic, and no run is to blame for it.
        _ = contain(|| hook.get_mut()(error));
    } else if let Ok(text) = global_heap::format(format_args!("in the background: {error}"), MAX_REPORT_LEN) {
        vm.host.write_console(ConsoleStream::Error, &text);
        vm.host.write_console(ConsoleStream::Error, "\n");
    }
}

impl<Threads> Engine<Threads> {
    /// Calls `hook` with each rejection that has no handler when the job queue becomes empty, and no run fails for one.
    /// It also gets the exceptions and the limits of work that has outlasted its call, such as a timer.
    ///
    /// With no hook, evaluating source fails with the first rejection of its own, and the rest go to the
    /// [console](crate::Host::write_console).
    pub fn on_unhandled_rejection(&mut self, hook: impl FnMut(Error) + Send + 'static) {
        State::of(&self.vm).on_stray.replace(Some(Contained::new(Box::new(hook))));
    }
}
