//! Quantifiers. A body is never unrolled: a count lives in a register.

use super::{Compiler, Prefer, Result};
use crate::analysis::NextSet;
use crate::bytecode::Instruction;
use crate::tree::{NodeId, Repeat, UNBOUNDED};

impl Compiler<'_, '_> {
    pub(super) fn repeat(&mut self, id: NodeId, repeat: Repeat) -> Result<()> {
        let Repeat { min, max, body, .. } = repeat;
        if max == 0 || !self.facts[body].can_consume {
            // An optional turn that consumes nothing fails, and the required ones are all alike.
            return if min == 0 { Ok(()) } else { self.node(body) };
        }
        if !self.backward
            && let Some(set) = self.single_character_set(body)?
        {
            return self.character_loop(id, repeat, set);
        }
        match (min, max) {
            (0, 1 | UNBOUNDED) => self.uncounted_loop(id, repeat),
            (1, UNBOUNDED) if self.facts[body].min_length > 0 => self.uncounted_loop(id, repeat),
            _ => self.counted_loop(id, repeat),
        }
    }

    fn character_loop(
        &mut self,
        id: NodeId,
        Repeat { min, max, greedy, body, .. }: Repeat,
        set: u32,
    ) -> Result<()> {
        let follow = self.facts[id].follow;
        // If no member of the set can follow, only the longest run can lead to a match.
        if min == max || self.facts[body].first & follow == NextSet::NONE {
            return self.out.emit(Instruction::RepeatPossessive { set, min, max });
        }
        let follow = self.out.guard(follow)?;
        self.out.emit(if greedy {
            Instruction::RepeatGreedy { set, min, max, follow }
        } else {
            Instruction::RepeatLazy { set, min, max, follow }
        })
    }

    /// `?`, `*` and `+`.
    fn uncounted_loop(&mut self, id: NodeId, repeat: Repeat) -> Result<()> {
        // An optional turn has to consume, so it must begin with one of the body's first units.
        let (first, follow) = (self.facts[repeat.body].first, self.facts[id].follow);
        let (enter, again) =
            if repeat.greedy { (Prefer::Next, Prefer::Target) } else { (Prefer::Target, Prefer::Next) };
        let skip = (repeat.min == 0).then(|| self.forward_choice(enter, first, follow)).transpose()?;
        let turn = self.out.here();
        self.turn(repeat, None)?;
        if repeat.max > 1 {
            let choice = self.choice(again, turn, follow, first)?;
            self.out.emit(choice)?;
        }
        if let Some(skip) = skip {
            self.out.land(skip);
        }
        Ok(())
    }

    fn counted_loop(&mut self, id: NodeId, repeat: Repeat) -> Result<()> {
        let Repeat { min, max, greedy, body, .. } = repeat;
        let counter = self.new_registers(1)?;
        self.out.emit(Instruction::ResetCounter { counter })?;
        let head = self.out.here();
        let exhausted = self.out.emit_jump(Instruction::CountedLoop { target: 0, counter, min, max })?;
        let prefer = if greedy { Prefer::Next } else { Prefer::Target };
        let leave = self.forward_choice(prefer, self.facts[body].first, self.facts[id].follow)?;
        self.turn(repeat, Some(counter))?;
        self.out.emit(Instruction::IncrementCounter { counter })?;
        self.out.emit(Instruction::Jump { target: head })?;
        self.out.land(exhausted);
        self.out.land(leave);
        Ok(())
    }

    /// One turn of a loop. Without a counter, no turn may be empty.
    fn turn(&mut self, Repeat { min, max, body, groups, .. }: Repeat, counter: Option<u32>) -> Result<()> {
        if max > 1 && groups.len() > 0 {
            self.out.emit(Instruction::ClearRegisters { start: 2 * groups.start, end: 2 * groups.end })?;
        }
        if self.facts[body].min_length > 0 {
            return self.node(body);
        }
        let register = self.new_registers(1)?;
        self.out.emit(Instruction::SavePosition { register })?;
        self.node(body)?;
        let (counter, min) = counter.map_or((register, 0), |counter| (counter, min));
        self.out.emit(Instruction::RequireProgress { register, counter, min })
    }
}
