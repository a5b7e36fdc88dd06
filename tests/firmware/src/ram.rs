//! The parts of RAM that `layout.x` draws, and how much of each has been used.

use core::alloc::{GlobalAlloc, Layout};
use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use cortex_m_rt::{STACK_PAINT_VALUE, heap_start};
use embedded_alloc::LlffHeap;
use ferrite_js_core::Buffer;

use crate::board::flashed;

unsafe extern "C" {
    static _stack_end: u32;
    static _stack_start: u32;
}

struct MeasuredHeap {
    heap: LlffHeap,
    peak: AtomicUsize,
}

#[global_allocator]
static HEAP: MeasuredHeap = MeasuredHeap { heap: LlffHeap::empty(), peak: AtomicUsize::new(0) };

// SAFETY: the inner heap does all the work.
unsafe impl GlobalAlloc for MeasuredHeap {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promise.
        let block = unsafe { self.heap.alloc(layout) };
        self.peak.fetch_max(self.heap.used(), Relaxed);
        block
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller's promise.
        unsafe { self.heap.dealloc(block, layout) }
    }
}

/// # Safety
/// It is called once, before anything is allocated.
pub unsafe fn start_heap() {
    // SAFETY: the layout gives these bytes to the heap.
    unsafe { HEAP.heap.init(heap_start().addr(), flashed().heap_size) };
}

pub fn peak_heap() -> usize {
    HEAP.peak.load(Relaxed)
}

fn arena_start() -> usize {
    (heap_start().addr() + flashed().heap_size).next_multiple_of(8)
}

pub fn total_size() -> usize {
    arena_start() + arena_size() - (&raw const _stack_end).addr()
}

/// All the RAM that is left.
pub fn arena_size() -> usize {
    ((&raw const _stack_end).addr() + flashed().ram_size).saturating_sub(arena_start())
}

/// # Safety
/// Any buffer that this gave before has been dropped.
pub unsafe fn arena() -> Buffer {
    // SAFETY: the layout gives these bytes to the arena, and the caller promises that they are free.
    Buffer::from_static(unsafe { core::slice::from_raw_parts_mut(arena_start() as *mut _, arena_size() / 8) })
}

/// The stack below the caller's frame.
pub fn stack_left() -> usize {
    cortex_m::register::msp::read() as usize - (&raw const _stack_end).addr()
}

/// The deepest that the stack has been since reset, which painted it.
pub fn peak_stack() -> usize {
    let mut lowest = &raw const _stack_end;
    // SAFETY: this goes up through the stack, and stops no later than at our own frame.
    while unsafe { lowest.read_volatile() } == STACK_PAINT_VALUE {
        lowest = lowest.wrapping_add(1);
    }
    (&raw const _stack_start).addr() - lowest.addr()
}
