//! What the JIT needs to know about a function's bytecode: where paths meet, where its loops are, and
//! which registers are live.

use alloc::collections::BTreeMap;
use alloc::vec::Vec;

use ferrite_js_bytecode::{Instruction, Op, Reg, Unit, Usage, opcodes};

/// A set of registers. Those too high to have a bit are always in it.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Live(u128);

impl Live {
    pub fn contains(self, reg: Reg) -> bool {
        self.0.checked_shr(reg.0.into()).is_none_or(|bits| bits & 1 == 1)
    }

    pub fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn without(self, reg: Reg) -> Self {
        Self(self.0 & !Self::range(reg.0.into(), u32::from(reg.0) + 1))
    }

    fn range(first: u32, end: u32) -> u128 {
        let from = |bit: u32| u128::MAX.checked_shl(bit).unwrap_or(0);
        from(first) & !from(end)
    }
}

#[derive(Clone, Copy, Default)]
struct Facts {
    live: Live,
    predecessors: u8,
    is_loop_header: bool,
}

/// What one instruction means for liveness.
struct Effect {
    reads: u128,
    writes: u128,
    /// Which of its edges it writes on, if not on all. Jumps count in operand order, then falling through.
    written_edge: Option<usize>,
    /// Its part of the list of successors.
    edges: core::ops::Range<usize>,
    /// The instruction that catches what it throws, and the register that gets the exception.
    handler: Option<(usize, u128)>,
}

/// The code from a header to the last instruction that jumps back to it.
#[derive(Clone, Copy)]
pub struct Loop {
    pub header: u32,
    /// The offset of that instruction.
    pub last: u32,
    /// The registers that are written inside.
    pub written: Live,
}

/// An instruction after which a coroutine goes on.
#[derive(Clone, Copy)]
pub struct Suspension {
    pub next_pc: u32,
    /// The registers that then get the coroutine itself, the value that was sent, and the mode.
    pub own: Reg,
    pub sent: Option<Reg>,
    pub mode: Option<Reg>,
}

impl Suspension {
    pub fn of(instruction: Instruction, pc: u32) -> Option<Self> {
        let (own, sent, mode) = match instruction {
            Instruction::StartGenerator(op) => (op.coroutine, None, None),
            Instruction::Yield(op) => (op.coroutine, Some(op.dst), Some(op.dst.plus(1))),
            Instruction::Await(op) => (op.coroutine, Some(op.dst), None),
            _ => return None,
        };
        Some(Self { next_pc: pc + instruction.opcode().size() as u32, own, sent, mode })
    }

    /// Those of `live` that do not come from resuming.
    pub fn saved_of(self, live: Live) -> Live {
        self.sent.into_iter().chain(self.mode).fold(live.without(self.own), Live::without)
    }
}

pub struct Analysis {
    /// The offset of each instruction, and what is known on entry to it.
    offsets: Vec<u32>,
    facts: Vec<Facts>,
    /// In the order of their headers.
    loops: Vec<Loop>,
    /// The instructions that suspend a coroutine.
    pub suspensions: Vec<Suspension>,
}

