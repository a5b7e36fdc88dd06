//! The serial port, the cycle counter, and the way out.

use core::arch::x86_64::{__cpuid, _rdtsc};

use uart_16550::SerialPort;
use x86_64::instructions::port::Port;
use x86_64::instructions::random::RdRand;
use x86_64::instructions::{hlt, interrupts};

/// Writes to the serial port.
macro_rules! print {
    ($($format:tt)*) => {{
        // The port takes everything.
        let _ = core::fmt::Write::write_fmt(&mut $crate::machine::serial(), format_args!($($format)*));
    }};
}

macro_rules! println {
    ($($format:tt)*) => { print!("{}\n", format_args!($($format)*)) };
}

/// COM1. It has no lock, so that a panic can always be reported.
pub fn serial() -> SerialPort {
    // SAFETY: this is the PC's own port.
    unsafe { SerialPort::new(0x3F8) }
}

pub fn cycles() -> u64 {
    // SAFETY: every x86-64 processor has the counter.
    unsafe { _rdtsc() }
}

pub fn random_bits() -> u64 {
    RdRand::new().and_then(RdRand::get_u64).unwrap_or_else(cycles)
}

/// Halts. Under QEMU's `isa-debug-exit`, it exits with status 33 for a pass and 35 for a failure.
pub fn stop(has_passed: bool) -> ! {
    println!("{}", if has_passed { "PASSED" } else { "FAILED" });
    interrupts::disable();
    let is_virtual = __cpuid(1).ecx >> 31 == 1;
    if is_virtual {
        // SAFETY: virtual machines have nothing else at this port.
        unsafe { Port::new(0xF4).write(if has_passed { 16u32 } else { 17 }) };
    }
    loop {
        hlt();
    }
}

#[panic_handler]
fn on_panic(info: &core::panic::PanicInfo<'_>) -> ! {
    println!("\n{info}");
    stop(false)
}
