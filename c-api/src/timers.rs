//! Timers, which the host's main loop fires.

use core::mem::MaybeUninit;

use crate::engine::{FerriteEngine, enter};
use crate::limits::FERRITE_UNLIMITED;
use crate::pointers::required;
use crate::run::{FERRITE_PAUSABLE, check_flags, finished};
use crate::status::FerriteStatus;

/// How long it is until the next timer is due: zero if it is due now, and `FERRITE_UNLIMITED` if none is set. Ask again
/// after any call that runs a script.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferrite_next_timer(
    engine: *mut FerriteEngine,
    nanoseconds: Option<&mut MaybeUninit<u64>>,
) -> FerriteStatus {
    let ask = |engine: &FerriteEngine| {
        let delay = engine.with_engine(|engine| Ok(engine.next_timer()))?;
        required(nanoseconds)?.write(delay.map_or(FERRITE_UNLIMITED, |delay| delay.as_nanos() as u64));
        Ok(())
    };
    // SAFETY: the header's contract.
    unsafe { enter(engine, ask) }
}

/// Fires the timers that are due, each as a run. It stops at the first that fails, and the others stay due. With
/// `FERRITE_PAUSABLE` it fires at most one. Timers wait while a run is paused.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferrite_run_timers(engine: *mut FerriteEngine, flags: u32) -> FerriteStatus {
    let fire = |engine: &FerriteEngine| {
        check_flags(flags, FERRITE_PAUSABLE)?;
        engine.with_engine(|engine| match flags {
            FERRITE_PAUSABLE => finished(engine.start_timer()?),
            _ => Ok(engine.run_timers()?),
        })
    };
    // SAFETY: the header's contract.
    unsafe { enter(engine, fire) }
}
