//! The kernel's page tables. They map only the high half, and [`Access`] cannot say that a page is
//! both writable and executable.

use core::ops::Range;

use spin::Mutex;
use x86_64::registers::control::{Cr3, Cr3Flags};
use x86_64::structures::paging::{
    FrameAllocator, Mapper, OffsetPageTable, Page, PageSize, PageTable, PageTableFlags as Flags, PhysFrame,
    Size2MiB, Size4KiB,
};
use x86_64::{PhysAddr, VirtAddr};

pub const LARGE_PAGE: u64 = Size2MiB::SIZE;
/// The kernel's image is this far above where it was loaded.
const KERNEL_BASE: u64 = 0xFFFF_FFFF_8000_0000;
/// Other memory, where it is mapped at all, is this far above its physical address.
const BUFFERS_BASE: u64 = 0xFFFF_9000_0000_0000;
const TABLE_COUNT: usize = 32;

unsafe extern "C" {
    static text_start: u8;
    static constants_start: u8;
    static data_start: u8;
    static data_end: u8;
    static stack_start: u8;
    static stack_end: u8;
}

#[derive(Clone, Copy)]
pub enum Access {
    Read,
    Write,
    Execute,
}

impl Access {
    fn flags(self) -> Flags {
        match self {
            Self::Read => Flags::PRESENT | Flags::NO_EXECUTE,
            Self::Write => Flags::PRESENT | Flags::NO_EXECUTE | Flags::WRITABLE,
            Self::Execute => Flags::PRESENT,
        }
    }
}

/// The first is the root, and the rest are handed out in order.
static mut TABLES: [PageTable; TABLE_COUNT] = [const { PageTable::new() }; TABLE_COUNT];
static SPARE_TABLES: Mutex<SpareTables> = Mutex::new(SpareTables(1..TABLE_COUNT as u64));

struct SpareTables(Range<u64>);

fn table_frame(index: u64) -> PhysFrame {
    PhysFrame::containing_address(PhysAddr::new(physical(&raw const TABLES))) + index
}

// SAFETY: each table is handed out once, and has no other use.
unsafe impl FrameAllocator<Size4KiB> for SpareTables {
    fn allocate_frame(&mut self) -> Option<PhysFrame> {
        self.0.next().map(table_frame)
    }
}

fn physical<T>(in_kernel: *const T) -> u64 {
    in_kernel.addr() as u64 - KERNEL_BASE
}

pub fn kernel_physical_end() -> u64 {
    physical(&raw const stack_end)
}

fn with_tables(change: impl FnOnce(&mut OffsetPageTable<'_>, &mut SpareTables)) {
    let mut spare = SPARE_TABLES.lock();
    // SAFETY: the lock makes this the only reference, and every table is in the kernel's image.
    let mut tables = unsafe {
        OffsetPageTable::new(&mut *(&raw mut TABLES).cast::<PageTable>(), VirtAddr::new(KERNEL_BASE))
    };
    change(&mut tables, &mut spare);
}

/// # Safety
/// Nothing else has a use for the memory that `access` conflicts with.
unsafe fn map_at<S: PageSize + core::fmt::Debug>(base: u64, memory: Range<u64>, access: Access)
where
    for<'t> OffsetPageTable<'t>: Mapper<S>,
{
    with_tables(|tables, spare| {
        for address in (memory.start - memory.start % S::SIZE..memory.end).step_by(S::SIZE as usize) {
            let page = Page::<S>::containing_address(VirtAddr::new(base + address));
            let frame = PhysFrame::containing_address(PhysAddr::new(address));
            let parents = Flags::PRESENT | Flags::WRITABLE;
            // SAFETY: the caller's promise.
            let mapped =
                unsafe { tables.map_to_with_table_flags(page, frame, access.flags(), parents, spare) };
            mapped.expect("the page is unmapped, and there are enough tables").flush();
        }
    });
}

/// Maps the kernel's image, and leaves the tables of `boot.s`.
///
/// # Safety
/// Nothing refers to low addresses any more, the descriptor tables included.
pub unsafe fn take_over() {
    let parts = [
        (&raw const text_start, &raw const constants_start, Access::Execute),
        (&raw const constants_start, &raw const data_start, Access::Read),
        (&raw const data_start, &raw const data_end, Access::Write),
        (&raw const stack_start, &raw const stack_end, Access::Write),
    ];
    // SAFETY: each part stays at its address, with the access that it needs.
    unsafe {
        for (start, end, access) in parts {
            map_at::<Size4KiB>(KERNEL_BASE, physical(start)..physical(end), access);
        }
        Cr3::write(table_frame(0), Cr3Flags::empty());
    }
}

/// Maps physical memory in pages of size `S`, and gives its new address.
///
/// # Safety
/// It is RAM, and if it is to be written then nothing else uses those pages.
pub unsafe fn map<S: PageSize + core::fmt::Debug>(memory: Range<u64>, access: Access) -> *mut [u8]
where
    for<'t> OffsetPageTable<'t>: Mapper<S>,
{
    // SAFETY: the caller's promise.
    unsafe { map_at::<S>(BUFFERS_BASE, memory.clone(), access) };
    let start = core::ptr::with_exposed_provenance_mut((BUFFERS_BASE + memory.start) as usize);
    core::ptr::slice_from_raw_parts_mut(start, (memory.end - memory.start) as usize)
}

/// Changes the access to the small pages that hold `addresses`.
///
/// # Safety
/// Nothing relies on the access that they had.
pub unsafe fn protect(addresses: Range<u64>, access: Access) {
    with_tables(|tables, _| {
        for address in
            (addresses.start & !(Size4KiB::SIZE - 1)..addresses.end).step_by(Size4KiB::SIZE as usize)
        {
            let page = Page::<Size4KiB>::containing_address(VirtAddr::new(address));
            // SAFETY: the caller's promise.
            unsafe { tables.update_flags(page, access.flags()) }.expect("the page is mapped").flush();
        }
    });
}
