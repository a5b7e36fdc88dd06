//! Stack slots.
//!
//! Each value is given a colour when it is defined, different from that of every other live value;
//! in SSA form one pass in dominance order is enough for that. A colour becomes a slot only when a
//! value of that colour is first spilled, so the frame stays small.

use alloc::vec::Vec;

use super::Class;
use crate::Value;
use crate::bits::refill;

/// Integers take the even colours and floats the odd ones.
const INTEGER_COLOURS: u64 = 0x5555_5555_5555_5555;

#[derive(Debug, Default)]
pub(super) struct Slots {
    colours: Vec<u32>,
    /// A bit for each colour that a live value has.
    taken: Vec<u64>,
    slot_of_colour: Vec<Option<u32>>,
    count: u32,
}

impl Slots {
    pub fn reset(&mut self, value_count: usize) {
        refill(&mut self.colours, value_count, 0);
        self.taken.clear();
        self.slot_of_colour.clear();
        self.count = 0;
    }

    pub fn count(&self) -> u32 {
        self.count
    }

    /// Moves to a point where exactly these coloured values are live.
    pub fn set_live(&mut self, values: impl Iterator<Item = Value>) {
        self.taken.fill(0);
        for colour in values.map(|value| self.colours[value.index()]) {
            self.taken[colour as usize / 64] |= 1 << (colour % 64);
        }
    }

    pub fn define(&mut self, value: Value, class: Class) {
        let candidates = INTEGER_COLOURS << class as u32;
        let word = self.taken.iter().position(|taken| candidates & !taken != 0).unwrap_or_else(|| {
            self.taken.push(0);
            self.taken.len() - 1
        });
        let bit = (candidates & !self.taken[word]).trailing_zeros();
        self.taken[word] |= 1 << bit;
        self.colours[value.index()] = word as u32 * 64 + bit;
    }

    pub fn free(&mut self, value: Value) {
        let colour = self.colours[value.index()];
        self.taken[colour as usize / 64] &= !(1 << (colour % 64));
    }

    pub fn slot(&mut self, value: Value) -> u32 {
        let colour = self.colours[value.index()] as usize;
        if colour >= self.slot_of_colour.len() {
            self.slot_of_colour.resize(colour + 1, None);
        }
        *self.slot_of_colour[colour].get_or_insert_with(|| {
            self.count += 1;
            self.count - 1
        })
    }
}
