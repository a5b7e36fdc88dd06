//! QEMU's RISC-V `virt` machine. Without its atomic and floating-point extensions, it has the instructions of an ESP32-C3.

use riscv::interrupt::{self, Interrupt};

const TIME_PER_MILLISECOND: u64 = 10_000;
const UART_INTERRUPT: u32 = 10;

const FINISHER: *mut u32 = 0x0010_0000 as _;
/// The timer interrupts when it gets to this.
const ALARM: *mut u64 = 0x0200_4000 as _;
const UART_PRIORITY: *mut u32 = (0x0C00_0000 + 4 * UART_INTERRUPT) as _;
const ENABLED_INTERRUPTS: *mut u32 = 0x0C00_2000 as _;
const CLAIM: *mut u32 = 0x0C20_0004 as _;
const UART_DATA: *mut u8 = 0x1000_0000 as _;
const UART_INTERRUPT_ON: *mut u8 = 0x1000_0001 as _;
const UART_STATUS: *mut u8 = 0x1000_0005 as _;

const HAS_RECEIVED: u8 = 1;
const CAN_SEND: u8 = 1 << 5;

pub fn start() {
    // SAFETY: these are the machine's registers, and both interrupts have handlers.
    unsafe {
        ALARM.write_volatile(TIME_PER_MILLISECOND);
        UART_PRIORITY.write_volatile(1);
        ENABLED_INTERRUPTS.write_volatile(1 << UART_INTERRUPT);
        UART_INTERRUPT_ON.write_volatile(HAS_RECEIVED);
        interrupt::enable_interrupt(Interrupt::MachineTimer);
        interrupt::enable_interrupt(Interrupt::MachineExternal);
        interrupt::enable();
    }
}

pub fn send(byte: u8) {
    // SAFETY: these are the port's registers.
    unsafe {
        while UART_STATUS.read_volatile() & CAN_SEND == 0 {}
        UART_DATA.write_volatile(byte);
    }
}

#[riscv_rt::core_interrupt(Interrupt::MachineTimer)]
fn on_timer() {
    // SAFETY: this is the timer's register.
    unsafe { ALARM.write_volatile(ALARM.read_volatile() + TIME_PER_MILLISECOND) };
    super::tick();
}

/// The port's is the only such interrupt that is enabled.
#[riscv_rt::core_interrupt(Interrupt::MachineExternal)]
fn on_external() {
    // SAFETY: these are the registers of the port and of the interrupt controller.
    unsafe {
        let claimed = CLAIM.read_volatile();
        while UART_STATUS.read_volatile() & HAS_RECEIVED != 0 {
            _ = super::RECEIVED.try_send(UART_DATA.read_volatile());
        }
        CLAIM.write_volatile(claimed);
    }
}

#[unsafe(export_name = "ExceptionHandler")]
extern "C" fn on_exception(_: &riscv_rt::TrapFrame) -> ! {
    exit(false)
}

/// Ends the emulator.
pub fn exit(has_passed: bool) -> ! {
    const PASS: u32 = 0x5555;
    const FAIL_WITH_STATUS_1: u32 = 0x1_3333;
    // SAFETY: this is the register of the device that does so.
    unsafe { FINISHER.write_volatile(if has_passed { PASS } else { FAIL_WITH_STATUS_1 }) };
    loop {
        riscv::asm::wfi();
    }
}
