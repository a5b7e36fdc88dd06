//! The limits that can change between runs. Memory and stack are fixed by `ferrite_create`.

use core::time::Duration;

use crate::engine::{FerriteEngine, enter};
use crate::status::{FERRITE_WRONG_STATE, FerriteStatus, status_of};

/// Lifts a limit, which is how an engine starts.
pub const FERRITE_UNLIMITED: u64 = 0xFFFF_FFFF_FFFF_FFFF;

fn limit(amount: u64) -> Option<u64> {
    (amount != FERRITE_UNLIMITED).then_some(amount)
}

/// Limits the work of all later runs together. A unit is about one call or one turn of a loop.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferrite_set_fuel(engine: *mut FerriteEngine, fuel: u64) -> FerriteStatus {
    let set = |engine: &FerriteEngine| {
        engine.with_engine(|engine| {
            engine.set_fuel(limit(fuel));
            Ok(())
        })
    };
    // SAFETY: the header's contract.
    unsafe { enter(engine, set) }
}

/// Limits the time of each later run. The engine's configuration must have `monotonic_ns`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferrite_set_timeout(engine: *mut FerriteEngine, nanoseconds: u64) -> FerriteStatus {
    let set = |engine: &FerriteEngine| {
        engine.config.monotonic_ns.ok_or(FERRITE_WRONG_STATE)?;
        engine.with_engine(|engine| {
            engine.set_timeout(limit(nanoseconds).map(Duration::from_nanos));
            Ok(())
        })
    };
    // SAFETY: the header's contract.
    unsafe { enter(engine, set) }
}

/// Ends the current run, or the next if there is none. It only sets a flag, so any thread or interrupt
/// handler may call it while the engine exists.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferrite_interrupt(engine: *const FerriteEngine) -> FerriteStatus {
    // SAFETY: the header's contract. The handle never changes, and is `Sync`.
    status_of(|| unsafe { FerriteEngine::at(engine) }.map(|engine| engine.interrupt.interrupt()))
}
