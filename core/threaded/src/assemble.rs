//! Writes the selected operations as words, once their operands have slots.

use alloc::vec::Vec;

use ferrite_js_mir::regalloc::{Allocator, Location, Move, Register, RegisterFile, RegisterSet, Step};
use ferrite_js_mir::{Block, Declined, Function, Schedule};

use crate::fuse::fuse;
use crate::machine::{FIRST_VALUE_SLOT, POINTER_WORDS, enter_for};
use crate::opcodes::{Opcode, opcode};
use crate::operands::{Whole, WideImm};
use crate::operations::{Assign, Jump};
use crate::select::{Action, Operand, Selected, Selection, select};

const REGISTER_COUNT: usize = 64;
const INTEGER_REGISTERS: u64 = (1 << 44) - 1;
const REGISTERS: RegisterFile =
    RegisterFile { integer: RegisterSet(INTEGER_REGISTERS), float: RegisterSet(!INTEGER_REGISTERS) };

/// Finished code.
pub struct Assembly {
    pub words: Vec<u32>,
    /// The words that invalidation changes, each with its new bits.
    pub patches: Vec<(u32, u32)>,
    /// Each operation, with the index of its first word.
    pub operations: Vec<(usize, Opcode)>,
}

/// A word that is to hold the distance to the target of an edge.
struct Reference {
    word: usize,
    step: Step,
    edge: usize,
    is_patch: bool,
}

struct Assembler<'a> {
    function: &'a Function,
    allocator: &'a Allocator,
    assembly: Assembly,
    /// The slot of each register, the scratch register, and each spill slot. They are given out on
    /// first use, which keeps the native frame small.
    slots: Vec<Option<u32>>,
    slot_bytes: u32,
    references: Vec<Reference>,
    /// Words that are to hold the distance to a block.
    jumps: Vec<(usize, Block)>,
}

pub fn assemble(function: &Function) -> Result<Assembly, Declined> {
    let (mut schedule, mut allocator) = (Schedule::default(), Allocator::default());
    schedule.compute(function);
    let selection = select(function, &schedule, &mut allocator.program).ok_or(Declined::Unsupported)?;
    allocator.run(function, REGISTERS);
    let assembler = Assembler {
        function,
        allocator: &allocator,
        assembly: Assembly {
            words: alloc::vec![0; POINTER_WORDS],
            patches: Vec::new(),
            operations: Vec::new(),
        },
        slots: alloc::vec![None; REGISTER_COUNT + 1 + allocator.slot_count() as usize],
        slot_bytes: FIRST_VALUE_SLOT,
        references: Vec::new(),
        jumps: Vec::new(),
    };
    assembler.run(&schedule, &selection)
}

