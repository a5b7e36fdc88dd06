//! Room in executable memory, and all access to it.
//!
//! After the table of gates, the space is cut into *zones*, each as large as a conditional jump can cross. Both
//! sections of a function lie in one zone. There, hot code is taken from the lowest free range and cold code from the
//! highest, so each is packed with its own kind, and one fragment tends to start where the last one ended.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::ops::Range;

use ferrite_js_mir::{Declined, ExecutableMemory, Mapping};

use crate::{Assembler, Placement, Sections};

/// Hot code prefers a free range with this much to spare, so that its successors can follow it.
const ROOM_TO_GROW: u32 = 256;

pub struct CodeSpace {
    memory: Box<dyn ExecutableMemory>,
    mapping: Option<Mapping>,
    capacity: u32,
    zones_start: u32,
    zone_bytes: u32,
    zones: Vec<Zone>,
}

#[derive(Clone, Copy)]
pub struct Request {
    pub hot_bytes: u32,
    pub cold_bytes: u32,
    /// The hot code starts on a multiple of this.
    pub alignment: u32,
    /// Where its room should start if that is free.
    pub wanted: Option<u32>,
}

/// The room that one function has.
pub struct Room {
    /// With any padding before the code, which ends where this does.
    pub hot: Range<u32>,
    pub cold: Range<u32>,
}

impl Room {
    pub fn bytes(&self) -> usize {
        self.hot.len() + self.cold.len()
    }
}

impl CodeSpace {
    pub fn new<A: Assembler>(memory: Box<dyn ExecutableMemory>) -> Self {
        let reachable = memory.capacity().min(A::JUMP_REACH as usize) as u32;
        let capacity = reachable - reachable % A::INSTRUCTION_ALIGNMENT;
        Self {
            memory,
            mapping: None,
            capacity,
            zones_start: 0,
            zone_bytes: A::CONDITIONAL_REACH,
            zones: Vec::new(),
        }
    }

    pub fn another<A: Assembler>(&self) -> Option<Self> {
        self.memory.another().map(Self::new::<A>)
    }

    pub fn capacity(&self) -> u32 {
        self.capacity
    }

    /// Maps the memory if that is still to do, and makes room of all but its first `reserved` bytes.
    pub fn map(&mut self, reserved: u32) -> Result<(), Declined> {
        if self.mapping.is_none() {
            self.mapping = Some(self.memory.map().ok_or(Declined::CodeSpaceFull)?);
            self.zones_start = reserved;
            for start in (reserved..self.capacity).step_by(self.zone_bytes as usize) {
                let mut zone = Zone::default();
                zone.free(start..self.capacity.min(start + self.zone_bytes));
                self.zones.push(zone);
            }
        }
        Ok(())
    }

    pub fn allocate(&mut self, request: Request) -> Result<Room, Declined> {
        // No amount of throwing code away would make room for this.
        if request.hot_bytes + request.cold_bytes + request.alignment > self.zone_bytes {
            return Err(Declined::TooComplex);
        }
        let preferred = request.wanted.map(|wanted| self.zone_of(wanted));
        let mut candidates = preferred.into_iter().chain(0..self.zones.len());
        candidates.find_map(|zone| self.zones.get_mut(zone)?.allocate(request)).ok_or(Declined::CodeSpaceFull)
    }

    pub fn free(&mut self, room: Room) {
        for range in [room.hot, room.cold].into_iter().filter(|range| !range.is_empty()) {
            let zone = self.zone_of(range.start);
            self.zones[zone].free(range);
        }
    }

    /// The address at which the byte at `offset` runs.
    pub fn address(&self, offset: u32) -> u64 {
        self.mapping().execute.as_ptr().expose_provenance() as u64 + u64::from(offset)
    }

    /// Finishes what the assembler holds, and writes it.
    pub fn write(&mut self, sections: &mut Sections, placement: Placement) {
        let mapping = self.mapping();
        sections.finish(placement, self.address(0), |offset, bytes| {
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

    fn zone_of(&self, offset: u32) -> usize {
        ((offset - self.zones_start) / self.zone_bytes) as usize
    }
}

#[derive(Default)]
struct Zone {
    /// In order, with no two touching and none empty.
    free: Vec<Range<u32>>,
}

impl Zone {
    fn allocate(&mut self, request: Request) -> Option<Room> {
        let hot = self.allocate_hot(request)?;
        let Some(cold) = self.allocate_cold(request.cold_bytes) else {
            self.free(hot);
            return None;
        };
        Some(Room { hot, cold })
    }

    fn allocate_hot(&mut self, Request { hot_bytes, alignment, wanted, .. }: Request) -> Option<Range<u32>> {
        let end_in = |free: &Range<u32>| free.start.next_multiple_of(alignment).saturating_add(hot_bytes);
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

    fn allocate_cold(&mut self, bytes: u32) -> Option<Range<u32>> {
        if bytes == 0 {
            return Some(0..0);
        }
        let position = self.free.iter().rposition(|free| free.end - free.start >= bytes)?;
        let taken = self.free[position].end - bytes..self.free[position].end;
        self.shrink(position, self.free[position].start..taken.start);
        Some(taken)
    }

    fn free(&mut self, mut range: Range<u32>) {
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

    fn shrink(&mut self, position: usize, rest: Range<u32>) {
        if rest.is_empty() {
            self.free.remove(position);
        } else {
            self.free[position] = rest;
        }
    }
}
