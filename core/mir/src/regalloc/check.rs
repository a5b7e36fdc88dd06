//! An independent check of an allocation, which debug builds run on every function.
//!
//! It shares nothing with the scan: it runs the moves and steps on symbols, keeping for each place the
//! values that it is sure to hold, and intersects where paths meet until nothing changes. An exit's
//! map is the operands of its side block, so a value that a guard's edge loses shows as a bad read.

use alloc::collections::BTreeSet;
use alloc::vec;
use alloc::vec::Vec;
use core::fmt;

use super::program::{BlockSteps, Operand};
use super::{Allocator, Class, Location, Move, Need, Register, RegisterFile, Reuse};
use crate::{Block, Function, Value};

/// What is wrong, and in which block.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct Fault(Block, Problem);

#[derive(Debug, PartialEq, Eq)]
enum Problem {
    /// An operand is read from a place that may hold something else.
    NotThere(Value, Location),
    /// A value is put where its step cannot use it.
    Misplaced(Value, Location),
    /// A result overwrites this operand too early.
    Overwritten(Value),
    /// The steps' edges are not those of the machine IR.
    WrongEdges,
}

impl fmt::Display for Fault {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "in {}, ", self.0)?;
        match self.1 {
            Problem::NotThere(value, location) => write!(out, "{location:?} may not hold {value:?}"),
            Problem::Misplaced(value, location) => write!(out, "{value:?} cannot be in {location:?}"),
            Problem::Overwritten(value) => write!(out, "a result overwrites {value:?}"),
            Problem::WrongEdges => out.write_str("the steps leave for other blocks than the IR does"),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Place {
    Register(Register),
    Slot(u32),
    Scratch(Class),
}

impl Place {
    fn of(location: Location, class: Class) -> Option<Self> {
        match location {
            Location::Register(register) => Some(Self::Register(register)),
            Location::Slot(slot) => Some(Self::Slot(slot)),
            Location::Scratch => Some(Self::Scratch(class)),
            Location::Constant(_) => None,
        }
    }
}

/// Each pair says that a place holds a value. A place holds several where they are known to be equal.
#[derive(Clone, Default)]
struct Contents(Vec<(Place, Value)>);

impl Contents {
    fn holds(&self, location: Location, class: Class, value: Value) -> bool {
        Place::of(location, class)
            .map_or(location == Location::Constant(value), |place| self.0.contains(&(place, value)))
    }

    fn destroy_registers(&mut self, is_destroyed: impl Fn(Register) -> bool) {
        self.0.retain(|&(place, _)| !matches!(place, Place::Register(register) if is_destroyed(register)));
    }

    fn run_moves(&mut self, moves: &[Move]) {
        for &Move { from, to, class } in moves {
            let values: Vec<Value> = match from {
                Location::Constant(value) => vec![value],
                _ => self.0.iter().filter(|it| Some(it.0) == Place::of(from, class)).map(|it| it.1).collect(),
            };
            let to = Place::of(to, class).expect("a move does not write a constant");
            self.0.retain(|&(place, _)| place != to);
            self.0.extend(values.into_iter().map(|value| (to, value)));
        }
        self.0.retain(|&(place, _)| !matches!(place, Place::Scratch(_)));
    }

    /// Gives all the parameters their new values at once.
    fn bind(&mut self, parameters: &[Value], arguments: &[Operand]) {
        let mut bound = Vec::new();
        for (&parameter, argument) in parameters.iter().zip(arguments) {
            bound.extend(self.0.iter().filter(|it| it.1 == argument.value).map(|it| (it.0, parameter)));
        }
        self.0.retain(|(_, value)| !parameters.contains(value));
        self.0.append(&mut bound);
    }
}

struct Checker<'a> {
    allocator: &'a Allocator,
    function: &'a Function,
    file: RegisterFile,
    at_top: Vec<Option<Contents>>,
    /// The positions of the blocks whose contents have changed since they were checked.
    stale: BTreeSet<usize>,
}

/// Contents only shrink from one pass to the next, so a fault that is met early is real.
pub(super) fn check(allocator: &Allocator, function: &Function, file: RegisterFile) -> Result<(), Fault> {
    let blocks = &allocator.program.blocks;
    let mut checker =
        Checker { allocator, function, file, at_top: vec![None; blocks.len()], stale: BTreeSet::new() };
    checker.reach(Block::ENTRY, Contents::default());
    while let Some(position) = checker.stale.pop_first() {
        let block = &blocks[position];
        checker.check_block(position, block).map_err(|problem| Fault(block.block, problem))?;
    }
    Ok(())
}

