//! Translates a program's instructions in order. Only the position is an SSA value; the registers and the
//! stack are in the workspace, so a failure is a plain jump.
//!
//! A choice is not pushed when it is met. It stays *pending* while simple tests run, whose failure then
//! goes straight to the other way, and it is dropped if those tests rule that way out.

use alloc::collections::BTreeMap;
use alloc::vec;
use alloc::vec::Vec;

use ferrite_js_mir::{BinaryOp, Block, Comparison, Condition, Function, Kind, Tier, Type, Value};
use ferrite_js_regexp::{Instruction, Program, UNSET};

use super::Width;
use super::classes::Class;
use super::input::Position;
use super::workspace::{DEPTH, LENGTH, MAX_REGISTERS, Outcome, Workspace};

/// The time to compile grows faster than the program, whose size a script chooses.
const MAX_INSTRUCTIONS: usize = 600;
const MAX_LITERAL_UNITS: u32 = 4000;
const MAX_VALUES: usize = 12_000;

/// A block that takes the position.
type Label = (Block, Value);

/// The other way on from a choice.
#[derive(Clone, Copy)]
struct Detour {
    block: Block,
    target: usize,
    position: Position,
}

struct Pending {
    detour: Detour,
    /// What must come next for the other way to be worth pushing; `None` if the first way rules it out.
    guard: Option<Class>,
}

pub(super) struct Translator<'a> {
    pub f: Function,
    pub program: Program<'a>,
    pub instructions: Vec<Instruction>,
    pub width: Width,
    pub workspace: &'a mut Workspace,
    pub is_declined: bool,
    /// The input's length.
    pub length: Value,
    pub pc: usize,
    pub position: Position,
    pub backtrack: Block,
    pub overflow: Block,
    pub stopped: Block,
    /// The blocks that the stack's labels stand for.
    pub resumptions: Vec<Block>,
    /// For each register: whether every way to a match writes it, so that nothing need undo or clear it.
    pub is_always_written: Vec<bool>,
    labels: BTreeMap<usize, Label>,
    pending: Option<Pending>,
    detours: Vec<Detour>,
    /// The blocks that pop a position and go to an instruction, and those that pop a register.
    choice_resumptions: BTreeMap<usize, Block>,
    register_resumptions: BTreeMap<u32, Block>,
}

/// It declines a large program, a back reference that ignores case or runs backwards, and a set with surrogate
/// pairs that is read backwards or repeated lazily up to a bound.
pub fn translate(program: Program<'_>, width: Width, workspace: &mut Workspace) -> Option<Function> {
    let literal_units = |instruction| match instruction {
        Instruction::Literal { start, end } | Instruction::LiteralBackward { start, end } => end - start,
        _ => 0,
    };
    if program.instructions().len() > MAX_INSTRUCTIONS
        || program.instructions().map(literal_units).sum::<u32>() > MAX_LITERAL_UNITS
        || program.register_count() as usize > MAX_REGISTERS
    {
        return None;
    }
    let mut translator = Translator::new(program, width, workspace);
    let search = translator.begin_search();
    for pc in 0..translator.instructions.len() {
        translator.arrive_at(pc);
        translator.instruction(translator.instructions[pc]);
        if translator.is_declined || translator.f.value_count() > MAX_VALUES {
            return None;
        }
    }
    translator.fill_detours(|_| true);
    translator.fill_resumptions();
    translator.end_search(search);
    (!translator.is_declined).then_some(translator.f)
}

/// The instructions that this one jumps to, at once or when it is backtracked to.
fn targets(pc: usize, instruction: Instruction) -> [Option<usize>; 2] {
    match instruction {
        Instruction::Jump { target } | Instruction::PreferNext { target, .. } => {
            [Some(target as usize), None]
        }
        Instruction::PreferTarget { target, .. } => [Some(target as usize), Some(pc + 1)],
        Instruction::CountedLoop { target, .. } => [Some(target as usize), Some(pc + 2)],
        _ => [None; 2],
    }
}

