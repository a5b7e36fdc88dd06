//! Allocation and the write barrier.

use ferrite_js_arena::SizeClass;

use super::{Age, CellKind, Handle, Kind, RawCell, Rootable};
use crate::{Result, Scope, Termination, Value, Vm};

/// Making a cell larger than this can be interrupted.
const HUGE_SIZE: u32 = 16 << 20;

impl<'s> Scope<'s> {
    /// Allocates a zeroed, rooted cell.
    #[inline]
    pub(crate) fn allocate<H: CellKind<'s>>(&mut self, size: u32) -> Result<H> {
        let cell = self.allocate_raw(H::KIND as u8, size)?;
        // SAFETY: the header now says `H`, and the cell is rooted for `'s`.
        Ok(unsafe { H::from_offset(cell.offset()) })
    }

    /// As `allocate`, for a cell of `header_size` bytes and `count` items.
    #[inline]
    pub(crate) fn allocate_array<H: CellKind<'s>>(
        &mut self,
        header_size: u32,
        count: u32,
        item: u32,
    ) -> Result<H> {
        self.allocate(count.saturating_mul(item).saturating_add(header_size))
    }

    #[inline]
    pub(crate) fn allocate_raw(&mut self, kind: u8, size: u32) -> Result<RawCell<'s>> {
        // SAFETY: the arena gave us `size` bytes, rounded up to at least 16 and to a multiple of 8, and a
        // zeroed cell is safe to trace.
        unsafe {
            let cell = self.allocate_unfilled(kind.into(), size)?;
            let offset = cell.offset();
            self.store(offset + 8, 0u64);
            if size <= 32 {
                self.store(offset + (size.max(16) - 1) / 8 * 8, 0u64);
                self.store(offset + if size > 16 { 16 } else { 8 }, 0u64);
            } else {
                self.pointer(offset + 16).write_bytes(0, size as usize - 16);
            }
            Ok(cell)
        }
    }

    /// Allocates a rooted cell, and sets only its first word.
    ///
    /// # Safety
    /// Whatever the collector reads of it is filled before the next allocation.
    #[cfg_attr(not(any(debug_assertions, feature = "compact")), inline(always))]
    pub(crate) unsafe fn allocate_unfilled(&mut self, first_word: u64, size: u32) -> Result<RawCell<'s>> {
        let offset = match SizeClass::of(size).and_then(|class| self.cells.bump(class)) {
            Some(offset) => offset,
            None => self.allocate_and_charge(first_word as u8, size)?,
        };
        // SAFETY: the arena just gave us the cell, and the root keeps it alive for `'s`.
        unsafe {
            self.store(offset, first_word);
            let cell = RawCell::from_offset(offset);
            self.root(cell);
            Ok(cell.extend())
        }
    }

    /// Clearing a large cell is work. Fuel must not depend on the collector, which decides when a small
    /// cell comes this way and how large a weak table grows, so those are free.
    #[cold]
    fn allocate_and_charge(&mut self, kind: u8, size: u32) -> Result<u32> {
        let is_weak = kind == Kind::WeakList as u8 || kind == Kind::Ephemerons as u8;
        match SizeClass::of(size) {
            Some(_) => {}
            None if is_weak => self.check_clock_soon(),
            None => self.spend_later(size / 256),
        }
        let offset = self.allocate_slowly(size).inspect_err(|_| self.note_refused(size))?;
        if size > HUGE_SIZE {
            // The system takes longer to supply new pages than the caller will to fill them.
            self.in_stretches(offset..offset + size, 1, |bytes| {
                // SAFETY: they are in the new cell.
                bytes.step_by(4096).for_each(|byte| unsafe { self.pointer(byte).write_volatile(0) });
            })?;
        }
        Ok(offset)
    }

    /// Work that holds the collector off is done again, or is only the report of a limit.
    fn note_refused(&self, size: u32) {
        if self.termination() == Some(Termination::OutOfMemory) && !self.collector.is_held_off.get() {
            self.collector.refused_size.set(size);
        }
    }

    #[cold]
    pub(crate) fn allocate_slowly(&mut self, size: u32) -> Result<u32> {
        if size > self.cells.blocks().capacity_bytes() {
            return Err(self.terminate(Termination::OutOfMemory));
        }
        self.collect_if_due(true);
        let offset = match self.cells.allocate(size) {
            Some(offset) => Ok(offset),
            None => self.make_room_for(&mut |cx| cx.cells.allocate(size)),
        };
        if self.collector.is_stressed {
            self.cells.drop_runs();
        } else if self.cells.blocks().has_allowance() {
            self.cells.end_runs();
        }
        offset
    }
}

impl Vm {
    /// Allocates a small cell, if that takes no more than a bump. Only its first word is set.
    #[cfg_attr(not(any(debug_assertions, feature = "compact")), inline(always))]
    pub(crate) fn try_allocate(&self, first_word: u64, size: u32) -> Option<u32> {
        let offset = self.cells.bump(SizeClass::of(size)?)?;
        // SAFETY: the arena just gave us the cell.
        unsafe { self.store(offset, first_word) };
        Some(offset)
    }

    /// Whether storing a reference into `cell` needs the barrier's slow path.
    #[inline(always)]
    pub(crate) fn is_old<'a>(&self, cell: impl Handle<'a>) -> bool {
        RawCell::of(cell).age(self) == Age::Old
    }

    /// The write barrier: follows any store of a reference into `owner`'s own fields.
    #[cfg_attr(not(any(debug_assertions, feature = "compact")), inline(always))]
    pub(crate) fn barrier<'a>(&self, owner: impl Handle<'a>) {
        let owner = RawCell::of(owner);
        if owner.age(self) == Age::Old {
            self.remember_cell(owner);
        }
    }

    #[cold]
    pub(crate) fn remember_cell(&self, cell: RawCell<'_>) {
        cell.set_age(self, Age::Remembered);
        self.cells.remember(cell.offset());
    }

    /// The barrier's slow path for a value stored at `slot`, in an old `owner` or in its storage.
    #[cold]
    pub fn remember_slot(&self, owner: RawCell<'_>, slot: u32) {
        if self.cells.is_in_large_cell(slot) { self.cells.remember(slot) } else { self.remember_cell(owner) }
    }

    /// # Safety
    /// `slot` holds a value, and is in `owner` or in storage that is traced with it.
    #[cfg_attr(not(any(debug_assertions, feature = "compact")), inline(always))]
    pub(crate) unsafe fn store_value<'a>(&self, owner: impl Handle<'a>, slot: u32, value: Value<'_>) {
        // SAFETY: the caller's promise.
        unsafe { self.store(slot, value) };
        let owner = RawCell::of(owner);
        if value.is_reference() && owner.age(self) == Age::Old {
            self.remember_slot(owner, slot);
        }
    }
}
