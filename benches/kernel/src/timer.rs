//! The timer interrupt, which keeps the time and ends a run that is overdue.

use core::sync::atomic::{AtomicU64, Ordering::Relaxed};

use ferrite_js_core::InterruptHandle;
use pic8259::ChainedPics;
use spin::Mutex;
use x86_64::instructions::interrupts;
use x86_64::instructions::port::Port;

use crate::interrupts::TIMER_VECTOR;
use crate::memory;

/// The interval timer's cycles in a millisecond.
const DIVISOR: u16 = 1193;

static MILLISECONDS: AtomicU64 = AtomicU64::new(0);
static TICKS_IN_COMPILED_CODE: AtomicU64 = AtomicU64::new(0);
/// Outside the handler, these are locked only with interrupts off.
static ALARM: Mutex<Option<(u64, InterruptHandle)>> = Mutex::new(None);
// SAFETY: the vectors are clear of the exceptions.
static CONTROLLERS: Mutex<ChainedPics> = Mutex::new(unsafe { ChainedPics::new_contiguous(TIMER_VECTOR) });

pub fn start() {
    const RATE_GENERATOR: u8 = 0x34;
    let (mut channel, mut mode) = (Port::new(0x40), Port::new(0x43));
    // SAFETY: these are the PC's own ports, and the only line that is unmasked has a handler.
    unsafe {
        mode.write(RATE_GENERATOR);
        DIVISOR.to_le_bytes().into_iter().for_each(|byte| channel.write(byte));
        let mut controllers = CONTROLLERS.lock();
        controllers.initialize();
        controllers.write_masks(!1, !0);
    }
    interrupts::enable();
}

pub fn milliseconds() -> u64 {
    MILLISECONDS.load(Relaxed)
}

pub fn ticks_in_compiled_code() -> u64 {
    TICKS_IN_COMPILED_CODE.load(Relaxed)
}

/// Runs `work`, and uses `handle` if that takes more than `limit_ms`.
pub fn with_alarm<T>(limit_ms: u64, handle: InterruptHandle, work: impl FnOnce() -> T) -> T {
    let set = |alarm| interrupts::without_interrupts(|| *ALARM.lock() = alarm);
    set(Some((milliseconds().saturating_add(limit_ms), handle)));
    let result = work();
    set(None);
    result
}

pub extern "sysv64" fn on_tick(interrupted_at: u64) {
    let now = MILLISECONDS.fetch_add(1, Relaxed) + 1;
    TICKS_IN_COMPILED_CODE.fetch_add(memory::is_compiled_code(interrupted_at).into(), Relaxed);
    // The handle stays where it is: dropping it here could call the allocator.
    if let Some((deadline, handle)) = &*ALARM.lock()
        && now >= *deadline
    {
        handle.interrupt();
    }
    // SAFETY: this is the interrupt that is being served.
    unsafe { CONTROLLERS.lock().notify_end_of_interrupt(TIMER_VECTOR) };
}