/// The registers that are saved where no jump passes over. A back reference could see a stale one.
fn always_written(instructions: &[Instruction], register_count: u32) -> Vec<bool> {
    let mut is_written = vec![false; register_count as usize];
    if instructions.iter().any(|instruction| matches!(instruction, Instruction::BackReference { .. })) {
        return is_written;
    }
    let mut is_passed_over = vec![false; instructions.len()];
    for (pc, &instruction) in instructions.iter().enumerate() {
        for target in targets(pc, instruction).into_iter().flatten() {
            is_passed_over[pc.min(target)..pc.max(target)].fill(true);
        }
    }
    for (instruction, is_passed_over) in instructions.iter().zip(is_passed_over) {
        if let Instruction::SavePosition { register } = *instruction {
            is_written[register as usize] = !is_passed_over;
        }
    }
    is_written
}

impl<'a> Translator<'a> {
    fn new(program: Program<'a>, width: Width, workspace: &'a mut Workspace) -> Self {
        let (mut f, instructions) =
            (Function::new(Kind::Entry, Tier::Optimizing), Vec::from_iter(program.instructions()));
        let zero = f.u32(0);
        let mut translator = Self {
            backtrack: f.block(),
            overflow: f.cold_block(),
            stopped: f.cold_block(),
            f,
            program,
            is_always_written: always_written(&instructions, program.register_count()),
            instructions,
            width,
            workspace,
            is_declined: false,
            length: zero,
            pc: 0,
            position: Position::new(zero),
            resumptions: Vec::new(),
            labels: BTreeMap::new(),
            pending: None,
            detours: Vec::new(),
            choice_resumptions: BTreeMap::new(),
            register_resumptions: BTreeMap::new(),
        };
        translator.length = translator.load(LENGTH);
        for (pc, instruction) in program.instructions().enumerate() {
            for target in targets(pc, instruction).into_iter().flatten() {
                if !translator.labels.contains_key(&target) {
                    let label = translator.block_with_index();
                    translator.labels.insert(target, label);
                }
            }
        }
        translator
    }

    fn arrive_at(&mut self, pc: usize) {
        if let Some(&(block, index)) = self.labels.get(&pc) {
            self.settle();
            if !self.f.is_terminated() {
                let index = self.index_of(self.position);
                self.f.jump(block, &[index]);
            }
            self.fill_detours(|detour| detour.target == pc);
            self.f.switch_to(block);
            self.position = Position::new(index);
        }
        self.pc = pc;
    }

