//! Collects a unit's code, with its labels, handlers and positions. Unreachable code is dropped.
//!
//! Until [`Assembler::finish`], each jump holds the number of its label instead of an offset.

use ferrite_js_arena::{JobAllocator, JobVec, Stop};

use super::{Compiled, Failure};
use crate::{Handler, Instruction, Offset, Op, Position, PositionTable, Reg, StrictRange, opcodes as op};

const MAX_CODE_SIZE: usize = 1 << 29;
/// How many jumps to jumps are followed when a jump is resolved.
const MAX_THREADING: usize = 4;

/// The states of a label that has no code offset yet.
const UNUSED: u32 = u32::MAX;
const AWAITED: u32 = u32::MAX - 1;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Label(u32);

impl Label {
    /// The operand of a jump to this label.
    pub(super) fn target(self) -> Offset {
        Offset(self.0 as i32)
    }
}

pub(super) struct Assembler<'a> {
    pub bytes: JobVec<'a, u8>,
    pub handlers: JobVec<'a, Handler>,
    pub strict_ranges: JobVec<'a, StrictRange>,
    pub positions: PositionTable<'a>,
    labels: JobVec<'a, u32>,
    /// The position of the next instruction, and whether the table has it already.
    position: Position,
    is_position_recorded: bool,
    is_reachable: bool,
    /// The label of the `Jump` that ends the code, if nothing depends on that jump being there.
    removable_jump: Option<Label>,
    failure: Option<Failure>,
}

impl<'a> Assembler<'a> {
    pub(super) fn new(allocator: JobAllocator<'a>) -> Self {
        Self {
            bytes: JobVec::new(allocator),
            handlers: JobVec::new(allocator),
            strict_ranges: JobVec::new(allocator),
            positions: PositionTable::new(allocator),
            labels: JobVec::new(allocator),
            position: Position::default(),
            is_position_recorded: true,
            is_reachable: true,
            removable_jump: None,
            failure: None,
        }
    }

    #[cold]
    pub(super) fn fail(&mut self, failure: Failure) {
        self.failure.get_or_insert(failure);
    }

    /// The value of `result`, or `None` after remembering why there is none.
    pub(super) fn attempt<T>(&mut self, result: Result<T, Stop>) -> Option<T> {
        result.map_err(|stop| self.fail(stop.into())).ok()
    }

    pub(super) fn status(&self) -> Compiled {
        self.failure.map_or(Ok(()), Err)
    }

    pub(super) fn is_reachable(&self) -> bool {
        self.is_reachable
    }

    /// The offset of the next instruction.
    pub(super) fn pc(&mut self) -> u32 {
        self.removable_jump = None;
        self.bytes.len() as u32
    }

    pub(super) fn set_position(&mut self, position: Position) {
        self.is_position_recorded &= position == self.position;
        self.position = position;
    }

    #[inline(never)]
    pub(super) fn emit(&mut self, mut instruction: Instruction) {
        if !self.is_reachable {
            return;
        }
        if self.bytes.len() > MAX_CODE_SIZE {
            return self.fail(Failure::TooLarge);
        }
        let pc = self.pc();
        if !core::mem::replace(&mut self.is_position_recorded, true) {
            let added = self.positions.add(pc, &self.position);
            self.attempt(added);
        }
        instruction.for_each_jump_mut(&mut |target| {
            if let Some(state @ &mut UNUSED) = self.labels.get_mut(target.0 as usize) {
                *state = AWAITED;
            }
        });
        let appended = self.bytes.extend_from_slice(instruction.encode(&mut [0; Instruction::MAX_SIZE]));
        self.is_reachable = instruction.opcode().falls_through();
        if let (Some(()), Instruction::Jump(jump)) = (self.attempt(appended), instruction) {
            self.removable_jump = Some(Label(jump.target.0 as u32));
        }
    }

    /// Emits the `Jump`s that follow a `Switch`.
    pub(super) fn jump_table(&mut self, entries: &[Label]) {
        let is_reachable = self.is_reachable;
        for entry in entries {
            self.is_reachable = is_reachable;
            self.emit(op::Jump { target: entry.target() }.into());
        }
        self.removable_jump = None;
    }

    pub(super) fn label(&mut self) -> Label {
        let label = Label(self.labels.len() as u32);
        let added = self.labels.push(UNUSED);
        self.attempt(added);
        label
    }

    pub(super) fn bind(&mut self, label: Label) {
        if self.removable_jump == Some(label) {
            self.bytes.truncate(self.bytes.len() - op::Jump::SIZE);
        }
        let pc = self.pc();
        if let Some(state) = self.labels.get_mut(label.0 as usize) {
            self.is_reachable |= *state == AWAITED;
            *state = pc;
        }
    }

    /// A label here, for the back edge of a loop.
    pub(super) fn loop_header(&mut self) -> Label {
        let label = self.label();
        self.bind(label);
        label
    }

    /// Makes the code that follows the handler of `start..end`. Nothing may fall through into it.
    pub(super) fn handler(&mut self, start: u32, end: u32, register: Reg) {
        if start < end {
            let handler = Handler { start, end, target: self.pc(), register };
            let added = self.handlers.push(handler);
            self.attempt(added);
            self.is_reachable = true;
        }
    }

    /// Resolves the jumps, and begins the code by setting `undefined_registers` to undefined.
    pub(super) fn finish(&mut self, undefined_registers: &[Reg]) -> Compiled {
        self.status()?;
        let mut buffer = [0; Instruction::MAX_SIZE];
        let mut pc = 0;
        while let Some(mut instruction) = Instruction::decode(&self.bytes[pc..]) {
            let mut has_jump = false;
            instruction.for_each_jump_mut(&mut |target| {
                *target = Offset(self.destination(*target, pc as u32) as i32 - pc as i32);
                has_jump = true;
            });
            let size = instruction.opcode().size();
            if has_jump {
                self.bytes[pc..pc + size].copy_from_slice(instruction.encode(&mut buffer));
            }
            pc += size;
        }

        let shift = undefined_registers.len() * op::LoadUndefined::SIZE;
        self.bytes.resize(pc + shift, 0)?;
        self.bytes.copy_within(..pc, shift);
        for (&dst, place) in
            undefined_registers.iter().zip(self.bytes.chunks_exact_mut(op::LoadUndefined::SIZE))
        {
            place.copy_from_slice(Instruction::from(op::LoadUndefined { dst }).encode(&mut buffer));
        }
        let shift = shift as u32;
        for Handler { start, end, target, .. } in self.handlers.iter_mut() {
            (*start, *end, *target) = (*start + shift, *end + shift, *target + shift);
        }
        for StrictRange { start, end } in self.strict_ranges.iter_mut() {
            (*start, *end) = (*start + shift, *end + shift);
        }
        Ok(self.positions.shift(shift)?)
    }

    /// Where a jump at `pc` ends up, skipping forward jumps that it would land on.
    fn destination(&self, label: Offset, pc: u32) -> u32 {
        let mut destination = self.labels[label.0 as usize];
        for _ in 0..MAX_THREADING {
            match self
                .bytes
                .get(destination as usize..)
                .filter(|_| destination > pc)
                .and_then(Instruction::decode)
            {
                Some(Instruction::Jump(next)) if self.labels[next.target.0 as usize] > destination => {
                    destination = self.labels[next.target.0 as usize];
                }
                _ => break,
            }
        }
        destination
    }
}
