//! What surrounds a program's instructions: the loop over start positions, the backtracking stack and
//! the count of steps.
//!
//! An entry of the stack is some words under a label, which picks the block that pops them.

use alloc::vec::Vec;

use ferrite_js_mir::{Access, Address, BinaryOp, Block, Comparison, Condition, Scale, Value};
use ferrite_js_regexp::inspect::Bitmap;
use ferrite_js_regexp::{Instruction, UNBOUNDED, UNSET};

use super::classes::Class;
use super::input::Position;
use super::translate::Translator;
use super::workspace::{self, DEPTH, LAST_START, Outcome, REGISTERS, STACK, STACK_WORDS, STEPS};

/// How many positions the code tries for a landmark before it returns.
pub const LANDMARK_REACH: i32 = 32;

/// A [window](Translator::window) pays if it is at least so long, and has no more than so many bytes.
const SHORTEST_WINDOW: u32 = 3;
const LONGEST_WINDOW: u32 = 8;
const MOST_IN_WINDOW: u32 = 16;

impl Translator<'_> {
    /// Finds a position that is worth an attempt, and starts one there. It gives the block that looks on
    /// from a position that is not past the last.
    pub(super) fn begin_search(&mut self) -> Block {
        let (first, (search, from)) = (self.register(0), self.block_with_index());
        self.fall_into(search, &[first]);
        let start = match (self.program.has_one_start(), self.program.favours_start()) {
            (true, _) => from,
            (_, true) => self.find_candidate_unless_at_start(from),
            _ => self.find_candidate(from),
        };
        self.store_register(0, start);
        let (zero, unset) = (self.f.u32(0), self.f.u32(UNSET));
        self.store(DEPTH, zero);
        for register in 2..2 * self.program.capture_count() as u32 {
            if !self.is_always_written[register as usize] {
                self.store_register(register, unset);
            }
        }
        self.position = Position { room: self.min_length(), ..Position::new(start) };
        search
    }

    fn min_length(&self) -> u32 {
        self.program.min_length().min(i32::MAX as u32)
    }

    fn find_candidate_unless_at_start(&mut self, from: Value) -> Value {
        let ((chosen, start), at_start, later) = (self.block_with_index(), self.f.block(), self.f.block());
        let is_later = self.compare(from, Comparison::NotEqual, 0);
        self.f.branch(is_later, later, at_start);
        self.f.switch_to(at_start);
        self.f.jump(chosen, &[from]);
        self.f.switch_to(later);
        let candidate = self.find_candidate(from);
        self.fall_into(chosen, &[candidate]);
        start
    }

    /// The set of single units that every match starts with. It says more than a guard does beyond Latin-1.
    fn first_class(&self) -> Option<Class> {
        let mut tests = self.instructions.iter().filter(|it| !matches!(it, Instruction::SavePosition { .. }));
        let (Instruction::Set { set }
        | Instruction::RepeatPossessive { set, min: 1.., .. }
        | Instruction::RepeatGreedy { set, min: 1.., .. }
        | Instruction::RepeatLazy { set, min: 1.., .. }) = *tests.next()?
        else {
            return None;
        };
        Some(Class::of_set(self.width, self.program, set)).filter(|class| !class.takes_pairs())
    }

    /// How many units every match starts with that each come from a class, and the low bytes that they can have. If
    /// the last of so many units has none of those, no match starts at any of them.
    fn window(&self) -> Option<(u32, Bitmap)> {
        let mut classes = Vec::new();
        for &instruction in &self.instructions {
            match instruction {
                Instruction::SavePosition { .. } | Instruction::WordBoundary { .. } => {}
                Instruction::Unit { unit } => classes.push(Class::new(self.width, [(unit, unit)])),
                Instruction::Set { set } => classes.push(Class::of_set(self.width, self.program, set)),
                Instruction::Literal { start, end } => classes.extend(
                    self.program
                        .literal(start, end)
                        .map(|unit| Class::new(self.width, [(unit.into(), unit.into())])),
                ),
                _ => break,
            }
        }
        let (mut bitmap, mut len) = (Bitmap::default(), 0);
        for class in classes.iter().take(self.min_length().min(LONGEST_WINDOW) as usize) {
            let mut wider = bitmap;
            class.add_low_bytes_to(&mut wider);
            if class.takes_pairs() || wider.iter().map(|byte| byte.count_ones()).sum::<u32>() > MOST_IN_WINDOW
            {
                break;
            }
            (bitmap, len) = (wider, len + 1);
        }
        (len >= SHORTEST_WINDOW).then_some((len, bitmap))
    }

    fn find_candidate(&mut self, from: Value) -> Value {
        let (mut last, landmark) = (self.load(LAST_START), self.program.landmark());
        if landmark.is_some() {
            let reach = self.add(from, LANDMARK_REACH);
            last = self.f.select(Condition::new(Comparison::Below, reach, last), reach, last);
        }
        let (look, index) = self.block_with_index();
        let (skip, exhausted, found) = (self.f.block(), self.f.block(), self.f.block());
        self.fall_into(look, &[from]);
        if let Some(landmark) = landmark {
            let class = Class::new(self.width, [(landmark.unit.into(), landmark.unit.into())]);
            self.require_next(
                Position { base: index, offset: landmark.distance as i32, room: 1 },
                &class,
                skip,
            );
        }
        if let Some((len, low_bytes)) = self.window().filter(|_| landmark.is_none()) {
            let (leap, look_here, give_up) = (self.f.block(), self.f.block(), self.f.block());
            let unit = self.unit_at(Position { base: index, offset: len as i32 - 1, room: 1 });
            let low_byte = self.apply(unit, BinaryOp::And, 0xFF);
            self.require_in_bitmap(low_byte, &low_bytes, leap);
            self.f.jump(look_here, &[]);
            self.f.switch_to(leap);
            let next = self.add(index, len as i32);
            self.require(Condition::new(Comparison::BelowOrEqual, next, last), give_up);
            self.f.jump(look, &[next]);
            self.f.switch_to(give_up);
            self.store_register(0, last);
            self.finish(Outcome::Failed);
            self.f.switch_to(look_here);
        }
        let first_class = self.first_class();
        let may_be_inside_pair = first_class.is_none();
        if landmark.is_none_or(|landmark| landmark.distance > 0) {
            let guard = first_class
                .unwrap_or_else(|| Class::of_guard(self.width, self.program, self.program.start_guard()));
            self.require_next(Position { room: self.min_length(), ..Position::new(index) }, &guard, skip);
        }
        if may_be_inside_pair {
            self.require_between_characters(index, skip);
        }
        self.f.jump(found, &[]);

        self.f.switch_to(skip);
        self.require(Condition::new(Comparison::Below, index, last), exhausted);
        let next = self.add(index, 1);
        self.f.jump(look, &[next]);

        self.f.switch_to(exhausted);
        self.f.mark_cold(exhausted);
        self.store_register(0, index);
        self.finish(Outcome::Failed);
        self.f.switch_to(found);
        index
    }

    /// Fills the block for failures, once every label is known.
    pub(super) fn end_search(&mut self, search: Block) {
        self.f.switch_to(self.backtrack);
        self.spend_on_stretch();
        if !self.resumptions.is_empty() {
            let (depth, is_empty) = (self.load(DEPTH), self.f.block());
            let has_entry = self.compare(depth, Comparison::NotEqual, 0);
            self.require(has_entry, is_empty);
            let label = self.f.load(Access::I32, stack_word(depth, -1));
            let table: Vec<Block> = core::mem::take(&mut self.resumptions);
            match table[..] {
                [only] => self.f.jump(only, &[]),
                _ => self.f.switch(label, &table[..table.len() - 1], table[table.len() - 1]),
            }
            self.f.switch_to(is_empty);
        }
        if !self.program.has_one_start() {
            let mut failed_at = self.register(0);
            if let Some(set) = self.program.leading_set() {
                failed_at =
                    self.end_of_run(failed_at, &Class::of_set(self.width, self.program, set), UNBOUNDED);
                self.store_register(0, failed_at);
            }
            let (last, exhausted) = (self.load(LAST_START), self.f.block());
            self.require(Condition::new(Comparison::Below, failed_at, last), exhausted);
            let next = self.add(failed_at, 1);
            self.f.jump(search, &[next]);
            self.f.switch_to(exhausted);
        }
        self.finish(Outcome::Failed);

        for (block, outcome) in [(self.overflow, Outcome::Overflow), (self.stopped, Outcome::Stopped)] {
            self.f.switch_to(block);
            self.finish(outcome);
        }
    }

    pub(super) fn finish(&mut self, outcome: Outcome) {
        let outcome = self.f.u64(outcome as u64);
        self.f.ret(outcome);
    }

    /// Pushes an entry for `resume`, which starts with a [`pop`](Self::pop) of as many words.
    pub(super) fn push(&mut self, resume: Block, words: &[Value]) {
        let known = self.resumptions.iter().position(|&block| block == resume);
        let label = self.f.u32(known.unwrap_or(self.resumptions.len()) as u32);
        self.resumptions.extend(known.is_none().then_some(resume));
        let (depth, size) = (self.load(DEPTH), words.len() + 1);
        let has_room = self.compare(depth, Comparison::BelowOrEqual, (STACK_WORDS - size) as u32);
        self.require(has_room, self.overflow);
        for (&word, index) in words.iter().chain([&label]).zip(0..) {
            self.f.store(Access::I32, stack_word(depth, index), word);
        }
        let deeper = self.add(depth, size as i32);
        self.store(DEPTH, deeper);
    }

    pub(super) fn pop<const WORDS: usize>(&mut self) -> [Value; WORDS] {
        let depth = self.load(DEPTH);
        let depth = self.add(depth, -(WORDS as i32 + 1));
        self.store(DEPTH, depth);
        core::array::from_fn(|index| self.f.load(Access::I32, stack_word(depth, index as i32)))
    }

    /// Counts steps, and now and then lets the limits stop the search.
    pub(super) fn spend(&mut self, steps: Value) {
        let left = self.load(STEPS);
        let left = self.f.binary(BinaryOp::Sub, left, steps);
        self.store(STEPS, left);
        let (poll, paid) = (self.f.cold_block(), self.f.block());
        let is_enough = self.compare(left, Comparison::GreaterOrEqual, 0);
        self.f.branch(is_enough, paid, poll);
        self.f.switch_to(poll);
        let (may_go_on, zero) = (self.f.call_helper(workspace::poll, &[]), self.f.u64(0));
        self.f.branch(Condition::new(Comparison::NotEqual, may_go_on, zero), paid, self.stopped);
        self.f.switch_to(paid);
    }

    /// Each failure and each jump backwards pays for the instructions that can have run since the last.
    pub(super) fn spend_on_stretch(&mut self) {
        let steps = self.f.u32(4 + self.instructions.len() as u32 / 4);
        self.spend(steps);
    }

    pub(super) fn load(&mut self, field: i32) -> Value {
        self.f.load(Access::I32, Address::context(field))
    }

    pub(super) fn store(&mut self, field: i32, value: Value) {
        self.f.store(Access::I32, Address::context(field), value);
    }

    pub(super) fn register(&mut self, register: u32) -> Value {
        self.load(REGISTERS + 4 * register as i32)
    }

    pub(super) fn store_register(&mut self, register: u32, value: Value) {
        self.store(REGISTERS + 4 * register as i32, value);
    }
}

fn stack_word(depth: Value, index: i32) -> Address {
    Address::context(STACK + 4 * index).indexed(depth, Scale::Four)
}