    fn instruction(&mut self, instruction: Instruction) {
        let (width, program) = (self.width, self.program);
        let (set_of, guard_of) =
            (|set| Class::of_set(width, program, set), |guard| Class::of_guard(width, program, guard));
        let fail = self.pending.as_ref().map_or(self.backtrack, |pending| pending.detour.block);
        match instruction {
            Instruction::Fail {} => self.abandon_for(fail),
            Instruction::Match {} => {
                let end = self.index_of(self.position);
                self.store_register(1, end);
                self.finish(Outcome::Matched);
            }

            Instruction::Unit { unit } => self.take(&Class::new(width, [(unit, unit)]), fail),
            Instruction::Literal { start, end } => {
                self.take_literal(&Vec::from_iter(program.literal(start, end)), fail)
            }
            Instruction::LiteralBackward { start, end } => {
                self.take_literal_backward(&Vec::from_iter(program.literal(start, end)), fail);
            }
            Instruction::Set { set } => self.take(&set_of(set), fail),
            Instruction::SetBackward { set } => self.take_backward(&set_of(set), fail),
            Instruction::BackReference { group, ignore_case: 0, backward: 0 } => {
                self.take_copy_of(group, fail)
            }
            Instruction::BackReference { .. } => self.is_declined = true,

            Instruction::RepeatPossessive { set, min, max } => {
                _ = self.take_run(&set_of(set), min, max, fail)
            }
            Instruction::RepeatGreedy { set, min, max, follow } => {
                self.look_ahead(&set_of(set), min, fail);
                self.settle();
                self.repeat_greedy(&set_of(set), min, max, &guard_of(follow));
            }
            Instruction::RepeatLazy { set, min, max, follow } => {
                self.settle();
                self.repeat_lazy(&set_of(set), min, max, &guard_of(follow));
            }

            Instruction::InputStart {} | Instruction::InputEnd {} => {
                let edge =
                    if let Instruction::InputEnd {} = instruction { self.length } else { self.f.u32(0) };
                let index = self.index_of(self.position);
                self.require(Condition::new(Comparison::Equal, index, edge), fail);
            }
            Instruction::LineStart {} => self.require_line_edge(true, fail),
            Instruction::LineEnd {} => self.require_line_edge(false, fail),
            Instruction::WordBoundary { negated, folded } => {
                self.require_word_boundary(negated != 0, folded != 0, fail)
            }

            Instruction::Jump { target } => {
                self.settle();
                self.go_to(target as usize, self.position);
            }
            Instruction::PreferNext { target, next_guard, target_guard } => {
                self.prefer_next(target as usize, guard_of(next_guard), guard_of(target_guard));
            }
            Instruction::PreferTarget { target, next_guard, target_guard } => {
                self.choose(self.pc + 1, &guard_of(target_guard), true, guard_of(next_guard));
                self.settle();
                self.go_to(target as usize, self.position);
            }

            Instruction::SavePosition { register } => {
                let index = self.index_of(self.position);
                self.write(register..register + 1, index);
            }
            Instruction::ClearRegisters { start, end } => {
                let unset = self.f.u32(UNSET);
                self.write(start..end, unset);
            }
            Instruction::ResetCounter { counter } => {
                let zero = self.f.u32(0);
                self.write(counter..counter + 1, zero);
            }
            Instruction::IncrementCounter { counter } => {
                let count = self.register(counter);
                let is_short_of_max = self.compare(count, Comparison::NotEqual, u32::MAX);
                let step = self.f.set_if(is_short_of_max);
                let count = self.f.binary(BinaryOp::Add, count, step);
                self.write(counter..counter + 1, count);
            }
            Instruction::CountedLoop { target, counter, min, max } => {
                self.settle();
                let count = self.register(counter);
                for (holds, bound, target) in
                    [(Comparison::Below, max, target as usize), (Comparison::AboveOrEqual, min, self.pc + 2)]
                {
                    let (holds, detour) = (self.compare(count, holds, bound), self.detour(target));
                    self.require(holds, detour.block);
                }
            }
            Instruction::RequireProgress { register, counter, min } => {
                let (index, saved, holds) =
                    (self.index_of(self.position), self.register(register), self.f.block());
                self.require(Condition::new(Comparison::Equal, index, saved), holds);
                let count = self.register(counter);
                let is_required = self.compare(count, Comparison::Below, min);
                self.require(is_required, fail);
                self.fall_into(holds, &[]);
            }

            Instruction::EnterLookaround { register, start, end } => {
                self.settle();
                self.remember(start..end);
                let (index, depth) = (self.index_of(self.position), self.load(DEPTH));
                self.store_register(register, index);
                self.store_register(register + 1, depth);
            }
            Instruction::LeaveLookaround { register } => {
                self.pending = None;
                let (index, depth) = (self.register(register), self.register(register + 1));
                self.store(DEPTH, depth);
                self.position = Position::new(index);
            }
        }
    }

    /// A guard does not tell wide units apart. So before a choice is pushed, this tests the start of a run of `min`.
    fn look_ahead(&mut self, class: &Class, min: u32, fail: Block) {
        if self.width == Width::Utf16 && self.pending.as_ref().is_some_and(|pending| pending.guard.is_some())
        {
            let position = self.position;
            for _ in 0..min.min(2) {
                if class.takes_pairs() {
                    self.take(class, fail);
                } else {
                    self.require_next(self.position, class, fail);
                    self.position = self.position.moved(1);
                }
            }
            self.position = position;
        }
    }

    fn prefer_next(&mut self, target: usize, next_guard: Class, target_guard: Class) {
        // An instruction that tests the next unit does the guard's work.
        let tested = match self.instructions[self.pc + 1] {
            _ if self.labels.contains_key(&(self.pc + 1)) => None,
            Instruction::Unit { unit } => Some(Class::new(self.width, [(unit, unit)])),
            Instruction::Literal { start, end } => Some(Class::new(
                self.width,
                self.program.literal(start, end).take(1).map(|unit| (unit.into(), unit.into())),
            )),
            Instruction::Set { set } => {
                Some(Class::of_set(self.width, self.program, set)).filter(|class| !class.takes_pairs())
            }
            _ => None,
        };
        self.choose(target, tested.as_ref().unwrap_or(&next_guard), tested.is_none(), target_guard);
    }

