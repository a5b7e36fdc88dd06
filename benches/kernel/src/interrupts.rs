//! The descriptor tables, and what happens on an exception.

use spin::Once;
use x86_64::VirtAddr;
use x86_64::instructions::tables::load_tss;
use x86_64::registers::control::Cr2;
use x86_64::registers::segmentation::{CS, Segment};
use x86_64::structures::DescriptorTablePointer;
use x86_64::structures::gdt::{Descriptor, GlobalDescriptorTable};
use x86_64::structures::idt::{Entry, HandlerFunc};
use x86_64::structures::tss::TaskStateSegment;

use crate::timer;

core::arch::global_asm!(
    include_str!("interrupts.s"),
    exception = sym on_exception,
    tick = sym timer::on_tick,
    options(att_syntax)
);

const EXCEPTION_COUNT: usize = 32;
/// The interrupt controllers' lines follow the exceptions, and the timer's is the first.
pub const TIMER_VECTOR: u8 = EXCEPTION_COUNT as u8;
const EXCEPTION_STACK_SIZE: usize = 32 << 10;

unsafe extern "C" {
    static exception_entries: [[u8; 16]; EXCEPTION_COUNT];
    static timer_entry: u8;
    static spurious_entry: u8;
}

/// Exceptions have a stack of their own, so that an overflow of the other can be reported.
static mut EXCEPTION_STACK: [u8; EXCEPTION_STACK_SIZE] = [0; EXCEPTION_STACK_SIZE];
static TASK: Once<TaskStateSegment> = Once::new();
static SEGMENTS: Once<GlobalDescriptorTable> = Once::new();
static GATES: Once<[Entry<HandlerFunc>; 256]> = Once::new();

pub fn load_tables() {
    let mut task = TaskStateSegment::new();
    task.interrupt_stack_table[0] =
        VirtAddr::from_ptr(&raw const EXCEPTION_STACK) + EXCEPTION_STACK_SIZE as u64;
    let mut segments = GlobalDescriptorTable::new();
    let code = segments.append(Descriptor::kernel_code_segment());
    let task = segments.append(Descriptor::tss_segment(TASK.call_once(|| task)));
    SEGMENTS.call_once(|| segments).load();
    // SAFETY: the selectors are those of the table just loaded, and the gates are static.
    unsafe {
        CS::set_reg(code);
        load_tss(task);
        let gates = GATES.call_once(|| core::array::from_fn(gate));
        let limit = (size_of_val(gates) - 1) as u16;
        x86_64::instructions::tables::lidt(&DescriptorTablePointer {
            limit,
            base: VirtAddr::from_ptr(gates),
        });
    }
}

fn gate(vector: usize) -> Entry<HandlerFunc> {
    let mut gate = Entry::missing();
    // SAFETY: `interrupts.s` has an entry for each kind, and the task has that stack.
    unsafe {
        if let Some(entry) = exception_entries.get(vector) {
            gate.set_handler_addr(VirtAddr::from_ptr(entry)).set_stack_index(0);
        } else {
            let entry = if vector == TIMER_VECTOR.into() { &timer_entry } else { &spurious_entry };
            gate.set_handler_addr(VirtAddr::from_ptr(entry));
        }
    }
    gate
}

/// `pushed` starts with the faulting address, or with an error code and then that address.
extern "sysv64" fn on_exception(vector: u32, pushed: &[u64; 2]) -> ! {
    panic!("exception {vector} with {pushed:#x?}; the last page fault was at {:#x}", Cr2::read_raw());
}
