//! Collects a program's tables and joins them into its bytes.

use ferrite_js_arena::{JobAllocator, JobVec};

use crate::analysis::NextSet;
use crate::bytecode::{
    EncodedInstruction, EncodedName, EncodedRange, EncodedSet, EncodedUnit, Guard, Instruction, MAX_INDEX,
    SET_BITMAP_WORDS, encode_words, word,
};
use crate::char_set::CharRange;
use crate::program::{FIELD_COUNT, Field, Header, Program, UNSET};
use crate::{Error, SyntaxError};

/// How far back a table is searched for an equal entry. The bound keeps compiling linear.
const SHARING_WINDOW: usize = 64;

/// An instruction whose target is not yet known.
#[derive(Clone, Copy)]
#[must_use]
pub(super) struct ForwardJump(u32);

pub(super) struct Assembler<'job> {
    header: Header,
    instructions: JobVec<'job, EncodedInstruction>,
    guards: JobVec<'job, Guard>,
    sets: JobVec<'job, EncodedSet>,
    ranges: JobVec<'job, EncodedRange>,
    units: JobVec<'job, EncodedUnit>,
    names: JobVec<'job, EncodedName>,
}

fn push<T>(table: &mut JobVec<'_, T>, entry: T) -> Result<u32, Error> {
    if table.len() >= MAX_INDEX {
        return Err(SyntaxError::TOO_LARGE.into());
    }
    table.push(entry)?;
    Ok(table.len() as u32 - 1)
}

fn find_recent<T>(table: &[T], is_equal: impl Fn(&T) -> bool) -> Option<u32> {
    table
        .iter()
        .enumerate()
        .rev()
        .take(SHARING_WINDOW)
        .find(|(_, entry)| is_equal(entry))
        .map(|(i, _)| i as u32)
}

impl<'job> Assembler<'job> {
    pub fn new(allocator: JobAllocator<'job>) -> Self {
        Self {
            header: [UNSET.to_le_bytes(); FIELD_COUNT],
            instructions: JobVec::new(allocator),
            guards: JobVec::new(allocator),
            sets: JobVec::new(allocator),
            ranges: JobVec::new(allocator),
            units: JobVec::new(allocator),
            names: JobVec::new(allocator),
        }
    }

    pub fn set_field(&mut self, field: Field, value: u32) {
        self.header[field as usize] = value.to_le_bytes();
    }

    /// The index of the next instruction.
    pub fn here(&self) -> u32 {
        self.instructions.len() as u32
    }

    pub fn emit(&mut self, instruction: Instruction) -> Result<(), Error> {
        push(&mut self.instructions, instruction.encode()).map(drop)
    }

    /// Emits an instruction whose first operand is a target, to be set by [`Self::land`].
    pub fn emit_jump(&mut self, instruction: Instruction) -> Result<ForwardJump, Error> {
        push(&mut self.instructions, instruction.encode()).map(ForwardJump)
    }

    pub fn land(&mut self, jump: ForwardJump) {
        let target = self.here().to_le_bytes();
        self.instructions[jump.0 as usize][1..4].copy_from_slice(&target[..3]);
    }

    pub fn guard(&mut self, set: NextSet) -> Result<u32, Error> {
        find_recent(&self.guards, |guard| *guard == set.0).map_or_else(|| push(&mut self.guards, set.0), Ok)
    }

    pub fn set(&mut self, ranges: &[CharRange]) -> Result<u32, Error> {
        let members = NextSet::of_ranges(ranges);
        let bitmap = &members.0[..4 * SET_BITMAP_WORDS];
        let start = self.ranges.len();
        for range in ranges.iter().filter(|range| range.last > 0xFF) {
            push(&mut self.ranges, encode_words(&[range.first, range.last]))?;
        }
        let shared = find_recent(&self.sets, |set| {
            let ranges = word(set, SET_BITMAP_WORDS) as usize..word(set, SET_BITMAP_WORDS + 1) as usize;
            set.starts_with(bitmap) && self.ranges[ranges] == self.ranges[start..]
        });
        if let Some(index) = shared {
            self.ranges.truncate(start);
            return Ok(index);
        }
        let mut set = [0; size_of::<EncodedSet>()];
        let (head, tail) = set.split_at_mut(bitmap.len());
        head.copy_from_slice(bitmap);
        tail.copy_from_slice(&encode_words::<8>(&[start as u32, self.ranges.len() as u32]));
        push(&mut self.sets, set)
    }

    /// Returns where the units start and end in their table.
    pub fn units(&mut self, units: &[u16]) -> Result<(u32, u32), Error> {
        let start = self.units.len() as u32;
        for unit in units {
            push(&mut self.units, unit.to_le_bytes())?;
        }
        Ok((start, self.units.len() as u32))
    }

    pub fn name(&mut self, group: u32, name: &[u16]) -> Result<(), Error> {
        let (start, end) = self.units(name)?;
        push(&mut self.names, encode_words(&[group, start, end])).map(drop)
    }

    pub fn finish(mut self) -> Result<JobVec<'job, u8>, Error> {
        self.set_field(Field::InstructionCount, self.instructions.len() as u32);
        self.set_field(Field::GuardCount, self.guards.len() as u32);
        self.set_field(Field::SetCount, self.sets.len() as u32);
        self.set_field(Field::RangeCount, self.ranges.len() as u32);
        self.set_field(Field::UnitCount, self.units.len() as u32);
        let header = Program::new(self.header.as_flattened());
        let start_guard = size_of_val(&self.header)
            + size_of_val(&*self.instructions)
            + size_of::<Guard>() * header.start_guard() as usize;
        let decided_length = match header.has_one_start() {
            _ if header.favours_start() => 0,
            true => u32::MAX,
            false => header.min_length(),
        };
        self.set_field(Field::StartGuardOffset, start_guard as u32);
        self.set_field(Field::DecidedLength, decided_length);
        let parts = [
            self.header.as_flattened(),
            self.instructions.as_flattened(),
            self.guards.as_flattened(),
            self.sets.as_flattened(),
            self.ranges.as_flattened(),
            self.units.as_flattened(),
            self.names.as_flattened(),
        ];
        let mut bytes = JobVec::new(self.instructions.allocator());
        bytes.reserve(parts.iter().map(|part| part.len()).sum())?;
        parts.iter().try_for_each(|part| bytes.extend_from_slice(part))?;
        Ok(bytes)
    }
}