    /// Makes `other` the pending choice. The first way goes on only if the next unit is in `first_guard`.
    fn choose(&mut self, other: usize, first_guard: &Class, needs_test: bool, mut other_guard: Class) {
        self.settle();
        let detour = self.detour(other);
        if needs_test {
            self.require_next(self.position, first_guard, detour.block);
        }
        let may_be_needed = first_guard.overlaps(&other_guard);
        if first_guard.is_within(&other_guard) {
            other_guard = Class::new(self.width, [(0, 0xFFFF)]);
            other_guard.allows_end = true;
        }
        self.pending = Some(Pending { detour, guard: may_be_needed.then_some(other_guard) });
    }

    /// Pushes the pending choice, if it may be needed.
    fn settle(&mut self) {
        let Some(Pending { detour, guard: Some(guard) }) = self.pending.take() else { return };
        let (done, resume) =
            (self.f.block(), *self.choice_resumptions.entry(detour.target).or_insert_with(|| self.f.block()));
        self.require_next(detour.position, &guard, done);
        let index = self.index_of(detour.position);
        self.push(resume, &[index]);
        self.fall_into(done, &[]);
    }

    fn detour(&mut self, target: usize) -> Detour {
        let detour = Detour { block: self.f.block(), target, position: self.position };
        self.detours.push(detour);
        detour
    }

    fn fill_detours(&mut self, is_due: impl Fn(&Detour) -> bool) {
        for detour in Vec::from_iter(self.detours.extract_if(.., |detour| is_due(detour))) {
            self.f.switch_to(detour.block);
            self.go_to(detour.target, detour.position);
        }
    }

    fn go_to(&mut self, target: usize, position: Position) {
        let index = self.index_of(position);
        if target <= self.pc {
            self.spend_on_stretch();
        }
        self.f.jump(self.labels[&target].0, &[index]);
    }

    fn write(&mut self, registers: core::ops::Range<u32>, value: Value) {
        if registers.clone().any(|register| !self.is_always_written[register as usize]) {
            self.settle();
            self.remember(registers.clone());
        }
        registers.for_each(|register| self.store_register(register, value));
    }

    /// Makes backtracking restore these registers, unless there is nowhere to backtrack to.
    fn remember(&mut self, registers: core::ops::Range<u32>) {
        if registers.is_empty() {
            return;
        }
        let (depth, done) = (self.load(DEPTH), self.f.block());
        let has_entry = self.compare(depth, Comparison::NotEqual, 0);
        self.require(has_entry, done);
        for register in registers {
            let (value, resume) = (
                self.register(register),
                *self.register_resumptions.entry(register).or_insert_with(|| self.f.block()),
            );
            self.push(resume, &[value]);
        }
        self.fall_into(done, &[]);
    }

    fn fill_resumptions(&mut self) {
        for (target, block) in core::mem::take(&mut self.choice_resumptions) {
            self.f.switch_to(block);
            let position = self.pop::<1>();
            self.f.jump(self.labels[&target].0, &position);
        }
        for (register, block) in core::mem::take(&mut self.register_resumptions) {
            self.f.switch_to(block);
            let [value] = self.pop();
            self.store_register(register, value);
            self.f.jump(self.backtrack, &[]);
        }
    }
}

/// Shorthand for the builder. Most constants here come from the script's pattern.
impl Translator<'_> {
    pub fn block_with_index(&mut self) -> Label {
        let block = self.f.block();
        (block, self.f.parameter(block, Type::I32))
    }

    pub fn fall_into(&mut self, block: Block, arguments: &[Value]) {
        self.f.jump(block, arguments);
        self.f.switch_to(block);
    }

    pub fn require(&mut self, condition: Condition, otherwise: Block) {
        let holds = self.f.block();
        self.f.branch(condition, holds, otherwise);
        self.f.switch_to(holds);
    }

    /// Goes to `block`. What is built next is unreachable.
    pub fn abandon_for(&mut self, block: Block) {
        let unreachable = self.f.block();
        self.f.jump(block, &[]);
        self.f.switch_to(unreachable);
    }

    pub fn compare(&mut self, value: Value, comparison: Comparison, constant: u32) -> Condition {
        Condition::new(comparison, value, self.f.untrusted_i32(constant as i32))
    }

    pub fn apply(&mut self, value: Value, op: BinaryOp, constant: u32) -> Value {
        let constant = self.f.untrusted_i32(constant as i32);
        self.f.binary(op, value, constant)
    }

    pub fn add(&mut self, value: Value, constant: i32) -> Value {
        if constant == 0 { value } else { self.apply(value, BinaryOp::Add, constant as u32) }
    }
}
