//! Repeats of one character. However long its run, each keeps at most one entry on the stack.

use ferrite_js_mir::{BinaryOp, Block, Comparison, Condition, Type, Value};
use ferrite_js_regexp::UNBOUNDED;

use super::classes::Class;
use super::input::Position;
use super::translate::Translator;

/// A scan that cannot be longer than this is not counted.
const SHORT_RUN: u32 = 16;
/// No input is this long, and a position plus this much does not overflow.
const BEYOND_ANY_INPUT: u32 = 1 << 30;

impl Translator<'_> {
    /// `count` units after `index`, or the end of the input if that comes first.
    fn limit(&mut self, index: Value, count: u32) -> Value {
        if count >= BEYOND_ANY_INPUT {
            return self.length;
        }
        let limit = self.add(index, count as i32);
        self.f.select(Condition::new(Comparison::Below, limit, self.length), limit, self.length)
    }

    /// Where the run of members that begins at `start` ends, after at most `max` of them.
    pub(super) fn end_of_run(&mut self, start: Value, class: &Class, max: u32) -> Value {
        if class.takes_pairs() {
            return self.run_of_characters(start, class, max).0;
        }
        let mut end = self.limit(start, max);
        if !class.has_every_unit() {
            let ((turn, index), done) = (self.block_with_index(), self.f.block());
            self.fall_into(turn, &[start]);
            self.require(Condition::new(Comparison::Below, index, end), done);
            let unit = self.unit_at(Position::new(index));
            self.require_member(unit, class, done);
            let next = self.add(index, 1);
            self.f.jump(turn, &[next]);
            self.f.switch_to(done);
            end = index;
        }
        if max > SHORT_RUN {
            let scanned = self.f.binary(BinaryOp::Sub, end, start);
            self.spend(scanned);
        }
        end
    }

    /// Takes as many members as it can. It gives where the required ones end.
    pub(super) fn take_run(&mut self, class: &Class, min: u32, max: u32, fail: Block) -> Value {
        let start = self.index_of(self.position);
        if class.takes_pairs() && min > 0 {
            let (floor, count) = self.run_of_characters(start, class, min);
            let has_all = self.compare(count, Comparison::Equal, min);
            self.require(has_all, fail);
            self.position =
                Position::new(if max == min { floor } else { self.end_of_run(floor, class, max - min) });
            return floor;
        }
        let end = self.end_of_run(start, class, max);
        let floor = self.add(start, min.min(BEYOND_ANY_INPUT) as i32);
        if min > 0 {
            self.require(Condition::new(Comparison::AboveOrEqual, end, floor), fail);
        }
        self.position = Position::new(end);
        floor
    }

    /// Retreating is paid for: it covers what the repeat scanned, once.
    pub(super) fn repeat_greedy(&mut self, class: &Class, min: u32, max: u32, follow: &Class) {
        let first_floor = self.take_run(class, min, max, self.backtrack);
        let (look, index) = self.block_with_index();
        let floor = self.f.parameter(look, Type::I32);
        let (retreat, resume, found, done) = (self.f.block(), self.f.block(), self.f.block(), self.f.block());
        self.fall_into(look, &[self.position.base, first_floor]);
        self.require_next(Position::new(index), follow, retreat);
        if class.takes_pairs() {
            self.require_between_characters(index, retreat);
        }
        self.f.jump(found, &[]);

        self.f.switch_to(retreat);
        self.require(Condition::new(Comparison::NotEqual, index, floor), self.backtrack);
        let earlier = self.add(index, -1);
        self.f.jump(look, &[earlier, floor]);

        self.f.switch_to(resume);
        let [stopped_at, kept_floor] = self.pop();
        let earlier = self.add(stopped_at, -1);
        self.f.jump(look, &[earlier, kept_floor]);

        self.f.switch_to(found);
        self.require(Condition::new(Comparison::NotEqual, index, floor), done);
        self.push(resume, &[index, floor]);
        self.fall_into(done, &[]);
        self.position = Position::new(index);
    }

    pub(super) fn repeat_lazy(&mut self, class: &Class, min: u32, max: u32, follow: &Class) {
        // The limit below is in units.
        self.is_declined |= class.takes_pairs() && max != UNBOUNDED;
        if min > 0 {
            self.take_run(class, min, min, self.backtrack);
        }
        let start = self.index_of(self.position);
        let first_limit = self.limit(start, if max == UNBOUNDED { max } else { max - min });
        let [look, advance] = [self.f.block(), self.f.block()];
        // Each takes the position, the limit, and the position up to which the scan is paid for.
        let [at_look, at_advance] =
            [look, advance].map(|block| [(); 3].map(|()| self.f.parameter(block, Type::I32)));
        let (go_on, stuck, resume, found) = (self.f.block(), self.f.block(), self.f.block(), self.f.block());
        self.fall_into(look, &[start, first_limit, start]);
        self.require_next(Position::new(at_look[0]), follow, go_on);
        self.f.jump(found, &[]);

        self.f.switch_to(go_on);
        self.fall_into(advance, &at_look);
        let [index, limit, paid] = at_advance;
        let next = if class.takes_pairs() {
            self.take_character(index, class, stuck)
        } else {
            self.require(Condition::new(Comparison::Below, index, limit), stuck);
            let unit = self.unit_at(Position::new(index));
            self.require_member(unit, class, stuck);
            self.add(index, 1)
        };
        self.f.jump(look, &[next, limit, paid]);

        self.f.switch_to(stuck);
        let scanned = self.f.binary(BinaryOp::Sub, index, paid);
        self.spend(scanned);
        self.f.jump(self.backtrack, &[]);

        self.f.switch_to(resume);
        let [index, limit] = self.pop();
        self.f.jump(advance, &[index, limit, index]);

        self.f.switch_to(found);
        let [index, limit, paid] = at_look;
        let scanned = self.f.binary(BinaryOp::Sub, index, paid);
        self.spend(scanned);
        self.push(resume, &[index, limit]);
        self.position = Position::new(index);
    }
}
