//! Collects a unit's code, with its labels, handlers and positions. Unreachable code is dropped.
//!
//! Until [`Assembler::finish`], each jump holds the number of its label instead of an offset.

use ferrite_js_arena::{JobAllocator, JobVec, Stop};

use super::{Compiled, Failure, Fault};
use crate::{Handler, Offset, Op, Opcode, Operand, Position, PositionTable, Reg, StrictRange, opcodes as op};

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
    fault: Option<Fault>,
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
            fault: None,
        }
    }

    #[cold]
    pub(super) fn fail(&mut self, fault: Fault) -> Failure {
        self.fault.get_or_insert(fault);
        Failure
    }

    /// The reason for a [`Failure`].
    pub(super) fn fault(&self) -> Fault {
        self.fault.unwrap_or(Fault::Stopped(Stop::OutOfMemory))
    }

    /// The value of `result`, or `None` after remembering why there is none.
    pub(super) fn attempt<T>(&mut self, result: Result<T, Stop>) -> Option<T> {
        result.map_err(|stop| self.fail(Fault::Stopped(stop))).ok()
    }

    pub(super) fn status(&self) -> Compiled {
        self.fault.map_or(Ok(()), |_| Err(Failure))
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
    pub(super) fn emit(&mut self, instruction: &[u8]) {
        if !self.is_reachable {
            return;
        }
        if self.bytes.len() > MAX_CODE_SIZE {
            self.fail(Fault::TooLarge);
            return;
        }
        let pc = self.pc();
        if !core::mem::replace(&mut self.is_position_recorded, true) {
            let added = self.positions.add(pc, &self.position);
            self.attempt(added);
        }
        let opcode = Opcode::ALL[usize::from(instruction[0])];
        let mut label = None;
        for position in opcode.jump_positions() {
            let Label(index) = *label.insert(Label(u32::read(&instruction[position..])));
            if let Some(state @ &mut UNUSED) = self.labels.get_mut(index as usize) {
                *state = AWAITED;
            }
        }
        let appended = self.bytes.extend_from_slice(instruction);
        self.is_reachable = opcode.falls_through();
        if self.attempt(appended).is_some() && opcode == Opcode::Jump {
            self.removable_jump = label;
        }
    }

    /// Emits the `Jump`s that follow a `Switch`.
    pub(super) fn jump_table(&mut self, entries: &[Label]) {
        let is_reachable = self.is_reachable;
        for entry in entries {
            self.is_reachable = is_reachable;
            self.emit(op::Jump { target: entry.target() }.encode().as_ref());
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
        let mut pc = 0;
        while let Some(&opcode) = self.bytes.get(pc) {
            let opcode = Opcode::ALL[usize::from(opcode)];
            for position in opcode.jump_positions() {
                let destination = self.destination(Offset::read(&self.bytes[pc + position..]), pc as u32);
                Offset(destination as i32 - pc as i32).write(&mut self.bytes[pc + position..]);
            }
            pc += opcode.size();
        }

        let shift = undefined_registers.len() * op::LoadUndefined::SIZE;
        self.bytes.resize(pc + shift, 0)?;
        self.bytes.copy_within(..pc, shift);
        for (&dst, place) in
            undefined_registers.iter().zip(self.bytes.chunks_exact_mut(op::LoadUndefined::SIZE))
        {
            place.copy_from_slice(&op::LoadUndefined { dst }.encode());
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
            let next = match self.bytes.get(destination as usize..) {
                Some(jump @ [opcode, ..]) if destination > pc && *opcode == Opcode::Jump as u8 => {
                    self.labels[op::Jump::decode(jump).target.0 as usize]
                }
                _ => break,
            };
            destination = destination.max(next);
        }
        destination
    }
}