impl Assembler<'_> {
    fn run(mut self, schedule: &Schedule, selection: &Selection) -> Result<Assembly, Declined> {
        let forwarding = self.forwarding(schedule, selection);
        let mut starts = alloc::vec![0; self.function.block_count()];
        let mut hot_operations = 0;
        let blocks = || {
            let all = schedule.blocks().iter().copied().zip(&selection.blocks);
            all.filter(|&(block, _)| forwarding[block.index()] == block)
        };
        let followers = blocks().skip(1).map(|(block, _)| Some(block)).chain([None]);
        for ((block, steps), next) in blocks().zip(followers) {
            starts[block.index()] = self.assembly.words.len();
            for selected in &selection.steps[steps.clone()] {
                let operands = &selection.operands[selected.operands.clone()];
                self.step(selected, operands, |target| Some(forwarding[target.index()]) == next);
            }
            if !schedule.is_cold(block) {
                hot_operations = self.assembly.operations.len();
            }
        }

        let start_of = |block: Block| starts[forwarding[block.index()].index()];
        for Reference { word, step, edge, is_patch } in core::mem::take(&mut self.references) {
            let (target, moves) = self.allocator.edge(step, edge);
            let destination = if moves.is_empty() { start_of(target) } else { self.assembly.words.len() };
            if !moves.is_empty() {
                self.follow_edge(step, edge, |_| false);
            }
            if is_patch {
                self.assembly.patches.push((word as u32, distance(word, destination)));
            } else {
                self.assembly.words[word] = distance(word, destination);
            }
        }
        let Assembly { words, operations, .. } = &mut self.assembly;
        for (word, target) in self.jumps {
            words[word] = distance(word, start_of(target));
        }

        fuse(&mut operations[..hot_operations]);
        let enter = enter_for(self.slot_bytes).ok_or(Declined::TooComplex)?;
        write_pointer(words, enter as *const ());
        for &(start, opcode) in &*operations {
            write_pointer(&mut words[start..], opcode.handler as *const ());
        }
        Ok(self.assembly)
    }

    /// For each block, itself or the later block that it does nothing but jump to.
    fn forwarding(&self, schedule: &Schedule, selection: &Selection) -> Vec<Block> {
        let mut forwarding: Vec<Block> = self.function.blocks().collect();
        let mut is_later = alloc::vec![false; forwarding.len()];
        for (&block, steps) in schedule.blocks().iter().zip(&selection.blocks).skip(1).rev() {
            if let [Selected { step, action: Action::Jump, .. }] = selection.steps[steps.clone()]
                && let (target, []) = self.allocator.edge(step, 0)
                && self.allocator.moves_before(step).is_empty()
                && is_later[target.index()]
            {
                forwarding[block.index()] = forwarding[target.index()];
            }
            is_later[block.index()] = true;
        }
        forwarding
    }

    fn step(&mut self, selected: &Selected, operands: &[Operand], is_next: impl Fn(Block) -> bool) {
        let step = selected.step;
        self.moves(self.allocator.moves_before(step));
        match selected.action {
            Action::Run(opcode) => self.operation(opcode, step, operands),
            Action::Jump => self.follow_edge(step, 0, is_next),
            Action::Branch { if_true, if_false } => {
                let is_reversed = is_next(self.allocator.edge(step, 0).0);
                self.operation(if is_reversed { if_false } else { if_true }, step, operands);
                self.operand(step, Operand::Edge(is_reversed.into()));
                self.follow_edge(step, (!is_reversed).into(), is_next);
            }
        }
    }

    fn follow_edge(&mut self, step: Step, edge: usize, is_next: impl Fn(Block) -> bool) {
        let (target, moves) = self.allocator.edge(step, edge);
        self.moves(moves);
        if !is_next(target) {
            self.start(opcode::<Jump>());
            self.jumps.push((self.assembly.words.len(), target));
            self.assembly.words.push(0);
        }
    }

    fn moves(&mut self, moves: &[Move]) {
        for &Move { from, to, .. } in moves {
            match from {
                Location::Constant(value) => {
                    self.start(opcode::<Assign<WideImm>>());
                    let constant = self.function.as_constant(value).expect("the location is a constant's");
                    self.bytes(&constant.bits.to_ne_bytes());
                }
                _ => {
                    self.start(opcode::<Assign<Whole>>());
                    self.slot(from, 0);
                }
            }
            self.slot(to, 0);
        }
    }

    fn start(&mut self, opcode: Opcode) {
        self.assembly.operations.push((self.assembly.words.len(), opcode));
        self.assembly.words.extend([0; POINTER_WORDS]);
    }

    fn operation(&mut self, opcode: Opcode, step: Step, operands: &[Operand]) {
        self.start(opcode);
        operands.iter().for_each(|&operand| self.operand(step, operand));
    }

    fn operand(&mut self, step: Step, operand: Operand) {
        let mut refer = |edge, is_patch| {
            self.references.push(Reference { word: self.assembly.words.len(), step, edge, is_patch });
            self.assembly.words.push(0);
        };
        match operand {
            Operand::Edge(edge) => refer(edge, false),
            Operand::InvalidationEdge => refer(0, true),
            Operand::Bits(bits) => self.assembly.words.push(bits),
            Operand::WideBits(bits) => self.bytes(&bits.to_ne_bytes()),
            Operand::Helper(helper) => self.bytes(&(helper as *const ()).expose_provenance().to_ne_bytes()),
            Operand::Slot(value, offset) => {
                self.slot(self.allocator.operand(step, value).expect("the selector declared it"), offset);
            }
            Operand::Result => {
                self.slot(
                    Location::Register(self.allocator.result(step).expect("the selector declared it")),
                    0,
                );
            }
        }
    }

    fn bytes(&mut self, bytes: &[u8]) {
        self.assembly.words.extend(bytes.as_chunks().0.iter().copied().map(u32::from_ne_bytes));
    }

    fn slot(&mut self, location: Location, offset: u32) {
        let index = match location {
            Location::Register(Register(number)) => usize::from(number),
            Location::Scratch => REGISTER_COUNT,
            Location::Slot(number) => REGISTER_COUNT + 1 + number as usize,
            Location::Constant(_) => unreachable!("the selector asks for constants in registers"),
        };
        let slot = *self.slots[index].get_or_insert_with(|| {
            self.slot_bytes += 8;
            self.slot_bytes - 8
        });
        self.assembly.words.push(slot + offset);
    }
}

/// In bytes, between two words.
fn distance(from: usize, to: usize) -> u32 {
    (to.wrapping_sub(from) as u32).wrapping_mul(4)
}

fn write_pointer(words: &mut [u32], pointer: *const ()) {
    for (word, bytes) in words.iter_mut().zip(pointer.expose_provenance().to_ne_bytes().as_chunks().0) {
        *word = u32::from_ne_bytes(*bytes);
    }
}
