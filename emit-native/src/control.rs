//! Blocks, edges and exits.
//!
//! A block that only exits, or only jumps without moves, has no code: jumps go straight to where it
//! leads. An edge with moves that cannot be made in line takes a detour through the cold section.
//! The processor's flags carry nothing along an edge.

use alloc::vec::Vec;
use core::ops::{Not, Range};

use ferrite_js_mir::regalloc::{Allocator, Class, Location, Move, Register, Step, sequence_moves};
use ferrite_js_mir::{Block, Declined, Function, Kind, Schedule, Terminator, Tier, Value};

use crate::frame::Frame;
use crate::selection::SelectedBlock;
use crate::{Assembler, Blinder, Label, MoveContext, Position, Runtime, Section};

/// A short loop that lies within one line of the instruction cache can turn twice as fast.
const SHORT_LOOP_INSTRUCTIONS: usize = 32;

/// How to read a comparison's answer from the processor's flags.
#[derive(Clone, Copy)]
pub enum Test<F> {
    /// One flag says it.
    Flag(F),
    /// It holds if both do.
    Both(F, F),
    /// It holds if either does.
    Either(F, F),
}

impl<F: Not<Output = F>> Not for Test<F> {
    type Output = Self;

    fn not(self) -> Self {
        match self {
            Self::Flag(flag) => Self::Flag(!flag),
            Self::Both(first, second) => Self::Either(!first, !second),
            Self::Either(first, second) => Self::Both(!first, !second),
        }
    }
}

/// One of the ways out of a step.
#[derive(Clone, Copy)]
pub struct Edge {
    step: Step,
    nth: usize,
}

impl Edge {
    /// The edge to an instruction's side block, or of a jump.
    pub fn of(step: Step) -> Self {
        Self { step, nth: 0 }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Destination {
    Block(Block),
    /// The exit that is all of this block.
    Exit(Block, u32),
}

#[derive(Clone, Copy)]
struct Detour<U> {
    label: Label,
    edge: Edge,
    undo: Option<U>,
}

/// An instruction to patch when its token is linked.
pub(crate) struct ExitJump<F> {
    pub token: u32,
    pub at: Position,
    pub flag: Option<F>,
    /// Where it goes until then.
    pub stub: Label,
}

/// What the emitter needs to know of lowered code, and what [`Control`] keeps track of meanwhile.
pub struct Layout<A: Assembler> {
    /// The length of the prologue.
    pub(crate) body_offset: u32,
    /// The length of the cold section without the switch tables at its end.
    pub(crate) cold_code_bytes: u32,
    pub(crate) exit_jumps: Vec<ExitJump<A::Flag>>,
    /// Each no-op that invalidation turns into a jump, and where to.
    pub(crate) invalidation_points: Vec<(Position, Label)>,
    frame: Frame,
    /// Where a stub goes with its token.
    exit: Option<Label>,
    /// The block whose code comes straight after the current one's.
    next: Option<Block>,
    /// What a jump to each block really goes to.
    destinations: Vec<Destination>,
    /// Each block's label, once something has asked for it. That of a lone exit is its stub.
    labels: Vec<Option<Label>>,
    detours: Vec<Detour<A::Undo>>,
    stubs: Vec<(Label, u32)>,
    tables: Vec<(Label, Range<usize>)>,
    table_entries: Vec<Label>,
    moves: Vec<Move>,
}

impl<A: Assembler> Layout<A> {
    pub(crate) fn new() -> Self {
        Self {
            body_offset: 0,
            cold_code_bytes: 0,
            exit_jumps: Vec::new(),
            invalidation_points: Vec::new(),
            frame: Frame::default(),
            exit: None,
            next: None,
            destinations: Vec::new(),
            labels: Vec::new(),
            detours: Vec::new(),
            stubs: Vec::new(),
            tables: Vec::new(),
            table_entries: Vec::new(),
            moves: Vec::new(),
        }
    }

    fn clear(&mut self, function: &Function) {
        self.exit_jumps.clear();
        self.invalidation_points.clear();
        self.detours.clear();
        self.stubs.clear();
        self.tables.clear();
        self.table_entries.clear();
        self.labels.clear();
        self.labels.resize(function.block_count(), None);
        self.destinations.clear();
        self.destinations.extend(function.blocks().map(Destination::Block));
    }
}

/// The results of the earlier stages.
pub struct Input<'a> {
    /// The function that the allocator ran on.
    pub function: &'a Function,
    /// Its schedule.
    pub schedule: &'a Schedule,
    /// The blocks of the schedule, as they were selected.
    pub blocks: &'a [SelectedBlock],
    /// It has run.
    pub allocator: &'a Allocator,
    /// The shared routines.
    pub runtime: &'a Runtime,
}

/// Writes all of a function that is not an instruction of the machine IR. An architecture calls
/// [`begin`](Self::begin), then [`start_block`](Self::start_block) for each block with that block's
/// instructions and terminator after it, and then [`finish`](Self::finish).
pub struct Control<'a, A: Assembler> {
    /// What is lowered.
    pub input: &'a Input<'a>,
    /// Where the code goes.
    pub asm: &'a mut A,
    /// For the constants that moves make.
    pub blinder: &'a mut Blinder,
    /// All of its state.
    pub layout: &'a mut Layout<A>,
}

