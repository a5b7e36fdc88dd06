//! What the firmware uses of Arm's MPS2 board: a UART, a timer, two LEDs, and scripts in flash.

use core::fmt;

use cortex_m_semihosting::debug;
use ferrite_js_core::{ConsoleStream, Host};
use volatile_register::RW;

pub const LED_COUNT: u8 = 2;

#[repr(C)]
struct UartRegisters {
    data: RW<u32>,
    state: RW<u32>,
    control: RW<u32>,
    interrupts: RW<u32>,
    baud_divider: RW<u32>,
}

fn uart() -> &'static UartRegisters {
    // SAFETY: the board has UART 0 there.
    unsafe { &*(0x4000_4000 as *const UartRegisters) }
}

pub fn leds() -> &'static RW<u32> {
    // SAFETY: the board has the LEDs' register there.
    unsafe { &*(0x4002_8000 as *const RW<u32>) }
}

/// It counts down at 25 MHz.
fn timer() -> &'static [RW<u32>; 3] {
    // SAFETY: the board has timer 0 there: its control, its value and what that is reloaded with.
    unsafe { &*(0x4000_0000 as *const [RW<u32>; 3]) }
}

pub fn restart_clock() {
    let [control, value, reload] = timer();
    // SAFETY: this only starts the timer, with no interrupt.
    unsafe {
        reload.write(u32::MAX);
        value.write(u32::MAX);
        control.write(1);
    }
}

/// Since the clock was restarted.
pub fn microseconds() -> u32 {
    !timer()[1].read() / 25
}

pub struct Serial;

impl Serial {
    pub fn start() {
        const TRANSMIT: u32 = 1;
        // SAFETY: this only sets the port to send, at 115,200 baud.
        unsafe {
            uart().baud_divider.write(217);
            uart().control.write(TRANSMIT);
        }
    }

    pub fn send(text: &str) {
        const IS_FULL: u32 = 1;
        for byte in text.bytes() {
            while uart().state.read() & IS_FULL != 0 {}
            // SAFETY: the port has room for it.
            unsafe { uart().data.write(byte.into()) };
        }
    }
}

impl fmt::Write for Serial {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        Self::send(text);
        Ok(())
    }
}

impl Host for Serial {
    fn monotonic_ns(&self) -> u64 {
        40 * u64::from(!timer()[1].read())
    }

    fn write_console(&self, _: ConsoleStream, text: &str) {
        Self::send(text);
    }
}

macro_rules! println {
    ($($format:tt)*) => {{
        // The port takes everything.
        let _ = core::fmt::Write::write_fmt(&mut $crate::board::Serial, format_args!($($format)*));
        $crate::board::Serial::send("\n");
    }};
}

/// What has been flashed beside the firmware. One build can so be tried with any amount of RAM, and any scripts.
#[repr(C)]
pub struct Flashed {
    pub ram_size: usize,
    pub heap_size: usize,
    /// Each script follows its length, as four bytes. A length of zero ends them.
    slots: [u8; (1 << 20) - 8],
}

pub fn flashed() -> &'static Flashed {
    unsafe extern "C" {
        static _flashed: Flashed;
    }
    // SAFETY: the layout has that much flash there.
    unsafe { &_flashed }
}

impl Flashed {
    pub fn scripts(&self) -> impl Iterator<Item = &[u8]> {
        let mut rest = &self.slots[..];
        core::iter::from_fn(move || {
            let len = u32::from_le_bytes(*rest.split_off(..4)?.first_chunk()?);
            rest.split_off(..len as usize).filter(|script| !script.is_empty())
        })
    }
}

/// The firmware enables no interrupt, so it needs no table of the 240 that there could be.
#[unsafe(link_section = ".vector_table.interrupts")]
#[unsafe(no_mangle)]
static __INTERRUPTS: [usize; 1] = [0];

/// Ends the emulator or the debugger's session.
pub fn exit(has_passed: bool) -> ! {
    debug::exit(if has_passed { debug::EXIT_SUCCESS } else { debug::EXIT_FAILURE });
    loop {
        cortex_m::asm::wfi();
    }
}

/// Reading the panic's details would keep the text and place of every panic in flash.
#[panic_handler]
fn on_panic(_info: &core::panic::PanicInfo<'_>) -> ! {
    #[cfg(feature = "panic-details")]
    println!("{_info}");
    Serial::send("panic\n");
    exit(false)
}

#[cortex_m_rt::exception(trampoline = false)]
unsafe fn HardFault() -> ! {
    Serial::send("hard fault\n");
    exit(false)
}