impl Analysis {
    pub fn new(unit: Unit<'_>) -> Self {
        let offsets: Vec<u32> = unit.instructions().map(|(pc, _)| pc).collect();
        let facts = alloc::vec![Facts::default(); offsets.len()];
        let mut analysis = Self { facts, offsets, loops: Vec::new(), suspensions: Vec::new() };
        let mut effects = Vec::with_capacity(analysis.offsets.len());
        let (mut successors, mut changes) = (Vec::<u32>::new(), Vec::new());
        let mut last_back_edges = BTreeMap::new();
        for (index, (pc, instruction)) in unit.instructions().enumerate() {
            let (mut reads, mut writes, first) = (Live::range(2, 3), 0, successors.len());
            let mut changed = 0;
            instruction.for_each_operand(&mut |usage| match usage {
                Usage::Read(range) => reads |= Live::range(range.start, range.end),
                Usage::Update(range) => {
                    reads |= Live::range(range.start, range.end);
                    changed |= Live::range(range.start, range.end);
                }
                Usage::Write(range) => writes |= Live::range(range.start, range.end),
                Usage::Call(window) | Usage::CallWithoutThis(window) => {
                    let (callee, this) = (window.callee().0.into(), window.this().0.into());
                    reads |= Live::range(callee, this + 1 + u32::from(window.argument_count));
                    if matches!(usage, Usage::CallWithoutThis(_)) {
                        reads &= !Live::range(this, this + 1);
                    }
                    writes |= Live::range(window.base.0.into(), 128);
                }
                Usage::Jump(offset) | Usage::ForwardJump(offset) => {
                    successors.push(analysis.index(offset.from(pc)) as u32)
                }
                _ => {}
            });
            if let Instruction::Switch(switch) = instruction {
                successors.extend((1..=switch.count).map(|case| index as u32 + case));
            }
            changes.push(changed | writes);
            analysis.suspensions.extend(Suspension::of(instruction, pc));
            // An instruction that may jump writes its destination on one of its edges at most.
            let written_edge = match instruction {
                Instruction::TryArrayIterator(_) => Some(0),
                Instruction::ArrayIteratorNext(_) | Instruction::ForInNext(_) => Some(1),
                _ if successors.len() > first => Some(usize::MAX),
                _ => None,
            };
            if instruction.opcode().falls_through() && !matches!(instruction, Instruction::Switch(_)) {
                successors.push(index as u32 + 1);
            }
            for &successor in &successors[first..] {
                let facts = &mut analysis.facts[successor as usize];
                facts.predecessors = facts.predecessors.saturating_add(1);
                if successor as usize <= index {
                    facts.is_loop_header = true;
                    last_back_edges.insert(successor as usize, index);
                }
            }
            effects.push(Effect {
                reads,
                writes,
                written_edge,
                edges: first..successors.len(),
                handler: None,
            });
        }
        let describe = |(header, last): (usize, usize)| Loop {
            header: analysis.offsets[header],
            last: analysis.offsets[last],
            written: Live(changes[header..=last].iter().fold(0, |all, changed| all | changed)),
        };
        analysis.loops = last_back_edges.into_iter().map(describe).collect();
        // Inner handlers come first, and an instruction keeps the first that covers it.
        for handler in unit.handlers() {
            let register = u32::from(handler.register.0);
            for effect in &mut effects[analysis.index(handler.start)..analysis.index(handler.end)] {
                effect
                    .handler
                    .get_or_insert((analysis.index(handler.target), Live::range(register, register + 1)));
            }
        }
        let mut is_changing = true;
        while core::mem::take(&mut is_changing) {
            for (index, effect) in effects.iter().enumerate().rev() {
                let live_at = |index: usize| analysis.facts[index].live.0;
                let mut after = 0;
                for (edge, &successor) in successors[effect.edges.clone()].iter().enumerate() {
                    let is_written = effect.written_edge.is_none_or(|written| written == edge);
                    after |= live_at(successor as usize) & !if is_written { effect.writes } else { 0 };
                }
                let on_throw = effect.handler.map_or(0, |(target, exception)| live_at(target) & !exception);
                let live = Live(after | effect.reads | on_throw);
                is_changing |= core::mem::replace(&mut analysis.facts[index].live, live) != live;
            }
        }
        analysis
    }

    fn index(&self, pc: u32) -> usize {
        self.offsets.partition_point(|&offset| offset < pc)
    }

    /// The registers that may be read from `pc` on before they are written.
    pub fn live_at(&self, pc: u32) -> Live {
        self.facts.get(self.index(pc)).map_or(Live::default(), |facts| facts.live)
    }

    pub fn suspension_before(&self, pc: u32) -> Suspension {
        let found = self.suspensions.binary_search_by_key(&pc, |suspension| suspension.next_pc);
        self.suspensions[found.expect("a coroutine goes on only where it was suspended")]
    }

    pub fn is_join(&self, pc: u32) -> bool {
        self.facts[self.index(pc)].predecessors > 1
    }

    pub fn is_loop_header(&self, pc: u32) -> bool {
        self.facts[self.index(pc)].is_loop_header
    }

    pub fn loop_at(&self, header: u32) -> Option<Loop> {
        self.loops.binary_search_by_key(&header, |found| found.header).ok().map(|index| self.loops[index])
    }

    /// The loops whose headers are at `pc` or later.
    pub fn loops_from(&self, pc: u32) -> impl Iterator<Item = Loop> {
        self.loops[self.loops.partition_point(|found| found.header < pc)..].iter().copied()
    }

    pub fn is_innermost(&self, outer: Loop) -> bool {
        let next = self.loops.partition_point(|found| found.header <= outer.header);
        self.loops.get(next).is_none_or(|found| found.header > outer.last)
    }
}

/// The offset of a `Switch`'s `case`-th jump.
pub fn switch_entry(switch_pc: u32, case: u32) -> u32 {
    switch_pc + opcodes::Switch::SIZE as u32 + case * opcodes::Jump::SIZE as u32
}

pub fn decode(unit: Unit<'_>, pc: u32) -> Instruction {
    Instruction::decode(&unit.code()[pc as usize..]).expect("the unit was verified")
}
