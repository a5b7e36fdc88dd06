//! A bounded stack of cells that are ready to be used again.

use core::cell::Cell;

const CAPACITY: usize = 7;

/// Recycles short-lived cells of one kind and size. It does not keep them alive, so its owner
/// clears it at each collection.
#[derive(Default)]
#[repr(C)]
pub struct Pool {
    len: Cell<u32>,
    cells: [Cell<u32>; CAPACITY],
}

impl Pool {
    /// Takes the cell that came back last. The caller resets it.
    #[inline]
    pub fn rent(&self) -> Option<u32> {
        let cell = self.cells.get((self.len.get() as usize).wrapping_sub(1))?;
        self.len.set(self.len.get() - 1);
        Some(cell.get())
    }

    /// Takes a cell back. A full pool leaves it to the collector.
    #[inline]
    pub fn give_back(&self, cell: u32) {
        let len = self.len.get() as usize;
        debug_assert!(self.cells[..len].iter().all(|held| held.get() != cell), "returned twice");
        if let Some(place) = self.cells.get(len) {
            place.set(cell);
            self.len.set(self.len.get() + 1);
        }
    }

    pub fn clear(&self) {
        self.len.set(0);
    }
}
