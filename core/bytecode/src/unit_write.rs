//! Assembles the bytes that [`Unit`](crate::Unit) reads.

use ferrite_js_arena::{JobAllocator, JobVec, Stop};

use crate::unit::{SECTION_COUNT, Section, offset_size};
use crate::{
    CODE_START, Constant, ConstantId, ConstantTag, Declaration, Handler, ModuleEntry, Operand, Position,
    StrictRange, UnitHeader,
};

pub(crate) fn append<T: Operand>(bytes: &mut JobVec<'_, u8>, record: T) -> Result<(), Stop> {
    let start = bytes.len();
    bytes.resize(start + T::SIZE, 0)?;
    record.write(&mut bytes[start..]);
    Ok(())
}

/// A unit's constants, encoded as they are added.
pub struct ConstantPool<'job> {
    ends: JobVec<'job, u32>,
    data: JobVec<'job, u8>,
}

impl<'job> ConstantPool<'job> {
    pub fn new(allocator: JobAllocator<'job>) -> Self {
        Self { ends: JobVec::new(allocator), data: JobVec::new(allocator) }
    }

    pub fn add(&mut self, constant: Constant<'_>) -> Result<ConstantId, Stop> {
        let (tag, bytes) = match constant {
            Constant::String(bytes) => (ConstantTag::String, bytes),
            Constant::BigInt(bytes) => (ConstantTag::BigInt, bytes),
            Constant::Template(bytes) => (ConstantTag::Template, bytes),
            Constant::Unit(bytes) => (ConstantTag::Unit, bytes),
            Constant::Data(bytes) => (ConstantTag::Data, bytes),
            Constant::Symbol(_) => (ConstantTag::Symbol, &[][..]),
            Constant::Excerpt(_) => (ConstantTag::Excerpt, &[][..]),
            Constant::Function(_) => (ConstantTag::Function, &[][..]),
        };
        append(&mut self.data, tag)?;
        match constant {
            Constant::Symbol(name) => append(&mut self.data, name)?,
            Constant::Function(summary) => append(&mut self.data, summary)?,
            Constant::Excerpt(excerpt) => append(&mut self.data, excerpt)?,
            _ => self.data.extend_from_slice(bytes)?,
        }
        self.ends.push(self.data.len() as u32)?;
        Ok(ConstantId(self.ends.len() as u32 - 1))
    }
}

/// Source positions, delta-encoded in order of code offset.
pub struct PositionTable<'job> {
    bytes: JobVec<'job, u8>,
    last_pc: u32,
    last_offset: u32,
}

impl<'job> PositionTable<'job> {
    pub fn new(allocator: JobAllocator<'job>) -> Self {
        Self { bytes: JobVec::new(allocator), last_pc: 0, last_offset: 0 }
    }

    /// Records that the code from `pc` on came from `position`.
    pub fn add(&mut self, pc: u32, position: &Position) -> Result<(), Stop> {
        let Position { offset, subject } = position;
        self.push_varint(((pc - self.last_pc) << 1 | u32::from(!subject.is_empty())) as i32)?;
        self.push_varint(offset.wrapping_sub(self.last_offset) as i32)?;
        if !subject.is_empty() {
            self.push_varint(subject.start.wrapping_sub(*offset) as i32)?;
            self.push_varint(subject.len() as i32)?;
        }
        (self.last_pc, self.last_offset) = (pc, *offset);
        Ok(())
    }

    /// Moves every entry `distance` bytes further into the code.
    pub fn shift(&mut self, distance: u32) -> Result<(), Stop> {
        if distance == 0 || self.bytes.is_empty() {
            return Ok(());
        }
        let entries = core::mem::replace(self, Self::new(self.bytes.allocator()));
        self.add(distance, &Position::default())?;
        (self.last_pc, self.last_offset) = (entries.last_pc + distance, entries.last_offset);
        self.bytes.extend_from_slice(&entries.bytes)
    }

    fn push_varint(&mut self, number: i32) -> Result<(), Stop> {
        let mut zigzag = ((number << 1) ^ (number >> 31)) as u32;
        while zigzag >= 0x80 {
            self.bytes.push(zigzag as u8 | 0x80)?;
            zigzag >>= 7;
        }
        self.bytes.push(zigzag as u8)
    }
}

/// Everything that goes into a unit.
pub struct UnitParts<'a, 'job> {
    pub header: UnitHeader,
    pub code: &'a [u8],
    pub constants: &'a ConstantPool<'job>,
    pub handlers: &'a [Handler],
    pub strict_ranges: &'a [StrictRange],
    pub declarations: &'a [Declaration],
    pub module_entries: &'a [ModuleEntry],
    pub positions: &'a PositionTable<'job>,
    pub scopes: &'a [u8],
}

impl UnitParts<'_, '_> {
    pub fn write<'job>(&self, allocator: JobAllocator<'job>) -> Result<JobVec<'job, u8>, Stop> {
        let sections: [&dyn Encode; SECTION_COUNT] = [
            &self.code,
            // How long the offsets are depends on all the rest.
            &&[0u8; 0][..],
            &&self.constants.data[..],
            &self.handlers,
            &self.strict_ranges,
            &self.declarations,
            &self.module_entries,
            &&self.positions.bytes[..],
            &self.scopes,
        ];
        let ends = &self.constants.ends;
        let fixed_len = CODE_START + sections.iter().map(|section| section.size()).sum::<usize>();
        let len_with = |size: usize| fixed_len + size * (ends.len() + SECTION_COUNT - 1);
        let size = [1, 2].into_iter().find(|&size| offset_size(len_with(size)) == size).unwrap_or(4);
        let mut bytes = JobVec::new(allocator);
        bytes.resize(len_with(size), 0)?;
        self.header.write(&mut bytes);
        let write_offset = |bytes: &mut [u8], place: &mut usize, offset: u32| {
            bytes[*place..][..size].copy_from_slice(&offset.to_le_bytes()[..size]);
            *place += size;
        };
        let (mut start, mut in_table) = (CODE_START, len_with(size) - size * (SECTION_COUNT - 1));
        for (index, section) in sections.iter().enumerate() {
            if index != Section::Code as usize {
                write_offset(&mut bytes, &mut in_table, start as u32);
            }
            if index == Section::ConstantOffsets as usize {
                ends.iter().for_each(|&end| write_offset(&mut bytes, &mut start, end));
            }
            section.encode(&mut bytes[start..]);
            start += section.size();
        }
        Ok(bytes)
    }
}

trait Encode {
    fn size(&self) -> usize;
    fn encode(&self, bytes: &mut [u8]);
}

impl<T: Operand> Encode for &[T] {
    fn size(&self) -> usize {
        self.len() * T::SIZE
    }

    fn encode(&self, bytes: &mut [u8]) {
        for (record, place) in self.iter().zip(bytes.chunks_exact_mut(T::SIZE)) {
            record.write(place);
        }
    }
}
