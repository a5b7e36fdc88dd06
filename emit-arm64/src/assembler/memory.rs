//! Loads and stores. Two in a row at neighbouring addresses become one instruction.

use ferrite_js_mir::regalloc::Register;

use super::Width::X;
use super::{Arithmetic, Assembler, Extend, Operand, rd, rm, rn};
use crate::convention::{STACK_POINTER, TEMPORARY, is_float};

/// The forms of a single transfer.
const SCALED_OFFSET: u32 = 0x3900_0000;
const BYTE_OFFSET: u32 = 0x3800_0000;
const REGISTER_OFFSET: u32 = 0x3820_0800;
/// The forms of a pair.
const PAIR_THEN_MOVE: u32 = 0x2880_0000;
const PAIR: u32 = 0x2900_0000;
const MOVE_THEN_PAIR: u32 = 0x2980_0000;

const FLOAT: u32 = 1 << 26;
const LOADS: u32 = 1 << 22;
const EXTENDS_SIGN: u32 = 1 << 23;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Memory {
    Offset(Register, i32),
    /// A base, and 32 unsigned bits to add to it.
    Indexed(Register, Register),
}

/// How much is transferred. The register's class tells a float from an integer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    U8,
    I8,
    U16,
    I16,
    Bits32,
    Bits64,
}

impl Format {
    fn size_log2(self) -> u32 {
        match self {
            Self::U8 | Self::I8 => 0,
            Self::U16 | Self::I16 => 1,
            Self::Bits32 => 2,
            Self::Bits64 => 3,
        }
    }

    /// An offset in units of this size, if the usual form can hold it.
    fn scaled(self, offset: i32) -> Option<u32> {
        let units =
            u32::try_from(offset).ok().filter(|offset| offset.trailing_zeros() >= self.size_log2())?
                >> self.size_log2();
        (units < 1 << 12).then_some(units)
    }

    /// Whether an access at this offset from a base takes one instruction.
    pub fn reaches(self, offset: i32) -> bool {
        self.scaled(offset).is_some() || (-256..256).contains(&offset)
    }
}

impl Assembler {
    /// A narrow integer is extended to 32 bits.
    pub fn load(&mut self, format: Format, destination: Register, source: Memory) {
        let sign = if matches!(format, Format::I8 | Format::I16) { EXTENDS_SIGN } else { 0 };
        self.transfer(LOADS | sign, format, destination, source);
    }

    pub fn store(&mut self, format: Format, destination: Memory, source: Register) {
        self.transfer(0, format, source, destination);
    }

    /// Moves the stack pointer down by `bytes`, and stores two registers there.
    pub(super) fn push_pair(&mut self, registers: [Register; 2], bytes: i32) {
        self.put(MOVE_THEN_PAIR | X as u32 | pair_fields(registers.map(rd), STACK_POINTER, -bytes / 8));
    }

    pub(super) fn pop_pair(&mut self, registers: [Register; 2], bytes: i32) {
        self.put(
            PAIR_THEN_MOVE | LOADS | X as u32 | pair_fields(registers.map(rd), STACK_POINTER, bytes / 8),
        );
    }

    fn transfer(&mut self, direction: u32, format: Format, register: Register, memory: Memory) {
        let kind = direction | format.size_log2() << 30 | if is_float(register) { FLOAT } else { 0 };
        let (base, offset) = match memory {
            Memory::Indexed(base, index) => {
                return self.put(
                    REGISTER_OFFSET
                        | (Extend::Zero as u32) << 13
                        | kind
                        | rd(register)
                        | rn(base)
                        | rm(index),
                );
            }
            Memory::Offset(base, offset) if format.reaches(offset) => (base, offset),
            Memory::Offset(base, offset) => {
                let near = if format.reaches(offset & 0xFFF) { offset & 0xFFF } else { offset & 0xFF };
                self.arithmetic(Arithmetic::Add, X, TEMPORARY, base, Operand::from(offset - near));
                (TEMPORARY, near)
            }
        };
        let Some(units) = format.scaled(offset) else {
            return self.put(BYTE_OFFSET | kind | (offset as u32 & 0x1FF) << 12 | rd(register) | rn(base));
        };
        match self.latest().and_then(|latest| pair(latest, kind, format, register, base, units)) {
            Some(word) => self.replace_latest(word),
            None => self.put(SCALED_OFFSET | kind | units << 10 | rd(register) | rn(base)),
        }
    }
}

fn pair_fields([first, second]: [u32; 2], base: Register, units: i32) -> u32 {
    (units as u32 & 0x7F) << 15 | second << 10 | rn(base) | first
}

/// The instruction that does what `latest` does and then another transfer, if there is one.
fn pair(
    latest: u32,
    kind: u32,
    format: Format,
    register: Register,
    base: Register,
    units: u32,
) -> Option<u32> {
    const REGISTER_AND_OFFSET: u32 = 0xFFF << 10 | 31;
    const MAX_UNITS: u32 = 63;
    let size = match (format, is_float(register)) {
        (Format::Bits32, false) => 0,
        (Format::Bits64, true) => 1 << 30 | FLOAT,
        (Format::Bits64, false) => 2 << 30,
        _ => return None,
    };
    let (earlier, earlier_units) = (latest & 31, latest >> 10 & 0xFFF);
    let is_alike = latest & !REGISTER_AND_OFFSET == SCALED_OFFSET | kind | rn(base);
    let is_overwritten =
        kind & LOADS != 0 && (earlier == rd(register) || (earlier == rd(base) && !is_float(register)));
    let (registers, lower) = if earlier_units < units {
        ([earlier, rd(register)], earlier_units)
    } else {
        ([rd(register), earlier], units)
    };
    (is_alike && !is_overwritten && earlier_units.abs_diff(units) == 1 && lower <= MAX_UNITS)
        .then(|| PAIR | size | kind & LOADS | pair_fields(registers, base, lower.cast_signed()))
}