impl Checker<'_> {
    fn reach(&mut self, block: Block, contents: Contents) {
        let position = self.allocator.program.position(block);
        if let Some(known) = &mut self.at_top[position] {
            let count = known.0.len();
            known.0.retain(|pair| contents.0.contains(pair));
            if known.0.len() == count {
                return;
            }
        } else {
            self.at_top[position] = Some(contents);
        }
        self.stale.insert(position);
    }

    fn check_block(&mut self, position: usize, block: &BlockSteps) -> Result<(), Problem> {
        let (function, program) = (self.function, &self.allocator.program);
        let mut exits: Vec<Block> = function
            .instructions(block.block)
            .filter_map(|it| function.instruction(it).side_block())
            .collect();
        if let Some(terminator) = function.terminator(block.block) {
            terminator.for_each_successor(function, |successor| exits.push(successor));
        }
        let steps = &program.steps[block.steps.range()];
        if !steps.iter().flat_map(|step| &program.edges[step.edges.range()]).eq(&exits) {
            return Err(Problem::WrongEdges);
        }
        let mut contents = self.at_top[position].clone().unwrap_or_default();
        block.steps.range().try_for_each(|step| self.check_step(step, &mut contents))
    }

    fn check_step(&mut self, index: usize, contents: &mut Contents) -> Result<(), Problem> {
        let Allocator { program, allocation, .. } = self.allocator;
        let (step, decided) = (program.steps[index], allocation.steps[index]);
        let (operands, output) = (&program.operands[step.operands.range()], step.output);
        contents.run_moves(&allocation.moves[decided.moves.range()]);

        let mut is_result_undone = false;
        for (operand, &location) in operands.iter().zip(&allocation.operands[step.operands.range()]) {
            let class = Class::of(self.function.type_of(operand.value));
            if !contents.holds(location, class, operand.value) {
                return Err(Problem::NotThere(operand.value, location));
            }
            let is_clobbered = matches!(location, Location::Register(it) if output.clobbers.contains(it));
            let is_usable = match location {
                Location::Register(register) => {
                    self.file.of(class).contains(register)
                        && (operand.need == Need::Anywhere || !is_clobbered)
                }
                Location::Slot(slot) => operand.need != Need::Register && slot < self.allocator.slot_count(),
                Location::Constant(_) => operand.need == Need::Anywhere,
                Location::Scratch => false,
            };
            if !is_usable {
                return Err(Problem::Misplaced(operand.value, location));
            }
            if decided.result.map(Location::Register) == Some(location) && !is_clobbered {
                if operand.reuse == Reuse::Never {
                    return Err(Problem::Overwritten(operand.value));
                }
                is_result_undone = operand.reuse == Reuse::IfRestored;
            }
        }

        contents.destroy_registers(|it| {
            output.clobbers.contains(it) || (decided.result == Some(it) && !is_result_undone)
        });
        for edge in step.edges.range() {
            let (target, mut on_edge) = (program.edges[edge], contents.clone());
            on_edge.run_moves(&allocation.moves[allocation.edges[edge].range()]);
            on_edge.bind(self.function.parameters(target), operands);
            self.reach(target, on_edge);
        }

        contents.destroy_registers(|it| !decided.surviving.contains(it) || decided.result == Some(it));
        if let Some(value) = output.result {
            let file = self.file.of(Class::of(self.function.type_of(value)));
            let register = (decided.result)
                .filter(|&it| file.contains(it) && output.fixed.is_none_or(|fixed| fixed == it))
                .ok_or(Problem::Misplaced(
                    value,
                    decided.result.map_or(Location::Scratch, Location::Register),
                ))?;
            // What an earlier turn of a loop left is no longer this value.
            contents.0.retain(|&(_, held)| held != value);
            contents.0.push((Place::Register(register), value));
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::regalloc::{Output, RegisterSet};
    use crate::{Access, Address, CheckedOp, Kind, Schedule, Terminator, Tier, Type};

    const FILE: RegisterFile = RegisterFile { integer: RegisterSet(0b111), float: RegisterSet(0b1000) };

    /// A loop that rotates five values through three registers, and whose exit stores them all.
    fn crowded_loop() -> Function {
        let mut f = Function::new(Kind::Entry, Tier::Optimizing);
        let (header, exit) = (f.block(), f.cold_block());
        let initial = [0, 4, 8, 12, 16].map(|offset| f.load(Access::I32, Address::frame(offset)));
        let values = initial.map(|_| f.parameter(header, Type::I32));
        f.jump(header, &initial);
        f.switch_to(header);
        let product = f.checked(CheckedOp::Mul, values[0], values[1], exit);
        f.jump(header, &[values[1], values[2], values[3], values[4], product]);
        f.switch_to(exit);
        values.into_iter().for_each(|value| f.store(Access::I32, Address::frame(0), value));
        f.exit(0);
        f
    }

    fn allocate(function: &Function) -> Allocator {
        let (mut allocator, mut schedule) = (Allocator::default(), Schedule::default());
        schedule.compute(function);
        let program = &mut allocator.program;
        program.clear(function);
        for &block in schedule.blocks() {
            program.start_block(block, schedule.is_cold(block));
            for value in function.instructions(block) {
                let instruction = function.instruction(value);
                instruction
                    .for_each_operand(function, |it| program.operand(it, Need::Register, Reuse::IfDead));
                instruction.side_block().into_iter().for_each(|side| program.edge(side));
                program.finish_step(Output {
                    result: function.result_type(value).map(|_| value),
                    ..Output::default()
                });
            }
            match function.terminator(block) {
                Some(&Terminator::Jump { target, arguments }) => {
                    program.jump(function, target, function.values(arguments))
                }
                _ => program.finish_step(Output::default()),
            };
        }
        allocator.run(function, FILE);
        allocator
    }

    #[test]
    fn losing_any_move_is_a_fault() {
        let function = crowded_loop();
        assert_eq!(check(&allocate(&function), &function, FILE), Ok(()));
        let count = allocate(&function).allocation.moves.len();
        assert!(count > 8);
        for index in 0..count {
            let mut allocator = allocate(&function);
            allocator.allocation.moves[index].to = Location::Slot(99);
            assert!(check(&allocator, &function, FILE).is_err(), "move {index}");
        }
    }

    #[test]
    fn a_result_may_not_take_a_register_that_the_exit_reads() {
        let function = crowded_loop();
        let mut allocator = allocate(&function);
        let multiply = allocator.program.blocks[1].steps.range().start;
        let first_operand = allocator.program.steps[multiply].operands.range().start;
        let Location::Register(register) = allocator.allocation.operands[first_operand] else { panic!() };
        allocator.allocation.steps[multiply].result = Some(register);
        let fault = check(&allocator, &function, FILE).unwrap_err();
        assert!(matches!(fault.1, Problem::NotThere(..)), "{fault}");
    }
}
