//! What a chip's HAL would supply: embassy's clock, and a serial port that interrupts when it has a byte.

#[cfg_attr(target_arch = "arm", path = "microbit.rs")]
#[cfg_attr(target_arch = "riscv32", path = "virt.rs")]
mod chip;

use core::cell::RefCell;
use core::fmt;
use core::task::Waker;

use critical_section::Mutex;
use embassy_sync::blocking_mutex::raw::CriticalSectionRawMutex;
use embassy_sync::channel::Channel;
use embassy_time_queue_utils::Queue;

pub use self::chip::{exit, start};

/// What the serial port has received. When it is full, further bytes are lost.
pub static RECEIVED: Channel<CriticalSectionRawMutex, u8, 128> = Channel::new();

pub struct Serial;

impl fmt::Write for Serial {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        text.bytes().for_each(chip::send);
        Ok(())
    }
}

macro_rules! print {
    ($($format:tt)*) => {{
        // The port takes everything.
        let _ = core::fmt::Write::write_fmt(&mut $crate::board::Serial, format_args!($($format)*));
    }};
}

/// The milliseconds since the start, and who is waiting for which.
struct Clock(Mutex<RefCell<(u64, Queue)>>);

embassy_time_driver::time_driver_impl!(static CLOCK: Clock = Clock(Mutex::new(RefCell::new((0, Queue::new())))));

impl embassy_time_driver::Driver for Clock {
    fn now(&self) -> u64 {
        critical_section::with(|section| self.0.borrow_ref(section).0)
    }

    fn schedule_wake(&self, at: u64, waker: &Waker) {
        critical_section::with(|section| self.0.borrow_ref_mut(section).1.schedule_wake(at, waker));
    }
}

/// The chip calls this from an interrupt, each millisecond.
fn tick() {
    critical_section::with(|section| {
        let (now, queue) = &mut *CLOCK.0.borrow_ref_mut(section);
        *now += 1;
        queue.next_expiration(*now);
    });
}

#[panic_handler]
fn on_panic(_: &core::panic::PanicInfo<'_>) -> ! {
    print!("panic\n");
    exit(false)
}
