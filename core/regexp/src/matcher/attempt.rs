//! Runs the bytecode from one start position.
//!
//! Work is counted where it is cheap to count. Between two transfers of control the matcher runs a
//! stretch of consecutive instructions, so each jump and each failure pays for the stretch
//! before it, and an instruction that scans pays for what it scanned.

use ferrite_js_arena::Stop;

use super::Matcher;
use super::input::{Unit, is_line_terminator};
use super::stack::Entry;
use crate::bytecode::{Instruction, bitmap_has};
use crate::case::CaseCycles;
use crate::program::UNSET;

/// An instruction and a position to go on from.
type Thread = (usize, usize);

impl<U: Unit> Matcher<'_, U> {
    /// Returns the end of the match. After a failure the stack is empty, but groups may be left set.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn attempt(&mut self, mut position: usize) -> Result<Option<usize>, Stop> {
        let (instructions, input) = (self.tables.instructions, self.input);
        let (mut pc, mut stretch_start) = (0, 0);
        loop {
            let instruction = &instructions[pc];
            pc += 1;

            // The arms `continue` on success and fall out of the `match` on failure.
            macro_rules! go_on_if {
                ($holds:expr) => {
                    if $holds {
                        continue;
                    }
                };
            }
            macro_rules! advance_to {
                ($position:expr) => {
                    if let Some(next) = $position {
                        position = next;
                        continue;
                    }
                };
            }
            macro_rules! jump_to {
                ($target:expr) => {{
                    self.spend(pc - stretch_start)?;
                    pc = $target as usize;
                    stretch_start = pc;
                    continue;
                }};
            }

            match Instruction::decode(instruction) {
                Instruction::Fail {} => {}
                Instruction::Match {} => {
                    self.steps += pc - stretch_start;
                    return Ok(Some(position));
                }

                Instruction::Unit { unit } => {
                    advance_to!((input.unit_at(position) == Some(unit)).then_some(position + 1))
                }
                Instruction::Literal { start, end } => {
                    let literal = &self.tables.units[start as usize..end as usize];
                    self.steps += literal.len();
                    advance_to!(input.has_literal(literal, position).then_some(position + literal.len()))
                }
                Instruction::LiteralBackward { start, end } => {
                    let literal = &self.tables.units[start as usize..end as usize];
                    self.steps += literal.len();
                    advance_to!(
                        position.checked_sub(literal.len()).filter(|&at| input.has_literal(literal, at))
                    )
                }
                Instruction::Set { set } => advance_to!(input.take(self.set(set), position)),
                Instruction::SetBackward { set } => advance_to!(input.take_backward(self.set(set), position)),
                Instruction::BackReference { group, ignore_case, backward } => {
                    advance_to!(self.back_reference(
                        group as usize,
                        ignore_case != 0,
                        backward != 0,
                        position
                    )?)
                }

                Instruction::RepeatPossessive { set, min, max } => {
                    let (end, count) = input.take_run(self.set(set), position, max);
                    self.spend(count)?;
                    advance_to!((count >= min as usize).then_some(end))
                }
                Instruction::RepeatGreedy { set, min, max, follow } => {
                    let (end, count) = input.take_run(self.set(set), position, max);
                    self.spend(count)?;
                    if count >= min as usize {
                        let floor = if end - position == count {
                            position + min as usize
                        } else {
                            input.take_run(self.set(set), position, min).0
                        };
                        advance_to!(self.give_back(pc - 1, follow, floor, end)?)
                    }
                }
                Instruction::RepeatLazy { set, min, max, follow } => {
                    let (end, count) = input.take_run(self.set(set), position, min);
                    self.spend(count)?;
                    if count == min as usize {
                        advance_to!(self.take_more(pc - 1, set, follow, end, max - min)?)
                    }
                }

                Instruction::InputStart {} => go_on_if!(position == 0),
                Instruction::InputEnd {} => go_on_if!(position == input.units.len()),
                Instruction::LineStart {} => {
                    go_on_if!(input.unit_before(position).is_none_or(is_line_terminator))
                }
                Instruction::LineEnd {} => go_on_if!(input.unit_at(position).is_none_or(is_line_terminator)),
                Instruction::WordBoundary { negated, folded } => {
                    go_on_if!(input.at_word_boundary(position, folded != 0) != (negated != 0))
                }

                Instruction::Jump { target } => jump_to!(target),
                Instruction::PreferNext { target, next_guard, target_guard } => {
                    let next = input.next_member(position);
                    let can_jump = bitmap_has(self.guard(target_guard), next);
                    if bitmap_has(self.guard(next_guard), next) {
                        if can_jump {
                            self.stack.push(Entry::Resume { pc: target, position: position as u32 })?;
                        }
                        continue;
                    } else if can_jump {
                        jump_to!(target)
                    }
                }
                Instruction::PreferTarget { target, next_guard, target_guard } => {
                    let next = input.next_member(position);
                    let can_go_on = bitmap_has(self.guard(next_guard), next);
                    if bitmap_has(self.guard(target_guard), next) {
                        if can_go_on {
                            self.stack.push(Entry::Resume { pc: pc as u32, position: position as u32 })?;
                        }
                        jump_to!(target)
                    }
                    go_on_if!(can_go_on)
                }

                Instruction::SavePosition { register } => {
                    self.write(register, position as u32)?;
                    continue;
                }
                Instruction::ClearRegisters { start, end } => {
                    self.spend((end - start) as usize)?;
                    (start..end).try_for_each(|register| self.write(register, UNSET))?;
                    continue;
                }
                Instruction::ResetCounter { counter } => {
                    self.write(counter, 0)?;
                    continue;
                }
                Instruction::IncrementCounter { counter } => {
                    self.write(counter, self.registers[counter as usize].saturating_add(1))?;
                    continue;
                }
                Instruction::CountedLoop { target, counter, min, max } => {
                    let count = self.registers[counter as usize];
                    if count >= max {
                        jump_to!(target)
                    }
                    pc += usize::from(count < min);
                    continue;
                }
                Instruction::RequireProgress { register, counter, min } => go_on_if!(
                    self.registers[register as usize] != position as u32
                        || self.registers[counter as usize] < min
                ),

                Instruction::EnterLookaround { register, start, end } => {
                    self.spend((end - start) as usize)?;
                    (start..end).try_for_each(|register| self.remember(register))?;
                    // Nothing backtracks into a lookaround that has been left, so these need no undoing.
                    self.registers[register as usize] = position as u32;
                    self.registers[register as usize + 1] = self.stack.depth() as u32;
                    continue;
                }
                Instruction::LeaveLookaround { register } => {
                    position = self.registers[register as usize] as usize;
                    self.stack.truncate(self.registers[register as usize + 1] as usize);
                    continue;
                }
            }

            self.spend(pc - stretch_start)?;
            let Some(thread) = self.backtrack()? else { return Ok(None) };
            (pc, position) = thread;
            stretch_start = pc;
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn backtrack(&mut self) -> Result<Option<Thread>, Stop> {
        while let Some(entry) = self.stack.pop() {
            let (pc, resumed) = match entry {
                Entry::Resume { pc, position } => return Ok(Some((pc as usize, position as usize))),
                Entry::Restore { register, value } => {
                    self.registers[register as usize] = value;
                    continue;
                }
                Entry::GiveBack { pc, position, floor } => {
                    let (_, follow) = self.repeat_operands(pc);
                    (pc, self.give_back(pc as usize, follow, floor as usize, position as usize - 1)?)
                }
                Entry::TakeMore { pc, position, allowance } => {
                    let (set, follow) = self.repeat_operands(pc);
                    let Some(position) = self.input.take(self.set(set), position as usize) else { continue };
                    (pc, self.take_more(pc as usize, set, follow, position, allowance - 1)?)
                }
            };
            if let Some(position) = resumed {
                return Ok(Some((pc as usize + 1, position)));
            }
        }
        Ok(None)
    }

    /// The set and the guard of the repeat at `pc`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn repeat_operands(&self, pc: u32) -> (u32, u32) {
        match Instruction::decode(&self.tables.instructions[pc as usize]) {
            Instruction::RepeatGreedy { set, follow, .. } | Instruction::RepeatLazy { set, follow, .. } => {
                (set, follow)
            }
            _ => unreachable!("only these repeats push entries of their own"),
        }
    }

    /// Finds where the greedy repeat at `pc` can stop next, at or before `from`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn give_back(
        &mut self,
        pc: usize,
        follow: u32,
        floor: usize,
        from: usize,
    ) -> Result<Option<usize>, Stop> {
        // Retreating is paid for: it covers what the repeat scanned, once.
        let stop = self.input.retreat_to(self.guard(follow), floor, from);
        if let Some(position) = stop.filter(|&position| position > floor) {
            self.stack.push(Entry::GiveBack {
                pc: pc as u32,
                position: position as u32,
                floor: floor as u32,
            })?;
        }
        Ok(stop)
    }

    /// Finds where the lazy repeat at `pc` can stop next, at or after `from`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn take_more(
        &mut self,
        pc: usize,
        set: u32,
        follow: u32,
        from: usize,
        mut allowance: u32,
    ) -> Result<Option<usize>, Stop> {
        let (input, set, follow) = (self.input, self.set(set), self.guard(follow));
        let mut position = from;
        while !input.passes(follow, position) {
            let Some(next) = input.take(set, position).filter(|_| allowance > 0) else {
                return self.spend(position - from).map(|()| None);
            };
            (position, allowance) = (next, allowance - 1);
        }
        self.spend(position - from)?;
        if allowance > 0 {
            self.stack.push(Entry::TakeMore { pc: pc as u32, position: position as u32, allowance })?;
        }
        Ok(Some(position))
    }

    #[inline(never)]
    fn back_reference(
        &mut self,
        group: usize,
        ignore_case: bool,
        backward: bool,
        position: usize,
    ) -> Result<Option<usize>, Stop> {
        let (start, end) = (self.registers[2 * group], self.registers[2 * group + 1]);
        if start == UNSET || end == UNSET {
            return Ok(Some(position));
        }
        let length = (end - start) as usize;
        self.spend(length)?;
        let case = ignore_case.then(|| CaseCycles::of(self.flags));
        let copy = if backward { position.checked_sub(length) } else { Some(position) };
        let copy = copy.filter(|&copy| self.input.repeats(start as usize, length, copy, case));
        Ok(copy.map(|copy| if backward { copy } else { copy + length }))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn write(&mut self, register: u32, value: u32) -> Result<(), Stop> {
        if self.registers[register as usize] != value {
            self.remember(register)?;
            self.registers[register as usize] = value;
        }
        Ok(())
    }

    /// Makes backtracking restore a register, unless there is nowhere to backtrack to.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn remember(&mut self, register: u32) -> Result<(), Stop> {
        if self.stack.depth() == 0 {
            return Ok(());
        }
        self.stack.push(Entry::Restore { register, value: self.registers[register as usize] })
    }
}
