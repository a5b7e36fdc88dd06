//! Moves, and putting simultaneous ones in a safe order.

use alloc::vec::Vec;

use super::{Class, Register};
use crate::Value;

/// Where a value can be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Location {
    /// In a register.
    Register(Register),
    /// In the eight-byte stack slot with this number. A slot only ever holds one class.
    Slot(u32),
    /// Nowhere: it is this constant, to be made when it is needed.
    Constant(Value),
    /// In the emitter's scratch register of the move's class, while a cycle is unwound. Until it is
    /// read back, all moves are of that class and none is of a constant.
    Scratch,
}

/// A copy of all 64 bits of a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Move {
    /// The source.
    pub from: Location,
    /// The destination; never a constant.
    pub to: Location,
    /// The class of the value.
    pub class: Class,
}

/// Drains moves that are meant to happen at once, and gives them to `emit` in an order that has the
/// same effect. No two may have the same destination.
pub fn sequence_moves(pending: &mut Vec<Move>, mut emit: impl FnMut(Move)) {
    let is_constant = |step: &Move| matches!(step.from, Location::Constant(_));
    pending.retain(|step| step.from != step.to);
    while let Some(first) = pending.iter().position(|step| !is_constant(step)) {
        let before = pending.len();
        let mut position = first;
        while let Some(&step) = pending.get(position) {
            if is_constant(&step) || pending.iter().any(|other| other.from == step.to) {
                position += 1;
            } else {
                emit(pending.swap_remove(position));
            }
        }
        if pending.len() == before {
            // Only cycles are left, and opening one lets all of it through before the next.
            let blocked = &mut pending[first];
            emit(Move { to: Location::Scratch, ..*blocked });
            blocked.from = Location::Scratch;
        }
    }
    pending.drain(..).for_each(emit);
}