/// The function and its blocks.
impl<A: Assembler> Control<'_, A> {
    /// Makes the native frame.
    pub fn begin(&mut self) -> Result<(), Declined> {
        let function = self.input.function;
        let frame = Frame::new(function.tier(), self.input.allocator.slot_count())?;
        self.asm.clear();
        self.layout.clear(function);
        self.layout.frame = frame;
        self.layout.exit = Some(self.input.runtime.exit_label(self.asm, frame.spill_bytes));
        if function.kind() == Kind::Entry || function.tier() != Tier::Lazy {
            self.asm.push_header();
            self.asm.adjust_stack(-frame.spill_bytes.cast_signed());
        }
        self.layout.body_offset = self.asm.length(Section::Hot);
        self.asm.adjust_stack(-frame.extra_bytes.cast_signed());
        self.find_destinations();
        Ok(())
    }

    /// Starts the block at `position` of the input's, and says whether it needs any code.
    pub fn start_block(&mut self, position: usize) -> bool {
        let Input { function, schedule, blocks, .. } = *self.input;
        let block = blocks[position].block;
        if !self.has_code(block) {
            return false;
        }
        let cold = schedule.is_cold(block);
        self.asm.switch_to(if cold { Section::Cold } else { Section::Hot });
        if !cold && function.tier() != Tier::Lazy && self.starts_short_loop(position) {
            self.asm.align(A::LOOP_ALIGNMENT);
        }
        let label = self.label_of(block);
        self.asm.bind(label);
        let next = blocks[position + 1..].iter().map(|next| next.block).find(|&next| self.has_code(next));
        self.layout.next = next.filter(|&next| schedule.is_cold(next) == cold);
        true
    }

    /// Writes the detours, the stubs and the tables.
    pub fn finish(&mut self) -> Result<(), Declined> {
        self.asm.switch_to(Section::Cold);
        for position in 0..self.layout.detours.len() {
            let Detour { label, edge, undo } = self.layout.detours[position];
            self.asm.bind(label);
            if let Some(undo) = undo {
                self.asm.undo(undo);
            }
            self.take(edge, None);
        }
        for position in 0..self.layout.stubs.len() {
            let (label, token) = self.layout.stubs[position];
            self.stub(label, token);
        }
        self.layout.cold_code_bytes = self.asm.length(Section::Cold);
        for (label, entries) in &self.layout.tables {
            self.asm.bind(*label);
            self.layout.table_entries[entries.clone()].iter().for_each(|&entry| self.asm.table_entry(entry));
        }
        if self.asm.has_failed() { Err(Declined::Unsupported) } else { Ok(()) }
    }

    fn find_destinations(&mut self) {
        for block in self.input.blocks[1..].iter().rev().filter(|block| block.instructions.is_empty()) {
            self.layout.destinations[block.block.index()] = match block.terminator {
                Terminator::Exit(token) if self.layout.frame.extra_bytes == 0 => {
                    Destination::Exit(block.block, token)
                }
                Terminator::Jump { .. } => match self.follow(Edge::of(block.terminator_step)) {
                    (destination, []) => destination,
                    _ => continue,
                },
                _ => continue,
            };
        }
    }

    fn has_code(&self, block: Block) -> bool {
        self.layout.destinations[block.index()] == Destination::Block(block)
    }

    fn label_of(&mut self, block: Block) -> Label {
        *self.layout.labels[block.index()].get_or_insert_with(|| self.asm.label())
    }

    /// Whether one of the next few blocks jumps back to the block at `position`.
    fn starts_short_loop(&self, position: usize) -> bool {
        let blocks = &self.input.blocks[position..];
        let (header, start) = (blocks[0].block, blocks[0].instructions.start);
        let near = blocks
            .iter()
            .take(SHORT_LOOP_INSTRUCTIONS)
            .take_while(|block| block.instructions.end - start <= SHORT_LOOP_INSTRUCTIONS);
        let mut hot = near.filter(|block| !self.input.schedule.is_cold(block.block));
        hot.any(|block| matches!(block.terminator, Terminator::Jump { target, .. } if target == header))
    }
}

