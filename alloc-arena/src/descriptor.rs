//! What the side table says of each block. All zeros is a block that the collector does not care about.

use core::cell::Cell;

/// Ends a list of blocks. Block 0 is reserved, so it is never in one.
pub(crate) const NO_BLOCK: u32 = 0;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Use {
    /// Free, reserved or lent as scratch: nothing that the collector cares about.
    Other,
    /// Cells of one size class.
    Small,
    /// The first block of one large cell.
    Large,
    /// A later block of a large cell.
    Tail,
}

impl Use {
    pub const ALL: [Self; 4] = [Self::Other, Self::Small, Self::Large, Self::Tail];
}

pub(crate) struct Descriptor {
    /// One bit for each 32nd of the block that holds something remembered; for a `Mover`, something pinned.
    pub cards: Cell<u32>,
    /// Links the young list, or a size class's list of blocks with room.
    pub next: Cell<u32>,
    /// Links the remembered blocks; for a `Mover`, says where the block's contents went.
    pub link: Cell<u32>,
    /// The size, which is a multiple of 8, with the use and the parity in its low bits.
    packed: Cell<u32>,
}

const USE: u32 = 3;
const PARITY: u32 = 4;

impl Descriptor {
    fn set_part(&self, part: u32, bits: u32) {
        self.packed.set(self.packed.get() & !part | bits);
    }

    #[inline]
    pub fn usage(&self) -> Use {
        Use::ALL[(self.packed.get() & USE) as usize]
    }

    pub fn set_usage(&self, usage: Use) {
        self.set_part(USE, usage as u32);
    }

    /// The size of its cells; for a tail, the offset of its cell.
    #[inline]
    pub fn size(&self) -> u32 {
        self.packed.get() & !(USE | PARITY)
    }

    pub fn set_size(&self, size: u32) {
        self.set_part(!(USE | PARITY), size);
    }

    /// It differs from the allocator's while a full sweep has yet to reach the block. Says whether it has changed.
    pub fn set_parity(&self, parity: bool) -> bool {
        let before = self.packed.get();
        self.set_part(PARITY, if parity { PARITY } else { 0 });
        self.packed.get() != before
    }
}
