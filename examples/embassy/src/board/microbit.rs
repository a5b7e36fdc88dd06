//! QEMU's micro:bit, given more memory. Its Cortex-M0 has the instructions of an RP2040.

use cortex_m::peripheral::syst::SystClkSource;
use cortex_m_rt::exception;
use cortex_m_semihosting::debug;

const CYCLES_PER_MILLISECOND: u32 = 16_000;
const UART_INTERRUPT: u32 = 2;

const START_RECEIVING: *mut u32 = 0x4000_2000 as _;
const START_SENDING: *mut u32 = 0x4000_2008 as _;
const HAS_RECEIVED: *mut u32 = 0x4000_2108 as _;
const HAS_SENT: *mut u32 = 0x4000_211C as _;
const INTERRUPT_ON: *mut u32 = 0x4000_2304 as _;
const ENABLE: *mut u32 = 0x4000_2500 as _;
const RECEIVED_BYTE: *mut u32 = 0x4000_2518 as _;
const BYTE_TO_SEND: *mut u32 = 0x4000_251C as _;

pub fn start() {
    const UART_MODE: u32 = 4;
    const ON_RECEIVING: u32 = 1 << 2;
    let mut core = cortex_m::Peripherals::take().expect("the board starts once");
    core.SYST.set_clock_source(SystClkSource::Core);
    core.SYST.set_reload(CYCLES_PER_MILLISECOND - 1);
    core.SYST.enable_interrupt();
    core.SYST.enable_counter();
    // SAFETY: these are the port's registers, and its interrupt has a handler.
    unsafe {
        ENABLE.write_volatile(UART_MODE);
        INTERRUPT_ON.write_volatile(ON_RECEIVING);
        START_SENDING.write_volatile(1);
        START_RECEIVING.write_volatile(1);
        core.NVIC.iser[0].write(1 << UART_INTERRUPT);
    }
}

pub fn send(byte: u8) {
    // SAFETY: these are the port's registers.
    unsafe {
        BYTE_TO_SEND.write_volatile(byte.into());
        while HAS_SENT.read_volatile() == 0 {}
        HAS_SENT.write_volatile(0);
    }
}

#[exception]
fn SysTick() {
    super::tick();
}

/// The port's is the only interrupt that is enabled.
#[exception]
unsafe fn DefaultHandler(_number: i16) {
    // SAFETY: these are the port's registers.
    unsafe {
        while HAS_RECEIVED.read_volatile() != 0 {
            HAS_RECEIVED.write_volatile(0);
            _ = super::RECEIVED.try_send(RECEIVED_BYTE.read_volatile() as u8);
        }
    }
}

#[exception(trampoline = false)]
unsafe fn HardFault() -> ! {
    exit(false)
}

/// Ends the emulator.
pub fn exit(has_passed: bool) -> ! {
    debug::exit(if has_passed { debug::EXIT_SUCCESS } else { debug::EXIT_FAILURE });
    loop {
        cortex_m::asm::wfi();
    }
}