/// Moves.
impl<A: Assembler> Control<'_, A> {
    /// Makes the moves that come before a step.
    #[inline]
    pub fn begin_step(&mut self, step: Step) {
        self.make_moves(self.input.allocator.moves_before(step));
    }

    /// Brings some of a step's integer operands to registers, all at once, from wherever they are.
    /// The stack pointer is `pushed_bytes` below the slots.
    pub fn fetch(&mut self, step: Step, values: &[Value], registers: &[Register], pushed_bytes: u32) {
        for (&value, &register) in values.iter().zip(registers) {
            let from = self.input.allocator.operand(step, value).expect("selection made this an operand");
            self.layout.moves.push(Move { from, to: Location::Register(register), class: Class::Integer });
        }
        let mut context = MoveContext { function: self.input.function, blinder: self.blinder, pushed_bytes };
        sequence_moves(&mut self.layout.moves, |step| self.asm.make_move(step, &mut context));
    }

    #[inline]
    fn make_moves(&mut self, moves: &[Move]) {
        let mut context =
            MoveContext { function: self.input.function, blinder: self.blinder, pushed_bytes: 0 };
        moves.iter().for_each(|&step| self.asm.make_move(step, &mut context));
    }
}

/// Terminators, and instructions that leave.
impl<'a, A: Assembler> Control<'a, A> {
    /// A `Jump`.
    pub fn jump(&mut self, step: Step) {
        self.take(Edge::of(step), self.layout.next);
    }

    /// A `Branch`, once its comparison has been made.
    pub fn branch(&mut self, step: Step, test: Test<A::Flag>) {
        let next = self.layout.next;
        let [if_true, if_false] = [0, 1].map(|nth| Edge { step, nth });
        let traits = |edge| {
            let (destination, moves) = self.follow(edge);
            let is_hot =
                matches!(destination, Destination::Block(block) if !self.input.schedule.is_cold(block));
            (is_hot, !moves.is_empty(), Some(destination) == next.map(Destination::Block))
        };
        // The edge that does not jump should be the hot one, then one with moves, then the next.
        let is_plain_jump =
            |hot, cold| traits(hot) == (true, false, false) && !traits(cold).0 && !traits(cold).1;
        // But a hot edge that must jump anyway, as a loop's does, may as well do so first.
        let falls_if_true = !is_plain_jump(if_true, if_false)
            && (is_plain_jump(if_false, if_true) || traits(if_true) > traits(if_false));
        let (test, jumping, falling) =
            if falls_if_true { (!test, if_false, if_true) } else { (test, if_true, if_false) };
        if let (true, true, _) = traits(jumping) {
            // Both are hot and have moves, so both sets go in line, with `falling` last.
            let label = self.asm.label();
            self.jump_if(!test, |this, flag| this.asm.jump(Some(flag), label));
            self.take(jumping, None);
            self.asm.bind(label);
        } else {
            self.leave_if(test, jumping, None);
        }
        self.take(falling, next);
    }

    /// Most of a `Switch`: it goes to the default if `is_past_end` holds, and gives the label of the table.
    pub fn switch_table(&mut self, step: Step, cases: usize, is_past_end: A::Flag) -> Label {
        self.leave_if(Test::Flag(is_past_end), Edge { step, nth: cases }, None);
        let table = self.asm.label();
        let start = self.layout.table_entries.len();
        for nth in 0..cases {
            let entry = self.unpatched_label(Edge { step, nth });
            self.layout.table_entries.push(entry);
        }
        self.layout.tables.push((table, start..start + cases));
        table
    }

