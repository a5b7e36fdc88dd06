//! The way in, and what the boot loader hands over.

use core::ops::Range;
use core::{ptr, slice};

use multiboot::information::{MemoryManagement, MemoryType, Multiboot, PAddr};

use crate::paging::{self, LARGE_PAGE};

core::arch::global_asm!(include_str!("boot.s"), main = sym crate::kernel_main, options(att_syntax));

/// What is kept of the loader's tables. Addresses are physical.
pub struct Handover {
    pub command_line: heapless::String<512>,
    /// The first module.
    pub script: Option<Range<u64>>,
    /// The largest stretch of whole large pages that nothing uses.
    pub free: Range<u64>,
}

struct IdentityMap;

impl MemoryManagement for IdentityMap {
    unsafe fn paddr_to_slice(&self, address: PAddr, len: usize) -> Option<&'static [u8]> {
        // SAFETY: the loader's tables are below 4 GiB, and `Handover::read` keeps no reference to them.
        (address != 0)
            .then(|| unsafe { slice::from_raw_parts(ptr::with_exposed_provenance(address as usize), len) })
    }

    unsafe fn allocate(&mut self, _: usize) -> Option<(PAddr, &mut [u8])> {
        None
    }

    unsafe fn deallocate(&mut self, _: PAddr) {}
}

impl Handover {
    /// # Safety
    /// `address` came from the loader, and the page tables are still those of `boot.s`.
    pub unsafe fn read(address: PAddr) -> Result<Self, &'static str> {
        let mut map = IdentityMap;
        // SAFETY: the caller's promise.
        let info = unsafe { Multiboot::from_ptr(address, &mut map) }.ok_or("the loader gave no tables")?;
        let command_line =
            info.command_line().unwrap_or("").try_into().map_err(|_| "the command line is too long")?;
        let script = info.modules().into_iter().flatten().next().map(|module| module.start..module.end);
        let (kernel_end, taken) = (paging::kernel_physical_end(), script.clone().unwrap_or(0..0));
        let regions = info.memory_regions().ok_or("the loader gave no memory map")?;
        let free = regions
            .filter(|region| region.memory_type() == MemoryType::Available)
            .map(|region| region.base_address().max(kernel_end)..region.base_address() + region.length())
            // Under UEFI, a loader may put the script anywhere.
            .flat_map(|free| [free.start..free.end.min(taken.start), free.start.max(taken.end)..free.end])
            .map(|free| free.start.next_multiple_of(LARGE_PAGE)..free.end - free.end % LARGE_PAGE)
            .max_by_key(|free| free.end.saturating_sub(free.start))
            .ok_or("there is no free memory")?;
        Ok(Self { command_line, script, free })
    }
}
