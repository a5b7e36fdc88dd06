//! Cards: the 32nds of a block, by which the collector remembers what it has to look at again. A tiny arena
//! has one card, which stretches over all that has been remembered.

use core::ops::Range;

use crate::Cells;
use crate::descriptor::{NO_BLOCK, Use};

/// Something that was remembered.
pub enum Remembered {
    /// A marked small cell on a remembered card.
    Small(u32),
    /// A marked large cell, and a remembered stretch of it.
    Large(u32, Range<u32>),
}

impl Cells {
    #[inline]
    fn card_shift(&self) -> u32 {
        self.blocks.block_size().ilog2() - 5
    }

    /// The bit that stands for `offset` among its block's cards.
    #[inline]
    pub(crate) fn card_of(&self, offset: u32) -> u32 {
        1 << ((offset & (self.blocks.block_size() - 1)) >> self.card_shift())
    }

    #[inline]
    fn add_cards(&self, index: u32, cards: u32) {
        let descriptor = self.descriptor(index);
        if descriptor.cards.replace(descriptor.cards.get() | cards) == 0 {
            descriptor.link.set(self.remembered.replace(index));
        }
    }

    /// Remembers the card of `offset`: the start of a small cell, or any place in a large one.
    pub fn remember(&self, offset: u32) {
        if self.blocks.is_tiny() {
            let (first, last) = self.remembered_span.get().unwrap_or((offset, offset));
            return self.remembered_span.set(Some((first.min(offset), last.max(offset))));
        }
        self.add_cards(self.blocks.index_of(offset), self.card_of(offset));
    }

    /// Remembers each block that a stretch of a large cell lies in.
    pub fn remember_all(&self, stretch: Range<u32>) {
        let indices = self.blocks.index_of(stretch.start)..self.blocks.count_for(stretch.end);
        indices.rev().for_each(|index| self.add_cards(index, u32::MAX));
    }

    pub fn has_remembered(&self) -> bool {
        self.remembered.get() != NO_BLOCK || self.remembered_span.get().is_some()
    }

    /// Visits and forgets what is remembered in one block, if there is one.
    #[inline]
    pub fn take_remembered(&self, mut visit: impl FnMut(Remembered)) {
        if let Some((first, last)) = self.remembered_span.take() {
            return self.marked_among(first..last + 8).for_each(|cell| visit(Remembered::Small(cell)));
        } else if !self.has_remembered() {
            return;
        }
        let index = self.remembered.get();
        let (descriptor, start) = (self.descriptor(index), self.blocks.offset_of(index));
        self.remembered.set(descriptor.link.get());
        let (mut cards, shift) = (descriptor.cards.take(), self.card_shift());
        while cards != 0 {
            let first = cards.trailing_zeros();
            let end = first + (cards >> first).trailing_ones();
            cards &= u32::MAX.unbounded_shl(end);
            let mut stretch = start + (first << shift)..start + (end << shift);
            if descriptor.usage() == Use::Small {
                while let Some(cell) = self.next_mark(stretch.clone()) {
                    visit(Remembered::Small(cell));
                    stretch.start = cell + 8;
                }
            } else {
                let cell = self.cell_containing(start);
                if self.is_marked(cell) {
                    visit(Remembered::Large(cell, stretch));
                }
            }
        }
    }
}
