//! Room in executable memory, and all access to it.
//!
//! Hot code is taken from the lowest free range and cold code from the highest, so each is packed
//! with its own kind, and one fragment tends to start where the last one ended.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::ops::Range;

use ferrite_js_mir::{Declined, ExecutableMemory, Mapping};

use crate::assembler::{Assembler, Placement};

/// Hot code prefers a free range with this much to spare, so that its successors can follow it.
const ROOM_TO_GROW: u32 = 256;

pub struct CodeSpace {
    memory: Box<dyn ExecutableMemory>,
    mapping: Option<Mapping>,
    capacity: u32,
    /// In order, with no two touching and none empty.
    free: Vec<Range<u32>>,
}

impl CodeSpace {
    pub fn new(memory: Box<dyn ExecutableMemory>) -> Self {
        // Every jump must reach everywhere.
        let capacity = memory.capacity().min(i32::MAX as usize) as u32;
        Self { memory, mapping: None, capacity, free: Vec::new() }
    }

    pub fn another(&self) -> Option<Self> {
        self.memory.another().map(Self::new)
    }

    pub fn capacity(&self) -> u32 {
        self.capacity
    }

    /// Maps the memory if that is still to do. Until then there is no room.
    pub fn map(&mut self) -> Result<(), Declined> {
        if self.mapping.is_none() {
            self.mapping = Some(self.memory.map().ok_or(Declined::CodeSpaceFull)?);
            self.free(0..self.capacity);
        }
        Ok(())
    }

    /// Takes room for `bytes` that end where the range ends, and start on a multiple of `alignment`.
    /// The range starts at `wanted` if it can.
    pub fn allocate_hot(&mut self, bytes: u32, alignment: u32, wanted: Option<u32>) -> Option<Range<u32>> {
        let end_in = |free: &Range<u32>| free.start.next_multiple_of(alignment).saturating_add(bytes);
        let fits = |free: &Range<u32>, spare: u32| end_in(free).saturating_add(spare) <= free.end;
        let position = wanted
            .and_then(|wanted| self.free.binary_search_by_key(&wanted, |free| free.start).ok())
            .filter(|&position| fits(&self.free[position], 0))
            .or_else(|| self.free.iter().position(|free| fits(free, ROOM_TO_GROW)))
            .or_else(|| self.free.iter().position(|free| fits(free, 0)))?;
        let taken = self.free[position].start..end_in(&self.free[position]);
        self.shrink(position, taken.end..self.free[position].end);
        Some(taken)
    }

    pub fn allocate_cold(&mut self, bytes: u32) -> Option<Range<u32>> {
        if bytes == 0 {
            return Some(0..0);
        }
        let position = self.free.iter().rposition(|free| free.end - free.start >= bytes)?;
        let taken = self.free[position].end - bytes..self.free[position].end;
        self.shrink(position, self.free[position].start..taken.start);
        Some(taken)
    }

    pub fn free(&mut self, mut range: Range<u32>) {
        if range.is_empty() {
            return;
        }
        let position = self.free.partition_point(|free| free.start < range.start);
        if self.free.get(position).is_some_and(|after| after.start == range.end) {
            range.end = self.free.remove(position).end;
        }
        match self.free[..position].last_mut() {
            Some(before) if before.end == range.start => before.end = range.end,
            _ => self.free.insert(position, range),
        }
    }

    /// The address at which the byte at `offset` runs.
    pub fn address(&self, offset: u32) -> u64 {
        self.mapping().execute.as_ptr().expose_provenance() as u64 + u64::from(offset)
    }

    /// Finishes what the assembler holds, and writes it.
    pub fn write(&mut self, asm: &mut Assembler, placement: Placement) {
        let mapping = self.mapping();
        asm.finish(placement, self.address(0), |offset, bytes| {
            let range = offset as usize..offset as usize + bytes.len();
            assert!(range.end <= self.capacity as usize, "code is written inside the code space");
            self.memory.begin_write(range.clone());
            // SAFETY: the range is inside the mapping and open for writing, and `bytes` is not in it.
            unsafe {
                mapping.write.add(range.start).as_ptr().copy_from_nonoverlapping(bytes.as_ptr(), bytes.len())
            };
            self.memory.end_write(range);
        });
    }

    /// Code that has been written.
    pub fn read(&self, range: Range<u32>) -> &[u8] {
        assert!(range.start <= range.end && range.end <= self.capacity, "code is inside the code space");
        // SAFETY: written code is readable, and changes only through `&mut self`.
        unsafe {
            core::slice::from_raw_parts(
                self.mapping().execute.add(range.start as usize).as_ptr(),
                range.len(),
            )
        }
    }

    fn mapping(&self) -> Mapping {
        self.mapping.expect("there is code only once the space is mapped")
    }

    fn shrink(&mut self, position: usize, rest: Range<u32>) {
        if rest.is_empty() {
            self.free.remove(position);
        } else {
            self.free[position] = rest;
        }
    }
}
