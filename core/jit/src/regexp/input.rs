//! Reading the input. Every read is behind a check of its bounds, and one check serves a whole run of
//! instructions of fixed width.

use alloc::vec::Vec;

use ferrite_js_mir::{Access, Address, BinaryOp, Block, Comparison, Condition, Scale, Space, Type, Value};
use ferrite_js_regexp::{Instruction, UNSET};

use super::Width;
use super::classes::Class;
use super::translate::Translator;

/// A position in code units: `base + offset`. It lies within the input or at its end.
#[derive(Clone, Copy)]
pub(super) struct Position {
    pub base: Value,
    pub offset: i32,
    /// How many units are known to follow.
    pub room: u32,
}

impl Position {
    pub fn new(base: Value) -> Self {
        Self { base, offset: 0, room: 0 }
    }

    pub fn moved(self, units: i32) -> Self {
        Self { offset: self.offset + units, room: self.room.saturating_add_signed(-units), ..self }
    }
}

impl Translator<'_> {
    pub(super) fn index_of(&mut self, position: Position) -> Value {
        self.add(position.base, position.offset)
    }

    fn address_of(&self, position: Position) -> Address {
        let scale = if self.width == Width::Latin1 { Scale::One } else { Scale::Two };
        Address::new(Space::Heap, position.offset * scale as i32).indexed(position.base, scale)
    }

    pub(super) fn unit_at(&mut self, position: Position) -> Value {
        let access = if self.width == Width::Latin1 { Access::U8 } else { Access::U16 };
        self.f.load(access, self.address_of(position))
    }

    /// Goes on if what lies at `position` is in the class.
    pub(super) fn require_next(&mut self, position: Position, class: &Class, otherwise: Block) {
        if class.allows_end && class.has_every_unit() {
            return;
        }
        let at_end = if class.allows_end && position.room == 0 { self.f.block() } else { otherwise };
        if position.room == 0 {
            let index = self.index_of(position);
            self.require(Condition::new(Comparison::Below, index, self.length), at_end);
        }
        let unit = self.unit_at(position);
        self.require_member(unit, class, otherwise);
        if at_end != otherwise {
            self.fall_into(at_end, &[]);
        }
    }

    /// The same for what lies before it, where the start of the input counts as an end.
    pub(super) fn require_previous(&mut self, position: Position, class: &Class, otherwise: Block) {
        let at_start = if class.allows_end { self.f.block() } else { otherwise };
        if position.offset <= 0 {
            let index = self.index_of(position);
            let is_inside = self.compare(index, Comparison::NotEqual, 0);
            self.require(is_inside, at_start);
        }
        let unit = self.unit_at(position.moved(-1));
        self.require_member(unit, class, otherwise);
        if class.allows_end {
            self.fall_into(at_start, &[]);
        }
    }

    /// Makes sure of room for this instruction, which takes `units`, and for those that must follow it.
    fn reserve(&mut self, units: u32, fail: Block) {
        if self.position.room >= units {
            return;
        }
        let widths = self.instructions[self.pc..].iter().map_while(|&instruction| match instruction {
            Instruction::Unit { .. } | Instruction::Set { .. } => Some(1),
            Instruction::Literal { start, end } => Some(end - start),
            Instruction::SavePosition { .. } | Instruction::WordBoundary { .. } => Some(0),
            _ => None,
        });
        let room = widths.sum::<u32>().max(units);
        let last = self.index_of(self.position.moved(room as i32 - 1));
        self.require(Condition::new(Comparison::Below, last, self.length), fail);
        self.position.room = room;
    }

    pub(super) fn take(&mut self, class: &Class, fail: Block) {
        if class.takes_pairs() {
            let index = self.index_of(self.position);
            self.position = Position::new(self.take_character(index, class, fail));
            return;
        }
        self.reserve(1, fail);
        self.require_next(self.position, class, fail);
        self.position = self.position.moved(1);
    }

    pub(super) fn take_backward(&mut self, class: &Class, fail: Block) {
        self.is_declined |= class.takes_pairs();
        self.require_previous(self.position, class, fail);
        self.position = self.position.moved(-1);
    }

    pub(super) fn take_literal(&mut self, units: &[u16], fail: Block) {
        self.reserve(units.len() as u32, fail);
        self.require_literal(units, fail);
        self.position = self.position.moved(units.len() as i32);
    }

    pub(super) fn take_literal_backward(&mut self, units: &[u16], fail: Block) {
        let index = self.index_of(self.position);
        let has_room = self.compare(index, Comparison::AboveOrEqual, units.len() as u32);
        self.require(has_room, fail);
        self.position = self.position.moved(-(units.len() as i32));
        self.require_literal(units, fail);
    }

    /// Compares up to four bytes at a time.
    fn require_literal(&mut self, units: &[u16], fail: Block) {
        let bytes: Option<Vec<u8>> = match self.width {
            Width::Latin1 => units.iter().map(|&unit| unit.try_into().ok()).collect(),
            Width::Utf16 => Some(units.iter().flat_map(|unit| unit.to_ne_bytes()).collect()),
        };
        let Some(bytes) = bytes else { return self.abandon_for(fail) };
        let (mut rest, mut address) = (&bytes[..], self.address_of(self.position));
        loop {
            let (access, size, expected) = match *rest {
                [a, b, c, d, ..] => (Access::I32, 4, u32::from_ne_bytes([a, b, c, d])),
                [a, b, ..] => (Access::U16, 2, u16::from_ne_bytes([a, b]).into()),
                [a] => (Access::U8, 1, a.into()),
                [] => return,
            };
            let found = self.f.load(access, address);
            let is_same = self.compare(found, Comparison::Equal, expected);
            self.require(is_same, fail);
            (rest, address.offset) = (&rest[size..], address.offset + size as i32);
        }
    }

    pub(super) fn require_line_edge(&mut self, is_start: bool, fail: Block) {
        let mut terminators = Class::new(self.width, [(0x0A, 0x0A), (0x0D, 0x0D), (0x2028, 0x2029)]);
        terminators.allows_end = true;
        if is_start {
            self.require_previous(self.position, &terminators, fail);
        } else {
            self.require_next(self.position, &terminators, fail);
        }
    }

    pub(super) fn require_word_boundary(&mut self, is_negated: bool, is_folded: bool, fail: Block) {
        let ascii = [('0', '9'), ('A', 'Z'), ('_', '_'), ('a', 'z')];
        // The long s and the Kelvin sign fold to ASCII letters.
        let folded = ['\u{17F}', '\u{212A}'].into_iter().filter(|_| is_folded).map(|letter| (letter, letter));
        let spans = ascii.into_iter().chain(folded).map(|(first, last)| (first.into(), last.into()));
        let word = Class::new(self.width, spans);
        let (after_other, holds) = (self.f.block(), self.f.block());
        let (if_same, if_different) = if is_negated { (holds, fail) } else { (fail, holds) };
        self.require_previous(self.position, &word, after_other);
        self.require_next(self.position, &word, if_different);
        self.f.jump(if_same, &[]);
        self.f.switch_to(after_other);
        self.require_next(self.position, &word, if_same);
        self.f.jump(if_different, &[]);
        self.f.switch_to(holds);
    }

    pub(super) fn take_copy_of(&mut self, group: u32, fail: Block) {
        let (start, end) = (self.register(2 * group), self.register(2 * group + 1));
        let (here, (done, after)) = (self.index_of(self.position), self.block_with_index());
        let is_unset = self.f.block();
        for bound in [start, end] {
            let is_set = self.compare(bound, Comparison::NotEqual, UNSET);
            self.require(is_set, is_unset);
        }
        let length = self.f.binary(BinaryOp::Sub, end, start);
        let stop = self.f.binary(BinaryOp::Add, here, length);
        self.require(Condition::new(Comparison::BelowOrEqual, stop, self.length), fail);
        self.spend(length);

        let (turn, original) = self.block_with_index();
        let (copy, is_same) = (self.f.parameter(turn, Type::I32), self.f.block());
        self.fall_into(turn, &[start, here]);
        self.require(Condition::new(Comparison::Below, copy, stop), is_same);
        let [expected, found] = [original, copy].map(|index| self.unit_at(Position::new(index)));
        self.require(Condition::new(Comparison::Equal, expected, found), fail);
        let next = [original, copy].map(|index| self.add(index, 1));
        self.f.jump(turn, &next);

        self.f.switch_to(is_unset);
        self.f.jump(done, &[here]);
        self.f.switch_to(is_same);
        self.require_between_characters(stop, fail);
        self.fall_into(done, &[stop]);
        self.position = Position::new(after);
    }
}
