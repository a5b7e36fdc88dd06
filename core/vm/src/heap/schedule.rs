//! When to collect, and how much at a time. It all goes by bytes, and never by a clock.

use ferrite_js_arena::Cells;

const NURSERY_BYTES: u32 = 4 << 20;
/// Old garbage is looked for at the latest when this many times the heap's size has been allocated.
const FULL_COLLECTION_PERIOD: u64 = 32;
/// A heap up to this size may double between full collections. A larger one grows by this much, or by two fifths.
const FREE_GROWTH: u32 = 192 << 20;
/// While a collection is under way, it does at least this much work for each byte that is allocated.
const WORK_PER_BYTE: u32 = 8;
/// After a futile minor collection, this many full ones follow before another is tried.
const FULL_RUN: u8 = 4;
const OUTSIDE_BYTES_PER_FULL: u64 = 32 << 20;

#[derive(Clone, Copy)]
pub(super) struct Schedule {
    /// The work of one slice, which is about the bytes that it traces.
    pub slice: u32,
    /// The count of handed-out bytes at which the next slice is due.
    pub next_slice: u64,
    pub is_full_due: bool,
    /// The heap's size from which the next collection is a full one.
    full_threshold: u32,
    /// How many more collections are full ones because minor ones have been futile.
    full_run_left: u8,
    /// What the last full collection left in use.
    last_used: u32,
    /// The counts of handed-out bytes when the last collection ended, and the last full one.
    last_end: u64,
    last_full: u64,
    /// The memory outside the heap that cells have taken on since a full collection was last made due for it.
    outside_bytes: u64,
    /// How much is allocated between the slices of this collection, and how many more it is expected to take.
    step: u32,
    slices_left: i32,
}

/// A small nursery stays in the processor's cache, and a large one gives cells time to die. It grows where
/// much survives, once a program has allocated enough for that to matter.
fn nursery_for(survivors: u32, allocated: u64) -> u32 {
    (16 * u64::from(survivors)).min(allocated / 16).clamp(NURSERY_BYTES.into(), (4 * NURSERY_BYTES).into())
        as u32
}

fn room_in(cells: &Cells) -> u32 {
    cells.blocks().capacity_bytes() - cells.blocks().used_bytes()
}

impl Schedule {
    pub fn new(capacity: u32, slice: Option<u32>) -> Self {
        Self {
            slice: slice.unwrap_or((capacity / 16).clamp(8 << 10, 4 << 20)).max(1 << 10),
            next_slice: u64::from((capacity / 4).min(NURSERY_BYTES)),
            is_full_due: false,
            full_threshold: (capacity / 2).min(4 * NURSERY_BYTES),
            full_run_left: 0,
            last_used: 0,
            last_end: 0,
            last_full: 0,
            outside_bytes: 0,
            step: 0,
            slices_left: 0,
        }
    }

    /// Such memory counts as allocation. The cells that keep it are small, so the old ones need a rule of their own.
    pub fn add_outside_bytes(&mut self, cells: &Cells, bytes: u64) {
        self.next_slice = self.next_slice.saturating_sub(bytes);
        self.outside_bytes += bytes;
        if self.outside_bytes > u64::from(cells.blocks().occupied_bytes()).max(OUTSIDE_BYTES_PER_FULL) {
            (self.outside_bytes, self.is_full_due) = (0, true);
        }
    }

    /// Spaces a collection's slices so that it ends before the room does.
    pub fn begin(&mut self, cells: &Cells) {
        let slices = cells.blocks().occupied_bytes() / self.slice * 2 + 4;
        self.step = (self.slice / WORK_PER_BYTE).min(room_in(cells) / 2 / slices);
        self.slices_left = 2 * slices as i32;
    }

    /// The work of the slice that is due. It is more after a large allocation, which has itself taken long. It also
    /// doubles while a program keeps undoing the marker's work, so that every collection ends.
    pub fn next_budget(&mut self, cells: &Cells) -> u32 {
        let overdue = cells.handed_out_bytes().saturating_sub(self.next_slice).min(u32::MAX.into()) as u32;
        self.slices_left -= 1;
        self.next_slice = cells.handed_out_bytes() + u64::from(self.step);
        self.slice.saturating_mul(1 << (-self.slices_left).clamp(0, 24)).max(overdue)
    }

    /// Plans the next collection, when one has ended.
    pub fn end(&mut self, cells: &Cells, was_full: bool, survivors: u32) {
        let (blocks, allocated) = (cells.blocks(), cells.handed_out_bytes());
        // Scratch memory cannot wait for a collection, so the heap never plans to use all the room.
        let (used, heap, room) = (blocks.used_bytes(), blocks.occupied_bytes(), room_in(cells));
        let nursery = (heap / 4).min(8 * NURSERY_BYTES).max(nursery_for(survivors, allocated)).min(room / 2);
        // Where most of a large nursery survives, minor collections only mark what the next full one will mark again.
        let is_futile =
            survivors > NURSERY_BYTES && u64::from(survivors) > (allocated.saturating_sub(self.last_end)) / 2;
        if was_full {
            // If the heap has not grown for all that, its cells live a while and then die, and each gets marked less
            // often the more room there is.
            let is_steady = used < self.last_used + self.last_used / 8 && used > self.last_used / 2;
            self.full_run_left = if is_steady { self.full_run_left.saturating_sub(1) } else { 0 };
            let wanted = if self.full_run_left > 0 { heap.saturating_add(heap / 2) } else { heap };
            let growth = wanted.clamp(2 * NURSERY_BYTES, FREE_GROWTH).max(heap / 5 * 2).min(room / 2);
            (self.full_threshold, self.last_full, self.last_used) = (used + growth, allocated, used);
        } else {
            self.full_run_left = if is_futile { FULL_RUN + 1 } else { 0 };
        }
        let since_full = allocated.saturating_sub(self.last_full);
        let is_overdue = used > 4 * NURSERY_BYTES && since_full > FULL_COLLECTION_PERIOD * u64::from(used);
        let skips_minor = self.full_run_left > 0;
        self.is_full_due = skips_minor || (!was_full && (used >= self.full_threshold || is_overdue));
        let until_full = if skips_minor { self.full_threshold.saturating_sub(used) } else { 0 };
        let least = blocks.capacity_bytes().min(1 << 26) / 64;
        (self.next_slice, self.last_end) =
            (allocated + u64::from(nursery.max(until_full).max(least)), allocated);
    }

    /// How many free bytes are worth keeping from the system, for the program to grow into.
    pub fn worth_keeping(cells: &Cells) -> u32 {
        cells.blocks().occupied_bytes().max(2 * NURSERY_BYTES)
    }
}
