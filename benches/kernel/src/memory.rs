//! The three kinds of memory that an engine needs: a global heap, an arena and a code space.

use core::ops::Range;
use core::ptr::NonNull;

use ferrite_js_core::Memory;
use ferrite_js_core::mir::{ExecutableMemory, Mapping};
use spin::{Mutex, MutexGuard, Once};
use talc::{ErrOnOom, Span, Talc, Talck};
use x86_64::structures::paging::{Size2MiB, Size4KiB};

use crate::paging::{self, Access};

const CODE_SIZE: u64 = 8 << 20;
const HEAP_SIZE: u64 = 32 << 20;
const ARENA_SIZE: u64 = 64 << 20;

/// The interrupt handlers never allocate, so they cannot meet this lock.
#[global_allocator]
static HEAP: Talck<Mutex<()>, ErrOnOom> = Talc::new(ErrOnOom).lock();

static ARENA: Region = Region::new();
static CODE: Region = Region::new();

/// Memory that is lent to one engine at a time.
struct Region {
    addresses: Once<Range<u64>>,
    loan: Mutex<()>,
}

struct Loan {
    addresses: Range<u64>,
    _guard: MutexGuard<'static, ()>,
}

impl Region {
    const fn new() -> Self {
        Self { addresses: Once::new(), loan: Mutex::new(()) }
    }

    fn set(&self, memory: *mut [u8]) {
        let start = memory.expose_provenance() as u64;
        self.addresses.call_once(|| start..start + memory.len() as u64);
    }

    fn lend(&'static self) -> Loan {
        let guard = self.loan.try_lock().expect("there is one engine at a time");
        Loan { addresses: self.addresses.get().expect("memory is divided at boot").clone(), _guard: guard }
    }
}

impl Loan {
    fn start(&self) -> NonNull<u8> {
        NonNull::new(core::ptr::with_exposed_provenance_mut(self.addresses.start as usize))
            .expect("a high address")
    }

    fn len(&self) -> usize {
        (self.addresses.end - self.addresses.start) as usize
    }
}

/// Divides physical memory among the three.
///
/// # Safety
/// `free` is whole large pages of RAM that nothing uses.
pub unsafe fn divide(free: Range<u64>) -> Result<(), &'static str> {
    let (heap, arena) = (free.start + CODE_SIZE, free.start + CODE_SIZE + HEAP_SIZE);
    if arena + ARENA_SIZE > free.end {
        return Err("the machine needs 128 MiB of memory");
    }
    // SAFETY: the caller's promise, and the parts do not overlap.
    unsafe {
        CODE.set(paging::map::<Size4KiB>(free.start..heap, Access::Execute));
        ARENA.set(paging::map::<Size2MiB>(arena..arena + ARENA_SIZE, Access::Write));
        let heap = paging::map::<Size2MiB>(heap..arena, Access::Write);
        let heap = Span::from_base_size(heap.cast(), heap.len());
        HEAP.lock().claim(heap).map(drop).map_err(|()| "the heap is too small")
    }
}

pub fn is_compiled_code(address: u64) -> bool {
    CODE.addresses.get().is_some_and(|code| code.contains(&address))
}

/// The fixed buffer that holds all of an engine's objects.
pub struct Arena(Loan);

impl Arena {
    pub fn take() -> Self {
        Self(ARENA.lend())
    }
}

// SAFETY: the pages are writable for ever, and the loan keeps others from them.
unsafe impl Memory for Arena {
    fn base(&self) -> NonNull<u8> {
        self.0.start()
    }

    fn size(&self) -> usize {
        self.0.len()
    }

    fn commit(&self, _: Range<usize>) -> bool {
        true
    }
}

/// Pages that are executable, but for those that are being written.
pub struct CodeSpace(Loan);

impl CodeSpace {
    pub fn take() -> Self {
        Self(CODE.lend())
    }

    fn protect(&mut self, range: Range<usize>, access: Access) {
        assert!(range.end <= self.0.len(), "a write stays inside the code space");
        let start = self.0.addresses.start;
        // SAFETY: the pages are ours, and no code runs in them while a write is open.
        unsafe { paging::protect(start + range.start as u64..start + range.end as u64, access) };
    }
}

// SAFETY: the loan keeps others from the pages, and x86 keeps its instruction cache coherent.
unsafe impl ExecutableMemory for CodeSpace {
    fn capacity(&self) -> usize {
        self.0.len()
    }

    fn map(&mut self) -> Option<Mapping> {
        Some(Mapping { write: self.0.start(), execute: self.0.start() })
    }

    fn begin_write(&mut self, range: Range<usize>) {
        self.protect(range, Access::Write);
    }

    fn end_write(&mut self, range: Range<usize>) {
        self.protect(range, Access::Execute);
    }
}
