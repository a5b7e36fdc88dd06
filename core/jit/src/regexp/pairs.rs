//! Surrogate pairs, which a Unicode mode reads as one character. There a position never lies inside a pair.

use ferrite_js_mir::{BinaryOp, Block, Comparison, Condition, Type, Value};

use super::classes::{Class, LEAD_SURROGATES, Span, TRAIL_SURROGATES};
use super::input::Position;
use super::translate::Translator;

impl Translator<'_> {
    /// Gives the unit at `index`, and goes on if there is one and it is in `span`.
    fn require_unit_in(&mut self, index: Value, span: Span, otherwise: Block) -> Value {
        self.require(Condition::new(Comparison::Below, index, self.length), otherwise);
        let unit = self.unit_at(Position::new(index));
        let is_inside = self.is_inside(unit, span);
        self.require(is_inside, otherwise);
        unit
    }

    /// Goes on unless `index` lies inside a pair.
    pub(super) fn require_between_characters(&mut self, index: Value, otherwise: Block) {
        if !self.width.joins_surrogates(self.program) {
            return;
        }
        let is_between = self.f.block();
        self.require_unit_in(index, TRAIL_SURROGATES, is_between);
        // Before the start, this wraps around to beyond the end.
        let before = self.add(index, -1);
        self.require_unit_in(before, LEAD_SURROGATES, is_between);
        self.f.jump(otherwise, &[]);
        self.f.switch_to(is_between);
    }

    /// Goes on if the character at `index` is in the class, and gives the index after it.
    pub(super) fn take_character(&mut self, index: Value, class: &Class, otherwise: Block) -> Value {
        if let Some((lead, trails)) = class.by_trail() {
            let second = self.add(index, 1);
            self.require(Condition::new(Comparison::Below, second, self.length), otherwise);
            let [first, trail] = [index, second].map(|index| self.unit_at(Position::new(index)));
            let has_lead = self.is_inside(first, (lead, lead));
            self.require(has_lead, otherwise);
            self.require_member(trail, &trails, otherwise);
            return self.add(index, 2);
        }
        self.require(Condition::new(Comparison::Below, index, self.length), otherwise);
        let (unit, next) = (self.unit_at(Position::new(index)), self.add(index, 1));
        let ((decoded, after), is_single) = (self.block_with_index(), self.f.block());
        let code_point = self.f.parameter(decoded, Type::I32);
        let is_lead = self.is_inside(unit, LEAD_SURROGATES);
        self.require(is_lead, is_single);
        let trail = self.require_unit_in(next, TRAIL_SURROGATES, is_single);
        let high = self.apply(unit, BinaryOp::Shl, 10);
        let sum = self.f.binary(BinaryOp::Add, high, trail);
        let joined = self.apply(sum, BinaryOp::Sub, (LEAD_SURROGATES.0 << 10) + TRAIL_SURROGATES.0 - 0x10000);
        let after_pair = self.add(index, 2);
        self.f.jump(decoded, &[after_pair, joined]);
        self.f.switch_to(is_single);
        self.fall_into(decoded, &[next, unit]);
        self.require_member(code_point, class, otherwise);
        after
    }

    /// Takes up to `max` members from `start` on. It gives where they end, and how many they are.
    pub(super) fn run_of_characters(&mut self, start: Value, class: &Class, max: u32) -> (Value, Value) {
        let ((turn, index), done, zero) = (self.block_with_index(), self.f.block(), self.f.u32(0));
        let count = self.f.parameter(turn, Type::I32);
        self.fall_into(turn, &[start, zero]);
        let wants_more = self.compare(count, Comparison::Below, max);
        self.require(wants_more, done);
        let next = [self.take_character(index, class, done), self.add(count, 1)];
        self.f.jump(turn, &next);
        self.f.switch_to(done);
        self.spend(count);
        (index, count)
    }
}