    /// A `Return` of `value`, in the register for results.
    pub fn ret(&mut self, step: Step, value: Value, result: Register) {
        self.fetch(step, &[value], &[result], 0);
        let Frame { spill_bytes, extra_bytes } = self.layout.frame;
        self.asm.adjust_stack((spill_bytes + extra_bytes).cast_signed());
        self.asm.pop_header_and_return();
    }

    /// An `Exit`.
    pub fn exit(&mut self, token: u32) {
        self.asm.adjust_stack(self.layout.frame.extra_bytes.cast_signed());
        self.jump_to_stub(None, token, None);
    }

    /// An `InvalidationPoint`.
    pub fn invalidation_point(&mut self, step: Step) {
        let target = self.unpatched_label(Edge::of(step));
        self.layout.invalidation_points.push((self.asm.here(), target));
        self.asm.jump_sized_nop();
    }

    /// Takes an edge if the test passes, and otherwise goes on.
    pub fn leave_if(&mut self, test: Test<A::Flag>, edge: Edge, undo: Option<A::Undo>) {
        match (self.follow(edge), undo) {
            ((destination, []), None) => self.jump_if(test, |this, flag| this.go(Some(flag), destination)),
            _ => {
                let detour = self.detour(edge, undo);
                self.jump_if(test, |this, flag| this.asm.jump(Some(flag), detour));
            }
        }
    }

    /// A label that takes an edge, for a jump that linking will not patch.
    fn unpatched_label(&mut self, edge: Edge) -> Label {
        match self.follow(edge) {
            (Destination::Block(block), []) => self.label_of(block),
            _ => self.detour(edge, None),
        }
    }

    fn follow(&self, edge: Edge) -> (Destination, &'a [Move]) {
        let (block, moves) = self.input.allocator.edge(edge.step, edge.nth);
        (self.destination_of(block), moves)
    }

    fn destination_of(&self, mut block: Block) -> Destination {
        loop {
            match self.layout.destinations[block.index()] {
                Destination::Block(onward) if onward != block => block = onward,
                destination => return destination,
            }
        }
    }

    fn take(&mut self, edge: Edge, next: Option<Block>) {
        let (destination, moves) = self.follow(edge);
        self.make_moves(moves);
        if Some(destination) != next.map(Destination::Block) {
            self.go(None, destination);
        }
    }

    /// Has `jump` write the one or two conditional jumps that are taken when the test passes.
    fn jump_if(&mut self, test: Test<A::Flag>, jump: impl Fn(&mut Self, A::Flag)) {
        match test {
            Test::Flag(flag) => jump(self, flag),
            Test::Either(first, second) => {
                jump(self, first);
                jump(self, second);
            }
            Test::Both(first, second) => {
                let fails = self.asm.label();
                self.asm.short_jump(!first, fails);
                jump(self, second);
                self.asm.bind(fails);
            }
        }
    }

    fn go(&mut self, flag: Option<A::Flag>, destination: Destination) {
        match destination {
            Destination::Block(block) => {
                let label = self.label_of(block);
                self.asm.jump(flag, label);
            }
            Destination::Exit(block, token) => self.jump_to_stub(flag, token, Some(block)),
        }
    }

    /// All the jumps to a lone exit's `block` share one stub.
    fn jump_to_stub(&mut self, flag: Option<A::Flag>, token: u32, block: Option<Block>) {
        let at = self.asm.here();
        let stub = if flag.is_none() && at.section == Section::Cold {
            // The stub can go right here, since it starts with an instruction that is as long as a jump.
            let stub = self.asm.label();
            self.stub(stub, token);
            stub
        } else {
            let stub = block.and_then(|block| self.layout.labels[block.index()]).unwrap_or_else(|| {
                let stub = match block {
                    Some(block) => self.label_of(block),
                    None => self.asm.label(),
                };
                self.layout.stubs.push((stub, token));
                stub
            });
            self.asm.long_jump(flag, stub);
            stub
        };
        if self.input.function.tier() == Tier::Lazy {
            self.layout.exit_jumps.push(ExitJump { token, at, flag, stub });
        }
    }

    fn stub(&mut self, label: Label, token: u32) {
        self.asm.bind(label);
        self.asm.set_token(token);
        self.asm.jump(None, self.layout.exit.expect("the function has begun"));
    }

    fn detour(&mut self, edge: Edge, undo: Option<A::Undo>) -> Label {
        let label = self.asm.label();
        self.layout.detours.push(Detour { label, edge, undo });
        label
    }
}
